/* What the gathers and scatters share. Their inputs are x, i64 indices, and a scatter's updates. A
 * negative index counts from the end. */
#ifndef INGOT_MOVEMENT_INDEXING_H
#define INGOT_MOVEMENT_INDEXING_H

#include "runtime/ops/core/operator.h"

/* Checks the indices' values, which are tuples for the `depth` axes of x from `first_axis` on. */
ingot_status indices_check(op_context *op, int first_axis, int depth);

/* For a checked index. */
static inline size_t index_place(int64_t index, int64_t size)
{
    return (size_t)(index < 0 ? index + size : index);
}

/* Checks the attributes, and the updates against the shape that they need; sizes the output. */
ingot_status scatter_prepare(op_context *op, const tensor_shape *needed);

/* Applies `count` adjacent updates to the output's elements at `place`. */
void scatter_update(const op_context *op, char *place, char *updates, size_t count);

#endif
