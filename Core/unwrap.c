/* At an image's edge, border=wrap needs pixels from the far side too, and the box around both is
 * most of the image. A device gets a copy of just the halo, laid out as the border would show it.
 */
#include "Core/job.h"

#include "Core/checked.h"
#include "Core/geometry.h"

bool vp_job_unwraps(const vp_job *job, const vp_device *device, const vp_region *needed)
{
    const vp_filter *filter = job->filter;
    vp_region padded = vp_region_widen(&job->region, filter->outline.radius);
    return filter->border == VP_BORDER_WRAP && !job->keeps_wrap && !vp_device_is_host(device) &&
           !filter->descriptor->request && !(filter->descriptor->flags & VP_FILTER_GLOBAL) &&
           (double)padded.size[0] * (double)padded.size[1] * (double)padded.size[2] *
                   (double)padded.size[3] <
               (double)vp_region_pixels(needed);
}

/* The part of `padded` from `index` on that shows one box of the image, and where that box is. */
static int64_t period_at(const vp_region *padded, const int64_t size[4], int axis, int64_t index,
                         vp_region *from)
{
    from->index[axis] = (index % size[axis] + size[axis]) % size[axis];
    from->size[axis] =
        vp_least(size[axis] - from->index[axis], vp_range_of(padded, axis).to - index);
    return index + from->size[axis];
}

static vp_status copy_period(vp_job *job, const vp_piece *input, const vp_region *from,
                             const vp_view *to, const int64_t at[3])
{
    vp_view source, target = *to;
    vp_status status = vp_job_borrow(job, input, NULL, from, VP_READ, &source);
    for (int axis = 0; axis < 3; axis++) target.region.index[axis] += from->index[axis] - at[axis];
    if (status == VP_OK) vp_view_copy(&target, &source, from);
    return status;
}

vp_status vp_job_unwrap(vp_job *job, const vp_piece *input, vp_device *device)
{
    const int64_t *size = vp_filter_input_info(job->filter, 0)->size;
    vp_region padded = vp_region_widen(&job->region, job->filter->outline.radius), from = padded;
    vp_view copy;
    vp_status status = vp_job_temporary(job, NULL, &padded, input->image->info.type,
                                        input->image->info.components, &copy);
    if (status != VP_OK) return status;
    const vp_piece piece = {job->loans[job->loan_count - 1].image, padded};
    int64_t at[3], next[3];
    for (at[2] = padded.index[2]; at[2] < vp_range_of(&padded, 2).to; at[2] = next[2]) {
        next[2] = period_at(&padded, size, 2, at[2], &from);
        for (at[1] = padded.index[1]; at[1] < vp_range_of(&padded, 1).to; at[1] = next[1]) {
            next[1] = period_at(&padded, size, 1, at[1], &from);
            for (at[0] = padded.index[0]; at[0] < vp_range_of(&padded, 0).to; at[0] = next[0]) {
                next[0] = period_at(&padded, size, 0, at[0], &from);
                status = copy_period(job, input, &from, &copy, at);
                if (status != VP_OK) return status;
            }
        }
    }
    return vp_job_borrow(job, &piece, device, &padded, VP_READ, &job->unwrapped);
}
