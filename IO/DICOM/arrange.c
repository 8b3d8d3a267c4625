/* Ordering the frames of a series by their positions, and finding the grid that they lie on. */
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/samples.h"
#include "Core/text.h"
#include "IO/DICOM/dicom.h"
#include "IO/space.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Positions are decimal text, often of few digits. Shares are of the distance between slices. */
static const double SAME_PLACE_MM = 1e-4, WARNED_SHARE = 0.02, REFUSED_SHARE = 0.1;

static vp_long_text place_text(const double position[3])
{
    vp_long_text out;
    vp_snprintf(out.text, sizeof out.text, "(%.6g, %.6g, %.6g)", position[0], position[1],
                position[2]);
    return out;
}

/* ---- What all frames must share ---- */

static const char *difference(const vp_dicom_frame *a, const vp_dicom_frame *b)
{
    if (a->file->components != b->file->components) return "other components";
    for (int i = 0; i < 6; i++)
        if (fabs(a->orientation[i] - b->orientation[i]) > 1e-3) return "another orientation";
    for (int i = 0; i < 2; i++)
        if (fabs(a->spacing[i] - b->spacing[i]) > 1e-3 * a->spacing[i]) return "another spacing";
    return NULL;
}

static vp_status check_alike(const vp_dicom_frame *frames, size_t count)
{
    const vp_dicom_file *first = frames[0].file;
    for (const vp_dicom_frame *frame = frames; frame < frames + count; frame++) {
        const vp_dicom_file *file = frame->file;
        if (file->columns != first->columns || file->rows != first->rows)
            return vp_fail(VP_ERR_FORMAT, "\"%s\" is %.0fx%.0f pixels, but \"%s\" is %.0fx%.0f",
                           file->path, (double)file->columns, (double)file->rows, first->path,
                           (double)first->columns, (double)first->rows);
        if (difference(frames, frame))
            return vp_fail(VP_ERR_FORMAT,
                           "the frames do not make one volume: one in \"%s\" has %s than the first "
                           "in \"%s\"",
                           file->path, difference(frames, frame), first->path);
        if (!frame->placed && frames[count - 1].file != first)
            return vp_fail(VP_ERR_FORMAT,
                           "\"%s\" has no position, so the slices cannot be ordered; read one file",
                           file->path);
    }
    return VP_OK;
}

/* The stored type if that will do, else the narrowest for every value that the bits could give. */
static vp_type choose_type(const vp_dicom_frame *frames, size_t count)
{
    bool stored = true, whole = true, fits_float = true;
    double least = 0, most = 0;
    for (const vp_dicom_frame *frame = frames; frame < frames + count; frame++) {
        vp_type type = frame->file->type;
        stored &= frame->slope == 1 && frame->intercept == 0 && type == frames[0].file->type;
        whole &= type < VP_F16 && frame->slope == floor(frame->slope) &&
                 frame->intercept == floor(frame->intercept);
        fits_float &= vp_type_fits_float(type);
        double range = ldexp(1, frame->file->bits_stored);
        double low = vp_is_signed_integer(type) ? -range / 2 : 0;
        for (int end = 0; end < 2; end++) {
            double value = frame->slope * (low + end * (range - 1)) + frame->intercept;
            least = fmin(least, value);
            most = fmax(most, value);
        }
    }
    if (stored) return frames[0].file->type;
    if (!whole) return fits_float ? VP_F32 : VP_F64;
    if (least >= INT16_MIN && most <= INT16_MAX) return VP_I16;
    if (least >= 0 && most <= UINT16_MAX) return VP_U16;
    return least >= INT32_MIN && most <= INT32_MAX ? VP_I32 : VP_F64;
}

static vp_status take_plane(const vp_dicom_frame *frame, vp_info *info)
{
    vp_status status = vp_set_axis(info, 0, frame->orientation);
    if (status == VP_OK) status = vp_set_axis(info, 1, frame->orientation + 3);
    if (status == VP_OK) vp_complete_axes(info, 2);
    if (status != VP_OK || !isfinite(info->direction[8]) || vp_shear(info) > 0.01)
        return vp_fail(VP_ERR_FORMAT,
                       "the ImageOrientationPatient of \"%s\" is not two axes at right angles",
                       frame->file->path);
    for (int axis = 0; axis < 3; axis++)
        info->spacing[axis] = frame->spacing[axis] != 0 ? fabs(frame->spacing[axis]) : 1;
    if (frame->spacing[0] > 0) info->unit = VP_UNIT_MM;
    return VP_OK;
}

/* ---- The order ---- */

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int by_depth(const void *a, const void *b)
{
    return compare(((const vp_dicom_frame *)a)->depth, ((const vp_dicom_frame *)b)->depth);
}

static int by_time(const void *a, const void *b)
{
    const vp_dicom_frame *first = a, *second = b;
    for (int i = 0; i < VP_DICOM_TIMES; i++)
        if (first->times[i] != second->times[i]) return compare(first->times[i], second->times[i]);
    if (first->file != second->file) return first->file < second->file ? -1 : 1;
    return compare((double)first->number, (double)second->number);
}

static size_t frames_in_place(const vp_dicom_frame *frames, size_t count)
{
    size_t same = 1;
    while (same < count && frames[same].depth - frames[0].depth < SAME_PLACE_MM) same++;
    return same;
}

/* Frames in one place are time points, of which each place must have as many. */
static vp_status sort_frames(vp_dicom_frame *frames, size_t count, vp_info *info)
{
    double normal[3];
    vp_axis_direction(info, 2, normal);
    for (size_t i = 0; i < count; i++) {
        frames[i].depth = vp_dot(frames[i].position, normal);
        if (!(fabs(frames[i].depth) < 1e12))
            return vp_fail(VP_ERR_FORMAT, "the position in \"%s\" is damaged",
                           frames[i].file->path);
    }
    qsort(frames, count, sizeof *frames, by_depth);
    size_t times = frames_in_place(frames, count);
    for (size_t at = 0; at < count; at += times) {
        size_t here = frames_in_place(frames + at, count - at);
        if (here != times)
            return vp_fail(VP_ERR_FORMAT,
                           "a slice is missing or repeated: the position %s of \"%s\" has %zu, but "
                           "%s of \"%s\" has %zu",
                           place_text(frames[at].position).text, frames[at].file->path, here,
                           place_text(frames[0].position).text, frames[0].file->path, times);
        qsort(frames + at, times, sizeof *frames, by_time);
    }
    vp_dicom_frame *by_place = reallocarray(NULL, count, sizeof *frames);
    if (!by_place) return vp_fail_memory();
    memcpy(by_place, frames, count * sizeof *frames);
    for (size_t i = 0; i < count; i++)
        frames[i % times * (count / times) + i / times] = by_place[i];
    free(by_place);
    info->size[2] = (int64_t)(count / times);
    info->size[3] = (int64_t)times;
    return VP_OK;
}

/* ---- The step between slices ---- */

static vp_status find_missing(const vp_dicom_frame *frames, size_t slices)
{
    double least = INFINITY;
    for (size_t z = 1; z < slices; z++) least = fmin(least, frames[z].depth - frames[z - 1].depth);
    for (size_t z = 1; z < slices; z++) {
        const vp_dicom_frame *before = &frames[z - 1], *after = &frames[z];
        double steps = (after->depth - before->depth) / least, lost[3];
        if (steps < 1.5) continue;
        if (fabs(steps - round(steps)) > 2 * REFUSED_SHARE) break;
        for (int i = 0; i < 3; i++)
            lost[i] =
                before->position[i] + (after->position[i] - before->position[i]) / round(steps);
        return vp_fail(
            VP_ERR_FORMAT,
            "a slice is missing at %s: slices are %.6g apart, but \"%s\" at %s is followed "
            "by \"%s\" at %s",
            place_text(lost).text, least, before->file->path, place_text(before->position).text,
            after->file->path, place_text(after->position).text);
    }
    return VP_OK;
}

/* With a tilted gantry the step is not along the normal, and so becomes a shear. */
static vp_status take_step(const vp_dicom_frame *frames, size_t count, vp_inspection *found)
{
    vp_info *info = &found->info;
    size_t slices = (size_t)info->size[2], worst = 0;
    memcpy(info->origin, frames[0].position, sizeof frames[0].position);
    double step[3] = {0}, most = 0;
    for (int i = 0; i < 3 && slices > 1; i++)
        step[i] = (frames[slices - 1].position[i] - info->origin[i]) / (double)(slices - 1);
    vp_status status = find_missing(frames, slices);
    if (status == VP_OK && slices > 1) status = vp_set_axis(info, 2, step);
    if (status != VP_OK) return status;
    for (size_t at = 0; at < count; at++) {
        double off[3];
        for (int i = 0; i < 3; i++)
            off[i] = frames[at].position[i] - info->origin[i] - (double)(at % slices) * step[i];
        if (sqrt(vp_dot(off, off)) <= most) continue;
        most = sqrt(vp_dot(off, off));
        worst = at;
    }
    if (!(most <= REFUSED_SHARE * info->spacing[2]))
        return vp_fail(VP_ERR_FORMAT,
                       "the slices are not evenly spaced: \"%s\" at %s is %.3g from its place in a "
                       "grid with steps of %.6g",
                       frames[worst].file->path, place_text(frames[worst].position).text, most,
                       info->spacing[2]);
    if (most > WARNED_SHARE * info->spacing[2])
        vp_warn_once(found->warned, "\"%s\" is %.3g from its place among evenly spaced slices",
                     frames[worst].file->path, most);
    return VP_OK;
}

static void take_time_step(const vp_dicom_frame *frames, vp_inspection *found)
{
    vp_info *info = &found->info;
    const double *first = frames[0].times,
                 *last = frames[info->size[2] * (info->size[3] - 1)].times;
    double seconds = (last[VP_DICOM_TRIGGER_MS] - first[VP_DICOM_TRIGGER_MS]) / 1000;
    if (!(seconds > 0))
        seconds = last[VP_DICOM_ACQUIRED_SECONDS] - first[VP_DICOM_ACQUIRED_SECONDS];
    if (isnormal(seconds) && seconds > 0) info->spacing[3] = seconds / (double)(info->size[3] - 1);
    if (first[VP_DICOM_TEMPORAL_INDEX] == last[VP_DICOM_TEMPORAL_INDEX] &&
        first[VP_DICOM_TRIGGER_MS] == last[VP_DICOM_TRIGGER_MS])
        vp_warn_once(
            found->warned,
            "\"%s\": each position of the series has %.0f frames, such as echoes or repeated "
            "scans; they become time points",
            frames[0].file->path, (double)info->size[3]);
}

static void warn_of_omissions(const vp_dicom_frame *frames, size_t count, vp_warnings *warned)
{
    if (frames[0].spacing[0] == 0)
        vp_warn_once(warned, "\"%s\" has no valid PixelSpacing, so 1 is used; give `spacing`",
                     frames[0].file->path);
    const vp_dicom_frame *with = NULL, *without = NULL;
    for (size_t i = count; i-- > 0;) *(frames[i].rescaled ? &with : &without) = &frames[i];
    if (with && without)
        vp_warn_once(warned,
                     "\"%s\" has a rescale slope or intercept, but \"%s\" has none and is read as "
                     "stored, so their values may not be comparable",
                     with->file->path, without->file->path);
}

vp_status vp_dicom_arrange(vp_dicom_frame *frames, size_t count, vp_inspection *found)
{
    const vp_dicom_file *first = frames[0].file;
    vp_info *info = &found->info;
    *info = vp_info_make(choose_type(frames, count), first->columns, first->rows, 1);
    info->components = first->components;
    vp_status status = check_alike(frames, count);
    if (status == VP_OK) status = take_plane(frames, info);
    if (status == VP_OK) status = sort_frames(frames, count, info);
    if (status == VP_OK) status = take_step(frames, count, found);
    if (status != VP_OK) return status;
    if (info->size[3] > 1) take_time_step(frames, found);
    warn_of_omissions(frames, count, found->warned);
    if (first->mosaic)
        vp_warn_once(found->warned,
                     "\"%s\" is a mosaic of slices, and is read as the picture that it is",
                     first->path);
    if (first->has_table)
        vp_warn_once(found->warned,
                     "\"%s\": the values are read as stored, without its modality table",
                     first->path);
    return vp_info_check(info) == VP_OK ? VP_OK : VP_ERR_FORMAT;
}
