/* Takes the labelling on the host through its stages, and finds room for its tables. */
#include "runs.h"

#include "Core/Cpu/rows.h"
#include "Core/budget.h"
#include "Core/checked.h"
#include "Core/nested.h"
#include "Core/threads.h"

enum {
    SLABS_A_THREAD = 3,
    FEWEST_SLAB_WORDS = 1 << 9,
    MOST_SLAB_WORDS = 1 << 19,
    MOST_BYTES_A_WORD = 72, /* itself, and 16 runs */
    PIECES_BETWEEN_CHECKS = 1 << 18,
    PIXELS_AN_ITEM = 1 << 16
};

/* When the update is tiled, the most of the memory that is left for one table, or for the pages of
 * the slabs in hand. */
static const double TABLE_SHARE = 0.125;

static double spare_bytes(const vp_filter *filter)
{
    const vp_plan *plan = filter->pipeline->plan;
    return plan->tiled ? ldexp(TABLE_SHARE * vp_budget_room(plan).host, -plan->squeeze) : INFINITY;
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

static vp_status take_breath(const vp_runs *runs)
{
    for (int i = 0; i < runs->image_count; i++) vp_image_page_out(runs->images[i]);
    return vp_pipeline_cancelled(runs->filter->pipeline) ? vp_fail_cancelled() : VP_OK;
}

typedef struct stage {
    const vp_runs *runs;
    void (*work)(const vp_runs *runs, int64_t slab);
} stage;

static vp_status work_on_slab(void *user, size_t item, int worker)
{
    (void)worker;
    const stage *all = user;
    all->work(all->runs, (int64_t)item);
    return take_breath(all->runs);
}

static vp_status run_stage(const vp_runs *runs, void (*work)(const vp_runs *runs, int64_t slab))
{
    const vp_context *context = runs->filter->pipeline->context;
    return vp_threads_run(context->thread_pool, context->threads, (size_t)runs->slab_count,
                          work_on_slab, &(stage){runs, work});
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

/* Replaces each slab's own count with the sum of those before it, and returns the total. */
static uint64_t add_up(const vp_runs *runs, bool of_pieces)
{
    uint64_t total = 0;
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
        runs->piece_labels[i] = i;
}

/* A piece's parent comes before it, and so has its label already. */
static vp_status number_pieces(vp_runs *runs)
{
    uint64_t *labels = runs->piece_labels;
    for (int64_t slab = 0; slab < runs->slab_count; slab += runs->volume_slabs) {
        uint64_t objects = 0, end = runs->slabs[slab + runs->volume_slabs].pieces;
        for (uint64_t i = runs->slabs[slab].pieces; i < end; i++) {
            labels[i] = labels[i] == i ? ++objects : labels[labels[i]];
            if (i % PIECES_BETWEEN_CHECKS == 0 && take_breath(runs) != VP_OK)
                return VP_ERR_CANCELLED;
        }
        runs->count.total += objects;
        if (objects > runs->count.most_in_a_volume) runs->count.most_in_a_volume = objects;
    }
    return take_breath(runs);
}

static vp_status label_words(vp_runs *runs)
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
    runs->piece_labels = new_table(runs, add_up(runs, true), sizeof *runs->piece_labels, &status);
    if (status == VP_OK) status = run_stage(runs, plant_pieces);
    if (status == VP_OK) status = run_stage(runs, runs->loops->join_pieces);
    return status == VP_OK ? number_pieces(runs) : status;
}

static const vp_run_loops *loops_for(vp_simd level)
{
#ifdef __x86_64__
    if (level == VP_SIMD_AVX512) return &vp_run_loops_avx512;
    if (level == VP_SIMD_AVX2) return &vp_run_loops_avx2;
#endif
    (void)level;
    return &vp_run_loops_baseline;
}

vp_status vp_runs_label(vp_runs *runs, vp_filter *filter, vp_image *words, bool full)
{
    *runs = (vp_runs){filter, loops_for(filter->pipeline->context->simd), full};
    vp_status status = hold(runs, vp_image_retain(words), VP_READ, &runs->words);
    int64_t start = vp_nanoseconds();
    if (status == VP_OK) status = label_words(runs);
    filter->nanoseconds += vp_nanoseconds() - start;
    return status;
}

typedef struct painting {
    const vp_runs *runs;
    vp_view labels;
    int64_t shape[4];
    bool streams;
} painting;

static vp_status paint_part(void *user, size_t item, int worker)
{
    (void)worker;
    const painting *all = user;
    const vp_region part = vp_region_tile(&all->labels.region, all->shape, item);
    all->runs->loops->paint(all->runs, &all->labels, &part, all->streams);
    return VP_OK;
}

vp_status vp_runs_paint(const vp_runs *runs, vp_job *job)
{
    painting all = {runs};
    vp_status status = vp_job_output(job, &all.labels);
    if (status != VP_OK) return status;
    const vp_region *region = &all.labels.region;
    all.streams = vp_region_pixels(region) * (int64_t)sizeof(uint32_t) >= VP_STREAM_BYTES;
    /* Whole rows, as a row's runs are counted from its start. */
    vp_region_run_shape(region, vp_most(PIXELS_AN_ITEM, region->size[0]), all.shape);
    status = vp_job_parallel(job, vp_region_tile_count(region, all.shape), paint_part, &all);
    return status == VP_OK ? take_breath(runs) : status;
}

void vp_runs_free(vp_runs *runs)
{
    for (int i = 0; i < runs->image_count; i++) vp_image_release(runs->images[i]);
    *runs = (vp_runs){0};
}
