/* The texts in OpenCL C that a context has seen. */
#include "Core/source.h"

#include "Core/context.h"
#include "Core/error.h"

#include <stdlib.h>
#include <string.h>

static vp_status add_source(vp_context *context, const char *text, size_t length, vp_source **added)
{
    vp_source *source = calloc(1, sizeof *source);
    if (!source) return vp_fail_memory();
    *source = (vp_source){.text = strdup(text), .length = length};
    vp_status status = source->text ? vp_source_scan(source) : vp_fail_memory();
    if (status != VP_OK) {
        vp_sources_free(source);
        return status;
    }
    source->next = context->sources;
    *added = context->sources = source;
    return VP_OK;
}

/* The caller holds the context's lock. */
static vp_status find_source(vp_context *context, const char *text, vp_source **source)
{
    if (!text) {
        vp_fail(VP_ERR_ARGUMENT, "the source text is NULL");
        return VP_ERR_ARGUMENT;
    }
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3; /* a byte-order mark */
    size_t length = strlen(text);
    *source = context->sources;
    while (*source && ((*source)->length != length || memcmp((*source)->text, text, length) != 0))
        *source = (*source)->next;
    return *source ? VP_OK : add_source(context, text, length, source);
}

vp_status vp_context_source(vp_context *context, const char *text, const vp_source **source)
{
    vp_source *found = NULL;
    pthread_mutex_lock(&context->lock);
    vp_status status = find_source(context, text, &found);
    pthread_mutex_unlock(&context->lock);
    *source = found;
    return status;
}

vp_status vp_context_kernel(vp_context *context, const vp_engine_kernel *kernel,
                            const vp_c_function **function)
{
    pthread_mutex_lock(&context->lock);
    vp_source *source = context->sources;
    while (source && (kernel->is_text ? source->text : source->address) != kernel->source)
        source = source->next;
    vp_status status = source ? VP_OK : find_source(context, kernel->source, &source);
    if (source && !kernel->is_text) source->address = kernel->source;
    pthread_mutex_unlock(&context->lock);
    *function = NULL;
    for (size_t i = 0; source && i < source->function_count; i++)
        if (source->functions[i].code.source &&
            strcmp(source->functions[i].name, kernel->name) == 0)
            *function = &source->functions[i];
    return status;
}

void vp_sources_free(vp_source *sources)
{
    while (sources) {
        vp_source *next = sources->next;
        free(sources->text);
        free(sources->functions);
        free(sources->names.text);
        free(sources->macros.text);
        free(sources);
        sources = next;
    }
}

static void undefine(const char *names, vp_string *out)
{
    for (const char *name = names, *end; (end = strchr(name, ' ')); name = end + 1)
        vp_string_add(out, "#undef %.*s\n", (int)(end - name), name);
}

void vp_source_write(const vp_source *source, const char *file, const char *suffix, vp_string *out)
{
    const char *names = source->names.text && *suffix ? source->names.text : "";
    for (const char *name = names, *end; (end = strchr(name, ' ')); name = end + 1)
        vp_string_add(out, "#define %.*s %.*s%s\n", (int)(end - name), name, (int)(end - name),
                      name, suffix);
    if (file) vp_string_add(out, "#line 1 \"%s\"\n", file);
    vp_string_add(out, "%s\n\n", source->text);
    undefine(names, out);
    undefine(source->macros.text ? source->macros.text : "", out);
}

const char *vp_c_name(vp_type type)
{
    static const char *const names[] = {
        [VP_U8] = "uchar", [VP_I8] = "char",   [VP_U16] = "ushort", [VP_I16] = "short",
        [VP_U32] = "uint", [VP_I32] = "int",   [VP_U64] = "ulong",  [VP_I64] = "long",
        [VP_F16] = "half", [VP_F32] = "float", [VP_F64] = "double"};
    return names[type];
}
