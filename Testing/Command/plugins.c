/* --plugin and vp_context_load_plugin(), with the example and with faulty libraries. */
#include "Testing/Command/shell.h"

#define EXAMPLE LIBRARY_FOLDER "/libexample_plugin.so"
#define FLAWED(flaw) LIBRARY_FOLDER "/libtest_plugin_" flaw ".so"
#define LIST "voxpipe filters --plugin "

static const expectation lines[] = {
    {LIST EXAMPLE, 0, "Folds the values above a level"},
    {"voxpipe help solarise --plugin=" EXAMPLE, 0, "(default: 128)"},
    {"voxpipe help solarise", 2, NULL, "there is no filter 'solarise'"},
    {"cp " EXAMPLE " p.so; voxpipe run --plugin p.so constant 4 value=200 ! solarise ! statistics",
     0, "\"max\": 56,"},
    {"voxpipe run --plugin " EXAMPLE " --plugin " EXAMPLE
     " --plugin " FLAWED("none") " constant 4 value=7 ! solarise 5 ! sound ! statistics",
     0, "\"max\": 3,"},
    {"voxpipe run --plugin " EXAMPLE " constant 4 ! solarize ! statistics", 2, NULL,
     "did you mean 'solarise'?"},
    {"voxpipe run --plugin", 2, NULL, "--plugin needs a value"},
    {LIST "libm.so.6", 1, NULL, "cannot load the plugin \"libm.so.6\": No such file"},
    {LIST ".", 1, NULL, "it is not a regular file"},
    {"echo text > a.so; " LIST "a.so", 1, NULL, "\"a.so\": it is not a shared library"},
    {LIST PROBE_DRIVER, 1, NULL, "list its filters with VP_PLUGIN"},
    {LIST FLAWED("version"), 1, NULL, "it is for version 2 of the plugin interface"},
    {LIST FLAWED("symbol"), 1, NULL, "vp_from_a_later_version"},
    {"voxpipe run --plugin " FLAWED("clash") " constant 4 value=7 ! add ! statistics", 0,
     "\"max\": 7,"},
    {LIST FLAWED("none") " --plugin " FLAWED("clash"), 1, NULL,
     "there is a filter 'sound' already"},
    {LIST FLAWED("twins"), 1, NULL, "there is a filter 'sound' already"},
    {LIST FLAWED("descriptor"), 1, NULL, "its filter number 2: a descriptor needs"},
};

START_TEST(the_command_loads_it_or_says_why_not)
{
    shell_check(&lines[_i]);
}

START_TEST(bench_times_what_it_can)
{
    ending end = shell_run("voxpipe bench --devices cpu --size 16 --json --plugin " FLAWED("none"));
    ck_assert_msg(end.status == 0, "%s", end.err);
    assert_contains(end.err, "not timed on cpu: levelled: level= is missing");
    assert_contains(end.out, "\"filter\": \"levelled\", \"settings\": \"\", \"ms\": null");
    assert_contains(end.out, "\"filter\": \"sound\"");
    ck_assert(!strstr(end.out, "\"filter\": \"sound\", \"settings\": \"\", \"ms\": null"));
}

START_TEST(a_context_gets_all_of_its_filters_or_none)
{
    vp_context *context = vp_context_new();
    ck_assert_int_eq(vp_context_load_plugin(context, NULL), VP_ERR_ARGUMENT);
    ck_assert_int_eq(vp_context_load_plugin(context, FLAWED("twins")), VP_ERR_ARGUMENT);
    ck_assert_ptr_null(vp_context_find_filter(context, "sound"));
    assert_ok(vp_context_load_plugin(context, FLAWED("none")));
    ck_assert_ptr_nonnull(vp_context_find_filter(context, "sound"));
    ck_assert_ptr_null(vp_context_find_filter(NULL, "sound"));
    vp_context_free(context);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_command_loads_it_or_says_why_not, 0, ROWS(lines));
    tcase_add_test(tests, bench_times_what_it_can);
    tcase_add_test(tests, a_context_gets_all_of_its_filters_or_none);
}
