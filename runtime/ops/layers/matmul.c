/* Matrix products with NumPy's rules: the leading axes broadcast, and a vector counts as a matrix
 * whose extra axis is dropped again. */
#include "runtime/ops/layers/matmul.h"

#include "runtime/ops/core/broadcast.h"
#include "runtime/ops/layers/gemm.h"

enum { STRIP_ROWS = 64 }; /* a task of an f64 or i64 product */

static tensor_shape leading_axes(const tensor_shape *shape)
{
    return shape_of(shape->rank > 2 ? shape->rank - 2 : 0, shape->dims);
}

ingot_status matmul_measure(op_context *op, bool is_transposed, matmul_sizes *sizes)
{
    const tensor_shape *a = &op_required(op, 0)->shape;
    const tensor_shape *b = &op_required(op, 1)->shape;
    bool transpose_b = is_transposed || b->rank == 1;

    if (a->rank >= 1 && b->rank >= 1) {
        int64_t b_depth = b->dims[b->rank - (transpose_b ? 1 : 2)];
        *sizes =
            (matmul_sizes){.a_batch = leading_axes(a),
                           .b_batch = leading_axes(b),
                           .batch = leading_axes(a),
                           .rows = a->rank > 1 ? a->dims[a->rank - 2] : 1,
                           .columns = b->rank > 1 ? b->dims[b->rank - (transpose_b ? 2 : 1)] : 1,
                           .depth = a->dims[a->rank - 1],
                           .transpose_b = transpose_b};
        if (dims_may_match(sizes->depth, b_depth) &&
            shape_broadcast(&sizes->batch, &sizes->b_batch))
            return INGOT_OK;
    }
    return OP_FAIL(op, "cannot multiply %s by %s%s", tensor_label(op_required(op, 0)).text,
                   tensor_label(op_required(op, 1)).text, is_transposed ? " transposed" : "");
}

ingot_status matmul_set_output(op_context *op, const matmul_sizes *sizes, ingot_type type)
{
    tensor_shape shape = sizes->batch;

    if (op_required(op, 0)->shape.rank > 1)
        shape.dims[shape.rank++] = sizes->rows;
    if (op_required(op, 1)->shape.rank > 1)
        shape.dims[shape.rank++] = sizes->columns;
    return op_set_output(op, 0, type, &shape);
}

size_t matmul_matrix_index(const tensor_shape *operand, const tensor_shape *batch, size_t index)
{
    size_t result = 0;
    size_t stride = 1;

    for (int back = 1; back <= operand->rank; back++) {
        size_t size = (size_t)batch->dims[batch->rank - back];
        size_t own_size = (size_t)operand->dims[operand->rank - back];
        result += own_size == 1 ? 0 : index % size * stride;
        stride *= own_size;
        index /= size;
    }
    return result;
}

static plain_gemm matrices_of(const op_context *op, const matmul_sizes *sizes, size_t index)
{
    size_t bytes = element_bytes(op_output(op, 0));
    plain_gemm one = {.rows = (size_t)sizes->rows,
                      .columns = (size_t)sizes->columns,
                      .depth = (size_t)sizes->depth,
                      .transpose_b = sizes->transpose_b};
    size_t a = matmul_matrix_index(&sizes->a_batch, &sizes->batch, index) * one.rows * one.depth;
    size_t b = matmul_matrix_index(&sizes->b_batch, &sizes->batch, index) * one.depth * one.columns;

    one.a = (const char *)op_required(op, 0)->data + a * bytes;
    one.b = (const char *)op_required(op, 1)->data + b * bytes;
    one.c = (char *)op_output(op, 0)->data + index * one.rows * one.columns * bytes;
    return one;
}

static gemm_operands matmul_operands(const op_context *op, const float_gemm *gemm, size_t batch)
{
    plain_gemm one = matrices_of(op, gemm->job, batch);

    return (gemm_operands){.a = one.a, .b = one.b, .c = one.c};
}

static float_gemm matmul_gemm(const matmul_sizes *sizes)
{
    return (float_gemm){.batches = shape_product(&sizes->batch, 0, sizes->batch.rank),
                        .rows = (size_t)sizes->rows,
                        .columns = (size_t)sizes->columns,
                        .depth = (size_t)sizes->depth,
                        .a_stride = (size_t)sizes->depth,
                        .c_stride = (size_t)sizes->columns,
                        .layout = sizes->transpose_b ? B_BY_COLUMN : B_BY_DEPTH,
                        .epilogue = epilogue_of(&(epilogue_attributes){0}, NULL),
                        .locate = matmul_operands,
                        .job = sizes};
}

static ingot_status matmul_prepare(op_context *op)
{
    const matmul_attributes *attributes = op_attributes(op);
    const tensor *a = op_required(op, 0);
    const tensor *b = op_required(op, 1);
    matmul_sizes sizes;

    TRY(op_expect_types(op, a, NUMBER_TYPES));
    TRY(op_expect_type(op, b, a->type));
    TRY(matmul_measure(op, attributes->transpose_b, &sizes));
    TRY(matmul_set_output(op, &sizes, a->type));
    if (a->type != INGOT_F32 || !op_is_sized(op))
        return INGOT_OK;

    float_gemm gemm = matmul_gemm(&sizes);
    return gemm_prepare(op, &gemm);
}

static void multiply_plain(const work_share *share)
{
    const op_context *op = share->op;
    const matmul_sizes *sizes = share->job;
    size_t strips = divide_up((size_t)sizes->rows, STRIP_ROWS);
    size_t bytes = element_bytes(op_output(op, 0));

    for (size_t index = share->first; index < share->end; index++) {
        plain_gemm strip = matrices_of(op, sizes, index / strips);
        size_t first = index % strips * STRIP_ROWS;

        strip.a = (const char *)strip.a + first * strip.depth * bytes;
        strip.c = (char *)strip.c + first * strip.columns * bytes;
        strip.rows = size_min(strip.rows - first, STRIP_ROWS);
        if (HAS_TYPE(INGOT_F64) && op_output(op, 0)->type == INGOT_F64)
            op_kernels(op)->gemm_f64(&strip);
        else if (HAS_TYPE(INGOT_I64))
            op_kernels(op)->gemm_i64(&strip);
    }
}

static ingot_status matmul_run(op_context *op)
{
    const matmul_attributes *attributes = op_attributes(op);
    matmul_sizes sizes;

    TRY(matmul_measure(op, attributes->transpose_b, &sizes));

    float_gemm gemm = matmul_gemm(&sizes);
    if (op_output(op, 0)->type == INGOT_F32)
        gemm_run(op, &gemm);
    else
        op_parallel(op, multiply_plain, &sizes, gemm.batches * divide_up(gemm.rows, STRIP_ROWS),
                    gemm.depth * gemm.columns);
    return INGOT_OK;
}

const op_definition op_matmul_definition = {matmul_prepare, matmul_run, 0, NULL};
