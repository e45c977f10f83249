/* cumulate(x, axis): running sums or products. Integers wrap. */
#include "runtime/ops/core/lines.h"
#include "runtime/ops/core/operator.h"

static ingot_status cumulate_prepare(op_context *op)
{
    TRY(op_expect_types(op, op_required(op, 0), NUMBER_TYPES));
    TRY(op_expect_type(op, op_required(op, 1), INGOT_I64));
    TRY(op_expect_count(op, op_required(op, 1), 1));
    return op_output_like(op, 0, op_required(op, 0));
}

#define CUMULATE_LINES(name, type)                                                               \
    static void name(const work_share *share)                                                    \
    {                                                                                            \
        cumulate_attributes how = *(const cumulate_attributes *)op_attributes(share->op);        \
        axis_lines lines = *(const axis_lines *)share->job;                                      \
        const type *x = op_required(share->op, 0)->data;                                         \
        void *y = op_output(share->op, 0)->data;                                                 \
        for (size_t line = share->first; line < share->end; line++) {                            \
            size_t start = line_start(lines, line);                                              \
            type total = how.multiplies ? 1 : 0;                                                 \
            for (size_t i = 0; i < lines.length; i++) {                                          \
                size_t at = start + (how.is_reversed ? lines.length - 1 - i : i) * lines.stride; \
                type next = how.multiplies ? total * x[at] : total + x[at];                      \
                ((type *)y)[at] = how.is_exclusive ? total : next;                               \
                total = next;                                                                    \
            }                                                                                    \
        }                                                                                        \
    }

CUMULATE_LINES(cumulate_f32, float)
CUMULATE_LINES(cumulate_f64, double)
CUMULATE_LINES(cumulate_i64, uint64_t)

static ingot_status cumulate_run(op_context *op)
{
    const tensor *x = op_required(op, 0);
    void (*work)(const work_share *) =
        HAS_TYPE(INGOT_F64) && x->type == INGOT_F64 ? cumulate_f64 : cumulate_f32;
    int axis = 0;

    TRY(op_axis(op, *(const int64_t *)op_required(op, 1)->data, x->shape.rank, &axis));

    axis_lines lines = lines_along(&x->shape, axis);
    op_parallel(op, x->type == INGOT_I64 ? cumulate_i64 : work, &lines, x->count / lines.length,
                4 * lines.length);
    return INGOT_OK;
}

const op_definition op_cumulate_definition = {cumulate_prepare, cumulate_run, OP_IN_PLACE, NULL};
