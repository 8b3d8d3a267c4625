/* The `read` and `write` filters in a pipeline: files that change, writes that fail, parameters. */
#include "Testing/IO/files.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char *const paths[] = {"a.tif", "a.png"};

static vp_info write_pattern(const char *path, vp_type type, int64_t width)
{
    vp_info info = vp_info_make(type, width, 20, 1);
    vp_image *image = patterned_image(&info);
    assert_ok(write_image(image, path, NULL));
    vp_image_release(image);
    return info;
}

static void assert_file_holds(const char *path, const vp_info *info)
{
    vp_image *image = read_image(path, NULL);
    assert_patterned(image, info);
    vp_image_release(image);
}

static void assert_executions(vp_filter *filter, int64_t executions)
{
    assert_ok(vp_update(filter));
    ck_assert_int_eq(vp_filter_counter(filter, "executions"), executions);
}

/* ---- Reading ---- */

START_TEST(content_decides_the_format)
{
    vp_info info = write_pattern(paths[_i], VP_U16, 30);
    ck_assert(rename(paths[_i], paths[1 - _i]) == 0);
    assert_file_holds(paths[1 - _i], &info);
}
END_TEST

START_TEST(reads_again_only_after_a_change)
{
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, paths[_i]);
    ck_assert_int_eq(vp_update(read), VP_ERR_IO);

    write_pattern(paths[_i], VP_U8, 30);
    int descriptors = count_entries("/proc/self/fd");
    assert_executions(read, 1);
    assert_executions(read, 1);
    ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);

    vp_info info = write_pattern(paths[_i], VP_U16, 31);
    assert_executions(read, 2);
    assert_patterned(vp_output(read), &info);

    ck_assert(unlink(paths[_i]) == 0);
    ck_assert_int_eq(vp_update(read), VP_ERR_IO);
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(notices_a_rewrite_that_keeps_size_and_time)
{
    make_tiff("a.tif", &(tiff_spec){.sample_format = 1});
    struct stat before, after;
    ck_assert(stat("a.tif", &before) == 0);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, "a.tif");
    assert_executions(read, 1);
    /* Until the file system's clock has ticked. */
    do {
        make_tiff("a.tif", &(tiff_spec){.sample_format = 2});
        ck_assert(utimensat(AT_FDCWD, "a.tif", (struct timespec[]){before.st_atim, before.st_mtim},
                            0) == 0);
        ck_assert(stat("a.tif", &after) == 0);
    } while (memcmp(&after.st_ctim, &before.st_ctim, sizeof after.st_ctim) == 0);
    ck_assert(after.st_ino == before.st_ino && after.st_size == before.st_size);
    assert_executions(read, 2);
    ck_assert_int_eq(vp_image_info(vp_output(read))->type, VP_I8);
    vp_pipeline_free(pipeline);
}
END_TEST

/* Its `inform` runs after the reader's, and before any pixel is read. */
static vp_status swap_file(vp_filter *filter, vp_outline *outline)
{
    (void)outline;
    if (access("next", F_OK) == 0) ck_assert(rename("next", vp_get_text(filter, "path")) == 0);
    return VP_OK;
}

static vp_status look_at_input(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    vp_view view;
    return vp_job_input(job, 0, VP_TYPE_NONE, &view);
}

START_TEST(refuses_a_file_swapped_during_the_update)
{
    static const vp_parameter parameters[] = {{"path", VP_PARAMETER_TEXT, NULL, "a file"}, {0}};
    static const vp_filter_class swapper = {VP_FILTER_CLASS,
                                            .name = "swap",
                                            .summary = "Replaces a file",
                                            .parameters = parameters,
                                            .output = VP_OUTPUT_INPUT,
                                            .flags = VP_FILTER_HOST,
                                            .inform = swap_file,
                                            .generate = look_at_input};
    assert_ok(vp_context_add_filter(NULL, &swapper));
    vp_info next = write_pattern(paths[_i], VP_U16, 15);
    ck_assert(rename(paths[_i], "next") == 0);
    write_pattern(paths[_i], VP_U8, 30);

    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, paths[_i]), *swap = vp_filter_after(read, "swap");
    vp_set(swap, "path", paths[_i]);
    ck_assert_int_eq(vp_update(swap), VP_ERR_IO);
    assert_contains(vp_pipeline_error(pipeline), "changed during the update");
    assert_ok(vp_update(swap));
    assert_patterned(vp_output(read), &next);
    vp_pipeline_free(pipeline);
}
END_TEST

/* The file's own spacing is 0.5 by 0.25 mm. */
static const struct {
    const char *spacing, *unit;
    double due_spacing[2];
    vp_unit due_unit;
} overrides[] = {
    {"2,3", NULL, {2, 3}, VP_UNIT_MM},         {"500um", NULL, {500, 500}, VP_UNIT_UM},
    {NULL, "micron", {0.5, 0.25}, VP_UNIT_UM}, {NULL, "none", {0.5, 0.25}, VP_UNIT_NONE},
    {"0.1um", "nm", {100, 100}, VP_UNIT_NM},   {"2px", NULL, {1, 0.5}, VP_UNIT_MM},
    {"3um", "none", {3, 3}, VP_UNIT_UM},
};

START_TEST(parameters_override_the_geometry)
{
    make_png("a.png", &(png_spec){.bits = 8, .density = {2000, 4000}});
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, "a.png");
    vp_set(read, "spacing", overrides[_i].spacing);
    vp_set(read, "unit", overrides[_i].unit);
    vp_info info = vp_info_make(VP_U8, 1, 1, 1);
    assert_ok(vp_update_info(read, &info));
    assert_near(info.spacing, overrides[_i].due_spacing, 2, 1e-12);
    ck_assert_int_eq(info.unit, overrides[_i].due_unit);

    vp_set(read, "unit", "furlong");
    ck_assert_int_eq(vp_update(read), VP_ERR_ARGUMENT);
    assert_contains(vp_pipeline_error(pipeline), "furlong");
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(a_new_unit_converts_the_other_lengths)
{
    vp_info info = vp_info_make(VP_U8, 4, 3, 1);
    info.size[3] = 2;
    info.unit = VP_UNIT_MM;
    memcpy(info.spacing, (double[]){0.5, 0.5, 2, 7}, sizeof info.spacing);
    memcpy(info.origin, (double[]){1, -2, 3, 60}, sizeof info.origin);
    vp_image *image = patterned_image(&info);
    assert_ok(write_image(image, "a.tif", NULL));
    vp_image_release(image);

    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, "a.tif");
    vp_set(read, "spacing", "0.2,0.3um");
    assert_ok(vp_update_info(read, &info));
    ck_assert_int_eq(info.unit, VP_UNIT_UM);
    assert_near(info.spacing, (double[]){0.2, 0.3, 2000, 7}, 4, 1e-12);
    assert_near(info.origin, (double[]){1000, -2000, 3000, 60}, 4, 1e-12);
    vp_pipeline_free(pipeline);
}
END_TEST

/* ---- Writing ---- */

START_TEST(writes_again_only_when_its_file_is_lost)
{
    vp_info info = vp_info_make(VP_U8, 9, 7, 1);
    vp_image *image = patterned_image(&info);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write = vp_write(vp_input(pipeline, image), paths[_i]);
    assert_executions(write, 1);
    assert_executions(write, 1);
    ck_assert(unlink(paths[_i]) == 0);
    assert_executions(write, 2);
    write_pattern(paths[_i], VP_U16, 30);
    assert_executions(write, 3);
    assert_file_holds(paths[_i], &info);
    ck_assert_int_eq(count_entries("."), 1);
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}
END_TEST

START_TEST(writes_over_its_own_input)
{
    write_pattern(paths[_i], VP_U8, 30);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write = vp_write(vp_add_value(vp_read(pipeline, paths[_i]), 1000), paths[_i]);
    vp_set(write, "type", "u16");
    for (int round = 1; round <= 2; round++) {
        assert_ok(vp_update(write));
        vp_image *image = read_image(paths[_i], NULL);
        double value = 0;
        assert_ok(vp_image_get_pixel(image, 29, 19, 0, 0, 0, &value));
        ck_assert_double_eq(value, (double)pattern(29, 19, 0, 0, 8) + 1000 * round);
        vp_image_release(image);
    }
    vp_pipeline_free(pipeline);
}
END_TEST

static void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    ck_assert(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    /* Check records each passed assertion in a file, so none may come while the limit holds. */
    if (setrlimit(RLIMIT_FSIZE, &limit) != 0) ck_abort();
}

static void lift_file_size_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0) ck_abort();
    limit.rlim_cur = limit.rlim_max;
    ck_assert(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

START_TEST(a_full_disk_leaves_the_old_file)
{
    vp_info info = write_pattern(paths[_i], VP_U16, 10);
    struct stat whole;
    ck_assert(stat(paths[_i], &whole) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    vp_info old = write_pattern(paths[_i], VP_U8, 3);

    vp_image *image = patterned_image(&info);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write = vp_write(vp_input(pipeline, image), paths[_i]);
    int descriptors = count_entries("/proc/self/fd");
    for (off_t room = whole.st_size - 1; room >= 0; room -= 3) {
        limit_file_size((rlim_t)room);
        vp_status status = vp_update(write);
        lift_file_size_limit();
        ck_assert_int_eq(status, VP_ERR_IO);
        assert_contains(vp_pipeline_error(pipeline), paths[_i]);
        assert_contains(vp_pipeline_error(pipeline), "too large");
        assert_file_holds(paths[_i], &old);
        ck_assert_int_eq(count_entries("."), 1);
    }
    ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
    assert_ok(vp_update(write));
    assert_file_holds(paths[_i], &info);
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}
END_TEST

static int idle_descriptors;

static void cancel_once_writing(void *pipeline, const vp_filter *running, double fraction)
{
    (void)running, (void)fraction;
    if (count_entries("/proc/self/fd") > idle_descriptors) vp_pipeline_cancel(pipeline);
}

START_TEST(cancelling_leaves_the_old_file)
{
    vp_info old = write_pattern(paths[_i], VP_U8, 3), info = vp_info_make(VP_U16, 1500, 1000, 1);
    vp_image *image = patterned_image(&info);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *write = vp_write(vp_input(pipeline, image), paths[_i]);
    idle_descriptors = count_entries("/proc/self/fd");
    vp_pipeline_on_progress(pipeline, cancel_once_writing, pipeline);
    ck_assert_int_eq(vp_update(write), VP_ERR_CANCELLED);
    assert_file_holds(paths[_i], &old);
    ck_assert_int_eq(count_entries("."), 1);

    vp_pipeline_on_progress(pipeline, NULL, NULL);
    assert_ok(vp_update(write));
    assert_file_holds(paths[_i], &info);
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}
END_TEST

/* As a writer, it has its last call after the writers before it, and before those after it. */
static vp_status meddle(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    if (pass == 0) return VP_OK;
    if (strcmp(vp_filter_name(filter), "fails") == 0) return vp_fail(VP_ERR_IO, "no room");
    vp_pipeline_cancel(vp_filter_pipeline(filter));
    return VP_OK;
}

static vp_pipeline *meddled_pipeline(const char *text)
{
    static const vp_filter_class meddler = {VP_FILTER_CLASS,
                                            "meddle",
                                            "Cancels or fails",
                                            .output = VP_OUTPUT_INPUT,
                                            .flags = VP_FILTER_WRITER | VP_FILTER_HOST,
                                            .generate = look_at_input,
                                            .next_pass = meddle};
    assert_ok(vp_context_add_filter(NULL, &meddler));
    vp_pipeline *pipeline = new_pipeline();
    ck_assert(vp_parse(pipeline, text));
    return pipeline;
}

START_TEST(a_cancel_between_two_writers_is_dropped)
{
    vp_pipeline *pipeline = meddled_pipeline("constant 2 ! write a.tif ! meddle ! write b.mhd");
    for (int round = 0; round < 2; round++) assert_ok(vp_pipeline_run(pipeline));
    ck_assert_int_eq(count_entries("."), 3);
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(a_failure_between_two_writers_names_what_is_written)
{
    vp_pipeline *pipeline = meddled_pipeline(
        "constant 2 ! write a.tif ! write b.tif ! meddle name=fails ! write c.tif");
    ck_assert_int_eq(vp_pipeline_run(pipeline), VP_ERR_IO);
    ck_assert_str_eq(vp_pipeline_error(pipeline),
                     "meddle @fails: no room; already written: \"a.tif\", \"b.tif\"");
    ck_assert_int_eq(count_entries("."), 2);
    vp_pipeline_free(pipeline);
}
END_TEST

/* If it went on, the first would succeed, and the others find files that do not match. */
static const char *const long_looks[] = {"constant 1,1,1e5 ! write s%d.tif", "read slices",
                                         "read dicom"};

START_TEST(a_cancel_ends_the_look_at_a_series)
{
    ck_assert(mkdir("slices", 0700) == 0 && mkdir("dicom", 0700) == 0);
    write_pattern("slices/1.tif", VP_U8, 3);
    write_pattern("slices/2.tif", VP_U8, 4);
    make_dicom("dicom/1.dcm", &(dicom_spec){.series = 1});
    make_dicom("dicom/2.dcm", &(dicom_spec){.series = 2});
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *last = vp_parse(pipeline, long_looks[_i]);
    vp_pipeline_cancel(pipeline);
    ck_assert_int_eq(vp_update_info(last, NULL), VP_ERR_CANCELLED);
    vp_pipeline_free(pipeline);
}
END_TEST

static int permissions_of(const char *path)
{
    struct stat status;
    ck_assert(stat(path, &status) == 0);
    return (int)(status.st_mode & 0777);
}

START_TEST(keeps_permissions)
{
    umask(027);
    write_pattern("a.tif", VP_U8, 3);
    ck_assert_int_eq(permissions_of("a.tif"), 0640);
    ck_assert(chmod("a.tif", 0606) == 0);
    write_pattern("a.tif", VP_U8, 4);
    ck_assert_int_eq(permissions_of("a.tif"), 0606);
}
END_TEST

static const char access_acl[] = "system.posix_acl_access";
/* user::rw- user:4660:rw- group::--- mask::rw- other::---, as Linux stores it. */
static const char acl[] = "\2\0\0\0"
                          "\1\0\6\0\377\377\377\377"
                          "\2\0\6\0\x34\x12\0\0"
                          "\4\0\0\0\377\377\377\377"
                          "\20\0\6\0\377\377\377\377"
                          "\40\0\0\0\377\377\377\377";
enum { ACL_BYTES = sizeof acl - 1 };

START_TEST(keeps_an_acl_and_gains_none)
{
    char found[2 * ACL_BYTES];
    write_pattern("a.tif", VP_U8, 3);
    write_pattern("b.tif", VP_U8, 3);
    if (setxattr("a.tif", access_acl, acl, ACL_BYTES, 0) != 0) {
        puts("SKIPPED: keeps_an_acl_and_gains_none, as this file system has no ACLs");
        return;
    }
    write_pattern("a.tif", VP_U8, 4);
    ck_assert_int_eq(getxattr("a.tif", access_acl, found, sizeof found), ACL_BYTES);
    ck_assert_mem_eq(found, acl, ACL_BYTES);

    ck_assert(chmod("b.tif", 0640) == 0 &&
              setxattr(".", "system.posix_acl_default", acl, ACL_BYTES, 0) == 0);
    write_pattern("b.tif", VP_U8, 4);
    ck_assert_int_eq(getxattr("b.tif", access_acl, found, sizeof found), -1);
    ck_assert_int_eq(permissions_of("b.tif"), 0640);
}
END_TEST

START_TEST(writes_through_links)
{
    ck_assert(mkdir("sub", 0700) == 0 && symlink("sub/hop", "a.tif") == 0 &&
              symlink("real", "sub/hop") == 0);
    /* The first time, the links lead to nothing. */
    for (int width = 3; width <= 4; width++) {
        vp_info info = write_pattern("a.tif", VP_U8, width);
        assert_file_holds("sub/real", &info);
    }
    struct stat status;
    ck_assert(lstat("a.tif", &status) == 0 && S_ISLNK(status.st_mode));
    ck_assert_int_eq(count_entries("sub"), 2);
}
END_TEST

START_TEST(too_many_writers_for_the_descriptors_replace_nothing)
{
    const vp_info old = write_pattern("0.tif", VP_U8, 3);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *last = vp_parse(pipeline, "constant 2,2 device=cpu");
    for (int i = 0; i < 40; i++) {
        char path[16];
        snprintf(path, sizeof path, "%d.tif", i);
        last = vp_write(last, path);
    }
    struct rlimit limit;
    ck_assert(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    ck_assert(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, limit.rlim_max}) == 0);
    ck_assert_int_eq(vp_update(last), VP_ERR_IO);
    assert_contains(vp_pipeline_error(pipeline), "ulimit -n");
    ck_assert_int_eq(count_entries("."), 1);
    assert_file_holds("0.tif", &old);
    ck_assert(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    assert_ok(vp_update(last));
    ck_assert_int_eq(count_entries("."), 40);
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(replaces_only_regular_files)
{
    static const char *const targets[][2] = {
        {"album.tif", "is a folder"}, {"pipe.tif", "regular file"}, {"loop.tif", "symbolic link"}};
    ck_assert(mkdir("album.tif", 0700) == 0 && mkfifo("pipe.tif", 0600) == 0 &&
              symlink("loop.tif", "loop.tif") == 0);
    for (int i = 0; i < ROWS(targets); i++) {
        vp_pipeline *pipeline = new_pipeline();
        ck_assert_int_eq(vp_update(vp_write(vp_constant(pipeline, 2, 2, 1, 0), targets[i][0])),
                         VP_ERR_IO);
        assert_contains(vp_pipeline_error(pipeline), targets[i][1]);
        vp_pipeline_free(pipeline);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, content_decides_the_format, 0, ROWS(paths));
    tcase_add_loop_test(tests, reads_again_only_after_a_change, 0, ROWS(paths));
    tcase_add_test(tests, notices_a_rewrite_that_keeps_size_and_time);
    tcase_add_loop_test(tests, refuses_a_file_swapped_during_the_update, 0, ROWS(paths));
    tcase_add_test(tests, a_new_unit_converts_the_other_lengths);
    tcase_add_loop_test(tests, parameters_override_the_geometry, 0, ROWS(overrides));
    tcase_add_loop_test(tests, writes_again_only_when_its_file_is_lost, 0, ROWS(paths));
    tcase_add_loop_test(tests, writes_over_its_own_input, 0, ROWS(paths));
    tcase_add_loop_test(tests, a_full_disk_leaves_the_old_file, 0, ROWS(paths));
    tcase_add_loop_test(tests, cancelling_leaves_the_old_file, 0, ROWS(paths));
    tcase_add_test(tests, a_cancel_between_two_writers_is_dropped);
    tcase_add_test(tests, a_failure_between_two_writers_names_what_is_written);
    tcase_add_loop_test(tests, a_cancel_ends_the_look_at_a_series, 0, ROWS(long_looks));
    tcase_add_test(tests, keeps_permissions);
    tcase_add_test(tests, keeps_an_acl_and_gains_none);
    tcase_add_test(tests, writes_through_links);
    tcase_add_test(tests, too_many_writers_for_the_descriptors_replace_nothing);
    tcase_add_test(tests, replaces_only_regular_files);
}
