/* Operators on the bits of elements. */
#include "formats/onnx/node.h"

static graph_value *lower_bitwise_not(onnx_node *node)
{
    return graph_with_number(node->graph, OP_BIT_XOR, onnx_input(node, 0), -1);
}

static graph_value *lower_bit_shift(onnx_node *node)
{
    ingot_type type = node->result_type;
    bool goes_right = onnx_choice(node, "direction", (const char *[]){"LEFT", "RIGHT", NULL});

    if (!onnx_has(node, "direction"))
        return ONNX_INVALID(node, "direction is missing");
    if (type != INGOT_U8 && type != INGOT_U16 && type != INGOT_U32 && type != INGOT_U64)
        return ONNX_UNSUPPORTED(node, "only unsigned integers can be shifted");
    node->code = goes_right ? OP_SHIFT_RIGHT : OP_SHIFT_LEFT;
    return onnx_lower_as_it_is(node);
}

static graph_value *lower_bit_cast(onnx_node *node)
{
    cast_attributes to = {onnx_type(node, "to", INGOT_NO_TYPE)};

    return GRAPH_ADD(node->graph, OP_BIT_CAST, &to, onnx_input(node, 0));
}

const onnx_lowering onnx_bit_lowerings[] = {
    {"BitCast", lower_bit_cast, OP_NONE, AS_GIVEN},
    {"BitShift", lower_bit_shift, OP_NONE, WIDENED},
    {"BitwiseAnd", onnx_lower_as_it_is, OP_BIT_AND, WIDENED},
    {"BitwiseNot", lower_bitwise_not, OP_NONE, WIDENED},
    {"BitwiseOr", onnx_lower_as_it_is, OP_BIT_OR, WIDENED},
    {"BitwiseXor", onnx_lower_as_it_is, OP_BIT_XOR, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
