/* What the int8 kernels share. They work on the PANEL_WIDTH channels of a panel at once, in as
 * many registers as that takes. A source includes them after its set's panel.h, which defines:
 *
 *   PANEL_TARGET, PANEL_INLINE       what goes before a kernel, and before a helper
 *
 *   panel_words                      32 bits for each channel; sums wrap
 *   splat_words(x), add_words(a, b), subtract_words(a, b), total_of_words(x)
 *   load_words(p, left)              as many of `left` as fit; the others are zero
 *   store_words(p, x), multiply_words(x, number)
 *   even_words(a, b)                 of a followed by b; and odd_words
 *
 *   panel_halves                     16 bits for each channel
 *   splat_halves(x)
 *   load_centered(p, left, zero)     bytes, less a zero point
 *   load_unsigned(p, left)
 *   add_products(sums, a, b)         it is best if many calls share b
 *   addend_of(halves)                words, shifted left by ADDEND_BITS
 *
 *   panel_factors, factors_of(multipliers, shifts)
 *   rescale_words(x, &factors)       as fixed_rescale
 *   store_bytes(p, x, left, range)   as fixed_to_int8
 */

PANEL_INLINE size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

PANEL_INLINE panel_factors splat_factors(int32_t multiplier, int32_t shift)
{
    return factors_of(splat_words(multiplier), splat_words(shift));
}

PANEL_INLINE panel_factors channel_factors(const fixed_channels *channels, size_t first,
                                           size_t width)
{
    const int32_t *pairs = channels->factors + first * channels->factor_stride;

    if (!channels->factor_stride)
        return splat_factors(pairs[0], pairs[1]);

    panel_words low = load_words(pairs, 2 * width);
    panel_words high =
        2 * width > PANEL_WIDTH ? load_words(pairs + PANEL_WIDTH, 2 * width - PANEL_WIDTH) : low;
    return factors_of(even_words(low, high), odd_words(low, high));
}
