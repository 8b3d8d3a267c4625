/* Reduce and Scan, against plain loops. */
#include "Testing/Skeletons/containers.h"

#include <voxpipe/test.h>

static const int64_t shapes[][3] = {{1, 1, 1},     {17, 1, 1},   {2049, 1, 1},
                                    {50021, 1, 1}, {4100, 5, 1}, {13, 35, 99}};

/* Composing maps x -> a x + b is associative, and any change of order shows. */
static const char COMPOSE[] =
    "uint2 then(uint2 f, uint2 g) { return (uint2)(f.x * g.x, f.y * g.x + g.y); }";
static const char TO_MAP[] = "uint2 f(uint x) { return (uint2)(2 * x + 1, x); }";

START_TEST(only_associativity_is_needed)
{
    const int64_t *size = shapes[_i / WAYS], count = size[0] * size[1] * size[2];
    use_way(_i % WAYS, 500000);
    vp_filter *numbers = container(VP_U8, 1, size[0], size[1], size[2]),
              *maps = vp_map(numbers, TO_MAP);
    const uint32_t *fused = result_of(vp_reduce(maps, COMPOSE), VP_U32, 2);
    ck_assert_int_eq(vp_filter_counter(maps, "executions"), 0);
    const uint32_t *running = result_of(vp_scan(maps, COMPOSE), VP_U32, 2);
    assert_ok(vp_keep(maps));
    const uint32_t *total = result_of(vp_reduce(maps, COMPOSE), VP_U32, 2);
    uint32_t a = 1, b = 0;
    for (int64_t i = 0; i < count; i++) {
        uint32_t x = (uint32_t)sample_at(i);
        a *= 2 * x + 1;
        b = b * (2 * x + 1) + x;
        if (running[2 * i] != a || running[2 * i + 1] != b)
            ck_abort_msg("element %ld is wrong", (long)i);
    }
    ck_assert(total[0] == a && total[1] == b && fused[0] == a && fused[1] == b);
}
END_TEST

/* This many make three levels of chunks. */
START_TEST(a_long_vector_has_totals_of_totals)
{
    const int64_t count = 2048 * 2048 + 77;
    vp_filter *indices =
        vp_map_index(pipeline, count, 1, 1, "uint2 f(uint i) { return (uint2)(1, i); }");
    const uint32_t *running = result_of(vp_scan(indices, COMPOSE), VP_U32, 2);
    for (int64_t i = 0; i < count; i++)
        if (running[2 * i + 1] != (uint32_t)(i * (i + 1) / 2))
            ck_abort_msg("element %ld is wrong", (long)i);
}
END_TEST

/* Groups then take several chunks each, and the last has fewer. */
START_TEST(a_long_reduction_keeps_its_order_in_two_launches)
{
    const int64_t count = 2 * 2048 * 2048 + 2048 + 77;
    vp_filter *maps = vp_map_index(pipeline, count, 1, 1, TO_MAP);
    const uint32_t *total = result_of(vp_reduce(maps, COMPOSE), VP_U32, 2);
    uint32_t a = 1, b = 0;
    for (uint32_t x = 0; x < count; x++) {
        a *= 2 * x + 1;
        b = b * (2 * x + 1) + x;
    }
    ck_assert(total[0] == a && total[1] == b);
    ck_assert_int_eq(counter("launches"), 2);
}
END_TEST

START_TEST(a_reduction_has_only_its_functions_parameters)
{
    vp_filter *numbers = container(VP_U8, 1, 9, 1, 1);
    vp_filter *sum = vp_reduce(numbers, "int f(int x, int y, int _a) { return x + y + _a; }");
    assert_ok(vp_set_number(sum, "_a", 0));
    ck_assert_int_eq(vp_set_input(sum, "an input of its map", numbers), VP_ERR_ARGUMENT);
    ck_assert_int_eq(vp_set(sum, "unheard_of", "1"), VP_ERR_ARGUMENT);
    assert_contains(vp_last_error(), "it takes _a, type, name");
}
END_TEST

START_TEST(a_dot_product_takes_one_pass)
{
    enum { COUNT = 100000 };
    use_way(_i, (size_t)COUNT * 4);
    vp_filter *a = container(VP_U8, 1, COUNT, 1, 1), *b = container(VP_F32, 1, COUNT, 1, 1);
    vp_filter *products = vp_zip(
        a, b,
        "int f(int x, int y, __global const uchar *table, int k) { return k * x * y + table[1]; }");
    vp_filter *dot =
        vp_reduce(products, "long f(long x, long y, int zero) { return x + y + zero; }");
    assert_ok(vp_set_input(products, "table", container(VP_U8, 1, 2, 1, 1)));
    assert_ok(vp_set_number(dot, "zero", 0));
    double squares = 0;
    for (int i = 0; i < COUNT; i++) squares += sample_at(i) * sample_at(i);
    /* The zip does not run, but its settings and inputs still count. */
    for (int k = 1; k <= 2; k++) {
        assert_ok(vp_set_number(products, "k", k));
        assert_ok(vp_update(dot));
        ck_assert_double_eq(vp_result_number(dot, "value"), k * squares + COUNT * sample_at(1));
    }
    ck_assert_int_eq(vp_filter_counter(products, "executions"), 0);
    ck_assert_int_lt(counter("peak_device_bytes"), (int64_t)COUNT * 6);
    assert_ok(vp_set_input(products, "with", vp_constant(pipeline, COUNT, 1, 1, 0)));
    assert_ok(vp_update(dot));
    ck_assert_double_eq(vp_result_number(dot, "value"), COUNT * sample_at(1));
}
END_TEST

#define EXTREME "typedef struct extreme { int value, place, unused[4]; } extreme;\n"

START_TEST(structs_reduce)
{
    use_way(_i, 1 << 20);
    vp_filter *values = vp_map_index(
        pipeline, 7000, 1, 1, EXTREME "extreme f(int i) { extreme e = {i % 1000, i}; return e; }");
    const int32_t *first = result_of(
        vp_reduce(values,
                  EXTREME "extreme f(extreme a, extreme b) { return b.value > a.value ? b : a; }"),
        VP_I32, 6);
    ck_assert(first[0] == 999 && first[1] == 999);
}
END_TEST

#define TALLY "typedef struct { char any; int count; float sum; } tally;\n"

/* The sum's last bits follow the split. With `less`, the count is not associative. */
START_TEST(a_mixed_struct_is_tested_member_by_member)
{
    vp_filter *tallies =
        vp_map_index(pipeline, 9000, 1, 1,
                     TALLY "tally f(int i) { tally t = {1, 1, 1.0f / (i + 3)}; return t; }");
    vp_filter *total =
        vp_reduce(tallies, TALLY "tally f(tally a, tally b, int less) { tally t = {1, a.count + "
                                 "b.count - less * 2 * b.count, a.sum + b.sum}; return t; }");
    assert_ok(vp_set_number(total, "less", 0));
    assert_ok(vp_test_filter(total));
    assert_ok(vp_set_number(total, "less", 1));
    ck_assert_int_eq(vp_test_filter(total), VP_ERR_MISMATCH);
    assert_contains(vp_last_error(), "the i32 at byte 4 of pixel 0,0,0");
    assert_contains(vp_last_error(), "opencl");
    ck_assert_ptr_null(strstr(vp_last_error(), "cpu"));
}
END_TEST

START_TEST(a_reduction_takes_an_image_and_keeps_its_macros_to_itself)
{
    use_way(_i, 1 << 16);
    vp_filter *places =
        vp_map_index(pipeline, 5000, 1, 1,
                     "#ifndef FROM\n#define FROM 0\n#endif\nint first(int i) { return FROM + i; }");
    vp_filter *best = vp_reduce(places, "#define FROM 9\nint k(int a, int b, __global const uchar "
                                        "*v) { return v[b] >= v[a] ? b : a; }");
    assert_ok(vp_set_input(best, "v", container(VP_U8, 1, 5000, 1, 1)));
    int expected = 4999;
    while (sample_at(expected) != 100) expected--;
    ck_assert_int_eq(*(const int32_t *)result_of(best, VP_I32, 1), expected);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl:0");
    tcase_add_loop_test(tests, only_associativity_is_needed, 0, ROWS(shapes) * WAYS);
    tcase_add_test(tests, a_long_vector_has_totals_of_totals);
    tcase_add_test(tests, a_mixed_struct_is_tested_member_by_member);
    tcase_add_test(tests, a_long_reduction_keeps_its_order_in_two_launches);
    tcase_add_test(tests, a_reduction_has_only_its_functions_parameters);
    tcase_add_loop_test(tests, a_dot_product_takes_one_pass, 0, WAYS);
    tcase_add_loop_test(tests, a_reduction_takes_an_image_and_keeps_its_macros_to_itself, 0, WAYS);
    tcase_add_loop_test(tests, structs_reduce, 0, 2);
}
