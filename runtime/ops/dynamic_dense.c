/* A dense layer on bytes that quantizes its own input. It has an integer layer's inputs, but x is
 * f32, a span of it stands for its zero point, and the scale is the weights' alone. Each part of
 * the span serves an equal share of the rows. */
#include "runtime/ops/integer_product.h"
#include "runtime/ops/quantize.h"

enum { STRETCH = 256 };

static const float *span_of_row(const op_context *op, const integer_product *whole, size_t row)
{
    const tensor *span = op_required(op, INTEGER_X_ZERO);

    return (const float *)span->data + row / (whole->rows / (span->count / 2)) * 2;
}

static integer_place locate_only_product(const integer_product *whole, size_t batch)
{
    (void)whole;
    (void)batch;
    return (integer_place){0};
}

static void quantize_rows(const op_context *op, const integer_product *whole, size_t x,
                          index_span rows, int16_t *block)
{
    uint8_t bytes[STRETCH];

    for (size_t row = x + rows.first; rows.count--; row++, block += integer_depth(whole)) {
        const float *span = span_of_row(op, whole, row);
        const float *reals = (const float *)op_input_data(op, INTEGER_X) + row * whole->depth;
        byte_coding coding = {.scale = span[0],
                              .zero = span[1] > 0 && span[1] <= UINT8_MAX ? (int32_t)span[1] : 0};

        for (size_t k = 0; k < whole->depth; k += STRETCH) {
            size_t count = size_min(whole->depth - k, STRETCH);
            op_kernels(op)->quantize_8(&coding, reals + k, bytes, count);
            op_kernels(op)->widen_8(&coding, bytes, block + k, count);
        }
    }
}

/* The two scales are multiplied first, as ONNX's separate operators would. */
static void rescale_row(const op_context *op, const integer_product *whole, size_t row,
                        const int32_t *sums, index_span channels)
{
    operand_f32 own = {span_of_row(op, whole, row), true};
    float *y = (float *)op_output(op, 0)->data + row * whole->y_step + channels.first;
    float scales[INTEGER_COLUMNS];

    op_kernels(op)->arithmetic_f32(ARITHMETIC_MULTIPLY, own,
                                   integer_operand(op, INTEGER_SCALE, channels), scales,
                                   channels.count);
    op_kernels(op)->float_i32(sums, y, channels.count);
    op_kernels(op)->arithmetic_f32(ARITHMETIC_MULTIPLY, (operand_f32){y, false},
                                   (operand_f32){scales, false}, y, channels.count);
    integer_apply(op, INTEGER_BIAS, channels, y);
}

static integer_product dynamic_product(const op_context *op)
{
    const tensor_shape *x = &op_required(op, INTEGER_X)->shape;
    const int64_t *weights = op_required(op, INTEGER_WEIGHTS)->shape.dims;

    return (integer_product){.batches = 1,
                             .rows = shape_product(x, 0, x->rank - 1),
                             .columns = (size_t)weights[0],
                             .depth = (size_t)weights[1],
                             .y_step = (size_t)weights[0],
                             .locate = locate_only_product,
                             .widen = quantize_rows,
                             .finish = rescale_row};
}

static ingot_status check_dynamic_inputs(op_context *op, int64_t channels)
{
    static const uint32_t per_channel[] = {INTEGER_WEIGHT_ZERO, INTEGER_SCALE, INTEGER_BIAS};

    if (!op_input(op, INTEGER_SCALE) || op_input(op, INTEGER_OFFSET))
        return FAIL(op->error, INGOT_BAD_MODEL, "it needs a scale, and takes no offset");
    TRY(op_expect_type(op, op_required(op, INTEGER_X), INGOT_F32));
    TRY(op_expect_type(op, op_required(op, INTEGER_X_ZERO), INGOT_F32));
    TRY(op_expect_types(op, op_required(op, INTEGER_WEIGHTS), BYTE_TYPES));
    for (size_t i = 0; i < COUNT_OF(per_channel); i++) {
        TRY(op_expect_type(op, op_input(op, per_channel[i]), i ? INGOT_F32 : INGOT_I32));
        TRY(integer_expect_count(op, per_channel[i], channels));
    }
    return INGOT_OK;
}

static ingot_status dynamic_dense_prepare(op_context *op)
{
    const tensor *span = op_required(op, INTEGER_X_ZERO);

    TRY(dense_set_output(op));
    TRY(check_dynamic_inputs(op, op_required(op, INTEGER_WEIGHTS)->shape.dims[0]));
    if (!op_is_sized(op))
        return INGOT_OK;

    integer_product whole = dynamic_product(op);
    if (span->count < 2 || whole.rows % (span->count / 2))
        return OP_FAIL(op, "the span %s does not suit %zu rows", tensor_label(span).text,
                       whole.rows);
    return integer_product_prepare(op, &whole);
}

static ingot_status dynamic_dense_run(op_context *op)
{
    integer_product whole = dynamic_product(op);

    integer_product_run(op, &whole);
    return INGOT_OK;
}

const op_definition op_dynamic_dense_definition = {dynamic_dense_prepare, dynamic_dense_run,
                                                   OP_TAKES_PANELS, NULL};
