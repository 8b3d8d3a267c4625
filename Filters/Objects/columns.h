/* The table that `measure` publishes. */
#ifndef VP_FILTERS_OBJECTS_COLUMNS_H
#define VP_FILTERS_OBJECTS_COLUMNS_H

#include "Filters/Objects/inventory.h"

#include <voxpipe/table.h>

/* Makes it from the filter's inventory, which has ended. The caller releases it, after a failure
 * too. */
vp_status vp_tabulate(const vp_filter *filter, const vp_inventory *inventory,
                      vp_data_table **table);

#endif
