/* Images of just over 2^N pixels, against formulas: at both ends, and wherever an offset in pixels
 * or bytes passes a power of two.
 *
 *   VOXPIPE_TEST_HUGE=33 VOXPIPE_DEVICES=gpu test_huge
 *
 * That takes about 9 bytes of memory a pixel. Without the variable, N is 20 and the device the CPU,
 * which only keeps the suite in working order. */
#include "Testing/support.h"

#include <stdio.h>
#include <stdlib.h>

enum { SMALL_POWER = 20, CELL = 61, CUBE = 3, PERIOD = 251, SOD = 6000 };

static int power = SMALL_POWER;
static int64_t size[3];

/* Neither pattern repeats after a power of two. */
#define RAMP "expr '(x + 3 * y + 7 * z) % 251' type=u8"
#define CUBES "expr 'x % 61 < 3 && y % 61 < 3 && z % 61 < 3' type=u8"
#define COLUMNS "expr 'x % 61 < 3 && y % 61 < 3' type=u8"
#define POROUS "expr 'x % 61 + y % 61 + z % 61 > 0' type=u8"

static int64_t within(int64_t index, int axis)
{
    return index < 0 ? 0 : index < size[axis] ? index : size[axis] - 1;
}

static double ramp(int64_t x, int64_t y, int64_t z)
{
    return (double)((within(x, 0) + 3 * within(y, 1) + 7 * within(z, 2)) % PERIOD);
}

static double ramp_and_two(int64_t x, int64_t y, int64_t z)
{
    return ramp(x, y, z) + 2;
}

static double slope(int64_t x, int64_t y, int64_t z)
{
    return hypot(
               hypot(ramp(x + 1, y, z) - ramp(x - 1, y, z), ramp(x, y + 1, z) - ramp(x, y - 1, z)),
               ramp(x, y, z + 1) - ramp(x, y, z - 1)) /
           2;
}

static void gather(int64_t x, int64_t y, int64_t z, double box[27])
{
    for (int i = 0; i < 27; i++) box[i] = ramp(x + i % 3 - 1, y + i / 3 % 3 - 1, z + i / 9 - 1);
}

static double box_mean(int64_t x, int64_t y, int64_t z)
{
    double box[27], sum = 0;
    gather(x, y, z, box);
    for (int i = 0; i < 27; i++) sum += box[i];
    return sum / 27;
}

static int by_value(const void *a, const void *b)
{
    return (int)(*(const double *)a - *(const double *)b);
}

static double box_median(int64_t x, int64_t y, int64_t z)
{
    double box[27];
    gather(x, y, z, box);
    qsort(box, 27, sizeof *box, by_value);
    return box[13];
}

static double flipped(int64_t x, int64_t y, int64_t z)
{
    return ramp(x, y, size[2] - 1 - z);
}

static double shifted(int64_t x, int64_t y, int64_t z)
{
    return z == size[2] - 1 ? 0 : ramp(x, y, z + 1);
}

/* Columns as long as the volume is deep. */
static double column_number(int64_t x, int64_t y, int64_t z)
{
    (void)z;
    if (x % CELL >= CUBE || y % CELL >= CUBE) return 0;
    const int64_t number = 1 + x / CELL + (size[0] + CELL - 1) / CELL * (y / CELL);
    return (double)number;
}

static int64_t cells(int axis)
{
    return (size[axis] + CELL - 1) / CELL;
}

static double cube_number(int64_t x, int64_t y, int64_t z)
{
    if (x % CELL >= CUBE || y % CELL >= CUBE || z % CELL >= CUBE) return 0;
    const int64_t number = 1 + x / CELL + cells(0) * (y / CELL + cells(1) * (z / CELL));
    return (double)number;
}

static double to_a_pore(int64_t index, int axis)
{
    const int64_t back = index % CELL, on = CELL - back;
    return (double)(on < back && index + on < size[axis] ? on : back);
}

static double pore_distance(int64_t x, int64_t y, int64_t z)
{
    return hypot(hypot(to_a_pore(x, 0), to_a_pore(y, 1)), to_a_pore(z, 2));
}

/* The views at 0 and 90 degrees; the detector is two pixels wider than the volume is deep. */
static double smeared(int64_t x, int64_t y, int64_t z)
{
    return (double)((x + 3 * z) % PERIOD + (y + 1 + 3 * z + 7) % PERIOD);
}

/* A plane of values on a detector of twice the volume's sides, from a source at -y and then +x. */
static double smeared_by_a_cone(int64_t x, int64_t y, int64_t z)
{
    const int64_t index[3] = {x, y, z};
    double at[3], sum = 0;
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (double)index[axis] - (double)(size[axis] - 1) / 2;
    for (int view = 0; view < 2; view++) {
        const double scale = SOD / (SOD + (view ? -at[0] : at[1]));
        const double column = scale * at[view] + (double)size[0] - 0.5,
                     row = scale * at[2] + (double)size[2] - 0.5;
        sum += scale * scale * (column + 3 * row + 7 * view);
    }
    return sum;
}

static const struct {
    const char *steps;
    double (*expected)(int64_t x, int64_t y, int64_t z);
    double tolerance;
} cases[] = {
    {RAMP " keep=true ! add 2 type=u8", ramp_and_two, 0},
    {RAMP " ! gradient_magnitude type=u8", slope, 0.501},
    {RAMP " ! mean 1 type=u8", box_mean, 0.501},
    {RAMP " ! median 1", box_median, 0},
    {RAMP " ! flip z", flipped, 0},
    {RAMP " ! resample transform=shift.tfm type=u8", shifted, 0},
    {CUBES " ! label", cube_number, 0},
    {COLUMNS " ! label", column_number, 0},
    {POROUS " ! distance", pore_distance, 1e-4},
    {RAMP " ! backproject", smeared, 0.3},
    {RAMP " ! backproject precision=half", smeared, 0.6},
    {"expr 'x + 3 * y + 7 * z' type=f32 ! backproject geometry=cone arc=180 sod=6000 sdd=12000 "
     "pixel=2",
     smeared_by_a_cone, 0.3},
};

static vp_filter *compute(const int64_t source[3], const char *steps)
{
    char text[512];
    snprintf(text, sizeof text, "constant %lld,%lld,%lld type=u8 ! %s", (long long)source[0],
             (long long)source[1], (long long)source[2], steps);
    vp_context *context = vp_context_new();
    if (power == SMALL_POWER) assert_ok(vp_context_set(context, "devices", "cpu"));
    vp_pipeline *pipeline = vp_pipeline_new(context);
    vp_context_free(context);
    vp_filter *last = vp_parse(pipeline, text);
    if (strstr(steps, "backproject"))
        vp_set_numbers(last, "size", (double[]){(double)size[0], (double)size[1], (double)size[2]},
                       3);
    assert_ok(vp_update(last));
    printf("%s: on %s, in %lld pieces\n", text, vp_filter_devices(last),
           (long long)vp_filter_counter(last, "tiles"));
    fflush(stdout);
    return last;
}

static void check_rows(vp_image *image, int which, int64_t first, int64_t count)
{
    for (int64_t row = first; row < first + count && row < size[1] * size[2]; row++) {
        const int64_t y = row % size[1], z = row / size[1];
        const vp_region line = {{0, y, z}, {size[0], 1, 1, 1}};
        ck_assert(vp_image_map(image, &line, VP_READ, NULL)); /* one download for all of it */
        assert_ok(vp_image_unmap(image));
        for (int64_t x = 0; x < size[0]; x++) {
            double value = NAN;
            const double expected = cases[which].expected(x, y, z);
            vp_image_get_pixel(image, x, y, z, 0, 0, &value);
            if (!(fabs(value - expected) <= cases[which].tolerance))
                ck_abort_msg("%s: pixel %lld,%lld,%lld is %g, not %g", cases[which].steps,
                             (long long)x, (long long)y, (long long)z, value, expected);
        }
    }
}

START_TEST(the_pixels_are_right)
{
    save_text("shift.tfm",
              "#Insight Transform File V1.0\nTransform: TranslationTransform_double_3_3\n"
              "Parameters: 0 0 1\nFixedParameters:\n");
    const int64_t widening = cases[_i].expected == smeared_by_a_cone ? 2 : 1;
    const int64_t views[3] = {widening * size[0], widening * size[2], 2};
    vp_filter *last =
        compute(strstr(cases[_i].steps, "backproject") ? views : size, cases[_i].steps);
    vp_image *image = vp_output(last);
    check_rows(image, _i, 0, CELL);
    for (int bit = power - 4; bit <= power; bit++)
        check_rows(image, _i, ((int64_t)1 << bit) / size[0] - 1, 3);
    check_rows(image, _i, size[1] * size[2] - CELL, CELL);
    vp_pipeline_free(vp_filter_pipeline(last));
}
END_TEST

/* Only the last pixel is 255. */
START_TEST(every_pixel_is_counted_once)
{
    char steps[256];
    snprintf(steps, sizeof steps,
             "expr 'x + y + z == %lld ? 255 : z %% 251' type=u8 keep=true ! statistics",
             (long long)(size[0] + size[1] + size[2] - 3));
    vp_filter *last = compute(size, steps);
    int64_t sum = 255 - (size[2] - 1) % PERIOD;
    for (int64_t z = 0; z < size[2]; z++) sum += z % PERIOD * size[0] * size[1];
    ck_assert_double_eq(vp_result_number(last, "count"), (double)(size[0] * size[1] * size[2]));
    ck_assert_double_eq(vp_result_number(last, "sum"), (double)sum);
    ck_assert_double_eq(vp_result_number(last, "max"), 255);
    vp_pipeline_free(vp_filter_pipeline(last));
}
END_TEST

void add_tests(TCase *tests)
{
    const char *asked = getenv("VOXPIPE_TEST_HUGE"), *only = getenv("VOXPIPE_TEST_FILTER");
    if (asked) power = (int)strtol(asked, NULL, 10);
    if (power < SMALL_POWER || power > 40) skip_suite("VOXPIPE_TEST_HUGE takes 20 to 40");
    size[0] = power > 24 ? 2053 : 131;
    size[1] = size[0] - 2;
    /* The last slice lies wholly past 2^N, and cuts through cubes. */
    size[2] = (((int64_t)1 << power) / (size[0] * size[1]) / CELL + 1) * CELL + 2;
    for (int i = 0; i < ROWS(cases); i++)
        if (!only || strstr(cases[i].steps, only))
            tcase_add_loop_test(tests, the_pixels_are_right, i, i + 1);
    if (!only || strcmp(only, "statistics") == 0)
        tcase_add_test(tests, every_pixel_is_counted_once);
}
