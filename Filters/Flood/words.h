/* What the flood's files share. It works on an image of u64 words, with the marks' components and
 * a 32nd of their width. A word's low half is the mask, with the first pixel in bit 0, and its high
 * half has the pixels of that which have been reached. Bits past the end of a row are 0. */
#ifndef VP_FILTERS_FLOOD_WORDS_H
#define VP_FILTERS_FLOOD_WORDS_H

#include "seeds.h"

enum { VP_WORD_PIXELS = 32 };

/* What pack.c makes of the pixels. */
typedef enum vp_packing {
    VP_PACK_MARKS,           /* as vp_part_flood() takes them */
    VP_PACK_MASK,            /* any that is not 0 is in the mask, and none has been reached */
    VP_PACK_BACKGROUND,      /* the zeros are the mask, and those on the border have been reached */
    VP_PACK_SLICE_BACKGROUND /* the same, with only each slice's own border */
} vp_packing;

#define VP_PACKING_PARAMETER                                                                       \
    {                                                                                              \
        "packing", VP_PARAMETER_INTEGER, "0", "a vp_packing"                                       \
    }

static inline vp_packing vp_packing_of(const vp_filter *part)
{
    return (vp_packing)vp_get_number(part, "packing");
}

/* pack.c, for `expand`: the words of the whole's first input. */
vp_filter *vp_part_pack(vp_filter *whole, vp_packing packing);
/* A mask, as wide as the whole's first input, of what has been reached or, if the words were packed
 * from a background, of what has not. */
vp_filter *vp_part_unpack(vp_filter *whole, vp_filter *words, vp_packing packing);

typedef struct vp_flood_rule {
    bool full, per_slice;
    vp_seeds seeds; /* besides those in the words; in every component and time point */
} vp_flood_rule;

static inline void vp_warn_of_barren_seeds(const vp_filter *part)
{
    vp_warn(part, "no seed's own value is within the bounds, so the mask is empty; "
                  "'crop index=X,Y,Z size=1,1,1 ! statistics' shows a pixel's value");
}

/* runs.c: floods a whole image of words in host memory, between two of the filter's passes. */
vp_status vp_flood_on_host(vp_filter *filter, vp_image *words, const vp_flood_rule *rule);

#endif
