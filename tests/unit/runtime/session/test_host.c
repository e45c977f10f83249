/* The runtime as a guest in a process that exits, forks, unloads it and limits its cores. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tests/unit/support/process.h"
#include "tests/unit/support/samples.h"
#include "tests/unit/support/system_calls.h"

static test_model kept;

static void open_on_two_threads(void)
{
    ingot_error error;

    kept = open_test_model(converted_layer(2), &(ingot_session_options){.threads = 2});
    ASSERT_OK(run_layer(kept.session, LAYER_MOST_ROWS, 2, &error), error);
}

static void reset_at_exit(void)
{
    if (ingot_arena_reset(kept.arena) != INGOT_OK ||
        run_layer(kept.session, 1, 2, NULL) != INGOT_STALE)
        _exit(EXIT_FAILURE);
}

LOOP_TEST(a_process_may_exit_with_a_model_open_or_reset_it_at_exit, 2)
{
    pid_t child = start_child();

    if (child == 0) {
        if (_i)
            atexit(reset_at_exit);
        open_on_two_threads();
        exit(EXIT_SUCCESS);
    }
    assert_child_succeeds(child);
}

#define LOAD(library, name, variable)              \
    __typeof__(name) *(variable) = NULL;           \
    *(void **)&(variable) = dlsym(library, #name); \
    REQUIRE(variable)

static void use_library(void *library, const char *path)
{
    LOAD(library, ingot_arena_create, create_arena);
    LOAD(library, ingot_model_open, open_model);
    LOAD(library, ingot_session_create, create_session);
    LOAD(library, ingot_run, run);
    LOAD(library, ingot_arena_destroy, destroy_arena);
    ingot_arena *arena = create_arena(NULL);
    ingot_tensor input = input_for_layer(LAYER_MOST_ROWS);
    ingot_tensor output = {0};
    ingot_model model;
    ingot_session session;
    ingot_error error;

    ASSERT_OK(open_model(arena, path, NULL, &model, &error), error);
    ASSERT_OK(
        create_session(arena, model, &(ingot_session_options){.threads = 2}, &session, &error),
        error);
    ASSERT_OK(run(session, &input, 1, &output, 1, NULL, &error), error);
    ck_assert(is_layer_output(&output, LAYER_MOST_ROWS, 2));
    destroy_arena(arena);
}

TEST(the_shared_library_can_be_loaded_used_and_unloaded_again_and_again)
{
    const char *path = test_path("layer.ingot");
    process_counts early = {0};

    test_write_file(path, converted_layer(2));
    for (int round = 0; round < 100; round++) {
        void *library = dlopen(BUILD_FOLDER "/libingot.so", RTLD_NOW);
        ck_assert_msg(library, "%s", dlerror());
        use_library(library, path);
        ck_assert_int_eq(dlclose(library), 0);
        if (round == 1)
            early = count_process();
    }
    assert_no_growth_since(early);
    ck_assert_ptr_null(dlopen(BUILD_FOLDER "/libingot.so", RTLD_NOW | RTLD_NOLOAD));
}

LOOP_TEST(the_child_of_a_fork_can_run_and_reset_without_the_workers, 2)
{
    ingot_error error;

    open_on_two_threads();
    sleep_microseconds(20000); /* so that the worker is asleep, holding no sanitizer's lock */

    pid_t child = start_child();
    if (child == 0) {
        bool has_run = !_i || run_layer(kept.session, LAYER_MOST_ROWS, 2, NULL) == INGOT_OK;
        reset_at_exit();
        ingot_arena_destroy(kept.arena);
        _exit(!has_run);
    }
    assert_child_succeeds(child);
    ASSERT_OK(run_layer(kept.session, LAYER_MOST_ROWS, 2, &error), error);
    ingot_arena_destroy(kept.arena);
}

static double processor_seconds(void)
{
    struct timespec used;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

TEST(idle_workers_use_no_processor_time)
{
    open_on_two_threads();

    double before = processor_seconds();
    sleep_microseconds(1000000);
    ck_assert_double_lt(processor_seconds() - before, 0.005);
    ingot_arena_destroy(kept.arena);
}

TEST(default_options_start_no_thread)
{
    long threads = count_process().threads;
    test_model opened = open_test_model(converted_layer(2), NULL);
    ingot_error error;

    ASSERT_OK(run_layer(opened.session, LAYER_MOST_ROWS, 2, &error), error);
    ck_assert_int_eq(count_process().threads, threads);
    ingot_arena_destroy(opened.arena);
}

static int automatic_threads(void)
{
    test_model opened = open_test_model(converted_layer(2),
                                        &(ingot_session_options){.threads = INGOT_THREADS_AUTO});
    ingot_session_info info;
    ingot_error error;

    ASSERT_OK(run_layer(opened.session, LAYER_MOST_ROWS, 2, &error), error);
    ASSERT_OK(ingot_session_describe(opened.session, &info, &error), error);
    ingot_arena_destroy(opened.arena);
    return (int)info.threads;
}

TEST(the_automatic_thread_count_follows_the_affinity_and_leaves_it_alone)
{
    cpu_set_t one;
    cpu_set_t after;

    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_int_eq(automatic_threads(), 1);
    ck_assert_int_eq(sched_getaffinity(0, sizeof after, &after), 0);
    ck_assert(CPU_EQUAL(&one, &after));
}

static void write_setting(const char *name, const char *text)
{
    char *path = test_format("%s", test_path(name));

    for (char *slash = path + strlen(test_folder()); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    test_write_file(path, (byte_string){(uint8_t *)text, strlen(text)});
}

static const struct {
    const char *groups;
    const char *file;
    const char *quota;
    int cores;
} quotas[] = {
    {"0::/\n", "cpu.max", "100000 100000\n", 1},
    {"0::/a/b\n", "a/b/cpu.max", "20000 100000\n", 1},
    {"0::/a/b\n", "a/cpu.max", "150000 100000\n", 1},
    {"0::/a\n", "a/cpu.max", "200000 100000\n", 2},
    {"0::/a\n", "a/cpu.max", "max 100000\n", INGOT_MAX_THREADS},
    {"0::/a\n", "b/cpu.max", "100000 100000\n", INGOT_MAX_THREADS},
    {"3:cpuset:/b\n2:cpu:/a\n", "cpu/a/cpu.cfs_quota_us", "100000\n", 1},
    {"2:cpu,cpuacct:/a\n", "cpu/a/cpu.cfs_quota_us", "100000\n", 1},
    {"2:cpuacct,cpu:/a\n", "cpu/a/cpu.cfs_quota_us", "100000\n", 1},
    {"2:cpu,cpuacct:/a\n", "cpu/a/cpu.cfs_quota_us", "-1\n", INGOT_MAX_THREADS},
};

LOOP_TEST(the_automatic_thread_count_follows_a_quota, COUNT_OF(quotas))
{
    cpu_set_t allowed;

    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    write_setting("proc/self/cgroup", quotas[_i].groups);
    write_setting("sys/fs/cgroup/cpu/a/cpu.cfs_period_us", "100000\n");
    write_setting(test_format("sys/fs/cgroup/%s", quotas[_i].file), quotas[_i].quota);
    serve_system_files_from(test_folder());

    int cores = CPU_COUNT(&allowed);
    ck_assert_int_eq(automatic_threads(), cores < quotas[_i].cores ? cores : quotas[_i].cores);
}
