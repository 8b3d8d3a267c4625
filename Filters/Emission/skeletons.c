/* List-mode OSEM on OpenCL devices, written with the public skeletons as their largest example.
 *
 * For each subset, every device takes a block of the events and a copy of the image, and projects
 * its events forward and back into an error image of its own. Those are added up and dealt out in
 * blocks, and each device updates its block of the image. The pipeline for that is built once, and
 * then updated with one subset's events and the previous result. Nothing here mentions a device, a
 * buffer or a transfer; with one device, the images never leave it. */
#include "emission_text.h"
#include "osem.h"

#include <stdio.h>
#include <voxpipe/skeleton.h>

#define SOURCE(...) #__VA_ARGS__

/* Those that use the names of model.h and project.cl go through with_model(). */
/* clang-format off */
static const char START[] = SOURCE(
    float start(float sensitivity) { return sensitivity > 0; });

static const char CLEAR[] = SOURCE(
    ulong nothing(float sensitivity) { return 0; });

static const char SCATTER[] = SOURCE(
    void scatter(pet_event event, __global ulong *errors, __global const float *image,
                 __global const pet_grid *grid) {
        pet_ray ray = pet_trace(event, *grid);
        float mean = pet_project(ray, image);
        if (pet_is_explained(mean)) pet_backproject(ray, mean, image, errors);
    });

static const char COMBINE[] = SOURCE(
    ulong plus(ulong a, ulong b) { return a + b; });

static const char UPDATE[] = SOURCE(
    float update(ulong errors, float sensitivity, float subsets) {
        return pet_activity(errors, sensitivity, subsets);
    });

static const char JUDGE[] = SOURCE(
    long2 judge(pet_event event, __global const float *image, __global const pet_grid *grid) {
        pet_ray ray = pet_trace(event, *grid);
        float mean = pet_project(ray, image);
        return pet_is_explained(mean) ? (long2)(1, pet_log_term(mean, ray.mm)) : (long2)0;
    });

static const char TOTAL[] = SOURCE(
    long2 plus(long2 a, long2 b) { return a + b; });
/* clang-format on */

typedef struct program {
    char text[sizeof vp_emission_text + 512];
} program;

static program with_model(const char *function)
{
    program whole;
    snprintf(whole.text, sizeof whole.text, "%s%s", vp_emission_text, function);
    return whole;
}

typedef struct steps {
    vp_filter *sources[VP_MOST_SUBSETS];
    vp_filter *events, *image;     /* what changes from one update to the next */
    vp_filter *start, *next, *fit; /* what is updated */
} steps;

/* A struct reaches a function as an image of one pixel, with a component for each byte. */
static vp_filter *grid_source(vp_pipeline *pipeline, const pet_grid *grid)
{
    vp_info info = vp_info_make(VP_U8, 1, 1, 1);
    info.components = sizeof *grid;
    vp_image *image = vp_image_wrap(&info, (void *)grid, NULL, NULL, NULL);
    vp_filter *source = vp_input(pipeline, image);
    vp_image_release(image);
    return source;
}

static void build(const vp_osem_problem *problem, vp_pipeline *pipeline, steps *all)
{
    /* A source keeps what it has read, so with one for each subset the events are uploaded once. */
    for (int subset = 0; subset < problem->subsets; subset++)
        all->sources[subset] = subset == 0 || problem->events_fit
                                   ? vp_list_source(pipeline, &problem->file)
                                   : all->sources[0];
    vp_filter *grid = grid_source(pipeline, &problem->grid);
    vp_filter *sensitivity = vp_input(pipeline, problem->sensitivity);
    vp_filter *zeros = vp_map(sensitivity, CLEAR);
    vp_keep(zeros);
    all->start = vp_map(sensitivity, START);
    all->image = vp_input(pipeline, problem->sensitivity); /* until there is a first result */

    /* Without "keep", a subset that does not fit streams through the devices. */
    all->events = vp_distribute(all->sources[0], VP_DISTRIBUTION_BLOCK);
    vp_set(all->events, "keep", "false");
    vp_filter *copies = vp_distribute(all->image, VP_DISTRIBUTION_COPY);

    vp_filter *errors = vp_map_into(all->events, zeros, with_model(SCATTER).text, COMBINE);
    vp_set_input(errors, "image", copies);
    vp_set_input(errors, "grid", grid);
    all->next = vp_zip(errors, sensitivity, with_model(UPDATE).text);
    vp_set_number(all->next, "subsets", problem->subsets);

    vp_filter *terms = vp_map(all->events, with_model(JUDGE).text);
    vp_set_input(terms, "image", copies);
    vp_set_input(terms, "grid", grid);
    all->fit = vp_reduce(terms, TOTAL);
}

static vp_status run_subset(const vp_osem_problem *problem, const steps *all, int subset,
                            vp_filter *step)
{
    vp_filter *source = all->sources[subset];
    vp_set_number(source, "first", (double)vp_osem_first(problem, subset));
    vp_set_number(source, "count", (double)vp_osem_count(problem, subset));
    vp_set_input(all->events, "input", source);
    return vp_update(step);
}

static vp_status take_image(const steps *all, vp_filter *step, vp_osem_result *result)
{
    vp_image_release(result->image);
    result->image = vp_image_retain(vp_output(step));
    return vp_set_image(all->image, result->image);
}

static vp_status add_fit(vp_image *fit, vp_osem_result *result)
{
    const int64_t *totals = vp_image_map(fit, NULL, VP_READ, NULL);
    if (!totals) return VP_ERR_DEVICE;
    result->used += totals[0];
    result->log_sum += (double)totals[1] / PET_LOG_UNIT;
    return vp_image_unmap(fit);
}

vp_status vp_osem_by_skeletons(const vp_osem_problem *problem, vp_pipeline *pipeline,
                               const char *devices, vp_osem_result *result)
{
    steps all = {0};
    build(problem, pipeline, &all);
    for (size_t i = 0; vp_pipeline_filter(pipeline, i); i++)
        vp_set_device(vp_pipeline_filter(pipeline, i), devices);

    vp_status status = vp_update(all.start);
    if (status == VP_OK) status = take_image(&all, all.start, result);
    int updates = problem->iterations * problem->subsets;
    for (int done = 0; done < updates && status == VP_OK; done++) {
        status = run_subset(problem, &all, done % problem->subsets, all.next);
        if (status == VP_OK) status = take_image(&all, all.next, result);
        if (status == VP_OK) status = vp_osem_progress(problem, done + 1);
    }
    for (int subset = 0; subset < problem->subsets && status == VP_OK; subset++) {
        status = run_subset(problem, &all, subset, all.fit);
        if (status == VP_OK) status = add_fit(vp_output(all.fit), result);
        if (status == VP_OK) status = vp_osem_progress(problem, updates + subset + 1);
    }
    return status;
}
