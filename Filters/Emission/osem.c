/* The osem filter. Its parts are the sensitivity, unless that is given, and the solver. The
 * solver's first pass copies the sensitivity, the reconstruction replaces that image, and the last
 * pass copies it out. */
#include "Core/Files/file.h"
#include "Core/Files/inputs.h"
#include "Core/budget.h"
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/nested.h"
#include "Core/parameter.h"
#include "sensitivity.kernels.h"
#include "volume.h"

#include <float.h>
#include <inttypes.h>

static const vp_parameter parameters[] = {
    {"events", VP_PARAMETER_TEXT, NULL, "the list-mode file", VP_PARAMETER_REQUIRED},
    {"subsets", VP_PARAMETER_INTEGER, "8", "the consecutive parts of the file; 1 gives MLEM", 0, 1,
     VP_MOST_SUBSETS},
    {"iterations", VP_PARAMETER_INTEGER, "3", "the passes through all the subsets", 0, 1, 100000},
    {"sensitivity", VP_PARAMETER_INPUT, NULL,
     "each voxel's chance of detection, and the result's grid; by default that of the file's "
     "scanner",
     VP_PARAMETER_OWN_GRID},
    {"size", VP_PARAMETER_INTEGER, NULL,
     "voxels along x,y,z, centred in the scanner; by default enough to fill it",
     VP_PARAMETER_PER_AXIS, 1, INT32_MAX},
    {"spacing", VP_PARAMETER_LENGTH, NULL,
     "between voxels, or x,y,z, in mm unless suffixed; by default the scanner's diameter over the "
     "size, or over 128",
     VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX},
    {0},
};

typedef struct state {
    vp_inputs inputs;
    vp_list_header header;
    vp_info volume;
    pet_grid grid;
} state;

static const state *state_of_whole(const vp_filter *part)
{
    return vp_filter_state(vp_filter_whole(part));
}

/* ---- The scanner's sensitivity ---- */

static vp_status inform_sensitivity(vp_filter *part, vp_outline *outline)
{
    *outline->info = state_of_whole(part)->volume;
    outline->cost = 1000;
    return VP_OK;
}

static vp_status generate_sensitivity(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)region;
    const state *whole = state_of_whole(part);
    return vp_run_point(
        job,
        &(vp_launch){VP_LAUNCH(cylinder_sensitivity),
                     .args = {whole->header.radius_mm, whole->header.length_mm / 2,
                              whole->volume.spacing[2], 0.9951847266721969, 0.0980171403295606}});
}

static const vp_filter_class sensitivity_class = {VP_FILTER_CLASS,
                                                  "sensitivity",
                                                  "A cylinder's chance of detection",
                                                  .flags = VP_FILTER_SOURCE,
                                                  .inform = inform_sensitivity,
                                                  .generate = generate_sensitivity};

/* ---- The solver ---- */

static double voxels_in(const pet_grid *grid)
{
    return (double)grid->size[0] * grid->size[1] * grid->size[2];
}

static vp_status inform_solver(vp_filter *part, vp_outline *outline)
{
    const state *whole = state_of_whole(part);
    double iterations = vp_get_number(vp_filter_whole(part), "iterations");
    *outline->info = whole->volume;
    part->step_type = VP_F32;
    part->step_components = 1;
    outline->passes = 2 + (int)(iterations * vp_get_number(vp_filter_whole(part), "subsets"));
    /* A scalar step along a ray takes as long as some hundred vectorised operations. */
    outline->cost = 200 * (iterations + 0.5) * (double)whole->header.events *
                    (whole->grid.size[0] + whole->grid.size[1]) / voxels_in(&whole->grid);
    return VP_OK;
}

vp_status vp_osem_progress(const vp_osem_problem *problem, double subsets_done)
{
    return vp_nested_progress(problem->filter,
                              subsets_done / ((problem->iterations + 1.0) * problem->subsets));
}

static bool events_fit(const vp_osem_problem *problem)
{
    /* Three images of errors and four of floats. */
    double needed = (double)problem->events * VP_EVENT_BYTES + 40 * voxels_in(&problem->grid);
    vp_load room = vp_budget_room(problem->filter->pipeline->plan);
    return needed <= fmin(room.host, room.device) / 2;
}

static vp_status reconstruct(const vp_osem_problem *problem, vp_osem_result *result)
{
    vp_filter *part = problem->filter;
    const vp_team *team = vp_plan_step(part->pipeline->plan, part)->team;
    bool has_opencl = false;
    for (int i = 0; i < team->count; i++) has_opencl |= !vp_device_is_host(team->devices[i]);
    if (!has_opencl) return vp_osem_natively(problem, result);
    vp_pipeline *nested = vp_nested_new(part);
    vp_status status = vp_osem_by_skeletons(problem, nested, team->label, result);
    vp_nested_free(part, nested);
    return status;
}

static vp_status expect_events(const vp_osem_problem *problem, vp_image *image, double *expected)
{
    vp_pipeline *nested = vp_nested_new(problem->filter);
    vp_filter *total =
        vp_inner_product(vp_input(nested, image), vp_input(nested, problem->sensitivity));
    vp_nested_place(problem->filter, nested);
    vp_status status = vp_update(total);
    if (status == VP_OK) *expected = vp_result_number(total, "value");
    vp_nested_free(problem->filter, nested);
    return status;
}

static vp_status publish(const vp_osem_problem *problem, const vp_osem_result *result)
{
    static const char causes[] = "lines that are degenerate or miss the voxels with sensitivity, "
                                 "or subsets so small that they erase the image";
    vp_filter *part = problem->filter;
    if (result->used == 0)
        return vp_fail(VP_ERR_ARGUMENT, "none of the %" PRId64 " events can be used; look for %s",
                       problem->events, causes);
    if ((double)result->used < 0.9 * (double)problem->events)
        vp_warn(part, "only %" PRId64 " of the %" PRId64 " events can be used; look for %s",
                result->used, problem->events, causes);
    double expected = 0;
    vp_status status = expect_events(problem, result->image, &expected);
    if (status == VP_OK) status = vp_filter_set_result(part, "events", (double)problem->events);
    if (status == VP_OK) status = vp_filter_set_result(part, "used_events", (double)result->used);
    if (status == VP_OK)
        status = vp_filter_set_result(part, "log_likelihood", result->log_sum - expected);
    return status;
}

static vp_status solve(vp_filter *part)
{
    const state *whole = state_of_whole(part);
    vp_osem_problem problem = {part,
                               .events = whole->header.events,
                               .subsets = (int)vp_get_number(vp_filter_whole(part), "subsets"),
                               .iterations =
                                   (int)vp_get_number(vp_filter_whole(part), "iterations"),
                               .grid = whole->grid,
                               .sensitivity = vp_nested_input(part)};
    problem.events_fit = events_fit(&problem);
    vp_osem_result result = {0};
    const char *path = vp_inputs_path(&whole->inputs, 0);
    vp_status status = vp_inputs_open(&whole->inputs, 0, &problem.file);
    if (status != VP_OK) return vp_blame_file(status, "cannot read", path);
    status = reconstruct(&problem, &result);
    vp_status closed = vp_inputs_close(&whole->inputs, 0, &problem.file, VP_OK);
    if (closed != VP_OK) status = vp_blame_file(closed, "cannot read", path);
    if (status == VP_OK) status = publish(&problem, &result);
    if (status == VP_OK) status = vp_nested_replace_input(part, result.image);
    vp_image_release(result.image);
    return status;
}

static vp_status next_pass(vp_filter *part, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 ? VP_PASS_STEP : VP_PASS_LAST;
    return pass == 0 ? VP_OK : solve(part);
}

static vp_status copy(vp_job *job, const vp_filter *part, const vp_region *region)
{
    (void)part, (void)region;
    const vp_launch usable = {VP_LAUNCH(usable_sensitivity), .work = VP_F32};
    return vp_run_point(job, vp_job_pass(job) == 0 ? &usable : NULL);
}

static const vp_filter_class solver_class = {
    VP_FILTER_CLASS,         "solver",         "Reconstructs, given the sensitivity",
    .inform = inform_solver, .generate = copy, .next_pass = next_pass};

/* ---- The whole ---- */

static vp_status check_subsets(const vp_filter *filter, int64_t events)
{
    int64_t subsets = (int64_t)vp_get_number(filter, "subsets");
    if (events == 0)
        return vp_fail(VP_ERR_ARGUMENT, "\"%s\" has no events", vp_get_text(filter, "events"));
    if (events < subsets)
        return vp_fail(VP_ERR_ARGUMENT,
                       "subsets=%" PRId64 " would leave some empty, as there are %" PRId64
                       " events",
                       subsets, events);
    if (vp_divide_up(events, subsets) > PET_MOST_EVENTS)
        return vp_fail(VP_ERR_ARGUMENT, "%" PRId64 " events need subsets=%" PRId64 " or more",
                       events, vp_divide_up(events, PET_MOST_EVENTS));
    return VP_OK;
}

/* The sensitivity is the header's, so the first events are held against that. A crystal has some
 * depth, and a ring may be a polygon. */
static vp_status check_cylinder(const vp_filter *filter, const vp_file *file,
                                const vp_list_header *header)
{
    enum { MOST = 512 };
    float points[2 * MOST][3];
    const int64_t count = vp_least(header->events, MOST);
    const vp_status status = vp_list_read(file, 0, count, points);
    int64_t off = 0;
    for (int64_t i = 0; i < 2 * count && status == VP_OK; i++) {
        const double radius = hypotf(points[i][0], points[i][1]) / header->radius_mm;
        off += radius < 0.8 || radius > 1.25 || fabsf(points[i][2]) > 0.525 * header->length_mm;
    }
    if (off > count / 5)
        vp_warn(filter,
                "many points of detection are not on the header's cylinder, of radius %g mm and z "
                "within %g mm of 0, so the activity will be wrong; check its size and their unit",
                header->radius_mm, header->length_mm / 2);
    return status;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    const char *path = vp_get_text(filter, "events");
    vp_file file;
    vp_status status = vp_inputs_add(&own->inputs, path, &file, &(size_t){0});
    if (status == VP_OK) status = vp_list_read_header(&file, &own->header);
    if (status == VP_OK && own->header.radius_mm > 0 && !vp_has(filter, "sensitivity"))
        status = check_cylinder(filter, &file, &own->header);
    vp_file_close(&file);
    if (status != VP_OK) return vp_blame_file(status, "cannot read", path);
    status = check_subsets(filter, own->header.events);
    if (status == VP_OK) status = vp_osem_volume(filter, &own->header, &own->volume);
    if (status == VP_OK) status = vp_osem_grid(&own->volume, &own->grid);
    if (status == VP_OK) *outline->info = own->volume;
    return status;
}

static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    (void)outline;
    vp_filter *sensitivity = vp_filter_input(filter, 1);
    if (!sensitivity) sensitivity = vp_part_new(filter, &sensitivity_class, NULL);
    return vp_part_publish(vp_part_new(filter, &solver_class, sensitivity));
}

static bool changed(const vp_filter *filter)
{
    return vp_inputs_changed(&((const state *)vp_filter_state(filter))->inputs);
}

static void clear(vp_filter *filter)
{
    vp_inputs_free(&((state *)vp_filter_state(filter))->inputs);
}

const vp_filter_class vp_osem_class = {
    VP_FILTER_CLASS,
    .name = "osem",
    .summary = "Reconstructs PET events from a list-mode file, by ordered subsets",
    .example = "scan.events spacing=4",
    .help = "The result is in decays a voxel. It is 0 where the sensitivity is not positive and "
            "finite. Events that are degenerate, not finite or cross no activity are left out. It "
            "measures events, used_events and the result's log_likelihood.",
    .parameters = parameters,
    .flags = VP_FILTER_SOURCE,
    .state_size = sizeof(state),
    .inform = inform,
    .changed = changed,
    .clear = clear,
    .expand = expand,
};

vp_filter *vp_osem(vp_pipeline *pipeline, const char *events)
{
    vp_filter *filter = vp_builtin_new(pipeline, "osem");
    vp_set(filter, "events", events);
    return vp_filter_checked(filter);
}
