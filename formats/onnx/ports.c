/* The model's inputs and outputs. */
#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"
#include "formats/source/inventory.h"

/* If the TypeProto is that kind of container, returns its element's, and sets the flag. */
static pb_bytes unwrap(pb_bytes type, uint32_t kind, uint32_t flag, graph_port *port)
{
    pb_field container = pb_find(type, kind);

    port->flags |= container.number ? flag : 0;
    return container.number ? pb_find(container.bytes, CONTAINER_TYPE_ELEMENT).bytes : type;
}

void onnx_read_declaration(model_graph *graph, pb_bytes type, graph_port *port)
{
    type = unwrap(type, TYPE_OPTIONAL, INGOT_PORT_OPTIONAL, port);
    type = unwrap(type, TYPE_SEQUENCE, INGOT_PORT_SEQUENCE, port);

    pb_bytes tensor = pb_find(type, TYPE_TENSOR).bytes;
    pb_field shape = pb_find(tensor, TENSOR_TYPE_SHAPE);
    uint64_t element = pb_find(tensor, TENSOR_TYPE_ELEMENT).scalar;

    port->shape.rank = shape.number ? 0 : RANK_UNKNOWN;
    for (pb_field dim; pb_next_of(&shape.bytes, SHAPE_DIM, &dim); port->shape.rank++) {
        if (port->shape.rank == INGOT_MAX_RANK) {
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "its rank is over the limit of %d",
                             INGOT_MAX_RANK);
            break;
        }

        pb_field size = pb_find(dim.bytes, DIM_SIZE);
        bool is_fixed = size.number && (int64_t)size.scalar >= 0;
        pb_bytes symbol = is_fixed ? (pb_bytes){0} : pb_find(dim.bytes, DIM_NAME).bytes;
        port->shape.dims[port->shape.rank] = is_fixed ? (int64_t)size.scalar : DIM_UNKNOWN;
        port->symbols[port->shape.rank] = graph_text(graph, symbol.data, symbol.size);
    }
    port->type = element ? onnx_element_type(graph, element) : INGOT_NO_TYPE;
}

const tensor_shape *onnx_subgraph_shapes(onnx_node *node, const char *attribute, size_t first,
                                         size_t count)
{
    pb_bytes rest = pb_find(onnx_attribute(node, attribute), ATTRIBUTE_GRAPH).bytes;
    tensor_shape *shapes = graph_allocate(node->graph, count, sizeof *shapes);
    pb_field output;

    for (size_t i = 0; shapes && i < first + count && pb_next_of(&rest, GRAPH_OUTPUT, &output);
         i++) {
        graph_port port = {0};
        if (i < first)
            continue;
        onnx_read_declaration(node->graph, pb_find(output.bytes, INFO_TYPE).bytes, &port);
        shapes[i - first] = port.shape;
    }
    return shapes;
}

static graph_port named_port(model_graph *graph, pb_bytes name)
{
    return (graph_port){.name = graph_text(graph, name.data, name.size)};
}

static graph_value *input_value(const onnx_importer *importer, const graph_port *port)
{
    model_graph *graph = importer->graph;
    const graph_value *first = graph->inputs->value;
    bool is_alike =
        importer->options->inputs_are_alike && first && first->shape.rank == port->shape.rank;

    /* Otherwise sizes that share a name get a symbol each: exporters reuse names. */
    if (!port->flags)
        return graph_input(graph, port->type, is_alike ? &first->shape : &port->shape);

    graph_value *entries = graph_input(graph, INGOT_U8, &(tensor_shape){1, {DIM_UNKNOWN}});
    if (graph->status == INGOT_OK)
        entries->container =
            (container_facts){.flags = port->flags, .type = port->type, .rank = port->shape.rank};
    return entries;
}

void onnx_import_inputs(onnx_importer *importer)
{
    model_graph *graph = importer->graph;
    pb_bytes rest = importer->source->proto;

    for (pb_field input; graph->status == INGOT_OK && pb_next_of(&rest, GRAPH_INPUT, &input);) {
        source_name *name =
            source_graph_find(importer->source, pb_find(input.bytes, INFO_NAME).bytes);
        if (name->initializer.size) /* old files list their weights as inputs */
            continue;

        graph_port *port = graph_add_input_port(graph, named_port(graph, name->name));
        if (!port)
            return;

        onnx_read_declaration(graph, name->declared, port);
        if (!port->type)
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED,
                             "only tensors of a stated type, and sequences of them, are supported");
        if (!importer->options->keeps_graph_free)
            fix_input_sizes(graph, importer->options, port, NULL);
        port->value = name->value = input_value(importer, port);
        if (importer->options->keeps_graph_free)
            fix_input_sizes(graph, importer->options, port, NULL);
        if (graph->status != INGOT_OK)
            report_prepend(graph->error, "input \"%s\": ", port->name);
    }
}

static void choose_output(onnx_importer *importer, pb_bytes text)
{
    const source_name *name = source_graph_find(importer->source, text);

    if (!name) {
        (void)GRAPH_FAIL(importer->graph, INGOT_BAD_MODEL,
                         "output \"%.*s\": the graph has no tensor of that name", PB_SHOW(text));
        return;
    }
    graph_add_output_port(importer->graph, named_port(importer->graph, text));
    source_graph_need(importer->source, name);
}

void onnx_choose_outputs(onnx_importer *importer)
{
    const import_options *options = importer->options;
    pb_bytes rest = importer->source->proto;

    for (size_t i = 0; i < options->output_count; i++) {
        if (source_graph_find(importer->source, pb_text(options->outputs[i])))
            choose_output(importer, pb_text(options->outputs[i]));
        else
            onnx_refuse_output(importer->source, options->outputs[i]);
    }
    for (pb_field output; !options->output_count && pb_next_of(&rest, GRAPH_OUTPUT, &output);)
        choose_output(importer, pb_find(output.bytes, INFO_NAME).bytes);
    if (!importer->graph->outputs)
        (void)GRAPH_FAIL(importer->graph, INGOT_BAD_MODEL, "the graph has no outputs");
}

/* What was inferred wins over what is declared, which may be out of date, and lends only names. */
static void settle_shape(graph_port *port)
{
    const tensor_shape *real = &port->value->shape;
    const container_facts *container = &port->value->container;

    /* A value that went through a loop may only seem optional. */
    port->flags = container->flags & (port->flags == INGOT_PORT_SEQUENCE ? port->flags : ~0u);
    port->type = container->flags ? container->type : port->value->type;
    if (container->flags)
        return;
    for (int axis = 0; axis < real->rank && real->rank != port->shape.rank; axis++)
        port->symbols[axis] = NULL;
    if (real->rank != RANK_UNKNOWN)
        port->shape = *real;
}

void onnx_bind_outputs(const onnx_scope *scope)
{
    model_graph *graph = scope->importer->graph;

    for (graph_port *port = graph->outputs; port && graph->status == INGOT_OK; port = port->next) {
        const source_name *name = source_graph_find(scope->source, pb_text(port->name));
        port->value = onnx_value_of(scope, pb_text(port->name));
        port->value->uses++;
        if (name)
            onnx_read_declaration(graph, name->declared, port);
        settle_shape(port);
        if (graph->status != INGOT_OK)
            report_prepend(graph->error, "output \"%s\": ", port->name);
    }
}

/* ---- Inner tensors, as users may ask for them by name ---------------------------------------- */

static void list_outputs(const source_graph *source, const source_node *node)
{
    model_graph *graph = source->graph;
    pb_bytes type = pb_find(node->proto, NODE_TYPE).bytes;
    const char *operator_name = graph_text(graph, type.data, type.size);
    pb_bytes rest = node->proto;

    for (pb_field name; pb_next_of(&rest, NODE_OUTPUT, &name);)
        if (name.bytes.size)
            graph_list_tensor(graph, graph_text(graph, name.bytes.data, name.bytes.size),
                              operator_name, source_graph_find(source, name.bytes)->value);
}

void onnx_list_tensors(const source_graph *source, const source_node *first)
{
    model_graph *graph = source->graph;

    for (const source_node *node = first; node; node = node->next)
        list_outputs(source, node);
    for (size_t i = 0; i < source->node_count; i++)
        if (!source->nodes[i].is_needed)
            list_outputs(source, &source->nodes[i]);
    for (const source_name *each = source->names; each < source->names + source->name_slots; each++)
        if (each->initializer.size)
            graph_list_tensor(graph, graph_text(graph, each->name.data, each->name.size), NULL,
                              NULL);
}

void onnx_refuse_output(const source_graph *source, const char *name)
{
    spelling_guess guess = {.typed = name};

    if (source->graph->status != INGOT_OK)
        return;
    for (const source_name *each = source->names; each < source->names + source->name_slots; each++)
        spelling_offer(&guess, (const char *)each->name.data, each->name.size);
    graph_refuse_output(source->graph, &guess);
}
