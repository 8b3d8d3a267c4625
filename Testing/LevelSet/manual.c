/* The commands of Documentation/level_sets.md, on the phantom's ellipsoids. */
#include "Testing/Command/json_reader.h"
#include "Testing/Command/shell.h"

/* In halves of the phantom's side. */
static const struct {
    const char *name;
    double x, y, axes[3], degrees;
} objects[] = {
    {"left", -0.22, 0, {0.16, 0.41, 0.28}, 18},
    {"right", 0.22, 0, {0.11, 0.31, 0.22}, -18},
    {"lump", 0, 0.35, {0.21, 0.25, 0.41}, 0},
};

static double overlap_with_truth(int i)
{
    const double *axes = objects[i].axes, turn = objects[i].degrees * acos(-1) / 180;
    const char *text = shell_output(
        "voxpipe run read %s.nrrd name=found ! expr '(x - 63.5) / 64 - %g' name=x "
        "! expr '(y - 63.5) / 64 - %g' name=y ! @found ! expr "
        "'hypot(hypot((b * %g + c * %g) / %g, (c * %g - b * %g) / %g), (z - 63.5) / 64 / %g) < 1' "
        "b=@x c=@y name=truth ! expr 'a + b' b=@found ! statistics "
        "! @truth ! expr '2 * a * b' b=@found ! statistics",
        objects[i].name, objects[i].x, objects[i].y, cos(turn), sin(turn), axes[0], cos(turn),
        sin(turn), axes[1], axes[2]);
    return json_number_at(text, "1.sum") / json_number_at(text, "0.sum");
}

START_TEST(the_page_works_as_printed)
{
    const char *text = shell_output(
        "awk '/^```/ { copies = /^```sh/; next } copies' '%s/Documentation/level_sets.md' >steps "
        "&& sh -e steps >printed && voxpipe run read '%s/Documentation/level_sets.png' name=page "
        "! read level_sets.png ! expr 'a != b' b=@page ! statistics",
        SOURCE_FOLDER, SOURCE_FOLDER);
    ck_assert_msg(json_number_at(text, "0.sum") == 0, "the page's picture is out of date");
    for (int i = 0; i < ROWS(objects); i++) ck_assert_double_gt(overlap_with_truth(i), 0.95);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_page_works_as_printed);
}
