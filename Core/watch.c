/* Surrounds what a hook or a kernel may read, so that a read beyond it is harmless and is seen. */
#include "Core/watch.h"

#include "Core/Cpu/rows.h"
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/job.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Beyond the margin lie this many slices of zeros either way, which take addresses but no memory.
 */
enum { MARGIN = 16, DEPTH_MARGIN = 8, FLAT_MARGIN = 2, SLACK_SLICES = 256 };

typedef struct mapping {
    char *start;
    size_t bytes;
} mapping;

vp_reach_check vp_reach_check_start(const vp_task *task)
{
    if (task->engine == VP_ENGINE_SEPARABLE) return (vp_reach_check){{-1, -1, -1}};
    return (vp_reach_check){{task->radius[0], task->radius[1], task->radius[2]}};
}

vp_status vp_reach_check_end(const vp_task *task, const vp_reach_check *check)
{
    if (!check->caught) return VP_OK;
    const int32_t *offset = check->offset, *reach = check->reach;
    vp_fail(VP_ERR_MISMATCH, "the kernel '%s' reads the offset %d,%d,%d", task->call.kernel->name,
            offset[0], offset[1], offset[2]);
    if (task->engine == VP_ENGINE_SEPARABLE)
        return vp_fail(VP_ERR_MISMATCH, "%s, but vp_run_separable() gives it no neighbours",
                       vp_last_error());
    return vp_fail(VP_ERR_MISMATCH, "%s, which is past its radius of %d,%d,%d%s", vp_last_error(),
                   reach[0], reach[1], reach[2],
                   task->engine == VP_ENGINE_POINT ? " in vp_run_point()" : "");
}

static bool is_built_in(const vp_filter *filter)
{
    return vp_builtin_find(filter->descriptor->name) == filter->descriptor;
}

bool vp_watch_covers(const vp_filter *filter)
{
    if (!filter->pipeline->context->watch || filter->descriptor->flags & VP_FILTER_WRITER)
        return false;
    return !is_built_in(filter) && !is_built_in(vp_filter_outermost(filter));
}

static void unmap(void *user)
{
    mapping *memory = user;
    if (memory->start != MAP_FAILED) munmap(memory->start, memory->bytes);
    free(memory);
}

static vp_image *zeros_with_slack(const vp_info *info)
{
    if (vp_info_check(info) != VP_OK) return NULL;
    size_t slice = vp_info_pixel_bytes(info) * (size_t)(info->size[0] * info->size[1]);
    size_t bytes = slice * (size_t)(info->size[2] * info->size[3]);
    size_t slack = (size_t)vp_round_up((int64_t)(SLACK_SLICES * slice + bytes), getpagesize());
    mapping *memory = malloc(sizeof *memory);
    if (!memory) {
        vp_fail_memory();
        return NULL;
    }
    memory->bytes = bytes + 2 * slack;
    memory->start =
        mmap(NULL, memory->bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    vp_image *image = NULL;
    if (memory->start == MAP_FAILED ||
        mprotect(memory->start + slack, bytes, PROT_READ | PROT_WRITE) != 0)
        vp_fail_memory();
    else
        image = vp_image_wrap(info, memory->start + slack, NULL, unmap, memory);
    if (!image) unmap(memory);
    return image;
}

static vp_region with_margin(const vp_region *region, const vp_info *whole)
{
    int depth = whole->size[2] > 1 ? DEPTH_MARGIN : FLAT_MARGIN;
    vp_region padded = vp_region_widen(region, (int[]){MARGIN, MARGIN, depth});
    if (whole->size[3] > 1) padded.index[3] -= 1, padded.size[3] += 2;
    return padded;
}

static void fill(const vp_view *packed, double value, int64_t pixels)
{
    uint64_t sample;
    vp_rows_baseline.convert[packed->type][VP_F64](&sample, &value, 1);
    size_t bytes = vp_type_size(packed->type);
    int64_t count = vp_least(pixels, vp_region_pixels(&packed->region)) * packed->components;
    for (size_t i = 0; i < (size_t)count; i++)
        memcpy((char *)packed->data + i * bytes, &sample, bytes);
}

vp_status vp_watch_input(vp_job *job, int input, vp_view *view)
{
    const vp_region given = view->region;
    const vp_region padded = with_margin(&given, vp_filter_input_info(job->filter, input));
    vp_info info = vp_info_make(view->type, 1, 1, 1);
    info.components = view->components;
    memcpy(info.size, padded.size, sizeof info.size);
    vp_piece piece = {zeros_with_slack(&info), padded};
    if (!piece.image) return VP_ERR_MEMORY;
    vp_context *context = job->device->context;
    vp_view copy;
    vp_status status = vp_job_borrow(job, &piece, &context->cpu, &padded, VP_OVERWRITE, &copy);
    vp_image_release(piece.image);
    if (status != VP_OK) return status;

    vp_probe *probe = &context->watch->probe;
    if (probe->filter == job->filter && probe->input == input) {
        probe->reached = true;
        probe->padded = padded;
        fill(&copy, probe->fill, probe->pixels);
    }
    vp_view_copy(&copy, view, &given);
    *view = copy;
    view->data = vp_view_at(&copy, given.index[0], given.index[1], given.index[2], given.index[3]);
    view->region = given;
    return VP_OK;
}

void vp_watch_output(const vp_job *job, const vp_view *view)
{
    const int64_t *first = view->region.index, *size = view->region.size;
    for (int64_t row = 0; row < size[1] * size[2] * size[3]; row++)
        memset(vp_view_at(view, first[0], first[1] + row % size[1],
                          first[2] + row / size[1] % size[2], first[3] + row / size[1] / size[2]),
               job->device->context->watch->blank, (size_t)(size[0] * view->stride_bytes[0]));
}
