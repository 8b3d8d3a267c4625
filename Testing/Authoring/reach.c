/* vp_test_filter() catches a read past the radius, by a compiled kernel, a text or a C hook. */
#include "Testing/Core/fixture.h"
#include "reach.kernels.h"

#include <voxpipe/test.h>

enum { PIXEL, BLOCK, POINT, SEPARABLE };
enum { CLAMPED, UNCLAMPED, LEAST, UNUSED };

static const vp_parameter parameters[] = {
    {"offset", VP_PARAMETER_INTEGER, "0,0,0", "", VP_PARAMETER_PER_AXIS},
    {"radius", VP_PARAMETER_RADIUS, "1"},
    {"engine", VP_PARAMETER_CHOICE, "pixel", .choices = "pixel|block|point|separable"},
    {"habit", VP_PARAMETER_CHOICE, "clamped", .choices = "clamped|unclamped|least|unused"},
    {"with", VP_PARAMETER_INPUT},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    double radius[3];
    vp_status status = vp_get_axes(filter, "radius", radius);
    for (int axis = 0; axis < 3; axis++) outline->radius[axis] = (int)radius[axis];
    return status;
}

static vp_launch aimed(vp_launch launch, const vp_filter *filter)
{
    double offset[3];
    vp_get_numbers(filter, "offset", offset, 3);
    for (int axis = 0; axis < 3; axis++) launch.integers[axis] = (int64_t)offset[axis];
    return launch;
}

static vp_status run_on_engine(vp_job *job, const vp_filter *filter, vp_launch launch)
{
    launch = aimed(launch, filter);
    switch ((int)vp_get_number(filter, "engine")) {
    case POINT: return vp_run_point(job, &launch);
    case SEPARABLE: return vp_run_separable(job, NULL, NULL, &launch);
    default: return vp_run_stencil(job, &launch);
    }
}

static vp_status run_compiled(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return run_on_engine(job, filter,
                         vp_get_number(filter, "engine") == BLOCK
                             ? (vp_launch){VP_LAUNCH(peek_block)}
                             : (vp_launch){VP_LAUNCH(peek_pixel)});
}

static vp_status run_text(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const char *text = "VP_PIXEL_KERNEL(far, at) { return vp_neighbour(at, vp_integer(at, 0), "
                       "vp_integer(at, 1), vp_integer(at, 2)); }";
    return run_on_engine(job, filter, (vp_launch){VP_LAUNCH_SOURCE(text)});
}

static vp_status run_sum(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    vp_launch launch = aimed((vp_launch){VP_LAUNCH(peek_sum), .work = VP_F32}, filter);
    return vp_run_reduce(job, &launch, 1, 0);
}

static float hook_value(const vp_filter *filter, const vp_view *in, const int64_t at[3])
{
    const int64_t *size = vp_filter_input_info(filter, 0)->size;
    int habit = (int)vp_get_number(filter, "habit");
    vp_launch aim = aimed((vp_launch){0}, filter);
    int64_t to[3];
    for (int axis = 0; axis < 3; axis++) {
        to[axis] = at[axis] + aim.integers[axis];
        if (habit != UNCLAMPED && (to[axis] < 0 || to[axis] >= size[axis])) to[axis] = at[axis];
    }
    float far = *(const float *)vp_view_at(in, to[0], to[1], to[2], 0);
    return habit == LEAST ? fminf(far, -1) : habit == UNUSED ? 0 * far : far;
}

static vp_status run_hook(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    vp_view in, out;
    vp_status status = vp_job_input(job, vp_has(filter, "with"), VP_F32, &in);
    if (status == VP_OK) status = vp_job_output(job, &out);
    const int64_t *first = region->index, *size = region->size;
    for (int64_t z = first[2]; z < first[2] + size[2] && status == VP_OK; z++)
        for (int64_t y = first[1]; y < first[1] + size[1]; y++)
            for (int64_t x = first[0]; x < first[0] + size[0]; x++)
                *(float *)vp_view_at(&out, x, y, z, 0) =
                    hook_value(filter, &in, (int64_t[]){x, y, z});
    return status;
}

#define PEEKER VP_FILTER_CLASS, .summary = "", .parameters = parameters

static const vp_filter_class classes[] = {
    {PEEKER, .name = "compiled", .inform = inform, .generate = run_compiled},
    {PEEKER, .name = "fusing", .flags = VP_FILTER_POINT, .generate = run_compiled},
    {PEEKER, .name = "total", .output = VP_OUTPUT_INPUT, .inform = inform, .generate = run_sum},
    {PEEKER, .name = "text", .flags = VP_FILTER_OPENCL, .inform = inform, .generate = run_text},
    {PEEKER, .name = "hook", .flags = VP_FILTER_HOST, .inform = inform, .generate = run_hook},
};

static const struct {
    const char *steps, *message; /* NULL if it passes */
} verdicts[] = {
    {"compiled 1,-1,1", NULL},
    {"compiled 2,0,0",
     "compiled: the kernel 'peek_pixel' reads the offset 2,0,0, which is past its radius of 1,1,1"},
    {"compiled 0,-3,1 radius=3,2,1", "offset 0,-3,1, which is past its radius of 3,2,1"},
    {"compiled 0,0,2000000000", "offset 0,0,2000000000, which is past"},
    {"compiled -2147483648,0,0", "offset -2147483648,0,0, which is past"},
    {"compiled 0,0,-2 engine=block", "'peek_block' reads the offset 0,0,-2"},
    {"compiled 0,0,1 engine=point", "offset 0,0,1, which is past its radius of 0,0,0"},
    {"compiled 0,0,0 engine=separable", "vp_run_separable() gives it no neighbours"},
    {"mean ! fusing 1,0,0 engine=point ! add 1", "fusing: the kernel 'peek_pixel' reads the "
                                                 "offset 1,0,0, which is past its radius of 0,0,0"},
    {"total 0,2,0", "total: the kernel 'peek_sum' reads the offset 0,2,0"},

    {"text -1,1,-1", NULL},
    {"text 1,-2,0",
     "text: the kernel 'far' reads the offset 1,-2,0, which is past its radius of 1,1,1"},
    {"text 0,0,2000000000", "offset 0,0,2000000000, which is past"},
    {"text 1,0,0 engine=point", "offset 1,0,0, which is past its radius of 0,0,0"},
    {"text 0,0,0 engine=separable", "vp_run_separable() gives it no neighbours"},

    {"hook 1,-1,1", NULL},
    {"hook 2,0,0", "hook: its generate hook reads the offset 2,0,0, which is past its radius of "
                   "1,1,1: pixel 13,0,0 of input 0, for pixel 11,0,0"},
    {"cast u16 ! hook 0,-3,1 radius=2", "offset 0,-3,1, which is past its radius of 2,2,2"},
    {"hook 0,0,-2 habit=least", "offset 0,0,-2, which is past"},
    {"hook 0,2,0 habit=unused", "offset 0,2,0, which is past"},
    {"hook -1,0,0 habit=unclamped", "offset -1,0,0, which is outside the image: pixel -1,0,0"},
    {"hook 1,0,0 with=@in", "past its radius of 0,0,0: pixel 12,0,0 of input 1"},
};

START_TEST(it_gives_the_offset_and_the_radius)
{
    for (int i = 0; i < ROWS(classes); i++) assert_ok(vp_context_add_filter(context, &classes[i]));
    vp_status status = vp_test_filter(steps(verdicts[_i].steps));
    ck_assert_msg(status == (verdicts[_i].message ? VP_ERR_MISMATCH : VP_OK), "%s gave %d: %s",
                  verdicts[_i].steps, status, vp_last_error());
    if (verdicts[_i].message) assert_contains(vp_last_error(), verdicts[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, it_gives_the_offset_and_the_radius, 0, ROWS(verdicts));
}
