/* Depthwise layers in fixed point, on tiles of a few pixels by a panel of channels. */

enum { FIXED_TILE_PIXELS = 4 };

typedef struct {
    size_t first;
    size_t width;
    panel_words start; /* the bias, less what the input's zero point adds */
    panel_factors factors;
} depthwise_panel;

PANEL_INLINE panel_halves weights_of_tap(const fixed_window_run *run, const depthwise_panel *panel,
                                         size_t down, size_t across)
{
    const int8_t *weights = run->weights + down * run->weight_stride + across * run->depth;

    return load_centered(weights + panel->first, panel->width, run->weight_zero);
}

PANEL_INLINE void depthwise_tile(const fixed_window_run *run, const depthwise_panel *panel,
                                 size_t pixel, size_t pixels)
{
    size_t corner = pixel * run->pixel_stride + panel->first;
    panel_words sums[FIXED_TILE_PIXELS];

    UNROLL
    for (size_t p = 0; p < pixels; p++)
        sums[p] = panel->start;
    for (size_t down = 0; down < run->taps[0]; down++) {
        for (size_t across = 0; across < run->taps[1]; across++) {
            const int8_t *x =
                run->input + corner + down * run->tap_strides[0] + across * run->tap_strides[1];
            panel_halves weights = weights_of_tap(run, panel, down, across);
            UNROLL
            for (size_t p = 0; p < pixels; p++)
                sums[p] = add_products(
                    sums[p], load_centered(x + p * run->pixel_stride, panel->width, 0), weights);
        }
    }
    UNROLL
    for (size_t p = 0; p < pixels; p++)
        store_bytes(run->output + (pixel + p) * run->depth + panel->first,
                    rescale_words(sums[p], &panel->factors), panel->width, run->channels.range);
}

PANEL_INLINE void depthwise_channels(const fixed_window_run *run, size_t first, size_t width)
{
    depthwise_panel panel = {first, width, load_words(run->channels.bias + first, width),
                             channel_factors(&run->channels, first, width)};
    panel_halves minus_zero = splat_halves((int16_t)-run->input_zero);
    size_t pixel = 0;

    for (size_t down = 0; down < run->taps[0]; down++)
        for (size_t across = 0; across < run->taps[1]; across++)
            panel.start =
                add_products(panel.start, weights_of_tap(run, &panel, down, across), minus_zero);
    for (; run->pixels - pixel >= FIXED_TILE_PIXELS; pixel += FIXED_TILE_PIXELS)
        depthwise_tile(run, &panel, pixel, FIXED_TILE_PIXELS);
    for (; pixel < run->pixels; pixel++)
        depthwise_tile(run, &panel, pixel, 1);
}

PANEL_TARGET static void fixed_depthwise_by_panels(const fixed_window_run *run)
{
    const fixed_window_run local = *run; /* which the stores are known not to change */

    if (local.depth < PANEL_WIDTH) {
        depthwise_channels(&local, 0, local.depth);
        return;
    }

    size_t last = local.depth - PANEL_WIDTH; /* these channels may overlap those before */
    for (size_t first = 0; first < local.depth; first += PANEL_WIDTH)
        depthwise_channels(&local, first < last ? first : last, PANEL_WIDTH);
}
