/* An allocator that keeps count. Its memory is aligned to nothing, and spoilt before and after use.
 */
#ifndef INGOT_TEST_COUNTING_ALLOCATOR_H
#define INGOT_TEST_COUNTING_ALLOCATOR_H

#include "runtime/ingot.h"

typedef struct {
    size_t allocations;
    size_t live_bytes;
    size_t peak_bytes;
} allocation_counts;

ingot_allocator counting_allocator(allocation_counts *counts);
ingot_arena *counted_arena(allocation_counts *counts);

#endif
