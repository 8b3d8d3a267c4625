/* The images of `demons`: their pyramids, and the tallies that compare them. */
#include "solver.h"

#include "Core/checked.h"

/* A coarse level is trimmed only if this share of its pixels is left. */
static const double LEAST_LEFT = 0.2;

static const char *const roles[] = {
    [VP_DEMONS_FIXED] = "'fixed'", [VP_DEMONS_MOVING] = "the input"};

void vp_demons_narrow(float to[12], vp_affine map)
{
    double rows[12];
    vp_affine_to_rows(map, rows);
    for (int i = 0; i < 12; i++) to[i] = (float)rows[i];
}

static const vp_demons_scale *moving_scale(const vp_demons_plan *plan, int level)
{
    return level > 0 ? &plan->levels[level].fixed : &plan->moving[plan->moving_count - 1];
}

vp_demons_stage vp_demons_stage_at(const vp_demons_solver *own, int level, int kind)
{
    const vp_demons_plan *plan = own->plan;
    vp_demons_stage stage = {kind, plan->axes, plan->levels[level].fixed.grid,
                             moving_scale(plan, level)->grid};
    vp_demons_narrow(stage.map, level > 0 ? VP_AFFINE_IDENTITY : plan->map);
    return stage;
}

vp_status vp_demons_provide(vp_demons_solver *own, vp_demons_buffer **buffer, vp_demons_grid grid,
                            int channels)
{
    const size_t floats = (size_t)vp_demons_plane(grid) * (size_t)channels;
    return *buffer ? VP_OK : own->engine.calls->allocate(&own->engine, floats, buffer);
}

/* A window that is too narrow for its inverse to be a float is widened. */
double vp_demons_width(const vp_demons_solver *own, int input)
{
    return fmax(own->windows[input].high - own->windows[input].low, 1e-37);
}

/* ---- Tallies ---- */

double vp_demons_pixels_tallied(const vp_demons_solver *own)
{
    uint64_t count = 0;
    for (int i = 0; i < VP_DEMONS_BINS; i++) count += own->tally.bins[i].count;
    return (double)count;
}

double vp_demons_mean_square(const vp_demons_solver *own)
{
    return (double)own->tally.squares / fmax(vp_demons_pixels_tallied(own), 1) / VP_DEMONS_STEPS /
           VP_DEMONS_STEPS;
}

vp_status vp_demons_take_tally(vp_demons_solver *own, int level)
{
    const vp_demons_stage stage = vp_demons_stage_at(own, level, VP_DEMONS_PROBE);
    const vp_demons_sources from = {own->field, own->compared->moving[level], own->table,
                                    own->compared->fixed[level]};
    return own->engine.calls->tally(&own->engine, &own->tally, &stage, from);
}

vp_status vp_demons_renew_table(vp_demons_solver *own)
{
    if (own->plan->contrast == VP_DEMONS_SAME || vp_demons_pixels_tallied(own) == 0) return VP_OK;
    float table[VP_DEMONS_BINS + 1];
    vp_demons_fit_table(&own->tally, own->compared->core, table);
    return own->engine.calls->write(&own->engine, own->table, table, VP_COUNT(table));
}

vp_status vp_demons_take_fitted_tally(vp_demons_solver *own, int level)
{
    vp_status status = vp_demons_take_tally(own, level);
    if (status != VP_OK || own->plan->contrast == VP_DEMONS_SAME) return status;
    status = vp_demons_renew_table(own);
    return status == VP_OK ? vp_demons_take_tally(own, level) : status;
}

static vp_status reset_table(vp_demons_solver *own)
{
    float table[VP_DEMONS_BINS + 1];
    for (int i = 0; i <= VP_DEMONS_BINS; i++) table[i] = 1 + (float)i / VP_DEMONS_BINS;
    return own->engine.calls->write(&own->engine, own->table, table, VP_COUNT(table));
}

/* Tallies a level's fixed image against itself, a pixel further on along each axis. It leaves
 * `idle` clear and the table the identity. */
static vp_status measure_roughness(vp_demons_solver *own, int level, vp_demons_buffer *image)
{
    vp_demons_engine *engine = &own->engine;
    vp_demons_stage stage = vp_demons_stage_at(own, level, VP_DEMONS_ZERO);
    vp_status status = reset_table(own);
    if (status == VP_OK)
        status = engine->calls->make(engine, own->idle, &stage, (vp_demons_sources){0}, NULL);
    vp_affine shift = VP_AFFINE_IDENTITY;
    for (int axis = 0; axis < 3; axis++) shift.offset[axis] = stage.grid.size[axis] > 1;
    vp_demons_narrow(stage.map, shift);
    stage.kind = VP_DEMONS_PROBE;
    stage.from = stage.grid;
    const vp_demons_sources from = {own->idle, image, own->table, image};
    if (status == VP_OK) status = engine->calls->tally(engine, &own->tally, &stage, from);
    own->compared->roughness[level] = vp_demons_mean_square(own);
    return status;
}

/* ---- Pyramids ---- */

static vp_status take_in(vp_demons_solver *own, int input, vp_demons_buffer **to,
                         vp_demons_grid grid, int64_t time)
{
    vp_demons_engine *engine = &own->engine;
    if (vp_filter_input_info(own->part, input)->size[3] == 1) time = 0;
    vp_status status = vp_demons_provide(own, to, grid, 1);
    if (status == VP_OK) status = engine->calls->take_in(engine, *to, grid, input, time);
    if (status == VP_OK) status = engine->calls->extremes(engine, &own->extremes, *to, grid);
    if (status != VP_OK) return status;
    own->windows[input] = vp_demons_choose_window(&own->extremes);
    if (own->windows[input].low <= own->windows[input].high) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "%s has no finite pixel", roles[input]);
}

static vp_status normalise(vp_demons_solver *own, int input, vp_demons_buffer *image,
                           vp_demons_grid grid)
{
    const vp_demons_stage stage = {
        VP_DEMONS_NORMALISE, own->plan->axes, grid,
        .k = {(float)own->windows[input].low, (float)(1 / vp_demons_width(own, input))}};
    return own->engine.calls->make(&own->engine, image, &stage, (vp_demons_sources){image}, NULL);
}

/* Runs a stage that makes one image from another. */
static vp_status derive(vp_demons_solver *own, vp_demons_buffer **to, vp_demons_stage stage,
                        vp_demons_buffer *from)
{
    vp_status status = vp_demons_provide(own, to, stage.grid, 1);
    if (status != VP_OK) return status;
    return own->engine.calls->make(&own->engine, *to, &stage, (vp_demons_sources){from}, NULL);
}

static vp_status halve(vp_demons_solver *own, vp_demons_buffer **to, vp_demons_grid grid,
                       vp_demons_buffer *from, vp_demons_grid finer)
{
    return derive(own, to, (vp_demons_stage){VP_DEMONS_HALVE, own->plan->axes, grid, finer}, from);
}

static vp_status mask(vp_demons_solver *own, int level, vp_demons_buffer *to,
                      vp_demons_buffer *from, vp_demons_buffer *by)
{
    const vp_demons_stage stage = vp_demons_stage_at(own, level, VP_DEMONS_MASK);
    return own->engine.calls->make(&own->engine, to, &stage, (vp_demons_sources){from, by}, NULL);
}

/* A coarse pixel at the border of the overlap has seen only one side of its surroundings, so it
 * differs from its match further inside, and is dropped. The smoothing lessens the difference
 * between a pixel and one that is interpolated. This also measures the level's roughness. */
static vp_status trim_level(vp_demons_solver *own, int level)
{
    vp_demons_pyramids *values = &own->values;
    vp_demons_stage stage = vp_demons_stage_at(own, level, VP_DEMONS_TRIM);
    for (int axis = 0; axis < 3; axis++)
        stage.k[axis] = own->plan->levels[level].fixed.factor[axis] > 1 ? 1.0F : 0.0F;
    vp_status status = measure_roughness(own, level, values->fixed[level]);
    const double pixels = vp_demons_pixels_tallied(own), roughness = values->roughness[level];
    if (status == VP_OK) status = derive(own, &own->force, stage, values->fixed[level]);
    if (status == VP_OK) status = measure_roughness(own, level, own->force);
    if (status != VP_OK || vp_demons_pixels_tallied(own) <= LEAST_LEFT * pixels) {
        values->roughness[level] = roughness;
        return status;
    }
    status = derive(own, &own->warped, stage, values->moving[level]);
    if (status == VP_OK) status = mask(own, level, values->fixed[level], own->force, own->warped);
    if (status == VP_OK) status = mask(own, level, values->moving[level], own->warped, own->force);
    return status;
}

/* The coarse levels are made from both images on the fixed one's grid, with the same pixels
 * missing. Halved each on its own grid and with its own surroundings, images that match would come
 * to differ, and the fine levels cannot undo what that does to the field in flat regions. It needs
 * a clear field and the identity as the table. */
static vp_status make_coarse_levels(vp_demons_solver *own)
{
    const vp_demons_plan *plan = own->plan;
    vp_demons_pyramids *values = &own->values;
    vp_demons_buffer *fixed = own->force, *moving = own->warped;
    const vp_demons_stage warp = vp_demons_stage_at(own, 0, VP_DEMONS_WARP);
    const vp_demons_sources from = {own->field, values->moving[0], own->table};
    vp_status status = own->engine.calls->make(&own->engine, moving, &warp, from, NULL);
    if (status == VP_OK) status = mask(own, 0, fixed, values->fixed[0], moving);
    if (status == VP_OK) status = mask(own, 0, moving, moving, fixed);
    for (int level = 1; level < plan->level_count && status == VP_OK; level++) {
        const vp_demons_grid grid = plan->levels[level].fixed.grid,
                             finer = plan->levels[level - 1].fixed.grid;
        status = halve(own, &values->fixed[level], grid, fixed, finer);
        if (status == VP_OK) status = halve(own, &values->moving[level], grid, moving, finer);
        fixed = values->fixed[level];
        moving = values->moving[level];
    }
    for (int level = 1; level < plan->level_count && status == VP_OK; level++)
        status = trim_level(own, level);
    return status;
}

static vp_status find_edges(vp_demons_solver *own, vp_demons_buffer **to, vp_demons_buffer *from,
                            const vp_demons_scale *scale)
{
    const vp_demons_stage stage = {VP_DEMONS_EDGES, own->plan->axes, scale->grid,
                                   .k = {scale->weight[0], scale->weight[1], scale->weight[2]}};
    return derive(own, to, stage, from);
}

vp_status vp_demons_turn_to_edges(vp_demons_solver *own, int level)
{
    const vp_demons_level *at = &own->plan->levels[level];
    vp_demons_pyramids *edges = own->compared = &own->edges;
    edges->core = sqrt(own->values.core);
    vp_status status = find_edges(own, &edges->fixed[level], own->values.fixed[level], &at->fixed);
    if (status == VP_OK)
        status = find_edges(own, &edges->moving[level], own->values.moving[level],
                            moving_scale(own->plan, level));
    return status == VP_OK ? measure_roughness(own, level, edges->fixed[level]) : status;
}

vp_status vp_demons_prepare(vp_demons_solver *own, int64_t time, bool *flat)
{
    const vp_demons_plan *plan = own->plan;
    const vp_demons_grid fixed = plan->levels[0].fixed.grid, moving = plan->moving[0].grid;
    vp_demons_window *windows = own->windows;
    vp_demons_pyramids *values = own->compared = &own->values;
    vp_status status = take_in(own, VP_DEMONS_FIXED, &values->fixed[0], fixed, time);
    if (status == VP_OK) status = take_in(own, VP_DEMONS_MOVING, &own->reduced[0], moving, time);
    if (status != VP_OK) return status;
    *flat = false;
    for (int input = 0; input < 2; input++) {
        if (windows[input].low < windows[input].high) continue;
        vp_warn(own->part, "%s is constant, so there is nothing to align, and no deformation",
                roles[input]);
        *flat = true;
    }
    if (plan->contrast == VP_DEMONS_SAME) {
        windows[0].low = windows[1].low = fmin(windows[0].low, windows[1].low);
        windows[0].high = windows[1].high = fmax(windows[0].high, windows[1].high);
    }
    values->core = windows[VP_DEMONS_MOVING].core / vp_demons_width(own, VP_DEMONS_MOVING);
    status = normalise(own, VP_DEMONS_FIXED, values->fixed[0], fixed);
    if (status == VP_OK) status = normalise(own, VP_DEMONS_MOVING, own->reduced[0], moving);
    for (int i = 1; i < plan->moving_count && status == VP_OK; i++)
        status = halve(own, &own->reduced[i], plan->moving[i].grid, own->reduced[i - 1],
                       plan->moving[i - 1].grid);
    values->moving[0] = own->reduced[plan->moving_count - 1];
    if (status == VP_OK) status = measure_roughness(own, 0, values->fixed[0]);
    vp_demons_buffer *clear = own->idle;
    own->idle = own->field;
    own->field = clear;
    return status == VP_OK && plan->level_count > 1 ? make_coarse_levels(own) : status;
}
