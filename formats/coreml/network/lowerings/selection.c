/* Layers that select elements by their values. */
#include "formats/coreml/network/blobs.h"
#include "formats/graph/composites/images.h"
#include "formats/graph/composites/reductions.h"

enum { TOP_AXIS = 1, TOP_COUNT, TOP_TAKES_LEAST };
enum { SORT_AXIS = 1, SORT_DESCENDS };
enum { BOXES_OVERLAP = 1, BOXES_LEAST_SCORE, BOXES_MOST, BOXES_PER_CLASS };

static graph_value *lower_top_k(coreml_layer *layer)
{
    top_k_attributes order = {layer_int(layer, TOP_AXIS), layer_flag(layer, TOP_TAKES_LEAST)};

    return graph_top_k(layer->graph, layer_raw(layer, 0), layer_int_or(layer, 1, TOP_COUNT), order,
                       layer->outputs, layer->output_count);
}

static graph_value *lower_arg_sort(coreml_layer *layer)
{
    top_k_attributes order = {layer_int(layer, SORT_AXIS), !layer_flag(layer, SORT_DESCENDS)};

    return graph_best_places(layer->graph, layer_raw(layer, 0), NULL, order);
}

static graph_value *lower_where_nonzero(coreml_layer *layer)
{
    return graph_nonzero_places(layer->graph, layer_raw(layer, 0));
}

static graph_value *lower_suppression(coreml_layer *layer)
{
    box_choice choice = {.is_per_class = layer_flag(layer, BOXES_PER_CLASS)};
    graph_value *results[KEPT_RESULT_COUNT];

    choice.boxes = layer_input(layer, 0);
    choice.scores = layer_input(layer, 1);
    choice.overlap_limit = layer_float_or(layer, 2, BOXES_OVERLAP);
    choice.least_score = layer_float_or(layer, 3, BOXES_LEAST_SCORE);
    choice.most = layer_int_or(layer, 4, BOXES_MOST);
    graph_keep_boxes(layer->graph, &choice, results);
    for (size_t i = 0; i < layer->output_count && i < COUNT_OF(results); i++)
        layer->outputs[i] = results[i];
    return results[0];
}

const layer_lowering selection_layers[] = {
    {"NonMaximumSuppression", 1400, lower_suppression, OP_NONE, 0},
    {"argSort", 1461, lower_arg_sort, OP_NONE, 0},
    {"topK", 1015, lower_top_k, OP_NONE, 0},
    {"whereNonZero", 1313, lower_where_nonzero, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
