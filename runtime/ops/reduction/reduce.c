/* reduce(x, axes). A reduction is a binary operator whose output is its own first input, and has
 * stride 0 along the reduced axes. */
#include <math.h>

#include "formats/base/element.h"
#include "runtime/ops/elementwise/binary.h"

enum { MOST_FLOAT_TERMS = 256 };

typedef struct {
    const op_definition *combine;
    double start;
} reduction;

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

/* A float accumulator with very many terms loses the later ones' last bits. */
static bool sums_in_double(const op_context *op)
{
    const reduction *how = op->definition->detail;
    const tensor *x = op_required(op, 0);

    return x->type == INGOT_F32 && how->combine == &op_add_definition &&
           x->count / MOST_FLOAT_TERMS > op_output(op, 0)->count;
}

static ingot_status reduce_prepare(op_context *op)
{
    const reduce_attributes *attributes = op_attributes(op);
    const tensor *x = op_required(op, 0);
    unsigned mask = 0;
    bool is_known = false;

    TRY(op_expect_types(op, x, NUMBER_TYPES));
    TRY(reduced_axes(op, &mask, &is_known));
    if (!is_known)
        return op_output_unknown(op, x->type, attributes->keep_axes ? x->shape.rank : RANK_UNKNOWN);

    tensor_shape shape = reduced_shape(&x->shape, mask, attributes->keep_axes);
    TRY(op_set_output(op, 0, x->type, &shape));
    return sums_in_double(op) ? op_need_scratch(op, op_output(op, 0)->count * sizeof(double))
                              : INGOT_OK;
}

static void reduce_row_f32(const strided_row *row)
{
    const binary_rows *rows = row->job;
    const kernel_set *kernels = op_kernels(row->op);
    const float *x = (const float *)row->data[2];
    float *y = (float *)row->data[0];

    if (row->strides[0]) {
        rows->f32(row);
    } else if (rows->kind == ARITHMETIC_ADD) {
        *y += kernels->sum_f32(x, row->count);
    } else {
        /* Folds the row into a few lanes, then those into one. */
        enum { FOLD = 32 };
        float lanes[FOLD];
        size_t width = size_min(row->count, FOLD);
        for (size_t i = 0; i < width; i++)
            lanes[i] = x[i];
        for (size_t i = width; i < row->count; i += FOLD)
            kernels->arithmetic_f32(rows->kind, (operand_f32){lanes, false},
                                    (operand_f32){x + i, false}, lanes,
                                    size_min(row->count - i, FOLD));
        for (size_t i = 0; i < width; i++)
            kernels->arithmetic_f32(rows->kind, (operand_f32){y, true},
                                    (operand_f32){lanes + i, true}, y, 1);
    }
}

static void add_row_to_doubles(const strided_row *row)
{
    const float *x = (const float *)row->data[2];
    double *y = (double *)row->data[0];

    if (!row->strides[0]) {
        *y += op_kernels(row->op)->sum_f32(x, row->count);
        return;
    }
    for (size_t i = 0; i < row->count; i++)
        y[i] += x[i];
}

static void fill(const op_context *op, const tensor *y, double number)
{
    element_storage element;

    elements_convert(INGOT_F64, &number, y->type, &element, 1);
    loop_fill(op, y, &element);
}

static void divide(const op_context *op, const tensor *y, double number)
{
    const binary_rows *rows = op_divide_definition.detail;
    element_storage storage;
    strided_loop loop = loop_over(&y->shape);

    elements_convert(INGOT_F64, &number, y->type, &storage, 1);
    loop_add(&loop, y);
    loop_add(&loop, y);
    loop_add(&loop, &(tensor){.data = &storage, .type = y->type});
    loop_run(op, &loop, binary_row_for(rows, y->type), rows, 1);
}

static ingot_status reduce_run(op_context *op)
{
    const reduction *how = op->definition->detail;
    const binary_rows *rows = how->combine->detail;
    const tensor *x = op_required(op, 0);
    tensor y = *op_output(op, 0);
    strided_loop loop = loop_over(&x->shape);
    unsigned mask = 0;
    bool is_known = false;

    TRY(reduced_axes(op, &mask, &is_known));
    y.shape = reduced_shape(&x->shape, mask, true);

    row_function *visit = x->type == INGOT_F32 ? reduce_row_f32 : binary_row_for(rows, x->type);
    if (sums_in_double(op)) {
        y.type = INGOT_F64;
        y.data = op_scratch(op, 0);
        visit = add_row_to_doubles;
    }
    fill(op, &y, how->start);
    loop_add(&loop, &y);
    loop_add(&loop, &y);
    loop_add(&loop, x);
    loop_run_in_order(op, &loop, visit, rows);

    size_t terms = x->count / y.count;
    if (op->code == OP_REDUCE_MEAN && y.type == x->type)
        divide(op, &y, (double)terms);
    for (size_t i = 0; op->code == OP_REDUCE_MEAN && y.type != x->type && i < y.count; i++)
        ((double *)y.data)[i] /= (double)terms;
    if (y.type != x->type)
        elements_convert(y.type, y.data, x->type, op_output(op, 0)->data, y.count);
    return INGOT_OK;
}

#define REDUCTION(name, combine, start)            \
    const op_definition op_##name##_definition = { \
        reduce_prepare, reduce_run, 0, &(const reduction){&op_##combine##_definition, start}}

REDUCTION(reduce_sum, add, 0);
REDUCTION(reduce_mean, add, 0);
REDUCTION(reduce_product, multiply, 1);
REDUCTION(reduce_min, minimum, INFINITY);
REDUCTION(reduce_max, maximum, -INFINITY);
