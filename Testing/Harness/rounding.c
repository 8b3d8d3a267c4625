/* Every half through `cast`, and the ties at which a conversion could round twice. */
#include "Testing/Harness/judge.h"
#include "Testing/Harness/suite.h"

enum { HALVES = 1 << 16, INFINITE_HALF = 0x7c00 };

/* Worked out by hand from IEEE 754, for the references' own rounding. */
static const struct {
    wide value;
    vp_type type;
    uint64_t bits;
} known[] = {
    {1, VP_F16, 0x3c00},
    {-2, VP_F16, 0xc000},
    {0.1, VP_F16, 0x2e66},
    {2049, VP_F16, 0x6800},
    {2051, VP_F16, 0x6802},
    {65519.99, VP_F16, 0x7bff},
    {65520, VP_F16, 0x7c00},
    {0x1p-25, VP_F16, 0},
    {0x1.01p-25, VP_F16, 1},
    {0x1.ffcp-15, VP_F16, 0x400},
    {-1e-30, VP_F16, 0x8000},
    {0x1p60L + 0x1p36 + 1, VP_F32, 0x5d800001},
    {2.5, VP_U8, 2},
    {3.5, VP_U8, 4},
    {-7, VP_U8, 0},
    {-128.5, VP_I8, 0x80},
    {NAN, VP_I16, 0},
    {INFINITY, VP_I32, 0x7fffffff},
    {0x1p64, VP_U64, UINT64_MAX},
    {-1.5, VP_I64, UINT64_MAX - 1},
};

START_TEST(reference_rounds_to_known_bits)
{
    for (int i = 0; i < ROWS(known); i++) {
        vp_info info = vp_info_make(known[i].type, 1, 1, 1);
        picture one = picture_new(&info);
        store_sample(info.type, one.samples, 0, known[i].value);
        ck_assert_msg(load_bits(info.type, one.samples, 0) == known[i].bits, "row %d", i);
        ck_assert_msg(same_value(picture_at(&one, 0), round_to(info.type, known[i].value)),
                      "row %d", i);
        picture_free(&one);
    }
}
END_TEST

static scene cast_scene(vp_type from, vp_type to, int width, int height, bool in_sample)
{
    return scene_new(&(test_case){
        "cast", "", {from, to}, {width, height}, .cpu_only = !in_sample && !testing_all()});
}

START_TEST(every_half_to_every_type)
{
    vp_type to = (vp_type)_i;
    scene stage = cast_scene(VP_F16, to, 256, HALVES / 256, to == VP_F32 || to == VP_F16);
    for (size_t i = 0; i < HALVES; i++) store_bits(VP_F16, stage.input.samples, i, i);
    check_scene(&stage);
    scene_free(&stage);
}
END_TEST

/* Stores `value`, and after it the type's nearest values below and above. Returns the next index.
 */
static size_t store_around(picture *image, size_t index, wide value)
{
    vp_type type = image->info.type;
    store_sample(type, image->samples, index, value);
    uint64_t bits = load_bits(type, image->samples, index);
    store_bits(type, image->samples, index + 1, bits - 1);
    store_bits(type, image->samples, index + 2, bits + 1);
    return index + 3;
}

static const vp_type wider_floats[] = {VP_F32, VP_F64};

START_TEST(every_half_and_tie_to_half)
{
    scene stage = cast_scene(wider_floats[_i], VP_F16, INFINITE_HALF, 12, true);
    size_t index = 0;
    for (int bits = 0; bits < INFINITE_HALF; bits++) {
        const uint16_t pair[] = {(uint16_t)bits, (uint16_t)(bits + 1)};
        wide half = load_sample(VP_F16, pair, 0), next = fminl(load_sample(VP_F16, pair, 1), 65536);
        for (int sign = -1; sign <= 1; sign += 2) {
            index = store_around(&stage.input, index, sign * half);
            index = store_around(&stage.input, index, sign * (half + next) / 2);
        }
    }
    check_scene(&stage);
    scene_free(&stage);
}
END_TEST

static const struct {
    vp_type from, to;
    int digits; /* that `to` keeps */
    bool in_sample;
} narrowings[] = {
    {VP_U64, VP_F32, 24, true}, {VP_I64, VP_F32, 24, true}, {VP_U64, VP_F64, 53},
    {VP_I64, VP_F64, 53},       {VP_U32, VP_F32, 24, true}, {VP_I32, VP_F32, 24},
    {VP_F64, VP_F32, 24, true}, {VP_I32, VP_F16, 11},       {VP_I64, VP_F16, 11},
};

START_TEST(ties_at_every_magnitude)
{
    enum { POWERS = 64, TIES = 50 };
    scene stage = cast_scene(narrowings[_i].from, narrowings[_i].to, 3 * TIES, POWERS,
                             narrowings[_i].in_sample);
    int digits = narrowings[_i].digits;
    uint64_t state = 1;
    size_t index = 0;
    for (int power = 0; power < POWERS; power++) {
        for (int k = 0; k < TIES; k++) {
            wide steps = random_bits(&state) >> (65 - digits);
            wide tie = ldexpl(1 + ldexpl(steps + 0.5, 1 - digits), power);
            index = store_around(&stage.input, index, k % 2 ? tie : -tie);
        }
    }
    check_scene(&stage);
    scene_free(&stage);
}
END_TEST

void add_rounding_tests(TCase *tests)
{
    add_row(tests, reference_rounds_to_known_bits, 0, "cast");
    for (int type = 1; type <= TYPE_COUNT; type++)
        add_row(tests, every_half_to_every_type, type, "cast");
    for (int i = 0; i < ROWS(wider_floats); i++)
        add_row(tests, every_half_and_tie_to_half, i, "cast");
    for (int i = 0; i < ROWS(narrowings); i++) add_row(tests, ties_at_every_magnitude, i, "cast");
}
