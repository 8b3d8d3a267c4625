/* Times osem, which is written with skeletons, beside the same kernels launched by hand with plain
 * OpenCL. It uses the first GPU, or else the first device, and leaves osem_speed.events behind.
 *
 *     osem_speed [WIDTH DEPTH EVENTS_A_SUBSET]
 *
 * A run goes from the event file and a sensitivity in host memory to the image in host memory. The
 * time of a subset is the difference between long and short runs, over their further subsets. The
 * exit status is 1 unless both ways give the same bits. */
#include "emission_text.h"
#include "opencl_raw_text.h"

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <voxpipe/voxpipe.h>

enum { SUBSETS = 4, LONG_RUN = 6, RUNS = 5, GROUP = 256, HEADER_BYTES = 40, EVENT_BYTES = 24 };
static const char PATH[] = "osem_speed.events";
static const double SPACING = 2;

static const char KERNELS[] =
    "__kernel void start(long n, __global float *image, __global const float *sensitivity)\n"
    "{ size_t i = get_global_id(0); if (i < n) image[i] = sensitivity[i] > 0; }\n"
    "__kernel void scatter(long n, __global const pet_event *restrict events,\n"
    "    __global const float *restrict image, __global const pet_grid *restrict grid,\n"
    "    __global ulong *restrict errors)\n"
    "{ if (get_global_id(0) >= n) return;\n"
    "  pet_ray ray = pet_trace(events[get_global_id(0)], *grid);\n"
    "  float mean = pet_project(ray, image);\n"
    "  if (pet_is_explained(mean)) pet_backproject(ray, mean, image, errors); }\n"
    "__kernel void update(long n, __global float *restrict image,\n"
    "    __global const float *restrict sensitivity, __global const ulong *restrict errors)\n"
    "{ size_t i = get_global_id(0);\n"
    "  if (i < n) image[i] = pet_activity(errors[i], sensitivity[i], SUBSETS); }\n"
    "__kernel void judge(long n, __global const pet_event *restrict events,\n"
    "    __global const float *restrict image, __global const pet_grid *restrict grid,\n"
    "    __global ulong *total)\n"
    "{ __local long terms[256]; int item = get_local_id(0); terms[item] = 0;\n"
    "  if (get_global_id(0) < n) {\n"
    "    pet_ray ray = pet_trace(events[get_global_id(0)], *grid);\n"
    "    float mean = pet_project(ray, image);\n"
    "    if (pet_is_explained(mean)) terms[item] = pet_log_term(mean, ray.mm); }\n"
    "  for (int by = 128; by > 0; by /= 2) {\n"
    "    barrier(CLK_LOCAL_MEM_FENCE); if (item < by) terms[item] += terms[item + by]; }\n"
    "  if (item == 0) vp_atomic_add_ulong(total, terms[0]); }\n";

static int64_t width = 150, depth = 280, voxels, events;
static float *sensitivity;

static struct {
    cl_context context;
    cl_command_queue queue;
    cl_kernel start, scatter, update, judge;
    cl_mem events[SUBSETS], image, sensitivity, errors, grid, total;
    char *staged;
    float *result;
    cl_long log_sum;
} hand;

static void require(bool holds, const char *what)
{
    if (holds) return;
    fprintf(stderr, "osem_speed: %s\n", what);
    exit(EXIT_FAILURE);
}

#define CHECK(call) require((call) == CL_SUCCESS, #call)

static vp_filter *updated(vp_filter *filter)
{
    vp_status status = vp_update(filter);
    require(status == VP_OK, vp_last_error());
    return filter;
}

static int64_t first_of(int subset)
{
    return events * subset / SUBSETS;
}

/* ---- By hand ---- */

static cl_device_id first_device(void)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    CHECK(clGetPlatformIDs(16, platforms, &count));
    for (int any = 0; any < 2; any++)
        for (cl_uint i = 0; i < count && i < 16 && !device; i++)
            clGetDeviceIDs(platforms[i], any ? CL_DEVICE_TYPE_ALL : CL_DEVICE_TYPE_GPU, 1, &device,
                           NULL);
    require(device, "there is no OpenCL device");
    return device;
}

static cl_mem buffer(int64_t bytes)
{
    cl_mem made = clCreateBuffer(hand.context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, NULL);
    require(made, "clCreateBuffer");
    return made;
}

static void upload(cl_mem to, const void *from, int64_t bytes)
{
    CHECK(clEnqueueWriteBuffer(hand.queue, to, CL_FALSE, 0, (size_t)bytes, from, 0, NULL, NULL));
}

static void clear(cl_mem memory, int64_t count)
{
    CHECK(clEnqueueFillBuffer(hand.queue, memory, &(cl_ulong){0}, 8, 0, 8 * (size_t)count, 0, NULL,
                              NULL));
}

static void prepare_by_hand(void)
{
    cl_device_id device = first_device();
    hand.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    hand.queue = clCreateCommandQueue(hand.context, device, 0, NULL);
    char options[128];
    snprintf(options, sizeof options,
             "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt -DVP_WORK=f64 -DSUBSETS=%d",
             SUBSETS);
    const char *texts[] = {vp_opencl_raw_prelude, vp_emission_text, KERNELS};
    cl_program program = clCreateProgramWithSource(hand.context, 3, texts, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, options, NULL, NULL));
    hand.start = clCreateKernel(program, "start", NULL);
    hand.scatter = clCreateKernel(program, "scatter", NULL);
    hand.update = clCreateKernel(program, "update", NULL);
    hand.judge = clCreateKernel(program, "judge", NULL);

    static struct {
        float to_voxels[3][4];
        int size[3];
    } grid;
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = (int)(axis == 2 ? depth : width);
        grid.to_voxels[axis][axis] = (float)(1 / SPACING);
        grid.to_voxels[axis][3] = (float)grid.size[axis] / 2;
    }
    upload(hand.grid = buffer(sizeof grid), &grid, sizeof grid);
    for (int i = 0; i < SUBSETS; i++) hand.events[i] = buffer((events / SUBSETS + 1) * EVENT_BYTES);
    hand.image = buffer(4 * voxels);
    hand.sensitivity = buffer(4 * voxels);
    hand.errors = buffer(8 * voxels);
    hand.total = buffer(8);
    hand.staged = malloc((size_t)events * EVENT_BYTES);
    hand.result = malloc(4 * (size_t)voxels);
    require(hand.staged && hand.result, "out of memory");
}

/* `buffers` ends with NULL. */
static void launch(cl_kernel kernel, cl_long count, const cl_mem buffers[])
{
    const size_t items = (size_t)(count + GROUP - 1) / GROUP * GROUP, group = GROUP;
    CHECK(clSetKernelArg(kernel, 0, sizeof count, &count));
    for (cl_uint i = 0; buffers[i]; i++)
        CHECK(clSetKernelArg(kernel, i + 1, sizeof(cl_mem), &buffers[i]));
    CHECK(clEnqueueNDRangeKernel(hand.queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
    CHECK(clFlush(hand.queue));
}

static void by_hand(int iterations)
{
    FILE *file = fopen(PATH, "rb");
    require(file && fseek(file, HEADER_BYTES, SEEK_SET) == 0, PATH);
    upload(hand.sensitivity, sensitivity, 4 * voxels);
    launch(hand.start, voxels, (cl_mem[]){hand.image, hand.sensitivity, NULL});
    for (int done = 0; done < iterations * SUBSETS; done++) {
        int subset = done % SUBSETS;
        int64_t count = first_of(subset + 1) - first_of(subset);
        if (done < SUBSETS) {
            char *staged = hand.staged + first_of(subset) * EVENT_BYTES;
            require(fread(staged, EVENT_BYTES, (size_t)count, file) == (size_t)count, PATH);
            upload(hand.events[subset], staged, count * EVENT_BYTES);
        }
        clear(hand.errors, voxels);
        launch(hand.scatter, count,
               (cl_mem[]){hand.events[subset], hand.image, hand.grid, hand.errors, NULL});
        launch(hand.update, voxels, (cl_mem[]){hand.image, hand.sensitivity, hand.errors, NULL});
    }
    fclose(file);
    clear(hand.total, 1);
    for (int subset = 0; subset < SUBSETS; subset++)
        launch(hand.judge, first_of(subset + 1) - first_of(subset),
               (cl_mem[]){hand.events[subset], hand.image, hand.grid, hand.total, NULL});
    CHECK(clEnqueueReadBuffer(hand.queue, hand.total, CL_TRUE, 0, 8, &hand.log_sum, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(hand.queue, hand.image, CL_TRUE, 0, 4 * (size_t)voxels, hand.result,
                              0, NULL, NULL));
}

/* ---- By skeletons ---- */

static vp_filter *osem;
static vp_image *given, *result;

static void by_skeletons(int iterations)
{
    vp_image_modified(given);
    vp_set_number(osem, "iterations", iterations);
    vp_status status = vp_output_into(osem, result);
    require(status == VP_OK, vp_last_error());
}

/* The phantom fills the volume, which fills the scanner. The sensitivity is that on the axis. */
static void prepare_scan(vp_pipeline *pipeline, double events_a_subset)
{
    double radius = 0.75 * (double)width * SPACING, length = (double)depth * SPACING;
    vp_filter *phantom = vp_phantom(pipeline, width, width, depth);
    vp_set_number(phantom, "spacing", SPACING);
    vp_set_device(phantom, "cpu");
    vp_keep(phantom);
    vp_filter *scan = vp_simulate_events(phantom, PATH, 100000);
    vp_set_number(scan, "radius", radius);
    vp_set_number(scan, "length", length);
    double detected = vp_result_number(updated(scan), "events") / 100000;
    vp_set_number(scan, "decays", round(SUBSETS * events_a_subset / detected));
    events = (int64_t)vp_result_number(updated(scan), "events");

    const vp_info *info = vp_image_info(vp_output(phantom));
    voxels = width * width * depth;
    sensitivity = malloc(4 * (size_t)voxels);
    require(sensitivity, "out of memory");
    for (int64_t z = 0; z < depth; z++) {
        double to_end = length / 2 - fabs(info->origin[2] + (double)z * SPACING);
        for (int64_t i = 0; i < width * width; i++)
            sensitivity[z * width * width + i] = (float)(to_end / hypot(radius, to_end));
    }
    given = vp_image_wrap(info, sensitivity, NULL, NULL, NULL);
    result = vp_image_new(info);
    osem = vp_osem(pipeline, PATH);
    vp_set_input(osem, "sensitivity", vp_input(pipeline, given));
    vp_set_number(osem, "subsets", SUBSETS);
    vp_set_device(osem, "opencl:0");
}

/* ---- Both ---- */

static double milliseconds(void (*way)(int), int iterations)
{
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    way(iterations);
    clock_gettime(CLOCK_MONOTONIC, &to);
    return (double)(to.tv_sec - from.tv_sec) * 1e3 + (double)(to.tv_nsec - from.tv_nsec) / 1e6;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool agree(void)
{
    const float *own = vp_image_map(result, NULL, VP_READ, NULL);
    double likelihood = (double)hand.log_sum / 0x1p24;
    int64_t differing = 0;
    for (int64_t i = 0; i < voxels; i++) {
        differing += own[i] != hand.result[i];
        likelihood -= (double)hand.result[i] * sensitivity[i];
    }
    double published = vp_result_number(osem, "log_likelihood");
    printf("%ld voxels differ; the log-likelihood is %.10g, and %.10g by hand\n", (long)differing,
           published, likelihood);
    return differing == 0 && fabs(published / likelihood - 1) < 1e-9;
}

int main(int argc, char **argv)
{
    require(argc == 1 || argc == 4, "usage: osem_speed [WIDTH DEPTH EVENTS_A_SUBSET]");
    if (argc == 4) width = strtol(argv[1], NULL, 10), depth = strtol(argv[2], NULL, 10);
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    prepare_scan(pipeline, argc == 4 ? strtod(argv[3], NULL) : 1e6);
    prepare_by_hand();
    void (*const ways[2])(int) = {by_skeletons, by_hand};
    double times[2][2][RUNS], subset[2];
    for (int way = 0; way < 2; way++) ways[way](1);
    for (int run = 0; run < RUNS; run++)
        for (int i = 0; i < 4; i++)
            times[i / 2][i % 2][run] = milliseconds(ways[i / 2], i % 2 ? LONG_RUN : 1);
    for (int way = 0; way < 2; way++) {
        for (int i = 0; i < 2; i++) qsort(times[way][i], RUNS, sizeof(double), ascending);
        subset[way] =
            (times[way][1][RUNS / 2] - times[way][0][RUNS / 2]) / ((LONG_RUN - 1) * SUBSETS);
    }
    printf("%s: %ldx%ldx%ld voxels, %d subsets of %ld events; medians of %d\n",
           vp_context_device(NULL, 1)->name, (long)width, (long)width, (long)depth, SUBSETS,
           (long)(events / SUBSETS), RUNS);
    printf("| Milliseconds | Skeletons | By hand | Ratio |\n|---|---|---|---|\n");
    printf("| A subset | %.3f | %.3f | %.3f |\n", subset[0], subset[1], subset[0] / subset[1]);
    for (int i = 0; i < 2; i++)
        printf("| A run with iterations=%d | %.1f | %.1f | %.3f |\n", i ? LONG_RUN : 1,
               times[0][i][RUNS / 2], times[1][i][RUNS / 2],
               times[0][i][RUNS / 2] / times[1][i][RUNS / 2]);
    return agree() ? EXIT_SUCCESS : EXIT_FAILURE;
}
