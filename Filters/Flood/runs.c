/* Takes the search for connected sets on the host through its stages, and finds room for its
 * tables. */
#include "runs.h"

#include "Core/budget.h"
#include "Core/checked.h"
#include "Core/threads.h"

enum {
    SLABS_A_THREAD = 3,
    FEWEST_SLAB_WORDS = 1 << 9,
    MOST_SLAB_WORDS = 1 << 19,
    MOST_BYTES_A_WORD = 72, /* itself, and 16 runs */
};

/* When the update is tiled, the most of the memory that is left for one table, or for the pages of
 * the slabs in hand. */
static const double TABLE_SHARE = 0.125;

static double spare_bytes(const vp_filter *filter)
{
    const vp_plan *plan = filter->pipeline->plan;
    return plan->tiled ? ldexp(TABLE_SHARE * vp_budget_host_room(plan), -plan->squeeze) : INFINITY;
}

/* Takes over the caller's reference. Host memory stays where it is while the image lasts. */
static vp_status hold(vp_runs *runs, vp_image *image, vp_intent intent, vp_view *view)
{
    runs->images[runs->image_count++] = image;
    const vp_region whole = vp_info_region(&image->info);
    vp_snapshot *host = NULL;
    vp_status status = vp_image_enter(image, NULL, &whole, intent, NULL, &host);
    if (status == VP_OK) *view = host->view;
    vp_image_leave(image, host);
    return status;
}

/* NULL if `status` is, or becomes, a failure. */
static void *new_table(vp_runs *runs, uint64_t count, size_t each_bytes, vp_status *status)
{
    if (*status != VP_OK) return NULL;
    vp_info info = vp_info_make(VP_U8, (int64_t)((count + 1) * each_bytes), 1, 1);
    vp_image *image = vp_image_make(runs->filter->pipeline->context, &info);
    *status = image ? VP_OK : VP_ERR_MEMORY;
    if (image && (double)info.size[0] > spare_bytes(runs->filter)) *status = vp_image_spill(image);
    vp_view view = {0};
    if (*status == VP_OK)
        *status = hold(runs, image, VP_OVERWRITE, &view);
    else
        vp_image_release(image);
    return view.data;
}

vp_status vp_runs_pause(const vp_runs *runs)
{
    for (int i = 0; i < runs->image_count; i++) vp_image_page_out(runs->images[i]);
    return vp_pipeline_cancelled(runs->filter->pipeline) ? vp_fail_cancelled() : VP_OK;
}

typedef struct stage {
    const vp_runs *runs;
    vp_slab_work *work;
} stage;

static vp_status work_on_slab(void *user, size_t item, int worker)
{
    (void)worker;
    const stage *all = user;
    all->work(all->runs, (int64_t)item);
    return vp_runs_pause(all->runs);
}

static vp_status run_stage(const vp_runs *runs, vp_slab_work *work)
{
    const vp_context *context = runs->filter->pipeline->context;
    int64_t start = vp_nanoseconds();
    vp_status status = vp_threads_run(context->thread_pool, context->threads,
                                      (size_t)runs->slab_count, work_on_slab, &(stage){runs, work});
    runs->filter->nanoseconds += vp_nanoseconds() - start;
    return status;
}

static void cut_slabs(vp_runs *runs)
{
    const int64_t *size = runs->words.region.size;
    const int threads = runs->filter->pipeline->context->threads;
    const int64_t volumes = size[3] * runs->words.components;
    runs->volume_rows = size[1] * size[2];
    double all = (double)(size[0] * runs->volume_rows * volumes);
    double words = fmin(threads > 1 ? all / (threads * SLABS_A_THREAD) : all,
                        spare_bytes(runs->filter) / (threads * MOST_BYTES_A_WORD));
    words = fmin(fmax(words, FEWEST_SLAB_WORDS), MOST_SLAB_WORDS);
    runs->slab_rows = vp_divide_up((int64_t)ceil(words), size[0]);
    runs->volume_slabs = vp_divide_up(runs->volume_rows, runs->slab_rows);
    runs->slab_count = runs->volume_slabs * volumes;
}

/* Replaces each slab's own count with the number of its first, and returns the total. */
static uint64_t add_up(const vp_runs *runs, bool of_pieces)
{
    uint64_t total = of_pieces ? 1 : 0;
    for (int64_t i = 0; i <= runs->slab_count; i++) {
        uint64_t *count = of_pieces ? &runs->slabs[i].pieces : &runs->slabs[i].runs;
        uint64_t own = i < runs->slab_count ? *count : 0;
        *count = total;
        total += own;
    }
    return total;
}

static void plant_pieces(const vp_runs *runs, int64_t slab)
{
    for (uint64_t i = runs->slabs[slab].pieces, end = runs->slabs[slab + 1].pieces; i < end; i++)
        runs->parents[i] = i;
}

static vp_status unite(vp_runs *runs)
{
    cut_slabs(runs);
    uint64_t rows = (uint64_t)(runs->slab_count / runs->volume_slabs * runs->volume_rows);
    vp_status status = VP_OK;
    runs->slabs = new_table(runs, (uint64_t)runs->slab_count + 1, sizeof *runs->slabs, &status);
    runs->rows = new_table(runs, rows, sizeof *runs->rows, &status);
    if (status == VP_OK) status = run_stage(runs, runs->loops->count_runs);
    if (status != VP_OK) return status;
    runs->run_pieces = new_table(runs, add_up(runs, false), sizeof *runs->run_pieces, &status);
    if (status == VP_OK) status = run_stage(runs, runs->loops->find_pieces);
    if (status != VP_OK) return status;
    runs->parents = new_table(runs, add_up(runs, true), sizeof *runs->parents, &status);
    if (status != VP_OK) return status;
    runs->parents[0] = 0;
    status = run_stage(runs, plant_pieces);
    return status == VP_OK ? run_stage(runs, runs->loops->join_pieces) : status;
}

vp_status vp_runs_unite(vp_runs *runs, vp_image *words, vp_intent intent)
{
    runs->loops = VP_FOR_CONTEXT(vp_unite_loops, runs->filter->pipeline->context);
    /* A slab has at least one row, and numbers its runs in 32 bits. */
    if (words->info.size[0] > ((int64_t)1 << 32) / VP_WORD_PIXELS)
        return vp_fail(VP_ERR_UNSUPPORTED, "a row may have at most 2^32 pixels");
    vp_status status = hold(runs, vp_image_retain(words), intent, &runs->words);
    return status == VP_OK ? unite(runs) : status;
}

void vp_runs_free(vp_runs *runs)
{
    for (int i = 0; i < runs->image_count; i++) vp_image_release(runs->images[i]);
    *runs = (vp_runs){0};
}

/* Returns whether any of the seeds lies in the mask. */
static bool sow(const vp_view *words, const vp_seeds *seeds)
{
    uint64_t sown = 0;
    for (int64_t t = 0; t < words->region.size[3]; t++) {
        for (size_t i = 0; i < seeds->count; i++) {
            const int64_t *at = seeds->at[i];
            uint64_t *word = vp_view_at(words, at[0] / VP_WORD_PIXELS, at[1], at[2], t);
            for (int c = 0; c < words->components; c++) {
                const uint64_t bit = word[c] & (uint64_t)1 << at[0] % VP_WORD_PIXELS;
                word[c] |= bit << VP_WORD_PIXELS;
                sown |= bit;
            }
        }
    }
    return sown != 0;
}

vp_status vp_flood_on_host(vp_filter *filter, vp_image *words, const vp_flood_rule *rule)
{
    vp_runs runs = {filter, rule->full, rule->per_slice};
    vp_status status = vp_runs_unite(&runs, words, VP_WRITE);
    if (status == VP_OK && rule->seeds.count && !sow(&runs.words, &rule->seeds))
        vp_warn_of_barren_seeds(filter);
    if (status == VP_OK) status = run_stage(&runs, runs.loops->join_seeds);
    if (status == VP_OK) status = run_stage(&runs, runs.loops->harvest);
    vp_runs_free(&runs);
    return status;
}
