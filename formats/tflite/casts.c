/* What happens around a lowering; see operand_casts. */
#include "formats/graph/rewrite.h"
#include "formats/tflite/subgraph.h"

/* Early hybrid models declare the signed weights under a float input as u8. */
static graph_value *real_input(tflite_node *node, size_t index)
{
    tflite_tensor tensor = *tflite_input_tensor(node, index);
    graph_value *x = node->inputs[index];

    if (x->type == INGOT_U8 && x->is_constant && !tflite_zero_point(&tensor) &&
        tflite_input_tensor(node, 0)->type == INGOT_F32) {
        tensor.type = INGOT_I8;
        x = graph_fold(node->graph, graph_cast(node->graph, x, INGOT_I8));
    }
    return tflite_dequantize(node->graph, x, &tensor);
}

static void widen_inputs(tflite_node *node)
{
    for (size_t i = 0; i < node->input_count; i++) {
        if (tflite_input_tensor(node, i)->quantization.count)
            node->inputs[i] = real_input(node, i);
        else if (node->inputs[i])
            node->inputs[i] = graph_widen(node->graph, node->inputs[i]);
    }
}

/* TFLite computes sizes in i32, and the graph follows them in i64 alone. */
static void widen_sizes(tflite_node *node)
{
    bool moves_sizes = false;

    for (size_t i = 0; i < node->input_count; i++)
        moves_sizes |= node->inputs[i] && node->inputs[i]->unrounded;
    if (!moves_sizes || tflite_output_tensor(node, 0)->type != INGOT_I32)
        return;
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->type == INGOT_I32)
            node->inputs[i] = graph_widen(node->graph, node->inputs[i]);
}

static graph_value *narrow_output(model_graph *graph, graph_value *y, const tflite_tensor *tensor)
{
    if (tensor->quantization.count && y->type == INGOT_F32)
        return tflite_quantize(graph, y, tensor);
    if (type_is_float(y->type) != type_is_float(tensor->type))
        return y; /* which is refused */

    graph_value *narrow = graph_narrow(graph, y, tensor->type);
    if (graph->status == INGOT_OK && y->type == INGOT_I64 && narrow->type == INGOT_I32 && y->data &&
        !y->is_constant)
        narrow->unrounded = y;
    return narrow;
}

bool tflite_apply(tflite_node *node, const tflite_lowering *lowering)
{
    node->code = lowering->code;
    if (lowering->casts == OPERANDS_WIDENED)
        widen_inputs(node);
    if (lowering->casts == OPERANDS_MOVED)
        widen_sizes(node);
    node->outputs[0] = lowering->lower(node);
    for (size_t i = 0; i < node->output_count && node->outputs[i]; i++) {
        graph_value **y = &node->outputs[i];
        bool is_size = lowering->casts == OPERANDS_MOVED && (*y)->type == INGOT_I64;
        if (lowering->casts == OPERANDS_WIDENED || is_size)
            *y = narrow_output(node->graph, *y, tflite_output_tensor(node, i));
    }
    return node->outputs[0] != NULL;
}
