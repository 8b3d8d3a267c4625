/* How the pixels of a word become its mask and its seeds. C11 and OpenCL C at once. */
#ifndef VP_FILTERS_FLOOD_RULE_H
#define VP_FILTERS_FLOOD_RULE_H

#ifndef __OPENCL_VERSION__
#include <voxpipe/kernel/types.h>
#endif

typedef struct vp_pack_rule {
    vp_i64 last[3]; /* the coordinate of the far border, or 0 along an axis that has none */
    vp_i32 has_marks, inverts;
} vp_pack_rule;

/* Of the `count` pixels from x,y,z on, `set` are those that are not 0, and `twos` have bit 1. */
VP_INLINE vp_u64 vp_packed_word(vp_pack_rule rule, vp_u32 set, vp_u32 twos, int count, vp_i64 x,
                                vp_i64 y, vp_i64 z)
{
    if (!rule.inverts) return set | (vp_u64)(rule.has_marks ? twos : 0) << 32;
    vp_u32 mask = ~set & ~0U >> (32 - count), border = 0;
    /* A lone pixel is all border. */
    if (rule.last[0] || !(rule.last[1] || rule.last[2]))
        border = (vp_u32)(x == 0) | (vp_u32)(x + count > rule.last[0]) << (count - 1);
    if (rule.last[1] && (y == 0 || y == rule.last[1])) border = ~0U;
    if (rule.last[2] && (z == 0 || z == rule.last[2])) border = ~0U;
    return mask | (vp_u64)(mask & border) << 32;
}

#endif
