/* The process's allowance of processors and memory. */
#include "Core/machine.h"
#include "Testing/support.h"

#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

static void put(const char *path, const char *text)
{
    char folder[128];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    save_text(path, text);
}

static const struct {
    const char *membership, *files[4][2];
    double processors, memory;
} cgroups[] = {
    {"0::/\n", {{"cg/cpu.max", "max 100000\n"}, {"cg/memory.max", "max\n"}}, INFINITY, INFINITY},
    {"0::/\n", {{"cg/cpu.max", "250000 100000\n"}, {"cg/memory.max", "1048576\n"}}, 2.5, 1048576},
    {"0::/job/task\n",
     {{"cg/job/cpu.max", "200000 50000\n"},
      {"cg/job/task/cpu.max", "800000 100000\n"},
      {"cg/job/memory.max", "9000\n"},
      {"cg/job/task/memory.max", "5000\n"}},
     4,
     5000},
    {"4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n",
     {{"cg/cpu,cpuacct/cpu.cfs_quota_us", "300000\n"},
      {"cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
      {"cg/memory/memory.limit_in_bytes", "7000\n"}},
     3,
     7000},
    {"3:cpu:/\n",
     {{"cg/cpu/cpu.cfs_quota_us", "-1\n"}, {"cg/cpu/cpu.cfs_period_us", "100000\n"}},
     INFINITY,
     INFINITY},
};

START_TEST(the_tightest_cgroup_counts)
{
    put("membership", cgroups[_i].membership);
    for (int k = 0; k < 4 && cgroups[_i].files[k][0]; k++)
        put(cgroups[_i].files[k][0], cgroups[_i].files[k][1]);
    ck_assert(vp_cgroup_processors("membership", "cg") == cgroups[_i].processors);
    ck_assert(vp_cgroup_memory("membership", "cg") == cgroups[_i].memory);
}
END_TEST

START_TEST(the_affinity_mask_counts)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_int_eq(vp_context_device(NULL, 0)->compute_units, 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_tightest_cgroup_counts, 0, ROWS(cgroups));
    tcase_add_test(tests, the_affinity_mask_counts);
}
