/* What the skeletons share. Each is a filter whose descriptor is made from its user's functions,
 * and whose program is those functions, some #defines and a template. */
#ifndef VP_GPU_SKELETONS_SKELETON_H
#define VP_GPU_SKELETONS_SKELETON_H

#include "Core/checked.h"
#include "Core/geometry.h"
#include "GPU/Raw/raw.h"

#include <voxpipe/skeleton.h>

enum { VP_MOST_FUNCTIONS = 9, VP_MOST_SETTINGS = 32, VP_GROUP = 256 };

#define VP_SUM_TOLERANCE 1e-4

/* What a skeleton asks of a user's function. */
typedef struct vp_role {
    const char *source;
    int elements;      /* how many parameters the skeleton supplies */
    const char *shape; /* for messages, such as "R f(A element)" */
} vp_role;

typedef struct vp_user_function {
    const vp_source *source;
    const vp_c_function *is;
    int elements;
} vp_user_function;

typedef struct vp_skeleton {
    vp_filter_class descriptor;
    vp_parameter parameters[VP_MOST_SETTINGS + 1];
    vp_user_function functions[VP_MOST_FUNCTIONS];
    int count;
} vp_skeleton;

static inline const vp_skeleton *vp_skeleton_of(const vp_filter *filter)
{
    return filter->owned;
}

static inline const vp_user_function *vp_function_of(const vp_filter *filter, int index)
{
    return &vp_skeleton_of(filter)->functions[index];
}

static inline const vp_c_type *vp_element_of(const vp_user_function *function, int index)
{
    return &function->is->parameters[index].type;
}

/* ---- describe.c ---- */

/* Adds a filter like `model`, with the functions' further parameters. On failure it records why. */
vp_filter *vp_skeleton_new(vp_pipeline *pipeline, const vp_filter_class *model,
                           const vp_role roles[], int count);
vp_filter *vp_skeleton_after(vp_filter *input, const vp_filter_class *model, const vp_role roles[],
                             int count);

/* ---- elements.c ---- */

/* How many elements of that type each pixel gives. */
vp_status vp_element_lanes(const vp_c_type *type, const vp_info *info, int *lanes);
/* Makes `info` an image with `lanes` of them in each pixel. */
vp_status vp_element_describe(vp_filter *filter, const vp_c_type *type, int lanes, vp_info *info);
/* The values of an integer type, as far as a double holds each of them. */
void vp_element_range(const vp_c_type *type, double *least, double *most);
/* Whether any of its numbers is floating-point. */
bool vp_element_is_real(const vp_c_type *type);
bool vp_element_converts(const vp_c_type *to, const vp_c_type *from);
/* Requires `T f(T, T)`. */
vp_status vp_check_combiner(const vp_user_function *function);
/* Checks the images that the filter's functions take as pointers. */
vp_status vp_check_containers(const vp_filter *filter);

/* ---- glue.c ---- */

/* A program in the making. Start from {job}; a failure shows when a kernel is launched. */
typedef struct vp_glue {
    vp_job *job;
    vp_status status;
    vp_string text, parameters;
    const vp_source *source; /* `text`, from the first launch on */
    const vp_user_function *functions[VP_MOST_FUNCTIONS];
    int function_count, count;
    vp_argument extras[VP_MOST_PARAMETERS];
    char names[VP_MOST_PARAMETERS][8];
    bool contracts;
} vp_glue;

/* Adds a function of `owner`'s. `macro` then calls it with its elements, and supplies the rest. */
void vp_glue_function(vp_glue *glue, const char *macro, const vp_filter *owner, int index);
/* These define `macro`. A type belongs to a function that has been added, or to NULL if it is no
 * struct. In turn: the type's name; macro(bytes, i), which loads element i of pixels of `sample`
 * type; macro(bytes, i, value), which stores one; and macro(value), which converts. */
void vp_glue_type(vp_glue *glue, const char *macro, const vp_user_function *of,
                  const vp_c_type *type);
void vp_glue_load(vp_glue *glue, const char *macro, const vp_user_function *of,
                  const vp_c_type *type, vp_type sample);
void vp_glue_store(vp_glue *glue, const char *macro, const vp_user_function *of,
                   const vp_c_type *type);
void vp_glue_convert(vp_glue *glue, const char *macro, const vp_user_function *to_of,
                     const vp_c_type *to, const vp_user_function *from_of, const vp_c_type *from);
/* Adds a template, with the functions' further parameters in place of each ", VP_EXTRAS". */
void vp_glue_template(vp_glue *glue, const char *text);
/* The work-groups are VP_GROUP items along x, unless `rows` puts some along y. */
vp_status vp_glue_launch(vp_glue *glue, const char *kernel, const vp_argument arguments[],
                         const int64_t items[3], int rows);
/* Returns `status`. */
vp_status vp_glue_end(vp_glue *glue, vp_status status);

/* Where a region starts in a view's buffer, and the steps along y, z and time, in bytes. */
typedef struct vp_walk {
    int64_t steps[4];
} vp_walk;
vp_walk vp_walk_of(const vp_view *view, const vp_region *region);

/* ---- map.c ---- */

/* The elements that a kernel takes: an input's, or a map's results as they are computed. */
typedef struct vp_feed {
    vp_view views[2]; /* `data` is NULL for an absent one */
    vp_region whole;
    int lanes;
} vp_feed;

bool vp_is_map(const vp_filter *filter);
/* Defines VP_MAPPED(i) for the map, whose inputs are at the job's ports from `port` on. */
void vp_glue_map(vp_glue *glue, const vp_filter *map, int port, vp_feed *feed);
/* The shape of the longest parts of the job's region that are runs in the image and the buffers. */
void vp_feed_runs(const vp_job *job, const vp_feed *feed, const vp_view *out, int64_t shape[4]);
/* Launches the map template over the job's region. `out` is NULL if `target` takes its place. */
vp_status vp_map_launch(vp_glue *glue, const vp_feed *feed, const vp_view *out, vp_scratch *target);

#endif
