/* What the function of an Allpairs may call. */
typedef struct vp_line {
    __global const uchar *vp_pixels;
    long vp_step;
    int vp_count;
} vp_line;

#define vp_length(line) ((line).vp_count)
#define vp_element(line, k) VP_LOAD_A((line).vp_pixels + (k) * (line).vp_step, 0)
