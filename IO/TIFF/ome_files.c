/* The files that hold an OME-TIFF image's planes and its description. */
#include "IO/TIFF/ome_files.h"

#include "Core/Files/path.h"
#include "Core/error.h"
#include "Core/grow.h"
#include "IO/TIFF/xml.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_XML_BYTES = 1 << 30 };

/* A description may not send us to any other folder. */
static vp_status open_beside(const vp_ome_files *files, const char *name, vp_file *file,
                             size_t *input)
{
    *file = (vp_file){.descriptor = -1};
    if (!name[0] || strchr(name, '/'))
        return vp_fail(VP_ERR_UNSUPPORTED, "only a file in the same folder can be read with it");
    return vp_inputs_add_named(files->found->inputs, files->file->path, name, file, input);
}

static vp_status blame(vp_status status, const char *name)
{
    return vp_blame_file(status, "it is one of several files of an OME-TIFF, and needs", name);
}

/* Another acquisition may well have left a file of the same name. */
static vp_status check_identity(const char *description, const vp_long_text *due)
{
    if (!due->text[0] || !vp_tiff_is_ome(description)) return VP_OK;
    vp_long_text uuid = vp_xml_attribute(vp_xml_next(description), "UUID");
    if (!uuid.text[0] || strcmp(uuid.text, due->text) == 0) return VP_OK;
    return vp_fail(VP_ERR_FORMAT, "that has another UUID, so it belongs to another image");
}

/* From a TIFF file, or from a companion that is nothing but XML. */
static vp_status read_description(const vp_file *file, vp_tiff_header *other)
{
    unsigned char head[4];
    vp_status status = vp_file_read(file, 0, head, sizeof head);
    if (status != VP_OK) return status;
    if (vp_format_tiff.recognises(head, sizeof head))
        return vp_tiff_read_pages(&(vp_inspection){0}, file, other);
    if (file->bytes > MOST_XML_BYTES) return vp_fail(VP_ERR_FORMAT, "that is too long for OME-XML");
    other->description = calloc((size_t)file->bytes + 1, 1);
    if (!other->description) return vp_fail_memory();
    return vp_file_read(file, 0, other->description, (size_t)file->bytes);
}

static vp_status fetch_description(vp_ome_files *files, const char *pointer)
{
    vp_long_text name = vp_xml_attribute(pointer, "MetadataFile");
    vp_long_text uuid = vp_xml_attribute(pointer, "UUID");
    vp_tiff_header other = {0};
    vp_file file;
    size_t input = 0;
    vp_status status = open_beside(files, name.text, &file, &input);
    if (status == VP_OK) status = read_description(&file, &other);
    vp_file_close(&file);
    if (status == VP_OK && !vp_tiff_is_ome(other.description))
        status = vp_fail(VP_ERR_FORMAT, "that holds no OME-XML");
    if (status == VP_OK) status = check_identity(other.description, &uuid);
    free(status == VP_OK ? files->header->description : other.description);
    if (status == VP_OK) files->header->description = other.description;
    free(other.pages);
    return blame(status, name.text);
}

static vp_status add_part(vp_ome_files *files, vp_ome_part part)
{
    vp_ome_part *parts = vp_grow(files->parts, files->count, &files->capacity, sizeof part);
    if (!parts) return vp_fail_memory();
    files->parts = parts;
    parts[files->count++] = part;
    return VP_OK;
}

vp_status vp_ome_files_begin(vp_ome_files *files, const vp_inspection *found, const vp_file *file,
                             vp_tiff_header *header)
{
    const char *root = vp_xml_next(header->description);
    *files = (vp_ome_files){found, file, header, vp_xml_attribute(root, "UUID")};
    vp_status status =
        add_part(files, (vp_ome_part){vp_path_name(file->path), 0, header->page_count});
    const char *pointer = vp_xml_find(root, "BinaryOnly", "Image");
    return status == VP_OK && pointer ? fetch_description(files, pointer) : status;
}

static const char *uuid_tag(const char *data)
{
    const char *tag = vp_xml_next(data);
    return tag && vp_xml_is(tag, "UUID") ? tag : NULL;
}

/* Files get renamed, so the UUID comes first. */
bool vp_ome_is_here(const vp_ome_files *files, const char *data)
{
    const char *tag = uuid_tag(data);
    if (!tag) return true;
    vp_long_text uuid = vp_xml_word(tag);
    if (uuid.text[0] && files->uuid.text[0]) return strcmp(uuid.text, files->uuid.text) == 0;
    vp_long_text name = vp_xml_attribute(tag, "FileName");
    return !name.text[0] || strcmp(name.text, files->parts[0].name) == 0;
}

static vp_status take_pages(vp_ome_files *files, const vp_tiff_header *other, const vp_file *file)
{
    vp_tiff_header *header = files->header;
    size_t first = header->page_count, count = other->page_count;
    vp_tiff_page *pages = reallocarray(header->pages, first + count, sizeof *pages);
    if (!pages) return vp_fail_memory();
    memcpy(pages + first, other->pages, count * sizeof *pages);
    header->pages = pages;
    header->page_count += count;
    header->main_page_count += other->main_page_count;
    return add_part(files, (vp_ome_part){vp_path_name(file->path), first, count});
}

static vp_status add_file(vp_ome_files *files, const char *name, const vp_long_text *uuid)
{
    vp_tiff_header other = {0};
    vp_inspection quiet = {0};
    vp_file file;
    vp_status status = open_beside(files, name, &file, &quiet.input);
    if (status == VP_OK) status = vp_tiff_read_pages(&quiet, &file, &other);
    vp_file_close(&file);
    if (status == VP_OK) status = check_identity(other.description, uuid);
    if (status == VP_OK) status = take_pages(files, &other, &file);
    free(other.pages);
    free(other.description);
    return blame(status, name);
}

vp_status vp_ome_find_part(vp_ome_files *files, const char *data, vp_ome_part *part)
{
    *part = files->parts[0];
    if (vp_ome_is_here(files, data)) return VP_OK;
    const char *tag = uuid_tag(data);
    vp_long_text name = vp_xml_attribute(tag, "FileName"), uuid = vp_xml_word(tag);
    for (size_t i = files->count - 1; i > 0; i--) {
        *part = files->parts[i];
        if (strcmp(part->name, name.text) == 0) return VP_OK;
    }
    vp_status status = add_file(files, name.text, &uuid);
    *part = files->parts[files->count - 1];
    return status;
}
