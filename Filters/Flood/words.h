/* What the flood's files share. It works on an image of u64 words, with the marks' components and
 * a 32nd of their width. A word's low half is the mask, with the first pixel in bit 0, and its high
 * half has the pixels of that which have been reached. Bits past the end of a row are 0. */
#ifndef VP_FILTERS_FLOOD_WORDS_H
#define VP_FILTERS_FLOOD_WORDS_H

#include <voxpipe/filter.h>

enum { VP_WORD_PIXELS = 32 };

/* pack.c: from marks to words, and from words to a mask as wide as the whole's input. */
extern const vp_filter_class vp_flood_pack_class, vp_flood_unpack_class;

/* spread.c: floods a whole image of words in host memory, between two of the filter's passes. */
vp_status vp_flood_on_host(vp_filter *filter, vp_image *words, bool full);

#endif
