/* Pooling, channels last. max_pool_index gives the place of each maximum, counted as if the
 * channels came before the spatial axes; or -1 for a window that misses the input. */
#include "runtime/ops/window.h"

static ingot_status measure_pool(op_context *op, sliding_window *window)
{
    const pool_attributes *attributes = op_attributes(op);
    int64_t kernel[] = {attributes->kernel[0], attributes->kernel[1], attributes->kernel[2]};

    return window_measure(op, &attributes->window, kernel, window);
}

static ingot_status pool_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);
    sliding_window window;

    if (x->shape.rank == RANK_UNKNOWN) /* only max_pool_index gets here */
        return op_output_unknown(op, INGOT_I64, RANK_UNKNOWN);
    TRY(op_expect_type(op, x, INGOT_F32));
    TRY(measure_pool(op, &window));
    TRY(window_set_output(op, &window, x->shape.dims[x->shape.rank - 1]));
    if (op->code == OP_MAX_POOL_INDEX)
        op_output(op, 0)->type = INGOT_I64;
    return INGOT_OK;
}

static void pool_pixels(const work_share *share)
{
    const op_context *op = share->op;
    const pool_attributes *attributes = op_attributes(op);
    const sliding_window *window = share->job;

    for (size_t pixel = share->first; pixel < share->end;) {
        window_stretch stretch = window_stretch_at(window, pixel, share->end);
        window_run run = window_run_of(op, window, &stretch, pixel);

        run.divisor = (float)(attributes->count_padding ? stretch.padded_taps
                                                        : run.taps[0] * run.taps[1] * run.taps[2]);
        if (op->code == OP_SUM_POOL)
            run.divisor = 1;
        op_kernels(op)->window_f32(op->code == OP_MAX_POOL ? WINDOW_MAX : WINDOW_AVERAGE, &run);
        pixel += stretch.pixels;
    }
}

/* The offset of the first maximum in a window that has taps. */
static size_t offset_of_maximum(const float *x, const window_stretch *stretch, size_t channel)
{
    const size_t *steps = stretch->tap_steps;
    size_t best = stretch->offset + channel;

    for (size_t a = 0; a < stretch->taps[0]; a++) {
        for (size_t b = 0; b < stretch->taps[1]; b++) {
            for (size_t c = 0; c < stretch->taps[2]; c++) {
                size_t offset =
                    stretch->offset + channel + a * steps[0] + b * steps[1] + c * steps[2];
                best = x[offset] > x[best] ? offset : best;
            }
        }
    }
    return best;
}

static int64_t index_of_offset(const sliding_window *window, size_t offset, bool is_column_major)
{
    size_t rest = offset / window->channels;
    size_t index = 0;
    size_t image = 1;

    for (int i = WINDOW_AXES; i--;) {
        size_t size = (size_t)window->axes[i].input;
        index = is_column_major ? index * size + rest % size : index + rest % size * image;
        image *= size;
        rest /= size;
    }
    return (int64_t)((rest * window->channels + offset % window->channels) * image + index);
}

static void pool_indices(const work_share *share)
{
    const pool_index_attributes *attributes = op_attributes(share->op);
    const sliding_window *window = share->job;
    const float *x = op_required(share->op, 0)->data;
    int64_t *y = (int64_t *)op_output(share->op, 0)->data + share->first * window->channels;

    for (size_t pixel = share->first; pixel < share->end; pixel++) {
        window_stretch stretch = window_stretch_at(window, pixel, pixel + 1);
        for (size_t channel = 0; channel < window->channels; channel++)
            *y++ = stretch.taps[0]
                       ? index_of_offset(window, offset_of_maximum(x, &stretch, channel),
                                         attributes->column_major)
                       : -1;
    }
}

static ingot_status pool_run(op_context *op)
{
    sliding_window window;

    TRY(measure_pool(op, &window));
    op_parallel(op, op->code == OP_MAX_POOL_INDEX ? pool_indices : pool_pixels, &window,
                op_output(op, 0)->count / window.channels, window_taps(&window) * window.channels);
    return INGOT_OK;
}

const op_definition op_max_pool_definition = {pool_prepare, pool_run, 0, NULL};
const op_definition op_average_pool_definition = {pool_prepare, pool_run, 0, NULL};
const op_definition op_sum_pool_definition = {pool_prepare, pool_run, 0, NULL};
const op_definition op_max_pool_index_definition = {pool_prepare, pool_run, OP_ANY_RANK, NULL};
