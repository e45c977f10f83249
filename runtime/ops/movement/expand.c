/* expand(x, shape): broadcasts x against a shape. */
#include "runtime/ops/core/broadcast.h"

static ingot_status expand_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);
    integer_list sizes;

    TRY(op_integers(op, 1, &sizes));
    if (sizes.count > INGOT_MAX_RANK)
        return OP_FAIL(op, "rank %d is over the limit of %d", sizes.count, INGOT_MAX_RANK);

    tensor_shape asked = shape_of(sizes.count, sizes.values);
    tensor_shape shape = x->shape;
    for (int axis = 0; axis < asked.rank; axis++)
        if (asked.dims[axis] < 0 && !dim_is_symbol(asked.dims[axis]))
            return OP_FAIL(op, "the size %lld is negative", (long long)asked.dims[axis]);
    if (!shape_broadcast(&shape, &asked))
        return OP_FAIL(op, "cannot expand %s to %s", tensor_label(x).text,
                       describe_tensor(x->type, &asked).text);
    TRY(op_set_output(op, 0, x->type, &shape));
    op->is_view = op_output(op, 0)->count == x->count;
    return INGOT_OK;
}

static ingot_status expand_run(op_context *op)
{
    const tensor *y = op_output(op, 0);
    strided_loop loop = loop_over(&y->shape);

    loop_add(&loop, y);
    loop_add(&loop, op_required(op, 0));
    loop_copy(op, &loop, element_bytes(y));
    return INGOT_OK;
}

const op_definition op_expand_definition = {expand_prepare, expand_run, 0, NULL};
