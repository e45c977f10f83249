/* Operations that make a tensor from a shape, or give it another one. */
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/movement.h"

static graph_value *lower_shape(mil_operation *op)
{
    return graph_unary(op->graph, OP_SHAPE, mil_input(op, "x"));
}

static graph_value *filled(mil_operation *op, graph_value *sizes)
{
    graph_value *value = mil_optional(op, "value");

    return graph_binary(op->graph, OP_EXPAND, value ? value : graph_number(op->graph, INGOT_F32, 0),
                        sizes);
}

static graph_value *lower_fill(mil_operation *op)
{
    return filled(op, mil_input_as(op, "shape", INGOT_I64));
}

static graph_value *lower_fill_like(mil_operation *op)
{
    return filled(op, graph_unary(op->graph, OP_SHAPE, mil_input(op, "ref_tensor")));
}

static graph_value *lower_range(mil_operation *op)
{
    graph_value *start = mil_input(op, "start");
    graph_value *end = mil_input(op, "end");

    return GRAPH_ADD(op->graph, OP_RANGE, NULL, start, end, mil_input(op, "step"));
}

/* For a short i64 vector. A symbol is some tensor's size, and so stands for itself. */
static bool may_copy_a_size(const graph_value *sizes)
{
    const int64_t *known = sizes->data;

    for (int64_t i = 0; i < sizes->shape.dims[0]; i++)
        if (!known || known[i] == 0 || known[i] == DIM_UNKNOWN)
            return true;
    return false;
}

/* A 0 copies a size. Since iOS 17 the ranks may differ then, and the axes pair up from the last. */
static graph_value *lower_reshape(mil_operation *op)
{
    model_graph *graph = op->graph;
    graph_value *x = mil_input(op, "x");
    graph_value *sizes = mil_input_as(op, "shape", INGOT_I64);
    int64_t rank = sizes->shape.rank == 1 ? sizes->shape.dims[0] : RANK_UNKNOWN;

    if (rank == x->shape.rank)
        return graph_binary(graph, OP_RESHAPE, x, sizes);
    if (op->ios < 17 || rank < 0 || rank > INGOT_MAX_RANK || !may_copy_a_size(sizes))
        return graph_reshape(graph, x, sizes);
    if (rank > x->shape.rank)
        return graph_binary(graph, OP_RESHAPE, graph_with_rank(graph, x, (int)rank), sizes);

    graph_value *ones = graph_binary(graph, OP_EXPAND, GRAPH_INTEGERS(graph, 1),
                                     GRAPH_INTEGERS(graph, x->shape.rank - rank));
    x = graph_binary(graph, OP_RESHAPE, x, GRAPH_CONCAT(graph, 0, ones, sizes));
    return graph_with_rank(graph, x, (int)rank);
}

static int32_t constant_bound(mil_operation *op, const graph_value *x)
{
    double number = 0;

    if (graph_is_number(x, &number) && number >= INT32_MIN && number <= INT32_MAX)
        return (int32_t)number;
    (void)MIL_INVALID(op, "its begins, ends and end_masks must be constant numbers");
    return 0;
}

static graph_value *lower_reshape_like(mil_operation *op)
{
    value_list sources = mil_inputs(op, "ref_tensors");
    value_list begins = mil_inputs(op, "begins");
    value_list ends = mil_inputs(op, "ends");
    value_list masks = mil_inputs(op, "end_masks");
    graph_value **sizes = graph_allocate(op->graph, sources.count, sizeof(graph_value *));

    if (!sizes || begins.count != sources.count || ends.count != sources.count ||
        masks.count != sources.count)
        return MIL_INVALID(op, "each of its ref_tensors needs a begin, an end and an end mask");
    for (size_t i = 0; i < sources.count; i++) {
        int64_t end =
            constant_bound(op, masks.items[i]) ? INT64_MAX : constant_bound(op, ends.items[i]);
        sizes[i] =
            graph_sizes(op->graph, sources.items[i], constant_bound(op, begins.items[i]), end);
    }

    graph_value *shape = graph_join(op->graph, (value_list){sizes, sources.count}, 0);
    return graph_reshape(op->graph, mil_input(op, "x"), shape);
}

static graph_value *lower_flatten(mil_operation *op)
{
    return graph_flatten(op->graph, mil_input(op, "x"), mil_int(op, "axis", 1));
}

/* An axis whose size is not 1 stays, even if it is named. For a size that is a symbol, only the
 * declared rank tells. */
static graph_value *lower_squeeze(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");
    tensor_shape declared = mil_input_type(op, "x").shape;
    int32_t axes[INGOT_MAX_RANK];
    size_t count = mil_int32s(op, "axes", axes, INGOT_MAX_RANK);
    unsigned set = graph_axis_set(op->graph, axes, count, x->shape.rank);

    if (!mil_optional(op, "axes"))
        set = unit_axes(&declared);
    else if (mil_output_type(op).shape.rank != x->shape.rank - (int)count)
        set &= unit_axes(&declared);
    return graph_drop_axes(op->graph, x, set);
}

static graph_value *lower_expand_dims(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");

    return graph_binary(op->graph, OP_UNSQUEEZE, x, mil_input_as(op, "axes", INGOT_I64));
}

const mil_lowering shape_operations[] = {
    {"expand_dims", lower_expand_dims, OP_NONE},
    {"fill", lower_fill, OP_NONE},
    {"fill_like", lower_fill_like, OP_NONE},
    {"flatten2d", lower_flatten, OP_NONE},
    {"range_1d", lower_range, OP_NONE},
    {"reshape", lower_reshape, OP_NONE},
    {"reshape_like", lower_reshape_like, OP_NONE},
    {"shape", lower_shape, OP_NONE},
    {"squeeze", lower_squeeze, OP_NONE},
    {NULL, NULL, OP_NONE},
};
