#include "tools/convert/passes/fuse_norms.h"

#include "tools/convert/passes/passes.h"
#include "tools/convert/passes/scalars.h"

static bool is_last_axis(const graph_value *y, double axis)
{
    return axis == -1 || (y->shape.rank > 0 && axis == y->shape.rank - 1);
}

/* If y is the mean of x over its last axis, kept, returns x. */
static graph_value *without_last_mean(const graph_value *y)
{
    double factor = 1;
    const graph_node *sum = graph_made_by(without_factor(y, &factor), OP_REDUCE_SUM);
    const graph_node *mean = sum ? sum : graph_made_by(y, OP_REDUCE_MEAN);
    double axis = 0;

    if (!mean || !mean->attributes.of_reduce_mean.keep_axes ||
        !graph_is_number(graph_node_input(mean, 1), &axis) || !is_last_axis(y, axis))
        return NULL;

    const tensor_shape *x = &mean->inputs[0]->shape;
    return !sum || (x->rank > 0 && is_near(factor * (double)x->dims[x->rank - 1], 1))
               ? mean->inputs[0]
               : NULL;
}

static bool is_square_of(const graph_value *square, const graph_value *x)
{
    const graph_node *product = graph_made_by(square, OP_MULTIPLY);
    double exponent = 0;

    return (product && product->inputs[0] == x && product->inputs[1] == x) ||
           (without_number(square, OP_POWER, &exponent) == x && exponent == 2);
}

/* If y is the square root of x, or with `is_inverse` one over that, returns x. */
static graph_value *without_root(const graph_value *y, bool is_inverse)
{
    const graph_node *quotient = is_inverse ? graph_made_by(y, OP_DIVIDE) : NULL;
    double number = 0;
    graph_value *x = without_number(y, OP_POWER, &number);

    if (x)
        return number == (is_inverse ? -0.5 : 0.5) ? x : NULL;
    if (is_inverse &&
        !(quotient && is_scalar_for(quotient->inputs[0], quotient->inputs[1], &number) &&
          number == 1))
        return NULL;

    return graph_operand(is_inverse ? quotient->inputs[1] : y, OP_SQRT, 0);
}

/* d / sqrt(mean(d * d) + epsilon), where d is the input at `side`. That is a layer norm if d is
 * x - mean(x), and otherwise an RMS norm. */
static graph_value *fuse_norm(model_graph *graph, const graph_node *node, size_t side)
{
    graph_value *offset = node->inputs[side];
    const graph_node *centering = graph_made_by(offset, OP_SUBTRACT);
    const graph_value *square = without_root(node->inputs[1 - side], node->code == OP_MULTIPLY);
    double epsilon = 0;

    if (!is_square_of(without_last_mean(without_number(square, OP_ADD, &epsilon)), offset))
        return NULL;

    layer_norm_attributes attributes = {-1, (float)epsilon};
    if (centering && without_last_mean(centering->inputs[1]) == centering->inputs[0])
        return GRAPH_ADD(graph, OP_LAYER_NORM, &attributes, centering->inputs[0]);
    return GRAPH_ADD(graph, OP_RMS_NORM, &attributes, offset);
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
static graph_value *fuse_norm_parameter(model_graph *graph, const graph_node *node, size_t side)
{
    const graph_value *y = node->inputs[side];
    const graph_node *norm =
        graph_made_by(y, OP_RMS_NORM) ? y->producer : graph_made_by(y, OP_LAYER_NORM);
    graph_value *vector = node->inputs[1 - side];
    size_t slot = node->code == OP_MULTIPLY ? 1 : 2;

    if (!norm || y->uses != 1 || norm->input_count > slot || !is_parameter_for(vector, y))
        return NULL;

    graph_value *inputs[] = {norm->inputs[0], graph_node_input(norm, 1), NULL};
    if (!is_last_axis(y, norm->attributes.of_layer_norm.axis))
        return NULL;
    inputs[slot] = as_vector(graph, vector);
    graph->origin = norm->name;
    return graph_add(graph, norm->code, &norm->attributes, inputs, COUNT_OF(inputs));
}

/* If y is a product with that factor, returns the other. */
static graph_value *cofactor(const graph_value *y, const graph_value *factor)
{
    const graph_node *product = graph_made_by(y, OP_MULTIPLY);

    for (size_t side = 0; product && side < 2; side++)
        if (product->inputs[side] == factor)
            return product->inputs[1 - side];
    return NULL;
}

/* Whether y is 1 / sqrt(mean((x - mean)^2) + epsilon). */
static bool is_inverse_spread(const graph_value *y, const graph_value *x, const graph_value *mean,
                              double *epsilon)
{
    const graph_value *square =
        without_last_mean(without_number(without_root(y, true), OP_ADD, epsilon));
    const graph_value *offset =
        square && square->producer ? graph_node_input(square->producer, 0) : NULL;
    const graph_node *centering = graph_made_by(offset, OP_SUBTRACT);

    return centering && is_square_of(square, offset) && centering->inputs[0] == x &&
           centering->inputs[1] == mean;
}

/* x gain + (bias - mean(x) gain), where the gain is the inverse spread times a scale. TensorFlow
 * writes a layer norm so. `side` is the input of the sum that has x. */
static graph_value *fuse_distributed_norm(model_graph *graph, const graph_node *sum, size_t side)
{
    const graph_node *scaling = graph_made_by(sum->inputs[side], OP_MULTIPLY);
    const graph_node *shift = graph_made_by(sum->inputs[1 - side], OP_SUBTRACT);

    for (size_t way = 0; scaling && shift && way < 4; way++) {
        graph_value *x = scaling->inputs[way % 2];
        const graph_node *gain = graph_made_by(scaling->inputs[1 - way % 2], OP_MULTIPLY);
        const graph_value *mean = gain ? cofactor(shift->inputs[1], gain->outputs) : NULL;
        double epsilon = 0;

        if (!x || !mean || without_last_mean(mean) != x ||
            !is_inverse_spread(gain->inputs[way / 2], x, mean, &epsilon))
            continue;

        graph_value *scale = gain->inputs[1 - way / 2];
        graph_value *bias = shift->inputs[0];
        if (is_parameter_for(scale, x) && is_parameter_for(bias, x))
            return GRAPH_ADD(graph, OP_LAYER_NORM, (&(layer_norm_attributes){-1, (float)epsilon}),
                             x, as_vector(graph, scale), as_vector(graph, bias));
    }
    return NULL;
}

graph_value *fuse_norms(model_graph *graph, graph_node *node)
{
    graph_value *fused = NULL;

    if (node->code == OP_DIVIDE)
        return fuse_norm(graph, node, 0);
    if (node->code != OP_MULTIPLY && node->code != OP_ADD)
        return NULL;
    for (size_t side = 0; side < 2 && !fused; side++) {
        fused = (node->code == OP_ADD ? fuse_distributed_norm : fuse_norm)(graph, node, side);
        fused = fused ? fused : fuse_norm_parameter(graph, node, side);
    }
    return fused;
}
