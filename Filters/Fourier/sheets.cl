/* Direct sums by fused multiply-adds, for a window of WIDTH by HEIGHT by DEPTH. A group marches
 * along z, `plan.depth` slices, with one sheet of the source at a time in local memory. A work-item
 * adds that to the DEPTH sums under way for each pixel of its run, so a load serves many weights.
 * These come by value, x fastest and y slowest, and so are the instructions' own operands. */
#define EACH(i, count) VP_UNROLL for (int i = 0; i < (count); i++)

enum {
    RUN = VP_SHEET_RUN,
    RUNS = VP_SHEET_RUNS,
    ROWS = VP_SHEET_ROWS,
    ITEMS = RUNS * ROWS,
    QUARTETS = (RUN + WIDTH + 2) / 4, /* of pixels, that a run's windows cover in a row */
    PITCH = (RUNS - 1) * RUN + 4 * QUARTETS,
    LOADS = (PITCH * (ROWS + HEIGHT - 1) + ITEMS - 1) / ITEMS
};

#define FETCH(z)                                                                                   \
    {                                                                                              \
        const long slice =                                                                         \
            window_offset(frame, 2, z) + offset_in_time(&plan.source, corner.w, channel);          \
        EACH(i, LOADS)                                                                             \
        ahead[i] = ((__global const VP_JOIN(vp_, SOURCE) *)source +                                \
                    max(slice, (long)0))[max(places[i], 0)];                                       \
        is_outside = slice < 0;                                                                    \
    }

__kernel void march(__global const uchar *restrict source, __global uchar *restrict target,
                    __global const float *restrict operand, const window_weights weights,
                    const vp_convolution_frame plan, float outside)
{
    __local float4 sheets[2][LOADS * ITEMS / 4];
    FRAME = &plan;
    const int own_x = get_local_id(0) * RUN, own_y = get_local_id(1);
    const int id = own_y * RUNS + get_local_id(0);
    const uint slabs = (uint)(plan.extent[2] + plan.depth - 1) / plan.depth, slab = get_group_id(2);
    const int channel = slab / slabs % plan.channels;
    const long4 corner = VP_FOUR(plan.first) +
                         (long4)(get_group_id(0) * RUNS * RUN, get_group_id(1) * ROWS,
                                 (long)(slab % slabs) * plan.depth, slab / slabs / plan.channels);
    long4 pixel = corner + (long4)(own_x, own_y, 0, 0);
    const long4 left = VP_FOUR(plan.first) + VP_FOUR(plan.extent) - pixel;
    const int count = left.y > 0 ? (int)clamp(left.x, (long)0, (long)RUN) : 0;
    const int steps = (int)min(left.z, (long)plan.depth) + DEPTH - 1;

    int places[LOADS], operand_places[RUN];
    EACH(i, LOADS)
    {
        const int sample = id + i * ITEMS;
        places[i] = (int)max((long)-1, window_offset(frame, 0, corner.x + sample % PITCH) +
                                           window_offset(frame, 1, corner.y + sample / PITCH));
    }
    EACH(i, RUN)
    operand_places[i] = COMBINES && i < count
                            ? (int)(offset_along(frame, &plan.operand, 0, pixel.x + i) +
                                    offset_along(frame, &plan.operand, 1, pixel.y))
                            : 0;
    long offset = target_offset(frame, pixel, channel);
    float sums[DEPTH][RUN] = {{0}};
    VP_JOIN(vp_, SOURCE) ahead[LOADS];
    bool is_outside;
    FETCH(corner.z)
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        /* With two sheets in turn, one barrier is enough. */
        __local float4 *sheet = sheets[step & 1];
        EACH(i, LOADS)
        ((__local float *)sheet)[id + i * ITEMS] =
            is_outside || places[i] < 0 ? outside : VP_CONVERT(f32, SOURCE)(ahead[i]);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (step + 1 < steps) FETCH(corner.z + step + 1)
        operands own[RUN];
        const long operand_slice = offset_along(frame, &plan.operand, 2, pixel.z) +
                                   offset_in_time(&plan.operand, pixel.w, channel);
        EACH(i, RUN) own[i] = operands_at(frame, operand, operand_slice + operand_places[i]);
        EACH(y, HEIGHT)
        {
            float row[4 * QUARTETS];
            EACH(i, QUARTETS)
            {
                const float4 four = sheet[((own_y + y) * PITCH + own_x) / 4 + i];
                row[4 * i] = four.x, row[4 * i + 1] = four.y;
                row[4 * i + 2] = four.z, row[4 * i + 3] = four.w;
            }
            EACH(z, DEPTH)
            EACH(x, WIDTH)
            EACH(i, RUN)
            sums[z][i] = fma(weights.of[(y * DEPTH + z) * WIDTH + x], row[x + i], sums[z][i]);
        }
        if (step >= DEPTH - 1) {
            EACH(i, RUN)
            {
                if (i < count)
                    store_with(frame, target, offset + i * plan.target.stride[0], own[i],
                               pixel + (long4)(i, 0, 0, 0), sums[DEPTH - 1][i]);
            }
            offset += plan.target.stride[2], pixel.z++;
        }
        EACH(i, RUN)
        {
            EACH(z, DEPTH - 1) sums[DEPTH - 1 - z][i] = sums[DEPTH - 2 - z][i];
            sums[0][i] = 0;
        }
    }
}
