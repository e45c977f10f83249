/* The data of tensors, dense or sparse. */
#include "formats/source/constants.h"

#include <string.h>

#include "formats/source/inventory.h"
#include "formats/tflite/model.h"
#include "formats/tflite/schema.h"

enum { MOST_LEVELS = 2 * INGOT_MAX_RANK, MOST_EXPANSION = 4096 };

/* A sparse tensor is a tree, with a level for each axis, and one more for each axis that is cut
 * into blocks. The children of node n are all of a dense level's places, or else those in
 * indices[segments[n]:segments[n + 1]]. The leaves are the stored elements. */
typedef struct {
    size_t size;
    size_t stride; /* in the dense tensor */
    bool is_sparse;
    fb_vector segments;
    fb_vector indices;
} sparse_level;

typedef struct {
    sparse_level levels[MOST_LEVELS];
    size_t level_count;
    size_t width; /* of an element */
    fb_vector stored;
    uint8_t *dense;
} sparse_tree;

/* The vector is in a table, whose kind is in the field before. */
static fb_vector index_vector(fb_table level, unsigned field)
{
    uint8_t kind = fb_byte(level, field - 1);
    size_t width = kind == TFL_INDICES_U8 ? 1 : kind == TFL_INDICES_U16 ? 2 : 4;

    return fb_vector_of(fb_child(level, field), TFL_ONLY_OPTION, width);
}

static bool is_known_level(fb_table level)
{
    return fb_byte(level, TFL_LEVEL_IS_SPARSE) <= 1 &&
           fb_byte(level, TFL_LEVEL_SEGMENTS_KIND) <= TFL_INDICES_U8 &&
           fb_byte(level, TFL_LEVEL_INDICES_KIND) <= TFL_INDICES_U8;
}

/* Gives the levels their sizes and strides, in the order of the axes and then of the blocks. */
static bool measure_levels(const tflite_tensor *tensor, fb_vector tables, fb_vector order,
                           sparse_level *by_axis)
{
    const tensor_shape *shape = &tensor->shape;
    fb_vector blocks = fb_vector_of(tensor->sparsity, TFL_SPARSITY_BLOCK_MAP, sizeof(int32_t));
    size_t rank = (size_t)shape->rank;

    if (order.count != rank + blocks.count)
        return false;
    for (int axis = 0; axis < shape->rank; axis++)
        by_axis[axis] = (sparse_level){.size = (size_t)shape->dims[axis],
                                       .stride = shape_product(shape, axis + 1, shape->rank)};
    for (size_t i = rank; i < order.count; i++) {
        uint64_t block = fb_unsigned_at(order, i) - rank;
        uint64_t axis = block < blocks.count ? fb_unsigned_at(blocks, (size_t)block) : rank;
        int32_t size = fb_int32(fb_table_at(tables, i), TFL_LEVEL_SIZE, 0);
        if (axis >= rank || size < 1 || by_axis[axis].size % (size_t)size)
            return false;
        by_axis[rank + block] =
            (sparse_level){.size = (size_t)size, .stride = by_axis[axis].stride};
        by_axis[axis].size /= (size_t)size;
        by_axis[axis].stride *= (size_t)size;
    }
    return true;
}

/* Whether the level has children for so many nodes; `nodes` becomes their number. */
static bool count_children(const sparse_level *level, size_t *nodes)
{
    if (!level->is_sparse)
        return size_multiply(nodes, level->size);
    if (level->segments.count != *nodes + 1)
        return false;
    for (size_t i = 0; i < *nodes; i++)
        if (fb_unsigned_at(level->segments, i + 1) - fb_unsigned_at(level->segments, i) >
            level->size)
            return false;
    for (size_t i = 0; i < level->indices.count; i++)
        if (fb_unsigned_at(level->indices, i) >= level->size)
            return false;
    *nodes = level->indices.count;
    return fb_unsigned_at(level->segments, level->segments.count - 1) == *nodes;
}

static bool read_tree(const tflite_tensor *tensor, sparse_tree *tree)
{
    fb_vector order = fb_vector_of(tensor->sparsity, TFL_SPARSITY_ORDER, sizeof(int32_t));
    fb_vector tables = fb_vector_of(tensor->sparsity, TFL_SPARSITY_LEVELS, FB_TABLE);
    sparse_level by_axis[MOST_LEVELS] = {0};
    size_t nodes = 1;

    if (order.count > MOST_LEVELS || tables.count != order.count ||
        !measure_levels(tensor, tables, order, by_axis))
        return false;
    for (size_t i = 0; i < order.count; i++) {
        fb_table table = fb_table_at(tables, i);
        uint64_t axis = fb_unsigned_at(order, i);
        sparse_level *level = &tree->levels[tree->level_count++];
        if (axis >= order.count || !by_axis[axis].size)
            return false;
        *level = by_axis[axis];
        by_axis[axis].size = 0; /* so that none is taken twice */
        level->is_sparse = fb_byte(table, TFL_LEVEL_IS_SPARSE);
        level->segments = index_vector(table, TFL_LEVEL_SEGMENTS);
        level->indices = index_vector(table, TFL_LEVEL_INDICES);
        if (!is_known_level(table) || !count_children(level, &nodes))
            return false;
    }
    return nodes * tree->width == tree->stored.count;
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes MOST_LEVELS deep at most */
static void place_leaves(const sparse_tree *tree, size_t depth, size_t node, size_t offset)
{
    if (depth == tree->level_count) {
        memcpy(tree->dense + offset * tree->width, tree->stored.data + node * tree->width,
               tree->width);
        return;
    }

    const sparse_level *level = &tree->levels[depth];
    size_t first = node * level->size;
    size_t end = first + level->size;
    if (level->is_sparse) {
        first = (size_t)fb_unsigned_at(level->segments, node);
        end = (size_t)fb_unsigned_at(level->segments, node + 1);
    }
    for (size_t child = first; child < end; child++) {
        size_t place =
            level->is_sparse ? (size_t)fb_unsigned_at(level->indices, child) : child - first;
        place_leaves(tree, depth + 1, child, offset + place * level->stride);
    }
}

static graph_value *expand_sparse(model_graph *graph, const tflite_tensor *tensor)
{
    sparse_tree tree = {.width = type_bytes(tensor->type, 1), .stored = tensor->data};
    size_t count = shape_product(&tensor->shape, 0, tensor->shape.rank);

    if (ingot_type_bits(tensor->type) < 8)
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "sparse elements of under 8 bits");
    if (count / MOST_EXPANSION > tensor->sparsity.file->size || !read_tree(tensor, &tree))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                          "its sparse indices do not fit %s, or are of an unknown format",
                          describe_tensor(tensor->type, &tensor->shape).text);

    graph_value *dense = graph_constant(graph, tensor->type, &tensor->shape, LAYOUT_ROWS);
    if (dense->block) {
        tree.dense = memset(dense->block, 0, graph_value_bytes(dense));
        place_leaves(&tree, 0, 0, 0);
    }
    return dense;
}

graph_value *tflite_constant(model_graph *graph, tflite_tensor *tensor)
{
    pb_bytes bytes = {.data = tensor->data.data, .size = tensor->data.count};

    if (graph->status != INGOT_OK)
        return &graph->broken;
    if (tensor->constant)
        return tensor->constant;
    tensor->constant = tensor->sparsity.file
                           ? expand_sparse(graph, tensor)
                           : graph_borrow_bytes(graph, tensor->type, &tensor->shape, bytes);
    if (tensor->type != INGOT_I32 || tensor->quantization.count) /* else a shape, or indices */
        graph_count_parameters(graph, tensor->constant);
    if (graph->status != INGOT_OK)
        report_prepend(graph->error, "tensor \"%s\": ", tensor->name);
    return tensor->constant;
}
