/* erf and tanh are x P(x^2) / Q(x^2): minimax fits, with a relative error of 2e-8, up to where the
 * function rounds to 1. */
#include "kernels/avx2/vector.h"

#if KERNELS_AVX2

/* Past the limit the answer is exactly 1 or -1, or GELU of a large negative number would not be 0.
 */
AVX2_INLINE __m256 odd_rational(__m256 x, float limit, const float *above, const float *below,
                                int count)
{
    __m256 sign = _mm256_and_ps(x, splat(-0.0f));
    __m256 is_far = _mm256_cmp_ps(_mm256_xor_ps(x, sign), splat(limit), _CMP_GE_OQ);
    __m256 square = _mm256_mul_ps(x, x);
    __m256 ratio = _mm256_div_ps(_mm256_mul_ps(x, polynomial(square, above, count)),
                                 polynomial(square, below, count));

    ratio = clamp_vector(ratio, splat(-1), splat(1));
    return _mm256_blendv_ps(ratio, _mm256_or_ps(splat(1), sign), is_far);
}

AVX2_INLINE __m256 erf_vector(__m256 x)
{
    static const float above[] = {2.066469377e-6f, 2.850630027e-4f, 3.738376811e-3f,
                                  5.266817791e-2f, 1.896675257e-1f, 1.128379148f};
    static const float below[] = {3.827002255e-5f, 1.157383832e-3f, 1.491433851e-2f,
                                  1.138192502e-1f, 5.014212497e-1f, 1};

    return odd_rational(x, 3.9f, above, below, 6);
}

AVX2_INLINE __m256 tanh_vector(__m256 x)
{
    static const float above[] = {1.335469080e-8f, 2.060910576e-5f, 3.495589647e-3f,
                                  1.338102695e-1f, 1};
    static const float below[] = {7.776570981e-7f, 3.285637238e-4f, 2.587698807e-2f,
                                  4.671434254e-1f, 1};

    return odd_rational(x, 9, above, below, 5);
}

/* factor * sigmoid(x) */
AVX2_INLINE __m256 gated(__m256 factor, __m256 x)
{
    return _mm256_div_ps(factor,
                         _mm256_add_ps(splat(1), exp_vector(_mm256_xor_ps(x, splat(-0.0f)))));
}

AVX2_INLINE __m256 activate(activation_kind kind, __m256 x)
{
    __m256 half = _mm256_mul_ps(x, splat(0.5f));
    __m256 cubic = _mm256_fmadd_ps(_mm256_mul_ps(x, x), splat(0.0713548163f), splat(1.59576912f));
    __m256 ramp = _mm256_fmadd_ps(x, splat(1.0f / 6), splat(0.5f));

    switch (kind) {
    case ACTIVATION_EXP:
        return exp_vector(x);
    case ACTIVATION_ERF:
        return erf_vector(x);
    case ACTIVATION_TANH:
        return tanh_vector(x);
    case ACTIVATION_SIGMOID:
        return gated(splat(1), x);
    case ACTIVATION_GELU:
        return _mm256_fmadd_ps(half, erf_vector(_mm256_mul_ps(x, splat(0.707106781f))), half);
    case ACTIVATION_GELU_TANH:
        return gated(x, _mm256_mul_ps(x, cubic));
    case ACTIVATION_SILU:
        return gated(x, x);
    default:
        return _mm256_mul_ps(x, clamp_vector(ramp, splat(0), splat(1)));
    }
}

AVX2_INLINE void activate_all(activation_kind kind, const float *x, float *y, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        store_some(y + i, activate(kind, load_some(x + i, count - i)), count - i);
}

AVX2 void avx2_activation_f32(activation_kind kind, const float *x, float *y, size_t count)
{
    /* Unrolled, this is a switch with a loop of its own for each kind. */
    UNROLL
    for (int each = 0; each < ACTIVATION_COUNT; each++)
        if (kind == (activation_kind)each)
            activate_all((activation_kind)each, x, y, count);
}

#endif
