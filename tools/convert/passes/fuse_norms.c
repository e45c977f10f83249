/* Recognizes layer norm and RMS norm. */
#include "tools/convert/passes/passes.h"

/* The variance is mean(d * d) + epsilon, where `first` matches d, and `again` does once more. */
#define MEAN(x) P_VIA(mean_operand, NULL, x)
#define POWER(x, exponent) P_OP(OP_POWER, x, P_EQUALS(exponent))
#define VARIANCE(first, again, epsilon) \
    P_ADD(MEAN(P_EITHER(P_MUL(first, again), POWER(first, 2))), P_SCALAR(epsilon))
#define INVERSE_ROOT(x) P_EITHER(POWER(x, -0.5), P_DIV(P_EQUALS(1), P_OP(OP_SQRT, x)))

static bool is_last_axis(const graph_value *y, double axis)
{
    return axis == -1 || (y->shape.rank > 0 && axis == y->shape.rank - 1);
}

/* If y is the mean of x over its last axis, kept, returns x. */
static graph_value *mean_operand(graph_value *y, void *context)
{
    graph_value *reduced = y;
    graph_value *x = NULL;
    double factor = 1;
    double axis = 0;
    const graph_pattern *mean = P_OP(OP_REDUCE_MEAN, P_ANY(&x), P_SCALAR(&axis));
    const graph_pattern *sum = P_BIND(&reduced, P_OP(OP_REDUCE_SUM, P_ANY(&x), P_SCALAR(&axis)));

    (void)context;
    if (!graph_match(y, P_EITHER(mean, P_SCALED(&factor, sum))) ||
        !reduced->producer->attributes.of_reduce_mean.keep_axes || !is_last_axis(y, axis))
        return NULL;

    double count = x->shape.rank > 0 ? (double)x->shape.dims[x->shape.rank - 1] : 0;
    return reduced == y || is_near(factor * count, 1) ? x : NULL;
}

/* d / sqrt(variance). That is a layer norm if d is x - mean(x), and otherwise an RMS norm. */
static graph_value *fuse_norm(model_graph *graph, graph_value *y)
{
    graph_value *d = NULL;
    graph_value *x = NULL;
    double epsilon = 0;
    const graph_pattern *variance = VARIANCE(P_SAME(&d), P_SAME(&d), &epsilon);
    const graph_pattern *root = P_EITHER(P_OP(OP_SQRT, variance), POWER(variance, 0.5));

    if (!graph_match(y, P_EITHER(P_DIV(P_ANY(&d), root), P_MUL(P_ANY(&d), INVERSE_ROOT(variance)))))
        return NULL;

    layer_norm_attributes attributes = {-1, (float)epsilon};
    if (graph_match(d, P_SUB(P_ANY(&x), MEAN(P_SAME(&x)))))
        return GRAPH_ADD(graph, OP_LAYER_NORM, &attributes, x);
    return GRAPH_ADD(graph, OP_RMS_NORM, &attributes, d);
}

/* A constant with one element for each along the last axis of x. */
static bool is_parameter_for(const graph_value *vector, const graph_value *x)
{
    const tensor_shape *row = &vector->shape;

    return vector->is_constant && row->rank >= 1 && row->rank <= x->shape.rank &&
           shape_product(row, 0, row->rank - 1) == 1 &&
           row->dims[row->rank - 1] == x->shape.dims[x->shape.rank - 1];
}

static graph_value *as_vector(model_graph *graph, graph_value *parameter)
{
    return graph_fold(graph, graph_with_rank(graph, parameter, 1));
}

/* Takes a following product, or sum, with a vector as a norm's scale, or bias. */
static graph_value *fuse_norm_parameter(model_graph *graph, const graph_node *node)
{
    graph_value *y = NULL;
    graph_value *vector = NULL;
    size_t slot = node->code == OP_MULTIPLY ? 1 : 2;
    const graph_pattern *norm = P_EITHER(P_OP(OP_LAYER_NORM, NULL), P_OP(OP_RMS_NORM, NULL));

    if (!graph_match(node->outputs,
                     P_OP(node->code, P_SOLE(P_BIND(&y, norm)), P_CONSTANT(&vector))) ||
        y->producer->input_count > slot || !is_parameter_for(vector, y) ||
        !is_last_axis(y, y->producer->attributes.of_layer_norm.axis))
        return NULL;
    graph->origin = y->producer->name;
    return graph_add_with(graph, y->producer, slot, as_vector(graph, vector));
}

/* (bias - mean(x) gain) + x gain, where the gain is scale / sqrt(variance). TensorFlow writes a
 * layer norm so. */
static graph_value *fuse_distributed_norm(model_graph *graph, graph_value *y)
{
    struct {
        graph_value *x, *mean, *d, *gain, *scale, *bias;
    } v = {0};
    double epsilon = 0;
    const graph_pattern *mean = P_BIND(&v.mean, MEAN(P_ANY(&v.x)));
    const graph_pattern *d = P_BIND(&v.d, P_SUB(P_SAME(&v.x), P_SAME(&v.mean)));
    const graph_pattern *variance = VARIANCE(d, P_SAME(&v.d), &epsilon);
    const graph_pattern *gain = P_BIND(&v.gain, P_MUL(INVERSE_ROOT(variance), P_ANY(&v.scale)));
    const graph_pattern *shift = P_SUB(P_ANY(&v.bias), P_MUL(mean, gain));

    if (!graph_match(y, P_ADD(shift, P_MUL(P_SAME(&v.x), P_SAME(&v.gain)))) ||
        !is_parameter_for(v.scale, v.x) || !is_parameter_for(v.bias, v.x))
        return NULL;
    return GRAPH_ADD(graph, OP_LAYER_NORM, (&(layer_norm_attributes){-1, (float)epsilon}), v.x,
                     as_vector(graph, v.scale), as_vector(graph, v.bias));
}

graph_value *fuse_norms(model_graph *graph, const graph_node *node)
{
    if (node->code != OP_ADD && node->code != OP_MULTIPLY && node->code != OP_DIVIDE)
        return NULL;

    graph_value *norm =
        (node->code == OP_ADD ? fuse_distributed_norm : fuse_norm)(graph, node->outputs);
    return norm || node->code == OP_DIVIDE ? norm : fuse_norm_parameter(graph, node);
}
