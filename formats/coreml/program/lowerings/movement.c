/* Operations that reorder, join, split or repeat tensors. */
#include "formats/graph/composites/movement.h"
#include "formats/coreml/program/operation.h"

static graph_value *lower_transpose(mil_operation *op)
{
    int32_t order[INGOT_MAX_RANK];
    size_t count = mil_int32s(op, "perm", order, INGOT_MAX_RANK);

    return graph_permute(op->graph, mil_input(op, "x"), order, count);
}

static graph_value *lower_reverse(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");
    int32_t axes[INGOT_MAX_RANK];
    size_t count = mil_int32s(op, "axes", axes, INGOT_MAX_RANK);
    unsigned set = mil_optional(op, "axes") ? graph_axis_set(op->graph, axes, count, x->shape.rank)
                                            : (1U << x->shape.rank) - 1;

    return graph_reverse_axes(op->graph, x, set);
}

static graph_value *lower_concat(mil_operation *op)
{
    value_list parts = mil_inputs(op, "values");
    int32_t axis = mil_int(op, "axis", 0);

    return mil_flag(op, "interleave", false) ? graph_interleave(op->graph, parts, axis)
                                             : graph_join(op->graph, parts, axis);
}

static graph_value *lower_stack(mil_operation *op)
{
    return graph_stack(op->graph, mil_inputs(op, "values"), mil_int(op, "axis", 0));
}

static graph_value *lower_split(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");
    graph_value *sizes = mil_optional_as(op, "split_sizes", INGOT_I64);

    return graph_split(op->graph, x, mil_int(op, "axis", 0), sizes, op->outputs, op->output_count);
}

static graph_value *lower_tile(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");

    return graph_tile(op->graph, x, mil_input_as(op, "reps", INGOT_I64));
}

static graph_value *lower_sliding_windows(mil_operation *op)
{
    return graph_sliding_windows(op->graph, mil_input(op, "x"), mil_int(op, "axis", 0),
                                 mil_int(op, "size", 0), mil_int(op, "stride", 1));
}

static pixel_block channel_block(mil_operation *op, const char *name, bool is_inner)
{
    int32_t side = mil_int(op, name, 0);

    return (pixel_block){side, side, .axis = -3, .is_inner = is_inner};
}

static graph_value *lower_depth_to_space(mil_operation *op)
{
    pixel_block block = channel_block(op, "block_size", false);

    return graph_blocks_to_space(op->graph, mil_input(op, "x"), block);
}

static graph_value *lower_space_to_depth(mil_operation *op)
{
    pixel_block block = channel_block(op, "block_size", false);

    return graph_space_to_blocks(op->graph, mil_input(op, "x"), block);
}

static graph_value *lower_pixel_shuffle(mil_operation *op)
{
    pixel_block block = channel_block(op, "upscale_factor", true);

    return graph_blocks_to_space(op->graph, mil_input(op, "x"), block);
}

static graph_value *lower_pixel_unshuffle(mil_operation *op)
{
    pixel_block block = channel_block(op, "downscale_factor", true);

    return graph_space_to_blocks(op->graph, mil_input(op, "x"), block);
}

static pixel_block batch_block(mil_operation *op)
{
    int32_t sides[2] = {0};

    mil_int32s(op, "block_shape", sides, COUNT_OF(sides));
    return (pixel_block){sides[0], sides[1], .axis = 0};
}

static graph_value *lower_batch_to_space(mil_operation *op)
{
    graph_value *y = graph_blocks_to_space(op->graph, mil_input(op, "x"), batch_block(op));
    int32_t crops[4] = {0};

    mil_int32s(op, "crops", crops, COUNT_OF(crops));
    return graph_cut_margins(op->graph, y, crops);
}

static graph_value *lower_space_to_batch(mil_operation *op)
{
    graph_value *pairs = mil_input_as(op, "paddings", INGOT_I64);
    graph_value *x = graph_add_margins(op->graph, mil_input(op, "x"), pairs, PAD_CONSTANT, NULL);

    return graph_space_to_blocks(op->graph, x, batch_block(op));
}

const mil_lowering movement_operations[] = {
    {"batch_to_space", lower_batch_to_space, OP_NONE},
    {"concat", lower_concat, OP_NONE},
    {"depth_to_space", lower_depth_to_space, OP_NONE},
    {"pixel_shuffle", lower_pixel_shuffle, OP_NONE},
    {"pixel_unshuffle", lower_pixel_unshuffle, OP_NONE},
    {"reverse", lower_reverse, OP_NONE},
    {"sliding_windows", lower_sliding_windows, OP_NONE},
    {"space_to_batch", lower_space_to_batch, OP_NONE},
    {"space_to_depth", lower_space_to_depth, OP_NONE},
    {"split", lower_split, OP_NONE},
    {"stack", lower_stack, OP_NONE},
    {"tile", lower_tile, OP_NONE},
    {"transpose", lower_transpose, OP_NONE},
    {NULL, NULL, OP_NONE},
};
