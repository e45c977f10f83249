/* The .npy file that `embed` saves: f32[lines,dimensions], and after the array, where NumPy does
 * not look, a row_record for each row and then a vectors_stamp. Release 1.0 wrote the array alone.
 */
#ifndef INGOT_EMBED_SAVED_VECTORS_H
#define INGOT_EMBED_SAVED_VECTORS_H

#include "formats/npy/npy.h"
#include "runtime/memory/arena.h"

#define VECTORS_MAGIC "INGOTVC1"

typedef struct {
    uint64_t line;   /* the checksum of its text */
    uint32_t vector; /* and of its numbers, since NumPy can change them in place */
    uint32_t was_cut;
} row_record;

typedef struct {
    uint64_t space;  /* as in ingot_embedder_info */
    uint64_t prompt; /* the checksum of the one that was used */
    uint64_t maker;  /* the checksum of all else that decides the last bits */
    char magic[8];
} vectors_stamp;

typedef struct {
    arena_call *memory;
    npy_array array;
    size_t rows;
    size_t width;
    const uint8_t *records; /* NULL if it has the array alone */
    vectors_stamp stamp;
    size_t next_row; /* where the next line is, unless the text was edited */
    uint32_t *slots; /* a hash table of 1 + row, made when a line is first not there */
    size_t slot_count;
} saved_vectors;

row_record record_row(ingot_text line, const float *vector, size_t width, bool was_cut);

/* Reads a file whose vectors must have that width. It must last as long as the result. */
ingot_status saved_vectors_read(arena_call *memory, const void *data, size_t bytes, size_t width,
                                saved_vectors *saved);

/* Copies the rows from `first` on. */
void saved_vectors_copy(const saved_vectors *saved, size_t first, size_t count, float *to);

/* For a file with records: copies the vector of a line with that text, wherever it stood. Without
 * one that is intact, `is_found` is false and `vector` may hold anything. */
ingot_status saved_vectors_find(saved_vectors *saved, ingot_text line, float *vector,
                                ingot_text_info *info, bool *is_found);

#endif
