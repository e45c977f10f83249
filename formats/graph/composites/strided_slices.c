/* The strided slices of indexing.h. Each axis is worked out by itself, so that what is known of one
 * survives what is not known of another. */
#include "formats/graph/composites/indexing.h"

#include "formats/graph/composites/movement.h"
#include "formats/graph/expressions.h"

/* Each is an i64 vector of length 1. */
typedef struct {
    graph_value *begin;
    graph_value *end;
    graph_value *stride;
} axis_cut;

static graph_value *entry(model_graph *graph, graph_value *vector, int axis, int64_t fallback)
{
    if (!vector || (vector->shape.dims[0] >= 0 && vector->shape.dims[0] <= axis))
        return GRAPH_INTEGERS(graph, fallback);
    return graph_cast(graph, graph_binary(graph, OP_GATHER, vector, GRAPH_INTEGERS(graph, axis)),
                      INGOT_I64);
}

static graph_value *choose(model_graph *graph, graph_value *condition, graph_value *a,
                           graph_value *b)
{
    if (condition->is_constant)
        return graph_holds(condition, 0) ? b : a;
    return GRAPH_ADD(graph, OP_WHERE, NULL, graph_cast(graph, condition, INGOT_BOOL), a, b);
}

/* A run from a negative begin that ends at 0 has reached the end of the axis. */
static axis_cut sized_cut(model_graph *graph, graph_value *begin, graph_value *size)
{
    graph_value *rest = GRAPH_INTEGERS(graph, INT64_MAX);
    graph_value *end = graph_holds(begin, 0) ? size : graph_binary(graph, OP_ADD, begin, size);
    graph_value *reaches_end = graph_binary(graph, OP_LESS_EQUAL, GRAPH_INTEGERS(graph, 0), end);

    end = choose(graph, graph_with_number(graph, OP_LESS, begin, 0),
                 choose(graph, reaches_end, rest, end), end);
    end = choose(graph, graph_with_number(graph, OP_LESS, size, 0), rest, end);
    return (axis_cut){begin, end, GRAPH_INTEGERS(graph, 1)};
}

static bool is_indexed(model_graph *graph, const strided_slice *slice, int axis)
{
    graph_value *flag = entry(graph, slice->index_mask, axis, 0);

    if (!flag->is_constant)
        (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "the squeeze mask must be a constant");
    return !graph_holds(flag, 0);
}

/* The place of a cut's first element, or the one just outside the axis. */
static graph_value *first_place(model_graph *graph, graph_value *begin, graph_value *size,
                                graph_value *goes_back)
{
    graph_value *low = graph_unary(graph, OP_NEGATE, graph_cast(graph, goes_back, INGOT_I64));
    graph_value *high = graph_binary(graph, OP_ADD, size, low);

    begin = choose(graph, graph_with_number(graph, OP_LESS, begin, 0),
                   graph_binary(graph, OP_ADD, begin, size), begin);
    return graph_binary(graph, OP_MINIMUM, graph_binary(graph, OP_MAXIMUM, begin, low), high);
}

/* Going back from before the first element takes nothing, where OP_SLICE would take that one. */
static graph_value *begins_before(model_graph *graph, graph_value *begin, graph_value *size,
                                  graph_value *goes_back)
{
    graph_value *is_negative = graph_with_number(graph, OP_LESS, begin, -1);

    if (graph_holds(goes_back, 0) || graph_holds(is_negative, 0))
        return graph_number(graph, INGOT_BOOL, 0);
    return graph_binary(graph, OP_AND, goes_back,
                        graph_binary(graph, OP_LESS, begin, graph_unary(graph, OP_NEGATE, size)));
}

static axis_cut strided_cut(model_graph *graph, graph_value *x, const strided_slice *slice,
                            int axis)
{
    graph_value *zero = GRAPH_INTEGERS(graph, 0);
    graph_value *begin = entry(graph, slice->begins, axis, 0);
    graph_value *lacks_begin = entry(graph, slice->begin_mask, axis, 0);

    if (is_indexed(graph, slice, axis)) {
        begin = choose(graph, lacks_begin, zero, begin);
        return sized_cut(graph, begin, GRAPH_INTEGERS(graph, 1));
    }

    graph_value *end = entry(graph, slice->ends, axis, INT64_MAX);
    graph_value *lacks_end = entry(graph, slice->end_mask, axis, 0);
    graph_value *stride = entry(graph, slice->strides, axis, 1);
    graph_value *goes_back = graph_binary(graph, OP_LESS, stride, zero);
    graph_value *top = GRAPH_INTEGERS(graph, INT64_MAX);
    graph_value *bottom = GRAPH_INTEGERS(graph, INT64_MIN);
    graph_value *size = graph_sizes(graph, x, axis, axis + 1);

    begin = choose(graph, lacks_begin, choose(graph, goes_back, top, zero), begin);
    if (slice->ends_are_offsets && !graph_holds(end, (double)INT64_MAX)) {
        end = graph_binary(graph, OP_ADD, first_place(graph, begin, size, goes_back), end);
        end = choose(graph, graph_with_number(graph, OP_LESS, end, 0), bottom, end);
    }
    end = choose(graph, lacks_end, choose(graph, goes_back, bottom, top), end);
    end = choose(graph, begins_before(graph, begin, size, goes_back), top, end);
    return (axis_cut){begin, end, stride};
}

static bool keeps_all(const axis_cut *cut, int64_t size)
{
    return graph_holds(cut->begin, 0) && graph_holds(cut->stride, 1) &&
           (graph_holds(cut->end, (double)INT64_MAX) ||
            (size >= 0 && graph_holds(cut->end, (double)size)));
}

static graph_value *apply_cuts(model_graph *graph, graph_value *x, const axis_cut *cuts)
{
    graph_value *begins[INGOT_MAX_RANK];
    graph_value *ends[INGOT_MAX_RANK];
    graph_value *strides[INGOT_MAX_RANK];
    int64_t axes[INGOT_MAX_RANK];
    size_t count = 0;

    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (keeps_all(&cuts[axis], x->shape.dims[axis]))
            continue;
        begins[count] = cuts[axis].begin;
        ends[count] = cuts[axis].end;
        strides[count] = cuts[axis].stride;
        axes[count++] = axis;
    }
    if (!count)
        return x;

    graph_value *from = graph_join(graph, (value_list){begins, count}, 0);
    graph_value *to = graph_join(graph, (value_list){ends, count}, 0);
    graph_value *by = graph_join(graph, (value_list){strides, count}, 0);
    return GRAPH_ADD(graph, OP_SLICE, NULL, x, from, to, graph_integers(graph, axes, count), by);
}

graph_value *graph_strided_slice(model_graph *graph, graph_value *x, const strided_slice *slice)
{
    axis_cut cuts[INGOT_MAX_RANK];
    unsigned indexed = 0;

    for (int axis = 0; axis < x->shape.rank; axis++) {
        cuts[axis] = strided_cut(graph, x, slice, axis);
        indexed |= (unsigned)is_indexed(graph, slice, axis) << axis;
    }
    return graph_drop_axes(graph, apply_cuts(graph, x, cuts), indexed);
}

graph_value *graph_sized_slice(model_graph *graph, graph_value *x, graph_value *begins,
                               graph_value *sizes)
{
    axis_cut cuts[INGOT_MAX_RANK];

    for (int axis = 0; axis < x->shape.rank; axis++) {
        graph_value *begin = entry(graph, begins, axis, 0);
        cuts[axis] = sized_cut(graph, begin, entry(graph, sizes, axis, -1));
    }
    return apply_cuts(graph, x, cuts);
}

/* Only the axes up to the last one that is cut get coordinates; the rest is copied in runs. */
graph_value *graph_strided_update(model_graph *graph, graph_value *x, const strided_slice *slice,
                                  graph_value *update)
{
    graph_value *places[INGOT_MAX_RANK];
    graph_value *lengths[INGOT_MAX_RANK];
    int depth = 0;

    for (int axis = 0; axis < x->shape.rank; axis++) {
        axis_cut cut = strided_cut(graph, x, slice, axis);
        places[axis] = GRAPH_ADD(graph, OP_SLICE, NULL, graph_positions_along(graph, x, axis),
                                 cut.begin, cut.end, NULL, cut.stride);
        lengths[axis] = graph_unary(graph, OP_SHAPE, places[axis]);
        depth = keeps_all(&cut, x->shape.dims[axis]) ? depth : axis + 1;
    }
    if (!depth)
        return graph_reshape(graph, update, graph_unary(graph, OP_SHAPE, x));

    graph_value *grid = graph_join(graph, (value_list){lengths, (size_t)depth}, 0);
    for (int axis = 0; axis < depth; axis++)
        places[axis] = graph_binary(graph, OP_EXPAND,
                                    graph_append_axes(graph, places[axis], depth - 1 - axis), grid);

    graph_value *tuples = graph_stack(graph, (value_list){places, (size_t)depth}, -1);
    graph_value *sizes = GRAPH_CONCAT(graph, 0, grid, graph_sizes(graph, x, depth, INT64_MAX));
    return GRAPH_ADD(graph, OP_SCATTER_SLICES, NULL, x, tuples,
                     graph_reshape(graph, update, sizes));
}
