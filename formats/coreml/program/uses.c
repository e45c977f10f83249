#include "formats/coreml/program/uses.h"

#include "formats/coreml/program/program.h"

/* ---- Masks ----------------------------------------------------------------------------------- */

/* An operand's -inf comes out of these as an infinity. */
static const char *const carrier_types[] = {"add",           "cast",     "concat",
                                            "expand_dims",   "gather",   "identity",
                                            "maximum",       "minimum",  "mul",
                                            "pad",           "real_div", "reshape",
                                            "reshape_like",  "select",   "slice_by_index",
                                            "slice_by_size", "split",    "squeeze",
                                            "stack",         "sub",      "tile",
                                            "transpose",     NULL};

static void note_mask(name_table *masks, pb_bytes argument)
{
    for (pb_field binding; pb_next_of(&argument, ARGUMENT_BINDING, &binding);) {
        pb_bytes name = pb_find(binding.bytes, BINDING_NAME).bytes;
        if (!names_find(masks, name))
            names_bind(masks, name, NULL);
    }
}

static void note_operands(name_table *masks, pb_bytes operation)
{
    pb_bytes type = pb_find(operation, OPERATION_TYPE).bytes;

    if (pb_is(type, "scaled_dot_product_attention"))
        note_mask(masks, pb_lookup(operation, OPERATION_INPUT, pb_text("attn_mask")));
    if (pb_is(type, "softmax") ||
        (mil_is_among(type, carrier_types) && names_find(masks, mil_result_name(operation))))
        for (pb_field entry; pb_next_of(&operation, OPERATION_INPUT, &entry);)
            note_mask(masks, pb_find(entry.bytes, MAP_VALUE).bytes);
}

void find_masks(program_scope *scope, pb_bytes block)
{
    pb_bytes *operations =
        graph_allocate(scope->graph, pb_count(block, BLOCK_OPERATION), sizeof *operations);
    size_t count = 0;

    for (pb_field each; operations && pb_next_of(&block, BLOCK_OPERATION, &each);)
        operations[count++] = each.bytes;
    while (count)
        note_operands(&scope->masks, operations[--count]);
}

bool feeds_a_softmax(const mil_operation *op)
{
    return names_find(&op->scope->masks, mil_result_name(op->proto)) != NULL;
}

/* ---- Integer weights ------------------------------------------------------------------------- */

static pb_bytes operand_name(pb_bytes operation, const char *operand)
{
    return mil_input_name(&(mil_operation){.proto = operation}, operand);
}

static bool only_moves(pb_bytes type)
{
    return pb_is(type, "cast") || pb_is(type, "reshape") || pb_is(type, "transpose") ||
           pb_is(type, "squeeze") || pb_is(type, "expand_dims");
}

void find_integer_weights(program_scope *scope, pb_bytes block)
{
    name_table dequantized = {.graph = scope->graph};

    for (pb_field each; pb_next_of(&block, BLOCK_OPERATION, &each);) {
        pb_bytes type = pb_find(each.bytes, OPERATION_TYPE).bytes;
        bool has_bytes = names_find(&dequantized, operand_name(each.bytes, "x")) != NULL;
        pb_bytes weights = operand_name(each.bytes, pb_is(type, "matmul") ? "y" : "weight");

        if (pb_is(type, "dequantize") || (has_bytes && only_moves(type)))
            names_bind(&dequantized, mil_result_name(each.bytes), NULL);
        else if (has_bytes && weights.size && !pb_is(type, "conv_transpose"))
            names_bind(&scope->integer_weights, weights, NULL);
    }
}

bool meets_integer_activations(mil_operation *op)
{
    return !op->graph->depth && names_find(&op->scope->integer_weights, mil_result_name(op->proto));
}
