#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support/process.h"
#include "tests/unit/tools/cli/program.h"

#define TEXTS "cat\n\né dog\n"
#define VECTORS "f32[3,2] 1 0  0 0  1.5 2.5"
#define JSON_LINES                                        \
    "{\"tokens\":1,\"cut\":false,\"vector\":[1.0,0.0]}\n" \
    "{\"tokens\":0,\"cut\":false,\"vector\":[0.0,0.0]}\n" \
    "{\"tokens\":2,\"cut\":false,\"vector\":[1.5,2.5]}\n"

static void given_texts(void)
{
    given_embedder("--normalize no");
    given_text("texts", TEXTS);
}

static const char *text_of(const char *name)
{
    return (const char *)test_read_file(test_path(name)).data;
}

static const char *const ways[] = {
    "embed m.ingot texts",
    "embed m.ingot <texts",
    "embed m.ingot - -o - <texts",
    "embed m.ingot texts --threads 3",
    "embed table.npy texts --normalize no",
    "embed m.ingot texts -o out.jsonl && cat out.jsonl >stdout",
};

LOOP_TEST(each_line_gets_a_line_of_json, COUNT_OF(ways))
{
    given_texts();
    ck_assert_str_eq(output_of(ways[_i]), JSON_LINES);
}

#define BYTES(text)                         \
    {                                       \
        (uint8_t *)(text), sizeof(text) - 1 \
    }

static const byte_string spellings[] = {
    BYTES(TEXTS),
    BYTES("\xEF\xBB\xBF"
          "cat\r\n\r\né dog"),
    BYTES("\xFF\xFE"
          "c\0a\0t\0\r\0\n\0\r\0\n\0\xE9\0 \0d\0o\0g\0"),
    BYTES("\xFE\xFF\0c\0a\0t\0\r\0\r\0\xE9\0 \0d\0o\0g\0\r"),
};

LOOP_TEST(a_file_saved_in_any_way_gives_the_same_array, COUNT_OF(spellings))
{
    given_embedder("--normalize no");
    test_write_file(test_path("texts"), spellings[_i]);
    ck_assert_str_eq(output_of("embed m.ingot texts -o out.npy"), "");
    assert_npy_is(test_read_file(test_path("out.npy")), VECTORS);
}

TEST(an_empty_file_gives_no_rows_and_a_warning)
{
    given_embedder("");
    output_with_remark("embed m.ingot -o out.npy </dev/null", "standard input is empty");
    assert_npy_is(test_read_file(test_path("out.npy")), "f32[0,2]");
}

TEST(many_batches_keep_their_order)
{
    enum { COUNT = 10000 };
    char *texts = test_allocate(4 * (size_t)COUNT + 1);
    char *vectors = test_allocate(4 * (size_t)COUNT + 1);

    for (size_t i = 0; i < COUNT; i++) {
        stpcpy(texts + 4 * i, i % 7 ? "cat\n" : "dog\n");
        stpcpy(vectors + 4 * i, i % 7 ? " 1 0" : " 0 1");
    }
    given_embedder("");
    given_text("texts", texts);
    output_of("embed m.ingot texts -o out.npy");
    assert_npy_is(test_read_file(test_path("out.npy")), test_format("f32[%d,2]%s", COUNT, vectors));
    ck_assert_uint_eq(strlen(output_of("embed m.ingot texts")),
                      COUNT * (strcspn(JSON_LINES, "\n") + 1));
}

TEST(a_line_of_ten_megabytes_gives_all_its_ids_and_one_vector)
{
    enum { WORDS = 2500000 };
    char *line = test_allocate(4 * (size_t)WORDS + 1);

    for (size_t i = 0; i < WORDS; i++)
        stpcpy(line + 4 * i, "dog ");
    given_embedder("");
    given_text("texts", line);
    ck_assert_str_eq(output_of("embed m.ingot texts"),
                     "{\"tokens\":2500000,\"cut\":false,\"vector\":[0.0,1.0]}\n");
    ck_assert_uint_eq(strspn(output_of("embed m.ingot texts --tokens"), "2 "), 2 * WORDS - 1);
}

static const struct {
    const char *recipe;
    const char *options;
    const char *ids;
} recipes[] = {
    {"", "", "1 0 2\n"},
    {"--unknown-tokens drop", "", "1 2\n"},
    {"--prompt 'é ' --query-prompt 'ask '", "", "3 1 0 2\n"},
    {"--prompt 'é ' --query-prompt 'ask '", "--query", "4 1 0 2\n"},
    {"--prompt 'é ' --query-prompt 'ask '", "--prompt ''", "1 0 2\n"},
    {"--prompt 'é ' --query-prompt 'ask '", "--query --prompt 'dog '", "4 1 0 2\n"},
    {"--prompt 'é '", "--query --prompt 'dog '", "2 1 0 2\n"},
    {"--prompt 'é '", "--query --query-prompt 'ask '", "4 1 0 2\n"},
    {"--max-tokens none --special-tokens no --unknown-tokens keep", "", "1 0 2\n"},
};

LOOP_TEST(ids_follow_the_recipe_and_the_prompts_given_later, COUNT_OF(recipes))
{
    given_embedder(recipes[_i].recipe);
    given_text("texts", "cat emu dog\n");
    ck_assert_str_eq(output_of(test_format("embed m.ingot texts --tokens %s", recipes[_i].options)),
                     recipes[_i].ids);
}

TEST(a_query_is_embedded_with_its_prompt)
{
    given_embedder("--normalize no --query-prompt 'ask '");
    given_text("texts", "dog");
    assert_contains(output_of("embed m.ingot texts --query"), "[-0.5,0.5]");
    assert_contains(output_of("embed m.ingot texts --query --query-prompt 'cat '"), "[0.5,0.5]");
}

TEST(cut_texts_are_marked_and_counted)
{
    given_embedder("--max-tokens 1");
    given_text("texts", "cat\n\ndog cat\n");
    assert_contains(output_with_remark("embed m.ingot texts", "1 of 3 texts cut"),
                    "{\"tokens\":1,\"cut\":true,\"vector\":[0.0,1.0]}\n");
    ck_assert_str_eq(output_with_remark("embed m.ingot texts --tokens", "1 of 3 texts cut"),
                     "1\n\n2\n");
}

TEST(text_in_another_encoding_is_refused_until_that_is_named)
{
    given_embedder("--normalize no");
    given_text("texts", "cat\n\n\xE9 dog\n");
    assert_refused("embed m.ingot texts -o out.npy", 1,
                   "texts: line 3 is not valid UTF-8; name the encoding, as in --encoding");
    ck_assert_int_ne(access(test_path("out.npy"), F_OK), 0);
    assert_refused("search m.ingot texts cat", 1, "texts: line 3 is not valid UTF-8");
    ck_assert_str_eq(output_of("embed m.ingot texts --encoding cp1252"), JSON_LINES);
    ck_assert_str_eq(output_of("embed m.ingot texts --tokens --broken-text replace"), "1\n\n0 2\n");
    assert_contains(output_of("search m.ingot texts é --encoding cp1252 --top 1"), "\t3\té dog\n");
}

static const char *const bad_arguments[][2] = {
    {"search m.ingot texts 'cat \xE9' --encoding cp1252", "the query is not valid UTF-8"},
    {"search m.ingot texts cat --query-prompt '\xF4\x90\x80\x80'", "--query-prompt is not valid"},
    {"embed m.ingot texts --prompt 'caf\xC3'", "--prompt is not valid UTF-8"},
    {"convert table.npy -o other.ingot --prompt '\xE9 '", "--prompt is not valid UTF-8"},
    {"embed m.ingot texts --encoding klingon", "a name that `iconv -l` lists"},
    {"embed m.ingot texts --encoding UTF-8//IGNORE", "a name that `iconv -l` lists"},
    {"embed m.ingot texts --encoding ''", "a name that `iconv -l` lists"},
};

LOOP_TEST(arguments_are_utf8_and_an_encoding_is_a_known_one, COUNT_OF(bad_arguments))
{
    given_texts();
    assert_refused(bad_arguments[_i][0], 2, bad_arguments[_i][1]);
}

static const char *const overwrites[] = {
    "m.ingot texts -o texts",
    "m.ingot -o ./texts <texts",
    "m.ingot texts >>texts",
    "table.npy texts -o table.npy",
    "table.npy texts --tokens --tokenizer tokenizer.json -o tokenizer.json",
};

LOOP_TEST(an_input_is_never_overwritten, COUNT_OF(overwrites))
{
    given_texts();
    assert_refused(test_format("embed %s", overwrites[_i]), 2, "would overwrite");
    ck_assert_str_eq(text_of("texts"), TEXTS);
}

TEST(a_failure_leaves_the_old_output)
{
    given_texts();
    given_text("out.npy", "old");
    assert_refused("embed m.ingot . -o out.npy", 1, "cannot read \".\"");
    assert_refused("embed m.ingot missing -o out.npy", 1, "cannot open \"missing\"");
    ck_assert_str_eq(text_of("out.npy"), "old");
    ck_assert_ptr_null(strstr(folder_listing(test_folder()), "partial"));
}

TEST(what_cannot_be_done_is_told)
{
    given_texts();
    given_onnx("plain.onnx", "input x f32[1]; output x;");
    ck_assert_int_eq(symlink("/dev/null", test_path("null.npy")), 0);
    assert_refused("embed plain.onnx texts", 1, "plain.onnx: ");
    assert_refused("embed m.ingot texts -o null.npy", 1, "not a regular file");
    assert_refused("embed m.ingot texts >/dev/full", 1, "standard output");
}

TEST(a_line_from_a_pipe_is_answered_before_the_next_is_written)
{
    given_embedder("");
    ck_assert_int_eq(mkfifo(test_path("in"), 0600), 0);
    ck_assert_int_eq(mkfifo(test_path("out"), 0600), 0);
    ck_assert_str_eq(output_of("embed m.ingot --tokens <in >out | { echo cat; read -r a; echo dog; "
                               "read -r b; echo $a $b >stdout; } >in <out"),
                     "1 2\n");
}

TEST(a_terminal_shows_a_bar_that_fits_and_is_erased)
{
    given_texts();

    const char *screen = screen_of("embed m.ingot texts -o out.npy 2>", "");
    assert_contains(screen, test_format("\r[%24s] 0%%  0 \r", ""));
    ck_assert_str_eq(screen + strlen(screen) - 35, test_format("\r%33s\r", ""));
    assert_npy_is(test_read_file(test_path("out.npy")), VECTORS);
}

TEST(no_bar_comes_between_results_on_a_terminal)
{
    given_texts();
    ck_assert_str_eq(screen_of("embed m.ingot texts --tokens >", " 2>&1"), "1\r\n\r\n3 2\r\n");
}

TEST(a_text_in_place_of_the_file_is_told_where_to_go)
{
    given_embedder("");
    assert_refused("embed m.ingot 'cat dog'", 2, "echo TEXT | ingot embed MODEL");
    assert_refused("embed m.ingot 'my texts.txt'", 1, "cannot open \"my texts.txt\"");
    given_text("cat dog", "dog\n");
    ck_assert_str_eq(output_of("embed m.ingot 'cat dog' --tokens"), "2\n");
}

TEST(a_binary_file_is_refused_and_a_failed_download_is_doubted)
{
    given_embedder("");
    given_text("texts.gz", "\x1f\x8b\x08 cat\n");
    assert_refused("embed m.ingot texts.gz", 1, "texts.gz is a gzip archive, and no text; unpack");
    assert_refused("embed m.ingot <table.npy", 1, "standard input is a NumPy array, and no text\n");
    given_text("texts", "version https://git-lfs.github.com/spec/v1\n");
    output_with_remark("embed m.ingot texts", "warning: texts is only a Git LFS pointer");
    given_text("texts", "ID3 cat\n");
    ck_assert_str_eq(output_of("embed m.ingot texts --tokens"), "0 1\n");
}
