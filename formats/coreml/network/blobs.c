/* A NeuralNetwork has only floats, and no scalars. These tell where its blobs stand for more. */
#include "formats/coreml/network/layer.h"
#include <math.h>

#include "formats/base/element.h"

graph_value *layer_integers(coreml_layer *layer, size_t index)
{
    graph_value *x = layer_as(layer, index, INGOT_I64);

    return x->shape.rank == 1 ? x : graph_as_vector(layer->graph, x);
}

graph_value *layer_integers_or(coreml_layer *layer, size_t index, uint32_t field)
{
    layer_ask(layer, layer->params, field);
    return index < layer->input_count ? layer_integers(layer, index)
                                      : layer_list(layer, layer->params, field);
}

graph_value *layer_int_or(coreml_layer *layer, size_t index, uint32_t field)
{
    model_graph *graph = layer->graph;

    layer_ask(layer, layer->params, field);
    if (index >= layer->input_count)
        return GRAPH_INTEGERS(graph, layer_int(layer, field));
    return graph_reshape(graph, layer_as(layer, index, INGOT_I64), GRAPH_INTEGERS(graph, 1));
}

graph_value *layer_float_or(coreml_layer *layer, size_t index, uint32_t field)
{
    model_graph *graph = layer->graph;

    layer_ask(layer, layer->params, field);
    if (index >= layer->input_count)
        return graph_number(graph, INGOT_F32, layer_float(layer, field));
    return graph_as_scalar(graph, layer_input(layer, index));
}

static bool could_be_sizes(const graph_value *x)
{
    if (x->type == INGOT_I64)
        return true;
    if (!x->is_constant || graph_value_bytes(x) > SHAPE_VALUE_BYTES)
        return false;
    for (size_t i = 0; i < graph_element_count(x); i++) {
        double number = element_value(x->type, x->data, i);
        if (number != floor(number) || fabs(number) > INT32_MAX)
            return false;
    }
    return true;
}

value_list unify_blobs(model_graph *graph, graph_value **blobs, size_t count)
{
    bool are_alike = true;
    bool are_sizes = true;

    for (size_t i = 0; i < count; i++) {
        are_alike = are_alike && blobs[i]->type == blobs[0]->type;
        are_sizes = are_sizes && could_be_sizes(blobs[i]);
    }
    for (size_t i = 0; i < count && !are_alike; i++)
        blobs[i] = graph_cast(graph, blobs[i], are_sizes ? INGOT_I64 : INGOT_F32);
    return (value_list){blobs, count};
}

value_list layer_all_inputs(coreml_layer *layer)
{
    layer->asked->input_count = layer->input_count;
    return unify_blobs(layer->graph, layer->inputs, layer->input_count);
}

graph_value *as_blob(model_graph *graph, graph_value *x)
{
    return x->shape.rank ? x : graph_with_rank(graph, x, 1);
}
