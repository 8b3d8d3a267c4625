/* A job on the CPU as tiles, whose rows are read and written as sort keys. */
#include "keys.h"

#include "Core/Cpu/sweep.h"
#include "Core/job.h"

#include <string.h>

enum { NARROWEST_BYTES = 512, SMALLEST_TILE_BYTES = 8192, TILES_A_THREAD = 4 };
/* The cache lines that a turned row crosses should stay in the first cache for the next. */
enum {
    TURNED_ROW_BYTES = 96,
    TURNED_PIXELS = 24,
    TURNED_SPAN_BYTES = 16 << 10,
    PACKED_BYTES = 2048
};

uint64_t vp_key_of(vp_type type, double value)
{
    uint64_t sample = vp_sample_bits(type, value), key = 0;
    vp_rows_baseline.to_key[type](&key, &sample, 1);
    return key;
}

vp_status vp_keys_open(vp_job *job, vp_border border, uint64_t outside, vp_keys *keys)
{
    vp_context *context = job->device->context;
    *keys = (vp_keys){job, vp_rows_for(context->simd), .border = border, .outside = outside};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &keys->in);
    if (status == VP_OK) status = vp_job_output(job, &keys->out);
    if (status != VP_OK) return status;
    memcpy(keys->size, vp_filter_input_info(job->filter, 0)->size, sizeof keys->size);
    memcpy(keys->shape, job->region.size, sizeof keys->shape);
    keys->shape[3] = 1;
    keys->sample_bytes = (ptrdiff_t)vp_type_size(keys->in.type);
    keys->pixel_bytes = keys->sample_bytes * keys->in.components;
    keys->allowance_bytes = (int64_t)(vp_pool_limit(&context->cpu.pool) / 8) / context->threads;
    keys->streams = vp_tiles_should_stream(&keys->out);
    return VP_OK;
}

bool vp_keys_should_turn(const vp_info *input)
{
    const int64_t width = input->size[0], bytes = (int64_t)vp_type_size(input->type);
    return width <= TURNED_PIXELS && width * input->components * bytes <= TURNED_ROW_BYTES &&
           input->size[1] >= 8 * width;
}

static void exchange(int64_t pair[2])
{
    const int64_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

static void turn_view(vp_view *view)
{
    const ptrdiff_t first = view->stride_bytes[0];
    view->stride_bytes[0] = view->stride_bytes[1];
    view->stride_bytes[1] = first;
    exchange(view->region.index);
    exchange(view->region.size);
}

void vp_keys_turn(vp_keys *keys)
{
    turn_view(&keys->in);
    turn_view(&keys->out);
    exchange(keys->size);
    exchange(keys->shape);
    keys->is_turned = true;
    keys->streams = false;
    vp_keys_limit(keys, 0, TURNED_SPAN_BYTES / (keys->size[1] * keys->pixel_bytes));
}

/* Consecutive pixels of a row of the input. */
static void load_pixels(const vp_keys *keys, char *to, const char *from, int64_t pixels)
{
    vp_convert_function *to_key = keys->rows->to_key[keys->in.type];
    const ptrdiff_t bytes = keys->pixel_bytes, step = keys->in.stride_bytes[0];
    if (!keys->is_turned) {
        to_key(to, from, pixels * keys->in.components);
        return;
    }
    _Alignas(VP_CACHE_LINE) char packed[PACKED_BYTES];
    for (int64_t done = 0, count; done < pixels; done += count) {
        count = vp_least(pixels - done, PACKED_BYTES / bytes);
        vp_copy_rows(packed, bytes, from + done * step, step, bytes, count);
        to_key(to + done * bytes, packed, count * keys->in.components);
    }
}

static void store_turned(const vp_keys *keys, char *to, const char *from, int64_t pixels)
{
    const ptrdiff_t bytes = keys->pixel_bytes, step = keys->out.stride_bytes[0];
    _Alignas(VP_CACHE_LINE) char packed[PACKED_BYTES];
    for (int64_t done = 0, count; done < pixels; done += count) {
        count = vp_least(pixels - done, PACKED_BYTES / bytes);
        keys->rows->from_key[keys->out.type](packed, from + done * bytes,
                                             count * keys->out.components);
        vp_copy_rows(to + done * step, step, packed, bytes, bytes, count);
    }
}

void vp_keys_fill(const vp_keys *keys, char *to, int64_t count)
{
    if (count > 0) vp_repeat(to, (const char *)&keys->outside, keys->sample_bytes, count);
}

/* A row of keys whose first pixel is at `x`. Those from `first` up to `end` are inside the image.
 */
typedef struct key_row {
    char *keys;
    const char *source;
    int64_t x, first, end;
} key_row;

/* The pixels from `from` up to `to`, which all lie to one side of the image. */
static void load_margin(const vp_keys *keys, const key_row *row, int64_t from, int64_t to)
{
    const ptrdiff_t bytes = keys->pixel_bytes;
    if (keys->border == VP_BORDER_CONSTANT) {
        vp_keys_fill(keys, row->keys + from * bytes, (to - from) * keys->in.components);
        return;
    }
    const int64_t times = keys->border == VP_BORDER_NEAREST ? to - from : 1;
    for (int64_t i = from; i < to; i += times) {
        const int64_t shown = vp_border_index(keys->border, row->x + i, keys->size[0]);
        if (shown - row->x < row->first || shown - row->x >= row->end) {
            load_pixels(keys, row->keys + i * bytes,
                        row->source + (shown - keys->in.region.index[0]) * keys->in.stride_bytes[0],
                        1);
            if (times > 1)
                vp_repeat(row->keys + (i + 1) * bytes, row->keys + i * bytes, bytes, times - 1);
        } else {
            vp_repeat(row->keys + i * bytes, row->keys + (shown - row->x) * bytes, bytes, times);
        }
    }
}

void vp_keys_load(const vp_keys *keys, char *to, const int64_t at[4], int64_t pixels)
{
    const vp_view *in = &keys->in;
    int64_t y = vp_border_index(keys->border, at[1], keys->size[1]);
    int64_t z = vp_border_index(keys->border, at[2], keys->size[2]);
    if (y < 0 || z < 0) {
        vp_keys_fill(keys, to, pixels * in->components);
        return;
    }
    const char *row = vp_view_at(in, in->region.index[0], y, z, at[3]);
    int64_t first = vp_least(pixels, vp_most(0, -at[0]));
    int64_t end = vp_most(first, vp_least(pixels, keys->size[0] - at[0]));
    if (end > first)
        load_pixels(keys, to + first * keys->pixel_bytes,
                    vp_view_at(in, at[0] + first, y, z, at[3]), end - first);
    const key_row loaded = {to, row, at[0], first, end};
    load_margin(keys, &loaded, 0, first);
    load_margin(keys, &loaded, end, pixels);
}

void vp_keys_store(const vp_keys *keys, const int64_t at[4], const char *from, int64_t pixels,
                   char *spare)
{
    vp_type type = keys->out.type;
    char *to = vp_view_at(&keys->out, at[0], at[1], at[2], at[3]);
    if (keys->is_turned) {
        store_turned(keys, to, from, pixels);
        return;
    }
    bool is_own_key = type == VP_U8 || type == VP_U16 || type == VP_U32 || type == VP_U64;
    if (!keys->streams || !is_own_key)
        keys->rows->from_key[type](keys->streams ? spare : to, from, pixels * keys->out.components);
    if (keys->streams)
        keys->rows->stream(to, is_own_key ? from : spare, (size_t)(pixels * keys->pixel_bytes));
}

void vp_keys_limit(vp_keys *keys, int axis, int64_t most)
{
    int64_t whole = keys->out.region.size[axis];
    int64_t part = vp_divide_up(whole, vp_divide_up(whole, vp_most(1, most)));
    if (axis == 0) part = vp_round_up(part, VP_CACHE_LINE / keys->sample_bytes);
    keys->shape[axis] = vp_least(keys->shape[axis], part);
}

void vp_keys_share(vp_keys *keys, const int overlap[3])
{
    const int64_t *shape = keys->shape;
    size_t workers = (size_t)vp_job_workers(keys->job);
    while (workers > 1 &&
           shape[0] * shape[1] * shape[2] * keys->pixel_bytes > SMALLEST_TILE_BYTES) {
        int best = -1;
        double least = INFINITY;
        for (int axis = 2; axis >= 0; axis--) {
            /* Memory is fetched much faster in long rows. */
            int64_t narrowest = axis == 0 ? vp_most(NARROWEST_BYTES / keys->pixel_bytes, 64) : 1;
            double waste =
                (double)(overlap[axis] + (axis == 0 ? narrowest / 2 : 0)) / (double)shape[axis];
            if (shape[axis] >= 2 * narrowest && waste < least) best = axis, least = waste;
        }
        size_t tiles = vp_region_tile_count(&keys->out.region, shape);
        if (best < 0 || tiles >= workers * (least < 0.125 ? TILES_A_THREAD : 1)) return;
        vp_keys_limit(keys, best, vp_divide_up(shape[best], 2));
    }
}

vp_status vp_keys_check(const vp_keys *keys)
{
    return vp_job_cancelled(keys->job) ? vp_fail_cancelled() : VP_OK;
}
