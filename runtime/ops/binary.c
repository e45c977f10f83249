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

ingot_status binary_run(op_context *op)
{
    const binary_rows *rows = op->definition->detail;
    strided_loop loop = broadcast_loop(op);

    loop_run(op, &loop, binary_row_for(rows, op_required(op, 0)->type), rows, 1);
    return INGOT_OK;
}
