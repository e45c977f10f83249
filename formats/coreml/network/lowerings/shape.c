/* Layers that make a blob from a shape, or give it another one. */
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/movement.h"

enum { CONSTANT_SHAPE = 1, CONSTANT_DATA };
enum { FILL_VALUE = 1, FILL_SHAPE };
enum { RANGE_END = 1, RANGE_START, RANGE_STEP };
enum { SQUEEZE_AXES = 1, SQUEEZE_ALL };
enum { TARGET_SHAPE = 1, EXPANDED_AXES = 1, FLATTENED_AXIS = 1 };

static graph_value *lower_constant_nd(coreml_layer *layer)
{
    int32_t sizes[INGOT_MAX_RANK];
    tensor_shape shape = {
        .rank = (int)layer_int32s(layer, layer->params, CONSTANT_SHAPE, sizes, INGOT_MAX_RANK)};

    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = sizes[axis];
    return as_blob(layer->graph,
                   layer_needed_weights(layer, layer_part(layer, CONSTANT_DATA), &shape, 0));
}

static graph_value *lower_constant(coreml_layer *layer)
{
    return graph_with_rank(layer->graph, lower_constant_nd(layer), 5);
}

static graph_value *shape_of_input(coreml_layer *layer, size_t index)
{
    return graph_unary(layer->graph, OP_SHAPE, layer_raw(layer, index));
}

static graph_value *lower_get_shape(coreml_layer *layer)
{
    return shape_of_input(layer, 0);
}

static graph_value *filled(coreml_layer *layer, graph_value *sizes)
{
    graph_value *value = graph_number(layer->graph, INGOT_F32, layer_float(layer, FILL_VALUE));

    return as_blob(layer->graph, graph_binary(layer->graph, OP_EXPAND, value, sizes));
}

static graph_value *lower_fill_like(coreml_layer *layer)
{
    return filled(layer, shape_of_input(layer, 0));
}

static graph_value *lower_fill_static(coreml_layer *layer)
{
    return filled(layer, layer_list(layer, layer->params, FILL_SHAPE));
}

static graph_value *lower_fill_dynamic(coreml_layer *layer)
{
    return filled(layer, layer_integers(layer, 0));
}

/* The inputs stand in for the fields, in their order. */
static graph_value *lower_range(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *bounds[3];

    for (uint32_t i = 0; i < COUNT_OF(bounds); i++) {
        float own = layer_float(layer, RANGE_END + i);
        bounds[i] =
            i < layer->input_count ? layer_raw(layer, i) : graph_number(graph, INGOT_F32, own);
    }
    unify_blobs(graph, bounds, COUNT_OF(bounds));
    return GRAPH_ADD(graph, OP_RANGE, NULL, bounds[1], bounds[0], bounds[2]);
}

/* Reshapes or broadcasts. */
static graph_value *with_sizes(coreml_layer *layer, graph_value *sizes)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_raw(layer, 0);

    return as_blob(graph, layer->code == OP_RESHAPE ? graph_reshape(graph, x, sizes)
                                                    : graph_binary(graph, OP_EXPAND, x, sizes));
}

static graph_value *lower_like(coreml_layer *layer)
{
    return with_sizes(layer, shape_of_input(layer, 1));
}

static graph_value *lower_static(coreml_layer *layer)
{
    return with_sizes(layer, layer_list(layer, layer->params, TARGET_SHAPE));
}

static graph_value *lower_dynamic(coreml_layer *layer)
{
    return with_sizes(layer, layer_integers(layer, 1));
}

/* Here 0 keeps a size. */
static graph_value *lower_rank_preserving_reshape(coreml_layer *layer)
{
    graph_value *sizes = layer_list(layer, layer->params, TARGET_SHAPE);

    return as_blob(layer->graph,
                   graph_binary(layer->graph, OP_RESHAPE, layer_raw(layer, 0), sizes));
}

static graph_value *lower_flatten_to_2d(coreml_layer *layer)
{
    return graph_flatten(layer->graph, layer_raw(layer, 0), layer_int(layer, FLATTENED_AXIS));
}

/* An axis that is named goes unless it is known to be longer; of all, only those known as 1 go. */
static graph_value *lower_squeeze(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_raw(layer, 0);
    int32_t axes[INGOT_MAX_RANK];
    size_t count = layer_int32s(layer, layer->params, SQUEEZE_AXES, axes, INGOT_MAX_RANK);
    unsigned set =
        layer_flag(layer, SQUEEZE_ALL)
            ? unit_axes(&x->shape)
            : graph_axis_set(graph, axes, count, x->shape.rank) & possible_unit_axes(&x->shape);

    return as_blob(graph, graph_drop_axes(graph, x, set));
}

static graph_value *lower_expand_dims(coreml_layer *layer)
{
    graph_value *axes = layer_list(layer, layer->params, EXPANDED_AXES);

    return graph_binary(layer->graph, OP_UNSQUEEZE, layer_raw(layer, 0), axes);
}

const layer_lowering shape_layers[] = {
    {"broadcastToDynamic", 1110, lower_dynamic, OP_EXPAND, 0},
    {"broadcastToLike", 1100, lower_like, OP_EXPAND, 0},
    {"broadcastToStatic", 1105, lower_static, OP_EXPAND, 0},
    {"expandDims", 1125, lower_expand_dims, OP_NONE, 0},
    {"fillDynamic", 1090, lower_fill_dynamic, OP_NONE, 0},
    {"fillLike", 1080, lower_fill_like, OP_NONE, LAYER_TRAILING},
    {"fillStatic", 1085, lower_fill_static, OP_NONE, 0},
    {"flattenTo2D", 1130, lower_flatten_to_2d, OP_NONE, 0},
    {"getShape", 1065, lower_get_shape, OP_NONE, 0},
    {"loadConstant", 290, lower_constant, OP_NONE, 0},
    {"loadConstantND", 1070, lower_constant_nd, OP_NONE, 0},
    {"rangeDynamic", 640, lower_range, OP_NONE, 0},
    {"rangeStatic", 635, lower_range, OP_NONE, 0},
    {"rankPreservingReshape", 1150, lower_rank_preserving_reshape, OP_NONE, 0},
    {"reshapeDynamic", 1145, lower_dynamic, OP_RESHAPE, 0},
    {"reshapeLike", 1135, lower_like, OP_RESHAPE, 0},
    {"reshapeStatic", 1140, lower_static, OP_RESHAPE, 0},
    {"squeeze", 1120, lower_squeeze, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
