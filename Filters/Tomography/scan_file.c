/* Text files of numbers with a record for each view: angles and vectors. */
#include "scan_file.h"

#include "IO/header.h"
#include "IO/support.h"

#include <inttypes.h>
#include <string.h>

vp_status vp_ct_file_read(const char *path, int64_t count, int width, double *values,
                          struct stat *stamp)
{
    vp_file file;
    vp_lines lines = {.file = &file};
    int64_t found = 0;
    vp_status status = vp_file_open(path, &file, stamp);
    while (status == VP_OK) {
        char *line = NULL;
        status = vp_lines_next(&lines, &line);
        if (!line) break;
        for (const char *at = line, *end; status == VP_OK && *(at += strspn(at, " \t,"));
             at = end) {
            const double value = vp_text_to_number(at, &end);
            if (end == at || !isfinite(value))
                status = vp_fail(VP_ERR_FORMAT, "\"%.40s\" is not a finite number", at);
            if (found < count * width) values[found] = value;
            found++;
        }
    }
    free(lines.line);
    vp_file_close(&file);
    if (status == VP_OK && found != count * width)
        return vp_fail(VP_ERR_FORMAT, "it has %" PRId64 " numbers, but there are %" PRId64 " views",
                       found, count);
    return status;
}
