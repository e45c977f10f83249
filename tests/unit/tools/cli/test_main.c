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
