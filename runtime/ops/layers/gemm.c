#include "runtime/ops/layers/gemm.h"

#include <math.h>
#include <string.h>

_Static_assert((int)PANEL_WIDTH == (int)FLAT_PANEL_WIDTH, "kernels read the file's panels");

/* A block of a stays in the second-level cache while panels of b pass by. */
enum {
    ROW_MULTIPLE = 6,
    MOST_ROWS = 18 * ROW_MULTIPLE,
    MOST_DEPTH = 768,
    MOST_COPIED_DEPTH = 384, /* where a is gathered or b is packed, the copy needs room too */
    MOST_COLUMNS = 32 * PANEL_WIDTH,
    MOST_PACKED_COLUMNS = 8 * PANEL_WIDTH,
    WIDE_COLUMNS = 4 * PANEL_WIDTH, /* what the one-row kernel takes at once */
    TASKS_PER_THREAD = 4,
    SMALL_DEPTH = 2 * PANEL_WIDTH, /* of a block, where memory is dearer than time */
    LEAST_TASK_WORK = 1 << 16,     /* multiply-adds */
};

/* A task is one block of rows by one block of columns, through all the depth. */
typedef struct {
    const op_context *op;
    const product *whole;
    size_t rows;
    size_t columns;
    size_t depth;
    size_t row_blocks;
    size_t column_blocks;
} gemm_blocking;

b_layout gemm_layout_of(const tensor *weights)
{
    return weights->layout == LAYOUT_ROWS ? B_BY_COLUMN : B_PANELS;
}

row_kind gemm_kind_of(const tensor *weights)
{
    return weights->type == INGOT_F16 ? ROW_F16 : weights->type == INGOT_I8 ? ROW_I8 : ROW_F32;
}

size_t gemm_b_bytes(const product *whole)
{
    size_t multiple = whole->layout == B_PANELS ? PANEL_WIDTH : 1;

    return round_up(whole->columns, multiple) * whole->depth * row_element_bytes(whole->b_kind);
}

/* The size of each of `parts` nearly equal blocks. */
static size_t block_size(size_t size, size_t parts, size_t multiple)
{
    return size_min(round_up(divide_up(size, parts), multiple), size);
}

static void cut(gemm_blocking *blocking, size_t row_parts, size_t column_parts)
{
    const product *whole = blocking->whole;

    blocking->rows = block_size(whole->rows, row_parts, ROW_MULTIPLE);
    blocking->columns =
        block_size(whole->columns, column_parts, whole->rows == 1 ? WIDE_COLUMNS : PANEL_WIDTH);
    blocking->row_blocks = divide_up(whole->rows, blocking->rows);
    blocking->column_blocks = divide_up(whole->columns, blocking->columns);
}

static size_t task_count(const gemm_blocking *blocking)
{
    return blocking->whole->batches * blocking->row_blocks * blocking->column_blocks;
}

static bool wants_more_tasks(const gemm_blocking *blocking, size_t threads)
{
    size_t tasks = task_count(blocking);
    uint64_t work = (uint64_t)blocking->rows * blocking->columns * blocking->whole->depth;
    size_t enough = threads * TASKS_PER_THREAD;

    return threads > 1 && work >= (uint64_t)2 * LEAST_TASK_WORK &&
           (tasks < enough || (tasks < 4 * enough && tasks % threads));
}

/* For a product with at least one element of output. */
static gemm_blocking choose_blocking(const op_context *op, const product *whole)
{
    size_t threads = op_kernels(op)->cuts_change_bits ? 1 : op->threads;
    size_t row_parts = divide_up(whole->rows, MOST_ROWS);
    size_t column_parts =
        divide_up(whole->columns, whole->layout == B_PANELS ? MOST_COLUMNS : MOST_PACKED_COLUMNS);
    bool copies = whole->gather || whole->layout != B_PANELS;
    gemm_blocking blocking = {.op = op, .whole = whole};

    if (whole->depth)
        blocking.depth = block_size(
            whole->depth, divide_up(whole->depth, copies ? MOST_COPIED_DEPTH : MOST_DEPTH),
            PANEL_WIDTH);
    if (op->saves_memory && copies) {
        blocking.depth = size_min(whole->depth, SMALL_DEPTH);
        row_parts = whole->gather ? divide_up(whole->rows, ROW_MULTIPLE) : row_parts;
        column_parts = whole->layout == B_PANELS ? 1 : divide_up(whole->columns, PANEL_WIDTH);
    }
    cut(&blocking, row_parts, column_parts);
    while (wants_more_tasks(&blocking, threads)) {
        /* More row blocks read b more often, and more column blocks read or gather a more often. */
        if (blocking.rows > 4 * (size_t)ROW_MULTIPLE && blocking.rows > blocking.columns / 2)
            row_parts++;
        else if (blocking.columns > WIDE_COLUMNS)
            column_parts++;
        else
            break;
        cut(&blocking, row_parts, column_parts);
    }
    return blocking;
}

/* A thread's scratch holds a gathered block of a, a packed block of b, and the kernel's own. */
static size_t gathered_floats(const gemm_blocking *blocking)
{
    return blocking->whole->gather ? round_up(blocking->rows * blocking->depth, PANEL_WIDTH) : 0;
}

static size_t packed_floats(const gemm_blocking *blocking)
{
    if (blocking->whole->layout == B_PANELS)
        return 0;
    return round_up(blocking->columns, PANEL_WIDTH) * blocking->depth;
}

ingot_status gemm_prepare(op_context *op, const product *whole)
{
    gemm_blocking blocking = choose_blocking(op, whole);
    size_t floats = gathered_floats(&blocking) + packed_floats(&blocking) +
                    blocking.depth * op_kernels(op)->gemm_scratch_columns;

    return op_need_scratch(op, floats * sizeof(float));
}

static void pack_block(const gemm_blocking *blocking, const float *b, index_range columns,
                       index_range depth, float *panel)
{
    const product *whole = blocking->whole;

    for (size_t done = 0; done < columns.count; done += PANEL_WIDTH) {
        size_t column = columns.first + done;
        size_t width = size_min(columns.count - done, PANEL_WIDTH);

        if (width < PANEL_WIDTH)
            memset(panel, 0, depth.count * PANEL_WIDTH * sizeof(float));
        if (whole->layout == B_CODED)
            whole->decode(blocking->op, (index_range){column, width}, depth, panel);
        if (whole->layout == B_BY_COLUMN)
            op_kernels(blocking->op)
                ->transpose_32(b + column * whole->depth + depth.first, whole->depth, panel,
                               PANEL_WIDTH, width, depth.count);
        for (size_t k = 0; k < depth.count && whole->layout == B_BY_DEPTH; k++) {
            const float *line = b + (depth.first + k) * whole->columns + column;
            if (width == PANEL_WIDTH) /* a constant size is copied inline */
                memcpy(panel + k * PANEL_WIDTH, line, PANEL_WIDTH * sizeof(float));
            else
                memcpy(panel + k * PANEL_WIDTH, line, width * sizeof(float));
        }
        panel += depth.count * PANEL_WIDTH;
    }
}

typedef struct {
    gemm_operands operands;
    index_range rows;
    index_range columns;
    float *scratch;
} gemm_task;

/* The first panel of the next stretch of the depth, or else of the next task. */
static const void *panel_after(const gemm_blocking *blocking, const gemm_task *task,
                               index_range depth)
{
    const product *whole = blocking->whole;
    size_t depth_end = depth.first + depth.count;
    size_t column_end = task->columns.first + task->columns.count;
    size_t first = depth_end < whole->depth
                       ? task->columns.first * whole->depth + depth_end * PANEL_WIDTH
                   : column_end < whole->columns ? column_end * whole->depth
                                                 : 0;

    return (const char *)task->operands.b + first * row_element_bytes(whole->b_kind);
}

/* Points a block at a and b for one stretch of the depth. */
static void supply_factors(const gemm_blocking *blocking, const gemm_task *task, index_range depth,
                           gemm_block *block)
{
    const product *whole = blocking->whole;
    float *scratch = task->scratch;

    block->depth = depth.count;
    if (!depth.count) {
        block->b = block->a = block->c; /* never read */
        return;
    }
    if (whole->gather) {
        whole->gather(whole, task->operands.a, task->rows, depth, scratch);
        block->a = scratch;
        block->a_stride = depth.count;
        scratch += gathered_floats(blocking);
    } else {
        block->a = task->operands.a + task->rows.first * whole->a_stride + depth.first;
        block->a_stride = whole->a_stride;
    }
    if (whole->layout == B_PANELS) {
        size_t first = task->columns.first * whole->depth + depth.first * PANEL_WIDTH;
        block->b = (const char *)task->operands.b + first * row_element_bytes(whole->b_kind);
        block->panel_stride = whole->depth * PANEL_WIDTH;
        block->b_after = panel_after(blocking, task, depth);
    } else {
        pack_block(blocking, task->operands.b, task->columns, depth, scratch);
        block->b = scratch;
        block->panel_stride = depth.count * PANEL_WIDTH;
        scratch += packed_floats(blocking);
    }
    block->scratch = scratch;
}

static void multiply_blocks(const gemm_blocking *blocking, const gemm_task *task)
{
    const product *whole = blocking->whole;
    const kernel_set *kernels = op_kernels(blocking->op);
    const gemm_operands *operands = &task->operands;
    size_t corner = task->rows.first * whole->c_stride + task->columns.first;
    gemm_block block = {.rows = task->rows.count,
                        .columns = task->columns.count,
                        .b_kind = whole->b_kind,
                        .scales = operands->scales ? operands->scales + task->columns.first : NULL,
                        .c = operands->c + corner,
                        .c_stride = whole->c_stride,
                        .bias = operands->bias ? operands->bias + task->columns.first : NULL,
                        .residual = operands->residual ? operands->residual + corner : NULL,
                        .low = -INFINITY,
                        .high = INFINITY};

    for (size_t k = 0; k < whole->depth || !block.resume; k += blocking->depth) {
        supply_factors(blocking, task,
                       (index_range){k, size_min(whole->depth - k, blocking->depth)}, &block);
        if (k + block.depth == whole->depth) {
            block.low = whole->epilogue.low;
            block.high = whole->epilogue.high;
        }
        kernels->gemm_f32(&block);
        block.resume = true;
        block.residual = NULL; /* it comes first, since c may lie over it */
    }
    epilogue_activate(blocking->op, &whole->epilogue, block.c, block.c_stride, block.rows,
                      block.columns);
}

static index_range block_range(size_t index, size_t block, size_t size)
{
    return (index_range){index * block, size_min(size - index * block, block)};
}

static void do_tasks(const work_share *share)
{
    const gemm_blocking *blocking = share->job;
    const product *whole = blocking->whole;

    for (size_t index = share->first; index < share->end; index++) {
        size_t column_block = index % blocking->column_blocks;
        size_t row_block = index / blocking->column_blocks % blocking->row_blocks;
        size_t batch = index / blocking->column_blocks / blocking->row_blocks;
        gemm_task task = {whole->locate(share->op, whole, batch),
                          block_range(row_block, blocking->rows, whole->rows),
                          block_range(column_block, blocking->columns, whole->columns),
                          op_scratch(share->op, share->lane)};
        multiply_blocks(blocking, &task);
    }
}

void gemm_run(const op_context *op, const product *whole)
{
    gemm_blocking blocking = choose_blocking(op, whole);
    size_t cost = blocking.rows * blocking.columns / 4 + blocking.columns;

    if (!size_multiply(&cost, whole->depth))
        cost = SIZE_MAX;
    op_parallel(op, do_tasks, &blocking, task_count(&blocking), cost);
}
