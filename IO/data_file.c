/* Names the file of pixels that goes with a header, without taking somebody else's. */
#include "IO/data_file.h"

#include "Core/Files/path.h"
#include "Core/Output/recover.h"
#include "Core/Output/replace.h"
#include "Core/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_BYTES = 16 << 10 };

/* Whether a line of the header's text ends by naming that file beside it. */
static vp_status names_file(const char *header, const char *path, bool *names)
{
    char text[HEADER_BYTES + 1] = "";
    vp_file file;
    struct stat stamp;
    *names = false;
    if (stat(header, &stamp) != 0 || access(header, R_OK) != 0)
        return errno == ENOENT || errno == EACCES ? VP_OK : vp_fail_system(errno);
    if (!S_ISREG(stamp.st_mode)) return VP_OK;
    vp_status status = vp_file_open(header, &file, &stamp);
    if (status != VP_OK) return status;
    status =
        vp_file_read(&file, 0, text, file.bytes < HEADER_BYTES ? (size_t)file.bytes : HEADER_BYTES);
    vp_file_close(&file);
    const char *name = vp_path_name(path);
    for (const char *at = text; status == VP_OK && (at = strstr(at, name)); at++) {
        const char *before = at, *after = at + strlen(name);
        if (before - text >= 2 && strncmp(before - 2, "./", 2) == 0) before -= 2;
        while (before > text && (before[-1] == ' ' || before[-1] == '\t')) before--;
        *names |= before > text && strchr("=:", before[-1]) &&
                  strchr("\r\n", after[strspn(after, " \t")]);
    }
    return status;
}

/* A mistaken path is left to the check that can say more about it. */
static vp_status find_file(const char *path, bool *exists)
{
    *exists = access(path, F_OK) == 0;
    if (*exists || errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG || errno == EACCES)
        return VP_OK;
    return vp_fail_system(errno);
}

vp_status vp_data_file_choose(const vp_format *format, const char *header, const char *ending,
                              char **path)
{
    char *usual = *path = vp_path_with_ending(header, strlen(strrchr(header, '.')), ending);
    if (!usual) return vp_fail_memory();
    if (!format->names_data) return VP_OK;
    char *longer = vp_path_with_ending(header, 0, ending);
    if (!longer) return vp_fail_memory();
    bool avoids = false, exists = false, named = false;
    vp_status status = find_file(longer, &avoids);
    if (status == VP_OK && !avoids) status = find_file(usual, &exists);
    if (status == VP_OK && exists) status = names_file(header, usual, &named);
    avoids |= exists && !named;
    free(avoids ? usual : longer);
    *path = avoids ? longer : usual;
    return status;
}

vp_status vp_data_file_check(const vp_format *format, const char *header, const char *path,
                             const vp_pipeline *pipeline)
{
    bool exists = false;
    vp_status status = vp_replacement_check(path);
    if (status == VP_OK && !format->names_data) status = find_file(path, &exists);
    /* The header may only be out of its place for another write. */
    const bool is_alone = status == VP_OK && exists && access(header, F_OK) != 0;
    if (is_alone) status = vp_recover_file(header, pipeline);
    if (status == VP_OK && is_alone && access(header, F_OK) != 0)
        status = vp_fail(VP_ERR_IO, "it exists without this header, so it may hold another image; "
                                    "remove it or choose another name");
    return vp_blame_file(status, "its data file", path);
}
