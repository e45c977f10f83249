/* where(condition, a, b), with broadcasting. */
#include <string.h>

#include "runtime/ops/core/broadcast.h"

static ingot_status where_prepare(op_context *op)
{
    ingot_type type = op_required(op, 1)->type;

    TRY(op_expect_type(op, op_required(op, 0), INGOT_BOOL));
    TRY(op_expect_type(op, op_required(op, 2), type));
    return broadcast_prepare(op, type);
}

static inline void choose_elements(strided_row row, size_t bytes)
{
    for (size_t i = 0; i < row.count; i++) {
        int chosen = ROW_ELEMENT(&row, uint8_t, 1, i) ? 2 : 3;
        memmove(&ROW_ELEMENT(&row, char, 0, i), &ROW_ELEMENT(&row, char, chosen, i), bytes);
    }
}

static void where_row(const strided_row *row)
{
    size_t bytes = element_bytes(op_output(row->op, 0));

    if (bytes == 4)
        choose_elements(*row, 4);
    else
        choose_elements(*row, bytes);
}

static ingot_status where_run(op_context *op)
{
    strided_loop loop = broadcast_loop(op);

    loop_run(op, &loop, where_row, NULL, 4);
    return INGOT_OK;
}

const op_definition op_where_definition = {where_prepare, where_run, OP_IN_PLACE | OP_ANY_RANK,
                                           NULL};
