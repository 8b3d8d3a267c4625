/* Turns an inventory's sums into the columns of a table. */
#include "Filters/Objects/columns.h"

#include "Core/error.h"
#include "Core/table.h"
#include "Filters/Measure/keys.h"
#include "Filters/Objects/lookup.h"
#include "Filters/Objects/shape.h"

enum { ITEM_ROWS = 64 };

/* A column that the table does not have is NULL. */
typedef struct columns {
    const vp_inventory *inventory;
    vp_shape_space space;
    vp_type intensity;
    uint64_t *label;
    int64_t *count, *box_index[3], *box_size[3], *nan_count, *time_point;
    double *volume, *centroid[3], *lengths[3], *major[3], *minor[3];
    double *mean, *std, *min, *max, *sum;
} columns;

static void add_shape_columns(vp_data_table *table, columns *all)
{
    static const char *const names[][3] = {{"centroid_x", "centroid_y", "centroid_z"},
                                           {"box_index_x", "box_index_y", "box_index_z"},
                                           {"box_size_x", "box_size_y", "box_size_z"},
                                           {"major_length", "middle_length", "minor_length"},
                                           {"major_x", "major_y", "major_z"},
                                           {"minor_x", "minor_y", "minor_z"}};
    all->label =
        vp_data_table_add(table, "label", all->space.info->type == VP_U64 ? VP_U64 : VP_I64);
    all->count = vp_data_table_add(table, "count", VP_I64);
    all->volume = vp_data_table_add(table, "volume", VP_F64);
    for (int i = 0; i < 3; i++) all->centroid[i] = vp_data_table_add(table, names[0][i], VP_F64);
    for (int i = 0; i < 3; i++) all->box_index[i] = vp_data_table_add(table, names[1][i], VP_I64);
    for (int i = 0; i < 3; i++) all->box_size[i] = vp_data_table_add(table, names[2][i], VP_I64);
    for (int i = 0, k = 0; i < 3; i++)
        if (i != 1 || all->space.dimensions == 3)
            all->lengths[k++] = vp_data_table_add(table, names[3][i], VP_F64);
    for (int i = 0; i < 3; i++) all->major[i] = vp_data_table_add(table, names[4][i], VP_F64);
    for (int i = 0; i < 3; i++) all->minor[i] = vp_data_table_add(table, names[5][i], VP_F64);
}

static void add_intensity_columns(vp_data_table *table, columns *all)
{
    all->mean = vp_data_table_add(table, "mean", VP_F64);
    all->std = vp_data_table_add(table, "std", VP_F64);
    all->min = vp_data_table_add(table, "min", VP_F64);
    all->max = vp_data_table_add(table, "max", VP_F64);
    all->sum = vp_data_table_add(table, "sum", VP_F64);
    all->nan_count = vp_data_table_add(table, "nan_count", VP_I64);
}

static void put_shape(const columns *all, size_t row, const vp_measured *measured)
{
    const vp_object *object = &measured->object;
    const vp_shape shape = vp_shape_of(&all->space, measured);
    const int dimensions = all->space.dimensions;
    all->label[row] = object->label;
    all->count[row] = (int64_t)object->count;
    all->volume[row] = shape.volume;
    for (int i = 0; i < 3; i++) {
        all->centroid[i][row] = shape.centroid[i];
        all->box_index[i][row] = object->low[i];
        all->box_size[i][row] = object->high[i] - object->low[i] + 1;
        if (i < dimensions) all->lengths[i][row] = shape.lengths[i];
        all->major[i][row] = shape.directions[0][i];
        all->minor[i][row] = shape.directions[dimensions - 1][i];
    }
    if (all->time_point) all->time_point[row] = object->time;
}

/* The sum of the squared distances of `count` levels from their mean. That from the nearest whole
 * number is exact, and at most twice as much, so nothing cancels. */
static double squared_deviations(const vp_levels *levels, vp_u128 sum, uint64_t count)
{
    const uint64_t nearest = (uint64_t)((sum + count / 2) / count);
    const vp_u128 twice_less = 2 * sum - (vp_u128)nearest * count;
    const int64_t rest = (int64_t)(uint64_t)(twice_less - sum);
    /* squares - nearest * twice_less, in three words. */
    const vp_u128 low = (vp_u128)nearest * (uint64_t)twice_less;
    const vp_u128 high = ((vp_u128)levels->squares[2] << 64 | levels->squares[1]) -
                         (vp_u128)nearest * (uint64_t)(twice_less >> 64) - (low >> 64) -
                         (levels->squares[0] < (uint64_t)low);
    return (double)high * 0x1p64 + (double)(levels->squares[0] - (uint64_t)low) -
           (double)rest * (double)rest / (double)count;
}

/* Rounded once. A long double would do that too, but differently on each kind of processor. */
static double quotient(vp_i128 total, uint64_t count)
{
    const vp_u128 size = total < 0 ? -(vp_u128)total : (vp_u128)total;
    const int shift = size >> 64 ? __builtin_clzll((uint64_t)(size >> 64))
                                 : 64 + __builtin_clzll((uint64_t)size | 1);
    const vp_u128 whole = (size << shift) / count;
    const double result = ldexp((double)(whole | (whole * count != size << shift)), -shift);
    return total < 0 ? -result : result;
}

static uint64_t level_of_zero(vp_type type)
{
    if (type >= VP_F16) return VP_TOP_BIT(u64);
    return vp_key_value(type, 0) < 0 ? vp_key_top(type) / 2 + 1 : 0;
}

static void put_intensity(const columns *all, size_t row, const vp_measured *measured)
{
    const vp_object *object = &measured->object;
    const vp_levels *levels = &measured->levels;
    const uint64_t count = object->count - levels->nans;
    const double least = count ? vp_key_value(all->intensity, levels->least) : NAN;
    const double most = count ? vp_key_value(all->intensity, levels->most) : NAN;
    all->min[row] = least;
    all->max[row] = most;
    all->nan_count[row] = (int64_t)levels->nans;
    if (count == 0 || !isfinite(least) || !isfinite(most)) {
        all->mean[row] = isinf(least) && least == -most ? NAN : least + most;
        all->sum[row] = count ? all->mean[row] : 0;
        all->std[row] = NAN;
        return;
    }
    const vp_label_map *shifts = vp_lookup_at(all->inventory->shifts, object->time);
    const int exponent =
        all->intensity >= VP_F16 ? -vp_shift_of(vp_look_up(shifts, object->label)) : 0;
    const vp_u128 sum = (vp_u128)levels->sum[1] << 64 | levels->sum[0];
    const vp_i128 total = (vp_i128)sum - (vp_i128)count * level_of_zero(all->intensity);
    const double variance =
        count > 1 ? squared_deviations(levels, sum, count) / (double)(count - 1) : 0;
    all->sum[row] = ldexp((double)total, exponent);
    all->mean[row] = ldexp(quotient(total, count), exponent);
    all->std[row] = ldexp(sqrt(variance), exponent);
}

static vp_status fill_rows(void *user, size_t item, int worker)
{
    (void)worker;
    const columns *all = user;
    const vp_inventory *inventory = all->inventory;
    for (size_t row = item * ITEM_ROWS; row < (item + 1) * ITEM_ROWS && row < inventory->count;
         row++) {
        const vp_measured *measured = (const vp_measured *)inventory->list[row].object;
        put_shape(all, row, measured);
        if (all->intensity) put_intensity(all, row, measured);
    }
    return VP_OK;
}

vp_status vp_tabulate(const vp_filter *filter, const vp_inventory *inventory, vp_data_table **table)
{
    const vp_info *labels = vp_filter_input_info(filter, 0);
    const vp_info *intensity = vp_filter_input_info(filter, 1);
    columns all = {inventory, vp_shape_space_of(labels),
                   intensity ? intensity->type : VP_TYPE_NONE};
    *table = vp_data_table_new(inventory->count);
    if (!*table) return vp_fail_memory();
    add_shape_columns(*table, &all);
    if (intensity) add_intensity_columns(*table, &all);
    if (labels->size[3] > 1) all.time_point = vp_data_table_add(*table, "time_point", VP_I64);
    const vp_status status = vp_data_table_check(*table);
    if (status != VP_OK) return status;
    return vp_objects_parallel(filter, (inventory->count + ITEM_ROWS - 1) / ITEM_ROWS, fill_rows,
                               &all);
}
