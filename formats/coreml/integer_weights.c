/* The main block is read once. Such weights' names are then bound, to nothing, ahead of the
 * operations that define them. */
#include "formats/coreml/integer_weights.h"

#include "formats/coreml/program.h"

/* No file has such a name, which is not UTF-8. */
#define ANNOUNCED pb_text("\xFF announced")

static pb_bytes operand_name(pb_bytes operation, const char *operand)
{
    return mil_input_name(&(mil_operation){.proto = operation}, operand);
}

static pb_bytes result_name(pb_bytes operation)
{
    return pb_find(pb_nth(operation, OPERATION_OUTPUT, 0), VARIABLE_NAME).bytes;
}

static bool only_moves(pb_bytes type)
{
    return pb_is(type, "cast") || pb_is(type, "reshape") || pb_is(type, "transpose") ||
           pb_is(type, "squeeze") || pb_is(type, "expand_dims");
}

static void announce_weights(program_scope *scope)
{
    const coreml_stage *stage = scope->stage;
    pb_bytes function = pb_lookup(stage->body, PROGRAM_FUNCTION,
                                  stage->function.size ? stage->function : pb_text("main"));
    pb_bytes block = pb_lookup(function, FUNCTION_BLOCK, pb_find(function, FUNCTION_OPSET).bytes);
    name_table dequantized = {.graph = scope->graph};

    for (pb_field each;
         pb_next_of(&block, BLOCK_OPERATION, &each) && count_work(stage->importer);) {
        pb_bytes type = pb_find(each.bytes, OPERATION_TYPE).bytes;
        bool has_bytes = names_find(&dequantized, operand_name(each.bytes, "x")) != NULL;
        pb_bytes weights = operand_name(each.bytes, pb_is(type, "matmul") ? "y" : "weight");

        if (pb_is(type, "dequantize") || (has_bytes && only_moves(type)))
            names_bind(&dequantized, result_name(each.bytes), NULL);
        else if (has_bytes && weights.size && !pb_is(type, "conv_transpose") &&
                 !names_find(&scope->variables, weights))
            names_bind(&scope->variables, weights, NULL);
    }
    names_bind(&scope->variables, ANNOUNCED, NULL);
}

bool meets_integer_activations(mil_operation *op)
{
    if (op->graph->depth)
        return false;
    if (!names_find(&op->scope->variables, ANNOUNCED))
        announce_weights(op->scope);
    return names_find(&op->scope->variables, result_name(op->proto)) != NULL;
}
