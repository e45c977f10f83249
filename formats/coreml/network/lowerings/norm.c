/* Normalization. The channels are the third axis from the end. */
#include "formats/coreml/network/layer.h"
#include "formats/graph/composites/layers.h"
#include "formats/graph/composites/reductions.h"

/* The channels' own statistics, over the whole batch: the batch becomes one more spatial axis. */
static graph_value *normalize_batch(coreml_layer *layer, const graph_norm *norm)
{
    model_graph *graph = layer->graph;
    int rank = layer_rank(layer, 0, 3);
    graph_value *x = graph_move_axis(graph, layer_input(layer, 0), rank, rank - 3, 0);

    return graph_move_axis(graph, graph_instance_norm(graph, x, norm, rank - 1), rank, 0, rank - 3);
}

static graph_value *lower_batch_norm(coreml_layer *layer)
{
    enum { CHANNELS = 1, COMPUTES_MOMENTS = 5, BY_INSTANCE, EPSILON = 10 };
    enum { GAMMA = 15, BETA, MEAN, VARIANCE };
    tensor_shape shape = {1, {layer_int(layer, CHANNELS)}};

    if (shape.dims[0] < 1)
        return LAYER_INVALID(layer, "it has no channels");
    layer_rank(layer, 0, 3);

    graph_norm norm = {.epsilon = layer_nonzero(layer, EPSILON, 1e-5f)};
    norm.scale = layer_weights(layer, layer_part(layer, GAMMA), &shape, 0);
    norm.bias = layer_weights(layer, layer_part(layer, BETA), &shape, 0);
    if (layer_flag(layer, COMPUTES_MOMENTS))
        return layer_flag(layer, BY_INSTANCE)
                   ? graph_instance_norm(layer->graph, layer_input(layer, 0), &norm, 2)
                   : normalize_batch(layer, &norm);
    norm.mean = layer_needed_weights(layer, layer_part(layer, MEAN), &shape, 0);
    norm.variance = layer_needed_weights(layer, layer_part(layer, VARIANCE), &shape, 0);
    return graph_batch_norm(layer->graph, layer_input(layer, 0), &norm, 2);
}

static graph_value *lower_mean_variance_norm(coreml_layer *layer)
{
    enum { ACROSS_CHANNELS = 1, NORMALIZES_VARIANCE, EPSILON };
    model_graph *graph = layer->graph;
    graph_value *x = layer_input(layer, 0);
    int count = layer_flag(layer, ACROSS_CHANNELS) ? 3 : 2;
    int rank = layer_rank(layer, 0, count);

    /* A layer norm arrives as this on a single row, which passes know by its last axis. */
    while (count > 1 && x->shape.dims[rank - count] == 1)
        count--;
    if (!layer_flag(layer, NORMALIZES_VARIANCE))
        return graph_binary(graph, OP_SUBTRACT, x,
                            graph_reduce_last(graph, OP_REDUCE_MEAN, x, count));
    return graph_instance_norm(
        graph, x, &(graph_norm){.epsilon = layer_nonzero(layer, EPSILON, 1e-6f)}, count);
}

static graph_value *lower_layer_norm(coreml_layer *layer)
{
    enum { SHAPE = 1, EPSILON, GAMMA, BETA };
    int32_t sizes[INGOT_MAX_RANK] = {0};
    tensor_shape shape = {(int)layer_int32s(layer, layer->params, SHAPE, sizes, COUNT_OF(sizes)),
                          {0}};
    graph_value *x = layer_input(layer, 0);
    int first = layer_rank(layer, 0, shape.rank) - shape.rank;

    for (int axis = 0; axis < shape.rank; axis++) {
        if (sizes[axis] < 1 || !dims_may_match(sizes[axis], x->shape.dims[first + axis]))
            return LAYER_INVALID(layer, "normalizedShape does not fit %s",
                                 describe_tensor(x->type, &x->shape).text);
        shape.dims[axis] = sizes[axis];
    }

    layer_norm_attributes norm = {first, layer_float(layer, EPSILON)};
    graph_value *scale = layer_weights(layer, layer_part(layer, GAMMA), &shape, 0);
    graph_value *bias = layer_weights(layer, layer_part(layer, BETA), &shape, 0);
    return GRAPH_ADD(layer->graph, OP_LAYER_NORM, &norm, x, scale, bias);
}

static graph_value *lower_l2_normalize(coreml_layer *layer)
{
    enum { EPSILON = 1 };

    return graph_l2_normalize(layer->graph, layer_input(layer, 0), 3,
                              layer_nonzero(layer, EPSILON, 1e-6f));
}

static graph_value *lower_response_norm(coreml_layer *layer)
{
    enum { ALPHA = 1, BETA, SIZE, BIAS };
    response_norm norm = {.axis = layer_rank(layer, 0, 3) - 3,
                          .size = layer_int(layer, SIZE),
                          .alpha = layer_float(layer, ALPHA),
                          .beta = layer_float(layer, BETA),
                          .bias = layer_nonzero(layer, BIAS, 1)};

    return graph_response_norm(layer->graph, layer_input(layer, 0), norm);
}

const layer_lowering norm_layers[] = {
    {"batchnorm", 160, lower_batch_norm, OP_NONE, LAYER_TRAILING},
    {"l2normalize", 170, lower_l2_normalize, OP_NONE, LAYER_TRAILING},
    {"layerNormalization", 1350, lower_layer_norm, OP_NONE, 0},
    {"lrn", 180, lower_response_norm, OP_NONE, LAYER_TRAILING},
    {"mvn", 165, lower_mean_variance_norm, OP_NONE, LAYER_TRAILING},
    {NULL, 0, NULL, OP_NONE, 0},
};
