/* All that Core knows of a device: a function table, and the task that it is given to run. */
#ifndef VP_CORE_DEVICE_H
#define VP_CORE_DEVICE_H

#include "Core/pool.h"

#include <voxpipe/kernel/border.h>
#include <voxpipe/kernel/row.h>

typedef enum vp_engine {
    VP_ENGINE_POINT,
    VP_ENGINE_STENCIL,
    VP_ENGINE_SEPARABLE,
    VP_ENGINE_REDUCE
} vp_engine;

/* A reduction's fixed order. Each slice is cut into cells. Within a cell and a component, pixel x
 * of each row in turn goes to lane x mod VP_REDUCE_LANES; then the upper half of the lanes is
 * added to the lower until one is left. A time point's cells are added up in blocks, in memory
 * order and with the rounding errors carried along. Each block's sum, and then its error, is added
 * to the total in the same way. */
enum { VP_CELL_WIDTH = 1024, VP_CELL_HEIGHT = 16 };
static const int64_t vp_cell_shape[4] = {VP_CELL_WIDTH, VP_CELL_HEIGHT, 1, 1};

/* totals.c: the cells in a block, for an image of this size. */
int64_t vp_block_cells(const int64_t size[4]);

/* The places after the launch's own in a task's `args`. */
enum {
    VP_ARG_ABSENT = VP_MAX_ARGS,
    VP_ARG_BORDER, /* the constant border; the next two are the same after the y and x passes */
    VP_ARG_COUNT = VP_ARG_BORDER + 3
};

/* A kernel and what it is given, in its work type. */
typedef struct vp_call {
    const vp_engine_kernel *kernel;
    uint64_t args[VP_ARG_COUNT]; /* storage for that many values */
    int64_t integers[VP_MAX_INTEGERS];
    void *table;
    size_t table_count;
} vp_call;

enum { VP_MAX_FUSED = 7, VP_FROM_NOWHERE = -1, VP_FROM_BEFORE = -2 };

/* A point kernel that takes each result of the kernel before it, as if that had been stored. */
typedef struct vp_fused {
    vp_call call;
    vp_type before;        /* the type through which that result passes */
    int in[VP_MAX_INPUTS]; /* for each of its inputs, one of the task's or a VP_FROM_ constant */
} vp_fused;

/* A kernel over one region, checked and made ready. In the views, `data` is a vp_buffer's memory
 * and `region` is all that it holds. They hold all that the task reads or writes. */
typedef struct vp_task {
    vp_job *job;
    vp_engine engine;
    vp_call call;
    vp_type work;
    vp_region region;
    vp_region halo;  /* what it may read of the first input */
    vp_region whole; /* the image */
    int components;
    vp_view in[VP_MAX_INPUTS]; /* `data` is NULL for an absent one */
    int input_count;           /* present or not */
    vp_view out;

    /* For each physical coordinate: its step along x, y and z, and its origin. */
    union {
        float narrow[12];
        double wide[12];
    } geometry;

    double cost; /* roughly, the operations for a sample */
    int radius[3];
    vp_border border;

    /* These work in `fused_work`, a floating-point type. It differs from `work` only after a kernel
     * that sees keys. The inputs from `own_inputs` on are theirs. */
    vp_type fused_work;
    int own_inputs;
    vp_fused fused[VP_MAX_FUSED];
    int fused_count;

    /* Separable: where in the table each axis's weights start, or -1. The passes go y, x, z. Each
     * adds weight * (ahead + behind), or their difference if odd, from the centre outwards. */
    int weights[3];
    bool odd[3];

    /* Reduce: host memory for [cell][slot][component], with cells in vp_region_tile()'s order. A
     * device that has whole time points may leave [time][block][sum, error][slot][component]
     * there, and then sets *blocks to their count for each time point. */
    int sums, maxima;
    double *cells;
    int64_t *blocks;

    /* Totals to add to; a device that works in the background may do so until it is finished. */
    _Atomic int64_t *tiles, *nanoseconds;
} vp_task;

/* The type in which a task's last kernel gives its results. */
static inline vp_type vp_task_last_work(const vp_task *task)
{
    return task->fused_count > 0 ? task->fused_work : task->work;
}

static inline bool vp_task_fuses_keys(const vp_task *task)
{
    return task->fused_count > 0 && task->call.kernel->keyed;
}

typedef struct vp_device vp_device;

typedef enum vp_way { VP_UPLOAD, VP_DOWNLOAD, VP_WITHIN_DEVICE } vp_way;

/* Any thread may call these, and transfers then overlap with kernels. The host needs only `run`. */
typedef struct vp_device_ops {
    /* May return before the work is done, unless it is a reduction. Work is done in order. */
    vp_status (*run)(vp_device *device, const vp_task *task);
    /* Waits for the tasks, and reports a failure of any. */
    vp_status (*finish)(vp_device *device);
    /* Returns when it is done with the host's memory; the pixels may still be on their way. What a
     * transfer costs, without the wait for earlier work, is added to the context's counter. */
    vp_status (*move)(vp_device *device, vp_way way, const vp_view *to, const vp_view *from,
                      const vp_region *region);
    void (*close)(vp_device *device);
} vp_device_ops;

/* A back end's device starts with this. */
struct vp_device {
    const vp_device_ops *ops;
    vp_context *context;
    const vp_device_info *info;
    vp_pool pool;
    /* Work failed after it was accepted, so nothing in the device's memory can be trusted. The
     * context opens it afresh for the next update. */
    atomic_bool lost;
    _Atomic int64_t compile_ns; /* spent making programs, which says nothing of its speed */
    int instance;
    vp_device *next; /* in the context's list */
};

/* What a back end found. `free` releases it. */
typedef struct vp_survey {
    vp_device_info *devices;
    size_t count;
    const char *advice; /* see vp_context_device_advice() */
} vp_survey;

typedef struct vp_backend {
    vp_status (*survey)(vp_survey **survey);
    void (*free)(vp_survey *survey);
    /* Fills in all of vp_device but `instance` and `next`, with the pool's limit at the device's
     * memory. */
    vp_status (*open)(vp_context *context, const vp_survey *survey, size_t index,
                      vp_device **device);
} vp_backend;

/* The native engine. */
extern const vp_device_ops vp_cpu_ops;

static inline bool vp_device_is_host(const vp_device *device)
{
    return device->ops == &vp_cpu_ops;
}

/* registry.c defines these: they are all that Core has from the folders above it. */
extern const vp_backend *const vp_builtin_backend;
/* This list and each of its families end with NULL. */
extern const vp_filter_class *const *const vp_builtin_families[];

#endif
