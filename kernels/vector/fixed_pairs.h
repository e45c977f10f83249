/* Elementwise arithmetic in fixed point. What whole panels leave goes to the portable kernels. */

PANEL_INLINE panel_halves operand_halves(const fixed_operand *x)
{
    return x->stride ? load_centered(x->data, PANEL_WIDTH, x->zero)
                     : splat_halves((int16_t)(*x->data - x->zero));
}

/* Returns the pairs that it leaves. */
PANEL_INLINE fixed_pairs combine_panels(fixed_pairs pairs, bool multiplies)
{
    panel_factors a_factors = splat_factors(pairs.a.multiplier, pairs.a.shift);
    panel_factors b_factors = splat_factors(pairs.b.multiplier, pairs.b.shift);
    panel_factors y_factors = splat_factors(pairs.multiplier, pairs.shift);

    for (; pairs.count >= PANEL_WIDTH; pairs.count -= PANEL_WIDTH) {
        panel_halves a = operand_halves(&pairs.a);
        panel_halves b = operand_halves(&pairs.b);
        panel_words y;

        if (multiplies) {
            y = add_products(splat_words(0), a, b);
        } else {
            panel_words first = rescale_words(addend_of(a), &a_factors);
            panel_words second = rescale_words(addend_of(b), &b_factors);
            y = pairs.subtracts ? subtract_words(first, second) : add_words(first, second);
        }
        store_bytes(pairs.y, rescale_words(y, &y_factors), PANEL_WIDTH, pairs.range);
        pairs.a.data += pairs.a.stride * PANEL_WIDTH;
        pairs.b.data += pairs.b.stride * PANEL_WIDTH;
        pairs.y += PANEL_WIDTH;
    }
    return pairs;
}

PANEL_TARGET static void fixed_add_by_panels(const fixed_pairs *pairs)
{
    fixed_pairs rest = combine_panels(*pairs, false);

    portable_fixed_add(&rest);
}

PANEL_TARGET static void fixed_multiply_by_panels(const fixed_pairs *pairs)
{
    fixed_pairs rest = combine_panels(*pairs, true);

    portable_fixed_multiply(&rest);
}
