/* The pipelines in Examples/Alignment/, against the labels that the known motion gives. */
#include "Testing/Command/json_reader.h"
#include "Testing/Command/shell.h"

static const char *run_example(const char *name)
{
    const ending end =
        shell_run("voxpipe run -f '%s/Examples/Alignment/%s.pipeline'", SOURCE_FOLDER, name);
    ck_assert_str_eq(end.err, "");
    ck_assert_int_eq(end.status, 0);
    return end.out;
}

/* The voxels that get a wrong label. */
static double mislabelled(const char *steps)
{
    return json_number_at(
        shell_output("voxpipe run read truth.nii name=truth ! %s ! compare with=@truth", steps),
        "0.differing");
}

#define CARRY "read labels.nii ! resample like=@truth interpolation=nearest "

START_TEST(each_stage_brings_the_labels_nearer)
{
    run_example("scans");
    const char *text = run_example("align");
    assert_json(text, "{'name': 'rigid', 'converged': 1}\n{'name': 'affine', 'converged': 1}\n"
                      "{'name': 'field', 'converged': 1, 'edges': 1}");
    text = shell_output("voxpipe run read field.nii ! jacobian ! statistics");
    ck_assert_double_gt(json_number_at(text, "0.min"), 0.3);

    static const char *const stages[] = {CARRY "transform=rigid.tfm", CARRY "transform=affine.tfm",
                                         "read carried.nii"};
    double before = mislabelled(CARRY);
    for (int i = 0; i < ROWS(stages); i++) {
        const double after = mislabelled(stages[i]);
        ck_assert_msg(after < 0.75 * before, "%s: %g after %g", stages[i], after, before);
        before = after;
    }

    assert_json(run_example("segment"), "{'filter': 'level_set'}\n{'count': 2}\n{'count': 2}");
    text = shell_output("voxpipe run read truth.nii ! threshold lower=3 upper=3 name=truth "
                        "! read carried.nii ! threshold lower=3 upper=3 ! compare with=@truth "
                        "! read ventricles.nii ! compare with=@truth");
    ck_assert_double_gt(json_number_at(text, "0.dice"), 0.95);
    ck_assert_double_gt(json_number_at(text, "1.dice"), 0.95);
    shell_output("'%s/Examples/Alignment/pictures.sh' && test -s demons.png", SOURCE_FOLDER);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_stage_brings_the_labels_nearer);
}
