/* Arithmetic, comparisons, logic and casts. */
#include <float.h>
#include <math.h>

#include "formats/coreml/program/uses.h"
#include "formats/graph/composites/elementwise.h"

/* Every output is cast to its declared type, so this is a cast too. */
static graph_value *lower_identity(mil_operation *op)
{
    return mil_input(op, "x");
}

static graph_value *widened_x(mil_operation *op)
{
    return graph_widen(op->graph, mil_input(op, "x"));
}

static graph_value *lower_function(mil_operation *op)
{
    return graph_unary(op->graph, op->code, mil_input_as(op, "x", INGOT_F32));
}

static graph_value *lower_abs(mil_operation *op)
{
    return graph_unary(op->graph, OP_ABS, widened_x(op));
}

static graph_value *lower_sign(mil_operation *op)
{
    return graph_sign(op->graph, widened_x(op));
}

static graph_value *lower_square(mil_operation *op)
{
    graph_value *x = widened_x(op);

    return graph_binary(op->graph, OP_MULTIPLY, x, x);
}

static graph_value *lower_exp2(mil_operation *op)
{
    return graph_exp2(op->graph, widened_x(op));
}

static graph_value *x_plus_epsilon(mil_operation *op, double fallback)
{
    return graph_affine(op->graph, mil_input_as(op, "x", INGOT_F32), 1,
                        mil_real(op, "epsilon", fallback));
}

static graph_value *lower_inverse(mil_operation *op)
{
    return graph_reciprocal(op->graph, x_plus_epsilon(op, 1e-4));
}

static graph_value *lower_rsqrt(mil_operation *op)
{
    return graph_inverse_root(op->graph, x_plus_epsilon(op, 1e-12));
}

static graph_value *lower_log(mil_operation *op)
{
    return graph_unary(op->graph, OP_LOG, x_plus_epsilon(op, 1e-45));
}

/* A threshold is a clip that has no beta. */
static graph_value *lower_clip(mil_operation *op)
{
    return graph_clamp(op->graph, widened_x(op), mil_real(op, "alpha", -INFINITY),
                       mil_real(op, "beta", INFINITY));
}

typedef struct {
    graph_value *x;
    graph_value *y;
} operand_pair;

/* In one type: old programs mix integers with floats, and divide integers to get floats. */
static operand_pair read_operands(mil_operation *op)
{
    graph_value *x = widened_x(op);
    graph_value *y = graph_widen(op->graph, mil_input(op, "y"));

    if (x->type == y->type && mil_output_type(op).kept != INGOT_F32)
        return (operand_pair){x, y};
    x = graph_cast(op->graph, x, INGOT_F32);
    return (operand_pair){x, graph_cast(op->graph, y, INGOT_F32)};
}

static graph_value *lower_binary(mil_operation *op)
{
    operand_pair pair = read_operands(op);

    return graph_binary(op->graph, op->code, pair.x, pair.y);
}

static graph_value *lower_swapped(mil_operation *op)
{
    operand_pair pair = read_operands(op);

    return graph_binary(op->graph, op->code, pair.y, pair.x);
}

/* coremltools stores the -FLT_MAX by which a transformer multiplies its mask as the half float
 * -inf, and 0 times that would make every score NaN. Elsewhere an infinity is what it says. */
static graph_value *finite_factor(mil_operation *op, const char *name, graph_value *factor)
{
    double number = 0;

    if (graph_is_number(factor, &number) && number == -INFINITY &&
        mil_input_type(op, name).type == INGOT_F16 && feeds_a_softmax(op))
        return graph_clip(op->graph, factor, -FLT_MAX, FLT_MAX);
    return factor;
}

static graph_value *lower_mul(mil_operation *op)
{
    operand_pair pair = read_operands(op);

    return graph_binary(op->graph, OP_MULTIPLY, finite_factor(op, "x", pair.x),
                        finite_factor(op, "y", pair.y));
}

static graph_value *lower_floor_div(mil_operation *op)
{
    operand_pair pair = read_operands(op);

    return graph_floor_divide(op->graph, pair.x, pair.y);
}

static graph_value *lower_equal(mil_operation *op)
{
    operand_pair pair = read_operands(op);

    return graph_equal(op->graph, pair.x, pair.y);
}

static graph_value *lower_not_equal(mil_operation *op)
{
    return graph_not(op->graph, lower_equal(op));
}

static graph_value *lower_not(mil_operation *op)
{
    return graph_not(op->graph, mil_input_as(op, "x", INGOT_BOOL));
}

static graph_value *lower_select(mil_operation *op)
{
    graph_value *a = mil_input(op, "a");

    return GRAPH_ADD(op->graph, OP_WHERE, NULL, mil_input_as(op, "cond", INGOT_BOOL), a,
                     mil_input_as(op, "b", a->type));
}

const mil_lowering elementwise_operations[] = {
    {"abs", lower_abs, OP_NONE},
    {"acos", lower_function, OP_ACOS},
    {"add", lower_binary, OP_ADD},
    {"asin", lower_function, OP_ASIN},
    {"atan", lower_function, OP_ATAN},
    {"atanh", lower_function, OP_ATANH},
    {"cast", lower_identity, OP_NONE},
    {"ceil", lower_function, OP_CEIL},
    {"clip", lower_clip, OP_NONE},
    {"cos", lower_function, OP_COS},
    {"cosh", lower_function, OP_COSH},
    {"equal", lower_equal, OP_NONE},
    {"erf", lower_function, OP_ERF},
    {"exp", lower_function, OP_EXP},
    {"exp2", lower_exp2, OP_NONE},
    {"floor", lower_function, OP_FLOOR},
    {"floor_div", lower_floor_div, OP_NONE},
    {"greater", lower_swapped, OP_LESS},
    {"greater_equal", lower_swapped, OP_LESS_EQUAL},
    {"identity", lower_identity, OP_NONE},
    {"inverse", lower_inverse, OP_NONE},
    {"less", lower_binary, OP_LESS},
    {"less_equal", lower_binary, OP_LESS_EQUAL},
    {"log", lower_log, OP_NONE},
    {"logical_and", lower_binary, OP_AND},
    {"logical_not", lower_not, OP_NONE},
    {"logical_or", lower_binary, OP_OR},
    {"logical_xor", lower_binary, OP_XOR},
    {"maximum", lower_binary, OP_MAXIMUM},
    {"minimum", lower_binary, OP_MINIMUM},
    {"mod", lower_binary, OP_MODULO},
    {"mul", lower_mul, OP_NONE},
    {"not_equal", lower_not_equal, OP_NONE},
    {"pow", lower_binary, OP_POWER},
    {"real_div", lower_binary, OP_DIVIDE},
    {"round", lower_function, OP_ROUND},
    {"rsqrt", lower_rsqrt, OP_NONE},
    {"select", lower_select, OP_NONE},
    {"sign", lower_sign, OP_NONE},
    {"sin", lower_function, OP_SIN},
    {"sinh", lower_function, OP_SINH},
    {"sqrt", lower_function, OP_SQRT},
    {"square", lower_square, OP_NONE},
    {"sub", lower_binary, OP_SUBTRACT},
    {"tan", lower_function, OP_TAN},
    {"tanh", lower_function, OP_TANH},
    {"threshold", lower_clip, OP_NONE},
    {NULL, NULL, OP_NONE},
};
