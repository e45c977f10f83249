/* FlatBuffers, read in place at any alignment. What lies out of bounds reads as absent and marks
 * the file as damaged, so a reader can look once, at the end.
 *
 * Any number of tables may point at one vector, so each vector that is handed out is counted, and a
 * file whose vectors add up to many times its size counts as damaged too. */
#ifndef INGOT_FLATBUFFER_H
#define INGOT_FLATBUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The caller sets the first two, and zeroes the rest. */
typedef struct {
    const uint8_t *data;
    size_t size;
    uint64_t handed_out; /* the bytes of all vectors so far */
    bool is_damaged;
} fb_file;

/* All zero is an absent one, whose fields are all absent. */
typedef struct {
    fb_file *file;
    size_t start;
    size_t vtable;
    size_t field_count;
    uint64_t *asked; /* if the caller sets it, it gets bit i once field i is asked for */
} fb_table;

/* All zero is an empty one. A string is a vector of bytes. */
typedef struct {
    fb_file *file;
    const uint8_t *data;
    size_t count;
    size_t width; /* of an element, in bytes */
} fb_vector;

/* The width of an element that is a table. */
enum { FB_TABLE = 4 };

bool fb_has_identifier(const void *data, size_t size, const char identifier[4]);
fb_table fb_root(fb_file *file);

/* A table's fields, by their places in the schema. An absent scalar is 0, or the fallback. */
uint8_t fb_byte(fb_table table, unsigned field);
int32_t fb_int32(fb_table table, unsigned field, int32_t fallback);
uint64_t fb_uint64(fb_table table, unsigned field);
float fb_float(fb_table table, unsigned field);
bool fb_has(fb_table table, unsigned field);
fb_table fb_child(fb_table table, unsigned field);
fb_vector fb_vector_of(fb_table table, unsigned field, size_t width);

/* Finds a field that is present and not in `known`, where bit i stands for field i. */
bool fb_find_unknown(fb_table table, uint64_t known, unsigned *field);

/* Bytes by their place in the file, as formats append them where offsets do not reach. */
fb_vector fb_range(fb_file *file, uint64_t offset, uint64_t size);

/* A vector's elements. An index past the end is damage. */
uint64_t fb_unsigned_at(fb_vector vector, size_t index);
int64_t fb_signed_at(fb_vector vector, size_t index);
float fb_float_at(fb_vector vector, size_t index);
fb_table fb_table_at(fb_vector vector, size_t index);

#endif
