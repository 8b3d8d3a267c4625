/* Patterned images, and short ways to read, write and check files. */
#include "Testing/IO/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

char warnings[WARNINGS_BYTES];

uint64_t pattern(int64_t x, int64_t y, int64_t page, int sample, int bits)
{
    uint64_t value = (uint64_t)(((page * 1009 + sample) * 100003 + y) * 1000003 + x + 1);
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return value >> (64 - bits);
}

static size_t place_of_byte(size_t rank, size_t bytes)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? rank : bytes - 1 - rank;
}

uint64_t load_bits(const void *from, size_t bytes)
{
    uint64_t value = 0;
    for (size_t rank = 0; rank < bytes; rank++)
        value |= (uint64_t)((const unsigned char *)from)[place_of_byte(rank, bytes)] << 8 * rank;
    return value;
}

void store_bits(void *to, size_t bytes, uint64_t value)
{
    for (size_t rank = 0; rank < bytes; rank++)
        ((unsigned char *)to)[place_of_byte(rank, bytes)] = (unsigned char)(value >> 8 * rank);
}

void pack_bits(unsigned char *row, size_t index, int bits, uint64_t value)
{
    for (int bit = 0; bit < bits; bit++) {
        size_t place = index * (size_t)bits + (size_t)bit;
        if (value >> (bits - 1 - bit) & 1) row[place / 8] |= 0x80 >> place % 8;
    }
}

static uint64_t patterned_bits(const void *row, const int64_t at[4], int component)
{
    const vp_info *info = row;
    return pattern(at[0], at[1], at[2] + info->size[2] * at[3], component,
                   8 * (int)vp_type_size(info->type));
}

/* Steps `at` through an image in memory order; false after the last pixel. */
static bool advance(int64_t at[4], const int64_t size[4])
{
    for (int axis = 0; axis < 4; axis++) {
        if (++at[axis] < size[axis]) return true;
        at[axis] = 0;
    }
    return false;
}

vp_image *patterned_image(const vp_info *info)
{
    vp_image *image = vp_image_new(info);
    char *sample = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    ck_assert_msg(sample, "%s", vp_last_error());
    size_t bytes = vp_type_size(info->type);
    int64_t at[4] = {0};
    do {
        for (int c = 0; c < info->components; c++, sample += bytes)
            store_bits(sample, bytes, patterned_bits(info, at, c));
    } while (advance(at, info->size));
    assert_ok(vp_image_unmap(image));
    return image;
}

void assert_pixels(vp_image *image, const int64_t first[4], expected_bits *expected,
                   const void *row)
{
    const vp_info *info = vp_image_info(image);
    ptrdiff_t stride_bytes[4];
    const char *pixels = vp_image_map(image, NULL, VP_READ, stride_bytes);
    ck_assert_msg(pixels, "%s", vp_last_error());
    size_t bytes = vp_type_size(info->type);
    int64_t at[4] = {0};
    do {
        const char *sample = pixels;
        int64_t whole[4];
        for (int axis = 0; axis < 4; axis++) {
            sample += at[axis] * stride_bytes[axis];
            whole[axis] = at[axis] + (first ? first[axis] : 0);
        }
        for (int c = 0; c < info->components; c++, sample += bytes) {
            uint64_t found = load_bits(sample, bytes);
            uint64_t due = expected(row, whole, c) & UINT64_MAX >> (64 - 8 * bytes);
            /* Check records every assertion that passes, which is too slow for each sample. */
            if (found != due)
                ck_abort_msg("component %d at %" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64
                             " is %#" PRIx64 ", not %#" PRIx64,
                             c, whole[0], whole[1], whole[2], whole[3], found, due);
        }
    } while (advance(at, info->size));
    assert_ok(vp_image_unmap(image));
}

void assert_patterned(vp_image *image, const vp_info *info)
{
    assert_shape(vp_image_info(image), info->type, info->components, info->size);
    assert_pixels(image, NULL, patterned_bits, info);
}

void assert_patterned_region(vp_image *image, const vp_info *info, const vp_region *region)
{
    assert_shape(vp_image_info(image), info->type, info->components, region->size);
    assert_pixels(image, region->index, patterned_bits, info);
}

unsigned char *patterned_bytes(const vp_info *info, const char *order, bool big_endian,
                               size_t *bytes)
{
    static const char letters[] = "xyztc";
    const int64_t size[] = {info->size[0], info->size[1], info->size[2], info->size[3],
                            info->components};
    size_t width = vp_type_size(info->type);
    *bytes = width * (size_t)(size[0] * size[1] * size[2] * size[3] * size[4]);
    unsigned char *stored = malloc(*bytes);
    ck_assert_ptr_nonnull(stored);
    for (size_t i = 0; i < *bytes / width; i++) {
        int64_t at[5] = {0}, rest = (int64_t)i;
        for (const char *letter = order; *letter; letter++) {
            ptrdiff_t axis = strchr(letters, *letter) - letters;
            at[axis] = rest % size[axis];
            rest /= size[axis];
        }
        uint64_t value = patterned_bits(info, at, (int)at[4]);
        for (size_t rank = 0; rank < width; rank++)
            stored[i * width + (big_endian ? width - 1 - rank : rank)] =
                (unsigned char)(value >> 8 * rank);
    }
    return stored;
}

void assert_shape(const vp_info *info, vp_type type, int components, const int64_t size[4])
{
    ck_assert_str_eq(vp_type_name(info->type), vp_type_name(type));
    ck_assert_int_eq(info->components, components);
    for (int axis = 0; axis < 4; axis++) ck_assert_int_eq(info->size[axis], size[axis]);
}

void assert_near(const double *found, const double *expected, int count, double relative)
{
    for (int i = 0; i < count; i++)
        ck_assert_msg(fabs(found[i] - expected[i]) <= relative * fabs(expected[i]),
                      "number %d is %.17g, not %.17g", i, found[i], expected[i]);
}

void assert_geometry(const vp_info *info, const geometry *due, double tolerance)
{
    bool turned = false;
    for (int i = 0; i < 9; i++) turned |= due->direction[i] != 0;
    for (int i = 0; i < 9; i++)
        ck_assert_msg(fabs(info->direction[i] - (turned ? due->direction[i] : i % 4 == 0)) <=
                          tolerance,
                      "entry %d of the direction is %.10g", i, info->direction[i]);
    for (int axis = 0; axis < 4; axis++) {
        double spacing = due->spacing[axis] != 0 ? due->spacing[axis] : 1;
        ck_assert_msg(fabs(info->spacing[axis] - spacing) <= tolerance * spacing,
                      "spacing %d is %.10g", axis, info->spacing[axis]);
        ck_assert_msg(fabs(info->origin[axis] - due->origin[axis]) <=
                          tolerance * (1 + fabs(due->origin[axis])),
                      "origin %d is %.10g", axis, info->origin[axis]);
    }
    ck_assert_str_eq(vp_unit_name(info->unit), vp_unit_name(due->unit));
}

vp_pipeline *new_pipeline(void)
{
    return new_pipeline_in(NULL);
}

vp_pipeline *new_pipeline_in(vp_context *context)
{
    vp_pipeline *pipeline = vp_pipeline_new(context);
    vp_pipeline_on_warning(pipeline, add_warning, warnings);
    return pipeline;
}

void assert_warned(const char *part)
{
    if (part)
        assert_contains(warnings, part);
    else
        ck_assert_str_eq(warnings, "");
}

vp_image *read_image(const char *path, const vp_region *region)
{
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, path);
    assert_ok(region ? vp_update_region(read, region) : vp_update(read));
    vp_image *image = vp_image_retain(vp_output(read));
    vp_pipeline_free(pipeline);
    return image;
}

vp_image *read_step(const char *step)
{
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_parse(pipeline, step);
    assert_ok(vp_update(read));
    vp_image *image = vp_image_retain(vp_output(read));
    vp_pipeline_free(pipeline);
    return image;
}

void assert_step_fails(const char *steps, vp_status status, const char *cause)
{
    vp_pipeline *pipeline = new_pipeline();
    vp_status found = vp_update(vp_parse(pipeline, steps));
    ck_assert_msg(found == status, "status %d, not %d: %s", found, status,
                  vp_pipeline_error(pipeline));
    assert_contains(vp_pipeline_error(pipeline), cause);
    vp_pipeline_free(pipeline);
}

const char *metadata_of(const char *path, const char *key)
{
    static char found[1024];
    snprintf(found, sizeof found, "(none)");
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, path);
    assert_ok(vp_update_info(read, NULL));
    const char *name, *value;
    for (size_t i = 0; (name = vp_read_metadata(read, i, &value)); i++)
        if (strcmp(name, key) == 0) snprintf(found, sizeof found, "%s", value);
    vp_pipeline_free(pipeline);
    return found;
}

vp_status write_image(vp_image *image, const char *path, const char *compression)
{
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write = vp_write(vp_input(pipeline, image), path);
    vp_set(write, "compression", compression);
    vp_status status = vp_update(write);
    vp_pipeline_free(pipeline);
    return status;
}

void assert_unreadable(const char *path, vp_status status, const char *cause)
{
    vp_pipeline *pipeline = new_pipeline();
    vp_status found = vp_update(vp_read(pipeline, path));
    ck_assert_msg(found == status, "status %d, not %d: %s", found, status,
                  vp_pipeline_error(pipeline));
    assert_contains(vp_pipeline_error(pipeline), path);
    assert_contains(vp_pipeline_error(pipeline), cause);
    vp_pipeline_free(pipeline);
}

void capture_printing(void)
{
    int log = open("printed", O_WRONLY | O_CREAT, 0600);
    ck_assert(dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0);
}

void assert_nothing_printed(void)
{
    size_t bytes = 0;
    ck_assert(fflush(NULL) == 0);
    char *printed = (char *)load_file("printed", &bytes);
    ck_assert_str_eq(printed, "");
    free(printed);
}

unsigned char *load_file(const char *path, size_t *bytes)
{
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file && fseek(file, 0, SEEK_END) == 0, "cannot open %s", path);
    *bytes = (size_t)ftell(file);
    unsigned char *data = calloc(*bytes + 1, 1);
    ck_assert(data && fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, *bytes, file) == *bytes);
    ck_assert(fclose(file) == 0);
    return data;
}

void save_file(const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0);
}

void append_file(const char *path, const void *data, size_t bytes, packing how)
{
    if (how == GZIP) {
        gzFile file = gzopen(path, "ab");
        ck_assert(file && gzfwrite(data, 1, bytes, file) == bytes && gzclose(file) == Z_OK);
        return;
    }
    uLongf stored = how == ZLIB ? compressBound(bytes) : bytes;
    unsigned char *packed = malloc(stored + 1);
    ck_assert(packed && (how == PLAIN || compress(packed, &stored, data, bytes) == Z_OK));
    FILE *file = fopen(path, "ab");
    ck_assert(file && fwrite(how == ZLIB ? packed : data, 1, stored, file) == stored);
    ck_assert(fclose(file) == 0);
    free(packed);
}

int count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    int count = -2; /* "." and ".." */
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}
