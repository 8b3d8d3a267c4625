/* The steps of band.h. A work-group takes tile after tile, as the host does not know how many are
 * listed. A step that follows a settled one finds none. */

#define EACH_TILE(i, count) for (uint i = get_group_id(0); i < (count); i += get_num_groups(0))
#define EACH_PIXEL(pixel)                                                                          \
    for (int pixel = get_local_id(0); pixel < VP_BAND_TILE; pixel += VP_BAND_GROUP)

VP_INLINE vp_band_image image_at(__global const float *samples, vp_box box, long time)
{
    vp_band_image image = {samples + vp_box_offset(box, (long4)(0, 0, 0, time)),
                           {1, box.stride[1], box.stride[2]}};
    return image;
}

VP_INLINE float sample_at(const vp_band_image *image, const int at[3])
{
    return image->samples[at[0] + at[1] * image->stride[1] + at[2] * image->stride[2]];
}

/* Finds a pixel of a tile, and whether it is in the image. */
VP_INLINE bool find_pixel(const vp_band *band, const int corner[3], int pixel, int at[3])
{
    VP_UNROLL
    for (int axis = 0; axis < 3; axis++)
        at[axis] = corner[axis] + vp_band_within(band, axis, pixel);
    return at[0] < band->size[0] && at[1] < band->size[1] && at[2] < band->size[2];
}

/* Adds the work-items' four numbers to the totals, of which the first two follow `first` and the
 * others `second`. */
VP_INLINE void add_up(long4 own, __local long4 *all, __global long *first, __global long *second)
{
    int item = get_local_id(0);
    all[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item >= 4) return;
    long sum = 0;
    for (int k = 0; k < VP_BAND_GROUP; k++) sum += ((__local long *)all)[4 * k + item];
    __global long *total = item < 2 ? first + item : second + (item - 2);
    if (sum) vp_atomic_add_ulong((__global ulong *)total, (ulong)sum);
}

__kernel void survey(VP_INPUT(feature), vp_band band, long time, uint tiles,
                     __global vp_band_census *census)
{
    __local uint group_peak;
    if (get_local_id(0) == 0) group_peak = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const vp_band_image image = image_at(feature, feature_box, time);
    float peak = 0;
    EACH_TILE(tile, tiles)
    {
        int corner[3], at[3];
        vp_band_locate(&band, tile, corner);
        EACH_PIXEL(pixel)
        {
            float value = find_pixel(&band, corner, pixel, at) ? sample_at(&image, at) : 0;
            if (vp_band_is_finite(value)) peak = vp_band_max(peak, vp_band_abs(value));
        }
    }
    atomic_max(&group_peak, as_uint(peak));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_max(&census->peak, group_peak);
}

/* It also lists every tile. */
__kernel void plant(VP_INPUT(start), VP_INPUT(feature), vp_band band, long time, uint tiles,
                    __global short *levels, __global uint *list, __global uint *stamps,
                    __global uchar *close, __global vp_band_census *census)
{
    __local long4 all[VP_BAND_GROUP];
    __local uint group_signs;
    if (get_local_id(0) == 0) group_signs = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const vp_band_image image = image_at(start, start_box, time);
    const vp_band_image values = image_at(feature, feature_box, time);
    long4 sums = 0;
    uint signs = 0;
    EACH_TILE(tile, tiles)
    {
        int corner[3], at[3];
        vp_band_locate(&band, tile, corner);
        if (get_local_id(0) == 0) {
            list[tile] = tile;
            stamps[tile] = 0;
        }
        close[(long)tile * VP_BAND_GROUP + get_local_id(0)] = 0;
        EACH_PIXEL(pixel)
        {
            short level = VP_BAND_ABSENT;
            if (find_pixel(&band, corner, pixel, at)) {
                float here = sample_at(&image, at), around[6];
                VP_UNROLL
                for (int face = 0; face < 6; face++) {
                    int beside[3] = {at[0], at[1], at[2]}, axis = face / 2;
                    beside[axis] = vp_band_clamp(&band, axis, at[axis] + face % 2 * 2 - 1);
                    around[face] = sample_at(&image, beside);
                }
                level = vp_band_plant(&band, here, around);
                signs |= here < 0 ? VP_BAND_NEGATIVE : here == 0 ? 0 : VP_BAND_POSITIVE;
                if (band.method == VP_BAND_CHAN_VESE) {
                    float value = sample_at(&values, at);
                    long2 own = (long2)(vp_band_is_finite(value), vp_band_whole(&band, value));
                    sums += (long4)(level <= 0 ? own : (long2)0, own);
                }
            }
            levels[(long)tile * VP_BAND_TILE + pixel] = level;
        }
    }
    atomic_or(&group_signs, signs);
    add_up(sums, all, &census->tally.count, &census->count);
    if (get_local_id(0) == 0) atomic_or(&census->signs, group_signs);
}

/* A work-item has a byte of each tile's `close`, with a bit for each of its pixels. */
__kernel void inspect(uint step, __global const short *levels, __global uchar *close,
                      __global const uint *list, __global vp_band_tally *tallies)
{
    __local uint group_strays;
    if (get_local_id(0) == 0) group_strays = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint strays = 0;
    EACH_TILE(i, tallies[step].listed)
    {
        __global uchar *noted = close + (long)list[i] * VP_BAND_GROUP + get_local_id(0);
        uint active = 0, now = 0;
        EACH_PIXEL(pixel)
        {
            const short level = levels[(long)list[i] * VP_BAND_TILE + pixel];
            active = 2 * active + vp_band_is_active(level);
            now = 2 * now + vp_band_is_close(level);
        }
        strays |= active & ~*noted;
        *noted = (uchar)now;
    }
    if (strays) atomic_or(&group_strays, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && group_strays) atomic_or(&tallies[step].has_strayed, 1);
}

/* The active pixels of a tile are brought together first, so that few work-items idle. */
__kernel void rate(VP_INPUT(feature), VP_INPUT(smooth), vp_band band, long time, uint step,
                   __global const short *levels, __global short *spare, __global float *rates,
                   __global const uint *list, __global vp_band_tally *tallies)
{
    __local uint group_peaks[3], found;
    __local uchar active[VP_BAND_TILE];
    const int item = get_local_id(0);
    const vp_band_image values = image_at(feature, feature_box, time);
    const vp_band_image slopes = image_at(smooth, smooth_box, time);
    __global vp_band_tally *tally = tallies + step;
    const uint listed = tally->listed;
    float means[2], peaks[3] = {0, 0, 0};
    vp_band_means(&band, tally->count, tally->sum, means);
    if (item < 3) group_peaks[item] = 0;
    if (item == 0) found = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint before = 0;
    EACH_TILE(i, listed)
    {
        const uint tile = list[i];
        const long first = (long)tile * VP_BAND_TILE;
        EACH_PIXEL(pixel)
        {
            short level = levels[first + pixel];
            spare[first + pixel] = vp_band_clear(level);
            if (vp_band_is_active(level)) active[atomic_inc(&found) - before] = (uchar)pixel;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint count = found - before;
        before += count;
        for (uint k = item; k < count; k += VP_BAND_GROUP) {
            vp_band_batch batch = {0};
            int corner[3], at[3];
            vp_band_locate(&band, tile, corner);
            find_pixel(&band, corner, active[k], at);
            VP_UNROLL
            for (int axis = 0; axis < 3; axis++) batch.at[axis][0] = at[axis];
            vp_band_gather_levels(&band, levels, &batch, 0);
            if (band.method == VP_BAND_GEODESIC) {
                vp_band_gather_pixel(&values, &batch, 0);
                if (band.advection != 0) vp_band_gather_slopes(&band, &slopes, &batch, 0);
                vp_band_geodesic(&band, &batch, 0);
            } else {
                vp_band_find_cell(&batch, 0);
                vp_band_gather_cell(&band, &values, &batch, 0);
                if (band.method == VP_BAND_THRESHOLD)
                    vp_band_threshold(&band, &batch, 0);
                else
                    vp_band_chan_vese(&band, &batch, 0, means);
            }
            rates[first + active[k]] = batch.rate[0];
            VP_UNROLL
            for (int term = 0; term < 3; term++)
                peaks[term] = vp_band_max(peaks[term], batch.terms[term][0]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    VP_UNROLL
    for (int term = 0; term < 3; term++)
        if (peaks[term] > 0) atomic_max(&group_peaks[term], as_uint(peaks[term]));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 3 && group_peaks[item]) atomic_max(&tally->peaks[item], group_peaks[item]);
}

__kernel void move(VP_INPUT(feature), vp_band band, long time, uint step, __global short *spare,
                   __global const float *rates, __global const uint *list,
                   __global vp_band_tally *tallies)
{
    __local long4 all[VP_BAND_GROUP];
    const vp_band_image values = image_at(feature, feature_box, time);
    __global vp_band_tally *tally = tallies + step;
    const uint listed = tally->listed;
    const uint peaks[3] = {tally->peaks[0], tally->peaks[1], tally->peaks[2]};
    const float pace = vp_band_pace(&band, peaks);
    long4 sums = get_global_id(0) == 0 ? (long4)(tally->count, tally->sum, 0, 0) : (long4)0;
    EACH_TILE(i, listed)
    {
        const uint tile = list[i];
        EACH_PIXEL(pixel)
        {
            const long place = (long)tile * VP_BAND_TILE + pixel;
            const short level = spare[place];
            if (!vp_band_is_active(level)) continue;
            const int change = vp_band_change(rates[place], pace);
            const int side = (level + change <= 0) - (level <= 0);
            spare[place] = (short)(level + change);
            sums.zw += (long2)(1, change * change);
            if (band.method != VP_BAND_CHAN_VESE || !side) continue;
            int corner[3], at[3];
            vp_band_locate(&band, tile, corner);
            find_pixel(&band, corner, pixel, at);
            float value = sample_at(&values, at);
            sums.xy += (long2)(side * vp_band_is_finite(value), side * vp_band_whole(&band, value));
        }
    }
    add_up(sums, all, &tally[1].count, &tally->active);
}

/* With a `stamp`, which no earlier launch has had, it makes the list for the next step. */
__kernel void spread(vp_band band, uint step, uint stamp, __global const short *from,
                     __global short *to, __global const uint *list, __global uint *next_list,
                     __global uint *stamps, __global vp_band_tally *tallies)
{
    __local uint group_touched;
    const int item = get_local_id(0);
    __global vp_band_tally *tally = tallies + step;
    const uint listed = tally->listed;
    const bool lists = stamp && !vp_band_has_settled(&band, tally);
    EACH_TILE(i, listed)
    {
        const uint tile = list[i];
        const long first = (long)tile * VP_BAND_TILE;
        int corner[3];
        const uint open = vp_band_locate(&band, tile, corner);
        uint touched = 0;
        if (item == 0) group_touched = 0;
        EACH_PIXEL(pixel)
        {
            const short level = from[first + pixel];
            const uint faces = vp_band_faces(&band, pixel);
            ushort nearest = 65535;
            VP_UNROLL
            for (int face = 0; face < 6; face++) {
                const bool crosses = faces >> face & 1, is_absent = (faces & ~open) >> face & 1;
                const uint other = crosses ? vp_band_behind(&band, tile, face) : tile;
                const long place =
                    (long)other * VP_BAND_TILE + (pixel + vp_band_hop(&band, face, crosses));
                nearest = vp_band_nearer(nearest, level, is_absent ? VP_BAND_ABSENT : from[place]);
            }
            const short result = vp_band_spread(level, nearest);
            to[first + pixel] = result;
            touched |= vp_band_is_near(result) ? faces : vp_band_is_near(level) ? VP_BAND_SELF : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lists && touched) atomic_or(&group_touched, touched);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item <= 6 && (group_touched & (open | VP_BAND_SELF)) >> item & 1) {
            const uint other = item == 6 ? tile : vp_band_behind(&band, tile, item);
            if (atomic_xchg(&stamps[other], stamp) != stamp)
                next_list[atomic_inc(&tally[1].listed)] = other;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

__kernel void emit(VP_OUTPUT(out), vp_band band, long time, uint tiles,
                   __global const short *levels, __global vp_band_census *census)
{
    __local uint group_signs;
    if (get_local_id(0) == 0) group_signs = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint signs = 0;
    EACH_TILE(tile, tiles)
    {
        int corner[3], at[3];
        vp_band_locate(&band, tile, corner);
        EACH_PIXEL(pixel)
        {
            if (!find_pixel(&band, corner, pixel, at)) continue;
            const short level = levels[(long)tile * VP_BAND_TILE + pixel];
            const long4 place = (long4)(at[0], at[1], at[2], time);
            out[vp_place(out, place)] = vp_band_distance(&band, level);
            signs |= vp_band_sign(level);
        }
    }
    atomic_or(&group_signs, signs);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_or(&census->signs, group_signs);
}
