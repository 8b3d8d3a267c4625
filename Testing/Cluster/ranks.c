/* Pipelines that are divided among ranks, against the same ones in a single process. */
#include "crew.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <voxpipe/ranks.h>

#define NOISY(size) "phantom size=" size " ! noise sigma=0.3 name=a ! "
#define VOLUME NOISY("37,21,11")
#define PICTURE NOISY("45,70")
#define THIN NOISY("37,21,2")
#define MOVIE NOISY("20,9,4,5")
#define PAIRED "noise sigma=1 seed=1 name=b ! @a ! compose with=@b ! "
/* Near where objects begin to span the image, so that they wind back and forth over the seams. */
#define SPECKS(size, lower)                                                                        \
    "phantom size=" size " ! multiply value=0 ! noise sigma=1 name=a ! "                           \
    "threshold lower=" lower " ! "

static const struct {
    const char *steps, *memory;
} same[] = {
    {VOLUME "gaussian sigma=1.5px ! median radius=1 ! threshold lower=0.3 ! write a.nrrd"},
    {VOLUME "write a.tif ! write b.nii ! write c.hdr ! write d.mhd ! write e.mha ! write f.raw "
            "! write g.nhdr sync=true ! write h.ome.tif type=u16"},
    {VOLUME PAIRED "write a.tif ! write b.nii ! write c.nrrd"},
    {MOVIE PAIRED "gaussian sigma=1px ! write a.tif ! write b.nii ! write c%d.nii.gz ! statistics"},
    {PICTURE PAIRED "gradient_magnitude ! write a.tif ! write b.nii ! write c%d.mhd ! statistics"},
    {NOISY("300,500,2") "write a.tif"},
    {VOLUME "write a%02d.png type=u8 ! write b%02d.tif compression=deflate ! write c%02d.mhd"},
    {THIN "write a.tif ! write b%d.tif ! normalize ! histogram ! curvature_flow ! write c.mha"},
    {NOISY("50,1") "anisotropic_diffusion iterations=2 ! statistics ! write a.nrrd"},
    {VOLUME
     "flip axes=z ! write a.mha ! permute order=z,x,y ! write b.mha ! collapse ! write c.mha "
     "! @a ! resample size=20,30,17 ! write d.mha ! @a ! mean radius=1 border=wrap ! write "
     "e.mha"},
    {VOLUME "add value=1e4 ! statistics ! compare with=@a ! inner_product with=@a"},
    /* The true sum is 0, and what rounding leaves of it depends on the order. */
    {"phantom size=9,40,30 type=f64 ! noise sigma=30 ! expr 'exp(a)' name=e ! flip axes=z ! "
     "subtract with=@e ! statistics"},
    {VOLUME "histogram bins=20 percentiles=1,50,99.5 ! otsu ! write a.tif ! @a ! rescale "
            "percentiles=2,98 type=u8 ! histogram percentiles=30 ! normalize ! write b.tif"},
    {VOLUME "anisotropic_diffusion iterations=3 ! gaussian sigma=2px ! write a.tif ! @a ! "
            "curvature_flow iterations=4 ! flip axes=z ! write b.tif ! crop index=1,2,8 ! "
            "curvature_flow iterations=2 ! threshold lower=0.2 ! write c.tif"},
    {PICTURE "anisotropic_diffusion iterations=3 ! write a.tif"},
    {MOVIE PAIRED "anisotropic_diffusion iterations=2 ! write a.nii"},
    {"phantom size=3 ! add value=1 ! normalize ! expr 'abs(a)' name=k ! " VOLUME
     "clamp lower=0 ! richardson_lucy kernel=@k iterations=3 method=direct ! write a.tif"},
    {NOISY("64,64,48") "anisotropic_diffusion iterations=2 ! statistics ! write a.tif", "600K"},
    {SPECKS("37,21,11", "0.5") "label ! write a.tif"},
    {SPECKS("37,21,11", "1.3") "label connectivity=full type=u16 ! dilate radius=1 ! write a.tif"},
    {SPECKS("70,70", "-0.2") "label ! flip axes=y ! write a.tif"},
    {SPECKS("70,70", "0.25") "label connectivity=full ! write a.tif"},
    {SPECKS("37,21,2", "0.4") "label ! write a.tif"},
    {SPECKS("20,9,4,5", "0.6") "label ! write a.nii"},
    {VOLUME PAIRED "threshold lower=0.5 ! label ! write a.nii"},
    {SPECKS("64,64,48", "0.5") "label ! write a.tif", "400K"},
    {"phantom_projections views=24 size=24,24,10 ! fbp ! write a.tif ! statistics"},
    {"phantom_projections views=24 size=24,24,14 geometry=cone sod=90 sdd=140 ! fbp geometry=cone "
     "sod=90 sdd=140 ! write a.tif"},
    {"phantom_projections views=60 size=40,40,6 center=21 ! remove_stripes ! find_center ! fbp "
     "center=auto ! write a.tif"},
};

static void run_in(const char *folder, member *members, int count, int runs)
{
    mkdir(folder, 0777);
    ck_assert_int_eq(chdir(folder), 0);
    crew_run(members, count, runs);
    ck_assert_int_eq(chdir(".."), 0);
}

static void assert_same_file(const char *expected, const char *found)
{
    FILE *first = fopen(expected, "rb"), *second = fopen(found, "rb");
    ck_assert_msg(first && second, "%s is missing", found);
    int a, b;
    do a = getc_unlocked(first), b = getc_unlocked(second);
    while (a == b && a != EOF);
    ck_assert_msg(a == b, "%s differs at byte %ld", found, ftell(second));
    fclose(first);
    fclose(second);
}

/* It sees hidden folders too. */
static void assert_same_as_alone(const char *folder)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob_t expected, found;
    ck_assert_int_eq(glob("alone/*", GLOB_PERIOD, NULL, &expected), 0);
    ck_assert_int_eq(glob(pattern, GLOB_PERIOD, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, expected.gl_pathc);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ck_assert_str_eq(strchr(found.gl_pathv[i], '/'), strchr(expected.gl_pathv[i], '/'));
        assert_same_file(expected.gl_pathv[i], found.gl_pathv[i]);
    }
    globfree(&expected);
    globfree(&found);
}

static member alone, members[MOST_RANKS];

static void run_alone(const char *steps)
{
    alone = (member){steps};
    run_in("alone", &alone, 0, 1);
    ck_assert_msg(alone.status == VP_OK, "%s", alone.said);
    memset(members, 0, sizeof members);
    members[0].steps = steps;
}

static void check_against_alone(int count, int runs)
{
    char folder[16];
    snprintf(folder, sizeof folder, "by%d", count);
    run_in(folder, members, count, runs);
    for (int rank = 0; rank < count; rank++)
        ck_assert_msg(members[rank].status == VP_OK && strcmp(members[rank].said, alone.said) == 0,
                      "rank %d of %d: %.600s\nalone: %.600s", rank, count, members[rank].said,
                      alone.said);
    assert_same_as_alone(folder);
}

START_TEST(ranks_give_the_same_bytes)
{
    run_alone(same[_i].steps);
    members[0].memory = same[_i].memory;
    for (int count = 1; count <= (testing_all() ? MOST_RANKS : 4); count++)
        check_against_alone(count, 1);
}
END_TEST

/* A new filter is refused, or else must be right. */
START_TEST(each_filter_is_right_or_refused)
{
    const vp_filter_class *filter = vp_context_filter(NULL, (size_t)_i);
    char example[1024], steps[1100];
    if (!example_steps(filter, "20,18,13", example, sizeof example)) return;
    snprintf(steps, sizeof steps, "%s ! write a.raw", example);
    members[0].steps = steps;
    run_in("tried", members, 3, 1);
    if (strstr(members[0].said, "cannot be divided among ranks")) return;
    run_alone(steps);
    check_against_alone(3, 1);
}
END_TEST

/* They then fuse, tile and spill differently, but must still meet for the same steps. */
START_TEST(ranks_may_differ_in_memory_and_run_again)
{
    run_alone(NOISY("64,64,48") "statistics ! otsu name=m ! @a ! curvature_flow iterations=2 "
                                "keep=true ! multiply with=@m ! histogram ! write a.tif");
    members[1].memory = "700K";
    check_against_alone(3, 2);
    ck_assert_int_lt(members[1].peak_bytes, members[0].peak_bytes);
}
END_TEST

START_TEST(ranks_may_differ_in_devices)
{
    run_alone(VOLUME "anisotropic_diffusion iterations=2 ! write a.tif");
    /* Rank 0 is the main thread. On another, LLVM's signal stack would upset AddressSanitizer. */
    members[0].devices = "opencl:0";
    members[1].devices = members[2].devices = "cpu";
    check_against_alone(3, 1);
}
END_TEST

START_TEST(a_rank_holds_its_portion_and_receives_halos)
{
    /* A slice from either side, after each iteration but the last. */
    enum { SLICE_BYTES = 64 * 64 * 4, HALO_BYTES = 2 * 3 * SLICE_BYTES };
    run_alone(NOISY("64,64,96") "curvature_flow iterations=4 ! write a.tif");
    check_against_alone(4, 1);
    ck_assert_int_lt(members[1].peak_bytes, alone.peak_bytes / 2);
    ck_assert_uint_ge(members[1].received_bytes, HALO_BYTES);
    ck_assert_uint_lt(members[1].received_bytes, HALO_BYTES + SLICE_BYTES);
}
END_TEST

START_TEST(a_portion_that_fits_is_made_once_for_all_scans)
{
    run_alone("phantom size=16 ! otsu ! statistics");
    check_against_alone(2, 1);
    ck_assert_int_eq(members[0].tiles, alone.tiles);
}
END_TEST

START_TEST(a_halo_may_take_several_messages)
{
    run_alone("phantom size=600,450,2 ! curvature_flow iterations=2 ! statistics");
    check_against_alone(2, 1);
}
END_TEST

/* ---- Failures ---- */

static void check_failure(int count, vp_status status, const char *message)
{
    run_in("failed", members, count, 1);
    for (int rank = 0; rank < count; rank++) {
        ck_assert_msg(members[rank].status == status, "%s", members[rank].said);
        assert_contains(members[rank].said, message);
        ck_assert_str_eq(members[rank].said, members[0].said);
    }
}

static const struct {
    const char *steps, *message;
} refused[] = {
    {VOLUME "threshold lower=1 ! distance ! write a.tif",
     "distance: this step cannot be divided among ranks, as it needs whole lines along z; end"},
    {VOLUME "fft ! write a.nrrd", "fft: this step cannot be divided"},
    {VOLUME "write a.tif ! maxima ! write b.tif", "as it needs its whole input at once"},
    {VOLUME "threshold lower=1 ! fill_holes ! write a.tif", "fill_holes: this step cannot"},
    {VOLUME "threshold lower=1 ! label ! measure", "measure: this step cannot"},
    {VOLUME "register fixed=@a ! write a.tif", "register: this step cannot"},
    {VOLUME "write a.nii.gz", "ranks cannot share a PNG or a compressed file; write an"},
    {VOLUME "write a.tif compression=deflate", "ranks cannot share"},
    {PICTURE "write a.png type=u8", "ranks cannot share"},
    {VOLUME "preview a.png", "run this step on that file in a single process"},
};

START_TEST(other_steps_are_refused_before_any_work)
{
    members[0].steps = refused[_i].steps;
    check_failure(3, VP_ERR_UNSUPPORTED, refused[_i].message);
    ck_assert_ptr_null(strstr(members[0].said, "rank 0"));
    for (int rank = 0; rank < 3; rank++) ck_assert_int_eq(members[rank].executions, 0);
    ck_assert_int_eq(rmdir("failed"), 0);
}
END_TEST

#define OUTPUTS "statistics ! curvature_flow iterations=3 ! write a.tif ! write b%02d.mhd"

START_TEST(one_rank_fails_all_and_the_old_files_stay)
{
    run_alone("phantom size=5 ! " OUTPUTS);
    run_in("failed", members, 0, 1);
    members[0].steps = NOISY("128,64,12") OUTPUTS;
    if (_i == 0) {
        members[2].cancels = true;
        check_failure(3, VP_ERR_CANCELLED, "cancelled");
        ck_assert_int_eq(members[2].alerts, 1);
    } else if (_i == 1) {
        members[1].memory = "1K";
        check_failure(3, VP_ERR_MEMORY, "rank 1: ");
    } else if (_i == 2) {
        members[2].steps = "read none.tif ! " OUTPUTS;
        check_failure(3, VP_ERR_IO, "rank 2: read: cannot read \"none.tif\"");
    } else {
        members[1].steps = NOISY("128,64,12") "add value=1 ! " OUTPUTS;
        check_failure(3, VP_ERR_ARGUMENT, "must run one pipeline");
    }
    assert_same_as_alone("failed");
}
END_TEST

START_TEST(too_many_labels_are_counted_over_all_ranks)
{
    members[0].steps = SPECKS("37,21,11", "1.3") "label type=u8 ! write a.tif";
    alone = members[0];
    crew_run(&alone, 0, 1);
    assert_contains(alone.said, "type=u8 can number only 255");
    check_failure(4, VP_ERR_ARGUMENT, alone.said);
}
END_TEST

static bool refuse_exchange(void *user, int to, const void *sent, size_t sent_bytes, int from,
                            void *received, size_t received_bytes)
{
    (void)to, (void)sent, (void)sent_bytes, (void)from, (void)received, (void)received_bytes;
    ++*(int *)user;
    return false;
}

START_TEST(misuse_is_refused)
{
    int calls = 0;
    vp_ranks ranks = {sizeof ranks, 2, 2, refuse_exchange, .user = &calls};
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    ck_assert_int_eq(vp_pipeline_set_ranks(pipeline, &ranks), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "no rank 2 among 2");
    ranks.rank = 1;
    assert_ok(vp_pipeline_set_ranks(pipeline, &ranks));
    vp_filter *last = vp_parse(pipeline, "phantom size=8 ! statistics");
    ck_assert_int_eq(vp_pipeline_set_ranks(pipeline, &ranks), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "before any step");
    vp_pipeline_clear_error(pipeline);
    ck_assert_int_eq(vp_update(last), VP_ERR_UNSUPPORTED);
    assert_contains(vp_pipeline_explain(pipeline), "divided along z among 2 of the 2 ranks");
    ck_assert_int_eq(calls, 0);
    ck_assert_int_eq(vp_pipeline_run(pipeline), VP_ERR_IO);
    assert_contains(vp_pipeline_error(pipeline), "lost touch");
    ck_assert_int_eq(calls, 1);
    vp_pipeline_free(pipeline);
}
END_TEST

/* ---- A share of the machine ---- */

START_TEST(a_share_has_its_part_of_the_memory)
{
    vp_context *context = vp_context_new();
    const uint64_t all = vp_context_device(context, 0)->memory_bytes;
    assert_ok(vp_context_set(context, "machine_share", "2/4"));
    ck_assert_uint_eq(vp_context_device(context, 0)->memory_bytes, all / 4);
    static const char *const bad[] = {"", "2", "0/4", "5/4", "1/2.5", "1/2x"};
    for (int i = 0; i < ROWS(bad); i++)
        ck_assert_int_eq(vp_context_set(context, "machine_share", bad[i]), VP_ERR_ARGUMENT);
    assert_ok(vp_context_set(context, "machine_share", NULL));
    ck_assert_uint_eq(vp_context_device(context, 0)->memory_bytes, all);
    vp_context_free(context);
}
END_TEST

/* On a machine with just PoCL's two devices. */
START_TEST(devices_are_dealt_to_the_shares)
{
    static const char *const rows[][2] = {{"1/1", "among opencl:0,opencl:1"},
                                          {"1/2", "on opencl:0\n"},
                                          {"2/2", "on opencl:1\n"},
                                          {"2/3", "on opencl:1\n"},
                                          {"3/3", "on opencl:0\n"}};
    assert_ok(vp_context_set(NULL, "devices", "opencl"));
    if (!vp_context_device(NULL, 2) || vp_context_device(NULL, 3)) return;
    for (int i = 0; i < ROWS(rows); i++) {
        assert_ok(vp_context_set(NULL, "machine_share", rows[i][0]));
        vp_pipeline *pipeline = vp_pipeline_new(NULL);
        vp_parse(pipeline, "phantom size=8 ! statistics");
        assert_contains(vp_pipeline_explain(pipeline), rows[i][1]);
        vp_pipeline_free(pipeline);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, ranks_give_the_same_bytes, 0, ROWS(same));
    int filters = 0;
    while (vp_context_filter(NULL, (size_t)filters)) filters++;
    tcase_add_loop_test(tests, each_filter_is_right_or_refused, 0, filters);
    tcase_add_test(tests, ranks_may_differ_in_memory_and_run_again);
    tcase_add_test(tests, a_rank_holds_its_portion_and_receives_halos);
    tcase_add_test(tests, a_portion_that_fits_is_made_once_for_all_scans);
    tcase_add_test(tests, a_halo_may_take_several_messages);
    tcase_add_loop_test(tests, other_steps_are_refused_before_any_work, 0, ROWS(refused));
    tcase_add_loop_test(tests, one_rank_fails_all_and_the_old_files_stay, 0, 4);
    tcase_add_test(tests, too_many_labels_are_counted_over_all_ranks);
    tcase_add_test(tests, misuse_is_refused);
    tcase_add_test(tests, a_share_has_its_part_of_the_memory);
    if (!opencl_is_expected()) return;
    tcase_add_test(tests, ranks_may_differ_in_devices);
    tcase_add_test(tests, devices_are_dealt_to_the_shares);
}
