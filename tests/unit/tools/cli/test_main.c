#include "tests/unit/tools/cli/program.h"

TEST(no_arguments_are_wrong_usage)
{
    assert_refused("", 2, "usage: ingot COMMAND");
}

TEST(wrong_usage_points_to_the_help_that_fits)
{
    assert_refused("bench", 2, "\nTry `ingot bench --help`.\n");
    assert_refused("melt", 2, "\nTry `ingot --help`.\n");
}

TEST(a_result_that_cannot_be_written_is_a_failure)
{
    assert_refused("--version >&-", 1, "standard output");
}

static const char *const closings[] = {"<texts 2>&-", "<texts >&- 2>&-", "texts <&- >&- 2>&-"};

LOOP_TEST(a_warning_never_lands_in_a_file_that_took_a_closed_descriptors_place, COUNT_OF(closings))
{
    given_embedder("--max-tokens 1");
    given_text("texts", "cat dog\n");
    output_with_remark("embed m.ingot texts -o expected.npy", "cut at the limit");
    output_of(test_format("embed m.ingot -o out.npy %s && cmp out.npy expected.npy", closings[_i]));
}

TEST(a_closed_input_or_output_is_a_failure_and_no_empty_file)
{
    given_embedder("");
    given_text("texts", "cat\n");
    given_onnx("m.onnx", "input x f32[N]; output x;");
    assert_refused("embed m.ingot -o out.npy <&-", 1, "cannot read \"standard input\"");
    assert_refused("run m.onnx - <&-", 1, "cannot read \"standard input\"");
    assert_refused("embed m.ingot texts >&-", 1, "cannot write to standard output");
}
