/* What the bits of each element type mean. */
#ifndef INGOT_BASE_ELEMENT_H
#define INGOT_BASE_ELEMENT_H

#include "runtime/ingot.h"

/* Room for one element of any type. */
typedef union {
    float f32;
    double f64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
} element_storage;

/* Converts aligned elements between any two types. Floats round to the nearest, ties to even; on
 * the way to an integer they are truncated, and NaN gives 0. Integers wrap. */
void elements_convert(ingot_type from_type, const void *from, ingot_type to_type, void *to,
                      size_t count);

/* One element of an array, in a type of 8 bits or more; and as a double. */
void element_convert(ingot_type from_type, const void *from, size_t index, ingot_type to_type,
                     void *to);
double element_value(ingot_type type, const void *data, size_t index);

#endif
