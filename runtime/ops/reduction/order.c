/* An item is sorted as one word, with its number in the low bits and as much of its key as fits
 * above them. So most comparisons are of two integers, and no two words are equal. */
#include "runtime/ops/reduction/order.h"

#include <string.h>

enum { FEW_WORDS = 12 }; /* are sorted by insertion */

/* ---- Keys ------------------------------------------------------------------------------------ */

#define REAL_KEYS(bits_type, infinity)                                    \
    for (size_t i = 0; i < count; i++) {                                  \
        bits_type top = (bits_type)1 << (8 * sizeof top - 1);             \
        bits_type bits = 0;                                               \
        memcpy(&bits, x + i * stride * sizeof bits, sizeof bits);         \
        bits_type size = bits & ~top;                                     \
        bits_type sign = 0 - (bits >> (8 * sizeof top - 1));              \
        bits_type key = (top + ((size ^ sign) - sign)) ^ (bits_type)flip; \
        keys[i] = size > (infinity) ? (bits_type)nan_key : key;           \
    }

/* Flipping the top bit of a signed integer gives an unsigned one in the same order. */
#define INTEGER_KEYS(bits_type, is_signed)                                      \
    for (size_t i = 0; i < count; i++) {                                        \
        uint64_t top = (uint64_t)(is_signed) << (8 * sizeof(bits_type) - 1);    \
        keys[i] = (bits_type)(((const bits_type *)x)[i * stride] ^ top ^ flip); \
    }

/* A key has as many bits as its element. */
void order_keys(const element_order *order, size_t start, size_t stride, uint64_t *keys,
                size_t count)
{
    ingot_type type = order->x->type;
    size_t bytes = element_bytes(order->x);
    const char *x = (const char *)order->x->data + start * bytes;
    uint64_t flip = order->descends ? UINT64_MAX : 0;
    uint64_t nan_key = order->has_nan_first ? 0 : UINT64_MAX;

    if (HAS_TYPE(INGOT_F32) && type == INGOT_F32) {
        REAL_KEYS(uint32_t, 0x7F800000u)
    } else if (HAS_TYPE(INGOT_F64) && type == INGOT_F64) {
        REAL_KEYS(uint64_t, (uint64_t)0x7FF << 52)
    } else if (bytes == 1) {
        INTEGER_KEYS(uint8_t, type == INGOT_I8)
    } else if (bytes == 2) {
        INTEGER_KEYS(uint16_t, type == INGOT_I16)
    } else if (bytes == 4) {
        INTEGER_KEYS(uint32_t, type == INGOT_I32)
    } else {
        INTEGER_KEYS(uint64_t, true)
    }
}

uint64_t order_key_floor(const op_context *op, const element_order *order, size_t start,
                         size_t stride, size_t count)
{
    float best = 0;
    uint64_t key = 0;

    if (!HAS_TYPE(INGOT_F32) || order->x->type != INGOT_F32 || stride != 1)
        return 0;
    op_kernels(op)->reduce_f32(
        order->descends ? ARITHMETIC_MAXIMUM : ARITHMETIC_MINIMUM,
        &(reduce_block){(const float *)order->x->data + start, 1, count, count, 1}, &best);
    order_keys(&(element_order){&(tensor){.data = &best, .type = INGOT_F32}, order->descends, true},
               0, 1, &key, 1);
    return key;
}

int compare_items(const item_order *order, size_t a, size_t b)
{
    for (size_t i = 0; i < order->width; i++) {
        uint64_t first = 0;
        uint64_t second = 0;
        order_keys(&order->elements, order->start + a * order->stride + i, 0, &first, 1);
        order_keys(&order->elements, order->start + b * order->stride + i, 0, &second, 1);
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

/* ---- Words ----------------------------------------------------------------------------------- */

typedef struct {
    const item_order *order;
    const op_context *op;
    const arena_call *call;
    uint64_t least_key;
    unsigned dropped_bits; /* of a key, less the least */
    unsigned item_bits;
    uint64_t item_mask;
    uint64_t doubt; /* words whose bits differ by less cannot tell the order; 0 if all can */
} word_sort;

/* Keys of 64 bits most often lie close together, and then fit. */
static uint64_t find_key_range(word_sort *sort)
{
    const item_order *order = sort->order;
    uint64_t keys[MOST_ORDER_KEYS];
    uint64_t greatest = 0;

    sort->least_key = UINT64_MAX;
    for (size_t item = 0; item < order->count && !arena_is_cancelled(sort->call);
         item += MOST_ORDER_KEYS) {
        size_t count = size_min(order->count - item, MOST_ORDER_KEYS);
        order_keys(&order->elements, order->start + item * order->stride, order->stride, keys,
                   count);
        for (size_t i = 0; i < count; i++) {
            sort->least_key = keys[i] < sort->least_key ? keys[i] : sort->least_key;
            greatest = keys[i] > greatest ? keys[i] : greatest;
        }
    }
    return greatest - sort->least_key;
}

static word_sort begin_sort(const op_context *op, const item_order *order)
{
    word_sort sort = {.order = order, .op = op, .call = op->call};
    bool is_wide = order->width && element_bytes(order->elements.x) > sizeof(uint32_t);
    uint64_t range = is_wide ? find_key_range(&sort) : UINT32_MAX;

    while (order->count >> sort.item_bits)
        sort.item_bits++;
    sort.item_mask = ((uint64_t)1 << sort.item_bits) - 1;
    while (range >> sort.dropped_bits > UINT64_MAX >> sort.item_bits)
        sort.dropped_bits++;
    sort.doubt = sort.dropped_bits || order->width > 1 ? sort.item_mask + 1 : 0;
    return sort;
}

/* Makes words of those items from `first` on that take part, and returns how many. */
static size_t make_words(const word_sort *sort, size_t first, uint64_t *words)
{
    const item_order *order = sort->order;
    size_t count = size_min(order->count - first, MOST_ORDER_KEYS);
    size_t start = order->start + first * order->stride;
    const float *reals = order->above ? (const float *)order->elements.x->data + start : NULL;
    word_sort local = *sort; /* which the stores are known not to change */
    size_t made = 0;

    if (order->width)
        order_keys(&order->elements, start, order->stride, words, count);
    else
        memset(words, 0, count * sizeof *words);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = (words[i] - local.least_key) >> local.dropped_bits;
        words[made] = key << local.item_bits | (first + i);
        made += !reals || reals[i * order->stride] > *order->above;
    }
    return made;
}

static bool item_precedes(const word_sort *sort, uint64_t a, uint64_t b)
{
    int comparison =
        compare_items(sort->order, (size_t)(a & sort->item_mask), (size_t)(b & sort->item_mask));

    return comparison ? comparison < 0 : a < b;
}

static inline bool word_precedes(const word_sort *sort, uint64_t a, uint64_t b)
{
    return (a ^ b) < sort->doubt ? item_precedes(sort, a, b) : a < b;
}

/* ---- A heap, with the last of its words at the root ------------------------------------------ */

static void sift_down(const word_sort *sort, uint64_t *words, size_t size, size_t hole,
                      uint64_t word)
{
    for (size_t child = 2 * hole + 1; child < size; hole = child, child = 2 * child + 1) {
        child += child + 1 < size && word_precedes(sort, words[child], words[child + 1]);
        if (!word_precedes(sort, word, words[child]))
            break;
        words[hole] = words[child];
    }
    words[hole] = word;
}

static void make_heap(const word_sort *sort, uint64_t *words, size_t count)
{
    for (size_t i = count / 2; i-- && !arena_is_cancelled(sort->call);)
        sift_down(sort, words, count, i, words[i]);
}

static void heap_sort(const word_sort *sort, uint64_t *words, size_t count)
{
    make_heap(sort, words, count);
    for (size_t size = count; size > 1 && !arena_is_cancelled(sort->call); size--) {
        uint64_t last = words[0];
        sift_down(sort, words, size - 1, 0, words[size - 1]);
        words[size - 1] = last;
    }
}

/* False if the items that make_words would take all have later keys than a word. */
static bool may_precede(const word_sort *sort, size_t first, uint64_t word)
{
    const item_order *order = sort->order;
    size_t count = size_min(order->count - first, MOST_ORDER_KEYS);

    return order->width != 1 || sort->doubt ||
           order_key_floor(sort->op, &order->elements, order->start + first * order->stride,
                           order->stride, count) <= word >>
               sort->item_bits;
}

/* Fills the room with the first words, in no order, and returns how many there are. */
static size_t collect_words(const word_sort *sort, uint64_t *words, size_t room)
{
    uint64_t fresh[MOST_ORDER_KEYS];
    size_t kept = 0;
    bool is_heap = false;

    for (size_t item = 0; item < sort->order->count && !arena_is_cancelled(sort->call);
         item += MOST_ORDER_KEYS) {
        if (is_heap && !may_precede(sort, item, words[0]))
            continue;

        size_t count = make_words(sort, item, fresh);
        size_t i = size_min(count, room - kept);
        memcpy(words + kept, fresh, i * sizeof *words);
        kept += i;
        if (i < count && !is_heap) {
            make_heap(sort, words, kept);
            is_heap = true;
        }
        for (; i < count; i++)
            if (word_precedes(sort, fresh[i], words[0]))
                sift_down(sort, words, kept, 0, fresh[i]);
    }
    return kept;
}

/* ---- Quicksort, which turns to the heap where its pivots fail -------------------------------- */

typedef struct {
    size_t first;
    size_t end;
    unsigned cuts_left;
} unsorted_range;

static void insertion_sort(const word_sort *sort, uint64_t *words, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        size_t hole = i;
        for (; hole && word_precedes(sort, word, words[hole - 1]); hole--)
            words[hole] = words[hole - 1];
        words[hole] = word;
    }
}

static size_t find_pivot(const word_sort *sort, const uint64_t *words, size_t count)
{
    size_t a = count / 4;
    size_t b = count / 2;
    size_t c = count - count / 4;
    bool rises = word_precedes(sort, words[a], words[b]);

    if (rises == word_precedes(sort, words[b], words[c]))
        return b;
    return rises == word_precedes(sort, words[a], words[c]) ? c : a;
}

/* Returns where the pivot ends up. No branch depends on a comparison, since none could be
 * predicted. */
static size_t partition_words(const word_sort *sort, uint64_t *words, size_t count)
{
    word_sort local = *sort;
    size_t place = find_pivot(sort, words, count);
    uint64_t pivot = words[place];
    size_t before = 0;

    words[place] = words[count - 1];
    for (size_t i = 0; i < count - 1 && !arena_is_cancelled(local.call); i++) {
        uint64_t word = words[i];
        words[i] = words[before];
        words[before] = word;
        before += (word ^ pivot) < local.doubt ? item_precedes(sort, word, pivot) : word < pivot;
    }
    words[count - 1] = words[before];
    words[before] = pivot;
    return before;
}

/* The longer part waits, so there is a waiting one for each bit of the count at most. */
static void sort_first_words(const word_sort *sort, uint64_t *words, size_t count, size_t most)
{
    unsorted_range waiting[8 * sizeof(size_t)];
    size_t waiting_count = 0;

    waiting[waiting_count++] = (unsorted_range){0, count, 2 * sort->item_bits};
    while (waiting_count && !arena_is_cancelled(sort->call)) {
        unsorted_range range = waiting[--waiting_count];
        size_t length = range.end - range.first;
        if (range.first >= most)
            continue;
        if (length <= FEW_WORDS || !range.cuts_left) {
            (length <= FEW_WORDS ? insertion_sort : heap_sort)(sort, words + range.first, length);
            continue;
        }

        size_t before = partition_words(sort, words + range.first, length);
        unsorted_range low = {range.first, range.first + before, range.cuts_left - 1};
        unsorted_range high = {low.end + 1, range.end, low.cuts_left};
        waiting[waiting_count++] = before > length / 2 ? low : high;
        waiting[waiting_count++] = before > length / 2 ? high : low;
    }
}

size_t sort_items(const op_context *op, const item_order *order, uint64_t *items, size_t room,
                  size_t most)
{
    ASSERT(room >= most);
    if (!most || !order->count)
        return 0;

    word_sort sort = begin_sort(op, order);
    size_t count = collect_words(&sort, items, room);
    sort_first_words(&sort, items, count, most);
    count = arena_is_cancelled(op->call) ? 0 : size_min(count, most);
    for (size_t i = 0; i < count; i++)
        items[i] &= sort.item_mask;
    return count;
}
