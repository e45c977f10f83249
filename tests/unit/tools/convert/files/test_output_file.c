#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/support/process.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/system_calls.h"

static ingot_status convert(const char *source, const char *destination, ingot_error *error)
{
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_status status = ingot_convert_to_file(arena, source, destination, NULL, error);

    ingot_arena_destroy(arena);
    return status;
}

static void assert_converts(const char *source, const char *destination, int factor)
{
    ingot_error error;

    ASSERT_OK(convert(source, destination, &error), error);

    byte_string written = test_read_file(destination);
    assert_is_layer(written.data, written.size, factor);
}

static bool are_equal(byte_string a, byte_string b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static int countdown;

/* It stops the process at a call, so that the kill lands there on a machine of any speed. */
static int stop_in_turn(const char *name, const char *path)
{
    (void)path;
    if (strcmp(name, "malloc") != 0 && countdown-- == 0)
        raise(SIGSTOP);
    return 0;
}

static void convert_and_kill(const char *source, const char *destination, bool at_a_call)
{
    int moment = (int)((test_random() + 1) * (at_a_call ? 12.0f : 1500.0f));
    pid_t child = start_child();

    if (child == 0) {
        countdown = moment;
        intercept_system_calls(at_a_call ? stop_in_turn : NULL);
        while (convert(source, destination, NULL) == INGOT_OK)
            continue;
        _exit(EXIT_FAILURE);
    }

    int status = 0;
    if (at_a_call)
        waitpid(child, &status, WUNTRACED);
    else
        sleep_microseconds(moment);
    kill(child, SIGKILL);
    ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
}

TEST(killed_conversions_leave_the_old_file_the_new_one_or_none_and_no_pile)
{
    const char *text =
        "input x f32[N,256]; weight w f32[256,%d] random; y = MatMul(x,w); output y;";
    const char *sources[] = {save_onnx("a.onnx", test_format(text, 256)),
                             save_onnx("b.onnx", test_format(text, 128))};
    const char *folder = test_path("folder");
    const char *destination = test_path("folder/out");
    byte_string results[2];
    int held = -1; /* which of them is in place */
    int leftovers = 0;
    ingot_error error;

    ck_assert(mkdir(folder, 0777) == 0 && mkdir(test_path("temporary"), 0777) == 0);
    setenv("TMPDIR", test_path("temporary"), 1);
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(convert(sources[i], destination, &error), error);
        results[i] = test_read_file(destination);
    }
    for (int round = 0; round < 200; round++) {
        int next = held == 0;
        if (round % 10 == 0) {
            unlink(destination);
            held = -1;
        }
        convert_and_kill(sources[next], destination, round % 2);
        if (held >= 0 || access(destination, F_OK) == 0) {
            byte_string found = test_read_file(destination);
            held = are_equal(found, results[next]) ? next : held;
            ck_assert(held >= 0 && are_equal(found, results[held]));
        }
        ck_assert_int_le(folder_size(folder), 1 + (held >= 0));
        leftovers += access(test_path("folder/.out.partial"), F_OK) == 0;
    }
    ck_assert_int_gt(leftovers, 0);
    ASSERT_OK(convert(sources[1], destination, &error), error);
    ck_assert_str_eq(folder_listing(folder), "out");
    ck_assert_str_eq(folder_listing(test_path("temporary")), "");
}

TEST(a_longer_leftover_is_reclaimed)
{
    test_write_file(test_path(".out.partial"), (byte_string){test_allocate(1 << 17), 1 << 17});
    assert_converts(save_onnx("a.onnx", layer_text(2)), test_path("out"), 2);
    ck_assert(are_equal(test_read_file(test_path("out")), converted_layer(2)));
    ck_assert_str_eq(folder_listing(test_folder()), "a.onnx out");
}

TEST(a_leftover_that_cannot_be_written_is_reclaimed)
{
    test_write_file(test_path(".out.partial"), (byte_string){0});
    chmod(test_path(".out.partial"), 0444);
    chmod(save_onnx("a.onnx", layer_text(2)), 0644);
    begin_unprivileged();
    assert_converts("a.onnx", "out", 2);
    ck_assert_str_eq(folder_listing("."), "a.onnx out");
    end_unprivileged();
}

static char changes[1024];

static int record_changes(const char *name, const char *path)
{
    if (strstr("write fsync rename", name) || (strcmp(name, "open") == 0 && *path))
        text_append(changes, sizeof changes, "%s(%s) ", name, path);
    return 0;
}

TEST(the_file_is_written_beside_its_destination_synced_and_then_renamed)
{
    ingot_error error;

    save_onnx("a.onnx", layer_text(2));
    ck_assert(chdir(test_folder()) == 0 && mkdir("to", 0777) == 0);
    intercept_system_calls(record_changes);
    ingot_status status = convert("a.onnx", "to/out", &error);
    intercept_system_calls(NULL);
    ASSERT_OK(status, error);
    ck_assert_str_eq(changes, "open(a.onnx) open(to/.out.partial) write() fsync() "
                              "rename(to/.out.partial) open(to) fsync() ");
}

TEST(a_session_on_the_old_file_keeps_running)
{
    const char *destination = test_path("out");
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_model model;
    ingot_session session;
    ingot_error error;

    assert_converts(save_onnx("a.onnx", layer_text(2)), destination, 2);
    ASSERT_OK(ingot_model_open(arena, destination, NULL, &model, &error), error);
    ASSERT_OK(ingot_session_create(arena, model, NULL, &session, &error), error);
    assert_converts(save_onnx("b.onnx", layer_text(3)), destination, 3);
    ASSERT_OK(run_layer(session, 5, 2, &error), error);
    ingot_arena_destroy(arena);
}

static int fill_disk(const char *name, const char *path)
{
    (void)path;
    return strcmp(name, "write") == 0 ? ENOSPC : 0;
}

static const char *cannot_write(const char *path, int number)
{
    return test_format("cannot write \"%s\": %s", path, strerror(number));
}

TEST(a_full_disk_gives_the_path_and_the_reason_and_spares_the_old_file)
{
    const char *source = save_onnx("b.onnx", layer_text(3));
    const char *destination = test_path("out");
    struct rlimit usual;
    ingot_error errors[2];

    assert_converts(save_onnx("a.onnx", layer_text(2)), destination, 2);
    intercept_system_calls(fill_disk);
    ingot_status when_full = convert(source, destination, &errors[0]);
    intercept_system_calls(NULL);

    /* Here the first write is cut short, and the second fails. */
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, usual.rlim_max});
    ingot_status when_limited = convert(source, destination, &errors[1]);
    setrlimit(RLIMIT_FSIZE, &usual);

    ASSERT_FAILS(when_full, errors[0], INGOT_SYSTEM_ERROR, cannot_write(destination, ENOSPC));
    ASSERT_FAILS(when_limited, errors[1], INGOT_SYSTEM_ERROR, cannot_write(destination, EFBIG));
    ck_assert_str_eq(folder_listing(test_folder()), "a.onnx b.onnx out");
    ck_assert(are_equal(test_read_file(destination), converted_layer(2)));
    assert_converts(source, destination, 3);
}

TEST(a_missing_or_read_only_folder_gives_the_path_and_the_reason)
{
    ingot_error error;

    chmod(save_onnx("a.onnx", layer_text(2)), 0644);
    begin_unprivileged();
    ASSERT_FAILS(convert("a.onnx", "to/out", &error), error, INGOT_SYSTEM_ERROR,
                 cannot_write("to/out", ENOENT));
    ck_assert_int_eq(mkdir("to", 0555), 0);
    ASSERT_FAILS(convert("a.onnx", "to/out", &error), error, INGOT_SYSTEM_ERROR,
                 cannot_write("to/out", EACCES));
    ASSERT_FAILS(convert("a.onnx", "to", &error), error, INGOT_SYSTEM_ERROR,
                 cannot_write("to", EISDIR));
    ck_assert_int_eq(chmod("to", 0755), 0);
    assert_converts("a.onnx", "to/out", 2);
    end_unprivileged();
}

TEST(a_destination_keeps_its_link_and_its_mode_and_may_have_a_long_name)
{
    const char *source = save_onnx("a.onnx", layer_text(2));
    struct stat status;

    test_write_file(test_path("target"), (byte_string){0});
    ck_assert(chmod(test_path("target"), 0640) == 0 && symlink("target", test_path("link")) == 0);
    assert_converts(source, test_path("link"), 2);
    ck_assert(lstat(test_path("link"), &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert(stat(test_path("target"), &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_converts(source, test_path(test_format("%0255d", 0)), 2);
}

TEST(writers_of_one_destination_take_turns)
{
    const char *sources[] = {save_onnx("a.onnx", layer_text(2)),
                             save_onnx("b.onnx", layer_text(3))};
    byte_string results[] = {converted_layer(2), converted_layer(3)};
    const char *destination = test_path("out");
    pid_t children[4];

    for (size_t i = 0; i < COUNT_OF(children); i++) {
        children[i] = start_child();
        for (int round = 0; children[i] == 0; round++) {
            if (convert(sources[i % 2], destination, NULL) != INGOT_OK)
                _exit(EXIT_FAILURE);

            int file = open(destination, O_RDONLY);
            byte_string found = {test_allocate(2 * results[0].size), 2 * results[0].size};
            found.size = (size_t)read(file, found.data, found.size);
            close(file);

            bool is_whole = are_equal(found, results[0]) || are_equal(found, results[1]);
            if (!is_whole || round == 25)
                _exit(!is_whole);
        }
    }
    for (size_t i = 0; i < COUNT_OF(children); i++)
        assert_child_succeeds(children[i]);
    ck_assert_str_eq(folder_listing(test_folder()), "a.onnx b.onnx out");
}

static atomic_bool is_waiting;

static int notice_waiting(const char *name, const char *path)
{
    if (strcmp(name, "flock") == 0 || (strcmp(name, "open") == 0 && strstr(path, "/pipe")))
        is_waiting = true;
    return 0;
}

static void *reset_once_waiting(void *arena)
{
    while (!is_waiting)
        sleep_microseconds(100);
    sleep_microseconds(20000);
    ingot_arena_reset(arena);
    return NULL;
}

TEST(a_reset_ends_the_wait_for_another_writer_and_spares_its_file)
{
    const char *source = save_onnx("a.onnx", layer_text(2));
    int other = open(test_path(".out.partial"), O_WRONLY | O_CREAT, 0666);
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_error error;

    ck_assert_int_eq(flock(other, LOCK_EX), 0);
    intercept_system_calls(notice_waiting);

    pthread_t resetter = start_thread(reset_once_waiting, arena);
    ASSERT_FAILS(ingot_convert_to_file(arena, source, test_path("out"), NULL, &error), error,
                 INGOT_CANCELLED, "reset");
    pthread_join(resetter, NULL);
    ck_assert_str_eq(folder_listing(test_folder()), ".out.partial a.onnx");
    close(other);
    ingot_arena_destroy(arena);
}

/* Converted, it is more than a pipe holds. */
#define WIDE_MODEL "input x f32[N,256]; weight w f32[256,256] random; y = MatMul(x,w); output y;"

LOOP_TEST(a_reset_ends_the_wait_for_a_pipe_that_nobody_opens_or_reads, 2)
{
    const char *source = save_onnx("a.onnx", WIDE_MODEL);
    const char *path = test_path("pipe");
    ingot_arena *arena = ingot_arena_create(NULL);
    ingot_error error;

    ck_assert_int_eq(mkfifo(path, 0666), 0);
    ck_assert(!_i || open(path, O_RDONLY | O_NONBLOCK) >= 0);
    intercept_system_calls(notice_waiting);

    pthread_t resetter = start_thread(reset_once_waiting, arena);
    ASSERT_FAILS(ingot_convert_to_file(arena, source, path, NULL, &error), error, INGOT_CANCELLED,
                 "reset");
    pthread_join(resetter, NULL);
    ingot_arena_destroy(arena);
}

TEST(a_pipe_gets_the_whole_file)
{
    const char *source = save_onnx("a.onnx", WIDE_MODEL);
    const char *path = test_path("pipe");
    ingot_error error;

    ASSERT_OK(convert(source, test_path("out"), &error), error);
    ck_assert_int_eq(mkfifo(path, 0666), 0);

    pid_t child = start_child();
    if (child == 0)
        _exit(convert(source, path, NULL));

    byte_string expected = test_read_file(test_path("out"));
    byte_string found = {test_allocate(expected.size + 1), 0};
    FILE *reader = fopen(path, "rb");
    ck_assert_ptr_nonnull(reader);
    found.size = fread(found.data, 1, expected.size + 1, reader);
    fclose(reader);
    ck_assert(are_equal(found, expected));
    assert_child_succeeds(child);
}
