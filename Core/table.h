/* Tables of results. */
#ifndef VP_CORE_TABLE_H
#define VP_CORE_TABLE_H

#include <voxpipe/table.h>

/* Fails, with the first reason, if the table is NULL or a column could not be added to it. */
vp_status vp_data_table_check(const vp_data_table *table);

/* A `finish` hook cannot fail, so its filter has room for this many numbers from the start. */
enum { VP_RESERVED_NUMBERS = 16 };

#endif
