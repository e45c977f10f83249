/* check_parts(x, sizes): a view of x, which fails unless the sizes add up to that of one axis. */
#include "runtime/ops/operator.h"

static ingot_status check_parts_prepare(op_context *op)
{
    const axis_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    const tensor *parts = op_required(op, 1);
    int64_t total = 0;
    int axis = 0;

    TRY(op_expect_type(op, parts, INGOT_I64));
    TRY(op_axis(op, attributes->axis, x->shape.rank, &axis));
    TRY(op_need_data(op, 1));
    TRY(op_output_like(op, 0, x));
    op->is_view = true;

    const int64_t *sizes = parts->data;
    for (size_t i = 0; sizes && i < parts->count; i++) {
        if (op_is_converting(op) && dim_is_symbol(sizes[i]))
            return INGOT_OK;
        if (sizes[i] < 0 || sizes[i] > INT64_MAX - total)
            return OP_FAIL(op, "the size %lld is out of range", (long long)sizes[i]);
        total += sizes[i];
    }
    if (sizes && !dims_may_match(total, x->shape.dims[axis]))
        return OP_FAIL(op, "the sizes add up to %lld, and the axis has %lld", (long long)total,
                       (long long)x->shape.dims[axis]);
    return INGOT_OK;
}

const op_definition op_check_parts_definition = {check_parts_prepare, op_copy_input, 0, NULL};
