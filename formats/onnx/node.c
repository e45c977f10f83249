#include "formats/onnx/node.h"

/* Maps the order of u64 onto that of i64, and back. */
static graph_value *flip_top_bit(model_graph *graph, graph_value *x)
{
    return graph_with_number(graph, OP_ADD, x, (double)INT64_MIN);
}

static bool flips_order(input_casts casts, ingot_type type)
{
    return (casts == ORDERED || casts == COMPARED) && type == INGOT_U64;
}

static graph_value *cast_input(onnx_node *node, input_casts casts, graph_value *x, bool is_first)
{
    model_graph *graph = node->graph;

    if (x->container.flags && casts != CONTAINERS)
        return GRAPH_FAIL(graph, INGOT_BAD_MODEL,
                          "it takes tensors, not sequences or optional values");
    if (casts == AS_GIVEN || casts == CONTAINERS || casts == RESHAPED)
        return x;
    if (casts == UNPACKED)
        return graph_unpacked(graph, x);
    if (casts == AS_FLOATS && (is_first || type_is_float(x->type)))
        return onnx_as_real(node, x, onnx_real_type(node->result_type));
    if ((casts == ROUNDED || casts == COMPARED) && x->unrounded)
        return graph_cast(graph, x, INGOT_F32);
    if (flips_order(casts, x->type))
        return flip_top_bit(graph, graph_widen(graph, x));
    return graph_widen(graph, x);
}

void onnx_lower(onnx_node *node, const onnx_lowering *lowering)
{
    model_graph *graph = node->graph;

    node->code = lowering->code;
    if (lowering->casts != AS_GIVEN && lowering->casts != CONTAINERS)
        node->result_type = onnx_input(node, 0)->type;

    bool moves_unrounded = (lowering->casts == RESHAPED || lowering->casts == UNPACKED) &&
                           onnx_input(node, 0)->unrounded;
    for (size_t i = 0; i < node->input_count; i++) {
        graph_value *x = node->inputs[i];
        if (x && moves_unrounded && x->type == node->result_type && !x->container.flags)
            x = graph_widen(graph, x);
        node->inputs[i] = x ? cast_input(node, lowering->casts, x, i == 0) : NULL;
    }

    ingot_type wide = node->result_type ? onnx_input(node, 0)->type : INGOT_NO_TYPE;
    node->outputs[0] = lowering->lower(node);
    for (size_t i = 0; i < node->output_count && node->result_type; i++) {
        graph_value *y = node->outputs[i];
        if (!y || y->type != wide || (lowering->casts == RESHAPED && !moves_unrounded))
            continue;
        if (flips_order(lowering->casts, node->result_type))
            y = flip_top_bit(graph, y);
        node->outputs[i] = graph_narrow(graph, y, node->result_type);
    }
}

graph_value *onnx_lower_as_it_is(onnx_node *node)
{
    size_t count = op_signature_of(node->code)->fewest_inputs;

    for (size_t i = 0; i < count; i++)
        onnx_input(node, i);
    return graph_add(node->graph, node->code, NULL, node->inputs,
                     size_min(count, node->input_count));
}

graph_value *onnx_optional(const onnx_node *node, size_t index)
{
    if (index >= node->input_count)
        return NULL;
    node->read_inputs[index] = true;
    return node->inputs[index];
}

graph_value *onnx_input(onnx_node *node, size_t index)
{
    graph_value *x = onnx_optional(node, index);

    return x ? x : ONNX_INVALID(node, "input %zu is missing", index);
}

value_list onnx_inputs_from(onnx_node *node, size_t first)
{
    if (first >= node->input_count)
        return (value_list){0};
    for (size_t i = first; i < node->input_count; i++)
        node->inputs[i] = onnx_input(node, i);
    return (value_list){node->inputs + first, node->input_count - first};
}

ingot_type onnx_real_type(ingot_type type)
{
    return type != INGOT_F32 && ingot_type_bits(type) >= 32 ? INGOT_F64 : INGOT_F32;
}

graph_value *onnx_as_real(onnx_node *node, graph_value *x, ingot_type type)
{
    return graph_cast(node->graph, x->unrounded ? x->unrounded : x, type);
}

graph_value *onnx_as_f32(onnx_node *node, graph_value *x)
{
    if (x->type == INGOT_F64)
        return ONNX_UNSUPPORTED(node, "f64 is not supported");
    return onnx_as_real(node, x, INGOT_F32);
}

graph_value *onnx_in_precision(onnx_node *node, graph_value *x, const char *attribute)
{
    bool wants_f64 =
        onnx_int(node, attribute, 0) && onnx_type(node, attribute, INGOT_F32) == INGOT_F64;

    return onnx_as_real(node, x, wants_f64 ? INGOT_F64 : onnx_real_type(x->type));
}

int onnx_rank(onnx_node *node, const graph_value *x)
{
    if (x->shape.rank != RANK_UNKNOWN)
        return x->shape.rank;
    (void)ONNX_UNSUPPORTED(node, "the rank of its input must be known while converting");
    return 0;
}

graph_value *onnx_take_outputs(onnx_node *node, graph_value *values)
{
    for (size_t i = 0; values && i < node->output_count; i++)
        node->outputs[i] = &values[i];
    return values ? values : &node->graph->broken;
}

void onnx_offer(onnx_node *node, size_t index, graph_value *y)
{
    if (index < node->output_count)
        node->outputs[index] = y;
}
