/* Makes a selection network.
 *
 * The tile is halved again and again, and each half merges in the rows that all of its windows now
 * have in common. After each merge, values that are too low or too high to be the result are
 * forgotten. No comparison is made twice, so rows that are sorted for one half serve the other. */
#include "network.h"

#include "Core/checked.h"
#include "Core/error.h"

#include <stdlib.h>
#include <string.h>

typedef struct list {
    int count, values[VP_NETWORK_WINDOW];
} list;

/* Rows of the inputs or results: `from` up to `to` along y and z. */
typedef struct rows {
    int from[2], to[2];
} rows;

typedef struct builder {
    vp_network *network;
    const int *radius;
    int capacity;
    /* The comparisons that have a value as their `a` form a chain. */
    int *first_use, *next_use;
} builder;

static int row_count(rows box)
{
    return (int)(vp_most(0, box.to[0] - box.from[0]) * vp_most(0, box.to[1] - box.from[1]));
}

/* Returns the lesser value; the next is the greater. Counts on without room, for a second try. */
static int compare(builder *all, int a, int b)
{
    vp_network *network = all->network;
    if (network->count >= all->capacity) {
        network->count++;
        return 0;
    }
    int use = all->first_use[a];
    while (use > 0 && network->comparisons[use - 1].b != b) use = all->next_use[use - 1];
    if (use == 0) {
        network->comparisons[network->count] = (vp_comparison){a, b};
        all->next_use[network->count] = all->first_use[a];
        use = all->first_use[a] = ++network->count;
    }
    return network->inputs + 2 * (use - 1);
}

/* Batcher's odd-even merge of every `step`th value of two lists, from `first` on. Returns how many
 * there are. */
static int merge(builder *all, const list *a, const list *b, int first, int step, int *out)
{
    int count = 0;
    bool has_both = first < a->count && first < b->count;
    if (!has_both) {
        for (int i = first; i < a->count; i += step) out[count++] = a->values[i];
        for (int i = first; i < b->count; i += step) out[count++] = b->values[i];
        return count;
    }
    if (first + step >= a->count && first + step >= b->count) {
        out[0] = compare(all, a->values[first], b->values[first]);
        out[1] = out[0] + 1;
        return 2;
    }
    int even[VP_NETWORK_WINDOW] = {0}, odd[VP_NETWORK_WINDOW];
    int evens = merge(all, a, b, first, 2 * step, even);
    int odds = merge(all, a, b, first + step, 2 * step, odd);
    out[count++] = even[0];
    for (int i = 0; i < odds || i + 1 < evens; i++) {
        bool is_pair = i < odds && i + 1 < evens;
        int value = is_pair ? compare(all, odd[i], even[i + 1]) : i < odds ? odd[i] : even[i + 1];
        out[count++] = value;
        if (is_pair) out[count++] = value + 1;
    }
    return count;
}

static void sort_run(builder *all, int first, int count, list *out)
{
    if (count <= 1) {
        out->count = 1;
        out->values[0] = first;
        return;
    }
    list left, right;
    sort_run(all, first, count / 2, &left);
    sort_run(all, first + count / 2, count - count / 2, &right);
    out->count = merge(all, &left, &right, 0, 1, out->values);
}

static void sort_rows(builder *all, rows box, list *out)
{
    const int *extent = all->network->extent;
    if (row_count(box) <= 1) {
        sort_run(all, (box.from[1] * extent[1] + box.from[0]) * extent[0], extent[0], out);
        return;
    }
    /* Boxes are cut where others will be too: the rows that two results share begin at odd ones. */
    int axis = box.to[1] - box.from[1] > box.to[0] - box.from[0], cut = box.from[axis] + 1;
    for (int i = cut; i < box.to[axis]; i++)
        if (__builtin_ctz((unsigned)i + 1) > __builtin_ctz((unsigned)cut + 1)) cut = i;
    rows before = box, after = box;
    before.to[axis] = after.from[axis] = cut;
    list left, right;
    sort_rows(all, before, &left);
    sort_rows(all, after, &right);
    out->count = merge(all, &left, &right, 0, 1, out->values);
}

static rows common_rows(const builder *all, rows results)
{
    return (rows){
        {results.to[0] - 1, results.to[1] - 1},
        {results.from[0] + 2 * all->radius[1] + 1, results.from[1] + 2 * all->radius[2] + 1}};
}

/* `kept` holds the candidates among the rows `seen`, and the result has `rank` among those and the
 * rest of its window. */
static void narrow(builder *all, rows results, rows seen, const list *kept, int rank)
{
    rows common = common_rows(all, results), added = common;
    for (int axis = 0; axis < 2 && row_count(seen) > 0; axis++) {
        if (common.from[axis] < seen.from[axis]) added.to[axis] = seen.from[axis];
        if (common.to[axis] > seen.to[axis]) added.from[axis] = seen.to[axis];
    }
    list sorted = {0}, merged;
    if (row_count(added) > 0) sort_rows(all, added, &sorted);
    int count = merge(all, kept, &sorted, 0, 1, merged.values);
    int window_rows = (2 * all->radius[1] + 1) * (2 * all->radius[2] + 1);
    int unseen = (window_rows - row_count(common)) * all->network->extent[0];
    int low = (int)vp_most(0, rank - unseen);
    merged.count = (int)vp_least(count, rank + 1) - low;
    memmove(merged.values, merged.values + low, (size_t)merged.count * sizeof(int));
    if (row_count(results) == 1) {
        all->network->results[results.from[1] * all->network->tile[1] + results.from[0]] =
            merged.values[0];
        return;
    }
    int axis = results.to[1] - results.from[1] >= results.to[0] - results.from[0];
    rows before = results, after = results;
    before.to[axis] = after.from[axis] = (results.from[axis] + results.to[axis]) / 2;
    narrow(all, before, common, &merged, rank - low);
    narrow(all, after, common, &merged, rank - low);
}

static void need(vp_network *network, int value)
{
    int made = value - network->inputs;
    if (made >= 0) network->comparisons[made / 2].needs[made % 2] = true;
}

static void find_needs(vp_network *network)
{
    int results = network->tile[1] * network->tile[2], operations = 0;
    for (int i = 0; i < results; i++) need(network, network->results[i]);
    for (int i = network->count - 1; i >= 0; i--) {
        const vp_comparison *own = &network->comparisons[i];
        if (!own->needs[0] && !own->needs[1]) continue;
        operations += own->needs[0] + own->needs[1];
        need(network, own->a);
        need(network, own->b);
    }
    network->cost = (double)operations / results;
}

vp_status vp_network_make(const int radius[3], int rank, const int tile[3], vp_network *network)
{
    *network = (vp_network){.inputs = 1};
    for (int axis = 0; axis < 3; axis++) {
        network->tile[axis] = tile[axis];
        network->inputs *= network->extent[axis] = tile[axis] + 2 * radius[axis];
    }
    /* The first try has no room, and so only counts the comparisons, with their repeats. */
    builder all = {network, radius};
    const rows results = {{0, 0}, {tile[1], tile[2]}};
    narrow(&all, results, (rows){0}, &(list){0}, rank);
    size_t most = (size_t)(all.capacity = network->count + 1);
    network->count = 0;
    network->comparisons = calloc(most, sizeof *network->comparisons);
    all.next_use = calloc(3 * most + (size_t)network->inputs, sizeof(int));
    bool has_room = network->comparisons && all.next_use;
    if (has_room) {
        all.first_use = all.next_use + most;
        narrow(&all, results, (rows){0}, &(list){0}, rank);
        find_needs(network);
    }
    free(all.next_use);
    return has_room ? VP_OK : vp_fail_memory();
}
