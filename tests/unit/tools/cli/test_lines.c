#include <string.h>
#include <unistd.h>

#include "tests/unit/support/process.h"
#include "tools/cli/lines.h"

#define BYTES(text)                         \
    {                                       \
        (uint8_t *)(text), sizeof(text) - 1 \
    }
#define BROKEN "\xEF\xBF\xBD"

typedef struct {
    ingot_arena *arena;
    arena_call call;
    ingot_error error;
    line_reader *reader;
} reading;

static reading *begin_reading(const char *path)
{
    reading *state = test_allocate(sizeof *state);

    state->arena = ingot_arena_create(NULL);
    ASSERT_OK(arena_begin(&state->call, state->arena, &state->error), state->error);
    ASSERT_OK(lines_open(&state->call, path, &state->reader), state->error);
    return state;
}

static reading *begin_reading_bytes(byte_string contents)
{
    test_write_file(test_path("lines"), contents);
    return begin_reading(test_path("lines"));
}

static void end_reading(reading *state)
{
    arena_leave(&state->call, INGOT_OK);
    ingot_arena_destroy(state->arena);
}

/* Each line with a '|' after it, and a NUL as '0'. */
static const char *next_batch(reading *state)
{
    const line_reader *reader = state->reader;

    ASSERT_OK(lines_next(state->reader, MOST_BATCH_LINES), state->error);

    char *text = test_allocate(reader->batch_bytes + 1);
    char *end = text;
    for (const ingot_text *line = reader->lines; line < reader->lines + reader->count; line++) {
        for (size_t i = 0; i < line->bytes; i++)
            *end++ = (char)(line->data[i] ? line->data[i] : '0');
        *end++ = '|';
    }
    return text;
}

static const struct {
    byte_string file;
    const char *lines;
    uint64_t first_broken;
} files[] = {
    {BYTES(""), "", 0},
    {BYTES("\n"), "|", 0},
    {BYTES("a\n\n\tb \n"), "a||\tb |", 0},
    {BYTES("a\nb"), "a|b|", 0},
    {BYTES("a\r\n\r\nb\r\n"), "a||b|", 0},
    {BYTES("a\r\rb\rc\n\nd\r"), "a||b|c||d|", 0},
    {BYTES("a\f\v\xC2\x85\u2028b"), "a\f\v\xC2\x85\u2028b|", 0},
    {BYTES("\xEF\xBB\xBF"), "", 0},
    {BYTES("\xEF\xBB\xBFé\n"), "é|", 0},
    {BYTES("\xFF\xFEh\0\r\0\n\0\x3D\xD8\x00\xDE"), "h|😀|", 0},
    {BYTES("\xFE\xFF\0h\0\n\xD8\x3D\xDE\x00\0\n"), "h|😀|", 0},
    {BYTES("\xFF\xFE\0\0h\0\0\0\n\0\0\0\x00\xF6\1\0"), "h|😀|", 0},
    {BYTES("\0\0\xFE\xFF\0\0\0h\0\1\xF6\x00"), "h😀|", 0},
    /* With no mark. */
    {BYTES("h\0i\0"), "hi|", 0},
    {BYTES("\0h\0\n\0i"), "h|i|", 0},
    {BYTES("\x34\4\x30\4\n\0"), "да|", 0},
    {BYTES("\0\x4E\0\x4E\x0A\x4E\n\0"), "一一上|", 0},
    {BYTES("\x4E\0\x4E\0\x4E\x0A\0\n"), "一一上|", 0},
    {BYTES("a\0b\n"), "a0b|", 0},
    {BYTES("\0\nthis file has a stray NUL, and is UTF-8\n"),
     "0|this file has a stray NUL, and is UTF-8|", 0},
    /* Broken ones. */
    {BYTES(BROKEN "\n"), BROKEN "|", 0},
    {BYTES("a\n\xE9t\xE9\nz\xFF"), "a|" BROKEN "t" BROKEN "|z" BROKEN "|", 2},
    {BYTES("\xF0\x9F\x98\nz\xE2\x82"), BROKEN "|z" BROKEN "|", 1},
    {BYTES("\xED\xA0\x80"), BROKEN BROKEN BROKEN "|", 1},
    {BYTES("\xFF\xFE\n\0\x3D\xD8\n\0\x00\xDEh\0i"), "|" BROKEN "|" BROKEN "h" BROKEN "|", 2},
    {BYTES("\0\0\xFE\xFF\0\x11\0\0"), BROKEN "|", 1},
};

LOOP_TEST(a_file_gives_clean_lines, COUNT_OF(files))
{
    reading *state = begin_reading_bytes(files[_i].file);

    ck_assert_str_eq(next_batch(state), files[_i].lines);
    ck_assert_str_eq(next_batch(state), "");
    ck_assert_uint_eq(state->reader->first_broken_line, files[_i].first_broken);
    end_reading(state);
}

/* Lines of an odd number of units, so that reads end at every place in one. */
static const byte_string repeated[] = {
    BYTES("h😀\r\n"),
    BYTES("h\0\x3D\xD8\x00\xDE\r\0\n\0"),
};

LOOP_TEST(a_read_may_end_inside_a_character_or_a_line_end_and_memory_stays_flat, COUNT_OF(repeated))
{
    enum { COUNT = 200000 };
    byte_string line = repeated[_i];
    byte_string file = {test_allocate(COUNT * line.size), COUNT * line.size};

    for (size_t i = 0; i < COUNT; i++)
        memcpy(file.data + i * line.size, line.data, line.size);

    reading *state = begin_reading_bytes(file);
    const line_reader *reader = state->reader;
    do {
        REQUIRE(lines_next(state->reader, 1000) == INGOT_OK && reader->count <= 1000);
        for (size_t i = 0; i < reader->count; i++)
            REQUIRE(reader->lines[i].bytes == 5 && !memcmp(reader->lines[i].data, "h😀", 5));
    } while (reader->count);
    ck_assert_uint_eq(reader->lines_before, COUNT);
    ck_assert_uint_eq(lines_position(reader), file.size);
    ck_assert_uint_lt(ingot_arena_used(state->arena), 1 << 20);
    end_reading(state);
}

TEST(a_line_of_ten_megabytes_comes_whole)
{
    enum { LENGTH = 10000000 };
    byte_string file = {memset(test_allocate(LENGTH + 2), 'x', LENGTH + 2), LENGTH + 2};

    file.data[LENGTH] = '\n';

    reading *state = begin_reading_bytes(file);
    ck_assert_uint_eq(strspn(next_batch(state), "x"), LENGTH);
    ck_assert_str_eq(next_batch(state), "x|");
    end_reading(state);
}

TEST(a_pipe_gives_each_line_without_waiting_for_the_next)
{
    static const struct {
        byte_string written;
        const char *lines;
    } turns[] = {{BYTES("a\n"), "a|"},
                 {BYTES("b\r"), "b|"},
                 {BYTES("\nc\n\xC3"), "c|"},
                 {BYTES("\xA9\n"), "é|"}};
    int ends[2];

    REQUIRE(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);

    reading *state = begin_reading("-");
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        REQUIRE(write(ends[1], turns[i].written.data, turns[i].written.size) > 0);
        ck_assert_str_eq(next_batch(state), turns[i].lines);
    }
    close(ends[1]);
    ck_assert_str_eq(next_batch(state), "");
    end_reading(state);
}
