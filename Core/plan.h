/* One update's plan: which filters run, on what regions and where. It lasts for that update. */
#ifndef VP_CORE_PLAN_H
#define VP_CORE_PLAN_H

#include "Core/pipeline.h"
#include "Core/relay.h"
#include "Core/team.h"

/* An image that stands for `region` of a larger one. */
typedef struct vp_piece {
    vp_image *image;
    vp_region region;
} vp_piece;

/* A region of the larger image, in the coordinates of the piece's. */
static inline vp_region vp_piece_within(const vp_piece *piece, const vp_region *region)
{
    vp_region within = *region;
    for (int axis = 0; axis < 4; axis++) within.index[axis] -= piece->region.index[axis];
    return within;
}

struct vp_totals {
    int sums, maxima, components;
    int64_t times, block_cells;
    /* Each is a value and the rounding error that it has not taken up. A time point has
     * [slot][component] of its finished blocks, the same of the next, and that one's count of
     * cells. */
    double (*values)[2];
    /* Among ranks, cells wait here for those of the ranks before: runs of a time, a count of
     * cells, and their slots. */
    bool defers;
    double *deferred;
    size_t deferred_count, deferred_capacity;
};

/* Bytes. The devices count as one, with the room of the tightest. */
typedef struct vp_load {
    double host, device, buffer; /* `buffer` is the largest single one on a device */
} vp_load;

typedef struct vp_step {
    vp_filter *filter;
    bool wanted; /* someone needs `region` of its image */
    bool runs;
    bool is_in_stage; /* the stage's transform depends on it */
    bool keeps;       /* its result outlasts the update, for one of the next two reasons */
    bool must_keep;
    bool keeps_if_room; /* not if the update has to be tiled */
    int readers;        /* the running steps that have yet to read its result */
    vp_region region;
    int reach[3]; /* the largest radius with which its result is read */
    vp_team *team;
    /* `auto` places all such steps together. Without `auto`, they are those that it learns from. */
    bool is_weighed;
    /* A chain of fused steps runs as one, when its last step's turn comes. */
    struct vp_step *fused_after, *fused_before;
    double share; /* of the update's work, for the progress report */

    /* Where it has got to, if it is a chain's first. `kind` is VP_PASS_DONE before and after. */
    int pass;
    vp_pass_kind kind;
    vp_piece stepped; /* the latest VP_PASS_STEP's image, which replaces the first input */
    vp_totals totals;

    vp_piece out;     /* what the present pass is making */
    bool waits;       /* a writer that has seen its input, and has yet to finish */
    bool has_claimed; /* the plan's `claims` know of it */

    /* For tiling, and for estimating memory. */
    /* Steps with one root lie in one frame, in which their first pixel is at `shift`. */
    const struct vp_step *root;
    int64_t shift[4];
    bool whole;               /* its result must exist all at once */
    bool in_slices, in_bands; /* how its result is cut, as cuts.c describes; it may be both */
    bool is_banded;           /* some reader takes it in bands, even if it is whole */
    bool in_slabs;            /* each of its slices needs some rows of all of an input's */
    bool ready;               /* any region of its result can be had */
    bool drives;              /* the present sweep is one of its passes */
    bool in_tile;             /* it runs in the present column, to make `tile` of its result */
    vp_region tile;
    vp_piece window, stepped_window; /* in a column, these stand for its result and for `stepped` */
    const struct vp_step *last_reader; /* the last step that is `in_tile` of that reader's chain */
    vp_load held;

    /* Among ranks; see ranks.h. A divided step's `region` is `portion` in all passes but its last,
     * which makes what this rank's readers want. */
    bool is_divided;
    bool is_idle;      /* the image is too thin for this rank, and `portion` is another's */
    bool awaits_ranks; /* it has made this rank's part of its present pass */
    vp_region portion, last_region;

    /* For the search that orders the steps. */
    bool ordered;
    int stages_done;
    vp_filter *reached_from;
} vp_step;

/* When writers and measuring steps run. */
typedef enum vp_sink_rule {
    VP_SINKS_IF_STALE,
    VP_SINKS_NEVER,
    VP_SINKS_REHEARSE /* always, but a writer only fetches its input */
} vp_sink_rule;

typedef struct vp_plan {
    vp_pipeline *pipeline;
    vp_step *steps;  /* by the filter's place; `filter` is NULL for one outside the plan */
    vp_step **order; /* each after its inputs */
    size_t count, places, capacity;
    /* For vp_output_into(): who makes its result straight in the caller's image, if it can. */
    vp_filter *into_filter;
    vp_image *into;
    vp_sink_rule sinks;
    bool is_stage;      /* see stages.h */
    bool keeps_sources; /* the update leaves their images for the next, if there is room */
    double staged;      /* the share of the update's progress that its stages have taken */
    int squeeze;        /* how many times the update has run out of memory */
    uint64_t spared; /* a bit for each device of the survey that has failed `auto` in this update */
    vp_load whole_need; /* without tiles */
    bool tiled;
    bool splits_rows; /* teams divide a region along y, if they can */
    bool at_smallest; /* tiles can be no smaller than they have been */
    bool warned;      /* of slow tiles */
    bool hopeless;    /* another try would not help, or would repeat a write */
    const vp_team *automatic;
    double progress, reported; /* the shares of the finished steps; the last fraction given out */
    struct vp_claims *claims;  /* made by the first step that writes a file */
    void (*free_claims)(struct vp_claims *claims);
} vp_plan;

static inline vp_step *vp_plan_step(const vp_plan *plan, const vp_filter *filter)
{
    return &plan->steps[filter->place];
}

static inline vp_step *vp_chain_first(vp_step *step)
{
    while (step->fused_after) step = step->fused_after;
    return step;
}

static inline vp_step *vp_chain_last(vp_step *step)
{
    while (step->fused_before) step = step->fused_before;
    return step;
}

/* Whether a chain is at its last pass, and can make any tile of its result on demand. */
static inline bool vp_chain_streams(vp_step *first)
{
    return first->kind == VP_PASS_LAST && !vp_chain_last(first)->whole;
}

static inline bool vp_step_is_global(const vp_step *step)
{
    return step->filter->descriptor->flags & VP_FILTER_GLOBAL;
}

static inline bool vp_filter_has_lines(const vp_filter *filter)
{
    const bool *lines = filter->outline.whole_lines;
    return lines[0] || lines[1] || lines[2] || lines[3];
}

/* A writer that only fetches its input, and whose hooks are left alone. */
static inline bool vp_step_is_dry(const vp_plan *plan, const vp_step *step)
{
    return plan->sinks == VP_SINKS_REHEARSE && step->filter->descriptor->flags & VP_FILTER_WRITER;
}

/* Whether it is the turn of this step's chain, or of the part that takes part in the tile. */
static inline bool vp_step_ends_tile_chain(const vp_step *step)
{
    return step->in_tile && !(step->fused_before && step->fused_before->in_tile);
}

static inline bool vp_step_has_summed_up(const vp_step *step)
{
    return step->filter->sums_up && step->kind == VP_PASS_LAST;
}

/* Whether the step has scanned an input, and so reads it no more. */
static inline bool vp_step_is_past(const vp_step *step, int input)
{
    return vp_step_has_summed_up(step) && !vp_port_has_own_grid(&step->filter->inputs[input]);
}

/* The step that makes an input of `step`; NULL if that is not connected, or is the image of one
 * of the step's own passes. */
static inline vp_step *vp_step_source(const vp_plan *plan, const vp_step *step, int input)
{
    const vp_filter *producer = vp_port_producer(&step->filter->inputs[input]);
    return producer && !(input == 0 && step->stepped.image) && !vp_step_is_past(step, input)
               ? vp_plan_step(plan, producer)
               : NULL;
}

/* The plan starts as zeros, but for what an earlier try has left. Free it even if this fails. */
vp_status vp_plan_start(vp_plan *plan, vp_pipeline *pipeline);
void vp_plan_free(vp_plan *plan);
/* Adds the filter and all that it depends on, and makes the information pass over them. */
vp_status vp_plan_add(vp_plan *plan, vp_filter *filter);
/* Asks for a region of the filter's image. */
void vp_plan_want(vp_plan *plan, const vp_filter *filter, const vp_region *region);
/* The second pass: decides what runs, and hands the requests up to the sources. */
vp_status vp_plan_request(vp_plan *plan);
/* Sets each step's `last_reader`. */
void vp_plan_find_last_readers(const vp_plan *plan);
/* The pixels of the first input that a stencil reads to make `region`. */
vp_region vp_filter_halo(const vp_filter *filter, const vp_region *region);
/* What `filter` needs of an input to make `region`. */
vp_status vp_filter_request(const vp_filter *filter, int input, const vp_region *region,
                            vp_region *needed);

/* placement.c: chooses a device for each step that runs. */
vp_status vp_plan_place(vp_plan *plan);

/* fusion.c: joins point filters to the steps before them. */
void vp_plan_fuse(vp_plan *plan);

/* At how many places the planner looks at what a slab needs. */
enum { VP_SLAB_PROBES = 17 };
/* cuts.c: sets each step's frame, whether it is `whole`, and how it is cut. */
void vp_plan_choose_cuts(vp_plan *plan);
/* A whole image stays in memory only if that leaves most of it for the tiles. */
bool vp_plan_has_room_for(const vp_plan *plan, const vp_info *info, const vp_region *region);
/* Whether its lines run along the slowest axis, so that tiles in memory order would each redo them.
 */
bool vp_step_has_slow_lines(const vp_step *step);

/* execute.c: the third pass. */
vp_status vp_plan_execute(vp_plan *plan);
struct vp_tiling;
/* stream.c: the same in tiles, for work that does not fit. */
vp_status vp_plan_stream(vp_plan *plan);
/* Leaves a whole image in host memory or a temporary file, where windows can look into it. */
vp_status vp_plan_put_away(vp_plan *plan, vp_image *image, vp_intent intent);
/* How the first sweep would cut what region, found without calling a hook other than `request`.
 * The plan cannot be executed afterwards. */
vp_status vp_plan_preview_sweep(vp_plan *plan, struct vp_tiling *tiling, vp_region *region);
/* Whether an image of the step's, if it has to be whole, would go to a temporary file. */
bool vp_step_spills(const vp_plan *plan, const vp_step *step);
/* explain.c: makes the pipeline's `explanation` of a plan that has been placed. */
vp_status vp_plan_explain(vp_plan *plan);
/* Tells the pipeline's callback that `fraction` of the step is done. */
void vp_plan_report(vp_plan *plan, const vp_step *step, double fraction);

#endif
