#include "runtime/ops/integer/integer_gemm.h"

#include <string.h>

#include "runtime/ops/integer/quantize.h"

_Static_assert((int)PANEL_QUAD == (int)FLAT_PANEL_QUAD, "kernels read the file's panels");

/* A task is one block of rows by one block of columns, through all the depth. */
enum {
    INTEGER_MOST_ROWS = 48,
    INTEGER_FEWEST_ROWS = 6,
    INTEGER_BLOCK_ELEMENTS = 1 << 17, /* of x, unless the fewest rows have more */
};

ingot_status integer_expect_count(op_context *op, uint32_t input, int64_t count)
{
    const tensor *x = op_input(op, input);

    return x && x->count != 1 ? op_expect_count(op, x, count) : INGOT_OK;
}

ingot_status integer_layer_check(op_context *op, int64_t channels, uint32_t rounding)
{
    static const uint32_t types[] = {INT8_TYPES,          INT8_TYPES,          TYPE_BIT(INGOT_I32),
                                     TYPE_BIT(INGOT_I32), TYPE_BIT(INGOT_I32), TYPE_BIT(INGOT_F32),
                                     TYPE_BIT(INGOT_F32), INT8_TYPES};

    for (uint32_t i = 0; i < COUNT_OF(types); i++)
        TRY(op_expect_types(op, op_input(op, i), types[i]));
    for (uint32_t i = INTEGER_OFFSET; i <= INTEGER_Y_ZERO_POINT; i++)
        TRY(integer_expect_count(op, i, i == INTEGER_Y_ZERO_POINT ? 1 : channels));
    if (!op_input(op, INTEGER_SCALE) &&
        (op_input(op, INTEGER_BIAS) || op_input(op, INTEGER_Y_ZERO_POINT)))
        return OP_FAIL(op, "a bias or a zero point for the result needs a scale");
    return quantize_check_rounding(op, rounding);
}

ingot_type integer_layer_type(const op_context *op)
{
    if (op_input(op, INTEGER_Y_ZERO_POINT))
        return op_required(op, INTEGER_Y_ZERO_POINT)->type;
    return op_input(op, INTEGER_SCALE) ? INGOT_F32 : INGOT_I32;
}

int32_t integer_parameter(const op_context *op, uint32_t input, size_t index)
{
    const tensor *x = op_input(op, input);

    if (!x)
        return 0;
    return ((const int32_t *)x->data)[x->count == 1 ? 0 : index % x->count];
}

quantization integer_quantization(const op_context *op, uint32_t input, size_t index)
{
    uint32_t zero = input == INTEGER_X ? INTEGER_X_ZERO_POINT : INTEGER_WEIGHT_ZERO_POINT;

    return (quantization){.zero = integer_parameter(op, zero, index),
                          .is_signed = op_required(op, input)->type == INGOT_I8};
}

int32_t integer_row_zero(const op_context *op, const integer_gemm *gemm, size_t row)
{
    (void)gemm;
    return integer_parameter(op, INTEGER_X_ZERO_POINT, row);
}

/* Copies the four-byte elements of some channels, from an input that may be short or absent. */
static void broadcast_parameter(const op_context *op, uint32_t input, index_range channels,
                                const void *otherwise, void *to)
{
    const tensor *x = op_input(op, input);
    const size_t bytes = sizeof(int32_t);
    uint32_t element = 0;

    if (x && x->count > 1) {
        memcpy(to, (const char *)x->data + channels.first * bytes, channels.count * bytes);
        return;
    }
    memcpy(&element, x ? x->data : otherwise, bytes);
    for (size_t i = 0; i < channels.count; i++)
        memcpy((char *)to + i * bytes, &element, bytes);
}

void integer_find_terms(const op_context *op, index_range channels, channel_terms *terms)
{
    ASSERT(channels.count <= INTEGER_COLUMNS);
    terms->count = channels.count;
    broadcast_parameter(op, INTEGER_OFFSET, channels, &(int32_t){0}, terms->offsets);
    broadcast_parameter(op, INTEGER_SCALE, channels, &(float){1}, terms->scales);
    /* Adding -0 changes nothing, not even the sign of a zero. */
    broadcast_parameter(op, INTEGER_BIAS, channels, &(float){-0.0f}, terms->bias);
}

static rescaled_row plain_rescaling(const channel_terms *terms, const int32_t *sums, float *y)
{
    return (rescaled_row){terms->count,  sums,        terms->offsets, 1,
                          terms->scales, terms->bias, NULL,           y};
}

void integer_epilogue(const op_context *op, uint32_t rounding, const channel_terms *terms,
                      const int32_t *sums, size_t y)
{
    const tensor *zero = op_input(op, INTEGER_Y_ZERO_POINT);
    void *output = op_output(op, 0)->data;
    float reals[INTEGER_COLUMNS];

    if (!op_input(op, INTEGER_SCALE)) {
        for (size_t i = 0; i < terms->count; i++)
            ((uint32_t *)output)[y + i] = (uint32_t)sums[i] + (uint32_t)terms->offsets[i];
        return;
    }

    rescaled_row row = plain_rescaling(terms, sums, zero ? reals : (float *)output + y);
    op_kernels(op)->rescale_i32(&row);
    if (zero) {
        quantization parameters = quantization_of(zero->type, 1, zero->data, rounding);
        op_kernels(op)->quantize_8(&parameters, reals, (char *)output + y, terms->count);
    }
}

static size_t integer_block_rows(const integer_gemm *gemm)
{
    size_t rows = INTEGER_BLOCK_ELEMENTS / size_max(gemm->depth, 1) / INTEGER_FEWEST_ROWS;

    rows = size_min(size_max(rows, 1) * INTEGER_FEWEST_ROWS, INTEGER_MOST_ROWS);
    return size_min(rows, gemm->rows);
}

static bool reads_x_in_place(const op_context *op, const integer_gemm *gemm)
{
    return !gemm->im2col && op_required(op, INTEGER_X)->type == INGOT_U8 &&
           gemm->depth % PANEL_QUAD == 0;
}

static size_t x_block_bytes(const op_context *op, const integer_gemm *gemm)
{
    return reads_x_in_place(op, gemm) ? 0 : integer_block_rows(gemm) * integer_depth(gemm);
}

static ingot_status check_small_marks(op_context *op, const integer_gemm *gemm)
{
    const tensor *marks = op_input(op, INTEGER_SMALL);
    size_t panels = gemm->batches * divide_up(gemm->columns, PANEL_WIDTH);

    if (marks && op_required(op, INTEGER_WEIGHTS)->layout != LAYOUT_PANELS)
        return FAIL(op->error, INGOT_BAD_MODEL, "only panels can be marked as small");
    TRY(op_expect_type(op, marks, INGOT_U8));
    return op_expect_count(op, marks, (int64_t)panels);
}

/* A thread's scratch holds the accumulators, the block of x, and a panel if the weights are
 * rows. */
ingot_status integer_gemm_prepare(op_context *op, const integer_gemm *gemm)
{
    size_t sum_bytes = integer_block_rows(gemm) * INTEGER_COLUMNS * sizeof(int32_t);
    bool is_packed = op_required(op, INTEGER_WEIGHTS)->layout == LAYOUT_PANELS;

    TRY(check_small_marks(op, gemm));
    return op_need_scratch(op, sum_bytes + x_block_bytes(op, gemm) +
                                   (is_packed ? 0 : integer_depth(gemm) * PANEL_WIDTH));
}

typedef struct {
    integer_place place;
    index_range rows;
    index_range columns;
    const uint8_t *x; /* the rows, unsigned and integer_depth apart */
    uint8_t zeros[INTEGER_MOST_ROWS];
    int32_t *sums;
    uint8_t *block; /* room for x */
    int8_t *panel;
} integer_task;

static void copy_task_rows(const op_context *op, const integer_gemm *gemm, const integer_task *task)
{
    const uint8_t *x = op_input_data(op, INTEGER_X);
    size_t depth = integer_depth(gemm);

    for (size_t i = 0, row = task->place.x + task->rows.first; i < task->rows.count; i++, row++) {
        memset(task->block + i * depth, task->zeros[i], depth);
        if (!gemm->im2col)
            memcpy(task->block + i * depth, x + row * gemm->depth, gemm->depth);
    }
    if (gemm->im2col)
        gemm->im2col(op, gemm, task->place.x, task->rows, task->block);
}

/* Adds 128. */
static void int8_to_uint8(uint8_t *bytes, size_t count)
{
    size_t i = 0;

    for (uint64_t word; i + sizeof word <= count; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        word ^= 0x8080808080808080u;
        memcpy(bytes + i, &word, sizeof word);
    }
    for (; i < count; i++)
        bytes[i] ^= 0x80;
}

static void fetch_task_rows(const op_context *op, const integer_gemm *gemm, integer_task *task)
{
    const tensor *x = op_required(op, INTEGER_X);
    size_t first = task->place.x + task->rows.first;

    for (size_t i = 0; i < task->rows.count; i++)
        task->zeros[i] = (uint8_t)gemm->zero_of(op, gemm, first + i);
    task->x = task->block;
    if (!gemm->depth)
        return;
    if (reads_x_in_place(op, gemm))
        task->x = (const uint8_t *)x->data + first * gemm->depth;
    else
        copy_task_rows(op, gemm, task);
    if (x->type == INGOT_I8) {
        int8_to_uint8(task->zeros, task->rows.count);
        int8_to_uint8(task->block, task->rows.count * integer_depth(gemm));
    }
}

static void multiply_task(const op_context *op, const integer_gemm *gemm, const integer_task *task)
{
    const tensor *weights = op_required(op, INTEGER_WEIGHTS);
    const uint8_t *marks = op_input_data(op, INTEGER_SMALL);
    size_t depth = integer_depth(gemm);
    integer_block block = {task->rows.count, 1,           depth, task->x,    depth,
                           task->zeros,      task->panel, NULL,  task->sums, INTEGER_COLUMNS};

    if (weights->layout == LAYOUT_PANELS && depth) {
        size_t panel = task->place.matrix * divide_up(gemm->columns, PANEL_WIDTH) +
                       task->columns.first / PANEL_WIDTH;
        block.panels = divide_up(task->columns.count, PANEL_WIDTH);
        block.b = (const int8_t *)weights->data + panel * PANEL_WIDTH * depth;
        block.are_small = marks ? marks + panel : NULL;
        op_kernels(op)->gemm_i8(&block);
        return;
    }
    for (size_t done = 0; done < task->columns.count; done += PANEL_WIDTH) {
        size_t channel = task->place.matrix * gemm->columns + task->columns.first + done;
        if (depth)
            pack_integer_panel((const uint8_t *)weights->data + channel * gemm->depth,
                               size_min(task->columns.count - done, PANEL_WIDTH), gemm->depth,
                               weights->type == INGOT_I8, task->panel);
        block.c = task->sums + done;
        op_kernels(op)->gemm_i8(&block);
    }
}

/* The sum of x (w - zero) is the sum of x w, less zero times the sum of x. */
static void subtract_weight_zero_points(const op_context *op, const integer_gemm *gemm,
                                        const integer_task *task)
{
    uint32_t lowered = op_required(op, INTEGER_WEIGHTS)->type == INGOT_U8 ? 128 : 0;
    size_t first = task->place.matrix * gemm->columns + task->columns.first;
    uint32_t zeros[INTEGER_COLUMNS];

    if (!lowered && !op_input(op, INTEGER_WEIGHT_ZERO_POINT))
        return;
    for (size_t i = 0; i < task->columns.count; i++)
        zeros[i] = (uint32_t)integer_parameter(op, INTEGER_WEIGHT_ZERO_POINT, first + i) - lowered;
    for (size_t row = 0; row < task->rows.count; row++) {
        const uint8_t *x = task->x + row * integer_depth(gemm);
        int32_t *sums = task->sums + row * INTEGER_COLUMNS;
        int64_t total = 0;
        for (size_t k = 0; k < gemm->depth; k++)
            total += x[k] - task->zeros[row];
        for (size_t i = 0; i < task->columns.count; i++)
            sums[i] = (int32_t)((uint32_t)sums[i] - zeros[i] * (uint32_t)total);
    }
}

static void finish_task(const op_context *op, const integer_gemm *gemm, const integer_task *task)
{
    channel_terms terms;

    integer_find_terms(
        op, (index_range){task->place.channel + task->columns.first, task->columns.count}, &terms);
    for (size_t i = 0, row = task->rows.first; i < task->rows.count; i++, row++) {
        const int32_t *sums = task->sums + i * INTEGER_COLUMNS;
        size_t y = task->place.y + row * gemm->y_stride + task->columns.first;

        if (gemm->epilogue) {
            rescaled_row plain = plain_rescaling(&terms, sums, (float *)op_output(op, 0)->data + y);
            gemm->epilogue(op, gemm, row, &plain);
        } else {
            integer_epilogue(op, gemm->rounding, &terms, sums, y);
        }
    }
}

static void do_integer_tasks(const work_share *share)
{
    const op_context *op = share->op;
    const integer_gemm *gemm = share->job;
    size_t rows = integer_block_rows(gemm);
    size_t row_blocks = divide_up(gemm->rows, rows);
    size_t column_blocks = divide_up(gemm->columns, INTEGER_COLUMNS);
    integer_task task = {.sums = op_scratch(op, share->lane)};

    task.block = (uint8_t *)(task.sums + rows * INTEGER_COLUMNS);
    task.panel = (int8_t *)task.block + x_block_bytes(op, gemm);
    for (size_t index = share->first; index < share->end; index++) {
        size_t column = index % column_blocks * INTEGER_COLUMNS;
        size_t row = index / column_blocks % row_blocks * rows;

        task.place = gemm->locate(gemm, index / column_blocks / row_blocks);
        task.rows = (index_range){row, size_min(gemm->rows - row, rows)};
        task.columns = (index_range){column, size_min(gemm->columns - column, INTEGER_COLUMNS)};
        if (index == share->first || !column)
            fetch_task_rows(op, gemm, &task);
        multiply_task(op, gemm, &task);
        subtract_weight_zero_points(op, gemm, &task);
        finish_task(op, gemm, &task);
    }
}

void integer_gemm_run(const op_context *op, const integer_gemm *gemm)
{
    size_t rows = integer_block_rows(gemm);
    size_t blocks = divide_up(gemm->rows, rows) * divide_up(gemm->columns, INTEGER_COLUMNS);
    size_t cost = rows * size_min(gemm->columns, INTEGER_COLUMNS);

    if (!size_multiply(&cost, gemm->depth / 32 + 1))
        cost = SIZE_MAX;
    op_parallel(op, do_integer_tasks, gemm, gemm->batches * blocks, cost);
}
