#include <string.h>
#include <unistd.h>

#include "tests/unit/support/process.h"
#include "tools/cli/text/lines.h"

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

static reading *begin_reading(const char *path, decoding_rules rules)
{
    reading *state = test_allocate(sizeof *state);

    state->arena = ingot_arena_create(NULL);
    ASSERT_OK(arena_begin(&state->call, state->arena, &state->error), state->error);
    ASSERT_OK(lines_open(&state->call, path, rules, &state->reader), state->error);
    return state;
}

static reading *begin_reading_bytes(byte_string contents, decoding_rules rules)
{
    test_write_file(test_path("lines"), contents);
    return begin_reading(test_path("lines"), rules);
}

static void end_reading(reading *state)
{
    arena_leave(&state->call, INGOT_OK);
    ingot_arena_destroy(state->arena);
}

/* Each line with a '|' after it. */
static const char *next_batch(reading *state)
{
    const line_reader *reader = state->reader;

    ASSERT_OK(lines_next(state->reader, MOST_BATCH_LINES), state->error);

    char *text = test_allocate(reader->batch_bytes + 1);
    char *end = text;
    for (const ingot_text *line = reader->lines; line < reader->lines + reader->count; line++) {
        for (size_t i = 0; i < line->bytes; i++)
            *end++ = line->data[i];
        *end++ = '|';
    }
    return text;
}

static const struct {
    byte_string file;
    const char *lines;
    const char *encoding;
} files[] = {
    {BYTES(""), "", NULL},
    {BYTES("\n"), "|", NULL},
    {BYTES("a\n\n\tb \n"), "a||\tb |", NULL},
    {BYTES("a\nb"), "a|b|", NULL},
    {BYTES("a\r\n\r\nb\r\n"), "a||b|", NULL},
    {BYTES("a\r\rb\rc\n\nd\r"), "a||b|c||d|", NULL},
    {BYTES("a\f\v\xC2\x85\u2028b"), "a\f\v\xC2\x85\u2028b|", NULL},
    {BYTES(BROKEN "\n"), BROKEN "|", NULL},
    {BYTES("\xEF\xBB\xBF"), "", NULL},
    {BYTES("\xEF\xBB\xBFé\n"), "é|", NULL},
    {BYTES("\xFF\xFEh\0\r\0\n\0\x3D\xD8\x00\xDE"), "h|😀|", NULL},
    {BYTES("\xFE\xFF\0h\0\n\xD8\x3D\xDE\x00\0\n"), "h|😀|", NULL},
    {BYTES("\xFF\xFE\0\0h\0\0\0\n\0\0\0\x00\xF6\1\0"), "h|😀|", NULL},
    {BYTES("\0\0\xFE\xFF\0\0\0h\0\1\xF6\x00"), "h😀|", NULL},
    {BYTES("Cr\xE8me br\xFBl\xE9\x65 \x80\r\n"), "Crème brûlée €|", "windows-1252"},
    {BYTES("\x93\xFA\x96\x7B\n"), "日本|", "SHIFT_JIS"},
    {BYTES("ta"), "ta|", "CP1258"}, /* which holds a letter back, for an accent that may follow */
    {BYTES("\x34\4\x30\4\n\0"), "да|", "UTF-16LE"},
    {BYTES("\x4E\0\x4E\0\x4E\x0A\0\n"), "一一上|", "UTF-16BE"},
    {BYTES("\xEF\xBB\xBFé\n"), "é|", "WINDOWS-1252"}, /* the mark comes first */
};

LOOP_TEST(a_file_gives_clean_lines, COUNT_OF(files))
{
    reading *state = begin_reading_bytes(files[_i].file, (decoding_rules){files[_i].encoding, 0});

    ck_assert_str_eq(next_batch(state), files[_i].lines);
    ck_assert_str_eq(next_batch(state), "");
    end_reading(state);
}

static const struct {
    byte_string file;
    const char *encoding;
    const char *words;
    const char *replaced; /* NULL if it is refused even then */
} broken_files[] = {
    {BYTES("a\r\n\xE9t\xE9\nz\xFF"), NULL, "line 2 is not valid UTF-8",
     "a|" BROKEN "t" BROKEN "|z" BROKEN "|"},
    {BYTES("\xF0\x9F\x98\nz\xE2\x82"), NULL, "line 1 is not", BROKEN "|z" BROKEN "|"},
    {BYTES("a\nz\xE2\x82"), NULL, "line 2 is not", "a|z" BROKEN "|"},
    {BYTES("\xED\xA0\x80"), NULL, "line 1 is not", BROKEN BROKEN BROKEN "|"},
    {BYTES("\xC0\xAF"), NULL, "line 1 is not", BROKEN BROKEN "|"},
    {BYTES("\xFF\xFE\n\0\x3D\xD8\n\0\x00\xDEh\0i"), NULL, "line 2 is not valid UTF-16LE",
     "|" BROKEN "|" BROKEN "h" BROKEN "|"},
    {BYTES("\0\0\xFE\xFF\0\x11\0\0\0\0\0h"), NULL, "line 1 is not valid UTF-32BE", BROKEN "h|"},
    {BYTES("a\n\xE9z"), "ASCII", "line 2 is not valid ASCII", "a|" BROKEN "z|"},
    {BYTES("a\nb\0c\n"), "UTF-8", "line 2 has a NUL", "a|b" BROKEN "c|"},
    {BYTES("h\0i\0"), NULL, "line 1 has a NUL", NULL},
    {BYTES("\0h\0\n\0i"), NULL, "line 1 has a NUL", NULL},
    {BYTES("\x34\4\x30\4\n\0"), NULL, "line 2 has a NUL", NULL},
};

static void assert_broken(byte_string file, decoding_rules rules, const char *words)
{
    reading *state = begin_reading_bytes(file, rules);

    ASSERT_FAILS(lines_next(state->reader, MOST_BATCH_LINES), state->error, INGOT_BAD_INPUT, words);
    ck_assert_ptr_nonnull(strstr(state->error.message, "--encoding"));
    end_reading(state);
}

LOOP_TEST(broken_text_is_refused_with_its_line_or_replaced_on_request, COUNT_OF(broken_files))
{
    decoding_rules rules = {broken_files[_i].encoding, 0};

    assert_broken(broken_files[_i].file, rules, broken_files[_i].words);
    rules.replaces = INGOT_YES;
    if (!broken_files[_i].replaced) {
        assert_broken(broken_files[_i].file, rules, broken_files[_i].words);
        return;
    }

    reading *state = begin_reading_bytes(broken_files[_i].file, rules);
    ck_assert_str_eq(next_batch(state), broken_files[_i].replaced);
    end_reading(state);
}

TEST(what_lies_past_the_last_code_point_is_broken)
{
    assert_broken((byte_string)BYTES("\xF4\x90\x80\x80\n"), (decoding_rules){0}, "line 1 is not");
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

    reading *state = begin_reading_bytes(file, (decoding_rules){_i ? "UTF-16LE" : NULL, 0});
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

    reading *state = begin_reading_bytes(file, (decoding_rules){0});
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

    reading *state = begin_reading("-", (decoding_rules){0});
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        REQUIRE(write(ends[1], turns[i].written.data, turns[i].written.size) > 0);
        ck_assert_str_eq(next_batch(state), turns[i].lines);
    }
    close(ends[1]);
    ck_assert_str_eq(next_batch(state), "");
    end_reading(state);
}
