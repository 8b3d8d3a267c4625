/* The MetaImage format's table, and reading its header. */
#include "Core/checked.h"
#include "Core/geometry.h"
#include "IO/Array/names.h"
#include "IO/Array/writer.h"
#include "IO/Meta/header.h"
#include "IO/space.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_AXES = 10 };

/* The fields that bear on pixels or geometry. */
enum {
    OBJECT,
    AXES,
    SIZES,
    TYPE,
    DATA_FILE,
    CHANNELS,
    BINARY,
    BINARY_BIG_ENDIAN,
    ELEMENT_BIG_ENDIAN,
    COMPRESSED,
    HEADER_SIZE,
    SPACING,
    ELEMENT_SIZE,
    ORIGIN,
    MATRIX,
    UNIT,
    FIELDS
};

static const char *const field_names[FIELDS][4] = {
    {"ObjectType"},
    {"NDims"},
    {"DimSize"},
    {"ElementType"},
    {"ElementDataFile"},
    {"ElementNumberOfChannels"},
    {"BinaryData"},
    {"BinaryDataByteOrderMSB"},
    {"ElementByteOrderMSB"},
    {"CompressedData"},
    {"HeaderSize"},
    {"ElementSpacing"},
    {"ElementSize"},
    {"Offset", "Origin", "Position"},
    {"TransformMatrix", "Rotation", "Orientation"},
    {"DistanceUnits"},
};

/* MetaImage's "long" has 32 bits everywhere. */
static const char *const type_names[VP_TYPE_COUNT][2] = {
    [VP_U8] = {"MET_UCHAR"},
    [VP_I8] = {"MET_CHAR"},
    [VP_U16] = {"MET_USHORT"},
    [VP_I16] = {"MET_SHORT"},
    [VP_U32] = {"MET_UINT", "MET_ULONG"},
    [VP_I32] = {"MET_INT", "MET_LONG"},
    [VP_U64] = {"MET_ULONG_LONG"},
    [VP_I64] = {"MET_LONG_LONG"},
    [VP_F32] = {"MET_FLOAT"},
    [VP_F64] = {"MET_DOUBLE"},
};

const char *vp_meta_type_name(vp_type type)
{
    return type_names[type][0];
}

/* There is no magic, so it takes text up to a line that sets one of the main fields. */
static bool recognises(const unsigned char *head, size_t bytes)
{
    for (size_t at = vp_mark_bytes(head, bytes), end = at; at < bytes; at = ++end) {
        while (end < bytes && (head[end] >= ' ' || head[end] == '\t')) end++;
        char line[64];
        snprintf(line, sizeof line, "%.*s", (int)vp_least((int64_t)(end - at), sizeof line - 1),
                 (const char *)head + at);
        size_t length = strcspn(line, "=:");
        bool sets = line[length];
        line[length] = '\0';
        for (int i = OBJECT; i <= TYPE && sets; i++)
            if (vp_same_words(line, field_names[i][0])) return true;
        if (end < bytes && head[end] != '\r' && head[end] != '\n') return false;
    }
    return false;
}

/* ---- The lines ---- */

static vp_status take_line(vp_field *fields, char *line, const vp_inspection *found,
                           const vp_file *file)
{
    char *value = strchr(line, '=') ? strchr(line, '=') : strchr(line, ':');
    if (!value)
        return vp_fail(VP_ERR_FORMAT, "the header's line \"%.80s\" has no equals sign", line);
    *value = '\0';
    value = vp_trim(value + 1);
    vp_spelling spelling = {.word = vp_trim(line)};
    for (int i = 0; i < FIELDS; i++) {
        for (const char *const *name = field_names[i]; *name; name++) {
            if (vp_same_words(spelling.word, *name)) return vp_field_set(&fields[i], value);
            if (labs((long)strlen(spelling.word) - (long)strlen(*name)) <= 1)
                vp_spelling_offer(&spelling, *name);
        }
    }
    /* ITK carries toffset over from NIfTI. */
    if (spelling.nearest && spelling.distance <= 2 && strcmp(spelling.word, "toffset") != 0)
        vp_warn_once(found->warned, "\"%s\": the header's '%.80s' has no effect; is it '%s'?",
                     file->path, spelling.word, spelling.nearest);
    vp_metadata_add(found->metadata, spelling.word, "%s", value);
    return VP_OK;
}

/* The data file's line is the last, unless people have added some after a single file's name. */
static vp_status take_lines(vp_field *fields, vp_lines *lines, const vp_inspection *found)
{
    for (;;) {
        const char *data = fields[DATA_FILE].value;
        if (data && (strcasecmp(data, "LOCAL") == 0 || vp_names_follow(data))) return VP_OK;
        char *line = NULL;
        vp_status status = vp_lines_next(lines, &line);
        if (status != VP_OK || !line) return status;
        if (!*line || *line == '#' || strncmp(line, "//", 2) == 0 || (data && !strchr(line, '=')))
            continue;
        status = take_line(fields, line, found, lines->file);
        if (status != VP_OK) return status;
    }
}

/* ---- The image ---- */

static vp_status take_truth(const vp_field *field, bool *truth)
{
    if (!field->value) return VP_OK;
    if (!field->value[0] || !strchr("Tt1Ff0", field->value[0]))
        return vp_field_fail(field, "True or False");
    *truth = strchr("Tt1", field->value[0]);
    return VP_OK;
}

static vp_status take_type(const vp_field *field, vp_type *type)
{
    for (int i = 0; field->value && i < VP_TYPE_COUNT; i++) {
        for (size_t k = 0; k < VP_COUNT(type_names[i]) && type_names[i][k]; k++) {
            size_t length = strlen(type_names[i][k]);
            if (strncasecmp(field->value, type_names[i][k], length) != 0 ||
                (field->value[length] && strcasecmp(field->value + length, "_ARRAY") != 0))
                continue;
            *type = (vp_type)i;
            return VP_OK;
        }
    }
    return vp_field_fail(field, "a type such as MET_UCHAR, MET_SHORT or MET_FLOAT");
}

static vp_status take_layout(const vp_field *fields, vp_layout *layout)
{
    bool binary = true, compressed = false;
    vp_status status = take_type(&fields[TYPE], &layout->type);
    if (status == VP_OK) status = take_truth(&fields[BINARY], &binary);
    if (status == VP_OK) status = take_truth(&fields[COMPRESSED], &compressed);
    /* If both are there, the second counts, as in ITK. */
    if (status == VP_OK) status = take_truth(&fields[ELEMENT_BIG_ENDIAN], &layout->big_endian);
    if (status == VP_OK) status = take_truth(&fields[BINARY_BIG_ENDIAN], &layout->big_endian);
    if (status == VP_OK)
        status = vp_field_integers(&fields[HEADER_SIZE], &layout->skipped_bytes, 1, -1);
    layout->decoder = compressed ? &vp_decoder_deflate : binary ? NULL : &vp_decoder_ascii;
    return status;
}

static vp_status take_shape(const vp_field *fields, int64_t *sizes, int *axes, vp_info *info)
{
    if (fields[OBJECT].value && !vp_same_words(fields[OBJECT].value, "Image"))
        return vp_field_fail(&fields[OBJECT], "Image");
    for (int i = AXES; i <= DATA_FILE; i++)
        if (!fields[i].value) return vp_field_fail(&fields[i], "");
    int64_t count = 0, components = 1;
    if (vp_field_integers(&fields[AXES], &count, 1, 1) != VP_OK || count > MOST_AXES)
        return vp_field_fail(&fields[AXES], "a whole number from 1 to 10");
    if (vp_field_integers(&fields[CHANNELS], &components, 1, 1) != VP_OK ||
        components > VP_MAX_COMPONENTS)
        return vp_field_fail(&fields[CHANNELS], "a whole number from 1 to 65535");
    *axes = (int)count;
    info->components = (int)components;
    vp_status status = vp_field_integers(&fields[SIZES], sizes, *axes, 1);
    for (int axis = 0; axis < *axes && status == VP_OK; axis++) {
        if (axis < 4)
            info->size[axis] = sizes[axis];
        else if (sizes[axis] > 1)
            status = vp_fail(VP_ERR_UNSUPPORTED, "it has %d axes, and an image has up to 4", *axes);
    }
    return status;
}

/* Moves a direction's length into the spacing, so that every pixel stays where it is. A length
 * that is 1 but for rounded digits leaves both exactly as they were written. */
static vp_status normalise_axis(vp_info *info, int axis)
{
    double step[3];
    vp_axis_direction(info, axis, step);
    if (fabs(sqrt(vp_dot(step, step)) - 1) < 1e-5) return VP_OK;
    for (int row = 0; row < 3; row++) step[row] *= info->spacing[axis];
    return vp_set_axis(info, axis, step);
}

static vp_status take_geometry(const vp_field *fields, int axes, vp_info *info)
{
    double spacing[MOST_AXES] = {1, 1, 1, 1}, origin[MOST_AXES] = {0};
    double matrix[MOST_AXES * MOST_AXES] = {0};
    const vp_field *steps = &fields[fields[SPACING].value ? SPACING : ELEMENT_SIZE];
    vp_status status = vp_field_numbers(steps, spacing, axes);
    if (status == VP_OK) status = vp_field_numbers(&fields[ORIGIN], origin, axes);
    if (status == VP_OK) status = vp_field_numbers(&fields[MATRIX], matrix, axes * axes);
    if (status != VP_OK) return status;
    memcpy(info->spacing, spacing, sizeof info->spacing);
    memcpy(info->origin, origin, sizeof info->origin);

    /* The matrix lists one axis's direction after another. */
    int spatial = fields[MATRIX].value ? (int)vp_least(axes, 3) : 0;
    for (int axis = 0; axis < spatial; axis++)
        for (int row = 0; row < spatial; row++)
            info->direction[3 * row + axis] = matrix[axes * axis + row];
    for (int axis = 0; axis < spatial && status == VP_OK; axis++)
        status = normalise_axis(info, axis);
    vp_absorb_signs(info);
    return status;
}

/* MetaIO writes "?" for no unit. */
static void take_unit(const char *name, vp_inspection *found, const vp_file *file)
{
    if (!name || vp_means_no_unit(name) || strcmp(name, "?") == 0) return;
    if (!vp_unit_from_name(name, &found->info.unit))
        vp_drop_unknown_unit(found->warned, file, name, &found->info);
}

static vp_status inspect(vp_inspection *found, const vp_file *file, void **reader)
{
    vp_field fields[FIELDS] = {0};
    for (int i = 0; i < FIELDS; i++) fields[i].name = field_names[i][0];
    vp_lines lines = {.file = file};
    vp_layout layout = vp_layout_make(VP_TYPE_NONE);
    int64_t sizes[MOST_AXES];
    int axes = 0;
    vp_status status = take_lines(fields, &lines, found);
    if (status == VP_OK) status = take_shape(fields, sizes, &axes, &found->info);
    if (status == VP_OK) status = take_layout(fields, &layout);
    if (status == VP_OK) status = take_geometry(fields, axes, &found->info);
    if (status == VP_OK) take_unit(fields[UNIT].value, found, file);
    found->info.type = layout.type;

    const char *data = fields[DATA_FILE].value;
    if (status == VP_OK && data && strcasecmp(data, "LOCAL") == 0) {
        /* HeaderSize counts from the start of the file, whichever that is. */
        uint64_t offset = layout.skipped_bytes > 0 ? 0 : lines.offset;
        status = vp_array_new(found, &layout, 1, reader);
        if (status == VP_OK) status = vp_array_add_attached(*reader, file, offset);
    } else if (status == VP_OK) {
        status = vp_names_read(found, &layout, data, &lines, sizes, axes, reader);
    }
    for (int i = 0; i < FIELDS; i++) free(fields[i].value);
    free(lines.line);
    return status;
}

const vp_format vp_format_meta = {
    .name = "MetaImage",
    .extensions = (const char *const[]){".mha", ".mhd", NULL},
    .recognises = recognises,
    .inspect = inspect,
    .read = vp_array_read,
    .rest = vp_array_rest,
    .free_reader = vp_array_free,
    .data_extension = vp_meta_data_extension,
    .names_data = true,
    .check = vp_meta_check,
    .begin = vp_meta_begin,
    .write = vp_array_write,
    .end = vp_array_end,
    .lay_out = vp_array_lay_out,
    .free_writer = vp_array_free_writer,
};
