/* What the suites for file formats share: test files, made without voxpipe, and their pixels. */
#ifndef VP_TESTING_IO_FILES_H
#define VP_TESTING_IO_FILES_H

#include "Testing/support.h"
#include "Testing/warnings.h"

/* ---- Pixels ---- */

/* The `bits` random bits of a sample in every test image. Pages count through z, then time. */
uint64_t pattern(int64_t x, int64_t y, int64_t page, int sample, int bits);

/* A native integer of 1 to 8 bytes. */
uint64_t load_bits(const void *from, size_t bytes);
void store_bits(void *to, size_t bytes, uint64_t value);

vp_image *patterned_image(const vp_info *info);

/* The samples of patterned_image(info) as a file would hold them, for the caller to free. `order`
 * names the axes, the fastest first, such as "xyzc". */
unsigned char *patterned_bytes(const vp_info *info, const char *order, bool big_endian,
                               size_t *bytes);

/* Checks the bits of every sample. The image is the part of a file that begins at `first`, or
 * with NULL all of it. */
typedef uint64_t expected_bits(const void *row, const int64_t at[4], int component);
void assert_pixels(vp_image *image, const int64_t first[4], expected_bits *expected,
                   const void *row);
/* Checks that the image has the type, size and pixels of patterned_image(info). */
void assert_patterned(vp_image *image, const vp_info *info);

/* The same for a region of it. */
void assert_patterned_region(vp_image *image, const vp_info *info, const vp_region *region);

void assert_shape(const vp_info *info, vp_type type, int components, const int64_t size[4]);
void assert_near(const double *found, const double *expected, int count, double relative);

/* A geometry that is due. Members left 0 stand for a spacing of 1 and for no rotation. */
typedef struct geometry {
    double spacing[4], origin[4], direction[9];
    vp_unit unit;
} geometry;
void assert_geometry(const vp_info *info, const geometry *due, double tolerance);

/* ---- Pipelines ---- */

/* A pipeline whose warnings are added to `warnings`. */
vp_pipeline *new_pipeline(void);
vp_pipeline *new_pipeline_in(vp_context *context);
extern char warnings[WARNINGS_BYTES];
/* Checks that a warning has contained `part`, or with NULL that there has been none. */
void assert_warned(const char *part);

/* The file's image, or a region of it, for the caller to release. */
vp_image *read_image(const char *path, const vp_region *region);
/* The same for a whole `read` step, such as "read a.raw size=4,4 raw_type=u8". */
vp_image *read_step(const char *step);
void assert_step_fails(const char *steps, vp_status status, const char *cause);
/* The value of a key in the file's metadata, or "(none)". It lasts until the next call. */
const char *metadata_of(const char *path, const char *key);
/* `compression` may be NULL. */
vp_status write_image(vp_image *image, const char *path, const char *compression);
/* Checks that reading fails with `status` and a message that has the path and `cause`. */
void assert_unreadable(const char *path, vp_status status, const char *cause);

/* Sends stdout and stderr to the file "printed", which must stay empty. */
void capture_printing(void);
void assert_nothing_printed(void);

/* ---- Files ---- */

/* The caller frees the result. */
unsigned char *load_file(const char *path, size_t *bytes);
void save_file(const char *path, const void *data, size_t bytes);
/* Adds bytes to a file, which is made if need be. */
typedef enum packing { PLAIN, GZIP, ZLIB } packing;
void append_file(const char *path, const void *data, size_t bytes, packing how);
/* Hidden ones count too. */
int count_entries(const char *folder);

/* Members left 0 take the value in brackets. */
typedef struct tiff_spec {
    const char *mode;                 /* for TIFFOpen() ["w"] */
    int width, height, pages;         /* [37, 29, 1] */
    int samples, bits, sample_format; /* [1, 8, unsigned] */
    int photometric;                  /* [min-is-black] */
    bool min_is_white, planar;
    int compression, predictor;  /* [none, none] */
    int strip_rows, tile;        /* [8 rows, no tiles] */
    bool backwards;              /* strips are stored last first */
    int fill_order, orientation; /* [no tag] */
    int palette_scale;           /* entries are palette_colour() times this [no palette] */
    int odd_page, odd_page_type; /* this page, from 1, is half as wide, with this subfile type */
    int implied_pages;           /* pages that follow the last one's pixels with no directory */
    const char *description;
    double resolution[2];
    int resolution_unit; /* [no tag] */
} tiff_spec;

tiff_spec complete_tiff_spec(tiff_spec spec);
/* Sample s of the file's directory p holds pattern(x, y, p, s, bits). */
void make_tiff(const char *path, const tiff_spec *spec);

typedef struct png_spec {
    int colour_type, bits;
    bool interlaced, transparent; /* the second gives a palette alpha, as its fourth colour */
    const char *scale[2];         /* sCAL */
    unsigned density[2];          /* pHYs, in pixels a metre */
    const char *geometry;         /* the text chunk "voxpipe geometry" */
    int height;                   /* [PNG_TEST_HEIGHT] */
} png_spec;

enum { PNG_TEST_WIDTH = 37, PNG_TEST_HEIGHT = 29 };
void make_png(const char *path, const png_spec *spec);

/* A file of 16-bit samples. Texts are as in DICOM; members left 0 take the value in brackets. */
typedef struct dicom_spec {
    int page;                /* frame f holds pattern(x, y, page + f, 0, bits_stored) */
    const char *position;    /* [none] */
    const char *orientation; /* [axial] */
    const char *slope, *intercept, *trigger, *image_type, *frame_offsets; /* [none] */
    const char *date, *clock;                /* of the acquisition [none] */
    const char *character_set, *description; /* [none, "scan" and the series] */
    const char *frame_positions[4];          /* in functional groups */
    int series, instance;                    /* [1, the page] */
    int columns, frames;                     /* [DICOM_TEST_COLUMNS, 1] */
    int bits_stored;                         /* the bits above them are ones [16] */
    bool no_spacing, one_bit, big_endian;
    bool is_signed, implicit, run_length,
        bare; /* the last leaves out the preamble and meta header */
} dicom_spec;

enum { DICOM_TEST_COLUMNS = 7, DICOM_TEST_ROWS = 5 };
/* The pixels are 0.5 wide and 0.75 high, and the slices 9 thick. */
void make_dicom(const char *path, const dicom_spec *given);

/* From 0 to 255. */
static inline unsigned palette_colour(uint64_t index, int colour)
{
    return (unsigned)(index * 7 + (uint64_t)colour * 50 + 3) % 256;
}

/* Puts sample number `index` into a zeroed row, packed from the top bit of each byte down. */
void pack_bits(unsigned char *row, size_t index, int bits, uint64_t value);

#endif
