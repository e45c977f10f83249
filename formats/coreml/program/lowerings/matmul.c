/* Matmul, linear layers and attention. */
#include "formats/coreml/program/operation.h"
#include "formats/graph/composites/attention.h"
#include "formats/graph/composites/layers.h"

static graph_value *lower_linear(mil_operation *op)
{
    graph_value *x = graph_widen(op->graph, mil_input(op, "x"));
    graph_value *weights = mil_input_as(op, "weight", x->type);

    return graph_linear(op->graph, x, weights, mil_optional_as(op, "bias", x->type));
}

/* Where one operand is a constant, the other may have another type. */
static graph_value *lower_matmul(mil_operation *op)
{
    graph_value *x = mil_input(op, "x");
    graph_value *y = mil_input(op, "y");
    ingot_type type = type_is_float(x->type) || type_is_float(y->type) ? INGOT_F32 : INGOT_I64;

    x = graph_cast(op->graph, x, type);
    y = graph_cast(op->graph, y, type);
    return graph_matmul(op->graph, x, mil_flag(op, "transpose_x", false), y,
                        mil_flag(op, "transpose_y", false));
}

static graph_value *lower_einsum(mil_operation *op)
{
    pb_bytes equation = mil_text(op, "equation");

    return graph_einsum(op->graph, graph_text(op->graph, equation.data, equation.size),
                        mil_inputs(op, "values"));
}

static graph_value *lower_attention(mil_operation *op)
{
    graph_attention attention = {.query = mil_input(op, "query"),
                                 .key = mil_input(op, "key"),
                                 .value = mil_input(op, "value")};
    graph_value *mask = mil_optional(op, "attn_mask");

    if (mask && mask->type == INGOT_BOOL)
        attention.allowed = mask;
    else
        attention.bias = mask;
    return graph_attend(op->graph, &attention);
}

const mil_lowering matmul_operations[] = {
    {"einsum", lower_einsum, OP_NONE},
    {"linear", lower_linear, OP_NONE},
    {"matmul", lower_matmul, OP_NONE},
    {"scaled_dot_product_attention", lower_attention, OP_NONE},
    {NULL, NULL, OP_NONE},
};
