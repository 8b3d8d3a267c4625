/* The engines' front end: checks a launch, chooses its work type and makes a device's task of it.
 */
#include "Core/job.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "identity.kernels.h"

#include <stdlib.h>
#include <string.h>

static const vp_info *kernel_input(const vp_filter *filter, int input)
{
    const vp_info *info = vp_filter_input_info(filter, input);
    return info && !vp_port_has_own_grid(&filter->inputs[input]) ? info : NULL;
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

static vp_status choose_work(const vp_job *job, vp_type asked, vp_task *task)
{
    static const vp_type keys[] = {[1] = VP_U8, [2] = VP_U16, [4] = VP_U32, [8] = VP_U64};
    const vp_kernel *kernel = task->kernel;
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
    if (!vp_type_name(task->work) || !kernel->rows[0][task->work] ||
        (integer && task->engine == VP_ENGINE_SEPARABLE) ||
        (integer && !kernel->keyed && !(long_integers && task->work == first)))
        return vp_fail(VP_ERR_ARGUMENT, "the kernel '%s' cannot work in %s here", kernel->name,
                       vp_type_name(task->work) ? vp_type_name(task->work) : "that type");
    return VP_OK;
}

/* `to` has room for `count` doubles. */
static void to_work_type(const vp_task *task, void *to, const double *from, size_t count)
{
    const vp_rows *rows = &vp_rows_baseline;
    if (!task->kernel->keyed) {
        rows->convert[task->work][VP_F64](to, from, (ptrdiff_t)count);
        return;
    }
    vp_type type = task->in[0].type;
    for (size_t i = 0; i < count; i++) {
        uint64_t sample;
        rows->convert[type][VP_F64](&sample, &from[i], 1);
        rows->to_key[type]((char *)to + i * vp_type_size(type), &sample, 1);
    }
}

static vp_task blank_task(vp_job *job, vp_engine engine, const vp_kernel *kernel,
                          const vp_region *region)
{
    vp_task task = {.job = job,
                    .engine = engine,
                    .kernel = kernel,
                    .region = *region,
                    .input_count = 1,
                    .halo = *region,
                    .weights = {-1, -1, -1},
                    .tiles = &job->filter->tiles,
                    .nanoseconds = &job->filter->nanoseconds};
    return task;
}

vp_status vp_job_convert(vp_job *job, vp_device *device, const vp_view *to, const vp_view *from,
                         const vp_region *region)
{
    vp_task task = blank_task(job, VP_ENGINE_POINT, &vp_kernel_identity, region);
    for (int axis = 0; axis < 4; axis++)
        task.whole.size[axis] = region->index[axis] + region->size[axis];
    task.work = exact_type(from->type);
    task.components = from->components;
    task.in[0] = *from;
    task.out = *to;
    return device->ops->run(device, &task);
}

static vp_status check_launch(const vp_launch *launch, vp_engine engine)
{
    if (!launch || launch->struct_size != sizeof *launch || !launch->kernel)
        return vp_fail(VP_ERR_ARGUMENT, "a launch must start with VP_LAUNCH");
    const vp_kernel *kernel = launch->kernel;
    if (kernel->struct_size != sizeof *kernel)
        return vp_fail(VP_ERR_ARGUMENT, "a kernel was compiled for another version of voxpipe");
    if ((kernel->form == VP_FORM_REDUCE) != (engine == VP_ENGINE_REDUCE))
        return vp_fail(VP_ERR_ARGUMENT, "the kernel '%s' is of the wrong form for this engine",
                       kernel->name);
    if (launch->table_count > 0 && !launch->table)
        return vp_fail(VP_ERR_ARGUMENT, "the launch's table is NULL");
    return VP_OK;
}

static vp_status bind_inputs(vp_job *job, vp_task *task)
{
    const vp_filter *filter = job->filter;
    for (int input = 0; input < filter->input_count; input++) {
        const vp_info *info = kernel_input(filter, input);
        if (!vp_port_has_own_grid(&filter->inputs[input])) task->input_count = input + 1;
        if (task->input_count > VP_MAX_INPUTS)
            return vp_fail(VP_ERR_UNSUPPORTED, "a kernel takes at most %d inputs", VP_MAX_INPUTS);
        if (!info) continue;
        if (memcmp(info->size, task->whole.size, sizeof task->whole.size) != 0 ||
            (info->components != task->components && (input == 0 || info->components != 1)))
            return vp_fail(VP_ERR_ARGUMENT,
                           "an engine needs a result with its input's size and components");
        vp_region needed, halo = task->region;
        vp_status status = vp_job_read(job, input, job->device, &task->in[input], &needed);
        if (status != VP_OK) return status;
        if (input == 0 && task->engine != VP_ENGINE_POINT)
            task->halo = halo = vp_filter_halo(filter, &task->region);
        if (!vp_region_contains(&needed, &halo))
            return vp_fail(VP_ERR_ARGUMENT, "its request hook asks for less than the engine reads");
    }
    return VP_OK;
}

static double border_value(const vp_filter *filter)
{
    return vp_has(filter, "border_value") ? vp_get_number(filter, "border_value") : 0;
}

/* Everything but the output and the table. */
static vp_status prepare(vp_job *job, const vp_launch *launch, vp_task *task)
{
    const vp_filter *filter = job->filter;
    memcpy(task->whole.size, filter->info.size, sizeof task->whole.size);
    task->components = filter->info.components;
    task->border = filter->border;
    vp_status status = check_launch(launch, task->engine);
    if (status == VP_OK && task->engine != VP_ENGINE_POINT && vp_filter_is_source(filter))
        status = vp_fail(VP_ERR_ARGUMENT, "a source can use only the point engine");
    if (status == VP_OK && vp_job_cancelled(job)) status = vp_fail_cancelled();
    if (status != VP_OK) return status;
    task->kernel = launch->kernel;
    status = bind_inputs(job, task);
    if (status == VP_OK) status = choose_work(job, launch->work, task);
    if (status != VP_OK) return status;

    double args[VP_ARG_COUNT] = {0};
    memcpy(args, launch->args, sizeof launch->args);
    args[VP_ARG_ABSENT] = launch->absent;
    args[VP_ARG_BORDER] = border_value(filter);
    to_work_type(task, task->args, args, VP_ARG_COUNT);
    memcpy(task->integers, launch->integers, sizeof task->integers);
    return VP_OK;
}

static vp_status submit(vp_job *job, vp_task *task, const double *table, size_t count)
{
    vp_device *device = job->device;
    void *converted = count > 0 ? calloc(count, sizeof *table) : NULL;
    if (count > 0 && !converted) return vp_fail_memory();
    if (converted) {
        to_work_type(task, converted, table, count);
        task->table = converted;
        task->table_count = count;
    }
    vp_view out = {0};
    vp_status status = task->engine == VP_ENGINE_REDUCE ? VP_OK : vp_job_write(job, device, &out);
    task->out = out;
    /* A key turns back only into the type that it came from. */
    bool indirect = out.data && task->kernel->keyed && out.type != task->in[0].type;
    if (status == VP_OK && indirect)
        status = vp_job_temporary(job, device, &task->region, task->in[0].type, task->components,
                                  &task->out);
    if (status == VP_OK) status = device->ops->run(device, task);
    if (status == VP_OK && indirect)
        status = vp_job_convert(job, device, &out, &task->out, &task->region);
    free(converted);
    return status;
}

static vp_status run(vp_job *job, const vp_launch *launch, vp_task *task)
{
    if (task->engine != VP_ENGINE_POINT)
        memcpy(task->radius, job->filter->outline.radius, sizeof task->radius);
    vp_status status = prepare(job, launch, task);
    return status != VP_OK ? status : submit(job, task, launch->table, launch->table_count);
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

vp_status vp_run_reduce(vp_job *job, const vp_launch *launch, int sums, int maxima)
{
    if (sums < 0 || maxima < 0 || sums > VP_MAX_TOTALS - maxima || sums + maxima < 1)
        return vp_fail(VP_ERR_ARGUMENT, "a reduction has from 1 to %d slots", VP_MAX_TOTALS);
    if (job->kind != VP_PASS_SCAN) return vp_fail(VP_ERR_ARGUMENT, "a reduction belongs in a scan");
    vp_task task = blank_task(job, VP_ENGINE_REDUCE, NULL, &job->region);
    task.sums = sums;
    task.maxima = maxima;
    size_t values = vp_region_tile_count(&job->region, vp_cell_shape) * (size_t)(sums + maxima) *
                    (size_t)job->filter->info.components;
    vp_pool *pool = &job->device->context->cpu.pool;
    vp_buffer cells = {0};
    vp_status status = vp_pool_take(pool, values * sizeof(double), &cells);
    task.cells = cells.memory;
    if (status == VP_OK) status = run(job, launch, &task);
    if (status == VP_OK) status = vp_totals_add(job->totals, &task);
    vp_pool_give(pool, &cells);
    return status;
}

/* Beyond the image's own length, a border shows nothing new. So weights that reach further are
 * added to the nearer ones that see the same pixel, which bounds the work by the image's size. */
static int fold_weights(const double *weights, int radius, bool odd, vp_border border, int64_t size,
                        double *folded)
{
    int64_t period = border == VP_BORDER_WRAP      ? size
                     : border == VP_BORDER_REFLECT ? 2 * size
                     : border == VP_BORDER_MIRROR  ? vp_most(1, 2 * size - 2)
                                                   : 0;
    int64_t reach = vp_least(radius, period ? period / 2 : size);
    folded[0] = weights[0];
    for (int64_t k = 1; k <= radius; k++) {
        int64_t place = period ? k % period : vp_least(k, reach);
        bool behind = place > reach;
        if (behind) place = period - place;
        if (place > 0)
            folded[place] += behind && odd ? -weights[k] : weights[k];
        else if (!odd)
            folded[0] += 2 * weights[k];
    }
    return (int)reach;
}

static double rounded(const vp_task *task, double value)
{
    return task->work == VP_F32 ? (float)value : value;
}

/* Takes a constant border through the y and x passes, rounding each step as they do. */
static void filter_border(vp_task *task, const double *table, double value)
{
    value = rounded(task, value);
    for (int pass = 1; pass <= 2; pass++) {
        int axis = 2 - pass;
        double pair = rounded(task, value + (task->odd[axis] ? -value : value));
        for (int k = 0; k <= task->radius[axis] && task->weights[axis] >= 0; k++) {
            double term =
                rounded(task, rounded(task, table[task->weights[axis] + k]) * (k ? pair : value));
            value = k ? rounded(task, value + term) : term;
        }
        to_work_type(task,
                     (char *)task->args + (size_t)(VP_ARG_BORDER + pass) * vp_type_size(task->work),
                     &value, 1);
    }
}

vp_status vp_run_separable(vp_job *job, const double *const weights[3], const bool odd[3],
                           const vp_launch *launch)
{
    const vp_launch plain = {VP_LAUNCH(filtered)};
    if (!launch) launch = &plain;
    vp_status status = check_launch(launch, VP_ENGINE_SEPARABLE);
    if (status != VP_OK) return status;
    const vp_filter *filter = job->filter;
    const int *radius = filter->outline.radius;
    size_t count = launch->table_count;
    double *table = calloc(count + (size_t)(radius[0] + radius[1] + radius[2] + 3), sizeof *table);
    if (!table) return vp_fail_memory();
    if (count > 0) memcpy(table, launch->table, count * sizeof *table);

    vp_task task = blank_task(job, VP_ENGINE_SEPARABLE, NULL, &job->region);
    for (int axis = 0; axis < 3; axis++) {
        if (!weights || !weights[axis]) continue;
        double *folded = table + count;
        task.odd[axis] = odd && odd[axis];
        task.weights[axis] = (int)count;
        task.radius[axis] = fold_weights(weights[axis], radius[axis], task.odd[axis],
                                         filter->border, filter->info.size[axis], folded);
        count += (size_t)task.radius[axis] + 1;
    }
    status = prepare(job, launch, &task);
    if (status == VP_OK) filter_border(&task, table, border_value(filter));
    if (status == VP_OK) status = submit(job, &task, table, count);
    free(table);
    return status;
}
