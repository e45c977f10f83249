/* Operations that read, write, mask or accumulate elements by their positions. Whatever the release
 * and `validate_indices`, a negative index counts from the end, and one out of range fails. */
#include "formats/graph/composites/indexing.h"
#include "formats/coreml/program/operation.h"

static graph_value *indices_of(mil_operation *op)
{
    return mil_input_as(op, "indices", INGOT_I64);
}

static graph_value *lower_gather(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");

    return graph_gather_in_batches(op->graph, x, indices_of(op), mil_int(op, "axis", 0),
                                   mil_int(op, "batch_dims", 0));
}

static graph_value *lower_gather_along_axis(mil_operation *op)
{
    axis_attributes along = {mil_int(op, "axis", 0)};
    graph_value *x = mil_input(op, "x");

    return GRAPH_ADD(op->graph, OP_GATHER_ELEMENTS, &along, x, indices_of(op));
}

static graph_value *lower_gather_nd(mil_operation *op)
{
    gather_slices_attributes attributes = {mil_int(op, "batch_dims", 0)};
    graph_value *x = mil_input(op, "x");

    return GRAPH_ADD(op->graph, OP_GATHER_SLICES, &attributes, x, indices_of(op));
}

static graph_value *lower_scatter(mil_operation *op)
{
    static const char *const modes[] = {"add", "update", "sub", "mul", "div", "max", "min", NULL};
    static const op_code combines[] = {OP_ADD,    OP_NONE,    OP_SUBTRACT, OP_MULTIPLY,
                                       OP_DIVIDE, OP_MAXIMUM, OP_MINIMUM};
    scatter_plan plan = {op->code, mil_int(op, "axis", 0),
                         .combine = combines[mil_choice(op, "mode", modes)]};
    graph_value *x = mil_input(op, "data");

    plan.indices = indices_of(op);
    plan.updates = mil_input(op, "updates");
    return graph_scatter(op->graph, x, plan);
}

static graph_value *lower_reverse_sequence(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");

    return graph_reverse_sequences(op->graph, x, mil_input_as(op, "lengths", INGOT_I64),
                                   mil_int(op, "batch_axis", 0), mil_int(op, "seq_axis", 0));
}

static graph_value *lower_one_hot(mil_operation *op)
{
    ingot_type type = mil_output_type(op).kept;
    one_hot_coding coding = {.axis = mil_int(op, "axis", -1)};

    if (!type)
        return MIL_INVALID(op, "its output is no tensor of numbers");
    coding.depth = mil_input_as(op, "one_hot_vector_size", INGOT_I64);
    coding.off = graph_number(op->graph, type, mil_real(op, "off_value", 0));
    coding.on = graph_number(op->graph, type, mil_real(op, "on_value", 1));
    return graph_one_hot(op->graph, indices_of(op), &coding);
}

static graph_value *lower_cumsum(mil_operation *op)
{
    cumulate_attributes attributes = {.is_exclusive = mil_flag(op, "exclusive", false),
                                      .is_reversed = mil_flag(op, "reverse", false)};
    graph_value *axis = GRAPH_INTEGERS(op->graph, mil_int(op, "axis", 0));

    return GRAPH_ADD(op->graph, OP_CUMULATE, &attributes, mil_input(op, "x"), axis);
}

static graph_value *lower_band_part(mil_operation *op)
{
    return graph_band(op->graph, mil_input(op, "x"), mil_int(op, "lower", -1),
                      mil_int(op, "upper", -1));
}

const mil_lowering indexing_operations[] = {
    {"band_part", lower_band_part, OP_NONE},
    {"cumsum", lower_cumsum, OP_NONE},
    {"gather", lower_gather, OP_NONE},
    {"gather_along_axis", lower_gather_along_axis, OP_NONE},
    {"gather_nd", lower_gather_nd, OP_NONE},
    {"one_hot", lower_one_hot, OP_NONE},
    {"reverse_sequence", lower_reverse_sequence, OP_NONE},
    {"scatter", lower_scatter, OP_GATHER},
    {"scatter_along_axis", lower_scatter, OP_GATHER_ELEMENTS},
    {"scatter_nd", lower_scatter, OP_GATHER_SLICES},
    {NULL, NULL, OP_NONE},
};
