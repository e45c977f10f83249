#include "runtime/ops/binary.h"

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

/* Flat operands are one row, and setting up a loop would cost more than a short one does. */
static void flat_share(const work_share *share)
{
    const op_context *op = share->op;
    const tensor *operands[] = {op_output(op, 0), op_required(op, 0), op_required(op, 1)};
    strided_row row = {.op = op, .job = share->job, .count = share->end - share->first};

    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        size_t step = operands[i]->count == 1 ? 0 : element_bytes(operands[i]);
        row.data[i] = (char *)operands[i]->data + share->first * step;
        row.steps[i] = (ptrdiff_t)step;
    }
    binary_row_for(share->job, operands[1]->type)(&row);
}

ingot_status binary_run(op_context *op)
{
    const binary_rows *rows = op->definition->detail;

    if (HAS_PLANNER && is_flat(op, 0) && is_flat(op, 1)) {
        op_parallel(op, flat_share, rows, op_output(op, 0)->count, 1);
        return INGOT_OK;
    }

    strided_loop loop = broadcast_loop(op);
    loop_run(op, &loop, binary_row_for(rows, op_required(op, 0)->type), rows, 1);
    return INGOT_OK;
}
