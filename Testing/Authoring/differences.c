/* vp_test_filter() finds each way in which a filter's result can depend on how it is run. */
#include "Testing/Core/fixture.h"
#include "Testing/warnings.h"
#include "differences.kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/test.h>

enum { NEVER, AVX2, OPENCL, NARROW, THIN, THIN_ON_OPENCL };

static const vp_parameter parameters[] = {
    {"when", VP_PARAMETER_CHOICE, "never",
     .choices = "never|avx2|opencl|narrow|thin|thin_on_opencl"},
    {"by", VP_PARAMETER_NUMBER, "3"},
    {0},
};

static vp_launch with_flaw(vp_launch launch, const vp_filter *filter, const vp_region *region)
{
    double when = vp_get_number(filter, "when"), by = vp_get_number(filter, "by");
    bool narrow = region->size[0] < NX, thin = !narrow && region->size[2] < NZ;
    if ((when == NARROW && narrow) || (when == THIN && thin)) launch.args[0] = by;
    if (when == AVX2) launch.args[1] = by;
    if (when == OPENCL || (when == THIN_ON_OPENCL && thin)) launch.args[2] = by;
    return launch;
}

static vp_status run_compiled(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    vp_launch launch = with_flaw((vp_launch){VP_LAUNCH(flawed)}, filter, region);
    return vp_run_stencil(job, &launch);
}

static vp_status run_text(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const char *text = "VP_PIXEL_KERNEL(k, at) { return vp_in(at, 0) + vp_arg(at, 0); }";
    vp_launch launch = with_flaw((vp_launch){VP_LAUNCH_SOURCE(text)}, filter, region);
    return vp_run_stencil(job, &launch);
}

static vp_status run_sum(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    vp_launch launch =
        with_flaw((vp_launch){VP_LAUNCH(flawed_sum), .work = VP_F32}, filter, region);
    return vp_run_reduce(job, &launch, 1, 0);
}

static vp_status publish_sum(vp_filter *filter, int pass, const vp_totals *totals,
                             vp_pass_kind *kind)
{
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    return pass == 0 ? VP_OK
                     : vp_filter_set_result(filter, "sum", vp_total(totals, 0, VP_ALL, VP_ALL));
}

/* Sets every pixel but the last of the image. */
static vp_status leave_a_gap(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    vp_view out;
    vp_status status = vp_job_output(job, &out);
    const int64_t *first = region->index, *size = region->size;
    for (int64_t z = first[2]; z < first[2] + size[2] && status == VP_OK; z++)
        for (int64_t y = first[1]; y < first[1] + size[1]; y++)
            for (int64_t x = first[0]; x < first[0] + size[0]; x++)
                if (x + y + z < NX + NY + NZ - 3) *(float *)vp_view_at(&out, x, y, z, 0) = 1;
    return status;
}

static vp_status refuse_parts(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    return region->size[0] < NX ? vp_fail(VP_ERR_UNSUPPORTED, "no parts") : vp_run_point(job, NULL);
}

static vp_filter *expand_total(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    return vp_part_publish(
        vp_part_inherit(vp_filter_after(vp_filter_input(filter, 0), "total"), "when"));
}

static vp_status move_origin(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->info->origin[0] += 50;
    return VP_OK;
}

static vp_status add_position(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_point(job, &(vp_launch){VP_LAUNCH(placed)});
}

static vp_status look_and_copy(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    vp_status status = vp_job_input(job, 1, VP_TYPE_NONE, &(vp_view){0});
    return status == VP_OK ? vp_run_point(job, NULL) : status;
}

static void add_filters(void)
{
    static const vp_parameter table[] = {
        {"table", VP_PARAMETER_INPUT, .flags = VP_PARAMETER_OWN_GRID}, {0}};
    static const vp_filter_class classes[] = {
        {VP_FILTER_CLASS, "exact", "", .parameters = parameters, .generate = run_compiled},
        {VP_FILTER_CLASS, "rough", "", .parameters = parameters, .tolerance = 1e-4,
         .generate = run_compiled},
        {VP_FILTER_CLASS, "text", "", .parameters = parameters, .flags = VP_FILTER_OPENCL,
         .generate = run_text},
        {VP_FILTER_CLASS, "total", "", .parameters = parameters, .output = VP_OUTPUT_INPUT,
         .generate = run_sum, .next_pass = publish_sum},
        {VP_FILTER_CLASS, "gap", "", .flags = VP_FILTER_HOST, .generate = leave_a_gap},
        {VP_FILTER_CLASS, "whole", "", .generate = refuse_parts},
        {VP_FILTER_CLASS, "composite", "", .parameters = parameters, .expand = expand_total},
        {VP_FILTER_CLASS, "moved", "", .flags = VP_FILTER_POINT, .inform = move_origin,
         .generate = add_position},
        {VP_FILTER_CLASS, "looking", "", .parameters = table, .flags = VP_FILTER_POINT,
         .generate = look_and_copy},
    };
    for (int i = 0; i < ROWS(classes); i++) assert_ok(vp_context_add_filter(context, &classes[i]));
}

/* The ramp is 20605 at the flawed pixel, its peak is 61220, and its sum 1911 * 30610. */
static const struct {
    const char *steps, *message; /* NULL if it passes */
} verdicts[] = {
    {"exact", NULL},
    {"exact opencl", "exact: on opencl:0, pixel 5,6,2 is 20608, not 20605 as in a plain run; 1 of "
                     "1911 samples differ, by up to 3"},
    {"exact narrow", "exact: on cpu in blocks, pixel 5,6,2 is 20608, not 20605"},
    {"exact thin", "exact: split among cpu,cpu,cpu, pixel 5,6,2 is 20608"},
    {"exact thin name=a ! exact", "exact @a: split among cpu,cpu,cpu, pixel 5,6,2 is 20608"},
    {"exact ! exact thin name=b", "exact @b: on cpu in tiles, pixel 5,6,2 is 20608"},
    {"exact thin_on_opencl", "exact: on opencl:0 in tiles, pixel 5,6,2 is 20608"},
    {"exact opencl device=cpu", NULL},
    {"exact name=a ! exact narrow name=b ! exact name=c", "exact @b: on cpu in blocks"},
    {"rough opencl by=6", NULL},
    {"rough opencl by=6 ! exact", NULL},
    {"rough opencl by=7", "by up to 7, where the tolerance allows 6.122"},
    {"text", NULL},
    {"exact ! text narrow", "text: on opencl:0 in blocks, pixel 0,0,0 is 3, not 0"},
    {"total", NULL},
    {"total opencl ! exact", "total: on opencl:0, 'sum' is 58495713, not 58495710"},
    {"composite opencl", "composite: on opencl:0, 'sum' is 58495713, not 58495710"},
    /* These would differ if they were fused, which the plain run never is. */
    {"exact device=cpu ! moved device=cpu", NULL},
    {"exact device=cpu name=a ! @in ! looking table=@a device=cpu", NULL},
    {"gap", "gap: on cpu with baseline and 2 threads, pixel 20,12,6 is"},
};

START_TEST(it_names_the_step_the_way_and_the_pixel)
{
    add_filters();
    vp_status status = vp_test_filter(steps(verdicts[_i].steps));
    ck_assert_msg(status == (verdicts[_i].message ? VP_ERR_MISMATCH : VP_OK), "%s gave %d: %s",
                  verdicts[_i].steps, status, vp_last_error());
    if (verdicts[_i].message)
        assert_contains(vp_pipeline_error(pipeline), verdicts[_i].message);
    else
        ck_assert_str_eq(vp_pipeline_error(pipeline), "");
}
END_TEST

START_TEST(it_tries_each_vector_level_whatever_the_context_allows)
{
    add_filters();
    bool wide = false;
#ifdef __x86_64__
    wide = __builtin_cpu_supports("avx2");
#endif
    assert_ok(vp_context_set(context, "simd", "baseline"));
    ck_assert_int_eq(vp_test_filter(steps("exact avx2")), wide ? VP_ERR_MISMATCH : VP_OK);
    if (wide) assert_contains(vp_last_error(), "on cpu with avx2 and 3 threads, pixel 5,6,2");
}
END_TEST

START_TEST(a_failure_keeps_its_status_and_gains_the_way)
{
    add_filters();
    ck_assert_int_eq(vp_test_filter(steps("whole")), VP_ERR_UNSUPPORTED);
    ck_assert_str_eq(vp_last_error(), "on cpu in blocks: whole: no parts");
    ck_assert_int_eq(vp_test_filter(steps("blur 2")), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "odd number");
    ck_assert_int_eq(vp_test_filter(vp_filter_new(pipeline, "absent")), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "absent");
}
END_TEST

START_TEST(the_pipeline_works_as_before_afterwards)
{
    add_filters();
    vp_filter *last = steps("text name=t ! exact");
    assert_ok(vp_test_filter(last));
    ck_assert_int_eq(counter("launches"), 0);
    ck_assert_str_eq(vp_filter_devices(last), "");
    ck_assert(!vp_has(named("t"), "device"));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 0);
    ck_assert_int_eq(counter("launches"), 2);
}
END_TEST

START_TEST(it_warns_if_there_is_no_opencl)
{
    add_filters();
    setenv("OCL_ICD_VENDORS", ".", 1);
    unsetenv("OCL_ICD_FILENAMES");
    char warning[WARNINGS_BYTES] = "";
    vp_pipeline_on_warning(pipeline, add_warning, warning);
    assert_ok(vp_test_filter(steps("exact opencl")));
    assert_contains(warning, "exact: not tested on OpenCL");
    ck_assert_int_eq(vp_test_filter(steps("text")), VP_ERR_DEVICE);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    share_process(false); /* a test hides the driver */
    tcase_add_loop_test(tests, it_names_the_step_the_way_and_the_pixel, 0, ROWS(verdicts));
    tcase_add_test(tests, it_tries_each_vector_level_whatever_the_context_allows);
    tcase_add_test(tests, a_failure_keeps_its_status_and_gains_the_way);
    tcase_add_test(tests, the_pipeline_works_as_before_afterwards);
    tcase_add_test(tests, it_warns_if_there_is_no_opencl);
}
