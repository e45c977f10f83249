/* The sum of x less its zero point along neighbouring axes, times a factor, in fixed point. */
#include "runtime/ops/integer/fixed_layer.h"

static ingot_status fixed_sum_prepare(op_context *op)
{
    const fixed_sum_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    tensor_shape shape = {0};

    TRY(op_expect_type(op, x, INGOT_I8));
    if (attributes->first_axis > attributes->end_axis || attributes->end_axis > x->shape.rank)
        return fixed_misfit(op, 0);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        bool is_summed = axis >= attributes->first_axis && axis < attributes->end_axis;
        if (!is_summed || attributes->keep_axes)
            shape.dims[shape.rank++] = is_summed ? 1 : x->shape.dims[axis];
    }
    return op_set_output(op, 0, INGOT_I8, &shape);
}

typedef struct {
    size_t terms;  /* of each sum */
    size_t stride; /* between them */
} summed_axes;

static void sum_fixed_share(const work_share *share)
{
    const fixed_sum_attributes *attributes = op_attributes(share->op);
    summed_axes axes = *(const summed_axes *)share->job;
    const int8_t *x = op_required(share->op, 0)->data;
    int8_t *y = op_output(share->op, 0)->data;
    fixed_factor factor = attributes->factor;
    fixed_range range = fixed_range_of(share->op);

    for (size_t i = share->first; i < share->end; i++) {
        size_t first = i / axes.stride * axes.terms * axes.stride + i % axes.stride;
        int32_t sum = 0;
        for (size_t k = 0; k < axes.terms; k++)
            sum = fixed_plus(sum, x[first + k * axes.stride] - attributes->fixed.zeros[0]);
        y[i] = fixed_to_int8(fixed_rescale(sum, factor.multiplier, factor.shift), &range);
    }
}

static ingot_status fixed_sum_run(op_context *op)
{
    const fixed_sum_attributes *attributes = op_attributes(op);
    const tensor_shape *shape = &op_required(op, 0)->shape;
    summed_axes axes = {shape_product(shape, attributes->first_axis, attributes->end_axis),
                        shape_product(shape, attributes->end_axis, shape->rank)};

    op_parallel(op, sum_fixed_share, &axes, op_output(op, 0)->count, axes.terms);
    return INGOT_OK;
}

const op_definition op_fixed_sum_definition = {fixed_sum_prepare, fixed_sum_run, 0, NULL};
