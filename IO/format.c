/* Choosing a format, and the conventions that formats share. */
#include "IO/format.h"

#include "Core/checked.h"
#include "Core/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HEAD_BYTES = 1024 };

const vp_format *vp_format_of_content(const vp_file *file)
{
    if (file->bytes == 0) {
        vp_fail(VP_ERR_FORMAT, "the file is empty");
        return NULL;
    }
    unsigned char head[HEAD_BYTES];
    size_t bytes = file->bytes < sizeof head ? (size_t)file->bytes : sizeof head;
    if (vp_file_read(file, 0, head, bytes) != VP_OK) return NULL;
    for (const vp_format *const *format = vp_formats; *format; format++)
        if ((*format)->recognises(head, bytes)) return *format;

    vp_string known = {0};
    for (const vp_format *const *format = vp_formats; *format; format++)
        vp_string_add(&known, "%s%s", known.length ? ", " : "", (*format)->name);
    vp_fail(VP_ERR_FORMAT, "its content is not in a known format (%s)",
            known.text ? known.text : "");
    free(known.text);
    return NULL;
}

static bool ends_with(const char *path, const char *extension)
{
    size_t length = strlen(path), tail = strlen(extension);
    return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}

const vp_format *vp_format_of_extension(const char *path)
{
    for (const vp_format *const *format = vp_formats; *format; format++)
        for (const char *const *extension = (*format)->extensions; *extension; extension++)
            if (ends_with(path, *extension)) return *format;

    vp_string known = {0};
    for (const vp_format *const *format = vp_formats; *format; format++)
        for (const char *const *extension = (*format)->extensions; *extension; extension++)
            vp_string_add(&known, "%s%s", known.length ? ", " : "", *extension);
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
