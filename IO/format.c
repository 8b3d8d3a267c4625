/* Choosing a format, and the conventions that formats share. */
#include "IO/format.h"

#include "Core/Files/path.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HEAD_BYTES = 8192 };

const vp_format *vp_format_of_content(const vp_file *file)
{
    if (file->bytes == 0) {
        vp_fail(VP_ERR_FORMAT, "the file is empty");
        return NULL;
    }
    unsigned char head[HEAD_BYTES];
    size_t bytes = file->bytes < sizeof head ? (size_t)file->bytes : sizeof head;
    if (vp_file_read(file, 0, head, bytes) != VP_OK) return NULL;
    errno = 0;
    for (const vp_format *const *format = vp_formats; *format; format++)
        if ((*format)->recognises && (*format)->recognises(head, bytes)) return *format;
    if (errno == ENOMEM) { /* to look into a compressed file */
        vp_fail_memory();
        return NULL;
    }
    if (bytes >= 4 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0) &&
        !head[2] != !head[3]) {
        vp_fail(VP_ERR_FORMAT, "it looks like text in UTF-16; a header must be saved as UTF-8");
        return NULL;
    }

    vp_string known = {0};
    for (const vp_format *const *format = vp_formats; *format; format++)
        if ((*format)->recognises)
            vp_string_add(&known, "%s%s", known.length ? ", " : "", (*format)->name);
    vp_fail(VP_ERR_FORMAT,
            "its content is not in a known format (%s); for raw data, give size and raw_type",
            known.text ? known.text : "");
    free(known.text);
    return NULL;
}

const vp_format *vp_format_of_extension(const char *path)
{
    for (const vp_format *const *format = vp_formats; *format; format++)
        for (const char *const *extension = (*format)->extensions; *extension; extension++)
            if (vp_path_ends_with(path, *extension)) return *format;

    vp_string known = {0};
    for (const vp_format *const *format = vp_formats; *format; format++)
        for (const char *const *extension = (*format)->extensions; *extension; extension++)
            vp_string_add(&known, "%s%s", known.length ? ", " : "", *extension);
    if (vp_path_ends_with(path, ".csv"))
        vp_string_add(&known, "; for a table of objects, use measure path=\"%s\"", path);
    if (vp_path_ends_with(path, ".tfm"))
        vp_string_add(&known, "; for a transform, use register save=\"%s\"", path);
    vp_fail(VP_ERR_ARGUMENT, "the extension chooses the format, and must be one of %s",
            known.text ? known.text : "");
    free(known.text);
    return NULL;
}

bool vp_is_display_density(double pixels_per_inch)
{
    static const double usual[] = {72, 96, 150, 300};
    /* They are often stored as whole pixels a metre, which is up to 0.0254 off. */
    for (size_t i = 0; i < VP_COUNT(usual); i++)
        if (fabs(pixels_per_inch - usual[i]) < 0.03) return true;
    return false;
}

bool vp_means_no_unit(const char *name)
{
    return !name[0] || strcasecmp(name, "pixel") == 0 || strcasecmp(name, "pixels") == 0;
}

void vp_drop_unknown_unit(vp_warnings *warned, const vp_file *file, const char *name, vp_info *info)
{
    info->unit = VP_UNIT_NONE;
    vp_warn_once(warned, "\"%s\": the unit \"%.80s\" is not known, so the spacing has none",
                 file->path, name);
}

void vp_note_density(vp_metadata *metadata, const double density[2], vp_unit unit)
{
    double scale = unit == VP_UNIT_INCH && vp_is_display_density(density[0]) ? 1 : 1000;
    vp_metadata_add(metadata, "resolution", "%s x %s %s",
                    vp_number_text(round(density[0] * scale) / scale).text,
                    vp_number_text(round(density[1] * scale) / scale).text,
                    unit == VP_UNIT_INCH ? "dpi" : "pixels/cm");
}
