/* random(shape): floats spread evenly between 0 and 1, neither included. Each is a hash of the
 * session's place in its stream, the node's seed and its own position. */
#include "runtime/ops/core/noise.h"
#include "runtime/ops/core/operator.h"

static ingot_status random_prepare(op_context *op)
{
    integer_list sizes;

    TRY(op_integers(op, 0, &sizes));
    if (sizes.count < 0 || sizes.count > INGOT_MAX_RANK)
        return op_output_unknown(op, INGOT_F32, sizes.count);

    tensor_shape shape = shape_of(sizes.count, sizes.values);
    return op_set_output(op, 0, INGOT_F32, &shape);
}

static void draw_share(const work_share *share)
{
    const random_attributes *attributes = op_attributes(share->op);
    uint64_t start = share->op->noise + ((uint64_t)attributes->seed << 32) + 1;
    float *y = op_output(share->op, 0)->data;

    for (size_t i = share->first; i < share->end; i++)
        y[i] = ((float)(noise_scramble((start + i) * NOISE_STEP) >> 41) + 0.5f) * 0x1p-23f;
}

static ingot_status random_run(op_context *op)
{
    op_parallel(op, draw_share, NULL, op_output(op, 0)->count, 8);
    return INGOT_OK;
}

const op_definition op_random_definition = {random_prepare, random_run, OP_ANY_RANK, NULL};
