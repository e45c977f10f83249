/* Elementwise functions that have kernels, and that a layer can apply to its result. */
#include "kernels/portable/portable.h"
#include "runtime/ops/core/operator.h"

static ingot_status activation_prepare(op_context *op)
{
    const tensor *x = op_required(op, 0);

    TRY(op_expect_types(op, x, op->code == OP_CLIP ? TYPE_BIT(INGOT_F32) : FLOAT_TYPES));
    return op_output_like(op, 0, x);
}

static void activate_f32(const work_share *share)
{
    const op_context *op = share->op;
    const clip_attributes *clip = op_attributes(op);
    const activation_kind *kind = op->definition->detail;
    const float *x = (const float *)op_required(op, 0)->data + share->first;
    float *y = (float *)op_output(op, 0)->data + share->first;

    if (kind)
        op_kernels(op)->activation_f32(*kind, x, y, share->end - share->first);
    else
        op_kernels(op)->clip_f32(clip->low, clip->high, x, y, share->end - share->first);
}

static void activate_f64(const work_share *share)
{
    const activation_kind *kind = share->op->definition->detail;
    const double *x = op_required(share->op, 0)->data;
    double *y = op_output(share->op, 0)->data;

    for (size_t i = share->first; i < share->end; i++)
        y[i] = portable_activation(*kind, x[i]);
}

static ingot_status activation_run(op_context *op)
{
    const tensor *y = op_output(op, 0);

    op_parallel(op, HAS_TYPE(INGOT_F64) && y->type == INGOT_F64 ? activate_f64 : activate_f32, NULL,
                y->count, op->code == OP_CLIP ? 1 : 4);
    return INGOT_OK;
}

#define ACTIVATION(name, kind)                                                                     \
    const op_definition op_##name##_definition = {activation_prepare, activation_run, OP_IN_PLACE, \
                                                  &(const activation_kind){kind}}

const op_definition op_clip_definition = {activation_prepare, activation_run, OP_IN_PLACE, NULL};
ACTIVATION(exp, ACTIVATION_EXP);
ACTIVATION(erf, ACTIVATION_ERF);
ACTIVATION(tanh, ACTIVATION_TANH);
ACTIVATION(sigmoid, ACTIVATION_SIGMOID);
ACTIVATION(gelu, ACTIVATION_GELU);
ACTIVATION(gelu_tanh, ACTIVATION_GELU_TANH);
ACTIVATION(silu, ACTIVATION_SILU);
ACTIVATION(hard_swish, ACTIVATION_HARD_SWISH);
