/* osem on the CPU, against the textbook's formulas in double and against known activities. */
#include "Testing/Emission/events.h"

#include <stdlib.h>

enum { X = 7, Y = 6, Z = 5, VOXELS = X * Y * Z, MOST_EVENTS = 2500 };
static const char SMALL_SCAN[] =
    "phantom 14,12,10 spacing=3 ! simulate_events a.events decays=4000 radius=50 length=60";

/* The system matrix: how many mm of each event's line lie in each voxel. */
static double lengths[MOST_EVENTS][VOXELS], sensitivity[VOXELS];
static int count;

static double length_within(const vp_info *grid, const event *line, int voxel)
{
    const int index[3] = {voxel % X, voxel / X % Y, voxel / X / Y};
    double mm = grid->unit == VP_UNIT_CM ? 10 : 1, enter = 0, leave = 1, square = 0;
    for (int axis = 0; axis < 3; axis++) {
        double a = -index[axis], b = -index[axis];
        for (int i = 0; i < 3; i++) {
            double weight = grid->direction[3 * i + axis] / grid->spacing[axis];
            a += weight * (line->a[i] / mm - grid->origin[i]);
            b += weight * (line->b[i] / mm - grid->origin[i]);
        }
        if (a == b && (a < -0.5 || a >= 0.5)) return 0;
        if (a != b) {
            enter = fmax(enter, fmin((-0.5 - a) / (b - a), (0.5 - a) / (b - a)));
            leave = fmin(leave, fmax((-0.5 - a) / (b - a), (0.5 - a) / (b - a)));
        }
        square += pow(line->b[axis] - line->a[axis], 2);
    }
    return fmax(0, leave - enter) * sqrt(square);
}

/* Fills in the matrix, and adds a step named s with an uneven sensitivity, of which three voxels
 * are unusable. */
static void model(const vp_info *grid)
{
    header head;
    event *events = read_events("a.events", &head, 0);
    count = (int)head.count;
    ck_assert_int_le(count, MOST_EVENTS);
    vp_image *image = vp_image_new(grid);
    for (int v = 0; v < VOXELS; v++) {
        for (int e = 0; e < count; e++) lengths[e][v] = length_within(grid, &events[e], v);
        double value = v == 100 ? NAN : v == 101 ? -1 : v == 108 ? INFINITY : (8 + v % 5) / 32.0;
        assert_ok(vp_image_set_pixel(image, v % X, v / X % Y, v / X / Y, 0, 0, value));
        sensitivity[v] = value > 0 && isfinite(value) ? value : 0;
    }
    assert_ok(vp_set(vp_input(pipeline, image), "name", "s"));
    vp_image_release(image);
    free(events);
}

static double projection(int e, const double *image)
{
    double sum = 0;
    for (int v = 0; v < VOXELS; v++) sum += lengths[e][v] * image[v];
    return sum;
}

static void naive_osem(int subsets, int iterations, double *image)
{
    for (int v = 0; v < VOXELS; v++) image[v] = sensitivity[v] > 0;
    for (int done = 0; done < subsets * iterations; done++) {
        double errors[VOXELS] = {0};
        int subset = done % subsets;
        for (int e = count * subset / subsets; e < count * (subset + 1) / subsets; e++) {
            double expected = projection(e, image);
            for (int v = 0; v < VOXELS && expected > 0; v++) errors[v] += lengths[e][v] / expected;
        }
        for (int v = 0; v < VOXELS; v++)
            image[v] = sensitivity[v] > 0 ? image[v] * errors[v] * subsets / sensitivity[v] : 0;
    }
}

static double naive_likelihood(const float *result, int *used)
{
    double image[VOXELS], sum = 0;
    for (int v = 0; v < VOXELS; v++) sum -= sensitivity[v] * (image[v] = result[v]);
    *used = 0;
    for (int e = 0; e < count; e++) {
        double expected = projection(e, image);
        *used += expected > 0;
        sum += expected > 0 ? log(expected) : 0;
    }
    return sum;
}

static void assert_naive(vp_filter *osem, int subsets, int iterations)
{
    double expected[VOXELS], peak = 0;
    naive_osem(subsets, iterations, expected);
    for (int v = 0; v < VOXELS; v++) peak = fmax(peak, expected[v]);
    const float *got = floats_of(osem);
    for (int v = 0; v < VOXELS; v++) ck_assert_double_eq_tol(got[v], expected[v], 2e-5 * peak);
    ck_assert(got[100] == 0 && got[101] == 0 && got[108] == 0);
}

static const vp_info grids[] = {
    {sizeof(vp_info),
     VP_F32,
     1,
     {X, Y, Z, 1},
     {8, 8, 8, 1},
     {-24, -20, -16},
     {1, 0, 0, 0, 1, 0, 0, 0, 1}},
    /* Turned, mirrored, off centre, and too small for some of the events. */
    {sizeof(vp_info),
     VP_F64,
     1,
     {X, Y, Z, 1},
     {0.5, 0.7, 0.6, 1},
     {-1.9, 0.6, 1.1},
     {0.6, 0.8, 0, -0.8, 0.6, 0, 0, 0, -1},
     VP_UNIT_CM},
};

START_TEST(it_follows_the_formula)
{
    run(SMALL_SCAN);
    model(&grids[_i]);
    vp_filter *osem = run("osem a.events sensitivity=@s subsets=3 iterations=2");
    assert_naive(osem, 3, 2);
    const vp_info *info = vp_image_info(vp_output(osem));
    ck_assert(info->type == VP_F32 && info->unit == grids[_i].unit);
    ck_assert_mem_eq(info->origin, grids[_i].origin, sizeof info->origin);
}
END_TEST

START_TEST(lines_along_axes_and_through_corners_are_traced)
{
    static const event events[] = {{{-50, 1, 1}, {50, 1, 1}},       {{3, 50, -7}, {3, -50, -7}},
                                   {{5, 5, -50}, {5, 5, 50}},       {{-50, 0, 4}, {50, 0, 4}},
                                   {{-28, -24, -20}, {12, 16, 20}}, {{28, 24, 20}, {-28, -24, -20}},
                                   {{-28, -50, 0}, {-28, 50, 0}},   {{1, 1, 1}, {2, 2, 3}},
                                   {{-9, 3, 1}, {90, -30, 7}}};
    write_events("a.events", (header){"VPEVENTS", 1, ROWS(events)}, events, ROWS(events));
    model(&grids[0]);
    assert_naive(run("osem a.events sensitivity=@s subsets=1 iterations=1"), 1, 1);
}
END_TEST

START_TEST(the_likelihood_rises_and_is_published)
{
    run(SMALL_SCAN);
    model(&grids[0]);
    double before = -INFINITY;
    for (int iterations = 1; iterations <= 6; iterations++) {
        vp_filter *osem =
            run("osem a.events sensitivity=@s subsets=%d iterations=%d", 1 + _i, iterations);
        int used;
        double likelihood = naive_likelihood(floats_of(osem), &used);
        ck_assert_double_gt(likelihood, before);
        ck_assert_double_eq_tol(vp_result_number(osem, "log_likelihood"), likelihood, 0.01);
        ck_assert_double_eq(vp_result_number(osem, "used_events"), used);
        before = likelihood;
    }
}
END_TEST

START_TEST(useless_events_change_nothing)
{
    run(SMALL_SCAN);
    vp_filter *clean = run("osem a.events spacing=8 subsets=1");
    add_useless_events("a.events");
    vp_filter *dirty = run("osem a.events spacing=8 subsets=1");
    ck_assert_mem_eq(floats_of(clean), floats_of(dirty), 4 * (size_t)voxels_of(clean));
    ck_assert_double_eq(vp_result_number(dirty, "events"),
                        vp_result_number(clean, "events") + USELESS);
    ck_assert_double_eq(vp_result_number(dirty, "used_events"), vp_result_number(clean, "events"));
}
END_TEST

/* The share of lines through a voxel that end on the wall twice, by trying many. */
static double naive_sensitivity(const double centre[3], double height, double radius, double end)
{
    enum { HEIGHTS = 20, AZIMUTHS = 60, RISES = 400 };
    int detected = 0;
    for (int k = 0; k < AZIMUTHS; k++) {
        double azimuth = 2 * M_PI * (k + 0.5) / AZIMUTHS;
        double b = centre[0] * cos(azimuth) + centre[1] * sin(azimuth);
        double root = sqrt(b * b + radius * radius - centre[0] * centre[0] - centre[1] * centre[1]);
        for (int i = 0; i < HEIGHTS * RISES; i++) {
            double z = centre[2] + height * ((i % HEIGHTS + 0.5) / HEIGHTS - 0.5);
            double rise = (i + 0.5) / (HEIGHTS * RISES), slope = rise / sqrt(1 - rise * rise);
            detected += fabs(z + (root - b) * slope) < end && fabs(z - (root + b) * slope) < end;
        }
    }
    return (double)detected / (HEIGHTS * AZIMUTHS * RISES);
}

/* One update divides by the sensitivity, and otherwise does not depend on it. The outer slices
 * reach beyond the scanner. */
START_TEST(the_scanners_sensitivity_is_its_chance_of_detection)
{
    run("phantom 8 spacing=10 ! simulate_events a.events decays=40000 radius=50 length=60");
    vp_filter *own = run("osem a.events size=5 spacing=14 subsets=1 iterations=1 name=own");
    run("@own ! threshold lower=-1 name=ones");
    vp_filter *plain = run("osem a.events sensitivity=@ones subsets=1 iterations=1");
    static const int voxels[][3] = {{2, 2, 2}, {0, 0, 2}, {4, 1, 3}, {2, 3, 0}, {4, 4, 4}};
    for (int i = 0; i < ROWS(voxels); i++) {
        const int *at = voxels[i];
        const double centre[3] = {14 * at[0] - 28, 14 * at[1] - 28, 14 * at[2] - 28};
        double got = pixel(vp_output(plain), at[0], at[1], at[2]) /
                     pixel(vp_output(own), at[0], at[1], at[2]);
        ck_assert_double_eq_tol(got / naive_sensitivity(centre, 14, 50, 30), 1, 0.005);
    }
}
END_TEST

/* Cubes of three voxels in a warm cylinder, placed so that no mirroring maps one on another. */
static const struct {
    int centre[3];
    double activity;
} spots[] = {{{7, 10, 4}, 4}, {{15, 7, 9}, 8}, {{12, 16, 11}, 16}};

static double activity_at(int x, int y, int z)
{
    for (int i = 0; i < ROWS(spots); i++)
        if (abs(x - spots[i].centre[0]) <= 1 && abs(y - spots[i].centre[1]) <= 1 &&
            abs(z - spots[i].centre[2]) <= 1)
            return spots[i].activity;
    return hypot(x - 11.5, y - 11.5) < 8;
}

START_TEST(hot_spots_come_back_in_place_and_in_decays)
{
    enum { DECAYS = 600000 };
    vp_info info = vp_info_make(VP_U8, 24, 24, 16);
    for (int axis = 0; axis < 3; axis++) {
        info.spacing[axis] = 4;
        info.origin[axis] = 2 - 2 * (double)info.size[axis];
    }
    vp_image *truth = vp_image_new(&info);
    uint8_t *values = vp_image_map(truth, NULL, VP_OVERWRITE, NULL);
    double total = 0;
    for (int i = 0; i < 24 * 24 * 16; i++)
        total += values[i] = (uint8_t)activity_at(i % 24, i / 24 % 24, i / 24 / 24);
    assert_ok(vp_image_unmap(truth));
    vp_filter *scan = vp_simulate_events(vp_input(pipeline, truth), "a.events", DECAYS);
    vp_image_release(truth);
    vp_set_number(scan, "radius", 60);
    vp_set_number(scan, "length", 80);
    assert_ok(vp_update(scan));

    vp_filter *osem = run("osem a.events size=24,24,16 spacing=4 subsets=5 iterations=6");
    vp_image *result = vp_output(osem);
    ck_assert_mem_eq(vp_image_info(result)->origin, info.origin, sizeof info.origin);
    for (int i = 0; i < ROWS(spots); i++) {
        const int *centre = spots[i].centre;
        double sum = 0, expected = 0, moments[3] = {0};
        for (int k = 0; k < 125; k++) {
            const int offset[3] = {k % 5 - 2, k / 5 % 5 - 2, k / 25 - 2};
            int x = centre[0] + offset[0], y = centre[1] + offset[1], z = centre[2] + offset[2];
            double got = pixel(result, x, y, z) * total / DECAYS;
            for (int axis = 0; axis < 3; axis++)
                moments[axis] += (got - activity_at(x, y, z)) * offset[axis];
            sum += k % 5 % 4 && k / 5 % 5 % 4 && k / 25 % 4 ? got : 0;
            expected += activity_at(x, y, z);
        }
        ck_assert_double_eq_tol(sum / 27 / spots[i].activity, 1, 0.06);
        for (int axis = 0; axis < 3; axis++)
            ck_assert_double_lt(fabs(moments[axis] / expected), 0.1);
    }
    for (int z = 0; z < 16; z++) {
        double got = 0, expected = 0;
        for (int i = 0; i < 24 * 24; i++) {
            got += pixel(result, i % 24, i / 24, z) * total / DECAYS;
            expected += activity_at(i % 24, i / 24, z);
        }
        ck_assert_double_eq_tol(got / expected, 1, 0.1);
    }
    ck_assert_double_eq(pixel(result, 0, 0, 8), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, it_follows_the_formula, 0, ROWS(grids));
    tcase_add_test(tests, lines_along_axes_and_through_corners_are_traced);
    tcase_add_loop_test(tests, the_likelihood_rises_and_is_published, 0, 2);
    tcase_add_test(tests, useless_events_change_nothing);
    tcase_add_test(tests, the_scanners_sensitivity_is_its_chance_of_detection);
    tcase_add_test(tests, hot_spots_come_back_in_place_and_in_decays);
}
