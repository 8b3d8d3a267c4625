/* What a TIFF file holds: its pages, and how they make up one image. */
#ifndef VP_IO_TIFF_HEADER_H
#define VP_IO_TIFF_HEADER_H

#include "IO/TIFF/page.h"
#include "IO/format.h"

typedef struct vp_tiff_resolution {
    double density[2]; /* pixels a unit along x and y; 0 where absent */
    vp_unit unit;      /* inch, cm or none */
} vp_tiff_resolution;

/* The axes that run through the pages. A page's own samples are components within a channel. */
enum { VP_TIFF_C, VP_TIFF_Z, VP_TIFF_T };

/* A buffer for a decoded chunk, and which one it holds. */
typedef struct vp_tiff_decoded {
    unsigned char *data;
    size_t bytes;
    const vp_tiff_page *page; /* NULL for none */
    int64_t layer, x, y, rows;
} vp_tiff_decoded;

typedef struct vp_tiff_header {
    const vp_inputs *inputs;

    vp_tiff_page *pages; /* every directory, in the file's order; then any other files' */
    size_t page_count;
    size_t main_page_count; /* those that are not auxiliary */

    /* From the first page that is not auxiliary. */
    char *description; /* "" if there is none */
    vp_tiff_resolution resolution;

    int64_t extent[3]; /* along VP_TIFF_C, Z and T */
    size_t *planes;    /* an index into `pages` for each plane, channel fastest, then z and time */
    /* In ImageJ and OME files, a palette or min-is-white only says how to display the values. */
    bool keeps_values;
    vp_info info;

    /* Kept between regions, since a page may be a single strip that many bands of rows lie in. */
    vp_tiff_decoded kept;
} vp_tiff_header;

/* The hooks of vp_format. The reader is a vp_tiff_header. */
vp_status vp_tiff_inspect(vp_inspection *found, const vp_file *file, void **reader);
vp_status vp_tiff_read(void *reader, const vp_file *file, vp_job *job, const vp_view *pixels);
void vp_tiff_rest(void *reader);
void vp_tiff_free_reader(void *reader);

/* Names the page's file in a failure, unless that is the one that was asked for. */
vp_status vp_tiff_blame(const vp_tiff_header *header, const vp_tiff_page *page, vp_status status);

/* ---- The conventions of the description ---- */

/* Each `interpret` sets the planes and the geometry. It may leave the planes unset, and the pages
 * are then slices. */
bool vp_tiff_is_imagej(const char *description);
vp_status vp_tiff_interpret_imagej(vp_warnings *warned, const vp_file *file,
                                   vp_tiff_header *header);
bool vp_tiff_is_ome(const char *description);
vp_status vp_tiff_interpret_ome(vp_inspection *found, const vp_file *file, vp_tiff_header *header);
/* The array shape that tifffile records, if it is there. This one leaves the geometry alone. */
vp_status vp_tiff_interpret_shape(vp_warnings *warned, const vp_file *file, vp_tiff_header *header);

/* ---- For those conventions ---- */

/* Gives an empty header the file's pages, description and resolution. */
vp_status vp_tiff_read_pages(const vp_inspection *found, const vp_file *file,
                             vp_tiff_header *header);
const vp_tiff_page *vp_tiff_first_page(const vp_tiff_header *header);

/* The geometry in the description's `voxpipe_*` lines, if they are there and the size is theirs. */
bool vp_tiff_find_exact(const vp_tiff_header *header, vp_info *exact);

/* Reads an order such as "CZT", fastest axis first, in either letter case. */
bool vp_tiff_order_from_text(const char *text, int order[3]);
/* The place in `planes` of the plane that is number `serial` in that order. */
size_t vp_tiff_plane_in_order(const int64_t extent[3], const int order[3], size_t serial);
/* Deals the main pages, which must be as many as the planes, to the planes in that order. */
vp_status vp_tiff_arrange(vp_tiff_header *header, const int64_t extent[3], const int order[3]);
/* For a stack with one directory, whose other pages' pixels follow those of the first. */
vp_status vp_tiff_imply_pages(vp_tiff_header *header, const vp_file *file, double count);

/* Takes the spacing in x and y from the resolution tags, if they are a calibration. */
void vp_tiff_apply_resolution(vp_tiff_header *header);
/* Sets the spacing along x, y and z where `lengths` is above 0, in the unit of the first. */
void vp_tiff_apply_lengths(vp_warnings *warned, const vp_file *file, const double lengths[3],
                           const char *const units[3], vp_info *info);
/* Sets the time step, if it is above 0 and the unit is known; warns if that is not. */
void vp_tiff_apply_time_step(vp_warnings *warned, const vp_file *file, double step,
                             const char *unit, vp_info *info);

#endif
