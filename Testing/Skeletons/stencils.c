/* MapOverlap, Stencil and sequences, against plain loops. */
#include "Testing/Skeletons/containers.h"

enum { X = 19, Y = 203, COUNT = X * Y, PADDING = 7 };

/* It reads two to the left and one down, and nothing to the right or up. */
static const char LOPSIDED[] =
    "int f(vp_site at, int modulus) { return (vp_neighbour(at, -2, 0, 0) + 2 * vp_down(at) + 3 * "
    "vp_in(at, 0) + vp_index(at, 1)) % modulus; }";

static const char *const borders[] = {"nearest", "constant", "wrap"};

static int shown(const int *image, int border, int x, int y)
{
    if (border == 1 && (x < 0 || y >= Y)) return PADDING;
    if (border == 2) return image[y % Y * X + (x + X) % X];
    return image[(y < Y ? y : Y - 1) * X + (x < 0 ? 0 : x)];
}

START_TEST(a_stencil_iterates_with_an_extent_in_each_direction)
{
    int border = _i / WAYS, iterations = _i % 2 ? 1 : 4;
    /* With a wrapping border, a device must hold the whole image. */
    use_way(_i % WAYS, border == 2 ? 1 << 20 : (size_t)COUNT * 16);
    vp_filter *input = container(VP_I32, 1, X, Y, 1);
    vp_filter *filter = iterations == 1 ? vp_map_overlap(input, 0, LOPSIDED)
                                        : vp_stencil(input, 0, iterations, LOPSIDED);
    assert_ok(vp_set(filter, "before", "2,0"));
    assert_ok(vp_set(filter, "after", "0,1"));
    assert_ok(vp_set(filter, "border", borders[border]));
    assert_ok(vp_set_number(filter, "border_value", PADDING));
    assert_ok(vp_set_number(filter, "modulus", 1009));
    static int images[2][COUNT];
    for (int i = 0; i < COUNT; i++) images[0][i] = sample_at(i);
    for (int round = 0; round < iterations; round++) {
        const int *from = images[round % 2];
        for (int i = 0; i < COUNT; i++)
            images[1 - round % 2][i] =
                (shown(from, border, i % X - 2, i / X) + 2 * shown(from, border, i % X, i / X + 1) +
                 3 * from[i] + i / X) %
                1009;
    }
    ck_assert_mem_eq(result_of(filter, VP_I32, 1), images[iterations % 2], sizeof *images);
}
END_TEST

START_TEST(a_sequence_stops_once_it_has_settled)
{
    use_way(_i, (size_t)COUNT * 16);
    /* Each iteration takes off 10, down to 0, and the greatest sample is 100. */
    const char *const stages[] = {"float f(vp_site at, float step) { return vp_in(at, 0) - step; }",
                                  "uchar f(vp_site at) { return max(vp_in(at, 0), 0.0f); }", NULL};
    vp_filter *filter = vp_stencil_sequence(
        container(VP_U8, 1, X, Y, 1), 0, 50, stages,
        "bool f(float before, float after, float step) { return before <= 3 * step; }");
    assert_ok(vp_set_number(filter, "step", 10));
    for (int most = 50; most > 0; most -= 47) {
        int expected = most < 7 ? most : 7;
        assert_ok(vp_set_number(filter, "iterations", most));
        const uint8_t *got = result_of(filter, VP_U8, 1);
        ck_assert_double_eq(vp_result_number(filter, "iterations"), expected);
        for (int i = 0; i < COUNT; i++)
            ck_assert_int_eq(got[i],
                             sample_at(i) > 10 * expected ? sample_at(i) - 10 * expected : 0);
    }
}
END_TEST

START_TEST(volumes_have_components_vectors_and_structs)
{
    static const char *const sources[] = {
        "short f(vp_site at) { short sum = 0; VP_EACH_NEIGHBOUR(o, at) sum += o.dz * "
        "vp_neighbour_at(at, o); return sum; }",
        "short2 f(vp_site at) { short2 sum = 0; VP_EACH_NEIGHBOUR(o, at) sum += (short)o.dz * "
        "vp_neighbour_at(at, o); return sum; }",
        "struct pair { short a, b; }; struct pair f(vp_site at) { struct pair r = {vp_back(at).a - "
        "vp_front(at).a, vp_back(at).b - vp_front(at).b}; return r; }"};
    enum { SLICE = 2 * 5 * 6, Z = 9 };
    use_way(1, 0);
    vp_filter *filter = vp_map_overlap(container(VP_I16, 2, 5, 6, Z), 1, sources[_i]);
    assert_ok(vp_set(filter, "radius", "0,0,1"));
    assert_ok(vp_set(filter, "border", "constant"));
    const int16_t *got = result_of(filter, VP_I16, 2);
    for (int i = 0; i < SLICE * Z; i++)
        ck_assert_int_eq(got[i], (i + SLICE < SLICE * Z ? sample_at(i + SLICE) : 0) -
                                     (i >= SLICE ? sample_at(i - SLICE) : 0));
}
END_TEST

START_TEST(the_iterator_follows_each_extent)
{
    vp_filter *filter =
        vp_map_overlap(container(VP_I32, 1, X, Y, 1), 0,
                       "int3 sample(vp_site at) { int3 sums = 0; VP_EACH_NEIGHBOUR(o, at) sums += "
                       "(int3)(o.dx, o.dy, o.index); return sums; }");
    assert_ok(vp_set(filter, "before", "2,0"));
    assert_ok(vp_set(filter, "after", "0,1"));
    const int32_t *sums = result_of(filter, VP_I32, 3);
    ck_assert(sums[0] == -6 && sums[1] == 3 && sums[2] == 15);
}
END_TEST

START_TEST(reading_beyond_the_extent_is_an_error)
{
    vp_filter *filter = vp_map_overlap(container(VP_I32, 1, X, Y, 1), 1, LOPSIDED);
    assert_ok(vp_set_number(filter, "modulus", 5));
    for (int tries = 0; tries < 2; tries++) {
        ck_assert_int_eq(vp_update(filter), VP_ERR_ARGUMENT);
        assert_contains(vp_pipeline_error(pipeline), "beyond its extent of 1,1,0");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl:0");
    tcase_add_loop_test(tests, a_stencil_iterates_with_an_extent_in_each_direction, 0,
                        ROWS(borders) * WAYS);
    tcase_add_loop_test(tests, a_sequence_stops_once_it_has_settled, 0, WAYS);
    tcase_add_loop_test(tests, volumes_have_components_vectors_and_structs, 0, 3);
    tcase_add_test(tests, the_iterator_follows_each_extent);
    tcase_add_test(tests, reading_beyond_the_extent_is_an_error);
}
