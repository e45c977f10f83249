/* The encodings that text files come in: UTF-8, UTF-16 and UTF-32. */
#ifndef INGOT_ENCODING_H
#define INGOT_ENCODING_H

#include "formats/flat/utf8.h"

typedef struct {
    uint8_t unit_bytes;
    uint8_t mark_bytes; /* before the text */
    bool is_big_endian;
} text_encoding;

typedef struct {
    uint32_t point;
    uint8_t bytes;
    bool is_broken;     /* the point is then REPLACEMENT_CHARACTER */
    bool is_unfinished; /* more bytes might mend it */
} decoded_character;

enum { ENCODING_SAMPLE_BYTES = 4096 };

/* From the start of a file: its byte-order mark; or else UTF-16 if that is evident; or UTF-8. */
text_encoding detect_encoding(const uint8_t *data, size_t bytes);

/* The character that starts `left` bytes, at least one. */
decoded_character decode_character(text_encoding encoding, const uint8_t *data, size_t left);

#endif
