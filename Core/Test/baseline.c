/* vp_test_baseline(): compares a filter's result with an image file. */
#include "Core/Test/samples.h"
#include "Core/builtin.h"
#include "Core/pipeline.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <voxpipe/test.h>

/* The caller releases *image, after a failure too. */
static vp_status fetch(vp_filter *filter, vp_image **image)
{
    vp_info info = vp_info_make(VP_U8, 1, 1, 1);
    vp_status status = vp_update_info(filter, &info);
    if (status != VP_OK) return status;
    *image = vp_image_new(&info);
    return *image ? vp_output_into(filter, *image) : VP_ERR_MEMORY;
}

/* By name, since Core does not know the filters of IO. */
static vp_filter *file_step(vp_pipeline *files, const char *name, const char *path)
{
    vp_filter *step = vp_builtin_new(files, name);
    vp_set(step, "path", path);
    return step;
}

static vp_status write_difference(vp_pipeline *files, const vp_image *found,
                                  const vp_image *expected, const char *path)
{
    vp_info info = found->info;
    info.type = VP_F32;
    vp_image *image = vp_image_new(&info);
    float *distances = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    size_t count = distances ? vp_sample_count(&info) : 0;
    for (size_t i = 0; i < count; i++)
        distances[i] =
            (float)vp_value_distance(vp_sample_value(found, i), vp_sample_value(expected, i));
    vp_status status = distances ? vp_image_unmap(image) : VP_ERR_MEMORY;
    vp_filter *write = file_step(files, "write", path);
    vp_set_input(write, "input", vp_input(files, image));
    if (status == VP_OK) status = vp_update(write);
    if (status == VP_ERR_UNSUPPORTED) {
        for (size_t i = 0; i < count; i++) distances[i] = ceilf(distances[i]);
        vp_image_modified(image);
        vp_set(write, "type", "u8");
        status = vp_update(write);
    }
    vp_image_release(image);
    return status;
}

static vp_status judge(vp_pipeline *files, const vp_image *found, const vp_image *expected,
                       const char *baseline, double tolerance, const char *difference)
{
    const vp_info *own = &found->info, *other = &expected->info;
    if (memcmp(own->size, other->size, sizeof own->size) != 0 ||
        own->components != other->components)
        return vp_fail(VP_ERR_MISMATCH,
                       "its result is %s pixels of %d, but the baseline \"%s\" is %s of %d",
                       vp_size_text(own->size).text, own->components, baseline,
                       vp_size_text(other->size).text, other->components);
    vp_mismatch mismatch = vp_samples_compare(found, expected, tolerance);
    if (mismatch.count == 0) return VP_OK;

    char note[VP_MESSAGE_BYTES / 2] = "";
    if (difference && write_difference(files, found, expected, difference) == VP_OK)
        snprintf(note, sizeof note, "; see \"%s\"", difference);
    else if (difference)
        snprintf(note, sizeof note, "; there is no difference image: %s", vp_last_error());
    return vp_fail(VP_ERR_MISMATCH,
                   "%s as in the baseline \"%s\"; %zu of %zu samples differ by more than %g, and "
                   "by up to %g%s",
                   vp_sample_text(found, expected, mismatch.first).text, baseline, mismatch.count,
                   vp_sample_count(own), tolerance, mismatch.largest, note);
}

static vp_status check_arguments(const char *baseline, double tolerance, const char *difference)
{
    if (!baseline) return vp_fail(VP_ERR_ARGUMENT, "the baseline's path is NULL");
    if (!(tolerance >= 0))
        return vp_fail(VP_ERR_ARGUMENT, "the tolerance must be at least 0, not %g", tolerance);
    struct stat one, other;
    if (difference && stat(baseline, &one) == 0 && stat(difference, &other) == 0 &&
        one.st_dev == other.st_dev && one.st_ino == other.st_ino)
        return vp_fail(VP_ERR_ARGUMENT, "the difference image would replace the baseline \"%s\"",
                       baseline);
    return VP_OK;
}

vp_status vp_test_baseline(vp_filter *filter, const char *baseline, double tolerance,
                           const char *difference)
{
    if (!filter) return vp_fail_null();
    vp_pipeline *files = vp_pipeline_new(filter->pipeline->context);
    vp_image *found = NULL, *expected = NULL;
    vp_status status = files ? check_arguments(baseline, tolerance, difference) : VP_ERR_MEMORY;
    if (status == VP_OK) status = fetch(filter, &found);
    if (status == VP_OK) status = fetch(file_step(files, "read", baseline), &expected);
    if (status == VP_OK)
        status =
            vp_filter_blame(filter, judge(files, found, expected, baseline, tolerance, difference));
    vp_image_release(found);
    vp_image_release(expected);
    vp_pipeline_free(files);
    return vp_pipeline_note(filter->pipeline, status);
}
