/* register finds known motions, with the same bits everywhere, and says when it cannot. */
#include "Testing/warnings.h"
#include "scene.h"

#include <stdio.h>
#include <unistd.h>

#define VOLUME                                                                                     \
    {52, 48, 40},                                                                                  \
    {                                                                                              \
        1.5, 1.5, 1.5                                                                              \
    }
#define SLICE                                                                                      \
    {90, 80, 1},                                                                                   \
    {                                                                                              \
        1, 1, 1                                                                                    \
    }
#define TURNED                                                                                     \
    {12, -9, 14},                                                                                  \
    {                                                                                              \
        6, -5, 4                                                                                   \
    }
#define TURNED_FLAT                                                                                \
    {0, 0, 19},                                                                                    \
    {                                                                                              \
        8, -7, 0                                                                                   \
    }

static const view volume = {VOLUME, .noise = 8}, slice = {SLICE};

static vp_context *context;
static vp_pipeline *pipeline;
static char warnings[WARNINGS_BYTES];

static void end(void)
{
    vp_pipeline_free(pipeline);
    vp_context_free(context);
}

static void begin_on(const char *devices)
{
    context = vp_context_new();
    assert_ok(vp_context_set(context, "devices", devices));
    pipeline = vp_pipeline_new(context);
    warnings[0] = 0;
    vp_pipeline_on_warning(pipeline, add_warning, warnings);
}

static vp_filter *updated(const char *text)
{
    vp_filter *last = vp_parse(pipeline, text);
    ck_assert_msg(vp_update(last) == VP_OK, "%s: %s", text, vp_pipeline_error(pipeline));
    return last;
}

static double pixel(vp_filter *filter, int x, int y, int z)
{
    double value = NAN;
    vp_image_get_pixel(vp_output(filter), x, y, z, 0, 0, &value);
    return value;
}

static void write_shift(const char *path, double x)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file,
            "#Insight Transform File V1.0\nTransform: TranslationTransform_double_3_3\n"
            "Parameters: %g 0 0\nFixedParameters:\n",
            x);
    ck_assert_int_eq(fclose(file), 0);
}

/* ---- Known motions ---- */

typedef struct pair {
    const char *steps; /* with @f and @m */
    view fixed, moving;
    motion moved;
    bool everywhere; /* its bits are compared between all ways to run it */
} pair;

#define REGISTER "@m ! register fixed=@f "

/* clang-format off */
static const pair pairs[] = {
    {REGISTER, {VOLUME, .noise = 8}, {VOLUME, .contrast = INVERTED, .noise = 24}, {TURNED}, true},
    {REGISTER, {VOLUME}, {VOLUME}},
    {REGISTER, {VOLUME}, {VOLUME, .contrast = FOLDED, .type = VP_U8}, {TURNED}},
    {REGISTER "metric=ncc", {VOLUME}, {VOLUME, .contrast = INVERTED, .type = VP_I16}, {TURNED}},
    {REGISTER "metric=mse", {VOLUME, .type = VP_F64}, {VOLUME, .components = 3}, {TURNED}},
    {REGISTER "model=translation", {VOLUME}, {VOLUME}, {{0}, {9, -7.3, 5.1}}},
    {REGISTER "model=affine", {VOLUME, .noise = 4}, {VOLUME, .contrast = INVERTED},
     {TURNED, {0.08, -0.06, 0.04}}},
    {REGISTER "levels=2 samples=8192", {VOLUME}, {VOLUME}, {TURNED}},
    /* Other grids: oblique, mirrored, thick, in another unit, far away, and a partial view. */
    {REGISTER, {VOLUME, .degrees = {20, 30, -40}},
     {{70, 64, 30}, {1.1, 1.2, 2.5}, .degrees = {-70, 10, 100}, .mirrored = true}, {TURNED}},
    {REGISTER, {VOLUME}, {VOLUME, .in_um = true}, {TURNED}},
    {REGISTER, {VOLUME}, {VOLUME, {500, 0, 0}}, {{10, 0, 0}, {-495, 3, 2}}},
    {REGISTER, {VOLUME}, {{30, 48, 40}, {1.5, 1.5, 1.5}, {12, 0, 0}}, {{5, -6, 8}, {2, 1, -2}}},
    /* Slices. */
    {REGISTER, {SLICE, .noise = 8}, {SLICE, .contrast = INVERTED}, {TURNED_FLAT}},
    {REGISTER "model=affine metric=ncc", {SLICE},
     {{120, 110, 1}, {0.7, 0.8, 1}, .degrees = {0, 0, 50}}, {TURNED_FLAT, {-0.07, 0.09}}, true},
    /* A bright patch that stays put would win, but for the masks; or for being no number. */
    {"@f ! expr 'x<40?3000*(sin(x/2)*sin(y/3)>0):a' name=fp ! expr x>=40 name=fm ! "
     "@m ! expr 'x<40?3000*(sin(x/2)*sin(y/3)>0):a' name=mp ! expr x>=40 name=mm ! "
     "@mp ! register fixed=@fp mask=@fm moving_mask=@mm",
     {{130, 110, 1}, {0.7, 0.7, 1}}, {{130, 110, 1}, {0.7, 0.7, 1}}, {{0, 0, 8}, {3, -4, 0}}, true},
    {"@m ! expr 'x<25?nan:y<9?inf:a' ! register fixed=@f", {SLICE}, {SLICE}, {TURNED_FLAT}},
};
/* clang-format on */

/* The steps that only prepare a pair stay on the CPU, so that no program is built for them. */
static vp_filter *align(const pair *row, const char *devices)
{
    add_view(pipeline, "f", &row->fixed, NULL);
    add_view(pipeline, "m", &row->moving, &row->moved);
    vp_filter *last = vp_parse(pipeline, row->steps);
    assert_ok(vp_set_device(last, devices));
    assert_ok(vp_update(last));
    return last;
}

START_TEST(a_known_motion_is_found_within_a_fifth_of_a_pixel)
{
    const pair *row = &pairs[_i];
    begin_on("cpu");
    vp_filter *last = align(row, "cpu");
    ck_assert_double_lt(misalignment_mm(last, &row->moved, row->fixed.size[2] == 1),
                        0.2 * row->fixed.spacing_mm[0]);
    ck_assert_str_eq(warnings, "");
    ck_assert_double_eq(vp_result_number(last, "converged"), 1);
    ck_assert_double_gt(vp_result_number(last, "iterations"), 0);
    end();
}
END_TEST

static const struct {
    const char *devices, *option, *value;
} ways[] = {{"cpu", "threads", "1"},       {"cpu", "threads", "1"}, {"cpu", "threads", "3"},
            {"cpu", "simd", "baseline"},   {"cpu", "simd", "avx2"}, {"opencl", "threads", "2"},
            {"cpu,opencl", "threads", "2"}};

static bool has_opencl;

START_TEST(every_way_gives_the_same_bits)
{
    enum { METRIC = 12, ITERATIONS, OVERLAP, PIXELS, COUNT };
    for (const pair *row = pairs; row < pairs + ROWS(pairs); row++) {
        double found[ROWS(ways)][COUNT] = {{0}};
        for (int i = 0; i < ROWS(ways) && row->everywhere; i++) {
            if (!has_opencl && strstr(ways[i].devices, "opencl")) continue;
            begin_on("cpu");
            assert_ok(vp_context_set(context, ways[i].option, ways[i].value));
            vp_filter *last = align(row, ways[i].devices);
            assert_ok(vp_result_transform(last, found[i]));
            found[i][METRIC] = vp_result_number(last, "metric");
            found[i][ITERATIONS] = vp_result_number(last, "iterations");
            found[i][OVERLAP] = vp_result_number(last, "overlap");
            for (int x = 0; x < row->fixed.size[0]; x++)
                found[i][PIXELS] += pixel(last, x, 24, row->fixed.size[2] / 2);
            for (int k = 0; k < COUNT; k++)
                ck_assert_msg(found[i][k] == found[0][k], "%s on %s with %s=%s: %a, not %a",
                              row->steps, ways[i].devices, ways[i].option, ways[i].value,
                              found[i][k], found[0][k]);
            end();
        }
    }
}
END_TEST

/* ---- Rigid, then affine, then the labels ---- */

static const char *const devices[] = {"cpu", "opencl"};

START_TEST(a_chain_moves_labels_and_keeps_its_images_on_the_device)
{
    static const motion moved = {TURNED, {0.07, -0.05, 0.03}};
    static const view fine = {{104, 96, 80}, {0.75, 0.75, 0.75}};
    begin_on(devices[_i]);
    const vp_info *grid = vp_image_info(add_view(pipeline, "f", &fine, NULL));
    add_view(pipeline, "m", &fine, &moved);
    vp_filter *fixed = vp_find(pipeline, "f"), *moving = vp_find(pipeline, "m");
    vp_filter *rigid = vp_register(moving, fixed), *affine = vp_register(moving, fixed);
    vp_set(affine, "model", "affine");
    vp_set_input(affine, "initial", rigid);
    vp_filter *labels = vp_resample(vp_threshold(moving, 110, INFINITY));
    vp_set(labels, "interpolation", "nearest");
    vp_set_input(labels, "like", fixed);
    vp_set_input(labels, "transform", affine);
    assert_ok(vp_update(labels));

    const int64_t pixels = grid->size[0] * grid->size[1] * grid->size[2];
    ck_assert_int_eq(vp_context_counter(context, "uploads"), _i ? 2 : 0);
    ck_assert_int_eq(vp_context_counter(context, "upload_bytes"), _i ? 8 * pixels : 0);
    ck_assert_int_eq(vp_context_counter(context, "downloads"), 0);
    /* Totals come back, and a thumbnail of each image; that does not grow with their size. */
    ck_assert_int_lt(vp_context_counter(context, "reduction_bytes"), 4 * pixels);
    ck_assert_double_gt(misalignment_mm(rigid, &moved, false), 1);
    /* The edges are soft at this spacing, so mutual information is half a percent off in scale. */
    ck_assert_double_lt(misalignment_mm(affine, &moved, false), 0.2);

    /* Only pixels on a label's very edge may differ. */
    ck_assert_int_eq(vp_image_info(vp_output(labels))->type, VP_U8);
    int inside = 0, wrong = 0;
    for (int y = 0; y < grid->size[1]; y++)
        for (int x = 0; x < grid->size[0]; x++) {
            const double value = scene_at_pixel(grid, x, y, 40);
            inside += value > 110;
            wrong += fabs(value - 110) > 30 && pixel(labels, x, y, 40) != (value > 110);
        }
    ck_assert(inside > 500 && wrong == 0);
    ck_assert_int_eq(vp_context_counter(context, "download_bytes"), _i ? pixels : 0);

    const int64_t executions = vp_filter_counter(rigid, "executions");
    vp_set(affine, "metric", "ncc");
    assert_ok(vp_update(labels));
    ck_assert_int_eq(vp_filter_counter(rigid, "executions"), executions);
    ck_assert_double_gt(vp_result_number(affine, "metric"), 0.999);
    ck_assert_double_lt(misalignment_mm(affine, &moved, false), 0.03);
    end();
}
END_TEST

START_TEST(the_saved_file_gives_the_same_image_and_is_written_again_if_it_goes)
{
    begin_on("cpu");
    add_view(pipeline, "f", &slice, NULL);
    add_view(pipeline, "m", &slice, &(motion){TURNED_FLAT});
    vp_filter *found = updated(REGISTER "save=t.tfm interpolation=cubic outside=-5");
    ck_assert_int_eq(unlink("t.tfm"), 0);
    assert_ok(vp_update(found));
    vp_filter *again =
        updated("@m ! resample like=@f transform=t.tfm interpolation=cubic outside=-5");
    for (int x = 0; x < 80; x++) ck_assert_double_eq(pixel(again, x, x, 0), pixel(found, x, x, 0));
    ck_assert_double_eq(pixel(found, 0, 0, 0), -5);
    const vp_info *grid = vp_image_info(vp_output(found));
    for (int x = 20; x < 70; x++)
        ck_assert_double_eq_tol(pixel(found, x, 40, 0), scene_at_pixel(grid, x, 40, 0), 3);
    end();
}
END_TEST

/* ---- What it reports ---- */

static const struct {
    const char *steps, *number;
    double expected, within;
} measurements[] = {
    {"@f ! expr 5-2*a ! register fixed=@f metric=ncc", "metric", -1, 1e-4},
    {"@f ! add value=3 ! register fixed=@f metric=mse", "metric", 9, 0.2},
    {"@f ! register fixed=@f", "overlap", 1, 0.03},
    {"@f ! crop index=0,0,0 size=54,80,1 ! register fixed=@f", "overlap", 0.6, 0.02},
    /* Four values in equal shares have ln 4 nats, and their blurred borders add a little. */
    {"constant 400,400,1 ! expr (x>=200)+2*(y>=200) name=q ! expr 7-a ! register fixed=@q",
     "metric", 1.386, 0.08},
};

START_TEST(its_numbers_are_those_of_the_formulas)
{
    begin_on("cpu");
    add_view(pipeline, "f", &slice, NULL);
    ck_assert_double_eq_tol(
        vp_result_number(updated(measurements[_i].steps), measurements[_i].number),
        measurements[_i].expected, measurements[_i].within);
    end();
}
END_TEST

static const struct {
    const char *steps, *warning;
    bool converged;
} doubts[] = {
    {REGISTER "iterations=1 levels=1 initial=none.tfm", "not converged in 1 iterations"},
    {"@m ! expr 0 ! noise 10 ! register fixed=@f", "next to nothing in common"},
    {"@m ! expr 0-a ! register fixed=@f metric=mse initial=none.tfm", "use metric=mi"},
};

START_TEST(a_doubtful_result_gets_a_warning)
{
    begin_on("cpu");
    add_view(pipeline, "f", &volume, NULL);
    add_view(pipeline, "m", &volume, &(motion){TURNED});
    write_shift("none.tfm", 0);
    vp_filter *last = updated(doubts[_i].steps);
    assert_contains(warnings, doubts[_i].warning);
    ck_assert_double_eq(vp_result_number(last, "converged"), doubts[_i].converged);
    end();
}
END_TEST

/* The last step fails only once it has pixels. The second moves only the transform on. */
static const char *const later_steps[] = {"", "! @m ! resample like=@f transform=@r.transform"};

START_TEST(a_later_failure_leaves_no_file)
{
    begin_on("cpu");
    add_view(pipeline, "f", &slice, NULL);
    add_view(pipeline, "m", &slice, &(motion){TURNED_FLAT});
    char text[256];
    snprintf(text, sizeof text,
             "@m ! threshold lower=-1e9 ! measure path=t.csv name=all ! @m ! register fixed=@f "
             "moving_mask=@all name=r save=t.tfm %s ! multiply 0 name=z ! register fixed=@f",
             later_steps[_i]);
    vp_filter *last = vp_parse(pipeline, text), *first = vp_find(pipeline, "r");
    ck_assert_int_ne(vp_update(last), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), "the input is constant");
    ck_assert(access("t.tfm", F_OK) != 0 && access("t.csv", F_OK) != 0);
    vp_set(vp_find(pipeline, "z"), "value", "1");
    assert_ok(vp_update(last));
    ck_assert(access("t.tfm", F_OK) == 0 && access("t.csv", F_OK) == 0);

    ck_assert_int_eq(unlink("t.tfm"), 0);
    vp_set(first, "iterations", "1");
    assert_ok(vp_pipeline_time(pipeline, NULL, NULL));
    ck_assert(access("t.tfm", F_OK) != 0);
    end();
}
END_TEST

static const struct {
    const char *steps, *error;
} mistakes[] = {
    {"@m ! expr 7 device=cpu ! register fixed=@f", "the input is constant"},
    {"@f ! expr 0 device=cpu name=c ! @m ! register fixed=@c", "'fixed' is constant"},
    {"@f ! expr 0 device=cpu name=e ! " REGISTER "mask=@e", "'mask' is empty"},
    {"@m ! expr 0 device=cpu name=e ! " REGISTER "moving_mask=@e", "'moving_mask' is empty"},
    {"@f ! expr x<9 device=cpu name=e ! @m ! register fixed=@e mask=@e", "constant in its mask"},
    {"@m ! expr nan device=cpu ! register fixed=@f", "the input has no finite values"},
    {REGISTER "initial=far.tfm", "do not overlap"},
    {REGISTER "initial=absent.tfm", "absent.tfm"},
    {REGISTER "save=t.mat", "must end in .tfm"},
    {REGISTER "save=t.tfm ! register fixed=@f save=./t.tfm", "two steps write one file"},
    {REGISTER "save=absent/t.tfm", "cannot write the transform"},
    {"@f ! bin factor=2 name=b ! " REGISTER "mask=@b", "different grids"},
    {"phantom 20 ! register fixed=@f", "both must be 2D or both 3D"},
    {"constant 20,1,1 ! register fixed=@f", "must be 2D or 3D"},
};

START_TEST(a_mistake_is_named)
{
    write_shift("far.tfm", 500);
    begin_on(devices[_i]);
    for (int i = 0; i < ROWS(mistakes); i++) {
        vp_pipeline_free(pipeline);
        pipeline = vp_pipeline_new(context);
        add_view(pipeline, "f", &slice, NULL);
        add_view(pipeline, "m", &slice, &(motion){TURNED_FLAT});
        vp_filter *last = vp_parse(pipeline, mistakes[i].steps);
        ck_assert_msg(last && vp_update(last) != VP_OK, "%s: %s", mistakes[i].steps,
                      vp_pipeline_error(pipeline));
        assert_contains(vp_pipeline_error(pipeline), mistakes[i].error);
        ck_assert_int_ne(vp_result_transform(last, (double[12]){0}), VP_OK);
    }
    end();
}
END_TEST

/* The ball is 3 mm further along x in the moving image. */
START_TEST(a_transform_is_converted_to_the_unit_of_the_step_that_takes_it)
{
    static const char *const takers[] = {"resample transform=@r",
                                         "register fixed=@mm model=translation initial=@r",
                                         ("demons fixed=@mm initial=@r iterations=0 name=field ! "
                                          "@moving ! resample field=@field")};
    char text[600];
    snprintf(text, sizeof text,
             "constant 40,40 value=0 spacing=1mm name=grid ! expr 'hypot(x-20,y-20)<8' name=mm ! "
             "constant 40,40 value=0 spacing=1000um ! expr 'hypot(x-20,y-20)<8' name=um ! "
             "@grid ! expr 'hypot(x-23,y-20)<8' name=moving ! "
             "register fixed=@um model=translation name=r ! @moving ! %s ! compare with=@mm",
             takers[_i]);
    begin_on("cpu");
    ck_assert_double_lt(vp_result_number(updated(text), "max_abs"), 0.2);
    end();
}
END_TEST

void add_tests(TCase *tests)
{
    share_process(true);
    has_opencl = opencl_is_expected();
    const int device_count = has_opencl ? ROWS(devices) : 1;
    tcase_add_loop_test(tests, a_known_motion_is_found_within_a_fifth_of_a_pixel, 0, ROWS(pairs));
    tcase_add_test(tests, every_way_gives_the_same_bits);
    tcase_add_loop_test(tests, a_transform_is_converted_to_the_unit_of_the_step_that_takes_it, 0,
                        3);
    tcase_add_loop_test(tests, a_chain_moves_labels_and_keeps_its_images_on_the_device, 0,
                        device_count);
    tcase_add_test(tests, the_saved_file_gives_the_same_image_and_is_written_again_if_it_goes);
    tcase_add_loop_test(tests, a_later_failure_leaves_no_file, 0, ROWS(later_steps));
    tcase_add_loop_test(tests, its_numbers_are_those_of_the_formulas, 0, ROWS(measurements));
    tcase_add_loop_test(tests, a_doubtful_result_gets_a_warning, 0, ROWS(doubts));
    tcase_add_loop_test(tests, a_mistake_is_named, 0, device_count);
}
