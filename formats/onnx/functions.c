/* A model's own functions. Each call is lowered in place. */
#include "formats/base/checksum.h"
#include "formats/onnx/importer.h"
#include "formats/onnx/schema.h"

static local_function *function_slot(const onnx_importer *importer, const local_function *key)
{
    uint64_t hash = checksum_of(key->name.data, key->name.size) +
                    checksum_of(key->domain.data, key->domain.size) +
                    checksum_of(key->overload.data, key->overload.size);

    for (size_t at = (size_t)(hash % importer->function_slots);; at++) {
        local_function *slot = &importer->functions[at % importer->function_slots];
        if (!slot->proto.size ||
            (pb_same(slot->name, key->name) && pb_same(slot->domain, key->domain) &&
             pb_same(slot->overload, key->overload)))
            return slot;
    }
}

void onnx_index_functions(onnx_importer *importer, pb_bytes model)
{
    size_t slots = 2 * pb_count(model, MODEL_FUNCTION);

    importer->functions = graph_allocate(importer->graph, slots, sizeof *importer->functions);
    importer->function_slots = importer->functions ? slots : 0;
    for (pb_field field; importer->function_slots && pb_next_of(&model, MODEL_FUNCTION, &field);) {
        local_function function = {.proto = field.bytes,
                                   .domain = pb_find(field.bytes, FUNCTION_DOMAIN).bytes,
                                   .name = pb_find(field.bytes, FUNCTION_NAME).bytes,
                                   .overload = pb_find(field.bytes, FUNCTION_OVERLOAD).bytes};
        *function_slot(importer, &function) = function;
    }
}

local_function *onnx_find_function(const onnx_importer *importer, pb_bytes node)
{
    if (!importer->function_slots)
        return NULL;

    local_function key = {.domain = pb_find(node, NODE_DOMAIN).bytes,
                          .name = pb_find(node, NODE_TYPE).bytes,
                          .overload = pb_find(node, NODE_OVERLOAD).bytes};
    local_function *slot = function_slot(importer, &key);
    return slot->proto.size ? slot : NULL;
}

void onnx_lower_call(onnx_node *node, local_function *function)
{
    model_graph *graph = node->graph;
    onnx_scope scope = {.importer = node->scope->importer,
                        .opset =
                            onnx_default_opset(graph, function->proto, FUNCTION_OPSET, node->opset),
                        .call = node,
                        .function = function->proto};

    if (function->is_being_lowered)
        (void)ONNX_INVALID(node, "the function \"%.*s\" calls itself", PB_SHOW(function->name));
    scope.source = source_graph_index(graph, function->proto, true);
    if (!scope.source || graph->status != INGOT_OK)
        return;
    function->is_being_lowered = true;
    onnx_lower_body(&scope, (value_list){node->inputs, node->input_count}, node->outputs,
                    node->output_count);
    function->is_being_lowered = false;
}
