#include "tests/unit/runtime/ops/nodes.h"

typedef struct {
    int batch, groups, inputs, outputs; /* those two of a group */
    int height, width, kernel, stride, dilation, padding;
} direct_case;

/* clang-format off */
static const direct_case cases[] = {
    {2, 1, 3, 24, 19, 41, 3, 2, 1, 1},   /* a first layer */
    {1, 1, 16, 3, 9, 13, 5, 1, 1, 2},    /* dot products, for three columns, */
    {1, 1, 21, 5, 5, 6, 3, 1, 2, 3},     /* for five with a dilation, */
    {2, 1, 40, 1, 3, 7, 1, 1, 1, 0},     /* and for one without a window */
    {1, 20, 1, 4, 8, 9, 3, 1, 1, 1},     /* a depth multiplier, whose weights are not packed */
    {1, 9, 8, 8, 7, 7, 3, 2, 1, 1},      /* small groups */
    {1, 1, 2, 17, 5, 210, 3, 1, 3, 9},   /* several tiles in a row; rows of padding alone */
};
/* clang-format on */

static int output_size(const direct_case *how, int size)
{
    return (size + 2 * how->padding - (how->kernel - 1) * how->dilation - 1) / how->stride + 1;
}

/* `x` is the group's first channel, and `w` the filter. */
static float window_sum(const direct_case *how, const float *x, const float *w, int top, int left)
{
    double sum = 0;

    for (int tap = 0; tap < how->inputs * how->kernel * how->kernel; tap++) {
        int channel = tap / how->kernel / how->kernel;
        int row =
            top * how->stride + tap / how->kernel % how->kernel * how->dilation - how->padding;
        int column = left * how->stride + tap % how->kernel * how->dilation - how->padding;
        if (row >= 0 && row < how->height && column >= 0 && column < how->width)
            sum += (double)w[tap] * x[(channel * how->height + row) * how->width + column];
    }
    return (float)sum;
}

LOOP_TEST(a_convolution_with_few_channels_follows_the_definition, COUNT_OF(cases))
{
    const direct_case *how = &cases[_i];
    int height = output_size(how, how->height);
    int width = output_size(how, how->width);
    int outputs = how->groups * how->outputs;
    const char *sizes =
        test_format("%d,%d,%d,%d", how->batch, how->groups * how->inputs, how->height, how->width);
    float *x;
    float *w;
    float *y;
    tensor_list inputs = {{floats_to_fill(sizes, &x)}, 1};
    ingot_tensor weights = floats_to_fill(
        test_format("%d,%d,%d,%d", outputs, how->inputs, how->kernel, how->kernel), &w);
    ingot_tensor expected =
        floats_to_fill(test_format("%d,%d,%d,%d", how->batch, outputs, height, width), &y);

    for (int i = 0; i < how->batch * outputs * height * width; i++) {
        int plane = i / width / height;
        int first = plane / how->outputs * how->inputs * how->height * how->width;
        int filter = plane % outputs * how->inputs * how->kernel * how->kernel;
        y[i] = window_sum(how, x + first, w + filter, i / width % height, i % width);
    }
    assert_threads_agree_on(
        test_format("input x f32[%s]; weight w %s; y = Conv(x,w) group=%d strides=[%d,%d]"
                    " dilations=[%d,%d] pads=[%d,%d,%d,%d]; output y;",
                    sizes, text_of_floats(&weights), how->groups, how->stride, how->stride,
                    how->dilation, how->dilation, how->padding, how->padding, how->padding,
                    how->padding),
        &inputs, expected);
}
