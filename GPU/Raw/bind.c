/* Checks a raw launch's arguments against its kernel's parameters, and gets each ready. */
#include "GPU/Raw/raw.h"

#include "Core/Cpu/rows.h"

#include <inttypes.h>
#include <string.h>

vp_status vp_bind_pixels(vp_job *job, const vp_argument *argument, vp_view *view, vp_region *region)
{
    *region = job->region;
    if (argument->kind == VP_ARGUMENT_OUTPUT) return vp_job_own_output(job, job->device, view);
    if (argument->integer < 0 || argument->integer >= job->filter->input_count)
        return vp_fail(VP_ERR_ARGUMENT, "there is no input %" PRId64, argument->integer);
    job->keeps_wrap = true;
    return vp_job_read(job, (int)argument->integer, job->device, view, region);
}

static vp_status bind_pixels(vp_job *job, const vp_argument *argument, vp_bound *bound)
{
    vp_view view = {0};
    vp_region region;
    vp_status status = vp_bind_pixels(job, argument, &view, &region);
    if (status != VP_OK) return status;
    bool is_input = argument->kind == VP_ARGUMENT_INPUT;
    const vp_info *info =
        is_input ? vp_filter_input_info(job->filter, (int)argument->integer) : &job->filter->info;
    bound->buffer = view.data;
    bound->type = view.type;
    bound->box.components = view.components;
    for (int axis = 0; axis < 4; axis++) {
        bound->box.first[axis] = region.index[axis];
        bound->box.size[axis] = region.size[axis];
        bound->box.whole[axis] = info->size[axis];
        bound->box.stride[axis] = view.stride_bytes[axis] / (ptrdiff_t)vp_type_size(view.type);
        bound->box.base -= view.region.index[axis] * bound->box.stride[axis];
    }
    return bound->dimensions ? vp_bind_image(job, (int)argument->integer, bound) : VP_OK;
}

static vp_status bind_scalar(const vp_c_type *type, const vp_argument *argument, vp_bound *bound)
{
    const vp_rows *rows = &vp_rows_baseline;
    bool whole = argument->kind == VP_ARGUMENT_INTEGER;
    vp_type given = whole ? VP_I64 : VP_F64;
    const void *value = whole ? (const void *)&argument->integer : &argument->number;
    rows->convert[type->sample][given](&bound->scalar, value, 1);
    bound->value = &bound->scalar;
    bound->bytes = vp_type_size(type->sample);
    double back = 0, wanted = whole ? (double)argument->integer : argument->number;
    rows->convert[VP_F64][type->sample](&back, &bound->scalar, 1);
    if (type->sample >= VP_F16 || back == wanted) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "'%s' is %s %s, which cannot hold %s", argument->name,
                   *type->name == 'i' ? "an" : "a", type->name, vp_number_text(wanted).text);
}

static vp_status bind_data(vp_job *job, const vp_c_parameter *parameter,
                           const vp_argument *argument, vp_bound *bound)
{
    /* A struct with a member of unknown type has only been measured in part. */
    size_t each = parameter->type.form == VP_C_OTHER ? 0 : (size_t)parameter->type.bytes;
    size_t bytes = (size_t)argument->integer;
    if (!argument->pointer && bytes > 0)
        return vp_fail(VP_ERR_ARGUMENT, "the data for '%s' is NULL", argument->name);
    if (each > 0 && (parameter->is_pointer ? bytes % each != 0 : bytes != each))
        return vp_fail(VP_ERR_ARGUMENT, "'%s' is given %zu bytes, but its type %s takes %zu",
                       argument->name, bytes, parameter->type.name, each);
    bound->bytes = bytes;
    if (!parameter->is_pointer) {
        bound->value = argument->pointer;
        return VP_OK;
    }
    vp_scratch *copy = NULL;
    vp_status status = vp_scratch_new(job, bytes, &copy);
    bound->buffer = (vp_gpu_buffer *)copy;
    return status != VP_OK ? status : vp_scratch_write(job, copy, 0, argument->pointer, bytes);
}

/* The kinds of argument that a parameter takes, as bits, and in words. */
static unsigned kinds_for(const vp_c_parameter *parameter, int *dimensions, const char **words)
{
    static const char *const inputs[] = {"VP_INPUT", "VP_INPUT_1D", "VP_INPUT_2D", "VP_INPUT_3D"};
    for (int i = 0; i < 4 && parameter->is_macro; i++) {
        if (strcmp(parameter->type.name, inputs[i]) != 0) continue;
        *dimensions = i;
        *words = "VP_BIND_INPUT";
        return 1U << VP_ARGUMENT_INPUT;
    }
    static const struct {
        unsigned kinds;
        const char *words;
    } rules[] = {
        {1U << VP_ARGUMENT_OUTPUT, "VP_BIND_OUTPUT"},
        {0, "nothing: write its type out, without a macro"},
        {1U << VP_ARGUMENT_LOCAL, "VP_BIND_LOCAL"},
        {1U << VP_ARGUMENT_SCRATCH | 1U << VP_ARGUMENT_DATA, "VP_BIND_DATA or VP_BIND_SCRATCH"},
        {1U << VP_ARGUMENT_SCRATCH, "VP_BIND_SCRATCH"},
        {1U << VP_ARGUMENT_NUMBER | 1U << VP_ARGUMENT_INTEGER | 1U << VP_ARGUMENT_DATA,
         "VP_BIND_NUMBER or VP_BIND_INTEGER"},
        {1U << VP_ARGUMENT_DATA, "VP_BIND_DATA"},
    };
    const bool applies[] = {parameter->is_macro && strcmp(parameter->type.name, "VP_OUTPUT") == 0,
                            parameter->is_macro,
                            parameter->is_local,
                            parameter->is_pointer && parameter->is_const,
                            parameter->is_pointer,
                            parameter->type.form == VP_C_SCALAR,
                            true};
    size_t rule = 0;
    while (!applies[rule]) rule++;
    *words = rules[rule].words;
    return rules[rule].kinds;
}

static vp_status bind(vp_job *job, const vp_c_parameter *declared, const vp_argument *argument,
                      vp_bound *bound)
{
    vp_c_parameter parameter = *declared;
    if (strcmp(parameter.type.name, "vp_real") == 0) {
        vp_type work = vp_filter_real_type(job->filter);
        parameter.type = (vp_c_type){"vp_real", VP_C_SCALAR, work, 1, (int)vp_type_size(work)};
    }
    const char *words = NULL;
    unsigned kinds = kinds_for(&parameter, &bound->dimensions, &words);
    if (argument->kind > VP_ARGUMENT_LOCAL || !(kinds >> argument->kind & 1))
        return vp_fail(VP_ERR_ARGUMENT, "'%s' is declared as %s%s, which takes %s", parameter.name,
                       parameter.type.name, parameter.is_pointer ? " *" : "", words);
    switch (argument->kind) {
    case VP_ARGUMENT_INPUT:
    case VP_ARGUMENT_OUTPUT: return bind_pixels(job, argument, bound);
    case VP_ARGUMENT_DATA: return bind_data(job, &parameter, argument, bound);
    case VP_ARGUMENT_SCRATCH:
        bound->buffer = (vp_gpu_buffer *)argument->pointer;
        return bound->buffer ? VP_OK
                             : vp_fail(VP_ERR_ARGUMENT, "the scratch memory for '%s' is NULL",
                                       parameter.name);
    case VP_ARGUMENT_LOCAL: bound->bytes = (size_t)argument->integer; return VP_OK;
    default: return bind_scalar(&parameter.type, argument, bound);
    }
}

/* Arguments usually come in the parameters' order, so the search starts at `likely`. */
static int find_parameter(const vp_c_function *kernel, const char *name, int likely)
{
    for (int i = 0; i < kernel->count; i++)
        if (strcmp(kernel->parameters[(likely + i) % kernel->count].name, name) == 0)
            return (likely + i) % kernel->count;
    return -1;
}

/* Finds each parameter's argument, or leaves it NULL. */
static vp_status match(const vp_c_function *kernel, const vp_argument *arguments,
                       const vp_argument *matched[])
{
    vp_spelling stray = {0};
    int place = -1;
    for (const vp_argument *argument = arguments; argument->kind; argument++) {
        if (!argument->name) return vp_fail(VP_ERR_ARGUMENT, "an argument has no name");
        place = find_parameter(kernel, argument->name, place + 1);
        if (place >= 0 && matched[place])
            return vp_fail(VP_ERR_ARGUMENT, "'%s' is given twice", argument->name);
        if (place >= 0) matched[place] = argument;
        if (place < 0 && !stray.word) stray.word = argument->name;
    }
    if (!stray.word) return VP_OK;
    for (int i = 0; i < kernel->count; i++)
        if (!matched[i]) vp_spelling_offer(&stray, kernel->parameters[i].name);
    if (vp_spelling_is_near(&stray))
        return vp_fail(VP_ERR_ARGUMENT, "it has no parameter '%s'; did you mean '%s'?", stray.word,
                       stray.nearest);
    return vp_fail(VP_ERR_ARGUMENT, "it has no parameter '%s'", stray.word);
}

vp_status vp_bind(vp_job *job, const vp_c_function *kernel, const vp_argument *arguments,
                  vp_bound bound[])
{
    const vp_argument *matched[VP_MOST_PARAMETERS] = {0};
    vp_status status = match(kernel, arguments, matched);
    for (int i = 0; i < kernel->count && status == VP_OK; i++)
        status = matched[i]
                     ? bind(job, &kernel->parameters[i], matched[i], &bound[i])
                     : vp_fail(VP_ERR_ARGUMENT, "no argument is given for its parameter %d, '%s'",
                               i + 1, kernel->parameters[i].name);
    return status;
}

void vp_unbind(vp_gpu *gpu, vp_bound *bound)
{
    if (bound->image.memory) clReleaseMemObject(bound->image.memory);
    if (bound->image_bytes) vp_pool_refund(&gpu->base.pool, bound->image_bytes);
}
