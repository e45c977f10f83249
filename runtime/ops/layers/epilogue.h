/* The epilogue: a layer adds a bias and a residual to its accumulators, and applies an activation
 * and an elementwise program. */
#ifndef INGOT_LAYERS_EPILOGUE_H
#define INGOT_LAYERS_EPILOGUE_H

#include "runtime/ops/core/operator.h"

/* Every layer's kernel clamps. The rest follows while the result is in the cache. */
typedef struct {
    float low;
    float high;
    const op_definition *activation; /* or NULL */
    const tensor *program;           /* or NULL */
} layer_epilogue;

/* Refuses an activation that a layer cannot apply, and a program, which may be NULL, that does not
 * suit so many channels. */
ingot_status epilogue_check_functions(op_context *op, const epilogue_attributes *attributes,
                                      const tensor *program, int64_t channels);

/* Checks a residual, which may be NULL, against output 0. Kernels take the two with one stride, so
 * only a layer without one writes strided. */
ingot_status epilogue_check_residual(op_context *op, const tensor *residual);

/* Checks the types of a float layer's inputs, and the size of its bias and its scales. */
ingot_status layer_check_inputs(op_context *op, int64_t channels);

/* Checks all that, for the channels of output 0. */
ingot_status epilogue_check(op_context *op, const epilogue_attributes *attributes);

/* For what has passed the checks. */
layer_epilogue epilogue_of(const epilogue_attributes *attributes, const tensor *program);

/* Applies the activation and the program to some channels of some rows, `stride` floats apart. */
void epilogue_finish(const op_context *op, const layer_epilogue *epilogue, float *y, size_t stride,
                     size_t rows, index_range channels);

#endif
