/* ImageJ's image description, read and written: lines of key=value that give the axes and their
 * calibration. Ours have further keys with the exact geometry, which ImageJ passes over. */
#include "Core/geometry.h"
#include "IO/TIFF/writer.h"
#include "IO/space.h"

#include <stdlib.h>
#include <string.h>

/* ---- Writing ---- */

/* ImageJ takes the resolution tags to be in the description's unit. ITK heeds them only in
 * centimetres or inches, and never learns the distance between slices. So a single slice in
 * millimetres or metres is described in centimetres, which both read rightly. */
static vp_unit described_unit(const vp_info *info)
{
    bool near_cm = info->unit == VP_UNIT_MM || info->unit == VP_UNIT_M;
    return near_cm && info->size[2] == 1 ? VP_UNIT_CM : info->unit;
}

vp_tiff_resolution vp_tiff_resolution_in(const vp_info *info, vp_unit unit)
{
    vp_tiff_resolution resolution = {
        {0}, unit == VP_UNIT_CM || unit == VP_UNIT_INCH ? unit : VP_UNIT_NONE};
    for (int axis = 0; axis < 2; axis++) {
        double density = 1 / (info->spacing[axis] * vp_unit_factor(info->unit, unit));
        /* A tag is a fraction of two 32-bit numbers. */
        if (!(density > 1e-5 && density < 1e9)) return (vp_tiff_resolution){{0}, VP_UNIT_NONE};
        resolution.density[axis] = density;
    }
    return resolution;
}

vp_tiff_resolution vp_tiff_imagej_resolution(const vp_info *info)
{
    return vp_tiff_resolution_in(info, described_unit(info));
}

static void add_numbers(vp_string *description, const char *key, const double *values, size_t count)
{
    vp_string_add(description, "%s=", key);
    for (size_t i = 0; i < count; i++)
        vp_string_add(description, "%s%c", vp_number_text(values[i]).text,
                      i + 1 < count ? ',' : '\n');
}

static void add_number(vp_string *description, const char *key, double value)
{
    add_numbers(description, key, &value, 1);
}

void vp_tiff_imagej_describe(const vp_info *info, int channels, vp_string *description)
{
    /* With an `images` key, ImageJ would skip the directories and take the pages' pixels to follow
     * one another, which compressed ones do not. */
    const int64_t *size = info->size;
    vp_string_add(description, "ImageJ=1.11a\n");
    if (channels > 1) vp_string_add(description, "channels=%d\nmode=composite\n", channels);
    if (size[2] > 1) add_number(description, "slices", (double)size[2]);
    if (size[3] > 1) add_number(description, "frames", (double)size[3]);
    if (channels > 1 || size[3] > 1) vp_string_add(description, "hyperstack=true\n");

    vp_unit unit = described_unit(info);
    if (unit != VP_UNIT_NONE && vp_tiff_imagej_resolution(info).density[0] > 0)
        vp_string_add(description, "unit=%s\n", vp_unit_name(unit));
    if (size[2] > 1) add_number(description, "spacing", info->spacing[2]);
    if (size[3] > 1) add_number(description, "finterval", info->spacing[3]);
    vp_tiff_describe_exactly(info, description);
}

void vp_tiff_describe_exactly(const vp_info *info, vp_string *description)
{
    const int64_t *size = info->size;
    const double sizes[] = {(double)size[0], (double)size[1], (double)size[2], (double)size[3]};
    add_numbers(description, "voxpipe_size", sizes, 4);
    add_numbers(description, "voxpipe_step", info->spacing, 4);
    add_numbers(description, "voxpipe_origin", info->origin, 4);
    add_numbers(description, "voxpipe_direction", info->direction, 9);
    if (info->unit != VP_UNIT_NONE)
        vp_string_add(description, "voxpipe_lengths=%s\n", vp_unit_name(info->unit));
}

/* ---- Keys and values ---- */

bool vp_tiff_is_imagej(const char *description)
{
    return strncmp(description, "ImageJ=", 7) == 0 || strncmp(description, "SCIFIO=", 7) == 0;
}

/* Where the key's value begins, or NULL. */
static const char *find_value(const char *description, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = strchr(description, '\n'); line; line = strchr(line + 1, '\n'))
        if (strncmp(line + 1, key, length) == 0 && line[1 + length] == '=')
            return line + length + 2;
    return NULL;
}

static bool get_numbers(const char *description, const char *key, double *values, size_t count)
{
    const char *at = find_value(description, key), *end = NULL;
    for (size_t i = 0; i < count; i++, at = *end == ',' ? end + 1 : NULL) {
        if (!at) return false;
        values[i] = vp_text_to_number(at, &end);
        if (end == at || !isfinite(values[i])) return false;
    }
    return true;
}

static double get_number(const char *description, const char *key, double absent)
{
    double value = 0;
    return get_numbers(description, key, &value, 1) ? value : absent;
}

static char *put_utf8(char *out, unsigned code)
{
    if (code >= 0x800) {
        *out++ = (char)(0xe0 | code >> 12);
        *out++ = (char)(0x80 | (code >> 6 & 0x3f));
    } else if (code >= 0x80) {
        *out++ = (char)(0xc0 | code >> 6);
    }
    *out++ = (char)(code >= 0x80 ? 0x80 | (code & 0x3f) : code);
    return out;
}

/* A value in UTF-8, or "". The file may have Java's \uXXXX escapes, UTF-8 or Latin-1. */
static vp_short_text get_word(const char *description, const char *key)
{
    vp_short_text word = {""};
    const char *at = find_value(description, key);
    if (!at) return word;
    at += strspn(at, " ");
    char *out = word.text;
    bool in_utf8 = false;
    for (; *at && !strchr("\r\n", *at) && out + 4 <= word.text + sizeof word.text; at++) {
        unsigned char byte = (unsigned char)*at;
        if (strncmp(at, "\\u", 2) == 0 && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
            const char digits[] = {at[2], at[3], at[4], at[5], '\0'};
            out = put_utf8(out, (unsigned)strtoul(digits, NULL, 16));
            at += 5;
            continue;
        }
        in_utf8 |= byte >= 0xc2 && ((unsigned char)at[1] & 0xc0) == 0x80;
        if (in_utf8)
            *out++ = *at;
        else
            out = put_utf8(out, byte);
    }
    while (out > word.text && out[-1] == ' ') *--out = '\0';
    return word;
}

/* ---- Reading ---- */

static vp_status read_axes(vp_warnings *warned, const vp_file *file, vp_tiff_header *header)
{
    static const char *const keys[] = {"channels", "slices", "frames"};
    const char *description = header->description;
    double counts[3];
    for (int axis = 0; axis < 3; axis++)
        counts[axis] = fmax(1, floor(get_number(description, keys[axis], 1)));
    double planes = counts[0] * counts[1] * counts[2];
    double images = fmax(1, floor(get_number(description, "images", planes)));
    if (planes == 1) planes = counts[VP_TIFF_Z] = images;

    /* The samples of a colour page may be counted as channels. */
    const vp_tiff_page *first = vp_tiff_first_page(header);
    if (counts[VP_TIFF_C] == first->samples && planes != (double)header->main_page_count &&
        (images != planes || planes == (double)header->main_page_count * first->samples)) {
        planes /= counts[VP_TIFF_C];
        counts[VP_TIFF_C] = 1;
    }
    /* That is how ImageJ saves a stack over 4 GB. */
    if (header->page_count == 1 && planes > 1 && images == planes &&
        find_value(description, "images") && first->storage == VP_TIFF_CONTIGUOUS) {
        vp_status status = vp_tiff_imply_pages(header, file, planes);
        if (status != VP_OK) return status;
    }
    if (planes > (double)header->main_page_count)
        return vp_fail(VP_ERR_FORMAT, "the file is incomplete: it has %zu pages for %.0f planes",
                       header->main_page_count, planes);
    if (planes != (double)header->main_page_count) {
        if (planes > 1)
            vp_warn_once(
                warned,
                "\"%s\": its description counts %.0f planes, but it has %zu pages; they are "
                "read as slices",
                file->path, planes, header->main_page_count);
        return VP_OK;
    }

    int order[3] = {VP_TIFF_C, VP_TIFF_Z, VP_TIFF_T};
    vp_short_text order_text = get_word(description, "order");
    if (order_text.text[0] && !vp_tiff_order_from_text(order_text.text, order))
        return vp_fail(VP_ERR_UNSUPPORTED, "the order of planes \"%s\" is not known",
                       order_text.text);
    const int64_t extent[] = {(int64_t)counts[0], (int64_t)counts[1], (int64_t)counts[2]};
    return vp_tiff_arrange(header, extent, order);
}

static bool number_agrees(const char *description, const char *key, double due, bool required)
{
    if (!find_value(description, key)) return !required;
    return fabs(get_number(description, key, 0) - due) <= 1e-4 * due;
}

static bool unit_agrees(const char *description, const char *key, vp_unit due, bool required)
{
    vp_short_text name = get_word(description, key);
    if (!name.text[0]) return !required;
    vp_unit unit = VP_UNIT_NONE;
    return vp_unit_from_name(name.text, &unit) && unit == due;
}

/* Whether the tags and ImageJ's own keys say what would be written for `exact`. */
static bool calibration_agrees(const vp_tiff_header *header, const vp_info *exact)
{
    const char *description = header->description;
    vp_tiff_resolution due = vp_tiff_imagej_resolution(exact);
    for (int axis = 0; axis < 2; axis++)
        if (fabs(due.density[axis] - header->resolution.density[axis]) > 1e-4 * due.density[axis])
            return false;
    bool tagged = due.density[0] > 0;
    if (tagged && due.unit != header->resolution.unit) return false;
    vp_unit unit = tagged ? described_unit(exact) : VP_UNIT_NONE;
    double depth = exact->spacing[2] * vp_unit_factor(exact->unit, unit);
    return unit_agrees(description, "unit", unit, unit != VP_UNIT_NONE) &&
           unit_agrees(description, "yunit", unit, false) &&
           unit_agrees(description, "zunit", unit, false) &&
           number_agrees(description, "spacing", depth, exact->size[2] > 1) &&
           number_agrees(description, "finterval", exact->spacing[3], exact->size[3] > 1) &&
           vp_seconds_in(get_word(description, "tunit").text) == 1;
}

bool vp_tiff_find_exact(const vp_tiff_header *header, vp_info *exact)
{
    if (!header->planes) return false;
    const char *description = header->description;
    const vp_tiff_page *first = &header->pages[header->planes[0]];
    *exact = vp_info_make(VP_U8, first->width, first->height, header->extent[VP_TIFF_Z]);
    exact->size[3] = header->extent[VP_TIFF_T];
    double size[4];
    if (!get_numbers(description, "voxpipe_size", size, 4) ||
        !get_numbers(description, "voxpipe_step", exact->spacing, 4) ||
        !get_numbers(description, "voxpipe_origin", exact->origin, 4) ||
        !get_numbers(description, "voxpipe_direction", exact->direction, 9))
        return false;
    vp_unit_from_name(get_word(description, "voxpipe_lengths").text, &exact->unit);
    for (int axis = 0; axis < 4; axis++)
        if (size[axis] != (double)exact->size[axis]) return false;
    return true;
}

/* Programs that resize an image or recalibrate it may copy the description unchanged, so the exact
 * geometry counts only while the size and the calibration agree with it. */
static bool read_exact_geometry(vp_tiff_header *header)
{
    vp_info exact;
    if (!vp_tiff_find_exact(header, &exact) || !calibration_agrees(header, &exact)) return false;
    header->info = exact;
    return true;
}

static void read_calibration(vp_warnings *warned, const vp_file *file, vp_tiff_header *header)
{
    const char *description = header->description;
    const vp_tiff_resolution *resolution = &header->resolution;
    vp_info *info = &header->info;
    vp_short_text x = get_word(description, "unit"), y = get_word(description, "yunit"),
                  z = get_word(description, "zunit");
    const char *const units[] = {x.text, y.text[0] ? y.text : x.text, z.text[0] ? z.text : x.text};

    double lengths[3] = {0, 0, fabs(get_number(description, "spacing", 0))};
    bool display = strcmp(x.text, "inch") == 0 && vp_is_display_density(resolution->density[0]) &&
                   vp_is_display_density(resolution->density[1]);
    if (!x.text[0] && resolution->unit != VP_UNIT_NONE) {
        vp_tiff_apply_resolution(header);
    } else if (!display) {
        /* The one case in which ImageJ heeds the tags' own unit. */
        double scale = resolution->unit == VP_UNIT_CM && strcmp(x.text, "um") == 0 ? 1e4 : 1;
        for (int axis = 0; axis < 2; axis++)
            if (resolution->density[axis] > 0) lengths[axis] = scale / resolution->density[axis];
    }
    if (!display) vp_tiff_apply_lengths(warned, file, lengths, units, info);
    if (header->extent[VP_TIFF_T] > 1)
        vp_tiff_apply_time_step(warned, file, get_number(description, "finterval", 0),
                                get_word(description, "tunit").text, info);

    /* ImageJ gives the pixel at which coordinates are zero. */
    static const char *const keys[] = {"xorigin", "yorigin", "zorigin"};
    for (int axis = 0; axis < 3; axis++)
        info->origin[axis] = 0 - get_number(description, keys[axis], 0) * info->spacing[axis];
}

vp_status vp_tiff_interpret_imagej(vp_warnings *warned, const vp_file *file, vp_tiff_header *header)
{
    header->keeps_values = true;
    vp_status status = read_axes(warned, file, header);
    if (status != VP_OK) return status;
    if (!read_exact_geometry(header)) read_calibration(warned, file, header);
    if (find_value(header->description, "cf") && find_value(header->description, "c0"))
        vp_warn_once(warned,
                     "\"%s\": the values are read as stored, without ImageJ's calibration function",
                     file->path);
    return VP_OK;
}
