/* Filters whose requests are not a stencil's, under a budget. */
#include "Testing/Split/results.h"

#include <stdio.h>

enum { WIDTH = 40, HEIGHT = 33, DEPTH = 600, VOLUME_BYTES = WIDTH * HEIGHT * DEPTH * 4 };

/* Slice z of the result is slice first + z * step of the input, rounded down. */
static const struct {
    double first, step;
    int64_t depth;
} rows[] = {
    {DEPTH - 1, -1, DEPTH}, /* backwards, so no window can slide */
    {3, 29, DEPTH / 29},    /* with gaps that are longer than a window */
    {0, 1. / 70, DEPTH},    /* so slowly that many tiles need nothing new */
    {DEPTH - 9, 0, DEPTH},
};
static int row;

static int64_t shown(int64_t z)
{
    return (int64_t)(rows[row].first + rows[row].step * (double)z);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->info->size[2] = rows[row].depth;
    return VP_OK;
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    (void)filter, (void)input;
    int64_t a = shown(region->index[2]), b = shown(region->index[2] + region->size[2] - 1);
    *needed = *region;
    needed->index[2] = a < b ? a : b;
    needed->size[2] = (a < b ? b - a : a - b) + 1;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter;
    const int64_t *first = region->index, *size = region->size;
    vp_view in, out;
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &in);
    if (status == VP_OK) status = vp_job_output(job, &out);
    for (int64_t z = first[2]; z < first[2] + size[2] && status == VP_OK; z++)
        for (int64_t y = first[1]; y < first[1] + size[1]; y++)
            memcpy(vp_view_at(&out, first[0], y, z, 0), vp_view_at(&in, first[0], y, shown(z), 0),
                   (size_t)size[0] * 4);
    return status;
}

START_TEST(any_request_streams)
{
    static const vp_filter_class pick = {VP_FILTER_CLASS,     "pick",
                                         "Picks slices",      .flags = VP_FILTER_HOST,
                                         .inform = inform,    .request = request,
                                         .generate = generate};
    static const char *const devices[] = {"cpu", "opencl:0"};
    const char *smooth =
        "phantom size=40,33,600 device=cpu ! noise 9 device=cpu ! gaussian 1px name=smooth";
    row = _i / 2;
    char text[256];
    snprintf(text, sizeof text, "%d", VOLUME_BYTES / 6);
    assert_ok(vp_context_set(context, "memory", text));
    assert_ok(vp_context_set(context, "device_memory", text));
    assert_ok(vp_context_set(context, "devices", devices[_i % 2]));
    assert_ok(vp_context_set(context, "threads", "2"));
    assert_ok(vp_context_add_filter(context, &pick));
    snprintf(text, sizeof text, "%s ! pick ! write out.tif", smooth);
    ck_assert(vp_parse(pipeline, text));
    assert_ok(vp_pipeline_run(pipeline));

    vp_pipeline *plain = run_plainly(smooth), *file = run_plainly("read out.tif name=file");
    const float *all = vp_image_map(vp_output(vp_find(plain, "smooth")), NULL, VP_READ, NULL);
    const float *picked = vp_image_map(vp_output(vp_find(file, "file")), NULL, VP_READ, NULL);
    const int64_t slice = (int64_t)WIDTH * HEIGHT;
    for (int64_t z = 0; z < rows[row].depth; z++)
        ck_assert_mem_eq(picked + z * slice, all + shown(z) * slice, (size_t)slice * 4);
    vp_pipeline_free(plain);
    vp_pipeline_free(file);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, any_request_streams, 0, 2 * ROWS(rows));
}
