#include "formats/graph/composites/indexing.h"

#include "formats/graph/composites/movement.h"
#include "formats/graph/expressions.h"

/* ---- Gathers and scatters -------------------------------------------------------------------- */

static graph_value *moved(model_graph *graph, graph_value *x, int from, int to)
{
    return from == to ? x : graph_move_axis(graph, x, x->shape.rank, from, to);
}

static graph_value *gather_rows(model_graph *graph, graph_value *x, graph_value *indices,
                                int32_t batch_rank)
{
    return GRAPH_ADD(graph, OP_GATHER_SLICES, &(gather_slices_attributes){batch_rank}, x,
                     graph_append_axes(graph, indices, 1));
}

graph_value *graph_gather_in_batches(model_graph *graph, graph_value *x, graph_value *indices,
                                     int32_t axis, int32_t batch_rank)
{
    if (!batch_rank)
        return GRAPH_ADD(graph, OP_GATHER, &(axis_attributes){axis}, x, indices);

    int along = graph_find_axis(graph, axis, x->shape.rank);
    int shared = batch_rank < 0 ? batch_rank + indices->shape.rank : batch_rank;
    if (shared < 0 || shared > along)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the batch's axes must come before axis %d",
                          along);

    graph_value *y = gather_rows(graph, moved(graph, x, along, shared), indices, shared);
    for (int passed = 0; passed < along - shared; passed++)
        y = moved(graph, y, indices->shape.rank + passed, shared + passed);
    return y;
}

static graph_value *scatter_plainly(model_graph *graph, graph_value *x, const scatter_plan *plan)
{
    scatter_attributes attributes = {plan->axis, plan->combine};

    if (plan->gather == OP_GATHER_ELEMENTS)
        return GRAPH_ADD(graph, OP_SCATTER_ELEMENTS, &attributes, x, plan->indices, plan->updates);
    if (plan->gather == OP_GATHER_SLICES)
        return GRAPH_ADD(graph, OP_SCATTER_SLICES, &attributes, x, plan->indices, plan->updates);

    int axis = graph_find_axis(graph, plan->axis, x->shape.rank);
    graph_value *tuples = graph_append_axes(graph, plan->indices, 1);
    graph_value *rows = moved(graph, plan->updates, axis, 0);

    x = GRAPH_ADD(graph, OP_SCATTER_SLICES, &attributes, moved(graph, x, axis, 0), tuples, rows);
    return moved(graph, x, 0, axis);
}

/* Dividing by the product of an element's updates suits integers, as reciprocals would not. */
graph_value *graph_scatter(model_graph *graph, graph_value *x, scatter_plan plan)
{
    if (plan.combine == OP_DIVIDE) {
        graph_value *ones = graph_fill(graph, x->type, 1, graph_unary(graph, OP_SHAPE, x));
        plan.combine = OP_MULTIPLY;
        return graph_binary(graph, OP_DIVIDE, x, scatter_plainly(graph, ones, &plan));
    }
    if (plan.combine == OP_SUBTRACT) {
        plan.combine = OP_ADD;
        plan.updates = graph_unary(graph, OP_NEGATE, plan.updates);
    }
    return scatter_plainly(graph, x, &plan);
}

/* For x[batch, time, ...]. */
static graph_value *reverse_rows(model_graph *graph, graph_value *x, graph_value *lengths)
{
    graph_value *ends = graph_append_axes(graph, lengths, 1);
    graph_value *times = graph_positions_along(graph, x, 1);
    graph_value *mirrored =
        graph_binary(graph, OP_SUBTRACT, graph_with_number(graph, OP_SUBTRACT, ends, 1), times);
    graph_value *sources = GRAPH_ADD(graph, OP_WHERE, NULL,
                                     graph_binary(graph, OP_LESS, times, ends), mirrored, times);

    return gather_rows(graph, x, sources, 1);
}

graph_value *graph_reverse_sequences(model_graph *graph, graph_value *x, graph_value *lengths,
                                     int32_t batch_axis, int32_t time_axis)
{
    if (batch_axis == 0 && time_axis == 1)
        return reverse_rows(graph, x, lengths);

    int batch = graph_find_axis(graph, batch_axis, x->shape.rank);
    int time = graph_find_axis(graph, time_axis, x->shape.rank);
    if (batch == time)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the batch and the sequence have the same axis");
    time += time < batch;
    x = reverse_rows(graph, moved(graph, moved(graph, x, batch, 0), time, 1), lengths);
    return moved(graph, moved(graph, x, 1, time), 0, batch);
}

/* ---- Triangles, bands and one-hot vectors ---------------------------------------------------- */

graph_value *graph_diagonal_columns(model_graph *graph, graph_value *x, graph_value *k)
{
    const double far = 0x1p60; /* past any matrix, and short of an overflow */
    graph_value *rows = graph_positions_along(graph, x, -2);

    k = graph_clip(graph, graph_as_scalar(graph, k), -far, far);
    return graph_binary(graph, OP_ADD, graph_append_axes(graph, rows, 1), k);
}

graph_value *graph_triangle(model_graph *graph, graph_value *x, graph_value *k, bool is_upper)
{
    graph_value *diagonal = graph_diagonal_columns(graph, x, k);
    graph_value *columns = graph_positions_along(graph, x, -1);
    graph_value *is_kept = is_upper ? graph_binary(graph, OP_LESS_EQUAL, diagonal, columns)
                                    : graph_binary(graph, OP_LESS_EQUAL, columns, diagonal);

    return GRAPH_ADD(graph, OP_WHERE, NULL, is_kept, x, graph_number(graph, x->type, 0));
}

graph_value *graph_band(model_graph *graph, graph_value *x, int32_t below, int32_t above)
{
    if (below >= 0)
        x = graph_triangle(graph, x, GRAPH_INTEGERS(graph, -below), true);
    return above >= 0 ? graph_triangle(graph, x, GRAPH_INTEGERS(graph, above), false) : x;
}

graph_value *graph_one_hot(model_graph *graph, graph_value *indices, const one_hot_coding *coding)
{
    int64_t axis = coding->axis;
    int64_t later_axes = axis < 0 ? -1 - axis : indices->shape.rank - axis;
    graph_value *classes =
        graph_append_axes(graph, graph_positions(graph, coding->depth), later_axes);

    indices = graph_binary(graph, OP_UNSQUEEZE, indices, GRAPH_INTEGERS(graph, axis));
    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_binary(graph, OP_EQUAL, indices, classes),
                     coding->on, coding->off);
}
