/* Constants, shapes, and operators that only move elements. */
#include "formats/graph/composites/movement.h"
#include "formats/onnx/node.h"
#include "formats/source/inventory.h"

static graph_value *lower_constant(onnx_node *node)
{
    static const char *const forms[] = {"value",     "value_float", "value_floats",
                                        "value_int", "value_ints",  "sparse_value"};

    if (onnx_has(node, "value_string") || onnx_has(node, "value_strings"))
        return ONNX_UNSUPPORTED(node, "string tensors are not supported");
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (onnx_has(node, forms[i]))
            return graph_count_parameters(
                node->graph, onnx_attribute_value(node, onnx_attribute(node, forms[i])));
    return ONNX_INVALID(node, "it has no value");
}

static graph_value *lower_constant_of_shape(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *value = onnx_has(node, "value")
                             ? onnx_attribute_value(node, onnx_attribute(node, "value"))
                             : graph_number(graph, INGOT_F32, 0);
    graph_value *scalar = graph_as_scalar(graph, graph_unpacked(graph, value));

    return graph_cast(graph, graph_binary(graph, OP_EXPAND, scalar, onnx_input(node, 0)),
                      value->type);
}

static graph_value *lower_identity(onnx_node *node)
{
    return onnx_input(node, 0);
}

static graph_value *lower_dropout(onnx_node *node)
{
    model_graph *graph = node->graph;
    graph_value *x = onnx_input(node, 0);
    graph_value *is_training = node->opset < 7 ? NULL : onnx_optional(node, 2);
    bool drops = node->opset < 7
                     ? !onnx_int(node, "is_test", 1) && onnx_float(node, "ratio", 0.5f) != 0
                     : is_training && !graph_holds(is_training, 0) &&
                           !graph_holds(onnx_optional(node, 1), 0);

    if (drops)
        return ONNX_UNSUPPORTED(node, "training mode is supported only with a constant ratio of 0");
    if (node->output_count > 1) {
        graph_value *kept = graph_number(graph, node->opset < 10 ? x->type : INGOT_BOOL, 1);
        node->outputs[1] = graph_binary(graph, OP_EXPAND, kept, graph_unary(graph, OP_SHAPE, x));
    }
    return x;
}

static graph_value *lower_shape(onnx_node *node)
{
    return graph_sizes(node->graph, onnx_input(node, 0), onnx_int(node, "start", 0),
                       onnx_int(node, "end", INT64_MAX));
}

static graph_value *lower_size(onnx_node *node)
{
    graph_value *sizes = graph_unary(node->graph, OP_SHAPE, onnx_input(node, 0));

    return graph_reduce(node->graph, OP_REDUCE_PRODUCT, sizes, NULL, false);
}

static graph_value *lower_reshape(onnx_node *node)
{
    reshape_attributes attributes = {onnx_int(node, "allowzero", 0) != 0};
    graph_value *x = onnx_input(node, 0);

    return GRAPH_ADD(node->graph, OP_RESHAPE, &attributes, x, onnx_list(node, "shape", 1));
}

static graph_value *lower_flatten(onnx_node *node)
{
    return graph_flatten(node->graph, onnx_input(node, 0), onnx_int32(node, "axis", 1));
}

static graph_value *lower_with_axes(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);

    return GRAPH_ADD(node->graph, node->code, NULL, x, onnx_list(node, "axes", 1));
}

static graph_value *lower_transpose(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    int32_t order[INGOT_MAX_RANK] = {0};
    bool is_given = onnx_has(node, "perm");
    transpose_attributes attributes = {
        .rank =
            is_given ? (int)onnx_int32s(node, "perm", order, INGOT_MAX_RANK) : onnx_rank(node, x)};

    for (int axis = 0; axis < attributes.rank; axis++) {
        int32_t source = is_given ? order[axis] : attributes.rank - 1 - axis;
        attributes.order[axis] = source < 0 || source >= INGOT_MAX_RANK ? 255 : (uint8_t)source;
    }
    return GRAPH_ADD(node->graph, OP_TRANSPOSE, &attributes, x);
}

static graph_value *lower_concat(onnx_node *node)
{
    axis_attributes attributes = {onnx_int32(node, "axis", 1)};
    value_list parts = onnx_inputs_from(node, 0);

    return graph_add(node->graph, OP_CONCAT, &attributes, parts.items, parts.count);
}

static graph_value *lower_split(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    graph_value *sizes = onnx_list(node, "split", 1);

    if (onnx_int(node, "num_outputs", (int64_t)node->output_count) != (int64_t)node->output_count)
        return ONNX_INVALID(node, "num_outputs is not the number of its outputs");
    return graph_split(node->graph, x, onnx_int32(node, "axis", 0), sizes, node->outputs,
                       node->output_count);
}

static graph_value *lower_slice(onnx_node *node)
{
    graph_value *x = onnx_input(node, 0);
    graph_value *starts = onnx_list(node, "starts", 1);
    graph_value *ends = onnx_list(node, "ends", 2);
    graph_value *axes = onnx_list(node, "axes", 3);

    return GRAPH_ADD(node->graph, OP_SLICE, NULL, x, starts, ends, axes,
                     onnx_list(node, "steps", 4));
}

static graph_value *lower_pad(onnx_node *node)
{
    static const char *const modes[PAD_MODE_COUNT + 1] = {[PAD_CONSTANT] = "constant",
                                                          [PAD_EDGE] = "edge",
                                                          [PAD_REFLECT] = "reflect",
                                                          [PAD_WRAP] = "wrap"};
    pad_attributes attributes = {onnx_choice(node, "mode", modes)};
    graph_value *x = onnx_input(node, 0);
    graph_value *amounts = onnx_list(node, "pads", 1);
    graph_value *value = onnx_optional(node, 2);

    if (!value && onnx_has(node, "value"))
        value = graph_number(node->graph, x->type, onnx_float(node, "value", 0));
    return GRAPH_ADD(node->graph, OP_PAD, &attributes, x, amounts, value,
                     onnx_list(node, "axes", 3));
}

const onnx_lowering onnx_movement_lowerings[] = {
    {"Concat", lower_concat, OP_NONE, UNPACKED},
    {"Constant", lower_constant, OP_NONE, AS_GIVEN},
    {"ConstantOfShape", lower_constant_of_shape, OP_NONE, AS_GIVEN},
    {"Dropout", lower_dropout, OP_NONE, AS_GIVEN},
    {"Expand", onnx_lower_as_it_is, OP_EXPAND, AS_GIVEN},
    {"Flatten", lower_flatten, OP_NONE, RESHAPED},
    {"Identity", lower_identity, OP_NONE, CONTAINERS},
    {"Pad", lower_pad, OP_NONE, UNPACKED},
    {"Range", onnx_lower_as_it_is, OP_RANGE, WIDENED},
    {"Reshape", lower_reshape, OP_NONE, RESHAPED},
    {"Shape", lower_shape, OP_NONE, AS_GIVEN},
    {"Size", lower_size, OP_NONE, AS_GIVEN},
    {"Slice", lower_slice, OP_NONE, UNPACKED},
    {"Split", lower_split, OP_NONE, AS_GIVEN},
    {"Squeeze", lower_with_axes, OP_SQUEEZE, RESHAPED},
    {"Transpose", lower_transpose, OP_NONE, UNPACKED},
    {"Unsqueeze", lower_with_axes, OP_UNSQUEEZE, RESHAPED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
