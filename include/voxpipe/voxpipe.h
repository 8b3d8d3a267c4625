/* voxpipe: image filter pipelines for CPUs and GPUs. This is the header for users.
 *
 * Errors    A call that fails returns a vp_status other than VP_OK, or NULL. The reason is in
 *           vp_pipeline_error() if the call concerned a pipeline, and in vp_last_error() always.
 *           Every call accepts a NULL handle and passes the failure on, so one check at
 *           vp_update() is enough. The library never prints or aborts.
 * Threads   A context may be shared by any number of threads, and so may an image that nobody
 *           is changing. A pipeline and its filters belong to one thread at a time.
 * Axes      Always x, y, z and time, x fastest, with a pixel's components side by side.
 * Structs   Those with a struct_size may gain members at the end; the library then still accepts
 *           the earlier sizes. vp_info, vp_region and vp_view keep their layouts for good.
 * Strings   UTF-8. Those passed in are copied; those returned belong to the library. */
#ifndef VOXPIPE_VOXPIPE_H
#define VOXPIPE_VOXPIPE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VP_API __attribute__((visibility("default")))

#define VP_VERSION_MAJOR 1
#define VP_VERSION_MINOR 0
#define VP_VERSION_PATCH 0

/* The version of the library that is running, such as "1.0.0". */
VP_API const char *vp_version(void);

typedef struct vp_context vp_context;
typedef struct vp_image vp_image;
typedef struct vp_pipeline vp_pipeline;
typedef struct vp_filter vp_filter;
typedef struct vp_data_table vp_data_table;

/* ---- Errors ---- */

typedef enum vp_status {
    VP_OK = 0,
    VP_ERR_ARGUMENT = 1,    /* a bad name, value or handle, or inputs that do not fit together */
    VP_ERR_MEMORY = 2,      /* host or device memory, or a budget for it, ran out */
    VP_ERR_IO = 3,          /* the system could not open, read or write a file */
    VP_ERR_FORMAT = 4,      /* a file is damaged, or not in a known format */
    VP_ERR_UNSUPPORTED = 5, /* a valid request that this format, device or build cannot serve */
    VP_ERR_DEVICE = 6,      /* a device is missing or has failed */
    VP_ERR_CANCELLED = 7,
    VP_ERR_MISMATCH = 8 /* a test of test.h has found a fault */
} vp_status;

/* Why this thread's latest failed call failed; "" if none has. Valid until its next call. */
VP_API const char *vp_last_error(void);

/* ---- Pixel types and geometry ---- */

typedef enum vp_type {
    VP_TYPE_NONE = 0,
    VP_U8 = 1,
    VP_I8 = 2,
    VP_U16 = 3,
    VP_I16 = 4,
    VP_U32 = 5,
    VP_I32 = 6,
    VP_U64 = 7,
    VP_I64 = 8,
    VP_F16 = 9,
    VP_F32 = 10,
    VP_F64 = 11
} vp_type;

/* "u8", "f32" and so on; NULL for anything that is not a pixel type. */
VP_API const char *vp_type_name(vp_type type);
/* The bytes in one sample; 0 for anything that is not a pixel type. */
VP_API size_t vp_type_size(vp_type type);

typedef enum vp_unit {
    VP_UNIT_NONE = 0,
    VP_UNIT_ANGSTROM = 1,
    VP_UNIT_NM = 2,
    VP_UNIT_UM = 3,
    VP_UNIT_MM = 4,
    VP_UNIT_CM = 5,
    VP_UNIT_M = 6,
    VP_UNIT_INCH = 7
} vp_unit;

/* "um", "mm" and so on; "" for VP_UNIT_NONE and NULL for anything that is not a unit. */
VP_API const char *vp_unit_name(vp_unit unit);

/* A box of pixels. Every size is at least 1, on unused axes too. */
typedef struct vp_region {
    int64_t index[4];
    int64_t size[4];
} vp_region;

/* Everything about an image but its pixels. Start from vp_info_make(), which sets struct_size;
 * that holds too for one that the library is to fill in. The centre of pixel i lies at
 * origin + direction * (spacing * i), in LPS coordinates, as in ITK. */
typedef struct vp_info {
    size_t struct_size;
    vp_type type;
    int components;
    int64_t size[4];
    double spacing[4];   /* in `unit`; the last is the time step in seconds */
    double origin[4];    /* likewise */
    double direction[9]; /* row-major; column k is the direction of axis k */
    vp_unit unit;
} vp_info;

/* One component, one time point, spacing 1, origin 0, no rotation and no unit. */
static inline vp_info vp_info_make(vp_type type, int64_t x, int64_t y, int64_t z)
{
    vp_info info = {
        sizeof(vp_info), type, 1, {x, y, z, 1}, {1, 1, 1, 1}, {0}, {1, 0, 0, 0, 1, 0, 0, 0, 1},
        VP_UNIT_NONE};
    return info;
}

/* ---- Contexts: threads, devices and memory pools ---- */

/* Wherever a context is asked for, NULL means the default one, which lasts as long as the
 * process. A new context starts no thread and does not touch OpenCL until it has to. */
VP_API vp_context *vp_context_new(void);
/* Pipelines and images that still use the context keep it alive. */
VP_API void vp_context_free(vp_context *context);

/* Sets an option, while none of the context's pipelines is updating. NULL restores the default.
 *   "devices"        auto, cpu, gpu, opencl, opencl:N, or a list. Default: $VOXPIPE_DEVICES, auto
 *   "threads"        a count. Default: what the affinity mask and the cgroup allow
 *   "simd"           baseline, avx2 or avx512: a cap. Default: $VOXPIPE_SIMD, or no cap
 *   "memory"         the most host memory for pixels, such as 512M or 4G
 *   "device_memory"  the same, for each device
 *   "machine_share"  such as 2/4, for the second of four processes, counted from 1, that divide a
 *                    machine's memory and GPUs. It leaves "threads" alone. Default: 1/1
 *   "timing"         on or off: whether OpenCL kernels are timed for vp_filter_counter(), which
 *                    costs some microseconds a launch. Default: off
 *   "expected_updates"  how many like updates are to come, so that `auto` starts a GPU at once if
 *                    they will repay it together. Only a hint. Default: 0, for unknown */
VP_API vp_status vp_context_set(vp_context *context, const char *option, const char *value);

/* A running total since the context was made, or -1 for an unknown name: "uploads", "downloads",
 * "upload_bytes", "download_bytes", "reduction_bytes" (the partial totals that devices have sent
 * back), "launches" (of OpenCL kernels), "allocations" (of pixel
 * buffers that no pool could supply), "compilations" (of programs that no cache held),
 * "peak_host_bytes" and "peak_device_bytes". */
VP_API int64_t vp_context_counter(vp_context *context, const char *name);

/* The library owns these, for as long as the context lives, and may add members at the end. */
typedef struct vp_device_info {
    const char *id;     /* "cpu" or "opencl:N", as in a device list */
    const char *kind;   /* "cpu", "gpu" or "accelerator" */
    const char *name;   /* the model */
    const char *driver; /* the OpenCL platform and version; for "cpu", the vector level in use */
    int compute_units;  /* for "cpu", the threads in use */
    bool has_f64;
    bool is_exact; /* it keeps denormals and rounds division correctly, and so gives the CPU's bits
                    */
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
} vp_device_info;

/* Device `index`, or NULL past the last. 0 is the CPU; asking for any other starts OpenCL. */
VP_API const vp_device_info *vp_context_device(vp_context *context, size_t index);
/* If no GPU was found: what is missing and how to get it. Otherwise "". Starts OpenCL. */
VP_API const char *vp_context_device_advice(vp_context *context);

/* ---- Images ---- */

/* What a caller means to do with pixels. Only what the intent needs is copied. */
typedef enum vp_intent {
    VP_READ = 1,     /* look at them */
    VP_WRITE = 2,    /* look at them and change some */
    VP_OVERWRITE = 3 /* set every one, without looking */
} vp_intent;

/* An image of zeros, with one reference. Its memory is taken when first used. */
VP_API vp_image *vp_image_new(const vp_info *info);

/* An image over the caller's memory, which is not copied and must be aligned to the sample type.
 * `stride_bytes` gives the step along each axis, or is NULL for packed pixels. The step along x
 * must be one pixel; the others may be padded or negative. `release(user)`, unless NULL, is
 * called when the last reference goes, and not at all if this call fails. */
VP_API vp_image *vp_image_wrap(const vp_info *info, void *pixels, const ptrdiff_t stride_bytes[4],
                               void (*release)(void *user), void *user);

VP_API vp_image *vp_image_retain(vp_image *image);
VP_API void vp_image_release(vp_image *image);

/* Valid as long as the image. */
VP_API const vp_info *vp_image_info(const vp_image *image);

/* The address of the first pixel of `region` (NULL: the whole image) in host memory, valid until
 * the matching vp_image_unmap(). `stride_bytes`, unless NULL, receives the step along each axis;
 * a whole image is packed unless it was wrapped otherwise. Maps may overlap. Once one is for
 * writing, an update refuses the image until all have ended. */
VP_API void *vp_image_map(vp_image *image, const vp_region *region, vp_intent intent,
                          ptrdiff_t stride_bytes[4]);
VP_API vp_status vp_image_unmap(vp_image *image);

/* One sample. A value is stored by the rule of `cast`. Use vp_image_map() for many samples, and
 * for 64-bit integers that a double cannot hold. */
VP_API vp_status vp_image_get_pixel(vp_image *image, int64_t x, int64_t y, int64_t z, int64_t t,
                                    int component, double *value);
VP_API vp_status vp_image_set_pixel(vp_image *image, int64_t x, int64_t y, int64_t z, int64_t t,
                                    int component, double value);

/* Says that the caller has changed wrapped memory directly. */
VP_API vp_status vp_image_modified(vp_image *image);

/* ---- Building a pipeline ---- */

VP_API vp_pipeline *vp_pipeline_new(vp_context *context);
/* Frees its filters too. Images that the caller has retained stay valid. */
VP_API void vp_pipeline_free(vp_pipeline *pipeline);
/* Why the latest failed call on the pipeline or its filters failed; "" if none has. */
VP_API const char *vp_pipeline_error(const vp_pipeline *pipeline);
/* Forgets that message, and lets vp_pipeline_run() do without the steps that could not be added.
 * A bad setting stays until it is corrected. */
VP_API void vp_pipeline_clear_error(vp_pipeline *pipeline);

/* Adds any filter by its name, with default parameters and no input. */
VP_API vp_filter *vp_filter_new(vp_pipeline *pipeline, const char *filter);

/* A source that gives `image`, which it retains. vp_set_image() swaps that for another. */
VP_API vp_filter *vp_input(vp_pipeline *pipeline, vp_image *image);
VP_API vp_status vp_set_image(vp_filter *input, vp_image *image);

/* Sets a parameter from text, as on the command line; NULL restores the default. A bad setting
 * fails every update that needs the filter until that name is set again (to NULL, if the name
 * itself was wrong). Setting the value that is already there changes nothing. */
VP_API vp_status vp_set(vp_filter *filter, const char *parameter, const char *value);
VP_API vp_status vp_set_number(vp_filter *filter, const char *parameter, double value);
VP_API vp_status vp_set_numbers(vp_filter *filter, const char *parameter, const double *values,
                                size_t count);
/* Connects `source` to the first input, "input", or to another one such as "with" or "mask".
 * A NULL source is a bad setting; vp_set(filter, "mask", NULL) disconnects. */
VP_API vp_status vp_set_input(vp_filter *filter, const char *input, vp_filter *source);
/* The same for an input that takes a list, such as `compose`'s "with". It replaces the whole list.
 */
VP_API vp_status vp_set_inputs(vp_filter *filter, const char *input, vp_filter *const *sources,
                               size_t count);
/* Takes a device list, which beats the context's. A result that is up to date stays so. */
VP_API vp_status vp_set_device(vp_filter *filter, const char *devices);
/* Keeps this filter's result from the next time that it runs; vp_set(filter, "keep", "false")
 * undoes it. */
VP_API vp_status vp_keep(vp_filter *filter);

/* Adds the steps in `text`, such as "read a.tif ! gaussian sigma=2px ! write b.tif", and returns
 * the last. Quotes, backslashes and # comments work as in the shell. On failure none is added. */
VP_API vp_filter *vp_parse(vp_pipeline *pipeline, const char *text);
/* The same for words that a shell has already split. */
VP_API vp_filter *vp_parse_words(vp_pipeline *pipeline, size_t count, const char *const *words);

/* The filter whose "name" parameter is `name`, or NULL. That is an answer, and fails no update, so
 * check it or the status of the call that it is passed to. */
VP_API vp_filter *vp_find(vp_pipeline *pipeline, const char *name);
/* The filters in the order of their making; NULL past the last. */
VP_API vp_filter *vp_pipeline_filter(vp_pipeline *pipeline, size_t index);

/* ---- Updating ---- */

/* Brings the filter up to date, running only what has changed or was not kept. The sources, this
 * filter and those marked by vp_keep() keep their results, where they fit in memory. Steps on
 * other branches do not run; see vp_pipeline_run(). */
VP_API vp_status vp_update(vp_filter *filter);
/* The same for one region; vp_output() is then an image of that region, in its physical place. */
VP_API vp_status vp_update_region(vp_filter *filter, const vp_region *region);
/* Finds the result's size, type and geometry, and checks the settings, without reading a pixel.
 * `info` may be NULL. */
VP_API vp_status vp_update_info(vp_filter *filter, vp_info *info);

/* Updates every writer and measuring step together, so that what they share is computed once,
 * and keeps only what vp_keep() has marked. If a constructor or vp_parse() has failed, a step
 * is missing, so this fails until vp_pipeline_clear_error() is called. */
VP_API vp_status vp_pipeline_run(vp_pipeline *pipeline);

/* The callbacks run on the updating thread and may call only vp_pipeline_cancel() and the
 * functions that describe a filter. `fraction` rises to 1 over a whole update. */
typedef void vp_progress_callback(void *user, const vp_filter *running, double fraction);
typedef void vp_warning_callback(void *user, const char *message);
VP_API void vp_pipeline_on_progress(vp_pipeline *pipeline, vp_progress_callback *callback,
                                    void *user);
VP_API void vp_pipeline_on_warning(vp_pipeline *pipeline, vp_warning_callback *callback,
                                   void *user);

/* Ends the running update, or else the next one, with VP_ERR_CANCELLED. It may be called from any
 * thread and from a signal handler. It is dropped if it comes too late: if the running update ends
 * first, with success or another error, or a writer has already put its files in place. A call that
 * runs no filter, such as vp_update_info(), leaves it for the next update if it succeeds. */
VP_API void vp_pipeline_cancel(vp_pipeline *pipeline);

/* ---- Results ---- */

/* The image that the filter has kept; NULL if there is none or its latest update failed. If a later
 * step asked for a region, it is that region. It is lent until the pipeline's next update or
 * setting; one that the caller retains is never changed by the library. Changing it changes what
 * later steps read, for as long as the filter keeps it. */
VP_API vp_image *vp_output(vp_filter *filter);

/* Updates the filter and leaves its result, geometry included, in the host memory of `target`,
 * which must have the result's size, components and type. The filter keeps no copy, unless
 * vp_keep() has marked it. After a failure the target's pixels
 * are undefined. */
VP_API vp_status vp_output_into(vp_filter *filter, vp_image *target);

/* A number from the filter's latest update, such as "mean"; NaN if there is none by that name,
 * or that update failed. */
VP_API double vp_result_number(vp_filter *filter, const char *name);
/* The names of those numbers; NULL past the last. */
VP_API const char *vp_result_name(const vp_filter *filter, size_t index);

/* The transform from the latest update of a step such as `register`. It takes a point p of the
 * fixed image, in LPS and in that image's unit, to M p + t. `matrix` gets three rows of four: a row
 * of M, and then an entry of t. To pass it to another step's parameter, use vp_set_input(). */
VP_API vp_status vp_result_transform(vp_filter *filter, double matrix[12]);

/* A table from the filter's latest update, such as "bins", or its first if `name` is NULL. NULL if
 * there is none, or that update failed. It is lent until the pipeline's next update or setting. One
 * that the caller retains never changes, and any thread may read it. */
VP_API vp_data_table *vp_result_table(vp_filter *filter, const char *name);
/* The names of those tables; NULL past the last. */
VP_API const char *vp_result_table_name(const vp_filter *filter, size_t index);

VP_API vp_data_table *vp_data_table_retain(vp_data_table *table);
VP_API void vp_data_table_release(vp_data_table *table);

VP_API size_t vp_data_table_rows(const vp_data_table *table);
/* The names of the columns; NULL past the last. A filter may gain columns at the end. */
VP_API const char *vp_data_table_column(const vp_data_table *table, size_t index);
/* VP_F64, VP_I64 or VP_U64; VP_TYPE_NONE if there is no such column. */
VP_API vp_type vp_data_table_type(const vp_data_table *table, const char *column);
/* A whole column as an array, valid as long as the table; NULL unless it is of `type`. */
VP_API const void *vp_data_table_values(const vp_data_table *table, const char *column,
                                        vp_type type);
/* One value of any column, as the nearest double; NaN if there is no such column or row. */
VP_API double vp_data_table_number(const vp_data_table *table, const char *column, size_t row);

/* ---- Describing and timing ---- */

/* What the filter is, such as "gaussian". */
VP_API const char *vp_filter_kind(const vp_filter *filter);
/* Its "name" parameter, or "". */
VP_API const char *vp_filter_name(const vp_filter *filter);
/* Where it last ran, as a device list; "" if it has not run. */
VP_API const char *vp_filter_devices(const vp_filter *filter);
/* A running total, or -1 for an unknown name: "executions", "tiles" (the pieces into which its
 * work was cut) or "nanoseconds" (spent computing; transfers and compiling are left out, and so are
 * OpenCL kernels unless the context's "timing" is on). */
VP_API int64_t vp_filter_counter(const vp_filter *filter, const char *name);

/* What vp_pipeline_run() would do, for people to read: devices, fusion, memory and tiles. No filter
 * runs. The text lasts until the next call of this function; NULL on failure. */
VP_API const char *vp_pipeline_explain(vp_pipeline *pipeline);

/* One stretch of a step's work on one device. The library may add members at the end. */
typedef struct vp_span {
    const vp_filter *filter;  /* the first, if several are fused */
    const char *device;       /* as in a device list */
    int place;                /* of that device in the step's list, from 0 */
    bool is_transfer;         /* it was waiting for pixels, not computing */
    int64_t start_ns, end_ns; /* by CLOCK_MONOTONIC */
    int64_t lane; /* 0, or some other number for each kind of work that runs beside the computing */
} vp_span;

/* The callback runs on the updating thread, after the span. While there is one, each piece of a
 * device's work is waited for, which costs some speed. */
typedef void vp_span_callback(void *user, const vp_span *span);
VP_API void vp_pipeline_on_span(vp_pipeline *pipeline, vp_span_callback *callback, void *user);

/* Executes the filters of vp_pipeline_run() once more, from sources' results in host memory to
 * writers' inputs in host memory, and gives the wall time with and without transfers. Reading,
 * writing and compiling are not counted, and no file is written. */
VP_API vp_status vp_pipeline_time(vp_pipeline *pipeline, double *host_to_host_ms,
                                  double *compute_ms);

#ifdef __cplusplus
}
#endif

#include <voxpipe/catalogue.h>

#endif
