/* References for maxima and watershed, which search from pixel to pixel. */
#include "Testing/Harness/reference.h"

#include <stdlib.h>
#include <string.h>

/* Lists a sample's neighbours along the axes with a reach, in the order that breaks ties. */
static int neighbours(const vp_info *grid, size_t index, const int64_t reach[3], bool full,
                      size_t found[26])
{
    int64_t at[4], to[4];
    int component = sample_place(grid, index, at), counts[4] = {0}, count = 0;
    size_t by_moves[4][12];
    for (int place = 0; place < 27; place++) {
        const int step[4] = {place % 3 - 1, place / 3 % 3 - 1, place / 9 - 1};
        int moves = abs(step[0]) + abs(step[1]) + abs(step[2]);
        bool exists = moves == 1 || (full && moves > 1);
        for (int axis = 0; axis < 4 && exists; axis++) {
            to[axis] = at[axis] + step[axis];
            exists = to[axis] >= 0 && to[axis] < grid->size[axis] && (!step[axis] || reach[axis]);
        }
        if (exists) by_moves[moves][counts[moves]++] = sample_index(grid, to) + (size_t)component;
    }
    for (int moves = 1; moves <= 3; moves++)
        for (int k = 0; k < counts[moves]; k++) found[count++] = by_moves[moves][k];
    return count;
}

/* Which component and time point a sample is in. */
static size_t volume_of(const vp_info *grid, size_t index)
{
    int64_t at[4];
    int component = sample_place(grid, index, at);
    return (size_t)(at[3] * grid->components + component);
}

/* Takes the input from `result`, and leaves zeros there. */
static wide *take_values(expectation *result)
{
    wide *values = result->values;
    result->values = allocate(result->count, sizeof *values);
    return values;
}

/* ---- maxima ---- */

typedef struct search {
    const vp_info *grid;
    wide *values, height; /* NaN outside the mask */
    int64_t radius[3];
    size_t *queue, *visits;
    bool *is_taken;
} search;

/* A difference is rounded as the input's own would be. */
static bool is_far_below(const search *own, wide value, wide peak)
{
    vp_type type = own->grid->type;
    if (value >= peak) return false;
    if (!is_floating(type)) return peak - value >= own->height;
    return (type == VP_F64 ? (double)peak - (double)value : (float)peak - (float)value) >=
           own->height;
}

/* The sample that stands for the plateau of `start`, or SIZE_MAX if that is no peak. */
static size_t mark_of(const search *own, size_t start)
{
    const wide peak = own->values[start];
    int64_t low[4], high[4], at[4];
    sample_place(own->grid, start, low);
    memcpy(high, low, sizeof low);
    size_t end = 0, near[26], best = SIZE_MAX;
    own->visits[own->queue[end++] = start] = start + 1;
    for (size_t next = 0; next < end; next++) {
        size_t here = own->queue[next];
        if (own->values[here] == peak) {
            own->is_taken[here] = true;
            sample_place(own->grid, here, at);
            for (int axis = 0; axis < 3; axis++) {
                if (at[axis] < low[axis]) low[axis] = at[axis];
                if (at[axis] > high[axis]) high[axis] = at[axis];
            }
        }
        for (int k = neighbours(own->grid, here, own->radius, true, near); k-- > 0;) {
            wide value = own->values[near[k]];
            if (value > peak) return SIZE_MAX;
            if (!isnan(value) && !is_far_below(own, value, peak) &&
                own->visits[near[k]] != start + 1)
                own->visits[own->queue[end++] = near[k]] = start + 1;
        }
    }
    double least = INFINITY;
    for (const size_t *here = own->queue; here < own->queue + end; here++) {
        if (own->values[*here] != peak) continue;
        double distance = 0;
        sample_place(own->grid, *here, at);
        for (int axis = 0; axis < 3; axis++)
            distance += pow((double)at[axis] - (double)(low[axis] + high[axis]) / 2, 2);
        if (distance < least || (distance == least && *here < best)) least = distance, best = *here;
    }
    return best;
}

static bool is_beaten(const search *own, const bool *marks, size_t mark)
{
    int64_t at[4], low[3], high[3];
    size_t component = (size_t)sample_place(own->grid, mark, at);
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = at[axis] > own->radius[axis] ? at[axis] - own->radius[axis] : 0;
        high[axis] = at[axis] + own->radius[axis];
        if (high[axis] >= own->grid->size[axis]) high[axis] = own->grid->size[axis] - 1;
    }
    for (at[2] = low[2]; at[2] <= high[2]; at[2]++)
        for (at[1] = low[1]; at[1] <= high[1]; at[1]++)
            for (at[0] = low[0]; at[0] <= high[0]; at[0]++) {
                size_t other = sample_index(own->grid, at) + component;
                if (own->values[other] > own->values[mark] ||
                    (own->values[other] == own->values[mark] && marks[other] && other < mark))
                    return true;
            }
    return false;
}

void expect_maxima(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    size_t count = result->count, volumes = (size_t)(grid->size[3] * grid->components);
    search own = {grid,
                  take_values(result),
                  setting_number(stage, "height", 0, 0),
                  .queue = allocate(count, sizeof(size_t)),
                  .visits = allocate(count, sizeof(size_t)),
                  .is_taken = allocate(count, 1)};
    for (int axis = 0; axis < 3; axis++) {
        own.radius[axis] = (int64_t)setting_pixels(stage, "radius", axis, true);
        if (!own.radius[axis])
            own.radius[axis] =
                setting_number(stage, "radius", axis, 1) > 0 || setting_is(stage, "radius", "0");
    }
    wide *minima = allocate(volumes, sizeof *minima);
    for (size_t i = 0; i < volumes; i++) minima[i] = INFINITY;
    for (size_t i = 0; i < count; i++) {
        wide *minimum = &minima[volume_of(grid, i)];
        if (own.values[i] < *minimum) *minimum = own.values[i];
        if (stage->second.samples && second_at(stage, i) == 0) own.values[i] = NAN;
    }
    bool *marks = allocate(count, sizeof *marks);
    double lower = setting_number(stage, "lower", 0, -INFINITY);
    for (size_t i = 0; i < count; i++) {
        if (own.is_taken[i] || !(own.values[i] >= lower) ||
            !is_far_below(&own, minima[volume_of(grid, i)], own.values[i]))
            continue;
        size_t mark = mark_of(&own, i);
        if (mark != SIZE_MAX) marks[mark] = true;
    }
    for (size_t i = 0; i < count; i++) result->values[i] = marks[i] && !is_beaten(&own, marks, i);
    void *arrays[] = {own.values, own.queue, own.visits, own.is_taken, minima, marks};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
}

/* ---- watershed ---- */

static const int64_t EVERY_AXIS[3] = {1, 1, 1};

/* Replaces the markers with the numbers of their pieces. */
static void number_pieces(const vp_info *grid, wide *labels, size_t count, bool full)
{
    size_t *stack = allocate(count, sizeof *stack), near[26];
    int *counts = allocate((size_t)(grid->size[3] * grid->components), sizeof *counts);
    for (size_t i = 0; i < count; i++) labels[i] = labels[i] != 0 ? -1 : 0;
    for (size_t i = 0; i < count; i++) {
        if (labels[i] >= 0) continue;
        size_t depth = 0;
        labels[stack[depth++] = i] = ++counts[volume_of(grid, i)];
        while (depth > 0)
            for (int k = neighbours(grid, stack[--depth], EVERY_AXIS, full, near); k-- > 0;)
                if (labels[near[k]] < 0) labels[stack[depth++] = near[k]] = labels[i];
    }
    free(stack);
    free(counts);
}

typedef struct arrival {
    wide level;
    size_t steps, index;
} arrival;

static bool is_earlier(const arrival *a, const arrival *b)
{
    return a->level < b->level || (a->level == b->level && a->steps < b->steps);
}

/* A binary heap, counted from 1. */
static void push(arrival *heap, size_t *size, arrival added)
{
    size_t at = ++*size;
    for (; at > 1 && is_earlier(&added, &heap[at / 2]); at /= 2) heap[at] = heap[at / 2];
    heap[at] = added;
}

static arrival pop(arrival *heap, size_t *size)
{
    arrival first = heap[1], moved = heap[(*size)--];
    size_t at = 1;
    for (size_t child; (child = 2 * at) <= *size; at = child) {
        child += child < *size && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &moved)) break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return first;
}

void expect_watershed(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    const vp_type type = stage->second.info.type;
    const bool full = setting_is(stage, "connectivity", "full");
    if (!stage->recipe.types.cast)
        result->info.type = type == VP_U64 || type == VP_I64 ? VP_U64 : VP_U32;
    size_t count = result->count, size = 0, near[26];
    wide *values = take_values(result), *labels = result->values, one = 0;
    bool is_mask = !setting_is(stage, "marker_kind", "labels") &&
                   (is_floating(type) || vp_type_size(type) < 4);
    for (size_t i = 0; i < count; i++) {
        labels[i] = second_at(stage, i);
        if (one == 0) one = labels[i];
        is_mask &= labels[i] == 0 || labels[i] == one;
    }
    if (is_mask) number_pieces(grid, labels, count, full);

    /* An arrival's index is one more than its sample's, so that 0 is for none. */
    arrival *arrivals = allocate(count, sizeof *arrivals),
            *heap = allocate(count + 1, sizeof *heap);
    bool inverts = setting_is(stage, "invert", "true"), masks = setting_is(stage, "mask", "@first");
    for (size_t i = 0; i < count; i++) {
        if (masks && values[i] == 0) values[i] = NAN;
        if (inverts) values[i] = -values[i];
        if (isnan(values[i])) labels[i] = 0;
        if (labels[i] != 0) push(heap, &size, arrivals[i] = (arrival){values[i], 0, i + 1});
    }
    while (size > 0) {
        arrival here = pop(heap, &size), first = here;
        for (int k = 0, all = neighbours(grid, here.index - 1, EVERY_AXIS, full, near); k < all;
             k++) {
            arrival *there = &arrivals[near[k]];
            if (there->index && is_earlier(there, &first)) first = *there;
            if (there->index || isnan(values[near[k]])) continue;
            *there = values[near[k]] > here.level
                         ? (arrival){values[near[k]], 0, near[k] + 1}
                         : (arrival){here.level, here.steps + 1, near[k] + 1};
            push(heap, &size, *there);
        }
        if (labels[here.index - 1] == 0) labels[here.index - 1] = labels[first.index - 1];
    }
    free(values);
    free(arrivals);
    free(heap);
}
