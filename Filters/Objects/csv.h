/* Writes a table as comma-separated values. */
#ifndef VP_FILTERS_OBJECTS_CSV_H
#define VP_FILTERS_OBJECTS_CSV_H

#include "Core/Files/file.h"

/* A line of the columns' names, which must need no quotes, and then one for each row. It is for the
 * filter's `next_pass`, and uses its threads. */
vp_status vp_csv_write(const vp_filter *filter, const vp_data_table *table, const vp_file *file);

enum { VP_CSV_NUMBER_BYTES = 32 };

/* Puts at `text` NaN, Inf, -Inf, or what vp_number_text() gives, but many times sooner. Returns the
 * end, which it does not mark. */
char *vp_csv_number(char *text, double value);

#endif
