/* A job's work is done in bands: a few rows of the stack, or for the adjoint a few slices of the
 * volume. What a band reads is first copied into an order that suits the loops. */
#ifndef VP_FILTERS_ITERATIVE_BAND_H
#define VP_FILTERS_ITERATIVE_BAND_H

#include "Filters/level.h"
#include "projector.h"

#include <voxpipe/opencl.h>

/* The most rows or slices in a band; and the fewest that are worth vectors along them. */
enum { VP_BAND_HEIGHT = 64, VP_BAND_LEAST_FOR_VECTORS = 4 };

typedef struct vp_band {
    const vp_projector *projector;
    vp_region region; /* of the result, at one time point */
    int component;
    vp_range wanted;  /* the input's slices or rows that the copy has; at least one */
    vp_range present; /* those of them that the input has; the others are zeros */
} vp_band;

/* A slab for those voxels, with or without room to interpolate along z. */
vp_slab vp_slab_around(const vp_region *voxels, bool pads_z);
size_t vp_slab_samples(const vp_slab *slab);
/* The copy of the volume for a band of rows. */
vp_slab vp_band_slab(const vp_band *band);
/* The samples from one line to the next, if they are `length` long. */
int64_t vp_line_pitch(int64_t length);

/* What a job's bands share. */
typedef struct vp_band_memory {
    /* On the host */
    vp_view in, out;
    float *copy;
    float *blocks; /* the adjoint's workers' sums, or NULL until they need them */
    size_t block_samples;
    /* On a device */
    vp_scratch *scratch; /* for the copy */
    double queued;       /* the samples launched since the device was last waited for */
} vp_band_memory;

/* How one kind of device does a band in one direction. */
typedef struct vp_band_method {
    size_t (*copy_samples)(const vp_band *band);
    vp_status (*run)(vp_job *job, const vp_band *band, vp_band_memory *memory);
} vp_band_method;

/* The adjoint's is the second. */
extern const vp_band_method vp_bands_on_host[2], vp_bands_on_device[2];

/* ---- On the host ---- */

/* The loops may read this far past the last line of a copy, and then as far as a line is long. */
enum { VP_BAND_OVERRUN = 64 };

/* The most voxels along x and y in a slab that the adjoint adds to. */
enum { VP_BAND_BLOCK_SIDE = 256 };

/* Some rows of one column of one view, and the planes to take them through. */
typedef struct vp_sheet {
    const vp_beam *beam;
    float column, row; /* the first; from the detector's middle */
    int rows;
    vp_ray ray;       /* of row 0, unless the kind is VP_RAYS_ANY */
    vp_planes planes; /* likewise */
} vp_sheet;

/* These are by the kind of rays. `values` has one for each row, and for `forward` is whole vectors
 * long. `forward` adds the samples to it, and `adjoint` adds it to the voxels. */
typedef struct vp_sheet_loops {
    void (*forward[3])(const vp_sheet *sheet, const vp_slab *slab, float slack, const float *voxels,
                       float *values);
    void (*adjoint[3])(const vp_sheet *sheet, const vp_slab *slab, float slack, float *voxels,
                       const float *values);
    /* Multiplies each value by its ray's length between planes. */
    void (*weigh)(const vp_sheet *sheet, int kind, float *values);
} vp_sheet_loops;

VP_DECLARE_LEVELS(vp_sheet_loops, vp_sheet_loops);

#endif
