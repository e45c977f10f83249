/* The epilogue: a layer adds a bias and a residual to its accumulators, and applies an
 * activation. */
#ifndef INGOT_LAYERS_EPILOGUE_H
#define INGOT_LAYERS_EPILOGUE_H

#include "runtime/ops/core/operator.h"

/* Every layer's kernel clamps. Any other activation follows while the result is in the cache. */
typedef struct {
    float low;
    float high;
    const activation_kind *activation; /* or NULL */
} layer_epilogue;

/* Refuses an operator that a layer cannot apply. */
ingot_status epilogue_check_activation(op_context *op, const epilogue_attributes *attributes);

/* Checks the activation, and a float layer's inputs against output 0. */
ingot_status epilogue_check(op_context *op, const epilogue_attributes *attributes);

/* Checks the activation and the residual alone, for a layer with other inputs. */
ingot_status epilogue_check_with_residual(op_context *op, const epilogue_attributes *attributes,
                                          const tensor *residual);

/* For attributes that passed the check. */
layer_epilogue epilogue_of(const epilogue_attributes *attributes);

/* Applies the activation, if there is one, to a block whose rows lie `stride` floats apart. */
void epilogue_activate(const op_context *op, const layer_epilogue *epilogue, float *y,
                       size_t stride, size_t rows, size_t columns);

#endif
