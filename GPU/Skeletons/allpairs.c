/* Allpairs, in its generic form and as a zip and a reduction. */
#include "GPU/Skeletons/skeleton.h"
#include "skeleton_text.h"

#include <string.h>

enum { MOST_SIDE = 1 << 30, MOST_ZIPPED_BYTES = 32 };
/* Some tens of milliseconds of a compute unit's work, for the sake of a display's watchdog. */
static const double TERMS_A_UNIT = 1e9;

static bool zips(const vp_filter *filter)
{
    return vp_skeleton_of(filter)->count == 2;
}

static vp_status check_lines(const vp_user_function *function, const vp_info *const inputs[2])
{
    for (int i = 0; i < 2; i++)
        if (strcmp(vp_element_of(function, i)->name, "vp_line") != 0)
            return vp_fail(VP_ERR_ARGUMENT, "the first two parameters of '%s' must be vp_lines",
                           function->is->name);
    if (inputs[0]->type != inputs[1]->type || inputs[0]->components > 1 ||
        inputs[1]->components > 1)
        return vp_fail(VP_ERR_ARGUMENT, "the matrices must have one component, and the same type");
    return VP_OK;
}

static vp_status check_zip(const vp_user_function *zip, const vp_user_function *reduce,
                           const vp_info *const inputs[2])
{
    vp_status status = vp_check_combiner(reduce);
    for (int i = 0; i < 2 && status == VP_OK; i++) {
        int lanes = 1;
        status = vp_element_lanes(vp_element_of(zip, i), inputs[i], &lanes);
        if (status == VP_OK && (lanes > 1 || vp_element_of(zip, i)->bytes > MOST_ZIPPED_BYTES))
            status = vp_fail(VP_ERR_ARGUMENT, "each pixel must be one element, of at most %d bytes",
                             MOST_ZIPPED_BYTES);
    }
    if (status == VP_OK && !vp_element_converts(&reduce->is->result, &zip->is->result))
        return vp_fail(VP_ERR_ARGUMENT, "'%s' returns %s, but '%s' takes %s", zip->is->name,
                       zip->is->result.name, reduce->is->name, reduce->is->result.name);
    return status;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *const inputs[] = {vp_filter_input_info(filter, 0),
                                     vp_filter_input_info(filter, 1)};
    const int64_t *a = inputs[0]->size, *b = inputs[1]->size;
    if (a[2] * a[3] > 1 || b[2] * b[3] > 1 || a[0] != b[1])
        return vp_fail(
            VP_ERR_ARGUMENT,
            "it needs two matrices, the first as wide as the second is high, not %s and %s",
            vp_size_text(a).text, vp_size_text(b).text);
    if (vp_most(vp_most(a[0], a[1]), b[0]) > MOST_SIDE)
        return vp_fail(VP_ERR_UNSUPPORTED, "a matrix has at most 2^30 rows and columns");
    *outline->info = vp_info_make(VP_F32, b[0], a[1], 1);
    outline->cost = 2 * (double)a[0];
    const vp_user_function *last = vp_function_of(filter, zips(filter));
    vp_status status = zips(filter) ? check_zip(vp_function_of(filter, 0), last, inputs)
                                    : check_lines(last, inputs);
    if (status == VP_OK) status = vp_element_describe(filter, &last->is->result, 1, outline->info);
    return status != VP_OK ? status : vp_check_containers(filter);
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    if (input > 1) return;
    vp_region whole = vp_info_region(vp_filter_input_info(filter, input));
    *needed = vp_region_along(&whole, !input, vp_range_of(region, !input));
}

/* Returns the side of the square that a work-item makes. */
static int write_program(vp_glue *glue, const vp_view in[2])
{
    const vp_filter *filter = glue->job->filter;
    const vp_user_function *first = vp_function_of(filter, 0),
                           *last = vp_function_of(filter, zips(filter));
    const vp_c_type *result = &last->is->result;
    int each = 1;
    if (zips(filter)) {
        const vp_c_type *a = vp_element_of(first, 0), *b = vp_element_of(first, 1);
        each = vp_most(vp_most(a->bytes, b->bytes), result->bytes) <= 4 ? 8 : 4;
        vp_glue_function(glue, "VP_APPLY", filter, 0);
        vp_glue_function(glue, "VP_COMBINE", filter, 1);
        vp_glue_type(glue, "VP_A", first, a);
        vp_glue_type(glue, "VP_B", first, b);
        vp_glue_type(glue, "VP_T", last, result);
        vp_glue_load(glue, "VP_LOAD_A", first, a, in[0].type);
        vp_glue_load(glue, "VP_LOAD_B", first, b, in[1].type);
        vp_glue_convert(glue, "VP_TO_T", last, result, first, &first->is->result);
    } else {
        vp_c_type sample = {
            .form = VP_C_SCALAR, .sample = in[0].type == VP_F16 ? VP_F32 : in[0].type, .count = 1};
        vp_glue_load(glue, "VP_LOAD_A", NULL, &sample, in[0].type);
        vp_glue_template(glue, vp_line_text);
        vp_glue_function(glue, "VP_APPLY", filter, 0);
    }
    vp_string_add(&glue->text, "#define VP_EACH %d\n#define VP_SAMPLE_BYTES %zu\n", each,
                  vp_type_size(in[0].type));
    vp_glue_store(glue, "VP_STORE", last, result);
    vp_glue_template(glue, vp_allpairs_text);
    return each;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    vp_view in[2] = {0}, out = {0};
    vp_region needed[2];
    vp_status status = vp_job_own_output(job, job->device, &out);
    for (int i = 0; i < 2 && status == VP_OK; i++)
        status = vp_job_read(job, i, job->device, &in[i], &needed[i]);
    if (status != VP_OK) return status;
    vp_glue glue = {job, .contracts = true};
    int each = write_program(&glue, in);
    int64_t count = vp_filter_input_info(filter, 0)->size[0], columns = region->size[0];
    double terms = TERMS_A_UNIT * job->device->info->compute_units / (each == 1 ? 8 : 1);
    int64_t band =
        vp_round_up(1 + (int64_t)(terms / (double)count / (double)columns), (int64_t)16 * each);
    vp_walk a = vp_walk_of(&in[0], &needed[0]), b = vp_walk_of(&in[1], &needed[1]),
            to = vp_walk_of(&out, region);
    for (int64_t left = region->size[1]; left > 0 && status == VP_OK; left -= band) {
        int64_t rows = vp_least(band, left);
        const vp_argument arguments[] = {
            VP_BIND_SCRATCH("vp_a", in[0].data),    VP_BIND_DATA("vp_a_walk", &a, sizeof a),
            VP_BIND_SCRATCH("vp_b", in[1].data),    VP_BIND_DATA("vp_b_walk", &b, sizeof b),
            VP_BIND_SCRATCH("vp_out", out.data),    VP_BIND_DATA("vp_out_walk", &to, sizeof to),
            VP_BIND_INTEGER("vp_columns", columns), VP_BIND_INTEGER("vp_rows", rows),
            VP_BIND_INTEGER("vp_count", count),     {0}};
        status = vp_glue_launch(
            &glue, "vp_pairs", arguments,
            (int64_t[]){vp_divide_up(columns, each), vp_divide_up(rows, each), 1}, 16);
        a.steps[0] += rows * a.steps[1];
        to.steps[0] += rows * to.steps[1];
    }
    return vp_glue_end(&glue, status);
}

static vp_filter *construct(vp_filter *input, vp_filter *with, const vp_role roles[], int count)
{
    static const vp_parameter parameters[] = {{"with", VP_PARAMETER_INPUT, NULL,
                                               "the matrix of columns",
                                               VP_PARAMETER_REQUIRED | VP_PARAMETER_OWN_GRID},
                                              {0}};
    static const vp_filter_class model = {
        VP_FILTER_CLASS,          "allpairs",       .tolerance = VP_SUM_TOLERANCE,
        .parameters = parameters, .inform = inform, .request = request,
        .generate = generate};
    vp_filter *filter = vp_skeleton_after(input, &model, roles, count);
    vp_set_input(filter, "with", with);
    return vp_filter_checked(filter);
}

vp_filter *vp_allpairs(vp_filter *input, vp_filter *with, const char *source)
{
    return construct(input, with, &(vp_role){source, 2, "R f(vp_line row, vp_line column)"}, 1);
}

vp_filter *vp_allpairs_zip_reduce(vp_filter *input, vp_filter *with, const char *zip,
                                  const char *reduce)
{
    return construct(
        input, with,
        (vp_role[]){{zip, 2, "T f(A element, B other)"}, {reduce, 2, "T f(T earlier, T later)"}},
        2);
}
