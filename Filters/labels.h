/* What the filters that make labels share. */
#ifndef VP_FILTERS_LABELS_H
#define VP_FILTERS_LABELS_H

#include <voxpipe/filter.h>

/* Up to where both the type and a u32, in which labels are made, hold every whole number. */
static inline uint64_t vp_greatest_label(vp_type type)
{
    switch (type) {
    case VP_U8: return UINT8_MAX;
    case VP_I8: return INT8_MAX;
    case VP_U16: return UINT16_MAX;
    case VP_I16: return INT16_MAX;
    case VP_I32: return INT32_MAX;
    case VP_F16: return 1 << 11;
    case VP_F32: return 1 << 24;
    default: return UINT32_MAX;
    }
}

#endif
