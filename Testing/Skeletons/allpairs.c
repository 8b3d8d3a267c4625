/* Allpairs in both forms, against a plain loop. */
#include "Testing/Skeletons/containers.h"

/* Rows, terms and columns: around the edges of tiles and strips. */
static const int64_t shapes[][3] = {{1, 1, 1}, {150, 50, 131}, {3, 16, 1500}};

START_TEST(both_forms_keep_the_order_of_the_terms)
{
    const int64_t rows = shapes[_i / WAYS][0], terms = shapes[_i / WAYS][1],
                  columns = shapes[_i / WAYS][2];
    use_way(_i % WAYS, 400000);
    vp_filter *a = container(VP_I16, 1, terms, rows, 1),
              *b = container(VP_I16, 1, columns, terms, 1);
    vp_filter *generic = vp_allpairs(
        a, b,
        "int f(vp_line a, vp_line b, int k) { int sum = 0; for (int i = 0; i < vp_length(a); i++) "
        "sum += k * vp_element(a, i) - vp_element(b, i); return sum; }");
    vp_filter *sums =
        vp_allpairs_zip_reduce(a, b, "int f(int a, int b, int k) { return k * a - b; }",
                               "int f(int a, int b) { return a + b; }");
    /* The first and the last term. */
    vp_filter *ends = vp_allpairs_zip_reduce(a, b, "int2 f(short a, short b) { return a * b; }",
                                             "int2 f(int2 a, int2 b) { return (int2)(a.x, b.y); }");
    assert_ok(vp_set_number(generic, "k", 3));
    assert_ok(vp_set_number(sums, "k", 3));
    const int32_t *got[] = {result_of(generic, VP_I32, 1), result_of(sums, VP_I32, 1),
                            result_of(ends, VP_I32, 2)};
    for (int64_t i = 0; i < rows * columns; i++) {
        int64_t y = i / columns, x = i % columns, sum = 0;
        for (int64_t k = 0; k < terms; k++)
            sum += 3 * sample_at(y * terms + k) - sample_at(k * columns + x);
        if (got[0][i] != sum || got[1][i] != sum ||
            got[2][2 * i] != sample_at(y * terms) * sample_at(x) ||
            got[2][2 * i + 1] !=
                sample_at(y * terms + terms - 1) * sample_at((terms - 1) * columns + x))
            ck_abort_msg("row %ld, column %ld is wrong", (long)y, (long)x);
    }
}
END_TEST

START_TEST(a_further_image_is_whole_even_if_it_is_a_matrix_too)
{
    use_way(1, 0);
    vp_filter *b = container(VP_I16, 1, 4096, 1, 1);
    vp_filter *pairs =
        vp_allpairs(container(VP_I16, 1, 1, 1, 1), b,
                    "int row(vp_line a, vp_line b, __global const short *all) { return all[1]; }");
    assert_ok(vp_set_input(pairs, "all", b));
    const int32_t *got = result_of(pairs, VP_I32, 1);
    for (int i = 0; i < 4096; i++) ck_assert_int_eq(got[i], sample_at(1));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_further_image_is_whole_even_if_it_is_a_matrix_too);
    use_fixture(tests, "opencl:0");
    tcase_add_loop_test(tests, both_forms_keep_the_order_of_the_terms, 0, ROWS(shapes) * WAYS);
}
