/* Chebyshev's iteration for poisson's matrix.
 *
 * The bounds of the eigenvalues are known, so a fixed polynomial of the matrix is near its inverse.
 * Each of its factors is one stencil, x + (right - A x) / root, which moves a fifth of the memory
 * that an iteration of conjugate gradients does, and waits for no inner product. */
#include "chebyshev.h"

#include "Core/nested.h"
#include "chebyshev.kernels.h"

/* With more, rounding leaves too much for the solver to do. */
enum { MOST_ITERATIONS = 128 };
/* Outside these, a sum of squares may have lost its terms. */
static const double LEAST_SQUARES = 1e-200, MOST_SQUARES = 1e300;

typedef struct work {
    const vp_screen *screen;
    const vp_system *system;
    int iterations;
    double roots[MOST_ITERATIONS + 1];
    double worst; /* the greatest residual's share of its right side */
    bool is_finite, is_trusted;
} work;

vp_screen vp_screen_of(const vp_info *info, double weight)
{
    vp_screen screen = {.condition = 1};
    for (int axis = 0; axis < 3; axis++) {
        if (info->size[axis] > 1)
            screen.pulls[axis] = weight / (info->spacing[axis] * info->spacing[axis]);
        screen.condition += 4 * screen.pulls[axis];
    }
    return screen;
}

/* Half of the tolerance is left for rounding. The first factor is only a scale, and is not counted.
 */
int vp_chebyshev_iterations(const vp_screen *screen, const vp_solver *solver)
{
    const double count = ceil(acosh(2 / solver->tolerance) /
                              acosh((screen->condition + 1) / (screen->condition - 1))) -
                         1;
    return count >= 1 && count <= MOST_ITERATIONS && count < (double)solver->max_iterations
               ? (int)count
               : 0;
}

/* In Leja's order, each as far as can be from those before it, or rounding errors would grow. */
static void place_roots(work *all)
{
    const int count = all->iterations + 1;
    const double reach = (all->screen->condition - 1) / 2;
    double *roots = all->roots, distances[MOST_ITERATIONS + 1] = {0};
    for (int i = 0; i < count; i++) roots[i] = cos(M_PI * (i + 0.5) / count), distances[i] = 1;
    for (int next = 1; next < count; next++) {
        int best = next;
        for (int i = next; i < count; i++) {
            distances[i] *= fabs(roots[i] - roots[next - 1]);
            if (distances[i] > distances[best]) best = i;
        }
        const double chosen = roots[best];
        roots[best] = roots[next];
        distances[best] = distances[next];
        roots[next] = chosen;
    }
    for (int i = 0; i < count; i++) roots[i] = 1 + reach + reach * roots[i];
}

/* ---- Two private filters, whose state points to the work ---- */

static const vp_parameter parameters[] = {{"right", VP_PARAMETER_INPUT}, {0}};

static work *work_of(const vp_filter *filter)
{
    return *(work **)vp_filter_state(filter);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->radius[0] = outline->radius[1] = outline->radius[2] = 1;
    outline->cost = 24;
    return VP_OK;
}

static vp_status next_step(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    const work *all = work_of(filter);
    *kind = pass + 1 < all->iterations ? VP_PASS_STEP : VP_PASS_LAST;
    return all->system->watch(all->system->user, (double)pass / all->iterations);
}

static vp_status step(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const work *all = work_of(filter);
    const double *pulls = all->screen->pulls;
    const int pass = vp_job_pass(job);
    return vp_run_stencil(
        job, &(vp_launch){VP_LAUNCH(chebyshev_step),
                          .args = {pulls[0], pulls[1], pulls[2], pass == 0 ? 1 / all->roots[0] : 1,
                                   1 / all->roots[pass + 1]}});
}

static const vp_filter_class steps_class = {
    VP_FILTER_CLASS,  .name = "solver", .parameters = parameters, .state_size = sizeof(work *),
    .inform = inform, .generate = step, .next_pass = next_step,
};

static vp_status judge(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    work *all = work_of(filter);
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    all->is_finite = all->is_trusted = true;
    for (int64_t time = 0; time < filter->info.size[3] && pass > 0; time++) {
        for (int component = 0; component < filter->info.components; component++) {
            const double right = vp_total(totals, 0, component, time),
                         residual = vp_total(totals, 1, component, time);
            all->is_finite &= right <= MOST_SQUARES && residual <= MOST_SQUARES;
            all->is_trusted &= right >= LEAST_SQUARES;
            all->worst = fmax(all->worst, sqrt(residual / right));
        }
    }
    return VP_OK;
}

static vp_status check(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const double *pulls = work_of(filter)->screen->pulls;
    return vp_run_reduce(
        job, &(vp_launch){VP_LAUNCH(chebyshev_check), .args = {pulls[0], pulls[1], pulls[2]}}, 2,
        0);
}

static const vp_filter_class check_class = {
    VP_FILTER_CLASS,
    .name = "solver",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .state_size = sizeof(work *),
    .inform = inform,
    .generate = check,
    .next_pass = judge,
};

/* ---- Their pipeline ---- */

/* NULL after a failure. */
static vp_filter *add_step(const vp_filter *outer, work *all, const vp_filter_class *descriptor,
                           vp_filter *estimate, vp_filter *right)
{
    vp_filter *added = estimate && right ? vp_pipeline_add(right->pipeline, descriptor) : NULL;
    if (!added) return NULL;
    vp_set_input(added, "input", estimate);
    vp_set_input(added, "right", right);
    vp_nested_place(outer, added->pipeline);
    if (vp_update_info(added, NULL) != VP_OK) return NULL;
    *(work **)vp_filter_state(added) = all;
    return added;
}

vp_status vp_chebyshev_guess(const vp_filter *filter, const vp_screen *screen,
                             const vp_system *system, vp_solver *solver, vp_image **guess)
{
    work all = {screen, system, vp_chebyshev_iterations(screen, solver)};
    if (all.iterations == 0) return VP_OK;
    place_roots(&all);
    vp_filter *right = vp_input(system->workspace, system->right);
    vp_filter *steps = add_step(filter, &all, &steps_class, right, right);
    const vp_region whole = vp_info_region(vp_image_info(system->right));
    vp_status status = steps ? vp_update_region(steps, &whole) : vp_last_status();
    if (status != VP_OK) return status;
    vp_image *made = vp_image_retain(vp_output(steps));
    vp_filter *estimate = vp_input(system->workspace, made);
    vp_filter *checks = add_step(filter, &all, &check_class, estimate, right);
    status = checks ? vp_update(checks) : vp_last_status();
    vp_filter_drop_result(steps);
    vp_set_image(estimate, system->right);
    if (status != VP_OK || !all.is_finite) {
        vp_image_release(made);
        return status;
    }
    *guess = made;
    solver->iterations = all.iterations;
    solver->residual = all.worst;
    solver->converged = all.is_trusted && all.worst <= solver->tolerance;
    return VP_OK;
}
