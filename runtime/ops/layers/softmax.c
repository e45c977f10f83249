/* Softmax along one axis. The output may reuse the input's memory. */
#include "runtime/ops/core/lines.h"
#include "runtime/ops/core/operator.h"

static ingot_status softmax_prepare(op_context *op)
{
    const axis_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    int axis = 0;

    TRY(op_expect_type(op, x, INGOT_F32));
    TRY(op_axis(op, attributes->axis, x->shape.rank, &axis));
    if (x->count && lines_along(&x->shape, axis).stride > 1)
        TRY(op_need_scratch(op, (size_t)x->shape.dims[axis] * sizeof(float)));
    return op_output_like(op, 0, x);
}

static void softmax_lines(const work_share *share)
{
    const axis_lines *job = share->job;
    const kernel_set *kernels = op_kernels(share->op);

    for (size_t line = share->first; line < share->end; line++) {
        size_t start = line_start(*job, line);
        const float *x = (const float *)op_required(share->op, 0)->data + start;
        float *y = (float *)op_output(share->op, 0)->data + start;
        if (job->stride == 1) {
            kernels->softmax_f32(x, y, job->length);
            continue;
        }

        float *row = op_scratch(share->op, share->lane);
        for (size_t i = 0; i < job->length; i++)
            row[i] = x[i * job->stride];
        kernels->softmax_f32(row, row, job->length);
        for (size_t i = 0; i < job->length; i++)
            y[i * job->stride] = row[i];
    }
}

static ingot_status softmax_run(op_context *op)
{
    const axis_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    int axis = 0;

    TRY(op_axis(op, attributes->axis, x->shape.rank, &axis));

    axis_lines job = lines_along(&x->shape, axis);
    op_parallel(op, softmax_lines, &job, x->count / job.length, 6 * job.length);
    return INGOT_OK;
}

const op_definition op_softmax_definition = {softmax_prepare, softmax_run, OP_IN_PLACE, NULL};
