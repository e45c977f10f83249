/* A heap holds the first items seen so far, with the last of them at its root. */
#include "runtime/ops/reduction/order.h"

static bool item_precedes(const item_order *order, size_t a, size_t b)
{
    int comparison = order->compare(order->context, a, b);

    return comparison ? comparison < 0 : a < b;
}

static void add_leaf(const item_order *order, size_t *items, size_t size, size_t item)
{
    size_t hole = size;

    for (; hole && item_precedes(order, items[(hole - 1) / 2], item); hole = (hole - 1) / 2)
        items[hole] = items[(hole - 1) / 2];
    items[hole] = item;
}

static void replace_root(const item_order *order, size_t *items, size_t size, size_t item)
{
    size_t hole = 0;

    for (size_t child = 1; child < size; hole = child, child = 2 * child + 1) {
        child += child + 1 < size && item_precedes(order, items[child], items[child + 1]);
        if (!item_precedes(order, item, items[child]))
            break;
        items[hole] = items[child];
    }
    items[hole] = item;
}

size_t sort_items(const op_context *op, const item_order *order, size_t *items, size_t most)
{
    size_t kept = 0;

    for (size_t item = 0; most && item < order->count && !arena_is_cancelled(op->call); item++) {
        if (order->admits && !order->admits(order->context, item))
            continue;
        if (kept < most)
            add_leaf(order, items, kept++, item);
        else if (item_precedes(order, item, items[0]))
            replace_root(order, items, kept, item);
    }
    for (size_t size = kept; size > 1 && !arena_is_cancelled(op->call); size--) {
        size_t last = items[0];
        replace_root(order, items, size - 1, items[size - 1]);
        items[size - 1] = last;
    }
    return arena_is_cancelled(op->call) ? 0 : kept;
}
