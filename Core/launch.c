/* The engines' front end: checks a launch, chooses its work type and makes a device's task of it.
 */
#include "Core/job.h"

#include "Core/Cpu/rows.h"
#include "Core/source.h"
#include "Core/watch.h"
#include "Core/weights.h"
#include "identity.kernels.h"

#include <stdlib.h>
#include <string.h>

static bool is_for_kernel(const vp_filter *filter, int input)
{
    return !vp_port_has_own_grid(&filter->inputs[input]);
}

static const vp_info *kernel_input(const vp_filter *filter, int input)
{
    const vp_info *info = vp_filter_input_info(filter, input);
    return info && is_for_kernel(filter, input) ? info : NULL;
}

vp_type vp_filter_real_type(const vp_filter *filter)
{
    bool narrow = vp_type_fits_float(filter->info.type);
    for (int input = 0; input < filter->input_count; input++)
        if (kernel_input(filter, input))
            narrow &= vp_type_fits_float(kernel_input(filter, input)->type);
    return narrow ? VP_F32 : VP_F64;
}

/* The narrowest work type that holds every value of `type`. */
static vp_type exact_type(vp_type type)
{
    if (type == VP_I64 || type == VP_U64) return type;
    return vp_type_fits_float(type) ? VP_F32 : VP_F64;
}

static bool can_work_in(const vp_engine_kernel *kernel, vp_type type)
{
    return kernel->is_text ? type == VP_F32 || type == VP_F64 : kernel->rows[0][type] != NULL;
}

static vp_status choose_work(const vp_job *job, vp_type asked, vp_task *task)
{
    static const vp_type keys[] = {[1] = VP_U8, [2] = VP_U16, [4] = VP_U32, [8] = VP_U64};
    const vp_engine_kernel *kernel = task->call.kernel;
    vp_type first = task->in[0].type;
    bool alike = true;
    for (int input = 1; input < task->input_count; input++)
        alike &= !task->in[input].data || task->in[input].type == first;
    bool long_integers = alike && (first == VP_I64 || first == VP_U64);

    if (kernel->keyed && (!alike || !first))
        return vp_fail(VP_ERR_ARGUMENT, "the kernel '%s' needs inputs of one type", kernel->name);
    if (kernel->keyed)
        task->work = keys[vp_type_size(first)];
    else if (asked)
        task->work = asked;
    else if (task->engine != VP_ENGINE_SEPARABLE &&
             (kernel == &vp_kernel_identity || (long_integers && kernel->rows[0][first])))
        task->work = exact_type(first);
    else
        task->work = vp_filter_real_type(job->filter);

    bool integer = task->work != VP_F32 && task->work != VP_F64;
    if (!vp_type_name(task->work) || !can_work_in(kernel, task->work) ||
        (integer && task->engine == VP_ENGINE_SEPARABLE) ||
        (integer && !kernel->keyed && !(long_integers && task->work == first)))
        return vp_fail(VP_ERR_ARGUMENT, "the kernel '%s' cannot work in %s here", kernel->name,
                       vp_type_name(task->work) ? vp_type_name(task->work) : "that type");
    return VP_OK;
}

/* `to` has room for `count` doubles. */
static void to_work_type(const vp_task *task, const vp_call *call, void *to, const double *from,
                         size_t count)
{
    const vp_rows *rows = &vp_rows_baseline;
    if (!call->kernel->keyed) {
        rows->convert[call == &task->call ? task->work : task->fused_work][VP_F64](
            to, from, (ptrdiff_t)count);
        return;
    }
    vp_type type = task->in[0].type;
    for (size_t i = 0; i < count; i++) {
        uint64_t sample;
        rows->convert[type][VP_F64](&sample, &from[i], 1);
        rows->to_key[type]((char *)to + i * vp_type_size(type), &sample, 1);
    }
}

static vp_task blank_task(vp_job *job, vp_engine engine, const vp_engine_kernel *kernel,
                          const vp_region *region)
{
    vp_task task = {.job = job,
                    .engine = engine,
                    .call.kernel = kernel,
                    .region = *region,
                    .input_count = 1,
                    .halo = *region,
                    .weights = {-1, -1, -1},
                    .tiles = &job->filter->tiles,
                    .nanoseconds = &job->filter->nanoseconds};
    return task;
}

static vp_task conversion(vp_job *job, const vp_view *from, const vp_region *region)
{
    vp_task task = blank_task(job, VP_ENGINE_POINT, &vp_kernel_identity, region);
    memcpy(task.whole.size, job->filter->info.size, sizeof task.whole.size);
    task.work = exact_type(from->type);
    task.components = from->components;
    task.in[0] = *from;
    return task;
}

vp_status vp_job_convert(vp_job *job, vp_device *device, const vp_view *to, const vp_view *from)
{
    vp_task task = conversion(job, from, &to->region);
    task.tiles = task.nanoseconds = &job->uncounted;
    task.whole = vp_region_hull(&(vp_region){{0}, {1, 1, 1, 1}}, &to->region);
    task.out = *to;
    return device->ops->run(device, &task);
}

/* Gives a launch of text its kernel. */
static vp_status find_kernel(const vp_job *job, vp_launch *launch)
{
    if (vp_device_is_host(job->device)) return vp_fail_needs_opencl();
    const vp_source *source = NULL;
    vp_status status = vp_context_source(job->device->context, launch->source, &source);
    for (size_t i = 0; status == VP_OK && i < source->function_count; i++) {
        const vp_engine_kernel *code = &source->functions[i].code;
        if (code->source && (!launch->name || strcmp(code->name, launch->name) == 0))
            launch->kernel = code;
    }
    if (status != VP_OK || launch->kernel) return status;
    return vp_fail(VP_ERR_ARGUMENT, "the text has no VP_PIXEL_KERNEL(%s, at) { ... }",
                   launch->name ? launch->name : "name");
}

static void set_geometry(const vp_info *info, vp_task *task)
{
    for (int i = 0; i < 12; i++) {
        int row = i / 4, axis = i % 4;
        double value =
            axis == 3 ? info->origin[row] : info->direction[3 * row + axis] * info->spacing[axis];
        if (vp_task_last_work(task) == VP_F64)
            task->geometry.wide[i] = value;
        else
            task->geometry.narrow[i] = (float)value;
    }
}

static vp_status start(vp_job *job, vp_task *task)
{
    set_geometry(&job->filter->info, task);
    return job->device->ops->run(job->device, task);
}

static vp_status check_launch(const vp_launch *launch, vp_engine engine)
{
    if (!launch || launch->struct_size != sizeof *launch || !launch->kernel) {
        vp_fail(VP_ERR_ARGUMENT, "a launch must start with VP_LAUNCH");
        return VP_ERR_ARGUMENT;
    }
    const vp_engine_kernel *kernel = launch->kernel;
    if (kernel->version != VP_KERNEL_VERSION)
        return vp_fail(VP_ERR_ARGUMENT, "a kernel was compiled for another version of voxpipe");
    if ((kernel->form == VP_FORM_REDUCE) != (engine == VP_ENGINE_REDUCE))
        return vp_fail(VP_ERR_ARGUMENT, "the kernel '%s' is of the wrong form for this engine",
                       kernel->name);
    if (launch->table_count > 0 && !launch->table)
        return vp_fail(VP_ERR_ARGUMENT, "the launch's table is NULL");
    return VP_OK;
}

/* Refuses a kernel that would read what its launch does not supply. */
static vp_status check_uses(const vp_job *job, const vp_launch *launch, vp_engine engine)
{
    const vp_engine_kernel *kernel = launch->kernel;
    const vp_c_function *function = NULL;
    vp_status status = vp_context_kernel(job->device->context, kernel, &function);
    unsigned uses = function ? function->uses : 0;
    /* vp_test_filter() has more to say of neighbours. */
    if (vp_context_checks_kernels(job->device->context)) uses &= ~(unsigned)VP_USES_NEIGHBOURS;
    const char *fault = NULL;
    if (uses & VP_USES_NEIGHBOURS && !job->filter->descriptor->inform)
        fault = "reads neighbours, so an inform hook must set the radius";
    if (uses & VP_USES_NEIGHBOURS && (engine == VP_ENGINE_POINT || engine == VP_ENGINE_SEPARABLE))
        fault = "reads neighbours, so it needs vp_run_stencil()";
    if (uses & VP_USES_TABLE && launch->table_count == 0)
        fault = "reads a table, but the launch has none";
    return fault ? vp_fail(VP_ERR_ARGUMENT, "the kernel '%s' %s", kernel->name, fault) : status;
}

static vp_status bind_inputs(vp_job *job, vp_task *task)
{
    const vp_filter *filter = job->filter;
    for (int input = 0; input < filter->input_count; input++) {
        const vp_info *info = kernel_input(filter, input);
        if (is_for_kernel(filter, input)) task->input_count = input + 1;
        if (task->input_count > VP_MAX_INPUTS)
            return vp_fail(VP_ERR_UNSUPPORTED, "a kernel takes at most %d inputs", VP_MAX_INPUTS);
        if (!info) continue;
        bool part = input == 0 && task->engine == VP_ENGINE_POINT;
        if ((!part && memcmp(info->size, task->whole.size, sizeof info->size) != 0) ||
            (info->components != task->components && (input == 0 || info->components != 1)))
            return vp_fail(VP_ERR_ARGUMENT,
                           "an engine needs a result with its input's size and components");
        vp_region needed, halo = task->region;
        vp_status status = vp_job_read(job, input, job->device, &task->in[input], &needed);
        if (status != VP_OK) return status;
        for (int axis = 0; axis < 4 && part; axis++) {
            task->in[0].region.index[axis] -= filter->outline.offset[axis];
            needed.index[axis] -= filter->outline.offset[axis];
        }
        if (input == 0 && job->unwrapped.data) {
            task->halo = job->unwrapped.region;
            task->border = VP_BORDER_NEAREST;
            continue;
        }
        if (input == 0 && !part) task->halo = halo = vp_filter_halo(filter, &task->region);
        if (!vp_region_contains(&needed, &halo))
            return vp_fail(VP_ERR_ARGUMENT, "its request hook asks for less than the engine reads");
    }
    return VP_OK;
}

static double border_value(const vp_filter *filter)
{
    return vp_has(filter, "border_value") ? vp_get_number(filter, "border_value") : 0;
}

/* The caller frees the call's table, after a failure too. */
static vp_status fill_call(const vp_task *task, const vp_launch *launch, vp_call *call)
{
    double args[VP_ARG_COUNT] = {0};
    memcpy(args, launch->args, sizeof launch->args);
    args[VP_ARG_ABSENT] = launch->absent;
    args[VP_ARG_BORDER] = border_value(task->job->filter);
    call->kernel = launch->kernel;
    to_work_type(task, call, call->args, args, VP_ARG_COUNT);
    memcpy(call->integers, launch->integers, sizeof call->integers);
    call->table_count = launch->table_count;
    if (call->table_count == 0) return VP_OK;
    call->table = calloc(call->table_count, sizeof(double));
    if (!call->table) return vp_fail_memory();
    to_work_type(task, call, call->table, launch->table, call->table_count);
    return VP_OK;
}

/* Everything but the output. */
static vp_status prepare(vp_job *job, const vp_launch *launch, vp_task *task)
{
    const vp_filter *filter = job->filter;
    memcpy(task->whole.size, filter->info.size, sizeof task->whole.size);
    task->components = filter->info.components;
    task->border = filter->border;
    task->cost = filter->outline.cost / fmax(1, filter->outline.passes);
    vp_status status = check_launch(launch, task->engine);
    if (status == VP_OK) status = check_uses(job, launch, task->engine);
    if (status == VP_OK && task->engine != VP_ENGINE_POINT && vp_filter_is_source(filter))
        status = vp_fail(VP_ERR_ARGUMENT, "a source can use only the point engine");
    if (status == VP_OK && vp_job_cancelled(job)) status = vp_fail_cancelled();
    if (status != VP_OK) return status;
    task->call.kernel = launch->kernel;
    status = bind_inputs(job, task);
    if (status == VP_OK) status = choose_work(job, launch->work, task);
    return status != VP_OK ? status : fill_call(task, launch, &task->call);
}

/* In place of running a point filter's launch, makes it a part of the task before it. */
static vp_status join_task(vp_job *job, const vp_launch *launch)
{
    vp_task *task = job->joins;
    const vp_filter *filter = job->filter, *before = job->step->fused_after->filter;
    vp_status status = check_launch(launch, VP_ENGINE_POINT);
    if (status == VP_OK) status = check_uses(job, launch, VP_ENGINE_POINT);
    if (status != VP_OK) return status;
    if (job->made || (launch->work && launch->work != task->fused_work) ||
        !can_work_in(launch->kernel, task->fused_work))
        return vp_fail_not_point();
    job->made = true;
    vp_fused *fused = &task->fused[task->fused_count++];
    fused->before = before->info.type;
    for (int input = 0; input < VP_MAX_INPUTS && status == VP_OK; input++) {
        vp_region needed;
        if (!kernel_input(filter, input)) {
            fused->in[input] = VP_FROM_NOWHERE;
        } else if (filter->inputs[input].source->producer == before) {
            fused->in[input] = VP_FROM_BEFORE;
        } else {
            /* The plan has made sure that there is room. */
            fused->in[input] = task->input_count++;
            status = vp_job_read(job, input, job->device, &task->in[fused->in[input]], &needed);
        }
    }
    return status != VP_OK ? status : fill_call(task, launch, &fused->call);
}

/* Runs the task, with the steps that are fused after the job's, into the job's output. */
static vp_status run_to_output(vp_job *job, vp_task *task)
{
    vp_status status = VP_OK;
    task->own_inputs = task->input_count;
    if (vp_job_fused(job)) task->fused_work = vp_filter_real_type(vp_job_fused(job)->filter);
    for (const vp_step *step = vp_job_fused(job); step && status == VP_OK;
         step = step->fused_before)
        status = vp_job_join(job, step, task);
    if (status == VP_OK) status = vp_job_write(job, job->device, &task->out);
    if (status == VP_OK) status = start(job, task);
    for (int i = 0; i < task->fused_count; i++) free(task->fused[i].call.table);
    return status;
}

vp_status vp_job_deliver(vp_job *job, const vp_view *result)
{
    const vp_step *fused = vp_job_fused(job);
    vp_task task = conversion(job, result, &job->region);
    if (!job->launched) task.tiles = &job->uncounted;
    /* A device adds its time later, when the job may be gone. */
    if (!job->launched && vp_device_is_host(job->device)) task.nanoseconds = &job->uncounted;
    if (fused) task.work = vp_filter_real_type(fused->filter);
    return run_to_output(job, &task);
}

/* A device then fetches the kernel's own pixel as a value, from which the key must follow. */
static bool keys_can_fuse(const vp_task *task, vp_type work)
{
    return task->engine == VP_ENGINE_STENCIL &&
           (exact_type(task->in[0].type) == VP_F32 || exact_type(task->in[0].type) == work);
}

static vp_status submit(vp_job *job, vp_task *task)
{
    vp_device *device = job->device;
    if (task->engine == VP_ENGINE_REDUCE) return start(job, task);
    if (!job->out.image) return vp_fail_no_output();
    const vp_step *fused = vp_job_fused(job);
    /* A key turns back only into the type that it came from. Other kernels share one work type. */
    bool keyed = task->call.kernel->keyed;
    vp_type type = keyed ? task->in[0].type : job->filter->info.type;
    if (fused ? (keyed ? keys_can_fuse(task, vp_filter_real_type(fused->filter))
                       : task->work == vp_filter_real_type(fused->filter))
              : !keyed || type == job->out.image->info.type)
        return run_to_output(job, task);
    vp_status status =
        vp_job_temporary(job, device, &task->region, type, task->components, &task->out);
    if (status == VP_OK) status = start(job, task);
    return status != VP_OK ? status : vp_job_deliver(job, &task->out);
}

static vp_status run(vp_job *job, const vp_launch *launch, vp_task *task)
{
    vp_launch found;
    if (launch && launch->struct_size == sizeof *launch && launch->source && !launch->kernel) {
        found = *launch;
        launch = &found;
        vp_status status = find_kernel(job, &found);
        if (status != VP_OK) return status;
    }
    if (job->joins)
        return task->engine == VP_ENGINE_POINT ? join_task(job, launch) : vp_fail_not_point();
    job->launched = true;
    if (task->engine == VP_ENGINE_STENCIL || task->engine == VP_ENGINE_REDUCE)
        memcpy(task->radius, job->filter->outline.radius, sizeof task->radius);
    vp_status status = prepare(job, launch, task);
    if (status == VP_OK && task->engine == VP_ENGINE_SEPARABLE) vp_weigh_border(task);
    if (status == VP_OK) status = submit(job, task);
    free(task->call.table);
    return status;
}

vp_status vp_run_point(vp_job *job, const vp_launch *launch)
{
    const vp_launch copy = {VP_LAUNCH(identity)};
    vp_task task = blank_task(job, VP_ENGINE_POINT, NULL, &job->region);
    return run(job, launch ? launch : &copy, &task);
}

vp_status vp_run_stencil(vp_job *job, const vp_launch *launch)
{
    vp_task task = blank_task(job, VP_ENGINE_STENCIL, NULL, &job->region);
    return run(job, launch, &task);
}

vp_status vp_job_start_cells(vp_job *job, int sums, int maxima)
{
    job->cells = (vp_cells){.sums = sums,
                            .maxima = maxima,
                            .components = job->filter->info.components,
                            .region = job->region};
    size_t values = vp_region_tile_count(&job->region, vp_cell_shape) * (size_t)(sums + maxima) *
                    (size_t)job->cells.components;
    return vp_pool_take(&job->device->context->cpu.pool, values * sizeof(double),
                        &job->cells.buffer);
}

vp_status vp_run_reduce(vp_job *job, const vp_launch *launch, int sums, int maxima)
{
    if (sums < 0 || maxima < 0 || sums > VP_MAX_TOTALS - maxima || sums + maxima < 1)
        return vp_fail(VP_ERR_ARGUMENT, "a reduction has from 1 to %d slots", VP_MAX_TOTALS);
    if (job->kind != VP_PASS_MEASURE)
        return vp_fail(VP_ERR_ARGUMENT, "a reduction belongs in a scan");
    if (job->cells.buffer.memory) return vp_fail(VP_ERR_ARGUMENT, "a scan makes one reduction");
    vp_status status = vp_job_start_cells(job, sums, maxima);
    vp_task task = blank_task(job, VP_ENGINE_REDUCE, NULL, &job->region);
    task.sums = sums;
    task.maxima = maxima;
    task.cells = job->cells.buffer.memory;
    task.blocks = &job->cells.blocks;
    return status != VP_OK ? status : run(job, launch, &task);
}

vp_status vp_run_separable(vp_job *job, const double *const weights[3], const bool odd[3],
                           const vp_launch *launch)
{
    bool is_text = launch && launch->struct_size == sizeof *launch && launch->source;
    vp_status status = launch && !is_text ? check_launch(launch, VP_ENGINE_SEPARABLE) : VP_OK;
    if (status != VP_OK) return status;
    if (launch && launch->table_count > 0 && !launch->table)
        return vp_fail(VP_ERR_ARGUMENT, "the launch's table is NULL");
    vp_launch weighed = launch ? *launch : (vp_launch){VP_LAUNCH(filtered)};
    const vp_filter *filter = job->filter;
    const int *radius = filter->outline.radius;
    double *table = calloc(weighed.table_count + (size_t)(radius[0] + radius[1] + radius[2] + 3),
                           sizeof *table);
    if (!table) return vp_fail_memory();
    if (weighed.table_count > 0) memcpy(table, weighed.table, weighed.table_count * sizeof *table);
    weighed.table = table;

    vp_task task = blank_task(job, VP_ENGINE_SEPARABLE, NULL, &job->region);
    for (int axis = 0; axis < 3; axis++) {
        if (!weights || !weights[axis]) continue;
        task.odd[axis] = odd && odd[axis];
        task.weights[axis] = (int)weighed.table_count;
        task.radius[axis] =
            vp_fold_weights(weights[axis], radius[axis], task.odd[axis], filter->border,
                            filter->info.size[axis], table + weighed.table_count);
        weighed.table_count += (size_t)task.radius[axis] + 1;
    }
    status = run(job, &weighed, &task);
    free(table);
    return status;
}
