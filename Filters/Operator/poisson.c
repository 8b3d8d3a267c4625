/* Solves the screened Poisson equation. The first pass copies the input to floating point, the
 * solver replaces that image, and the last pass copies it out. */
#include "Core/builtin.h"
#include "Core/nested.h"
#include "chebyshev.h"

#include <float.h>

static const vp_parameter parameters[] = {
    {"weight", VP_PARAMETER_NUMBER, NULL, "the Laplacian's weight, in the image's unit squared",
     VP_PARAMETER_REQUIRED, 0, DBL_MAX},
    {"tolerance", VP_PARAMETER_NUMBER, "1e-6",
     "stop when the residual's length is this share of the input's", .max = 0.5},
    {"iterations", VP_PARAMETER_INTEGER, "10000", "the most iterations", .min = 1, .max = 1e9},
    {0},
};

/* Beyond this a float has lost the 1 of the matrix's diagonal many times over. */
static const double MOST_CONDITION = 1e15;

static vp_solver solver_of(const vp_filter *filter)
{
    return vp_solver_make(vp_get_number(filter, "tolerance"),
                          (int64_t)vp_get_number(filter, "iterations"));
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *info = outline->info;
    const double weight = vp_get_number(filter, "weight");
    const vp_screen screen = vp_screen_of(info, weight);
    const double condition = screen.condition;
    if (!(condition <= MOST_CONDITION))
        return vp_fail(VP_ERR_ARGUMENT,
                       "weight=%g is too large for a spacing of %g,%g,%g: the condition number "
                       "is %.3g, and the limit %g",
                       weight, info->spacing[0], info->spacing[1], info->spacing[2], condition,
                       MOST_CONDITION);
    /* The classical bound. An iteration moves as much memory as eight plain passes. */
    double iterations = fmin(fmin(vp_get_number(filter, "iterations"), 1e6),
                             sqrt(condition) / 2 * log(2 / vp_get_number(filter, "tolerance")));
    const vp_solver solver = solver_of(filter);
    const int stencils = vp_chebyshev_iterations(&screen, &solver);
    outline->passes = 2 + (stencils ? 2 * stencils : 8 * (int)iterations);
    outline->cost = 6.0 * outline->passes;
    return VP_OK;
}

/* The guess and the solver each count from 0. */
typedef struct progress {
    const vp_filter *filter;
    double reached;
} progress;

static vp_status watch(void *user, double fraction)
{
    progress *so_far = user;
    so_far->reached = fmax(so_far->reached, fraction);
    return vp_nested_progress(so_far->filter, so_far->reached);
}

static vp_status publish(vp_filter *filter, const vp_solver *solver)
{
    if (isnan(solver->residual))
        vp_warn(filter, "the input has values that are not finite, so the result is NaN");
    else if (!solver->converged)
        vp_warn(filter, "after iterations=%s the residual is %.3g, above tolerance=%s",
                vp_get_text(filter, "iterations"), solver->residual,
                vp_get_text(filter, "tolerance"));
    vp_status status = vp_filter_set_result(filter, "iterations", (double)solver->iterations);
    return status == VP_OK ? vp_filter_set_result(filter, "residual", solver->residual) : status;
}

/* Goes on from *solution, unless that is NULL. */
static vp_status refine(const vp_filter *filter, vp_system *system, vp_solver *solver,
                        vp_image **solution)
{
    system->operand = vp_input(system->workspace, system->right);
    system->product =
        vp_add(vp_multiply_value(vp_laplacian(system->operand), -vp_get_number(filter, "weight")),
               system->operand);
    vp_nested_place(filter, system->workspace);
    const int64_t before = solver->iterations;
    solver->max_iterations -= before;
    solver->guess = *solution;
    *solution = NULL;
    vp_status status = vp_update_info(system->product, NULL);
    if (status == VP_OK) status = vp_conjugate_gradients(system, solver, solution);
    vp_image_release(solver->guess);
    solver->iterations += before;
    return status;
}

static vp_status solve(vp_filter *filter)
{
    vp_pipeline *nested = vp_nested_new(filter);
    if (!nested) return vp_fail_memory();
    vp_system system = {.right = vp_nested_input(filter),
                        .workspace = nested,
                        .separate = true,
                        .watch = watch,
                        .user = &(progress){filter}};
    const vp_screen screen = vp_screen_of(&filter->info, vp_get_number(filter, "weight"));
    vp_solver solver = solver_of(filter);
    vp_image *solution = NULL;
    vp_status status = vp_chebyshev_guess(filter, &screen, &system, &solver, &solution);
    if (status == VP_OK && !solver.converged) status = refine(filter, &system, &solver, &solution);
    vp_nested_free(filter, nested);
    if (status == VP_OK) status = vp_nested_replace_input(filter, solution);
    vp_image_release(solution);
    return status == VP_OK ? publish(filter, &solver) : status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 ? VP_PASS_STEP : VP_PASS_LAST;
    return pass == 0 ? VP_OK : solve(filter);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_point(job, NULL);
}

const vp_filter_class vp_poisson_class = {
    VP_FILTER_CLASS,
    .name = "poisson",
    .summary = "Solves (1 - weight * laplacian) u = input, iteratively",
    .example = "weight=1 iterations=1",
    .help =
        "This smooths over a length of about the root of the weight. Each component and time "
        "point is solved on its own, and is all NaN if it has a value that is not finite. The "
        "numbers iterations and residual say how far it got; it warns if the iterations run out. "
        "Up to a weight of about 20 squared pixels, it starts from a guess by Chebyshev's "
        "iteration, whose steps count as iterations and may leave nothing to do.",
    .parameters = parameters,
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
};

vp_filter *vp_poisson(vp_filter *input, double weight)
{
    vp_filter *filter = vp_builtin_after(input, "poisson");
    vp_set_number(filter, "weight", weight);
    return vp_filter_checked(filter);
}
