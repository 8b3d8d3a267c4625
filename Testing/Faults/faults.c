/* Fails each allocation, file call and OpenCL call in turn, in pipelines that cover every filter,
 * engine, format and way of splitting. */
#include "sweep.h"

#include <stdio.h>
#include <stdlib.h>

enum { QUICK_STRIDE = 7 };

static void sweep_and_count(const scenario *plan, fault_kind kind)
{
    static const char *const kinds[] = {"memory", "file", "opencl", "late", "refusal"};
    const char *only = getenv("VOXPIPE_TEST_FILTER");
    if (only && !strstr(plan->steps, only)) return;
    const long runs = sweep(plan, kind, testing_all() || kind == FAULT_LATE ? 1 : QUICK_STRIDE);
    ck_assert_msg(runs > 0 || !testing_all(), "%s made no %s call", plan->steps, kinds[kind]);
    printf("%ld %s faults on %s: %s\n", runs, kinds[kind], plan->devices ? plan->devices : "cpu",
           plan->steps);
}

#define VOLUME "phantom 20,18,12 ! noise 0.05"

static void sweep_filter(const vp_filter_class *filter, const char *devices, fault_kind kind)
{
    char example[400], steps[512];
    if (!example_steps(filter, "20,18,12", example, sizeof example)) return;
    snprintf(steps, sizeof steps, "%s ! write out/a.raw", example);
    sweep_and_count(&(scenario){steps, devices, .thins = devices}, kind);
}

START_TEST(each_filter_on_the_cpu)
{
    sweep_filter(vp_context_filter(NULL, (size_t)_i), NULL, FAULT_MEMORY);
}
END_TEST

START_TEST(each_filter_on_opencl)
{
    sweep_filter(vp_context_filter(NULL, (size_t)_i), "opencl", FAULT_MEMORY);
    sweep_filter(vp_context_filter(NULL, (size_t)_i), "opencl", FAULT_REFUSAL);
}
END_TEST

static const struct {
    const char *written, *settings, *read;
} formats[] = {
    {"a.tif", ""},
    {"a.tif", "compression=deflate"},
    {"a.ome.tif", ""},
    {"a.hdr", ""},
    {"a.nii", ""},
    {"a.nii.gz", ""},
    {"a.nrrd", "compression=deflate"},
    {"a.nhdr", ""},
    {"a.mha", "compression=deflate"},
    {"a.mhd", ""},
    {"a%02d.png", "", "a*.png"},
    {"a%02d.tif", "", "a%02d.tif"},
};

START_TEST(each_format)
{
    char before[128], steps[128];
    const char *name = formats[_i].written, *settings = formats[_i].settings;
    snprintf(before, sizeof before, "phantom 20,18,3 ! multiply 200 type=u8 ! write %s %s", name,
             settings);
    snprintf(steps, sizeof steps, "read %s ! write out/%s %s",
             formats[_i].read ? formats[_i].read : name, name, settings);
    sweep_and_count(&(scenario){steps, .before = before}, FAULT_MEMORY);
    sweep_and_count(&(scenario){steps, .before = before}, FAULT_FILE);
}
END_TEST

#define STACK "phantom 32,32,40 ! noise 0.05 ! write in.nrrd"

#define EVENTS "phantom 8 spacing=4 ! simulate_events decays=300 radius=40 length=60 path="
#define OSEM "osem in.events size=8 spacing=4 subsets=2 iterations=1 ! write out/a.raw"
#define SCAN "phantom_projections size=12 views=8"

/* Streaming, spilling, passes, nested pipelines, a TIFF with transparency, and the filters that
 * have files of their own. */
static const scenario on_cpu[] = {
    {"read in.nrrd ! gaussian 1 ! add 1 ! write out/a.nrrd", NULL, "150K", NULL, STACK, true},
    {"read in.nrrd ! anisotropic_diffusion iterations=2 ! statistics ! write out/a.tif", NULL,
     "150K", NULL, STACK},
    {"read in.nrrd ! permute 2,1,0 ! otsu ! write out/a.mha", NULL, "150K", NULL, STACK},
    {"read in.nrrd ! bin 4 ! preview out/a.png", .before = STACK},
    {"read in.tif ! write out/a.tif",
     .before = "constant 6,5 value=9 name=a ! compose with=@a,@a,@a ! write in.tif type=u8"},
    {EVENTS "out/a.events"},
    {OSEM, .before = EVENTS "in.events"},
    {SCAN " ! fbp angles=angles.txt ! write out/a.raw"},
    {VOLUME " ! resample transform=shift.tfm ! write out/a.raw"},
    {"phantom 6,5,4 ! poisson 0.001 tolerance=1e-9 ! write out/a.raw"},
};

START_TEST(ways_on_the_cpu)
{
    save_text("angles.txt", "0\n20\n45\n70\n90\n110\n135\n160\n");
    save_text("shift.tfm",
              "#Insight Transform File V1.0\nTransform: TranslationTransform_double_3_3\n"
              "Parameters: 1 2 0.5\nFixedParameters:\n");
    sweep_and_count(&on_cpu[_i], FAULT_MEMORY);
    sweep_and_count(&on_cpu[_i], FAULT_FILE);
}
END_TEST

/* A lost device has to load its programs again, so only the first few are quick. */
static const scenario on_opencl[] = {
    {"constant 8 value=3 device=cpu ! add 1 ! write out/a.raw", "opencl", .is_cold = true},
    {VOLUME " ! gaussian 1 ! gradient_magnitude ! statistics ! write out/a.raw", "opencl"},
    {VOLUME " ! median 1 ! write out/a.raw", "opencl:0,opencl:0"},
    {VOLUME " ! anisotropic_diffusion iterations=2 ! write out/a.raw", "opencl:0,opencl:0"},
    {VOLUME " ! gaussian 1 ! write out/a.raw", "opencl", NULL, "40K"},
};
enum { QUICK_ON_OPENCL = 1 };

START_TEST(ways_on_opencl)
{
    static const fault_kind kinds[] = {FAULT_MEMORY, FAULT_OPENCL, FAULT_LATE};
    sweep_and_count(&on_opencl[_i / 3], kinds[_i % 3]);
}
END_TEST

/* Filters whose host code acts on what it reads back, and those that are not in the sweep of each.
 */
static const scenario on_losing_devices[] = {
    {VOLUME " ! threshold lower=0.1 ! label ! measure path=out/a.csv", "opencl", .thins = true},
    {VOLUME " ! otsu ! distance ! write out/a.raw", "opencl", .thins = true},
    {VOLUME " ! resample spacing=1.5 ! write out/a.raw", "opencl", .thins = true},
    {"phantom 67,6,2 ! fft ! write out/a.raw", "opencl", .thins = true}, /* by Bluestein's method */
    {SCAN " ! backproject ! write out/a.raw", "opencl", .thins = true},
    {OSEM, "opencl", .before = EVENTS "in.events", .thins = true},
    {VOLUME " ! kernel twice.kernel.h ! write out/a.raw", "opencl", .thins = true},
};

START_TEST(late_faults_in_filters)
{
    static const fault_kind kinds[] = {FAULT_MEMORY, FAULT_REFUSAL, FAULT_LATE};
    save_text("twice.kernel.h", "VP_PIXEL_KERNEL(twice, at) { return 2 * vp_in(at, 0); }\n");
    sweep_and_count(&on_losing_devices[_i / 3], kinds[_i % 3]);
}
END_TEST

void add_tests(TCase *tests)
{
    int filters = 0;
    while (vp_context_filter(NULL, (size_t)filters)) filters++;
    share_process(true);
    tcase_add_loop_test(tests, each_filter_on_the_cpu, 0, filters);
    tcase_add_loop_test(tests, each_format, 0, ROWS(formats));
    tcase_add_loop_test(tests, ways_on_the_cpu, 0, ROWS(on_cpu));
    if (!opencl_is_expected()) {
        puts("SKIPPED: the faults on OpenCL, as there is no platform");
        return;
    }
    if (testing_all()) {
        tcase_add_loop_test(tests, each_filter_on_opencl, 0, filters);
        tcase_add_loop_test(tests, late_faults_in_filters, 0, 3 * ROWS(on_losing_devices));
    }
    tcase_add_loop_test(tests, ways_on_opencl, 0,
                        3 * (testing_all() ? ROWS(on_opencl) : QUICK_ON_OPENCL));
}
