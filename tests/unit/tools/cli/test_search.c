#include <string.h>

#include "tests/unit/tools/cli/program.h"

#define TEXTS "dog\né\nask\ncat\n\ncat\tcat \033\"\n"
#define RANKED                             \
    "1.0000\t4\tcat\n1.0000\t6\tcat\tcat " \
    "?\"\n0.6000\t2\té\n0.0000\t1\tdog\n-1.0000\t3\task\n"

static void given_saved_texts(const char *texts)
{
    given_embedder("--normalize no");
    given_text("texts", texts);
    output_of("embed m.ingot texts -o saved.npy");
}

static const char *const ways[] = {
    "search m.ingot texts cat",
    "search table.npy - cat <texts",
    "search m.ingot texts cat --vectors saved.npy",
    "search table.npy texts cat --vectors saved.npy",
    "search m.ingot texts -- -cat",
};

LOOP_TEST(lines_are_ranked_by_cosine_and_then_by_number, COUNT_OF(ways))
{
    given_saved_texts(TEXTS);
    ck_assert_str_eq(output_of(ways[_i]), RANKED);
}

TEST(a_blank_line_is_counted_but_is_no_result)
{
    given_saved_texts("\n \t\n emu\n\n");
    ck_assert_str_eq(output_of("search m.ingot texts cat --prompt 'cat '"), "1.0000\t3\t emu\n");
    ck_assert_str_eq(output_of("search m.ingot texts cat --vectors saved.npy"),
                     "0.0000\t3\t emu\n");
}

TEST(a_query_that_is_blank_or_comes_first_is_wrong_usage)
{
    given_saved_texts("dog\n");
    assert_refused("search m.ingot texts ' '", 2, "the query is empty");
    assert_refused("search m.ingot 'a dog' texts", 2, "the query comes after the file");
    assert_refused("search m.ingot lost dog", 1, "cannot open \"lost\"");
}

TEST(the_best_are_given_as_json)
{
    given_saved_texts(TEXTS);
    ck_assert_str_eq(output_of("search m.ingot texts cat --top 2 --json"),
                     "[{\"score\": 1.0, \"line\": 4, \"text\": \"cat\"},\n"
                     " {\"score\": 1.0, \"line\": 6, \"text\": \"cat\\u0009cat \\u001b\\\"\"}]\n");
    ck_assert_str_eq(output_with_remark("search m.ingot /dev/null cat --json", "is empty"), "[]\n");
}

TEST(the_query_and_the_lines_each_get_their_prompt)
{
    given_saved_texts("dog\n");
    ck_assert_str_eq(output_of("search m.ingot texts dog --prompt 'cat ' --query-prompt 'ask '"),
                     "0.0000\t1\tdog\n");
    ck_assert_str_eq(output_of("search m.ingot texts dog --query-prompt 'ask '"),
                     "0.7071\t1\tdog\n");
}

TEST(a_query_with_no_vector_is_refused_and_a_cut_one_is_told)
{
    given_saved_texts("dog\n");
    assert_refused("search m.ingot texts emu", 1, "all zeros");
    output_with_remark("search table.npy texts 'dog cat' --max-tokens 1", "the query is cut");
}

/* 10,000 dogs, but for one line. */
static const char *dogs_with(size_t number, const char *line)
{
    char *texts = test_allocate(40001);

    for (size_t i = 0; i < 10000; i++)
        stpcpy(texts + 4 * i, i + 1 == number ? line : "dog\n");
    return texts;
}

TEST(ten_lines_of_many_are_the_default)
{
    const char *expected = "1.0000\t9000\tcat\n";

    for (int line = 1; line < 10; line++)
        expected = test_format("%s0.0000\t%d\tdog\n", expected, line);
    given_saved_texts(dogs_with(9000, "cat\n"));
    ck_assert_str_eq(output_of("search m.ingot texts cat"), expected);
    ck_assert_str_eq(output_of("search m.ingot texts cat --vectors saved.npy"), expected);
}

TEST(saved_vectors_are_used_as_they_are)
{
    given_saved_texts("cat\n");
    given_npy("saved.npy", "f32[1,2] 40 1");
    ck_assert_str_eq(output_of("search m.ingot texts dog --vectors saved.npy"), "0.0250\t1\tcat\n");
}

static const struct {
    const char *saved;
    const char *words;
} strangers[] = {
    {"f32[1,2] 1 0", "saved.npy has 1 vectors, but texts has 2 lines"},
    {"f32[3,2] 1 0 0 1 0 0", "saved.npy has 3 vectors, but texts has 2 lines"},
    {"f32[2,3] 1 0 0 0 1 0", "expected this model's f32[lines,2], got f32[2,3]"},
    {"f64[2,2] 1 0 0 1", "got f64[2,2]"},
    {"f32[4] 1 0 0 1", "got f32[4]"},
    {"f32[2,2] 0 1 1 0", "the vector of line 1 of texts"},
    {"f32[2,2] 1 0 0 0", "the vector of line 2 of texts"},
    {"f32[2,2] 1 0 nan 1", "the vector of line 2 of texts"},
};

LOOP_TEST(vectors_that_do_not_belong_are_refused, COUNT_OF(strangers))
{
    given_saved_texts("cat\ndog\n");
    given_npy("saved.npy", strangers[_i].saved);
    assert_refused("search m.ingot texts cat --vectors saved.npy", 1, strangers[_i].words);
}

TEST(another_prompt_or_another_kind_of_file_is_noticed)
{
    given_saved_texts(TEXTS);
    assert_refused("search m.ingot texts cat --vectors saved.npy --prompt 'é '", 1, "or prompt");
    assert_refused("search m.ingot texts cat --vectors texts", 1, "texts: not a .npy file");
}

TEST(an_edit_to_a_result_or_to_the_last_line_is_noticed)
{
    given_saved_texts(dogs_with(9000, "cat\n"));
    given_text("texts", dogs_with(9000, "ask\n"));
    assert_refused("search m.ingot texts cat --vectors saved.npy", 1, "line 9000 of");
    given_saved_texts(dogs_with(10000, "ask\n"));
    given_text("texts", dogs_with(10000, "cat\n"));
    assert_refused("search m.ingot texts cat --vectors saved.npy", 1, "line 10000 of");
}
