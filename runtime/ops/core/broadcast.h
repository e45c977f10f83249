/* NumPy's rules for tensors of different shapes. */
#ifndef INGOT_CORE_BROADCAST_H
#define INGOT_CORE_BROADCAST_H

#include "runtime/ops/core/strided_loop.h"

/* Widens `shape` to hold `other` too, as NumPy does. Either may have RANK_UNKNOWN. */
bool shape_broadcast(tensor_shape *shape, const tensor_shape *other);

/* Gives output 0 the shape that the first `inputs` inputs broadcast to. */
ingot_status broadcast_prepare(op_context *op, uint32_t inputs, ingot_type type);

/* A loop over output 0, with those inputs as operands 1 and up. */
strided_loop broadcast_loop(const op_context *op, uint32_t inputs);

#endif
