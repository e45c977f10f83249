#include "formats/graph/composites/movement.h"

#include "formats/graph/expressions.h"

/* ---- Padding and cropping -------------------------------------------------------------------- */

graph_value *graph_add_margins(model_graph *graph, graph_value *x, graph_value *pairs,
                               uint32_t mode, graph_value *value)
{
    int rank = x->shape.rank;
    int64_t order[2 * INGOT_MAX_RANK] = {0};
    size_t amounts = 0;
    size_t count = shape_count(&pairs->shape, &amounts) ? amounts / 2 : (size_t)rank;

    if (amounts % 2 || rank < 0 || count > (size_t)rank)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%zu amounts cannot pad %s", amounts,
                          describe_tensor(x->type, &x->shape).text);
    for (size_t i = 0; i < 2 * count; i++)
        order[i % 2 * count + i / 2] = (int64_t)i;
    pairs = graph_reshape(graph, pairs, GRAPH_INTEGERS(graph, 2 * (int64_t)count));
    pairs = graph_binary(graph, OP_GATHER, pairs, graph_integers(graph, order, 2 * count));
    return GRAPH_ADD(graph, OP_PAD, &(pad_attributes){mode}, x, pairs, value,
                     graph_axes(graph, rank - (int)count, rank));
}

graph_value *graph_cut_margins(model_graph *graph, graph_value *x, const int32_t pairs[4])
{
    if (pairs[0] < 0 || pairs[1] < 0 || pairs[2] < 0 || pairs[3] < 0)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "an amount to crop is negative");

    graph_value *starts = GRAPH_INTEGERS(graph, pairs[0], pairs[2]);
    graph_value *ends =
        GRAPH_INTEGERS(graph, pairs[1] ? -pairs[1] : INT64_MAX, pairs[3] ? -pairs[3] : INT64_MAX);
    return GRAPH_ADD(graph, OP_SLICE, NULL, x, starts, ends, GRAPH_INTEGERS(graph, -2, -1));
}

/* ---- Joining and splitting ------------------------------------------------------------------- */

graph_value *graph_stack(model_graph *graph, value_list parts, int32_t axis)
{
    graph_value **slices = graph_allocate(graph, parts.count, sizeof(graph_value *));
    graph_value *axes = GRAPH_INTEGERS(graph, axis);

    if (!slices)
        return &graph->broken;
    for (size_t i = 0; i < parts.count; i++)
        slices[i] = graph_binary(graph, OP_UNSQUEEZE, parts.items[i], axes);
    return graph_add(graph, OP_CONCAT, &(axis_attributes){axis}, slices, parts.count);
}

graph_value *graph_join(model_graph *graph, value_list parts, int32_t axis)
{
    if (parts.count && parts.items[0]->shape.rank == 0)
        return graph_stack(graph, parts, axis);
    return graph_add(graph, OP_CONCAT, &(axis_attributes){axis}, parts.items, parts.count);
}

graph_value *graph_interleave(model_graph *graph, value_list parts, int32_t axis)
{
    if (!parts.count || parts.items[0]->shape.rank == 0)
        return graph_join(graph, parts, axis);

    int along = graph_find_axis(graph, axis, parts.items[0]->shape.rank);
    graph_value *x = graph_stack(graph, parts, along + 1);
    graph_value *before = graph_sizes(graph, x, 0, along);
    graph_value *length = graph_size_product(graph, x, along, along + 2);
    graph_value *after = graph_sizes(graph, x, along + 2, INT64_MAX);
    return graph_reshape(graph, x, GRAPH_CONCAT(graph, 0, before, length, after));
}

graph_value *graph_split(model_graph *graph, graph_value *x, int32_t axis, graph_value *sizes,
                         graph_value **parts, size_t count)
{
    graph_value *axes = GRAPH_INTEGERS(graph, axis);
    graph_value *start = GRAPH_INTEGERS(graph, 0);
    graph_value *length = graph_binary(graph, OP_GATHER, graph_unary(graph, OP_SHAPE, x), axes);
    graph_value *even = NULL;

    if (!count)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "it has no outputs");
    if (sizes && sizes->shape.rank == 1 && !dims_may_match(sizes->shape.dims[0], (int64_t)count))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%lld sizes are given for %zu outputs",
                          (long long)sizes->shape.dims[0], count);
    if (sizes) {
        graph_value *checked = GRAPH_ADD(graph, OP_CHECK_PARTS, &(axis_attributes){axis}, x, sizes);
        if (!sizes->is_constant || !length->is_constant) /* or else adding it was the check */
            x = checked;
    } else {
        even = graph_divide_up(graph, length, GRAPH_INTEGERS(graph, (int64_t)count));
    }
    for (size_t i = 0; i < count; i++) {
        graph_value *size = sizes ? graph_slice(graph, sizes, 0, (int64_t)i, (int64_t)i + 1) : even;
        graph_value *end = graph_binary(graph, OP_ADD, start, size);
        parts[i] = GRAPH_ADD(graph, OP_SLICE, NULL, x, start, end, axes);
        start = end;
    }
    return parts[0];
}

/* ---- Tiles and sliding windows --------------------------------------------------------------- */

static graph_value *tile_axis(model_graph *graph, graph_value *x, int rank, int axis,
                              graph_value *times)
{
    graph_value *before = graph_sizes(graph, x, 0, axis);
    graph_value *size = graph_binary(graph, OP_MULTIPLY, graph_size(graph, x, axis), times);
    graph_value *sizes =
        GRAPH_CONCAT(graph, 0, before, size, graph_sizes(graph, x, axis + 1, rank));
    graph_value *ones = graph_fill(graph, INGOT_I64, 1, GRAPH_INTEGERS(graph, rank - axis));

    x = graph_binary(graph, OP_UNSQUEEZE, x, GRAPH_INTEGERS(graph, axis));
    x = graph_binary(graph, OP_EXPAND, x, GRAPH_CONCAT(graph, 0, times, ones));
    return graph_reshape(graph, x, sizes);
}

/* Inner axes go first, so that the largest copies are of the longest runs. */
graph_value *graph_tile(model_graph *graph, graph_value *x, graph_value *repeats)
{
    int rank = x->shape.rank;
    int64_t count = repeats->shape.dims[0] < 0 ? rank : repeats->shape.dims[0];

    if (repeats->shape.rank != 1 || count > rank)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s cannot be the repeats of rank %d",
                          describe_tensor(repeats->type, &repeats->shape).text, rank);
    repeats = graph_reshape(graph, repeats, GRAPH_INTEGERS(graph, count));
    for (int axis = rank - 1; count-- > 0; axis--) {
        graph_value *times = graph_slice(graph, repeats, 0, count, count + 1);

        if (!graph_holds(times, 1))
            x = tile_axis(graph, x, rank, axis, times);
    }
    return x;
}

graph_value *graph_sliding_windows(model_graph *graph, graph_value *x, int32_t axis, int32_t size,
                                   int32_t stride)
{
    if (size < 1 || stride < 1)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a window's size and step must be positive");

    graph_value *end = graph_with_number(graph, OP_SUBTRACT, graph_size(graph, x, axis), size - 1);
    graph_value *starts = GRAPH_ADD(graph, OP_RANGE, NULL, GRAPH_INTEGERS(graph, 0), end,
                                    GRAPH_INTEGERS(graph, stride));
    graph_value *offsets = graph_positions(graph, GRAPH_INTEGERS(graph, size));
    graph_value *places = graph_binary(graph, OP_ADD, graph_append_axes(graph, starts, 1), offsets);
    return GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){axis}, x, places);
}

/* ---- Depth to space, and back ---------------------------------------------------------------- */

/* Also makes the axis count from the first. */
static bool check_block(model_graph *graph, const graph_value *x, pixel_block *block)
{
    int rank = x->shape.rank;

    block->axis = graph_find_axis(graph, block->axis, rank);
    if (block->axis > rank - 3 || rank + 2 > INGOT_MAX_RANK)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s has the wrong rank",
                         describe_tensor(x->type, &x->shape).text);
    if (block->height < 1 || block->width < 1)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the block's size must be positive");
    return graph->status == INGOT_OK;
}

/* From the form in which a block's two axes lie beside its `axis`, to the one in which they follow
 * the rows and the columns. */
static transpose_attributes spreading_order(pixel_block block, int rank)
{
    transpose_attributes spread = {.rank = rank + 2};
    int first = block.axis + block.is_inner;

    for (int axis = 0; axis < rank - 1; axis++)
        spread.order[axis] = (uint8_t)(axis < first ? axis : axis + 2);
    spread.order[rank - 1] = (uint8_t)first;
    spread.order[rank] = (uint8_t)(rank + 1);
    spread.order[rank + 1] = (uint8_t)(first + 1);
    return spread;
}

static graph_value *scaled_size(model_graph *graph, graph_value *x, int axis, op_code code,
                                int64_t factor)
{
    return graph_binary(graph, code, graph_size(graph, x, axis), GRAPH_INTEGERS(graph, factor));
}

/* The sizes of x, with others in place of those of one axis and of the last two. */
static graph_value *sizes_with(model_graph *graph, graph_value *x, int axis, graph_value *depth,
                               graph_value *plane)
{
    graph_value *before = graph_sizes(graph, x, 0, axis);
    graph_value *between = graph_sizes(graph, x, axis + 1, -2);

    return GRAPH_CONCAT(graph, 0, before, depth, between, plane);
}

graph_value *graph_blocks_to_space(model_graph *graph, graph_value *x, pixel_block block)
{
    if (!check_block(graph, x, &block))
        return &graph->broken;

    graph_value *sides = GRAPH_INTEGERS(graph, block.height, block.width);
    graph_value *plane = graph_sizes(graph, x, -2, INT64_MAX);
    graph_value *depth =
        scaled_size(graph, x, block.axis, OP_DIVIDE, (int64_t)block.height * block.width);
    graph_value *rows = scaled_size(graph, x, -2, OP_MULTIPLY, block.height);
    graph_value *columns = scaled_size(graph, x, -1, OP_MULTIPLY, block.width);
    graph_value *split = block.is_inner ? GRAPH_CONCAT(graph, 0, depth, sides)
                                        : GRAPH_CONCAT(graph, 0, sides, depth);
    graph_value *y = graph_reshape(graph, x, sizes_with(graph, x, block.axis, split, plane));

    y = graph_transpose(graph, y, spreading_order(block, x->shape.rank));
    plane = GRAPH_CONCAT(graph, 0, rows, columns);
    return graph_reshape(graph, y, sizes_with(graph, x, block.axis, depth, plane));
}

graph_value *graph_space_to_blocks(model_graph *graph, graph_value *x, pixel_block block)
{
    if (!check_block(graph, x, &block))
        return &graph->broken;

    transpose_attributes spread = spreading_order(block, x->shape.rank);

    graph_value *before = graph_sizes(graph, x, 0, -2);
    graph_value *depth =
        scaled_size(graph, x, block.axis, OP_MULTIPLY, (int64_t)block.height * block.width);
    graph_value *rows = scaled_size(graph, x, -2, OP_DIVIDE, block.height);
    graph_value *columns = scaled_size(graph, x, -1, OP_DIVIDE, block.width);
    graph_value *split = GRAPH_CONCAT(graph, 0, before, rows, GRAPH_INTEGERS(graph, block.height),
                                      columns, GRAPH_INTEGERS(graph, block.width));
    graph_value *y = graph_transpose(graph, graph_reshape(graph, x, split), inverse_order(&spread));
    graph_value *plane = GRAPH_CONCAT(graph, 0, rows, columns);
    return graph_reshape(graph, y, sizes_with(graph, x, block.axis, depth, plane));
}
