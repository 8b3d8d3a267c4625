/* 10,000 updates, with ever new parameters and sizes, take no more memory than the first 2,000. */
#include "Core/context.h"
#include "GPU/gpu.h"
#include "Testing/Runs/outcome.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { UPDATES = 10000, WARMING_UPDATES = 2000, LEAST_SIDE = 12, SIDES = 21 };
/* The smallest block is 32 bytes, so that is one lost in every fourth update. */
enum { MOST_GROWTH_BYTES = 8 * (UPDATES - WARMING_UPDATES) };

/* In each, the step named p has the parameter that changes, to a number from 1 to 2. */
static const struct {
    const char *steps, *parameter;
    bool fails, is_slow_to_build;
} chains[] = {
    {"gaussian sigma=1 name=p", "sigma"},
    {"expr a name=p ! statistics", "expression"},
    {"add 0 name=p ! median", "value"},
    {"clamp name=p ! curvature_flow iterations=2", "upper"},
    {"threshold name=p ! label ! measure", "lower", .is_slow_to_build = true},
    {"resample name=p ! resample size=12,10,2 ! fft", "spacing", .is_slow_to_build = true},
    {"add 0 name=p ! write absent/out.tif", "value", true},
    {"add 0 name=p ! write out.nrrd", "value"},
};

typedef struct usage {
    int64_t heap, mapped, pooled;
    int files, threads, programs;
} usage;

static usage measure(void)
{
    vp_pool_empty(&context->cpu.pool);
    int programs = 0;
    for (vp_device *device = context->opened; device; device = device->next) {
        vp_pool_empty(&device->pool);
        if (vp_device_is_host(device)) continue;
        for (const vp_program *each = ((vp_gpu *)device)->programs; each; each = each->next)
            programs++;
    }
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(line, sizeof line, file));
    fclose(file);
    const struct mallinfo2 heap = mallinfo2();
    return (usage){(int64_t)(heap.uordblks + heap.hblkhd),
                   strtoll(line, NULL, 10) * 4096,
                   context->counters.host.held + context->counters.devices.held,
                   entries_in("/proc/self/fd"),
                   entries_in("/proc/self/task"),
                   programs};
}

static uint32_t draw(uint32_t below)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(state >> 33) % below;
}

static vp_pipeline *build(int chain)
{
    char text[256];
    snprintf(text, sizeof text, "constant size=1 value=3 name=in ! %s", chains[chain].steps);
    vp_pipeline *made = vp_pipeline_new(context);
    if (!vp_parse(made, text)) ck_abort_msg("%s", vp_last_error());
    for (size_t i = 0;
         chains[chain].is_slow_to_build && !testing_all() && vp_pipeline_filter(made, i); i++)
        vp_set_device(vp_pipeline_filter(made, i), "cpu");
    return made;
}

/* Check keeps a record of each assertion that passes, so there is none here. */
static void update(vp_pipeline *own, int chain, const double size[3])
{
    vp_set_numbers(vp_find(own, "in"), "size", size, 3);
    vp_set_number(vp_find(own, "p"), chains[chain].parameter, 1 + draw(1000000) / 1e6);
    size_t count = 0;
    while (vp_pipeline_filter(own, count)) count++;
    vp_filter *last = vp_pipeline_filter(own, count - 1);
    if ((vp_update(last) != VP_OK) != chains[chain].fails)
        ck_abort_msg("%s: %s", chains[chain].steps, vp_last_error());
}

/* Half of the updates are of pipelines that last, and half of new ones. Before a measurement, each
 * that lasts is left at one size. */
static usage run_updates(vp_pipeline *lasting[], int count)
{
    for (int i = 0; i < count; i++) {
        const int chain = i / 2 % ROWS(chains);
        const double size[] = {LEAST_SIDE + draw(SIDES), LEAST_SIDE + draw(SIDES), 2 + draw(4)};
        vp_pipeline *own = i % 2 ? build(chain) : lasting[chain];
        update(own, chain, size);
        if (i % 2) vp_pipeline_free(own);
    }
    for (int chain = 0; chain < ROWS(chains); chain++) {
        measure();
        update(lasting[chain], chain, (double[]){2, 2, 2});
    }
    return measure();
}

START_TEST(memory_stays_flat)
{
    assert_ok(vp_context_set(context, "devices", _i ? "opencl" : "cpu"));
    assert_ok(vp_context_set(context, "threads", "2"));
    vp_pipeline *lasting[ROWS(chains)];
    for (int chain = 0; chain < ROWS(chains); chain++) lasting[chain] = build(chain);
    const usage early = run_updates(lasting, WARMING_UPDATES);
    const int64_t peak = counter("peak_host_bytes") + counter("peak_device_bytes");
    const usage late = run_updates(lasting, UPDATES - WARMING_UPDATES);
    printf("%s: the heap grew by %lld bytes, and the mappings by %lld\n", _i ? "opencl" : "cpu",
           (long long)(late.heap - early.heap), (long long)(late.mapped - early.mapped));
    ck_assert_int_le(late.heap - early.heap, MOST_GROWTH_BYTES);
    ck_assert_int_le(late.mapped - early.mapped, 4 << 20);
    ck_assert_int_le(late.pooled, early.pooled + 1024);
    ck_assert_int_eq(late.files, early.files);
    ck_assert_int_le(late.threads, early.threads);
    ck_assert_int_le(counter("peak_host_bytes") + counter("peak_device_bytes"), peak + peak / 4);
    ck_assert_int_eq(late.programs, early.programs);
    ck_assert(_i == (early.programs > 0));
    for (int chain = 0; chain < ROWS(chains); chain++) vp_pipeline_free(lasting[chain]);
}
END_TEST

/* No idle buffer ever fits again. Were they all kept, they would take over 300 MiB. */
START_TEST(sizes_that_creep_up_leave_few_idle_buffers)
{
    assert_ok(vp_context_set(context, "devices", _i ? "opencl" : "cpu"));
    vp_filter *last = vp_parse(pipeline, "constant size=1");
    for (int rows = 2000; rows < 2040; rows++) {
        assert_ok(vp_set_numbers(last, "size", (double[]){1024, rows}, 2));
        assert_ok(vp_update(last));
    }
    ck_assert_int_le(counter(_i ? "peak_device_bytes" : "peak_host_bytes"), 80 << 20);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, memory_stays_flat, 0, 2);
    tcase_add_loop_test(tests, sizes_that_creep_up_leave_few_idle_buffers, 0, 2);
}
