/* Joins the objects that lie on both sides of the seams between ranks.
 *
 * An object of one rank has an id: its place when all are counted volume by volume, and within a
 * volume rank by rank. That is raster order. Each rank finds the pairs of ids that touch across its
 * first face, and all ranks unite all pairs. A set's least id has its first pixel, and its label is
 * that id less the ids before it that have been absorbed. */
#include "seams.h"

#include "Core/checked.h"
#include "Core/ranks.h"

#include <stdlib.h>
#include <string.h>

typedef struct pair {
    uint64_t earlier, later;
} pair;

typedef struct seams {
    const vp_runs *runs;
    const vp_pipeline *pipeline;
    const vp_info *info;
    int rank, ranks, axis, portions;
    int64_t volumes;  /* that a rank has a part of */
    uint64_t *before; /* [volume][rank]: the ids before that one's; then their total */
    pair *pairs;
    size_t pair_count, pair_capacity;
    uint64_t *ids;    /* those that are in pairs, ascending */
    size_t *roots;    /* for each, the place of its set's least */
    size_t *absorbed; /* for each and one more: how many before it are not roots */
    size_t id_count;
} seams;

static uint64_t ids_before(const seams *all, int64_t volume, int rank)
{
    return all->before[volume * all->ranks + rank];
}

/* The labels of a volume's pieces. */
static uint64_t *labels_of(const vp_runs *runs, int64_t volume, size_t *count)
{
    const vp_slab *first = runs->slabs + volume * runs->volume_slabs;
    *count = first[runs->volume_slabs].pieces - first->pieces;
    return runs->parents + first->pieces;
}

static vp_status count_ids(seams *all)
{
    const size_t count = (size_t)(all->volumes * all->ranks);
    if (!(all->before = calloc(count + 1, sizeof *all->before))) return vp_fail_memory();
    for (int64_t volume = 0; volume < all->volumes && all->rank < all->portions; volume++) {
        size_t pieces;
        const uint64_t *labels = labels_of(all->runs, volume, &pieces);
        uint64_t *objects = &all->before[volume * all->ranks + all->rank + 1];
        for (size_t i = 0; i < pieces; i++)
            if (labels[i] > *objects) *objects = labels[i];
    }
    vp_status status = vp_ranks_add(all->pipeline, all->before, count + 1);
    for (size_t i = 0; i < count; i++) all->before[i + 1] += all->before[i];
    return status;
}

/* ---- The pairs ---- */

static int compare_ids(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static int compare_pairs(const void *a, const void *b)
{
    const pair *first = a, *second = b;
    const int order = compare_ids(&first->earlier, &second->earlier);
    return order ? order : compare_ids(&first->later, &second->later);
}

/* Sorts the items, and returns how many differ. Those come first. */
static size_t sort_out(void *items, size_t count, size_t bytes,
                       int (*compare)(const void *, const void *))
{
    if (count == 0) return 0;
    qsort(items, count, bytes, compare);
    char *all = items;
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (compare(all + (kept - 1) * bytes, all + i * bytes) != 0)
            memmove(all + kept++ * bytes, all + i * bytes, bytes);
    return kept;
}

/* Repeats are dropped before the list grows, so it stays near the number of pairs that differ. */
static vp_status add_pair(seams *all, pair added)
{
    if (all->pair_count > 0 && compare_pairs(&all->pairs[all->pair_count - 1], &added) == 0)
        return VP_OK;
    if (all->pair_count == all->pair_capacity) {
        all->pair_count = sort_out(all->pairs, all->pair_count, sizeof added, compare_pairs);
        const size_t capacity = 2 * all->pair_count + 1024;
        pair *grown = realloc(all->pairs, capacity * sizeof added);
        if (!grown) return vp_fail_memory();
        all->pairs = grown;
        all->pair_capacity = capacity;
    }
    all->pairs[all->pair_count++] = added;
    return VP_OK;
}

/* `theirs` is the last face of the rank before, and `ours` the first of this one. */
static vp_status pair_faces(seams *all, const uint32_t *theirs, const uint32_t *ours,
                            int64_t height)
{
    const int64_t width = all->info->size[0], step = all->volumes, reach = all->runs->full;
    vp_status status = VP_OK;
    for (int64_t i = 0; i < width * height * step && status == VP_OK; i++) {
        if (!ours[i]) continue;
        const int64_t volume = i % step, x = i / step % width, y = i / step / width;
        for (int64_t v = vp_most(y - reach, 0); v <= vp_least(y + reach, height - 1); v++)
            for (int64_t u = vp_most(x - reach, 0); u <= vp_least(x + reach, width - 1); u++) {
                const uint32_t other = theirs[(v * width + u) * step + volume];
                if (other && status == VP_OK)
                    status = add_pair(all, (pair){ids_before(all, volume, all->rank - 1) + other,
                                                  ids_before(all, volume, all->rank) + ours[i]});
            }
    }
    return status;
}

static void paint_face(const seams *all, int64_t layer, uint32_t *labels)
{
    const vp_region whole = vp_info_region(all->info),
                    face = vp_region_along(&whole, all->axis, (vp_range){layer, layer + 1});
    const vp_view view = vp_view_packed(labels, &face, VP_U32, all->info->components);
    vp_paint_loops_baseline.paint(all->runs, &view, &face, false);
}

static vp_status find_pairs(seams *all)
{
    const int64_t height = all->axis == 2 ? all->info->size[1] : 1;
    const size_t bytes = (size_t)(all->info->size[0] * height * all->volumes) * sizeof(uint32_t);
    const bool sends = all->rank + 1 < all->portions,
               receives = all->rank > 0 && all->rank < all->portions;
    uint32_t *ours = malloc(bytes), *theirs = malloc(bytes);
    vp_status status = ours && theirs ? vp_ranks_agree(all->pipeline, VP_OK) : vp_fail_memory();
    if (status == VP_OK && sends)
        paint_face(all, all->runs->words.region.size[all->axis] - 1, ours);
    if (status == VP_OK)
        status = vp_ranks_exchange(all->pipeline, all->rank + 1, ours, sends ? bytes : 0,
                                   all->rank - 1, theirs, receives ? bytes : 0);
    if (status == VP_OK && receives) {
        paint_face(all, 0, ours);
        status = pair_faces(all, theirs, ours, height);
    }
    free(ours);
    free(theirs);
    all->pair_count = sort_out(all->pairs, all->pair_count, sizeof(pair), compare_pairs);
    return status;
}

/* Replaces this rank's pairs with those of all. */
static vp_status gather_pairs(seams *all)
{
    uint64_t *counts = calloc((size_t)all->ranks, sizeof *counts);
    if (!counts) return vp_fail_memory();
    counts[all->rank] = all->pair_count;
    vp_status status = vp_ranks_add(all->pipeline, counts, (size_t)all->ranks);
    size_t total = 0, own = 0;
    for (int rank = 0; rank < all->ranks; rank++) {
        if (rank == all->rank) own = total;
        total += counts[rank];
    }
    free(counts);
    if (status != VP_OK) return status;
    pair *pairs = calloc(total + 1, sizeof *pairs);
    if (!pairs) return vp_fail_memory();
    if (all->pair_count) memcpy(pairs + own, all->pairs, all->pair_count * sizeof *pairs);
    free(all->pairs);
    all->pairs = pairs;
    all->pair_count = all->pair_capacity = total;
    return vp_ranks_add(all->pipeline, pairs, 2 * total);
}

/* ---- The sets ---- */

/* How many of the paired ids are less than this one. */
static size_t place_of(const seams *all, uint64_t id)
{
    size_t low = 0, high = all->id_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (all->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t root_of(const seams *all, uint64_t id)
{
    size_t *roots = all->roots, place = place_of(all, id);
    while (roots[place] != place) place = roots[place] = roots[roots[place]];
    return place;
}

static vp_status unite(seams *all)
{
    const size_t ends = 2 * all->pair_count;
    all->ids = calloc(ends + 1, sizeof *all->ids);
    all->roots = calloc(ends + 1, sizeof *all->roots);
    all->absorbed = calloc(ends + 1, sizeof *all->absorbed);
    if (!all->ids || !all->roots || !all->absorbed) return vp_fail_memory();
    if (ends) memcpy(all->ids, all->pairs, ends * sizeof *all->ids);
    all->id_count = sort_out(all->ids, ends, sizeof *all->ids, compare_ids);
    for (size_t i = 0; i < all->id_count; i++) all->roots[i] = i;
    for (size_t i = 0; i < all->pair_count; i++) {
        const size_t a = root_of(all, all->pairs[i].earlier), b = root_of(all, all->pairs[i].later);
        all->roots[a > b ? a : b] = a > b ? b : a;
    }
    for (size_t i = 0; i < all->id_count; i++) {
        all->roots[i] = all->roots[all->roots[i]];
        all->absorbed[i + 1] = all->absorbed[i] + (all->roots[i] != i);
    }
    return VP_OK;
}

/* The objects of the whole image that begin at an id up to this one. */
static uint64_t objects_up_to(const seams *all, uint64_t id)
{
    return id - all->absorbed[place_of(all, id + 1)];
}

static void renumber(const seams *all, vp_object_count *count)
{
    *count = (vp_object_count){0};
    for (int64_t volume = 0; volume < all->volumes; volume++) {
        const uint64_t earlier = count->total;
        count->total = objects_up_to(all, ids_before(all, volume + 1, 0));
        if (count->total - earlier > count->most_in_a_volume)
            count->most_in_a_volume = count->total - earlier;
        size_t pieces;
        uint64_t *labels = labels_of(all->runs, volume, &pieces);
        for (size_t i = 0; i < pieces && all->rank < all->portions; i++) {
            uint64_t id = ids_before(all, volume, all->rank) + labels[i];
            const size_t place = place_of(all, id);
            if (place < all->id_count && all->ids[place] == id) id = all->ids[all->roots[place]];
            labels[i] = objects_up_to(all, id) - earlier;
        }
    }
}

vp_status vp_label_across_ranks(const vp_runs *runs, vp_object_count *count)
{
    const vp_pipeline *pipeline = runs->filter->pipeline;
    const vp_info *info = &runs->filter->info;
    const vp_ranks *ranks = &pipeline->company->ranks;
    seams all = {runs,
                 pipeline,
                 info,
                 ranks->rank,
                 ranks->count,
                 vp_portion_axis(info),
                 vp_portion_count(info, ranks->count),
                 info->components};
    if (all.rank >= all.portions) *count = (vp_object_count){0};
    vp_status status = vp_ranks_most(pipeline, &count->most_in_a_volume, 1);
    /* Time points are numbered on their own, and faces cannot show more labels than a u32. */
    if (status == VP_OK && (all.axis == 3 || count->most_in_a_volume > UINT32_MAX))
        return vp_ranks_add(pipeline, &count->total, 1);
    if (status == VP_OK) status = count_ids(&all);
    if (status == VP_OK) status = find_pairs(&all);
    if (status == VP_OK) status = gather_pairs(&all);
    if (status == VP_OK) status = unite(&all);
    if (status == VP_OK) renumber(&all, count);
    free(all.before);
    free(all.pairs);
    free(all.ids);
    free(all.roots);
    free(all.absorbed);
    return status == VP_OK ? vp_runs_pause(runs) : status;
}
