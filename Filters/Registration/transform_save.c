/* Writes ITK's text transform files. */
#include "solver.h"

#include "Core/error.h"
#include "Core/text.h"
#include "IO/outputs.h"
#include "IO/support.h"

#include <stdlib.h>

static bool leaves_z(const vp_affine *map)
{
    const double(*m)[3] = map->matrix;
    const double off = fabs(m[0][2]) + fabs(m[1][2]) + fabs(m[2][0]) + fabs(m[2][1]);
    return off + fabs(m[2][2] - 1) + fabs(map->offset[2]) < 1e-12;
}

vp_status vp_affine_write(const char *path, const vp_affine *map, bool is_flat, struct stat *stamp)
{
    const int n = is_flat && leaves_z(map) ? 2 : 3;
    vp_string text = {0};
    vp_string_add(&text,
                  "#Insight Transform File V1.0\n#Transform 0\n"
                  "Transform: AffineTransform_double_%d_%d\nParameters:",
                  n, n);
    for (int i = 0; i < n * n + n; i++) {
        const double value = i < n * n ? map->matrix[i / n][i % n] : map->offset[i - n * n];
        vp_string_add(&text, " %s", vp_number_text(value == 0 ? 0 : value).text);
    }
    vp_string_add(&text, "\nFixedParameters: 0 0%s\n", n == 3 ? " 0" : "");

    vp_outputs outputs = {0};
    vp_file file;
    vp_status status = text.failed ? vp_fail_memory() : vp_outputs_add(&outputs, path, &file);
    if (status == VP_OK) status = vp_file_write(&file, 0, text.text, text.length);
    if (status == VP_OK) status = vp_outputs_commit(&outputs);
    /* If it has gone already, a stamp that matches nothing says just that. */
    if (status == VP_OK && stat(path, stamp) != 0) *stamp = (struct stat){0};
    vp_outputs_free(&outputs);
    free(text.text);
    return vp_blame_file(status, "cannot write the transform", path);
}
