/* Slips in segmenting and aligning, which would give a wrong result in silence. Each stands beside
 * the right steps, which must get no warning. */
#include "Testing/Command/shell.h"

#define MASK "phantom 24 name=raw ! threshold lower=0.5 name=m "
#define PEAKS MASK "! distance name=d ! maxima name=s "
/* The second is bent, so that demons has something to find. */
#define SCANS                                                                                      \
    "constant 48,48,1 ! expr 'sin(x/4)*sin(y/5)' name=f ! expr 'sin((x+sin(y/7))/4)*sin(y/5)' "    \
    "name=m "
#define RIGID SCANS "! register fixed=@f name=r "
#define FIELD RIGID "! @m ! demons fixed=@f initial=@r name=d "
#define DISC                                                                                       \
    "constant 48,48,1 ! expr 'hypot(x-24,y-24)<15' name=f ! expr 'hypot(x-24,y-24)-6' name=s "
#define LINE "constant 400,3,1 value=1 name=f ! expr x-3.5 ! level_set feature=@f "

static const struct {
    const char *steps, *warning; /* NULL for none */
} slips[] = {
    {RIGID "! @m ! register fixed=@f initial=@r", NULL},
    {RIGID "! register fixed=@f initial=@r", "moved by this transform already"},
    {RIGID "! statistics ! gaussian 1px ! demons fixed=@f initial=@r",
     "moved by this transform already"},
    {RIGID "! resample transform=@r", "moved by this transform already"},
    {RIGID "! @m ! resample transform=@r ! resample transform=@r",
     "moved by this transform already"},
    {RIGID "! resample transform=@r invert=true", NULL},
    {RIGID "! @f ! resample transform=@r invert=true ! resample transform=@r", NULL},
    {FIELD "! @m ! resample field=@d", NULL},
    {FIELD "! @m ! resample field=@d transform=@r", "includes its initial"},
    {RIGID "! demons fixed=@f name=d ! @m ! resample field=@d", "the field was found for"},
    {RIGID "! demons fixed=@f name=d ! @m ! resample field=@d transform=@r", NULL},
    {RIGID "! demons fixed=@f name=d ! @r ! resample field=@d", NULL},
    {RIGID "! register fixed=@f name=a ! @m ! resample transform=@a",
     "the transform was found for"},

    {PEAKS "! @d ! watershed markers=@s mask=@m invert=true", NULL},
    {PEAKS "! @d ! multiply -1 ! watershed markers=@s mask=@m", NULL},
    {PEAKS "! @d ! watershed markers=@s mask=@m", "set invert=true"},
    {PEAKS "! watershed markers=@s mask=@m invert=true", "the markers themselves"},
    {PEAKS "! @d ! watershed markers=@m mask=@s invert=true", "markers and mask swapped"},
    {MASK "! label ! relabel ! measure intensity=@raw", NULL},
    {MASK "! measure intensity=@raw", NULL},
    {MASK "! statistics ! relabel", "put 'label' after it"},
    {MASK "! label name=l ! @raw ! cast u8 ! measure intensity=@l", "are the two swapped"},
    {"phantom 24 ! otsu", NULL},
    {"constant 24 value=3 ! otsu", "nothing to separate"},

    {DISC "! level_set feature=@f ! threshold upper=0 ! label", NULL},
    {DISC "! level_set feature=@f ! label", "'threshold upper=0'"},
    {DISC "! level_set feature=@f type=i8 ! measure", "'threshold upper=0'"},
    {DISC "! level_set feature=@f propagation=50", NULL},
    {DISC "! @f ! multiply 100 name=i ! @s ! level_set feature=@i", "takes it as a speed"},
    {DISC "! @f ! multiply 100 name=i ! @s ! level_set feature=@i method=threshold lower=50", NULL},
    {LINE, "still moving after 1000 iterations"},
    {LINE "iterations=20", NULL},
};

START_TEST(a_slip_gets_one_warning_and_the_right_steps_none)
{
    const ending got = shell_run("voxpipe run --devices cpu %s ! statistics", slips[_i].steps);
    ck_assert_msg(got.status == 0, "%s", got.err);
    if (slips[_i].warning) {
        assert_contains(got.err, slips[_i].warning);
        ck_assert_str_eq(strchr(got.err, '\n'), "\n");
    } else {
        ck_assert_str_eq(got.err, "");
    }
}
END_TEST

/* Only the second component's pixel 70,2,1 is within the bounds. */
#define GROW                                                                                       \
    "constant 80,4,3 name=z ! expr 'x==70&&y==2&&z==1' name=p ! @z ! compose with=@p ! "           \
    "region_grow lower=1 device=%s seeds="

START_TEST(seeds_that_all_miss_get_a_warning)
{
    const char *device = _i ? "opencl" : "cpu";
    ck_assert_str_eq(shell_run("voxpipe run " GROW "0,0,0,70,2,1 ! statistics", device).err, "");
    assert_contains(shell_run("voxpipe run " GROW "71,2,1,70,1,2 ! statistics", device).err,
                    "no seed's own value");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_slip_gets_one_warning_and_the_right_steps_none, 0, ROWS(slips));
    tcase_add_loop_test(tests, seeds_that_all_miss_get_a_warning, 0, opencl_is_expected() ? 2 : 1);
}
