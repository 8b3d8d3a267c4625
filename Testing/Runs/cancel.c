/* After a cancel next to no more work starts, and the update can be repeated. No clock is read:
 * Testing/Peers/cancel.py measures the time. */
#include "Testing/Runs/outcome.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

static const char *const devices[] = {"cpu", "opencl"};

/* ---- Filters that iterate ---- */

/* The first two also run on OpenCL. */
static const char *const iterations[] = {
    "curvature_flow",
    "anisotropic_diffusion",
    "richardson_lucy kernel=@in method=fft",
    "demons fixed=@other",
};

static struct {
    const vp_filter *filter;
    int64_t tiles; /* by the time of the cancel, or -1 */
} watched;

static void cancel_once_begun(void *user, const vp_filter *running, double fraction)
{
    (void)user, (void)fraction;
    if (running != watched.filter || watched.tiles >= 0) return;
    watched.tiles = vp_filter_counter(running, "tiles");
    vp_pipeline_cancel(pipeline);
}

START_TEST(iterations_stop_within_one)
{
    const char *step = iterations[_i % ROWS(iterations)];
    assert_ok(vp_context_set(context, "devices", devices[_i / ROWS(iterations)]));
    char text[128];
    snprintf(text, sizeof text, "%s iterations=1", step);
    steps("flip axes=x name=other");
    vp_filter *last = steps(text);
    const uint64_t expected = update_hash(last);
    ck_assert_msg(expected, "%s", vp_last_error());
    const int64_t tiles_for_one = vp_filter_counter(last, "tiles");

    watched.filter = last, watched.tiles = -1;
    vp_pipeline_on_progress(pipeline, cancel_once_begun, NULL);
    assert_ok(vp_set(last, "iterations", "1000"));
    ck_assert_int_eq(vp_update(last), VP_ERR_CANCELLED);
    ck_assert_ptr_null(vp_output(last));
    ck_assert_int_le(vp_filter_counter(last, "tiles") - watched.tiles, tiles_for_one);
    assert_ok(vp_set(last, "iterations", "1"));
    ck_assert(update_hash(last) == expected);
}
END_TEST

/* ---- A device's queue ---- */

enum { LAUNCHES_TO_CANCEL = 12 };

static struct {
    bool is_on, seems_slow;
    cl_event events[LAUNCHES_TO_CANCEL];
    int launches, most_unfinished;
} queued;

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    __typeof__(clEnqueueNDRangeKernel) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel");
    const cl_int code = real(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                             local_work_size, num_events_in_wait_list, event_wait_list, event);
    if (!queued.is_on || ++queued.launches > LAUNCHES_TO_CANCEL) return code;
    clRetainEvent(queued.events[queued.launches - 1] = *event);
    int unfinished = 0;
    for (int i = 0; i < queued.launches; i++) {
        cl_int state = CL_QUEUED;
        clGetEventInfo(queued.events[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                       NULL);
        unfinished += state > CL_COMPLETE;
    }
    if (unfinished > queued.most_unfinished) queued.most_unfinished = unfinished;
    if (queued.launches == LAUNCHES_TO_CANCEL) vp_pipeline_cancel(pipeline);
    return code;
}

/* With no compute units to speak of, any work is cut into the smallest launches. */
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    __typeof__(clGetDeviceInfo) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    const cl_int code =
        real(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (queued.seems_slow && param_name == CL_DEVICE_MAX_COMPUTE_UNITS) *(cl_uint *)param_value = 0;
    return code;
}

/* Each pixel is said to be so costly that it takes a launch. */
static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->cost = 1e15;
    return VP_OK;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    static const char text[] = "VP_PIXEL_KERNEL(slow, at) {"
                               "    vp_real sum = vp_in(at, 0);"
                               "    for (int i = 0; i < 200000; i++) sum = sum / 2 + 1;"
                               "    return sum;"
                               "}";
    return vp_run_point(job, &(vp_launch){VP_LAUNCH_SOURCE(text)});
}

static void assert_stops(vp_filter *last)
{
    queued.launches = queued.most_unfinished = 0;
    queued.is_on = true;
    const vp_status status = vp_update(last);
    queued.is_on = false;
    ck_assert_msg(status == VP_ERR_CANCELLED, "%s", vp_last_error());
    ck_assert_int_eq(queued.launches, LAUNCHES_TO_CANCEL);
    ck_assert_int_le(queued.most_unfinished, 2);
    for (int i = 0; i < LAUNCHES_TO_CANCEL; i++) clReleaseEvent(queued.events[i]);
}

START_TEST(little_costly_work_is_queued_on_a_device)
{
    static const vp_filter_class costly = {VP_FILTER_CLASS,         .name = "costly",
                                           .summary = "Takes long", .flags = VP_FILTER_OPENCL,
                                           .inform = inform,        .generate = generate};
    assert_ok(vp_context_add_filter(context, &costly));
    assert_stops(steps("costly"));
}
END_TEST

static const char *const raw_kernels[] = {
    "pad after=0,0,9,1 border=wrap device=cpu ! dilate radius=3",
    "crop size=3,3,3 device=cpu name=k ! @in ! crop size=9,5,4 device=cpu ! convolve kernel=@k "
    "method=direct",
};

START_TEST(so_it_is_with_whole_kernels)
{
    queued.seems_slow = true;
    vp_filter *last = steps(raw_kernels[_i]);
    assert_stops(last);
    queued.seems_slow = false;
    const uint64_t hash = update_hash(last);
    ck_assert(hash && hash == steps_hash(context, ramp, "@in ! %s device=cpu", raw_kernels[_i]));
}
END_TEST

/* ---- Any moment ---- */

static const char *const wholes[] = {
    "pad after=0,200,0 ! median radius=6",   "convolve kernel=@in method=fft", "fft",
    "threshold lower=3e4 ! label ! measure", "threshold lower=3e4 ! distance", "fbp",
};

static void cancel_at_report(void *user, const vp_filter *running, double fraction)
{
    (void)running;
    if (fraction < 1 && --*(int *)user == 0) vp_pipeline_cancel(pipeline);
}

START_TEST(a_cancel_at_any_report_spoils_nothing)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
    assert_ok(vp_context_set(context, "threads", "1"));
    const uint64_t expected = steps_hash(context, ramp, "@in ! %s", wholes[_i]);
    ck_assert_msg(expected, "%s", vp_last_error());
    int cancels = 0;
    for (int report = 1, left = 0; left <= 0; report++) {
        left = report;
        vp_filter *last = steps(wholes[_i]);
        vp_pipeline_on_progress(pipeline, cancel_at_report, &left);
        const vp_status status = vp_update(last);
        ck_assert_msg(status == VP_OK || status == VP_ERR_CANCELLED, "%s", vp_last_error());
        cancels += status == VP_ERR_CANCELLED;
        vp_pipeline_on_progress(pipeline, NULL, NULL);
        ck_assert(update_hash(last) == expected);
    }
    ck_assert_int_gt(cancels, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, iterations_stop_within_one, 0, ROWS(iterations) + 2);
    tcase_add_test(tests, little_costly_work_is_queued_on_a_device);
    tcase_add_loop_test(tests, so_it_is_with_whole_kernels, 0, ROWS(raw_kernels));
    tcase_add_loop_test(tests, a_cancel_at_any_report_spoils_nothing, 0, ROWS(wholes));
}
