/* x times a factor in fixed point. x, the multipliers and the shifts are i64, and broadcast. */
#include "kernels/fixed.h"
#include "runtime/ops/core/broadcast.h"

enum { RESCALE_COST = 8 };

/* A sum of up to 48 bits leaves room for a multiplier of 16. This rounds once, with ties up. */
static int32_t rescale_wide(int64_t x, int32_t multiplier, int32_t shift)
{
    int32_t reduced = multiplier < 0x7fff0000 ? (multiplier + 0x8000) >> 16 : INT16_MAX;
    uint32_t bits = (15 - (uint32_t)shift) % 64;
    uint64_t product = (uint64_t)x * (uint64_t)reduced + ((uint64_t)1 << bits) / 2;

    return (int32_t)((int64_t)product >> bits);
}

static void rescale_row(const strided_row *row)
{
    const fixed_rescale_attributes *attributes = op_attributes(row->op);

    for (size_t i = 0; i < row->count; i++) {
        int64_t x = ROW_ELEMENT(row, int64_t, 1, i);
        int32_t multiplier = (int32_t)ROW_ELEMENT(row, int64_t, 2, i);
        int32_t shift = (int32_t)ROW_ELEMENT(row, int64_t, 3, i);
        ROW_ELEMENT(row, int64_t, 0, i) = attributes->is_wide
                                              ? rescale_wide(x, multiplier, shift)
                                              : fixed_rescale((int32_t)x, multiplier, shift);
    }
}

static ingot_status fixed_rescale_prepare(op_context *op)
{
    for (uint32_t i = 0; i < op->input_count; i++)
        TRY(op_expect_type(op, op_required(op, i), INGOT_I64));
    return broadcast_prepare(op, op->input_count, INGOT_I64);
}

static ingot_status fixed_rescale_run(op_context *op)
{
    strided_loop loop = broadcast_loop(op, op->input_count);

    loop_run(op, &loop, rescale_row, NULL, RESCALE_COST);
    return INGOT_OK;
}

const op_definition op_fixed_rescale_definition = {fixed_rescale_prepare, fixed_rescale_run,
                                                   OP_IN_PLACE | OP_ANY_RANK, NULL};
