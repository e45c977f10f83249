/* Joins the dense layers that give attention its queries, keys and values from one input. */
#include "tools/convert/passes/passes.h"

typedef struct {
    const graph_node *layers[ATTENTION_MASKS];
    size_t parts[ATTENTION_MASKS]; /* the input of attention that each gives */
    size_t count;
} projection_list;

static int64_t channels_of(const graph_node *layer)
{
    return layer->inputs[LAYER_WEIGHTS]->shape.dims[0];
}

/* The plain layer that serves this input alone, or NULL. Shared weights would be copied. */
static const graph_node *projection_of(const graph_node *attention, size_t part)
{
    const graph_node *layer = graph_made_by(attention->inputs[part], OP_DENSE);

    if (!layer || !attention->attributes.of_attention.parts[part].heads ||
        layer->depth != attention->depth || layer->outputs->uses != 1 ||
        layer->outputs->shape.rank != 3 || layer->input_count > LAYER_RESIDUAL ||
        layer->attributes.of_dense.activation != OP_NONE)
        return NULL;

    const graph_value *weights = layer->inputs[LAYER_WEIGHTS];
    const graph_value *bias = graph_node_input(layer, LAYER_BIAS);
    return weights->is_constant && weights->uses == 1 && weights->type == INGOT_F32 &&
                   channels_of(layer) <= INT32_MAX / ATTENTION_MASKS &&
                   (!bias || (bias->is_constant && bias->shape.rank == 1))
               ? layer
               : NULL;
}

static bool have_one_input(const graph_node *a, const graph_node *b)
{
    return a && b && a->inputs[LAYER_X] == b->inputs[LAYER_X] &&
           a->inputs[LAYER_WEIGHTS]->shape.dims[1] == b->inputs[LAYER_WEIGHTS]->shape.dims[1];
}

/* Those that share the keys' input. */
static projection_list find_projections(const graph_node *attention)
{
    const graph_node *keys = projection_of(attention, ATTENTION_KEY);
    projection_list found = {.count = 0};

    for (size_t part = 0; part < ATTENTION_MASKS; part++) {
        const graph_node *layer = projection_of(attention, part);
        if (have_one_input(layer, keys)) {
            found.layers[found.count] = layer;
            found.parts[found.count++] = part;
        }
    }
    return found;
}

static graph_value *bias_or_zeros(model_graph *graph, const graph_node *layer)
{
    graph_value *bias = graph_node_input(layer, LAYER_BIAS);

    if (bias)
        return bias;
    return graph_fold(graph,
                      graph_fill(graph, INGOT_F32, 0, GRAPH_INTEGERS(graph, channels_of(layer))));
}

static graph_value *stacked(model_graph *graph, graph_value *const *constants, size_t count)
{
    return graph_fold(graph, graph_add(graph, OP_CONCAT, NULL, constants, count));
}

static graph_value *join_layers(model_graph *graph, const projection_list *found)
{
    graph_value *weights[ATTENTION_MASKS];
    graph_value *biases[ATTENTION_MASKS];

    graph->origin = found->layers[0]->name;
    for (size_t i = 0; i < found->count; i++) {
        weights[i] = found->layers[i]->inputs[LAYER_WEIGHTS];
        biases[i] = bias_or_zeros(graph, found->layers[i]);
    }

    graph_value *all_weights = stacked(graph, weights, found->count);
    graph_value *all_biases = stacked(graph, biases, found->count);
    return GRAPH_ADD(graph, OP_DENSE, NULL, found->layers[0]->inputs[LAYER_X], all_weights,
                     all_biases);
}

static graph_value *join_attention_inputs(model_graph *graph, graph_node *node)
{
    if (node->code != OP_ATTENTION)
        return NULL;

    projection_list found = find_projections(node);
    if (found.count < 2)
        return NULL;

    node_draft attention = graph_draft(node);
    graph_value *joined = join_layers(graph, &found);
    int32_t first = 0;

    for (size_t i = 0; i < found.count; i++) {
        attention.inputs[found.parts[i]] = joined;
        attention.attributes.of_attention.parts[found.parts[i]].first += first;
        first += (int32_t)channels_of(found.layers[i]);
    }
    graph->origin = node->name;
    return graph_add_draft(graph, &attention);
}

PASS_OF_RULE(join_projections, join_attention_inputs)
