#include "formats/coreml/program/integer_weights.h"

#include "formats/coreml/program/program.h"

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
