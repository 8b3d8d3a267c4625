/* Makes a skeleton's filter, with a parameter for each further one of its user's functions. */
#include "GPU/Skeletons/skeleton.h"

#include <stdlib.h>
#include <string.h>

static vp_parameter number_for(const vp_c_parameter *declared)
{
    vp_parameter parameter = {
        declared->name,        VP_PARAMETER_NUMBER, NULL,    "a parameter of the function",
        VP_PARAMETER_REQUIRED, -INFINITY,           INFINITY};
    if (declared->type.sample >= VP_F16) return parameter;
    parameter.kind = VP_PARAMETER_INTEGER;
    vp_element_range(&declared->type, &parameter.min, &parameter.max);
    return parameter;
}

static vp_status add_parameter(vp_skeleton *skeleton, int own, const vp_c_parameter *declared)
{
    bool is_container = declared->is_pointer && declared->is_const && declared->is_global &&
                        declared->type.form >= VP_C_SCALAR;
    if (!is_container && (declared->is_pointer || declared->type.form != VP_C_SCALAR))
        return vp_fail(
            VP_ERR_ARGUMENT,
            "the further parameter '%s' must be a scalar, or a __global const pointer for an image",
            declared->name);
    vp_parameter added = is_container
                             ? (vp_parameter){declared->name, VP_PARAMETER_INPUT, NULL,
                                              "an image that the function reads",
                                              VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID}
                             : number_for(declared);
    int count = 0;
    for (; skeleton->parameters[count].name; count++) {
        const vp_parameter *other = &skeleton->parameters[count];
        if (strcmp(other->name, added.name) != 0) continue;
        if (count >= own && other->kind == added.kind) return VP_OK;
        return vp_fail(VP_ERR_ARGUMENT, "the parameter name '%s' is taken; choose another",
                       added.name);
    }
    if (count == VP_MOST_SETTINGS)
        return vp_fail(VP_ERR_UNSUPPORTED, "its functions have too many parameters");
    skeleton->parameters[count] = added;
    return VP_OK;
}

static vp_status add_function(vp_context *context, vp_skeleton *skeleton, int own,
                              const vp_role *role)
{
    const vp_source *source = NULL;
    vp_status status = vp_context_source(context, role->source, &source);
    if (status != VP_OK) return status;
    if (source->function_count == 0)
        return vp_fail(VP_ERR_ARGUMENT, "the source must end with a function like %s { ... }",
                       role->shape);
    const vp_c_function *function = &source->functions[source->function_count - 1];
    if (function->count < role->elements || function->count > VP_MOST_PARAMETERS ||
        function->is_kernel || function->code.source)
        return vp_fail(VP_ERR_ARGUMENT, "the source's last function, '%s', must be like %s",
                       function->name, role->shape);
    skeleton->functions[skeleton->count++] = (vp_user_function){source, function, role->elements};
    for (int i = role->elements; i < function->count && status == VP_OK; i++)
        status = add_parameter(skeleton, own, &function->parameters[i]);
    return status;
}

static vp_status describe(vp_context *context, vp_skeleton *skeleton, const vp_filter_class *model,
                          const vp_role roles[], int count)
{
    int own = 0;
    for (; model->parameters && model->parameters[own].name; own++)
        skeleton->parameters[own] = model->parameters[own];
    skeleton->descriptor = *model;
    skeleton->descriptor.parameters = skeleton->parameters;
    skeleton->descriptor.summary = "A skeleton";
    skeleton->descriptor.flags |= VP_FILTER_OPENCL;
    skeleton->descriptor.output = VP_OUTPUT_SAME_TYPE;
    vp_status status = count > VP_MOST_FUNCTIONS
                           ? vp_fail(VP_ERR_UNSUPPORTED, "it has too many functions")
                           : VP_OK;
    for (int i = 0; i < count && status == VP_OK; i++)
        status = add_function(context, skeleton, own, &roles[i]);
    if (status != VP_OK) return vp_fail(status, "%s: %s", model->name, vp_last_error());
    /* The model's is for floating-point results, whose last bits follow the order of the terms. */
    if (!vp_element_is_real(&skeleton->functions[count - 1].is->result))
        skeleton->descriptor.tolerance = 0;
    return vp_filter_class_check(&skeleton->descriptor);
}

vp_filter *vp_skeleton_new(vp_pipeline *pipeline, const vp_filter_class *model,
                           const vp_role roles[], int count)
{
    if (!pipeline) return NULL;
    vp_skeleton *skeleton = calloc(1, sizeof *skeleton);
    vp_status status =
        skeleton ? describe(pipeline->context, skeleton, model, roles, count) : vp_fail_memory();
    vp_filter *filter = status == VP_OK ? vp_pipeline_add(pipeline, &skeleton->descriptor) : NULL;
    if (filter) {
        filter->owned = skeleton;
        return filter;
    }
    free(skeleton);
    vp_pipeline_lack_step(pipeline, vp_last_status());
    return NULL;
}

vp_filter *vp_skeleton_after(vp_filter *input, const vp_filter_class *model, const vp_role roles[],
                             int count)
{
    vp_filter *filter = input ? vp_skeleton_new(input->pipeline, model, roles, count) : NULL;
    vp_set_input(filter, "input", input);
    return filter;
}
