/* The context: options, counters, the thread pool and the devices. */
#ifndef VP_CORE_CONTEXT_H
#define VP_CORE_CONTEXT_H

#include "Core/device.h"
#include "Core/machine.h"
#include "Core/threads.h"

enum { VP_MAX_DEVICES = 64 };

/* A parsed device list. An entry is one of these, or an index into the back end's survey. */
enum { VP_DEVICE_AUTO = -1, VP_DEVICE_CPU = -2, VP_DEVICE_GPUS = -3, VP_DEVICE_OPENCL = -4 };
typedef struct vp_device_list {
    int count;
    int entries[VP_MAX_DEVICES];
} vp_device_list;

typedef struct vp_counters {
    _Atomic int64_t uploads, downloads, upload_bytes, download_bytes, launches, compilations;
    _Atomic int64_t reduction_bytes, transfer_ns, compile_ns;
    vp_usage host, devices;
} vp_counters;

struct vp_context {
    atomic_int references;
    vp_context *older; /* in the list that fork.c keeps */
    vp_counters counters;
    vp_threads *thread_pool;
    vp_threads *device_threads; /* one for each device of a team */
    vp_device cpu;              /* its pool is the host's */
    vp_device_info cpu_info;

    /* Options. The "bad" ones hold an environment variable's fault, which fails each update. */
    vp_device_list devices;
    int threads;
    vp_simd simd;
    size_t device_memory;
    _Atomic int64_t expected_updates; /* it counts down to 0 */
    /* While `timers` is above 0, devices stamp their commands with the time, which slows each. It
     * counts the option, and the calls of vp_pipeline_time() that are under way. */
    bool has_timing;
    atomic_int timers;
    int share, shares; /* it is number `share`, from 0, of the processes that use the machine */
    char *bad_devices, *bad_simd;
    struct vp_watch *watch; /* NULL unless the context is vp_test_filter()'s */

    atomic_bool lacks_addresses; /* the system has refused those of a scroll */

    pthread_mutex_t lock; /* guards the rest */
    const vp_backend *backend;
    vp_survey *survey; /* NULL until OpenCL has been started */
    vp_device *opened;
    struct vp_team *teams;
    struct vp_source *sources;
    struct vp_history *history;
    const vp_filter_class **added;
    size_t added_count;
};

/* Turns NULL into the default context; NULL only if there is no memory for that. */
vp_context *vp_context_resolve(vp_context *context);
vp_context *vp_context_retain(vp_context *context);

vp_status vp_device_list_parse(const char *text, vp_device_list *list);
/* Starts the back end if need be. The survey lasts as long as the context. */
vp_status vp_context_survey(vp_context *context, const vp_survey **survey);
/* Whether one of the survey's devices is in the context's share. */
bool vp_context_takes(const vp_context *context, const vp_survey *survey, size_t index);
/* Replaces "gpu" and "opencl" by the devices that they stand for, and checks that all exist. */
vp_status vp_context_expand(vp_context *context, const vp_device_list *list,
                            vp_device_list *expanded);
/* The device for an expanded entry, opened if need be. Each `instance` has its own memory and
 * queue. The caller holds the context's lock. */
vp_status vp_context_open(vp_context *context, int entry, int instance, vp_device **device);

#endif
