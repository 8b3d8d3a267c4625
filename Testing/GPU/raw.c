/* Whole OpenCL kernels, through voxpipe/opencl.h. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/opencl.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static const char *text;
static const vp_argument *arguments;
static vp_status (*hook)(vp_job *job);

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    for (int axis = 0; axis < 3; axis++) outline->radius[axis] = 1;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return hook ? hook(job)
                : vp_run_opencl(
                      job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), .arguments = arguments});
}

static vp_filter *raw_steps(const char *words)
{
    static const vp_filter_class raw = {VP_FILTER_CLASS,  "raw",
                                        "A raw kernel",   .flags = VP_FILTER_OPENCL,
                                        .inform = inform, .generate = generate};
    assert_ok(vp_context_add_filter(context, &raw));
    return steps(words);
}

static const char AFFINE[] =
    "typedef struct { float offset; int unused; } more;\n"
    "__kernel void affine(VP_OUTPUT(out), VP_INPUT(in), vp_real scale, uchar times, more by, "
    "__global const float *table)\n"
    "{\n"
    "    long4 p = vp_pixel(out);\n"
    "    if (!vp_contains(out, p)) return;\n"
    "    vp_store(out, p, 0, times * scale * vp_load(in, p, 0) + by.offset + table[1]);\n"
    "}\n";
static const float TABLE[] = {7, 5}, MORE[] = {1, 0};

#define PIXEL_ARGUMENTS VP_BIND_INPUT("in", 0), VP_BIND_OUTPUT("out")
#define DATA_ARGUMENTS                                                                             \
    VP_BIND_DATA("by", MORE, sizeof MORE), VP_BIND_DATA("table", TABLE, sizeof TABLE)
#define NUMBER_ARGUMENTS VP_BIND_NUMBER("scale", 0.5), VP_BIND_INTEGER("times", 4)

START_TEST(a_raw_kernel_splits_casts_and_has_point_filters_after_it)
{
    text = AFFINE;
    arguments = (const vp_argument[]){PIXEL_ARGUMENTS, NUMBER_ARGUMENTS, DATA_ARGUMENTS, {0}};
    assert_ok(vp_context_set(context, "devices", "opencl:0,opencl:0"));
    assert_ok(vp_context_set(context, "device_memory", _i ? "12K" : NULL));
    vp_filter *last = raw_steps(_i ? "raw type=i32 ! add 0" : "raw");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 2, 6);
}
END_TEST

static const struct {
    vp_argument arguments[8];
    const char *cause;
} mistakes[] = {
    {{PIXEL_ARGUMENTS, DATA_ARGUMENTS, VP_BIND_NUMBER("scale", 1)}, "parameter 4, 'times'"},
    {{PIXEL_ARGUMENTS, DATA_ARGUMENTS, NUMBER_ARGUMENTS, VP_BIND_NUMBER("extra", 1)},
     "no parameter 'extra'"},
    {{PIXEL_ARGUMENTS, DATA_ARGUMENTS, VP_BIND_NUMBER("scael", 1)}, "did you mean 'scale'"},
    {{PIXEL_ARGUMENTS, DATA_ARGUMENTS, NUMBER_ARGUMENTS, VP_BIND_NUMBER("scale", 1)}, "twice"},
    {{PIXEL_ARGUMENTS, DATA_ARGUMENTS, VP_BIND_NUMBER("scale", 1), VP_BIND_NUMBER("scales", 1),
      VP_BIND_NUMBER("times", 1)},
     "no parameter 'scales'"},
    {{PIXEL_ARGUMENTS, DATA_ARGUMENTS, VP_BIND_NUMBER("scale", 1), VP_BIND_NUMBER("times", 2.5)},
     "uchar, which cannot hold 2.5"},
    {{PIXEL_ARGUMENTS, DATA_ARGUMENTS, VP_BIND_NUMBER("scale", 1), VP_BIND_INTEGER("times", 256)},
     "cannot hold 256"},
    {{PIXEL_ARGUMENTS, DATA_ARGUMENTS, VP_BIND_INPUT("scale", 0), VP_BIND_INTEGER("times", 1)},
     "VP_BIND_NUMBER"},
    {{VP_BIND_INPUT("in", 3), VP_BIND_OUTPUT("out"), DATA_ARGUMENTS, NUMBER_ARGUMENTS},
     "no input 3"},
    {{VP_BIND_INPUT("in", 0), VP_BIND_INPUT("out", 0), DATA_ARGUMENTS, NUMBER_ARGUMENTS},
     "VP_BIND_OUTPUT"},
    {{PIXEL_ARGUMENTS, NUMBER_ARGUMENTS, VP_BIND_DATA("by", MORE, 4),
      VP_BIND_DATA("table", TABLE, 8)},
     "4 bytes, but its type more takes 8"},
    {{PIXEL_ARGUMENTS, NUMBER_ARGUMENTS, VP_BIND_DATA("by", MORE, 8), VP_BIND_LOCAL("table", 8)},
     "VP_BIND_DATA or"},
};

START_TEST(wrong_arguments_are_refused_before_the_launch)
{
    text = AFFINE;
    arguments = mistakes[_i].arguments;
    ck_assert_int_eq(vp_update(raw_steps("raw")), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "'affine'");
    assert_contains(vp_pipeline_error(pipeline), mistakes[_i].cause);
    ck_assert(strstr(mistakes[_i].cause, "mean") || !strstr(vp_pipeline_error(pipeline), "mean"));
    ck_assert_int_eq(counter("launches"), 0);
}
END_TEST

/* Parameters are checked in order, so the first two have been accepted. */
START_TEST(data_serves_for_a_type_of_unknown_size)
{
    text = "typedef struct { float known; vp_f32 unknown; } pair;\n"
           "__kernel void odd(pair by, __write_only image2d_t picture, int last) {}\n";
    arguments = (const vp_argument[]){
        VP_BIND_DATA("by", MORE, sizeof MORE), VP_BIND_DATA("picture", MORE, sizeof MORE), {0}};
    ck_assert_int_eq(vp_update(raw_steps("raw")), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "parameter 3, 'last'");
}
END_TEST

START_TEST(an_opencl_image_interpolates)
{
    char shift[400];
    int dimensions = _i + 1;
    snprintf(shift, sizeof shift,
             "__kernel void shift(VP_INPUT_%dD(in), VP_OUTPUT(out)) { long4 p = vp_pixel(out); if "
             "(vp_contains(out, p))"
             " vp_store(out, p, 0, vp_sample(in, convert_float4(p) + (float4)(0.25f, %d * 0.5f, %d "
             "* 0.75f, 0)).x); }",
             dimensions, dimensions > 1, dimensions > 2);
    text = shift;
    arguments = (const vp_argument[]){PIXEL_ARGUMENTS, {0}};
    assert_ok(vp_context_set(context, "devices", "opencl:0,opencl:0"));
    vp_filter *last = raw_steps("raw");
    assert_ok(vp_update(last));
    for (int i = 0; i < PIXELS; i++) {
        int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        double expected = ramp_value(x, y, z) + (x + 1 < NX ? 0.25 : 0) +
                          (y + 1 < NY && dimensions > 1 ? 50 : 0) +
                          (z + 1 < NZ && dimensions > 2 ? 7500 : 0);
        ck_assert_double_eq_tol(pixel(vp_output(last), x, y, z), expected, 0.02);
    }
}
END_TEST

static vp_status use_scratch(vp_job *job)
{
    text = "__kernel void reverse(__global int *all, __local int *room) { int i = get_local_id(0); "
           "room[i] = all[i]; barrier(CLK_LOCAL_MEM_FENCE); all[i] = room[3 - i]; }\n"
           "__kernel void fill(VP_OUTPUT(out), int value) { if (vp_contains(out, vp_pixel(out))) "
           "vp_store(out, vp_pixel(out), 0, value); }";
    vp_scratch *scratch = NULL;
    int32_t first = 0;
    assert_ok(vp_scratch_new(job, 16, &scratch));
    assert_ok(vp_scratch_write(job, scratch, 0, (int32_t[]){1, 2, 3, 4}, 16));
    const vp_argument reversing[] = {
        VP_BIND_SCRATCH("all", scratch), VP_BIND_LOCAL("room", 16), {0}};
    assert_ok(vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), "reverse", reversing, {4}, {4}}));
    assert_ok(vp_scratch_read(job, &first, scratch, 4, 4));
    ck_assert_int_eq(vp_scratch_read(job, &first, scratch, 1 << 20, 4), VP_ERR_ARGUMENT);
    const vp_argument filling[] = {VP_BIND_OUTPUT("out"), VP_BIND_INTEGER("value", first), {0}};
    return vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), .arguments = filling});
}

static vp_status copy_buffer(void *user, const vp_opencl_handles *handles)
{
    (void)user;
    cl_int code =
        clEnqueueCopyBuffer(handles->queue, handles->buffers[0].data, handles->buffers[1].data, 0,
                            0, sizeof(float) * PIXELS, 0, NULL, NULL);
    return code == CL_SUCCESS ? VP_OK : vp_fail(VP_ERR_DEVICE, "error %d", code);
}

static vp_status use_handles(vp_job *job)
{
    return vp_run_opencl_callback(job, (const vp_argument[]){PIXEL_ARGUMENTS, {0}}, copy_buffer,
                                  NULL);
}

START_TEST(scratch_memory_and_raw_handles_work)
{
    hook = _i ? use_handles : use_scratch;
    vp_filter *last = raw_steps("raw device=opencl:0");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), _i, _i ? 0 : 3);
}
END_TEST

static vp_status use_two_kernels(vp_job *job)
{
    text = "__kernel void take(VP_INPUT(in), __global float *kept) { *kept = vp_load(in, "
           "(long4)(1, 0, 0, 0), 0); }\n"
           "__kernel void give(VP_OUTPUT(out), __global const float *kept) { if (vp_contains(out, "
           "vp_pixel(out))) vp_store(out, vp_pixel(out), 0, *kept); }";
    vp_scratch *kept = NULL;
    assert_ok(vp_scratch_new(job, sizeof(float), &kept));
    const vp_argument taking[] = {VP_BIND_INPUT("in", 0), VP_BIND_SCRATCH("kept", kept), {0}},
                      giving[] = {VP_BIND_OUTPUT("out"), VP_BIND_SCRATCH("kept", kept), {0}};
    assert_ok(
        vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), "take", taking, {1}, {1}}));
    return vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), "give", giving});
}

START_TEST(kernels_share_a_program_unless_their_types_differ)
{
    ck_assert_int_eq(setenv("VOXPIPE_CACHE", "cache", 1), 0);
    hook = use_two_kernels;
    vp_filter *last = raw_steps("raw device=opencl:0");
    assert_ok(vp_update(last));
    ck_assert_int_eq(counter("compilations"), 1);
    assert_ramp(vp_output(last), 0, ramp_value(1, 0, 0));
    last = steps("add 7 type=u16 device=cpu ! raw device=opencl:0");
    assert_ok(vp_update(last));
    ck_assert_int_eq(counter("compilations"), 2);
    assert_ramp(vp_output(last), 0, ramp_value(1, 0, 0) + 7);
}
END_TEST

static void forget_hook(void)
{
    hook = NULL;
}

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_checked_fixture(tests, forget_hook, NULL);
    tcase_add_test(tests, kernels_share_a_program_unless_their_types_differ);
    tcase_add_loop_test(tests, a_raw_kernel_splits_casts_and_has_point_filters_after_it, 0, 2);
    tcase_add_loop_test(tests, wrong_arguments_are_refused_before_the_launch, 0, ROWS(mistakes));
    tcase_add_loop_test(tests, an_opencl_image_interpolates, 0, 3);
    tcase_add_loop_test(tests, scratch_memory_and_raw_handles_work, 0, 2);
    tcase_add_test(tests, data_serves_for_a_type_of_unknown_size);
}
