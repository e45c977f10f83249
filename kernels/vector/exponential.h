/* What activations and softmax share. */

/* The coefficients go from the highest power down. */
VECTOR_INLINE vector polynomial(vector x, const float *coefficients, int count)
{
    vector sum = splat(coefficients[0]);

    UNROLL
    for (int i = 1; i < count; i++)
        sum = multiply_add(sum, x, splat(coefficients[i]));
    return sum;
}

/* Adding this rounds to an integer n, and leaves the exponent of 2^(n - 1) in the low bits. */
#define EXPONENT_SHIFTER (0x1.8p23f + 126)

/* 2 exp(r), where x = n ln(2) + r: a minimax fit for |r| <= ln(2)/2, with a relative error of 3e-9.
 * It is doubled and the scale halved, so that n = 128 still has an exponent. */
VECTOR_INLINE vector twice_exp_of_rest(vector x, vector n)
{
    static const float twice_fit[] = {
        2.762922464e-3f, 1.673741961e-2f, 8.333677474e-2f, 3.333304138e-1f, 9.999998690e-1f, 2, 2};
    vector r = multiply_add(n, splat(-0.693359375f), x);

    return polynomial(multiply_add(n, splat(2.12194440e-4f), r), twice_fit, 7);
}

/* For a term of a sum that is at least 1: results below about 1e-38 are zero. */
VECTOR_INLINE vector exp_term(vector x)
{
    x = clamp_vector(x, splat(-87.5f), splat(89));

    vector shifted = multiply_add(x, splat(1.44269504f), splat(EXPONENT_SHIFTER));
    vector n = subtract(shifted, splat(EXPONENT_SHIFTER));
    return multiply(twice_exp_of_rest(x, n), as_exponent(shifted));
}

/* It scales in two steps, to reach the subnormals. Below those the first factor is 0, since some
 * CPUs are slow to underflow. */
VECTOR_INLINE vector exp_vector(vector x)
{
    x = clamp_vector(x, splat(-104.5f), splat(89));

    vector shifted = multiply_add(x, splat(1.44269504f), splat(EXPONENT_SHIFTER));
    vector n = subtract(shifted, splat(EXPONENT_SHIFTER));
    vector shortfall = clamp_vector(negate(n), splat(0), splat(25));
    vector first = as_exponent(add(shifted, shortfall));
    vector second = as_exponent(subtract(splat(EXPONENT_SHIFTER + 1), shortfall));
    return multiply(multiply(twice_exp_of_rest(x, n), first), second);
}
