/* Images as vectors. Each operation is an update of one of two private filters. */
#include "vectors.h"

#include "Core/pipeline.h"
#include "inner_product.kernels.h"
#include "vectors.kernels.h"

/* The caller's numbers, for one update. */
typedef struct state {
    size_t count;
    const vp_engine_kernel *kernel; /* in place of the sum */
    const double *factors;
    double *totals;
} state;

static const vp_parameter parameters[] = {{"with", VP_PARAMETER_INPUT}, {0}};

static vp_status combine(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const state *own = vp_filter_state(filter);
    if (own->kernel) return vp_run_point(job, &(vp_launch){sizeof(vp_launch), own->kernel});
    if (own->count == 1)
        return vp_run_point(job, &(vp_launch){VP_LAUNCH(vectors_combine), .args = {*own->factors}});
    return vp_run_point(job, &(vp_launch){VP_LAUNCH(vectors_combine_channels),
                                          .table = own->factors, .table_count = own->count});
}

static const vp_filter_class combine_class = {
    VP_FILTER_CLASS,
    .name = "solver",
    .parameters = parameters,
    .flags = VP_FILTER_POINT,
    .state_size = sizeof(state),
    .generate = combine,
};

static vp_status measure(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_has(filter, "with") ? vp_run_reduce(job, &(vp_launch){VP_LAUNCH(inner_product)}, 1, 0)
                                  : vp_run_reduce(job, &(vp_launch){VP_LAUNCH(vectors_peak)}, 0, 1);
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    const state *own = vp_filter_state(filter);
    size_t components = (size_t)filter->info.components;
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    for (size_t i = 0; i < own->count && pass > 0; i++)
        own->totals[i] =
            own->count == 1 ? vp_total(totals, 0, VP_ALL, VP_ALL)
                            : vp_total(totals, 0, (int)(i % components), (int64_t)(i / components));
    return VP_OK;
}

static const vp_filter_class measure_class = {
    VP_FILTER_CLASS,
    .name = "solver",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .state_size = sizeof(state),
    .generate = measure,
    .next_pass = next_pass,
};

vp_vectors vp_vectors_make(vp_pipeline *pipeline, vp_image *like, vp_type type, size_t count)
{
    vp_vectors vectors = {.count = count, .status = VP_ERR_MEMORY};
    if (!pipeline) return vectors;
    vectors.first = vp_input(pipeline, like);
    vectors.second = vp_input(pipeline, like);
    vectors.combine = vp_pipeline_add(pipeline, &combine_class);
    vectors.measure = vp_pipeline_add(pipeline, &measure_class);
    if (!vectors.first || !vectors.second || !vectors.combine || !vectors.measure) return vectors;
    vp_set_input(vectors.combine, "input", vectors.first);
    vp_set_input(vectors.measure, "input", vectors.first);
    vectors.status = vp_set(vectors.combine, "type", vp_type_name(type));
    return vectors;
}

void vp_vectors_set_device(vp_vectors *vectors, const char *devices)
{
    vp_set_device(vectors->combine, devices);
    vp_set_device(vectors->measure, devices);
}

static void run(vp_vectors *vectors, vp_filter *filter, vp_image *a, vp_image *b, state numbers)
{
    if (vectors->status != VP_OK) return;
    vp_set_image(vectors->first, a);
    vp_set_image(vectors->second, b ? b : a);
    if (b)
        vp_set_input(filter, "with", b == a ? vectors->first : vectors->second);
    else
        vp_set(filter, "with", NULL);
    /* The numbers are no parameters, so the filter has to be told that they have changed. Its state
     * is cleared as it takes that in. */
    filter->modified = vp_tick();
    vectors->status = vp_update_info(filter, NULL);
    numbers.count = vectors->count;
    *(state *)vp_filter_state(filter) = numbers;
    if (vectors->status == VP_OK) vectors->status = vp_update(filter);
}

static void make(vp_vectors *vectors, vp_image **result, vp_image *a, vp_image *b, state how)
{
    run(vectors, vectors->combine, a, b, how);
    if (vectors->status != VP_OK) return;
    vp_image_release(*result);
    *result = vp_image_retain(vp_output(vectors->combine));
}

void vp_vectors_combine(vp_vectors *vectors, vp_image **result, const double *factors, vp_image *a,
                        vp_image *b)
{
    make(vectors, result, a, b, (state){.factors = factors});
}

void vp_vectors_map(vp_vectors *vectors, vp_image **result, const vp_engine_kernel *kernel,
                    vp_image *a, vp_image *b)
{
    make(vectors, result, a, b, (state){.kernel = kernel});
}

void vp_vectors_dot(vp_vectors *vectors, double *products, vp_image *a, vp_image *b)
{
    run(vectors, vectors->measure, a, b, (state){.totals = products});
}

void vp_vectors_peak(vp_vectors *vectors, double *peaks, vp_image *a)
{
    run(vectors, vectors->measure, a, NULL, (state){.totals = peaks});
}

void vp_vectors_forget(vp_vectors *vectors, vp_image *like)
{
    if (vectors->status != VP_OK) return;
    vp_set_image(vectors->first, like);
    vp_set_image(vectors->second, like);
    vp_filter_drop_result(vectors->combine);
}
