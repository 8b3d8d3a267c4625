/* Mistakes in a skeleton's function or inputs are named, and nothing is launched. */
#include "Testing/Skeletons/containers.h"

static vp_filter *overlap(vp_filter *input, const char *text)
{
    return vp_map_overlap(input, 1, text);
}

static vp_filter *pairs(vp_filter *input, const char *text)
{
    return vp_allpairs(input, input, text);
}

static vp_filter *with_table(vp_filter *input, const char *text)
{
    vp_filter *filter = vp_map(input, text);
    vp_set_input(filter, "table", input);
    return filter;
}

static vp_filter *over_range(vp_filter *input, const char *text)
{
    (void)input;
    return vp_map_index(pipeline, 70000, 70000, 1, text);
}

static const struct {
    vp_filter *(*make)(vp_filter *input, const char *text);
    const char *text, *cause;
} rows[] = {
    {vp_map, NULL, "NULL"},
    {vp_map, "x + 1", "must end with a function"},
    {vp_map, "struct { struct { {{{ ((( \"", "must end with a function"},
    {vp_map, "float f(float x) { x * 2; }", "no return statement"},
    {vp_map, "float f(float x) { return x;", "a } is missing"},
    {vp_map, "float f(float x, const float *t) { return x; }", "__global const"},
    {overlap, "float f(vp_site at) { return vp_in(at, 1); }", "only_input_0"},
    {vp_map, "float f(void) { return 1; }", "R f(A element)"},
    {vp_map, "void f(float x) {}", "'void' is no element type"},
    {vp_map, "float f(flaot x) { return x; }", "'flaot' is no element type"},
    {vp_map, "float f(float4 x) { return x.x; }", "4 of f32, but the image's pixels are 1 of f32"},
    {vp_map, "typedef struct { int v[17]; } big; big f(float x) { big b; return b; }", "68 bytes"},
    {vp_map, "#define N 2\ntypedef struct { int v[N]; } two; two f(float x) { two t; return t; }",
     "without macros"},
    {vp_map,
     "typedef struct __attribute__((aligned(16))) { float a, b, c; } wide; wide f(float x) { wide "
     "w = {x}; return w; }",
     "without_attributes"},
    {vp_map,
     "#if 1\ntypedef double real;\n#else\ntypedef float real;\n#endif\nreal f(float x) { return x; "
     "}",
     "without_attributes"},
    {vp_map, "float f(float x, float scale) { return x; }", "scale= is missing"},
    {vp_map, "float f(float x, float device) { return x; }", "'device'"},
    {vp_map, "float f(float x, __global float *out) { return x; }", "__global const"},
    {vp_map, "float f(float x)\n{\n    return y;\n}", "source:3:"},
    {with_table, "float f(float x, __global const int *table) { return x; }",
     "'table' points to int"},
    {over_range, "int f(int i) { return i; }", "too narrow"},
    {vp_reduce, "float f(float a, int b) { return a; }", "two of what it returns"},
    {vp_scan, "float f(float a) { return a; }", "T f(T earlier, T later)"},
    {overlap, "float f(float x) { return x; }", "vp_site"},
    {overlap, "float f(vp_site at, int radius) { return 0; }", "'radius' is taken"},
    {pairs, "float f(vp_line a, vp_line b) { return 0; }", "21x13x7"},
};

START_TEST(a_mistake_is_named)
{
    ck_assert_int_ne(vp_update(rows[_i].make(source, rows[_i].text)), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), rows[_i].cause);
    ck_assert_int_eq(counter("launches"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl:0");
    tcase_add_loop_test(tests, a_mistake_is_named, 0, ROWS(rows));
}
