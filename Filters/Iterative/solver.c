/* CGLS and SIRT, for the projector A and the measurements b. Only inner products come back from the
 * devices. They are summed in double, and have the same bits everywhere. */
#include "solver.h"

#include "Core/nested.h"
#include "Filters/Operator/vectors.h"
#include "solver.kernels.h"

#include <float.h>
#include <stdlib.h>

/* Arrays with a number for each channel. The last three are squared lengths. */
enum { SCALE, FACTOR, SLOPE, CURVATURE, GRADIENT, FIRST_GRADIENT, MEASURED, ARRAYS };

typedef struct solver {
    vp_filter *filter;
    vp_vectors vectors;
    vp_filter *operands[2], *products[2]; /* A, and its transpose */
    vp_image *given;                      /* b, which the caller holds anyway */
    vp_image *mask;                       /* 1 where b is finite, or NULL if all of it is */
    vp_image *x, *residual;
    int64_t iterations, done;
    int64_t projections, projected; /* in either direction, for the progress report */
    double *numbers[ARRAYS];
} solver;

#define EACH_CHANNEL(i, at) for (size_t i = 0; (i) < (at)->vectors.count; (i)++)

static void replace(vp_image **image, vp_image *by)
{
    vp_image_retain(by);
    vp_image_release(*image);
    *image = by;
}

/* It is 0 wherever that would not be finite. */
static void divide(solver *at, vp_image **ratio, vp_image *a, vp_image *b)
{
    vp_vectors_map(&at->vectors, ratio, &vp_kernel_solver_ratio, a, b);
}

static void add_times(solver *at, vp_image **sum, double factor, vp_image *a, vp_image *b)
{
    EACH_CHANNEL(i, at) at->numbers[FACTOR][i] = factor;
    vp_vectors_combine(&at->vectors, sum, at->numbers[FACTOR], a, b);
}

/* Multiplies by A, without the rows whose measurements are missing, or by its transpose. */
static void apply(solver *at, bool transposed, vp_image **product, vp_image *operand)
{
    if (at->vectors.status != VP_OK) return;
    vp_vectors_forget(&at->vectors, at->given);
    vp_set_image(at->operands[transposed], operand);
    replace(product, NULL);
    at->vectors.status = vp_update(at->products[transposed]);
    at->projected++;
    if (at->vectors.status != VP_OK) return;
    replace(product, vp_output(at->products[transposed]));
    /* The steps would otherwise hold on to both images for a whole iteration. */
    vp_filter_drop_result(at->products[transposed]);
    vp_set_image(at->operands[transposed], at->given);
    if (!transposed && at->mask) divide(at, product, *product, at->mask);
}

/* A cancellation reaches the nested steps by itself. */
static void report(void *user, const vp_filter *running, double fraction)
{
    const solver *at = user;
    if (running == at->products[0] || running == at->products[1])
        vp_nested_progress(at->filter,
                           ((double)at->projected + fraction) / (double)at->projections);
}

static bool goes_on(solver *at)
{
    if (at->vectors.status == VP_OK)
        at->vectors.status =
            vp_nested_progress(at->filter, (double)at->projected / (double)at->projections);
    return at->vectors.status == VP_OK && at->done < at->iterations;
}

/* The first residual is b, scaled by a power of two so that nothing overflows or vanishes. */
static void start(solver *at, vp_image *measured)
{
    vp_vectors *vectors = &at->vectors;
    const int64_t *size = vp_image_info(measured)->size;
    double *scale = at->numbers[SCALE], *found = at->numbers[MEASURED];
    vp_vectors_map(vectors, &at->mask, &vp_kernel_solver_finite, measured, NULL);
    vp_vectors_dot(vectors, found, at->mask, at->mask);
    bool complete = true;
    EACH_CHANNEL(i, at) complete &= found[i] == (double)(size[0] * size[1] * size[2]);
    replace(&at->residual, measured);
    if (complete) replace(&at->mask, NULL);
    if (at->mask) divide(at, &at->residual, measured, at->mask);
    vp_vectors_peak(vectors, scale, at->residual);
    EACH_CHANNEL(i, at) scale[i] = scale[i] > 0 ? exp2(-fmax(-120, fmin(120, logb(scale[i])))) : 1;
    vp_vectors_combine(vectors, &at->residual, scale, at->residual, NULL);
    vp_vectors_dot(vectors, found, at->residual, at->residual);
}

/* Sets each channel's step to the least residual along its direction; false if all stand still.
 * The slope equals the gradient's squared length, until that is mere rounding error. From then on,
 * further steps would let the error grow. */
static bool choose_steps(solver *at)
{
    double *gradient = at->numbers[GRADIENT], *slope = at->numbers[SLOPE];
    bool moves = false;
    EACH_CHANNEL(i, at)
    {
        const double step = slope[i] / at->numbers[CURVATURE][i];
        if (gradient[i] <= (double)FLT_EPSILON * FLT_EPSILON * at->numbers[FIRST_GRADIENT][i] ||
            !(fabs(slope[i] - gradient[i]) < gradient[i] / 4) || !(step < FLT_MAX))
            gradient[i] = 0;
        at->numbers[FACTOR][i] = gradient[i] > 0 ? step : 0;
        moves |= gradient[i] > 0;
    }
    return moves;
}

/* The next direction is the residual's backprojection, made conjugate to the earlier ones. */
static void turn(solver *at, vp_image **direction)
{
    double *factor = at->numbers[FACTOR], *gradient = at->numbers[GRADIENT];
    vp_image *steepest = NULL;
    apply(at, true, &steepest, at->residual);
    vp_vectors_dot(&at->vectors, factor, steepest, steepest);
    EACH_CHANNEL(i, at)
    {
        const double before = gradient[i];
        gradient[i] = !*direction || before > 0 ? factor[i] : 0;
        factor[i] = before > 0 ? gradient[i] / before : 0;
        if (!*direction) at->numbers[FIRST_GRADIENT][i] = gradient[i];
    }
    if (*direction)
        vp_vectors_combine(&at->vectors, direction, factor, *direction, steepest);
    else
        replace(direction, steepest);
    vp_image_release(steepest);
}

static void cgls(solver *at)
{
    vp_vectors *vectors = &at->vectors;
    double *factor = at->numbers[FACTOR];
    vp_image *direction = NULL, *projected = NULL;
    for (; goes_on(at); at->done++) {
        turn(at, &direction);
        apply(at, false, &projected, direction);
        vp_vectors_dot(vectors, at->numbers[SLOPE], projected, at->residual);
        vp_vectors_dot(vectors, at->numbers[CURVATURE], projected, projected);
        const bool moves = choose_steps(at);
        vp_vectors_combine(vectors, &at->x, factor, direction, at->x);
        if (!moves) break;
        EACH_CHANNEL(i, at) factor[i] = -factor[i];
        vp_vectors_combine(vectors, &at->residual, factor, projected, at->residual);
        replace(&projected, NULL);
    }
    vp_image_release(direction);
    vp_image_release(projected);
}

/* Each ray's residual is divided by the sum of its row of A, and each voxel's correction by the sum
 * of its column. */
static void sirt(solver *at)
{
    vp_image *measured = vp_image_retain(at->residual), *row_sums = NULL, *column_sums = NULL;
    vp_image *change = vp_image_retain(at->mask);
    if (!change) vp_vectors_map(&at->vectors, &change, &vp_kernel_solver_finite, measured, NULL);
    apply(at, true, &column_sums, change);
    vp_vectors_map(&at->vectors, &change, &vp_kernel_solver_finite, column_sums, NULL);
    apply(at, false, &row_sums, change);
    for (; goes_on(at); at->done++) {
        divide(at, &at->residual, at->residual, row_sums);
        apply(at, true, &change, at->residual);
        divide(at, &change, change, column_sums);
        add_times(at, &at->x, 1, change, at->x);
        replace(&change, NULL);
        apply(at, false, &at->residual, at->x);
        add_times(at, &at->residual, -1, at->residual, measured);
    }
    vp_image_release(measured);
    vp_image_release(row_sums);
    vp_image_release(column_sums);
    vp_image_release(change);
}

/* Measures the residual, and undoes the scaling. */
static double finish(solver *at)
{
    double *factor = at->numbers[FACTOR], worst = 0;
    vp_vectors_dot(&at->vectors, factor, at->residual, at->residual);
    EACH_CHANNEL(i, at)
    {
        if (factor[i] > 0) worst = fmax(worst, sqrt(factor[i] / at->numbers[MEASURED][i]));
        factor[i] = 1 / at->numbers[SCALE][i];
    }
    vp_vectors_combine(&at->vectors, &at->x, factor, at->x, NULL);
    return worst;
}

static void add_steps(solver *at, vp_pipeline *nested, const vp_projector *projector,
                      vp_image *measured, size_t channels)
{
    at->vectors = vp_vectors_make(nested, measured, VP_F32, channels);
    for (int transposed = 0; transposed < 2; transposed++) {
        at->operands[transposed] = vp_input(nested, measured);
        at->products[transposed] =
            vp_projector_step(at->operands[transposed], projector, transposed);
        if (!at->products[transposed]) at->vectors.status = VP_ERR_MEMORY;
    }
    vp_nested_place(at->filter, nested);
    vp_pipeline_on_progress(nested, report, at);
}

vp_status vp_ct_solve(vp_filter *filter, vp_ct_method method, int64_t iterations,
                      const vp_projector *projector, vp_image *measured, vp_ct_solution *solution)
{
    const size_t channels = (size_t)projector->stack.components * (size_t)projector->stack.size[3];
    double *numbers = calloc(channels, ARRAYS * sizeof *numbers);
    if (!numbers) return vp_fail_memory();
    solver at = {filter, .given = measured, .iterations = iterations};
    at.projections = 2 * (iterations + (method == VP_CT_SIRT));
    for (size_t i = 0; i < ARRAYS; i++) at.numbers[i] = numbers + i * channels;
    vp_pipeline *nested = vp_nested_new(filter);
    add_steps(&at, nested, projector, measured, channels);

    start(&at, measured);
    (method == VP_CT_CGLS ? cgls : sirt)(&at);
    const double residual = finish(&at);
    if (at.vectors.status == VP_OK)
        *solution = (vp_ct_solution){vp_image_retain(at.x), at.done, residual};
    vp_image_release(at.mask);
    vp_image_release(at.x);
    vp_image_release(at.residual);
    vp_nested_free(filter, nested);
    free(numbers);
    return at.vectors.status;
}
