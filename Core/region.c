/* Regions, their tilings, and views of the pixels in them. */
#include "Core/checked.h"
#include "Core/geometry.h"

#include <inttypes.h>
#include <string.h>

static int64_t end_of(const vp_region *region, int axis)
{
    return region->index[axis] + region->size[axis];
}

int64_t vp_region_pixels(const vp_region *region)
{
    return region->size[0] * region->size[1] * region->size[2] * region->size[3];
}

bool vp_region_equal(const vp_region *a, const vp_region *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

bool vp_region_contains(const vp_region *outer, const vp_region *inner)
{
    for (int axis = 0; axis < 4; axis++)
        if (inner->index[axis] < outer->index[axis] || end_of(inner, axis) > end_of(outer, axis))
            return false;
    return true;
}

int64_t vp_region_offset(const vp_region *region, const int64_t index[4])
{
    int64_t pixels = 0;
    for (int axis = 3; axis >= 0; axis--)
        pixels = pixels * region->size[axis] + index[axis] - region->index[axis];
    return pixels;
}

bool vp_region_is_run(const vp_region *inner, const vp_region *outer)
{
    bool partial = false;
    for (int axis = 0; axis < 4; axis++) {
        if (partial && inner->size[axis] > 1) return false;
        partial |= inner->size[axis] < outer->size[axis];
    }
    return true;
}

bool vp_region_intersect(const vp_region *a, const vp_region *b, vp_region *both)
{
    vp_region out;
    for (int axis = 0; axis < 4; axis++) {
        out.index[axis] = vp_most(a->index[axis], b->index[axis]);
        out.size[axis] = vp_least(end_of(a, axis), end_of(b, axis)) - out.index[axis];
        if (out.size[axis] < 1) return false;
    }
    *both = out;
    return true;
}

vp_region vp_region_hull(const vp_region *a, const vp_region *b)
{
    vp_region out;
    for (int axis = 0; axis < 4; axis++) {
        out.index[axis] = vp_least(a->index[axis], b->index[axis]);
        out.size[axis] = vp_most(end_of(a, axis), end_of(b, axis)) - out.index[axis];
    }
    return out;
}

vp_region vp_region_widen(const vp_region *region, const int reach[3])
{
    vp_region grown = *region;
    for (int axis = 0; axis < 3; axis++) {
        grown.index[axis] -= reach[axis];
        grown.size[axis] += 2 * (int64_t)reach[axis];
    }
    return grown;
}

vp_range vp_range_of(const vp_region *region, int axis)
{
    return (vp_range){region->index[axis], end_of(region, axis)};
}

vp_region vp_region_along(const vp_region *region, int axis, vp_range range)
{
    vp_region part = *region;
    part.index[axis] = range.from;
    part.size[axis] = range.to - range.from;
    return part;
}

int vp_region_subtract(const vp_region *a, const vp_region *b, vp_region rest[8])
{
    vp_region hole, left = *a;
    if (!vp_region_intersect(a, b, &hole)) {
        rest[0] = *a;
        return 1;
    }
    /* The slowest axis first, so that the large parts are runs in memory. */
    int count = 0;
    for (int axis = 3; axis >= 0; axis--) {
        if (hole.index[axis] > left.index[axis]) {
            rest[count] = left;
            rest[count++].size[axis] = hole.index[axis] - left.index[axis];
        }
        if (end_of(&hole, axis) < end_of(&left, axis)) {
            rest[count] = left;
            rest[count].index[axis] = end_of(&hole, axis);
            rest[count++].size[axis] = end_of(&left, axis) - end_of(&hole, axis);
        }
        left.index[axis] = hole.index[axis];
        left.size[axis] = hole.size[axis];
    }
    return count;
}

vp_status vp_region_check(const vp_region *region, const vp_info *info)
{
    for (int axis = 0; axis < 4; axis++) {
        int64_t index = region->index[axis], size = region->size[axis];
        if (size < 1)
            return vp_fail(VP_ERR_ARGUMENT,
                           "the region's size along %c is %" PRId64 ", but must be at least 1",
                           "xyzt"[axis], size);
        if (index < 0 || size > info->size[axis] - index)
            return vp_fail(VP_ERR_ARGUMENT,
                           "index %" PRId64 " with size %" PRId64
                           " along %c is not inside the image of %s pixels",
                           index, size, "xyzt"[axis], vp_size_text(info->size).text);
    }
    return VP_OK;
}

size_t vp_region_tile_count(const vp_region *region, const int64_t shape[4])
{
    int64_t count = 1;
    for (int axis = 0; axis < 4; axis++) count *= vp_divide_up(region->size[axis], shape[axis]);
    return (size_t)count;
}

vp_region vp_region_tile(const vp_region *region, const int64_t shape[4], size_t index)
{
    vp_region tile;
    int64_t rest = (int64_t)index;
    for (int axis = 0; axis < 4; axis++) {
        int64_t across = vp_divide_up(region->size[axis], shape[axis]);
        int64_t offset = rest % across * shape[axis];
        tile.index[axis] = region->index[axis] + offset;
        tile.size[axis] = vp_least(shape[axis], region->size[axis] - offset);
        rest /= across;
    }
    return tile;
}

void vp_region_run_shape(const vp_region *region, int64_t pixels, int64_t shape[4])
{
    for (int axis = 0; axis < 4; axis++) {
        shape[axis] = vp_most(1, vp_least(pixels, region->size[axis]));
        pixels /= region->size[axis];
    }
}

vp_view vp_view_packed(void *data, const vp_region *region, vp_type type, int components)
{
    vp_view view = {data, *region, {(ptrdiff_t)vp_type_size(type) * components}, type, components};
    for (int axis = 1; axis < 4; axis++)
        view.stride_bytes[axis] = view.stride_bytes[axis - 1] * region->size[axis - 1];
    return view;
}

static void copy_plainly(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

void vp_view_copy(const vp_view *to, const vp_view *from, const vp_region *region)
{
    vp_view_copy_by(to, from, region, copy_plainly);
}

void vp_view_copy_by(const vp_view *to, const vp_view *from, const vp_region *region,
                     void (*copy)(void *to, const void *from, size_t bytes))
{
    /* Rows, then slices, that follow one another in both views are copied as one run. */
    vp_region runs = *region;
    ptrdiff_t bytes = to->stride_bytes[0];
    for (int axis = 0; axis < 4; axis++) {
        if (to->stride_bytes[axis] != bytes || from->stride_bytes[axis] != bytes) break;
        bytes *= runs.size[axis];
        runs.size[axis] = 1;
    }
    int64_t x = runs.index[0];
    for (int64_t t = runs.index[3]; t < end_of(&runs, 3); t++)
        for (int64_t z = runs.index[2]; z < end_of(&runs, 2); z++)
            for (int64_t y = runs.index[1]; y < end_of(&runs, 1); y++)
                copy(vp_view_at(to, x, y, z, t), vp_view_at(from, x, y, z, t), (size_t)bytes);
}
