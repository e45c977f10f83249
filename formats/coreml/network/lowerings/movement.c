/* Layers that reorder, join, split or repeat blobs of any rank. */
#include "formats/graph/composites/movement.h"
#include "formats/coreml/network/layer.h"

enum { CONCAT_AXIS = 1, CONCAT_INTERLEAVE };
enum { SPLIT_AXIS = 1, SPLIT_SIZES = 3 };
enum { WINDOWS_AXIS = 1, WINDOWS_SIZE, WINDOWS_STEP };
enum { TRANSPOSE_AXES = 1, STACK_AXIS = 1, TILE_REPEATS = 1, REVERSE_FLAGS = 1 };

static graph_value *lower_transpose(coreml_layer *layer)
{
    int32_t order[INGOT_MAX_RANK];
    size_t count = layer_int32s(layer, layer->params, TRANSPOSE_AXES, order, INGOT_MAX_RANK);

    return graph_permute(layer->graph, layer_raw(layer, 0), order, count);
}

static graph_value *lower_reverse(coreml_layer *layer)
{
    int32_t flags[INGOT_MAX_RANK];
    size_t count = layer_int32s(layer, layer->params, REVERSE_FLAGS, flags, INGOT_MAX_RANK);
    unsigned set = 0;

    for (size_t axis = 0; axis < count; axis++)
        set |= (unsigned)(flags[axis] != 0) << axis;
    return graph_reverse_axes(layer->graph, layer_raw(layer, 0), set);
}

static graph_value *lower_concat_nd(coreml_layer *layer)
{
    value_list parts = layer_all_inputs(layer);
    int32_t axis = layer_int(layer, CONCAT_AXIS);

    return layer_flag(layer, CONCAT_INTERLEAVE) ? graph_interleave(layer->graph, parts, axis)
                                                : graph_join(layer->graph, parts, axis);
}

static graph_value *lower_stack(coreml_layer *layer)
{
    value_list parts = layer_all_inputs(layer);

    return graph_stack(layer->graph, parts, layer_int(layer, STACK_AXIS));
}

/* What is left over goes to the first parts, one element to each. */
static graph_value *fair_sizes(model_graph *graph, graph_value *length, int64_t count)
{
    graph_value *back = GRAPH_INTEGERS(graph, -1);
    graph_value *later =
        GRAPH_ADD(graph, OP_RANGE, NULL, GRAPH_INTEGERS(graph, count - 1), back, back);

    return graph_binary(graph, OP_DIVIDE, graph_binary(graph, OP_ADD, later, length),
                        GRAPH_INTEGERS(graph, count));
}

static graph_value *lower_split_nd(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_raw(layer, 0);
    int32_t axis = layer_int(layer, SPLIT_AXIS);
    graph_value *sizes = layer_list(layer, layer->params, SPLIT_SIZES);

    if (!sizes->shape.dims[0])
        sizes = fair_sizes(graph, graph_size(graph, x, axis), (int64_t)layer->output_count);
    return graph_split(graph, x, axis, sizes, layer->outputs, layer->output_count);
}

static graph_value *lower_tile(coreml_layer *layer)
{
    return graph_tile(layer->graph, layer_raw(layer, 0), layer_integers_or(layer, 1, TILE_REPEATS));
}

static graph_value *lower_sliding_windows(coreml_layer *layer)
{
    return graph_sliding_windows(layer->graph, layer_raw(layer, 0), layer_int(layer, WINDOWS_AXIS),
                                 layer_int(layer, WINDOWS_SIZE), layer_int(layer, WINDOWS_STEP));
}

const layer_lowering movement_layers[] = {
    {"concatND", 980, lower_concat_nd, OP_NONE, 0},
    {"reverse", 960, lower_reverse, OP_NONE, 0},
    {"slidingWindows", 1005, lower_sliding_windows, OP_NONE, 0},
    {"splitND", 975, lower_split_nd, OP_NONE, 0},
    {"stack", 925, lower_stack, OP_NONE, 0},
    {"tile", 920, lower_tile, OP_NONE, 0},
    {"transpose", 985, lower_transpose, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
