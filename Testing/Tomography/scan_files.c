/* The settings of a scan: files of angles and vectors as people save them, defaults, mistakes and
 * warnings. */
#include "Testing/Core/fixture.h"
#include "Testing/warnings.h"

#include <stdio.h>

static char warnings[WARNINGS_BYTES];

static void save(const char *path, const char *text, size_t bytes)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(text, 1, bytes, file) == bytes && fclose(file) == 0);
}

#define TEXT(text) text, sizeof(text) - 1
#define PROJECT "phantom_projections 4 size=12 "

static void assert_same(const char *got, const char *wanted)
{
    vp_filter *both[2] = {vp_parse(pipeline, got), vp_parse(pipeline, wanted)};
    for (int i = 0; i < 2; i++) assert_ok(vp_update(both[i]));
    for (int i = 0; i < 12 * 4; i++)
        ck_assert_double_eq_tol(pixel(vp_output(both[0]), i % 12, 5, i / 12),
                                pixel(vp_output(both[1]), i % 12, 5, i / 12), 1e-4);
}

/* Each has 0, -22.5, -45 and -67.5, unless it gives another arc. */
static const struct {
    const char *text;
    size_t bytes;
    double arc;
} forms[] = {
    {TEXT("0\n-22.5\n-45\n-67.5\n")},
    {TEXT("0\r-22.5\r-45\r-67.5")},
    {TEXT("\xef\xbb\xbf"
          "0.0\r\n-2.25e+01\r\n\r\n-45\r\n-67.5\r\n")},
    {TEXT("0, -22.5, -45, -67.5,")},
    {TEXT("[np.float64(0.0), np.float64(-22.5), np.float64(-45.0), np.float64(-67.5)]\n")},
    {TEXT("np.int64(0)\nnp.float32(-22.5)\nnp.int64(-45)\nnp.float32(-67.5)\n")},
    {TEXT("0,-22.5,-45,-67.5")},
    {TEXT("angles = [0. -22.5\n -45. -67.5]\n")},
    {TEXT("# 4 views\n0 # first\n-22.5\n% half\n-45\n-67.5 // last\n")},
    {TEXT("Scan 12 of 2024\nAngle\n0\xc2\xb0\n\xe2\x88\x92"
          "22.5\xb0\n-45deg\n-67.5\n")},
    {TEXT("0 deg\n-22.5 deg\n-45 deg\n-67.5 deg\n")},
    {TEXT("Proj\tAngle(deg)\n1:\t0\n2:\t-22.5\n3:\t-45\n4:\t-67.5\n")},
    {TEXT("0 0\n1 -22.5\n2 -45\n3 -67.5\n")},
    {TEXT(",0\n0,0.0\n1,-22.5\n2,-45.0\n3,-67.5\n")},
    {TEXT("time,theta,mA\n3,0,9\n5,-22.5,9\n6,-45,9\n9,-67.5,8\n")},
    {TEXT("file,a\n\"p0.tif\",0\n\"p1.tif\",-22.5\n\"p2.tif\",-45\n\"p3.tif\",-67.5\n")},
    {TEXT("0\n-22,5\n-45\n-67,5\n")},
    {TEXT("0,0\n-22,5\n-45,0\n-67,5\n")},
    {TEXT("Nr;Winkel\n1;0,00\n2;-22,50\n3;-45,00\n4;-67,50\n")},
    {TEXT("0,0\n1,30\n2,60\n3,90\n"), 120},
    {TEXT("0,30,60,90"), 120},
    {TEXT("\xff\xfe"
          "0\0 \0009\0 \0001\0008\0 \0002\0007\0"),
     36},
    {TEXT("\xfe\xff\0000\0 \0009\0 \0001\0008\0 \0002\0007"), 36},
};

START_TEST(angles_in_any_ordinary_form)
{
    char wanted[64];
    snprintf(wanted, sizeof wanted, PROJECT "arc=%g", forms[_i].arc ? forms[_i].arc : -90);
    save("a.txt", forms[_i].text, forms[_i].bytes);
    assert_same(PROJECT "angles=a.txt", wanted);
}

static const char *const vector_forms[] = {
    "0 1 0 0 0 0 1 0 0 0 0 1\n-1 0 0 0 0 0 0 1 0 0 0 1\n"
    "0 -1 0 0 0 0 -1 0 0 0 0 1\n1 0 0 0 0 0 0 -1 0 0 0 1\n",
    "n,rx,ry,rz,dx,dy,dz,ux,uy,uz,vx,vy,vz\n1,0,1,0,0,0,0,1,0,0,0,0,1\n2,-1,0,0,0,0,0,0,1,0,0,0,1\n"
    "3,0,-1,0,0,0,0,-1,0,0,0,0,1\n4,1,0,0,0,0,0,0,-1,0,0,0,1\n",
    "0 1 0\n0 5 0\n1 0 0\n0 0 1\n\n-1 0 0\n0 0 0\n0 1 0\n0 0 1\n\n"
    "0 -1 0\n0 0 0\n-1 0 0\n0 0 1\n\n1 0 0\n0 0 0\n0 -1 0\n0 0 1\n",
};

START_TEST(vectors_in_any_ordinary_form)
{
    save("v.txt", vector_forms[_i], strlen(vector_forms[_i]));
    assert_same(PROJECT "vectors=v.txt", PROJECT "arc=360");
}

START_TEST(a_changed_file_is_read_again)
{
    save("a.txt", TEXT("0 45 90 135"));
    vp_filter *volume = vp_parse(pipeline, PROJECT "! fbp angles=a.txt");
    assert_ok(vp_update(volume));
    const double before = pixel(vp_output(volume), 3, 2, 5);
    save("a.txt", TEXT("90 135 180 225"));
    assert_ok(vp_update(volume));
    ck_assert_double_eq_tol(pixel(vp_output(volume), 9, 3, 5), before, 1e-4);
    ck_assert_double_ne_tol(pixel(vp_output(volume), 3, 2, 5), before, 1e-2);
}

#define STACK "constant 12,3,4 ! "
#define ONE_VIEW "phantom_projections 1 size=8 vectors=a.txt"

/* `file` is a.txt. */
static const struct {
    const char *steps, *file, *message;
} mistakes[] = {
    {STACK "fbp angles=a.txt", "0 45 90", "\"a.txt\": it has 3 angles, but there are 4 views"},
    {STACK "fbp angles=a.txt", "0 0\n1 45\n", "it has 2 angles, but there are 4 views"},
    {STACK "fbp angles=a.txt", "0\n45\nnan\n135", "at line 3, \"nan\" is not a finite number"},
    {STACK "fbp angles=a.txt", "0\n(45)\n90\n135", "at line 2, \"(45)\" is not"},
    {STACK "fbp angles=a.txt", "0,x\n1,45.0\n2,90\n3,135", "at line 1, \"x\" is not"},
    {STACK "fbp angles=a.txt", "3 0\n5 45\n6 90\n9 135", "head its column \"angle\""},
    {STACK "fbp angles=a.txt", "", "it has no numbers"},
    {STACK "fbp angles=absent.txt", "", "No such file"},
    {STACK "fbp angles=a.txt arc=180", "0 45 90 135", "not both"},
    {STACK "fbp arc=0", "", "the same angle"},
    {STACK "fbp sod=100 sdd=200", "", "sod is for geometry=cone"},
    {STACK "fbp geometry=cone sod=100", "", "needs sod and sdd"},
    {STACK "fbp geometry=cone sod=10cm sdd=50", "", "both are measured from the source"},
    {STACK "fbp center=middle", "", "neither a column"},
    {STACK "fbp pixel=1,2,3", "", "takes at most 2"},
    {PROJECT "center=auto", "", "give a column"},
    {ONE_VIEW, "0 1 0 0 0 0 1 0 0 0 0", "line 1 has 11 numbers, but a view has 12"},
    {ONE_VIEW, "0 -90 0 0 50 0 1 0 0 0 0 1", "give geometry=cone if it is a source"},
    {ONE_VIEW, "0 1 0 0 0 0 1 0 0 2 0 0", "do not span a plane"},
    {ONE_VIEW, "1 0 0 0 0 0 1 0 0 0 0 1", "do not cross"},
    {ONE_VIEW " geometry=cone", "0 9 0 0 50 0 1 0 0 0 0 1", "not in front of the source"},
    {ONE_VIEW " tilt=1", "0 1 0 0 0 0 1 0 0 0 0 1", "leave out tilt"},
};

START_TEST(a_mistake_is_named)
{
    save("a.txt", mistakes[_i].file, strlen(mistakes[_i].file));
    ck_assert_int_ne(vp_update(vp_parse(pipeline, mistakes[_i].steps)), VP_OK);
    assert_contains(vp_pipeline_error(pipeline), mistakes[_i].message);
}

static const struct {
    const char *steps, *file, *message;
} doubts[] = {
    {STACK "fbp pixel=1 angles=a.txt", "0 0.785 1.571 2.356", "if they are radians"},
    {STACK "fbp pixel=1 arc=6.283", "", "if they are radians"},
    {STACK "fbp pixel=1 center=300", "", "not among the detector's 12"},
    {"constant 12,3,90 ! fbp pixel=1 arc=120", "",
     "cover 120 degrees, but true values everywhere need 180"},
    {"constant 13,3,90 ! fbp geometry=cone sod=20 sdd=34 pixel=1 arc=180", "", "need 200"},
    {"constant 12,3,2 ! fbp geometry=cone vectors=a.txt",
     "0 -90 0 0 50 0 1 0 0 0 0 1\n0 90 9 0 -50 9 -1 0 0 0 0 1", "do not lie on a circle"},
    {"constant 12,3,1,4 ! fbp pixel=1", "", "taken as a sinogram"},
    {"constant 12,4,1 ! ramp_filter", "", "taken as one view"},
    {"constant 12,4,1 ! backproject", "", "taken as one view"},
    {STACK "fbp geometry=cone sod=90 sdd=200", "", "give pixel"},
    {STACK "fbp pixel=1 center_row=50", "", "may miss the detector's 3 rows"},
    {"constant 12,3,4 value=1 ! cgls 1 pixel=1 center=300 device=cpu", "", "explains none"},
    {"constant 12,3,4 value=1 ! sirt 1 pixel=1 center=300 device=cpu", "", "explains none"},
    {STACK "fbp geometry=cone sod=90px sdd=200px", "", NULL},
    {STACK "fbp pixel=1 angles=a.txt", "0 45 90 135", NULL},
};

START_TEST(a_doubt_gets_one_warning)
{
    warnings[0] = '\0';
    vp_pipeline_on_warning(pipeline, add_warning, warnings);
    save("a.txt", doubts[_i].file, strlen(doubts[_i].file));
    assert_ok(vp_update(vp_parse(pipeline, doubts[_i].steps)));
    if (doubts[_i].message) assert_contains(warnings, doubts[_i].message);
    ck_assert_str_eq(doubts[_i].message ? strchr(warnings, '\n') + 1 : warnings, "");
}

static const struct {
    const char *steps;
    int64_t size[3];
    double spacing;
} grids[] = {
    {"constant 40,6,9 spacing=2um ! fbp", {40, 40, 6}, 0.002},
    {"constant 40,6,9 ! fbp geometry=cone sod=12cm sdd=480 pixel=100um", {40, 40, 6}, 0.025},
    {"constant 40,6,9 ! fbp spacing=2px", {20, 20, 3}, 2},
    {"constant 40,6,9 ! fbp size=7", {7, 7, 7}, 1},
    {"constant 40,6,9 ! fbp size=7,8", {7, 8, 1}, 1},
    {"constant 40,9 ! fbp size=7", {7, 7, 1}, 1},
    {"constant 40,6,9 ! fbp center=21 arc=360", {40, 40, 6}, 1},
    {"constant 40,6,9 ! fbp center=5.5 arc=360", {68, 68, 6}, 1},
    {"constant 40,6,9 ! fbp center=5.5", {40, 40, 6}, 1},
    {"phantom_projections 9 size=20,30,4 spacing=0.5", {30, 4, 9}, 0.5},
    {"phantom_projections 9 size=20 geometry=cone sod=50 sdd=150", {20, 20, 9}, 3},
};

START_TEST(the_default_grid)
{
    vp_info info = vp_info_make(VP_F32, 1, 1, 1);
    assert_ok(vp_update_info(vp_parse(pipeline, grids[_i].steps), &info));
    for (int axis = 0; axis < 3; axis++) ck_assert_int_eq(info.size[axis], grids[_i].size[axis]);
    ck_assert_double_eq_tol(info.spacing[0], grids[_i].spacing, 1e-12);
    ck_assert_int_eq(info.unit, VP_UNIT_MM);
}

void add_tests(TCase *tests)
{
    use_fixture(tests, "cpu");
    tcase_add_loop_test(tests, angles_in_any_ordinary_form, 0, ROWS(forms));
    tcase_add_loop_test(tests, vectors_in_any_ordinary_form, 0, ROWS(vector_forms));
    tcase_add_test(tests, a_changed_file_is_read_again);
    tcase_add_loop_test(tests, a_mistake_is_named, 0, ROWS(mistakes));
    tcase_add_loop_test(tests, a_doubt_gets_one_warning, 0, ROWS(doubts));
    tcase_add_loop_test(tests, the_default_grid, 0, ROWS(grids));
}
