/* Reductions, and the places of extremes. */
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/reductions.h"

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
    {NULL, NULL, OP_NONE},
};
