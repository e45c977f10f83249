/* The custom operators of control.h. */
#include "formats/graph/composites/control.h"

#include "formats/graph/expressions.h"
#include "formats/graph/rewrite.h"

graph_value *graph_text_attribute(model_graph *graph, const char *name, graph_value *text)
{
    if (graph->status == INGOT_OK)
        text->label = name;
    return text;
}

graph_value *graph_string_attribute(model_graph *graph, const char *name, const void *text,
                                    size_t length)
{
    tensor_shape shape = {1, {(int64_t)length + 1}};

    return graph_text_attribute(
        graph, name, graph_borrow(graph, INGOT_U8, &shape, graph_text(graph, text, length)));
}

graph_value *graph_attribute(model_graph *graph, const char *name, graph_value *constant)
{
    /* The runtime takes the NUL off every u8 vector, text or not. */
    if (constant->type == INGOT_U8 && constant->shape.rank == 1) {
        graph_value *end = graph_cast(graph, GRAPH_INTEGERS(graph, 0), INGOT_U8);
        constant = GRAPH_CONCAT(graph, 0, constant, end);
    }
    return graph_text_attribute(graph, name, graph_fold(graph, constant));
}

static graph_value *signature_of(model_graph *graph, const graph_custom *custom)
{
    tensor_shape shape = {2, {(int64_t)custom->output_count, 2}};
    graph_value *signature = graph_constant(graph, INGOT_I64, &shape, LAYOUT_ROWS);
    int64_t *next = signature->block;

    for (size_t i = 0; next && i < custom->output_count; i++) {
        *next++ = custom->outputs[i].type;
        *next++ = custom->outputs[i].shape.rank;
    }
    return graph_attribute(graph, custom->name, signature);
}

graph_value *graph_add_custom(model_graph *graph, const graph_custom *custom)
{
    size_t count = custom->inputs.count + 1 + custom->attributes.count;
    graph_value **links = graph_allocate(graph, count, sizeof(graph_value *));
    custom_attributes attributes = {(uint32_t)custom->inputs.count};

    if (!links)
        return NULL;
    for (size_t i = 0; i < custom->inputs.count; i++) {
        links[i] = custom->inputs.items[i];
        if (links[i] && links[i]->container.flags)
            (void)GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "a custom operator takes only tensors");
    }
    links[custom->inputs.count] = signature_of(graph, custom);
    for (size_t i = 0; i < custom->attributes.count; i++)
        links[custom->inputs.count + 1 + i] = custom->attributes.items[i];

    graph_node *node =
        graph_new_node(graph, OP_CUSTOM, &attributes, links, count, custom->output_count);
    if (!node)
        return NULL;
    for (size_t i = 0; i < custom->output_count; i++) {
        graph_value *y = &node->outputs[i];
        y->type = custom->outputs[i].type;
        y->shape.rank = custom->outputs[i].shape.rank;
        for (int axis = 0; axis < y->shape.rank; axis++)
            y->shape.dims[axis] = DIM_UNKNOWN;
    }
    graph_link(graph, node);
    return node->outputs;
}
