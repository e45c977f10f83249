/* top_k(x, k): the positions of the k greatest or least elements along one axis, the best first. Of
 * equal elements the earlier is better, and a NaN is greater than any number. */
#include "runtime/ops/core/lines.h"
#include "runtime/ops/reduction/order.h"

/* A heap is the faster way to so few of a line, or to under one in so many. */
enum { HEAP_ITEMS = 8, HEAP_SHARE = 32 };

/* How many items the sort may hold. */
static size_t top_k_room(const op_context *op, size_t k, size_t length)
{
    return op->saves_memory || k <= HEAP_ITEMS || k < length / HEAP_SHARE ? k : length;
}

static ingot_status top_k_prepare(op_context *op)
{
    const top_k_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    tensor_shape shape = x->shape;
    integer_list list;
    int axis = 0;

    TRY(op_expect_types(op, x, ORDERED_TYPES));
    TRY(op_expect_count(op, op_required(op, 1), 1));
    TRY(op_integers(op, 1, &list));
    if (shape.rank == RANK_UNKNOWN)
        return op_output_unknown(op, INGOT_I64, RANK_UNKNOWN);
    TRY(op_axis(op, attributes->axis, shape.rank, &axis));

    int64_t k = list.count == 1 ? list.values[0] : DIM_UNKNOWN;
    if (!dim_is_symbol(k) && (k < 0 || (shape.dims[axis] >= 0 && k > shape.dims[axis])))
        return OP_FAIL(op, "k = %lld is out of range for axis %d of %s", (long long)k, axis,
                       tensor_label(x).text);
    shape.dims[axis] = k;
    TRY(op_set_output(op, 0, INGOT_I64, &shape));
    if (!op_is_sized(op))
        return INGOT_OK;
    return sort_need_scratch(op, top_k_room(op, (size_t)k, (size_t)x->shape.dims[axis]));
}

static void top_k_lines(const work_share *share)
{
    const op_context *op = share->op;
    const top_k_attributes *attributes = op_attributes(op);
    int axis = *(const int *)share->job;
    axis_lines from = lines_along(&op_required(op, 0)->shape, axis);
    axis_lines to = lines_along(&op_output(op, 0)->shape, axis);
    bool descends = !attributes->takes_least;
    item_order order = {
        {op_required(op, 0), descends, descends}, 0, from.stride, from.length, 1, NULL};
    size_t room = top_k_room(op, to.length, from.length);
    uint64_t *best = op_scratch(op, share->lane);
    int64_t *y = op_output(op, 0)->data;

    for (size_t i = share->first; i < share->end; i++) {
        size_t start = line_start(to, i);
        order.start = line_start(from, i);
        for (size_t place = sort_items(op, &order, best, room, to.length); place--;)
            y[start + place * to.stride] = (int64_t)best[place];
    }
}

static ingot_status top_k_run(op_context *op)
{
    const top_k_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    int axis = 0;

    TRY(op_axis(op, attributes->axis, x->shape.rank, &axis));

    size_t length = (size_t)x->shape.dims[axis];
    op_parallel(op, top_k_lines, &axis, x->count / length, 32 * length);
    return INGOT_OK;
}

const op_definition op_top_k_definition = {top_k_prepare, top_k_run, OP_ANY_RANK, NULL};
