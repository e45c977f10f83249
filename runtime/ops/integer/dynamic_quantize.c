/* Dynamic quantization. span(x) gives the scale and zero point with which u8 covers x and 0, as
 * f32[parts,2]: one pair, or one for each sample if the run quantizes per sample.
 * span_quantize(x, pairs) quantizes x, each pair serving an equal share of it. */
#include <math.h>

#include "runtime/ops/integer/quantize.h"

static ingot_status span_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);
    tensor_shape shape = {2, {1, 2}};

    TRY(op_expect_type(op, x, INGOT_F32));
    if (op->quantizes_per_sample && x->shape.rank > 1 && x->shape.dims[0] > 0)
        shape.dims[0] = x->shape.dims[0];
    return op_set_output(op, 0, INGOT_F32, &shape);
}

static void find_quantization(const work_share *share)
{
    const op_context *op = share->op;
    const tensor *x = op_required(op, 0);
    size_t count = x->count / (op_output(op, 0)->count / 2);

    for (size_t part = share->first; part < share->end; part++) {
        float *y = (float *)op_output(op, 0)->data + 2 * part;
        float bounds[2] = {0, 0};

        op_kernels(op)->bounds_f32((const float *)x->data + part * count, count, bounds);
        y[0] = bounds[0] == bounds[1] ? 1 : (bounds[1] - bounds[0]) / UINT8_MAX;
        y[1] = fminf(nearbyintf(-bounds[0] / y[0]), UINT8_MAX);
    }
}

static ingot_status span_run(op_context *op)
{
    size_t parts = op_output(op, 0)->count / 2;

    op_parallel(op, find_quantization, NULL, parts, op_required(op, 0)->count / parts / 4);
    return INGOT_OK;
}

static ingot_status span_quantize_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);
    const tensor *scale_and_zero = op_required(op, 1);

    TRY(op_expect_type(op, x, INGOT_F32));
    TRY(op_expect_type(op, scale_and_zero, INGOT_F32));
    TRY(op_set_output(op, 0, INGOT_U8, &x->shape));
    if (op_is_sized(op) && (scale_and_zero->count < 2 || x->count % (scale_and_zero->count / 2)))
        return OP_FAIL(op, "the quantization parameters %s do not suit %s",
                       tensor_label(scale_and_zero).text, tensor_label(x).text);
    return INGOT_OK;
}

static void quantize_share(const work_share *share)
{
    const op_context *op = share->op;
    const tensor *x = op_required(op, 0);
    const tensor *scale_and_zero = op_required(op, 1);
    size_t part_size = x->count / (scale_and_zero->count / 2);

    for (size_t i = share->first, count; i < share->end; i += count) {
        quantization parameters = quantization_of_part(scale_and_zero, i / part_size);

        count = size_min(share->end - i, part_size - i % part_size);
        op_kernels(op)->quantize_8(&parameters, (const float *)x->data + i,
                                   (uint8_t *)op_output(op, 0)->data + i, count);
    }
}

static ingot_status span_quantize_run(op_context *op)
{
    op_parallel(op, quantize_share, NULL, op_output(op, 0)->count, 1);
    return INGOT_OK;
}

const op_definition op_span_definition = {span_prepare, span_run, OP_ANY_RANK, NULL};
const op_definition op_span_quantize_definition = {span_quantize_prepare, span_quantize_run, 0,
                                                   NULL};
