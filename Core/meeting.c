/* What ranks do between two passes of a divided step: they relay the totals of a scan, and give
 * each other what the next pass reads of the image that the latest one made. */
#include "Core/chain.h"
#include "Core/job.h"
#include "Core/ranks.h"

#include <stdlib.h>
#include <string.h>

/* Each rank adds its cells to the totals of those before it, which is the order of one process. */
static vp_status relay_totals(const vp_pipeline *pipeline, vp_totals *totals, int64_t times)
{
    const int rank = pipeline->company->ranks.rank;
    const bool is_last = rank + 1 == pipeline->company->ranks.count;
    uint64_t slots[] = {(uint64_t)totals->sums, (uint64_t)totals->maxima,
                        (uint64_t)totals->components};
    vp_status status = vp_ranks_most(pipeline, slots, 3);
    if (status != VP_OK || slots[2] == 0) return status;
    status = vp_totals_start(totals, (int)slots[0], (int)slots[1], (int)slots[2], times);
    if (status == VP_OK) status = vp_ranks_agree(pipeline, VP_OK);
    const size_t bytes = vp_totals_bytes(totals);
    if (status == VP_OK && rank > 0)
        status = vp_ranks_exchange(pipeline, 0, NULL, 0, rank - 1, totals->values, bytes);
    if (status != VP_OK) return status;
    vp_totals_catch_up(totals);
    if (!is_last) {
        status = vp_ranks_exchange(pipeline, rank + 1, totals->values, bytes, 0, NULL, 0);
        memset(totals->values, 0, bytes);
    }
    return status == VP_OK ? vp_ranks_most(pipeline, totals->values, bytes / sizeof(uint64_t))
                           : status;
}

/* ---- Halos ---- */

/* One direction of an exchange: a region of a view, in parcels of one message each. */
typedef struct consignment {
    int peer;
    const vp_view *view;
    vp_region region;
    int64_t shape[4];
    size_t parcels;
    void *buffer;
} consignment;

static void consign(consignment *goods, const vp_region *owned, const vp_region *needed)
{
    goods->parcels = 0;
    if (vp_region_pixels(owned) == 0 || vp_region_pixels(needed) == 0 ||
        !vp_region_intersect(owned, needed, &goods->region))
        return;
    const size_t pixel_bytes = vp_type_size(goods->view->type) * (size_t)goods->view->components;
    vp_region_run_shape(&goods->region, (int64_t)(VP_MOST_MESSAGE_BYTES / pixel_bytes),
                        goods->shape);
    goods->parcels = vp_region_tile_count(&goods->region, goods->shape);
}

/* Returns its bytes, which are 0 past the last. */
static size_t open_parcel(const consignment *goods, size_t number, vp_view *parcel)
{
    if (number >= goods->parcels) return 0;
    const vp_region region = vp_region_tile(&goods->region, goods->shape, number);
    *parcel = vp_view_packed(goods->buffer, &region, goods->view->type, goods->view->components);
    return (size_t)vp_region_pixels(&region) * (size_t)parcel->stride_bytes[0];
}

static vp_status ship(const vp_pipeline *pipeline, const consignment *out, const consignment *in)
{
    vp_status status = VP_OK;
    for (size_t i = 0; (i < out->parcels || i < in->parcels) && status == VP_OK; i++) {
        vp_view sent, received;
        const size_t sent_bytes = open_parcel(out, i, &sent),
                     received_bytes = open_parcel(in, i, &received);
        if (sent_bytes) vp_view_copy(&sent, out->view, &sent.region);
        status = vp_ranks_exchange(pipeline, out->peer, out->buffer, sent_bytes, in->peer,
                                   in->buffer, received_bytes);
        if (received_bytes) vp_view_copy(in->view, &received, &received.region);
    }
    return status;
}

/* `held` has this rank's portion, and `filled` gets what it needs. They may be one. */
static vp_status trade(const vp_filter *filter, const vp_view *held, const vp_view *filled,
                       const vp_region *needed)
{
    const vp_pipeline *pipeline = filter->pipeline;
    const int rank = pipeline->company->ranks.rank, count = pipeline->company->ranks.count;
    const vp_region own = vp_portion_of(&filter->info, rank, count);
    vp_region *needs = calloc((size_t)count, sizeof *needs);
    consignment out = {.view = held, .buffer = malloc(VP_MOST_MESSAGE_BYTES)},
                in = {.view = filled, .buffer = malloc(VP_MOST_MESSAGE_BYTES)};
    vp_status status = needs && out.buffer && in.buffer ? VP_OK : vp_fail_memory();
    if (status == VP_OK) {
        needs[rank] = *needed;
        status = vp_ranks_add(pipeline, needs, (size_t)count * sizeof *needs / sizeof(uint64_t));
        consign(&in, &own, needed);
        if (in.parcels && held->data != filled->data) vp_view_copy(filled, held, &in.region);
    }
    for (int gap = 1; gap < count && status == VP_OK; gap++) {
        out.peer = (rank + gap) % count;
        in.peer = (rank + count - gap) % count;
        const vp_region theirs = vp_portion_of(&filter->info, in.peer, count);
        consign(&out, &own, &needs[out.peer]);
        consign(&in, &theirs, needed);
        status = ship(pipeline, &out, &in);
    }
    free(needs);
    free(out.buffer);
    free(in.buffer);
    return status;
}

/* Host memory stays where it is while the image lasts. */
static vp_status look_at(vp_plan *plan, const vp_piece *piece, vp_intent intent, vp_view *view)
{
    vp_status status = piece->image ? vp_plan_put_away(plan, piece->image, intent) : VP_ERR_MEMORY;
    if (status != VP_OK) return status;
    *view = piece->image->host.view;
    view->region = piece->region;
    return VP_OK;
}

/* A step's image has room for its own halo. The last pass may need any other part of the whole. */
static vp_status fetch_halo(vp_plan *plan, vp_step *step)
{
    vp_region needed = {0};
    vp_status status = step->is_idle && step->kind != VP_PASS_LAST
                           ? VP_OK
                           : vp_filter_request(step->filter, 0, &step->region, &needed);
    if (status != VP_OK) return status;
    const vp_piece old = step->stepped;
    const bool moves = vp_region_pixels(&needed) > 0 && !vp_region_contains(&old.region, &needed);
    if (moves) {
        vp_info info = old.image->info;
        memcpy(info.size, needed.size, sizeof info.size);
        step->stepped = (vp_piece){vp_image_make(plan->pipeline->context, &info), needed};
    }
    vp_view held, filled;
    status = look_at(plan, &old, VP_WRITE, &held);
    if (status == VP_OK)
        status = look_at(plan, &step->stepped, moves ? VP_OVERWRITE : VP_WRITE, &filled);
    if (status == VP_OK) status = trade(step->filter, &held, &filled, &needed);
    if (moves) vp_image_release(old.image);
    return status;
}

static vp_status end_pass(vp_plan *plan, vp_step *step)
{
    const vp_filter *filter = step->filter;
    const vp_pass_kind ended = step->kind;
    vp_status status = step->is_idle ? vp_chain_make_output(plan, step) : VP_OK;
    if (status == VP_OK && step->is_idle && step->out.image)
        status = vp_plan_put_away(plan, step->out.image, VP_OVERWRITE);
    if (status == VP_OK && ended == VP_PASS_MEASURE)
        status = relay_totals(plan->pipeline, &step->totals, filter->info.size[3]);
    if (status != VP_OK) return vp_filter_blame(filter, status);
    status = vp_chain_advance(plan, step);
    if (status != VP_OK || !step->stepped.image || step->kind == VP_PASS_DONE ||
        (ended != VP_PASS_STEP && step->kind != VP_PASS_LAST))
        return status;
    return vp_filter_blame(filter, fetch_halo(plan, step));
}

vp_status vp_plan_meet(vp_plan *plan, bool *any)
{
    vp_status status = VP_OK;
    *any = false;
    for (size_t i = 0; i < plan->count && status == VP_OK; i++) {
        vp_step *step = plan->order[i];
        if (!step->awaits_ranks) continue;
        step->awaits_ranks = false;
        *any = true;
        status = end_pass(plan, step);
    }
    return status;
}
