/* gather_slices(x, indices) and scatter_slices(x, indices, updates). The last axis of the indices
 * holds tuples, each of which gives the leading coordinates of a slice of x. */
#include "runtime/ops/movement/indexing.h"

enum { SCATTER_STEP_BYTES = 1 << 20 }; /* between two looks at whether the run is cancelled */

typedef struct {
    int batch_rank;
    int depth; /* of a tuple */
    size_t tuples;
    size_t batch_tuples;
    size_t slice_count;
    size_t slice_bytes;
} slices_job;

/* The shape of all the indexed slices. Its rank is unknown while the length of a tuple is. */
static ingot_status find_slices_shape(op_context *op, int32_t batch_rank, tensor_shape *shape)
{
    const tensor *x = op_required(op, 0);
    const tensor *indices = op_required(op, 1);
    int last = indices->shape.rank - 1;
    bool fits = batch_rank >= 0 && batch_rank <= last && batch_rank <= x->shape.rank &&
                indices->shape.dims[last] <= x->shape.rank - batch_rank;

    TRY(op_expect_type(op, indices, INGOT_I64));
    for (int axis = 0; axis < batch_rank && fits; axis++)
        fits = dims_may_match(x->shape.dims[axis], indices->shape.dims[axis]);
    if (!fits)
        return OP_FAIL(op, "the indices, %s, do not fit in %s with %d batch axes",
                       tensor_label(indices).text, tensor_label(x).text, (int)batch_rank);
    *shape = shape_of(last, indices->shape.dims);
    if (indices->shape.dims[last] < 0) {
        shape->rank = RANK_UNKNOWN;
        return INGOT_OK;
    }
    for (int axis = batch_rank + (int)indices->shape.dims[last]; axis < x->shape.rank; axis++) {
        if (shape->rank == INGOT_MAX_RANK)
            return FAIL(op->error, INGOT_UNSUPPORTED, "the slices are over the limit of rank %d",
                        INGOT_MAX_RANK);
        shape->dims[shape->rank++] = x->shape.dims[axis];
    }
    return INGOT_OK;
}

static slices_job plan_slices(const op_context *op, int batch_rank)
{
    const tensor *x = op_required(op, 0);
    const tensor_shape *indices = &op_required(op, 1)->shape;
    int last = indices->rank - 1;
    int depth = (int)indices->dims[last];
    size_t count = shape_product(&x->shape, batch_rank + depth, x->shape.rank);

    return (slices_job){.batch_rank = batch_rank,
                        .depth = depth,
                        .tuples = shape_product(indices, 0, last),
                        .batch_tuples = shape_product(indices, batch_rank, last),
                        .slice_count = count,
                        .slice_bytes = count * element_bytes(x)};
}

/* Those of the tuples from `first` on, as many as fit and lie in one batch. */
static void find_places(const op_context *op, const slices_job *job, size_t first, size_t end,
                        slice_places *places)
{
    const int64_t *sizes = op_required(op, 0)->shape.dims + job->batch_rank;
    const int64_t *indices = op_required(op, 1)->data;
    size_t depth = (size_t)job->depth;
    size_t batch = first / job->batch_tuples;
    size_t bytes = job->slice_bytes;
    size_t count = size_min(size_min(end, (batch + 1) * job->batch_tuples) - first, MOST_PLACES);

    places->slice_count = job->slice_count;
    places->count = count;
    for (size_t i = 0; i < count; i++)
        places->offsets[i] = batch * bytes;
    for (size_t axis = 0; axis < depth; axis++) {
        int64_t size = sizes[axis];
        for (size_t i = 0; i < count; i++)
            places->offsets[i] = places->offsets[i] * (size_t)size +
                                 index_place(indices[(first + i) * depth + axis], size) * bytes;
    }
}

static ingot_status gather_slices_prepare(op_context *op)
{
    const gather_slices_attributes *attributes = op_attributes(op);
    tensor_shape shape = {0};

    TRY(find_slices_shape(op, attributes->batch_rank, &shape));
    return op_set_output(op, 0, op_required(op, 0)->type, &shape);
}

static void gather_slices_share(const work_share *share)
{
    const slices_job *job = share->job;
    char *y = op_output(share->op, 0)->data;
    slice_places places;

    for (size_t done = share->first; done < share->end; done += places.count) {
        find_places(share->op, job, done, share->end, &places);
        gather_places(share->op, &places, y + done * job->slice_bytes);
    }
}

static ingot_status gather_slices_run(op_context *op)
{
    const gather_slices_attributes *attributes = op_attributes(op);
    slices_job job = plan_slices(op, attributes->batch_rank);

    TRY(indices_check(op, job.batch_rank, job.depth));
    op_parallel(op, gather_slices_share, &job, job.tuples, job.slice_count + 8);
    return INGOT_OK;
}

static ingot_status scatter_slices_prepare(op_context *op)
{
    tensor_shape shape = {0};

    TRY(find_slices_shape(op, 0, &shape));
    return scatter_prepare(op, shape.rank == RANK_UNKNOWN ? &op_required(op, 2)->shape : &shape);
}

/* In order, since tuples may repeat. */
static ingot_status scatter_slices_run(op_context *op)
{
    slices_job job = plan_slices(op, 0);
    const char *updates = op_required(op, 2)->data;
    size_t step = 1 + SCATTER_STEP_BYTES / size_max(job.slice_bytes, 1);
    slice_places places;

    TRY(indices_check(op, 0, job.depth));
    TRY(op_copy_input(op));
    for (size_t done = 0; done < job.tuples && !arena_is_cancelled(op->call);
         done += places.count) {
        find_places(op, &job, done, size_min(done + step, job.tuples), &places);
        scatter_places(op, &places, updates + done * job.slice_bytes);
    }
    return INGOT_OK;
}

const op_definition op_gather_slices_definition = {gather_slices_prepare, gather_slices_run, 0,
                                                   NULL};
const op_definition op_scatter_slices_definition = {scatter_slices_prepare, scatter_slices_run,
                                                    OP_UPDATES, NULL};
