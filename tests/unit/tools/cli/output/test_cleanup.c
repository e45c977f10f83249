#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/support/process.h"
#include "tests/unit/tools/cli/program.h"

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGQUIT, SIGUSR1};

/* Runs the program in the test's folder, on a standard input that ends when `input` is closed. */
static pid_t start_program(const char *before, const char *arguments, int *input)
{
    const char *command = test_format("%s BUILD=$(cd '" BUILD_FOLDER "' && pwd) && cd '%s' && "
                                      "exec \"$BUILD/ingot\" %s 2>stderr",
                                      before, test_folder(), arguments);
    int ends[2];

    ck_assert(mkdir(test_path("out"), 0700) == 0 || access(test_path("out"), F_OK) == 0);
    ck_assert_int_eq(pipe(ends), 0);

    pid_t child = start_child();
    if (child == 0) {
        for (size_t i = 0; i < COUNT_OF(endings); i++)
            signal(endings[i], SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(ends[0], STDIN_FILENO);
        close(ends[1]);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[0]);
    *input = ends[1];
    return child;
}

static void wait_for_file(const char *name)
{
    for (const char *path = test_path(name); access(path, F_OK) != 0;)
        sleep_microseconds(1000);
}

static void assert_ends_by(pid_t child, int number)
{
    int status = 0;

    ck_assert(kill(child, number) == 0 && waitpid(child, &status, 0) == child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == number);
}

LOOP_TEST(a_signal_leaves_the_old_vectors_and_nothing_else, COUNT_OF(endings))
{
    const char *name = _i % 2 ? "v.jsonl" : "v.npy";
    int input = -1;

    given_embedder("");
    ck_assert_int_eq(mkdir(test_path("out"), 0700), 0);
    given_text(test_format("out/%s", name), "old");

    pid_t child =
        start_program("", test_format("embed m.ingot --threads 2 -o out/%s", name), &input);
    wait_for_file(test_format("out/.%s.partial", name));
    assert_ends_by(child, endings[_i]);
    ck_assert_str_eq(folder_listing(test_path("out")), name);
    ck_assert_str_eq((char *)test_read_file(test_path(test_format("out/%s", name))).data, "old");
}

TEST(a_signal_that_is_ignored_stays_so)
{
    int input = -1;

    given_embedder("");

    pid_t child = start_program("trap '' HUP;", "embed m.ingot -o out/v.npy", &input);
    wait_for_file("out/.v.npy.partial");
    ck_assert(kill(child, SIGHUP) == 0 && write(input, "cat\n", 4) == 4 && close(input) == 0);
    assert_child_succeeds(child);
    assert_npy_is(test_read_file(test_path("out/v.npy")), "f32[1,2] 1 0");
}

/* The last of the three files is another writer's, which holds the program up. */
LOOP_TEST(a_signal_removes_unfinished_c_and_spares_another_writers_file, COUNT_OF(endings))
{
    int input = -1;

    given_onnx("m.onnx", "input x f32[2]; y = Neg(x); output y;");
    ck_assert_int_eq(mkdir(test_path("out"), 0700), 0);

    int other = open(test_path("out/.net_config.h.partial"), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    ck_assert_int_eq(flock(other, LOCK_EX), 0);

    pid_t child = start_program("", "convert m.onnx --emit-c out/net", &input);
    wait_for_file("out/.net.h.partial");
    sleep_microseconds(20000);
    assert_ends_by(child, endings[_i]);
    ck_assert_str_eq(folder_listing(test_path("out")), ".net_config.h.partial");
}

TEST(a_signal_removes_all_the_c_when_a_model_file_is_written_too)
{
    int input = -1;

    given_onnx("m.onnx", "input x f32[2]; y = Neg(x); output y;");

    int other = open(test_path(".m.ingot.partial"), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    ck_assert_int_eq(flock(other, LOCK_EX), 0);

    pid_t child = start_program("", "convert m.onnx --emit-c out/net -o m.ingot", &input);
    wait_for_file("out/.net_config.h.partial");
    sleep_microseconds(20000);
    assert_ends_by(child, SIGINT);
    ck_assert_str_eq(folder_listing(test_path("out")), "");
}

TEST(a_signal_removes_the_folders_that_were_made_for_nothing)
{
    int input = -1;

    given_onnx("m.onnx", "input x f32[2]; output x;");

    pid_t child = start_program("", "run m.onnx - -o out/new/results/", &input);
    wait_for_file("out/new/results");
    assert_ends_by(child, SIGINT);
    ck_assert_str_eq(folder_listing(test_path("out")), "");
}

TEST(a_failure_removes_the_folders_that_were_made_for_nothing)
{
    given_text("bad.onnx", "no model");
    ck_assert_int_eq(mkdir(test_path("old"), 0700), 0);
    assert_refused("convert bad.onnx --emit-c new/../old/deep/net", 1, "no model");
    ck_assert_str_eq(folder_listing(test_folder()), "bad.onnx old stderr stdout");
    ck_assert_str_eq(folder_listing(test_path("old")), "");
}
