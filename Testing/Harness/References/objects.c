/* References for relabel and measure, which list each object's pixels and work from those. */
#include "Testing/Harness/reference.h"
#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct pixel {
    wide label;
    int64_t at[4];
    size_t index;
} pixel;

typedef struct object {
    const pixel *pixels;
    size_t count;
} object;

/* By time and then by label. */
typedef struct objects {
    pixel *pixels;
    object *list;
    size_t count;
} objects;

static int by_label(const void *left, const void *right)
{
    const pixel *a = left, *b = right;
    if (a->at[3] != b->at[3]) return a->at[3] < b->at[3] ? -1 : 1;
    return (a->label > b->label) - (a->label < b->label);
}

static int by_size(const void *left, const void *right)
{
    const object *a = left, *b = right;
    if (a->pixels->at[3] == b->pixels->at[3] && a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return by_label(a->pixels, b->pixels);
}

static objects find_objects(const picture *labels)
{
    objects all = {allocate(labels->count, sizeof(pixel)), allocate(labels->count, sizeof(object))};
    size_t count = 0;
    for (size_t i = 0; i < labels->count; i++) {
        const wide label = picture_at(labels, i);
        if (label == 0 || isnan(label)) continue;
        all.pixels[count] = (pixel){label, .index = i};
        sample_place(&labels->info, i, all.pixels[count++].at);
    }
    qsort(all.pixels, count, sizeof(pixel), by_label);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_label(&all.pixels[i - 1], &all.pixels[i]) != 0)
            all.list[all.count++].pixels = &all.pixels[i];
        all.list[all.count - 1].count++;
    }
    return all;
}

static void free_objects(objects *all)
{
    free(all->pixels);
    free(all->list);
}

static bool stays(const scene *stage, const object *own)
{
    const int64_t *size = stage->grid.size;
    bool touches = false;
    for (const pixel *each = own->pixels; each < own->pixels + own->count; each++)
        for (int axis = 0; axis < 3; axis++)
            touches |= size[axis] > 1 && (each->at[axis] == 0 || each->at[axis] == size[axis] - 1);
    return (double)own->count >= setting_number(stage, "min_size", 0, 0) &&
           (double)own->count <= setting_number(stage, "max_size", 0, INFINITY) &&
           !(touches && setting_is(stage, "drop_border", "true"));
}

void expect_relabel(const scene *stage, expectation *result)
{
    if (!stage->recipe.types.cast) result->info.type = VP_U32;
    objects all = find_objects(&stage->input);
    qsort(all.list, all.count, sizeof(object), by_size);
    for (size_t i = 0; i < result->count; i++) result->values[i] = 0;
    size_t kept = 0, latest = 0;
    for (const object *own = all.list; own < all.list + all.count; own++) {
        if (own > all.list && own->pixels->at[3] != own[-1].pixels->at[3]) latest = 0;
        if (!stays(stage, own)) continue;
        kept++;
        latest++;
        for (size_t i = 0; i < own->count; i++) result->values[own->pixels[i].index] = latest;
    }
    add_number(result, "count", kept, 0);
    add_number(result, "dropped", all.count - kept, 0);
    free_objects(&all);
}

void expect_measure(const scene *stage, expectation *result)
{
    objects all = find_objects(&stage->input);
    add_number(result, "count", all.count, 0);
    free_objects(&all);
}

/* One row of the table, and its object. */
typedef struct entry {
    const scene *stage;
    const vp_data_table *table;
    size_t row;
    object own;
} entry;

/* An `axis` of 0, 1 or 2 adds its letter to the name. */
static wide cell(const entry *at, const char *name, int axis)
{
    char column[32];
    snprintf(column, sizeof column, "%s%s", name,
             axis < 0 ? "" : (const char *[]){"_x", "_y", "_z"}[axis]);
    const vp_type type = vp_data_table_type(at->table, column);
    if (!type) ck_abort_msg("%s: %s", at->stage->title, vp_last_error());
    return load_sample(type, vp_data_table_values(at->table, column, type), at->row);
}

static void check_near(const entry *at, const char *what, wide got, wide wanted, wide tolerance)
{
    if (got == wanted || got == (double)wanted || (isnan(got) && isnan(wanted)) ||
        fabsl(got - wanted) <= tolerance)
        return;
    ck_abort_msg("%s: %s of row %zu is %.20Lg, but the reference gives %.20Lg (within %.3Lg)",
                 at->stage->title, what, at->row, got, wanted, tolerance);
}

static void check_cell(const entry *at, const char *name, int axis, wide wanted, wide tolerance)
{
    check_near(at, name, cell(at, name, axis), wanted, tolerance);
}

static wide position(const vp_info *grid, const pixel *own, int row)
{
    wide sum = grid->origin[row];
    for (int axis = 0; axis < 3; axis++)
        sum += (wide)grid->direction[3 * row + axis] * grid->spacing[axis] * own->at[axis];
    return sum;
}

/* The axis across a plane, or -1 for a volume. */
static int flat_axis(const vp_info *grid)
{
    return grid->size[2] == 1 ? 2 : grid->size[1] == 1 ? 1 : grid->size[0] == 1 ? 0 : -1;
}

/* The two directions must be unit eigenvectors, with the variances that the lengths stand for, at
 * right angles to each other and to a plane's normal. The trace then fixes the middle length. */
static void judge_axes(const entry *at, wide covariance[3][3])
{
    const vp_info *grid = &at->stage->grid;
    const int flat = flat_axis(grid);
    const wide factor = flat < 0 ? 20 : 16,
               trace = covariance[0][0] + covariance[1][1] + covariance[2][2];
    const wide major = cell(at, "major_length", -1), minor = cell(at, "minor_length", -1);
    const wide middle = flat < 0 ? cell(at, "middle_length", -1) : 0, slack = 1e-12 * trace + 1e-24;
    check_near(at, "the order of the lengths",
               major >= fmaxl(middle, minor) && (flat >= 0 || middle >= minor), 1, 0);
    check_near(at, "the trace", (major * major + middle * middle + minor * minor) / factor, trace,
               slack);
    wide across = 0;
    for (int i = 0; i < 3; i++) across += cell(at, "major", i) * cell(at, "minor", i);
    check_near(at, "the product of the directions", across, 0, 1e-12);
    for (int k = 0; k < 2; k++) {
        const char *name = k ? "minor" : "major";
        const wide v[3] = {cell(at, name, 0), cell(at, name, 1), cell(at, name, 2)};
        const wide variance = (k ? minor * minor : major * major) / factor;
        wide off_plane = 0;
        for (int i = 0; i < 3; i++) {
            const wide *line = covariance[i];
            check_near(at, name, variance * v[i], line[0] * v[0] + line[1] * v[1] + line[2] * v[2],
                       slack);
            if (flat >= 0) off_plane += v[i] * grid->direction[3 * i + flat];
        }
        check_near(at, "a direction's length", hypotl(v[0], hypotl(v[1], v[2])), 1, 1e-12);
        check_near(at, "a direction's part off the plane", off_plane, 0, 1e-12);
        check_near(at, "a direction's sign",
                   fmaxl(v[0], fmaxl(v[1], v[2])) >= -fminl(v[0], fminl(v[1], v[2])), 1, 0);
    }
}

static void judge_shape(const entry *at)
{
    const vp_info *grid = &at->stage->grid;
    const pixel *first = at->own.pixels, *end = first + at->own.count;
    const wide count = at->own.count;
    wide volume = count, centre[3] = {0}, covariance[3][3] = {{0}};
    for (int axis = 0; axis < 3; axis++) {
        wide low = INFINITY, high = 0;
        for (const pixel *each = first; each < end; each++) {
            centre[axis] += position(grid, each, axis);
            if (each->at[axis] < low) low = each->at[axis];
            if (each->at[axis] > high) high = each->at[axis];
        }
        centre[axis] /= count;
        if (axis != flat_axis(grid)) volume *= grid->spacing[axis];
        check_cell(at, "centroid", axis, centre[axis], 1e-10);
        check_cell(at, "box_index", axis, low, 0);
        check_cell(at, "box_size", axis, high - low + 1, 0);
    }
    check_cell(at, "label", -1, first->label, 0);
    check_cell(at, "count", -1, count, 0);
    check_cell(at, "volume", -1, volume, 1e-15 * volume);
    if (grid->size[3] > 1) check_cell(at, "time_point", -1, first->at[3], 0);
    for (const pixel *each = first; each < end; each++) {
        wide offset[3];
        for (int i = 0; i < 3; i++) offset[i] = position(grid, each, i) - centre[i];
        for (int i = 0; i < 9; i++)
            covariance[i / 3][i % 3] += offset[i / 3] * offset[i % 3] / count;
    }
    judge_axes(at, covariance);
}

static void judge_intensity(const entry *at)
{
    const pixel *first = at->own.pixels, *end = first + at->own.count;
    wide count = 0, sum = 0, least = NAN, most = NAN, above = 0, squares = 0;
    for (const pixel *each = first; each < end; each++) {
        const wide value = second_at(at->stage, each->index);
        if (isnan(value)) continue;
        if (!(value >= least)) least = value;
        if (!(value <= most)) most = value;
        count++;
        sum += value;
    }
    for (int pass = 0; pass < 2; pass++)
        for (const pixel *each = first; each < end; each++) {
            const wide value = second_at(at->stage, each->index) - least;
            if (isnan(value)) continue;
            if (pass == 0) above += value;
            if (pass == 1) squares += (value - above / count) * (value - above / count);
        }
    const bool finite = isfinite(least) && isfinite(most);
    const wide std = !finite ? NAN : count > 1 ? sqrtl(squares / (count - 1)) : 0;
    const wide error = finite ? 1e-15 * fmaxl(fabsl(least), fabsl(most)) + DBL_TRUE_MIN : 0;
    check_cell(at, "min", -1, least, 0);
    check_cell(at, "max", -1, most, 0);
    check_cell(at, "nan_count", -1, at->own.count - count, 0);
    check_cell(at, "sum", -1, sum, count * error);
    check_cell(at, "mean", -1, sum / count, error);
    check_cell(at, "std", -1, std, 1e-14 * std + DBL_TRUE_MIN);
}

void judge_objects(const scene *stage, const vp_data_table *table)
{
    objects all = find_objects(&stage->input);
    ck_assert_msg(vp_data_table_rows(table) == all.count, "%s: there are %zu rows, not %zu",
                  stage->title, vp_data_table_rows(table), all.count);
    for (size_t row = 0; row < all.count; row++) {
        const entry at = {stage, table, row, all.list[row]};
        judge_shape(&at);
        if (stage->second.samples) judge_intensity(&at);
    }
    free_objects(&all);
}
