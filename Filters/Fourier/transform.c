/* Takes a transform on the host along each of its axes, and deals the lines to threads. */
#include "transform.h"

#include "Core/checked.h"
#include "Core/job.h"
#include "Filters/level.h"

enum {
    LONGEST_IN_LANES = 1 << 16, /* longer lines would take too much memory, side by side */
    SAMPLES_AN_ITEM = 1 << 14
};

int64_t vp_fft_good_size(int64_t least)
{
    int64_t best = INT64_MAX;
    for (int64_t fives = 1; fives < 5 * least; fives *= 5) {
        for (int64_t odd = fives; odd < 3 * least || odd == fives; odd *= 3) {
            int64_t size = odd;
            while (size < least) size *= 2;
            best = vp_least(best, size);
        }
    }
    return best;
}

vp_status vp_share_out(vp_job *job, int worker, size_t count, vp_work_callback *work, void *user)
{
    if (worker == VP_ALL_WORKERS) return vp_job_parallel(job, count, work, user);
    vp_status status = VP_OK;
    for (size_t item = 0; item < count && status == VP_OK; item++)
        status = vp_job_cancelled(job) ? vp_fail_cancelled() : work(user, item, worker);
    return status;
}

vp_status vp_host_fft_open(vp_job *job, const vp_fft_shape *shape, vp_host_fft *fft)
{
    *fft = (vp_host_fft){job, *shape};
    const int64_t *size = shape->size;
    bool doubles = shape->type == VP_F64;
    const vp_line_loops *vectors = *VP_FOR_JOB(vp_line_loops, job);
    for (int axis = 0; axis < 3; axis++) {
        if (!shape->along[axis]) continue;
        int64_t lines = axis == 0 ? size[1] * size[2] * size[3] : vp_fft_width(shape);
        bool alone = lines == 1 || size[axis] > LONGEST_IN_LANES;
        fft->loops[axis] = &(alone ? vp_line_loops_scalar : vectors)[doubles];
        fft->plans[axis] = vp_line_plan_new(doubles, (size_t)size[axis], shape->real && axis == 0);
        if (!fft->plans[axis]) return vp_fail_memory();
        int64_t bytes =
            2 * (size[axis] + 1) * fft->loops[axis]->lanes * (int64_t)vp_type_size(shape->type);
        fft->worker_bytes = (size_t)vp_most((int64_t)fft->worker_bytes, vp_round_up(bytes, 64));
    }
    return vp_pool_take(&job->device->context->cpu.pool,
                        fft->worker_bytes * (size_t)vp_job_workers(job), &fft->work);
}

void vp_host_fft_close(vp_host_fft *fft)
{
    for (int axis = 0; axis < 3; axis++)
        vp_line_plan_free(fft->shape.type == VP_F64, fft->plans[axis]);
    if (fft->job) vp_pool_give(&fft->job->device->context->cpu.pool, &fft->work);
}

/* Some or all of the array, on its way along one axis. */
typedef struct pass {
    const vp_host_fft *fft;
    vp_view to, from;
    int64_t size[4];
    bool inverse;
    double scale;
    int axis;
    int64_t groups, groups_an_item; /* a group is a vector's worth of lines */
} pass;

static ptrdiff_t offset_of(const vp_view *view, const int64_t at[4])
{
    const ptrdiff_t *stride = view->stride_bytes;
    return at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2] + at[3] * stride[3];
}

static void aim(const pass *all, vp_line_group *lines, int lane, const int64_t at[4])
{
    lines->from[lane] = (const char *)all->from.data + offset_of(&all->from, at);
    lines->to[lane] = (char *)all->to.data + offset_of(&all->to, at);
}

static void find_rows(const pass *all, int64_t group, int lanes, vp_line_group *lines)
{
    const int64_t *size = all->size;
    int64_t row = group * lanes, slice = row / size[1];
    int64_t at[4] = {0, row % size[1], slice % size[2], slice / size[2]};
    for (lines->count = 0; lines->count < lanes && at[3] < size[3]; lines->count++) {
        aim(all, lines, lines->count, at);
        for (int axis = 1; ++at[axis] == size[axis] && axis < 3; axis++) at[axis] = 0;
    }
    lines->widens = all->from.components == 1;
}

static void find_columns(const pass *all, int64_t group, int lanes, vp_line_group *lines)
{
    int other = 3 - all->axis;
    int64_t across = vp_divide_up(all->size[0], lanes), rest = group / across;
    int64_t at[4] = {group % across * lanes, 0, 0, rest / all->size[other]};
    at[other] = rest % all->size[other];
    aim(all, lines, 0, at);
    lines->count = (int)vp_least(lanes, all->size[0] - at[0]);
    lines->from_step = all->from.stride_bytes[all->axis];
    lines->to_step = all->to.stride_bytes[all->axis];
}

static vp_status transform_groups(void *user, size_t item, int worker)
{
    const pass *all = user;
    const vp_host_fft *fft = all->fft;
    const vp_line_loops *loops = fft->loops[all->axis];
    void *work = (char *)fft->work.memory + (size_t)worker * fft->worker_bytes;
    vp_line_group lines = {.inverse = all->inverse, .scale = all->scale};
    int64_t first = (int64_t)item * all->groups_an_item;
    for (int64_t i = first; i < vp_least(all->groups, first + all->groups_an_item); i++) {
        (all->axis == 0 ? find_rows : find_columns)(all, i, loops->lanes, &lines);
        if (!loops->transform(fft->plans[all->axis], &lines, work)) return vp_fail_memory();
    }
    return VP_OK;
}

static vp_status along_each_axis(pass all, int worker)
{
    const vp_host_fft *fft = all.fft;
    const int64_t *size = all.size;
    vp_status status = VP_OK;
    for (int turn = 0; turn < 3 && status == VP_OK; turn++) {
        all.axis = fft->shape.real && all.inverse ? 2 - turn : turn;
        if (!fft->plans[all.axis]) continue;
        int lanes = fft->loops[all.axis]->lanes;
        all.groups = all.axis == 0 ? vp_divide_up(size[1] * size[2] * size[3], lanes)
                                   : vp_divide_up(size[0], lanes) * size[3 - all.axis] * size[3];
        all.groups_an_item = vp_divide_up(SAMPLES_AN_ITEM, lanes * size[all.axis]);
        status =
            vp_share_out(fft->job, worker, (size_t)vp_divide_up(all.groups, all.groups_an_item),
                         transform_groups, &all);
        all.from = all.to;
        all.scale = 1;
    }
    return status;
}

static vp_status transform_slice(void *user, size_t item, int worker)
{
    pass slice = *(const pass *)user;
    const int64_t at[4] = {0, 0, (int64_t)item % slice.size[2], (int64_t)item / slice.size[2]};
    slice.to.data = (char *)slice.to.data + offset_of(&slice.to, at);
    slice.from.data = (char *)slice.from.data + offset_of(&slice.from, at);
    slice.size[2] = slice.size[3] = 1;
    return along_each_axis(slice, worker);
}

static vp_status transform(pass all, int worker)
{
    const vp_fft_shape *shape = &all.fft->shape;
    for (int axis = 0; axis < 4; axis++)
        all.size[axis] = axis == 0 ? vp_fft_width(shape) : shape->size[axis];
    /* A slice that one thread takes along both axes is still in its cache for the second. */
    int64_t slices = all.size[2] * all.size[3];
    if (worker == VP_ALL_WORKERS && shape->along[0] && shape->along[1] && !shape->along[2] &&
        slices >= 4 * (int64_t)vp_job_workers(all.fft->job))
        return vp_job_parallel(all.fft->job, (size_t)slices, transform_slice, &all);
    return along_each_axis(all, worker);
}

vp_status vp_host_fft_in_place(const vp_host_fft *fft, int worker, bool inverse, void *data)
{
    const vp_fft_shape *shape = &fft->shape;
    ptrdiff_t pixel = 2 * (ptrdiff_t)vp_type_size(shape->type), row = pixel * vp_fft_width(shape);
    vp_view view = {
        data, .components = 2,
        .stride_bytes = {pixel, row, row * shape->size[1], row * shape->size[1] * shape->size[2]}};
    return transform((pass){fft, view, view, .inverse = inverse, .scale = 1}, worker);
}

vp_status vp_host_fft_between(const vp_host_fft *fft, bool inverse, double scale, const vp_view *to,
                              const vp_view *from)
{
    return transform((pass){fft, *to, *from, .inverse = inverse, .scale = scale}, VP_ALL_WORKERS);
}

vp_status vp_fft_run(vp_job *job, const vp_fft_shape *shape, bool inverse, void *data)
{
    if (vp_job_is_opencl(job)) return vp_fft_on_device(job, shape, inverse, data);
    vp_host_fft fft;
    vp_status status = vp_host_fft_open(job, shape, &fft);
    if (status == VP_OK) status = vp_host_fft_in_place(&fft, VP_ALL_WORKERS, inverse, data);
    vp_host_fft_close(&fft);
    return status;
}
