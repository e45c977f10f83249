/* The coordinates of the true elements, in order: a row for each axis, and a column for each. */
#include "runtime/ops/core/operator.h"

static ingot_status nonzero_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);

    TRY(op_expect_type(op, x, INGOT_BOOL));
    if (x->shape.rank == RANK_UNKNOWN)
        return op_output_unknown(op, INGOT_I64, 2);
    TRY(op_need_data(op, 0));

    const uint8_t *flags = x->data;
    tensor_shape shape = {2, {x->shape.rank, !flags && op_is_converting(op) ? DIM_UNKNOWN : 0}};
    for (size_t i = 0; flags && i < x->count; i++)
        shape.dims[1] += flags[i] != 0;
    return op_set_output(op, 0, INGOT_I64, &shape);
}

static ingot_status nonzero_run(op_context *op)
{
    const tensor *x = op_required(op, 0);
    const uint8_t *flags = x->data;
    int64_t *y = op_output(op, 0)->data;
    size_t columns = (size_t)op_output(op, 0)->shape.dims[1];
    int64_t at[INGOT_MAX_RANK] = {0};

    for (size_t i = 0, column = 0; i < x->count && column < columns; i++) {
        for (int axis = 0; flags[i] && axis < x->shape.rank; axis++)
            y[(size_t)axis * columns + column] = at[axis];
        column += flags[i] != 0;
        for (int axis = x->shape.rank; axis-- && ++at[axis] == x->shape.dims[axis];)
            at[axis] = 0;
    }
    return INGOT_OK;
}

const op_definition op_nonzero_definition = {nonzero_prepare, nonzero_run, OP_ANY_RANK, NULL};
