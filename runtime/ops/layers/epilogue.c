#include "runtime/ops/layers/epilogue.h"

#include <math.h>

static bool has_narrow_weights(const op_context *op)
{
    const tensor *weights = op_required(op, LAYER_WEIGHTS);

    if (weights->layout == LAYOUT_PLAIN_PANELS)
        return op_input(op, LAYER_SCALES) != NULL;
    return weights->layout == LAYOUT_PANELS && weights->type == INGOT_F16;
}

ingot_status epilogue_check_activation(op_context *op, const epilogue_attributes *attributes)
{
    if (attributes->activation && op_family_of(attributes->activation) != FAMILY_ACTIVATION)
        return FAIL(op->error, INGOT_UNSUPPORTED, "unknown activation %u",
                    (unsigned)attributes->activation);
    return INGOT_OK;
}

ingot_status epilogue_check_with_residual(op_context *op, const epilogue_attributes *attributes,
                                          const tensor *residual)
{
    const tensor *y = op_output(op, 0);

    TRY(epilogue_check_activation(op, attributes));
    TRY(op_expect_type(op, residual, INGOT_F32));
    if (residual && !op_is_converting(op) && !shapes_equal(&residual->shape, &y->shape))
        return OP_FAIL(op, "cannot add %s to %s", tensor_label(residual).text,
                       tensor_label(y).text);
    return INGOT_OK;
}

ingot_status epilogue_check(op_context *op, const epilogue_attributes *attributes)
{
    const tensor *y = op_output(op, 0);

    for (uint32_t i = 0; i < op->input_count; i++)
        if (i != LAYER_WEIGHTS || !has_narrow_weights(op))
            TRY(op_expect_type(op, op_input(op, i), INGOT_F32));
    TRY(op_expect_count(op, op_input(op, LAYER_BIAS), y->shape.dims[y->shape.rank - 1]));
    TRY(op_expect_count(op, op_input(op, LAYER_SCALES), y->shape.dims[y->shape.rank - 1]));
    return epilogue_check_with_residual(op, attributes, op_input(op, LAYER_RESIDUAL));
}

layer_epilogue epilogue_of(const epilogue_attributes *attributes)
{
    if (attributes->activation == OP_CLIP)
        return (layer_epilogue){attributes->clip.low, attributes->clip.high, NULL};
    if (attributes->activation == OP_NONE)
        return (layer_epilogue){-INFINITY, INFINITY, NULL};
    return (layer_epilogue){-INFINITY, INFINITY, op_definition_of(attributes->activation)->detail};
}

void epilogue_activate(const op_context *op, const layer_epilogue *epilogue, float *y,
                       size_t stride, size_t rows, size_t columns)
{
    if (stride == columns) {
        columns *= rows;
        rows = 1;
    }
    for (size_t i = 0; i < rows && epilogue->activation; i++)
        op_kernels(op)->activation_f32(*epilogue->activation, y + i * stride, y + i * stride,
                                       columns);
}
