/* The harness's own images, and their passage into and out of the library. */
#ifndef VP_TESTING_HARNESS_PICTURE_H
#define VP_TESTING_HARNESS_PICTURE_H

#include "Testing/Harness/samples.h"

#include <voxpipe/filter.h>

/* Packed samples, which the picture owns. A zeroed picture stands for none. */
typedef struct picture {
    vp_info info;
    size_t count; /* of samples */
    void *samples;
} picture;

/* Zeroed memory, or the end of the test. */
void *allocate(size_t count, size_t bytes);

size_t sample_count(const vp_info *info);
/* The index of a pixel's first sample. */
size_t sample_index(const vp_info *info, const int64_t at[4]);
/* Finds the pixel of sample `index`, and returns its component. */
int sample_place(const vp_info *info, size_t index, int64_t at[4]);

picture picture_new(const vp_info *info);
/* A copy of the library's image. */
picture picture_of(vp_image *image);
/* A copy of a region, in its physical place. */
picture picture_crop(const picture *whole, const vp_region *region);
void picture_free(picture *image);

static inline wide picture_at(const picture *image, size_t index)
{
    return load_sample(image->info.type, image->samples, index);
}

/* How an image that the library is given lies in memory. */
typedef enum layout {
    LAYOUT_OWNED,  /* in the library's memory */
    LAYOUT_PACKED, /* wrapped, like the rest */
    LAYOUT_PADDED, /* with gaps after rows, slices and time points, and aligned only to a sample */
    LAYOUT_REVERSED, /* padded, with y, z and time running backwards */
    LAYOUT_UPTURNED, /* without gaps, and with y running backwards */
    LAYOUT_COUNT
} layout;

extern const char *const layout_names[LAYOUT_COUNT];

/* A copy of a picture for the library to use. */
typedef struct loan {
    vp_image *image;
    unsigned char *memory; /* NULL for LAYOUT_OWNED */
    size_t bytes;
    vp_view view;
} loan;

loan loan_new(const picture *source, layout arrangement);
/* Ends the loan, once no pipeline uses it. The result says whether the wrapped memory then held
 * the samples of `expected` (NULL: any samples), with everything around them untouched. */
bool loan_end(loan *lent, const picture *expected);

#endif
