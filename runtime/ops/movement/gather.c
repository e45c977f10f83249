/* gather(x, indices): picks whole slices along one axis. A negative index counts from the end. */
#include "runtime/ops/movement/indexing.h"

typedef struct {
    int64_t size; /* of the axis */
    size_t slice_count;
} gather_job;

static ingot_status gather_prepare(op_context *op)
{
    const axis_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    const tensor *indices = op_required(op, 1);
    tensor_shape shape = {0};
    int along = 0;

    TRY(op_expect_type(op, indices, INGOT_I64));
    TRY(op_axis(op, attributes->axis, x->shape.rank, &along));
    if (x->shape.rank - 1 + indices->shape.rank > INGOT_MAX_RANK)
        return FAIL(op->error, INGOT_UNSUPPORTED, "the output is over the limit of rank %d",
                    INGOT_MAX_RANK);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (axis != along)
            shape.dims[shape.rank++] = x->shape.dims[axis];
        for (int i = 0; axis == along && i < indices->shape.rank; i++)
            shape.dims[shape.rank++] = indices->shape.dims[i];
    }
    return op_set_output(op, 0, x->type, &shape);
}

static void gather_share(const work_share *share)
{
    gather_job job = *(const gather_job *)share->job;
    const tensor *y = op_output(share->op, 0);
    const int64_t *indices = op_required(share->op, 1)->data;
    size_t index_count = op_required(share->op, 1)->count;
    size_t bytes = job.slice_count * element_bytes(y);
    size_t row = share->first / index_count * (size_t)job.size;
    size_t next = share->first % index_count;
    slice_places places;

    places.slice_count = job.slice_count;
    for (size_t done = share->first; done < share->end; done += places.count) {
        places.count = size_min(share->end - done, MOST_PLACES);
        for (size_t i = 0; i < places.count; i++) {
            places.offsets[i] = (row + index_place(indices[next], job.size)) * bytes;
            if (++next == index_count) {
                next = 0;
                row += (size_t)job.size;
            }
        }
        gather_places(share->op, &places, (char *)y->data + done * bytes);
    }
}

static ingot_status gather_run(op_context *op)
{
    const axis_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    const tensor *indices = op_required(op, 1);
    int axis = 0;

    TRY(op_axis(op, attributes->axis, x->shape.rank, &axis));
    TRY(indices_check(op, axis, 1));

    size_t slice = shape_product(&x->shape, axis + 1, x->shape.rank);
    gather_job job = {x->shape.dims[axis], slice};
    op_parallel(op, gather_share, &job, shape_product(&x->shape, 0, axis) * indices->count,
                slice + 2);
    return INGOT_OK;
}

const op_definition op_gather_definition = {gather_prepare, gather_run, 0, NULL};
