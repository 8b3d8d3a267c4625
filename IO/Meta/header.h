/* What MetaImage's reader and writer share. */
#ifndef VP_IO_META_HEADER_H
#define VP_IO_META_HEADER_H

#include "IO/format.h"

/* Such as "MET_SHORT". */
const char *vp_meta_type_name(vp_type type);

/* The hooks of vp_format for writing. */
const char *vp_meta_data_extension(const vp_write_plan *plan);
vp_status vp_meta_check(const vp_filter *filter, const vp_write_plan *plan);
vp_status vp_meta_begin(const vp_write_plan *plan, const vp_file *file, void **writer);

#endif
