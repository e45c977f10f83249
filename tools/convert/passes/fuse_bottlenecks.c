/* Joins a depthwise convolution with the pointwise ones before and after it. */
#include "runtime/ops/layers/depthwise_conv.h"
#include "tools/convert/passes/passes.h"

enum {
    MOST_DEPTH = 1024,   /* a bottleneck's products are not cut along the depth */
    LEAST_ROWS = 12,     /* of an image that threads can share by bands */
    TALL_CHANNELS = 640, /* where its height is free, a guess: one with more is seldom so tall */
};

typedef struct {
    bottleneck_attributes attributes;
    graph_value *inputs[BOTTLENECK_INPUT_COUNT];
} bottleneck_draft;

static bool is_pointwise(const graph_node *node)
{
    if (!node || node->code != OP_CONV)
        return false;

    const graph_value *weights = node->inputs[LAYER_WEIGHTS];
    const window_attributes *window = &node->attributes.of_conv.window;
    if (weights->type != INGOT_F32 || weights->layout != LAYOUT_PANELS ||
        weights->shape.rank != 5 || weights->shape.dims[0] != 1 || weights->shape.dims[4] < 1 ||
        weights->shape.dims[4] > MOST_DEPTH)
        return false;
    for (int i = 0; i < 2; i++)
        if (weights->shape.dims[2 + i] != 1 || window->strides[i] != 1 || window->before[i] ||
            window->after[i])
            return false;
    return true;
}

/* False unless the node is a depthwise layer that suits, or a bottleneck with no projection yet. */
static bool draft_bottleneck(const graph_node *node, bottleneck_draft *draft)
{
    if (!node || (node->code != OP_DEPTHWISE_CONV && node->code != OP_BOTTLENECK))
        return false;
    *draft = (bottleneck_draft){.attributes.depthwise = node->attributes.of_depthwise_conv};
    if (node->code == OP_BOTTLENECK)
        draft->attributes = node->attributes.of_bottleneck;
    graph_copy_inputs(node, draft->inputs, BOTTLENECK_INPUT_COUNT);

    const window_attributes *window = &draft->attributes.depthwise.window;
    const tensor_shape *filters = &draft->inputs[BOTTLENECK_FILTERS]->shape;
    return !draft->inputs[BOTTLENECK_PROJECT] && filters->rank == 3 && shape_is_known(filters) &&
           filters->dims[0] <= DEPTHWISE_MOST_ROWS && window->dilations[0] == 1 &&
           window->dilations[1] == 1 && depthwise_is_common(filters->dims[1], window->strides[1]);
}

static graph_value *add_bottleneck(model_graph *graph, const bottleneck_draft *draft)
{
    return graph_add(graph, OP_BOTTLENECK, &draft->attributes, draft->inputs,
                     BOTTLENECK_INPUT_COUNT);
}

static graph_value *join_expansion(model_graph *graph, const graph_node *depthwise)
{
    const graph_node *expand = graph_sole_source(graph, depthwise->inputs[LAYER_X]);
    bottleneck_draft draft;

    if (!is_pointwise(expand) || graph_node_input(expand, LAYER_RESIDUAL) ||
        !draft_bottleneck(depthwise, &draft))
        return NULL;
    draft.attributes.expand = expand->attributes.of_conv.epilogue;
    draft.inputs[BOTTLENECK_X] = expand->inputs[LAYER_X];
    draft.inputs[BOTTLENECK_EXPAND] = expand->inputs[LAYER_WEIGHTS];
    draft.inputs[BOTTLENECK_EXPAND_BIAS] = graph_node_input(expand, LAYER_BIAS);
    return add_bottleneck(graph, &draft);
}

static bool is_tall(const tensor_shape *image)
{
    if (image->rank != 4)
        return false;
    return image->dims[1] < 0 ? image->dims[3] <= TALL_CHANNELS : image->dims[1] >= LEAST_ROWS;
}

/* With a projection, threads share rows and not channels, and a small image has too few. */
static graph_value *join_projection(model_graph *graph, const graph_node *project)
{
    const graph_value *filtered = project->inputs[LAYER_X];
    const graph_node *source = graph_sole_source(graph, filtered);
    bottleneck_draft draft;

    if (!is_tall(&filtered->shape) || !draft_bottleneck(source, &draft))
        return NULL;
    draft.attributes.project = project->attributes.of_conv.epilogue;
    draft.inputs[BOTTLENECK_PROJECT] = project->inputs[LAYER_WEIGHTS];
    draft.inputs[BOTTLENECK_PROJECT_BIAS] = graph_node_input(project, LAYER_BIAS);
    draft.inputs[BOTTLENECK_RESIDUAL] = graph_node_input(project, LAYER_RESIDUAL);
    graph->origin = source->name;
    return add_bottleneck(graph, &draft);
}

graph_value *fuse_bottlenecks(model_graph *graph, graph_node *node)
{
    if (node->code == OP_DEPTHWISE_CONV)
        return join_expansion(graph, node);
    return is_pointwise(node) ? join_projection(graph, node) : NULL;
}
