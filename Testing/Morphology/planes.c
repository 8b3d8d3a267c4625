/* A device has a program for each small shape, but only for images too large for the harness. So
 * this takes windows of such images. The CPU, which the harness holds to the definitions, is the
 * judge. */
#include "Testing/support.h"

#include <stdio.h>

static const struct {
    const char *size, *preparation, *step, *windows[2];
} rows[] = {
    {"140,130,120",
     "copy",
     "tophat radius=3,2,1",
     {"size=40,70,30", "index=101,61,100 size=39,69,20"}},
    {"1000,800,1",
     "multiply 20 type=i8 name=c ! compose with=@c,@c",
     "closing radius=2 shape=box",
     {"size=50,70,1", "index=955,733,0 size=45,67,1"}},
    {"5,3,150000",
     "cast type=f64",
     "erode radius=1,1,4 shape=cross",
     {"size=5,3,90", "index=1,1,149900 size=3,2,100"}},
};

START_TEST(a_window_is_as_on_the_cpu)
{
    for (int i = 0; i < ROWS(rows[_i].windows); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 "constant %s ! noise 1 ! %s name=a ! %s ! crop %s name=native ! "
                 "@a ! %s device=opencl:0 ! crop %s ! compare with=@native",
                 rows[_i].size, rows[_i].preparation, rows[_i].step, rows[_i].windows[i],
                 rows[_i].step, rows[_i].windows[i]);
        vp_pipeline *pipeline = vp_pipeline_new(NULL);
        vp_filter *last = vp_parse(pipeline, text);
        ck_assert_msg(vp_update(last) == VP_OK, "%s: %s", text, vp_pipeline_error(pipeline));
        ck_assert_msg(vp_result_number(last, "differing") == 0, "%s", text);
        vp_pipeline_free(pipeline);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    if (!opencl_is_expected()) skip_suite("there is no OpenCL device");
    share_process(true);
    vp_context_set(NULL, "devices", "cpu");
    tcase_add_loop_test(tests, a_window_is_as_on_the_cpu, 0, ROWS(rows));
}
