/* Activations, as operators of their own and as the last step of a layer. */
#ifndef INGOT_ACTIVATION_H
#define INGOT_ACTIVATION_H

#include "runtime/ops/operator.h"

/* Every layer's kernel clamps. Any other activation follows while the result is in the cache. */
typedef struct {
    float low;
    float high;
    const activation_kind *activation; /* or NULL */
} layer_epilogue;

ingot_status epilogue_check(op_context *op, const epilogue_attributes *attributes);

/* For attributes that passed the check. */
layer_epilogue epilogue_of(const epilogue_attributes *attributes);

#endif
