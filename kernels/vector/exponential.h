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

/* exp(x) = 2^n exp(r), with a minimax fit for |r| <= ln(2)/2 (relative error 3e-9). Results below
 * about 1e-38 are zero. */
VECTOR_INLINE vector exp_vector(vector x)
{
    /* The fit is doubled and the scale halved, so that n = 128 still has an exponent. */
    static const float twice_fit[] = {
        2.762922464e-3f, 1.673741961e-2f, 8.333677474e-2f, 3.333304138e-1f, 9.999998690e-1f, 2, 2};
    /* Adding this rounds to an integer, and leaves n + 126 in the low bits. */
    const vector shifter = splat(0x1.8p23f + 126);

    x = clamp_vector(x, splat(-87.5f), splat(89));
    vector shifted = multiply_add(x, splat(1.44269504f), shifter);
    vector n = subtract(shifted, shifter);
    vector r = multiply_add(n, splat(-0.693359375f), x);
    r = multiply_add(n, splat(2.12194440e-4f), r);
    return multiply(polynomial(r, twice_fit, 7), as_exponent(shifted));
}
