/* The NRRD format's table, and reading its header. */
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "IO/Array/names.h"
#include "IO/Array/writer.h"
#include "IO/NRRD/header.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const field_names[VP_NRRD_FIELDS] = {
    "type",         "dimension",   "sizes",    "encoding",  "endian",          "data file",
    "line skip",    "byte skip",   "kinds",    "space",     "space dimension", "space directions",
    "space origin", "space units", "spacings", "axis mins", "axis maxs",       "centers",
    "units"};

/* The standard's other fields. */
static const char *const other_names[] = {
    "content", "labels",  "thicknesses", "measurement frame", "sample units", "min", "max",
    "old min", "old max", "number",      "block size"};

static const char *const type_names[VP_TYPE_COUNT][8] = {
    [VP_U8] = {"uint8", "uint8_t", "uchar", "unsigned char"},
    [VP_I8] = {"int8", "int8_t", "signed char", "char"},
    [VP_U16] = {"uint16", "uint16_t", "ushort", "unsigned short", "unsigned short int"},
    [VP_I16] = {"int16", "int16_t", "short", "short int", "signed short", "signed short int"},
    [VP_U32] = {"uint32", "uint32_t", "uint", "unsigned int"},
    [VP_I32] = {"int32", "int32_t", "int", "signed int"},
    [VP_U64] = {"uint64", "uint64_t", "ulonglong", "unsigned long long", "unsigned long long int"},
    [VP_I64] = {"int64", "int64_t", "long long", "long long int", "signed long long",
                "signed long long int"},
    [VP_F32] = {"float", "float32"},
    [VP_F64] = {"double", "float64"},
};

const char *vp_nrrd_type_name(vp_type type)
{
    return type_names[type][0];
}

static bool recognises(const unsigned char *head, size_t bytes)
{
    size_t at = vp_mark_bytes(head, bytes);
    while (at < bytes && head[at] && strchr(" \t\r\n", head[at])) at++;
    return bytes >= at + 5 && strncasecmp((const char *)head + at, "NRRD0", 5) == 0;
}

/* ---- The lines ---- */

static char *unescape(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        bool escape = at[0] == '\\' && (at[1] == 'n' || at[1] == '\\');
        at += escape;
        *out++ = (char)(escape && *at == 'n' ? '\n' : *at);
    }
    *out = '\0';
    return text;
}

/* A misspelt field could be the one that holds the spacing, so it is not passed over. */
static vp_status refuse_field(const char *name)
{
    vp_spelling spelling = {.word = name};
    for (int i = 0; i < VP_NRRD_FIELDS; i++) vp_spelling_offer(&spelling, field_names[i]);
    if (vp_spelling_is_near(&spelling))
        return vp_fail(VP_ERR_FORMAT, "the header's '%.80s' is no NRRD field; is it '%s'?", name,
                       spelling.nearest);
    return vp_fail(VP_ERR_FORMAT,
                   "the header's '%.80s' is no NRRD field; a key of your own takes := after it",
                   name);
}

static vp_status take_line(vp_nrrd_header *header, char *line, vp_metadata *metadata)
{
    char *colon = strchr(line, ':'), *pair = strstr(line, ":=");
    if (!colon)
        return vp_fail(VP_ERR_FORMAT,
                       "the header's line \"%.80s\" has no colon; an empty line must come before "
                       "the data",
                       line);
    bool is_pair = pair && (pair == colon || colon[1] != ' ');
    char *value = is_pair ? pair + 2 : colon + 1;
    *(is_pair ? pair : colon) = '\0';
    char *name = vp_trim(line);
    value = vp_trim(value);
    if (is_pair) {
        vp_metadata_add(metadata, unescape(name), "%s", unescape(value));
        return VP_OK;
    }
    for (int i = 0; i < VP_NRRD_FIELDS; i++)
        if (vp_same_words(vp_same_words(name, "centerings") ? "centers" : name, field_names[i]))
            return vp_field_set(&header->fields[i], value);
    for (size_t i = 0; i < VP_COUNT(other_names); i++) {
        if (!vp_same_words(name, other_names[i])) continue;
        vp_metadata_add(metadata, other_names[i], "%s", value);
        return VP_OK;
    }
    return refuse_field(name);
}

/* An empty line ends a header only if it has all that is required. */
static bool is_complete(const vp_nrrd_header *header)
{
    for (int i = VP_NRRD_TYPE; i <= VP_NRRD_ENCODING; i++)
        if (!header->fields[i].value) return false;
    return true;
}

/* Stops before the data or the list of its files. */
static vp_status take_lines(vp_nrrd_header *header, vp_lines *lines, vp_metadata *metadata)
{
    const vp_field *data_file = &header->fields[VP_NRRD_DATA_FILE];
    char *line = NULL;
    vp_status status = VP_OK;
    do status = vp_lines_next(lines, &line); /* the magic */
    while (status == VP_OK && line && !*line);
    while (status == VP_OK && !(data_file->value && vp_names_follow(data_file->value))) {
        status = vp_lines_next(lines, &line);
        if (status != VP_OK || !line) break;
        if (!*line && is_complete(header) && !data_file->value) break;
        if (*line && *line != '#') status = take_line(header, line, metadata);
    }
    return status;
}

/* ---- The samples ---- */

static vp_status take_type(const vp_field *field, vp_type *type)
{
    for (int i = 0; field->value && i < VP_TYPE_COUNT; i++) {
        for (const char *const *name = type_names[i]; *name; name++) {
            if (!vp_same_words(field->value, *name)) continue;
            *type = (vp_type)i;
            return VP_OK;
        }
    }
    return vp_field_fail(field, "an integer type such as uint8 or short, or float or double");
}

static vp_status take_encoding(const vp_field *field, vp_layout *layout)
{
    static const struct {
        const char *name;
        const vp_decoder_class *decoder;
    } encodings[] = {{"raw", NULL},
                     {"gzip", &vp_decoder_deflate},
                     {"gz", &vp_decoder_deflate},
                     {"zlib", &vp_decoder_deflate},
                     {"ascii", &vp_decoder_ascii},
                     {"text", &vp_decoder_ascii},
                     {"txt", &vp_decoder_ascii},
                     {"hex", &vp_decoder_hex}};
    for (size_t i = 0; field->value && i < VP_COUNT(encodings); i++) {
        layout->decoder = encodings[i].decoder;
        if (vp_same_words(field->value, encodings[i].name)) return VP_OK;
    }
    vp_status status = vp_field_fail(field, "raw, gzip, ascii or hex");
    return field->value && strncasecmp(field->value, "bz", 2) == 0 ? VP_ERR_UNSUPPORTED : status;
}

static vp_status take_layout(const vp_field *fields, vp_layout *layout)
{
    vp_status status = take_type(&fields[VP_NRRD_TYPE], &layout->type);
    if (status == VP_OK) status = take_encoding(&fields[VP_NRRD_ENCODING], layout);
    if (status == VP_OK)
        status = vp_field_integers(&fields[VP_NRRD_LINE_SKIP], &layout->skipped_lines, 1, 0);
    if (status == VP_OK)
        status = vp_field_integers(&fields[VP_NRRD_BYTE_SKIP], &layout->skipped_bytes, 1, -1);
    if (status != VP_OK) return status;
    if (layout->decoder == &vp_decoder_deflate && layout->skipped_bytes > 0) {
        layout->skipped_decoded_bytes = layout->skipped_bytes;
        layout->skipped_bytes = 0;
    }
    if (vp_type_size(layout->type) == 1 || layout->decoder == &vp_decoder_ascii) return VP_OK;
    const vp_field *endian = &fields[VP_NRRD_ENDIAN];
    layout->big_endian = endian->value && vp_same_words(endian->value, "big");
    if (layout->big_endian || (endian->value && vp_same_words(endian->value, "little")))
        return VP_OK;
    return vp_field_fail(endian, "little or big");
}

static vp_status take_sizes(vp_nrrd_header *header)
{
    const vp_field *dimension = &header->fields[VP_NRRD_DIMENSION];
    const vp_field *sizes = &header->fields[VP_NRRD_SIZES];
    int64_t axes = 0;
    if (vp_field_integers(dimension, &axes, 1, 1) != VP_OK || axes < 1 || axes > VP_NRRD_MOST_AXES)
        return vp_field_fail(dimension, "a whole number from 1 to 16");
    header->axes = (int)axes;
    return sizes->value ? vp_field_integers(sizes, header->sizes, header->axes, 1)
                        : vp_field_fail(sizes, "");
}

static vp_status inspect(vp_inspection *found, const vp_file *file, void **reader)
{
    vp_nrrd_header header = {0};
    for (int i = 0; i < VP_NRRD_FIELDS; i++) header.fields[i].name = field_names[i];
    vp_lines lines = {.file = file};
    vp_layout layout = vp_layout_make(VP_TYPE_NONE);
    vp_status status = take_lines(&header, &lines, found->metadata);
    if (status == VP_OK) status = take_sizes(&header);
    if (status == VP_OK) status = take_layout(header.fields, &layout);
    if (status == VP_OK) status = vp_nrrd_take_axes(&header, file, found, &layout);
    found->info.type = layout.type;

    const char *data_file = header.fields[VP_NRRD_DATA_FILE].value;
    if (status == VP_OK && data_file) {
        status =
            vp_names_read(found, &layout, data_file, &lines, header.sizes, header.axes, reader);
    } else if (status == VP_OK) {
        status = vp_array_new(found, &layout, 1, reader);
        if (status == VP_OK) status = vp_array_add_attached(*reader, file, lines.offset);
    }
    for (int i = 0; i < VP_NRRD_FIELDS; i++) {
        bool shown = i == VP_NRRD_ENCODING || i == VP_NRRD_SPACE || i == VP_NRRD_KINDS;
        if (shown && header.fields[i].value)
            vp_metadata_add(found->metadata, field_names[i], "%s", header.fields[i].value);
        free(header.fields[i].value);
    }
    free(lines.line);
    return status;
}

const vp_format vp_format_nrrd = {
    .name = "NRRD",
    .extensions = (const char *const[]){".nrrd", ".nhdr", NULL},
    .recognises = recognises,
    .inspect = inspect,
    .read = vp_array_read,
    .rest = vp_array_rest,
    .free_reader = vp_array_free,
    .data_extension = vp_nrrd_data_extension,
    .names_data = true,
    .check = vp_nrrd_check,
    .begin = vp_nrrd_begin,
    .write = vp_array_write,
    .end = vp_array_end,
    .lay_out = vp_array_lay_out,
    .free_writer = vp_array_free_writer,
};
