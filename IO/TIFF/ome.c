/* The OME-XML description of an OME-TIFF file: one image's axes, planes and calibration. */
#include "Core/error.h"
#include "Core/text.h"
#include "IO/TIFF/ome_files.h"
#include "IO/TIFF/xml.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static double number(const char *tag, const char *name)
{
    return vp_text_to_number(vp_xml_attribute(tag, name).text, NULL);
}

/* A whole number from 0 up, `absent` if there is none, and -1 for anything else. */
static int64_t count(const char *tag, const char *name, int64_t absent)
{
    vp_long_text value = vp_xml_attribute(tag, name);
    if (!value.text[0]) return absent;
    size_t digits = strspn(value.text, "0123456789");
    return digits <= 15 && !value.text[digits] ? strtoll(value.text, NULL, 10) : -1;
}

bool vp_tiff_is_ome(const char *description)
{
    const char *root = vp_xml_next(description);
    return root && vp_xml_is(root, "OME");
}

static vp_status fail_damaged(const char *what)
{
    return vp_fail(VP_ERR_FORMAT, "its OME-XML is damaged: %s", what);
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
    vp_long_text text = vp_xml_attribute(pixels, "DimensionOrder");
    if (strncmp(text.text, "XY", 2) != 0 || !vp_tiff_order_from_text(text.text + 2, order))
        return fail_damaged("the dimension order is not known");
    return VP_OK;
}

/* A TiffData tag puts consecutive pages into consecutive planes. `unset` counts down the planes
 * that have none yet; these hold SIZE_MAX. */
static vp_status place_pages(const char *data, const vp_ome_part *part, const int order[3],
                             vp_tiff_header *header, int64_t *unset)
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
    int64_t run = count(data, "PlaneCount",
                        vp_xml_attribute(data, "IFD").text[0] ? 1 : (int64_t)part->page_count);
    const vp_tiff_page *pages = header->pages + part->first_page;
    for (; run > 0 && serial < planes; run--, serial++, page++) {
        if (page < 0 || page >= (int64_t)part->page_count || pages[page].auxiliary)
            return fail_damaged("it refers to a page that the file does not have");
        size_t *plane = &header->planes[vp_tiff_plane_in_order(extent, order, (size_t)serial)];
        if (*plane != SIZE_MAX) return fail_damaged("a plane is given twice");
        *plane = part->first_page + (size_t)page;
        --*unset;
    }
    return VP_OK;
}

static const char *next_data(const char *tag)
{
    return vp_xml_find(tag, "TiffData", "/Image");
}

static vp_status read_planes(const char *pixels, vp_ome_files *files)
{
    vp_tiff_header *header = files->header;
    vp_status status = VP_OK;
    vp_ome_part part;
    /* All pages come first, since their number bounds that of the planes. */
    for (const char *data = pixels; status == VP_OK && (data = next_data(data));)
        status = vp_ome_find_part(files, data, &part);
    int order[3] = {0};
    if (status == VP_OK) status = read_extent(pixels, header, order);
    if (status != VP_OK) return status;
    int64_t unset = header->extent[0] * header->extent[1] * header->extent[2];
    header->planes = malloc((size_t)unset * sizeof *header->planes);
    if (!header->planes) return vp_fail_memory();
    memset(header->planes, 0xff, (size_t)unset * sizeof *header->planes);

    const char *data = next_data(pixels);
    if (!data) status = place_pages("TiffData/>", files->parts, order, header, &unset);
    for (; data && status == VP_OK; data = next_data(data)) {
        status = vp_ome_find_part(files, data, &part);
        if (status == VP_OK) status = place_pages(data, &part, order, header, &unset);
    }
    if (status != VP_OK) return status;
    if (unset > 0)
        return vp_fail(VP_ERR_FORMAT, "the file is incomplete: %" PRId64 " planes have no page",
                       unset);
    const vp_tiff_page *page = &header->pages[header->planes[0]];
    if (count(pixels, "SizeX", 0) != page->width || count(pixels, "SizeY", 0) != page->height)
        return fail_damaged("the size is not that of the pages");
    return VP_OK;
}

static void read_calibration(vp_warnings *warned, const vp_file *file, const char *pixels,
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
        texts[axis] = vp_xml_attribute(pixels, names[axis][1]);
        units[axis] = texts[axis].text[0] ? texts[axis].text : "um";
    }
    if (lengths[0] == 0 && lengths[1] == 0) vp_tiff_apply_resolution(header);
    vp_tiff_apply_lengths(warned, file, lengths, units, &header->info);
    if (header->extent[VP_TIFF_Z] > 1 && header->info.unit != VP_UNIT_NONE && !(lengths[2] > 0))
        vp_warn_once(
            warned,
            "\"%s\" has no PhysicalSizeZ, so the distance between its slices is read as 1 %s; "
            "give spacing",
            file->path, vp_unit_name(header->info.unit));
    vp_tiff_apply_time_step(warned, file, number(pixels, "TimeIncrement"),
                            vp_xml_attribute(pixels, "TimeIncrementUnit").text, &header->info);
}

/* The exact geometry counts only while the calibration agrees with it. */
static void read_exact_geometry(vp_tiff_header *header)
{
    vp_info exact;
    if (!vp_tiff_find_exact(header, &exact) || exact.unit != header->info.unit) return;
    for (int axis = 0; axis < 4; axis++)
        if (!(fabs(header->info.spacing[axis] / exact.spacing[axis] - 1) < 1e-6)) return;
    header->info = exact;
}

static bool lies_here(const vp_ome_files *files, const char *pixels)
{
    const char *data = next_data(pixels);
    if (!data) return true;
    while (data && !vp_ome_is_here(files, data)) data = next_data(data);
    return data;
}

/* Every file of an acquisition may describe all of its images, such as the stage's positions. */
static vp_status read_image(vp_ome_files *files)
{
    vp_warnings *warned = files->found->warned;
    const char *first = vp_xml_find(files->header->description, "Pixels", "/OME"), *pixels = first;
    if (!first) return fail_damaged("it describes no pixels");
    while (pixels && !lies_here(files, pixels)) pixels = vp_xml_find(pixels, "Pixels", "/OME");
    if (!pixels)
        return vp_fail(VP_ERR_FORMAT,
                       "its OME-XML puts all planes into other files; was it renamed?");
    vp_status status = read_planes(pixels, files);
    if (status != VP_OK) return status;
    read_calibration(warned, files->file, pixels, files->header);
    if (vp_xml_find(first, "Pixels", "/OME"))
        vp_warn_once(warned, "\"%s\" describes several images; the first that lies in it is read",
                     files->file->path);
    else
        read_exact_geometry(files->header);
    return VP_OK;
}

vp_status vp_tiff_interpret_ome(vp_inspection *found, const vp_file *file, vp_tiff_header *header)
{
    header->keeps_values = true;
    vp_ome_files files;
    vp_status status = vp_ome_files_begin(&files, found, file, header);
    if (status == VP_OK) status = read_image(&files);
    found->is_spread = files.count > 1;
    free(files.parts);
    return status;
}
