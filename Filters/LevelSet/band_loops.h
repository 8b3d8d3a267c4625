/* The host's loops over tiles, for each vector level. */
#ifndef VP_FILTERS_LEVELSET_BAND_LOOPS_H
#define VP_FILTERS_LEVELSET_BAND_LOOPS_H

#include "Filters/level.h"
#include "rate.h"

/* The list is worked on in shares of this many tiles. */
enum { VP_SHARE_TILES = 32, VP_SHARE_PIXELS = VP_SHARE_TILES * VP_BAND_TILE };

enum { VP_CLOSE_BYTES = VP_BAND_TILE / 8 };

/* A share's active pixels. Each is a place in the share, and so the list says where it lies. */
typedef struct vp_band_share {
    size_t count;
    uint16_t pixels[VP_SHARE_PIXELS];
    float rates[VP_SHARE_PIXELS];
} vp_band_share;

/* What a worker has found, in cache lines of its own. */
typedef struct vp_band_findings {
    _Alignas(64) vp_band_census census;
} vp_band_findings;

typedef struct vp_band_field {
    vp_band band;
    vp_band_image start, feature, smooth;
    float *result;
    int64_t result_stride[3];
    /* Each copy has a tile of absent pixels before its first, and one after its last. */
    int16_t *levels, *spare;
    uint8_t *touched; /* for each tile, the faces that its near pixels lie on */
    uint8_t *close;   /* for each tile, VP_CLOSE_BYTES with a bit for each pixel */
    uint32_t *list;
    size_t listed;
    vp_band_share *shares;
    vp_band_findings *findings;   /* one for each worker */
    uint16_t faces[VP_BAND_TILE]; /* vp_band_faces() of each pixel */
    float means[2], pace;
    bool spreads_back; /* from `spare` to `levels` */
} vp_band_field;

/* These are callbacks for vp_job_parallel(), whose `user` is the field. */
typedef struct vp_band_loops {
    /* An item is a row of tiles. */
    vp_work_callback *survey, *plant, *emit;
    /* An item is a share. */
    vp_work_callback *inspect, *rate, *move, *spread;
} vp_band_loops;

VP_DECLARE_LEVELS(vp_band_loops, vp_band_loops);

#endif
