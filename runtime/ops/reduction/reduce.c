/* reduce(x, axes). A task takes a strip of neighbouring results. Their terms come in chunks, each
 * with totals of its own, which are merged in order. The chunks depend only on the shape, so
 * threads can share them where the strips are few, and the bits stay the same. */
#include <string.h>

#include "runtime/ops/reduction/order.h"
#include "runtime/ops/reduction/totals.h"

enum {
    MOST_CHUNKS = 32,
    FEW_STRIPS = 16,
    STRIP_ELEMENTS = 1 << 14, /* of a strip of lines, unless a single line has more */
};

/* The kept axes or the reduced ones, with neighbours merged. Strides count elements. */
typedef struct {
    size_t count;  /* of positions */
    size_t length; /* these two are of the innermost axis */
    size_t stride;
    int outer_rank;
    size_t outer_sizes[INGOT_MAX_RANK / 2];
    size_t outer_strides[INGOT_MAX_RANK / 2];
} axis_group;

typedef struct {
    reduction how;
    axis_group results;
    axis_group terms;
    size_t strip_width;
    size_t strips_in_row;
    size_t strips;
    size_t block_terms;
    size_t chunk_terms;
    size_t chunks;
} reduce_job;

/* Sets a bit for each reduced axis. `is_known` is false while converting, if they are not known. */
static ingot_status reduced_axes(op_context *op, unsigned *mask, bool *is_known)
{
    const reduce_attributes *attributes = op_attributes(op);
    integer_list axes;

    TRY(op_integers(op, 1, &axes));
    *is_known = integers_are_known(&axes);
    *mask = attributes->empty_means_none ? 0 : ~0u;
    if (!*is_known || !axes.count)
        return INGOT_OK;
    return op_axes(op, &axes, op_required(op, 0)->shape.rank, mask);
}

static tensor_shape reduced_shape(const tensor_shape *from, unsigned mask, bool keep_axes)
{
    tensor_shape shape = {0};

    for (int axis = 0; axis < from->rank; axis++) {
        if (!(mask >> axis & 1))
            shape.dims[shape.rank++] = from->dims[axis];
        else if (keep_axes)
            shape.dims[shape.rank++] = 1;
    }
    return shape;
}

static axis_group group_axes(const tensor_shape *shape, unsigned mask)
{
    axis_group group = {.count = 1, .length = 1, .stride = 1};
    size_t *size = NULL; /* of the last merged axis */
    size_t stride = 1;
    bool is_adjacent = false;

    for (int axis = shape->rank; axis--; stride *= (size_t)shape->dims[axis]) {
        if (shape->dims[axis] == 1)
            continue;
        if (mask >> axis & 1 && !is_adjacent) {
            *(size ? &group.outer_strides[group.outer_rank] : &group.stride) = stride;
            size = size ? &group.outer_sizes[group.outer_rank++] : &group.length;
            *size = 1;
        }
        is_adjacent = mask >> axis & 1;
        if (is_adjacent) {
            *size *= (size_t)shape->dims[axis];
            group.count *= (size_t)shape->dims[axis];
        }
    }
    return group;
}

/* Where a row along the innermost axis begins. */
static size_t group_row_start(const axis_group *group, size_t row)
{
    size_t start = 0;

    for (int axis = 0; axis < group->outer_rank; axis++) {
        start += row % group->outer_sizes[axis] * group->outer_strides[axis];
        row /= group->outer_sizes[axis];
    }
    return start;
}

/* For an output that is not empty. */
static reduce_job plan_reduction(const op_context *op, unsigned mask)
{
    const tensor *x = op_required(op, 0);
    reduce_job job = {{op_kernels(op), *(const arithmetic_kind *)op->definition->detail, x->type},
                      group_axes(&x->shape, ~mask),
                      group_axes(&x->shape, mask),
                      .strip_width = MOST_TOTALS};

    if (job.terms.count <= 1) /* so that the results are columns */
        job.terms.stride = job.results.length;
    if (job.terms.stride == 1 && job.terms.length > STRIP_ELEMENTS / MOST_TOTALS)
        job.strip_width = divide_up(STRIP_ELEMENTS, job.terms.length);
    job.strips_in_row = divide_up(job.results.length, job.strip_width);
    job.strips = job.results.count / job.results.length * job.strips_in_row;
    job.block_terms = totals_most_terms(job.results.length, job.terms.stride);
    job.chunk_terms = round_up(job.terms.count / MOST_CHUNKS + 1, job.block_terms);
    job.chunks = divide_up(job.terms.count, job.chunk_terms);
    return job;
}

static bool shares_chunks(const op_context *op, const reduce_job *job)
{
    return HAS_PLANNER && !op->saves_memory && job->chunks > 1 && job->strips < FEW_STRIPS;
}

static ingot_status reduce_prepare(op_context *op)
{
    const reduce_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    unsigned mask = 0;
    bool is_known = false;
    bool is_extreme = op->code == OP_REDUCE_MIN || op->code == OP_REDUCE_MAX;

    TRY(op_expect_types(op, x, ORDERED_TYPES | (is_extreme ? TYPE_BIT(INGOT_BOOL) : 0)));
    TRY(reduced_axes(op, &mask, &is_known));
    if (!is_known)
        return op_output_unknown(op, x->type, attributes->keep_axes ? x->shape.rank : RANK_UNKNOWN);

    tensor_shape shape = reduced_shape(&x->shape, mask, attributes->keep_axes);
    TRY(op_set_output(op, 0, x->type, &shape));
    if (!op_is_sized(op))
        return INGOT_OK;

    reduce_job job = plan_reduction(op, mask);
    if (!shares_chunks(op, &job))
        return INGOT_OK;
    return op_need_scratch(op, job.chunks * job.results.count * sizeof(running_total));
}

typedef struct {
    size_t first; /* result */
    size_t count;
    size_t start; /* in x */
} result_strip;

static result_strip strip_at(const reduce_job *job, size_t index)
{
    size_t row = index / job->strips_in_row;
    size_t column = index % job->strips_in_row * job->strip_width;

    return (result_strip){row * job->results.length + column,
                          size_min(job->results.length - column, job->strip_width),
                          group_row_start(&job->results, row) + column * job->results.stride};
}

/* A strip's terms from `first` on, as many as lie in one row and before `end`. */
static reduce_block block_at(const work_share *share, result_strip strip, size_t first, size_t end)
{
    const reduce_job *job = share->job;
    const tensor *x = op_required(share->op, 0);
    size_t along = first % job->terms.length;
    size_t start = strip.start + group_row_start(&job->terms, first / job->terms.length) +
                   along * job->terms.stride;

    return (reduce_block){
        (const char *)x->data + start * element_bytes(x), strip.count, job->results.stride,
        size_min(size_min(job->terms.length - along, end - first), job->block_terms),
        job->terms.stride};
}

static void total_chunk(const work_share *share, result_strip strip, size_t chunk,
                        running_total *totals)
{
    const reduce_job *job = share->job;
    size_t term = chunk * job->chunk_terms;
    size_t end = size_min(term + job->chunk_terms, job->terms.count);

    totals_start(&job->how, totals, strip.count);
    while (term < end && !arena_is_cancelled(share->op->call)) {
        reduce_block block = block_at(share, strip, term, end);
        totals_take(&job->how, &block, totals);
        term += block.terms;
    }
}

static void finish_totals(const op_context *op, const reduce_job *job, running_total *totals,
                          index_range results)
{
    const tensor *y = op_output(op, 0);

    if (op->code == OP_REDUCE_MEAN)
        totals_divide(&job->how, totals, results.count, job->terms.count);
    totals_store(&job->how, totals, (char *)y->data + results.first * element_bytes(y),
                 results.count);
}

static void reduce_strips(const work_share *share)
{
    const reduce_job *job = share->job;
    running_total totals[MOST_TOTALS];
    running_total more[MOST_TOTALS];

    for (size_t index = share->first; index < share->end; index++) {
        result_strip strip = strip_at(job, index);
        total_chunk(share, strip, 0, totals);
        for (size_t chunk = 1; chunk < job->chunks; chunk++) {
            total_chunk(share, strip, chunk, more);
            totals_merge(&job->how, more, totals, strip.count);
        }
        finish_totals(share->op, job, totals, (index_range){strip.first, strip.count});
    }
}

/* Floats whose terms make one block need no totals. */
static void reduce_short_strips(const work_share *share)
{
    const reduce_job *job = share->job;
    const kernel_set *kernels = op_kernels(share->op);
    float terms = (float)job->terms.count;

    for (size_t index = share->first; index < share->end; index++) {
        result_strip strip = strip_at(job, index);
        reduce_block block = block_at(share, strip, 0, job->terms.count);
        float *y = (float *)op_output(share->op, 0)->data + strip.first;
        kernels->reduce_f32(job->how.kind, &block, y);
        if (share->op->code == OP_REDUCE_MEAN)
            kernels->arithmetic_f32(ARITHMETIC_DIVIDE, (operand_f32){y, false},
                                    (operand_f32){&terms, true}, y, strip.count);
    }
}

/* Into the scratch, which is [chunks][results]. */
static void reduce_chunks(const work_share *share)
{
    const reduce_job *job = share->job;
    running_total *all = op_scratch(share->op, 0);
    running_total totals[MOST_TOTALS]; /* where no other thread writes to their cache lines */

    for (size_t index = share->first; index < share->end; index++) {
        result_strip strip = strip_at(job, index % job->strips);
        size_t chunk = index / job->strips;
        total_chunk(share, strip, chunk, totals);
        memcpy(all + chunk * job->results.count + strip.first, totals,
               strip.count * sizeof *totals);
    }
}

static ingot_status reduce_run(op_context *op)
{
    unsigned mask = 0;
    bool is_known = false;

    TRY(reduced_axes(op, &mask, &is_known));

    reduce_job job = plan_reduction(op, mask);
    size_t cost = op_required(op, 0)->count / job.strips / 2 + job.strip_width;
    if (!shares_chunks(op, &job)) {
        bool is_short = HAS_TYPE(INGOT_F32) && job.how.type == INGOT_F32 && job.chunks == 1 &&
                        !job.terms.outer_rank && job.terms.count <= MOST_FLOAT_TERMS;
        op_parallel(op, is_short ? reduce_short_strips : reduce_strips, &job, job.strips, cost);
        return INGOT_OK;
    }

    running_total *all = op_scratch(op, 0);
    op_parallel(op, reduce_chunks, &job, job.chunks * job.strips, cost / job.chunks);
    for (size_t chunk = 1; chunk < job.chunks; chunk++)
        totals_merge(&job.how, all + chunk * job.results.count, all, job.results.count);
    finish_totals(op, &job, all, (index_range){0, job.results.count});
    return INGOT_OK;
}

#define REDUCTION(name, kind)                                                    \
    const op_definition op_##name##_definition = {reduce_prepare, reduce_run, 0, \
                                                  &(const arithmetic_kind){kind}}

REDUCTION(reduce_sum, ARITHMETIC_ADD);
REDUCTION(reduce_mean, ARITHMETIC_ADD);
REDUCTION(reduce_product, ARITHMETIC_MULTIPLY);
REDUCTION(reduce_min, ARITHMETIC_MINIMUM);
REDUCTION(reduce_max, ARITHMETIC_MAXIMUM);
