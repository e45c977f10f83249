/* Between a feature as users see it and as a model does. Users' pictures are [H,W,C] in the order
 * red, green, blue, whatever order the model wants. */
#include "formats/coreml/importer.h"
#include "formats/graph/composites/layers.h"
#include "formats/graph/composites/quantized.h"

/* Between the model's order of colours and ours, on the last axis. */
static graph_value *swap_colours(model_graph *graph, const coreml_feature *feature, graph_value *x)
{
    return feature->is_bgr ? graph_reverse(graph, x, -1) : x;
}

graph_value *feature_take(coreml_stage *stage, const coreml_feature *feature)
{
    model_graph *graph = stage->graph;
    const name_binding *given = names_find(&stage->importer->features, feature->name);

    if (!feature->type)
        return refuse_feature(graph, feature);
    if (!given && !(feature->is_optional && feature->shape.rank != RANK_UNKNOWN))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "nothing gives its input \"%.*s\"",
                          PB_SHOW(feature->name));

    graph_value *x = given ? given->value : feature_default(graph, feature, 0);
    if (feature->kind != FEATURE_IMAGE)
        return fit_shape(graph, x, &feature->shape);
    x = graph_binary(graph, OP_UNSQUEEZE, swap_colours(graph, feature, x),
                     GRAPH_INTEGERS(graph, 0));
    return graph_channels_first(graph, graph_cast(graph, x, INGOT_F32), 4);
}

static bool tells_no_size(const tensor_shape *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] >= 0)
            return false;
    return shape->rank != 0;
}

/* The declared sizes may be only the usual ones, so they count where nothing speaks against. */
graph_value *fit_shape(model_graph *graph, graph_value *x, const tensor_shape *declared)
{
    size_t wanted = 0;
    size_t count = 0;
    bool is_sized = shape_count(&x->shape, &count);

    if (declared->rank == RANK_UNKNOWN || declared->rank == x->shape.rank)
        return x;
    if (declared->rank == 1 && !is_sized)
        return graph_as_vector(graph, x);
    if (shape_count(declared, &wanted) && (is_sized ? count == wanted : tells_no_size(&x->shape)))
        return graph_reshape(graph, x,
                             graph_integers(graph, declared->dims, (size_t)declared->rank));

    int ones = 0;
    while (x->shape.rank - ones > declared->rank && x->shape.dims[ones] == 1)
        ones++;
    return ones ? graph_binary(graph, OP_SQUEEZE, x, graph_axes(graph, 0, ones)) : x;
}

static graph_value *as_picture(model_graph *graph, const coreml_feature *feature, graph_value *x)
{
    int rank = x->shape.rank;

    if (rank < 3 || !dims_may_match(x->shape.dims[rank - 3], feature->shape.dims[2]))
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the picture \"%.*s\" cannot be made of %s",
                          PB_SHOW(feature->name), describe_tensor(x->type, &x->shape).text);
    if (rank != 4)
        x = graph_with_rank(graph, x, 4);
    x = graph_channels_last(graph, graph_cast(graph, x, INGOT_F32), 4);
    if (feature->type == INGOT_U8)
        x = graph_quantize(graph, x, graph_number(graph, INGOT_F32, 1),
                           graph_number(graph, INGOT_U8, 0));
    x = graph_binary(graph, OP_SQUEEZE, graph_cast(graph, x, feature->type),
                     GRAPH_INTEGERS(graph, 0));
    return swap_colours(graph, feature, x);
}

name_binding *feature_give(coreml_stage *stage, const coreml_feature *feature, graph_value *value)
{
    model_graph *graph = stage->graph;

    if (!feature->type)
        value = refuse_feature(graph, feature);
    else if (feature->kind == FEATURE_IMAGE)
        value = as_picture(graph, feature, value);
    else
        value = fit_shape(graph, graph_cast(graph, value, feature->type), &feature->shape);
    return names_bind(&stage->importer->features, feature->name, value);
}
