/* Walking a TIFF file's pages, and making one image of them. */
#include "IO/TIFF/header.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- The pages ---- */

static vp_tiff_resolution read_resolution(TIFF *tiff)
{
    float x = 0, y = 0;
    uint16_t unit = RESUNIT_INCH;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y);
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    return (vp_tiff_resolution){{isnormal(x) && x > 0 ? x : 0, isnormal(y) && y > 0 ? y : 0},
                                unit == RESUNIT_INCH         ? VP_UNIT_INCH
                                : unit == RESUNIT_CENTIMETER ? VP_UNIT_CM
                                                             : VP_UNIT_NONE};
}

/* The number of values in a tag that libtiff does not know; 0 if it is absent. */
static uint32_t private_tag_count(TIFF *tiff, uint32_t tag)
{
    const TIFFField *field = TIFFFindField(tiff, tag, TIFF_ANY);
    if (!field || !TIFFFieldPassCount(field) || TIFFFieldReadCount(field) != TIFF_VARIABLE2)
        return 0;
    uint32_t count = 0;
    void *values = NULL;
    return TIFFGetField(tiff, tag, &count, &values) ? count : 0;
}

/* These formats look like TIFF, but only private tags tell where their planes are. */
static vp_status refuse_dialects(TIFF *tiff)
{
    enum { TAG_STK_PLANES = 33629, TAG_LSM_INFO = 34412 };
    const char *dialect = private_tag_count(tiff, TAG_STK_PLANES) > 1 ? "MetaMorph STK"
                          : private_tag_count(tiff, TAG_LSM_INFO) > 0 ? "Zeiss LSM"
                                                                      : NULL;
    if (!dialect) return VP_OK;
    return vp_fail(VP_ERR_UNSUPPORTED, "%s stacks are not supported; convert it to OME-TIFF",
                   dialect);
}

static void take_metadata(TIFF *tiff, const vp_tiff_resolution *resolution, vp_metadata *metadata)
{
    static const struct {
        uint32_t tag;
        const char *key;
    } texts[] = {{TIFFTAG_MAKE, "Make"},
                 {TIFFTAG_MODEL, "Model"},
                 {TIFFTAG_SOFTWARE, "Software"},
                 {TIFFTAG_DATETIME, "DateTime"},
                 {TIFFTAG_ARTIST, "Artist"},
                 {TIFFTAG_COPYRIGHT, "Copyright"},
                 {TIFFTAG_DOCUMENTNAME, "DocumentName"},
                 {TIFFTAG_PAGENAME, "PageName"},
                 {TIFFTAG_IMAGEDESCRIPTION, "ImageDescription"}};
    uint16_t compression = COMPRESSION_NONE;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    const TIFFCodec *codec = TIFFFindCODEC(compression);
    if (codec) vp_metadata_add(metadata, "compression", "%s", codec->name);
    if (resolution->unit != VP_UNIT_NONE && resolution->density[0] > 0)
        vp_note_density(metadata, resolution->density, resolution->unit);
    for (size_t i = 0; i < VP_COUNT(texts); i++) {
        const char *text = NULL;
        if (TIFFGetField(tiff, texts[i].tag, &text) && text)
            vp_metadata_add(metadata, texts[i].key, "%s", text);
    }
}

static vp_status read_file_tags(const vp_inspection *found, const vp_tiff_handle *handle,
                                vp_tiff_header *header)
{
    const char *description = NULL;
    TIFFGetField(handle->tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    header->description = strdup(description ? description : "");
    if (!header->description) return vp_fail_memory();
    header->resolution = read_resolution(handle->tiff);
    take_metadata(handle->tiff, &header->resolution, found->metadata);

    uint16_t colours = vp_tiff_first_page(header)->photometric;
    if (colours == PHOTOMETRIC_CIELAB || colours == PHOTOMETRIC_ICCLAB ||
        colours == PHOTOMETRIC_ITULAB)
        vp_warn_once(found->warned, "\"%s\": its components are L*, a* and b* as stored, not RGB",
                     handle->file.path);
    uint16_t orientation = ORIENTATION_TOPLEFT;
    TIFFGetField(handle->tiff, TIFFTAG_ORIENTATION, &orientation);
    if (orientation != ORIENTATION_TOPLEFT)
        vp_warn_once(found->warned,
                     "\"%s\": the pixels are read as stored, without applying orientation %d",
                     handle->file.path, orientation);
    if (vp_tiff_is_imagej(header->description) || vp_tiff_is_ome(header->description)) return VP_OK;
    return refuse_dialects(handle->tiff);
}

static vp_status add_page(const vp_inspection *found, vp_tiff_handle *handle,
                          vp_tiff_header *header)
{
    size_t count = header->page_count;
    if ((count & (count - 1)) == 0) { /* full at each power of two */
        vp_tiff_page *grown = realloc(header->pages, (count ? 2 * count : 1) * sizeof *grown);
        if (!grown) return vp_fail_memory();
        header->pages = grown;
    }
    vp_status status = vp_tiff_page_inspect(handle, &header->pages[count]);
    if (status != VP_OK) return status;
    header->pages[count].input = found->input;
    header->pages[count].number = ++header->page_count;
    if (header->pages[count].auxiliary) return VP_OK;
    return header->main_page_count++ == 0 ? read_file_tags(found, handle, header) : VP_OK;
}

vp_status vp_tiff_read_pages(const vp_inspection *found, const vp_file *file,
                             vp_tiff_header *header)
{
    vp_tiff_handle handle;
    vp_status status = vp_tiff_open(&handle, file, VP_TIFF_READ_MODE);
    if (status != VP_OK) return status;
    status = add_page(found, &handle, header);
    while (status == VP_OK && !TIFFLastDirectory(handle.tiff)) {
        if (header->page_count == VP_TIFF_MOST_PAGES) {
            status = vp_fail(VP_ERR_UNSUPPORTED, "it has more than the %d pages that libtiff reads",
                             VP_TIFF_MOST_PAGES);
            break;
        }
        vp_tiff_enter(&handle, false);
        status = vp_tiff_leave(&handle, TIFFReadDirectory(handle.tiff));
        if (status == VP_OK) status = add_page(found, &handle, header);
        if (status != VP_OK)
            vp_fail(status, "%s (page %zu)", vp_last_error(), header->page_count + 1);
    }
    vp_tiff_close(&handle);
    if (status == VP_OK && header->main_page_count == 0)
        return vp_fail(VP_ERR_UNSUPPORTED, "every page is marked as a thumbnail or a mask");
    return status;
}

const vp_tiff_page *vp_tiff_first_page(const vp_tiff_header *header)
{
    const vp_tiff_page *page = header->pages;
    while (page->auxiliary) page++;
    return page;
}

vp_status vp_tiff_imply_pages(vp_tiff_header *header, const vp_file *file, double count)
{
    vp_tiff_page page = *vp_tiff_first_page(header);
    uint64_t page_bytes = page.row_bytes * page.height * (uint64_t)vp_tiff_page_layers(&page);
    uint64_t held = (file->bytes - page.pixels_offset) / page_bytes;
    if (count > (double)held)
        return vp_fail(VP_ERR_FORMAT,
                       "the file is truncated: it ends after %" PRIu64 " of its %.0f planes", held,
                       count);
    vp_tiff_page *pages = calloc((size_t)count, sizeof *pages);
    if (!pages) return vp_fail_memory();
    for (size_t i = 0; i < (size_t)count; i++, page.pixels_offset += page_bytes, page.number++)
        pages[i] = page;
    free(header->pages);
    header->pages = pages;
    header->page_count = header->main_page_count = (size_t)count;
    return VP_OK;
}

/* ---- The planes ---- */

bool vp_tiff_order_from_text(const char *text, int order[3])
{
    static const char letters[] = "CZT";
    if (strlen(text) != 3) return false;
    for (int i = 0; i < 3; i++) {
        const char *letter = strchr(letters, toupper((unsigned char)text[i]));
        if (!letter) return false;
        order[i] = (int)(letter - letters);
    }
    return order[0] != order[1] && order[0] != order[2] && order[1] != order[2];
}

size_t vp_tiff_plane_in_order(const int64_t extent[3], const int order[3], size_t serial)
{
    int64_t at[3] = {0}, rest = (int64_t)serial;
    for (int i = 0; i < 3; i++) {
        at[order[i]] = rest % extent[order[i]];
        rest /= extent[order[i]];
    }
    return (size_t)(at[VP_TIFF_C] +
                    extent[VP_TIFF_C] * (at[VP_TIFF_Z] + extent[VP_TIFF_Z] * at[VP_TIFF_T]));
}

vp_status vp_tiff_arrange(vp_tiff_header *header, const int64_t extent[3], const int order[3])
{
    memcpy(header->extent, extent, sizeof header->extent);
    header->planes = calloc(header->main_page_count, sizeof *header->planes);
    if (!header->planes) return vp_fail_memory();
    for (size_t page = 0, serial = 0; page < header->page_count; page++)
        if (!header->pages[page].auxiliary)
            header->planes[vp_tiff_plane_in_order(extent, order, serial++)] = page;
    return VP_OK;
}

static vp_status interpret(vp_inspection *found, const vp_file *file, vp_tiff_header *header)
{
    vp_warnings *warned = found->warned;
    vp_status status = VP_OK;
    if (vp_tiff_is_imagej(header->description)) {
        status = vp_tiff_interpret_imagej(warned, file, header);
    } else if (vp_tiff_is_ome(header->description)) {
        status = vp_tiff_interpret_ome(found, file, header);
    } else {
        vp_tiff_apply_resolution(header);
        status = vp_tiff_interpret_shape(warned, file, header);
    }
    if (status != VP_OK || header->planes) return status;
    return vp_tiff_arrange(header, (const int64_t[]){1, (int64_t)header->main_page_count, 1},
                           (const int[]){VP_TIFF_C, VP_TIFF_Z, VP_TIFF_T});
}

/* ---- The image ---- */

vp_status vp_tiff_blame(const vp_tiff_header *header, const vp_tiff_page *page, vp_status status)
{
    if (page->input == header->pages->input) return status;
    return vp_blame_file(status, "its file", vp_inputs_path(header->inputs, page->input));
}

static bool has_colours(const vp_tiff_header *header, const vp_tiff_page *page)
{
    return page->photometric == PHOTOMETRIC_PALETTE && !header->keeps_values;
}

static vp_status check_page_matches(const vp_tiff_header *header, size_t index)
{
    const vp_tiff_page *a = &header->pages[header->planes[0]], *b = &header->pages[index];
    if (a->width != b->width || a->height != b->height)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "the pages do not make one image: page %zu is %" PRIu32 "x%" PRIu32
                       " pixels, but page %zu is %" PRIu32 "x%" PRIu32,
                       b->number, b->width, b->height, a->number, a->width, a->height);
    if (a->type != b->type || a->samples != b->samples ||
        has_colours(header, a) != has_colours(header, b))
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "the pages do not make one image: page %zu has another pixel type or other "
                       "components than page %zu",
                       b->number, a->number);
    return VP_OK;
}

static vp_status describe_pixels(vp_tiff_header *header)
{
    const vp_tiff_page *first = &header->pages[header->planes[0]];
    const int64_t *extent = header->extent;
    vp_info *info = &header->info;
    bool colours = has_colours(header, first);
    info->type = colours ? VP_U8 : first->type;
    for (int64_t plane = 0; plane < extent[0] * extent[1] * extent[2]; plane++) {
        vp_status status = check_page_matches(header, header->planes[plane]);
        const vp_tiff_page *page = &header->pages[header->planes[plane]];
        if (status != VP_OK) return vp_tiff_blame(header, page, status);
        if (colours && page->colour_type == VP_U16) info->type = VP_U16;
    }
    int64_t components = extent[VP_TIFF_C] * (colours ? 3 : first->samples);
    if (components > VP_MAX_COMPONENTS)
        return vp_fail(VP_ERR_UNSUPPORTED, "it has %" PRId64 " components, and the limit is %d",
                       components, VP_MAX_COMPONENTS);
    info->components = (int)components;
    info->size[0] = first->width;
    info->size[1] = first->height;
    info->size[2] = extent[VP_TIFF_Z];
    info->size[3] = extent[VP_TIFF_T];
    return VP_OK;
}

static void describe_chunks(const vp_tiff_header *header, vp_inspection *found)
{
    enum { FEW_ROWS = 16 };
    const int64_t *extent = header->extent;
    found->decoded_bytes = 0;
    found->reads_any_rows = true;
    for (int64_t plane = 0; plane < extent[0] * extent[1] * extent[2]; plane++) {
        const vp_tiff_page *page = &header->pages[header->planes[plane]];
        if (page->storage == VP_TIFF_CONTIGUOUS) continue;
        size_t bytes = page->row_bytes * page->chunk_height;
        if (bytes > found->decoded_bytes) found->decoded_bytes = bytes;
        found->reads_any_rows &= page->chunk_height <= FEW_ROWS;
    }
}

vp_status vp_tiff_inspect(vp_inspection *found, const vp_file *file, void **reader)
{
    vp_tiff_header *header = *reader = calloc(1, sizeof *header);
    if (!header) return vp_fail_memory();
    header->info = found->info;
    header->inputs = found->inputs;
    vp_status status = vp_tiff_read_pages(found, file, header);
    if (status == VP_OK) status = interpret(found, file, header);
    if (status == VP_OK) status = describe_pixels(header);
    if (status == VP_OK) describe_chunks(header, found);
    found->info = header->info;
    return status;
}

void vp_tiff_free_reader(void *reader)
{
    vp_tiff_header *header = reader;
    vp_tiff_rest(header);
    free(header->pages);
    free(header->description);
    free(header->planes);
    free(header);
}
