/* Linear algebra beyond the matrix product. */
#include "formats/graph/composites/layers.h"
#include "formats/onnx/node.h"
#include "formats/onnx/schema.h"

static graph_value *lower_einsum(onnx_node *node)
{
    pb_bytes equation = pb_find(onnx_attribute(node, "equation"), ATTRIBUTE_STRING).bytes;

    for (size_t i = 0; i < node->input_count; i++)
        onnx_rank(node, onnx_input(node, i));
    return graph_einsum(node->graph, graph_text(node->graph, equation.data, equation.size),
                        (value_list){node->inputs, node->input_count});
}

const onnx_lowering onnx_algebra_lowerings[] = {
    {"Det", onnx_lower_as_it_is, OP_DETERMINANT, WIDENED},
    {"Einsum", lower_einsum, OP_NONE, WIDENED},
    {NULL, NULL, OP_NONE, AS_GIVEN},
};
