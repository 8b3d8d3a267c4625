/* The OME-XML description of an OME-TIFF file: the first image's axes, planes and calibration.
 * That takes only a few attributes of start tags, so this scans the XML and builds no tree. */
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/text.h"
#include "IO/TIFF/header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"

/* ---- Scanning XML ---- */

/* A tag is known by the address of its name. This gives the first tag from `at` on, or NULL. */
static const char *next_tag(const char *at)
{
    while (at && (at = strchr(at, '<'))) {
        if (strncmp(at, "<!--", 4) == 0)
            at = strstr(at, "-->");
        else if (strncmp(at, "<![CDATA[", 9) == 0)
            at = strstr(at, "]]>");
        else if (*++at != '?' && *at != '!')
            return at;
    }
    return NULL;
}

/* Compares without a namespace prefix. The name of an end tag begins with a slash. */
static bool is_tag(const char *tag, const char *name)
{
    if ((*tag == '/') != (*name == '/')) return false;
    if (*name == '/') tag++, name++;
    size_t length = strcspn(tag, BLANKS ":/<>");
    if (tag[length] == ':') {
        tag += length + 1;
        length = strcspn(tag, BLANKS "/<>");
    }
    return length == strlen(name) && strncmp(tag, name, length) == 0;
}

/* The first tag called `name` after `tag`, unless one called `stop` comes before it. */
static const char *find_tag(const char *tag, const char *name, const char *stop)
{
    while ((tag = next_tag(tag)) && !is_tag(tag, stop))
        if (is_tag(tag, name)) return tag;
    return NULL;
}

/* Copies up to a character of `stops`, and resolves the references that units and names need. */
static vp_long_text decode(const char *at, const char *stops)
{
    static const char *const references[][2] = {
        {"&#181;", "\u00b5"},  {"&#xb5;", "\u00b5"}, {"&#x00b5;", "\u00b5"}, {"&#956;", "\u00b5"},
        {"&#x3bc;", "\u00b5"}, {"&#197;", "\u00c5"}, {"&#xc5;", "\u00c5"},   {"&amp;", "&"},
        {"&apos;", "'"},       {"&quot;", "\""},     {"&lt;", "<"},          {"&gt;", ">"}};
    vp_long_text out = {""};
    for (size_t length = 0; *at && !strchr(stops, *at) && length + 3 <= sizeof out.text;) {
        const char *piece = at;
        size_t taken = 1, given = 1;
        for (size_t i = 0; *at == '&' && i < VP_COUNT(references); i++) {
            if (strncasecmp(at, references[i][0], strlen(references[i][0])) != 0) continue;
            piece = references[i][1];
            taken = strlen(references[i][0]);
            given = strlen(piece);
        }
        memcpy(out.text + length, piece, given);
        length += given;
        at += taken;
    }
    return out;
}

/* The attribute's value, or "". */
static vp_long_text attribute(const char *tag, const char *name)
{
    const char *at = tag + strcspn(tag, BLANKS "/<>");
    for (;;) {
        const char *key = at + strspn(at, BLANKS);
        size_t length = strcspn(key, BLANKS "=/<>");
        const char *quote = key + length + strspn(key + length, BLANKS "=");
        if (length == 0 || (*quote != '"' && *quote != '\'')) break;
        const char stops[] = {*quote, '<', '\0'};
        if (length == strlen(name) && strncmp(key, name, length) == 0)
            return decode(quote + 1, stops);
        at = quote + 1 + strcspn(quote + 1, stops);
        if (*at++ != *quote) break;
    }
    return (vp_long_text){""};
}

static double number(const char *tag, const char *name)
{
    return vp_text_to_number(attribute(tag, name).text, NULL);
}

/* A whole number from 0 up, `absent` if there is none, and -1 for anything else. */
static int64_t count(const char *tag, const char *name, int64_t absent)
{
    vp_long_text value = attribute(tag, name);
    if (!value.text[0]) return absent;
    size_t digits = strspn(value.text, "0123456789");
    return digits <= 15 && !value.text[digits] ? strtoll(value.text, NULL, 10) : -1;
}

/* ---- The image ---- */

bool vp_tiff_is_ome(const char *description)
{
    const char *root = next_tag(description);
    return root && is_tag(root, "OME");
}

static vp_status fail_damaged(const char *what)
{
    return vp_fail(VP_ERR_FORMAT, "its OME-XML is damaged: %s", what);
}

static vp_status fail_spread(void)
{
    return vp_fail(VP_ERR_UNSUPPORTED,
                   "it is one of several files that make up an OME-TIFF image, which is not "
                   "supported; convert the set to a single file");
}

/* Whether a UUID tag names another file than this. Files get renamed, so the UUID comes first. */
static bool is_elsewhere(const char *uuid, const vp_long_text *own_uuid, const vp_file *file)
{
    const char *content = uuid + strcspn(uuid, "<>");
    if (*content == '>' && own_uuid->text[0]) {
        vp_long_text named = decode(content + 1 + strspn(content + 1, BLANKS), BLANKS "<");
        if (named.text[0]) return strcmp(named.text, own_uuid->text) != 0;
    }
    const char *slash = strrchr(file->path, '/');
    vp_long_text name = attribute(uuid, "FileName");
    return name.text[0] && strcmp(name.text, slash ? slash + 1 : file->path) != 0;
}

static vp_status read_extent(const char *pixels, vp_tiff_header *header, int order[3])
{
    static const char *const names[] = {"SizeC", "SizeZ", "SizeT"};
    int64_t *extent = header->extent;
    for (int axis = 0; axis < 3; axis++) {
        extent[axis] = count(pixels, names[axis], 1);
        if (extent[axis] < 1) return fail_damaged("a size is not a whole number above 0");
    }
    /* SizeC counts a colour page's samples too. */
    int samples = vp_tiff_first_page(header)->samples;
    if (extent[VP_TIFF_C] % samples == 0) extent[VP_TIFF_C] /= samples;

    double planes = (double)extent[0] * (double)extent[1] * (double)extent[2];
    if (planes > (double)header->main_page_count)
        return vp_fail(VP_ERR_FORMAT, "the file is incomplete: it has %zu pages for %.0f planes",
                       header->main_page_count, planes);
    vp_long_text text = attribute(pixels, "DimensionOrder");
    if (strncmp(text.text, "XY", 2) != 0 || !vp_tiff_order_from_text(text.text + 2, order))
        return fail_damaged("the dimension order is not known");
    return VP_OK;
}

/* A TiffData tag puts consecutive pages into consecutive planes. `unset` counts down the planes
 * that have none yet; these hold SIZE_MAX. */
static vp_status place_pages(const char *data, const int order[3], vp_tiff_header *header,
                             int64_t *unset)
{
    static const char *const names[] = {"FirstC", "FirstZ", "FirstT"};
    const int64_t *extent = header->extent;
    int64_t serial = 0, planes = extent[0] * extent[1] * extent[2];
    for (int i = 2; i >= 0; i--) {
        int64_t first = count(data, names[order[i]], 0);
        if (first < 0 || first >= extent[order[i]]) return fail_damaged("a plane is out of range");
        serial = serial * extent[order[i]] + first;
    }
    int64_t page = count(data, "IFD", 0);
    int64_t run = count(data, "PlaneCount", attribute(data, "IFD").text[0] ? 1 : planes);
    for (; run > 0 && serial < planes; run--, serial++, page++) {
        if (page < 0 || page >= (int64_t)header->page_count || header->pages[page].auxiliary)
            return fail_damaged("it refers to a page that the file does not have");
        size_t *plane = &header->planes[vp_tiff_plane_in_order(extent, order, (size_t)serial)];
        if (*plane != SIZE_MAX) return fail_damaged("a plane is given twice");
        *plane = (size_t)page;
        --*unset;
    }
    return VP_OK;
}

static vp_status read_planes(const char *pixels, vp_tiff_header *header)
{
    int order[3] = {0};
    vp_status status = read_extent(pixels, header, order);
    if (status != VP_OK) return status;
    int64_t unset = header->extent[0] * header->extent[1] * header->extent[2];
    header->planes = malloc((size_t)unset * sizeof *header->planes);
    if (!header->planes) return vp_fail_memory();
    memset(header->planes, 0xff, (size_t)unset * sizeof *header->planes);

    const char *data = find_tag(pixels, "TiffData", "/Image");
    if (!data) status = place_pages("TiffData/>", order, header, &unset);
    for (; data && status == VP_OK; data = find_tag(data, "TiffData", "/Image"))
        status = place_pages(data, order, header, &unset);
    if (status != VP_OK) return status;
    if (unset > 0)
        return vp_fail(VP_ERR_FORMAT, "the file is incomplete: %" PRId64 " planes have no page",
                       unset);
    const vp_tiff_page *page = &header->pages[header->planes[0]];
    if (count(pixels, "SizeX", 0) != page->width || count(pixels, "SizeY", 0) != page->height)
        return fail_damaged("the size is not that of the pages");
    return VP_OK;
}

static void read_calibration(const vp_filter *filter, const vp_file *file, const char *pixels,
                             vp_tiff_header *header)
{
    static const char *const names[3][2] = {{"PhysicalSizeX", "PhysicalSizeXUnit"},
                                            {"PhysicalSizeY", "PhysicalSizeYUnit"},
                                            {"PhysicalSizeZ", "PhysicalSizeZUnit"}};
    double lengths[3];
    vp_long_text texts[3];
    const char *units[3];
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = number(pixels, names[axis][0]);
        texts[axis] = attribute(pixels, names[axis][1]);
        units[axis] = texts[axis].text[0] ? texts[axis].text : "um";
    }
    if (lengths[0] == 0 && lengths[1] == 0) vp_tiff_apply_resolution(header);
    vp_tiff_apply_lengths(filter, file, lengths, units, &header->info);
    if (header->extent[VP_TIFF_Z] > 1 && header->info.unit != VP_UNIT_NONE && !(lengths[2] > 0))
        vp_warn(filter,
                "\"%s\" has no PhysicalSizeZ, so the distance between its slices is read as 1 %s; "
                "give spacing",
                file->path, vp_unit_name(header->info.unit));
    vp_tiff_apply_time_step(filter, file, number(pixels, "TimeIncrement"),
                            attribute(pixels, "TimeIncrementUnit").text, &header->info);
}

vp_status vp_tiff_interpret_ome(const vp_filter *filter, const vp_file *file,
                                vp_tiff_header *header)
{
    header->keeps_values = true;
    const char *root = next_tag(header->description);
    if (find_tag(root, "BinaryOnly", "Image")) return fail_spread();
    const char *pixels = find_tag(root, "Pixels", "/Image");
    if (!pixels) return fail_damaged("it describes no pixels");
    vp_long_text own_uuid = attribute(root, "UUID");
    for (const char *uuid = pixels; (uuid = find_tag(uuid, "UUID", "/Image"));)
        if (is_elsewhere(uuid, &own_uuid, file)) return fail_spread();

    vp_status status = read_planes(pixels, header);
    if (status != VP_OK) return status;
    read_calibration(filter, file, pixels, header);
    if (find_tag(pixels, "Pixels", "/OME"))
        vp_warn(filter, "\"%s\" holds several images; the first is read", file->path);
    return VP_OK;
}
