/* How the CPU engine calls a compiled kernel. Only code that the build generates uses this. These
 * layouts are built into compiled kernels, which must keep working. So they never change: a new
 * layout gets a new VP_KERNEL_VERSION, and the engine goes on serving the earlier ones. */
#ifndef VOXPIPE_KERNEL_ROW_H
#define VOXPIPE_KERNEL_ROW_H

#include <voxpipe/filter.h>

enum {
    VP_KERNEL_VERSION = 1,
    VP_SIMD_LEVELS = 3, /* baseline, AVX2, AVX-512 */
    /* A block kernel's widest step. The engine pads every row that it hands to one by this. */
    VP_BLOCK_BYTES = 256,
    /* A reduction adds pixel x of a row to running total x mod this, on every device. */
    VP_REDUCE_LANES = 64
};

/* For vp_test_filter(): how far a kernel may read, and the first offset that went further. */
typedef struct vp_reach_check {
    int32_t reach[3], caught, offset[3];
} vp_reach_check;

/* One row of a tile. Pointers are to its first sample, in the kernel's work type. */
typedef struct vp_row {
    ptrdiff_t count; /* samples */
    int components, radius[3];
    int64_t first[4], size[4];
    int32_t before, after; /* pixels of the image's row before this one, and from its start on */
    const int32_t *pixel, *component; /* for each sample; `pixel` counts from the row's start */
    const void *in[VP_MAX_INPUTS], *filtered, *channel_entries;
    /* A neighbour is at planes[dz][offset + dy * pitch + dx * components]. */
    const void *const *planes;
    ptrdiff_t offset, pitch;
    const void *args, *table;
    const void *geometry; /* as in the engine's task */
    const int64_t *integers;
    vp_reach_check *check; /* only for a kernel's `checked` rows */
} vp_row;

/* `out` is the row of results or, for a reduction, the running totals of each slot in turn. */
typedef void vp_row_function(const vp_row *row, void *out);

typedef enum vp_form { VP_FORM_PIXEL, VP_FORM_BLOCK, VP_FORM_REDUCE } vp_form;

struct vp_engine_kernel {
    int version; /* the VP_KERNEL_VERSION that it was built with; always first */
    const char *name, *source;
    vp_form form;
    bool placeless;                                    /* it never asks where it is */
    bool keyed;                                        /* it sees keys, not values */
    vp_row_function *rows[VP_SIMD_LEVELS][VP_F64 + 1]; /* by work type; NULL if not compiled */
    vp_row_function *checked[VP_F64 + 1]; /* baseline code that checks each neighbour's offset */
    bool is_text;                         /* it has no rows, and runs only on OpenCL */
};

#endif
