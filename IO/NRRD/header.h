/* What the parts of the NRRD format share. */
#ifndef VP_IO_NRRD_HEADER_H
#define VP_IO_NRRD_HEADER_H

#include "Core/Files/header.h"
#include "IO/Array/array.h"

enum { VP_NRRD_MOST_AXES = 16 };

/* The fields that bear on pixels or geometry. */
typedef enum vp_nrrd_field {
    VP_NRRD_TYPE,
    VP_NRRD_DIMENSION,
    VP_NRRD_SIZES,
    VP_NRRD_ENCODING,
    VP_NRRD_ENDIAN,
    VP_NRRD_DATA_FILE,
    VP_NRRD_LINE_SKIP,
    VP_NRRD_BYTE_SKIP,
    VP_NRRD_KINDS,
    VP_NRRD_SPACE,
    VP_NRRD_SPACE_DIMENSION,
    VP_NRRD_SPACE_DIRECTIONS,
    VP_NRRD_SPACE_ORIGIN,
    VP_NRRD_SPACE_UNITS,
    VP_NRRD_SPACINGS,
    VP_NRRD_AXIS_MINS,
    VP_NRRD_AXIS_MAXS,
    VP_NRRD_CENTERS,
    VP_NRRD_UNITS,
    VP_NRRD_FIELDS
} vp_nrrd_field;

typedef struct vp_nrrd_header {
    vp_field fields[VP_NRRD_FIELDS];
    int axes;
    int64_t sizes[VP_NRRD_MOST_AXES];
} vp_nrrd_header;

/* Sets the inspection's size, components and geometry, and the layout's order. */
vp_status vp_nrrd_take_axes(const vp_nrrd_header *header, const vp_file *file, vp_inspection *found,
                            vp_layout *layout);

/* The name that we write for a type. */
const char *vp_nrrd_type_name(vp_type type);

/* The hooks of vp_format for writing. */
const char *vp_nrrd_data_extension(const vp_write_plan *plan);
vp_status vp_nrrd_check(const vp_filter *filter, const vp_write_plan *plan);
vp_status vp_nrrd_begin(const vp_write_plan *plan, const vp_file *file, void **writer);

#endif
