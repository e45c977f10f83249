/* Functions of an int8 or a uint8, as lookup tables. */
#include "formats/graph/composites/quantized.h"
#include "formats/graph/rewrite.h"
#include "formats/tflite/quantized/quantized.h"
#include "formats/tflite/subgraph.h"

enum { BYTE_VALUES = 256, SIGN_BIT = 0x80 };

static graph_value *counting_table(model_graph *graph, ingot_type type, unsigned flipped_bits)
{
    graph_value *table =
        graph_constant(graph, type, &(tensor_shape){1, {BYTE_VALUES}}, LAYOUT_ROWS);
    uint8_t *entries = table->block;

    for (unsigned i = 0; entries && i < BYTE_VALUES; i++)
        entries[i] = (uint8_t)(i ^ flipped_bits);
    return table;
}

graph_value *quantized_all_values(model_graph *graph, ingot_type type)
{
    return counting_table(graph, type, 0);
}

static bool changes_nothing(const graph_value *table, ingot_type type)
{
    const uint8_t *entries = table->data;
    bool is_same = table->is_constant && table->type == type;

    for (unsigned i = 0; is_same && i < BYTE_VALUES; i++)
        is_same = entries[i] == i;
    return is_same;
}

graph_value *quantized_lookup(model_graph *graph, graph_value *x, graph_value *table)
{
    const graph_node *earlier = graph_made_by(x, OP_LOOKUP);

    if (earlier) {
        table = graph_binary(graph, OP_LOOKUP, earlier->inputs[1], table);
        x = earlier->inputs[0];
    }
    return changes_nothing(table, x->type) ? x : graph_binary(graph, OP_LOOKUP, x, table);
}

graph_value *quantized_flip(model_graph *graph, graph_value *x)
{
    ingot_type type = x->type == INGOT_U8 ? INGOT_I8 : INGOT_U8;

    return quantized_lookup(graph, x, counting_table(graph, type, SIGN_BIT));
}

/* Unlike tflite_optional, it leaves it to the lowering to ask for the input. */
static graph_value *peek_input(const tflite_node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index] : NULL;
}

static bool is_table_index(const tflite_node *node, size_t index)
{
    const graph_value *x = node->inputs[index];
    const graph_value *other = peek_input(node, 1 - index);

    if (!x || x->is_constant || (x->type != INGOT_I8 && x->type != INGOT_U8) ||
        tflite_input_tensor(node, index)->quantization.count != 1)
        return false;
    return !other || (other->is_constant && graph_has_one_element(other) &&
                      other->shape.rank <= x->shape.rank);
}

/* The lowering comes here again with constants alone, and then goes on to compute. */
graph_value *quantized_tabulate(tflite_node *node)
{
    const tflite_tensor *y = tflite_output_tensor(node, 0);

    if (node->input_count > 2 || ingot_type_bits(y->type) != 8 || y->quantization.count > 1)
        return NULL;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!is_table_index(node, i))
            continue;

        graph_value *inputs[] = {node->inputs[0], peek_input(node, 1)};
        tflite_node everywhere = *node;
        everywhere.inputs = inputs;
        inputs[i] = quantized_all_values(node->graph, node->inputs[i]->type);
        tflite_lower(&everywhere);
        if (node->graph->status != INGOT_OK)
            return &node->graph->broken;

        graph_value *size = GRAPH_INTEGERS(node->graph, BYTE_VALUES);
        graph_value *table = graph_reshape(node->graph, everywhere.outputs[0], size);
        return quantized_lookup(node->graph, node->inputs[i], table);
    }
    return NULL;
}
