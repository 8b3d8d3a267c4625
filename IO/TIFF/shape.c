/* The description that tifffile writes by default: {"shape": [2, 5, 64, 64], "axes": "TZYX"},
 * the shape of the array that was saved, slowest axis first. */
#include "Core/text.h"
#include "IO/TIFF/header.h"

#include <string.h>

enum { MOST_AXES = 8 };

typedef struct array_shape {
    double size[MOST_AXES];
    const char *letters; /* one for each axis, or NULL */
    size_t count;
} array_shape;

static bool parse_shape(const char *description, array_shape *shape)
{
    static const char opening[] = "\"shape\": [", axes[] = "\"axes\": \"";
    const char *at = description[0] == '{' ? strstr(description, opening) : NULL;
    if (!at) return false;
    at += strlen(opening) - 1;
    for (shape->count = 0; *at != ']'; shape->count++) {
        if (shape->count == MOST_AXES || (*at != '[' && *at != ',')) return false;
        double size = vp_text_to_number(at + 1, &at);
        if (!(size >= 1 && size < 1e15) || size != floor(size)) return false;
        shape->size[shape->count] = size;
    }
    const char *letters = strstr(description, axes);
    if (letters) letters += strlen(axes);
    shape->letters = letters && strcspn(letters, "\"") == shape->count ? letters : NULL;
    return true;
}

/* Drops the axes that lie within a page, and gives the number of pages that the rest make. */
static double keep_outer_axes(array_shape *shape, const vp_tiff_page *page)
{
    double inner = 1, outer = 1, page_samples = (double)page->width * page->height * page->samples;
    while (shape->count > 0 && inner < page_samples) inner *= shape->size[--shape->count];
    for (size_t i = 0; i < shape->count; i++) outer *= shape->size[i];
    return inner == page_samples ? outer : 0;
}

/* Gives each long axis of the array one of ours. Those without a telling letter become z and then
 * time, from the fastest on. False if two would get the same. */
static bool assign_axes(const array_shape *shape, int64_t extent[3], int order[3])
{
    bool taken[3] = {false};
    int placed = 0;
    for (size_t i = shape->count; i-- > 0;) {
        if (shape->size[i] == 1) continue;
        int letter = shape->letters ? shape->letters[i] : 'Q';
        int axis = letter == 'C'                                          ? VP_TIFF_C
                   : letter == 'T' || (letter != 'Z' && taken[VP_TIFF_Z]) ? VP_TIFF_T
                                                                          : VP_TIFF_Z;
        if (taken[axis]) return false;
        taken[axis] = true;
        extent[axis] = (int64_t)shape->size[i];
        order[placed++] = axis;
    }
    for (int axis = 0; axis < 3; axis++)
        if (!taken[axis]) order[placed++] = axis;
    return true;
}

vp_status vp_tiff_interpret_shape(vp_warnings *warned, const vp_file *file, vp_tiff_header *header)
{
    array_shape shape;
    if (!parse_shape(header->description, &shape)) return VP_OK;
    const vp_tiff_page *first = vp_tiff_first_page(header);
    double pages = keep_outer_axes(&shape, first);
    if (header->page_count == 1 && pages > 1 && first->storage == VP_TIFF_CONTIGUOUS &&
        strstr(header->description, "\"truncated\": true")) {
        vp_status status = vp_tiff_imply_pages(header, file, pages);
        if (status != VP_OK) return status;
    }
    if (pages > (double)header->main_page_count)
        return vp_fail(VP_ERR_FORMAT,
                       "the file is incomplete: it has %zu pages for the %.0f planes of its shape",
                       header->main_page_count, pages);
    if (pages != (double)header->main_page_count) {
        /* A stack that was saved slice by slice has the shape of one slice. */
        if (pages != 1 && header->main_page_count > 1)
            vp_warn_once(
                warned,
                "\"%s\": the shape in its description does not match its %zu pages; they are "
                "read as slices",
                file->path, header->main_page_count);
        return VP_OK;
    }

    int64_t extent[3] = {1, 1, 1};
    int order[3];
    if (assign_axes(&shape, extent, order)) return vp_tiff_arrange(header, extent, order);
    vp_warn_once(
        warned,
        "\"%s\": the array's axes do not fit channel, z and time; all pages are read as slices",
        file->path);
    return VP_OK;
}
