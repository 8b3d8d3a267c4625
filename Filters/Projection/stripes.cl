/* remove_stripes, as stripes.h describes it, for a batch of sinograms from `row` and `time` on.
 * The first kernel sorts each column of the input's region, and the second takes the medians. A
 * column is a sample, and has its ranks side by side in `sorted` and `order`. */

#ifdef IN_GLOBAL_MEMORY
#define SPACE __global
#define FENCE CLK_GLOBAL_MEM_FENCE
#else
#define SPACE __local
#define FENCE CLK_LOCAL_MEM_FENCE
#endif

#if KEY_BITS == 64
#define ENTRY ulong2
#define ENTRY_OF(key, view) (ulong2)(view, key)
#define KEY_IN(entry) (entry).y
#define VIEW_IN(entry) (uint)(entry).x
#define IS_LESS(a, b) ((a).y < (b).y || ((a).y == (b).y && (a).x < (b).x))
#else
#define ENTRY ulong
#define ENTRY_OF(key, view) upsample(key, (uint)(view))
#define KEY_IN(entry) (uint)((entry) >> 32)
#define VIEW_IN(entry) (uint)(entry)
#define IS_LESS(a, b) ((a) < (b))
#endif

/* A work-group's columns lie side by side, 1 << `across` of them. Without the gaps, work-items that
 * hold eight neighbouring entries each would meet in the same banks. */
#define PLACE(rank, lane) ((((rank) + ((rank) >> 3)) << across) + (lane))

/* The stages that end with entries 1 << `left` apart. */
VP_INLINE void merge(SPACE ENTRY *all, uint count, int across, int left, const int stages,
                     const bool mirrors)
{
    const int size = 1 << stages, middle = size / 2;
    const uint gap = 1u << left, groups = (((count - 1) >> (left + stages)) + 1) << left;
    for (uint item = get_local_id(0); item < groups << across; item += get_local_size(0)) {
        const uint lane = item & ((1u << across) - 1), group = item >> across;
        const uint lower = (group >> left << (left + stages)) + (group & (gap - 1));
        const uint upper = mirrors ? lower ^ (gap - 1) : lower;
        ENTRY own[8];
        VP_UNROLL
        for (int i = 0; i < 8; i++) {
            const uint rank = (i < middle ? lower : upper) + i * gap;
            own[i] = i < size && rank < count ? all[PLACE(rank, lane)] : (ENTRY)(ULONG_MAX);
        }
        VP_UNROLL
        for (int stage = 0; stage < 3; stage++) {
            const int bit = middle >> stage;
            VP_UNROLL
            for (int i = 0; i < 8; i++) {
                if (stage >= stages || i >= size || (i & bit)) continue;
                const int other = mirrors && stage == 0 ? size - 1 - i : i + bit;
                const ENTRY a = own[i], b = own[other];
                const bool swaps = IS_LESS(b, a);
                own[i] = swaps ? b : a;
                own[other] = swaps ? a : b;
            }
        }
        VP_UNROLL
        for (int i = 0; i < 8; i++) {
            const uint rank = (i < middle ? lower : upper) + i * gap;
            if (i < size && rank < count) all[PLACE(rank, lane)] = own[i];
        }
    }
}

__kernel void sort_columns(VP_INPUT(in), __global WORD *sorted, __global uint *order,
                           __local ENTRY *near, __global ENTRY *far, long row, long time,
                           int across)
{
    const uint views = vp_extent(in).z, lanes = 1u << across;
    const long columns = vp_extent(in).x * vp_channels(in), first = get_group_id(0) << across;
    const uint used = min((long)lanes, columns - first);
#ifdef IN_GLOBAL_MEMORY
    SPACE ENTRY *all =
        far + (get_group_id(1) * get_num_groups(0) + get_group_id(0)) * (PLACE(views, 0));
#else
    SPACE ENTRY *all = near;
#endif
    const long start =
        vp_place(in, (long4)(vp_first(in).x, row + get_group_id(1), 0, time)) + first;
    for (uint item = get_local_id(0); item < views << across; item += get_local_size(0)) {
        const uint lane = item & (lanes - 1), view = item >> across;
        const WORD key = KEY_OF(in[start + view * in_box.stride[2] + min(lane, used - 1)]);
        all[PLACE(view, lane)] = ENTRY_OF(key > KEY_OF(INFINITY) ? KEY_OF(NAN) : key, view);
    }
    /* One loop with one barrier, which some drivers compile much sooner. */
    for (int level = 1, left = 0;; left -= 3) {
        barrier(FENCE);
        if (left < 0) {
            left = level / 3 * 3;
            level++;
        }
        if (1u << (level - 1) >= views) break;
        if (level - left == 1) merge(all, views, across, left, 1, true);
        if (level - left == 2) merge(all, views, across, left, 2, true);
        if (level - left == 3) merge(all, views, across, left, 3, true);
        if (level - left > 3) merge(all, views, across, left, 3, false);
    }
    for (uint item = get_local_id(0); item < views * used; item += get_local_size(0)) {
        const uint lane = item / views;
        const ENTRY entry = all[PLACE(item - lane * views, lane)];
        const long to = (get_group_id(1) * columns + first) * views + item;
        sorted[to] = KEY_IN(entry);
        order[to] = VIEW_IN(entry);
    }
}

/* A work-item takes one rank of one component along `stretch` pixels, with its window in local
 * memory. */
__kernel void take_medians(VP_INPUT(in), VP_OUTPUT(out), __global const WORD *sorted,
                           __global const uint *order, __local WORD *windows, long row, long time,
                           int width, int stretch)
{
    const long views = vp_extent(in).z, rank = get_global_id(0), size = vp_whole_size(in).x;
    if (rank >= views) return;
    const uint components = vp_channels(in), component = (uint)get_global_id(1) % components;
    const long first = vp_first(out).x + (long)((uint)get_global_id(1) / components) * stretch;
    const int count = min((long)stretch, vp_first(out).x + vp_extent(out).x - first);
    const long pitch = components * views;
    const long start = ((long)get_global_id(2) * vp_extent(in).x - vp_first(in).x) * pitch +
                       component * views + rank;
    const long to = vp_place(out, (long4)(first, row + get_global_id(2), 0, time)) + component;

    __local WORD *window = windows + get_local_id(0);
    const int step = get_local_size(0);
    for (int i = 0; i <= width; i++) window[i * step] = (WORD)(-1);
    for (int x = 1 - width; x < count; x++) {
        const long edge = first + x - width / 2 - 1;
        const WORD old =
            x > 0 ? sorted[start + vp_border_index(VP_BORDER_REFLECT, edge, size) * pitch]
                  : (WORD)(-1);
        const WORD fresh =
            sorted[start + vp_border_index(VP_BORDER_REFLECT, edge + width, size) * pitch];
        const long view = order[start + (first + max(x, 0)) * pitch];
        WORD below = 0, own = window[0];
        for (int i = 0; i < width; i++) {
            const WORD above = window[(i + 1) * step], kept = own < old ? own : above;
            window[i * step] = max(below, min(kept, fresh));
            below = kept;
            own = above;
        }
        if (x >= 0 && view >= vp_first(out).z && view < vp_first(out).z + vp_extent(out).z)
            out[to + (long)x * components + view * out_box.stride[2]] =
                SAMPLE_OF(window[width / 2 * step]);
    }
}
