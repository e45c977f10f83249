#include "formats/graph/margins.h"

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
