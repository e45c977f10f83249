/* depthwise_conv(x, weights, bias), channels last, with weights [kernel..., channels]. */
#include "runtime/ops/epilogue.h"
#include "runtime/ops/window.h"

static ingot_status measure_depthwise(op_context *op, sliding_window *window)
{
    const conv_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    const tensor *weights = op_required(op, 1);
    int rank = x->shape.rank;

    if (rank < 3 || weights->shape.rank != rank - 1 ||
        !dims_may_match(x->shape.dims[rank - 1], weights->shape.dims[rank - 2]))
        return OP_FAIL(op, "%s, channels last, does not suit the weights %s", tensor_label(x).text,
                       tensor_label(weights).text);
    return window_measure(op, &attributes->window, weights->shape.dims, window);
}

static ingot_status depthwise_prepare(op_context *op)
{
    const conv_attributes *attributes = op_attributes(op);
    const tensor_shape *weights = &op_required(op, 1)->shape;
    sliding_window window;

    TRY(measure_depthwise(op, &window));
    TRY(window_set_output(op, &window, weights->dims[weights->rank - 1]));
    return epilogue_check(op, &attributes->epilogue);
}

static void convolve_pixels(const work_share *share)
{
    const op_context *op = share->op;
    const conv_attributes *attributes = op_attributes(op);
    const sliding_window *window = share->job;
    layer_epilogue epilogue = epilogue_of(&attributes->epilogue);
    size_t line = (size_t)window->axes[2].kernel * window->channels;
    size_t plane = (size_t)window->axes[1].kernel * line;

    for (size_t pixel = share->first; pixel < share->end;) {
        window_stretch stretch = window_stretch_at(window, pixel, share->end);
        window_run run = window_run_of(op, window, &stretch, pixel);

        run.weights = (const float *)op_input_data(op, 1) + stretch.first_tap[0] * plane +
                      stretch.first_tap[1] * line + stretch.first_tap[2] * window->channels;
        run.weight_steps[0] = plane;
        run.weight_steps[1] = line;
        run.bias = op_input_data(op, 2);
        run.low = epilogue.low;
        run.high = epilogue.high;
        op_kernels(op)->window_f32(WINDOW_DEPTHWISE, &run);
        if (epilogue.activation)
            op_kernels(op)->activation_f32(*epilogue.activation, run.output, run.output,
                                           run.pixels * run.channels);
        pixel += stretch.pixels;
    }
}

static ingot_status depthwise_run(op_context *op)
{
    sliding_window window;

    TRY(measure_depthwise(op, &window));
    op_parallel(op, convolve_pixels, &window, op_output(op, 0)->count / window.channels,
                op_required(op, 1)->count);
    return INGOT_OK;
}

const op_definition op_depthwise_conv_definition = {depthwise_prepare, depthwise_run, 0, NULL};
