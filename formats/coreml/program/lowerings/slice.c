/* Operations that cut a box out of a tensor, or set a tensor into a larger one. */
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/indexing.h"
#include "formats/graph/composites/movement.h"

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

const mil_lowering slice_operations[] = {
    {"crop", lower_crop, OP_NONE},
    {"pad", lower_pad, OP_NONE},
    {"slice_by_index", lower_slice_by_index, OP_NONE},
    {"slice_by_size", lower_slice_by_size, OP_NONE},
    {"slice_update", lower_slice_update, OP_NONE},
    {NULL, NULL, OP_NONE},
};
