/* The filters that a context knows: the built-in ones, and those that were added to it. */
#include "Core/builtin.h"
#include "Core/context.h"
#include "Core/error.h"
#include "Core/parameter.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>

const vp_filter_class *vp_builtin_find(const char *name)
{
    for (size_t i = 0; vp_builtin_families[i]; i++)
        for (const vp_filter_class *const *own = vp_builtin_families[i]; *own; own++)
            if (strcmp((*own)->name, name) == 0) return *own;
    return NULL;
}

const vp_filter_class *vp_context_find_added(vp_context *context, const char *name)
{
    context = vp_context_resolve(context);
    if (!context) return NULL;
    const vp_filter_class *found = NULL;
    pthread_mutex_lock(&context->lock);
    for (size_t i = 0; i < context->added_count; i++)
        if (strcmp(context->added[i]->name, name) == 0) found = context->added[i];
    pthread_mutex_unlock(&context->lock);
    return found;
}

const vp_filter_class *vp_context_filter(vp_context *context, size_t index)
{
    for (size_t i = 0; vp_builtin_families[i]; i++) {
        for (const vp_filter_class *const *own = vp_builtin_families[i]; *own; own++) {
            if (index-- > 0) continue;
            const vp_filter_class *added = vp_context_find_added(context, (*own)->name);
            return added ? added : *own;
        }
    }
    context = vp_context_resolve(context);
    if (!context) return NULL;
    const vp_filter_class *found = NULL;
    pthread_mutex_lock(&context->lock);
    for (size_t i = 0; i < context->added_count && !found; i++)
        if (!vp_builtin_find(context->added[i]->name) && index-- == 0) found = context->added[i];
    pthread_mutex_unlock(&context->lock);
    return found;
}

/* Whether a list such as "ConstantPad, WrapPad" has the name, with or without ITK's ending. */
static bool has_itk_name(const char *list, const char *name)
{
    for (size_t length; list && *list; list += length + strspn(list + length, ", ")) {
        length = strcspn(list, ", ");
        if (strncmp(list, name, length) == 0 &&
            (!name[length] || strcmp(name + length, "ImageFilter") == 0))
            return true;
    }
    return false;
}

const vp_filter_class *vp_context_find_filter(vp_context *context, const char *name)
{
    vp_spelling spelling = {.word = name ? name : ""};
    const vp_filter_class *known = vp_context_find_added(context, spelling.word);
    if (known || (known = vp_builtin_find(spelling.word))) return known;
    for (size_t i = 0; (known = vp_context_filter(context, i)); i++) {
        vp_spelling_offer(&spelling, known->name);
        if (!has_itk_name(known->itk_name, spelling.word)) continue;
        vp_fail(VP_ERR_ARGUMENT, "there is no filter '%s'; ITK's filter of that name is '%s' here",
                spelling.word, known->name);
        return NULL;
    }
    if (vp_spelling_is_near(&spelling))
        vp_fail(VP_ERR_ARGUMENT, "there is no filter '%s'; did you mean '%s'?", spelling.word,
                spelling.nearest);
    else
        vp_fail(VP_ERR_ARGUMENT, "there is no filter '%s'; `voxpipe filters` lists them",
                spelling.word);
    return NULL;
}

vp_status vp_context_add_filter(vp_context *context, const vp_filter_class *descriptor)
{
    context = vp_context_resolve(context);
    if (!context) return VP_ERR_MEMORY;
    vp_status status = vp_filter_class_check(descriptor);
    if (status != VP_OK) return status;
    const vp_filter_class *known = vp_context_find_added(context, descriptor->name);
    if (descriptor == known || descriptor == vp_builtin_find(descriptor->name)) return VP_OK;
    if (known) return vp_fail(VP_ERR_ARGUMENT, "there is a filter '%s' already", known->name);
    pthread_mutex_lock(&context->lock);
    const vp_filter_class **grown =
        realloc(context->added, (context->added_count + 1) * sizeof(vp_filter_class *));
    if (grown) {
        context->added = grown;
        grown[context->added_count++] = descriptor;
    }
    pthread_mutex_unlock(&context->lock);
    return grown ? VP_OK : vp_fail_memory();
}
