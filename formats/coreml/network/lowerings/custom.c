/* Custom layers, which the user supplies by their class names. */
#include <string.h>

#include "formats/coreml/network/network.h"
#include "formats/graph/composites/control.h"

enum { CUSTOM_WEIGHTS = 20, CUSTOM_PARAMETERS = 30, TENSOR_RANK = 1 };
enum { PARAMETER_DOUBLE = 10, PARAMETER_STRING = 20 };

static graph_value *parameter_of(model_graph *graph, pb_bytes entry)
{
    pb_bytes key = pb_find(entry, MAP_KEY).bytes;
    pb_bytes rest = pb_find(entry, MAP_VALUE).bytes;
    const char *name = graph_text(graph, key.data, key.size);
    pb_field field = {0};

    pb_next(&rest, &field);
    if (field.number == PARAMETER_STRING)
        return graph_string_attribute(graph, name, field.bytes.data, field.bytes.size);

    ingot_type type = field.number == PARAMETER_DOUBLE ? INGOT_F64 : INGOT_I64;
    graph_value *number = graph_number(graph, type, 0);
    if (number->block)
        memcpy(number->block, &field.scalar, sizeof field.scalar);
    return graph_attribute(graph, name, number);
}

static value_list attributes_of(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    size_t most =
        pb_count(layer->params, CUSTOM_PARAMETERS) + pb_count(layer->params, CUSTOM_WEIGHTS);
    graph_value **items = graph_allocate(graph, most, sizeof(graph_value *));
    pb_bytes rest = layer->params;
    size_t count = 0;
    pb_field field;

    layer_ask(layer, layer->params, CUSTOM_WEIGHTS);
    layer_ask(layer, layer->params, CUSTOM_PARAMETERS);
    for (; items && pb_next_of(&rest, CUSTOM_WEIGHTS, &field); count++)
        items[count] = graph_attribute(graph, custom_weights_name(graph, count),
                                       layer_weight_vector(layer, field.bytes));
    for (rest = layer->params; items && pb_next_of(&rest, CUSTOM_PARAMETERS, &field);)
        items[count++] = parameter_of(graph, field.bytes);
    return (value_list){items, count};
}

/* A later layer needs to know the rank: the declared one, or else the first input's. In a rank-5
 * network, and for what only the model gives out, the operator may choose any. */
static void declare_outputs(coreml_layer *layer, graph_value *outputs)
{
    pb_bytes names = layer->proto;
    pb_bytes tensors = layer->proto;
    pb_field name;
    pb_field tensor;

    for (graph_value *y = outputs; pb_next_of(&names, LAYER_OUTPUT, &name); y++) {
        uint64_t rank = pb_next_of(&tensors, LAYER_OUTPUT_TENSOR, &tensor)
                            ? pb_find(tensor.bytes, TENSOR_RANK).scalar
                            : 0;
        y->type = INGOT_F32;
        y->shape.rank = RANK_UNKNOWN;
        if (layer->scope->is_rank_5 || !names_find(&layer->scope->readers, name.bytes))
            continue;
        if (rank && rank <= INGOT_MAX_RANK)
            y->shape.rank = (int)rank;
        else if (layer->input_count)
            y->shape.rank = layer->inputs[0]->shape.rank;
    }
}

static graph_value *lower_custom_layer(coreml_layer *layer)
{
    model_graph *graph = layer->graph;
    pb_bytes name = layer_part(layer, CUSTOM_CLASS);
    graph_value *declared = graph_allocate(graph, layer->output_count, sizeof *declared);
    pb_bytes rest = layer->proto;
    pb_field output;

    if (!declared)
        return NULL;
    declare_outputs(layer, declared);
    for (size_t i = 0; i < layer->input_count; i++)
        layer->inputs[i] = layer_input(layer, i);

    graph_value *outputs =
        graph_add_custom(graph, &(graph_custom){graph_text(graph, name.data, name.size),
                                                {layer->inputs, layer->input_count},
                                                attributes_of(layer),
                                                declared,
                                                layer->output_count});
    for (size_t i = 0; outputs && pb_next_of(&rest, LAYER_OUTPUT, &output); i++)
        layer->outputs[i] =
            layer->scope->is_rank_5 && names_find(&layer->scope->readers, output.bytes)
                ? to_rank_5(graph, &outputs[i])
                : &outputs[i];
    return layer->outputs[0];
}

const layer_lowering custom_layers[] = {
    {"custom", LAYER_CUSTOM, lower_custom_layer, OP_NONE, 0},
    {NULL, 0, NULL, OP_NONE, 0},
};
