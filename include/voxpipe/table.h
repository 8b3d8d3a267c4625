/* For filter authors: making a table, and publishing it for vp_result_table().
 *
 *     vp_data_table *table = vp_data_table_new(rows);
 *     int64_t *labels = vp_data_table_add(table, "label", VP_I64);
 *     double *means = vp_data_table_add(table, "mean", VP_F64);
 *     if (labels && means) fill(labels, means);
 *     return vp_filter_set_table(filter, "objects", table); */
#ifndef VOXPIPE_TABLE_H
#define VOXPIPE_TABLE_H

#include <voxpipe/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A table with no columns and one reference, or NULL. It may have no rows. Its memory does not
 * count against the budget for pixels. */
VP_API vp_data_table *vp_data_table_new(size_t rows);

/* Adds a column of VP_F64, VP_I64 or VP_U64, and returns its values, which start as zeros and stay
 * where they are. The name is copied. Any threads may fill them in until the table is published.
 * After a failure this and all later calls return NULL, and publishing fails. */
VP_API void *vp_data_table_add(vp_data_table *table, const char *column, vp_type type);

/* Publishes the table, from `next_pass`, in place of any of that name. It takes over the caller's
 * reference, after a failure too. `name` must be static, and not also a number's. */
VP_API vp_status vp_filter_set_table(vp_filter *filter, const char *name, vp_data_table *table);

#ifdef __cplusplus
}
#endif

#endif
