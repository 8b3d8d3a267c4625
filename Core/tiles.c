/* Runs a column's tiles. While one is computed, the next can be read and uploaded, and the one
 * before it downloaded and written. */
#include "Core/column.h"

#include "Core/chain.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared, not evaluated */
#define EACH_WINDOW(window, column)                                                                \
    for (vp_window *window = (column)->windows;                                                    \
         (window) < (column)->windows + (column)->window_count; (window)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static vp_piece *piece_of(const vp_window *window)
{
    return window->stepped ? &window->step->stepped_window : &window->step->window;
}

static bool is_made(const vp_window *window)
{
    return !window->stepped && window->step->in_tile;
}

static vp_status open_window(const vp_column *column, const vp_window *window)
{
    vp_step *step = window->step;
    vp_piece *piece = piece_of(window);
    vp_context *context = column->plan->pipeline->context;
    if (window->whole) {
        *piece = (vp_piece){vp_image_alias(context, window->whole),
                            window->stepped   ? step->stepped.region
                            : is_made(window) ? vp_chain_first(step)->out.region
                                              : step->filter->result_region};
    } else {
        vp_info info = vp_info_crop(&step->filter->info, &window->span);
        *piece = (vp_piece){vp_image_make(context, &info), window->span};
    }
    vp_image *image = piece->image;
    if (!image) return VP_ERR_MEMORY;
    if (column->tiles > 1)
        image->slide =
            (vp_slide){true, column->axis, .longest = window->longest, .stride = window->stride};
    double stretch = vp_window_host_bytes(column, window);
    if (!window->whole && stretch < (double)vp_region_pixels(&window->span) *
                                        (double)vp_info_pixel_bytes(&image->info))
        image->scroll.chunk_bytes = vp_scroll_chunk_bytes(stretch);
    return VP_OK;
}

static void close_window(const vp_window *window)
{
    vp_image_release(piece_of(window)->image);
    piece_of(window)->image = NULL;
    vp_image_page_out(window->whole);
}

/* In the coordinates of the window's image. */
static vp_range within(const vp_column *column, const vp_window *window, vp_range range)
{
    int64_t first = piece_of(window)->region.index[column->axis];
    return (vp_range){range.from - first, range.to - first};
}

static vp_region fresh_region(const vp_column *column, size_t tile, const vp_window *window)
{
    return vp_region_along(&window->span, column->axis, vp_column_cut(column, tile, window)->fresh);
}

/* A column of one tile is for the tightest budgets, so it frees each image as soon as it can. */
static void close_inputs(const vp_column *column, const vp_step *last)
{
    for (const vp_step *step = last; step; step = step->fused_after)
        for (int input = 0; input < step->filter->input_count; input++) {
            const vp_window *window = vp_column_input(column, step, input);
            if (window && (window->stepped || window->step->last_reader == last))
                close_window(window);
        }
}

static vp_status collect(const vp_column *column, size_t tile, const vp_window *window)
{
    vp_region made = fresh_region(column, tile, window);
    if (vp_region_pixels(&made) == 0) return VP_OK;
    made = vp_piece_within(piece_of(window), &made);
    int64_t start = vp_nanoseconds();
    vp_status status = vp_image_fetch(piece_of(window)->image, &made);
    if (window->on_device)
        vp_pipeline_add_span(column->plan->pipeline,
                             (vp_span){window->step->filter,
                                       window->step->team->devices[0]->info->id, 0, true, start,
                                       vp_nanoseconds(),
                                       column->writes_behind ? VP_STAGE_BEHIND : VP_STAGE_COMPUTE});
    return vp_filter_blame(window->step->filter, status);
}

static vp_status run_chains(const vp_column *column, size_t tile, vp_stage stage)
{
    vp_plan *plan = column->plan;
    bool alone = column->tiles == 1,
         apart = stage == VP_STAGE_AHEAD ? column->reads_ahead : column->writes_behind;
    vp_status status = VP_OK;
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        vp_step *last = plan->order[i], *first = vp_chain_first(last);
        if (!vp_step_ends_tile_chain(last) || (!alone && vp_step_stage(first) != stage)) continue;
        const vp_window *window = vp_column_window(column, last);
        vp_region region = fresh_region(column, tile, window);
        if (vp_region_pixels(&region) > 0)
            status =
                vp_chain_run(plan, first, &region, &last->window, apart ? stage : VP_STAGE_COMPUTE);
        if (!alone || status != VP_OK) continue;
        close_inputs(column, last);
        if (!window->whole) continue;
        status = collect(column, tile, window);
        close_window(window);
    }
    return status;
}

static vp_status send(const vp_column *column, size_t tile, const vp_window *window)
{
    vp_team *team = window->sent_to;
    const vp_piece *piece = piece_of(window);
    const int *reach = window->stepped ? window->step->filter->outline.radius : window->step->reach;
    vp_region pieces[VP_MAX_DEVICES], fresh = fresh_region(column, tile, window);
    if (vp_region_pixels(&fresh) == 0) return VP_OK;
    vp_team_divide(team, &fresh, column->plan->splits_rows, NULL, pieces);
    vp_status status = VP_OK;
    for (int i = 0; i < team->count && status == VP_OK; i++) {
        vp_device *device = team->devices[i];
        if (vp_device_is_host(device) || vp_region_pixels(&pieces[i]) == 0) continue;
        vp_region part = vp_region_widen(&pieces[i], reach);
        vp_region_intersect(&part, &fresh, &part);
        part = vp_piece_within(piece, &part);
        int64_t start = vp_nanoseconds();
        status = vp_image_send_ahead(piece->image, device, &part);
        vp_pipeline_add_span(column->plan->pipeline,
                             (vp_span){window->step->filter, device->info->id, i, true, start,
                                       vp_nanoseconds(), VP_STAGE_AHEAD});
    }
    return vp_filter_blame(window->step->filter, status);
}

/* Lets go of what no later tile needs, in the windows that the stage is the last to use. */
static vp_status move_on(const vp_column *column, size_t tile, bool behind)
{
    vp_status status = VP_OK;
    EACH_WINDOW(window, column)
    {
        if (!window->stored || window->behind != behind || tile + 1 == column->tiles ||
            status != VP_OK)
            continue;
        vp_range next = vp_column_cut(column, tile + 1, window)->needed;
        status = vp_image_forget(piece_of(window)->image, within(column, window, next).from);
        vp_image_page_out(window->whole);
    }
    return status;
}

static vp_status ahead(void *user, size_t tile)
{
    const vp_column *column = user;
    vp_status status = run_chains(column, tile, VP_STAGE_AHEAD);
    /* Nothing is being computed before the first tile, whose window can be filled directly. */
    EACH_WINDOW(window, column)
    if (window->sent_to && column->reads_ahead && tile > 0 && status == VP_OK)
        status = send(column, tile, window);
    return status;
}

static void report(const vp_column *column, size_t tile)
{
    vp_plan *plan = column->plan;
    const vp_step *driver = NULL;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        if (!step->in_tile || !vp_chain_first(step)->drives) continue;
        vp_region made = fresh_region(column, tile, vp_column_window(column, step));
        plan->progress += step->share * (double)vp_region_pixels(&made) /
                          (double)vp_region_pixels(&step->region) /
                          fmax(1, step->filter->outline.passes);
        if (!driver) driver = step;
    }
    if (driver) vp_plan_report(plan, driver, 0);
}

static vp_status look_at(const vp_column *column, size_t tile)
{
    bool slides = true;
    vp_status status = tile < column->tiles ? vp_column_advance(column, tile, &slides) : VP_OK;
    return slides ? status : vp_fail(VP_ERR_ARGUMENT, "a request hook has changed its answer");
}

static vp_status compute(void *user, size_t tile)
{
    const vp_column *column = user;
    EACH_WINDOW(window, column)
    if (window->stored)
        vp_image_slide(piece_of(window)->image,
                       within(column, window, vp_column_cut(column, tile, window)->needed));
    vp_status status = run_chains(column, tile, VP_STAGE_COMPUTE);
    if (status == VP_OK) status = move_on(column, tile, false);
    if (status == VP_OK) report(column, tile);
    return status == VP_OK ? look_at(column, tile + 2) : status;
}

static vp_status behind(void *user, size_t tile)
{
    const vp_column *column = user;
    vp_status status = run_chains(column, tile, VP_STAGE_BEHIND);
    EACH_WINDOW(window, column)
    if (window->whole && is_made(window) && status == VP_OK) status = collect(column, tile, window);
    return status == VP_OK ? move_on(column, tile, true) : status;
}

static vp_status run_relay(vp_column *column)
{
    vp_relay relay = {
        {[VP_STAGE_AHEAD] = ahead, [VP_STAGE_COMPUTE] = compute, [VP_STAGE_BEHIND] = behind},
        {[VP_STAGE_AHEAD] = column->reads_ahead, [VP_STAGE_BEHIND] = column->writes_behind},
        column,
        column->tiles};
    /* While a device computes, the host's cores have nothing better to do than to stay awake. */
    const vp_context *context = column->plan->pipeline->context;
    EACH_WINDOW(window, column) relay.eager |= window->on_device && context->threads > 4;
    /* A thin tile is divided across, so that each device's window slides by itself. */
    column->plan->splits_rows = column->axis == 2;
    vp_threads_expect_work(context->thread_pool, relay.eager);
    vp_status status = vp_relay_run(&relay);
    vp_threads_expect_work(context->thread_pool, -relay.eager);
    column->plan->splits_rows = false;
    return status;
}

vp_status vp_column_run(vp_column *column)
{
    vp_status status = look_at(column, 0);
    if (status == VP_OK) status = look_at(column, 1);
    EACH_WINDOW(window, column)
    if (window->stored && status == VP_OK) status = open_window(column, window);
    if (status == VP_OK && column->tiles > 1) {
        status = run_relay(column);
    } else if (status == VP_OK) {
        status = run_chains(column, 0, VP_STAGE_COMPUTE);
        if (status == VP_OK) report(column, 0);
    }
    EACH_WINDOW(window, column)
    if (window->stored) close_window(window);
    vp_pipeline_flush(column->plan->pipeline);
    return status;
}
