/* The distribution of `noise`, and the accuracy of `statistics` far from zero. */
#include "Testing/Harness/judge.h"
#include "Testing/Harness/run.h"
#include "Testing/Harness/suite.h"

/* The known answers that Random123 publishes for Threefry-2x32 with 20 rounds. */
static const struct {
    uint32_t counter[2], key[2], out[2];
} known_answers[] = {
    {{0, 0}, {0, 0}, {0x6b200159, 0x99ba4efe}},
    {{0xffffffff, 0xffffffff}, {0xffffffff, 0xffffffff}, {0x1cb996fc, 0xbb002be7}},
    {{0x243f6a88, 0x85a308d3}, {0x13198a2e, 0x03707344}, {0xc4923a9c, 0x483df7a0}},
};

START_TEST(reference_generator_gives_known_answers)
{
    uint32_t out[2];
    threefry(known_answers[_i].counter, known_answers[_i].key, out);
    ck_assert_uint_eq(out[0], known_answers[_i].out[0]);
    ck_assert_uint_eq(out[1], known_answers[_i].out[1]);
}
END_TEST

static picture pure_noise(const char *settings, vp_type type)
{
    scene stage = scene_new(&(test_case){"noise", settings, {type}, {128, 64, 32, 2}, 2});
    memset(stage.input.samples, 0, stage.input.count * vp_type_size(type));
    outcome got = run(&stage, &(request){ways});
    scene_free(&stage);
    return got.image;
}

/* `mean` is over `count` terms, each of the given variance. Five standard errors are allowed. */
static void check_mean(const char *what, wide mean, double wanted, double variance, size_t count)
{
    ck_assert_msg(fabsl(mean - wanted) < 5 * sqrt(variance / (double)count), "%s is %Lg, not %g",
                  what, mean, wanted);
}

static void check_unrelated(const char *what, const picture *a, const picture *b, size_t lag)
{
    wide products = 0, squares = 0;
    size_t count = a->count - lag;
    for (size_t i = 0; i < count; i++) {
        wide product = picture_at(a, i) * picture_at(b, i + lag);
        products += product;
        squares += product * product;
    }
    check_mean(what, products / count, 0, 1, count);
    /* This finds samples that share a radius, which their signs would hide. */
    check_mean(what, squares / count, 1, 8, count);
}

static const vp_type noise_types[] = {VP_F32, VP_F64};

START_TEST(noise_is_normal)
{
    picture noise = pure_noise("sigma=1", noise_types[_i]);
    wide moments[5] = {0}, within[4] = {0};
    for (size_t i = 0; i < noise.count; i++) {
        wide value = picture_at(&noise, i), power = 1;
        for (int k = 1; k <= 4; k++) moments[k] += power *= value;
        for (int k = 1; k <= 3; k++) within[k] += fabsl(value) < k;
    }
    check_mean("the mean", moments[1] / noise.count, 0, 1, noise.count);
    check_mean("the variance", moments[2] / noise.count, 1, 2, noise.count);
    check_mean("the skewness", moments[3] / noise.count, 0, 15, noise.count);
    check_mean("the kurtosis", moments[4] / noise.count, 3, 96, noise.count);
    for (int k = 1; k <= 3; k++) {
        double share = erf(k / sqrt(2));
        check_mean("the share within a few sigmas", within[k] / noise.count, share,
                   share * (1 - share), noise.count);
    }
    picture_free(&noise);
}
END_TEST

START_TEST(noise_is_unrelated_between_neighbours_and_seeds)
{
    static const char *const axes[] = {"along x", "along y", "along z", "along time"};
    static const char *const seeds[] = {"sigma=1 seed=1", "sigma=1 seed=4294967296"};
    picture noise = pure_noise("sigma=1", noise_types[_i]);
    check_unrelated("between components", &noise, &noise, 1);
    for (int axis = 0; axis < 4; axis++) {
        int64_t next[4] = {0};
        next[axis] = 1;
        check_unrelated(axes[axis], &noise, &noise, sample_index(&noise.info, next));
    }
    for (int i = 0; i < ROWS(seeds); i++) {
        picture other = pure_noise(seeds[i], noise_types[_i]);
        check_unrelated(seeds[i], &noise, &other, 0);
        /* A seed that was merely added to the counter would shift the same noise. */
        check_unrelated(seeds[i], &other, &noise, 1);
        picture_free(&other);
    }
    picture_free(&noise);
}
END_TEST

/* Means so far above the spread that a plain sum of squares would lose it. */
static const struct {
    vp_type type;
    double mean, spread;
} offsets[] = {
    {VP_F64, 1e9, 1}, {VP_F64, -1e12, 1}, {VP_F64, 90, 1},   {VP_F64, 110, 1},  {VP_F64, 0.1, 0},
    {VP_I64, 1e9, 1}, {VP_F32, 1e6, 1},   {VP_F32, 1e9, 64}, {VP_U16, 65e3, 1},
};

START_TEST(std_survives_a_large_mean)
{
    scene stage = scene_new(&(test_case){"statistics", "", {offsets[_i].type}, {301, 47, 5}});
    uint64_t state = 1;
    for (size_t i = 0; i < stage.input.count; i++)
        store_sample(offsets[_i].type, stage.input.samples, i,
                     offsets[_i].mean +
                         offsets[_i].spread * sqrt(12) * (random_share(&state) - 0.5));
    check_scene(&stage);
    scene_free(&stage);
}
END_TEST

void add_statistical_tests(TCase *tests)
{
    for (int i = 0; i < ROWS(known_answers); i++)
        add_row(tests, reference_generator_gives_known_answers, i, "noise");
    for (int i = 0; i < ROWS(noise_types); i++) {
        add_row(tests, noise_is_normal, i, "noise");
        add_row(tests, noise_is_unrelated_between_neighbours_and_seeds, i, "noise");
    }
    for (int i = 0; i < ROWS(offsets); i++)
        add_row(tests, std_survives_a_large_mean, i, "statistics");
}
