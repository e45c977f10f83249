#include "tests/unit/support/embedders.h"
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
    "search table.npy texts cat --vectors saved.npy --normalize no",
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

TEST(ten_lines_of_many_are_the_default)
{
    const char *expected = "1.0000\t9000\tcat\n";

    for (int line = 1; line < 10; line++)
        expected = test_format("%s0.0000\t%d\tdog\n", expected, line);
    given_saved_texts(dogs_with(9000, "cat\n"));
    ck_assert_str_eq(output_of("search m.ingot texts cat"), expected);
    ck_assert_str_eq(output_of("search m.ingot texts cat --vectors saved.npy"), expected);
}

/* The words a, b and c have the vectors [1,0], [0,1] and [3,-4]. */
static const char *const similarities[][2] = {
    {"cosine", "1.0000\t1\ta\n0.6000\t3\tc\n0.0000\t2\tb\n"},
    {"dot", "3.0000\t3\tc\n1.0000\t1\ta\n0.0000\t2\tb\n"},
    {"euclidean", "0.0000\t1\ta\n-1.4142\t2\tb\n-4.4721\t3\tc\n"},
    {"manhattan", "0.0000\t1\ta\n-2.0000\t2\tb\n-6.0000\t3\tc\n"},
};

LOOP_TEST(lines_are_ranked_by_the_models_own_similarity, COUNT_OF(similarities))
{
    const char *name = similarities[_i][0];

    given_network_embedder("m");
    given_json("m/config_sentence_transformers.json",
               test_format("{'similarity_fn_name':'%s'}", name));
    given_text("texts", "a\nb\nc\n");
    output_with_remark("convert m -o m.ingot --special-tokens no", "dimensions");
    ck_assert_str_eq(output_of("search m.ingot texts a"), similarities[_i][1]);
    assert_contains(output_of("info m.ingot"), test_format("similarity  %s\n", name));
}
