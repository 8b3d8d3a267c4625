/* Stacking files: pictures along z unless their times rise, and volumes along time. */
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/pipeline.h"
#include "IO/DICOM/dicom.h"
#include "IO/Series/series.h"
#include "IO/space.h"
#include "IO/workers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct stack {
    vp_source *files;
    size_t count;
    int axis;
    int64_t height;                /* of a picture; 0 for volumes */
    size_t awake_begin, awake_end; /* the files that may be keeping decoders */
} stack;

/* A file's decoders are kept for its next band of rows, unless too many would be. */
enum { MOST_AWAKE = 64 };

/* ---- Reading ---- */

typedef struct reading {
    const stack *self;
    const vp_view *pixels;
    vp_job *job; /* NULL while the files are shared among the threads */
    bool rests;
} reading;

static vp_status read_file(void *user, size_t item, int worker)
{
    (void)worker;
    const reading *run = user;
    int axis = run->self->axis;
    const vp_source *file = &run->self->files[(size_t)run->pixels->region.index[axis] + item];
    vp_view part = *run->pixels;
    part.data = (char *)part.data + (ptrdiff_t)item * part.stride_bytes[axis];
    part.region.index[axis] = 0;
    part.region.size[axis] = 1;
    vp_status status = vp_source_read(file, run->job, &part);
    if (run->rests) vp_source_rest(file);
    return vp_blame_file(status, "its slice", vp_source_path(file));
}

static void rest_outside(stack *self, size_t begin, size_t end)
{
    for (size_t i = self->awake_begin; i < self->awake_end; i++)
        if (i < begin || i >= end) vp_source_rest(&self->files[i]);
    self->awake_begin = begin;
    self->awake_end = end;
}

static vp_status read_stack(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels)
{
    (void)file;
    stack *self = reader;
    const vp_region *region = &pixels->region;
    size_t begin = (size_t)region->index[self->axis], count = (size_t)region->size[self->axis];
    rest_outside(self, begin, begin + count);
    bool whole_pictures = region->size[1] == self->height;
    size_t bytes = (size_t)vp_region_pixels(region) / count * (size_t)pixels->components *
                   vp_type_size(pixels->type);
    bool shared = count > 1 && bytes <= VP_MOST_SHARED_BYTES;
    reading run = {self, pixels, shared ? NULL : job, whole_pictures || count > MOST_AWAKE};
    return vp_io_parallel(shared ? job : NULL, count, read_file, &run);
}

static void free_stack(void *reader)
{
    stack *self = reader;
    for (size_t i = 0; i < self->count; i++) vp_source_free(&self->files[i]);
    free(self->files);
    free(self);
}

static const vp_format stack_format = {
    .name = "series", .read = read_stack, .free_reader = free_stack};

/* ---- Inspecting ---- */

static vp_status check_match(const vp_info *first, const vp_info *info, const char *first_path)
{
    if (memcmp(first->size, info->size, sizeof info->size) != 0)
        return vp_fail(VP_ERR_FORMAT, "it is %s pixels, but \"%s\" is %s",
                       vp_size_text(info->size).text, first_path, vp_size_text(first->size).text);
    if (first->type != info->type || first->components != info->components)
        return vp_fail(VP_ERR_FORMAT, "its pixels are %d of %s, but those of \"%s\" are %d of %s",
                       info->components, vp_type_name(info->type), first_path, first->components,
                       vp_type_name(first->type));
    if (info->size[3] > 1)
        return vp_fail(VP_ERR_UNSUPPORTED, "it has a time axis already, so it cannot be stacked");
    return VP_OK;
}

/* The axes along which a file has pixels of its own. */
static int own_axes(const vp_info *info)
{
    return info->size[2] > 1 ? 3 : 2;
}

static bool same_spacing(const vp_info *first, const vp_info *info)
{
    double factor = vp_unit_factor(info->unit, first->unit);
    for (int axis = 0; axis < own_axes(first); axis++)
        if (fabs(info->spacing[axis] * factor / first->spacing[axis] - 1) > 1e-3) return false;
    return true;
}

static bool same_direction(const vp_info *first, const vp_info *info)
{
    for (int i = 0; i < 9; i++)
        if (i % 3 < own_axes(first) && fabs(info->direction[i] - first->direction[i]) > 1e-3)
            return false;
    return true;
}

/* Slices that say where they lie give the step along z, if it leaves their plane and is even. */
static void follow_origins(vp_inspection *found, const stack *self, const double (*origins)[4])
{
    vp_info *info = &found->info, stepped = *info;
    double step[3], x[3], y[3], normal[3];
    for (int i = 0; i < 3; i++)
        step[i] = (origins[self->count - 1][i] - origins[0][i]) / (double)(self->count - 1);
    vp_axis_direction(info, 0, x);
    vp_axis_direction(info, 1, y);
    vp_cross(x, y, normal);
    if (!(fabs(vp_dot(step, normal)) > 1e-3 * info->spacing[0])) return;
    if (vp_set_axis(&stepped, 2, step) != VP_OK || vp_info_same_grid(info, &stepped)) return;
    for (size_t file = 1; file < self->count; file++) {
        for (int i = 0; i < 3; i++) {
            double due = origins[0][i] + (double)file * step[i];
            if (fabs(origins[file][i] - due) < 0.05 * stepped.spacing[2]) continue;
            vp_warn_once(
                found->warned,
                "the slices' origins are not evenly spaced at \"%s\", so only the first counts",
                vp_source_path(&self->files[file]));
            return;
        }
    }
    *info = stepped;
}

/* Pictures in one place whose times rise are time points. This then sets the step between them. */
static bool follow_times(vp_inspection *found, const stack *self, const double (*origins)[4])
{
    for (size_t file = 1; file < self->count; file++) {
        if (origins[file][3] <= origins[file - 1][3]) return false;
        for (int i = 0; i < 3; i++)
            if (fabs(origins[file][i] - origins[0][i]) > 1e-3 * found->info.spacing[0])
                return false;
    }
    double step = (origins[self->count - 1][3] - origins[0][3]) / (double)(self->count - 1);
    if (!isnormal(step)) return false;
    /* The stated step has no rounding noise. */
    if (fabs(step / found->info.spacing[3] - 1) > 1e-3) found->info.spacing[3] = step;
    for (size_t file = 1; file < self->count; file++) {
        if (fabs(origins[file][3] - origins[0][3] - (double)file * step) < 0.05 * step) continue;
        vp_warn_once(found->warned,
                     "the times are not evenly spaced at \"%s\"; the mean step is used",
                     vp_source_path(&self->files[file]));
        break;
    }
    return true;
}

static vp_status fail_other_set(void)
{
    return vp_fail(VP_ERR_ARGUMENT, "some of the files make up an OME-TIFF image, and others are "
                                    "no part of it; name one file of the image");
}

static vp_status inspect_later_files(stack *self, vp_inspection *found, double (*origins)[4])
{
    const char *odd = NULL, *turned = NULL, *first_path = vp_source_path(&self->files[0]);
    for (size_t i = 1; i < self->count; i++) {
        if (vp_pipeline_cancelled(found->inputs->pipeline)) return vp_fail_cancelled();
        vp_inspection own = {found->filter, found->warned, found->inputs};
        vp_status status = vp_source_inspect(&self->files[i], &own);
        if (status == VP_OK && own.is_spread) return fail_other_set();
        if (status == VP_OK) status = check_match(&found->info, &own.info, first_path);
        if (status != VP_OK)
            return vp_blame_file(status, "its slice", vp_source_path(&self->files[i]));
        if (!odd && !same_spacing(&found->info, &own.info)) odd = vp_source_path(&self->files[i]);
        if (!turned && !same_direction(&found->info, &own.info))
            turned = vp_source_path(&self->files[i]);
        for (int axis = 0; axis < 3; axis++)
            origins[i][axis] =
                own.info.origin[axis] * vp_unit_factor(own.info.unit, found->info.unit);
        origins[i][3] = own.info.origin[3];
        if (own.decoded_bytes > found->decoded_bytes) found->decoded_bytes = own.decoded_bytes;
        found->reads_any_rows &= own.reads_any_rows;
    }
    size_t repeats = found->warned ? atomic_load(&found->warned->repeats) : 0;
    if (repeats > 0)
        vp_warn_once(found->warned,
                     "%zu more such warning%s about the files of the series %s left out", repeats,
                     repeats > 1 ? "s" : "", repeats > 1 ? "are" : "is");
    if (odd)
        vp_warn_once(found->warned, "\"%s\" has another spacing than \"%s\", whose spacing is used",
                     odd, first_path);
    if (turned)
        vp_warn_once(found->warned,
                     "\"%s\" has another direction than \"%s\", whose direction is used", turned,
                     first_path);
    return VP_OK;
}

static vp_status inspect_stack(stack *self, vp_inspection *found)
{
    vp_info *info = &found->info;
    vp_metadata_add(found->metadata, "format", "%s", self->files[0].format->name);
    vp_metadata_add(found->metadata, "files", "%zu", self->count);
    vp_status status = vp_source_inspect(&self->files[0], found);
    if (status != VP_OK) return vp_blame_file(status, "its slice", vp_source_path(&self->files[0]));
    double(*origins)[4] = calloc(self->count, sizeof *origins);
    if (!origins) return vp_fail_memory();
    memcpy(origins[0], info->origin, sizeof *origins);
    status = inspect_later_files(self, found, origins);
    bool pictures = own_axes(info) == 2;
    bool timed =
        status == VP_OK && pictures && follow_times(found, self, (const double(*)[4])origins);
    self->axis = pictures && !timed ? 2 : 3;
    self->height = pictures ? info->size[1] : 0;
    info->size[self->axis] = (int64_t)self->count;
    if (status == VP_OK && self->axis == 2)
        follow_origins(found, self, (const double(*)[4])origins);
    free(origins);
    return status;
}

static bool is_input_from(const vp_inputs *inputs, size_t first, const char *path)
{
    for (size_t i = first; i < inputs->count; i++)
        if (strcmp(vp_inputs_path(inputs, i), path) == 0) return true;
    return false;
}

/* Each file of an OME-TIFF image stands for all of it, so only one is kept. */
static vp_status merge_set(const vp_inspection *found, const vp_source *files, size_t *count)
{
    if (files->format != &vp_format_tiff) return VP_OK;
    size_t known = found->inputs->count;
    vp_source first = *files;
    vp_inspection quiet = {found->filter, NULL, found->inputs};
    vp_status status = vp_source_inspect(&first, &quiet);
    vp_source_free(&first);
    if (status != VP_OK || !quiet.is_spread)
        return vp_blame_file(status, "its slice", vp_source_path(files));
    for (size_t i = 1; i < *count; i++)
        if (!is_input_from(found->inputs, known, vp_source_path(&files[i])))
            return fail_other_set();
    *count = 1;
    return VP_OK;
}

static vp_status open_files(const vp_listing *listing, const vp_inspection *found, vp_source *files,
                            size_t *count)
{
    for (size_t i = 0; i < listing->count; i++) {
        if (vp_pipeline_cancelled(found->inputs->pipeline)) return vp_fail_cancelled();
        errno = 0;
        const vp_status opened = vp_source_open(&files[i], found, listing->paths[i]);
        /* What the system has failed to read may well be a slice. */
        const bool is_fault = errno == EIO || errno == ESTALE || errno == EMFILE || errno == ENFILE;
        files[i].is_inaccessible = opened == VP_ERR_IO;
        if (opened != VP_OK && (is_fault || (opened != VP_ERR_FORMAT && opened != VP_ERR_IO)))
            return vp_blame_file(opened, "its file", listing->paths[i]);
    }
    vp_status status = vp_series_choose(listing, found, files, count);
    if (status == VP_OK && *count > 1) status = merge_set(found, files, count);
    if (status != VP_OK || files->format == &vp_format_dicom) return status;
    return vp_series_order(found, files, *count);
}

vp_status vp_series_inspect(const vp_listing *listing, vp_inspection *found, vp_source *whole)
{
    stack *self = calloc(1, sizeof *self);
    if (!self) return vp_fail_memory();
    self->files = calloc(listing->count + 1, sizeof *self->files);
    vp_status status =
        self->files ? open_files(listing, found, self->files, &self->count) : vp_fail_memory();
    if (status == VP_OK) *whole = self->files[0];
    if (status == VP_OK && self->count > 1 && whole->format != &vp_format_dicom) {
        whole->format = &stack_format;
        whole->reader = self;
        return inspect_stack(self, found);
    }
    if (status == VP_OK) {
        vp_metadata_add(found->metadata, "format", "%s", whole->format->name);
        status =
            self->count > 1
                ? vp_dicom_inspect_files(found, self->files, self->count, &whole->reader)
                : vp_blame_file(vp_source_inspect(whole, found), "its file", vp_source_path(whole));
    }
    free_stack(self);
    return status;
}
