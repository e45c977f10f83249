#include "tools/convert/passes/scalars.h"

#include <math.h>

#include "tools/convert/passes/passes.h"

bool is_near(double number, double expected)
{
    return fabs(number - expected) <= 1e-5 * fabs(expected);
}

bool is_scalar_for(const graph_value *value, const graph_value *partner, double *number)
{
    return graph_is_number(value, number) &&
           (value->shape.rank == 0 || value->shape.rank <= partner->shape.rank);
}

graph_value *without_number(const graph_value *y, op_code code, double *number)
{
    const graph_node *node = graph_made_by(y, code);

    if (!node)
        return NULL;
    if (is_scalar_for(node->inputs[1], node->inputs[0], number))
        return node->inputs[0];
    if ((code == OP_ADD || code == OP_MULTIPLY) &&
        is_scalar_for(node->inputs[0], node->inputs[1], number))
        return node->inputs[1];
    return NULL;
}

graph_value *without_factor(const graph_value *y, double *coefficient)
{
    double number = 1;
    graph_value *x = without_number(y, OP_MULTIPLY, &number);

    if (x) {
        *coefficient *= number;
        return x;
    }
    x = without_number(y, OP_DIVIDE, &number);
    *coefficient /= x ? number : 1;
    return x;
}
