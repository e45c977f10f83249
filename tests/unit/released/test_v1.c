/* The frozen files of release 1.0, and its programs. docs/compatibility.md tells the rules. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/support/test.h"

#define V1 "tests/released/v1"
#define PROGRAMS BUILD_FOLDER "/released/v1"

static void assert_succeeds(const char *command)
{
    ck_assert_msg(system(command) == 0, "failed: %s", command);
}

TEST(no_file_has_been_changed_added_or_removed)
{
    assert_succeeds("cd tests/released && find v1 -type f | LC_ALL=C sort | xargs sha256sum | "
                    "diff v1.sha256 -");
}

TEST(each_model_gives_its_expected_outputs_on_every_kernel_set)
{
    glob_t models;

    ck_assert_int_eq(glob(V1 "/models/*.ingot", 0, NULL, &models), 0);
    for (size_t i = 0; i < models.gl_pathc; i++) {
        const char *path = models.gl_pathv[i];
        int stem = (int)strcspn(path, ".");

        assert_succeeds(test_format(PROGRAMS "/replay %s %.*s.txt", path, stem, path));
    }
    globfree(&models);
}

/* So that the test above cannot pass by comparing nothing. */
LOOP_TEST(a_result_that_is_not_the_expected_one_is_noticed, 4)
{
    static const char *const edits[][2] = {
        {"running_sum", "s/ -3.08/ -3.081/"},
        {"running_sum", "/^output/s/f32 1 2/f32 2 1 2/"},
        {"keywords", "s/ -62$/ -61/"},
        {"sequences", "s/\"longer\" 4/\"longer\" 3/"},
    };
    const char *stem = test_format(V1 "/models/%s", edits[_i][0]);
    const char *script = test_path("script.txt");

    assert_succeeds(test_format("sed '%s' %s.txt >%s", edits[_i][1], stem, script));
    assert_succeeds(test_format(PROGRAMS "/replay %s.ingot %s 2>&1 | grep -q 'script.txt:[1-9]'",
                                stem, script));
}

TEST(a_model_that_was_written_as_c_still_runs_in_its_arena)
{
    assert_succeeds(PROGRAMS "/firmware");
}

TEST(a_program_that_uses_the_whole_interface_still_works)
{
    assert_succeeds(test_format("program=$(realpath " PROGRAMS "/interface) && "
                                "scratch=$(realpath %s) && cd " V1 " && \"$program\" \"$scratch\"",
                                test_folder()));
}
