/* An OpenCL device and what the back end's files share. Only OpenCL 1.2 is used. */
#ifndef VP_GPU_GPU_H
#define VP_GPU_GPU_H

#include "Core/context.h"
#include "Core/error.h"
#include "Core/source.h"
#include "GPU/queue.h"

/* One device as the survey found it. Its vp_device_info points into this. */
typedef struct vp_gpu_model {
    cl_platform_id platform;
    cl_device_id id;
    cl_device_type type;
    cl_device_fp_config floats;
    char label[32], name[256], driver[512];
} vp_gpu_model;

typedef struct vp_gpu_survey {
    vp_survey base;
    vp_gpu_model *models;
    char left_out[320], advice[1024];
} vp_gpu_survey;

/* Pinned host memory, which a device can reach by DMA. */
typedef struct vp_pinned {
    cl_mem buffer;
    void *mapped;
    size_t bytes;
    vp_ticket busy;
} vp_pinned;

enum { VP_RING_BUFFERS = 3, VP_KEPT_TABLES = 8, VP_SLOT_BYTES = 4096 };

typedef struct vp_ring {
    vp_pinned stages[VP_RING_BUFFERS];
    size_t turn;
} vp_ring;

typedef struct vp_kept_table {
    vp_gpu_buffer buffer;
    uint64_t used;
    size_t bytes;
    char content[4096];
} vp_kept_table;

/* All that a program depends on. Two are compared byte by byte, so one starts from memset(). */
typedef struct vp_recipe {
    const vp_engine_kernel *kernels[1 + VP_MAX_FUSED]; /* the first, and those fused after it */
    int engine, axis, steps, breadth, pass;
    int radius[3]; /* -1 if it is left to the launch */
    bool nearest, checked, single[VP_MAX_INPUTS];
    int components; /* 0 if that is left to the launch */
    int own_inputs;
    vp_type first_work, last_work, in[VP_MAX_INPUTS], source, out; /* `in` is 0 if it is absent */
    struct {
        vp_type before;
        int in[VP_MAX_INPUTS];
    } fused[VP_MAX_FUSED];
} vp_recipe;

/* All that a raw kernel's code depends on. */
typedef struct vp_raw_key {
    const vp_c_function *kernel;
    vp_type work;
    bool contracts;
    uint8_t types[VP_MOST_PARAMETERS]; /* of those that are inputs or the output */
} vp_raw_key;

/* A raw kernel's program. Any of the source's will do that has each line in the first `needed`
 * bytes of `settings`. */
typedef struct vp_raw_recipe {
    const char *settings;
    size_t needed;
    const char *prelude;
    const vp_source *source;
} vp_raw_recipe;

typedef struct vp_entry {
    struct vp_entry *next;
    const char *name;
    cl_kernel kernel;
    size_t most_items;    /* in a work-group */
    cl_ulong local_bytes; /* that the kernel itself declares */
    vp_raw_key key;
} vp_entry;

typedef struct vp_program {
    struct vp_program *next;
    vp_recipe recipe;
    char *settings; /* for a raw one, with `source`; without that, the whole text */
    const vp_source *source;
    cl_program program;
    vp_entry *entries; /* those that have been used */
} vp_program;

typedef struct vp_fft_plan vp_fft_plan;

struct vp_gpu {
    vp_device base;
    const vp_gpu_model *model;
    cl_context context;
    cl_ulong local_bytes, constant_bytes;
    size_t most_items[3], argument_bytes;
    cl_uint most_constants; /* among a kernel's parameters */
    cl_bool has_images;

    vp_queue queues[VP_QUEUES];
    pthread_mutex_t order;
    vp_signal unclaimed;
    atomic_int refusals;    /* commands in a row for which it has lacked resources */
    _Atomic cl_int failure; /* why it was lost */

    vp_ring rings[VP_QUEUES]; /* each under its queue's lock */
    /* Under VP_COMPUTE's. */
    vp_program *programs;
    vp_pinned slots; /* for small transfers: VP_SLOT_BYTES for each command that may be pending */
    vp_pinned cells; /* for vp_gpu_read() */
    vp_fft_plan *fft_plans; /* the latest first */
    vp_kept_table tables[VP_KEPT_TABLES];
    uint64_t table_uses;
    /* The engines' work since the command `paced`, in launches of the longest kind. */
    vp_ticket paced;
    double backlog;
};

/* Whether it is a GPU indeed, and not PoCL or the like. */
static inline bool vp_gpu_is_graphics(const vp_gpu *gpu)
{
    return gpu->model->type & CL_DEVICE_TYPE_GPU;
}

/* errors.c: fails with the call's name and the code's, unless that is CL_SUCCESS. */
vp_status vp_cl_check(const char *device, const char *call, cl_int code);

static inline vp_status vp_gpu_check(const vp_gpu *gpu, const char *call, cl_int code)
{
    return code == CL_SUCCESS ? VP_OK : vp_cl_check(gpu->model->label, call, code);
}

/* survey.c */
vp_status vp_gpu_survey_new(vp_survey **survey);
void vp_gpu_survey_free(vp_survey *survey);

/* shape.c: a work-group of `items`, a power of two, for a grid of `width` by `height`. */
void vp_gpu_choose_group(const vp_gpu *gpu, int64_t width, int64_t height, int64_t items,
                         size_t group[2]);

/* limits.c */
vp_status vp_gpu_read_limits(vp_gpu *gpu);
bool vp_gpu_group_fits(const vp_gpu *gpu, const vp_entry *entry, const size_t group[3]);
/* Halves its height, and then its width, until it fits. */
void vp_gpu_shrink_group(const vp_gpu *gpu, const vp_entry *entry, size_t group[3]);
/* Drivers answer a launch that is past their limits with a bare code, or by crashing. */
vp_status vp_gpu_check_group(const vp_gpu *gpu, const vp_entry *entry, const size_t group[3],
                             size_t local_bytes);
/* Fails, with a message that names `what`, if `bytes` is over `most`. */
vp_status vp_gpu_check_bytes(const vp_gpu *gpu, const char *what, uint64_t bytes, uint64_t most);

/* The rest are called under the lock of the queue that they use. */

/* transfer.c */
vp_status vp_gpu_upload(vp_gpu *gpu, vp_queue_kind kind, const vp_view *to, const vp_view *from,
                        const vp_region *region);
vp_status vp_gpu_download(vp_gpu *gpu, const vp_view *to, const vp_view *from,
                          const vp_region *region);
vp_status vp_gpu_copy(vp_gpu *gpu, const vp_view *to, const vp_view *from, const vp_region *region);
/* Brings the start of a buffer to the host after the kernels before it, and waits for that. */
vp_status vp_gpu_read(vp_gpu *gpu, void *to, vp_gpu_buffer *from, size_t bytes);
vp_status vp_gpu_prepare_slots(vp_gpu *gpu);
void vp_gpu_free_stages(vp_gpu *gpu);

/* tables.c */
void vp_gpu_free_tables(vp_gpu *gpu);

/* recipe.c: adds the program's source. */
vp_status vp_recipe_write(vp_context *context, const vp_recipe *recipe, vp_string *text);

/* program.c. It is compiled only if neither the device nor the disk cache has it. */
vp_status vp_gpu_entry(vp_gpu *gpu, const vp_recipe *recipe, const char *name, vp_entry **entry);
/* NULL unless vp_gpu_add_raw_entry() has had that key. */
vp_entry *vp_gpu_raw_entry(const vp_gpu *gpu, const vp_source *source, const vp_raw_key *key);
vp_status vp_gpu_add_raw_entry(vp_gpu *gpu, const vp_raw_recipe *recipe, const vp_raw_key *key,
                               vp_entry **entry);
/* For a text that needs no prelude. The program is lent until the device closes. */
vp_status vp_gpu_text_program(vp_gpu *gpu, const char *text, cl_program *built);
void vp_gpu_free_programs(vp_gpu *gpu);

/* fft.c */
void vp_gpu_free_fft_plans(vp_gpu *gpu);

/* engines.c */
vp_status vp_gpu_run(vp_gpu *gpu, const vp_task *task);

#endif
