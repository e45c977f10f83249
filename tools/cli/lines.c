#include "tools/cli/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/flat/report.h"
#include "formats/graph/wrong_file.h"

enum {
    RAW_BYTES = 1 << 16,
    MOST_GROWTH = 3, /* a stray byte becomes U+FFFD */
    ENOUGH_BATCH_BYTES = 1 << 22,
    LONGEST_LINE = 1 << 30,
    /* A writer that sends this much at once has more, and is worth a short wait. */
    BULK_BYTES = 4096,
    BULK_MILLISECONDS = 10,
};

static void close_file(void *reader)
{
    close(((line_reader *)reader)->descriptor);
}

ingot_status lines_open(arena_call *memory, const char *path, line_reader **result)
{
    line_reader *reader = arena_allocate(memory, 1, sizeof *reader);
    uint8_t *raw = arena_allocate(memory, RAW_BYTES, 1);
    ingot_text *lines = arena_allocate(memory, MOST_BATCH_LINES, sizeof *lines);
    struct stat file;

    if (!reader || !raw || !lines)
        return INGOT_NO_MEMORY;
    *reader = (line_reader){.memory = memory, .name = "standard input", .raw = raw, .lines = lines};
    if (strcmp(path, "-") != 0) {
        reader->name = path;
        reader->descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (reader->descriptor < 0)
            return os_fail(memory->error, errno, "open", path);
        TRY(arena_on_release(memory, close_file, reader));
    }
    if (fstat(reader->descriptor, &file) == 0 && S_ISREG(file.st_mode))
        reader->file_bytes = (uint64_t)file.st_size;
    *result = reader;
    return INGOT_OK;
}

bool lines_come_from(const line_reader *reader, const char *path)
{
    struct stat ours;
    struct stat other;

    return fstat(reader->descriptor, &ours) == 0 && S_ISREG(ours.st_mode) &&
           (path ? stat(path, &other) : fstat(STDOUT_FILENO, &other)) == 0 &&
           ours.st_dev == other.st_dev && ours.st_ino == other.st_ino;
}

uint64_t lines_position(const line_reader *reader)
{
    double given = (double)(reader->bytes_given + reader->batch_bytes);
    double decoded = (double)(reader->bytes_given + reader->text_bytes);

    return decoded > 0 ? (uint64_t)((double)reader->bytes_read * (given / decoded)) : 0;
}

static bool wait_for_input(const line_reader *reader, int milliseconds)
{
    return poll(&(struct pollfd){.fd = reader->descriptor, .events = POLLIN}, 1, milliseconds) != 0;
}

static bool has_input_ready(const line_reader *reader)
{
    return wait_for_input(reader, reader->last_read >= BULK_BYTES ? BULK_MILLISECONDS : 0);
}

static ingot_status read_more(line_reader *reader)
{
    ssize_t bytes;

    while ((bytes = read(reader->descriptor, reader->raw + reader->raw_bytes,
                         RAW_BYTES - reader->raw_bytes)) < 0) {
        if (errno != EINTR && errno != EAGAIN)
            return os_fail(reader->memory->error, errno, "read", reader->name);
        wait_for_input(reader, -1);
    }
    reader->last_read = (size_t)bytes;
    reader->raw_bytes += reader->last_read;
    reader->bytes_read += reader->last_read;
    reader->has_ended = bytes == 0;
    return INGOT_OK;
}

/* Makes room for all that is raw, and a last line end. */
static ingot_status reserve_text(line_reader *reader)
{
    size_t needed = reader->text_bytes + MOST_GROWTH * reader->raw_bytes + 1;

    if (needed <= reader->text_capacity)
        return INGOT_OK;

    size_t capacity = needed + needed / 2;
    char *larger = arena_take_block(reader->memory, capacity);
    if (!larger)
        return INGOT_NO_MEMORY;
    if (reader->text) {
        memcpy(larger, reader->text, reader->text_bytes);
        arena_release_block(reader->memory, reader->text);
    }
    reader->text = larger;
    reader->text_capacity = capacity;
    return INGOT_OK;
}

static void note_broken_line(line_reader *reader)
{
    uint64_t line = reader->lines_decoded + 1;

    if (!reader->broken_lines)
        reader->first_broken_line = line;
    reader->broken_lines += line != reader->last_broken_line;
    reader->last_broken_line = line;
}

/* A return ends its line at once, so that nothing waits to see whether a line feed follows. */
static void append_character(line_reader *reader, uint32_t point)
{
    bool ends_line = point == '\r' || point == '\n';

    if (point != '\n' || !reader->follows_return) {
        reader->text_bytes +=
            utf8_encode(ends_line ? '\n' : point, (uint8_t *)reader->text + reader->text_bytes);
        reader->lines_decoded += ends_line;
    }
    reader->follows_return = point == '\r';
}

/* Copies the ordinary ASCII that UTF-8 goes on with, which is most of most files. */
static size_t append_ascii(line_reader *reader, const uint8_t *raw, size_t left)
{
    size_t count = 0;

    while (count < left && raw[count] > '\r' && raw[count] < 0x80)
        count++;
    memcpy(reader->text + reader->text_bytes, raw, count);
    reader->text_bytes += count;
    reader->follows_return &= !count;
    return count;
}

/* Decodes what is raw from `at` on, but for a character that is still arriving. */
static void decode(line_reader *reader, size_t at)
{
    while (at < reader->raw_bytes) {
        decoded_character next =
            decode_character(reader->encoding, reader->raw + at, reader->raw_bytes - at);
        if (next.is_unfinished && !reader->has_ended)
            break;
        if (next.is_broken)
            note_broken_line(reader);
        append_character(reader, next.point);
        at += next.bytes;
        if (reader->encoding.unit_bytes == 1)
            at += append_ascii(reader, reader->raw + at, reader->raw_bytes - at);
    }
    reader->raw_bytes -= at;
    memmove(reader->raw, reader->raw + at, reader->raw_bytes);
    if (reader->has_ended && reader->text_bytes && reader->text[reader->text_bytes - 1] != '\n')
        append_character(reader, '\n');
}

/* A whole line must do as a sample, since its writer may be waiting for the answer. */
static bool has_sample(const line_reader *reader)
{
    bool has_line = memchr(reader->raw, '\n', reader->raw_bytes) ||
                    memchr(reader->raw, '\r', reader->raw_bytes);

    return reader->has_ended || reader->raw_bytes >= ENCODING_SAMPLE_BYTES ||
           (has_line && !has_input_ready(reader));
}

static ingot_status take_input(line_reader *reader)
{
    bool is_start = !reader->encoding.unit_bytes;

    do
        TRY(read_more(reader));
    while (is_start && !has_sample(reader));
    if (is_start) {
        TRY(refuse_as_lines(reader->name, reader->raw, reader->raw_bytes, reader->memory->error));
        reader->encoding = detect_encoding(reader->raw, reader->raw_bytes);
    }
    TRY(reserve_text(reader));
    decode(reader, is_start ? reader->encoding.mark_bytes : 0);
    return INGOT_OK;
}

static void drop_batch(line_reader *reader)
{
    reader->text_bytes -= reader->batch_bytes;
    if (reader->batch_bytes)
        memmove(reader->text, reader->text + reader->batch_bytes, reader->text_bytes);
    reader->bytes_given += reader->batch_bytes;
    reader->lines_before += reader->count;
    reader->batch_bytes = reader->count = 0;
}

ingot_status lines_next(line_reader *reader, size_t most)
{
    most = size_min(most, MOST_BATCH_LINES);
    drop_batch(reader);
    while (!reader->has_ended) {
        uint64_t ready = reader->lines_decoded - reader->lines_before;
        if (ready &&
            (ready >= most || reader->text_bytes >= ENOUGH_BATCH_BYTES || !has_input_ready(reader)))
            break;
        if (reader->text_bytes > LONGEST_LINE)
            return FAIL(reader->memory->error, INGOT_BAD_INPUT,
                        "%s: line %llu is over the limit of 1 GiB", reader->name,
                        (unsigned long long)reader->lines_before + 1);
        TRY(take_input(reader));
    }
    while (reader->count < most && reader->lines_before + reader->count < reader->lines_decoded) {
        const char *start = reader->text + reader->batch_bytes;
        const char *end = memchr(start, '\n', reader->text_bytes - reader->batch_bytes);
        reader->lines[reader->count++] =
            (ingot_text){.data = start, .bytes = (size_t)(end - start)};
        reader->batch_bytes += (size_t)(end - start) + 1;
    }
    return INGOT_OK;
}
