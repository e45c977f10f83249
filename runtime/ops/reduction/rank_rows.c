/* For each row of a matrix, how many distinct rows come before it in lexicographic order. NaNs are
 * equal, and greater than any number. */
#include "runtime/ops/reduction/order.h"

static ingot_status rank_rows_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);

    TRY(op_expect_types(op, x, ORDERED_TYPES));
    if (x->shape.rank == RANK_UNKNOWN)
        return op_output_unknown(op, INGOT_I64, 1);
    if (x->shape.rank != 2)
        return OP_FAIL(op, "expected a matrix, got %s", tensor_label(x).text);
    TRY(op_set_output(op, 0, INGOT_I64, &(tensor_shape){1, {x->shape.dims[0]}}));
    return sort_need_scratch(op, op_output(op, 0)->count);
}

static ingot_status rank_rows_run(op_context *op)
{
    const tensor *x = op_required(op, 0);
    size_t columns = (size_t)x->shape.dims[1];
    item_order order = {{x, false, false}, 0, columns, op_output(op, 0)->count, columns, NULL};
    uint64_t *rows = op_scratch(op, 0);
    size_t count = sort_items(op, &order, rows, order.count, order.count);
    int64_t *y = op_output(op, 0)->data;
    int64_t rank = 0;

    for (size_t i = 0; i < count; i++) {
        rank += i && compare_items(&order, (size_t)rows[i - 1], (size_t)rows[i]) != 0;
        y[rows[i]] = rank;
    }
    return INGOT_OK;
}

const op_definition op_rank_rows_definition = {rank_rows_prepare, rank_rows_run, OP_ANY_RANK, NULL};
