/* The compressed weights of quantized.h. */
#include "formats/graph/composites/quantized.h"

#include <string.h>

#include "formats/base/element.h"
#include "formats/graph/rewrite.h"

/* Of a table's entry. It bounds what one index can claim. */
enum { MOST_WIDTH = 64 };

typedef struct {
    const tensor_shape *shape;
    const int64_t *counts; /* of the blocks along each axis; NULL if all is one block */
    size_t run;            /* so many neighbours always share a block */
} block_grid;

/* NULL once the graph has failed. `type` may be INGOT_NO_TYPE for any. */
static const void *constant_data(model_graph *graph, graph_value *x, ingot_type type)
{
    if (!graph_fold(graph, x)->is_constant)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "compressed weights must be made of constants");
    if (type ? x->type != type : ingot_type_bits(x->type) < 8)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s has the wrong type for its part in weights",
                         describe_tensor(x->type, &x->shape).text);
    return graph->status == INGOT_OK ? graph_data(graph, x) : NULL;
}

/* The blocks that the first `rank` axes of an operand make of x. */
static block_grid find_blocks(model_graph *graph, const graph_value *x, const graph_value *operand,
                              int rank)
{
    block_grid grid = {&x->shape, operand->shape.dims, 1};
    bool fits = rank == x->shape.rank;
    bool is_whole = true;

    if (shape_product(&operand->shape, 0, rank) == 1)
        return (block_grid){&x->shape, NULL, graph_element_count(x)};
    for (int axis = rank - 1; fits && axis >= 0; axis--) {
        fits = grid.counts[axis] > 0 && x->shape.dims[axis] % grid.counts[axis] == 0;
        if (fits && is_whole)
            grid.run *= (size_t)(x->shape.dims[axis] / grid.counts[axis]);
        is_whole = is_whole && grid.counts[axis] == 1;
    }
    if (!fits)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s does not cut %s into equal blocks",
                         describe_tensor(operand->type, &operand->shape).text,
                         describe_tensor(x->type, &x->shape).text);
    return grid;
}

static size_t block_of(const block_grid *grid, size_t element)
{
    size_t block = 0;
    size_t step = 1;

    for (int axis = grid->shape->rank - 1; grid->counts && axis >= 0; axis--) {
        size_t size = (size_t)grid->shape->dims[axis];
        size_t count = (size_t)grid->counts[axis];
        block += element % size / (size / count) * step;
        step *= count;
        element /= size;
    }
    return block;
}

static void apply_blocks(model_graph *graph, op_code code, graph_value *y, graph_value *operand)
{
    const void *numbers = operand ? constant_data(graph, operand, INGOT_NO_TYPE) : NULL;
    float *weights = y->block;

    if (!numbers)
        return;

    block_grid grid = find_blocks(graph, y, operand, operand->shape.rank);
    for (size_t i = 0, count = graph_element_count(y); graph->status == INGOT_OK && i < count;) {
        float number = (float)element_value(operand->type, numbers, block_of(&grid, i));
        float addend = code == OP_SUBTRACT ? -number : number;
        for (size_t end = i + grid.run; i < end; i++)
            weights[i] = code == OP_MULTIPLY ? weights[i] * number : weights[i] + addend;
    }
}

graph_value *graph_decode_blocks(model_graph *graph, graph_value *codes, block_coding coding)
{
    const void *data = constant_data(graph, codes, INGOT_NO_TYPE);
    graph_value *y = graph_constant(graph, INGOT_F32, &codes->shape, LAYOUT_ROWS);

    if (!y->block)
        return y;
    elements_convert(codes->type, data, INGOT_F32, y->block, graph_element_count(y));
    apply_blocks(graph, OP_SUBTRACT, y, coding.zero);
    apply_blocks(graph, OP_MULTIPLY, y, coding.scale);
    apply_blocks(graph, OP_ADD, y, coding.bias);
    return y;
}

typedef struct {
    block_grid grid;
    size_t entries;
    size_t width;
    size_t step; /* between an entry's elements, in the result */
} table_layout;

static void copy_entries(graph_value *y, const graph_value *indices, const graph_value *table,
                         const table_layout *layout)
{
    const uint8_t *index = indices->data;
    size_t bytes = type_bytes(y->type, 1);
    size_t step = layout->step;

    for (size_t i = 0, count = graph_element_count(indices); i < count;) {
        size_t first = block_of(&layout->grid, i) * layout->entries;
        for (size_t end = i + layout->grid.run; i < end; i++) {
            const char *from =
                (const char *)table->data + (first + index[i]) * layout->width * bytes;
            char *to = (char *)y->block + (i / step * step * layout->width + i % step) * bytes;
            for (size_t k = 0; k < layout->width; k++)
                memcpy(to + k * step * bytes, from + k * bytes, bytes);
        }
    }
}

static table_layout find_layout(model_graph *graph, const graph_value *indices,
                                const graph_value *table, int axis)
{
    int rank = indices->shape.rank;
    const int64_t *sizes = table->shape.dims;

    if (table->shape.rank == 1)
        return (table_layout){find_blocks(graph, indices, table, 0), (size_t)sizes[0], 1, 1};
    if (table->shape.rank != rank + 2 || axis < 0 || axis >= rank) {
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "%s is no table for axis %d of %s",
                         describe_tensor(table->type, &table->shape).text, axis,
                         describe_tensor(indices->type, &indices->shape).text);
        return (table_layout){0};
    }
    if (sizes[rank + 1] > MOST_WIDTH)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "a table's vectors are over the limit of %d",
                         MOST_WIDTH);
    return (table_layout){find_blocks(graph, indices, table, rank), (size_t)sizes[rank],
                          (size_t)sizes[rank + 1], shape_product(&indices->shape, axis + 1, rank)};
}

graph_value *graph_look_up(model_graph *graph, graph_value *indices, graph_value *table, int axis)
{
    const uint8_t *index = constant_data(graph, indices, INGOT_U8);

    if (!constant_data(graph, table, INGOT_NO_TYPE))
        return &graph->broken;

    table_layout layout = find_layout(graph, indices, table, axis);
    tensor_shape shape = indices->shape;
    for (size_t i = 0, count = graph_element_count(indices); graph->status == INGOT_OK && i < count;
         i++)
        if (index[i] >= layout.entries)
            (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "index %d is past a table of %zu entries",
                             index[i], layout.entries);
    if (graph->status != INGOT_OK)
        return &graph->broken;
    if (layout.width != 1)
        shape.dims[axis] *= (int64_t)layout.width;

    graph_value *y = graph_constant(graph, table->type, &shape, LAYOUT_ROWS);
    if (y->block)
        copy_entries(y, indices, table, &layout);
    return y;
}

static size_t count_set(model_graph *graph, graph_value *mask)
{
    const uint8_t *is_set = constant_data(graph, mask, INGOT_U8);
    size_t count = 0;

    for (size_t i = is_set ? graph_element_count(mask) : 0; i--;)
        count += is_set[i] != 0;
    return count;
}

graph_value *graph_from_sparse(model_graph *graph, graph_value *values, graph_value *mask)
{
    size_t count = count_set(graph, mask);
    const char *from = constant_data(graph, values, INGOT_NO_TYPE);

    if (!from || count != graph_element_count(values))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a mask has %zu places for %s", count,
                          describe_tensor(values->type, &values->shape).text);

    graph_value *y = graph_constant(graph, values->type, &mask->shape, LAYOUT_ROWS);
    size_t bytes = type_bytes(values->type, 1);
    char *to = y->block;
    for (size_t i = 0, end = graph_element_count(mask); to && i < end; i++, to += bytes) {
        memset(to, 0, bytes);
        if (((const uint8_t *)mask->data)[i]) {
            memcpy(to, from, bytes);
            from += bytes;
        }
    }
    return y;
}

graph_value *graph_to_sparse(model_graph *graph, graph_value *dense, graph_value *mask)
{
    size_t count = count_set(graph, mask);
    const char *from = constant_data(graph, dense, INGOT_NO_TYPE);

    if (!from || !shapes_equal(&dense->shape, &mask->shape))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "a mask does not have the shape of %s",
                          describe_tensor(dense->type, &dense->shape).text);

    graph_value *y =
        graph_constant(graph, dense->type, &(tensor_shape){1, {(int64_t)count}}, LAYOUT_ROWS);
    size_t bytes = type_bytes(dense->type, 1);
    char *to = y->block;
    for (size_t i = 0, end = graph_element_count(mask); to && i < end; i++, from += bytes) {
        if (((const uint8_t *)mask->data)[i]) {
            memcpy(to, from, bytes);
            to += bytes;
        }
    }
    return y;
}
