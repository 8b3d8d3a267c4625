/* A program's own filters whose kernels are OpenCL text, on the engines of filter.h. */
#include "Testing/Core/fixture.h"

static const char *text;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    double radius[3];
    vp_status status = vp_get_axes(filter, "radius", radius);
    for (int axis = 0; axis < 3; axis++) outline->radius[axis] = (int)radius[axis];
    return status;
}

static vp_status run_stencil(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_stencil(job, &(vp_launch){VP_LAUNCH_SOURCE(text)});
}

static vp_status run_point(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    return vp_run_point(job, &(vp_launch){VP_LAUNCH_SOURCE(vp_get_text(filter, "text"))});
}

static void add_filters(void)
{
    static const vp_parameter around[] = {
        {"radius", VP_PARAMETER_RADIUS, "1"}, VP_BORDER_PARAMETERS, {0}};
    static const vp_parameter given[] = {{"text", VP_PARAMETER_TEXT}, {0}};
    static const vp_filter_class classes[] = {
        {VP_FILTER_CLASS, "around", "A stencil", .parameters = around, .flags = VP_FILTER_OPENCL,
         .inform = inform, .generate = run_stencil},
        {VP_FILTER_CLASS, "each", "A point filter", .parameters = given,
         .flags = VP_FILTER_OPENCL | VP_FILTER_POINT, .generate = run_point},
    };
    for (int i = 0; i < ROWS(classes); i++) assert_ok(vp_context_add_filter(context, &classes[i]));
}

static double clamped_ramp(int64_t x, int64_t y, int64_t z)
{
    return ramp_value(x < 0    ? 0
                      : x < NX ? x
                               : NX - 1,
                      y < 0    ? 0
                      : y < NY ? y
                               : NY - 1,
                      z < 0    ? 0
                      : z < NZ ? z
                               : NZ - 1);
}

static double named_neighbours(int64_t x, int64_t y, int64_t z)
{
    return clamped_ramp(x - 1, y, z) + 2 * clamped_ramp(x + 1, y, z) +
           3 * clamped_ramp(x, y - 1, z) + 4 * clamped_ramp(x, y + 1, z) +
           5 * clamped_ramp(x, y, z - 1) + 6 * clamped_ramp(x, y, z + 1);
}

static double weighted_window(int64_t x, int64_t y, int64_t z)
{
    double sum = 0;
    for (int i = 0; i < 27; i++)
        sum += (i % 5) * clamped_ramp(x + i % 3 - 1, y + i / 3 % 3 - 1, z + i / 9 - 1);
    return sum;
}

static double index_behind(int64_t x, int64_t y, int64_t z)
{
    return z + 1 < NZ ? (double)(((z + 1) * NY + y) * NX + x) : -1;
}

static const struct {
    const char *text;
    double (*expected)(int64_t x, int64_t y, int64_t z);
} kernels[] = {
    {"VP_PIXEL_KERNEL(k, at) { return vp_left(at) + 2 * vp_right(at) + 3 * vp_up(at) + 4 * "
     "vp_down(at) + 5 * vp_front(at) + 6 * vp_back(at); }",
     named_neighbours},
    {"VP_PIXEL_KERNEL(k, at) { vp_real sum = 0; VP_EACH_NEIGHBOUR(o, at) sum += o.index % 5 * "
     "vp_neighbour_at(at, o); return sum; }",
     weighted_window},
    {"VP_PIXEL_KERNEL(k, at) { return vp_inside(at, 0, 0, 1) ? vp_neighbour_index(at, 0, 0, 1) : "
     "-1; }",
     index_behind},
};

START_TEST(the_prelude_is_right_in_any_piece)
{
    add_filters();
    text = kernels[_i].text;
    assert_ok(vp_context_set(context, "devices", "cpu,opencl:0,opencl:0"));
    assert_ok(vp_context_set(context, "device_memory", "8K"));
    vp_filter *last = steps("around");
    assert_ok(vp_update(last));
    ck_assert_int_gt(vp_filter_counter(last, "tiles"), 2);
    for (int i = 0; i < PIXELS; i++)
        ck_assert_double_eq(pixel(vp_output(last), i % NX, i / NX % NY, i / NX / NY),
                            kernels[_i].expected(i % NX, i / NX % NY, i / NX / NY));
}
END_TEST

START_TEST(the_position_is_physical)
{
    add_filters();
    vp_info info = vp_info_make(VP_F32, 9, 8, 7);
    memcpy(info.spacing, (double[]){0.5, 2, 4}, 3 * sizeof(double));
    memcpy(info.origin, (double[]){10, 20, 30}, 3 * sizeof(double));
    memcpy(info.direction, (double[]){0, 0, 1, -1, 0, 0, 0, 1, 0}, sizeof info.direction);
    vp_image *image = vp_image_new(&info);
    assert_ok(vp_set_image(source, image));
    vp_image_release(image);
    vp_filter *last =
        steps("crop index=1,2,3 ! each 'VP_PIXEL_KERNEL(k, at) { return vp_position(at, 0) + 100 * "
              "vp_position(at, 1) + 10000 * vp_position(at, 2); }'");
    assert_ok(vp_update(last));
    /* That is pixel (3, 4, 5) of the source. */
    ck_assert_double_eq(pixel(vp_output(last), 2, 2, 2),
                        (10 + 4 * 5) + 100 * (20 - 0.5 * 3) + 10000 * (30 + 2 * 4));
}
END_TEST

START_TEST(texts_that_use_the_same_names_still_fuse)
{
    add_filters();
    vp_filter *last = steps("each 'float f(float x) { return 2 * x; } VP_PIXEL_KERNEL(add, at) { "
                            "return f(vp_in(at, 0)); }' ! "
                            "each 'float f(float x) { return x + 3; } VP_PIXEL_KERNEL(add, at) { "
                            "return f(vp_in(at, 0)); }' ! add 4");
    assert_ok(vp_update(last));
    assert_ramp(vp_output(last), 2, 7);
    ck_assert_int_eq(counter("launches"), 1);
}
END_TEST

START_TEST(a_point_kernel_has_no_neighbours)
{
    add_filters();
    vp_filter *last = steps("each 'float f(vp_site at) { return vp_left(at); } VP_PIXEL_KERNEL(k, "
                            "at) { return f(at); }'");
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "reads neighbours, so it needs vp_run_stencil()");
}
END_TEST

START_TEST(auto_finds_opencl_and_cpu_is_refused)
{
    add_filters();
    text = kernels[0].text;
    vp_filter *last = steps("around device=cpu");
    ck_assert_int_eq(vp_update(last), VP_ERR_UNSUPPORTED);
    assert_contains(vp_pipeline_error(pipeline), "device=opencl");
    assert_ok(vp_set_device(last, "auto"));
    assert_ok(vp_update(last));
    ck_assert_str_eq(vp_filter_devices(last), "opencl:0");
}
END_TEST

START_TEST(a_compile_error_has_the_users_line)
{
    add_filters();
    text = "VP_PIXEL_KERNEL(k, at)\n{\n    return nonsense;\n}\n";
    vp_filter *last = steps("around");
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), ":3:");
    assert_contains(vp_pipeline_error(pipeline), "nonsense");
    text = "float k(float x) { return x; }";
    ck_assert_int_eq(vp_update(last), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "no VP_PIXEL_KERNEL");
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_loop_test(tests, the_prelude_is_right_in_any_piece, 0, ROWS(kernels));
    tcase_add_test(tests, the_position_is_physical);
    tcase_add_test(tests, texts_that_use_the_same_names_still_fuse);
    tcase_add_test(tests, a_point_kernel_has_no_neighbours);
    tcase_add_test(tests, auto_finds_opencl_and_cpu_is_refused);
    tcase_add_test(tests, a_compile_error_has_the_users_line);
}
