/* Passes structs as a program does that was built against the first release. The sizes below never
 * change: when a struct grows and this fails, the library must learn to accept the old size. */
#include "Testing/Core/fixture.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>
#include <voxpipe/ranks.h>
#include <voxpipe/solve.h>

enum {
    CLASS_BYTES = 168,
    PARAMETER_BYTES = 64,
    LAUNCH_BYTES = 224,
    OPENCL_LAUNCH_BYTES = 88,
    SOLVER_BYTES = 56,
    RANKS_BYTES = 40,
    ROOM_BYTES = 1024,
    RUBBISH = 0xa5
};

typedef struct room {
    _Alignas(max_align_t) unsigned char bytes[ROOM_BYTES];
} room;

/* The first `bytes` of a struct that starts with its size, followed by what is not its own. */
static void *cut(room *to, const void *from, size_t bytes)
{
    memset(to, RUBBISH, sizeof *to);
    memcpy(to, from, bytes);
    memcpy(to, &bytes, sizeof bytes);
    return to;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    static const char text[] =
        "VP_PIXEL_KERNEL(shifted, at) { return vp_in(at, 0) + vp_arg(at, 0); }";
    static const char raw[] =
        "__kernel void fill(VP_OUTPUT(out), float value) { long4 p = vp_pixel(out); if "
        "(vp_contains(out, p)) vp_store(out, p, 0, value); }";
    const double value = vp_get_number(filter, "value");
    room old;
    if (vp_get_number(filter, "raw") == 0) {
        const vp_launch launch = {VP_LAUNCH_SOURCE(text), .args = {value}};
        return vp_run_point(job, cut(&old, &launch, LAUNCH_BYTES));
    }
    const vp_argument arguments[] = {VP_BIND_OUTPUT("out"), VP_BIND_NUMBER("value", value), {0}};
    const vp_opencl_launch launch = {VP_OPENCL_LAUNCH(raw), .arguments = arguments};
    return vp_run_opencl(job, cut(&old, &launch, OPENCL_LAUNCH_BYTES));
}

START_TEST(a_filter_and_its_launches)
{
    static const vp_parameter parameters[] = {{"raw", VP_PARAMETER_BOOLEAN, "false", "which"},
                                              {"value", VP_PARAMETER_NUMBER, "7", "how much"},
                                              {0}};
    static room rows, descriptor;
    memset(&rows, RUBBISH, sizeof rows);
    for (size_t i = 0; i < ROWS(parameters); i++)
        memcpy(rows.bytes + i * PARAMETER_BYTES, &parameters[i], PARAMETER_BYTES);
    const vp_filter_class now = {.parameter_size = PARAMETER_BYTES,
                                 .name = "old",
                                 .summary = "Adds or fills",
                                 .parameters = (const void *)&rows,
                                 .flags = VP_FILTER_OPENCL,
                                 .generate = generate};
    assert_ok(vp_context_add_filter(context, cut(&descriptor, &now, CLASS_BYTES)));
    vp_filter *last = steps("old");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 1, 7);
    vp_set(last, "raw", "true");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 0, 7);
}
END_TEST

START_TEST(a_solver)
{
    assert_ok(vp_context_set(context, "devices", "cpu"));
    const vp_solver now = vp_solver_make(1e-6, 5);
    room old;
    vp_image *half = vp_solve(source, steps("multiply 2"), ramp, cut(&old, &now, SOLVER_BYTES));
    ck_assert_msg(half, "%s", vp_last_error());
    assert_ramp(half, 0.5, 0);
    for (size_t i = SOLVER_BYTES; i < ROOM_BYTES; i++) ck_assert_int_eq(old.bytes[i], RUBBISH);
    vp_image_release(half);
}
END_TEST

static bool exchange(void *user, int to, const void *sent, size_t sent_bytes, int from,
                     void *received, size_t received_bytes)
{
    (void)to, (void)sent, (void)sent_bytes, (void)from, (void)received, (void)received_bytes;
    ++*(int *)user;
    return false;
}

START_TEST(ranks)
{
    int calls = 0;
    const vp_ranks now = {.count = 2, .exchange = exchange, .user = &calls};
    room old;
    vp_pipeline *divided = vp_pipeline_new(context);
    assert_ok(vp_pipeline_set_ranks(divided, cut(&old, &now, RANKS_BYTES)));
    vp_parse(divided, "constant 8 ! statistics device=cpu");
    ck_assert_int_ne(vp_pipeline_run(divided), VP_OK);
    ck_assert_int_eq(calls, 1);
    vp_pipeline_free(divided);
}
END_TEST

void add_tests(TCase *tests)
{
    if (sizeof(void *) != 8) skip_suite("the sizes are those of 64-bit machines");
    use_fixture(tests, "opencl");
    tcase_add_test(tests, a_filter_and_its_launches);
    tcase_add_test(tests, a_solver);
    tcase_add_test(tests, ranks);
}
