/* Protocol buffers, read in place. Malformed bytes end the reading and raise a flag that all the
 * parts of a message share, so a reader can look once, at the end. */
#ifndef INGOT_PROTOBUF_H
#define INGOT_PROTOBUF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { PB_VARINT = 0, PB_FIXED64 = 1, PB_BYTES = 2, PB_FIXED32 = 5 } pb_kind;

/* A message, or the bytes of a string. All zero is an empty one. */
typedef struct {
    const uint8_t *data;
    size_t size;
    bool *is_damaged;
} pb_bytes;

typedef struct {
    uint32_t number; /* 0: the field is absent */
    pb_kind kind;
    uint64_t scalar;
    pb_bytes bytes;
} pb_field;

/* The elements of a repeated scalar field, packed or not. */
typedef struct {
    pb_bytes rest;
    pb_bytes packed;
    uint32_t number;
    pb_kind kind;
} pb_scalars;

/* Each takes a field off the front of `message`: any one, or the next with that number. */
bool pb_next(pb_bytes *message, pb_field *field);
bool pb_next_of(pb_bytes *message, uint32_t number, pb_field *field);

/* The last field with that number, or else all zero, which is every type's default. */
pb_field pb_find(pb_bytes message, uint32_t number);
size_t pb_count(pb_bytes message, uint32_t number);

/* One of a repeated field's messages; and the value of a key in a map. Either may be empty. */
pb_bytes pb_nth(pb_bytes message, uint32_t number, size_t index);
pb_bytes pb_lookup(pb_bytes message, uint32_t number, pb_bytes key);

/* The last message whose number is at least `first`: the choice among those of a oneof. */
pb_field pb_choice(pb_bytes message, uint32_t first);

pb_scalars pb_scalars_of(pb_bytes message, uint32_t number, pb_kind kind);
bool pb_next_scalar(pb_scalars *scalars, uint64_t *scalar);
size_t pb_scalar_count(pb_scalars scalars);

float pb_float(uint64_t scalar);
double pb_double(uint64_t scalar);
bool pb_is(pb_bytes bytes, const char *text);
bool pb_same(pb_bytes a, pb_bytes b);
pb_bytes pb_text(const char *text);

enum { PB_MOST_SHOWN = 200 };

/* The arguments of a "%.*s". */
#define PB_SHOW(bytes)                                                  \
    (int)((bytes).size < PB_MOST_SHOWN ? (bytes).size : PB_MOST_SHOWN), \
        (bytes).size ? (const char *)(bytes).data : ""

#endif
