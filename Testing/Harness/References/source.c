/* References for the filters that make values of their own: constant, phantom and noise. */
#include "Testing/Harness/reference.h"

#include "Testing/support.h"

void expect_constant(const scene *stage, expectation *result)
{
    wide value = round_to(result->work, setting_number(stage, "value", 0, 0));
    for (size_t i = 0; i < result->count; i++) result->values[i] = value;
}

/* The modified Shepp-Logan table, with a half-axis along z for each ellipse. */
static const struct ellipsoid {
    double value, a, b, c, x, y, degrees;
} ellipsoids[] = {
    {1.0, .6900, .920, .81, 0, 0, 0},     {-.8, .6624, .874, .78, 0, -.0184, 0},
    {-.2, .1100, .310, .22, .22, 0, -18}, {-.2, .1600, .410, .28, -.22, 0, 18},
    {0.1, .2100, .250, .41, 0, .35, 0},   {0.1, .0460, .046, .05, 0, .1, 0},
    {0.1, .0460, .046, .05, 0, -.1, 0},   {0.1, .0460, .023, .05, -.08, -.605, 0},
    {0.1, .0230, .023, .02, 0, -.606, 0}, {0.1, .0230, .046, .02, .06, -.605, 0},
};

/* Below 1 inside the ellipsoid, and above 1 outside it. */
static double level(const struct ellipsoid *shape, const double point[3])
{
    double turn = shape->degrees * M_PI / 180, x = point[0] - shape->x, y = point[1] - shape->y;
    double u = (x * cos(turn) + y * sin(turn)) / shape->a;
    double v = (y * cos(turn) - x * sin(turn)) / shape->b, w = point[2] / shape->c;
    return u * u + v * v + w * w;
}

double phantom_integral(const double point[3], const double step[3])
{
    double sum = 0;
    for (int e = 0; e < ROWS(ellipsoids); e++) {
        /* The level is a parabola along the line. */
        double levels[3];
        for (int k = 0; k < 3; k++)
            levels[k] = level(&ellipsoids[e],
                              (double[]){point[0] + (k - 1) * step[0], point[1] + (k - 1) * step[1],
                                         point[2] + (k - 1) * step[2]});
        double a = (levels[0] + levels[2]) / 2 - levels[1], b = (levels[2] - levels[0]) / 2;
        sum += ellipsoids[e].value * sqrt(fmax(0, b * b - 4 * a * (levels[1] - 1))) / a;
    }
    return sum;
}

void expect_phantom(const scene *stage, expectation *result)
{
    const vp_info *grid = &stage->grid;
    for (int axis = 0; axis < 3; axis++)
        result->info.origin[axis] = -grid->spacing[axis] * (double)(grid->size[axis] - 1) / 2;
    result->open = allocate(result->count, sizeof *result->open);
    double doubt = result->work == VP_F64 ? 1e-13 : 2e-5;
    for (size_t i = 0; i < result->count; i++) {
        int64_t at[4];
        double point[3];
        sample_place(grid, i, at);
        for (int axis = 0; axis < 3; axis++)
            point[axis] = (double)(2 * at[axis] + 1) / (double)grid->size[axis] - 1;
        for (int e = 0; e < ROWS(ellipsoids); e++) {
            double height = level(&ellipsoids[e], point);
            if (height <= 1) result->values[i] += ellipsoids[e].value;
            result->open[i] |= fabs(height - 1) < doubt;
        }
    }
    allow_error(result, 1e-5, 1);
}

/* Threefry-2x32-20: five groups of four rounds, with a key added before, between and after. */
void threefry(const uint32_t counter[2], const uint32_t key[2], uint32_t out[2])
{
    static const int rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
    const uint32_t schedule[3] = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
    out[0] = counter[0];
    out[1] = counter[1];
    for (uint32_t group = 0; group <= 5; group++) {
        out[0] += schedule[group % 3];
        out[1] += schedule[(group + 1) % 3] + group;
        for (int k = 0; k < 4 && group < 5; k++) {
            uint64_t shifted = (uint64_t)out[1] << rotations[group % 2][k];
            out[0] += out[1];
            out[1] = out[0] ^ (uint32_t)(shifted | shifted >> 32);
        }
    }
}

/* The counter is half the sample's index and the key is the seed, low words first. The first word's
 * top 23 bits give Box and Muller's radius; the second, signed, an angle within a quarter turn, to
 * which the first's last bit adds half a turn. Even samples take the sine. */
void expect_noise(const scene *stage, expectation *result)
{
    uint64_t seed = (uint64_t)setting_number(stage, "seed", 0, 0);
    wide sigma = setting_number(stage, "sigma", 0, NAN);
    wide peak = peak_of(result->values, result->count);
    for (uint64_t i = 0; i < result->count; i++) {
        uint32_t words[2];
        threefry((uint32_t[]){(uint32_t)(i >> 1), (uint32_t)(i >> 33)},
                 (uint32_t[]){(uint32_t)seed, (uint32_t)(seed >> 32)}, words);
        double uniform = ((words[0] >> 9) + 0.5) * 0x1p-23;
        double angle = M_PI * (words[1] * 0x1p-32 - (words[1] >> 31) + (words[0] & 1));
        result->values[i] += sigma * sqrt(-2 * log(uniform)) * (i % 2 ? cos(angle) : sin(angle));
    }
    allow_error(result, 1e-5, peak);
    /* The noise has the precision of f32 in every type. */
    result->tolerance += 1e-5 * sigma;
}
