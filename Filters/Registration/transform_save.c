/* The part of `register` that writes an ITK text transform file. As a writer, it replaces the old
 * file only when all the update's work has succeeded. */
#include "solver.h"

#include "Core/Files/file.h"
#include "Core/Files/path.h"
#include "Core/Output/claims.h"
#include "Core/Output/outputs.h"
#include "Core/Output/replace.h"
#include "Core/pipeline.h"
#include "Core/text.h"

#include <stdlib.h>

enum { FIXED = 1 };

static vp_status name_the_file(vp_status status, const vp_filter *filter)
{
    return vp_blame_file(status, "cannot write the transform", vp_get_text(filter, "path"));
}

static bool leaves_z(const double m[12])
{
    const double off = fabs(m[2]) + fabs(m[6]) + fabs(m[8]) + fabs(m[9]);
    return off + fabs(m[10] - 1) + fabs(m[11]) < 1e-12;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    outline->cost = 0;
    const char *path = vp_get_text(filter, "path");
    if (!vp_path_ends_with(path, ".tfm") && !vp_path_ends_with(path, ".txt"))
        return vp_fail(VP_ERR_ARGUMENT,
                       "save=%s is to be an ITK text transform, so it must end in .tfm or .txt",
                       path);
    filter->claim = vp_claim_path;
    const vp_status status = vp_replacement_check(path);
    return status == VP_OK ? vp_claims_check(filter) : name_the_file(status, filter);
}

/* The file is 2D if `fixed` is, and the transform leaves z alone. */
static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)job, (void)region;
    const vp_filter *solver = filter->transform_source;
    const double *rows = solver->transform;
    const int n = vp_filter_input_info(solver, FIXED)->size[2] == 1 && leaves_z(rows) ? 2 : 3;
    vp_string text = {0};
    vp_string_add(&text,
                  "#Insight Transform File V1.0\n#Transform 0\n"
                  "Transform: AffineTransform_double_%d_%d\nParameters:",
                  n, n);
    for (int i = 0; i < n * n + n; i++) {
        const double value = rows[i < n * n ? 4 * (i / n) + i % n : 4 * (i - n * n) + 3];
        vp_string_add(&text, " %s", vp_number_text(value == 0 ? 0 : value).text);
    }
    vp_string_add(&text, "\nFixedParameters: 0 0%s\n", n == 3 ? " 0" : "");

    vp_outputs *outputs = vp_filter_state(filter);
    vp_outputs_free(outputs);
    vp_file file;
    vp_status status = text.failed ? vp_fail_memory()
                                   : vp_outputs_add(outputs, vp_get_text(filter, "path"), &file);
    if (status == VP_OK) status = vp_file_write(&file, 0, text.text, text.length);
    if (status == VP_OK) status = vp_outputs_close(outputs);
    free(text.text);
    return name_the_file(status, filter);
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    return pass == 0 ? vp_claims_check(filter)
                     : name_the_file(vp_outputs_commit(vp_filter_state(filter)), filter);
}

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL, "the file", VP_PARAMETER_REQUIRED},
    {"transform", VP_PARAMETER_TRANSFORM, NULL, "the part that finds it"},
    {0},
};

static const vp_filter_class saver_class = {
    VP_FILTER_CLASS,
    .name = "register_save",
    .summary = "Writes a transform to a file",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .flags = VP_FILTER_WRITER | VP_FILTER_HOST | VP_FILTER_GLOBAL,
    .state_size = sizeof(vp_outputs),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = vp_writer_finish,
    .changed = vp_writer_changed,
    .clear = vp_writer_clear,
};

vp_filter *vp_reg_add_saver(vp_filter *whole, vp_filter *solver)
{
    vp_filter *saver = vp_part_new(whole, &saver_class, solver);
    if (!saver) return NULL;
    saver->inputs[0].is_bypassed = true;
    vp_set(saver, "path", vp_get_text(whole, "save"));
    vp_set_input(saver, "transform", solver);
    return saver;
}
