/* Reads a text file or a pipe as lines of clean UTF-8, a batch at a time. Its memory grows with the
 * longest line, and not with their number. */
#ifndef INGOT_LINES_H
#define INGOT_LINES_H

#include "runtime/arena.h"
#include "tools/cli/encoding.h"

enum { MOST_BATCH_LINES = 4096 };

typedef struct {
    arena_call *memory;
    const char *name; /* for messages */
    int descriptor;
    bool has_ended;
    uint64_t file_bytes; /* 0 if that is not known */
    uint64_t bytes_read;
    size_t last_read;

    uint8_t *raw; /* read, and not decoded yet */
    size_t raw_bytes;
    text_encoding encoding; /* all zero until it is known */
    bool follows_return;

    char *text; /* decoded, with a '\n' after each line */
    size_t text_bytes;
    size_t text_capacity;
    uint64_t lines_decoded;
    uint64_t bytes_given;

    uint64_t broken_lines; /* in which something became U+FFFD */
    uint64_t first_broken_line;
    uint64_t last_broken_line;

    ingot_text *lines; /* the batch, without line ends */
    size_t count;
    size_t batch_bytes;
    uint64_t lines_before; /* the batch */
} line_reader;

/* "-" is standard input. `memory` is a creation, which owns the reader and closes its file. */
ingot_status lines_open(arena_call *memory, const char *path, line_reader **result);

/* Replaces the batch by the next, of up to `most` lines; it is empty only at the end. It waits for
 * one line, and for no more than come readily. A file of a known binary format is refused. */
ingot_status lines_next(line_reader *reader, size_t most);

/* About how far into the file the batch ends. */
uint64_t lines_position(const line_reader *reader);

/* Whether it reads the regular file at `path`, or for NULL the one behind standard output. */
bool lines_come_from(const line_reader *reader, const char *path);

#endif
