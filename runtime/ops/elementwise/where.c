/* where(condition, a, b), with broadcasting. */
#include "runtime/ops/elementwise/rows.h"

static ingot_status where_prepare(op_context *op)
{
    ingot_type type = op_required(op, 1)->type;

    TRY(op_expect_type(op, op_required(op, 0), INGOT_BOOL));
    TRY(op_expect_type(op, op_required(op, 2), type));
    op->writes_strided = true;
    return broadcast_prepare(op, op->input_count, type);
}

/* Returns how many elements it has chosen. A mask takes the place of a branch. */
static size_t choose_groups_of_32(const strided_row *row)
{
    uint8_t condition[ROW_GROUP];
    uint32_t a[ROW_GROUP];
    uint32_t b[ROW_GROUP];
    uint32_t y[ROW_GROUP];
    size_t i = 0;

    for (; row_has_group(row, i, sizeof *y); i += ROW_GROUP) {
        row_fetch(condition, sizeof *condition, row, 1, i);
        row_fetch(a, sizeof *a, row, 2, i);
        row_fetch(b, sizeof *b, row, 3, i);
        for (size_t j = 0; j < ROW_GROUP; j++)
            y[j] = b[j] ^ ((a[j] ^ b[j]) & (0 - (uint32_t)(condition[j] != 0)));
        memcpy(row->data[0] + i * sizeof *y, y, sizeof y);
    }
    return i;
}

static inline void choose_elements(const strided_row *row, size_t first, size_t bytes)
{
    for (size_t i = first; i < row->count; i++) {
        int chosen = ROW_ELEMENT(row, uint8_t, 1, i) ? 2 : 3;
        memmove(&ROW_ELEMENT(row, char, 0, i), &ROW_ELEMENT(row, char, chosen, i), bytes);
    }
}

static void where_row(const strided_row *shared)
{
    strided_row row = *shared; /* which the stores are known not to change */
    size_t bytes = type_bytes(((const row_job *)row.job)->to, 1);

    if (bytes == 4)
        choose_elements(&row, choose_groups_of_32(&row), 4);
    else if (bytes == 8)
        choose_elements(&row, 0, 8);
    else
        choose_elements(&row, 0, bytes);
}

const op_definition op_where_definition = {where_prepare, elementwise_run, OP_ELEMENTWISE,
                                           &(const elementwise_rows){.any = where_row, .cost = 4}};
