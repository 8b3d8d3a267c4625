/* Chooses the kernels, blocks and batches for a backprojection on an OpenCL device. */
#include "backproject_layout.h"

#include "Core/checked.h"
#include "Core/geometry.h"

#include <stdlib.h>

typedef struct tuning {
    int depth, channels;
    int x_bits;
    int views; /* blocks shrink until a launch can take so many */
} tuning;

/* By whether the scan is flat, the texels are an image, and they are half. Texture units work on
 * squares of four work-items, and caches on a warp's patch, so both are kept compact. These were
 * the best on an H200, where staging in local memory and 3D images were slower. */
static const tuning tunings[2][2][2] = {
    {{{8, 1, 0x27, 128}, {8, 4, 0x27, 128}}, {{16, 1, 0x55, 128}, {16, 1, 0x55, 128}}},
    {{{8, 4, 0x27, 256}, {16, 8, 0x27, 256}}, {{16, 2, 0x55, 256}, {16, 4, 0x55, 256}}},
};

enum {
    /* Voxel updates in a launch, for each compute unit. A display's watchdog ends a launch that
     * takes seconds, and none can be cancelled. */
    GPU_UPDATES = 1 << 26,
    CPU_UPDATES = 1 << 22,
    /* A thin region gets a program of its own if that saves so many. */
    WORTH_A_PROGRAM = 1 << 24,
    /* The landings of so many take half of the least constant memory that OpenCL allows. */
    MOST_VIEWS = 512,
    /* With fewer in a batch, moving the sums would take most of the time. */
    FEWEST_VIEWS = 16,
    /* An image for a smaller block would be slower than a buffer. */
    FEWEST_VOXELS = 512,
    MOST_BYTES = 1 << 30,
    /* The planner leaves a little more than this share of the budget for scratch memory. */
    BUDGET_SHARES = 8
};

/* In pixels: rounding moves no voxel this far. */
static const double SLACK = 0.25;

static const tuning *tuning_of(const vp_ct_layout *layout)
{
    return &tunings[layout->form == VP_CT_FLAT][layout->is_image][layout->what->is_half];
}

static double middle(const vp_ct_layout *layout, int axis)
{
    return (double)(layout->what->volume->size[axis] - 1) / 2;
}

/* ---- Geometry ---- */

static void set_matrices(vp_ct_layout *layout)
{
    /* An image has a texel's middle at a half. A flat scan's rows are found while packing. */
    const double across = VP_CT_BORDER + (layout->is_image ? 0.5 : 0);
    const double down = layout->form == VP_CT_FLAT ? VP_CT_BORDER : across;
    for (int64_t view = 0; view < layout->what->scan->count; view++) {
        double matrix[3][4];
        vp_backprojection_matrix(layout->what, view, matrix);
        vp_ct_landing *landing = &layout->matrices[view];
        *landing = (vp_ct_landing){.view = view};
        for (int i = 0; i < 4; i++) {
            landing->u[i] = (float)(matrix[0][i] + across * matrix[2][i]);
            landing->v[i] = (float)(matrix[1][i] + down * matrix[2][i]);
            landing->w[i] = (float)matrix[2][i];
        }
    }
}

static double times(const vp_ct_row row, const double voxel[3])
{
    return row[0] * voxel[0] + row[1] * voxel[1] + row[2] * voxel[2] + row[3];
}

/* Sets the corner of the block's window, and gives its size. False if it holds only zeros. */
static bool find_window(const vp_ct_layout *layout, const vp_region *block, vp_ct_landing *landing,
                        int64_t size[2])
{
    double least[2] = {INFINITY, INFINITY}, most[2] = {-INFINITY, -INFINITY};
    for (int corner = 0; corner < 8; corner++) {
        double voxel[3];
        for (int axis = 0; axis < 3; axis++)
            voxel[axis] =
                (double)(block->index[axis] + (corner >> axis & 1) * (block->size[axis] - 1)) -
                middle(layout, axis);
        const double near = 1 / times(landing->w, voxel);
        for (int k = 0; k < 2; k++) {
            const double place = times(k ? landing->v : landing->u, voxel) * near;
            least[k] = place < least[k] ? place : least[k];
            most[k] = place > most[k] ? place : most[k];
        }
    }
    const int64_t pixels[2] = {layout->what->scan->columns, layout->what->scan->rows};
    for (int k = 0; k < 2; k++) {
        const double zeros_from = (double)(pixels[k] + VP_CT_BORDER);
        const double first = fmax(floor(least[k] - SLACK - (layout->is_image ? 0.5 : 0)), 0);
        const double last = fmin(floor(most[k] + SLACK) + 1, zeros_from);
        if (first >= zeros_from || last < VP_CT_BORDER) return false;
        *(k ? &landing->top : &landing->left) = (float)first;
        /* A buffer's last texel is only ever a neighbour. */
        size[k] = (int64_t)(last - first) + (layout->is_image ? 1 : 2);
    }
    return true;
}

int64_t vp_ct_layout_landings(const vp_ct_layout *layout, const vp_region *block,
                              vp_ct_landing landings[])
{
    int64_t count = 0;
    for (int64_t view = 0; view < layout->what->scan->count; view++) {
        landings[count] = layout->matrices[view];
        count += find_window(layout, block, &landings[count], (int64_t[2]){0});
    }
    return count;
}

/* ---- Blocks and batches ---- */

size_t vp_ct_layout_view_bytes(const vp_ct_layout *layout)
{
    return (size_t)(layout->width * layout->height * layout->format.channels) *
           vp_type_size(layout->format.is_half ? VP_F16 : VP_F32);
}

void vp_ct_layout_image(const vp_ct_layout *layout, int64_t size[3])
{
    const bool is_flat = layout->form == VP_CT_FLAT;
    size[0] = layout->width;
    size[1] = is_flat ? layout->views : layout->height;
    size[2] = is_flat ? layout->height : layout->views;
}

static void choose_depth(vp_ct_layout *layout)
{
    const tuning *best = tuning_of(layout);
    const int64_t *size = layout->region.size;
    const double a_slice = (double)(size[0] * size[1]) * (double)layout->what->scan->count;
    const int thin = size[2] <= 2 ? 1 : 4;
    const bool is_thin = 2 * vp_round_up(size[2], thin) <= best->depth &&
                         a_slice * (double)(best->depth - size[2]) >= WORTH_A_PROGRAM;
    layout->depth = is_thin ? thin : best->depth;
    layout->channels =
        layout->form == VP_CT_FLAT ? (int)vp_least(best->channels, layout->depth) : best->channels;
    layout->format = (vp_layers_format){layout->what->is_half, layout->channels};
}

/* Sets the width and height that serve every block. */
static vp_status measure_windows(const vp_job *job, vp_ct_layout *layout)
{
    layout->width = layout->height = 2;
    const vp_region space = vp_region_along(&layout->region, 3, (vp_range){0, 1});
    for (size_t i = 0; i < vp_region_tile_count(&space, layout->block); i++) {
        if (vp_job_cancelled(job)) return vp_fail_cancelled();
        const vp_region block = vp_region_tile(&space, layout->block, i);
        for (int64_t view = 0; view < layout->what->scan->count; view++) {
            vp_ct_landing landing = layout->matrices[view];
            int64_t size[2];
            if (!find_window(layout, &block, &landing, size)) continue;
            layout->width = vp_most(layout->width, size[0]);
            layout->height = vp_most(layout->height, size[1]);
        }
    }
    if (layout->form == VP_CT_FLAT)
        layout->height = vp_round_up(layout->block[2], layout->depth) / layout->channels;
    return VP_OK;
}

static int64_t block_voxels(const vp_ct_layout *layout)
{
    return layout->block[0] * layout->block[1] * layout->block[2];
}

/* Slabs come first, as they have the fewest texels in common, unless the window is too wide. */
static void halve_block(vp_ct_layout *layout, bool is_too_wide)
{
    int64_t *block = layout->block;
    int axis = block[1] >= block[0] ? 1 : 0;
    if (block[2] > block[axis] || (!is_too_wide && block[2] > layout->depth)) axis = 2;
    const int64_t half = vp_divide_up(block[axis], 2);
    const int64_t unit = axis == 2 ? layout->depth : 1 << VP_CT_TILE_BITS / 2;
    block[axis] = block[axis] > unit ? vp_round_up(half, unit) : half;
}

static int64_t scratch_room(vp_gpu *gpu)
{
    const size_t limit = vp_pool_limit(&gpu->base.pool), used = vp_pool_used(&gpu->base.pool);
    /* The pool may hand out a quarter more than it is asked for. */
    const double left = limit > used ? 0.75 * (double)(limit - used) : 0;
    return (int64_t)fmin(fmin(left, (double)limit / BUDGET_SHARES),
                         fmin(MOST_BYTES, (double)gpu->base.info->max_buffer_bytes));
}

/* Sets as many views as `room` allows, up to `most`; it may be none. */
static void choose_views(vp_ct_layout *layout, int64_t most, int64_t room)
{
    const int64_t count = layout->what->scan->count;
    const int64_t each =
        (int64_t)(vp_ct_layout_view_bytes(layout) + VP_CT_TABLES * sizeof(vp_ct_landing));
    const bool keeps = layout->what->is_half && vp_least(most, room / each) < count;
    layout->kept_bytes = keeps ? (size_t)block_voxels(layout) * sizeof(float) : 0;
    layout->views = vp_least(vp_least(most, count), (room - (int64_t)layout->kept_bytes) / each);
}

/* *fits is false if an image will not do. */
static vp_status choose_blocks(vp_job *job, vp_gpu *gpu, vp_ct_layout *layout, bool *fits)
{
    int64_t limits[3] = {INT64_MAX, INT64_MAX, INT64_MAX};
    choose_depth(layout);
    *fits = !layout->is_image || vp_layers_limits(gpu, &layout->format, limits);
    if (!*fits) return VP_OK;
    set_matrices(layout);

    const int64_t count = layout->what->scan->count, room = scratch_room(gpu);
    const int64_t updates = vp_most(1, gpu->base.info->compute_units) *
                            (gpu->model->type & CL_DEVICE_TYPE_GPU ? GPU_UPDATES : CPU_UPDATES);
    const int64_t most_voxels =
        vp_least(updates / vp_least(count, tuning_of(layout)->views), MOST_BYTES);
    const int view_axis = layout->form == VP_CT_FLAT ? 1 : 2;
    const int64_t most_views = vp_least(MOST_VIEWS, limits[view_axis]);
    for (int axis = 0; axis < 4; axis++)
        layout->block[axis] = axis < 3 ? layout->region.size[axis] : 1;
    while (block_voxels(layout) > most_voxels) halve_block(layout, false);
    for (;;) {
        vp_status status = measure_windows(job, layout);
        if (status != VP_OK) return status;
        const int64_t most = vp_least(most_views, updates / block_voxels(layout));
        choose_views(layout, most, room);
        *fits = layout->width <= limits[0] && layout->height <= limits[3 - view_axis];
        if (*fits && layout->views >= vp_least(vp_least(FEWEST_VIEWS, most), count)) break;
        if (block_voxels(layout) <= FEWEST_VOXELS) break;
        halve_block(layout, layout->width > limits[0]);
    }
    /* If not even one view fits, the pool will say so. */
    layout->views = vp_divide_up(count, vp_divide_up(count, vp_most(1, layout->views)));
    return VP_OK;
}

vp_status vp_ct_layout_choose(vp_job *job, const vp_backprojection *what, const vp_region *region,
                              vp_ct_layout *layout)
{
    *layout = (vp_ct_layout){what, *region, .is_image = what->is_hardware};
    vp_gpu *gpu = NULL;
    vp_status status = vp_job_gpu(job, &gpu);
    if (status != VP_OK) return status;
    layout->matrices = calloc((size_t)what->scan->count, sizeof *layout->matrices);
    if (!layout->matrices) return vp_fail_memory();
    for (int64_t view = 0; view < what->scan->count; view++)
        layout->form = (vp_ct_form)vp_most(layout->form,
                                           vp_backprojection_matrix(what, view, (double[3][4]){0}));
    bool fits = false;
    status = choose_blocks(job, gpu, layout, &fits);
    if (status != VP_OK || fits) return status;
    layout->is_image = false;
    return choose_blocks(job, gpu, layout, &fits);
}

void vp_ct_layout_clear(vp_ct_layout *layout)
{
    free(layout->matrices);
    *layout = (vp_ct_layout){0};
}

/* A tile that the block is too thin for gives its highest bits to the other axis. */
static int x_bits_for(const vp_ct_layout *layout, const vp_region *block)
{
    const int thin = block->size[0] < block->size[1] ? 0 : 1, all = (1 << VP_CT_TILE_BITS) - 1;
    int bits = thin == 0 ? tuning_of(layout)->x_bits : all & ~tuning_of(layout)->x_bits;
    for (int bit = VP_CT_TILE_BITS - 1; bit >= 0; bit--)
        if (1 << __builtin_popcount((unsigned)bits) >= 2 * block->size[thin]) bits &= ~(1 << bit);
    return thin == 0 ? bits : all & ~bits;
}

vp_ct_batch vp_ct_layout_batch(const vp_ct_layout *layout, const vp_region *block)
{
    vp_ct_batch batch = {.first[3] = block->index[3],
                         .width = (vp_i32)layout->width,
                         .height = (vp_i32)layout->height,
                         .x_bits = x_bits_for(layout, block)};
    for (int axis = 0; axis < 3; axis++) {
        batch.first[axis] = block->index[axis];
        batch.corner[axis] = (float)((double)block->index[axis] - middle(layout, axis));
        batch.size[axis] = (vp_i32)block->size[axis];
    }
    const int x_count = __builtin_popcount((unsigned)batch.x_bits);
    batch.tiles[0] = (vp_i32)vp_divide_up(block->size[0], 1 << x_count);
    batch.tiles[1] = (vp_i32)vp_divide_up(block->size[1], 1 << (VP_CT_TILE_BITS - x_count));
    return batch;
}
