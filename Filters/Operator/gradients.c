/* The method of conjugate gradients. Only inner products come back from the devices. They have the
 * same bits everywhere, and so has the solution. */
#include "gradients.h"

#include "Core/pipeline.h"
#include "vectors.h"

#include <float.h>
#include <stdlib.h>

/* Arrays with a number for each system. The first three are squared lengths. */
enum { RIGHT, RESIDUAL, NEXT_RESIDUAL, SCALE, FACTOR, ARRAYS };

typedef struct iteration {
    const vp_system *system;
    vp_vectors vectors;
    vp_type type;
    double goal;                        /* the square of the tolerance */
    vp_image *x, *residual, *direction; /* `x` is NULL for zeros */
    double *numbers[ARRAYS];
} iteration;

#define EACH_SYSTEM(i, at) for (size_t i = 0; (i) < (at)->vectors.count; (i)++)

/* The result is lent until the next call. */
static vp_image *apply(iteration *at, vp_image *vector)
{
    vp_filter *product = at->system->product;
    if (at->vectors.status != VP_OK) return NULL;
    vp_set_image(at->system->operand, vector);
    vp_region whole = vp_info_region(vp_image_info(vector));
    at->vectors.status = vp_update_region(product, &whole);
    if (at->vectors.status != VP_OK) return NULL;
    const char *devices = vp_filter_devices(product->producer);
    if (*devices) vp_vectors_set_device(&at->vectors, devices);
    return vp_output(product);
}

/* Sets *residual to itself less A x, and its squared length. */
static void subtract_product(iteration *at, vp_image **residual)
{
    double *factor = at->numbers[FACTOR];
    EACH_SYSTEM(i, at) factor[i] = -1;
    if (at->x) vp_vectors_combine(&at->vectors, residual, factor, apply(at, at->x), *residual);
    vp_vectors_dot(&at->vectors, at->numbers[RESIDUAL], *residual, *residual);
}

/* Each system is scaled by a power of two, so that no square overflows or vanishes. */
static void start(iteration *at, vp_image *guess)
{
    vp_vectors *vectors = &at->vectors;
    double *scale = at->numbers[SCALE], most = at->type == VP_F32 ? 120 : 1000;
    vp_vectors_peak(vectors, scale, at->system->right);
    bool zero = true;
    EACH_SYSTEM(i, at)
    {
        zero &= scale[i] == 0;
        bool usable = scale[i] > 0 && isfinite(scale[i]);
        scale[i] = usable ? exp2(-fmax(-most, fmin(most, logb(scale[i])))) : 1;
    }
    vp_vectors_combine(vectors, &at->residual, scale, at->system->right, NULL);
    vp_vectors_dot(vectors, at->numbers[RIGHT], at->residual, at->residual);
    if (guess && !zero) vp_vectors_combine(vectors, &at->x, scale, guess, NULL);
    subtract_product(at, &at->residual);
    at->direction = vp_image_retain(at->residual);
}

static bool is_unsolved(const iteration *at, size_t i)
{
    double residual = at->numbers[RESIDUAL][i];
    return isfinite(residual) && residual > at->goal * at->numbers[RIGHT][i];
}

/* The greatest squared residual, as a share of its right side's; 0 if all are solved. */
static double worst_unsolved(const iteration *at)
{
    double worst = 0;
    EACH_SYSTEM(i, at)
    if (is_unsolved(at, i)) worst = fmax(worst, at->numbers[RESIDUAL][i] / at->numbers[RIGHT][i]);
    return worst;
}

/* A system that has been solved stands still. */
static void iterate(iteration *at)
{
    vp_vectors *vectors = &at->vectors;
    double *factor = at->numbers[FACTOR], *now = at->numbers[RESIDUAL],
           *next = at->numbers[NEXT_RESIDUAL];
    vp_image *product = apply(at, at->direction);
    vp_vectors_dot(vectors, factor, at->direction, product);
    EACH_SYSTEM(i, at)
    {
        if (vectors->status == VP_OK && is_unsolved(at, i) && isfinite(factor[i]) && factor[i] <= 0)
            vectors->status = vp_fail(VP_ERR_ARGUMENT,
                                      "the operator is not positive definite: for a vector v, the "
                                      "inner product of v and A v is %g",
                                      factor[i]);
        factor[i] = !is_unsolved(at, i) ? 0 : isfinite(factor[i]) ? now[i] / factor[i] : NAN;
    }
    vp_vectors_combine(vectors, &at->x, factor, at->direction, at->x);
    EACH_SYSTEM(i, at) factor[i] = -factor[i];
    vp_vectors_combine(vectors, &at->residual, factor, product, at->residual);
    vp_vectors_dot(vectors, next, at->residual, at->residual);
    EACH_SYSTEM(i, at)
    {
        factor[i] = is_unsolved(at, i) ? next[i] / now[i] : 0;
        now[i] = next[i];
    }
    vp_vectors_combine(vectors, &at->direction, factor, at->direction, at->residual);
}

/* Measures the true residual, and undoes the scaling. */
static double finish(iteration *at)
{
    double *scale = at->numbers[SCALE], *factor = at->numbers[FACTOR], worst = 0;
    vp_vectors_combine(&at->vectors, &at->residual, scale, at->system->right, NULL);
    subtract_product(at, &at->residual);
    EACH_SYSTEM(i, at)
    {
        double residual = at->numbers[RESIDUAL][i];
        double share = residual == 0 ? 0 : sqrt(residual / at->numbers[RIGHT][i]);
        worst = !isfinite(share) ? NAN : share > worst ? share : worst;
        factor[i] = !isfinite(share) ? NAN : at->x ? 1 / scale[i] : 0;
    }
    vp_vectors_combine(&at->vectors, &at->x, factor, at->x ? at->x : at->residual, NULL);
    return worst;
}

static vp_status solve(iteration *at, vp_solver *solver)
{
    const vp_system *system = at->system;
    const char *devices = vp_get_text(system->product->producer, "device");
    if (devices) vp_vectors_set_device(&at->vectors, devices);
    start(at, solver->guess);
    int64_t count = 0;
    for (; count < solver->max_iterations && worst_unsolved(at) > 0; count++) {
        double fraction = fmax((double)count / (double)solver->max_iterations,
                               log(worst_unsolved(at)) / log(at->goal));
        if (at->vectors.status == VP_OK && system->watch)
            at->vectors.status = system->watch(system->user, fraction);
        if (at->vectors.status != VP_OK) break;
        iterate(at);
    }
    bool converged = worst_unsolved(at) == 0;
    double residual = finish(at);
    if (at->vectors.status != VP_OK) return at->vectors.status;
    solver->iterations = count;
    solver->converged = converged;
    solver->residual = residual;
    return VP_OK;
}

vp_status vp_conjugate_gradients(const vp_system *system, vp_solver *solver, vp_image **solution)
{
    const vp_info *info = vp_image_info(system->right);
    size_t count = system->separate ? (size_t)info->components * (size_t)info->size[3] : 1;
    double *numbers = calloc(count, ARRAYS * sizeof *numbers);
    if (!numbers) return vp_fail_memory();
    iteration at = {system, .type = vp_type_fits_float(info->type) ? VP_F32 : VP_F64};
    at.vectors = vp_vectors_make(system->workspace, system->right, at.type, count);
    for (size_t i = 0; i < ARRAYS; i++) at.numbers[i] = numbers + i * count;
    /* Going on from there would change nothing, and end in denormals. */
    double least =
        at.type == VP_F32 ? (double)FLT_EPSILON * FLT_EPSILON : DBL_EPSILON * DBL_EPSILON;
    at.goal = fmax(solver->tolerance, least) * fmax(solver->tolerance, least);

    vp_status status = at.vectors.status == VP_OK ? solve(&at, solver) : at.vectors.status;
    if (status == VP_OK) *solution = vp_image_retain(at.x);
    vp_image_release(at.x);
    vp_image_release(at.residual);
    vp_image_release(at.direction);
    free(numbers);
    return status;
}
