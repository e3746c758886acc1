#include "base/machine.h"

#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/common.h"
#include "base/error.h"

#define NONE SIZE_MAX

/* The number in the given field of the first line that starts with key. */
static size_t read_number(const char *directory, const char *name, const char *key, int field) {
    char path[2 * PATH_MAX], line[256];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NONE;
    long long value = -1;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *start = line + strlen(key), *end;
        for (int i = 0; i <= field; i++, start = end)
            if (value = strtoll(start, &end, 10), end == start)
                value = -1; /* "max" */
        break;
    }
    fclose(file);
    return value < 0 ? NONE : (size_t)value;
}

static size_t memory_room(const char *group, bool v1) {
    size_t limit = v1 ? read_number(group, "memory.limit_in_bytes", "", 0)
                      : gw_min(read_number(group, "memory.max", "", 0),
                               read_number(group, "memory.high", "", 0));
    if (limit == NONE)
        return NONE;
    /* The page cache is charged to the group too, but gives way. */
    size_t anonymous = read_number(group, "memory.stat", v1 ? "total_rss " : "anon ", 0);
    size_t shared = read_number(group, "memory.stat", v1 ? "total_shmem " : "shmem ", 0);
    return gw_minus(limit, (anonymous == NONE ? 0 : anonymous) + (shared == NONE ? 0 : shared));
}

static size_t cpu_quota(const char *group, bool v1) {
    size_t quota = read_number(group, v1 ? "cpu.cfs_quota_us" : "cpu.max", "", 0);
    size_t period = read_number(group, v1 ? "cpu.cfs_period_us" : "cpu.max", "", !v1);
    return quota == NONE || period == NONE || period == 0 ? NONE : gw_ceil_div(quota, period);
}

static bool lists(char *controllers, const char *controller) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

/* The least measure over this process's group and its ancestors, which all bind it. */
static size_t tightest(const char *membership, const char *root, const char *controller,
                       size_t (*measure)(const char *group, bool v1)) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return NONE;
    char line[PATH_MAX], group[PATH_MAX + 64] = "";
    bool v1 = false;
    while (!v1 && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        if (path && (!*controllers || (v1 = lists(controllers, controller))))
            snprintf(group, sizeof group, "%s/%s%s", root, v1 ? controller : "", path);
    }
    fclose(file);
    size_t least = NONE;
    for (; strlen(group) > strlen(root); *strrchr(group, '/') = '\0')
        least = gw_min(least, measure(group, v1));
    return least;
}

size_t gw_cgroup_free_memory(const char *membership, const char *root) {
    return tightest(membership, root, "memory", memory_room);
}

size_t gw_cgroup_cpus(const char *membership, const char *root) {
    return tightest(membership, root, "cpu", cpu_quota);
}

/* What could be taken now without swapping or passing a cgroup's limit. */
static size_t free_memory(void) {
    size_t kib = read_number("/proc", "meminfo", "MemAvailable:", 0);
    size_t machine =
        kib == NONE ? (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)getpagesize() : kib * GW_KIB;
    return gw_min(machine, gw_cgroup_free_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
}

gw_status gw_machine_defaults(size_t *memory, int *threads, gw_error *err) {
    if (*threads < 0 || *threads > GW_MAX_THREADS)
        return gw_fail(err, GW_EINVAL, "threads must be from 1 to %d, not %d", GW_MAX_THREADS,
                       *threads);
    if (*memory == 0)
        *memory = free_memory() / 5 * 4;
    if (*threads == 0)
        *threads = (int)gw_clamp(gw_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup"), 1,
                                 gw_min((size_t)omp_get_num_procs(), GW_MAX_THREADS));
    return GW_OK;
}
