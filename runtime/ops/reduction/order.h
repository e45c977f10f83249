/* Comparing elements, and the one sort. */
#ifndef INGOT_REDUCTION_ORDER_H
#define INGOT_REDUCTION_ORDER_H

#include <math.h>

#include "runtime/ops/core/operator.h"

static inline int compare_reals(double a, double b, int nan_order)
{
    if (isnan(a) || isnan(b))
        return nan_order * (!isnan(b) - !isnan(a));
    return (a > b) - (a < b);
}

/* -1, 0 or 1. `nan_order` is what a NaN gives against a number. */
static inline int compare_elements(const tensor *x, size_t a, size_t b, int nan_order)
{
    if (x->type == INGOT_F32)
        return compare_reals(((const float *)x->data)[a], ((const float *)x->data)[b], nan_order);
    if (x->type == INGOT_F64)
        return compare_reals(((const double *)x->data)[a], ((const double *)x->data)[b], nan_order);

    const int64_t *integers = x->data;
    return (integers[a] > integers[b]) - (integers[a] < integers[b]);
}

/* An order of the items 0 to count - 1. Of equal items, the lower comes first. */
typedef struct {
    const void *context;
    size_t count;
    int (*compare)(const void *context, size_t a, size_t b); /* negative if `a` comes first */
    bool (*admits)(const void *context, size_t item);        /* NULL admits all */
} item_order;

/* Asks for scratch memory for that many items. They get 8 bytes each even where a size_t has fewer,
 * since a stored plan must suit every machine. */
static inline ingot_status sort_need_scratch(op_context *op, size_t count)
{
    return op_need_scratch(op, count * sizeof(uint64_t));
}

/* Stores the first `most` admitted items in order, in O(count log most) comparisons. Returns how
 * many there are, or 0 once the run is cancelled. */
size_t sort_items(const op_context *op, const item_order *order, size_t *items, size_t most);

#endif
