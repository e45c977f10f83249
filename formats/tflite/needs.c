/* Finds the operators that the outputs need, so that no other has to be supported. */
#include "formats/tflite/subgraph.h"

/* The options that name a subgraph, as a set of their places. */
static unsigned callee_fields(tflite_builtin builtin)
{
    switch (builtin) {
    case BUILTIN_IF:
        return 1U << TFL_IF_THEN | 1U << TFL_IF_ELSE;
    case BUILTIN_WHILE:
        return 1U << TFL_WHILE_CONDITION | 1U << TFL_WHILE_BODY;
    case BUILTIN_CALL_ONCE:
        return 1U << TFL_ONLY_OPTION;
    case BUILTIN_STABLEHLO_COMPOSITE:
        return 1U << TFL_COMPOSITE_SUBGRAPH;
    default:
        return 0;
    }
}

static void mark_tensors(tflite_tensors tensors)
{
    for (size_t i = 0; i < tensors.count; i++)
        if (tensors.items[i])
            tensors.items[i]->is_needed = true;
}

static bool is_needed(const tflite_importer *importer, const tflite_operator *op)
{
    for (size_t i = 0; i < op->outputs.count; i++)
        if (op->outputs.items[i]->is_needed)
            return true;
    return op->builtin == BUILTIN_ASSIGN_VARIABLE ||
           (callee_fields(op->builtin) && importer->state_count);
}

/* Queues them behind the caller. An index that is out of range is left for the lowering to refuse.
 */
static void mark_callees(tflite_model model, tflite_subgraph *caller, const tflite_operator *op)
{
    for (unsigned field = 0, fields = callee_fields(op->builtin); fields; field++, fields >>= 1) {
        uint32_t index = fields & 1 ? (uint32_t)fb_int32(op->options, field, 0) : 0;
        if (!index || index >= model.subgraph_count || model.subgraphs[index].is_needed)
            continue;

        tflite_subgraph *callee = &model.subgraphs[index];
        callee->is_needed = true;
        callee->next_needed = caller->next_needed;
        caller->next_needed = callee;
        mark_tensors(callee->outputs);
    }
}

void tflite_mark_needed(const tflite_importer *importer, tflite_tensors outputs)
{
    mark_tensors(outputs);
    for (tflite_subgraph *each = importer->model.subgraphs; each; each = each->next_needed) {
        for (size_t i = each->operator_count; i--;) {
            tflite_operator *op = &each->operators[i];
            op->is_needed = is_needed(importer, op);
            if (op->is_needed) {
                mark_tensors(op->inputs);
                mark_callees(importer->model, each, op);
            }
        }
    }
}
