/* Reads, checks and sets the parameter `seeds`. */
#include "seeds.h"

#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/text.h"

#include <inttypes.h>
#include <stdlib.h>

static const char PICTURE_HINT[] = "; in a picture, give each seed as x,y,0";

static int in_memory_order(const void *first, const void *second)
{
    const int64_t *a = first, *b = second;
    for (int axis = 2; axis >= 0; axis--)
        if (a[axis] != b[axis]) return a[axis] < b[axis] ? -1 : 1;
    return 0;
}

static vp_status take_seed(const double xyz[3], const int64_t size[4], int64_t at[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (!(xyz[axis] >= 0 && xyz[axis] < (double)size[axis]))
            return vp_fail(VP_ERR_ARGUMENT,
                           "the seed %.15g,%.15g,%.15g is outside the image, which is %s%s", xyz[0],
                           xyz[1], xyz[2], vp_size_text(size).text,
                           size[2] == 1 && xyz[2] != 0 ? PICTURE_HINT : " (pixels count from 0)");
        at[axis] = (int64_t)xyz[axis];
    }
    return VP_OK;
}

vp_status vp_seeds_get(const vp_filter *filter, vp_seeds *seeds)
{
    *seeds = (vp_seeds){0};
    const int64_t *size = vp_filter_input_info(filter, 0)->size;
    size_t numbers = vp_get_numbers(filter, "seeds", NULL, 0), count = (numbers + 2) / 3;
    if (count == 0 || (numbers % 3 != 0 && !(numbers == 2 && size[2] == 1)))
        return vp_fail(VP_ERR_ARGUMENT,
                       "seeds has %zu number%s, but each seed takes three: x,y,z%s", numbers,
                       numbers == 1 ? "" : "s", size[2] == 1 ? PICTURE_HINT : "");
    double *values = calloc(count, 3 * sizeof *values);
    int64_t(*at)[3] = calloc(count, sizeof *at);
    if (!values || !at) {
        free(values);
        free(at);
        return vp_fail_memory();
    }
    vp_get_numbers(filter, "seeds", values, numbers);
    vp_status status = VP_OK;
    for (size_t i = 0; i < count && status == VP_OK; i++)
        status = take_seed(values + 3 * i, size, at[i]);
    free(values);
    if (status != VP_OK) {
        free(at);
        return status;
    }
    qsort(at, count, sizeof *at, in_memory_order);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (in_memory_order(at[i], at[kept - 1]) == 0) continue;
        for (int axis = 0; axis < 3; axis++) at[kept][axis] = at[i][axis];
        kept++;
    }
    *seeds = (vp_seeds){at, kept};
    return VP_OK;
}

void vp_seeds_set(vp_filter *filter, const int64_t *xyz, size_t count)
{
    vp_string text = {0};
    for (size_t i = 0; xyz && i < count; i++)
        vp_string_add(&text, "%s%" PRId64 ",%" PRId64 ",%" PRId64, i ? "," : "", xyz[3 * i],
                      xyz[3 * i + 1], xyz[3 * i + 2]);
    /* An empty list is refused, so one that was cut short is never taken for the whole. */
    vp_set(filter, "seeds", text.text && !text.failed ? text.text : "");
    free(text.text);
}
