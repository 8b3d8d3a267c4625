/* The header for filter authors. The built-in filters are written against it; the hand-tuned
 * ones also borrow the library's own loops and pools.
 *
 * A filter is a const vp_filter_class: a parameter table and a few hooks. An update calls
 *   inform    once after any change, to describe the result and find mistakes;
 *   request   to learn which input region an output region needs;
 *   generate  to make one region, usually by handing a kernel (see kernel.h) to an engine.
 * The framework supplies threads, devices and transfers. A hook that fails returns vp_fail(). */
#ifndef VOXPIPE_FILTER_H
#define VOXPIPE_FILTER_H

#include <voxpipe/voxpipe.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VP_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Records this thread's reason for failing and returns `status`. The framework adds the step's
 * name. vp_last_error() may be one of the arguments. */
VP_API vp_status vp_fail(vp_status status, const char *format, ...) VP_PRINTF(2, 3);
/* Sends a warning to the pipeline's callback. */
VP_API void vp_warn(const vp_filter *filter, const char *format, ...) VP_PRINTF(2, 3);

/* ---- Parameters ---- */

typedef enum vp_parameter_kind {
    VP_PARAMETER_NUMBER = 1,
    VP_PARAMETER_INTEGER = 2,
    VP_PARAMETER_BOOLEAN = 3,
    VP_PARAMETER_CHOICE = 4,
    VP_PARAMETER_TEXT = 5,
    VP_PARAMETER_LENGTH = 6, /* in the image's unit, unless it has a suffix: 2px, 0.5um */
    VP_PARAMETER_RADIUS = 7, /* whole pixels, unless it has a suffix */
    VP_PARAMETER_INPUT = 8,  /* a further input; they count from 1 in the table's order */
    /* An ITK .tfm file, or another step's transform, as @name.transform. At most one in a table. */
    VP_PARAMETER_TRANSFORM = 9
} vp_parameter_kind;

/* Flags. No value is also a kind's, so a row that mixes them up is refused. */
enum {
    VP_PARAMETER_REQUIRED = 1 << 8,
    VP_PARAMETER_PER_AXIS = 1 << 9,   /* a list in x,y,z order; lengths and radii always are */
    VP_PARAMETER_ABOVE_MIN = 1 << 10, /* `min` itself is not allowed */
    VP_PARAMETER_OWN_GRID = 1 << 11,  /* an input that need not match the first; needed whole */
    /* Any number of numbers or inputs. A list of inputs must be the table's last input, and takes
     * the numbers from its own on; vp_filter_input_info() is NULL past the last. */
    VP_PARAMETER_LIST = 1 << 12,
    VP_PARAMETER_OWN_COMPONENTS = 1 << 13 /* an input that may have any number of them */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): this is the order that tables read in
 */
typedef struct vp_parameter {
    const char *name;
    vp_parameter_kind kind;
    const char *initial; /* the default, as text; NULL for none */
    const char *help;    /* a phrase, without a full stop */
    unsigned flags;
    double min, max;     /* inclusive; with both 0, any finite number */
    const char *choices; /* "nearest|constant" */
} vp_parameter;

/* Rows for the table of a neighbourhood filter. The framework reads them for the engines. */
#define VP_BORDER_CHOICES "nearest|constant|reflect|mirror|wrap"
#define VP_BORDER_PARAMETERS                                                                       \
    {"border", VP_PARAMETER_CHOICE, "nearest", "what lies outside the image", 0, 0,                \
     0,        VP_BORDER_CHOICES},                                                                 \
    {                                                                                              \
        "border_value", VP_PARAMETER_NUMBER, "0", "the value outside, for border=constant", 0,     \
            -INFINITY, INFINITY, NULL                                                              \
    }

/* Puts what the parameter accepts into words, such as "a whole number from 1 to 9". */
VP_API void vp_parameter_describe(const vp_parameter *parameter, char *text, size_t capacity);

/* These give the current value, which the framework has checked against the table. A parameter
 * that has no value gives NaN or NULL. So does an unknown name, for a number with a warning. */
VP_API bool vp_has(const vp_filter *filter, const char *parameter);
/* A number, a list's first number, 0 or 1 for a boolean, or the place of a choice from 0. */
VP_API double vp_get_number(const vp_filter *filter, const char *parameter);
VP_API const char *vp_get_text(const vp_filter *filter, const char *parameter);
/* Copies up to `capacity` numbers of a list and returns how many it has. */
VP_API size_t vp_get_numbers(const vp_filter *filter, const char *parameter, double *values,
                             size_t capacity);
/* One value for each axis of the first input, with lengths and radii turned into pixels (radii
 * rounded to the nearest), and 0 on axes of size 1. For `inform`. */
VP_API vp_status vp_get_axes(const vp_filter *filter, const char *parameter, double values[3]);
/* vp_get_axes() with a warning if a bare length looks as if it was meant in another unit. */
VP_API vp_status vp_get_sigma(const vp_filter *filter, const char *parameter, double pixels[3]);
/* Makes a length the spacing of `info`. A suffix sets the unit, or is converted to one it has. */
VP_API vp_status vp_get_spacing(const vp_filter *filter, const char *parameter, vp_info *info);

/* A transform in the form of vp_result_transform(), for `inform`; the identity if none is given.
 * Another step's is the identity too until that step has run, and must not be refused then. The
 * warnings of such a call of `inform` are dropped, and it is called again before the filter runs.
 */
VP_API vp_status vp_get_transform(vp_filter *filter, const char *parameter, double matrix[12]);

/* ---- The descriptor ---- */

enum { VP_MAX_RADIUS = 1000000 };

/* What `inform` fills in. The framework owns it and may add members at the end. */
typedef struct vp_outline {
    /* The result. It starts as the first input's, with the type that `output` implies. A `type`
     * parameter is applied afterwards, and the engines convert to it as they store. */
    vp_info *info;
    /* How far, in pixels, a kernel may read around a pixel of the first input. It starts at 0. */
    int radius[3];
    /* Roughly, the arithmetic operations for a sample over all passes. It guides `auto`. */
    double cost;
    /* About how many passes there will be, for the progress report. It starts at 1. */
    int passes;
    /* The axes along which a pixel depends on its whole line. Requests to the first input span
     * them, and work is divided along the others where it can be; but `generate` must serve any
     * region. If one is the slowest axis, the input and the result may have to exist whole, in a
     * temporary file if need be. */
    bool whole_lines[4];
    /* For a result that is a part of the first input: the pixel where it starts. Requests and
     * vp_run_point() follow it. It rules out a radius and VP_FILTER_POINT. */
    int64_t offset[4];
} vp_outline;

typedef enum vp_output_rule {
    VP_OUTPUT_REAL = 0,      /* f32, or f64 if an input is */
    VP_OUTPUT_SAME_TYPE = 1, /* the first input's type */
    VP_OUTPUT_MASK = 2,      /* u8 */
    VP_OUTPUT_INPUT = 3,     /* no new image: a writer or measuring step passes its input on */
    VP_OUTPUT_LABELS = 4     /* u32 */
} vp_output_rule;

enum {
    VP_FILTER_SOURCE = 1 << 0, /* has no first input */
    VP_FILTER_HOST = 1 << 1,   /* works on host memory, whichever device is chosen */
    VP_FILTER_GLOBAL = 1 << 2, /* makes its whole result at once, from whole inputs */
    VP_FILTER_WRITER = 1 << 3, /* it makes one measuring pass, which ends after all other work */
    /* `generate` is one call of vp_run_point(), so it can be fused with the filter before it. A
     * launch may choose its `work` type only for inputs of 64-bit integers. */
    VP_FILTER_POINT = 1 << 4,
    /* Its kernels are text, so it needs OpenCL: `auto` falls back on PoCL, and `cpu` is refused. */
    VP_FILTER_OPENCL = 1 << 5,
    VP_FILTER_TRANSFORM = 1 << 6 /* it has the port `transform`: see vp_filter_set_transform() */
};

/* A filter that measures or iterates is a series of passes, each over the whole image. */
typedef enum vp_pass_kind {
    VP_PASS_DONE = 0,    /* there are no more */
    VP_PASS_MEASURE = 1, /* looks at the inputs, usually by vp_run_reduce(), and makes no image */
    VP_PASS_STEP = 2,    /* makes a floating-point image that is the first input from then on */
    VP_PASS_LAST = 3     /* makes the result */
} vp_pass_kind;

typedef struct vp_job vp_job;
typedef struct vp_totals vp_totals;

typedef struct vp_filter_class {
    size_t struct_size, parameter_size; /* set both with VP_FILTER_CLASS */
    const char *name;
    const char *summary;        /* one line */
    const char *help;           /* whole sentences on what the summary leaves out, or NULL */
    const char *itk_name;       /* the filter's counterpart in ITK, or NULL */
    const char *itk_difference; /* whole sentences on how and why it differs from that, or NULL */
    /* Typical settings, as "sigma=2px", for the help and `voxpipe bench`. Further inputs are @b,
     * which is like the first, and @kernel, which is 3 pixels wide. NULL if the defaults will do.
     */
    const char *example;
    /* For the help, if `inform` overrules `output`: the result in words, as "a u16 image". */
    const char *result;
    const vp_parameter *parameters; /* ends with {0}; NULL for none */
    vp_output_rule output;
    unsigned flags;
    /* 0 promises the same bits on every device. Otherwise, how far results may differ, as a
     * share of their peak. */
    double tolerance;
    /* The bytes behind vp_filter_state(), zeroed before each `inform`. */
    size_t state_size;

    /* Only `generate`, or `expand` in its place, is required. */
    vp_status (*inform)(vp_filter *filter, vp_outline *outline);
    /* `needed` arrives as the default: `region`, grown by the radius for the first input. It is
     * called often and on any thread, and must always give the same answer. */
    void (*request)(const vp_filter *filter, int input, const vp_region *region, vp_region *needed);
    /* May be called for several regions, on several threads at once, and then must give the same
     * pixels as for one. For a VP_FILTER_HOST source or writer the calls come one at a time, and a
     * writer's in memory order. All other hooks but `request` are called on the updating thread. */
    vp_status (*generate)(vp_job *job, const vp_filter *filter, const vp_region *region);
    /* Chooses pass number `pass`, from 0. `totals` holds what the pass before it reduced, or is
     * NULL. Without this hook there is one: VP_PASS_MEASURE for VP_OUTPUT_INPUT, else
     * VP_PASS_LAST. */
    vp_status (*next_pass)(vp_filter *filter, int pass, const vp_totals *totals,
                           vp_pass_kind *kind);
    /* Called after every execution, whether or not it succeeded. */
    void (*finish)(vp_filter *filter);
    /* Asked before each update: has something outside the pipeline, such as a file, changed? */
    bool (*changed)(const vp_filter *filter);
    /* Frees what the state holds, before it is zeroed and when the filter is freed. */
    void (*clear)(vp_filter *filter);
    /* For a filter that is made of others. It runs after `inform`, builds its parts from
     * vp_filter_input() with the usual constructors and settings, and returns the last, or NULL
     * after a failure. The parts are fused, split and streamed as any steps are, and their counters
     * are the filter's. Only those that lead to the last one run. That one is made to give the
     * outline's type, and its size and geometry are the result's. Parts last until the next
     * `inform`.
     * A filter that also has `generate` may return itself, and then runs as any other. While it has
     * parts, its `request`, `generate`, `next_pass` and `finish` hooks are not called. */
    vp_filter *(*expand)(vp_filter *filter, const vp_outline *outline);
} vp_filter_class;

#define VP_FILTER_CLASS                                                                            \
    .struct_size = sizeof(vp_filter_class), .parameter_size = sizeof(vp_parameter)

/* Makes a filter known to the context's pipelines. The descriptor must outlive the context.
 * It may have a built-in filter's name, which then means this one in pipeline text and in all calls
 * that take a name. The library's constructors, and its filters' parts, still get the built-in one.
 */
VP_API vp_status vp_context_add_filter(vp_context *context, const vp_filter_class *descriptor);
/* The known filters, built-in ones first, or those that have taken their names; NULL past the last.
 */
VP_API const vp_filter_class *vp_context_filter(vp_context *context, size_t index);
/* The filter of that name; failing that, the error suggests the nearest. */
VP_API const vp_filter_class *vp_context_find_filter(vp_context *context, const char *name);
/* The parameters that a filter takes: its own, then those of every step (type, name, device and
 * keep). NULL past the last. If a later release adds to those, a filter's own of that name wins. */
VP_API const vp_parameter *vp_filter_class_parameter(const vp_filter_class *descriptor,
                                                     size_t index);

/* A plugin is a shared library with one line such as `VP_PLUGIN(&ridge_class, &valley_class);`.
 * It records the version of this interface. Later releases still load every earlier version, so a
 * plugin need not be built again; a release refuses only a version that is newer than its own. */
enum { VP_PLUGIN_VERSION = 1 };

typedef struct vp_plugin {
    int version;
    const vp_filter_class *const *filters; /* ends with NULL */
} vp_plugin;

VP_API extern const vp_plugin vp_plugin_entry; /* each plugin defines its own */
#define VP_PLUGIN(...)                                                                             \
    static const vp_filter_class *const vp_plugin_filters[] = {__VA_ARGS__, NULL};                 \
    const vp_plugin vp_plugin_entry = {VP_PLUGIN_VERSION, vp_plugin_filters}

/* Adds a plugin's filters, or none if one is faulty or has the name of one that was added before.
 * `path` is a file's and is not searched for. Loading runs the plugin's code, which stays until the
 * process ends. */
VP_API vp_status vp_context_load_plugin(vp_context *context, const char *path);

/* For constructors. vp_filter_after() adds a filter with `input` connected; after the settings,
 * vp_filter_checked() returns it, or removes it and returns NULL if one of them was bad. */
VP_API vp_filter *vp_filter_after(vp_filter *input, const char *filter);
VP_API vp_filter *vp_filter_checked(vp_filter *filter);

/* ---- Inside `expand` ---- */

/* The step that is connected to an input, or NULL. */
VP_API vp_filter *vp_filter_input(const vp_filter *filter, int input);
VP_API vp_pipeline *vp_filter_pipeline(const vp_filter *filter);
/* Adds a part whose descriptor no context need know, after `input` unless it is a source. Its hooks
 * may read the settings and state of vp_filter_whole(), which is the filter that it is a part of.
 */
VP_API vp_filter *vp_part_new(vp_filter *whole, const vp_filter_class *descriptor,
                              vp_filter *input);
VP_API const vp_filter *vp_filter_whole(const vp_filter *part);
/* Gives a part those of the whole's settings that `names` lists, as "sigma border border_value".
 * Returns the part, or NULL if the whole has no such parameter. */
VP_API vp_filter *vp_part_inherit(vp_filter *part, const char *names);
/* Makes a part give the whole's vp_filter_real_type(), so that no precision is lost between parts.
 * Returns the part. */
VP_API vp_filter *vp_part_real(vp_filter *part);
/* Makes one part's measurements the whole's. Returns the part, or NULL if another's are. */
VP_API vp_filter *vp_part_publish(vp_filter *part);

/* ---- Inside the hooks ---- */

/* `generate` changes the state only under a lock of its own, unless the filter is a VP_FILTER_HOST
 * source or writer. */
VP_API void *vp_filter_state(const vp_filter *filter);
/* What an input will be; NULL if it is not connected. */
VP_API const vp_info *vp_filter_input_info(const vp_filter *filter, int input);
/* The type that the `type` parameter asks for, or VP_TYPE_NONE. */
VP_API vp_type vp_filter_cast_type(const vp_filter *filter);
/* f32, or f64 if an input or the result needs that: the type that the engines compute in. It is
 * known once `inform` has returned. */
VP_API vp_type vp_filter_real_type(const vp_filter *filter);
/* Publishes a number for vp_result_number(), from `next_pass`. `name` must be static, and not
 * filter, name, file or transform, which the command prints beside it. For tables, see table.h. */
VP_API vp_status vp_filter_set_result(vp_filter *filter, const char *name, double value);

/* Publishes the port `transform`, in the form of vp_result_transform(), from the `next_pass` of a
 * measuring step. A filter that also makes an image has that step as a part: vp_part_publish(). */
VP_API vp_status vp_filter_set_transform(vp_filter *filter, const double matrix[12]);

/* What a reduction found in one slot, for one component and time point or for VP_ALL of either.
 * The order of the additions is fixed, so totals have the same bits on every device. */
enum { VP_ALL = -1 };
VP_API double vp_total(const vp_totals *totals, int slot, int component, int64_t time);

/* The number of the pass that `generate` is called for. */
VP_API int vp_job_pass(const vp_job *job);

/* ---- Engines: a kernel over the job's region, on the job's device ---- */

/* The build makes a `const vp_engine_kernel vp_kernel_NAME` of each kernel in a kernel file. */
typedef struct vp_engine_kernel vp_engine_kernel;

enum { VP_MAX_INPUTS = 4, VP_MAX_ARGS = 12, VP_MAX_INTEGERS = 8, VP_MAX_TOTALS = 8 };

/* A kernel sees the filter's inputs, except those on their own grid. An input of one component
 * is repeated for each component of the first. */
typedef struct vp_launch {
    size_t struct_size; /* set it and `kernel` with VP_LAUNCH */
    const vp_engine_kernel *kernel;
    double args[VP_MAX_ARGS];          /* for vp_arg() */
    int64_t integers[VP_MAX_INTEGERS]; /* for vp_integer() */
    const double *table;               /* for vp_table(); copied before the call returns */
    size_t table_count;
    /* The kernel's vp_real. By default the narrowest that holds the inputs and the output. */
    vp_type work;
    double absent; /* what vp_in() gives for an input that is not connected */
    /* In place of `kernel`, for a VP_FILTER_OPENCL: the text of a kernel file, and which of its
     * kernels to run; NULL is the last. Set them with VP_LAUNCH_SOURCE. */
    const char *source, *name;
} vp_launch;

#define VP_LAUNCH(name) .struct_size = sizeof(vp_launch), .kernel = &vp_kernel_##name
#define VP_LAUNCH_SOURCE(text) .struct_size = sizeof(vp_launch), .source = (text)

/* The kernel sees only the pixel itself. With a NULL `launch` the first input is copied. */
VP_API vp_status vp_run_point(vp_job *job, const vp_launch *launch);
/* The kernel also sees the first input's neighbours, within the outline's radius. */
VP_API vp_status vp_run_stencil(vp_job *job, const vp_launch *launch);
/* A stencil that makes no image, once in a measuring pass. Its slots are `sums` sums followed by
 * `maxima` maxima. */
VP_API vp_status vp_run_reduce(vp_job *job, const vp_launch *launch, int sums, int maxima);

/* Filters the first input along each axis and hands the outcome to a point kernel, as
 * vp_filtered(); with a NULL `launch` it is stored as it is. `weights[axis][k]` is the weight of
 * the pixel k further on, from 0 to the outline's radius; NULL skips the axis. The pixel k back
 * has the same weight, negated if `odd[axis]`. `odd` may be NULL. */
VP_API vp_status vp_run_separable(vp_job *job, const double *const weights[3], const bool odd[3],
                                  const vp_launch *launch);

/* ---- Plain C on host memory ---- */

/* Pixels in host memory: `data` is the first pixel of `region`. Rows are packed. */
typedef struct vp_view {
    void *data;
    vp_region region;
    ptrdiff_t stride_bytes[4];
    vp_type type;
    int components;
} vp_view;

/* The address of a pixel, by its coordinates in the whole image. */
static inline void *vp_view_at(const vp_view *view, int64_t x, int64_t y, int64_t z, int64_t t)
{
    const int64_t *first = view->region.index;
    const ptrdiff_t *step = view->stride_bytes;
    return (char *)view->data + (x - first[0]) * step[0] + (y - first[1]) * step[1] +
           (z - first[2]) * step[2] + (t - first[3]) * step[3];
}

/* The requested region of an input, to read until `generate` returns. It is converted to `type`
 * unless that is VP_TYPE_NONE. */
VP_API vp_status vp_job_input(vp_job *job, int input, vp_type type, vp_view *view);
/* The job's region of the result, in the outline's type. Every pixel of it must be set. */
VP_API vp_status vp_job_output(vp_job *job, vp_view *view);

/* Working memory on the host, aligned to 64 bytes, until `generate` returns. It starts undefined,
 * counts against the budget, and is much quicker to touch than fresh memory from malloc(). */
VP_API vp_status vp_job_memory(vp_job *job, size_t bytes, void **memory);
/* The widest vectors that native code may use: 16, 32 with AVX2, or 64 with AVX-512. */
VP_API int vp_job_vector_bytes(const vp_job *job);

/* Reports how much of the job is done. It fails with VP_ERR_CANCELLED when the hook should stop. */
VP_API vp_status vp_job_progress(vp_job *job, double fraction);

/* Whether the hook should stop, and fail with VP_ERR_CANCELLED. Any thread may ask. */
VP_API bool vp_job_cancelled(const vp_job *job);

/* Calls `work` for each item below `count` on the context's threads, stopping at a failure or a
 * cancellation. Calls that run at the same time get different `worker`s, below both `count` and
 * vp_job_workers(). The items count as the job's progress, unless the hook has called
 * vp_job_progress(). `work` must call no vp_run_ or vp_job_ function but vp_job_cancelled(). */
typedef vp_status vp_work_callback(void *user, size_t item, int worker);
VP_API vp_status vp_job_parallel(vp_job *job, size_t count, vp_work_callback *work, void *user);
VP_API int vp_job_workers(const vp_job *job);

#ifdef __cplusplus
}
#endif

#endif
