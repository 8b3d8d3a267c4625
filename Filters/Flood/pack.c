/* The flood's first and last parts, which pack pixels into words and unpack them. */
#include "Core/checked.h"
#include "Core/geometry.h"
#include "flood_pack_text.h"
#include "words.h"

#include <string.h>
#include <voxpipe/opencl.h>

enum { SAMPLES_AN_ITEM = 1 << 16, IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

static const uint64_t EACH_BYTE = 0x0101010101010101;

/* Bit 0 of each of eight bytes. */
static uint64_t gather_bits(uint64_t bytes)
{
    return (bytes & EACH_BYTE) * 0x0102040810204080 >> 56;
}

/* The reverse, for the low eight bits. */
static uint64_t scatter_bits(uint64_t bits)
{
    return (((bits & 255) * EACH_BYTE & 0x8040201008040201) + 127 * EACH_BYTE) >> 7 & EACH_BYTE;
}

static uint64_t pack_word(const uint8_t *marks, int64_t count, ptrdiff_t step)
{
    uint64_t mask = 0, seeds = 0;
    if (IS_LITTLE_ENDIAN && step == 1 && count == VP_WORD_PIXELS) {
        for (int i = 0; i < VP_WORD_PIXELS; i += 8) {
            uint64_t bytes;
            memcpy(&bytes, marks + i, sizeof bytes);
            mask |= gather_bits(bytes) << i;
            seeds |= gather_bits(bytes >> 1) << i;
        }
    } else {
        for (int i = 0; i < count; i++) {
            mask |= (uint64_t)(marks[i * step] & 1) << i;
            seeds |= (uint64_t)(marks[i * step] >> 1 & 1) << i;
        }
    }
    return mask | seeds | seeds << VP_WORD_PIXELS;
}

static void unpack_word(uint8_t *pixels, uint64_t reached, int64_t count, ptrdiff_t step)
{
    if (IS_LITTLE_ENDIAN && step == 1 && count == VP_WORD_PIXELS) {
        for (int i = 0; i < VP_WORD_PIXELS; i += 8)
            memcpy(pixels + i, &(uint64_t){scatter_bits(reached >> i)}, sizeof reached);
    } else {
        for (int i = 0; i < count; i++) pixels[i * step] = reached >> i & 1;
    }
}

typedef struct host_work {
    vp_view pixels, words;
    bool packs;
    int64_t shape[4];
} host_work;

static vp_status convert_rows(void *user, size_t item, int worker)
{
    (void)worker;
    const host_work *work = user;
    vp_region tile = vp_region_tile(&work->pixels.region, work->shape, item);
    int64_t start = tile.index[0], end = start + tile.size[0], z = tile.index[2], t = tile.index[3];
    ptrdiff_t step = work->pixels.components;
    for (int64_t y = tile.index[1]; y < tile.index[1] + tile.size[1]; y++) {
        uint8_t *pixels = vp_view_at(&work->pixels, start, y, z, t);
        uint64_t *words = vp_view_at(&work->words, start / VP_WORD_PIXELS, y, z, t);
        for (int64_t x = start, count; x < end; x += count, pixels += count * step, words += step) {
            int64_t skipped = x % VP_WORD_PIXELS;
            count = vp_least(VP_WORD_PIXELS - skipped, end - x);
            for (ptrdiff_t c = 0; c < step; c++) {
                if (work->packs)
                    words[c] = pack_word(pixels + c, count, step);
                else
                    unpack_word(pixels + c, words[c] >> (VP_WORD_PIXELS + skipped), count, step);
            }
        }
    }
    return VP_OK;
}

static vp_status convert_on_host(vp_job *job, bool packs)
{
    host_work work = {.packs = packs};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, packs ? &work.pixels : &work.words);
    if (status == VP_OK) status = vp_job_output(job, packs ? &work.words : &work.pixels);
    if (status != VP_OK) return status;
    const vp_region *region = &work.pixels.region;
    work.shape[0] = vp_least(region->size[0], SAMPLES_AN_ITEM);
    work.shape[1] = SAMPLES_AN_ITEM / work.shape[0];
    work.shape[2] = work.shape[3] = 1;
    return vp_job_parallel(job, vp_region_tile_count(region, work.shape), convert_rows, &work);
}

/* `width` is how many work-items a row takes. */
static vp_status convert_on_device(vp_job *job, const char *kernel, const vp_region *region,
                                   int64_t width)
{
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0), VP_BIND_OUTPUT("out"), {0}};
    const int64_t *size = region->size;
    return vp_run_opencl(job, &(vp_opencl_launch){VP_OPENCL_LAUNCH(vp_flood_pack_text),
                                                  .name = kernel, .arguments = arguments,
                                                  .items = {(size_t)width, (size_t)size[1],
                                                            (size_t)(size[2] * size[3])},
                                                  .group = {16, 8}});
}

static vp_status inform_pack(vp_filter *part, vp_outline *outline)
{
    (void)part;
    outline->info->type = VP_U64;
    outline->info->size[0] = vp_divide_up(outline->info->size[0], VP_WORD_PIXELS);
    outline->cost = 2 * VP_WORD_PIXELS;
    return VP_OK;
}

static void request_pixels(const vp_filter *part, int input, const vp_region *region,
                           vp_region *needed)
{
    *needed = *region;
    needed->index[0] *= VP_WORD_PIXELS;
    needed->size[0] = vp_least(region->size[0] * VP_WORD_PIXELS,
                               vp_filter_input_info(part, input)->size[0] - needed->index[0]);
}

static vp_status pack(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)part;
    if (!vp_job_is_opencl(job)) return convert_on_host(job, true);
    return convert_on_device(job, "pack", region, region->size[0]);
}

static vp_status inform_unpack(vp_filter *part, vp_outline *outline)
{
    outline->info->size[0] = vp_filter_input_info(vp_filter_whole(part), 0)->size[0];
    return VP_OK;
}

static void request_words(const vp_filter *part, int input, const vp_region *region,
                          vp_region *needed)
{
    (void)part, (void)input;
    *needed = *region;
    needed->index[0] /= VP_WORD_PIXELS;
    needed->size[0] =
        vp_divide_up(region->index[0] + region->size[0], VP_WORD_PIXELS) - needed->index[0];
}

static vp_status unpack(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)part;
    if (!vp_job_is_opencl(job)) return convert_on_host(job, false);
    return convert_on_device(job, "unpack", region,
                             vp_divide_up(region->index[0] % 8 + region->size[0], 8));
}

const vp_filter_class vp_flood_pack_class = {
    VP_FILTER_CLASS,
    .name = "pack_marks",
    .summary = "Packs a mask and its seeds into words",
    .inform = inform_pack,
    .request = request_pixels,
    .generate = pack,
};

const vp_filter_class vp_flood_unpack_class = {
    VP_FILTER_CLASS,
    .name = "unpack_reached",
    .summary = "A mask of the pixels that a flood has reached",
    .output = VP_OUTPUT_MASK,
    .inform = inform_unpack,
    .request = request_words,
    .generate = unpack,
};
