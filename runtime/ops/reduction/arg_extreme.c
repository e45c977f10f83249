/* The position of the least or greatest element along one axis. A NaN wins, as in NumPy. */
#include "runtime/ops/core/lines.h"
#include "runtime/ops/reduction/order.h"

static ingot_status extreme_prepare(op_context *op)
{
    const arg_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    tensor_shape shape = {0};
    int along = 0;

    TRY(op_expect_types(op, x, NUMBER_TYPES));
    if (x->shape.rank == RANK_UNKNOWN)
        return op_output_unknown(op, INGOT_I64, RANK_UNKNOWN);
    TRY(op_axis(op, attributes->axis, x->shape.rank, &along));
    if (x->shape.dims[along] == 0)
        return OP_FAIL(op, "axis %d of %s is empty", along, tensor_label(x).text);
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (axis != along || attributes->keep_axis)
            shape.dims[shape.rank++] = axis == along ? 1 : x->shape.dims[axis];
    return op_set_output(op, 0, INGOT_I64, &shape);
}

static void find_extremes(const work_share *share)
{
    const axis_lines *job = share->job;
    const arg_attributes *attributes = op_attributes(share->op);
    const tensor *x = op_required(share->op, 0);
    int64_t *y = op_output(share->op, 0)->data;
    int better = share->op->code == OP_ARG_MAX ? 1 : -1;

    for (size_t line = share->first; line < share->end; line++) {
        size_t start = line_start(*job, line);
        size_t best = 0;
        for (size_t i = 1; i < job->length; i++) {
            int order =
                compare_elements(x, start + i * job->stride, start + best * job->stride, better);
            if (order == better || (order == 0 && attributes->last_wins))
                best = i;
        }
        y[line] = (int64_t)best;
    }
}

static ingot_status extreme_run(op_context *op)
{
    const arg_attributes *attributes = op_attributes(op);
    const tensor_shape *shape = &op_required(op, 0)->shape;
    int axis = 0;

    TRY(op_axis(op, attributes->axis, shape->rank, &axis));

    axis_lines job = lines_along(shape, axis);
    op_parallel(op, find_extremes, &job, op_output(op, 0)->count, 4 * job.length);
    return INGOT_OK;
}

const op_definition op_arg_min_definition = {extreme_prepare, extreme_run, OP_ANY_RANK, NULL};
const op_definition op_arg_max_definition = {extreme_prepare, extreme_run, OP_ANY_RANK, NULL};
