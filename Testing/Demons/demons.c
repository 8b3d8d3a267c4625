/* demons recovers a known deformation of a pattern that is defined everywhere in space, so that any
 * grid can show it; and it says what has gone wrong when it cannot. */
#include "Testing/support.h"
#include "Testing/warnings.h"

#include <stdio.h>

typedef struct grid {
    int size[4];
    double spacing[3]; /* in mm; the centre is the origin of space */
    double turn;       /* of the axes, about an oblique one, or z for a slice; in radians */
    vp_unit unit;
} grid;

typedef enum contrast { SAME, INVERTED, FOLDED, SPOILT } contrast;

static const struct row {
    grid fixed, moving;
    contrast contrast;
    double twist; /* about z, which twist.tfm gives along with a shift */
    const char *settings;
    double most_error; /* the mean, in mm; the deformation's is about 2 */
} rows[] = {
    {{{64, 64, 1}, {1, 1, 1}}, {{64, 64, 1}, {1, 1, 1}}, SAME, 0, "contrast=same", 0.1},
    {{{64, 64, 1}, {1, 1, 1}}, {{64, 64, 1}, {1, 1, 1}}, SAME, 0, "method=classic", 0.1},
    {{{64, 64, 1}, {1, 1, 1}}, {{64, 64, 1}, {1, 1, 1}}, FOLDED, 0, "", 0.12},
    {{{64, 64, 1}, {1, 1, 1}}, {{64, 64, 1}, {1, 1, 1}}, SPOILT, 0, "", 0.12},
    {{{64, 64, 1}, {1, 1, 1}}, {{64, 64, 1, 3}, {1, 1, 1}}, INVERTED, 0, "", 0.1},
    {{{60, 90, 1}, {1, 0.7, 1}, 0.4},
     {{300, 90, 1}, {0.3, 1, 1}, -1, VP_UNIT_UM},
     INVERTED,
     2,
     "initial=twist.tfm sigma=0.7mm",
     0.1},
    {{{64, 1, 64}, {1, 1, 1}, 0, VP_UNIT_UM}, {{70, 1, 70}, {1, 1, 1}}, INVERTED, 0, "", 0.1},
    {{{48, 48, 20}, {1.2, 1.2, 3}, 0.5},
     {{40, 60, 50}, {2, 1.3, 1.6}, 2},
     INVERTED,
     -0.7,
     "initial=twist.tfm",
     0.15},
};

static const double twist_shift[] = {3, -2, 0};

static double per_mm(vp_unit unit)
{
    return unit == VP_UNIT_UM ? 1000 : 1;
}

static vp_info info_of(grid shape)
{
    const double oblique[] = {2.0 / 7, 3.0 / 7, 6.0 / 7}, upright[] = {0, 0, 1};
    const double *axis = shape.size[2] > 1 ? oblique : upright;
    vp_info info = vp_info_make(VP_F32, shape.size[0], shape.size[1], shape.size[2]);
    info.size[3] += shape.size[3] ? shape.size[3] - 1 : 0;
    info.unit = shape.unit ? shape.unit : VP_UNIT_MM;
    for (int k = 0; k < 3; k++) {
        info.spacing[k] = shape.spacing[k] * per_mm(info.unit);
        for (int i = 0; i < 3; i++) {
            const double cross = i == k ? 0 : i == (k + 1) % 3 ? axis[3 - i - k] : -axis[3 - i - k];
            info.direction[3 * i + k] = (i == k) * cos(shape.turn) + cross * sin(shape.turn) +
                                        axis[i] * axis[k] * (1 - cos(shape.turn));
            info.origin[i] -= info.direction[3 * i + k] * info.spacing[k] * (shape.size[k] - 1) / 2;
        }
    }
    return info;
}

/* The place of sample i, in mm. Returns its time point. */
static int place_of(const vp_info *info, int64_t i, double place[3])
{
    for (int row = 0; row < 3; row++) place[row] = info->origin[row] / per_mm(info->unit);
    for (int k = 0; k < 3; i /= info->size[k++])
        for (int row = 0; row < 3; row++)
            place[row] += info->direction[3 * row + k] * info->spacing[k] *
                          (double)(i % info->size[k]) / per_mm(info->unit);
    return (int)i;
}

/* From about -3 to 3. */
static double pattern(const double p[3])
{
    return sin(0.35 * p[0] + sin(0.21 * p[1] + 0.13 * p[2])) +
           sin(0.41 * p[1] + sin(0.17 * p[2] + 0.23 * p[0]) + 1) +
           sin(0.37 * p[2] + sin(0.19 * p[0] - 0.11 * p[1]) + 2);
}

/* Where the fixed image's point lies in the moving image's first time point. */
static void deform(const struct row *row, const double p[3], double q[3])
{
    double bent[3];
    for (int k = 0; k < 3; k++)
        bent[k] =
            p[k] + (row->fixed.size[k] > 1) * 2 * sin(0.06 * p[(k + 1) % 3] + 0.04 * p[k] + k);
    q[0] = cos(row->twist) * bent[0] - sin(row->twist) * bent[1];
    q[1] = sin(row->twist) * bent[0] + cos(row->twist) * bent[1];
    q[2] = bent[2];
    for (int k = 0; k < 3 && row->twist != 0; k++) q[k] += twist_shift[k];
}

static double in_contrast(contrast kind, double value, int64_t i)
{
    if (kind == SPOILT && i % 499 == 0) return (double[]){NAN, 1e9, -INFINITY}[i % 3];
    return kind == INVERTED ? 900 - 70 * exp(value / 3) : value;
}

/* The moving image drifts along x, by a mm in each time point. */
static vp_image *render(const struct row *row, bool fixed)
{
    const vp_info info = info_of(fixed ? row->fixed : row->moving);
    vp_image *image = vp_image_new(&info);
    float *values = vp_image_map(image, NULL, VP_OVERWRITE, (ptrdiff_t[4]){0});
    ck_assert_ptr_nonnull(values);
    for (int64_t i = 0; i < info.size[0] * info.size[1] * info.size[2] * info.size[3]; i++) {
        double p[3], q[3];
        const int time = place_of(&info, i, p);
        deform(row, p, q);
        p[0] -= time;
        /* FOLDED gives the moving image's darkest and brightest values the same one in the fixed.
         */
        if (fixed)
            values[i] = (float)(row->contrast == FOLDED ? pow(pattern(q) + 0.5, 2) : pattern(q));
        else
            values[i] = (float)in_contrast(row->contrast, pattern(p), i);
    }
    vp_image_unmap(image);
    return image;
}

static char warnings[WARNINGS_BYTES];

static vp_context *on_device(const char *device)
{
    vp_context *context = vp_context_new();
    assert_ok(vp_context_set(context, "devices", device));
    return context;
}

static vp_pipeline *new_pipeline(vp_context *context)
{
    vp_pipeline *pipeline = vp_pipeline_new(context);
    warnings[0] = '\0';
    vp_pipeline_on_warning(pipeline, add_warning, warnings);
    return pipeline;
}

static vp_filter *register_row(vp_pipeline *pipeline, const struct row *row, const char *settings)
{
    FILE *file = fopen("twist.tfm", "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file,
            "Transform: Euler3DTransform_double_3_3\nFixedParameters: 0 0 0\nParameters: 0 0 %g %g "
            "%g %g\n",
            row->twist, twist_shift[0], twist_shift[1], twist_shift[2]);
    ck_assert_int_eq(fclose(file), 0);
    for (int fixed = 0; fixed < 2; fixed++) {
        vp_image *image = render(row, fixed);
        vp_set(vp_input(pipeline, image), "name", fixed ? "f" : "m");
        vp_image_release(image);
    }
    char text[256];
    snprintf(text, sizeof text, "@m ! demons fixed=@f %s %s", row->settings, settings);
    return vp_parse(pipeline, text);
}

/* Within 22 mm of the centre, where both images have pixels. */
static double mean_error(const struct row *row, vp_image *field)
{
    const vp_info *info = vp_image_info(field);
    const float *vectors = vp_image_map(field, NULL, VP_READ, (ptrdiff_t[4]){0});
    ck_assert_ptr_nonnull(vectors);
    double sum = 0, count = 0;
    for (int64_t i = 0; i < info->size[0] * info->size[1] * info->size[2] * info->size[3]; i++) {
        double p[3], q[3];
        const int time = place_of(info, i, p);
        if (hypot(hypot(p[0], p[1]), p[2]) > 22) continue;
        deform(row, p, q);
        q[0] += time;
        for (int k = 0; k < info->components; k++)
            p[k] += vectors[i * info->components + k] / per_mm(info->unit);
        sum += hypot(hypot(p[0] - q[0], p[1] - q[1]), p[2] - q[2]);
        count++;
    }
    vp_image_unmap(field);
    return sum / count;
}

START_TEST(recovers_the_deformation)
{
    const struct row *row = &rows[_i];
    vp_pipeline *pipeline = new_pipeline(NULL);
    vp_filter *demons = register_row(pipeline, row, "device=cpu");
    assert_ok(vp_update(demons));
    ck_assert_str_eq(warnings, "");
    const vp_info *info = vp_image_info(vp_output(demons));
    ck_assert_int_eq(info->components, row->fixed.size[2] == 1 ? 2 : 3);
    ck_assert_int_eq(info->size[3], info_of(row->moving).size[3]);
    ck_assert_double_lt(mean_error(row, vp_output(demons)), row->most_error);
    ck_assert_double_lt(vp_result_number(demons, "metric"),
                        vp_result_number(demons, "metric_before") / 5);
    ck_assert_double_eq(vp_result_number(demons, "converged"), 1);
    ck_assert_double_gt(vp_result_number(demons, "min_jacobian"), 0.3);
    vp_pipeline_free(pipeline);
}

START_TEST(an_inverted_contrast_needs_matching)
{
    vp_pipeline *pipeline = new_pipeline(NULL);
    vp_filter *demons = register_row(pipeline, &rows[6], "contrast=same device=cpu");
    assert_ok(vp_update(demons));
    ck_assert_double_gt(mean_error(&rows[6], vp_output(demons)), 1);
    vp_pipeline_free(pipeline);
}

/* A slice of the phantom, in which each tissue has the value that `formula` gives it. */
static void add_tissues(vp_pipeline *pipeline, const char *formula, const char *then)
{
    char text[512];
    snprintf(text, sizeof text, "@head ! expr '%s' b=@p ! gaussian 0.8px ! %s", formula, then);
    ck_assert_ptr_nonnull(vp_parse(pipeline, text));
}

#define T1 "b > 0.5 ? 200 : b > 0.25 ? 150 : b > 0.15 ? 110 : 40 * a"

static const struct {
    const char *moving;
    bool by_edges;
} contrasts[] = {
    {"300 - (" T1 ")", false},
    {"b > 0.5 ? 60 : b > 0.25 ? 140 : b > 0.15 ? 100 : 180 * a", true},
    {"(" T1 ") * (0.4 + x / 100)", true},
};

/* The deformation is judged by the tissues that it carries over. */
START_TEST(chooses_between_curve_and_edges)
{
    vp_pipeline *pipeline = new_pipeline(NULL);
    vp_parse(
        pipeline,
        "phantom 128,128 name=g ! expr 3*sin(y/15) name=u ! @g ! expr 3*cos(x/17) "
        "name=v ! @u ! compose with=@v name=truth ! phantom 112,112 ! pad before=8 after=8 name=p "
        "! threshold lower=0.5 ! fill_holes name=head");
    add_tissues(pipeline, T1, "copy name=clean ! resample field=@truth name=bent ! noise 3 name=f");
    add_tissues(pipeline, contrasts[_i].moving, "noise 3 seed=2 ! demons fixed=@f name=d");
    vp_filter *before = vp_parse(pipeline, "@clean ! compare with=@bent");
    vp_filter *after = vp_parse(pipeline, "@clean ! resample field=@d ! compare with=@bent");
    assert_ok(vp_update(before));
    assert_ok(vp_update(after));
    ck_assert_double_eq(vp_result_number(vp_find(pipeline, "d"), "edges"), contrasts[_i].by_edges);
    ck_assert_double_lt(vp_result_number(after, "rmse"), vp_result_number(before, "rmse") / 2);
    if (contrasts[_i].by_edges) {
        const double chosen = vp_result_number(after, "rmse");
        vp_set(vp_find(pipeline, "d"), "contrast", "curve");
        assert_ok(vp_update(after));
        ck_assert_double_gt(vp_result_number(after, "rmse"), 2 * chosen);
    }
    vp_pipeline_free(pipeline);
}

#define BOX "crop 9,12,7 size=43,35,25"
#define SHIFTED "resample transform=shift.tfm "

static const struct {
    const char *fixed, *moving, *settings;
    double shift; /* the right field along each axis, and that of shift.tfm */
    double most_error;
} views[] = {
    {BOX, "multiply value=-2", "", 0, 0.01},
    {SHIFTED "outside=-1", "copy", "initial=shift.tfm", 7.25, 0.01},
    {SHIFTED "! " BOX, "copy", "", 2, 0.4},
    {SHIFTED "! " BOX, BOX, "", 2, 0.4},
    {BOX, "expr x>30?nan:a", "", 0, 0.01},
};

/* Neither the images' borders nor what lies beyond them may pull, at any level. The phantom's
 * smooth shells give the fine levels little with which to put that right. */
START_TEST(fields_of_view_may_differ)
{
    const double shift = views[_i].shift;
    FILE *file = fopen("shift.tfm", "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file,
            "Transform: TranslationTransform_double_3_3\nFixedParameters:\nParameters: %g %g %g\n",
            shift, shift, shift);
    ck_assert_int_eq(fclose(file), 0);
    char text[512];
    snprintf(text, sizeof text,
             "phantom 61,53,37 spacing=1mm ! gaussian 1px name=all ! %s name=f "
             "! @all ! %s ! demons fixed=@f %s name=d ! statistics",
             views[_i].fixed, views[_i].moving, views[_i].settings);
    vp_context *context = on_device("cpu");
    vp_pipeline *pipeline = new_pipeline(context);
    vp_filter *vectors = vp_parse(pipeline, text), *demons = vp_find(pipeline, "d");
    assert_ok(vp_update(vectors));
    ck_assert_str_eq(warnings, "");
    ck_assert_double_eq_tol(vp_result_number(vectors, "min"), shift, views[_i].most_error);
    ck_assert_double_eq_tol(vp_result_number(vectors, "max"), shift, views[_i].most_error);
    ck_assert_double_le(vp_result_number(demons, "metric"),
                        vp_result_number(demons, "metric_before"));
    ck_assert_double_eq(vp_result_number(demons, "converged"), 1);
    vp_pipeline_free(pipeline);
    vp_context_free(context);
}

#define NOISE "constant 40,30 value=0 ! noise 1 "
#define HEAD "phantom 48,40 ! gaussian 1px "
#define MOVED "phantom 60,40 ! gaussian 1px "

static const struct {
    const char *steps;
    vp_status status;
    const char *message; /* in the error, or else in a warning; "" for no warning */
    bool still;          /* the field is 0 */
} diagnoses[] = {
    {HEAD "name=f ! demons fixed=@f", VP_OK, "", true},
    {HEAD "name=f ! multiply value=-3 ! demons fixed=@f", VP_OK, "", true},
    {HEAD "name=f ! " MOVED "! demons fixed=@f iterations=0", VP_OK, "", true},
    {HEAD "name=f ! multiply value=0 ! demons fixed=@f", VP_OK, "the input is constant", true},
    {"constant 9 value=2 name=f ! phantom 20 ! demons fixed=@f", VP_OK, "'fixed' is constant",
     true},
    {HEAD "name=f ! " MOVED "! demons fixed=@f iterations=1", VP_OK, "has not converged"},
    {HEAD "name=f ! " MOVED "! demons fixed=@f iterations=1 tolerance=0", VP_OK, ""},
    {NOISE "name=f ! " NOISE "seed=2 ! demons fixed=@f sigma=3px", VP_OK, "hardly match"},
    /* The coarse level follows the waves, which parts the noise. */
    {NOISE "name=n ! expr a+sin(x/5) name=f ! @n ! expr a+sin(x/5+1) "
           "! demons fixed=@f contrast=same iterations=20,0,0",
     VP_OK, "made the match worse", true},
    {HEAD "name=f ! crop 0,15 size=48,8 ! demons fixed=@f", VP_OK, "overlaps only 20%"},
    {HEAD "name=a ! crop 0,0 size=20,40 name=f ! @a ! crop 22,0 size=20,40 ! demons fixed=@f",
     VP_ERR_ARGUMENT, "do not overlap"},
    {HEAD "name=f ! expr a/0*0 ! demons fixed=@f", VP_ERR_ARGUMENT,
     "the input has no finite pixel"},
    {HEAD "name=f ! gradient ! demons fixed=@f", VP_ERR_ARGUMENT, "the input has 2 components"},
    {"constant 8,8,1,2 value=1 name=f ! " HEAD "! demons fixed=@f", VP_ERR_ARGUMENT,
     "one time point"},
    {HEAD "name=f ! demons fixed=@f iterations=5,5 levels=3", VP_ERR_ARGUMENT,
     "2 values, but levels=3"},
    {HEAD "name=f ! demons fixed=@f sigma=40px", VP_ERR_ARGUMENT, "over the limit of 32"},
    {HEAD "name=f ! demons fixed=@f initial=absent.tfm", VP_ERR_IO, "absent.tfm"},
    {"constant 1300 value=1 name=f ! demons fixed=@f", VP_ERR_UNSUPPORTED, "under 2^31 pixels"},
    {HEAD "! jacobian", VP_ERR_ARGUMENT, "has 1 component, but a field has 3"},
};

START_TEST(says_what_is_wrong)
{
    vp_context *context = on_device("cpu");
    vp_pipeline *pipeline = new_pipeline(context);
    vp_filter *statistics = vp_statistics(vp_parse(pipeline, diagnoses[_i].steps));
    const vp_status status = vp_update(statistics);
    ck_assert_msg(status == diagnoses[_i].status, "%d: %s", status, vp_pipeline_error(pipeline));
    const char *said = status == VP_OK ? warnings : vp_pipeline_error(pipeline);
    assert_contains(said, diagnoses[_i].message);
    if (!*diagnoses[_i].message) ck_assert_str_eq(said, "");
    if (diagnoses[_i].still) {
        ck_assert_double_eq_tol(vp_result_number(statistics, "min"), 0, 1e-3);
        ck_assert_double_eq_tol(vp_result_number(statistics, "max"), 0, 1e-3);
    }
    vp_pipeline_free(pipeline);
    vp_context_free(context);
}

/* Unsmoothed, the field between two noises folds unless something prevents it. */
START_TEST(only_classic_folds)
{
    vp_context *context = on_device("cpu");
    vp_pipeline *pipeline = new_pipeline(context);
    vp_filter *demons =
        vp_parse(pipeline, NOISE "name=f ! " NOISE
                                 "seed=2 ! demons fixed=@f sigma=0 update_sigma=0 iterations=20");
    vp_set(demons, "method", _i ? "classic" : "diffeomorphic");
    vp_filter *statistics = vp_statistics(vp_jacobian(demons));
    assert_ok(vp_update(statistics));
    const double least = vp_result_number(statistics, "min");
    ck_assert_double_eq_tol(vp_result_number(demons, "min_jacobian"), least, 1e-4);
    ck_assert_int_eq(least <= 0, _i);
    ck_assert_int_eq(strstr(warnings, "the field folds") != NULL, _i);
    vp_pipeline_free(pipeline);
    vp_context_free(context);
}

START_TEST(starts_from_an_earlier_register)
{
    const struct row row = {
        {{64, 64, 1}, {1, 1, 1}}, {{96, 96, 1}, {1, 1, 1}, 0.3}, INVERTED, 0.3, ""};
    vp_pipeline *pipeline = new_pipeline(NULL);
    register_row(pipeline, &row, "");
    vp_filter *linked =
        vp_parse(pipeline, "@m ! register fixed=@f initial=twist.tfm save=found.tfm name=r "
                           "! @m ! demons fixed=@f initial=@r name=linked keep=true");
    assert_ok(vp_update(linked));
    ck_assert_double_lt(mean_error(&row, vp_output(linked)), 0.1);
    vp_filter *compare =
        vp_parse(pipeline, "@m ! demons fixed=@f initial=found.tfm ! compare with=@linked");
    assert_ok(vp_update(compare));
    ck_assert_double_eq(vp_result_number(compare, "differing"), 0);
    vp_pipeline_free(pipeline);
}

/* That the field needs a third component shows only once the transform has been found. */
START_TEST(follows_register_out_of_the_plane)
{
    vp_pipeline *pipeline = new_pipeline(NULL);
    vp_filter *vectors =
        vp_parse(pipeline, "phantom 48,40,40 name=p ! crop 0,0,18 size=48,40,1 name=f "
                           "! @p ! crop 0,0,21 size=48,40,1 name=m ! register fixed=@f name=r "
                           "! @m ! demons fixed=@f initial=@r ! statistics");
    assert_ok(vp_update(vectors));
    ck_assert_double_eq(vp_result_number(vectors, "count"), 3 * 48 * 40);
    ck_assert_double_eq_tol(vp_result_number(vectors, "max"), 3, 1e-4);
    vp_pipeline_free(pipeline);
}

/* Both images go up once and the field comes down once, however many iterations there are. In
 * between, only tallies come back, whose size does not depend on the images'. */
START_TEST(stays_on_the_device_and_repeats_exactly)
{
    const struct row *row = &rows[ROWS(rows) - 1];
    vp_context *context = on_device("opencl");
    vp_pipeline *pipeline = new_pipeline(context), *native = new_pipeline(NULL);
    vp_filter *demons = register_row(pipeline, row, "iterations=7 tolerance=0");
    assert_ok(vp_update(demons));
    ck_assert_int_eq(vp_context_counter(context, "uploads"), 2);
    ck_assert_int_eq(vp_context_counter(context, "downloads"), 0);
    ck_assert_int_lt(vp_context_counter(context, "reduction_bytes"), 500000);
    const void *bits = vp_image_map(vp_output(demons), NULL, VP_READ, (ptrdiff_t[4]){0});
    const int *size = row->fixed.size, bytes = size[0] * size[1] * size[2] * 12;
    ck_assert_int_eq(vp_context_counter(context, "downloads"), 1);
    ck_assert_int_eq(vp_context_counter(context, "download_bytes"), bytes);

    vp_filter *again = register_row(native, row, "iterations=7 tolerance=0 device=cpu");
    assert_ok(vp_update(again));
    ck_assert_mem_eq(vp_image_map(vp_output(again), NULL, VP_READ, (ptrdiff_t[4]){0}), bits,
                     (size_t)bytes);
    ck_assert_double_eq(vp_result_number(again, "metric"), vp_result_number(demons, "metric"));
    vp_image_unmap(vp_output(again));
    vp_image_unmap(vp_output(demons));
    vp_pipeline_free(native);
    vp_pipeline_free(pipeline);
    vp_context_free(context);
}

static void cancel_midway(void *user, const vp_filter *running, double fraction)
{
    (void)fraction;
    if (strcmp(vp_filter_kind(running), "demons") == 0) vp_pipeline_cancel(user);
}

START_TEST(can_be_cancelled)
{
    vp_pipeline *pipeline = new_pipeline(NULL);
    vp_pipeline_on_progress(pipeline, cancel_midway, pipeline);
    ck_assert_int_eq(
        vp_update(register_row(pipeline, &rows[0], "iterations=1000000 tolerance=0 device=cpu")),
        VP_ERR_CANCELLED);
    vp_pipeline_free(pipeline);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, recovers_the_deformation, 0, ROWS(rows));
    tcase_add_test(tests, an_inverted_contrast_needs_matching);
    tcase_add_loop_test(tests, fields_of_view_may_differ, 0, ROWS(views));
    tcase_add_loop_test(tests, says_what_is_wrong, 0, ROWS(diagnoses));
    tcase_add_loop_test(tests, only_classic_folds, 0, 2);
    tcase_add_loop_test(tests, chooses_between_curve_and_edges, 0, ROWS(contrasts));
    tcase_add_test(tests, starts_from_an_earlier_register);
    tcase_add_test(tests, follows_register_out_of_the_plane);
    if (opencl_is_expected()) tcase_add_test(tests, stays_on_the_device_and_repeats_exactly);
    tcase_add_test(tests, can_be_cancelled);
}
