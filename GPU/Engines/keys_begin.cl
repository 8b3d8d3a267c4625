/* A kernel that sees keys can have others, which see values, fused after it. The site is then
 * theirs, and until keys_end.cl the prelude's names stand for twins that work on keys. */
#if VP_KEYS_FUSED

#define VP_KEY_OF(sample) VP_CONVERT(key, VP_TYPE_SOURCE)(sample)

VP_INLINE vp_key vp_key_arg(vp_site at, int index)
{
    return at.values->key[index];
}

VP_INLINE vp_key vp_key_table(vp_site at, int index)
{
    return ((__global const vp_key *)at.table)[index];
}

VP_INLINE vp_key vp_key_in(vp_site at, int input)
{
    bool present =
        (VP_PRESENT_0 | VP_PRESENT_1 << 1 | VP_PRESENT_2 << 2 | VP_PRESENT_3 << 3) >> input & 1;
    return present && input < VP_OWN_INPUTS
               ? VP_KEY_OF(VP_CONVERT(VP_TYPE_SOURCE, VP_WORK)(at.in[input]))
               : vp_key_arg(at, VP_ARG_ABSENT);
}

VP_INLINE vp_key vp_key_neighbour(vp_site at, int dx, int dy, int dz)
{
    vp_key key = VP_KEY_OF(vp_source_sample(at, dx, dy, dz)),
           border = vp_key_arg(at, VP_ARG_OUTSIDE);
    return vp_shows_constant(at, dx, dy, dz) ? border : key;
}

VP_INLINE void vp_key_order(vp_key *low, vp_key *high)
{
    vp_key a = *low, b = *high;
    *low = min(a, b);
    *high = max(a, b);
}

#define vp_real vp_key
#define vp_arg vp_key_arg
#define vp_table vp_key_table
#define vp_in vp_key_in
#define vp_neighbour vp_key_neighbour
#define vp_order vp_key_order
#define vp_min(a, b) min((vp_key)(a), (vp_key)(b))
#define vp_max(a, b) max((vp_key)(a), (vp_key)(b))
#endif
