/* Arithmetic on sizes. */
#ifndef INGOT_BASE_SIZES_H
#define INGOT_BASE_SIZES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The most elements of a tensor. Sums and small multiples of byte counts then cannot overflow. */
#define MAX_ELEMENTS (SIZE_MAX / 32)

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t divide_up(size_t size, size_t divisor)
{
    return (size + divisor - 1) / divisor;
}

static inline size_t round_up(size_t size, size_t multiple)
{
    return divide_up(size, multiple) * multiple;
}

/* Multiplies *size by `factor`, unless the product would pass MAX_ELEMENTS. */
static inline bool size_multiply(size_t *size, uint64_t factor)
{
    if (factor > MAX_ELEMENTS || (factor && *size > MAX_ELEMENTS / (size_t)factor))
        return false;
    *size *= (size_t)factor;
    return true;
}

#endif
