/* vp_solve(): checks a program's system, and leaves its pipeline as it was. */
#include "Core/pipeline.h"
#include "gradients.h"

static vp_status check_like(const char *name, const vp_info *info, const vp_info *right)
{
    if (!vp_info_same_grid(right, info))
        return vp_fail(VP_ERR_ARGUMENT,
                       "the right side and the %s are on different grids:\n  right: %s\n  %s: %s",
                       name, vp_grid_text(right).text, name, vp_grid_text(info).text);
    if (info->components == right->components) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "the %s has %d components, but the right side has %d", name,
                   info->components, right->components);
}

static vp_status check_arguments(const vp_system *system, const vp_solver *solver)
{
    if (!system->operand || !system->product || !system->right) return vp_fail_null();
    if (!solver || solver->struct_size != sizeof *solver)
        return vp_fail(VP_ERR_ARGUMENT, "the vp_solver must start from vp_solver_make()");
    if (!(solver->tolerance >= 0 && solver->tolerance < 1))
        return vp_fail(VP_ERR_ARGUMENT, "a tolerance of %g is not from 0 to below 1",
                       solver->tolerance);
    if (solver->max_iterations < 0)
        return vp_fail(VP_ERR_ARGUMENT, "max_iterations is %lld, which is negative",
                       (long long)solver->max_iterations);
    if (!system->operand->given)
        return vp_fail(VP_ERR_ARGUMENT, "the operand must be made by vp_input(), and is a %s",
                       vp_filter_kind(system->operand));
    if (system->operand->pipeline != system->product->pipeline)
        return vp_fail(VP_ERR_ARGUMENT, "the operand and the product are in different pipelines");
    if (system->product->pipeline->updating) return vp_fail_updating();
    return solver->guess ? check_like("guess", &solver->guess->info, &system->right->info) : VP_OK;
}

/* Tries the operator on a vector that has no pixels yet. */
static vp_status check_operator(const vp_system *system)
{
    vp_info info = system->right->info;
    info.type = vp_type_fits_float(info.type) ? VP_F32 : VP_F64;
    vp_image *vector = vp_image_new(&info);
    if (!vector) return vp_last_status();
    vp_status status = vp_set_image(system->operand, vector);
    vp_image_release(vector);
    if (status == VP_OK) status = vp_update_info(system->product, &info);
    if (status != VP_OK) return status;
    /* Nothing else is as new as that setting. */
    if (system->product->pixel_version < system->operand->modified)
        return vp_fail(VP_ERR_ARGUMENT, "the product does not depend on the operand");
    if (info.type != VP_F32 && info.type != VP_F64)
        return vp_fail(VP_ERR_ARGUMENT, "the product is %s, but must be f32 or f64",
                       vp_type_name(info.type));
    return check_like("product", &info, &system->right->info);
}

static vp_status solve(vp_system *system, vp_solver *solver, vp_image **solution)
{
    vp_image *own = vp_image_retain(system->operand->given);
    system->workspace = vp_pipeline_new(system->product->pipeline->context);
    vp_status status = check_operator(system);
    if (status == VP_OK) status = vp_conjugate_gradients(system, solver, solution);
    vp_pipeline_free(system->workspace);
    vp_set_image(system->operand, own);
    vp_image_release(own);
    if (status != VP_OK || !isnan(solver->residual)) return status;
    vp_image_release(*solution);
    *solution = NULL;
    return vp_fail(VP_ERR_ARGUMENT,
                   "the right side, the guess or a product has a value that is not finite");
}

vp_image *vp_solve(vp_filter *operand, vp_filter *product, vp_image *right, vp_solver *solver)
{
    vp_system system = {operand, product, right};
    vp_image *solution = NULL;
    vp_status status = check_arguments(&system, solver);
    if (status == VP_OK) {
        /* These may be results that the first update replaces. */
        vp_image *guess = vp_image_retain(solver->guess);
        vp_image_retain(right);
        status = solve(&system, solver, &solution);
        vp_image_release(right);
        vp_image_release(guess);
    }
    if (product || operand) vp_pipeline_note((product ? product : operand)->pipeline, status);
    return solution;
}
