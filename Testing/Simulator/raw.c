/* Kernels of the suite's own: with faults for the simulator to find, and at the device's limits. */
#include "GPU/Raw/box.h"
#include "Testing/Simulator/complaints.h"
#include "Testing/Simulator/simulator.h"

#include <stdio.h>
#include <voxpipe/opencl.h>

static vp_opencl_launch launch;
static char error[2000];

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_opencl(job, &launch);
}

/* Runs a kernel on two pixels of 3 in a type, and gives the result's first. */
static vp_status run(const char *type, const char *text, const vp_argument *arguments, size_t group,
                     double *result)
{
    static const vp_filter_class raw = {VP_FILTER_CLASS,
                                        "raw",
                                        "A raw kernel",
                                        .output = VP_OUTPUT_SAME_TYPE,
                                        .flags = VP_FILTER_OPENCL,
                                        .generate = generate};
    launch = (vp_opencl_launch){VP_OPENCL_LAUNCH(text), .arguments = arguments, .group = {group}};
    assert_ok(vp_context_add_filter(simulator, &raw));
    vp_pipeline *pipeline = vp_pipeline_new(simulator);
    char steps[100];
    snprintf(steps, sizeof steps, "constant 2,1,1 value=3 type=%s device=cpu ! raw", type);
    vp_filter *last = vp_parse(pipeline, steps);
    const vp_status status = vp_update(last);
    snprintf(error, sizeof error, "%s", vp_pipeline_error(pipeline));
    if (status == VP_OK) assert_ok(vp_image_get_pixel(vp_output(last), 0, 0, 0, 0, 0, result));
    vp_pipeline_free(pipeline);
    return status;
}

/* With a `refusal` the launch must not reach the device, and otherwise it must give 3. */
static void expect(const char *type, const char *text, const vp_argument *arguments, size_t group,
                   const char *refusal)
{
    double result = 0;
    const vp_status status = run(type, text, arguments, group, &result);
    ck_assert_msg(status == (refusal ? VP_ERR_UNSUPPORTED : VP_OK), "%d: %s", status, error);
    const char *logged = new_complaints();
    ck_assert_str_eq(logged, "");
    if (refusal) assert_contains(error, refusal);
    if (!refusal) ck_assert_double_eq(result, 3);
}

#define KERNEL(parameters, code)                                                                   \
    "__kernel void own(VP_OUTPUT(out)" parameters ") { long4 p = vp_pixel(out); "                  \
    "if (!vp_contains(out, p)) return; " code "; }"
#define ARGUMENTS(...) ((const vp_argument[]){VP_BIND_OUTPUT("out"), __VA_ARGS__})

static const char *const faults[][2] = {
    {KERNEL("", "volatile __local float a; a = p.x; out[p.x] = a"), "data race at local"},
    {KERNEL("", "out[0] = p.x"), "data race at global"},
    {KERNEL("", "volatile __local float a; out[p.x] = a"), "Uninitialized"},
    {KERNEL("", "volatile __local float a; if (!p.x) *(__global float2 *)out = (float2)(1, a)"),
     "Uninitialized"},
    {KERNEL("", "out[p.x << 20] = 1"), "Invalid write"},
    {KERNEL("", "__local float4 a[2]; *(volatile __local float2 *)((__local float *)a + 1 + 2 * "
                "p.x) = (float2)(p.x, 1); out[p.x] = 1"),
     "not aligned"},
    {KERNEL("", "if (p.x) barrier(CLK_LOCAL_MEM_FENCE); out[p.x] = 1"), "divergence"},
};

START_TEST(a_fault_is_noticed)
{
    assert_ok(run("f32", faults[_i][0], ARGUMENTS({0}), 2, &(double){0}));
    const char *logged = new_complaints();
    assert_contains(logged, faults[_i][1]);
}
END_TEST

/* In each of these, _i is 0 at the limit and 1 past it. */

START_TEST(a_work_group_is_limited)
{
    expect("f32", KERNEL("", "out[p.x] = 3"), ARGUMENTS({0}), 256 + (size_t)_i,
           _i ? "work-groups of 257x1x1, but opencl:0 allows up to 256" : NULL);
}
END_TEST

START_TEST(local_memory_is_limited)
{
    expect("f32",
           KERNEL(", __local uchar *room",
                  "volatile __local uchar own[768]; own[p.x] = room[p.x] = 3; out[p.x] = own[p.x]"),
           ARGUMENTS(VP_BIND_LOCAL("room", 32000 + _i), {0}), 2,
           _i ? "32769 bytes of local memory, but opencl:0 allows 32768" : NULL);
}
END_TEST

static const unsigned char THREE[65537] = {3};

START_TEST(constant_memory_is_limited)
{
    expect("f32", KERNEL(", __constant uchar *table", "out[p.x] = table[0] + table[65535]"),
           ARGUMENTS(VP_BIND_DATA("table", THREE, 65536 + _i), {0}), 2,
           _i ? "65537 bytes of constant memory, but opencl:0 allows 65536" : NULL);
}
END_TEST

START_TEST(constant_parameters_are_limited)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i"};
    vp_argument arguments[11] = {VP_BIND_OUTPUT("out")};
    for (int i = 0; i < 8 + _i; i++)
        arguments[1 + i] = (vp_argument)VP_BIND_DATA(names[i], THREE, 4);
#define EIGHT                                                                                      \
    ", __constant uchar *a, __constant uchar *b, __constant uchar *c, __constant uchar *d"         \
    ", __constant uchar *e, __constant uchar *f, __constant uchar *g, __constant uchar *h"
    expect("f32",
           _i ? KERNEL(EIGHT ", __constant uchar *i", "out[p.x] = *i")
              : KERNEL(EIGHT, "out[p.x] = *h"),
           arguments, 2, _i ? "9 __constant parameters, but opencl:0 allows 8" : NULL);
}
END_TEST

START_TEST(arguments_are_limited)
{
    /* The output takes a pointer and its box. */
    const size_t bytes = 1024 - sizeof(void *) - sizeof(vp_box) + (size_t)_i;
    char text[300];
    snprintf(text, sizeof text,
             "typedef struct { uchar bytes[%zu]; } block; " KERNEL(", block all",
                                                                   "out[p.x] = all.bytes[0]"),
             bytes);
    expect("f32", text, ARGUMENTS(VP_BIND_DATA("all", THREE, bytes), {0}), 2,
           _i ? "1025 bytes of arguments, but opencl:0 allows 1024" : NULL);
}
END_TEST

START_TEST(an_image_needs_a_device_that_has_them)
{
    allow_undefined_values();
    char text[300];
    snprintf(text, sizeof text,
             KERNEL(", VP_INPUT_%dD(in)", "out[p.x] = vp_sample(in, (float4)(0.5f, 0, 0, 0)).x"),
             _i);
    expect("f32", text, ARGUMENTS(VP_BIND_INPUT("in", 0), {0}), 2,
           device == PLAIN ? "opencl:0 has no OpenCL images" : NULL);
}
END_TEST

START_TEST(wide_integers_need_doubles_only_as_vp_real)
{
    static const char *const texts[] = {
        KERNEL(", VP_INPUT(in)", "out[p.x] = in[p.x]"),
        KERNEL(", VP_INPUT(in)", "out[p.x] = vp_load(in, p, 0)"),
        KERNEL(", VP_INPUT(in)", "out[p.x] = vp_max(in[p.x], 1)"),
    };
    expect("u32", texts[_i], ARGUMENTS(VP_BIND_INPUT("in", 0), {0}), 2,
           _i ? "double precision" : NULL);
}
END_TEST

void add_raw_tests(TCase *tests)
{
    if (device != SMALL) tcase_add_loop_test(tests, an_image_needs_a_device_that_has_them, 1, 4);
    if (device == PLAIN)
        tcase_add_loop_test(tests, wide_integers_need_doubles_only_as_vp_real, 0, 3);
    if (device != CHECKED) return;
    tcase_add_loop_test(tests, a_fault_is_noticed, 0, ROWS(faults));
    tcase_add_loop_test(tests, a_work_group_is_limited, 0, 2);
    tcase_add_loop_test(tests, local_memory_is_limited, 0, 2);
    tcase_add_loop_test(tests, constant_memory_is_limited, 0, 2);
    tcase_add_loop_test(tests, constant_parameters_are_limited, 0, 2);
    tcase_add_loop_test(tests, arguments_are_limited, 0, 2);
}
