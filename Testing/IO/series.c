/* Series of files: which are slices, their order, and writing all or none. */
#include "Testing/IO/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "scan [1]"

/* Makes the files that are named between spaces, in FOLDER. "name=7" is an image of one value,
 * "name=wide" one of another size, "name=empty" an empty file, and a bare name holds text. */
static void make_files(const char *names)
{
    mkdir(FOLDER, 0700);
    for (const char *at = names; *at; at += strspn(at, " ")) {
        char path[128], header[256];
        int length = (int)strcspn(at, " =");
        snprintf(path, sizeof path, FOLDER "/%.*s", length, at);
        const char *value = at[length] == '=' ? at + length + 1 : NULL;
        bool wide = value && *value == 'w';
        snprintf(header, sizeof header,
                 "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 1 %s\nencoding: text\n\n%ld %s",
                 wide ? "2" : "1", value ? strtol(value, NULL, 10) : 0, wide ? "0" : "");
        save_text(path, !value ? "some words" : *value == 'e' ? "" : header);
        at += strcspn(at, " ");
    }
}

static void assert_counts_up(vp_image *image, int64_t slices)
{
    assert_shape(vp_image_info(image), VP_U8, 1, (int64_t[]){1, 1, slices, 1});
    for (int64_t z = 0; z < slices; z++) {
        double value = 0;
        assert_ok(vp_image_get_pixel(image, 0, 0, z, 0, 0, &value));
        ck_assert_double_eq(value, (double)z + 1);
    }
}

static const struct {
    const char *files, *path;
    int slices;
    const char *warning;
} folders[] = {
    {"s10.x=3 s9.x=2 s8.x=1 S11.X=4", FOLDER, 4},
    {"s1=1 s2=2 Thumbs.db log1.txt ._s1=9 .s3=9", FOLDER "/", 2},
    {"b=2 a=1 c=3", FOLDER, 3},
    {"only=1 notes", FOLDER, 1},
    {"s1=1 s2=2 preview=wide", FOLDER, 2, "preview\" is passed over"},
    {"s1=1 s2=2 s4=3", FOLDER, 3,
     "gap in the numbers between \"" FOLDER "/s2\" and \"" FOLDER "/s4\""},
    {"s01=1 s1=2", FOLDER, 2, "repeated"},
    {"c1z1=1 c1z2=2 c2z1=3 c2z2=4", FOLDER, 4, "more than one number"},
    {"z1.5.x=1 z2.x=2 z2.5.x=3", FOLDER, 3},
    {"z1.5.x=1 z2.x=2 z2.5.x=3", FOLDER "/z*", 3},
    {"z-2=1 z-1=2 z0=3 z+1=4 z2=5", FOLDER, 5},
    {"z_-10=1 z_-9=2", FOLDER, 2},
    {"z-0.5=1 z-0.25=2 z0=3 z0.25=4 z0.5=5", FOLDER, 5},
    {"z0.33=1 z0.67=2 z1.00=3", FOLDER, 3},
    {"z0.25=1 z0.5=2", FOLDER, 2, "could also part two counters"},
    {"z0.25=1 z0.5=2 z1=3", FOLDER, 3, "step of the numbers changes"},
    {"z-3=1 z-1=2 z0=3", FOLDER, 3, "gap in the numbers"},
    {"img-8=1 img-9=2 img-10=3", FOLDER, 3},
    {"img-1=1 img-2=2 img-10=3", FOLDER, 3, "gap in the numbers"},
    {"s1.8=1 s1.9=2 s1.10=3 s1.11=4", FOLDER, 4},
    {"a1=9 a2=9 b2=1 b3=2 b.txt", FOLDER "/b*", 2},
    {"s009.x=1 s010.x=2 s011.y=9 sum.x=9", FOLDER "/s%03d.x", 2},
    {"s1=1 s2=2 s3=9", "sc*/s[12]", 2},
    {"s*=1 s2=9", FOLDER "/s*", 1},
};

START_TEST(finds_and_orders_the_slices)
{
    make_files(folders[_i].files);
    ck_assert(mkdir(FOLDER "/s5", 0700) == 0 && mkfifo(FOLDER "/s6", 0600) == 0);
    vp_image *image = read_image(folders[_i].path, NULL);
    assert_counts_up(image, folders[_i].slices);
    assert_warned(folders[_i].warning);
    vp_image_release(image);
}
END_TEST

static const struct {
    const char *files, *path;
    vp_status status;
    const char *cause;
} refusals[] = {
    {"s1=1 s2=wide s3=3", FOLDER, VP_ERR_FORMAT, "/s2\": it is 1x2 pixels"},
    {"s1=1 s2=2 s3=empty", FOLDER, VP_ERR_FORMAT, "/s3\": the file is empty"},
    {"s1=1 s2=2 s3", FOLDER "/s*", VP_ERR_FORMAT, "/s3\": its content"},
    {"s1=1 s2=300", FOLDER, VP_ERR_FORMAT, "/s2\": the data has \"300\""},
    {"dark1=1 dark2=2 view1=1 view2=2", FOLDER, VP_ERR_ARGUMENT, "\"dark1\" and \"view1\""},
    {"notes", FOLDER, VP_ERR_IO, "no image"},
    {"s1=1", FOLDER "/*.tif", VP_ERR_IO, "no file matches"},
};

START_TEST(names_the_file_that_does_not_fit)
{
    make_files(refusals[_i].files);
    assert_unreadable(refusals[_i].path, refusals[_i].status, refusals[_i].cause);
}
END_TEST

START_TEST(reads_again_when_the_files_change)
{
    static const char *const stages[] = {"s1=1 s2=2", "", "s3=3", "s1=01"};
    static const int executions[] = {1, 1, 2, 3};
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, FOLDER);
    for (int i = 0; i < ROWS(stages); i++) {
        make_files(stages[i]);
        if (i == 3) append_file(FOLDER "/s1", "\n", 1, PLAIN);
        assert_ok(vp_update(read));
        assert_counts_up(vp_output(read), i < 2 ? 2 : 3);
        ck_assert_int_eq(vp_filter_counter(read, "executions"), executions[i]);
    }
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(takes_the_step_from_the_origins)
{
    for (int z = 0; z < 3; z++) {
        char path[16], header[128];
        snprintf(path, sizeof path, "s%d", z);
        snprintf(header, sizeof header,
                 "NDims=3\nDimSize=1 1 1\nOffset=1 2 "
                 "%d\nElementType=MET_UCHAR\nElementDataFile=LOCAL\nx",
                 30 - 5 * z);
        save_text(path, header);
    }
    vp_image *image = read_image(".", NULL);
    assert_geometry(vp_image_info(image),
                    &(geometry){{1, 1, 5}, {1, 2, 30}, {1, 0, 0, 0, 1, 0, 0, 0, -1}}, 0);
    vp_image_release(image);
}
END_TEST

static const struct {
    const char *path, *last, *step;
    int64_t times;
    int files;
} written[] = {
    {"s%04d.tif", "s0010.tif", "read .", 1, 11},
    {"100%s_%d.png", "100%s_10.png", "read *.png", 1, 11},
    {"s%02d.mhd", "s10.raw", "read s%02d.mhd", 1, 22},
    {"t%d.nii.gz", "t2.nii.gz", "read .", 3, 3},
    {"s%d.raw", "s10.raw", "read . size=300,200 raw_type=u16 spacing=0.5,2,3", 1, 11},
};

START_TEST(writes_and_reads_a_series)
{
    vp_info info = vp_info_make(VP_U16, 300, 200, 11);
    info.size[3] = written[_i].times;
    memcpy(info.spacing, (double[]){0.5, 2, 3, 1}, sizeof info.spacing);
    vp_image *image = patterned_image(&info);
    assert_ok(write_image(image, written[_i].path, NULL));
    vp_image_release(image);
    ck_assert_int_eq(count_entries("."), written[_i].files);
    ck_assert(access(written[_i].last, F_OK) == 0);

    /* Over itself, in bands of rows. */
    vp_context *small = vp_context_new();
    assert_ok(vp_context_set(small, "memory", "100K"));
    vp_pipeline *pipeline = vp_pipeline_new(small);
    vp_filter *read = vp_parse(pipeline, written[_i].step);
    vp_write(read, written[_i].path);
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_int_gt(vp_filter_counter(read, "tiles"), 11 * written[_i].times);
    vp_pipeline_free(pipeline);
    vp_context_free(small);

    image = read_step(written[_i].step);
    assert_patterned(image, &info);
    assert_geometry(vp_image_info(image), &(geometry){{0.5, 2, 3}}, 0);
    ck_assert_int_eq(count_entries("."), written[_i].files);
    vp_image_release(image);
}
END_TEST

START_TEST(warns_of_slices_left_from_before)
{
    vp_image_release(read_step("constant 2,2,3 ! write s%d.tif"));
    assert_warned(NULL);
    vp_image_release(read_step("constant 2,2,2 ! write s%d.tif"));
    assert_warned("\"s2.tif\" is left");
}
END_TEST

static int idle_descriptors;

/* Once the files have been begun, something takes the name of the first away. */
static void obstruct(void *user, const vp_filter *running, double fraction)
{
    (void)running, (void)fraction;
    const char *const *names = user;
    if (count_entries("/proc/self/fd") > idle_descriptors) mkdir(names[1], 0700);
}

START_TEST(a_failure_leaves_all_the_old_files)
{
    static const char *const names[][3] = {{"a.mhd", "a.raw", "a.mhd"},
                                           {"s%d.nrrd", "s0.nrrd", "s1.nrrd"}};
    save_text(names[_i][2], "old");
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write = vp_write(vp_constant(pipeline, 50, 50, 3, 1), names[_i][0]);
    idle_descriptors = count_entries("/proc/self/fd");
    vp_pipeline_on_progress(pipeline, obstruct, (void *)names[_i]);
    ck_assert_int_eq(vp_update(write), VP_ERR_IO);
    size_t bytes = 0;
    char *kept = (char *)load_file(names[_i][2], &bytes);
    ck_assert_str_eq(kept, "old");
    ck_assert_int_eq(count_entries("."), 2);
    free(kept);

    vp_pipeline_on_progress(pipeline, NULL, NULL);
    ck_assert(rmdir(names[_i][1]) == 0);
    assert_ok(vp_update(write));
    ck_assert_int_eq(count_entries("."), 2 + _i);
    vp_pipeline_free(pipeline);
}
END_TEST

static const struct {
    const char *path, *warning;
} films[] = {{"t%d.tif"},
             {"t%d.ome.tif"},
             {"t%d.png"},
             {"t%d.nii"},
             {"t%d.nrrd", "will be read as slices"},
             {"t%d.mha", "will be read as slices"}};

START_TEST(keeps_a_film_in_time_or_warns)
{
    vp_info info = vp_info_make(VP_U8, 5, 4, 1);
    info.size[3] = 3;
    info.spacing[3] = 0.25;
    vp_image *image = patterned_image(&info);
    assert_ok(write_image(image, films[_i].path, NULL));
    vp_image_release(image);
    image = read_image(films[_i].path, NULL);
    assert_warned(films[_i].warning);
    if (!films[_i].warning) {
        assert_patterned(image, &info);
        assert_geometry(vp_image_info(image), &(geometry){{1, 1, 1, 0.25}}, 0);
    }
    vp_image_release(image);
}
END_TEST

START_TEST(keeps_metadata_until_the_next_update)
{
    make_files("s1=1 s2=2");
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, FOLDER);
    ck_assert_ptr_null(vp_read_metadata(read, 0, NULL));
    assert_ok(vp_update_info(read, NULL));
    const char *format = NULL, *files = NULL;
    ck_assert_str_eq(vp_read_metadata(read, 0, &format), "format");
    ck_assert_str_eq(vp_read_metadata(read, 1, &files), "files");
    vp_set(read, "path", "absent");
    ck_assert_str_eq(format, "NRRD");
    ck_assert_str_eq(files, "2");
    ck_assert_int_eq(vp_update_info(read, NULL), VP_ERR_IO);
    ck_assert_ptr_null(vp_read_metadata(read, 0, &format));
    ck_assert_ptr_null(format);
    vp_pipeline_free(pipeline);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, keeps_metadata_until_the_next_update);
    tcase_add_loop_test(tests, finds_and_orders_the_slices, 0, ROWS(folders));
    tcase_add_loop_test(tests, names_the_file_that_does_not_fit, 0, ROWS(refusals));
    tcase_add_test(tests, reads_again_when_the_files_change);
    tcase_add_test(tests, takes_the_step_from_the_origins);
    tcase_add_loop_test(tests, writes_and_reads_a_series, 0, ROWS(written));
    tcase_add_test(tests, warns_of_slices_left_from_before);
    tcase_add_loop_test(tests, a_failure_leaves_all_the_old_files, 0, 2);
    tcase_add_loop_test(tests, keeps_a_film_in_time_or_warns, 0, ROWS(films));
}
