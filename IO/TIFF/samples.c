/* Turning the rows of a TIFF strip or tile into pixels. */
#include "Core/samples.h"
#include "Core/error.h"
#include "IO/TIFF/page.h"

#include <stdlib.h>
#include <string.h>

/* A native integer of up to 8 bytes. With a constant `bytes`, each is one instruction. */
static inline uint64_t load(const unsigned char *from, size_t bytes)
{
    uint64_t value = 0;
    memcpy((char *)&value + (vp_host_is_little_endian() ? 0 : 8 - bytes), from, bytes);
    return value;
}

static inline void store(unsigned char *to, size_t bytes, uint64_t value)
{
    memcpy(to, (char *)&value + (vp_host_is_little_endian() ? 0 : 8 - bytes), bytes);
}

/* ---- Byte order and predictors ---- */

static inline void swap_samples(unsigned char *row, size_t row_bytes, size_t bytes)
{
    for (size_t at = 0; at < row_bytes; at += bytes)
        store(row + at, bytes, __builtin_bswap64(load(row + at, bytes)) >> (64 - 8 * bytes));
}

/* Each sample is stored as its difference from the one `lag_bytes` before. */
static inline void add_up(unsigned char *row, size_t row_bytes, size_t lag_bytes, size_t bytes)
{
    for (size_t start = 0; start < lag_bytes; start += bytes) {
        uint64_t sum = 0;
        for (size_t at = start; at < row_bytes; at += lag_bytes) {
            sum += load(row + at, bytes);
            store(row + at, bytes, sum);
        }
    }
}

static inline void restore_row(const vp_tiff_page *page, unsigned char *row, size_t bytes)
{
    if (page->swapped && bytes > 1) swap_samples(row, page->row_bytes, bytes);
    if (page->predictor == PREDICTOR_HORIZONTAL)
        add_up(row, page->row_bytes, (size_t)vp_tiff_chunk_samples(page) * bytes, bytes);
}

/* The floating-point predictor stores a row's most significant bytes, then the next ones and so
 * on, in either byte order, all as differences. */
static vp_status restore_floats(const vp_tiff_page *page, unsigned char *rows, int64_t count)
{
    unsigned char *sorted = malloc(page->row_bytes);
    if (!sorted) return vp_fail_memory();
    size_t bytes = page->bits / 8, samples = page->row_bytes / bytes;
    for (unsigned char *row = rows; count > 0; count--, row += page->row_bytes) {
        memcpy(sorted, row, page->row_bytes);
        add_up(sorted, page->row_bytes, (size_t)vp_tiff_chunk_samples(page), 1);
        for (size_t rank = 0; rank < bytes; rank++) {
            size_t place = vp_host_is_little_endian() ? bytes - 1 - rank : rank;
            for (size_t i = 0; i < samples; i++)
                row[i * bytes + place] = sorted[rank * samples + i];
        }
    }
    free(sorted);
    return VP_OK;
}

vp_status vp_tiff_restore_rows(const vp_tiff_page *page, unsigned char *rows, int64_t count)
{
    if (page->predictor == PREDICTOR_FLOATINGPOINT) return restore_floats(page, rows, count);
    for (unsigned char *row = rows; count > 0; count--, row += page->row_bytes) {
        switch (page->bits) {
        case 8: restore_row(page, row, 1); break;
        case 16: restore_row(page, row, 2); break;
        case 24: restore_row(page, row, 3); break;
        case 32: restore_row(page, row, 4); break;
        case 64: restore_row(page, row, 8); break;
        default: break; /* packed bits have no byte order */
        }
    }
    return VP_OK;
}

/* ---- Samples to components ---- */

/* Whether each stored sample is a component as it stands. */
static bool keeps_samples(const vp_tiff_conversion *conversion)
{
    return !conversion->palette[0] && !conversion->invert &&
           conversion->page->bits == 8 * conversion->sample_bytes;
}

bool vp_tiff_is_copy(const vp_tiff_conversion *conversion)
{
    size_t samples = (size_t)vp_tiff_chunk_samples(conversion->page);
    return keeps_samples(conversion) &&
           samples * conversion->sample_bytes == conversion->pixel_bytes;
}

static uint64_t sample_at(const unsigned char *row, size_t index, size_t bits)
{
    if (bits % 8 == 0) return load(row + index * (bits / 8), bits / 8);
    /* Packed samples run from the top bit of each byte down. */
    size_t begin = index * bits, end = begin + bits;
    uint64_t window = 0;
    for (size_t byte = begin / 8; byte * 8 < end; byte++) window = window << 8 | row[byte];
    return window >> (8 - end % 8) % 8 & ((UINT64_C(1) << bits) - 1);
}

static void look_up_colours(const vp_tiff_conversion *conversion, const unsigned char *row,
                            size_t first, size_t count, unsigned char *out)
{
    for (size_t x = first; x < first + count; x++, out += conversion->pixel_bytes) {
        uint64_t index = sample_at(row, x, conversion->page->bits);
        for (size_t colour = 0; colour < 3; colour++) {
            uint16_t entry = conversion->palette[colour][index];
            if (conversion->sample_bytes == 1)
                out[colour] = (unsigned char)(entry >> conversion->page->colour_shift);
            else
                store(out + 2 * colour, 2, entry);
        }
    }
}

/* A sign, 7 bits of exponent and 16 of fraction. A float holds them all. */
static uint32_t widen_float(uint64_t stored)
{
    int exponent = (int)(stored >> 16 & 0x7f);
    float fraction = (float)(stored & 0xffff);
    float value = exponent == 0x7f ? (fraction == 0 ? INFINITY : NAN)
                  : exponent == 0  ? ldexpf(fraction, -62 - 16)
                                   : ldexpf(fraction + 0x10000, exponent - 63 - 16);
    if (stored >> 23) value = -value;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void unpack(const vp_tiff_conversion *conversion, const unsigned char *row, size_t first,
                   size_t count, unsigned char *out)
{
    const vp_tiff_page *page = conversion->page;
    size_t samples = (size_t)vp_tiff_chunk_samples(page), bytes = conversion->sample_bytes;
    uint64_t white = UINT64_MAX >> (64 - page->bits);
    uint64_t sign = vp_is_signed_integer(page->type) ? white / 2 + 1 : 0;
    for (size_t x = first; x < first + count; x++, out += conversion->pixel_bytes) {
        for (size_t sample = 0; sample < samples; sample++) {
            uint64_t value = sample_at(row, x * samples + sample, page->bits);
            if (conversion->invert && sample == 0) value = white - value;
            if (page->type == VP_F32) value = widen_float(value);
            store(out + sample * bytes, bytes, (value ^ sign) - sign);
        }
    }
}

void vp_tiff_convert_row(const vp_tiff_conversion *conversion, const unsigned char *row,
                         size_t first, size_t count, unsigned char *out)
{
    size_t bytes = (size_t)vp_tiff_chunk_samples(conversion->page) * conversion->sample_bytes;
    if (conversion->palette[0])
        look_up_colours(conversion, row, first, count, out);
    else if (!keeps_samples(conversion))
        unpack(conversion, row, first, count, out);
    else
        vp_samples_copy(out, (ptrdiff_t)conversion->pixel_bytes, row + first * bytes,
                        (ptrdiff_t)bytes, bytes, count);
}
