/* Sums, differences and products of i8 tensors in fixed point. The operands broadcast. */
#include "runtime/ops/core/broadcast.h"
#include "runtime/ops/integer/fixed_layer.h"

_Static_assert((int)FIXED_ADD_BITS == (int)ADDEND_BITS, "the kernels add as the file expects");

enum { FIXED_PAIR_COST = 4 };

static ingot_status fixed_arithmetic_prepare(op_context *op)
{
    TRY(op_expect_type(op, op_required(op, 0), INGOT_I8));
    TRY(op_expect_type(op, op_required(op, 1), INGOT_I8));
    return broadcast_prepare(op, op->input_count, INGOT_I8);
}

static fixed_operand operand_of_row(const strided_row *row, int input)
{
    return (fixed_operand){.data = (const int8_t *)row->data[1 + input],
                           .stride = (size_t)row->strides[1 + input],
                           .zero = fixed_attributes_of(row->op)->zeros[input]};
}

static fixed_pairs pairs_of_row(const strided_row *row, fixed_factor factor)
{
    return (fixed_pairs){.count = row->count,
                         .a = operand_of_row(row, 0),
                         .b = operand_of_row(row, 1),
                         .multiplier = factor.multiplier,
                         .shift = factor.shift,
                         .range = fixed_range_of(row->op),
                         .y = (int8_t *)row->data[0]};
}

static void fixed_add_row(const strided_row *row)
{
    const fixed_add_attributes *attributes = op_attributes(row->op);
    fixed_pairs pairs = pairs_of_row(row, attributes->y_factor);

    pairs.a.multiplier = attributes->factors[0].multiplier;
    pairs.a.shift = attributes->factors[0].shift;
    pairs.b.multiplier = attributes->factors[1].multiplier;
    pairs.b.shift = attributes->factors[1].shift;
    pairs.subtracts = attributes->subtracts;
    op_kernels(row->op)->fixed_add(&pairs);
}

static void fixed_multiply_row(const strided_row *row)
{
    const fixed_multiply_attributes *attributes = op_attributes(row->op);
    fixed_pairs pairs = pairs_of_row(row, attributes->factor);

    op_kernels(row->op)->fixed_multiply(&pairs);
}

static ingot_status fixed_add_run(op_context *op)
{
    strided_loop loop = broadcast_loop(op, op->input_count);

    loop_run(op, &loop, fixed_add_row, NULL, FIXED_PAIR_COST);
    return INGOT_OK;
}

static ingot_status fixed_multiply_run(op_context *op)
{
    strided_loop loop = broadcast_loop(op, op->input_count);

    loop_run(op, &loop, fixed_multiply_row, NULL, FIXED_PAIR_COST);
    return INGOT_OK;
}

const op_definition op_fixed_add_definition = {fixed_arithmetic_prepare, fixed_add_run,
                                               OP_IN_PLACE | OP_ANY_RANK, NULL};
const op_definition op_fixed_multiply_definition = {fixed_arithmetic_prepare, fixed_multiply_run,
                                                    OP_IN_PLACE | OP_ANY_RANK, NULL};
