/* Counts the cores that a process may use on a POSIX system. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for sched_getaffinity */
#endif

#include "runtime/os/os.h"

#include "formats/base/report.h"

#if OS_POSIX && HAS_THREADS

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
#endif
