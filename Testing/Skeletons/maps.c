/* Map and Zip, against plain loops. */
#include "Testing/Skeletons/containers.h"

static const int64_t shapes[][3] = {{9001, 1, 1}, {4100, 3, 1}, {37, 250, 1}, {13, 35, 29}};

START_TEST(map_and_zip_take_further_arguments)
{
    const int64_t *size = shapes[_i / WAYS], count = size[0] * size[1] * size[2];
    use_way(_i % WAYS, (size_t)count * 16);
    vp_filter *a = container(VP_U8, 1, size[0], size[1], size[2]),
              *table = container(VP_I16, 1, 101, 1, 1);
    vp_filter *looked_up = vp_map(
        a,
        "int look(int x, __global const short *table, float scale) { return table[x] * scale; }");
    vp_filter *zipped =
        vp_zip(looked_up, a,
               "static float twice(float x) { return 2 * x; }\n"
               "double both(long x, float y, unsigned char plus) { return x - twice(y) + plus; }");
    assert_ok(vp_set_input(looked_up, "table", table));
    assert_ok(vp_set_number(zipped, "plus", 255));
    for (int scale = 3; scale <= 4; scale++) {
        int64_t compiled = counter("compilations");
        assert_ok(vp_set_number(looked_up, "scale", scale));
        const double *got = result_of(zipped, VP_F64, 1);
        for (int64_t i = 0; i < count; i++)
            if (got[i] != sample_at(sample_at(i)) * scale - 2 * sample_at(i) + 255)
                ck_abort_msg("element %ld is %g", (long)i, got[i]);
        if (scale > 3) ck_assert_int_eq(counter("compilations"), compiled);
    }
}
END_TEST

START_TEST(an_index_is_the_whole_ranges)
{
    const int64_t *size = shapes[1 + 2 * (_i / WAYS)], count = size[0] * size[1] * size[2];
    use_way(_i % WAYS, (size_t)count * 24);
    const int64_t *flat =
        result_of(vp_map_index(pipeline, size[0], size[1], size[2], "long f(long i) { return i; }"),
                  VP_I64, 1);
    const int32_t *places =
        result_of(vp_map_index(pipeline, size[0], size[1], size[2], "int3 f(int3 p) { return p; }"),
                  VP_I32, 3);
    for (int64_t i = 0; i < count; i++)
        if (flat[i] != i ||
            places[3 * i] + size[0] * (places[3 * i + 1] + size[1] * places[3 * i + 2]) != i)
            ck_abort_msg("element %ld is wrong", (long)i);
}
END_TEST

START_TEST(an_unsigned_index_has_all_of_its_values)
{
    const char *const text = "int f(uchar i) { return i; }";
    assert_ok(vp_update_info(vp_map_index(pipeline, 256, 1, 1, text), NULL));
    ck_assert_int_eq(vp_update_info(vp_map_index(pipeline, 257, 1, 1, text), NULL),
                     VP_ERR_ARGUMENT);
}
END_TEST

#define BODY "typedef struct { uchar tag; /* then padding */ float2 place; short more[3]; } body;\n"
typedef struct body {
    uint8_t tag;
    _Alignas(8) float place[2];
    int16_t more[3];
} body;

START_TEST(elements_may_be_vectors_and_structs)
{
    use_way(_i, 200000);
    vp_filter *colours = container(VP_F16, 3, 5000, 1, 1);
    vp_filter *made = vp_map(
        colours, BODY "body make(float3 c) { body b = {c.x, c.yz, {0, 0, -c.x}}; return b; }");
    const body *bodies = result_of(made, VP_U8, sizeof(body));
    const float *back =
        result_of(vp_map(made, BODY "float use(body b) { return b.tag + b.place.y * b.more[2]; }"),
                  VP_F32, 1);
    const float *each =
        result_of(vp_map(colours, "float f(float x) { return x + 0.5f; }"), VP_F32, 3);
    for (int64_t i = 0; i < 5000; i++) {
        int x = sample_at(3 * i), y = sample_at(3 * i + 1), z = sample_at(3 * i + 2);
        ck_assert(bodies[i].tag == x && bodies[i].place[0] == (float)y &&
                  back[i] == (float)(x - z * x) && each[3 * i + 2] == (float)z + 0.5f);
    }
}
END_TEST

START_TEST(skeletons_mix_with_filters_and_stay_on_the_device)
{
    vp_filter *halved = vp_map(vp_add_value(source, 1), "float f(float x) { return x / 2; }");
    vp_filter *last = vp_map(vp_multiply_value(halved, 4), "float f(float x) { return x / 2; }");
    ck_assert_int_eq(counter("launches"), 0);
    assert_ok(vp_set(last, "type", "f64"));
    assert_ok(vp_update(last));
    ck_assert(counter("uploads") == 1 && counter("downloads") == 0 &&
              counter("peak_host_bytes") == 0);
    assert_ramp(vp_output(last), 1, 1);
}
END_TEST

START_TEST(random_numbers_do_not_depend_on_the_split)
{
    enum { COUNT = 20000 };
    static const char draw[] = "float f(long i, ulong seed) { return vp_random_uniform(seed, i); }";
    const float *drawn[WAYS];
    for (int way = 0; way < WAYS; way++) {
        use_way(way, (size_t)COUNT * 32);
        vp_filter *filter = vp_map_index(pipeline, COUNT, 1, 1, draw);
        assert_ok(vp_set_number(filter, "seed", 5));
        drawn[way] = result_of(filter, VP_F32, 1);
        ck_assert_mem_eq(drawn[way], drawn[0], COUNT * sizeof(float));
    }
    double sum = 0, products = 0;
    for (int i = 0; i < COUNT; i++)
        sum += drawn[0][i], products += drawn[0][i] * drawn[0][(i + 1) % COUNT];
    ck_assert_double_eq_tol(sum / COUNT, 0.5, 0.01);
    ck_assert_double_eq_tol(products / COUNT, 0.25, 0.01);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl:0");
    tcase_add_loop_test(tests, map_and_zip_take_further_arguments, 0, ROWS(shapes) * WAYS);
    tcase_add_loop_test(tests, an_index_is_the_whole_ranges, 0, 2 * WAYS);
    tcase_add_test(tests, an_unsigned_index_has_all_of_its_values);
    tcase_add_loop_test(tests, elements_may_be_vectors_and_structs, 0, 2);
    tcase_add_test(tests, skeletons_mix_with_filters_and_stay_on_the_device);
    tcase_add_test(tests, random_numbers_do_not_depend_on_the_split);
}
