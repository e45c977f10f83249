/* Resize and Upsample, as one resize for each axis that may change. */
#include <math.h>

#include "formats/graph/composites/images.h"
#include "formats/onnx/importer.h"

enum { ASPECT_STRETCH, ASPECT_NOT_LARGER, ASPECT_NOT_SMALLER };

/* The vectors have an entry for each of the axes, and may be NULL. */
typedef struct {
    resize_attributes attributes;
    int32_t axes[INGOT_MAX_RANK];
    int count;
    graph_value *scales;
    graph_value *sizes;
    graph_value *common_scale; /* one that keeps the aspect ratio */
    graph_value *crop;         /* the starts, then the ends */
    /* Shrinking to a fractional size, the standard aligns the corner of that fraction. PyTorch
     * and ONNX Runtime align the last whole pixel's, and their files mean that. */
    bool aligns_whole_pixels;
} resize_request;

static graph_value *resize_entry(model_graph *graph, graph_value *vector, int64_t index)
{
    return graph_binary(graph, OP_GATHER, vector, GRAPH_INTEGERS(graph, index));
}

/* The new size of axis number i of the request; `length` gets that before rounding, or NULL. */
static graph_value *resized_size(model_graph *graph, const resize_request *request, int i,
                                 graph_value *old, graph_value **length)
{
    *length = NULL;
    if (request->common_scale) {
        *length = graph_binary(graph, OP_MULTIPLY, graph_cast(graph, old, INGOT_F64),
                               request->common_scale);
        return graph_cast(graph, graph_with_number(graph, OP_ADD, *length, 0.5), INGOT_I64);
    }
    if (request->sizes)
        return resize_entry(graph, request->sizes, i);
    return graph_scaled_size(graph, old, resize_entry(graph, request->scales, i), length);
}

/* A crop is spread over the unrounded length, so this one ends just far enough past the input for
 * the last of `size` pixels to fall on the input's last. A single pixel falls on the first. */
static graph_value *crop_to_corners(model_graph *graph, graph_value *size, graph_value *length)
{
    graph_value *zero = graph_fill(graph, INGOT_F64, 0, GRAPH_INTEGERS(graph, 1));
    graph_value *gaps =
        graph_with_number(graph, OP_SUBTRACT, graph_cast(graph, size, INGOT_F64), 1);
    graph_value *end =
        graph_binary(graph, OP_DIVIDE, graph_with_number(graph, OP_SUBTRACT, length, 1), gaps);

    end = GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_LESS, zero, gaps), end, zero);
    return GRAPH_CONCAT(graph, 0, zero, end);
}

static graph_value *resize_one_axis(model_graph *graph, const resize_request *request, int i,
                                    graph_value *x)
{
    resize_attributes attributes = request->attributes;
    graph_value *old = graph_axis_size(graph, x, request->axes[i]);
    graph_value *length = NULL;
    graph_value *size = resized_size(graph, request, i, old, &length);
    graph_value *crop = NULL;

    if (request->crop)
        crop = graph_binary(graph, OP_GATHER, graph_cast(graph, request->crop, INGOT_F64),
                            GRAPH_INTEGERS(graph, i, request->count + i));
    if (size == old && !crop)
        return x;
    attributes.axis = request->axes[i];
    if (request->aligns_whole_pixels && length && attributes.antialias) {
        attributes.mapping = MAPPING_CROP;
        crop = crop_to_corners(graph, size, length);
    } else if (request->aligns_whole_pixels) {
        length = NULL;
    }
    return graph_resize_axis(graph, x, &attributes, size, length, crop);
}

static void keep_aspect_ratio(onnx_node *node, resize_request *request, op_code extreme)
{
    model_graph *graph = node->graph;
    int64_t axes[INGOT_MAX_RANK] = {0};

    for (int i = 0; i < request->count; i++)
        axes[i] = request->axes[i];

    graph_value *old =
        graph_binary(graph, OP_GATHER, graph_unary(graph, OP_SHAPE, onnx_input(node, 0)),
                     graph_integers(graph, axes, (size_t)request->count));
    graph_value *wanted = graph_cast(graph, request->sizes, INGOT_F64);
    graph_value *ratios = graph_binary(graph, OP_DIVIDE, wanted, graph_cast(graph, old, INGOT_F64));
    request->common_scale = graph_reduce(graph, extreme, ratios, NULL, true);
}

static void read_resized_axes(onnx_node *node, resize_request *request, const graph_value *list)
{
    const graph_value *x = onnx_input(node, 0);
    int64_t listed = list->shape.rank == 1 ? list->shape.dims[0] : DIM_UNKNOWN;

    request->count = (int)onnx_int32s(node, "axes", request->axes, INGOT_MAX_RANK);
    if (!request->count) {
        bool tells_rank = x->shape.rank == RANK_UNKNOWN && listed >= 0 && listed <= INGOT_MAX_RANK;
        request->count = tells_rank ? (int)listed : onnx_rank(node, x);
        for (int i = 0; i < request->count; i++)
            request->axes[i] = i;
    }
    if (list->shape.rank == 0 || list->shape.rank > 1 || !dims_may_match(listed, request->count))
        (void)ONNX_INVALID(node, "expected %d scales or sizes, got %s", request->count,
                           describe_tensor(list->type, &list->shape).text);
}

/* Interpolated integers are rounded, and a cubic's overshoot must not wrap. */
static graph_value *resized_in_type(model_graph *graph, graph_value *y, ingot_type type)
{
    bool is_unsigned =
        type == INGOT_U8 || type == INGOT_U16 || type == INGOT_U32 || type == INGOT_U64;
    double limit = ldexp(1, (int)ingot_type_bits(type) - !is_unsigned);
    double below = y->type == INGOT_F64 ? nextafter(limit, 0) : nextafterf((float)limit, 0);

    if (y->type != type && !type_is_float(type))
        y = graph_clip(graph, graph_unary(graph, OP_ROUND, y), is_unsigned ? 0 : -limit,
                       floor(below));
    return graph_narrow(graph, y, type);
}

static graph_value *resize_all_axes(onnx_node *node, const resize_request *request)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *y = x->unrounded ? x->unrounded : x;

    if (request->attributes.filter != FILTER_NEAREST)
        y = graph_cast(graph, y, onnx_real_type(x->type));
    /* The last axes have the shortest slices, so they go first, while an enlarged image is small.
     */
    for (int i = request->count; i--;)
        y = resize_one_axis(graph, request, i, y);
    return resized_in_type(graph, y, x->type);
}

/* Upsample, and the Resize of opset 10. */
static graph_value *lower_upsample(onnx_node *node)
{
    model_graph *graph = node->graph;
    bool is_linear =
        onnx_choice(node, "mode", (const char *[]){"nearest", "linear", "bilinear", NULL});
    resize_request request = {.attributes = {.filter = is_linear ? FILTER_LINEAR : FILTER_NEAREST,
                                             .mapping = MAPPING_ASYMMETRIC,
                                             .nearest = NEAREST_UP_IF_SHRINKING}};

    if (onnx_has(node, "height_scale")) {
        float scales[] = {1, 1, onnx_float(node, "height_scale", 1),
                          onnx_float(node, "width_scale", 1)};
        request.scales = graph_constant(graph, INGOT_F32, &(tensor_shape){1, {4}}, LAYOUT_ROWS);
        for (size_t i = 0; request.scales->block && i < COUNT_OF(scales); i++)
            ((float *)request.scales->block)[i] = scales[i];
    } else {
        request.scales = onnx_has(node, "scales")
                             ? onnx_attribute_value(node, onnx_attribute(node, "scales"))
                             : onnx_input(node, 1);
    }
    read_resized_axes(node, &request, request.scales);
    return resize_all_axes(node, &request);
}

static resize_attributes read_resize_attributes(onnx_node *node)
{
    static const char *const mappings[MAPPING_COUNT + 1] = {
        [MAPPING_HALF_PIXEL] = "half_pixel",      [MAPPING_SYMMETRIC] = "half_pixel_symmetric",
        [MAPPING_PYTORCH] = "pytorch_half_pixel", [MAPPING_CORNERS] = "align_corners",
        [MAPPING_ASYMMETRIC] = "asymmetric",      [MAPPING_SHIFTED] = "tf_half_pixel_for_nn",
        [MAPPING_CROP] = "tf_crop_and_resize"};
    static const char *const roundings[NEAREST_COUNT] = {[NEAREST_HALF_DOWN] = "round_prefer_floor",
                                                         [NEAREST_HALF_UP] = "round_prefer_ceil",
                                                         [NEAREST_DOWN] = "floor",
                                                         [NEAREST_UP] = "ceil"};

    return (resize_attributes){
        .filter = onnx_choice(node, "mode", (const char *[]){"nearest", "linear", "cubic", NULL}),
        .mapping = onnx_choice(node, "coordinate_transformation_mode", mappings),
        .nearest = onnx_choice(node, "nearest_mode", roundings),
        .antialias = onnx_int(node, "antialias", 0) != 0,
        .exclude_outside = onnx_int(node, "exclude_outside", 0) != 0,
        .cubic_slope = onnx_float(node, "cubic_coeff_a", -0.75f),
        .fill = onnx_float(node, "extrapolation_value", 0)};
}

/* An empty tensor stands for an input that is left out. */
static graph_value *unless_empty(graph_value *x)
{
    return x && x->shape.rank == 1 && x->shape.dims[0] == 0 ? NULL : x;
}

static graph_value *lower_resize(onnx_node *node)
{
    if (node->opset < 11)
        return lower_upsample(node);

    uint32_t aspect = onnx_choice(node, "keep_aspect_ratio_policy",
                                  (const char *[]){"stretch", "not_larger", "not_smaller", NULL});
    resize_request request = {.attributes = read_resize_attributes(node),
                              .scales = unless_empty(onnx_optional(node, 2)),
                              .sizes = unless_empty(onnx_list(node, "sizes", 3))};

    if (!request.scales && !request.sizes)
        return ONNX_INVALID(node, "it needs scales or sizes");
    if (request.scales && request.sizes && shape_is_known(&request.scales->shape) &&
        shape_is_known(&request.sizes->shape))
        return ONNX_INVALID(node, "it has both scales and sizes");
    request.aligns_whole_pixels =
        request.attributes.mapping == MAPPING_CORNERS && node->scope->importer->aligns_whole_pixels;
    if (request.attributes.mapping == MAPPING_CROP)
        request.crop = unless_empty(onnx_optional(node, 1));
    read_resized_axes(node, &request, request.sizes ? request.sizes : request.scales);
    if (request.sizes && aspect != ASPECT_STRETCH)
        keep_aspect_ratio(node, &request,
                          aspect == ASPECT_NOT_LARGER ? OP_REDUCE_MIN : OP_REDUCE_MAX);
    return resize_all_axes(node, &request);
}

const onnx_lowering onnx_resize_lowerings[] = {
    {"Resize", lower_resize, OP_NONE, AS_GIVEN},
    {"Upsample", lower_upsample, OP_NONE, AS_GIVEN},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
