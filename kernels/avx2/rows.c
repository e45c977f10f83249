/* Kernels for the rows of an embedding table. Every CPU with AVX2 converts half floats too. */
#include "kernels/avx2/vector.h"
#include "kernels/portable/portable.h"

#if KERNELS_AVX2

#define WITH_HALVES __attribute__((target("avx2,fma,f16c")))

/* Eight elements. */
static inline __attribute__((always_inline)) WITH_HALVES __m256 load_row(row_kind kind,
                                                                         const void *x)
{
    if (kind == ROW_F32)
        return _mm256_loadu_ps(x);
    if (kind == ROW_F16)
        return _mm256_cvtph_ps(_mm_loadu_si128(x));

    __m128i bytes = _mm_loadu_si64(x);
    if (kind == ROW_I8)
        return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(bytes));

    __m128i halves = _mm_unpacklo_epi8(_mm_setzero_si128(), bytes);
    if (kind == ROW_F8E5M2)
        return _mm256_cvtph_ps(halves);
    halves = _mm_andnot_si128(_mm_set1_epi16(0x4000), _mm_srai_epi16(halves, 1));
    return _mm256_mul_ps(_mm256_cvtph_ps(halves), splat(E4M3_OVER_HALF));
}

static inline __attribute__((always_inline)) WITH_HALVES void
add_row(row_kind kind, const char *row, float factor, float *sums, size_t count)
{
    size_t bytes = kind == ROW_F32 ? sizeof(float) : kind == ROW_F16 ? 2 : 1;
    size_t i = 0;

    for (; i + LANES <= count; i += LANES)
        _mm256_storeu_ps(sums + i, _mm256_fmadd_ps(load_row(kind, row + i * bytes), splat(factor),
                                                   _mm256_loadu_ps(sums + i)));
    if (i < count)
        portable_add_row_f32(kind, row + i * bytes, factor, sums + i, count - i);
}

WITH_HALVES void avx2_add_row_f32(row_kind kind, const void *row, float factor, float *sums,
                                  size_t count)
{
    switch (kind) {
    case ROW_F16:
        add_row(ROW_F16, row, factor, sums, count);
        break;
    case ROW_F8E5M2:
        add_row(ROW_F8E5M2, row, factor, sums, count);
        break;
    case ROW_F8E4M3:
        add_row(ROW_F8E4M3, row, factor, sums, count);
        break;
    case ROW_I8:
        add_row(ROW_I8, row, factor, sums, count);
        break;
    default:
        add_row(ROW_F32, row, factor, sums, count);
    }
}

AVX2 float avx2_dot_f32(const float *a, const float *b, size_t count)
{
    __m256 sum = _mm256_setzero_ps();
    float lanes[LANES];

    for (size_t i = 0; i < count; i += LANES)
        sum = _mm256_fmadd_ps(load_some(a + i, count - i), load_some(b + i, count - i), sum);
    _mm256_storeu_ps(lanes, sum);
    return avx2_sum_f32(lanes, LANES);
}

#endif
