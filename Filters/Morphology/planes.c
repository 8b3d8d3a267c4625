/* Writes the program that takes a large image through one small shape on a device; see planes.cl.
 */
#include "stage.h"

#include "Core/checked.h"
#include "Core/job.h"
#include "Core/text.h"
#include "morphology_planes_text.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>

enum {
    GROUP = 256,
    LEAST_SAMPLES = 1 << 21, /* fewer would not repay a program of their own */
    MOST_LOCAL_BYTES = 30 << 10,
    MOST_RESULT_BYTES = 4 * 96, /* in a work-item's registers */
    MOST_CELLS_READ = 1600,     /* by a work-item, in a plane: the program's length */
    MOST_BOX_RADIUS = 4,        /* a larger box is quicker an axis at a time */
    LONGEST_ROW = 1 << 23,      /* so that a tile's places fit an int */
    ENOUGH_GROUPS = 1024,
    LONGEST_RUN = 1024
};

typedef struct tile {
    int width, rows; /* in samples; a work-item has the rows */
} tile;

static int height_of(tile shape)
{
    return GROUP / shape.width * shape.rows;
}

/* It has no rows if the stage is better left to morphology.cl. */
static tile choose_tile(const vp_stage_plan *stage, const vp_info *input)
{
    const int *radius = stage->radius;
    const int64_t *size = input->size, row = size[0] * input->components,
                  word_bytes = vp_most(4, (int64_t)vp_type_size(input->type));
    tile shape = {32, 4};
    if ((double)row * (double)size[1] * (double)size[2] * (double)size[3] < LEAST_SAMPLES ||
        row > LONGEST_ROW)
        return (tile){0};
    for (int axis = 0; axis < 3 && vp_stage_is_separated(stage); axis++)
        if (radius[axis] > MOST_BOX_RADIUS) return (tile){0};
    while (shape.width > 4 && shape.width >= 2 * row) shape.width /= 2;
    while (shape.rows > 1 && shape.rows >= 2 * size[1]) shape.rows /= 2;
    while (shape.width < GROUP && height_of(shape) >= 2 * size[1]) shape.width *= 2;
    for (; shape.rows > 0; shape.rows /= 2) {
        const double cells = (shape.width + 2.0 * radius[0] * input->components) *
                             (height_of(shape) + 2.0 * radius[1]);
        if (cells * (double)word_bytes <= MOST_LOCAL_BYTES &&
            (2 * (int64_t)radius[2] + 1) * shape.rows * word_bytes <= MOST_RESULT_BYTES &&
            (2.0 * radius[0] + 1) * (shape.rows + 2.0 * radius[1]) <= MOST_CELLS_READ)
            break;
    }
    return shape;
}

/* Widens an extremum along one row of the plane, and hands it to each chord on the way. `reaches`
 * has each layer's, from dy = 0 on, and then a layer of -1. */
static void add_row(vp_string *text, const int radius[3], const int *reaches, int rows, int row)
{
    int reached = 0;
    vp_string_add(text, "run = AT(%d, 0);\n", row);
    for (int dx = 0; dx <= radius[0]; dx++) {
        for (int k = 0; k < rows; k++) {
            const int dy = abs(row - radius[1] - k);
            for (int dz = 0; dz <= radius[2] && dy <= radius[1]; dz++) {
                const int chord = dz * (radius[1] + 1) + dy;
                if (reaches[chord] != dx || reaches[chord + radius[1] + 1] == dx) continue;
                for (; reached < dx; reached++)
                    vp_string_add(text, "run = max(max(run, AT(%d, %d)), AT(%d, %d));\n", row,
                                  -reached - 1, row, reached + 1);
                vp_string_add(text, "layers[%d][%d] = max(layers[%d][%d], run);\n", dz, k, dz, k);
            }
        }
    }
}

/* The caller frees it. NULL without memory. */
static char *program_for(const vp_stage_plan *stage, int components, tile shape)
{
    const int *radius = stage->radius, across = radius[1] + 1, count = across * (radius[2] + 2);
    int *reaches = calloc((size_t)count, sizeof *reaches);
    if (!reaches) return NULL;
    for (int i = 0; i < count; i++)
        reaches[i] = i < count - across ? vp_stage_reach(stage, 0, 0, i % across, i / across) : -1;
    vp_string text = {0};
    vp_string_add(&text,
                  "#define RADIUS_X %d\n#define RADIUS_Y %d\n#define RADIUS_Z %d\n"
                  "#define COMPONENTS %d\n#define GROUP_X %d\n#define GROUP_Y %d\n#define ROWS %d\n"
                  "%s\nVP_INLINE void dilate_plane(__local const WORD *cells, "
                  "WORD layers[RADIUS_Z + 1][ROWS])\n{\nWORD run;\n",
                  radius[0], radius[1], radius[2], components, shape.width, GROUP / shape.width,
                  shape.rows, vp_morphology_planes_text);
    for (int row = 0; row < shape.rows + 2 * radius[1]; row++)
        add_row(&text, radius, reaches, shape.rows, row);
    vp_string_add(&text, "}\n");
    free(reaches);
    if (!text.failed) return text.text;
    free(text.text);
    return NULL;
}

vp_status vp_stage_by_planes(vp_job *job, const vp_stage_plan *stage, const vp_region *region,
                             bool *suits)
{
    const vp_info *input = vp_filter_input_info(job->filter, 0);
    const tile shape = choose_tile(stage, input);
    *suits = shape.rows > 0;
    if (!*suits) return VP_OK;
    char *text = program_for(stage, input->components, shape);
    if (!text) return vp_fail_memory();
    const int64_t *size = region->size,
                  across = vp_divide_up(size[0] * input->components, shape.width),
                  down = vp_divide_up(size[1], height_of(shape));
    /* Each run loads the planes at its ends again. */
    int64_t runs = vp_least(vp_divide_up(ENOUGH_GROUPS, across * down * size[3]),
                            vp_divide_up(size[2], 2 * (int64_t)stage->radius[2] + 1));
    const int64_t run = vp_least(vp_divide_up(size[2], runs), LONGEST_RUN);
    runs = vp_divide_up(size[2], run);
    const int32_t shift[4] = {vp_stage_shift(stage, 0), vp_stage_shift(stage, 1),
                              vp_stage_shift(stage, 2)};
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_DATA("shift", shift, sizeof shift),
                                     VP_BIND_INTEGER("run", run),
                                     VP_BIND_INTEGER("runs", runs),
                                     VP_BIND_INTEGER("erodes", stage->erodes),
                                     {0}};
    const size_t group[2] = {(size_t)shape.width, (size_t)(GROUP / shape.width)};
    vp_status status = vp_run_opencl(
        job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(text), .arguments = arguments,
                                 .items = {(size_t)across * group[0], (size_t)down * group[1],
                                           (size_t)(runs * size[3])},
                                 .group = {group[0], group[1]}});
    free(text);
    return status;
}
