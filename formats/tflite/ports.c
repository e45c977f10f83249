/* The model's inputs and outputs. */
#include <string.h>

#include "formats/source/inventory.h"
#include "formats/tflite/subgraph.h"

graph_port tflite_port(const tflite_tensor *tensor, graph_value *value)
{
    graph_port port = port_for(tensor->name, value);

    if (tensor->quantization.count == 1) {
        port.scale = tflite_scale(tensor);
        port.zero_point = tflite_zero_point(tensor);
    }
    return port;
}

static graph_value *import_input(tflite_importer *importer, const tflite_tensor *tensor)
{
    model_graph *graph = importer->graph;
    graph_port asked = {.name = tensor->name, .shape = tensor->shape};

    for (int axis = 0; axis < asked.shape.rank; axis++) {
        if (tensor->free_axes >> axis & 1) {
            asked.symbols[axis] = axis ? input_size_name(graph, &asked, axis) : "batch";
            asked.shape.dims[axis] = importer->fixes_sizes ? asked.shape.dims[axis] : DIM_UNKNOWN;
        }
    }
    fix_input_sizes(graph, importer->options, &asked, NULL);
    importer->has_free_sizes |= !shape_is_known(&asked.shape);

    graph_value *value = graph_input(graph, tensor->type, &asked.shape);
    graph_port *port = graph_add_input_port(graph, tflite_port(tensor, value));
    for (int axis = 0; port && axis < asked.shape.rank; axis++)
        port->symbols[axis] = asked.shape.dims[axis] < 0 ? asked.symbols[axis] : NULL;
    return value;
}

value_list tflite_import_inputs(tflite_importer *importer)
{
    tflite_tensors tensors = importer->model.subgraphs->inputs;
    graph_value **values = graph_allocate(importer->graph, tensors.count, sizeof(graph_value *));

    for (size_t i = 0; values && i < tensors.count; i++)
        values[i] = import_input(importer, tensors.items[i]);
    return (value_list){values, tensors.count};
}

static tflite_tensor *tensor_named(const tflite_importer *importer, const char *name)
{
    const tflite_subgraph *subgraph = importer->model.subgraphs;
    spelling_guess guess = {.typed = name};

    for (size_t i = 0; i < subgraph->tensor_count; i++)
        if (strcmp(subgraph->tensors[i].name, name) == 0)
            return &subgraph->tensors[i];
    for (size_t i = 0; i < subgraph->tensor_count; i++)
        spelling_offer(&guess, subgraph->tensors[i].name, strlen(subgraph->tensors[i].name));
    graph_refuse_output(importer->graph, &guess);
    return NULL;
}

tflite_tensors tflite_choose_outputs(const tflite_importer *importer)
{
    const import_options *options = importer->options;
    tflite_tensors chosen = importer->model.subgraphs->outputs;

    if (options->output_count)
        chosen = (tflite_tensors){
            graph_allocate(importer->graph, options->output_count, sizeof(tflite_tensor *)),
            options->output_count};
    for (size_t i = 0; chosen.items && i < options->output_count; i++)
        chosen.items[i] = tensor_named(importer, options->outputs[i]);
    if (!chosen.count)
        (void)GRAPH_FAIL(importer->graph, INGOT_BAD_MODEL, "the graph has no outputs");
    return importer->graph->status == INGOT_OK ? chosen : (tflite_tensors){0};
}

void tflite_bind_outputs(const tflite_importer *importer, tflite_tensors tensors,
                         graph_value *const *values)
{
    const graph_port *first = importer->graph->inputs;

    for (size_t i = 0; i < tensors.count; i++) {
        graph_port *port =
            graph_add_output_port(importer->graph, tflite_port(tensors.items[i], values[i]));
        if (!port)
            return;
        for (int axis = 0; first && axis < port->shape.rank && axis < first->shape.rank; axis++)
            if (port->shape.dims[axis] == first->shape.dims[axis])
                port->symbols[axis] = first->symbols[axis];
    }
}
