/* What the suites for file formats share: test files, made without voxpipe, and their pixels. */
#ifndef VP_TESTING_IO_FILES_H
#define VP_TESTING_IO_FILES_H

#include "Testing/support.h"

/* ---- Pixels ---- */

/* The `bits` random bits of a sample in every test image. Pages count through z, then time. */
uint64_t pattern(int64_t x, int64_t y, int64_t page, int sample, int bits);

/* A native integer of 1 to 8 bytes. */
uint64_t load_bits(const void *from, size_t bytes);
void store_bits(void *to, size_t bytes, uint64_t value);

vp_image *patterned_image(const vp_info *info);

/* Checks the bits of every sample. The image is the part of a file that begins at `first`, or
 * with NULL all of it. */
typedef uint64_t expected_bits(const void *row, const int64_t at[4], int component);
void assert_pixels(vp_image *image, const int64_t first[4], expected_bits *expected,
                   const void *row);
/* Checks that the image has the type, size and pixels of patterned_image(info). */
void assert_patterned(vp_image *image, const vp_info *info);

void assert_shape(const vp_info *info, vp_type type, int components, const int64_t size[4]);
void assert_near(const double *found, const double *expected, int count, double relative);

/* ---- Pipelines ---- */

/* A pipeline whose warnings are added to `warnings`. */
vp_pipeline *new_pipeline(void);
extern char warnings[4096];
/* Checks that a warning has contained `part`, or with NULL that there has been none. */
void assert_warned(const char *part);

/* The file's image, or a region of it, for the caller to release. */
vp_image *read_image(const char *path, const vp_region *region);
/* `compression` may be NULL. */
vp_status write_image(vp_image *image, const char *path, const char *compression);
/* Checks that reading fails with `status` and a message that has the path and `cause`. */
void assert_unreadable(const char *path, vp_status status, const char *cause);

/* ---- Files ---- */

/* The caller frees the result. */
unsigned char *load_file(const char *path, size_t *bytes);
void save_file(const char *path, const void *data, size_t bytes);
/* How many this process has read so far, from any file. */
double bytes_read(void);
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

/* From 0 to 255. */
static inline unsigned palette_colour(uint64_t index, int colour)
{
    return (unsigned)(index * 7 + (uint64_t)colour * 50 + 3) % 256;
}

/* Puts sample number `index` into a zeroed row, packed from the top bit of each byte down. */
void pack_bits(unsigned char *row, size_t index, int bits, uint64_t value);

#endif
