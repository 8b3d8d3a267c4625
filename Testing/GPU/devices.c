/* Choosing a device, and what happens when it is missing, limited or fails. */
#include "Core/context.h"
#include "GPU/log.h"
#include "Testing/Core/fixture.h"
#include "Testing/GPU/driver.h"

#include <stdlib.h>
#include <unistd.h>
#include <voxpipe/opencl.h>

static const struct {
    const char *device, *cause;
    bool no_platform;
} missing[] = {
    {"gpu", "OpenCL finds no GPU", false},        {"opencl:40", "no device opencl:40", false},
    {"gpu", "No OpenCL platform", true},          {"opencl", "pocl-opencl-icd", true},
    {"cpu,opencl:0", "No OpenCL platform", true},
};

START_TEST(a_named_device_is_never_replaced)
{
    driver = (struct driver){.kind = AS_CPU, .no_platform = missing[_i].no_platform};
    vp_filter *last = steps("add value=1");
    assert_ok(vp_set_device(last, missing[_i].device));
    ck_assert_int_eq(vp_update(last), VP_ERR_DEVICE);
    assert_contains(vp_pipeline_error(pipeline), missing[_i].cause);
    assert_ok(vp_set_device(last, "auto"));
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 1);
}
END_TEST

static const vp_filter_class *median;

static vp_status inform_costly(vp_filter *filter, vp_outline *outline)
{
    vp_status status = median->inform(filter, outline);
    outline->cost = vp_get_number(filter, "cost");
    return status;
}

static vp_status generate_costly(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    /* The clock of `auto` leaves compiling out, so less of that seems to be more work. */
    const double delay = vp_get_number(filter, vp_job_is_opencl(job) ? "gpu_delay" : "delay");
    context->counters.compile_ns -= (int64_t)(1e9 * delay);
    return median->generate(job, filter, region);
}

/* `costly COST` is a small median that claims any cost, so that no test need do so much work. What
 * `auto` learns of that must not reach other tests. */
static void add_costly(void)
{
    setenv("VOXPIPE_CACHE", "off", 1);
    static const vp_parameter parameters[] = {
        {"cost", VP_PARAMETER_NUMBER, "1", "of a sample"},
        {"radius", VP_PARAMETER_RADIUS, "1", "the median's"},
        {"delay", VP_PARAMETER_NUMBER, "0", "seconds that it seems to take"},
        {"gpu_delay", VP_PARAMETER_NUMBER, "0", "the same on a GPU"},
        VP_BORDER_PARAMETERS,
        {0}};
    static vp_filter_class costly;
    median = vp_context_find_filter(context, "median");
    costly = *median;
    costly.name = "costly";
    costly.parameters = parameters;
    costly.inform = inform_costly;
    costly.generate = generate_costly;
    assert_ok(vp_context_add_filter(context, &costly));
}

/* By the model, this takes one baseline thread over a second. */
static const char LONG_JOB[] = "constant 72 value=3 ! costly 22000";

static const struct {
    struct driver driver;
    const char *steps, *device_memory, *runs_on;
    bool starts;
    const char *memory;
} choices[] = {
    {{.kind = AS_GPU}, "constant 512,512 value=3 ! gaussian 2", NULL, "cpu", false},
    {{.kind = AS_GPU}, LONG_JOB, NULL, "opencl:0", true},
    {{.kind = AS_GPU}, LONG_JOB, "1M", "opencl:0", true},
    /* So many tiles would take longer than the CPU does. */
    {{.kind = AS_GPU}, LONG_JOB, "1K", "cpu", true},
    {{.kind = AS_GPU}, LONG_JOB, NULL, "cpu", false, "256M"},
    {{.kind = AS_GPU, .no_doubles = true}, LONG_JOB, NULL, "cpu", true},
    {{.kind = AS_CPU}, LONG_JOB, NULL, "cpu", true},
    {{.no_platform = true}, LONG_JOB, NULL, "cpu", true},
};

START_TEST(auto_takes_a_gpu_only_when_it_pays)
{
    driver = choices[_i].driver;
    add_costly();
    assert_ok(vp_context_set(context, "devices", "auto"));
    assert_ok(vp_context_set(context, "threads", "1"));
    assert_ok(vp_context_set(context, "simd", "baseline"));
    assert_ok(vp_context_set(context, "device_memory", choices[_i].device_memory));
    assert_ok(vp_context_set(context, "memory", choices[_i].memory));
    vp_filter *last = vp_parse(pipeline, choices[_i].steps);
    assert_ok(vp_update(last));
    ck_assert_str_eq(vp_filter_devices(last), choices[_i].runs_on);
    ck_assert_int_eq(driver.started, choices[_i].starts);
    ck_assert_double_eq_tol(pixel(vp_output(last), 9, 9, 0), 3, 1e-5);
}
END_TEST

/* Stands for a new process, which knows only what is in the cache. */
static void start_afresh(const char *cache)
{
    vp_pipeline_free(pipeline);
    vp_context_free(context);
    context = vp_context_new();
    pipeline = vp_pipeline_new(context);
    driver.kind = AS_GPU;
    add_costly();
    setenv("VOXPIPE_CACHE", cache, 1);
    assert_ok(vp_context_set(context, "devices", "auto"));
    assert_ok(vp_context_set(context, "threads", "1"));
    assert_ok(vp_context_set(context, "simd", "baseline"));
}

static bool would_take_gpu(const char *text)
{
    vp_pipeline *own = vp_pipeline_new(context);
    ck_assert(vp_statistics(vp_parse(own, text)));
    const char *plan = vp_pipeline_explain(own);
    ck_assert(plan);
    const bool takes = strstr(plan, "on opencl:");
    vp_pipeline_free(own);
    return takes;
}

START_TEST(announced_updates_share_the_start)
{
    static const char tenth[] = "constant 72 ! costly 2200";
    start_afresh("off");
    for (int i = 0; i < 20; i++) ck_assert(!would_take_gpu(tenth));
    assert_ok(vp_context_set(context, "expected_updates", "20"));
    for (int i = 0; i < 19; i++) assert_ok(vp_update(vp_parse(pipeline, "constant 1")));
    ck_assert(!would_take_gpu(tenth));
    assert_ok(vp_context_set(context, "expected_updates", "20"));
    vp_filter *idle = vp_parse(pipeline, "constant 1");
    for (int i = 0; i < 19; i++) assert_ok(vp_update(idle));
    ck_assert(would_take_gpu(tenth) && !would_take_gpu("constant 8 ! costly 1"));
    static const char *const wrong[] = {"", "-1", "1.5", "many"};
    for (int i = 0; i < ROWS(wrong); i++)
        ck_assert_int_eq(vp_context_set(context, "expected_updates", wrong[i]), VP_ERR_ARGUMENT);
}
END_TEST

/* The job repays a start, but not the compiling as well. */
START_TEST(programs_count_until_they_are_compiled)
{
    static const char job[] = "constant 72 ! costly 17000";
    start_afresh("cache");
    ck_assert(!would_take_gpu(job));
    assert_ok(vp_context_set(context, "devices", "opencl:0"));
    assert_ok(vp_update(vp_parse(pipeline, "constant 8 ! costly 1 ! statistics")));
    start_afresh("cache");
    ck_assert(would_take_gpu(job));
}
END_TEST

/* 13,824 samples are many for a card with 64 MiB, and have other programs than 512. */
START_TEST(a_small_card_has_programs_for_smaller_images)
{
    static const char job[] = "constant 24 ! costly 459000";
    driver.memory_bytes = _i ? 64 << 20 : 1 << 30;
    start_afresh("cache");
    assert_ok(vp_context_set(context, "devices", "opencl:0"));
    assert_ok(vp_update(vp_parse(pipeline, "constant 8 ! costly 1 ! statistics")));
    start_afresh("cache");
    ck_assert_int_eq(would_take_gpu(job), !_i);
}
END_TEST

START_TEST(a_gpu_that_will_not_open_is_tried_less_and_less)
{
    driver.no_context = true;
    start_afresh("off");
    for (int i = 0; i < 10; i++) ck_assert(!would_take_gpu(LONG_JOB));
    ck_assert(driver.contexts >= 1 && driver.contexts <= 3);
    driver.no_context = false;
    ck_assert(!would_take_gpu(LONG_JOB) && would_take_gpu("constant 72 ! costly 500000"));
}
END_TEST

/* The CPU is thought to take 32 s, and the GPU is seen to take 10. A turn would lose 22,
 * which is a twentieth of 44 updates. */
START_TEST(the_cpu_gets_a_turn_however_slow_it_is_thought)
{
    start_afresh("off");
    vp_filter *last = vp_parse(pipeline, "constant 8 device=cpu ! costly 5e8 gpu_delay=10");
    int on_gpu = 0;
    for (int i = 0; i < 60; i++) {
        assert_ok(vp_set_number(last, "delay", 1 + i / 100.0));
        assert_ok(vp_update(last));
        on_gpu += strcmp(vp_filter_devices(last), "cpu") != 0;
    }
    ck_assert_msg(on_gpu >= 40 && on_gpu <= 50, "%d updates on the GPU", on_gpu);
}
END_TEST

/* It claims a fiftieth of the time that it takes. */
START_TEST(a_slow_filter_is_remembered_where_the_cache_can_be_written)
{
    static const char job[] = "constant 72 device=cpu ! costly 400";
    const char *cache = _i ? "/dev/null/cache" : "cache";
    start_afresh(cache);
    vp_filter *slow = vp_parse(pipeline, job);
    assert_ok(vp_set_number(slow, "delay", 1.2));
    assert_ok(vp_update(vp_statistics(slow)));
    ck_assert(!driver.started && would_take_gpu(job));
    start_afresh(cache);
    ck_assert_int_eq(would_take_gpu(job), !_i);
}
END_TEST

/* The plan is enough to show this, and a job that is long for a GPU is too long for a test. */
START_TEST(no_clock_places_work_whose_bits_would_differ)
{
    static const char job[] = "constant 72 device=cpu ! costly 400 ! fft";
    start_afresh("cache");
    vp_filter *last = vp_parse(pipeline, "constant 72 device=cpu ! costly 400 delay=1.2 ! fft");
    assert_ok(vp_update(vp_statistics(last)));
    ck_assert(!would_take_gpu(job));
    ck_assert(would_take_gpu("constant 72 device=cpu ! costly 40000 ! fft"));
}
END_TEST

START_TEST(auto_takes_twin_gpus_for_a_long_job)
{
    driver.kind = AS_GPU;
    add_costly();
    ck_assert_int_eq(setenv("POCL_DEVICES", "pthread pthread", 1), 0);
    assert_ok(vp_context_set(context, "devices", "auto"));
    assert_ok(vp_context_set(context, "threads", "2"));
    const vp_device_info *first = vp_context_device(context, 1),
                         *second = vp_context_device(context, 2);
    bool twins = second && strcmp(first->name, second->name) == 0;
    ck_assert(vp_parse(pipeline, _i ? "constant 400 ! costly 216000 ! statistics"
                                    : "constant 300 ! costly 8000 ! statistics"));
    assert_contains(vp_pipeline_explain(pipeline),
                    _i && twins ? "split among opencl:0,opencl:1" : "on opencl:0\n");
}
END_TEST

START_TEST(the_cpu_joins_a_gpu_only_for_a_long_job)
{
    driver = (struct driver){.kind = AS_GPU, .units = 1};
    add_costly();
    assert_ok(vp_context_set(context, "devices", "cpu,opencl:0"));
    ck_assert(vp_parse(pipeline, _i ? "constant 400 ! costly 216000 ! statistics"
                                    : "constant 40 ! median 1 ! statistics"));
    assert_contains(vp_pipeline_explain(pipeline),
                    _i ? "split among cpu,opencl:0" : "on opencl:0\n");
}
END_TEST

START_TEST(a_late_failure_is_an_error_and_the_next_update_succeeds)
{
    vp_filter *last = steps(_i ? "add value=1 keep=true ! gaussian 0 ! statistics ! write out.tif"
                               : "add value=1 keep=true ! copy");
    int fault = 0;
    do {
        unlink("out.tif");
        assert_ok(vp_image_modified(ramp));
        driver.events_until_fault = ++fault;
        vp_status status = vp_update(last);
        if (driver.events_until_fault > 0) break;
        ck_assert_int_eq(status, VP_ERR_DEVICE);
        assert_contains(vp_pipeline_error(pipeline),
                        "opencl:0 failed: a queued command gave CL_OUT_OF_RESOURCES");
        ck_assert(access("out.tif", F_OK) != 0 && !vp_output(last));
        assert_ok(vp_update(last));
        assert_ramp(vp_output(last), 1, 1);
    } while (true);
    ck_assert_int_gt(fault, 3);
}
END_TEST

static void count_warning(void *user, const char *message)
{
    assert_contains(message, "moving the work to another device");
    ++*(int *)user;
}

START_TEST(auto_moves_the_work_of_a_lost_device)
{
    driver = (struct driver){.kind = AS_GPU, .events_until_fault = 1};
    add_costly();
    assert_ok(vp_context_set(context, "devices", "auto"));
    assert_ok(vp_context_set(context, "threads", "1"));
    assert_ok(vp_context_set(context, "simd", "baseline"));
    int warnings = 0;
    vp_pipeline_on_warning(pipeline, count_warning, &warnings);
    vp_filter *last = vp_parse(pipeline, LONG_JOB);
    assert_ok(vp_update(last));
    ck_assert(warnings == 1 && pixel(vp_output(last), 9, 9, 9) == 3);
    ck_assert_str_eq(vp_filter_devices(last), vp_context_device(context, 2) ? "opencl:1" : "cpu");
}
END_TEST

START_TEST(a_refused_allocation_is_tried_again_in_smaller_tiles)
{
    driver.most_bytes = 6000;
    vp_filter *last = steps("add value=1");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 1);
    ck_assert_int_gt(vp_filter_counter(last, "tiles"), 1);
}
END_TEST

/* The codes are CL_MEM_OBJECT_ALLOCATION_FAILURE and CL_OUT_OF_RESOURCES. */
START_TEST(so_is_a_launch_that_finds_no_memory)
{
    driver = (struct driver){.free_bytes = 100000, .refusal = _i ? -5 : -4};
    vp_filter *last = vp_parse(pipeline, "constant 20,20,4000 value=2 device=cpu ! add 1");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 19, 19, 3999), 3);
}
END_TEST

START_TEST(a_device_without_doubles_says_so)
{
    driver.no_doubles = true;
    assert_ok(vp_update(steps("add value=1")));
    ck_assert_int_eq(vp_update(steps("add value=1 type=f64")), VP_ERR_UNSUPPORTED);
    assert_contains(vp_pipeline_error(pipeline), "double precision");
}
END_TEST

START_TEST(a_device_that_cannot_run_the_kernels_is_left_out)
{
    driver = (struct driver){.version = _i ? "OpenCL 1.1 Mesa" : NULL, .is_big_endian = !_i};
    ck_assert_int_eq(vp_update(steps("add value=1")), VP_ERR_DEVICE);
    assert_contains(vp_pipeline_error(pipeline), _i ? "it lacks OpenCL 1.2" : "byte order");
}
END_TEST

START_TEST(auto_leaves_a_device_whose_work_groups_are_too_small)
{
    driver = (struct driver){.kind = AS_GPU, .most_items = 8};
    add_costly();
    assert_ok(vp_context_set(context, "devices", "auto"));
    assert_ok(vp_context_set(context, "threads", "1"));
    assert_ok(vp_context_set(context, "simd", "baseline"));
    int warnings = 0;
    vp_pipeline_on_warning(pipeline, count_warning, &warnings);
    vp_filter *last =
        vp_inner_product(vp_parse(pipeline, LONG_JOB), vp_parse(pipeline, "constant 72 value=2"));
    assert_ok(vp_update(last));
    ck_assert_int_gt(warnings, 0);
    ck_assert_str_eq(vp_filter_devices(last), "cpu");
    ck_assert_double_eq(vp_result_number(last, vp_result_name(last, 0)), 72 * 72 * 72 * 6);
}
END_TEST

START_TEST(small_work_groups_give_the_same_bits)
{
    driver.most_items = 32;
    vp_filter *last = steps("gaussian 2px border=constant border_value=0.3 device=cpu ! add "
                            "value=1 device=cpu name=native ! "
                            "@in ! gaussian 2px border=constant border_value=0.3 ! add value=1 ! "
                            "compare with=@native device=cpu");
    assert_ok(vp_update(last));
    ck_assert_double_eq(vp_result_number(last, "differing"), 0);
}
END_TEST

START_TEST(a_costly_stencil_takes_several_launches)
{
    driver.units = 1;
    add_costly();
    vp_filter *last = vp_parse(pipeline, "constant 50 device=cpu ! noise 1 device=cpu name=a ! "
                                         "costly 22000 device=cpu name=native ! "
                                         "@a ! costly 22000 ! compare with=@native device=cpu");
    assert_ok(vp_update(last));
    ck_assert(counter("launches") > 1 && vp_result_number(last, "differing") == 0);
}
END_TEST

START_TEST(a_costly_separable_pass_does_too)
{
    driver.units = 1;
    vp_filter *last =
        vp_parse(pipeline, "constant 2000,600 device=cpu ! noise 1 device=cpu name=a ! "
                           "gaussian 200,0px device=cpu name=native ! @a ! gaussian 200,0px ! "
                           "compare with=@native device=cpu");
    assert_ok(vp_update(last));
    ck_assert(counter("launches") > 1 && vp_result_number(last, "differing") == 0);
}
END_TEST

START_TEST(a_log_that_ignores_line_directives_is_put_right)
{
    vp_string told = {0};
    vp_add_build_log(
        &told, "one\n#line 1 \"mine.cl\"\nthree\nfour\n#line 70\nsix\n",
        "<kernel>:4:8: error: x\n<kernel>:6:1: note\ncl_kernel.h:1369:27: note\n<kernel>:1:2:");
    ck_assert_str_eq(
        told.text,
        "mine.cl:2:8: error: x\nmine.cl:70:1: note\ncl_kernel.h:1369:27: note\nprogram:1:2:");
    free(told.text);
}
END_TEST

START_TEST(the_device_memory_limit_is_named)
{
    assert_ok(vp_context_set(context, "device_memory", "1K"));
    ck_assert_int_eq(vp_update(steps("add value=1")), VP_ERR_MEMORY);
    assert_contains(vp_pipeline_error(pipeline), "opencl:0 memory");
    assert_contains(vp_pipeline_error(pipeline), "need about device_memory=");

    /* The counters do not fit, and no smaller tile would help. */
    assert_ok(vp_context_set(context, "device_memory", "100K"));
    ck_assert_int_eq(vp_update(steps("histogram 60000 lower=0 upper=9")), VP_ERR_MEMORY);
    ck_assert_ptr_null(strstr(vp_pipeline_error(pipeline), "need about"));
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    share_process(false); /* tests alter the driver */
    tcase_add_loop_test(tests, a_named_device_is_never_replaced, 0, ROWS(missing));
    tcase_add_loop_test(tests, auto_takes_a_gpu_only_when_it_pays, 0, ROWS(choices));
    tcase_add_loop_test(tests, a_late_failure_is_an_error_and_the_next_update_succeeds, 0, 2);
    tcase_add_loop_test(tests, auto_takes_twin_gpus_for_a_long_job, 0, 2);
    tcase_add_loop_test(tests, the_cpu_joins_a_gpu_only_for_a_long_job, 0, 2);
    tcase_add_test(tests, announced_updates_share_the_start);
    tcase_add_test(tests, no_clock_places_work_whose_bits_would_differ);
    tcase_add_test(tests, programs_count_until_they_are_compiled);
    tcase_add_loop_test(tests, a_slow_filter_is_remembered_where_the_cache_can_be_written, 0, 2);
    tcase_add_loop_test(tests, a_small_card_has_programs_for_smaller_images, 0, 2);
    tcase_add_test(tests, a_gpu_that_will_not_open_is_tried_less_and_less);
    tcase_add_test(tests, the_cpu_gets_a_turn_however_slow_it_is_thought);
    tcase_add_test(tests, auto_moves_the_work_of_a_lost_device);
    tcase_add_test(tests, a_refused_allocation_is_tried_again_in_smaller_tiles);
    tcase_add_loop_test(tests, so_is_a_launch_that_finds_no_memory, 0, 2);
    tcase_add_test(tests, a_device_without_doubles_says_so);
    tcase_add_loop_test(tests, a_device_that_cannot_run_the_kernels_is_left_out, 0, 2);
    tcase_add_test(tests, auto_leaves_a_device_whose_work_groups_are_too_small);
    tcase_add_test(tests, small_work_groups_give_the_same_bits);
    tcase_add_test(tests, a_costly_stencil_takes_several_launches);
    tcase_add_test(tests, a_costly_separable_pass_does_too);
    tcase_add_test(tests, a_log_that_ignores_line_directives_is_put_right);
    tcase_add_test(tests, the_device_memory_limit_is_named);
}
