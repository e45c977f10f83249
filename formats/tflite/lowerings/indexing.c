/* Slices, gathers and scatters. */
#include "formats/graph/composites/indexing.h"
#include "formats/graph/composites/elementwise.h"
#include "formats/graph/composites/movement.h"
#include "formats/graph/composites/reductions.h"
#include "formats/graph/expressions.h"
#include "formats/tflite/importer.h"

static graph_value *index_vector_input(tflite_node *node, size_t index)
{
    graph_value *vector = tflite_integers(node, index);

    tflite_has_rank(node, "indices", vector, 1);
    return vector;
}

static graph_value *lower_slice(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);
    graph_value *begins = index_vector_input(node, 1);

    tflite_rank(node, x);
    return graph_sized_slice(node->graph, x, begins, index_vector_input(node, 2));
}

/* What a subscript does to each axis, once the new ones are there. */
typedef struct {
    int rank;
    int64_t entries[INGOT_MAX_RANK]; /* of the subscript; -1 for an axis that is left whole */
    int64_t new_axes[INGOT_MAX_RANK];
    size_t new_count;
} subscript_plan;

static bool mask_has(const tflite_node *node, unsigned field, int64_t entry)
{
    return (uint32_t)fb_int32(node->options, field, 0) >> entry & 1;
}

static bool is_new_axis(const tflite_node *node, int64_t entry)
{
    return mask_has(node, TFL_SLICE_NEW_AXIS_MASK, entry) &&
           !mask_has(node, TFL_SLICE_ELLIPSIS_MASK, entry);
}

static subscript_plan plan_subscript(tflite_node *node, int rank, int64_t length)
{
    subscript_plan plan = {.rank = rank};
    int64_t axis = 0;

    for (int64_t entry = 0; entry < length && entry <= INGOT_MAX_RANK; entry++)
        plan.rank += is_new_axis(node, entry);
    if (length < 0 || length > plan.rank + 1 || plan.rank > INGOT_MAX_RANK) {
        (void)TFLITE_UNSUPPORTED(node, "the subscript is too long, or of an unknown length");
        return (subscript_plan){0};
    }
    for (int i = 0; i < plan.rank; i++)
        plan.entries[i] = -1;
    for (int64_t entry = 0; entry < length; entry++) {
        if (mask_has(node, TFL_SLICE_ELLIPSIS_MASK, entry) &&
            plan.rank - (length - 1 - entry) >= axis)
            axis = plan.rank - (length - 1 - entry);
        else if (axis >= plan.rank)
            (void)TFLITE_INVALID(node, "the subscript has more entries than the input has axes");
        else if (is_new_axis(node, entry))
            plan.new_axes[plan.new_count++] = axis++;
        else
            plan.entries[axis++] = entry;
    }
    return plan;
}

/* A vector with an element for each entry, as one with an element for each axis. */
static graph_value *by_axis(model_graph *graph, const subscript_plan *plan, graph_value *vector,
                            int64_t for_whole)
{
    return graph_binary(graph, OP_GATHER,
                        GRAPH_CONCAT(graph, 0, vector, GRAPH_INTEGERS(graph, for_whole)),
                        graph_integers(graph, plan->entries, (size_t)plan->rank));
}

static graph_value *mask_by_axis(tflite_node *node, const subscript_plan *plan, unsigned field)
{
    uint32_t mask = (uint32_t)fb_int32(node->options, field, 0);
    int64_t flags[INGOT_MAX_RANK] = {0};

    for (int axis = 0; axis < plan->rank; axis++)
        flags[axis] = plan->entries[axis] >= 0 && mask >> plan->entries[axis] & 1;
    return graph_integers(node->graph, flags, (size_t)plan->rank);
}

static graph_value *lower_strided_slice(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    graph_value *begins = index_vector_input(node, 1);
    graph_value *ends = index_vector_input(node, 2);
    graph_value *strides = index_vector_input(node, 3);
    subscript_plan plan = plan_subscript(node, tflite_rank(node, x), begins->shape.dims[0]);

    if (plan.new_count)
        x = graph_binary(graph, OP_UNSQUEEZE, x,
                         graph_integers(graph, plan.new_axes, plan.new_count));

    strided_slice slice = {.begins = by_axis(graph, &plan, begins, 0),
                           .ends = by_axis(graph, &plan, ends, INT64_MAX),
                           .strides = by_axis(graph, &plan, strides, 1),
                           .begin_mask = mask_by_axis(node, &plan, TFL_SLICE_BEGIN_MASK),
                           .end_mask = mask_by_axis(node, &plan, TFL_SLICE_END_MASK),
                           .index_mask = mask_by_axis(node, &plan, TFL_SLICE_SHRINK_MASK),
                           .ends_are_offsets = fb_byte(node->options, TFL_SLICE_END_IS_OFFSET)};
    return graph_strided_slice(graph, x, &slice);
}

/* The update is moved as far as it takes to fit. */
static graph_value *lower_update_slice(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = tflite_input(node, 0);
    graph_value *update = tflite_input(node, 1);
    graph_value *sizes = graph_unary(graph, OP_SHAPE, update);
    graph_value *room = graph_binary(graph, OP_SUBTRACT, graph_unary(graph, OP_SHAPE, x), sizes);
    strided_slice slice = {0};

    tflite_has_rank(node, "an update", update, tflite_rank(node, x));
    slice.begins = graph_with_number(graph, OP_MAXIMUM, index_vector_input(node, 2), 0);
    slice.begins = graph_binary(graph, OP_MINIMUM, slice.begins, room);
    slice.ends = graph_binary(graph, OP_ADD, slice.begins, sizes);
    return graph_strided_update(graph, x, &slice, update);
}

static graph_value *lower_gather(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);

    return graph_gather_in_batches(node->graph, x, tflite_integers(node, 1),
                                   fb_int32(node->options, TFL_GATHER_AXIS, 0),
                                   fb_int32(node->options, TFL_GATHER_BATCH_RANK, 0));
}

static graph_value *lower_gather_nd(tflite_node *node)
{
    graph_value *x = tflite_input(node, 0);

    return graph_binary(node->graph, OP_GATHER_SLICES, x, tflite_integers(node, 1));
}

/* Of a table with one scale, only the rows that are read are dequantized. */
static graph_value *lower_embedding(tflite_node *node)
{
    model_graph *graph = node->graph;
    const tflite_tensor *quantized = tflite_input_tensor(node, 1);
    size_t scales =
        tflite_output_tensor(node, 0)->type == INGOT_F32 ? quantized->quantization.count : 0;
    graph_value *indices = tflite_integers(node, 0);
    graph_value *table = tflite_input(node, 1);

    table = scales > 1 ? tflite_dequantize(graph, table, quantized) : graph_unpacked(graph, table);

    graph_value *rows = graph_binary(graph, OP_GATHER, table, indices);
    return scales == 1 ? tflite_dequantize(graph, rows, quantized) : rows;
}

/* Updates of one place add up. */
static graph_value *lower_scatter_nd(tflite_node *node)
{
    model_graph *graph = node->graph;
    scatter_plan plan = {.gather = OP_GATHER_SLICES,
                         .combine = OP_ADD,
                         .indices = tflite_integers(node, 0),
                         .updates = tflite_input(node, 1)};
    graph_value *zero = graph_number(graph, plan.updates->type, 0);

    return graph_scatter(graph, graph_binary(graph, OP_EXPAND, zero, tflite_integers(node, 2)),
                         plan);
}

static graph_value *lower_one_hot(tflite_node *node)
{
    graph_value *indices = tflite_integers(node, 0);
    int32_t axis = fb_int32(node->options, TFL_ONLY_OPTION, 0);
    one_hot_coding one_hot = {
        .depth = tflite_integers(node, 1),
        .on = tflite_input(node, 2),
        .off = tflite_input(node, 3),
        .axis = graph_find_axis(node->graph, axis, tflite_rank(node, indices) + 1)};

    return graph_one_hot(node->graph, indices, &one_hot);
}

static graph_value *lower_where(tflite_node *node)
{
    return graph_nonzero_places(node->graph, tflite_input(node, 0));
}

/* The length of a range of floats is worked out in floats. */
static graph_value *lower_range(tflite_node *node)
{
    model_graph *graph = node->graph;
    graph_value *start = tflite_input(node, 0);
    graph_value *limit = tflite_input(node, 1);
    graph_value *step = tflite_input(node, 2);

    if (start->type != INGOT_F32)
        return GRAPH_ADD(graph, OP_RANGE, NULL, start, limit, step);

    graph_value *steps =
        graph_binary(graph, OP_DIVIDE, graph_binary(graph, OP_SUBTRACT, limit, start), step);
    return graph_scale_shift(graph, graph_positions(graph, steps), step, start);
}

const tflite_lowering tflite_indexing_lowerings[] = {
    {BUILTIN_SLICE, lower_slice, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_STRIDED_SLICE, lower_strided_slice, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_DYNAMIC_UPDATE_SLICE, lower_update_slice, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_GATHER, lower_gather, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_GATHER_ND, lower_gather_nd, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_EMBEDDING_LOOKUP, lower_embedding, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_ONE_HOT, lower_one_hot, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_WHERE, lower_where, OP_NONE, OPERANDS_MOVED},
    {BUILTIN_SCATTER_ND, lower_scatter_nd, OP_NONE, OPERANDS_WIDENED},
    {BUILTIN_RANGE, lower_range, OP_NONE, OPERANDS_WIDENED},
    {0},
};
