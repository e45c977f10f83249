/* Max and average pooling, channels last. */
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

    TRY(op_expect_type(op, x, INGOT_F32));
    TRY(measure_pool(op, &window));
    return window_set_output(op, &window, x->shape.dims[x->shape.rank - 1]);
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
        op->kernels->window_f32(op->code == OP_MAX_POOL ? WINDOW_MAX : WINDOW_AVERAGE, &run);
        pixel += stretch.pixels;
    }
}

static ingot_status pool_run(op_context *op)
{
    sliding_window window;

    TRY(measure_pool(op, &window));
    op_parallel(op, pool_pixels, &window, op_output(op, 0)->count / window.channels,
                window_taps(&window) * window.channels);
    return INGOT_OK;
}

const op_definition op_max_pool_definition = {pool_prepare, pool_run, 0, NULL};
const op_definition op_average_pool_definition = {pool_prepare, pool_run, 0, NULL};
