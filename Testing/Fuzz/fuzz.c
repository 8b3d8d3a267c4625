/* Reading a fuzzer's input as a file, in the current folder. */
#include "Testing/Fuzz/fuzz.h"

#include "Core/Files/path.h"
#include "Core/geometry.h"
#include "IO/source.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20 };

const vp_format *const vp_formats[] = {&vp_format_dicom,
                                       &vp_format_tiff,
                                       &vp_format_png,
                                       &vp_format_nifti,
                                       &vp_format_nrrd,
                                       &vp_format_meta,
                                       NULL};

/* The linker puts this in the place of vp_path_beside(), so that a data file which the fuzzer has
 * invented lies in the current folder. */
char *confined_path(const char *path, const char *name) __asm__("__wrap_vp_path_beside");
char *confined_path(const char *path, const char *name)
{
    (void)path;
    return strdup(vp_path_name(name));
}

/* The caller frees the view's data, which is NULL if the read failed. */
static vp_view read_region(const vp_source *source, const vp_info *info, const vp_region *region)
{
    void *data = calloc((size_t)vp_region_pixels(region), vp_info_pixel_bytes(info));
    vp_view view = vp_view_packed(data, region, info->type, info->components);
    if (data && vp_source_read(source, NULL, &view) == VP_OK) return view;
    free(data);
    return (vp_view){0};
}

static void read_pixels(const vp_source *source, const vp_info *info)
{
    vp_region whole = vp_info_region(info), part;
    if ((size_t)vp_region_pixels(&whole) > MOST_BYTES / vp_info_pixel_bytes(info)) return;
    for (int axis = 0; axis < 4; axis++) {
        part.index[axis] = info->size[axis] / 3;
        part.size[axis] = (info->size[axis] + 1) / 2;
    }
    vp_view some = read_region(source, info, &part), all = read_region(source, info, &whole);
    require(some.data || !all.data, "a region of a sound file can be read");
    for (int64_t row = 0; all.data && row < part.size[1] * part.size[2] * part.size[3]; row++) {
        vp_region line =
            vp_region_tile(&part, (const int64_t[]){part.size[0], 1, 1, 1}, (size_t)row);
        const int64_t *at = line.index;
        require(memcmp(vp_view_at(&some, at[0], at[1], at[2], at[3]),
                       vp_view_at(&all, at[0], at[1], at[2], at[3]),
                       (size_t)part.size[0] * vp_info_pixel_bytes(info)) == 0,
                "a region has the pixels of the whole");
    }
    free(some.data);
    free(all.data);
}

void read_as(const vp_format *format, const void *data, size_t bytes)
{
    save_input(data, bytes);
    vp_inputs inputs = {0};
    vp_metadata metadata = {0};
    vp_inspection found = {.inputs = &inputs, .metadata = &metadata};
    vp_source source = {0};
    if (vp_source_open(&source, &found, "input") == VP_OK && source.format == format) {
        vp_fail(VP_OK, "%s", "");
        if (vp_source_inspect(&source, &found) == VP_OK)
            read_pixels(&source, &found.info);
        else
            require(vp_last_error()[0], "a refusal has a reason");
    }
    vp_source_free(&source);
    vp_metadata_free(&metadata);
    vp_inputs_free(&inputs);
}
