/* Pipeline text. */
#include "Testing/Core/fixture.h"

static const struct {
    const char *text, *path;
} paths[] = {
    {"read a.tif", "a.tif"},
    {"read 'my file #1.tif' # a comment ! nonsense", "my file #1.tif"},
    {"read path=\"it's \\\"so\\\"\".tif", "it's \"so\".tif"},
    {"read my\\ file.tif", "my file.tif"},
    {"read dose=5.tif name=x", "dose=5.tif"},
    {"read wow!.tif", "wow!.tif"},
    {"\xef\xbb\xbf# Saved on Windows\r\nread \\\r\n\ta.tif\r\n", "a.tif"},
};

START_TEST(words_are_split_as_by_a_shell)
{
    vp_filter *reader = vp_parse(pipeline, paths[_i].text);
    ck_assert_msg(reader, "%s", vp_pipeline_error(pipeline));
    ck_assert_str_eq(vp_get_text(reader, "path"), paths[_i].path);
}
END_TEST

static const struct {
    const char *text, *cause;
} mistakes[] = {
    {"", "no steps"},
    {"@in ! ! copy", "empty"},
    {"@in ! copy !", "empty"},
    {"@in ! gausian 2", "did you mean 'gaussian'"},
    {"@in ! diffusion", "did you mean 'anisotropic_diffusion'"},
    {"@in ! gaussian sigm=2", "did you mean 'sigma'"},
    {"@in ! write compresion=none a.tif", "did you mean 'compression'"},
    {"@in ! gaussian", "sigma= is missing"},
    {"@in ! gaussian sigma = 2", "no spaces"},
    {"@in ! gaussian sigma=2 sigma=3", "twice"},
    {"@in ! gaussian 2 median", "is a ! missing"},
    {"@in ! median radius=1.5", "whole pixels"},
    {"@in ! add with=5", "value="},
    {"@in ! gaussian variance=2", "it takes sigma, order"},
    {"@in ! skeletonise", "`voxpipe filters` lists them"},
    {"@in ! write pth=a.tif", "did you mean 'path'"},
    {"@in ! gaussian 4! statistics", "space on each side"},
    {"read \u201cmy file.tif\u201d", "curly quote"},
    {"@in\n# two\n! gaussian 1\n! gaussian\n sgma=2", "line 4: gaussian"},
    {"@in ! add with=@later ! copy name=later", "no earlier step has name=later"},
    {"@in ! add name=me with=@me", "itself"},
    {"@ni ! copy", "did you mean 'in'"},
    {"@in copy", "put a ! after it"},
    {"copy", "no input"},
    {"read 'a.tif", "not closed"},
};

START_TEST(a_mistake_is_named_and_adds_nothing)
{
    ck_assert_ptr_null(vp_parse(pipeline, mistakes[_i].text));
    assert_contains(vp_pipeline_error(pipeline), mistakes[_i].cause);
    ck_assert_ptr_null(vp_pipeline_filter(pipeline, 1));
}
END_TEST

static const struct {
    const char *radius;
    double pixels[3];
} radii[] = {
    {"2", {2, 2, 2}},       {"3,2,0", {3, 2, 0}},         {"2um", {4, 2, 1}},
    {"1,2,4um", {2, 2, 2}}, {"0.001mm,1px,3", {2, 1, 3}}, {"1400 nm", {3, 1, 1}},
};

START_TEST(lengths_become_pixels)
{
    vp_filter *mean = vp_parse(pipeline, "constant 8 spacing=0.5,1,2um ! mean");
    assert_ok(vp_set(mean, "radius", radii[_i].radius));
    assert_ok(vp_update_info(mean, NULL));
    double pixels[3];
    assert_ok(vp_get_axes(mean, "radius", pixels));
    ck_assert_mem_eq(pixels, radii[_i].pixels, sizeof pixels);
}
END_TEST

START_TEST(a_comparison_is_not_a_setting)
{
    vp_filter *last = vp_parse(pipeline, "constant 2 value=1 name=q ! expr b==1?7:0 b=@q");
    assert_ok(vp_update(last));
    ck_assert_double_eq(pixel(vp_output(last), 0, 0, 0), 7);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, words_are_split_as_by_a_shell, 0, ROWS(paths));
    tcase_add_loop_test(tests, a_mistake_is_named_and_adds_nothing, 0, ROWS(mistakes));
    tcase_add_test(tests, a_comparison_is_not_a_setting);
    tcase_add_loop_test(tests, lengths_become_pixels, 0, ROWS(radii));
}
