/* The windows of convolution and pooling. */
#include "formats/onnx/node.h"

/* Leaves `values` as they are if the list is not given. */
static void read_per_axis(onnx_node *node, const char *name, int32_t *values, size_t count)
{
    size_t given = onnx_int32s(node, name, values, count);

    if (given && given != count)
        (void)ONNX_INVALID(node, "%s has %zu values, and needs %zu", name, given, count);
}

int onnx_spatial_rank(onnx_node *node, const graph_value *x)
{
    int spatial = onnx_rank(node, x) - 2;

    if (spatial >= 1 && spatial <= MAX_SPATIAL_RANK)
        return spatial;
    (void)ONNX_UNSUPPORTED(node, "expected 1 to %d spatial axes, got %s", MAX_SPATIAL_RANK,
                           describe_tensor(x->type, &x->shape).text);
    return 1;
}

/* Whether the explicit amounts of an axis are known to be those of the window's SAME padding. */
static bool repeats_same_padding(onnx_node *node, const window_attributes *window, size_t axis,
                                 const graph_value *image)
{
    int32_t kernel[MAX_SPATIAL_RANK] = {0};
    size_t given = onnx_int32s(node, "kernel_shape", kernel, MAX_SPATIAL_RANK);
    int64_t stride = window->strides[axis];
    int64_t size = image && image->shape.rank > (int)axis + 2 ? image->shape.dims[axis + 2] : 0;

    if (window->padding == PADDING_EXPLICIT || axis >= given || stride < 1 ||
        (stride > 1 && size < 1))
        return false;

    int64_t reach = ((int64_t)kernel[axis] - 1) * window->dilations[axis];
    int64_t total = stride > 1 ? reach - (size - 1) % stride : reach;
    int64_t before = (total + (window->padding == PADDING_SAME_LOWER)) / 2;
    return total > 0 && window->before[axis] == before && window->after[axis] == total - before;
}

window_attributes onnx_window(onnx_node *node, int spatial_rank, const graph_value *image)
{
    enum { NOTSET, SAME_UPPER, SAME_LOWER, VALID };
    static const uint32_t paddings[] = {PADDING_EXPLICIT, PADDING_SAME_UPPER, PADDING_SAME_LOWER,
                                        PADDING_EXPLICIT};
    uint32_t mode = onnx_choice(
        node, "auto_pad", (const char *[]){"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", NULL});
    window_attributes window = {
        .strides = {1, 1, 1}, .dilations = {1, 1, 1}, .padding = paddings[mode]};
    int32_t pads[2 * MAX_SPATIAL_RANK] = {0};
    size_t spatial = (size_t)spatial_rank;

    if (spatial_rank < 1 || spatial_rank > MAX_SPATIAL_RANK)
        return window; /* the layer refuses that */
    read_per_axis(node, "pads", pads, 2 * spatial);
    read_per_axis(node, "strides", window.strides, spatial);
    read_per_axis(node, "dilations", window.dilations, spatial);
    window.ceil_mode = onnx_flag(node, "ceil_mode", false) && window.padding == PADDING_EXPLICIT;
    for (size_t i = 0; i < spatial; i++) {
        window.before[i] = pads[i];
        window.after[i] = pads[spatial + i];
        if (mode == NOTSET || !(window.before[i] || window.after[i]))
            continue;
        if (!repeats_same_padding(node, &window, i, image))
            (void)ONNX_INVALID(node, "it has both pads and auto_pad, and they may differ");
        window.before[i] = window.after[i] = 0;
    }
    return window;
}

window_attributes onnx_conv_window(onnx_node *node, const graph_value *weights, int spatial_rank)
{
    const tensor_shape *shape = &weights->shape;
    int32_t kernel[INGOT_MAX_RANK] = {0};
    int count = (int)onnx_int32s(node, "kernel_shape", kernel, INGOT_MAX_RANK);

    for (int i = 0; i < count && shape->rank != RANK_UNKNOWN; i++)
        if (count != shape->rank - 2 || !dims_may_match(shape->dims[i + 2], kernel[i]))
            (void)ONNX_INVALID(node, "kernel_shape is not that of the weights %s",
                               describe_tensor(weights->type, shape).text);
    return onnx_window(node, spatial_rank, NULL);
}
