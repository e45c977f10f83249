/* The old layers that rearrange [sequence, batch, C, H, W].
 *
 * Some touch the sequence axis in one mode only, and so cannot be LAYER_TRAILING. In their other
 * modes they drop a single step themselves, to the same end. */
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/movement.h"

enum { CHANNELS_FIRST, CHANNELS_LAST, ORDER_COUNT };
enum { SPACE_TO_DEPTH, DEPTH_TO_SPACE, PIXEL_SHUFFLE, REORGANIZATION_COUNT };
enum { RESHAPE_TARGET = 1, RESHAPE_ORDER };
enum { REORGANIZE_MODE = 1, REORGANIZE_BLOCK };
enum { FLATTEN_ORDER = 1, REPEAT_COUNT = 1, CONCAT_SEQUENCES = 100 };

static bool is_one_step(const graph_value *x)
{
    return x->shape.rank == 5 && x->shape.dims[0] == 1;
}

static graph_value *without_one_step(model_graph *graph, graph_value *x)
{
    return is_one_step(x) ? graph_with_rank(graph, x, 4) : x;
}

static graph_value *move_channels(model_graph *graph, graph_value *x, int from, int to)
{
    int rank = x->shape.rank;

    return graph_move_axis(graph, x, rank, rank + from, rank + to);
}

/* Replaces the axes from `first` on. */
static graph_value *reshape_from(model_graph *graph, graph_value *x, int first, graph_value *sizes)
{
    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, graph_sizes(graph, x, 0, first), sizes));
}

static graph_value *lower_flatten(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    graph_value *x = layer_raw(layer, 0);
    int rank = layer_rank(layer, 0, 3);
    graph_value *length = graph_size_product(graph, x, rank - 3, rank);

    if (layer_mode(layer, FLATTEN_ORDER, ORDER_COUNT) == CHANNELS_LAST)
        x = move_channels(graph, x, -3, -1);
    return reshape_from(graph, x, -3, GRAPH_CONCAT(graph, 0, length, GRAPH_INTEGERS(graph, 1, 1)));
}

/* Each member of the batch keeps its own elements. */
static graph_value *reshape_steps(model_graph *graph, graph_value *x, int32_t steps,
                                  graph_value *sizes)
{
    x = graph_move_axis(graph, x, 5, 0, 1);
    x = reshape_from(graph, x, 1, GRAPH_CONCAT(graph, 0, GRAPH_INTEGERS(graph, steps), sizes));
    return graph_move_axis(graph, x, 5, 1, 0);
}

static graph_value *lower_reshape(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    int rank = layer_rank(layer, 0, 3);
    bool is_last = layer_mode(layer, RESHAPE_ORDER, ORDER_COUNT) == CHANNELS_LAST;
    int32_t target[4] = {0};
    size_t count = layer_int32s(layer, layer->params, RESHAPE_TARGET, target, COUNT_OF(target));

    if (count < 3)
        return LAYER_INVALID(layer, "targetShape must have 3 or 4 sizes");

    const int32_t *own = target + count - 3;
    graph_value *sizes = is_last ? GRAPH_INTEGERS(graph, own[1], own[2], own[0])
                                 : GRAPH_INTEGERS(graph, own[0], own[1], own[2]);
    graph_value *x = layer_raw(layer, 0);
    bool keeps_steps = count == 3 || (target[0] == 1 && (rank < 5 || is_one_step(x)));

    x = keeps_steps ? without_one_step(graph, x) : x;
    x = is_last ? move_channels(graph, x, -3, -1) : x;
    x = keeps_steps ? reshape_from(graph, x, -3, sizes) : reshape_steps(graph, x, target[0], sizes);
    x = is_last ? move_channels(graph, x, -1, -3) : x;
    return graph_with_rank(graph, x, rank);
}

/* Its four axes are all but the batch's. */
static graph_value *lower_permute(coreml_layer *layer)
{
    static const int32_t places[] = {-5, -3, -2, -1};
    model_graph *graph = layer->graph;
    int rank = layer_rank(layer, 0, 3);
    int32_t axes[] = {0, 1, 2, 3};
    int32_t order[INGOT_MAX_RANK] = {-8, -7, -6, -5, -4, -3, -2, -1};

    layer_int32s(layer, layer->params, PERMUTE_AXES, axes, COUNT_OF(axes));
    for (size_t i = 0; i < COUNT_OF(axes); i++)
        order[INGOT_MAX_RANK + places[i]] = places[graph_find_axis(graph, axes[i], 4)];

    graph_value *x = axes[0] ? layer_raw(layer, 0) : without_one_step(graph, layer_raw(layer, 0));
    x = graph_permute(graph, x, order + INGOT_MAX_RANK - x->shape.rank, (size_t)x->shape.rank);
    return graph_with_rank(graph, x, rank);
}

static graph_value *lower_concat(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    value_list parts = layer_all_inputs(layer);
    int rank = layer_rank(layer, 0, 3);
    bool are_steps = true;

    if (layer_flag(layer, CONCAT_SEQUENCES))
        return graph_join(graph, parts, -5);
    for (size_t i = 0; i < parts.count; i++)
        are_steps = are_steps && is_one_step(parts.items[i]);
    for (size_t i = 0; i < parts.count && are_steps; i++)
        layer->inputs[i] = without_one_step(graph, parts.items[i]);
    return graph_with_rank(graph, graph_join(graph, parts, -3), rank);
}

static graph_value *lower_split(coreml_layer *layer)
{
    return graph_split(layer->graph, layer_raw(layer, 0), -3, NULL, layer->outputs,
                       layer->output_count);
}

static graph_value *lower_sequence_repeat(coreml_layer *layer)
{
    int32_t count = layer_int(layer, REPEAT_COUNT);

    return graph_tile(layer->graph, layer_raw(layer, 0),
                      GRAPH_INTEGERS(layer->graph, count ? count : 1, 1, 1, 1, 1));
}

static graph_value *lower_reorganize_data(coreml_layer *layer)
{
    uint32_t mode = layer_mode(layer, REORGANIZE_MODE, REORGANIZATION_COUNT);
    int32_t side = layer_int(layer, REORGANIZE_BLOCK);
    pixel_block block = {side, side, .axis = -3, .is_inner = mode == PIXEL_SHUFFLE};
    graph_value *x = layer_raw(layer, 0);

    return mode == SPACE_TO_DEPTH ? graph_space_to_blocks(layer->graph, x, block)
                                  : graph_blocks_to_space(layer->graph, x, block);
}

const layer_lowering rank5_layers[] = {
    {"concat", 320, lower_concat, OP_NONE, 0},
    {"flatten", 301, lower_flatten, OP_NONE, LAYER_TRAILING},
    {"permute", LAYER_PERMUTE, lower_permute, OP_NONE, 0},
    {"reorganizeData", 345, lower_reorganize_data, OP_NONE, LAYER_TRAILING},
    {"reshape", 300, lower_reshape, OP_NONE, 0},
    {"sequenceRepeat", 340, lower_sequence_repeat, OP_NONE, 0},
    {"split", 330, lower_split, OP_NONE, LAYER_TRAILING},
    {NULL, 0, NULL, OP_NONE, 0},
};
