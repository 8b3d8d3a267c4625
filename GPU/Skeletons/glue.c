/* Puts a skeleton's program together, and launches its kernels. */
#include "GPU/Skeletons/skeleton.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Two texts may use the same names, so all but the first get a suffix. */
static vp_short_text suffix_of(const vp_glue *glue, const vp_user_function *function)
{
    int place = 0;
    while (place < glue->function_count && glue->functions[place]->source != function->source)
        place++;
    return place ? (vp_short_text){{'_', 'f', (char)('0' + place)}} : (vp_short_text){""};
}

static vp_long_text name_of(const vp_glue *glue, const vp_user_function *of, const vp_c_type *type)
{
    vp_long_text name;
    if (type->form == VP_C_STRUCT)
        snprintf(name.text, sizeof name.text, "%s%s", type->name, suffix_of(glue, of).text);
    else
        snprintf(name.text, sizeof name.text, "%s%.0d", vp_c_name(type->sample),
                 type->count > 1 ? type->count : 0);
    return name;
}

/* The job's filter has each of `owner`'s images at a port of its own. */
static vp_scratch *container(vp_glue *glue, const vp_filter *owner, const char *name)
{
    const vp_filter *filter = glue->job->filter;
    int given = 1, port = 1;
    while (strcmp(owner->inputs[given].parameter->name, name) != 0) given++;
    if (owner == filter) port = given;
    while (!vp_port_has_own_grid(&filter->inputs[port]) ||
           filter->inputs[port].source != owner->inputs[given].source)
        port++;
    vp_view view = {0};
    if (glue->status == VP_OK)
        glue->status = vp_job_read(glue->job, port, glue->job->device, &view, &(vp_region){0});
    return vp_view_scratch(&view);
}

static void add_extra(vp_glue *glue, const vp_filter *owner, const vp_user_function *function,
                      const vp_c_parameter *parameter)
{
    if (glue->count == VP_MOST_PARAMETERS) return;
    char *name = glue->names[glue->count];
    snprintf(name, sizeof *glue->names, "vp_x%d", glue->count % VP_MOST_PARAMETERS);
    vp_long_text type = name_of(glue, function, &parameter->type);
    if (parameter->is_pointer) {
        glue->extras[glue->count++] =
            (vp_argument)VP_BIND_SCRATCH(name, container(glue, owner, parameter->name));
        vp_string_add(&glue->parameters, ", __global const uchar *%s", name);
        vp_string_add(&glue->text, ", (__global const %s *)%s", type.text, name);
    } else {
        glue->extras[glue->count++] =
            (vp_argument)VP_BIND_NUMBER(name, vp_get_number(owner, parameter->name));
        vp_string_add(&glue->parameters, ", %s %s", type.text, name);
        vp_string_add(&glue->text, ", %s", name);
    }
}

/* Attributes and the preprocessor can give a type another layout than its declaration shows. */
static void check_layout(vp_glue *glue, const vp_user_function *function, const vp_c_type *type,
                         int place)
{
    if (type->form < VP_C_SCALAR || strcmp(type->name, "bool") == 0) return;
    const char *names = function->source->names.text,
               *word = strrchr(type->name, ' ') ? strrchr(type->name, ' ') + 1 : type->name;
    bool is_own = false;
    for (const char *at = names; at && (at = strstr(at, word)); at++)
        is_own |= (at == names || at[-1] == ' ') && at[strlen(word)] == ' ';
    if (is_own)
        vp_string_add(&glue->text,
                      "typedef char write_%s_without_attributes_or_conditions_%d_%d[sizeof(%s%s) "
                      "== %d ? 1 : -1];\n",
                      word, glue->function_count, place, type->name, suffix_of(glue, function).text,
                      type->bytes);
}

void vp_glue_function(vp_glue *glue, const char *macro, const vp_filter *owner, int index)
{
    const vp_user_function *function = vp_function_of(owner, index);
    vp_short_text suffix = suffix_of(glue, function);
    bool written = false;
    for (int i = 0; i < glue->function_count; i++)
        written |= glue->functions[i]->source == function->source;
    glue->functions[glue->function_count++] = function;
    if (!written) vp_source_write(function->source, "source", suffix.text, &glue->text);
    for (int i = 0; i <= function->is->count; i++)
        check_layout(glue, function,
                     i < function->is->count ? vp_element_of(function, i) : &function->is->result,
                     i);
    const char *elements = function->elements == 1 ? "vp_1" : "vp_1, vp_2";
    vp_string_add(&glue->text, "#line 1 \"skeleton\"\n#define %s(%s) %s%s(%s", macro, elements,
                  function->is->name, suffix.text, elements);
    for (int i = function->elements; i < function->is->count; i++)
        add_extra(glue, owner, function, &function->is->parameters[i]);
    vp_string_add(&glue->text, ")\n");
}

void vp_glue_type(vp_glue *glue, const char *macro, const vp_user_function *of,
                  const vp_c_type *type)
{
    vp_string_add(&glue->text, "#define %s %s\n", macro, name_of(glue, of, type).text);
}

/* By the rule of `cast`. */
static void add_conversion(vp_glue *glue, const vp_c_type *to, vp_type from)
{
    if (to->sample != from)
        vp_string_add(&glue->text, "convert_%s%s", name_of(glue, NULL, to).text,
                      to->sample < VP_F16 ? "_sat_rte" : "");
}

void vp_glue_load(vp_glue *glue, const char *macro, const vp_user_function *of,
                  const vp_c_type *type, vp_type sample)
{
    vp_string *text = &glue->text;
    vp_c_type stored = *type;
    vp_string_add(text, "#define %s(vp_p, vp_i) ", macro);
    if (type->form != VP_C_STRUCT) {
        stored.sample = sample;
        add_conversion(glue, type, sample == VP_F16 ? VP_F32 : sample);
    }
    if (type->form != VP_C_STRUCT && (sample == VP_F16 || type->count == 3))
        vp_string_add(text, "(vload%s%.0d(vp_i, (__global const %s *)(vp_p)))\n",
                      sample == VP_F16 ? "_half" : "", type->count > 1 ? type->count : 0,
                      vp_c_name(sample));
    else
        vp_string_add(text, "(((__global const %s *)(vp_p))[vp_i])\n",
                      name_of(glue, of, &stored).text);
}

void vp_glue_store(vp_glue *glue, const char *macro, const vp_user_function *of,
                   const vp_c_type *type)
{
    vp_string_add(&glue->text, "#define %s(vp_p, vp_i, vp_v) ", macro);
    if (type->form == VP_C_VECTOR && type->count == 3)
        vp_string_add(&glue->text, "vstore3(vp_v, vp_i, (__global %s *)(vp_p))\n",
                      vp_c_name(type->sample));
    else
        vp_string_add(&glue->text, "(((__global %s *)(vp_p))[vp_i] = (vp_v))\n",
                      name_of(glue, of, type).text);
}

void vp_glue_convert(vp_glue *glue, const char *macro, const vp_user_function *to_of,
                     const vp_c_type *to, const vp_user_function *from_of, const vp_c_type *from)
{
    vp_long_text result = name_of(glue, to_of, to), given = name_of(glue, from_of, from);
    vp_string_add(&glue->text, "VP_INLINE %s %s(%s vp_v) { ", result.text, macro, given.text);
    if (to->form == VP_C_STRUCT) {
        vp_string_add(&glue->text,
                      "union { %s vp_a; %s vp_b; } vp_u; vp_u.vp_a = vp_v; return vp_u.vp_b; }\n",
                      given.text, result.text);
        return;
    }
    vp_string_add(&glue->text, "return ");
    add_conversion(glue, to, from->sample);
    vp_string_add(&glue->text, "(vp_v); }\n");
}

void vp_glue_template(vp_glue *glue, const char *text)
{
    static const char mark[] = "VP_EXTRAS";
    for (const char *found; (found = strstr(text, mark)); text = found + strlen(mark)) {
        const char *comma = found;
        while (*comma != ',') comma--;
        vp_string_add(&glue->text, "%.*s%s", (int)(comma - text), text,
                      glue->parameters.text ? glue->parameters.text : "");
    }
    vp_string_add(&glue->text, "%s", text);
}

vp_status vp_glue_launch(vp_glue *glue, const char *kernel, const vp_argument arguments[],
                         const int64_t items[3], int rows)
{
    if (glue->status != VP_OK) return glue->status;
    if (glue->text.failed || glue->parameters.failed) return vp_fail_memory();
    vp_argument all[2 * VP_MOST_PARAMETERS + 1];
    int count = 0;
    for (; arguments[count].kind; count++) all[count] = arguments[count];
    memcpy(all + count, glue->extras, (size_t)glue->count * sizeof *all);
    all[count + glue->count] = (vp_argument){0};
    return vp_run_source(glue->job, &glue->source,
                         &(vp_opencl_launch){VP_OPENCL_LAUNCH(glue->text.text),
                                             kernel,
                                             all,
                                             {(size_t)items[0], (size_t)items[1], (size_t)items[2]},
                                             {(size_t)(VP_GROUP / rows), (size_t)rows},
                                             glue->contracts});
}

vp_status vp_glue_end(vp_glue *glue, vp_status status)
{
    free(glue->text.text);
    free(glue->parameters.text);
    return status;
}

vp_walk vp_walk_of(const vp_view *view, const vp_region *region)
{
    if (!view || !view->data) return (vp_walk){0};
    const ptrdiff_t *stride = view->stride_bytes;
    return (vp_walk){{vp_region_offset(&view->region, region->index) * stride[0], stride[1],
                      stride[2], stride[3]}};
}
