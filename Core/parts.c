/* Filters that are made of others. The parts join a plan as ordinary steps, and the last of them
 * is the whole's producer. */
#include "Core/builtin.h"
#include "Core/pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void vp_filter_free_parts(vp_filter *filter)
{
    if (filter->last_part) filter->executions += vp_filter_counter(filter->last_part, "executions");
    filter->last_part = NULL;
    while (filter->newest_part) {
        vp_filter *part = filter->newest_part;
        filter->newest_part = part->older_part;
        filter->tiles += vp_filter_counter(part, "tiles");
        filter->nanoseconds += vp_filter_counter(part, "nanoseconds");
        vp_filter_free(part);
    }
}

static vp_filter *in_final_type(vp_filter *filter, vp_filter *last)
{
    if (!last) return NULL;
    if (vp_filter_passes_on(filter)) {
        if (last->whole == filter && vp_filter_passes_on(last)) return last;
        vp_fail(VP_ERR_ARGUMENT, "its last part must be a writer or a measuring step, as it is");
        return NULL;
    }
    vp_type own = vp_filter_cast_type(last);
    if (last->whole != filter || vp_filter_passes_on(last) || (own && own != filter->info.type))
        last = vp_builtin_after(last, "cast");
    vp_set(last, "type", vp_type_name(filter->info.type));
    return last;
}

/* Such a part would fail every later update too, so the whole has to be expanded again. */
static bool has_part_that_lacked_memory(const vp_filter *filter)
{
    for (const vp_filter *part = filter->newest_part; part; part = part->older_part) {
        if (part->lost_fault) return true;
        for (const vp_fault *fault = part->faults; fault; fault = fault->next)
            if (fault->status == VP_ERR_MEMORY) return true;
    }
    return false;
}

vp_status vp_filter_expand(vp_filter *filter)
{
    vp_pipeline *pipeline = filter->pipeline;
    vp_filter_free_parts(filter);
    const unsigned failures = vp_failure_count();
    pipeline->expanding = filter;
    vp_filter *last = filter->descriptor->expand(filter, &filter->outline);
    bool declines = last == filter && filter->descriptor->generate;
    if (!declines) filter->last_part = in_final_type(filter, last);
    pipeline->expanding = NULL;
    if (filter->has_meddled) {
        filter->has_meddled = false;
        return vp_fail(VP_ERR_ARGUMENT, "its expand hook may change only its own parts");
    }
    if (has_part_that_lacked_memory(filter)) return vp_fail_memory();
    if (filter->last_part) vp_filter_drop_result(filter);
    if (declines || filter->last_part) return VP_OK;
    return vp_failure_count() != failures
               ? vp_last_status()
               : vp_fail(VP_ERR_ARGUMENT, "its expand hook returned NULL");
}

vp_filter *vp_filter_input(const vp_filter *filter, int input)
{
    return filter && input >= 0 && input < filter->input_count ? filter->inputs[input].source
                                                               : NULL;
}

vp_pipeline *vp_filter_pipeline(const vp_filter *filter)
{
    return filter ? filter->pipeline : NULL;
}

const vp_filter *vp_filter_whole(const vp_filter *part)
{
    return part ? part->whole : NULL;
}

vp_filter *vp_part_new(vp_filter *whole, const vp_filter_class *descriptor, vp_filter *input)
{
    if (!whole || whole != whole->pipeline->expanding) {
        vp_fail(VP_ERR_ARGUMENT, "only a filter's expand hook can give it parts");
        return NULL;
    }
    if (vp_filter_class_check(descriptor) != VP_OK) return NULL;
    bool is_source = descriptor->flags & VP_FILTER_SOURCE;
    vp_filter *part = input || is_source ? vp_pipeline_add(whole->pipeline, descriptor) : NULL;
    if (!is_source) vp_set_input(part, "input", input);
    return part;
}

static void inherit_inputs(vp_filter *part, const char *name, const vp_input_port *port)
{
    const vp_filter *whole = part->whole;
    size_t count = vp_port_is_list(port) ? (size_t)(whole->inputs + whole->input_count - port) : 1;
    vp_filter **sources = calloc(count, sizeof(vp_filter *));
    if (!sources) vp_fail_memory();
    for (size_t i = 0; sources && i < count; i++) sources[i] = port[i].source;
    vp_set_inputs(part, name, sources, count);
    free(sources);
}

vp_filter *vp_part_inherit(vp_filter *part, const char *names)
{
    while (part && names && *(names += strspn(names, " "))) {
        char name[64];
        int length = (int)strcspn(names, " ");
        snprintf(name, sizeof name, "%.*s", length, names);
        names += length;
        if (!part->whole || (vp_filter_class_find(part->whole->descriptor, name) < 0)) {
            vp_fail(VP_ERR_ARGUMENT, "a part cannot inherit '%s', which its whole does not have",
                    name);
            return NULL;
        }
        if (!vp_has(part->whole, name)) continue;
        const vp_input_port *port = vp_filter_port(part->whole, name);
        if (port)
            inherit_inputs(part, name, port);
        else if (part->whole->transform_source &&
                 strcmp(vp_filter_class_transform(part->whole->descriptor)->name, name) == 0)
            vp_set_input(part, name, part->whole->transform_source);
        else
            vp_set(part, name, vp_get_text(part->whole, name));
    }
    return part;
}

vp_filter *vp_part_real(vp_filter *part)
{
    if (part && part->whole) vp_set(part, "type", vp_type_name(vp_filter_real_type(part->whole)));
    return part;
}

vp_filter *vp_part_publish(vp_filter *part)
{
    if (!part || !part->whole) return part;
    for (const vp_filter *other = part->whole->newest_part; other; other = other->older_part) {
        if (other == part || !other->shares_numbers) continue;
        vp_fail(VP_ERR_ARGUMENT, "only one part can publish its measurements");
        return NULL;
    }
    part->shares_numbers = true;
    return part;
}
