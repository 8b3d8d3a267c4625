/* Runs kernels in Oclgrind, against the CPU. $VOXPIPE_TEST_DEVICE chooses what it simulates:
 *   checked  the least that current GPUs offer, watched for races, undefined values and bad calls
 *   small    tiny work-groups and local memory
 *   plain    no doubles, images or 64-bit atomics
 * The last two may refuse a pipeline, if they say why. VOXPIPE_TEST_ALL=1 takes every kernel, and
 * VOXPIPE_TEST_FILTER the pipelines that hold a word. */
#include "Testing/Simulator/simulator.h"
#include "Testing/Simulator/adapter.h"
#include "Testing/Simulator/complaints.h"
#include "Testing/Simulator/pipelines.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum device device;
vp_context *simulator;

static struct {
    const char *file, *name;
    bool has_run;
} kernels[] = {
#include "all_kernels.h"
};

static void note_kernel(const char *source, const char *name)
{
    for (int i = 0; i < ROWS(kernels); i++) {
        char file[80], first[80], fused[80], renamed[80];
        snprintf(file, sizeof file, "\"%s\"", kernels[i].file);
        snprintf(first, sizeof first, "FIRST_KERNEL kernel_%s\n", kernels[i].name);
        snprintf(fused, sizeof fused, ", kernel_%s, ", kernels[i].name);
        snprintf(renamed, sizeof renamed, ", kernel_%s_f", kernels[i].name);
        const char *suffix = strstr(source, renamed);
        kernels[i].has_run |=
            strstr(source, file) &&
            (strcmp(name, kernels[i].name) == 0 || strstr(source, first) || strstr(source, fused) ||
             (suffix && isdigit(suffix[strlen(renamed)])));
    }
}

/* Each test has a context of its own. A buffer that is used again would count as defined, and each
 * launch costs Oclgrind time for all the buffers that there have been. */
static void open_simulator(void)
{
    setenv("OCLGRIND_UNINITIALIZED", device == CHECKED ? "1" : "0", 1);
    simulator = vp_context_new();
    vp_context_set(simulator, "devices", "opencl:0");
}

static void close_simulator(void)
{
    vp_context_free(simulator);
    simulator = NULL;
    release_buffers();
}

void allow_undefined_values(void)
{
    setenv("OCLGRIND_UNINITIALIZED", "0", 1);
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
    const vp_info *info = vp_image_info(vp_output(expected));
    const int64_t *size = info->size;
    ck_assert_mem_eq(vp_image_info(vp_output(found))->size, size, sizeof info->size);
    double peak = 0, own = 0, right = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int64_t i = 0; i < size[0] * size[1] * size[2] * size[3] * info->components; i++) {
            const int64_t x = i / info->components, y = x / size[0], z = y / size[1];
            const int component = (int)(i % info->components);
            if (vp_image_get_pixel(vp_output(pass ? found : expected), x % size[0], y % size[1],
                                   z % size[2], z / size[2], component, &own) ||
                vp_image_get_pixel(vp_output(expected), x % size[0], y % size[1], z % size[2],
                                   z / size[2], component, &right))
                ck_abort_msg("%s: %s", steps, vp_last_error());
            if (isfinite(right)) peak = fmax(peak, fabs(right));
            assert_close(own, right, peak, steps);
        }
}

static bool names_a_limit(const char *error)
{
    if (device == SMALL) return strstr(error, " allows ") || strstr(error, "VkFFT");
    return device == PLAIN && strstr(error, " lacks");
}

static void check(const simulated *row)
{
    const char *only = getenv("VOXPIPE_TEST_FILTER");
    if (only && !strstr(row->steps, only)) return;
    if (strstr(row->steps, "interpolation=hardware")) allow_undefined_values();
    if (row->is_split) assert_ok(vp_context_set(simulator, "devices", "opencl:0,opencl:0"));
    assert_ok(vp_context_set(simulator, "device_memory", row->device_memory));
    if (row->before) {
        vp_pipeline *maker = vp_pipeline_new(NULL);
        assert_ok(vp_update(vp_parse(maker, row->before)));
        vp_pipeline_free(maker);
    }
    vp_pipeline *native = vp_pipeline_new(NULL), *pipeline = vp_pipeline_new(simulator);
    vp_filter *expected = vp_parse(native, row->steps), *found = vp_parse(pipeline, row->steps);
    ck_assert_msg(vp_update(expected) == VP_OK, "%s: %s", row->steps, vp_last_error());
    /* The examples' sources are the same each time, and slow to simulate. */
    vp_filter *step;
    for (size_t i = 0; (step = vp_pipeline_filter(pipeline, i)); i++)
        if (strcmp(vp_filter_kind(step), "noise") == 0 && step != found) {
            vp_set_device(step, "cpu");
            vp_set_device(vp_pipeline_filter(pipeline, i - 1), "cpu");
        }
    if (row->skeleton) found = row->skeleton(vp_find(pipeline, "a"));
    const vp_status status = vp_update(found);
    const char *error = vp_pipeline_error(pipeline), *logged = new_complaints();
    printf("%s%s\n", row->skeleton ? "a skeleton for " : "", row->steps);
    const bool is_refused = status == VP_ERR_UNSUPPORTED && names_a_limit(error) &&
                            !(device == PLAIN && row->needs_no_doubles);
    if (is_refused) printf("    refused: %.100s\n", error);
    fflush(stdout);
    ck_assert_msg(is_refused || status == VP_OK, "%s: %.1500s%s", row->steps, error, logged);
    ck_assert_msg(!*logged, "%s: %s", row->steps, logged);
    if (!is_refused) assert_same(found, expected, row->steps);
    if (!is_refused && row->device_memory) ck_assert_int_gt(vp_filter_counter(found, "tiles"), 1);
    vp_pipeline_free(pipeline);
    vp_pipeline_free(native);
}

START_TEST(a_skeleton)
{
    check(&skeletons[_i]);
}
END_TEST

START_TEST(a_pipeline)
{
    check(&pipelines[_i]);
}
END_TEST

START_TEST(an_example)
{
    const vp_filter_class *filter = vp_context_filter(NULL, (size_t)_i);
    if (has_shorter_pipeline(filter->name)) return;
    /* The separable engine is slow to simulate, and a pipeline has taken it along z already. */
    const char *size = filter->example && strstr(filter->example, "sigma=2px") ? "9,8,1" : "6,5,4";
    char steps[400];
    if (example_steps(filter, size, steps, sizeof steps)) check(&(simulated){steps});
}
END_TEST

START_TEST(no_kernel_was_missed)
{
    int missed = 0;
    for (int i = 0; i < ROWS(kernels); i++)
        if (!kernels[i].has_run)
            missed += printf("not run: %s of %s\n", kernels[i].name, kernels[i].file) > 0;
    ck_assert_int_eq(missed + report_unseen_races(), 0);
    printf("%d kernels have run\n", ROWS(kernels));
}
END_TEST

/* Oclgrind reads these as it starts. */
static void start_simulator(void)
{
    const bool collects = collect_complaints();
    const char *const settings[][2] = {
        {"VOXPIPE_CACHE", "off"},
        {"VOXPIPE_DEVICES", "cpu"},
        {"OCLGRIND_MAX_ERRORS", "1000000"},
        {"OCLGRIND_CHECK_API", "1"},
        /* With more, it takes some values that are defined for undefined. */
        {"OCLGRIND_NUM_THREADS", "1"},
        {"OCLGRIND_DATA_RACES", device == CHECKED ? "1" : "0"},
        {"OCLGRIND_MAX_WGSIZE", device == SMALL ? "32" : "256"},
        {"OCLGRIND_LOCAL_MEM_SIZE", device == SMALL ? "1024" : "32768"},
        {"OCLGRIND_GLOBAL_MEM_SIZE", "4194304"},
        {"OCLGRIND_CONSTANT_MEM_SIZE", "65536"},
    };
    for (int i = 0; i < ROWS(settings); i++) setenv(settings[i][0], settings[i][1], 1);
    adapter = (struct adapter){device == PLAIN, note_kernel};
    open_simulator();
    const vp_device_info *info = vp_context_device(simulator, 1);
    if (!collects || !info || !strstr(info->name, "Oclgrind")) skip_suite("run it with oclgrind");
    close_simulator();
}

void add_tests(TCase *tests)
{
    const char *name = getenv("VOXPIPE_TEST_DEVICE");
    device = !name                        ? CHECKED
             : strcmp(name, "small") == 0 ? SMALL
             : strcmp(name, "plain") == 0 ? PLAIN
                                          : CHECKED;
    const bool all = testing_all();
    start_simulator();
    share_process(true);
    tcase_add_checked_fixture(tests, open_simulator, close_simulator);
    if (!getenv("VOXPIPE_TEST_FILTER")) add_raw_tests(tests);
    tcase_add_loop_test(tests, a_pipeline, 0, all ? pipeline_count : QUICK_PIPELINES);
    if (all) tcase_add_loop_test(tests, a_skeleton, 0, skeleton_count);
    int filters = 0;
    while (vp_context_filter(NULL, (size_t)filters)) filters++;
    if (all) tcase_add_loop_test(tests, an_example, 0, filters);
    if (all && device == CHECKED && !getenv("VOXPIPE_TEST_FILTER"))
        tcase_add_test(tests, no_kernel_was_missed);
}
