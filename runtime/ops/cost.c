/* How much arithmetic a node does. */
#include "runtime/ops/operator.h"

static size_t last_size(const tensor *x)
{
    return x->shape.rank ? (size_t)x->shape.dims[x->shape.rank - 1] : 1;
}

uint64_t op_multiply_adds(const op_context *op)
{
    const tensor *y = op->output_count ? op_output(op, 0) : NULL;

    switch (y && y->count ? op->code : OP_NONE) {
    case OP_MATMUL:
    case OP_DENSE:
    case OP_INTEGER_MATMUL:
    case OP_BLOCK_DENSE:
    case OP_DYNAMIC_DENSE:
    case OP_FIXED_DENSE:
        return (uint64_t)y->count * last_size(op_required(op, 0));
    case OP_CONV:
    case OP_DEPTHWISE_CONV:
    case OP_INTEGER_CONV:
    case OP_FIXED_CONV:
    case OP_FIXED_DEPTHWISE:
        return (uint64_t)(y->count / last_size(y)) * op_required(op, 1)->count;
    case OP_WINOGRAD_CONV: /* as the convolution that it stands for */
        return (uint64_t)y->count * 9 * last_size(op_required(op, 0));
    default:
        return 0;
    }
}
