/* Finds an operator's lowering, and applies it. Each lower_*.c file has one table, which ends with
 * a NULL function. */
#include "formats/graph/missing.h"
#include "formats/graph/rewrite.h"
#include "formats/tflite/subgraph.h"

/* clang-format off */
#define TFLITE_TABLES(X) \
    X(elementwise) \
    X(layer) \
    X(shape) \
    X(movement) \
    X(image) \
    X(indexing) \
    X(reduction) \
    X(recurrent) \
    X(control) \
    X(custom) \
    X(detection)
/* clang-format on */

#define TFLITE_TABLE_DECLARATION(name) extern const tflite_lowering tflite_##name##_lowerings[];
TFLITE_TABLES(TFLITE_TABLE_DECLARATION)

#define TFLITE_TABLE(name) tflite_##name##_lowerings,
static const tflite_lowering *const lowering_tables[] = {TFLITE_TABLES(TFLITE_TABLE)};

static const tflite_lowering *row_for(const tflite_lowering *row, tflite_builtin builtin)
{
    while (row->lower && row->builtin != builtin)
        row++;
    return row->lower ? row : NULL;
}

static const tflite_lowering *general_lowering(const tflite_operator *op)
{
    const tflite_lowering *row = NULL;

    for (size_t i = 0; i < COUNT_OF(lowering_tables) && !row; i++)
        row = row_for(lowering_tables[i], op->builtin);
    return row;
}

static bool starts_quantized(tflite_tensors list)
{
    return list.count && list.items[0] && list.items[0]->quantization.count;
}

static const tflite_lowering *quantized_lowering(const tflite_operator *op)
{
    bool is_quantized = starts_quantized(op->inputs) || starts_quantized(op->outputs);

    return is_quantized ? row_for(tflite_quantized_lowerings, op->builtin) : NULL;
}

static bool is_supported(const tflite_importer *importer, const tflite_operator *op)
{
    if (op->builtin == BUILTIN_CUSTOM && !importer->options->allow_custom)
        return false;
    return general_lowering(op) || quantized_lowering(op);
}

void tflite_check_operators(const tflite_importer *importer)
{
    missing_list missing = {0};

    for (size_t i = 0; i < importer->model.subgraph_count; i++) {
        const tflite_subgraph *subgraph = &importer->model.subgraphs[i];
        for (size_t j = 0; j < subgraph->operator_count; j++) {
            const tflite_operator *op = &subgraph->operators[j];
            if (op->is_needed && !is_supported(importer, op))
                missing_add(importer->graph, &missing, op->kind);
        }
    }
    missing_refuse(importer->graph, &missing);
}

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

/* False if the lowering declines. */
static bool apply(tflite_node *node, const tflite_lowering *lowering)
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

void tflite_lower(tflite_node *node)
{
    const tflite_lowering *quantized = quantized_lowering(node->source);
    const tflite_lowering *general = general_lowering(node->source);

    if (quantized && apply(node, quantized))
        return;
    if (general)
        apply(node, general);
    else
        (void)TFLITE_UNSUPPORTED(node, "it is not supported on these types");
}
