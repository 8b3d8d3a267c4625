/* Filtered backprojection against exact projections, which are worked out here from the conventions
 * alone. Lengths are in voxels unless they say mm. */
#include "Testing/Core/fixture.h"

#include <stdio.h>
#include <voxpipe/test.h>

enum { WIDE = 64, HIGH = 5, ROWS_SEEN = 16, BLOCK = 8 };
static const double DEGREE = M_PI / 180, SOD = 240, SDD = 720;

/* A body, and a bead in it that no mirror or quarter turn leaves in place. */
static const struct ball {
    double at[3], radius, per_mm;
} balls[] = {{{2, -1, 0}, 27, 0.02}, {{14.5, 8.5, 1}, 3.5, 0.03}};

typedef enum order { EVEN, UNEVEN, SHUFFLED, LAST_REPEATED, VIEWS_DROPPED } order;

typedef struct scan {
    bool is_cone;
    double arc;
    int views;
    order angles;
    double voxel_mm;                  /* 0 is 1 */
    int columns;                      /* 0 is enough */
    double off, row_off, tilt, slant; /* the axis from the middle; degrees about y, and about z */
    bool as_vectors, flipped;         /* the columns run the other way */
    const char *more;
} scan;

static double angle_of(const scan *own, int view)
{
    const double n = own->views;
    switch (own->angles) {
    case UNEVEN: return own->arc * (view / n + 0.04 * sin(4 * M_PI * view / n)) + 17;
    case SHUFFLED: return own->arc * (view * 37 % own->views) / n - 400;
    case LAST_REPEATED: return own->arc * view / (n - 1);
    case VIEWS_DROPPED: return own->arc * (view + (view > 20 ? 6 : 0)) / (n + 6);
    default: return own->arc * view / n;
    }
}

static void turn(double vector[3], int from, int towards, double degrees)
{
    const double a = vector[from], b = vector[towards];
    vector[from] = a * cos(degrees * DEGREE) - b * sin(degrees * DEGREE);
    vector[towards] = a * sin(degrees * DEGREE) + b * cos(degrees * DEGREE);
}

/* The source or the direction, the detector's middle, and its steps. */
static void place_view(const scan *own, int view, double at[4][3])
{
    const double pitch = own->is_cone ? SDD / SOD : 1;
    const double start[4][3] = {{0, own->is_cone ? -SOD : 1, 0},
                                {0, SDD - SOD, 0},
                                {own->flipped ? -pitch : pitch},
                                {0, 0, pitch}};
    memcpy(at, start, sizeof start);
    for (int k = 2; k < 4; k++) {
        turn(at[k], 0, 2, own->tilt);
        turn(at[k], 0, 1, own->slant);
        for (int i = 0; i < 3; i++) at[1][i] -= (k == 2 ? own->off : own->row_off) * at[k][i];
    }
    for (int k = 0; k < 4; k++) turn(at[k], 0, 1, angle_of(own, view));
}

static double integral(const double through[3], const double along[3])
{
    double sum = 0;
    for (int b = 0; b < ROWS(balls); b++) {
        double far = 0, ahead = 0, length = 0;
        for (int i = 0; i < 3; i++) {
            far += pow(balls[b].at[i] - through[i], 2);
            ahead += (balls[b].at[i] - through[i]) * along[i];
            length += along[i] * along[i];
        }
        sum += balls[b].per_mm * 2 *
               sqrt(fmax(0, pow(balls[b].radius, 2) - far + ahead * ahead / length));
    }
    return sum;
}

static double voxel_mm(const scan *own)
{
    return own->voxel_mm ? own->voxel_mm : 1;
}

static int columns_of(const scan *own)
{
    return own->columns ? own->columns : WIDE + 6;
}

/* A pixel is the mean of four rays across its width, as a detector's is. */
static vp_image *project(const scan *own)
{
    const int columns = columns_of(own);
    const vp_info info = vp_info_make(VP_F32, columns, ROWS_SEEN, own->views);
    vp_image *image = vp_image_new(&info);
    float *sample = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    for (int view = 0; view < own->views; view++) {
        double at[4][3];
        place_view(own, view, at);
        for (int p = 0; p < columns * ROWS_SEEN; p++) {
            const int column = p % columns, row = p / columns;
            double sum = 0, through[3], along[3];
            for (int ray = 0; ray < 4; ray++) {
                const double u = column - (columns - 1) / 2.0 + (ray - 1.5) / 4,
                             v = row - (ROWS_SEEN - 1) / 2.0;
                for (int i = 0; i < 3; i++) {
                    through[i] = at[1][i] + u * at[2][i] + v * at[3][i];
                    along[i] = own->is_cone ? through[i] - at[0][i] : at[0][i];
                }
                sum += integral(through, along);
            }
            *sample++ = (float)(sum / 4 * voxel_mm(own));
        }
    }
    assert_ok(vp_image_unmap(image));
    return image;
}

static void describe(const scan *own, vp_filter *filter)
{
    const double mm = voxel_mm(own);
    FILE *file = fopen("scan.txt", "w");
    for (int view = 0; view < own->views; view++) {
        double at[4][3];
        place_view(own, view, at);
        for (int i = 0; i < 12 && own->as_vectors; i++)
            fprintf(file, "%.9g ", at[i / 3][i % 3] * mm);
        if (!own->as_vectors) fprintf(file, "%.6f", angle_of(own, view));
        fputc('\n', file);
    }
    fclose(file);
    vp_set(filter, "geometry", own->is_cone ? "cone" : "parallel");
    if (own->as_vectors || own->angles != EVEN)
        vp_set(filter, own->as_vectors ? "vectors" : "angles", "scan.txt");
    else
        vp_set_number(filter, "arc", own->arc);
    if (own->as_vectors) return;
    vp_set_number(filter, "pixel", own->is_cone ? mm * SDD / SOD : mm);
    vp_set_number(filter, "center", (columns_of(own) - 1) / 2.0 + own->off);
    vp_set_number(filter, "center_row", (ROWS_SEEN - 1) / 2.0 + own->row_off);
    vp_set_number(filter, "tilt", own->tilt);
    if (own->is_cone) vp_set_number(filter, "sod", SOD * mm);
    if (own->is_cone) vp_set_number(filter, "sdd", SDD * mm);
}

static vp_filter *add_fbp(const scan *own, vp_image *stack)
{
    char text[128];
    snprintf(text, sizeof text, "@stack ! fbp size=%d,%d,%d spacing=%g keep=true %s", WIDE, WIDE,
             HIGH, voxel_mm(own), own->more ? own->more : "");
    if (stack) vp_set(vp_input(pipeline, stack), "name", "stack");
    vp_image_release(stack);
    vp_filter *filter = vp_parse(pipeline, text);
    describe(own, filter);
    return filter;
}

static vp_image *updated(vp_filter *filter)
{
    ck_assert_msg(vp_update(filter) == VP_OK, "%s", vp_pipeline_error(pipeline));
    return vp_output(filter);
}

static double from_ball(int ball, const double point[3])
{
    const double *at = balls[ball].at;
    return hypot(hypot(point[0] - at[0], point[1] - at[1]), point[2] - at[2]) - balls[ball].radius;
}

static double worst_block(double excess[WIDE][WIDE])
{
    double worst = -1;
    for (int corner = 0; corner < (WIDE - BLOCK) * (WIDE - BLOCK); corner++) {
        double sum = 0;
        for (int i = 0; i < BLOCK * BLOCK; i++)
            sum += excess[corner / (WIDE - BLOCK) + i / BLOCK][corner % (WIDE - BLOCK) + i % BLOCK];
        worst = fmax(worst, fabs(sum) / (BLOCK * BLOCK));
    }
    ck_assert_double_ge(worst, 0);
    return worst;
}

/* Every block of the body that is clear of edges is within 1%, and the bead is in place. */
static void assert_true_values(vp_image *volume)
{
    double worst = 0, mass = 0, moments[2] = {0}, core[HIGH] = {0}, total = 0;
    for (int z = 0; z < HIGH; z++) {
        double uniform[WIDE][WIDE];
        for (int i = 0; i < WIDE * WIDE; i++) {
            const int x = i % WIDE, y = i / WIDE;
            const double point[3] = {x - (WIDE - 1) / 2.0, y - (WIDE - 1) / 2.0,
                                     z - (HIGH - 1) / 2.0};
            const double excess = pixel(volume, x, y, z) - balls[0].per_mm;
            total += excess;
            uniform[y][x] = from_ball(0, point) < -3 && from_ball(1, point) > 3 ? excess : NAN;
            if (from_ball(1, point) > 2) continue;
            mass += excess;
            core[z] += excess;
            for (int k = 0; k < 2; k++) moments[k] += excess * point[k];
        }
        worst = fmax(worst, worst_block(uniform) / balls[0].per_mm);
    }
    ck_assert(isfinite(total));
    ck_assert_double_le(worst, 0.01);
    for (int k = 0; k < 2; k++) ck_assert_double_eq_tol(moments[k] / mass, balls[1].at[k], 0.1);
    /* The slices to either side of the bead's middle cut it alike. */
    ck_assert_double_eq_tol(core[2] / core[4], 1, 0.04);
    ck_assert_double_eq_tol(pixel(volume, 46, 40, 3), balls[0].per_mm + balls[1].per_mm, 0.002);
}

/* clang-format off */
static const scan scans[] = {
    {false, 180, 120},
    {false, 180, 120, .voxel_mm = 0.001},
    {false, -180, 120, .voxel_mm = 0.03, .off = 1.75, .row_off = -2.5},
    {false, 360, 151, .more = "window=shepp_logan"},
    {false, 250, 170, .more = "window=cosine"},
    {false, 180, 160, UNEVEN},
    {false, 180, 121, LAST_REPEATED},
    {false, 180, 120, SHUFFLED},
    {false, 360, 240, .columns = 44, .off = -13.3},
    {false, 180, 120, .tilt = 2},
    {false, 360, 240, .tilt = -5},
    {false, 180, 120, .as_vectors = true, .flipped = true, .slant = 20, .off = 2},
    {true, 360, 240},
    {true, 360, 240, .voxel_mm = 0.001},
    {true, -360, 240, .voxel_mm = 0.03, .off = -2.25, .row_off = 2, .more = "window=hann"},
    {true, 210, 140},
    {true, -210, 140, .off = 1.5},
    {true, 300, 200},
    {true, 430, 290},
    {true, 360, 300, UNEVEN},
    {true, 230, 200, UNEVEN},
    {true, 360, 241, LAST_REPEATED},
    {true, 360, 240, SHUFFLED},
    {true, 360, 234, VIEWS_DROPPED},
    {true, 360, 240, .columns = 44, .off = -13.3},
    {true, -360, 240, .columns = 50, .off = 10},
    {true, 360, 240, .tilt = 3},
    {true, 360, 240, .columns = 44, .off = 12, .tilt = 1},
    {true, 360, 240, .as_vectors = true, .voxel_mm = 0.01},
    {true, 215, 150, .as_vectors = true, .flipped = true, .slant = 8},
    {true, 360, 240, .as_vectors = true, .flipped = true, .columns = 44, .off = 12},
    {true, 360, 240, .more = "precision=half"},
};
/* clang-format on */

START_TEST(values_are_true_and_in_place)
{
    assert_true_values(updated(add_fbp(&scans[_i], project(&scans[_i]))));
}

/* The largest difference, as a share of the second volume's range. */
static double difference(vp_image *got, vp_image *wanted)
{
    const int64_t *size = vp_image_info(wanted)->size;
    double worst = 0, least = INFINITY, most = -INFINITY;
    for (int64_t i = 0; i < size[0] * size[1] * size[2]; i++) {
        const int64_t x = i % size[0], y = i / size[0] % size[1], z = i / (size[0] * size[1]);
        const double value = pixel(wanted, x, y, z), off = fabs(pixel(got, x, y, z) - value);
        worst = off <= worst ? worst : isnan(off) ? INFINITY : off;
        least = fmin(least, value);
        most = fmax(most, value);
    }
    return worst / (most - least);
}

static const struct {
    scan scan;
    const char *parameter, *value;
    double share;
} twins[] = {
    {{false, 180, 120}, "precision", "half", 1e-3},
    {{true, 360, 240, .voxel_mm = 0.001}, "precision", "half", 1e-3},
    {{true, 360, 240, .off = 2.3}, "center", "auto", 0.05},
    {{true, 360, 240, .columns = 50, .off = -10}, "center", "auto", 0.05},
    {{true, 360, 240, .off = 3, .tilt = 1}, "center", "auto", 0.05},
    {{false, 180, 120, .off = -1.6}, "center", "auto", 0.05},
};

START_TEST(another_way_gives_the_same)
{
    const scan *own = &twins[_i].scan;
    vp_image *wanted = updated(add_fbp(own, project(own)));
    vp_filter *twin = add_fbp(own, NULL);
    assert_ok(vp_set(twin, twins[_i].parameter, twins[_i].value));
    ck_assert_double_le(difference(updated(twin), wanted), twins[_i].share);
    if (strcmp(twins[_i].value, "auto") != 0) return;

    const double center = vp_result_number(twin, "center");
    ck_assert_double_eq_tol(center, (columns_of(own) - 1) / 2.0 + own->off, 0.25);
    ck_assert_double_ge(vp_result_number(twin, "confidence"), 0.5);
    vp_filter *given = add_fbp(own, NULL);
    assert_ok(vp_set_number(given, "center", center));
    ck_assert_double_le(difference(vp_output(twin), updated(given)), 1e-4);
}

START_TEST(bad_pixels_do_not_reach_the_volume)
{
    static const double flaws[] = {NAN, INFINITY, -INFINITY, 3e38};
    const scan own = {true, 360, 240};
    vp_image *stack = project(&own);
    for (int view = 0; view < own.views; view++) {
        const double flaw = flaws[view % ROWS(flaws)];
        assert_ok(vp_image_set_pixel(stack, 35, 7, view, 0, 0, flaw));
        for (int column = 0; column < 4; column++)
            assert_ok(vp_image_set_pixel(stack, column, 8, view, 0, 0, flaw));
    }
    vp_image *volume = updated(add_fbp(&own, stack));
    for (int i = 0; i < WIDE * WIDE * HIGH; i++)
        ck_assert_double_le(fabs(pixel(volume, i % WIDE, i / WIDE % WIDE, i / (WIDE * WIDE))),
                            0.06);
    ck_assert_double_eq_tol(pixel(volume, 20, 20, 2), balls[0].per_mm, 4e-4);
}

static vp_image *result_of(const char *text)
{
    vp_filter *last = vp_parse(pipeline, text);
    vp_keep(last);
    return updated(last);
}

#define FAN "geometry=cone sod=100 sdd=200 "

static const char *const pairs[][2] = {
    {"phantom_projections 50 size=32,32 ! permute x,z,y ! fbp",
     "phantom_projections 50 size=32,32 ! fbp"},
    {"phantom_projections 50 size=32,32 ! permute x,z,y ! sirt 2 device=cpu",
     "phantom_projections 50 size=32,32 ! sirt 2 device=cpu"},
    {"phantom_projections 90 size=64,64 center=33 ! permute x,z,y ! cgls 2 center=auto device=cpu",
     "phantom_projections 90 size=64,64 center=33 ! cgls 2 center=auto device=cpu"},
    {"phantom_projections 50 size=24 arc=220 " FAN "! ramp_filter arc=220 " FAN
     "! backproject arc=220 " FAN,
     "phantom_projections 50 size=24 arc=220 " FAN "! fbp arc=220 " FAN},
};

START_TEST(a_sinogram_is_a_stack_and_the_two_steps_are_fbp)
{
    ck_assert_double_le(difference(result_of(pairs[_i][0]), result_of(pairs[_i][1])), 1e-5);
}

START_TEST(the_axis_is_found_in_a_sinogram)
{
    vp_filter *search = vp_parse(
        pipeline, "phantom_projections 90 size=64,64 center=33 ! permute x,z,y ! find_center");
    ck_assert_int_eq(vp_image_info(updated(search))->size[1], 90);
    ck_assert_double_eq_tol(vp_result_number(search, "center"), 33, 0.25);
}

static const char *const phantoms[][2] = {
    {"phantom_projections 200 size=128,128 spacing=1um ! fbp", "phantom 128,128 spacing=0.001mm"},
    {"phantom_projections 300 size=128,128 spacing=0.2 " FAN "! fbp " FAN,
     "phantom 128,128 spacing=0.2mm"},
};

START_TEST(the_phantom_comes_back)
{
    vp_image *got = result_of(phantoms[_i][0]), *wanted = result_of(phantoms[_i][1]);
    for (int axis = 0; axis < 2; axis++)
        ck_assert_double_eq_tol(vp_image_info(got)->origin[axis],
                                vp_image_info(wanted)->origin[axis], 1e-9);
    /* The brain, the large spot, and the far end of the larger cavity, whose mirror is brain. */
    static const int corners[][2] = {{86, 38}, {60, 82}, {42, 72}};
    for (int i = 0; i < ROWS(corners); i++) {
        double off = 0;
        for (int p = 0; p < 64; p++)
            off += pixel(got, corners[i][0] + p % 8, corners[i][1] + p / 8, 0) -
                   pixel(wanted, corners[i][0] + p % 8, corners[i][1] + p / 8, 0);
        ck_assert_double_le(fabs(off / 64), 0.002);
    }
}

START_TEST(a_slice_reads_only_its_rows)
{
    /* The whole stack would be 3 GiB. */
    result_of(
        "constant 64,200000,64 value=1 ! fbp size=64,64,200000 ! crop index=0,0,500 size=64,64,1");
    ck_assert_int_lt(counter("peak_host_bytes"), 8 << 20);
}

/* The parts that the harness does not reach, in tiles, split and on each device. */
START_TEST(every_way_agrees_for_an_offset_and_tilted_detector)
{
#define ASKEW FAN "center=2.4 tilt=4 "
    vp_filter *last = vp_parse(pipeline, "phantom_projections 9 detector=8,20 size=10,10,20 " ASKEW
                                         "device=cpu ! fbp " ASKEW);
    assert_ok(vp_test_filter(last));
}

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, values_are_true_and_in_place, 0, ROWS(scans));
    tcase_add_loop_test(tests, another_way_gives_the_same, 0, ROWS(twins));
    tcase_add_test(tests, bad_pixels_do_not_reach_the_volume);
    tcase_add_loop_test(tests, a_sinogram_is_a_stack_and_the_two_steps_are_fbp, 0, ROWS(pairs));
    tcase_add_test(tests, the_axis_is_found_in_a_sinogram);
    tcase_add_loop_test(tests, the_phantom_comes_back, 0, ROWS(phantoms));
    tcase_add_test(tests, a_slice_reads_only_its_rows);
    tcase_add_test(tests, every_way_agrees_for_an_offset_and_tilted_detector);
}
