/* A tensor's sizes, as a tensor. */
#include <string.h>

#include "runtime/ops/operator.h"

static ingot_status shape_prepare(op_context *op)
{
    int rank = op_required(op, 0)->shape.rank;

    return op_set_output(op, 0, INGOT_I64,
                         &(tensor_shape){1, {rank == RANK_UNKNOWN ? DIM_UNKNOWN : rank}});
}

static ingot_status shape_run(op_context *op)
{
    const tensor *y = op_output(op, 0);

    memcpy(y->data, op_required(op, 0)->shape.dims, tensor_bytes(y));
    return INGOT_OK;
}

const op_definition op_shape_definition = {shape_prepare, shape_run, OP_ANY_RANK | OP_ANY_WIDTH,
                                           NULL};
