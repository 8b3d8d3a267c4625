/* Sets `count` components of the result, from `first` on, out of four inputs that are numbered from
 * `first_input`. A source is an input's number and a component of it. A work-item takes one place
 * along the row, in several rows. */

enum { ROWS = 32, TOGETHER = 8 }; /* components.c has ROWS too */

#define OF_INPUT(input, X) (input == 0 ? X(a) : input == 1 ? X(b) : input == 2 ? X(c) : X(d))
#define FIRST_SAMPLE(name) (name + vp_place(name, pixel))
#define ROW_STEP(name) name##_box.stride[1]

__kernel void move_components(VP_INPUT(a), VP_INPUT(b), VP_INPUT(c), VP_INPUT(d), VP_OUTPUT(out),
                              __global const int *sources, int first_input, int first, int count,
                              long start, int length)
{
    uint place = get_global_id(0), x = place / (uint)count, own = first + (place - x * count);
    long4 pixel = vp_pixel(out);
    pixel.x = start + x;
    pixel.y = vp_first(out).y + get_global_id(1) * ROWS;
    if (place >= (uint)length || !vp_contains(out, pixel)) return;
    int input = sources[2 * own] - first_input;
    int rows = (int)min((long)ROWS, vp_first(out).y + vp_extent(out).y - pixel.y);
    __global const VP_SAMPLE(out) *from = OF_INPUT(input, FIRST_SAMPLE) + sources[2 * own + 1];
    __global VP_SAMPLE(out) *to = FIRST_SAMPLE(out) + own;
    long step = OF_INPUT(input, ROW_STEP);
    /* The loads come first, so that they wait for memory together. */
    for (; rows >= TOGETHER; rows -= TOGETHER) {
        VP_SAMPLE(out) samples[TOGETHER];
        VP_UNROLL
        for (int row = 0; row < TOGETHER; row++, from += step) samples[row] = *from;
        VP_UNROLL
        for (int row = 0; row < TOGETHER; row++, to += ROW_STEP(out)) *to = samples[row];
    }
    for (; rows > 0; rows--, from += step, to += ROW_STEP(out)) *to = *from;
}
