#include "runtime/ops/elementwise/binary.h"

row_function *binary_row_for(const binary_rows *rows, ingot_type type)
{
    switch (type) {
    case INGOT_F32:
        return rows->f32;
    case INGOT_F64:
        return rows->f64;
    case INGOT_I64:
        return rows->i64;
    case INGOT_BOOL:
        return rows->boolean;
    default:
        return NULL;
    }
}

ingot_status binary_prepare(op_context *op)
{
    const binary_rows *rows = op->definition->detail;
    const tensor *a = op_required(op, 0);
    uint32_t numbers = rows->f32 ? NUMBER_TYPES : TYPE_BIT(INGOT_I64);

    TRY(op_expect_types(op, a, rows->boolean ? TYPE_BIT(INGOT_BOOL) : numbers));
    TRY(op_expect_type(op, op_required(op, 1), a->type));
    return broadcast_prepare(op, rows->gives_bool ? INGOT_BOOL : a->type);
}

/* Whether an input has an element for each of the output's, or one for all. */
static bool is_flat(const op_context *op, uint32_t index)
{
    size_t count = op_required(op, index)->count;

    return count == 1 || count == op_output(op, 0)->count;
}

static inline void place_operand(strided_row *row, int operand, const tensor *x, size_t bytes,
                                 size_t first)
{
    size_t stride = x->count == 1 ? 0 : bytes;

    row->data[operand] = (char *)x->data + first * stride;
    row->strides[operand] = (ptrdiff_t)stride;
}

/* Flat operands are one row, and setting up a loop would cost more than a short one does. */
static void flat_share(const work_share *share)
{
    const op_context *op = share->op;
    const binary_rows *rows = op->definition->detail;
    const tensor *a = op_required(op, 0);
    size_t bytes = element_bytes(a);
    strided_row row = {.op = op, .job = rows, .count = share->end - share->first};

    place_operand(&row, 0, op_output(op, 0), rows->gives_bool ? 1 : bytes, share->first);
    place_operand(&row, 1, a, bytes, share->first);
    place_operand(&row, 2, op_required(op, 1), bytes, share->first);
    binary_row_for(rows, a->type)(&row);
}

ingot_status binary_run(op_context *op)
{
    const binary_rows *rows = op->definition->detail;

    if (HAS_PLANNER && is_flat(op, 0) && is_flat(op, 1)) {
        op_parallel(op, flat_share, NULL, op_output(op, 0)->count, 1);
        return INGOT_OK;
    }

    strided_loop loop = broadcast_loop(op);
    loop_run(op, &loop, binary_row_for(rows, op_required(op, 0)->type), rows, 1);
    return INGOT_OK;
}
