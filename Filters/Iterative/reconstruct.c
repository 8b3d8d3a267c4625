/* `cgls` and `sirt`. The last of their parts is shaped like the volume, and runs the solver between
 * two passes: one that does nothing, and one that copies the solution out. */
#include "Core/builtin.h"
#include "Core/nested.h"
#include "Core/vector.h"
#include "solver.h"

enum { MEASURED_INPUT = 1, CENTER_INPUT = 2 };

static const vp_parameter parameters[] = {
    {"iterations", VP_PARAMETER_INTEGER, NULL, "how many", VP_PARAMETER_REQUIRED, 1, 1e6},
    VP_CT_SCAN_PARAMETERS,
    VP_CT_VOLUME_PARAMETERS,
    {0},
};

typedef struct state {
    vp_ct_scan scan; /* first, for the shared hooks */
    vp_info volume;
    vp_ct_method method;
    double projection_cost;
} state;

/* ---- The part that solves ---- */

static const vp_parameter part_parameters[] = {
    {"measured", VP_PARAMETER_INPUT, NULL, "the sinograms", VP_PARAMETER_OWN_GRID},
    VP_CT_AXIS_PARAMETER,
    {0},
};

static vp_status inform_part(vp_filter *part, vp_outline *outline)
{
    const vp_filter *whole = vp_filter_whole(part);
    const state *own = vp_filter_state(whole);
    const double iterations = vp_get_number(whole, "iterations");
    *outline->info = own->volume;
    outline->passes = 2 + 8 * (int)iterations;
    outline->cost = 2 * iterations * own->projection_cost;
    part->inputs[0].is_bypassed = true;
    part->inputs[MEASURED_INPUT].is_lent = part->inputs[CENTER_INPUT].is_lent = true;
    part->step_type = VP_F32;
    part->step_components = own->volume.components;
    return VP_OK;
}

/* Moves the scan to the axis that was found, and passes on the numbers of that search. */
static vp_status take_center(vp_filter *part, const vp_ct_scan *scan, vp_ct_scan *moved)
{
    double center = NAN;
    vp_status status =
        vp_image_get_pixel(vp_nested_lent(part, CENTER_INPUT), 0, 0, 0, 0, 0, &center);
    vp_filter *search = vp_filter_input(part, CENTER_INPUT);
    const char *name;
    for (size_t i = 0; status == VP_OK && (name = vp_result_name(search, i)); i++)
        status = vp_filter_set_result(part, name, vp_result_number(search, name));
    if (status == VP_OK) vp_ct_warn_of_offset(vp_filter_whole(part), scan, center);
    return status == VP_OK ? vp_ct_scan_centered(scan, center, moved) : status;
}

static vp_status solve(vp_filter *part)
{
    const vp_filter *whole = vp_filter_whole(part);
    const state *own = vp_filter_state(whole);
    vp_image *measured = vp_nested_lent(part, MEASURED_INPUT);
    vp_ct_scan moved = {0};
    vp_projector projector = {0};
    vp_ct_solution solution = {0};
    vp_status status = own->scan.center_is_auto ? take_center(part, &own->scan, &moved) : VP_OK;
    if (status == VP_OK)
        status = vp_projector_init(&projector, moved.views ? &moved : &own->scan, &own->volume,
                                   vp_image_info(measured), 2);
    if (status == VP_OK)
        status = vp_ct_solve(part, own->method, (int64_t)vp_get_number(whole, "iterations"),
                             &projector, measured, &solution);
    if (status == VP_OK) status = vp_nested_replace_input(part, solution.volume);
    if (status == VP_OK)
        status = vp_filter_set_result(part, "iterations", (double)solution.iterations);
    if (status == VP_OK) status = vp_filter_set_result(part, "residual", solution.residual);
    if (status == VP_OK && solution.residual >= 1)
        vp_warn(whole,
                "the volume explains none of the measurements: check that their rays cross it");
    vp_image_release(solution.volume);
    vp_projector_clear(&projector);
    vp_ct_scan_clear(&moved);
    return status;
}

static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_LAST;
    return pass == 0 ? VP_OK : solve(part);
}

static vp_status generate(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)part, (void)region;
    return vp_job_pass(job) == 0 ? VP_OK : vp_run_point(job, NULL);
}

static const vp_filter_class part_class = {
    VP_FILTER_CLASS,
    .name = "reconstruction",
    .summary = "Iterates from sinograms to a volume",
    .parameters = part_parameters,
    .inform = inform_part,
    .generate = generate,
    .next_pass = next_pass,
};

/* ---- The whole ---- */

/* The fit would push what the other rows see into the slices that there are. */
static void warn_if_thin(const vp_filter *filter, const vp_ct_scan *scan, const vp_info *volume)
{
    const double row = vp_norm(vp_ct_view_rays(scan, 0).point[2]);
    const double height = (double)volume->size[2] * volume->spacing[2];
    if (vp_has(filter, "size") && height < ((double)scan->rows - 0.5) * row && scan->rows > 1)
        vp_warn(
            filter,
            "the volume is %g mm high and the rows span %g mm, so values will be too high if the "
            "object goes on: crop the projections' rows, or crop the volume afterwards",
            height, (double)scan->rows * row);
}

static vp_status inform(vp_filter *filter, vp_outline *outline, vp_ct_method method)
{
    state *own = vp_filter_state(filter);
    const vp_info stack = vp_ct_input_stack(filter);
    vp_projector projector = {0};
    vp_status status = vp_ct_scan_read(filter, &stack, &own->scan);
    if (status == VP_OK) status = vp_ct_volume(filter, &own->scan, outline->info);
    if (status == VP_OK)
        status = vp_projector_init(&projector, &own->scan, outline->info, &stack, 1);
    if (status == VP_OK) {
        own->projection_cost = vp_projector_cost(&projector, true);
        vp_ct_warn_of_input(filter);
        warn_if_thin(filter, &own->scan, outline->info);
    }
    vp_projector_clear(&projector);
    own->volume = *outline->info;
    own->volume.type = VP_F32;
    own->method = method;
    return status;
}

static vp_status inform_cgls(vp_filter *filter, vp_outline *outline)
{
    return inform(filter, outline, VP_CT_CGLS);
}

static vp_status inform_sirt(vp_filter *filter, vp_outline *outline)
{
    return inform(filter, outline, VP_CT_SIRT);
}

static vp_status inform_outline(vp_filter *part, vp_outline *outline)
{
    const state *own = vp_filter_state(vp_filter_whole(part));
    *outline->info = own->volume;
    return VP_OK;
}

/* It never runs: it only gives the solving part's first input the volume's grid. */
static const vp_filter_class grid_class = {
    VP_FILTER_CLASS,          .name = "volume",     .summary = "The volume's grid",
    .inform = inform_outline, .generate = generate,
};

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    const state *own = vp_filter_state(filter);
    vp_filter *stack = vp_ct_part_stack(filter), *sinograms = vp_builtin_after(stack, "permute");
    vp_set(sinograms, "order", "x,z,y");
    vp_set(sinograms, "type", "f32");
    vp_filter *last = vp_part_new(filter, &part_class, vp_part_new(filter, &grid_class, stack));
    vp_set_input(last, "measured", sinograms);
    if (own->scan.center_is_auto) {
        vp_filter *search = vp_ct_part_center(filter, stack);
        if (!search) return NULL;
        search->shares_numbers = false; /* the last part passes them on */
        vp_set_input(last, "axis", search);
    }
    return vp_part_publish(last);
}

#define SHARED_HELP                                                                                \
    "The input is a stack of column, row and view, or a 2D sinogram. "                             \
    "It starts from zeros, uses forward_project and its exact transpose, and gives 1/mm in "       \
    "single precision. The volume must hold all of the object that the rays cross. Measurements "  \
    "that are not finite are left out. The number residual is the length of what is left "         \
    "unexplained, as a share of the measurements', and iterations is how many were made."

const vp_filter_class vp_cgls_class = {
    VP_FILTER_CLASS,
    .name = "cgls",
    .summary = "Reconstructs a CT volume by conjugate gradients on the least-squares problem",
    .help = "10 to 30 iterations are usual; more fit the noise. It stops early once only rounding "
            "error is left. " SHARED_HELP,
    .example = "iterations=1 size=32",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform_cgls,
    .changed = vp_ct_file_changed,
    .clear = vp_ct_clear_state,
    .expand = expand,
};

const vp_filter_class vp_sirt_class = {
    VP_FILTER_CLASS,
    .name = "sirt",
    .summary = "Reconstructs a CT volume by the simultaneous iterative reconstruction technique",
    .help = "100 or more iterations are usual; the image sharpens slowly. " SHARED_HELP,
    .example = "iterations=1 size=32",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform_sirt,
    .changed = vp_ct_file_changed,
    .clear = vp_ct_clear_state,
    .expand = expand,
};

static vp_filter *reconstruction(vp_filter *input, const char *name, int iterations)
{
    vp_filter *filter = vp_builtin_after(input, name);
    vp_set_number(filter, "iterations", iterations);
    return vp_filter_checked(filter);
}

vp_filter *vp_cgls(vp_filter *input, int iterations)
{
    return reconstruction(input, "cgls", iterations);
}

vp_filter *vp_sirt(vp_filter *input, int iterations)
{
    return reconstruction(input, "sirt", iterations);
}
