/* vp_test_filter(): the ways in which a filter is run, and the verdict on each. */
#include "Core/Test/trial.h"

#include "Core/checked.h"
#include "Core/text.h"

#include <stdio.h>
#include <string.h>
#include <voxpipe/test.h>

/* The bytes in a hook's output before it sets them: a pixel that it leaves out then differs. */
enum { PLAIN_BLANK = 0x55, OTHER_BLANK = 0x33 };
/* Each squeeze halves the memory that tiles may take. From the second on they do not slide. */
enum { SLIDING_TILES = 1, SMALL_BOXES = 3 };

static const vp_trial_way plain_way = {"cpu", .simd = "baseline", .threads = 1, .checked = true};

/* The thread counts differ because the count decides how the CPU engine cuts its work. */
static const vp_trial_way levels[] = {
    [VP_SIMD_BASELINE] = {"cpu", .simd = "baseline", .threads = 2},
    [VP_SIMD_AVX2] = {"cpu", .simd = "avx2", .threads = 3},
    [VP_SIMD_AVX512] = {"cpu", .simd = "avx512", .threads = 7},
};

typedef struct test {
    vp_trial trial;
    vp_trial_way plain;
    const vp_trial_step *step; /* whose result is being compared */
    vp_outcome expected;
} test;

/* `filter`, unless it is NULL, has just run, and may have been bound to other devices. */
static vp_long_text way_text(const vp_trial_way *way, const vp_filter *filter)
{
    const char *devices = filter && *filter->ran_on ? filter->ran_on : way->devices;
    vp_long_text out;
    int length = snprintf(out.text, sizeof out.text, "%s %.120s%s%s",
                          strchr(devices, ',') ? "split among" : "on", devices,
                          way->in_blocks ? " in blocks" : "", way->squeeze ? " in tiles" : "");
    if (way->simd && strstr(devices, "cpu"))
        snprintf(out.text + length, sizeof out.text - (size_t)length, " with %s and %d threads",
                 way->simd, way->threads);
    return out;
}

static vp_status judge_numbers(const vp_trial_way *way, const vp_trial_step *step,
                               const vp_outcome *found, const vp_outcome *expected, double peak)
{
    size_t alike = vp_outcome_numbers_alike(found, expected, step->tolerance, peak);
    if (found->number_count != expected->number_count)
        return vp_filter_blame(step->filter, vp_fail(VP_ERR_MISMATCH,
                                                     "%s there are %zu measured numbers, not %zu",
                                                     way_text(way, step->filter).text,
                                                     found->number_count, expected->number_count));
    if (alike == expected->number_count) return VP_OK;
    const vp_measured *own = &found->numbers[alike];
    return vp_filter_blame(own->filter,
                           vp_fail(VP_ERR_MISMATCH, "%s, '%s' is %s, not %s as in a plain run",
                                   way_text(way, own->filter).text, own->number.name,
                                   vp_number_text(own->number.value).text,
                                   vp_number_text(expected->numbers[alike].number.value).text));
}

static vp_status judge(const vp_trial_way *way, const vp_trial_step *step, const vp_outcome *found,
                       const vp_outcome *expected)
{
    const vp_filter *filter = step->filter;
    if (filter->members && !vp_has(filter, "type")) {
        if (vp_members_compare(found->image, expected->image, filter->members, step->tolerance) ==
            VP_OK)
            return judge_numbers(way, step, found, expected, 0);
        return vp_filter_blame(filter, vp_fail(VP_ERR_MISMATCH, "%s, %s as in a plain run",
                                               way_text(way, filter).text, vp_last_error()));
    }
    double peak = step->tolerance > 0 ? vp_samples_peak(expected->image) : 0;
    vp_mismatch mismatch = vp_samples_compare(
        found->image, expected->image, step->tolerance > 0 ? step->tolerance * peak : VP_SAME_BITS);
    if (mismatch.count == 0) return judge_numbers(way, step, found, expected, peak);
    vp_fail(VP_ERR_MISMATCH, "%s, %s as in a plain run; %zu of %zu samples differ, by up to %g",
            way_text(way, step->filter).text,
            vp_sample_text(found->image, expected->image, mismatch.first).text, mismatch.count,
            vp_sample_count(&step->filter->info), mismatch.largest);
    if (step->tolerance > 0)
        vp_fail(VP_ERR_MISMATCH, "%s, where the tolerance allows %g", vp_last_error(),
                step->tolerance * peak);
    return vp_filter_blame(step->filter, VP_ERR_MISMATCH);
}

static vp_status try_way(test *all, vp_trial_way way)
{
    way.opencl = all->plain.opencl;
    vp_outcome found = {0};
    vp_status status = vp_trial_run(&all->trial, &way, all->step->filter, NULL, &found);
    if (status == VP_OK)
        status = judge(&way, all->step, &found, &all->expected);
    else
        vp_fail(status, "%s: %s",
                way_text(&way, all->step->steered || vp_has(all->step->filter, "device")
                                   ? all->step->filter
                                   : NULL)
                    .text,
                vp_last_error());
    vp_outcome_free(&found);
    return status;
}

/* A device that is named again gets another context, so one is enough to split among. */
static vp_status try_device(test *all, const char *id)
{
    bool native = strcmp(id, "cpu") == 0;
    vp_trial_way ways[] = {{.threads = 2},
                           {.threads = 2, .in_blocks = true},
                           {.threads = 2, .squeeze = SLIDING_TILES},
                           {.threads = 2, .squeeze = SMALL_BOXES},
                           {.threads = 2},
                           {.threads = 1}};
    for (size_t i = 0; i < 4; i++) snprintf(ways[i].devices, sizeof ways[i].devices, "%s", id);
    snprintf(ways[4].devices, sizeof ways[4].devices, "%s,%s,%s", id, id, id);
    snprintf(ways[5].devices, sizeof ways[5].devices, "%s,cpu,%s", id, id);
    vp_status status = VP_OK;
    /* The CPU has run whole already, at each vector level. */
    for (size_t i = native; i < VP_COUNT(ways) - native && status == VP_OK; i++)
        status = try_way(all, ways[i]);
    return status;
}

static bool is_comparable(const vp_device_info *device)
{
    return device->is_exact && device->has_f64;
}

static const char *first_opencl(vp_context *context)
{
    const vp_device_info *device;
    for (size_t i = 1; (device = vp_context_device(context, i)); i++)
        if (is_comparable(device)) return device->id;
    return "opencl";
}

static void warn_of_gaps(vp_context *context, const vp_filter *filter)
{
    if (!vp_context_device(context, 1))
        vp_warn(filter, "not tested on OpenCL. %s", vp_context_device_advice(context));
    const vp_device_info *device;
    for (size_t i = 1; (device = vp_context_device(context, i)); i++)
        if (!is_comparable(device))
            vp_warn(filter, "not compared on %s, which lacks doubles or exact arithmetic",
                    device->id);
}

static vp_status run_plainly(test *all, const vp_trial_step *step)
{
    vp_outcome_free(&all->expected);
    all->expected = (vp_outcome){0};
    all->step = step;
    all->trial.watch.blank = PLAIN_BLANK;
    vp_status status = vp_trial_run(&all->trial, &all->plain, step->filter, NULL, &all->expected);
    all->trial.watch.blank = OTHER_BLANK;
    return status;
}

static vp_status try_every_way(test *all)
{
    vp_status status = VP_OK;
    for (size_t level = 0; level <= vp_machine_simd() && status == VP_OK; level++)
        status = try_way(all, levels[level]);
    const vp_device_info *device;
    for (size_t i = 0; status == VP_OK && (device = vp_context_device(all->trial.context, i)); i++)
        if (is_comparable(device)) status = try_device(all, device->id);
    return status;
}

/* Replaces the last step's mismatch by that of the first step to have one. That may show in
 * another way, since a step is cut differently when it is the last. */
static vp_status blame_earliest(test *all)
{
    char message[VP_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", vp_last_error());
    vp_status status = VP_OK;
    for (size_t i = 0; i + 1 < all->trial.count && status == VP_OK; i++) {
        status = run_plainly(all, &all->trial.steps[i]);
        if (status == VP_OK) status = try_every_way(all);
    }
    return status == VP_ERR_MISMATCH ? status : vp_fail(VP_ERR_MISMATCH, "%s", message);
}

static vp_status examine(test *all)
{
    vp_trial *trial = &all->trial;
    const vp_trial_step *last = &trial->steps[trial->count - 1];
    warn_of_gaps(trial->context, last->filter);
    all->plain.opencl = first_opencl(trial->context);
    vp_status status = run_plainly(all, last);
    for (size_t i = 0; i < trial->count && status == VP_OK; i++)
        status = vp_trial_probe(trial, &all->plain, trial->steps[i].filter);
    if (status != VP_OK) return status;
    status = try_every_way(all);
    return status == VP_ERR_MISMATCH ? blame_earliest(all) : status;
}

vp_status vp_test_filter(vp_filter *filter)
{
    if (!filter) return vp_fail_null();
    test all = {.plain = plain_way};
    vp_status status = vp_trial_start(&all.trial, filter);
    if (status == VP_OK) status = examine(&all);
    vp_outcome_free(&all.expected);
    vp_trial_end(&all.trial);
    return vp_pipeline_note(filter->pipeline, status);
}
