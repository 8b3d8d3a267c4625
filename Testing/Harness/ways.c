/* The ways in which a filter can be run. A row added here is taken by every case, unless
 * it is `sampled`. */
#include "Testing/Harness/ways.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The thread counts differ because the count decides how an image is cut into tiles. */
const way ways[] = {
    {"baseline, 1 thread", "cpu", {{"simd", "baseline"}, {"threads", "1"}}},
    {"baseline, 2 threads", "cpu", {{"simd", "baseline"}, {"threads", "2"}}, .parts = true},
    {"avx2, 1 thread", "cpu", {{"simd", "avx2"}, {"threads", "1"}}, .parts = true},
    {"avx2, 3 threads", "cpu", {{"simd", "avx2"}, {"threads", "3"}}},
    {"avx512, 1 thread", "cpu", {{"simd", "avx512"}, {"threads", "1"}}},
    {"avx512, 7 threads", "cpu", {{"simd", "avx512"}, {"threads", "7"}}, .parts = true},
    {"OpenCL", "opencl", {{"threads", "2"}}, .parts = true},

    /* A device that is named twice gets two contexts, so one is enough to split among. */
    {"3 CPUs", "cpu,cpu,cpu", {{"threads", "2"}}, .parts = true, .sampled = true},
    {"little memory", "cpu", {{"threads", "1"}}, true, "memory", true},
    {"2 CPUs, little memory", "cpu,cpu", {{"threads", "2"}}, false, "memory", true},
    {"2 OpenCL", "opencl:0,opencl:0", {{"threads", "2"}}, .parts = true, .sampled = true},
    {"3 OpenCL", "opencl:0,opencl:0,opencl:0", {{"threads", "2"}}, .sampled = true},
    {"4 OpenCL", "opencl:0,opencl:0,opencl:0,opencl:0", {{"threads", "2"}}, .sampled = true},
    /* Unlike devices start with very unequal shares. One thread gives PoCL the most, and the CPU
     * in the middle has a neighbour on either side. */
    {"CPU and 2 OpenCL", "opencl:0,cpu,opencl:0", {{"threads", "1"}}, .sampled = true},
    {"OpenCL, little memory", "opencl:0", {{"threads", "2"}}, true, "device_memory", true},
    {"2 OpenCL, little memory",
     "opencl:0,opencl:0",
     {{"threads", "2"}},
     false,
     "device_memory",
     true},
};

enum { WAY_COUNT = sizeof ways / sizeof *ways };
const int way_count = WAY_COUNT;

bool way_uses_opencl(const way *how)
{
    return strstr(how->devices, "opencl") != NULL;
}

bool way_is_required(const way *how)
{
    const char *ci = getenv("CI");
    return how == ways || (way_uses_opencl(how) && ci && *ci);
}

static void set_option(vp_context *context, const way *how, const char *name, const char *value)
{
    if (context && vp_context_set(context, name, value) == VP_OK) return;
    fprintf(stderr, "%s: %s\n", how->name, vp_last_error());
    exit(EXIT_FAILURE);
}

static vp_context *open_context(const way *how)
{
    vp_context *context = vp_context_new();
    set_option(context, how, "devices", how->devices);
    bool present = !way_uses_opencl(how) || vp_context_device(context, 1);
    for (size_t i = 0; i < sizeof how->options / sizeof *how->options && how->options[i][0]; i++) {
        const char *name = how->options[i][0], *value = how->options[i][1];
        set_option(context, how, name, value);
        /* The option is only a cap. */
        if (strcmp(name, "simd") == 0)
            present &= strcmp(vp_context_device(context, 0)->driver, value) == 0;
    }
    if (present) return context;
    vp_context_free(context);
    return NULL;
}

static struct {
    bool tried;
    vp_context *context;
} opened[WAY_COUNT];

void close_ways(void)
{
    for (int i = 0; i < WAY_COUNT; i++) {
        if (!strchr(ways[i].devices, ',') && !ways[i].budget) continue;
        vp_context_free(opened[i].context);
        opened[i].context = NULL;
        opened[i].tried = false;
    }
}

vp_context *way_context(const way *how)
{
    ptrdiff_t index = how - ways;
    if (!opened[index].tried) opened[index].context = open_context(how);
    opened[index].tried = true;
    return opened[index].context;
}
