/* Reductions, and selecting elements by their values. */
#include "formats/coreml/network/layer.h"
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

static graph_value *lower_reduction(coreml_layer *layer)
{
    enum { AXES = 1, KEEPS_AXES, REDUCES_ALL };
    reduced_axes over = {.attributes.keep_axes = layer_flag(layer, KEEPS_AXES)};
    graph_value *axes = layer_list(layer, layer->params, AXES);

    if (!layer_flag(layer, REDUCES_ALL))
        over.axes = axes;
    return as_blob(layer->graph,
                   graph_reduction(layer->graph, layer->code, layer_input(layer, 0), over));
}

static graph_value *lower_arg_extreme(coreml_layer *layer)
{
    enum { AXIS = 1, REMOVES_AXIS };
    arg_attributes attributes = {layer_int(layer, AXIS), !layer_flag(layer, REMOVES_AXIS), false};

    return as_blob(layer->graph,
                   GRAPH_ADD(layer->graph, layer->code, &attributes, layer_input(layer, 0)));
}

/* The old layer, which knows the axes of an image. */
static graph_value *lower_reduce(coreml_layer *layer)
{
    enum { MODE = 1, EPSILON, AXIS };
    static const op_code codes[] = {
        OP_REDUCE_SUM, OP_REDUCE_MEAN, OP_REDUCE_PRODUCT, REDUCE_LOG_SUM, REDUCE_SUM_SQUARE,
        REDUCE_L1,     REDUCE_L2,      OP_REDUCE_MAX,     OP_REDUCE_MIN,  OP_ARG_MAX};
    static const int ranges[][2] = {{-3, 0}, {-2, 0}, {-3, -2}, {-2, -1}, {-1, 0}};
    model_graph *graph = layer->graph;
    op_code code = codes[layer_mode(layer, MODE, COUNT_OF(codes))];
    const int *range = ranges[layer_mode(layer, AXIS, COUNT_OF(ranges))];
    graph_value *x = layer_input(layer, 0);

    if (code == OP_ARG_MAX && range[1] - range[0] != 1)
        return LAYER_INVALID(layer, "ARGMAX takes one axis");
    if (code == OP_ARG_MAX)
        return GRAPH_ADD(graph, code, (&(arg_attributes){range[0], true, false}), x);
    if (code == REDUCE_LOG_SUM) { /* here, that is the sum of the logarithms */
        x = graph_with_number(graph, OP_ADD, x, layer_nonzero(layer, EPSILON, 1e-6f));
        x = graph_unary(graph, OP_LOG, x);
        code = OP_REDUCE_SUM;
    }
    return graph_reduction(
        graph, code, x, (reduced_axes){graph_axes(graph, range[0], range[1]), {.keep_axes = true}});
}

const layer_lowering reduction_layers[] = {
    {"NonMaximumSuppression", 1400, lower_suppression, OP_NONE, 0},
    {"argMax", 1025, lower_arg_extreme, OP_ARG_MAX, 0},
    {"argMin", 1020, lower_arg_extreme, OP_ARG_MIN, 0},
    {"argSort", 1461, lower_arg_sort, OP_NONE, 0},
    {"reduce", 280, lower_reduce, OP_NONE, LAYER_TRAILING},
    {"reduceL1", 1250, lower_reduction, REDUCE_L1, 0},
    {"reduceL2", 1255, lower_reduction, REDUCE_L2, 0},
    {"reduceLogSum", 1285, lower_reduction, REDUCE_LOG_SUM, 0},
    {"reduceLogSumExp", 1295, lower_reduction, REDUCE_LOG_SUM_EXP, 0},
    {"reduceMax", 1260, lower_reduction, OP_REDUCE_MAX, 0},
    {"reduceMean", 1280, lower_reduction, OP_REDUCE_MEAN, 0},
    {"reduceMin", 1265, lower_reduction, OP_REDUCE_MIN, 0},
    {"reduceProd", 1275, lower_reduction, OP_REDUCE_PRODUCT, 0},
    {"reduceSum", 1270, lower_reduction, OP_REDUCE_SUM, 0},
    {"reduceSumSquare", 1290, lower_reduction, REDUCE_SUM_SQUARE, 0},
    {"topK", 1015, lower_top_k, OP_NONE, 0},
    {"whereNonZero", 1313, lower_where_nonzero, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
