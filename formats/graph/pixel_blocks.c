#include "formats/graph/pixel_blocks.h"

#include "formats/graph/axis_sets.h"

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
