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

enum { MOST_PLACES = IS_WHOLE ? 256 : 16 };

/* Where some slices lie in the indexed tensor. The other tensor has them one after the other. */
typedef struct {
    size_t slice_count; /* elements */
    size_t count;
    size_t offsets[MOST_PLACES]; /* in bytes */
} slice_places;

/* Copies the slices out of x. */
void gather_places(const op_context *op, const slice_places *places, void *y);

/* Applies updates to the slices of the output, in their order. */
void scatter_places(const op_context *op, const slice_places *places, const void *updates);

#endif
