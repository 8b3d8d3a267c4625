/* Puts any rows of an image in their places in a file. */
#include "IO/places.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/samples.h"
#include "IO/workers.h"

#include <stdlib.h>

enum { RUN_BYTES = 1 << 20 };

/* `run` is packed, and within one slice. `gathered` is NULL if it is stored as it lies. */
static vp_status write_run(const vp_places *places, const vp_info *info, const vp_file *file,
                           const char *run, uint64_t first, size_t count, void *gathered)
{
    const size_t pixel_bytes = vp_info_pixel_bytes(info), sample_bytes = vp_type_size(info->type);
    const size_t planes = places->plane_pixels ? (size_t)info->components : 1,
                 bytes = pixel_bytes / planes;
    const uint64_t within = places->plane_pixels ? first % places->plane_pixels : 0;
    vp_status status = VP_OK;
    for (size_t plane = 0; plane < planes && status == VP_OK; plane++) {
        if (gathered)
            vp_samples_copy(gathered, (ptrdiff_t)bytes, run + plane * bytes, (ptrdiff_t)pixel_bytes,
                            bytes, count);
        if (places->swaps) vp_samples_swap(gathered, sample_bytes, count * bytes / sample_bytes);
        const uint64_t place = (first - within) * planes + plane * places->plane_pixels + within;
        status = vp_file_write(file, places->offset + place * bytes, gathered ? gathered : run,
                               count * bytes);
    }
    return status;
}

vp_status vp_places_write(const vp_places *places, const vp_info *info, const vp_file *file,
                          vp_job *job, const vp_view *pixels)
{
    const vp_region whole = vp_info_region(info), *region = &pixels->region;
    const int64_t pixel_bytes = (int64_t)vp_info_pixel_bytes(info);
    const bool has_gaps = pixels->stride_bytes[1] != info->size[0] * pixel_bytes;
    int64_t shape[4];
    vp_region_run_shape(
        region, vp_least(RUN_BYTES / pixel_bytes, info->size[0] * (has_gaps ? 1 : info->size[1])),
        shape);
    shape[2] = shape[3] = 1;
    const bool gathers = places->swaps || (places->plane_pixels && info->components > 1);
    void *gathered = gathers ? malloc(RUN_BYTES) : NULL;
    vp_status status = gathers && !gathered ? vp_fail_memory() : VP_OK;
    const size_t count = vp_region_tile_count(region, shape);
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        const vp_region run = vp_region_tile(region, shape, i);
        const int64_t *at = run.index;
        status = write_run(places, info, file, vp_view_at(pixels, at[0], at[1], at[2], at[3]),
                           (uint64_t)vp_region_offset(&whole, at), (size_t)vp_region_pixels(&run),
                           gathered);
        if (status == VP_OK) status = vp_io_progress(job, (double)(i + 1) / (double)count);
    }
    free(gathered);
    return status;
}
