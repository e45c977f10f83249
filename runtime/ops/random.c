/* random(shape): floats spread evenly between 0 and 1, neither included. Each is a hash of the seed
 * and its position, so a node gives the same noise at every run. */
#include "runtime/ops/operator.h"

static ingot_status random_prepare(op_context *op)
{
    integer_list sizes;

    TRY(op_integers(op, 0, &sizes));
    if (sizes.count < 0 || sizes.count > INGOT_MAX_RANK)
        return op_output_unknown(op, INGOT_F32, sizes.count);

    tensor_shape shape = shape_of(sizes.count, sizes.values);
    return op_set_output(op, 0, INGOT_F32, &shape);
}

/* The SplitMix64 generator, which can start anywhere in its stream. */
static void draw_share(const work_share *share)
{
    const random_attributes *attributes = op_attributes(share->op);
    float *y = op_output(share->op, 0)->data;

    for (size_t i = share->first; i < share->end; i++) {
        uint64_t bits = (((uint64_t)attributes->seed << 32) + i + 1) * UINT64_C(0x9e3779b97f4a7c15);
        bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
        y[i] = ((float)(bits >> 41) + 0.5f) * 0x1p-23f;
    }
}

static ingot_status random_run(op_context *op)
{
    op_parallel(op, draw_share, NULL, op_output(op, 0)->count, 8);
    return INGOT_OK;
}

const op_definition op_random_definition = {random_prepare, random_run, OP_ANY_RANK, NULL};
