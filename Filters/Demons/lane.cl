/* What stages.h is written in, for a work-item with one pixel. lanes.h has the same for a vector.
 */
#define VP_BUFFER __global const float *
typedef float floats;
typedef int ints;

#define splat(value) ((float)(value))
#define columns(x) ((float)(x))
#define whole(value) ((int)(value))
#define round_down floor
#define root sqrt
#define choose(a, b, c, d) ((a) < (b) ? (c) : (d))
#define load(from) (*(from))
#define gather(from, index) ((from)[index])

VP_INLINE float least(float a, float b)
{
    return a < b ? a : b;
}

VP_INLINE float most(float a, float b)
{
    return a > b ? a : b;
}

VP_INLINE void gather_pair(VP_BUFFER from, int index, float *first, float *second)
{
    *first = from[index];
    *second = from[index + 1];
}

VP_INLINE float load_left(VP_BUFFER from, int x)
{
    return from[-(x > 0)];
}

VP_INLINE float load_right(VP_BUFFER from, int x, int width)
{
    return from[x + 1 < width];
}
