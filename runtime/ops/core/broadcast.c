#include "runtime/ops/core/broadcast.h"

/* A symbol may stand for 1, so it yields to any other known size. */
static bool broadcast_dim(int64_t *dim, int64_t other)
{
    if (other == 1 || other == *dim)
        return true;
    if (*dim != 1 && !dims_may_match(*dim, other))
        return false;
    if (*dim == 1 || other >= 0)
        *dim = other;
    else if (*dim < 0)
        *dim = DIM_UNKNOWN;
    return true;
}

bool shape_broadcast(tensor_shape *shape, const tensor_shape *other)
{
    tensor_shape longer = shape->rank < other->rank ? *other : *shape;
    const tensor_shape *shorter = shape->rank < other->rank ? shape : other;

    for (int axis = 0; axis < shorter->rank; axis++)
        if (!broadcast_dim(&longer.dims[longer.rank - shorter->rank + axis], shorter->dims[axis]))
            return false;
    if (shorter->rank == RANK_UNKNOWN)
        longer.rank = RANK_UNKNOWN;
    *shape = longer;
    return true;
}

ingot_status broadcast_prepare(op_context *op, uint32_t inputs, ingot_type type)
{
    tensor_shape shape = op_required(op, 0)->shape;

    for (uint32_t i = 1; i < inputs; i++) {
        const tensor *x = op_required(op, i);
        if (!shape_broadcast(&shape, &x->shape))
            return OP_FAIL(op, "cannot broadcast %s with %s",
                           describe_tensor(op_required(op, i - 1)->type, &shape).text,
                           tensor_label(x).text);
    }
    return op_set_output(op, 0, type, &shape);
}

strided_loop broadcast_loop(const op_context *op, uint32_t inputs)
{
    strided_loop loop = loop_over(&op_output(op, 0)->shape);

    loop_add(&loop, op_output(op, 0));
    for (uint32_t i = 0; i < inputs; i++)
        loop_add(&loop, op_required(op, i));
    return loop;
}
