#include "tests/unit/tools/cli/program.h"

static const struct {
    const char *arguments;
    const char *words;
} requests[] = {
    {"--help", "usage: ingot COMMAND"},         {"--version", "ingot " INGOT_VERSION "\nkernels: "},
    {"convert --help", "-o MODEL.ingot"},       {"run -h", "--top K"},
    {"bench missing.onnx --help", "--profile"},
};

LOOP_TEST(help_that_is_asked_for_is_a_result, COUNT_OF(requests))
{
    assert_contains(output_of(requests[_i].arguments), requests[_i].words);
}

static const struct {
    const char *arguments;
    const char *words;
} misuses[] = {
    {"", "usage: ingot COMMAND"},
    {"melt", "unknown command \"melt\""},
    {"run", "no model is named"},
    {"info a b", "unexpected argument \"b\""},
    {"convert a", "-o MODEL.ingot"},
    {"convert a -o", "-o needs MODEL.ingot after it"},
    {"info a --top 3", "info has no option \"--top\""},
    {"info a --json=1", "--json takes no value"},
    {"run a --top 0", "--top takes a number from 1"},
    {"bench a --runs 3x", "not \"3x\""},
    {"bench a --runs 99999999999999999999", "--runs takes a number"},
    {"run a --threads 257", "from 1 to 256"},
    {"info a --dim N", "--dim takes NAME=N"},
    {"info a --dim N=-1", "--dim takes NAME=N"},
    {"info a --dim =1", "--dim takes NAME=N"},
    {"info a --skip-passes fold,melt", "no pass is named \"melt\""},
    {"info a.ingot --outputs y", "--outputs would need a source"},
    {"embed a.ingot --pooling cls", "--pooling would need a source"},
    {"info a.ingot --prompt x", "--prompt would need a source"},
    {"embed a b c", "unexpected argument \"c\""},
    {"embed a -o b.csv", "a .npy or a .jsonl file"},
    {"embed a --tokens -o b.npy", "--tokens writes text"},
    {"search a b", "name the file and the query"},
    {"search a b two words", "unexpected argument \"words\""},
    {"convert a --max-tokens 0", "takes \"none\" or a number"},
    {"convert a --normalize y", "takes yes|no, not \"y\""},
    {"convert a --unknown-tokens yes", "takes keep|drop"},
};

LOOP_TEST(wrong_usage_has_exit_status_2, COUNT_OF(misuses))
{
    assert_refused(misuses[_i].arguments, 2, misuses[_i].words);
}

TEST(two_dashes_end_the_options)
{
    given_onnx("-h", "input x f32[1]; output x;");
    assert_contains(output_of("info -- -h"), "x: f32[1]");
}

TEST(a_result_that_cannot_be_written_is_a_failure)
{
    assert_refused("--version >&-", 1, "standard output");
}
