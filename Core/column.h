/* A column: tiles that follow one another along an axis.
 *
 * Each image that they need has a window, which slides along with them. A step makes only what its
 * window does not hold yet, so a halo is read, uploaded and stored once and not for each tile. */
#ifndef VP_CORE_COLUMN_H
#define VP_CORE_COLUMN_H

#include "Core/geometry.h"
#include "Core/plan.h"

typedef struct vp_window {
    vp_step *step;   /* NULL if the column has no use for it */
    bool stepped;    /* it shows the image of the step's last pass, and not its result */
    vp_region span;  /* all that the column needs */
    vp_image *whole; /* the image that it is a part of, if that exists apart from the column */
    bool stored;     /* it is not inside a fused chain, nor a scan's */

    bool is_picked; /* a reader needs a part of it that is not the tile's own, with a halo */

    bool on_host, on_device;
    double share;       /* the most of it that one device holds */
    bool ahead, behind; /* those stages use it */
    vp_team *sent_to;   /* who gets its pixels ahead of the computing, or NULL */

    /* Along the axis: the most that one tile needs, and the most that a later tile adds. */
    int64_t longest, stride;
    bool overlaps; /* a tile needs pixels that one before it did */
} vp_window;

/* What one tile needs of a window, and how much of that is new. */
typedef struct vp_cut {
    vp_range needed, fresh;
} vp_cut;

typedef struct vp_column {
    vp_plan *plan;
    vp_region region; /* in the sweep's frame */
    int axis;
    int64_t depth; /* of a tile */
    bool reads_ahead, writes_behind;

    /* From vp_column_survey(). There are two windows for each place in the pipeline. */
    vp_window *windows;
    vp_cut *cuts; /* for each window, for VP_RELAY_TILES tiles in turn */
    size_t window_count, tiles;
} vp_column;

static inline vp_cut *vp_column_cut(const vp_column *column, size_t tile, const vp_window *window)
{
    return &column->cuts[tile % VP_RELAY_TILES * column->window_count +
                         (size_t)(window - column->windows)];
}

static inline vp_window *vp_column_window(const vp_column *column, const vp_step *step)
{
    return &column->windows[2 * step->filter->place];
}

/* The window through which a step sees an input; NULL if that is not connected. */
vp_window *vp_column_input(const vp_column *column, const vp_step *step, int input);
vp_region vp_step_placed(const vp_step *step); /* its region in the sweep's frame */
vp_stage vp_step_stage(const vp_step *step);

/* Free it even if this fails. It can then stand for one column after another. */
vp_status vp_column_init(vp_column *column, vp_plan *plan);
void vp_column_free(vp_column *column);

/* Marks the steps that take part, and describes the windows. They cannot slide if the requests do
 * not move forwards with the tiles, or are not runs in memory. */
vp_status vp_column_survey(vp_column *column, bool *slides);
/* Works out a tile's cuts, from those of the one before. */
vp_status vp_column_advance(const vp_column *column, size_t tile, bool *slides);

/* column_budget.c */
double vp_window_bytes(const vp_column *column, const vp_window *window, int64_t length);
double vp_window_host_bytes(const vp_column *column, const vp_window *window);
vp_load vp_column_need(const vp_column *column);

/* tiles.c: runs a column that has been surveyed. */
vp_status vp_column_run(vp_column *column);

/* How a sweep cuts its region. */
typedef struct vp_tiling {
    int64_t column[4];
    int axis;
    int64_t depth;
    bool reads_ahead, writes_behind;

    vp_load need;
    bool fits;
    double repeats;     /* how many times the work that it would be without halos */
    vp_load to_slide;   /* for boxes that repeat much: budgets that would let tiles slide, or 0 */
    double for_a_slice; /* for slabs that are over the budget: one that holds a slice, or 0 */
} vp_tiling;

/* tiling.c: the way that fits the budgets and repeats the least work. */
vp_status vp_tiling_choose(vp_column *scratch, const vp_region *region, vp_tiling *tiling);
/* explain.c: adds a sentence if the tiling is slow for want of memory. */
void vp_tiling_advise(const vp_tiling *tiling, vp_string *text);

static inline void vp_column_place(vp_column *column, const vp_tiling *tiling,
                                   const vp_region *region)
{
    column->region = *region;
    column->axis = tiling->axis;
    column->depth = tiling->depth;
    column->reads_ahead = tiling->reads_ahead;
    column->writes_behind = tiling->writes_behind;
}

#endif
