/* Pixel types, units, regions and grids. */
#ifndef VP_CORE_GEOMETRY_H
#define VP_CORE_GEOMETRY_H

#include <voxpipe/filter.h>

#define VP_TYPE_CHOICES "u8|i8|u16|i16|u32|i32|u64|i64|f16|f32|f64" /* in vp_type's order */

enum { VP_TYPE_COUNT = VP_F64 + 1, VP_MAX_COMPONENTS = 65535 };

/* Whether a float holds every value of the type. */
bool vp_type_fits_float(vp_type type);

/* Accepts the usual spellings in any letter case: "um", "µm", "micron", "millimeters". */
bool vp_unit_from_name(const char *name, vp_unit *unit);
/* What a length in `from` is multiplied by to be in `to`; 1 if either is VP_UNIT_NONE. */
double vp_unit_factor(vp_unit from, vp_unit to);

/* Refuses a bad type, size or geometry, and an image whose bytes could not be addressed. The
 * other functions here may then count its pixels and bytes without overflow. */
vp_status vp_info_check(const vp_info *info);
size_t vp_info_pixel_bytes(const vp_info *info);
vp_region vp_info_region(const vp_info *info);
/* The image that `region` of `info` is by itself, in the same physical place. */
vp_info vp_info_crop(const vp_info *info, const vp_region *region);
/* The same size, and every pixel in the same place to a thousandth of a pixel. */
bool vp_info_same_grid(const vp_info *a, const vp_info *b);

typedef struct vp_long_text {
    char text[400];
} vp_long_text;
vp_long_text vp_grid_text(const vp_info *info);
/* Such as "512x512x30". */
vp_long_text vp_size_text(const int64_t size[4]);

int64_t vp_region_pixels(const vp_region *region);
bool vp_region_equal(const vp_region *a, const vp_region *b);
bool vp_region_contains(const vp_region *outer, const vp_region *inner);
/* How many of the region's pixels come before the one at `index`. */
int64_t vp_region_offset(const vp_region *region, const int64_t index[4]);
/* Whether the pixels of `inner` are consecutive among the packed pixels of `outer`. */
bool vp_region_is_run(const vp_region *inner, const vp_region *outer);
/* False if they do not meet. */
bool vp_region_intersect(const vp_region *a, const vp_region *b, vp_region *both);
/* The smallest region that contains both. */
vp_region vp_region_hull(const vp_region *a, const vp_region *b);
/* Cuts `a` without `b` into disjoint regions and returns their number. */
int vp_region_subtract(const vp_region *a, const vp_region *b, vp_region rest[8]);
/* With `reach` more pixels on either side along x, y and z. */
vp_region vp_region_widen(const vp_region *region, const int reach[3]);

/* Coordinates along one axis, from `from` up to but not including `to`. */
typedef struct vp_range {
    int64_t from, to;
} vp_range;
vp_range vp_range_of(const vp_region *region, int axis);
/* The region with `range` in place of its own along the axis. */
vp_region vp_region_along(const vp_region *region, int axis, vp_range range);

/* Refuses a caller's region that is empty or not inside the image. */
vp_status vp_region_check(const vp_region *region, const vp_info *info);

/* A region cut into tiles of `shape`, which are numbered x fastest. */
size_t vp_region_tile_count(const vp_region *region, const int64_t shape[4]);
vp_region vp_region_tile(const vp_region *region, const int64_t shape[4], size_t index);
/* The largest tile of at most `pixels` that is a run in memory order: whole rows, whole slices. */
void vp_region_run_shape(const vp_region *region, int64_t pixels, int64_t shape[4]);

/* Packed pixels at `data`. */
vp_view vp_view_packed(void *data, const vp_region *region, vp_type type, int components);
/* Copies `region` between two views of one type. */
void vp_view_copy(const vp_view *to, const vp_view *from, const vp_region *region);
/* The same, with `copy` for each run of bytes. */
void vp_view_copy_by(const vp_view *to, const vp_view *from, const vp_region *region,
                     void (*copy)(void *to, const void *from, size_t bytes));

#endif
