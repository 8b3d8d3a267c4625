/* Runs kernels in Oclgrind, against the CPU. $VOXPIPE_TEST_DEVICE chooses what it simulates:
 *   checked  the least that current GPUs offer, watched for races, undefined values and bad calls
 *   small    tiny work-groups and local memory
 *   plain    no doubles and no images
 * The last two may refuse a pipeline, if they say why. VOXPIPE_TEST_ALL=1 takes every kernel, and
 * VOXPIPE_TEST_FILTER the pipelines that hold a word. */
#include "Core/context.h"
#include "Testing/Simulator/adapter.h"
#include "Testing/Simulator/pipelines.h"
#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <voxpipe/opencl.h>

static enum { CHECKED, SMALL, PLAIN } device;
static vp_context *simulator;
static FILE *complaints;

static struct {
    const char *file, *name;
    bool has_run;
} kernels[] = {
#include "all_kernels.h"
};

static void note_kernel(const char *source, const char *name)
{
    for (int i = 0; i < ROWS(kernels); i++) {
        char file[80], first[80], fused[80];
        snprintf(file, sizeof file, "\"%s\"", kernels[i].file);
        snprintf(first, sizeof first, "FIRST_KERNEL kernel_%s\n", kernels[i].name);
        snprintf(fused, sizeof fused, ", kernel_%s, ", kernels[i].name);
        kernels[i].has_run |= (strcmp(name, kernels[i].name) == 0 && strstr(source, file)) ||
                              strstr(source, first) || strstr(source, fused);
    }
}

/* What Oclgrind has printed since the last call, but for its compiler's counts. */
static const char *new_complaints(void)
{
    static char text[1000];
    char line[200];
    size_t length = 0;
    clearerr(complaints);
    for (*text = '\0'; fgets(line, sizeof line, complaints);)
        if (!strstr(line, " generated.") && length + sizeof line < sizeof text)
            length += (size_t)snprintf(text + length, sizeof line, "%s", line);
    return text;
}

static void assert_close(double found, double expected, double peak, const char *steps)
{
    /* Oclgrind does not promise the CPU's rounding. */
    if (found != expected && !(isnan(found) && isnan(expected)) &&
        !(fabs(found - expected) <= 0.01 * peak))
        ck_abort_msg("%s: %g, where the CPU has %g", steps, found, expected);
}

static void assert_same(vp_filter *found, vp_filter *expected, const char *steps)
{
    const char *name;
    for (size_t i = 0; (name = vp_result_name(expected, i)); i++)
        assert_close(vp_result_number(found, name), vp_result_number(expected, name),
                     fabs(vp_result_number(expected, name)), steps);
    vp_pipeline *judge = vp_pipeline_new(NULL);
    vp_filter *right = vp_statistics(vp_input(judge, vp_output(expected)));
    vp_filter *both = vp_compare(vp_input(judge, vp_output(found)), right);
    assert_ok(vp_update(both));
    assert_close(vp_result_number(both, "max_abs"), 0,
                 fmax(vp_result_number(right, "max"), -vp_result_number(right, "min")), steps);
    vp_pipeline_free(judge);
}

static void check(const simulated *row)
{
    const char *only = getenv("VOXPIPE_TEST_FILTER");
    if (only && !strstr(row->steps, only)) return;
    vp_pipeline *native = vp_pipeline_new(NULL), *pipeline = vp_pipeline_new(simulator);
    if (row->before) assert_ok(vp_update(vp_parse(native, row->before)));
    vp_filter *expected = vp_parse(native, row->steps), *found = vp_parse(pipeline, row->steps);
    ck_assert_msg(vp_update(expected) == VP_OK, "%s: %s", row->steps, vp_last_error());
    /* The examples' sources are the same each time, and slow to simulate. */
    vp_filter *step;
    for (size_t i = 0; (step = vp_pipeline_filter(pipeline, i)); i++)
        if (strcmp(vp_filter_kind(step), "noise") == 0 && step != found) {
            vp_set_device(step, "cpu");
            vp_set_device(vp_pipeline_filter(pipeline, i - 1), "cpu");
        }
    /* A buffer that is used again would count as defined. */
    if (simulator->opened) vp_pool_empty(&simulator->opened->pool);
    const vp_status status = vp_update(found);
    const char *error = vp_pipeline_error(pipeline), *logged = new_complaints();
    printf("%s\n", row->steps);
    fflush(stdout);
    const bool is_clear = device == SMALL ? strstr(error, " allows ") || strstr(error, "VkFFT")
                                          : device == PLAIN && strstr(error, "double precision");
    if (status == VP_ERR_UNSUPPORTED && is_clear) {
        printf("    refused: %.100s\n", error);
    } else {
        ck_assert_msg(!*logged, "%s: %s", row->steps, logged);
        ck_assert_msg(status == VP_OK, "%s: %.1500s", row->steps, error);
        assert_same(found, expected, row->steps);
    }
    vp_pipeline_free(pipeline);
    vp_pipeline_free(native);
}

START_TEST(a_pipeline)
{
    check(&pipelines[_i]);
}
END_TEST

START_TEST(an_example)
{
    const vp_filter_class *filter = vp_context_filter(NULL, (size_t)_i);
    /* These would take minutes, and have shorter rows among the pipelines. */
    if (strcmp(filter->name, "level_set") == 0 || strcmp(filter->name, "register") == 0 ||
        strcmp(filter->name, "demons") == 0)
        return;
    char steps[400];
    if (example_steps(filter, "9,8,5", steps, sizeof steps)) check(&(simulated){steps});
}
END_TEST

START_TEST(no_kernel_was_missed)
{
    int missed = 0;
    for (int i = 0; i < ROWS(kernels); i++)
        if (!kernels[i].has_run)
            missed += printf("not run: %s of %s\n", kernels[i].name, kernels[i].file) > 0;
    ck_assert_int_eq(missed, 0);
    printf("%d kernels have run\n", ROWS(kernels));
}
END_TEST

#define FAULTY(code)                                                                               \
    "__kernel void faulty(VP_OUTPUT(out)) { volatile __local float a; " code                       \
    "vp_store(out, vp_pixel(out), 0, a); }"

static const char *const faults[][2] = {{FAULTY("a = get_local_id(0);"), "data race"},
                                        {FAULTY(""), "ninitialized"}};

static vp_status run_faulty(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const char *text = faults[(int)vp_get_number(filter, "which")][0];
    return vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), .group = {2},
                                 .arguments = (vp_argument[]){VP_BIND_OUTPUT("out"), {0}}});
}

START_TEST(a_fault_is_noticed)
{
    static const vp_parameter which[] = {{"which", VP_PARAMETER_INTEGER, "0", "the fault"}, {0}};
    static const vp_filter_class faulty = {VP_FILTER_CLASS,
                                           "faulty",
                                           "Has a fault",
                                           .parameters = which,
                                           .flags = VP_FILTER_OPENCL,
                                           .generate = run_faulty};
    if (_i == 0) assert_ok(vp_context_add_filter(simulator, &faulty));
    vp_pipeline *pipeline = vp_pipeline_new(simulator);
    vp_filter *last = vp_parse(pipeline, "constant 2,1,1 device=cpu ! faulty");
    vp_set_number(last, "which", _i);
    assert_ok(vp_update(last));
    vp_pipeline_free(pipeline);
    const char *logged = new_complaints();
    assert_contains(logged, faults[_i][1]);
}
END_TEST

/* Oclgrind reads these as it starts. */
static void start_simulator(void)
{
    char log[] = "/tmp/voxpipe-simulator-XXXXXX";
    const int written = mkstemp(log);
    complaints = fopen(log, "r");
    unlink(log);
    dup2(written, STDERR_FILENO);
    const char *const settings[][2] = {
        {"VOXPIPE_CACHE", "off"},
        {"VOXPIPE_DEVICES", "cpu"},
        {"OCLGRIND_MAX_ERRORS", "20000"},
        {"OCLGRIND_CHECK_API", "1"},
        {"OCLGRIND_DATA_RACES", device == CHECKED ? "1" : "0"},
        {"OCLGRIND_UNINITIALIZED", device == CHECKED ? "1" : "0"},
        {"OCLGRIND_MAX_WGSIZE", device == SMALL ? "32" : "256"},
        {"OCLGRIND_LOCAL_MEM_SIZE", device == SMALL ? "1024" : "32768"},
        {"OCLGRIND_GLOBAL_MEM_SIZE", "4194304"},
        {"OCLGRIND_CONSTANT_MEM_SIZE", "65536"},
    };
    for (int i = 0; i < ROWS(settings); i++) setenv(settings[i][0], settings[i][1], 1);
    adapter = (struct adapter){device == PLAIN, note_kernel};
    simulator = vp_context_new();
    vp_context_set(simulator, "devices", "opencl:0");
    const vp_device_info *info = vp_context_device(simulator, 1);
    if (!complaints || !info || !strstr(info->name, "Oclgrind")) skip_suite("run it with oclgrind");
}

void add_tests(TCase *tests)
{
    const char *name = getenv("VOXPIPE_TEST_DEVICE");
    device = !name                        ? CHECKED
             : strcmp(name, "small") == 0 ? SMALL
             : strcmp(name, "plain") == 0 ? PLAIN
                                          : CHECKED;
    const bool all = getenv("VOXPIPE_TEST_ALL");
    start_simulator();
    share_process(true);
    if (device == CHECKED) tcase_add_loop_test(tests, a_fault_is_noticed, 0, 2);
    tcase_add_loop_test(tests, a_pipeline, 0, all ? pipeline_count : QUICK_PIPELINES);
    int filters = 0;
    while (vp_context_filter(NULL, (size_t)filters)) filters++;
    if (all) tcase_add_loop_test(tests, an_example, 0, filters);
    if (all && device == CHECKED && !getenv("VOXPIPE_TEST_FILTER"))
        tcase_add_test(tests, no_kernel_was_missed);
}
