/* Comparing elements, and the one sort. */
#ifndef INGOT_REDUCTION_ORDER_H
#define INGOT_REDUCTION_ORDER_H

#include "runtime/ops/core/operator.h"

/* What can be reduced and compared as it is, with no cast to i64. */
#define ORDERED_TYPES                                                                              \
    (NUMBER_TYPES | INT8_TYPES | TYPE_BIT(INGOT_I16) | TYPE_BIT(INGOT_U16) | TYPE_BIT(INGOT_I32) | \
     TYPE_BIT(INGOT_U32))

enum { MOST_ORDER_KEYS = IS_WHOLE ? 256 : 16 }; /* at a time, on the stack */

/* An order of a tensor's elements. The two zeros are equal, and so are all NaNs. */
typedef struct {
    const tensor *x;
    bool descends;
    bool has_nan_first; /* otherwise last */
} element_order;

/* For `count` elements from `start` on, gives numbers that ascend in that order. */
void order_keys(const element_order *order, size_t start, size_t stride, uint64_t *keys,
                size_t count);

/* A number that none of those keys is under. Where it can be more than 0, it takes a fraction of
 * their time to find. */
uint64_t order_key_floor(const op_context *op, const element_order *order, size_t start,
                         size_t stride, size_t count);

/* An order of the items 0 to count - 1, by their elements. Of equal items, the lower comes first.
 */
typedef struct {
    element_order elements;
    size_t start;
    size_t stride; /* from item to item */
    size_t count;
    size_t width;       /* the neighbouring elements of an item, compared one after the other */
    const float *above; /* for f32: only the items over this take part; or NULL */
} item_order;

/* Negative if `a` has elements that come first, and 0 if they are equal. */
int compare_items(const item_order *order, size_t a, size_t b);

static inline ingot_status sort_need_scratch(op_context *op, size_t count)
{
    return op_need_scratch(op, count * sizeof(uint64_t));
}

/* Stores the first `most` items in order. Returns how many there are, or 0 once the run is
 * cancelled. `items` has `room` for at least `most`. It takes O(count log most) comparisons, and
 * with room for all, most often O(count + most log most). */
size_t sort_items(const op_context *op, const item_order *order, uint64_t *items, size_t room,
                  size_t most);

#endif
