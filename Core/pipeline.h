/* The pipeline and its process objects. */
#ifndef VP_CORE_PIPELINE_H
#define VP_CORE_PIPELINE_H

#include "Core/context.h"
#include "Core/error.h"
#include "Core/image.h"
#include "Core/parameter.h"

#include <sys/stat.h>

/* A setting that was refused. It fails each update until its name is set again. */
typedef struct vp_fault {
    struct vp_fault *next;
    vp_status status;
    char *name, *message;
} vp_fault;

typedef struct vp_input_port {
    const vp_parameter *parameter; /* NULL for the first input */
    vp_filter *source;
    bool is_bypassed; /* the filter depends on that source, but does not read its pixels */
    bool is_lent;     /* no job reads it: it is made whole, for vp_nested_lent() */
    bool is_private;  /* only the `connect` hook sets it, and no name finds it */
} vp_input_port;

typedef struct vp_result {
    const char *name;
    double value;
} vp_result;

typedef struct vp_named_table {
    const char *name;
    vp_data_table *table;
} vp_named_table;

struct vp_claims;

/* Times are vp_tick()s. A version is the latest time at which anything that bears on it changed,
 * so a result is up to date when the version that it was made from is the present one. */
struct vp_filter {
    vp_pipeline *pipeline;
    const vp_filter_class *descriptor;
    size_t place; /* in the pipeline's list; a part's is beyond that, and lasts for one plan */
    size_t line;  /* where it begins in a text of several lines, or 0 */
    /* What `expand` has made. A filter with parts does not run itself. */
    vp_filter *whole, *last_part;
    vp_filter *newest_part, *older_part;
    bool shares_numbers; /* with its whole */
    bool has_meddled;    /* its `expand` hook has tried to change another step */
    void *state;
    void *owned; /* freed last, for it may hold the descriptor */
    /* Unless NULL, called before each update looks at the inputs, and may reconnect them. */
    void (*connect)(vp_filter *filter);
    bool has_state; /* `inform` has been called since `clear` */

    /* Settings */
    vp_value *values;           /* in the order of vp_filter_class_parameter() */
    vp_input_port *inputs;      /* a list has a port for each step, and at least one */
    int input_count;            /* a source has a first port too, which is never connected */
    struct vp_listing *listing; /* its entry among the pipeline's `names`, if it has one */
    vp_fault *faults;
    bool lost_fault;             /* there was no memory to record one */
    vp_filter *transform_source; /* the step that its VP_PARAMETER_TRANSFORM names, if any */
    vp_image *given;             /* by vp_set_image() */
    uint64_t modified, rewired;

    /* From the information pass */
    uint64_t informed;     /* when `inform` last succeeded, or 0 */
    uint64_t info_changed; /* when `info` last came out differently */
    bool informed_early;   /* that was while it awaited its transform */
    /* If `inform` has read its transform from a file. */
    bool (*transform_has_changed)(const vp_filter *filter);
    struct stat transform_stamp;
    /* Names each file that its parameter "path" stands for, if it writes any: Output/claims.h. */
    vp_status (*claim)(struct vp_claims *claims, const vp_filter *filter);
    vp_info info;
    vp_type own_type; /* before the `type` parameter */
    vp_outline outline;
    vp_border border;
    /* For a VP_FILTER_GLOBAL: about the most memory that it takes beside its images. */
    double scratch_bytes;
    /* What a VP_PASS_STEP makes, if not floating-point pixels like the result's. */
    vp_type step_type;
    int step_components;
    /* If its pixels are the bytes of a struct of mixed types: that type's `numbers`. */
    const uint8_t *members;
    /* Its scans go over the first input, and not its result. Its last pass then has only its state
     * and the inputs on their own grid. */
    bool sums_up;
    /* It uses no engine, so a step that was fused after it would need an image that no plan counts.
     */
    bool stores_alone;
    bool reads_any_rows;    /* a host source that can read a few rows without the rest */
    bool checks_reach;      /* on OpenCL, a read past the radius is always an error */
    bool reads_portion;     /* among ranks, no pass of it reads more than its portion needs */
    bool in_one_piece;      /* its present execution is neither split nor tiled */
    bool is_single;         /* it runs on only the first of its devices */
    uint64_t version;       /* of the filter's own work */
    uint64_t pixel_version; /* of the image that it gives to others */
    vp_filter *producer;    /* who makes that image: itself, unless it passes its input on */

    /* From the data pass */
    uint64_t done_version;
    bool failed;      /* its latest update did, so what it holds is not to be handed out */
    vp_image *result; /* `result_region` of the whole, as an image by itself */
    vp_region result_region;
    bool is_carried; /* a stage has kept `result`, for the rest of the update only */
    vp_image *part;  /* for vp_output(), if less was asked for than the producer holds */
    vp_result *numbers;
    size_t number_count;
    vp_named_table *tables;
    size_t table_count;
    double transform[12];
    uint64_t transform_set; /* when it was last published with other values; 0 if never */
    bool has_transform;
    const char *ran_on;
    atomic_bool has_misasked; /* for a parameter that it lacks, and has been warned */
    _Atomic int64_t executions, tiles, nanoseconds;
};

struct vp_pipeline {
    vp_context *context;
    vp_filter **filters;
    size_t count, capacity;
    void *names; /* see names.h */
    char error[VP_MESSAGE_BYTES];
    vp_status lacks_step; /* the first uncleared failure of a constructor, and its message */
    char lack[VP_MESSAGE_BYTES];
    atomic_bool cancel;
    const vp_pipeline *outer;   /* if it is nested in one, whose cancellation ends its jobs too */
    struct vp_company *company; /* NULL unless it has ranks; see ranks.h */
    bool updating;
    bool is_resuming;     /* after a stage, which has already looked for changes outside */
    bool has_committed;   /* a writer's files are in their places, and the others' are to follow */
    struct vp_plan *plan; /* while it is updating */
    vp_filter *expanding; /* the filter whose `expand` hook is running */
    vp_progress_callback *on_progress;
    vp_warning_callback *on_warning;
    vp_span_callback *on_span;
    void *progress_user, *warning_user, *span_user;
    char *explanation;
    pthread_t thread;     /* the one that is updating */
    pthread_mutex_t lock; /* guards the rest */
    vp_string deferred;   /* other threads' warnings, each ending in a zero */
    vp_span *spans;
    size_t span_count;
};

/* Whether its update, or one that it is nested in, should stop. Any thread may ask. */
static inline bool vp_pipeline_cancelled(const vp_pipeline *pipeline)
{
    for (; pipeline; pipeline = pipeline->outer)
        if (atomic_load_explicit(&pipeline->cancel, memory_order_relaxed)) return true;
    return false;
}

/* The same for the updating thread, while writers may be finishing. Once one of them has, a cancel
 * is too late: it would leave that one's files new and the others' old. */
static inline bool vp_pipeline_cancelled_in_time(const vp_pipeline *pipeline)
{
    return vp_pipeline_cancelled(pipeline) && !pipeline->has_committed;
}

/* The descriptor of vp_input(), which no text can name. */
extern const vp_filter_class vp_input_class;

static inline bool vp_filter_passes_on(const vp_filter *filter)
{
    return filter->descriptor->output == VP_OUTPUT_INPUT;
}

/* The step that users know, of which the filter may be a part. */
static inline const vp_filter *vp_filter_outermost(const vp_filter *filter)
{
    while (filter->whole) filter = filter->whole;
    return filter;
}

/* Whether its settings and inputs may be changed now. */
static inline bool vp_filter_is_open(const vp_filter *filter)
{
    return filter->whole ? filter->whole == filter->pipeline->expanding
                         : !filter->pipeline->updating;
}

static inline bool vp_filter_is_source(const vp_filter *filter)
{
    return filter->descriptor->flags & VP_FILTER_SOURCE;
}

static inline bool vp_port_has_own_grid(const vp_input_port *port)
{
    return port->parameter && port->parameter->flags & VP_PARAMETER_OWN_GRID;
}

static inline bool vp_port_is_list(const vp_input_port *port)
{
    return port->parameter && port->parameter->flags & VP_PARAMETER_LIST;
}

/* Who makes the pixels that a filter reads at a port, or NULL. */
static inline vp_filter *vp_port_producer(const vp_input_port *port)
{
    return port->source && !port->is_bypassed ? port->source->producer : NULL;
}

/* Unless `status` is VP_OK, makes this thread's message the pipeline's. */
vp_status vp_pipeline_note(vp_pipeline *pipeline, vp_status status);
/* Unless `status` is VP_OK, puts the step's name before this thread's message. */
vp_status vp_filter_blame(const vp_filter *filter, vp_status status);

static inline vp_status vp_fail_updating(void)
{
    return vp_fail(VP_ERR_ARGUMENT,
                   "a pipeline cannot be changed or updated during its own update");
}

/* Any thread. The callback, if there is one, gets the span at the next flush. */
void vp_pipeline_add_span(vp_pipeline *pipeline, vp_span span);
/* On the updating thread, sends the warnings and spans that are waiting; on others, does nothing.
 */
void vp_pipeline_flush(vp_pipeline *pipeline);

/* It records nothing on the pipeline. */
vp_filter *vp_pipeline_add(vp_pipeline *pipeline, const vp_filter_class *descriptor);

/* Records this thread's message as a failed constructor's. */
void vp_pipeline_lack_step(vp_pipeline *pipeline, vp_status status);
void vp_filter_free(vp_filter *filter);
/* Frees the filters from place `count` on. */
void vp_pipeline_truncate(vp_pipeline *pipeline, size_t count);

/* parts.c */
/* Replaces the filter's parts with new ones from its `expand` hook. */
vp_status vp_filter_expand(vp_filter *filter);
void vp_filter_free_parts(vp_filter *filter);

/* settings.c */
vp_input_port *vp_filter_port(const vp_filter *filter, const char *name);
void vp_faults_free(vp_fault *faults);
/* Fails if a setting is bad, or a required parameter or input is missing. */
vp_status vp_filter_check_settings(const vp_filter *filter);

/* inform.c: the information pass for one filter, whose inputs have had theirs. */
vp_status vp_filter_inform(vp_filter *filter);
/* Ends that for a filter with parts, once they have had theirs. */
void vp_filter_adopt_parts(vp_filter *filter);
/* Calls the `clear` hook and zeroes the state. */
void vp_filter_clear_state(vp_filter *filter);
void vp_filter_drop_result(vp_filter *filter);
/* The same, also if a part holds it. */
void vp_filter_drop_own_result(vp_filter *filter);
/* The filter, or the part whose measurements stand for its own. */
vp_filter *vp_filter_publisher(const vp_filter *filter);
/* Whether the filter takes its transform from a step that has yet to find it. */
bool vp_filter_awaits_transform(const vp_filter *filter);
/* Forgets its numbers, tables and transform. */
void vp_filter_drop_measurements(vp_filter *filter);

#endif
