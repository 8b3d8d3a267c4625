/* Launches the kernels of convolution.cl and sheets.cl. */
#include "Core/Cpu/rows.h"
#include "Core/text.h"
#include "GPU/Raw/raw.h"
#include "convolution.h"
#include "convolution_text.h"
#include "sheets_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Beside its tables, this fits the least local memory that OpenCL allows. */
    TILE_BYTES = 28 << 10,
    /* For so many pixels, a window of up to so many is worth a program of its own. */
    MANY_PIXELS = 1 << 21,
    SMALL_WINDOW = 400,
    BATCH_BYTES = 256 << 20,
    ROW_ITEMS = 32
};

/* `settings` go before the kernel's source, which is by default convolution.cl. */
static vp_status launch(const vp_convolution *task, const char *settings, vp_opencl_launch kernel)
{
    vp_string text = {0};
    vp_string_add(&text, "#define SOURCE %s\n#define TARGET %s\n#define COMBINES %d\n%s%s",
                  vp_type_name(task->source.type), vp_type_name(task->target.type),
                  task->combination != VP_STORE_SUM, settings,
                  kernel.source ? kernel.source : vp_convolution_text);
    kernel.struct_size = sizeof kernel;
    kernel.source = text.text;
    vp_status status = text.failed ? vp_fail_memory() : vp_run_opencl(task->job, &kernel);
    free(text.text);
    return status;
}

/* Any buffer will do for a view that is not used. */
static vp_scratch *operand_of(const vp_convolution *task)
{
    return vp_view_scratch(task->operand.data ? &task->operand : &task->source);
}

/* The frame's y is the task's axis `column_axis`. */
static int axis_in_task(int axis, int column_axis)
{
    return axis == 1 ? column_axis : axis == 2 ? 3 - column_axis : axis;
}

static vp_samples samples_of(const vp_view *view, int column_axis)
{
    vp_samples samples = {0};
    for (int axis = 0; axis < 4 && view->data; axis++) {
        int own = axis_in_task(axis, column_axis);
        samples.low[axis] = view->region.index[own];
        samples.high[axis] = view->region.index[own] + view->region.size[own];
        samples.stride[axis] = view->stride_bytes[own] / (ptrdiff_t)vp_type_size(view->type);
    }
    return samples;
}

static vp_convolution_frame frame_of(const vp_convolution *task, int column_axis)
{
    const vp_taps *kernel = &task->convolver->kernel;
    vp_convolution_frame frame = {samples_of(&task->source, column_axis),
                                  samples_of(&task->target, column_axis),
                                  samples_of(&task->operand, column_axis),
                                  .channels = task->channels,
                                  .border = (int)task->border,
                                  .clears_margin = task->clears_margin,
                                  .combination = (int)task->combination,
                                  .observed = task->observed,
                                  .carries = task->carries};
    for (int axis = 0; axis < 4; axis++) {
        int own = axis_in_task(axis, column_axis);
        frame.first[axis] = task->region.index[own];
        frame.extent[axis] = task->region.size[own];
        if (axis == 3) break;
        frame.size[axis] = task->size[own];
        frame.inner_first[axis] = vp_window_back(task, kernel, own);
        frame.inner_end[axis] = frame.inner_first[axis] + task->size[own] - kernel->size[own] + 1;
    }
    return frame;
}

static vp_status upload(vp_job *job, vp_type type, const double *values, int64_t count,
                        vp_scratch **scratch)
{
    size_t bytes = (size_t)count * vp_type_size(type);
    void *converted = malloc(bytes);
    if (!converted) return vp_fail_memory();
    vp_rows_baseline.convert[type][VP_F64](converted, values, count);
    vp_status status = vp_scratch_new(job, bytes, scratch);
    if (status == VP_OK) status = vp_scratch_write(job, *scratch, 0, converted, bytes);
    free(converted);
    return status;
}

/* ---- The direct method ---- */

static int64_t tile_height(int depth)
{
    return (int64_t)VP_TILE_STRANDS / depth * VP_TILE_RUN;
}

/* 0 if the tile's tables are too short for it. */
static int64_t tile_samples(const vp_convolution_frame *frame)
{
    int64_t columns = VP_TILE_WIDTH + frame->chunk[0] - 1;
    int64_t rows =
        (tile_height(frame->depth) + frame->chunk[1] - 1) * (frame->depth + frame->chunk[2] - 1);
    return columns <= VP_TILE_MOST_COLUMNS && rows <= VP_TILE_MOST_ROWS ? columns * (rows | 1) : 0;
}

/* Chooses the depth, and the chunks that fit `room` samples, that load the least. A chunk is cut
 * along z, then x, then y, which keeps the order of the additions. */
static void choose_tile(vp_convolution_frame *frame, int64_t room)
{
    vp_convolution_frame tried = *frame;
    double least = INFINITY;
    for (tried.depth = 1; tried.depth <= VP_TILE_STRANDS; tried.depth *= 2) {
        double loads = (double)vp_divide_up(tried.extent[1], tile_height(tried.depth)) *
                       (double)vp_divide_up(tried.extent[2], tried.depth);
        memcpy(tried.chunk, tried.window, sizeof tried.chunk);
        while (tile_samples(&tried) == 0 || tile_samples(&tried) > room) {
            int axis = tried.chunk[2] > 1 ? 2 : tried.chunk[0] > 1 ? 0 : 1;
            tried.chunk[axis] -= (int)vp_divide_up(tried.chunk[axis], 16);
        }
        for (int axis = 0; axis < 3; axis++)
            loads *= (double)vp_divide_up(tried.window[axis], tried.chunk[axis]);
        loads *= (double)tile_samples(&tried);
        if (loads < least) least = loads, *frame = tried;
    }
}

static vp_convolution_frame window_frame(const vp_convolution *task, const vp_taps *stage,
                                         int column_axis)
{
    vp_convolution_frame frame = frame_of(task, column_axis);
    for (int axis = 0; axis < 3; axis++) {
        int own = axis_in_task(axis, column_axis);
        frame.window[axis] = (int)stage->size[own];
        frame.lead[axis] = -vp_window_back(task, stage, own);
        frame.end[axis] =
            frame.first[axis] + frame.extent[axis] + frame.lead[axis] + stage->size[own] - 1;
    }
    return frame;
}

static vp_status run_stage(const vp_convolution *task, const vp_taps *stage)
{
    vp_type work = task->convolver->work;
    vp_convolution_frame frame = window_frame(task, stage, vp_column_axis(stage));
    frame.columns_a_group = (int)vp_columns_a_group(stage);
    choose_tile(&frame, TILE_BYTES / (int64_t)vp_type_size(work));

    int64_t count = vp_taps_count(stage);
    double *ordered = malloc((size_t)count * sizeof *ordered);
    if (!ordered) return vp_fail_memory();
    bool dense = true;
    for (int64_t turn = 0, place[3]; turn < count; turn++) {
        ordered[turn] = vp_weight_in_turn(task, stage, turn, place);
        dense &= ordered[turn] != 0;
    }
    vp_scratch *weights = NULL;
    vp_status status = upload(task->job, work, ordered, count, &weights);
    free(ordered);
    if (status != VP_OK) return status;

    char settings[128] = "";
    if (vp_region_pixels(&task->region) >= MANY_PIXELS && count <= SMALL_WINDOW &&
        memcmp(frame.chunk, frame.window, sizeof frame.chunk) == 0)
        snprintf(
            settings, sizeof settings,
            "#define WINDOW %d, %d, %d\n#define DEPTH %d\n#define GROUP %d\n#define DENSE %d\n",
            frame.window[0], frame.window[1], frame.window[2], frame.depth, frame.columns_a_group,
            dense);
    const int64_t *extent = frame.extent;
    const vp_argument arguments[] = {
        VP_BIND_SCRATCH("source", vp_view_scratch(&task->source)),
        VP_BIND_SCRATCH("target", vp_view_scratch(&task->target)),
        VP_BIND_SCRATCH("operand", operand_of(task)),
        VP_BIND_SCRATCH("weights", weights),
        VP_BIND_LOCAL("tile", (size_t)tile_samples(&frame) * vp_type_size(work)),
        VP_BIND_DATA("plan", &frame, sizeof frame),
        VP_BIND_NUMBER("outside", task->border_value),
        {0}};
    return launch(
        task, settings,
        (vp_opencl_launch){
            .name = "weigh",
            .arguments = arguments,
            .items = {(size_t)extent[0],
                      (size_t)vp_divide_up(extent[1], tile_height(frame.depth)) * VP_TILE_STRANDS,
                      (size_t)(vp_divide_up(extent[2], frame.depth) * task->channels * extent[3])},
            .group = {VP_TILE_WIDTH, VP_TILE_STRANDS}});
}

typedef vp_status stage_runner(const vp_convolution *task, const vp_taps *stage);

static vp_status run_in_parts(const vp_convolution *task, const vp_taps *stage, stage_runner *run)
{
    const double a_pixel = (double)vp_taps_count(stage) * task->channels;
    int64_t shape[4];
    vp_region_run_shape(&task->region, (int64_t)(vp_launch_operations(task->job->device) / a_pixel),
                        shape);
    /* Whole tiles waste no work-items. */
    for (int axis = 1; axis < 3; axis++) {
        const int64_t grain = shape[axis] >= tile_height(1) ? tile_height(1) : VP_TILE_RUN;
        if (shape[axis] > grain && shape[axis] < task->region.size[axis])
            shape[axis] -= shape[axis] % grain;
    }
    const size_t count = vp_region_tile_count(&task->region, shape);
    vp_status status = VP_OK;
    for (size_t i = 0; i < count && status == VP_OK; i++) {
        vp_convolution part = *task;
        part.region = vp_region_tile(&task->region, shape, i);
        if (count > 1) status = vp_job_pace(task->job);
        if (status == VP_OK) status = run(&part, stage);
    }
    return status;
}

/* Each stage but the last makes the halo that those after it need, so only the first sees the
 * border. */
vp_status vp_direct_on_device(const vp_convolution *task)
{
    const vp_convolver *convolver = task->convolver;
    vp_view source = task->source;
    vp_status status = VP_OK;
    for (int i = 0; i < convolver->stage_count && status == VP_OK; i++) {
        vp_convolution pass = *task;
        pass.source = source;
        for (int later = i + 1; later < convolver->stage_count; later++) {
            for (int axis = 0; axis < 3; axis++) {
                pass.region.index[axis] -= vp_window_back(task, &convolver->stages[later], axis);
                pass.region.size[axis] += convolver->stages[later].size[axis] - 1;
            }
        }
        if (i + 1 < convolver->stage_count) {
            pass.combination = VP_STORE_SUM;
            pass.clears_margin = false;
            status = vp_job_temporary(task->job, task->job->device, &pass.region, convolver->work,
                                      task->channels, &pass.target);
        }
        if (status == VP_OK) status = run_in_parts(&pass, &convolver->stages[i], run_stage);
        source = pass.target;
    }
    return status;
}

/* ---- Sheets ---- */

enum {
    /* With more, the FFT is the quicker. */
    MOST_SHEET_WEIGHTS = 729,
    /* These keep the tile in local memory, and the sums in registers. */
    LONGEST_SHEET_SIDE = 27,
    DEEPEST_SHEET = 15,
    LONGEST_MARCH = 128,
    SLACK_GROUPS = 2 /* for each compute unit: what it loses as its last groups end */
};

bool vp_sheets_suit(const vp_convolution *task)
{
    const vp_convolver *convolver = task->convolver;
    const vp_taps *kernel = &convolver->kernel;
    const int64_t count = vp_taps_count(kernel), *size = task->size;
    const vp_gpu *gpu = (const vp_gpu *)task->job->device;
    const size_t other_bytes = sizeof(vp_convolution_frame) + 64;
    bool suits =
        convolver->may_contract && convolver->work == VP_F32 &&
        (convolver->by_fft || convolver->stage_count == 1) && count <= MOST_SHEET_WEIGHTS &&
        (size_t)count * sizeof(float) + other_bytes <= gpu->argument_bytes &&
        vp_most(kernel->size[0], kernel->size[1]) <= LONGEST_SHEET_SIDE &&
        kernel->size[2] <= DEEPEST_SHEET &&
        vp_most(task->source.stride_bytes[2], task->operand.stride_bytes[2]) <= INT32_MAX &&
        vp_device_specialises(&gpu->base, 8 * size[0] * size[1] * size[2]);
    /* A weight of 0 would not ignore NaN. */
    for (int64_t i = 0; i < count && suits; i++) suits = (float)kernel->values[i] != 0;
    return suits;
}

/* A march starts a window early, so long ones waste less; but they may leave units idle. */
static int march_length(const vp_device *device, const vp_convolution_frame *frame, int64_t tiles)
{
    const int64_t units = vp_most(1, device->info->compute_units);
    int64_t least = INT64_MAX, best = 1;
    for (int64_t length = vp_least(LONGEST_MARCH, frame->extent[2]); length > 0; length--) {
        const int64_t groups = tiles * vp_divide_up(frame->extent[2], length);
        const int64_t time =
            (vp_divide_up(groups, units) + SLACK_GROUPS) * (length + frame->window[2] - 1);
        if (time < least) least = time, best = length;
    }
    return (int)best;
}

static vp_status run_sheets(const vp_convolution *task, const vp_taps *kernel)
{
    vp_convolution_frame frame = window_frame(task, kernel, 1);
    const int64_t *extent = frame.extent, *size = kernel->size, count = vp_taps_count(kernel);
    const int64_t across = vp_divide_up(extent[0], (int64_t)VP_SHEET_RUNS * VP_SHEET_RUN),
                  others = task->channels * extent[3];
    frame.depth = march_length(task->job->device, &frame,
                               across * vp_divide_up(extent[1], VP_SHEET_ROWS) * others);
    float weights[MOST_SHEET_WEIGHTS];
    for (int64_t turn = 0, place[3]; turn < count; turn++) {
        const double weight = vp_weight_in_turn(task, kernel, turn, place);
        weights[(place[1] * size[2] + place[2]) * size[0] + place[0]] = (float)weight;
    }
    char settings[256];
    snprintf(settings, sizeof settings,
             "enum { WIDTH = %d, HEIGHT = %d, DEPTH = %d };\n"
             "typedef struct window_weights { float of[%d]; } window_weights;\n",
             frame.window[0], frame.window[1], frame.window[2], (int)count);
    const vp_argument arguments[] = {
        VP_BIND_SCRATCH("source", vp_view_scratch(&task->source)),
        VP_BIND_SCRATCH("target", vp_view_scratch(&task->target)),
        VP_BIND_SCRATCH("operand", operand_of(task)),
        VP_BIND_DATA("weights", weights, (size_t)count * sizeof *weights),
        VP_BIND_DATA("plan", &frame, sizeof frame),
        VP_BIND_NUMBER("outside", task->border_value),
        {0}};
    return launch(
        task, settings,
        (vp_opencl_launch){.source = vp_sheets_text,
                           .arguments = arguments,
                           .items = {(size_t)(across * VP_SHEET_RUNS), (size_t)extent[1],
                                     (size_t)(vp_divide_up(extent[2], frame.depth) * others)},
                           .group = {VP_SHEET_RUNS, VP_SHEET_ROWS}});
}

vp_status vp_sheets_on_device(const vp_convolution *task)
{
    return run_in_parts(task, &task->convolver->kernel, run_sheets);
}

/* ---- The FFT ---- */

static vp_status gather(const vp_convolution *task, const vp_convolution_frame *frame,
                        int64_t batch, vp_scratch *blocks)
{
    const vp_argument arguments[] = {VP_BIND_SCRATCH("source", vp_view_scratch(&task->source)),
                                     VP_BIND_SCRATCH("blocks", blocks),
                                     VP_BIND_DATA("plan", frame, sizeof *frame),
                                     VP_BIND_NUMBER("outside", task->border_value),
                                     {0}};
    return launch(task, "",
                  (vp_opencl_launch){.name = "gather",
                                     .arguments = arguments,
                                     .items = {ROW_ITEMS, (size_t)frame->length[1],
                                               (size_t)(frame->length[2] * batch)},
                                     .group = {ROW_ITEMS, 8}});
}

vp_status vp_place_kernel_on_device(const vp_convolution *task, const vp_fft_shape *shape,
                                    vp_scratch *array)
{
    const vp_taps *kernel = &task->convolver->kernel;
    vp_convolution_frame frame = {.source = {.high[3] = 1}, .extent[3] = 1, .channels = 1};
    for (int axis = 0; axis < 3; axis++) {
        frame.source.high[axis] = frame.end[axis] = kernel->size[axis];
        frame.source.stride[axis] =
            axis == 0 ? 1 : frame.source.stride[axis - 1] * kernel->size[axis - 1];
        frame.length[axis] = (int)shape->size[axis];
        frame.count[axis] = 1;
    }
    vp_scratch *weights = NULL;
    vp_status status =
        upload(task->job, shape->type, kernel->values, vp_taps_count(kernel), &weights);
    vp_convolution placing = *task;
    placing.source = (vp_view){weights, .type = shape->type};
    return status != VP_OK ? status : gather(&placing, &frame, shape->size[3], array);
}

static vp_status multiply(const vp_convolution *task, const vp_fft_shape *batch,
                          const vp_spectrum *spectrum, vp_scratch *blocks)
{
    const int64_t *core = spectrum->shape.size, *size = batch->size;
    int64_t rows = core[1] * core[2], count = vp_fft_width(batch) * rows;
    double scale = 1 / (double)(core[0] * rows);
    const vp_argument arguments[] = {
        VP_BIND_SCRATCH("blocks", blocks),
        VP_BIND_SCRATCH("spectrum", spectrum->buffer.memory),
        VP_BIND_INTEGER("count", count),
        VP_BIND_NUMBER("real_scale", scale),
        VP_BIND_NUMBER("imaginary_scale", task->correlates ? -scale : scale),
        {0}};
    return launch(
        task, "",
        (vp_opencl_launch){.name = "multiply",
                           .arguments = arguments,
                           .items = {(size_t)count, (size_t)(size[1] * size[2] * size[3] / rows)},
                           .group = {256}});
}

static vp_status scatter(const vp_convolution *task, const vp_convolution_frame *frame,
                         int64_t batch, vp_scratch *blocks, vp_scratch *spoilt)
{
    const vp_argument arguments[] = {VP_BIND_SCRATCH("blocks", blocks),
                                     VP_BIND_SCRATCH("target", vp_view_scratch(&task->target)),
                                     VP_BIND_SCRATCH("operand", operand_of(task)),
                                     VP_BIND_SCRATCH("spoilt", spoilt),
                                     VP_BIND_DATA("plan", frame, sizeof *frame),
                                     {0}};
    return launch(task, "",
                  (vp_opencl_launch){.name = "scatter",
                                     .arguments = arguments,
                                     .items = {ROW_ITEMS, (size_t)frame->step[1],
                                               (size_t)(frame->step[2] * batch)},
                                     .group = {ROW_ITEMS, 8}});
}

/* All batches are of one size, so that one plan serves them. */
static vp_status run_batches(const vp_convolution *task, const vp_blocks *blocks,
                             vp_scratch *spoilt)
{
    vp_job *job = task->job;
    vp_convolution_frame frame = frame_of(task, 1);
    int64_t count = task->channels * task->region.size[3];
    for (int axis = 0; axis < 3; axis++) {
        frame.lead[axis] = blocks->lead[axis];
        frame.end[axis] = blocks->end[axis];
        frame.length[axis] = (int)blocks->shape.size[axis];
        frame.step[axis] = (int)blocks->step[axis];
        frame.skip[axis] = (int)blocks->skip[axis];
        frame.count[axis] = (int)blocks->count[axis];
        count *= blocks->count[axis];
    }
    vp_fft_shape batch = blocks->shape, core = vp_blocks_core(blocks);
    int64_t fit = vp_least(BATCH_BYTES, (int64_t)blocks->room) / (int64_t)vp_fft_bytes(&batch);
    batch.size[3] = vp_divide_up(count, vp_divide_up(count, vp_most(1, fit)));
    /* VkFFT writes the same programs for two arrays as for many, but others for one. */
    core.size[3] = vp_least(2, batch.size[3]);

    vp_spectrum *spectrum = NULL;
    vp_buffer arrays = {0};
    vp_status status = vp_spectrum_borrow(task, &core, &spectrum);
    if (status == VP_OK) status = vp_pool_take(&job->device->pool, vp_fft_bytes(&batch), &arrays);
    for (; frame.first_block < count && status == VP_OK; frame.first_block += batch.size[3]) {
        status = gather(task, &frame, batch.size[3], arrays.memory);
        if (status == VP_OK) status = vp_fft_run(job, &batch, false, arrays.memory);
        if (status == VP_OK) status = multiply(task, &batch, spectrum, arrays.memory);
        if (status == VP_OK) status = vp_fft_run(job, &batch, true, arrays.memory);
        if (status == VP_OK) status = scatter(task, &frame, batch.size[3], arrays.memory, spoilt);
    }
    vp_pool_give(&job->device->pool, &arrays);
    vp_spectrum_return(task->convolver, spectrum);
    return status;
}

vp_status vp_blocks_on_device(const vp_convolution *task)
{
    vp_blocks blocks = vp_blocks_of(task);
    vp_scratch *flag = NULL;
    int32_t spoilt = 0;
    vp_status status = vp_scratch_new(task->job, sizeof spoilt, &flag);
    if (status == VP_OK) status = vp_scratch_write(task->job, flag, 0, &spoilt, sizeof spoilt);
    if (status == VP_OK) status = run_batches(task, &blocks, flag);
    if (status == VP_OK) status = vp_scratch_read(task->job, &spoilt, flag, 0, sizeof spoilt);
    return status == VP_OK && spoilt ? vp_direct_on_device(task) : status;
}
