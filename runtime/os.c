#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for sched_getaffinity */
#endif

#include "runtime/os.h"

#include <string.h>

#include "formats/flat/report.h"

/* ---- Memory, files and time ------------------------------------------------------------------ */

#if HAS_OS

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void *heap_allocate(void *context, size_t bytes)
{
    (void)context;
    return malloc(bytes);
}

static void heap_release(void *context, void *memory, size_t bytes)
{
    (void)context;
    (void)bytes;
    free(memory);
}

ingot_allocator os_heap(void)
{
    return (ingot_allocator){heap_allocate, heap_release, NULL};
}

ingot_status os_fail(ingot_error *error, int number, const char *action, const char *path)
{
    char buffer[128] = "unknown error";
#ifdef __GLIBC__
    const char *reason = strerror_r(number, buffer, sizeof buffer);
#else
    const char *reason = buffer;
    strerror_r(number, buffer, sizeof buffer);
#endif

    if (!path)
        return FAIL(error, INGOT_SYSTEM_ERROR, "cannot %s: %s", action, reason);
    return FAIL(error, INGOT_SYSTEM_ERROR, "cannot %s \"%s\": %s", action, path, reason);
}

static ingot_status map_descriptor(int file, const char *path, os_mapping *mapping,
                                   ingot_error *error)
{
    struct stat status;

    if (fstat(file, &status) != 0)
        return os_fail(error, errno, "read", path);
    if (S_ISDIR(status.st_mode))
        return os_fail(error, EISDIR, "read", path);
    if (!S_ISREG(status.st_mode))
        return FAIL(error, INGOT_SYSTEM_ERROR, "cannot read \"%s\": not a regular file", path);
    if ((uint64_t)status.st_size > SIZE_MAX / 2)
        return os_fail(error, EFBIG, "map", path);

    size_t bytes = (size_t)status.st_size;
    void *data = bytes ? mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    if (data == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr): POSIX defines it so */
        return os_fail(error, errno, "map", path);
    *mapping = (os_mapping){data, bytes};
    return INGOT_OK;
}

ingot_status os_map(const char *path, os_mapping *mapping, ingot_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hang us */

    if (file < 0)
        return os_fail(error, errno, "open", path);

    ingot_status status = map_descriptor(file, path, mapping, error);
    close(file);
    return status;
}

void os_unmap(os_mapping *mapping)
{
    if (mapping->data)
        munmap(mapping->data, mapping->bytes);
    *mapping = (os_mapping){0};
}

uint64_t os_nanoseconds(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#else

ingot_allocator os_heap(void)
{
    return (ingot_allocator){0};
}

ingot_status os_map(const char *path, os_mapping *mapping, ingot_error *error)
{
    (void)mapping;
    return FAIL(error, INGOT_UNSUPPORTED, "cannot open \"%s\": this build has no files", path);
}

void os_unmap(os_mapping *mapping)
{
    (void)mapping;
}

uint64_t os_nanoseconds(void)
{
    return 0;
}

#endif

/* ---- Threads --------------------------------------------------------------------------------- */

#if HAS_THREADS

#include <sched.h>
#include <signal.h>

bool os_monitor_create(os_monitor *monitor)
{
    if (pthread_mutex_init(&monitor->mutex, NULL) != 0)
        return false;
    if (pthread_cond_init(&monitor->changed, NULL) == 0)
        return true;
    pthread_mutex_destroy(&monitor->mutex);
    return false;
}

void os_monitor_destroy(os_monitor *monitor)
{
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void os_lock(os_monitor *monitor)
{
    pthread_mutex_lock(&monitor->mutex);
}

void os_unlock(os_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->mutex);
}

void os_wait(os_monitor *monitor)
{
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

void os_wake_all(os_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
}

ingot_status os_thread_start(os_thread_id *thread, void *(*body)(void *), void *argument,
                             ingot_error *error)
{
    sigset_t all;
    sigset_t old;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int number = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return number ? os_fail(error, number, "start a thread", NULL) : INGOT_OK;
}

void os_thread_join(os_thread_id thread)
{
    pthread_join(thread, NULL);
}

os_thread_id os_this_thread(void)
{
    return pthread_self();
}

bool os_is_this_thread(os_thread_id thread)
{
    return pthread_equal(thread, pthread_self());
}

long os_process_id(void)
{
    return getpid();
}

void os_relax(unsigned turn)
{
    if (turn % 256 == 255)
        sched_yield();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#ifdef __linux__

enum { PATH_BYTES = 512 };

/* Reads the start of a small file as a string, which is empty on any failure. */
static char *read_setting(const char *folder, const char *name, char *text, size_t capacity)
{
    char path[PATH_BYTES] = "";

    text_append(path, sizeof path, "%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    if (file >= 0)
        close(file);
    text[length < 0 ? 0 : length] = '\0';
    return text;
}

/* The whole cores that one control group's quota allows, in either version's files; 0 for any. */
static long group_quota(const char *folder)
{
    char text[64];
    char *rest = NULL;
    long quota = strtol(read_setting(folder, "cpu.max", text, sizeof text), &rest, 10);
    long period = strtol(rest, NULL, 10);

    if (!text[0]) {
        quota = strtol(read_setting(folder, "cpu.cfs_quota_us", text, sizeof text), NULL, 10);
        period = strtol(read_setting(folder, "cpu.cfs_period_us", text, sizeof text), NULL, 10);
    }
    if (quota <= 0 || period <= 0)
        return 0;
    return quota < period ? 1 : quota / period;
}

/* Lowers `cores` to the quotas of a group and its ancestors. `marker` is what comes before the
 * group's path in the process's list of groups. */
static long apply_quotas(long cores, const char *groups, const char *marker, const char *mount)
{
    const char *line = strstr(groups, marker);
    char folder[PATH_BYTES] = "";

    if (!line)
        return cores;
    line += strlen(marker);
    text_append(folder, sizeof folder, "%s%.*s", mount, (int)strcspn(line, "\n"), line);
    while (strlen(folder) >= strlen(mount)) {
        long quota = group_quota(folder);
        if (quota && quota < cores)
            cores = quota;
        *strrchr(folder, '/') = '\0';
    }
    return cores;
}

uint32_t os_core_count(void)
{
    char groups[4 * PATH_BYTES];
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;

    read_setting("/proc/self", "cgroup", groups, sizeof groups);
    cores = apply_quotas(cores, groups, "0::", "/sys/fs/cgroup");
    cores = apply_quotas(cores, groups, ":cpu:", "/sys/fs/cgroup/cpu");
    cores = apply_quotas(cores, groups, ":cpu,cpuacct:", "/sys/fs/cgroup/cpu");
    cores = apply_quotas(cores, groups, ":cpuacct,cpu:", "/sys/fs/cgroup/cpu");
    return (uint32_t)cores;
}

#else

uint32_t os_core_count(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);

    return cores < 1 ? 1 : (uint32_t)cores;
}

#endif
#else

bool os_monitor_create(os_monitor *monitor)
{
    (void)monitor;
    return true;
}

void os_monitor_destroy(os_monitor *monitor)
{
    (void)monitor;
}

void os_lock(os_monitor *monitor)
{
    (void)monitor;
}

void os_unlock(os_monitor *monitor)
{
    (void)monitor;
}

void os_wait(os_monitor *monitor)
{
    (void)monitor;
}

void os_wake_all(os_monitor *monitor)
{
    (void)monitor;
}

ingot_status os_thread_start(os_thread_id *thread, void *(*body)(void *), void *argument,
                             ingot_error *error)
{
    (void)thread;
    (void)body;
    (void)argument;
    return FAIL(error, INGOT_UNSUPPORTED, "this build has no threads");
}

void os_thread_join(os_thread_id thread)
{
    (void)thread;
}

os_thread_id os_this_thread(void)
{
    return 0;
}

bool os_is_this_thread(os_thread_id thread)
{
    (void)thread;
    return true;
}

long os_process_id(void)
{
    return 0;
}

void os_relax(unsigned turn)
{
    (void)turn;
}

uint32_t os_core_count(void)
{
    return 1;
}

#endif

/* ---- The floating-point mode ----------------------------------------------------------------- */

#if defined(__SSE2__)

#include <xmmintrin.h>

#define RUN_FLOAT_MODE 0x9fc0 /* MXCSR: flush to zero, all traps masked, denormals are zero */

static uint64_t float_mode(void)
{
    return _mm_getcsr();
}

void os_set_float_mode(uint64_t mode)
{
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__) && defined(__GNUC__)

#define RUN_FLOAT_MODE (1 << 24) /* FPCR: flush to zero */

static uint64_t float_mode(void)
{
    uint64_t mode;

    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

void os_set_float_mode(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

#else

#define RUN_FLOAT_MODE 0 /* elsewhere the caller's mode applies */

static uint64_t float_mode(void)
{
    return 0;
}

void os_set_float_mode(uint64_t mode)
{
    (void)mode;
}

#endif

uint64_t os_enter_float_mode(void)
{
    uint64_t mode = float_mode();

    os_set_float_mode(RUN_FLOAT_MODE);
    return mode;
}
