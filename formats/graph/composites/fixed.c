#include "formats/graph/composites/fixed.h"

#include <math.h>

#include "formats/graph/composites/movement.h"
#include "formats/graph/expressions.h"

fixed_factor fixed_factor_of(double real)
{
    if (!(real > 0))
        return (fixed_factor){0, 0};

    int shift = 0;
    double multiplier = round(ldexp(frexp(fmin(real, 0x1p32), &shift), 31));
    if (multiplier > INT32_MAX) {
        multiplier /= 2;
        shift++;
    }
    if (shift < -31)
        return (fixed_factor){0, 0};
    return shift > 31 ? (fixed_factor){INT32_MAX, 31} : (fixed_factor){(int32_t)multiplier, shift};
}

fixed_factor fixed_factor_over(fixed_factor factor, size_t count)
{
    int bits = 0;

    while ((uint64_t)count >> (bits + 1) && bits < 32 && bits < 31 + factor.shift)
        bits++;
    return (fixed_factor){(int32_t)(((uint64_t)factor.multiplier << bits) / size_max(count, 1)),
                          factor.shift - bits};
}

static int8_t checked_byte(model_graph *graph, int32_t level)
{
    if (level < INT8_MIN || level > INT8_MAX)
        (void)GRAPH_FAIL(graph, INGOT_BAD_MODEL, "the zero point or bound %d is not an i8",
                         (int)level);
    return (int8_t)level;
}

fixed_attributes graph_fixed_levels(model_graph *graph, int32_t a_zero, int32_t b_zero,
                                    fixed_result y)
{
    return (fixed_attributes){.zeros = {checked_byte(graph, a_zero), checked_byte(graph, b_zero)},
                              .y_zero = checked_byte(graph, y.zero),
                              .low = checked_byte(graph, y.low),
                              .high = checked_byte(graph, y.high)};
}

graph_value *graph_fixed_arithmetic(model_graph *graph, op_code code, fixed_value a, fixed_value b,
                                    fixed_result y)
{
    fixed_attributes levels = graph_fixed_levels(graph, a.zero, b.zero, y);

    if (code == OP_MULTIPLY) {
        fixed_multiply_attributes product = {levels,
                                             fixed_factor_of((double)a.scale * b.scale / y.scale)};
        return GRAPH_ADD(graph, OP_FIXED_MULTIPLY, &product, a.data, b.data);
    }

    double shared_scale = 2.0 * fmaxf(a.scale, b.scale);
    fixed_add_attributes sum = {
        levels,
        {fixed_factor_of(a.scale / shared_scale), fixed_factor_of(b.scale / shared_scale)},
        fixed_factor_of(shared_scale / ldexp(y.scale, FIXED_ADD_BITS)),
        code == OP_SUBTRACT};
    return GRAPH_ADD(graph, OP_FIXED_ADD, &sum, a.data, b.data);
}

graph_value *graph_fixed_pool(model_graph *graph, op_code code, graph_value *x,
                              const pool_attributes *pool, int32_t low, int32_t high)
{
    fixed_pool_attributes attributes = {
        graph_fixed_levels(graph, 0, 0, (fixed_result){.low = low, .high = high}),
        {pool->kernel[0], pool->kernel[1]},
        pool->window};

    return GRAPH_ADD(graph, code == OP_MAX_POOL ? OP_FIXED_MAX_POOL : OP_FIXED_AVERAGE, &attributes,
                     x);
}

graph_value *graph_fixed_softmax(model_graph *graph, graph_value *x, double scale, ingot_type type)
{
    double factor = ldexp(scale, FIXED_EXPONENT_BITS);

    if (!(factor >= 0.5))
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "a softmax needs a scale of at least 2^-27");

    fixed_softmax_attributes attributes = {fixed_factor_of(fmin(factor, INT32_MAX)), type};
    return GRAPH_ADD(graph, OP_FIXED_SOFTMAX, &attributes, x);
}

/* Moves the later of the axes next to the first, and tells where they then are. */
static graph_value *gather_axes(model_graph *graph, graph_value *x, unsigned axes,
                                fixed_sum_attributes *sum)
{
    int rank = x->shape.rank;

    for (int axis = 0; axis < rank; axis++) {
        if (!(axes >> axis & 1))
            continue;
        if (sum->first_axis == sum->end_axis)
            sum->first_axis = sum->end_axis = (uint8_t)axis;
        if (axis != sum->end_axis)
            x = graph_move_axis(graph, x, rank, axis, sum->end_axis);
        sum->end_axis++;
    }
    return x;
}

graph_value *graph_fixed_reduce(model_graph *graph, op_code code, fixed_value x, unsigned axes,
                                bool keep_axes, fixed_result y)
{
    const tensor_shape *shape = &x.data->shape;
    fixed_sum_attributes sum = {.fixed = graph_fixed_levels(graph, x.zero, 0, y),
                                .factor = fixed_factor_of((double)x.scale / y.scale)};
    tensor_shape reduced = sizes_of_axes(shape, axes);
    size_t count = 0;

    if (shape->rank == RANK_UNKNOWN || (code == OP_REDUCE_MEAN && !shape_count(&reduced, &count)))
        return GRAPH_FAIL(graph, INGOT_UNSUPPORTED, "the sizes to reduce in %s must be known",
                          describe_tensor(x.data->type, shape).text);
    if (code == OP_REDUCE_MEAN)
        sum.factor = fixed_factor_over(sum.factor, count);

    graph_value *terms = gather_axes(graph, x.data, axes, &sum);
    sum.keep_axes = keep_axes && terms == x.data;

    graph_value *result = GRAPH_ADD(graph, OP_FIXED_SUM, &sum, terms);
    if (sum.keep_axes == keep_axes)
        return result;
    return graph_binary(graph, OP_UNSQUEEZE, result, graph_axis_list(graph, axes));
}

graph_value *graph_fixed_rescale(model_graph *graph, graph_value *x, graph_value *multiplier,
                                 graph_value *shift)
{
    return GRAPH_ADD(graph, OP_FIXED_RESCALE, NULL, x, multiplier, shift);
}

graph_value *graph_fixed_rescale_wide(model_graph *graph, graph_value *x, graph_value *multiplier,
                                      graph_value *shift)
{
    return GRAPH_ADD(graph, OP_FIXED_RESCALE, &(fixed_rescale_attributes){true}, x, multiplier,
                     shift);
}
