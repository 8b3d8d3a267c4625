/* What this process may use of the machine, and its clocks. */
#include "Core/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

vp_simd vp_machine_simd(void)
{
#ifdef __x86_64__
    /* Every processor with AVX2 has these, but a virtual machine may hide them. */
    unsigned a = 0, b = 0, features = 0, d = 0;
    __get_cpuid(1, &a, &b, &features, &d);
    if (!(features & bit_FMA) || !(features & bit_F16C)) return VP_SIMD_BASELINE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return VP_SIMD_AVX512;
    if (__builtin_cpu_supports("avx2")) return VP_SIMD_AVX2;
#endif
    return VP_SIMD_BASELINE;
}

/* Number `which` on the file's first line; infinite if it is absent, "max" or negative. */
static double read_limit(const char *folder, const char *name, int which)
{
    char path[PATH_MAX + 64], line[128] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    long long value = 0;
    for (int i = 0; rest && i <= which; i++) value = strtoll(rest, &rest, 10);
    return value > 0 ? (double)value : INFINITY;
}

/* Each takes the folder of either version of cgroups. */
static double processors_in(const char *folder)
{
    double quota =
        fmin(read_limit(folder, "cpu.max", 0), read_limit(folder, "cpu.cfs_quota_us", 0));
    double period =
        fmin(read_limit(folder, "cpu.max", 1), read_limit(folder, "cpu.cfs_period_us", 0));
    return isfinite(period) ? quota / period : INFINITY;
}

static double memory_in(const char *folder)
{
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

static double tightest(const char *membership, const char *root, const char *controller,
                       double (*limit_in)(const char *))
{
    double least = INFINITY;
    char line[PATH_MAX / 2], folder[PATH_MAX];
    FILE *file = fopen(membership, "re");
    if (!file) return least;
    /* Each line is "number:controllers:path"; version 2 names no controllers. */
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path) continue;
        *path++ = '\0';
        if (*controllers && !strstr(controllers, controller)) continue;
        for (char *cut = path + strlen(path); cut; cut = strrchr(path, '/')) {
            *cut = '\0';
            snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, path);
            least = fmin(least, limit_in(folder));
        }
    }
    fclose(file);
    return least;
}

double vp_cgroup_processors(const char *membership, const char *root)
{
    return tightest(membership, root, "cpu", processors_in);
}

double vp_cgroup_memory(const char *membership, const char *root)
{
    return tightest(membership, root, "memory", memory_in);
}

int vp_machine_threads(void)
{
    double count = (double)sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
    return (int)fmax(
        1, fmin(count, ceil(vp_cgroup_processors("/proc/self/cgroup", "/sys/fs/cgroup"))));
}

size_t vp_machine_memory(void)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (physical <= 0) physical = (double)(SIZE_MAX / 4);
    return (size_t)fmin(physical, vp_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
}

int64_t vp_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

uint64_t vp_tick(void)
{
    static _Atomic uint64_t ticks;
    return atomic_fetch_add(&ticks, 1) + 1;
}
