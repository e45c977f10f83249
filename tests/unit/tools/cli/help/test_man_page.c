#include <string.h>

#include "tests/unit/tools/cli/program.h"

static const char *installed_page(void)
{
    return (const char *)test_read_file("tools/package/ingot.1").data;
}

TEST(the_page_is_up_to_date)
{
    ck_assert_msg(strcmp(installed_page(), output_of("--man-page")) == 0,
                  "run: " BUILD_FOLDER "/ingot --man-page >tools/package/ingot.1");
}

static const char *in_roff(const char *option)
{
    const char *result = "";

    for (; *option; option++)
        result = test_format("%s%s%c", result, *option == '-' ? "\\" : "", *option);
    return result;
}

static char *completions_of(const char *words)
{
    return test_format("%s", output_of(test_format("--complete %s", words)));
}

TEST(it_has_every_command_and_option)
{
    const char *page = installed_page();
    char *commands = completions_of("help ''");

    assert_contains(commands, "search\n");
    for (char *command; *(command = strsep(&commands, "\n"));) {
        char *options = completions_of(test_format("%s -", command));
        assert_contains(page, test_format("\n.SS ingot %s\n", command));
        for (char *option; *(option = strsep(&options, "\n"));)
            assert_contains(page, test_format("\n.TP\n\\fB%s\\fR", in_roff(option)));
    }
}
