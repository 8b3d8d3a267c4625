/* Times the skeletons, and kernels written by hand for the same jobs, for skeletons.py.
 *
 *     skeleton_speed DEVICE LOG2_ELEMENTS
 *
 * Each line has a name, the median milliseconds of an update and of its kernels alone, and the sum
 * of the result. Inputs are on the device, and element i of each is i mod 7, over 8. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <voxpipe/opencl.h>
#include <voxpipe/skeleton.h>

enum { RUNS = 15, GROUP = 256, SUM_GROUPS = 4096 };

static vp_pipeline *pipeline;

static const char BY_HAND[] =
    "__kernel void map(VP_INPUT(a), VP_OUTPUT(out))\n"
    "{ size_t i = get_global_id(0); ((__global float4 *)out)[i] = 2 * ((__global const float4 "
    "*)a)[i] + 1; }\n"
    "__kernel void zip(VP_INPUT(a), VP_OUTPUT(out), VP_INPUT(b))\n"
    "{ size_t i = get_global_id(0); ((__global float4 *)out)[i] = ((__global const float4 *)a)[i] "
    "* ((__global const float4 *)b)[i]; }\n"
    "__kernel void stencil(VP_INPUT(a), VP_OUTPUT(out))\n"
    "{ int x = get_global_id(0), y = get_global_id(1), n = a_box.whole[0];\n"
    "  __global const float *row = a + (size_t)y * n;\n"
    "  out[(size_t)y * n + x] = (row[max(x - 1, 0)] + row[min(x + 1, n - 1)] + row[x - (y > 0 ? n "
    ": 0)] + row[x + (y < n - 1 ? n : 0)]) / 4; }\n"
    "__kernel void sum(VP_INPUT(a), VP_OUTPUT(out))\n"
    "{ __local float sums[256]; float4 own = 0; int item = get_local_id(0);\n"
    "  for (size_t i = get_global_id(0); i < a_box.whole[0] / 4; i += get_global_size(0)) own += "
    "((__global const float4 *)a)[i];\n"
    "  sums[item] = own.x + own.y + own.z + own.w;\n"
    "  for (int step = 128; step > 0; step /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (item < step) "
    "sums[item] += sums[item + step]; }\n"
    "  if (item == 0) out[get_group_id(0)] = sums[0]; }\n";

static const char BOX[] = "VP_PIXEL_KERNEL(box, at) { vp_real sum = 0; VP_EACH_NEIGHBOUR(o, at) "
                          "sum += vp_neighbour_at(at, o); return sum; }";

static bool is(const vp_filter *filter, const char *name)
{
    return strcmp(vp_get_text(filter, "kernel"), name) == 0;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    if (is(filter, "sum"))
        outline->info->size[0] =
            vp_filter_input_info(filter, 0)->size[0] > SUM_GROUPS ? SUM_GROUPS : 1;
    for (int axis = 0; axis < 3 && is(filter, "box"); axis++) outline->radius[axis] = 1;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    if (is(filter, "box")) return vp_run_stencil(job, &(vp_launch){VP_LAUNCH_SOURCE(BOX)});
    vp_argument arguments[] = {
        VP_BIND_INPUT("a", 0), VP_BIND_OUTPUT("out"), VP_BIND_INPUT("b", 1), {0}};
    if (!is(filter, "zip")) arguments[2] = arguments[3];
    vp_opencl_launch launch = {VP_OPENCL_LAUNCH(BY_HAND), vp_get_text(filter, "kernel"), arguments};
    if (!is(filter, "stencil")) {
        launch.items[0] =
            is(filter, "sum") ? (size_t)region->size[0] * GROUP : (size_t)region->size[0] / 4;
        launch.group[0] = GROUP;
    }
    return vp_run_opencl(job, &launch);
}

static vp_filter *by_hand(const char *kernel, vp_filter *input, vp_filter *with)
{
    vp_filter *filter = vp_filter_after(input, "by_hand");
    vp_set(filter, "kernel", kernel);
    if (with) vp_set_input(filter, "with", with);
    return filter;
}

static vp_filter *updated(vp_filter *filter)
{
    if (vp_update(filter) == VP_OK) return filter;
    fprintf(stderr, "%s\n", vp_pipeline_error(pipeline));
    exit(EXIT_FAILURE);
}

static vp_filter *numbers(int64_t x, int64_t y, int64_t z)
{
    vp_filter *filter = vp_map_index(pipeline, x, y, z, "float f(long i) { return i % 7 / 8.0f; }");
    vp_keep(filter);
    return updated(filter);
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A filter that is no longer kept drops its result. */
static void forget(vp_filter *filter)
{
    vp_keep(filter);
    vp_set(filter, "keep", "false");
}

static double kernel_milliseconds(void)
{
    int64_t total = 0;
    for (size_t i = 0; vp_pipeline_filter(pipeline, i); i++)
        total += vp_filter_counter(vp_pipeline_filter(pipeline, i), "nanoseconds");
    return (double)total / 1e6;
}

static void measure(const char *name, vp_filter *filter)
{
    double wall[RUNS], kernels[RUNS];
    for (int run = 0; run < RUNS; run++) {
        forget(filter);
        wall[run] = -milliseconds();
        updated(filter);
        wall[run] += milliseconds();
    }
    vp_context_set(NULL, "timing", "on");
    for (int run = 0; run < RUNS; run++) {
        forget(filter);
        kernels[run] = -kernel_milliseconds();
        updated(filter);
        kernels[run] += kernel_milliseconds();
    }
    vp_context_set(NULL, "timing", NULL);
    qsort(wall, RUNS, sizeof *wall, ascending);
    qsort(kernels, RUNS, sizeof *kernels, ascending);
    printf("%s %.4f %.4f %.9g\n", name, wall[RUNS / 2], kernels[RUNS / 2],
           vp_result_number(updated(vp_statistics(filter)), "sum"));
    fflush(stdout);
    forget(filter);
}

int main(int argc, char **argv)
{
    static const vp_parameter parameters[] = {
        {"kernel", VP_PARAMETER_TEXT}, {"with", VP_PARAMETER_INPUT}, {0}};
    static const vp_filter_class descriptor = {VP_FILTER_CLASS,
                                               "by_hand",
                                               "A kernel of this file",
                                               .parameters = parameters,
                                               .flags = VP_FILTER_OPENCL | VP_FILTER_GLOBAL,
                                               .inform = inform,
                                               .generate = generate};
    static const char plus[] = "float f(float x, float y) { return x + y; }",
                      times[] = "float f(float x, float y) { return x * y; }";
    long power = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (power < 18 || power > 30 || vp_context_set(NULL, "devices", argv[1]) != VP_OK) {
        fprintf(stderr, "usage: skeleton_speed DEVICE LOG2_ELEMENTS, from 18 to 30\n");
        return 2;
    }
    vp_context_add_filter(NULL, &descriptor);
    pipeline = vp_pipeline_new(NULL);
    int64_t count = (int64_t)1 << power, side = (int64_t)1 << power / 2,
            edge = (int64_t)1 << power / 3;
    vp_filter *a = numbers(count, 1, 1), *b = numbers(count, 1, 1),
              *square = numbers(side, side, 1);
    vp_set(a, "name", "a");
    measure("map", vp_map(a, "float f(float x) { return 2 * x + 1; }"));
    measure("map_by_hand", by_hand("map", a, NULL));
    measure("zip", vp_zip(a, b, times));
    measure("zip_by_hand", by_hand("zip", a, b));
    measure("reduce", vp_reduce(a, plus));
    measure("reduce_by_hand", by_hand("sum", by_hand("sum", a, NULL), NULL));
    measure("stencil", vp_map_overlap(square, 1,
                                      "float f(vp_site at) { return (vp_left(at) + vp_right(at) + "
                                      "vp_up(at) + vp_down(at)) / 4; }"));
    measure("stencil_by_hand", by_hand("stencil", square, NULL));
    measure("scan", vp_scan(a, plus));
    measure("prefix_sum", vp_parse(pipeline, "@a ! prefix_sum axis=x"));
    measure("dot", vp_reduce(vp_zip(a, b, times), plus));
    measure("box", by_hand("box", numbers(edge, edge, edge), NULL));
    vp_filter *matrix = numbers(side / 2, side / 2, 1);
    measure("zip_reduce", vp_allpairs_zip_reduce(matrix, matrix, times, plus));
    measure("allpairs",
            vp_allpairs(
                matrix, matrix,
                "float f(vp_line a, vp_line b) { float sum = 0; for (int k = 0; k < vp_length(a); "
                "k++) sum += vp_element(a, k) * vp_element(b, k); return sum; }"));
    vp_pipeline_free(pipeline);
    return 0;
}
