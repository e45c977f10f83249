/* A dense layer on dynamically quantized uint8, with a float layer's epilogue. It has an integer
 * layer's inputs, but the output of `span` replaces the zero point of x, and the scale is the
 * weights' alone. Each pair of scale and zero point serves an equal share of the rows. */
#include <math.h>

#include "runtime/ops/integer/integer_gemm.h"
#include "runtime/ops/integer/quantize.h"
#include "runtime/ops/layers/dense.h"

static quantization quantization_of_row(const op_context *op, const integer_gemm *gemm, size_t row)
{
    const tensor *scale_and_zero = op_required(op, INTEGER_X_ZERO_POINT);
    size_t parts = scale_and_zero->count / 2;

    return quantization_of_part(scale_and_zero, parts == 1 ? 0 : row / (gemm->rows / parts));
}

static int32_t zero_of_row(const op_context *op, const integer_gemm *gemm, size_t row)
{
    return quantization_of_row(op, gemm, row).zero;
}

static integer_place locate_only_gemm(const integer_gemm *gemm, size_t batch)
{
    (void)gemm;
    (void)batch;
    return (integer_place){0};
}

/* The two scales are multiplied first, as ONNX's separate operators would. */
static void dynamic_epilogue(const op_context *op, const integer_gemm *gemm, size_t row,
                             rescaled_row *rescaling)
{
    const layer_epilogue *epilogue = gemm->job;
    const float *residual = op_input_data(op, INTEGER_RESIDUAL);
    float *y = rescaling->y;

    rescaling->factor = quantization_of_row(op, gemm, row).scale;
    if (residual)
        rescaling->residual = residual + (y - (const float *)op_output(op, 0)->data);
    op_kernels(op)->rescale_i32(rescaling);
    epilogue_finish(op, epilogue, y, 0, 1, (index_range){0, rescaling->count});
    if (epilogue->low != -INFINITY || epilogue->high != INFINITY)
        op_kernels(op)->clip_f32(epilogue->low, epilogue->high, y, y, rescaling->count);
}

static integer_gemm dynamic_gemm(const op_context *op)
{
    const tensor_shape *x = &op_required(op, INTEGER_X)->shape;
    const int64_t *weights = op_required(op, INTEGER_WEIGHTS)->shape.dims;

    return (integer_gemm){.batches = 1,
                          .rows = shape_product(x, 0, x->rank - 1),
                          .columns = (size_t)weights[0],
                          .depth = (size_t)weights[1],
                          .y_stride = (size_t)weights[0],
                          .locate = locate_only_gemm,
                          .zero_of = zero_of_row,
                          .epilogue = dynamic_epilogue};
}

static ingot_status check_dynamic_inputs(op_context *op, int64_t channels)
{
    static const uint32_t per_channel[] = {INTEGER_WEIGHT_ZERO_POINT, INTEGER_SCALE, INTEGER_BIAS};

    if (!op_input(op, INTEGER_SCALE) || op_input(op, INTEGER_OFFSET) ||
        op_input(op, INTEGER_Y_ZERO_POINT))
        return FAIL(op->error, INGOT_BAD_MODEL,
                    "it needs a scale, and takes no offset or last zero point");
    TRY(op_expect_type(op, op_required(op, INTEGER_X), INGOT_U8));
    TRY(op_expect_type(op, op_required(op, INTEGER_X_ZERO_POINT), INGOT_F32));
    TRY(op_expect_types(op, op_required(op, INTEGER_WEIGHTS), INT8_TYPES));
    for (size_t i = 0; i < COUNT_OF(per_channel); i++) {
        TRY(op_expect_type(op, op_input(op, per_channel[i]), i ? INGOT_F32 : INGOT_I32));
        TRY(integer_expect_count(op, per_channel[i], channels));
    }
    TRY(epilogue_check_functions(op, op_attributes(op), NULL, 0));
    return epilogue_check_residual(op, op_input(op, INTEGER_RESIDUAL));
}

static ingot_status dynamic_dense_prepare(op_context *op)
{
    const tensor *scale_and_zero = op_required(op, INTEGER_X_ZERO_POINT);

    TRY(dense_set_output(op));
    TRY(check_dynamic_inputs(op, op_required(op, INTEGER_WEIGHTS)->shape.dims[0]));
    if (!op_is_sized(op))
        return INGOT_OK;

    integer_gemm gemm = dynamic_gemm(op);
    if (scale_and_zero->count < 2 || gemm.rows % (scale_and_zero->count / 2))
        return OP_FAIL(op, "the quantization parameters %s do not suit %zu rows",
                       tensor_label(scale_and_zero).text, gemm.rows);
    return integer_gemm_prepare(op, &gemm);
}

static ingot_status dynamic_dense_run(op_context *op)
{
    integer_gemm gemm = dynamic_gemm(op);
    layer_epilogue epilogue = epilogue_of(op_attributes(op), NULL);

    gemm.job = &epilogue;
    integer_gemm_run(op, &gemm);
    return INGOT_OK;
}

const op_definition op_dynamic_dense_definition = {dynamic_dense_prepare, dynamic_dense_run,
                                                   OP_TAKES_PANELS, NULL};
