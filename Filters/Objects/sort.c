/* Sorts a list of objects, a digit at a time from the lowest. */
#include "Filters/Objects/inventory.h"

#include "Core/error.h"
#include "Core/pipeline.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(vp_listed *to, const vp_listed *from, size_t count, int shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++) starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++) to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

static vp_status sort_by_key(const vp_filter *filter, vp_listed *list, vp_listed *spare,
                             size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++) differing |= list[i].key ^ list[0].key;
    vp_listed *from = list, *to = spare;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((differing >> shift) % DIGITS == 0) continue;
        if (vp_pipeline_cancelled(filter->pipeline)) return vp_fail_cancelled();
        sort_by_digit(to, from, count, shift);
        from = to;
        to = from == list ? spare : list;
    }
    if (from != list) memcpy(list, from, count * sizeof *list);
    return VP_OK;
}

vp_status vp_sort_objects(const vp_filter *filter, vp_listed *list, size_t count)
{
    vp_listed *spare = malloc((count + 1) * sizeof *spare);
    if (!spare) return vp_fail_memory();
    vp_status status = sort_by_key(filter, list, spare, count);
    if (status == VP_OK && vp_filter_input_info(filter, 0)->size[3] > 1) {
        for (size_t i = 0; i < count; i++) list[i].key = list[i].object->time;
        status = sort_by_key(filter, list, spare, count);
    }
    free(spare);
    return status;
}
