/* The names in a stranger's files: never a format string, only regular files, and with `confine`
 * nothing outside their folder. */
#include "Testing/IO/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define META "NDims = 3\nDimSize = 2 2 1\nElementType = MET_UCHAR\nElementDataFile = "
#define NRRD "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 1\nencoding: raw\ndata file: "

static const char *const headers[] = {META, NRRD, META "LIST\n", NRRD "LIST\n"};

static void save_header(const char *path, const char *start, const char *name)
{
    char text[4500];
    snprintf(text, sizeof text, "%s%s\n", start, name);
    save_text(path, text);
}

static void assert_reads(const char *step, double first)
{
    vp_image *image = read_step(step);
    double value = NAN;
    assert_ok(vp_image_get_pixel(image, 0, 0, 0, 0, 0, &value));
    ck_assert_double_eq(value, first);
    vp_image_release(image);
}

/* ---- Format strings ---- */

static const char *const conversions[] = {"%s%s%s%s%s%s%s%s", "%n%n%n%n", "%d%d",  "%1$s%9$n",
                                          "%999999999d",      "%*d%ld",   "%%%hhn"};

START_TEST(a_conversion_in_a_name_is_only_text)
{
    const char *name = conversions[_i];
    char text[128];
    for (int i = 0; i < ROWS(headers); i++) {
        save_header("header", headers[i], name);
        assert_unreadable("header", VP_ERR_IO, name);
        save_text(name, "ABCD");
        assert_reads("read header", 'A');
        ck_assert(unlink(name) == 0);
    }
    if (strcmp(name, "%d%d") == 0) return;

    /* Beside a pattern's own number. */
    snprintf(text, sizeof text, "%s_07", name);
    save_text(text, "BCDE");
    snprintf(text, sizeof text, "%s_%%02d 7 7 1", name);
    for (int i = 0; i < 2; i++) {
        save_header("header", headers[i], text);
        assert_reads("read header", 'B');
    }
    snprintf(text, sizeof text, "constant 2,2,2 value=5 ! write %s_%%03d.tif", name);
    assert_reads(text, 5);
    snprintf(text, sizeof text, "%s_001.tif", name);
    ck_assert(access(text, F_OK) == 0);
    snprintf(text, sizeof text, "read %s_%%03d.tif", name);
    assert_reads(text, 5);
}
END_TEST

/* ---- Kinds of file ---- */

static int watch(const char *path)
{
    int watcher = inotify_init1(IN_NONBLOCK);
    ck_assert(watcher >= 0 && inotify_add_watch(watcher, path, IN_OPEN) >= 0);
    return watcher;
}

/* Events without a name are about a watched folder itself. */
static void assert_no_file_was_opened(int watcher)
{
    _Alignas(struct inotify_event) char events[4096];
    ssize_t bytes = read(watcher, events, sizeof events);
    for (ssize_t at = 0; at < bytes;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        ck_assert_msg(event->mask & IN_ISDIR, "a file was opened");
        at += (ssize_t)(sizeof *event + event->len);
    }
    close(watcher);
}

static void save_ome(const char *path, const char *companion)
{
    char xml[256];
    snprintf(xml, sizeof xml, "<OME><BinaryOnly MetadataFile='%s'/></OME>", companion);
    make_tiff(path, &(tiff_spec){.description = xml});
}

START_TEST(a_named_file_must_be_regular_and_is_not_opened_otherwise)
{
    vp_image_release(read_step("constant 2 ! write a.hdr"));
    ck_assert(unlink("a.img") == 0 && mkfifo("pipe1", 0600) == 0 && mkdir("folder", 0700) == 0);
    ck_assert(symlink(_i ? "folder" : "pipe1", "a.img") == 0);
    const char *name = _i ? "folder" : "pipe1", *cause = _i ? "a folder" : "not a regular file";
    int watcher = watch("pipe1");
    for (int i = 0; i < ROWS(headers); i++) {
        save_header("header", headers[i], name);
        assert_unreadable("header", VP_ERR_IO, cause);
        assert_step_fails("read header confine=true", VP_ERR_IO, cause);
    }
    save_header("header", NRRD, "pipe%d 1 1 1");
    assert_unreadable("header", VP_ERR_IO, "not a regular file");
    save_ome("a.tif", name);
    assert_unreadable("a.tif", VP_ERR_IO, cause);
    assert_unreadable("a.hdr", VP_ERR_IO, cause);
    assert_no_file_was_opened(watcher);
}
END_TEST

/* ---- Confinement ---- */

/* "in" is the stranger's folder, and "out" is not. */
static void make_folders(void)
{
    ck_assert(mkdir("in", 0700) == 0 && mkdir("in/sub", 0700) == 0 && mkdir("out", 0700) == 0);
    save_text("out/d1", "SECR");
    save_text("in/sub/d1", "OPEN");
    ck_assert(symlink("../out/d1", "in/link1") == 0 && symlink("../out", "in/door") == 0);
}

static void assert_confined(const char *path, const char *cause)
{
    char step[128];
    snprintf(step, sizeof step, "read %s", path);
    vp_image_release(read_step(step));
    int watcher = watch("out");
    snprintf(step, sizeof step, "read %s confine=true", path);
    assert_step_fails(step, VP_ERR_ARGUMENT, cause);
    assert_no_file_was_opened(watcher);
}

static const char *const escapes[][2] = {
    {"../out/d1", "\"..\""},           {"sub/../../out/d1", "\"..\""},
    {"link1", "symbolic link"},        {"door/d1", "symbolic link"},
    {NULL, "absolute path"},           {"../out/d%d 1 1 1", "\"..\""},
    {"link%d 1 1 1", "symbolic link"},
};

START_TEST(a_header_stays_in_its_folder)
{
    make_folders();
    char *absolute = realpath("out/d1", NULL);
    const char *name = escapes[_i][0] ? escapes[_i][0] : absolute;
    for (int i = 0; i < (strchr(name, ' ') ? 2 : ROWS(headers)); i++) {
        save_header("in/h1.txt", headers[i], name);
        static const char *const paths[] = {"in/h1.txt", "in/h%d.txt", "i*/h*"};
        for (int k = 0; k < ROWS(paths); k++) assert_confined(paths[k], escapes[_i][1]);
        ck_assert(chdir("in") == 0);
        assert_step_fails("read h1.txt confine=true", VP_ERR_ARGUMENT, escapes[_i][1]);
        ck_assert(chdir("..") == 0);
    }
    free(absolute);
}
END_TEST

START_TEST(what_lies_within_is_read)
{
    make_folders();
    ck_assert(symlink("in", "ours") == 0);
    save_header("in/h", headers[_i], _i % 2 ? "sub/d1" : "./sub//d1");
    /* The folder is the caller's own choice, however it is named. */
    assert_reads("read in/h confine=true", 'O');
    assert_reads("read out/../ours/h confine=true", 'O');
    assert_reads("read i*/h confine=true", 'O');
    vp_image_release(read_step("constant 2,2,3 value=7 ! write in/sub/s%d.mhd"));
    assert_reads("read ours/sub confine=true", 7);
}
END_TEST

static void move_out(const char *name)
{
    char in[32], out[32], link[32];
    snprintf(in, sizeof in, "in/%s", name);
    snprintf(out, sizeof out, "out/%s", name);
    snprintf(link, sizeof link, "../out/%s", name);
    ck_assert(rename(in, out) == 0 && symlink(link, in) == 0);
}

static const struct {
    const char *written, *moved, *read;
} links[] = {
    {"a.tif", "a.tif", "in/a.tif"},      {"a.hdr", "a.img", "in/a.hdr"},
    {"a.hdr", "a.hdr", "in/a.img"},      {"s%d.png", "s2.png", "in"},
    {"s%d.png", "s0.png", "in/s%d.png"}, {"s%d.nhdr", "s1.raw", "in/*.nhdr"},
    {"a.tif", "a.tif", "in/d*r/a.tif"},
};

START_TEST(no_link_is_followed)
{
    make_folders();
    char step[64];
    snprintf(step, sizeof step, "constant 2,2,3 ! write in/%s type=u8", links[_i].written);
    vp_image_release(read_step(step));
    move_out(links[_i].moved);
    assert_confined(links[_i].read, "symbolic link");
}
END_TEST

START_TEST(an_ome_companion_stays_in_the_folder)
{
    make_folders();
    save_text("in/c.ome", "<OME><Image><Pixels DimensionOrder='XYZCT' SizeX='37' SizeY='29'>"
                          "<TiffData/></Pixels></Image></OME>");
    save_ome("in/a.tif", "c.ome");
    vp_image_release(read_step("read in/a.tif confine=true"));
    move_out("c.ome");
    assert_confined("in/a.tif", "symbolic link");
}
END_TEST

static void make_slices(void)
{
    static const char *const slices[][2] = {
        {"in/first", "0\\0\\0"}, {"in/second", "0\\0\\1"}, {"in/third", "0\\0\\2"}};
    ck_assert(mkdir("in", 0700) == 0 && mkdir("out", 0700) == 0);
    for (int i = 0; i < ROWS(slices); i++) make_dicom(slices[i][0], &(dicom_spec){i, slices[i][1]});
}

START_TEST(dicom_stays_in_the_folder)
{
    make_slices();
    vp_image_release(read_step("read in confine=true"));
    move_out("third");
    assert_confined("in", "symbolic link");
}
END_TEST

START_TEST(a_dicom_slice_that_cannot_be_opened_is_not_passed_over)
{
    make_slices();
    move_out("third");
    ck_assert(unlink("out/third") == 0);
    assert_unreadable("in", VP_ERR_IO, "third");
}
END_TEST

START_TEST(a_link_that_comes_after_the_header_is_not_followed)
{
    make_folders();
    save_header("in/h", META, "sub/d1");
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_parse(pipeline, "read in/h confine=true");
    assert_ok(vp_update_info(read, NULL));
    move_out("sub");
    ck_assert_int_eq(vp_update(read), VP_ERR_ARGUMENT);
    vp_pipeline_free(pipeline);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_conversion_in_a_name_is_only_text, 0, ROWS(conversions));
    tcase_add_loop_test(tests, a_named_file_must_be_regular_and_is_not_opened_otherwise, 0, 2);
    tcase_add_loop_test(tests, a_header_stays_in_its_folder, 0, ROWS(escapes));
    tcase_add_loop_test(tests, what_lies_within_is_read, 0, ROWS(headers));
    tcase_add_loop_test(tests, no_link_is_followed, 0, ROWS(links));
    tcase_add_test(tests, an_ome_companion_stays_in_the_folder);
    tcase_add_test(tests, a_link_that_comes_after_the_header_is_not_followed);
    if (!HAVE_DICOM) {
        puts("SKIPPED: strangers' DICOM files, since this build has no GDCM");
        return;
    }
    tcase_add_test(tests, dicom_stays_in_the_folder);
    tcase_add_test(tests, a_dicom_slice_that_cannot_be_opened_is_not_passed_over);
}
