/* Reductions, and selecting elements by their values. */
#include <math.h>

#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/images.h"
#include "formats/graph/composites/reductions.h"

static top_k_attributes order_of(mil_operation *op)
{
    return (top_k_attributes){mil_int(op, "axis", -1), mil_flag(op, "ascending", false)};
}

/* The result is sorted whether or not that is asked for. A k of -1 takes all. */
static graph_value *lower_top_k(mil_operation *op)
{
    graph_value *k = mil_optional_as(op, "k", INGOT_I64);

    if (!k)
        k = GRAPH_INTEGERS(op->graph, 1);
    else if (graph_holds(k, -1))
        k = NULL;
    return graph_top_k(op->graph, mil_input(op, "x"), k, order_of(op), op->outputs,
                       op->output_count);
}

static graph_value *lower_argsort(mil_operation *op)
{
    return graph_best_places(op->graph, mil_input(op, "x"), NULL, order_of(op));
}

static graph_value *lower_non_zero(mil_operation *op)
{
    return graph_nonzero_places(op->graph, mil_input(op, "x"));
}

/* Since iOS 17, the boxes lie along the last axis. */
static graph_value *turned(mil_operation *op, graph_value *x)
{
    return op->ios < 17 ? x : graph_move_axis(op->graph, x, 3, 1, 2);
}

static graph_value *lower_suppression(mil_operation *op)
{
    model_graph *graph = op->graph;
    box_choice choice = {.is_per_class = mil_flag(op, "per_class_suppression", false)};
    graph_value *results[KEPT_RESULT_COUNT];

    choice.boxes = turned(op, mil_input(op, "boxes"));
    choice.scores = turned(op, mil_input(op, "scores"));
    choice.overlap_limit = mil_input(op, "iou_threshold");
    choice.least_score = graph_number(graph, INGOT_F32, mil_real(op, "score_threshold", -INFINITY));
    choice.most = mil_input_as(op, "max_boxes", INGOT_I64);
    graph_keep_boxes(graph, &choice, results);
    results[KEPT_BOXES] = turned(op, results[KEPT_BOXES]);
    results[KEPT_SCORES] = turned(op, results[KEPT_SCORES]);
    for (size_t i = 0; i < op->output_count && i < COUNT_OF(results); i++)
        op->outputs[i] = results[i];
    return results[0];
}

static graph_value *lower_reduction(mil_operation *op)
{
    graph_value *x = graph_widen(op->graph, mil_input(op, "x"));
    graph_value *axes = mil_optional_as(op, "axes", INGOT_I64);
    reduced_axes over = {axes,
                         {mil_flag(op, "keep_dims", false), .empty_means_none = axes != NULL}};

    return graph_reduction(op->graph, op->code, x, over);
}

static graph_value *lower_arg_extreme(mil_operation *op)
{
    arg_attributes attributes = {mil_int(op, "axis", -1), mil_flag(op, "keep_dims", false), false};

    return GRAPH_ADD(op->graph, op->code, &attributes, graph_widen(op->graph, mil_input(op, "x")));
}

const mil_lowering reduction_operations[] = {
    {"argsort", lower_argsort, OP_NONE},
    {"non_maximum_suppression", lower_suppression, OP_NONE},
    {"non_zero", lower_non_zero, OP_NONE},
    {"reduce_argmax", lower_arg_extreme, OP_ARG_MAX},
    {"reduce_argmin", lower_arg_extreme, OP_ARG_MIN},
    {"reduce_l1_norm", lower_reduction, REDUCE_L1},
    {"reduce_l2_norm", lower_reduction, REDUCE_L2},
    {"reduce_log_sum", lower_reduction, REDUCE_LOG_SUM},
    {"reduce_log_sum_exp", lower_reduction, REDUCE_LOG_SUM_EXP},
    {"reduce_max", lower_reduction, OP_REDUCE_MAX},
    {"reduce_mean", lower_reduction, OP_REDUCE_MEAN},
    {"reduce_min", lower_reduction, OP_REDUCE_MIN},
    {"reduce_prod", lower_reduction, OP_REDUCE_PRODUCT},
    {"reduce_sum", lower_reduction, OP_REDUCE_SUM},
    {"reduce_sum_square", lower_reduction, REDUCE_SUM_SQUARE},
    {"topk", lower_top_k, OP_NONE},
    {NULL, NULL, OP_NONE},
};
