#include "runtime/ops/integer_product.h"

#include <string.h>

#include "runtime/ops/quantize.h"

_Static_assert((int)PANEL_QUAD == (int)FLAT_PANEL_QUAD, "kernels read the file's panels");

/* A task is one block of rows by one block of columns, through all the depth. */
enum {
    INTEGER_MOST_ROWS = 32,
    INTEGER_FEWEST_ROWS = 4,
    INTEGER_BLOCK_ELEMENTS = 1 << 16, /* of x, unless the fewest rows have more */
};

ingot_status integer_expect_count(op_context *op, uint32_t input, int64_t count)
{
    const tensor *x = op_input(op, input);

    return x && x->count != 1 ? op_expect_count(op, x, count) : INGOT_OK;
}

ingot_status integer_layer_check(op_context *op, int64_t channels, uint32_t rounding)
{
    static const uint32_t types[INTEGER_INPUT_COUNT] = {
        BYTE_TYPES,          BYTE_TYPES,          TYPE_BIT(INGOT_I32), TYPE_BIT(INGOT_I32),
        TYPE_BIT(INGOT_I32), TYPE_BIT(INGOT_F32), TYPE_BIT(INGOT_F32), BYTE_TYPES};

    for (uint32_t i = 0; i < INTEGER_INPUT_COUNT; i++)
        TRY(op_expect_types(op, op_input(op, i), types[i]));
    for (uint32_t i = INTEGER_OFFSET; i < INTEGER_INPUT_COUNT; i++)
        TRY(integer_expect_count(op, i, i == INTEGER_Y_ZERO ? 1 : channels));
    if (!op_input(op, INTEGER_SCALE) &&
        (op_input(op, INTEGER_BIAS) || op_input(op, INTEGER_Y_ZERO)))
        return OP_FAIL(op, "a bias or a zero point for the result needs a scale");
    return quantize_check_rounding(op, rounding);
}

ingot_type integer_layer_type(const op_context *op)
{
    if (op_input(op, INTEGER_Y_ZERO))
        return op_required(op, INTEGER_Y_ZERO)->type;
    return op_input(op, INTEGER_SCALE) ? INGOT_F32 : INGOT_I32;
}

int32_t integer_parameter(const op_context *op, uint32_t input, size_t index)
{
    const tensor *x = op_input(op, input);

    if (!x)
        return 0;
    return ((const int32_t *)x->data)[x->count == 1 ? 0 : index % x->count];
}

byte_coding integer_coding(const op_context *op, uint32_t input, size_t index)
{
    uint32_t zero = input == INTEGER_X ? INTEGER_X_ZERO : INTEGER_WEIGHT_ZERO;

    return (byte_coding){.zero = integer_parameter(op, zero, index),
                         .is_signed = op_required(op, input)->type == INGOT_I8};
}

operand_f32 integer_operand(const op_context *op, uint32_t input, index_span channels)
{
    const tensor *x = op_required(op, input);
    bool repeats = x->count == 1;

    return (operand_f32){(const float *)x->data + (repeats ? 0 : channels.first), repeats};
}

void integer_apply(const op_context *op, uint32_t input, index_span channels, float *y)
{
    if (op_input(op, input))
        op_kernels(op)->arithmetic_f32(input == INTEGER_BIAS ? ARITHMETIC_ADD : ARITHMETIC_MULTIPLY,
                                       (operand_f32){y, false},
                                       integer_operand(op, input, channels), y, channels.count);
}

static void finish_as_reals(const op_context *op, uint32_t rounding, const int32_t *sums,
                            index_span channels, size_t y)
{
    const tensor *zero = op_input(op, INTEGER_Y_ZERO);
    void *output = op_output(op, 0)->data;
    float buffer[INTEGER_COLUMNS];
    float *reals = zero ? buffer : (float *)output + y;

    op_kernels(op)->float_i32(sums, reals, channels.count);
    integer_apply(op, INTEGER_SCALE, channels, reals);
    integer_apply(op, INTEGER_BIAS, channels, reals);
    if (zero) {
        byte_coding coding = byte_coding_of(zero->type, 1, zero->data, rounding);
        op_kernels(op)->quantize_8(&coding, reals, (char *)output + y, channels.count);
    }
}

void integer_finish(const op_context *op, uint32_t rounding, int32_t *sums, index_span channels,
                    size_t y)
{
    const tensor *offset = op_input(op, INTEGER_OFFSET);

    if (offset) {
        const uint32_t *offsets = offset->data;
        size_t step = offset->count != 1;
        for (size_t i = 0; i < channels.count; i++)
            sums[i] = (int32_t)((uint32_t)sums[i] + offsets[(channels.first + i) * step]);
    }
    if (!op_input(op, INTEGER_SCALE)) {
        memcpy((int32_t *)op_output(op, 0)->data + y, sums, channels.count * sizeof *sums);
        return;
    }
    for (size_t done = 0; done < channels.count; done += INTEGER_COLUMNS) {
        index_span some = {channels.first + done, size_min(channels.count - done, INTEGER_COLUMNS)};
        finish_as_reals(op, rounding, sums + done, some, y + done);
    }
}

static size_t integer_block_rows(const integer_product *whole)
{
    size_t rows = INTEGER_BLOCK_ELEMENTS / size_max(whole->depth, 1) / INTEGER_FEWEST_ROWS;

    rows = size_min(size_max(rows, 1) * INTEGER_FEWEST_ROWS, INTEGER_MOST_ROWS);
    return size_min(rows, whole->rows);
}

/* A thread's scratch holds the sums, the block of x, and a panel if the weights are rows. */
ingot_status integer_product_prepare(op_context *op, const integer_product *whole)
{
    size_t depth = integer_depth(whole);
    size_t row_bytes = INTEGER_COLUMNS * sizeof(int32_t) + depth * sizeof(int16_t);
    bool is_packed = op_required(op, INTEGER_WEIGHTS)->layout == LAYOUT_PANELS;

    return op_need_scratch(op, integer_block_rows(whole) * row_bytes +
                                   (is_packed ? 0 : depth * PANEL_WIDTH));
}

typedef struct {
    integer_place place;
    index_span rows;
    index_span columns;
    int32_t *sums;
    int16_t *x;
    int8_t *panel;
} integer_task;

static const int8_t *integer_panel(const op_context *op, const integer_product *whole,
                                   const integer_task *task, size_t column)
{
    const tensor *weights = op_required(op, INTEGER_WEIGHTS);
    size_t matrix = task->place.matrix;

    if (weights->layout == LAYOUT_PANELS)
        return (const int8_t *)weights->data +
               (matrix * round_up(whole->columns, PANEL_WIDTH) + column) * integer_depth(whole);
    pack_integer_panel((const uint8_t *)weights->data +
                           (matrix * whole->columns + column) * whole->depth,
                       size_min(whole->columns - column, PANEL_WIDTH), whole->depth,
                       weights->type == INGOT_I8, task->panel);
    return task->panel;
}

/* The sum of x (w - zero) is the sum of x w, less zero times the sum of x. */
static void remove_weight_zeros(const op_context *op, const integer_product *whole,
                                const integer_task *task)
{
    uint32_t lowered = op_required(op, INTEGER_WEIGHTS)->type == INGOT_U8 ? 128 : 0;
    size_t first = task->place.matrix * whole->columns + task->columns.first;
    uint32_t zeros[INTEGER_COLUMNS];

    if (!lowered && !op_input(op, INTEGER_WEIGHT_ZERO))
        return;
    for (size_t i = 0; i < task->columns.count; i++)
        zeros[i] = (uint32_t)integer_parameter(op, INTEGER_WEIGHT_ZERO, first + i) - lowered;
    for (size_t row = 0; row < task->rows.count; row++) {
        const int16_t *x = task->x + row * integer_depth(whole);
        int32_t *sums = task->sums + row * INTEGER_COLUMNS;
        int64_t total = 0;
        for (size_t k = 0; k < whole->depth; k++)
            total += x[k];
        for (size_t i = 0; i < task->columns.count; i++)
            sums[i] = (int32_t)((uint32_t)sums[i] - zeros[i] * (uint32_t)total);
    }
}

static void do_integer_task(const op_context *op, const integer_product *whole,
                            const integer_task *task)
{
    integer_block block = {task->rows.count, integer_depth(whole), task->x,
                           .c_step = INTEGER_COLUMNS};
    index_span channels = {task->place.channel + task->columns.first, task->columns.count};

    for (size_t done = 0; done < task->columns.count; done += PANEL_WIDTH) {
        block.b =
            block.depth ? integer_panel(op, whole, task, task->columns.first + done) : task->panel;
        block.c = task->sums + done;
        op_kernels(op)->product_i8(&block);
    }
    remove_weight_zeros(op, whole, task);
    for (size_t i = 0, row = task->rows.first; i < task->rows.count; i++, row++) {
        int32_t *sums = task->sums + i * INTEGER_COLUMNS;
        if (whole->finish)
            whole->finish(op, whole, row, sums, channels);
        else
            integer_finish(op, whole->rounding, sums, channels,
                           task->place.y + row * whole->y_step + task->columns.first);
    }
}

static void do_integer_tasks(const work_share *share)
{
    const integer_product *whole = share->job;
    size_t rows = integer_block_rows(whole);
    size_t row_blocks = divide_up(whole->rows, rows);
    size_t column_blocks = divide_up(whole->columns, INTEGER_COLUMNS);
    integer_task task = {.sums = op_scratch(share->op, share->lane)};

    task.x = (int16_t *)(task.sums + rows * INTEGER_COLUMNS);
    task.panel = (int8_t *)(task.x + rows * integer_depth(whole));
    for (size_t index = share->first; index < share->end; index++) {
        size_t column = index % column_blocks * INTEGER_COLUMNS;
        size_t row = index / column_blocks % row_blocks * rows;

        task.place = whole->locate(whole, index / column_blocks / row_blocks);
        task.rows = (index_span){row, size_min(whole->rows - row, rows)};
        task.columns = (index_span){column, size_min(whole->columns - column, INTEGER_COLUMNS)};
        if (whole->depth && (index == share->first || !column)) {
            memset(task.x, 0, task.rows.count * integer_depth(whole) * sizeof *task.x);
            whole->widen(share->op, whole, task.place.x, task.rows, task.x);
        }
        do_integer_task(share->op, whole, &task);
    }
}

void integer_product_run(const op_context *op, const integer_product *whole)
{
    size_t rows = integer_block_rows(whole);
    size_t blocks = divide_up(whole->rows, rows) * divide_up(whole->columns, INTEGER_COLUMNS);
    size_t cost = rows * size_min(whole->columns, INTEGER_COLUMNS);

    if (!size_multiply(&cost, whole->depth / 8 + 1))
        cost = SIZE_MAX;
    op_parallel(op, do_integer_tasks, whole, whole->batches * blocks, cost);
}
