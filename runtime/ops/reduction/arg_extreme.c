/* The position of the least or greatest element along one axis. A NaN wins, as in NumPy. */
#include <math.h>

#include "runtime/ops/core/lines.h"
#include "runtime/ops/reduction/order.h"

enum {
    SHORT_LINE = 32,
    MATCHED_RUN = 8,        /* compilers vectorize a loop whose count is a constant */
    MOST_MATCHED = 1 << 12, /* terms of a line, since they are read twice */
};

/* Short lines, and those across the last axis, are searched a strip of neighbours at a time. */
typedef struct {
    element_order order;
    axis_lines lines;
    bool last_wins;
    size_t row_lines; /* that lie at equal distances */
} extreme_job;

static ingot_status extreme_prepare(op_context *op)
{
    const arg_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    tensor_shape shape = {0};
    int along = 0;

    TRY(op_expect_types(op, x, ORDERED_TYPES));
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

static void search_lines(const work_share *share)
{
    extreme_job job = *(const extreme_job *)share->job;
    int64_t *y = op_output(share->op, 0)->data;
    uint64_t keys[MOST_ORDER_KEYS];

    for (size_t line = share->first; line < share->end; line++) {
        size_t start = line_start(job.lines, line);
        uint64_t best = UINT64_MAX;
        y[line] = 0;
        for (size_t at = 0; at < job.lines.length && !arena_is_cancelled(share->op->call);
             at += MOST_ORDER_KEYS) {
            size_t count = size_min(job.lines.length - at, MOST_ORDER_KEYS);
            size_t place = (size_t)y[line];
            size_t first = start + at * job.lines.stride;
            if (at && order_key_floor(share->op, &job.order, first, job.lines.stride, count) > best)
                continue;
            order_keys(&job.order, first, job.lines.stride, keys, count);
            for (size_t i = 0; i < count; i++) {
                if (keys[i] <= best && (keys[i] < best || job.last_wins)) {
                    best = keys[i];
                    place = at + i;
                }
            }
            y[line] = (int64_t)place;
        }
    }
}

static void search_strip(const work_share *share, index_range lines)
{
    extreme_job job = *(const extreme_job *)share->job;
    size_t start = line_start(job.lines, lines.first);
    size_t distance = job.lines.stride == 1 ? job.lines.length : 1;
    uint64_t *places = (uint64_t *)op_output(share->op, 0)->data + lines.first;
    uint64_t best[MOST_ORDER_KEYS];
    uint64_t keys[MOST_ORDER_KEYS];

    /* A later term must be strictly better, so where the last wins, the search goes backwards. */
    for (size_t step = 0; step < job.lines.length && !arena_is_cancelled(share->op->call); step++) {
        size_t at = job.last_wins ? job.lines.length - 1 - step : step;
        order_keys(&job.order, start + at * job.lines.stride, distance, step ? keys : best,
                   lines.count);
        for (size_t i = 0; !step && i < lines.count; i++)
            places[i] = at;
        for (size_t i = 0; step && i < lines.count; i++) {
            uint64_t wins = 0 - (uint64_t)(keys[i] < best[i]);
            places[i] ^= (places[i] ^ at) & wins;
            best[i] ^= (best[i] ^ keys[i]) & wins;
        }
    }
}

/* For whole runs of adjacent lines of floats: a kernel finds the extremes, and then their places
 * are looked up. The place that is to win comes last. */
static void match_extremes(const work_share *share, index_range lines)
{
    extreme_job job = *(const extreme_job *)share->job;
    const float *x = (const float *)job.order.x->data + line_start(job.lines, lines.first);
    int64_t *y = (int64_t *)op_output(share->op, 0)->data + lines.first;
    float best[MOST_ORDER_KEYS];
    uint32_t places[MOST_ORDER_KEYS] = {0};

    op_kernels(share->op)->reduce_f32(
        job.order.descends ? ARITHMETIC_MAXIMUM : ARITHMETIC_MINIMUM,
        &(reduce_block){x, lines.count, 1, job.lines.length, job.lines.stride}, best);
    for (size_t step = 0; step < job.lines.length; step++) {
        uint32_t at = (uint32_t)(job.last_wins ? step : job.lines.length - 1 - step);
        const float *row = x + at * job.lines.stride;
        for (size_t i = 0; i < lines.count; i += MATCHED_RUN) {
            for (size_t k = 0; k < MATCHED_RUN; k++) {
                uint32_t wins =
                    (uint32_t)(row[i + k] == best[i + k]) | (uint32_t)(isnan(row[i + k]) != 0);
                places[i + k] ^= (places[i + k] ^ at) & (0 - wins);
            }
        }
    }
    for (size_t i = 0; i < lines.count; i++)
        y[i] = places[i];
}

static void search_strips(const work_share *share)
{
    const extreme_job *job = share->job;
    size_t in_row = divide_up(job->row_lines, MOST_ORDER_KEYS);
    bool can_match = IS_WHOLE && job->order.x->type == INGOT_F32 && job->lines.stride > 1 &&
                     job->lines.length <= MOST_MATCHED;

    for (size_t strip = share->first; strip < share->end; strip++) {
        size_t column = strip % in_row * MOST_ORDER_KEYS;
        size_t first = strip / in_row * job->row_lines + column;
        size_t count = size_min(job->row_lines - column, MOST_ORDER_KEYS);
        size_t matched = can_match ? count - count % MATCHED_RUN : 0;
        if (matched)
            match_extremes(share, (index_range){first, matched});
        if (matched < count)
            search_strip(share, (index_range){first + matched, count - matched});
    }
}

static ingot_status extreme_run(op_context *op)
{
    const arg_attributes *attributes = op_attributes(op);
    const tensor_shape *shape = &op_required(op, 0)->shape;
    int axis = 0;

    TRY(op_axis(op, attributes->axis, shape->rank, &axis));

    axis_lines lines = lines_along(shape, axis);
    size_t count = op_output(op, 0)->count;
    extreme_job job = {{op_required(op, 0), op->code == OP_ARG_MAX, true},
                       lines,
                       attributes->last_wins != 0,
                       lines.stride == 1 ? count : lines.stride};
    if (lines.stride == 1 ? lines.length >= SHORT_LINE : lines.stride < SHORT_LINE / 4) {
        op_parallel(op, search_lines, &job, count, 4 * lines.length);
        return INGOT_OK;
    }

    size_t strips = count / job.row_lines * divide_up(job.row_lines, MOST_ORDER_KEYS);
    op_parallel(op, search_strips, &job, strips, 4 * (op_required(op, 0)->count / strips));
    return INGOT_OK;
}

const op_definition op_arg_min_definition = {extreme_prepare, extreme_run, OP_ANY_RANK, NULL};
const op_definition op_arg_max_definition = {extreme_prepare, extreme_run, OP_ANY_RANK, NULL};
