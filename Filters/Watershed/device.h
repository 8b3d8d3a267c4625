/* The cells on an OpenCL device, and the steps that maxima and watershed share there. */
#ifndef VP_FILTERS_WATERSHED_DEVICE_H
#define VP_FILTERS_WATERSHED_DEVICE_H

#include "terrain.h"

#include <voxpipe/opencl.h>

/* A kernel's parameters are `terrain`, `turn` and some of these, under their names in lower case.
 */
/* clang-format off */
typedef enum vp_buffer_name {
    VP_B_IMAGE, VP_B_MASK, VP_B_MARKERS, VP_B_OUT,
    VP_B_LEVELS, VP_B_SETS, VP_B_PASSES, VP_B_TARGETS, VP_B_NEWS, VP_B_LIST,
    VP_B_MARKS, VP_B_SEEN, VP_B_TILING, VP_B_TILES,
    VP_B_GROUNDS, VP_B_SUMMITS, VP_B_TOPS, VP_B_PEAKS,
    VP_B_COUNT
} vp_buffer_name;
/* clang-format on */
#define VP_WITH(name) (1U << VP_B_##name)

/* After a failure every call does nothing, so one look at `status` is enough. */
typedef struct vp_field {
    vp_job *job;
    vp_status status;
    const char *text;
    vp_terrain terrain;
    vp_scratch *plan, *buffers[VP_B_COUNT]; /* `plan` has a copy of the terrain */
    size_t level_bytes;
    uint32_t jumps, news[VP_NEWS_WORDS];
} vp_field;

/* Opens the image, the mask and the result, and the buffers from `levels` to `news`. */
void vp_field_open(vp_field *field, vp_job *job, const vp_terrain *terrain, int mask_input,
                   const char *text);
void vp_field_input(vp_field *field, vp_buffer_name name, int input, vp_samples *samples);
void vp_field_allocate(vp_field *field, vp_buffer_name name, size_t bytes);
void vp_field_write(vp_field *field, vp_buffer_name name, const void *from, size_t bytes);
void vp_field_read(vp_field *field, void *to, vp_buffer_name name, size_t bytes);
/* Sends the terrain, which has changed, and clears the news. */
void vp_field_start_batch(vp_field *field);

/* From now on the kernels visit only the cells that one has listed. Returns how many it has. */
uint32_t vp_field_take_list(vp_field *field);

/* With `group` 0 the device's usual one is taken. */
void vp_field_launch(vp_field *field, const char *kernel, unsigned buffers, uint32_t turn,
                     size_t items, size_t group);
/* With a work-item for each cell from the terrain's `first` to its `end`, or for each that is
 * listed. */
void vp_field_run(vp_field *field, const char *kernel, unsigned buffers, uint32_t turn);

/* Makes each cell's set the end of its chain, and returns whether any is a cell. It reads the news.
 */
bool vp_field_follow_links(vp_field *field);
/* Merges the cells, which have their first sets, until no basin is left. `hook` launches the
 * filter's part of a round. */
void vp_field_merge(vp_field *field, void (*hook)(vp_field *field));

#endif
