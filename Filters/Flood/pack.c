/* The flood's first and last parts, which pack pixels into words and unpack them. */
#include "Core/checked.h"
#include "Core/geometry.h"
#include "Filters/bytes.h"
#include "Filters/parts.h"
#include "flood_pack_text.h"
#include "rule.h"
#include "words.h"

#include <string.h>
#include <voxpipe/opencl.h>

enum { SAMPLES_AN_ITEM = 1 << 16, IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

static const uint64_t EACH_BYTE = 0x0101010101010101;

/* The low eight bits, each as a byte. */
static uint64_t scatter_bits(uint64_t bits)
{
    return (((bits & 255) * EACH_BYTE & 0x8040201008040201) + 127 * EACH_BYTE) >> 7 & EACH_BYTE;
}

static uint64_t pack_word(const vp_pack_rule *rule, const uint8_t *pixels, int count,
                          ptrdiff_t step, const int64_t at[3])
{
    uint32_t set = 0, twos = 0;
    int i = 0;
    for (; step == 1 && i + 16 <= count && i < VP_WORD_PIXELS; i += 16) {
        set |= (vp_zero_bits(pixels + i) ^ 0xffff) << i;
        twos |= vp_top_bits(*(const vp_bytes *)(pixels + i) << 6) << i;
    }
    for (; i < count && i < VP_WORD_PIXELS; i++) {
        set |= (uint32_t)(pixels[i * step] != 0) << i;
        twos |= (uint32_t)(pixels[i * step] >> 1 & 1) << i;
    }
    return vp_packed_word(*rule, set, twos, count, at[0], at[1], at[2]);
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
    vp_pack_rule rule;
    int64_t shape[4];
} host_work;

static void convert_row(const host_work *work, int64_t start, int64_t end, int64_t y, int64_t z,
                        int64_t t)
{
    const vp_pack_rule rule = work->rule;
    const ptrdiff_t step = work->pixels.components;
    const uint64_t flip = rule.inverts ? UINT64_MAX : 0;
    const bool packs = work->packs;
    for (ptrdiff_t c = 0; c < step; c++) {
        uint8_t *pixels = (uint8_t *)vp_view_at(&work->pixels, start, y, z, t) + c;
        uint64_t *word = (uint64_t *)vp_view_at(&work->words, start / VP_WORD_PIXELS, y, z, t) + c;
        for (int64_t x = start, count; x < end; x += count, pixels += count * step, word += step) {
            int64_t skipped = x & (VP_WORD_PIXELS - 1);
            count = vp_least(VP_WORD_PIXELS - skipped, end - x);
            if (packs)
                *word = pack_word(&rule, pixels, (int)count, step, (const int64_t[]){x, y, z});
            else
                unpack_word(pixels, (*word ^ flip) >> (VP_WORD_PIXELS + skipped), count, step);
        }
    }
}

static vp_status convert_rows(void *user, size_t item, int worker)
{
    (void)worker;
    const host_work *work = user;
    vp_region tile = vp_region_tile(&work->pixels.region, work->shape, item);
    for (int64_t y = tile.index[1]; y < tile.index[1] + tile.size[1]; y++)
        convert_row(work, tile.index[0], tile.index[0] + tile.size[0], y, tile.index[2],
                    tile.index[3]);
    return VP_OK;
}

static vp_pack_rule rule_of(const vp_filter *part)
{
    const int64_t *size = vp_filter_input_info(vp_filter_whole(part), 0)->size;
    vp_packing packing = vp_packing_of(part);
    vp_pack_rule rule = {{size[0] - 1, size[1] - 1, size[2] - 1},
                         packing == VP_PACK_MARKS,
                         packing >= VP_PACK_BACKGROUND};
    if (packing == VP_PACK_SLICE_BACKGROUND) rule.last[2] = 0;
    return rule;
}

static vp_status convert_on_host(vp_job *job, const vp_filter *part, bool packs)
{
    host_work work = {.packs = packs, .rule = rule_of(part)};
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
static vp_status convert_on_device(vp_job *job, const vp_filter *part, const char *kernel,
                                   const vp_region *region, int64_t width)
{
    const vp_pack_rule rule = rule_of(part);
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_DATA("rule", &rule, sizeof rule),
                                     {0}};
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
    if (!vp_job_is_opencl(job)) return convert_on_host(job, part, true);
    return convert_on_device(job, part, "pack", region, region->size[0]);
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
    if (!vp_job_is_opencl(job)) return convert_on_host(job, part, false);
    return convert_on_device(job, part, "unpack", region,
                             vp_divide_up(region->index[0] % 8 + region->size[0], 8));
}

static const vp_parameter parameters[] = {VP_PACKING_PARAMETER, {0}};

static const vp_filter_class pack_class = {
    VP_FILTER_CLASS,
    .name = "pack_marks",
    .summary = "Packs a mask and its seeds into words",
    .parameters = parameters,
    .inform = inform_pack,
    .request = request_pixels,
    .generate = pack,
};

static const vp_filter_class unpack_class = {
    VP_FILTER_CLASS,
    .name = "unpack_reached",
    .summary = "A mask of the pixels that a flood has reached",
    .parameters = parameters,
    .output = VP_OUTPUT_MASK,
    .inform = inform_unpack,
    .request = request_words,
    .generate = unpack,
};

vp_filter *vp_part_pack(vp_filter *whole, vp_packing packing)
{
    vp_filter *words = vp_part_new(whole, &pack_class, vp_part_mask(whole, 0));
    vp_set_number(words, "packing", packing);
    return words;
}

vp_filter *vp_part_unpack(vp_filter *whole, vp_filter *words, vp_packing packing)
{
    vp_filter *pixels = vp_part_new(whole, &unpack_class, words);
    vp_set_number(pixels, "packing", packing);
    return pixels;
}
