/* Operations that slice, gather, scatter, mask or accumulate, by positions. Whatever the release
 * and `validate_indices`, a negative index counts from the end, and one out of range fails. */
#include "formats/graph/composites/indexing.h"
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/movement.h"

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

static strided_slice slice_of(mil_operation *op)
{
    strided_slice slice = {0};

    slice.begins = mil_input(op, "begin");
    slice.ends = mil_input(op, "end");
    slice.strides = mil_optional(op, "stride");
    slice.begin_mask = mil_optional(op, "begin_mask");
    slice.end_mask = mil_optional(op, "end_mask");
    slice.index_mask = mil_optional(op, "squeeze_mask");
    return slice;
}

static graph_value *lower_slice_by_index(mil_operation *op)
{
    strided_slice slice = slice_of(op);

    return graph_strided_slice(op->graph, mil_input(op, "x"), &slice);
}

static graph_value *lower_slice_update(mil_operation *op)
{
    strided_slice slice = slice_of(op);
    graph_value *x = mil_input(op, "x");

    return graph_strided_update(op->graph, x, &slice, mil_input(op, "update"));
}

static graph_value *lower_slice_by_size(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");
    graph_value *begins = mil_input(op, "begin");

    return graph_sized_slice(op->graph, x, begins, mil_input(op, "size"));
}

static graph_value *lower_crop(mil_operation *op)
{
    int32_t pairs[4] = {0};

    mil_int32s(op, "crop_height", &pairs[0], 2);
    mil_int32s(op, "crop_width", &pairs[2], 2);
    return graph_cut_margins(op->graph, mil_input(op, "x"), pairs);
}

static graph_value *lower_pad(mil_operation *op)
{
    static const char *const modes[] = {
        [PAD_CONSTANT] = "constant", [PAD_EDGE] = "replicate", [PAD_REFLECT] = "reflect", NULL};
    graph_value *x = mil_input(op, "x");
    graph_value *pairs = mil_input_as(op, "pad", INGOT_I64);
    graph_value *value = mil_optional_as(op, "constant_val", x->type);

    return graph_add_margins(op->graph, x, pairs, mil_choice(op, "mode", modes), value);
}

const mil_lowering indexing_operations[] = {
    {"band_part", lower_band_part, OP_NONE},
    {"crop", lower_crop, OP_NONE},
    {"cumsum", lower_cumsum, OP_NONE},
    {"gather", lower_gather, OP_NONE},
    {"gather_along_axis", lower_gather_along_axis, OP_NONE},
    {"gather_nd", lower_gather_nd, OP_NONE},
    {"one_hot", lower_one_hot, OP_NONE},
    {"pad", lower_pad, OP_NONE},
    {"reverse_sequence", lower_reverse_sequence, OP_NONE},
    {"scatter", lower_scatter, OP_GATHER},
    {"scatter_along_axis", lower_scatter, OP_GATHER_ELEMENTS},
    {"scatter_nd", lower_scatter, OP_GATHER_SLICES},
    {"slice_by_index", lower_slice_by_index, OP_NONE},
    {"slice_by_size", lower_slice_by_size, OP_NONE},
    {"slice_update", lower_slice_update, OP_NONE},
    {NULL, NULL, OP_NONE},
};
