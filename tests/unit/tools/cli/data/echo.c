#include "tests/unit/tools/cli/data/echo.h"

#include <string.h>
#include <sys/stat.h>

static const char *echo_command(const char *port, const char *arguments)
{
    const char *file = test_path(test_format("%.*s", (int)strcspn(arguments, " "), arguments));
    struct stat entry;

    if (stat(file, &entry) == 0 && S_ISREG(entry.st_mode))
        test_save_seed(test_read_file(file), "input");
    given_onnx("echo.onnx", test_format("input x %s; output x;", port));
    return test_format("run echo.onnx -o out.npy %s", arguments);
}

void assert_read_as(const char *port, const char *arguments, const char *expected,
                    const char *remark)
{
    if (remark)
        output_with_remark(echo_command(port, arguments), remark);
    else
        output_of(echo_command(port, arguments));
    assert_npy_is(test_read_file(test_path("out.npy")), expected);
}

void assert_not_read(const char *port, const char *arguments, const char *words)
{
    assert_refused(echo_command(port, arguments), 1, words);
}
