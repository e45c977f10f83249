/* A FlexBuffer whose root is a map, read in place. Only its numbers and strings are decoded; bytes
 * that are no such map read as an empty one. */
#ifndef INGOT_FLEXBUFFER_H
#define INGOT_FLEXBUFFER_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
    size_t count; /* of its entries */
    size_t keys;  /* this and `values` are places in the data */
    size_t key_width;
    size_t values;
    size_t value_width;
} flex_map;

typedef enum { FLEX_OTHER, FLEX_INTEGER, FLEX_REAL, FLEX_TEXT } flex_kind;

typedef struct {
    const char *key; /* "" if it is damaged, or longer than FLEX_LONGEST_KEY */
    flex_kind kind;  /* a bool is an integer */
    int64_t integer;
    double real; /* of an integer too */
    const uint8_t *text;
    size_t length;
} flex_entry;

enum { FLEX_LONGEST_KEY = 255 };

flex_map flex_root(const uint8_t *data, size_t size);

/* For an index below the count. */
flex_entry flex_entry_at(flex_map map, size_t index);

double flex_number(flex_map map, const char *key, double fallback);

#endif
