/* Reading OME-TIFF images that are spread over several files. */
#include "Testing/IO/files.h"

#include <stdio.h>
#include <sys/stat.h>
#include <tiffio.h>
#include <unistd.h>

#define DATA(where, name, uuid)                                                                    \
    "<TiffData " where "><UUID FileName='" name "'>" uuid "</UUID></TiffData>"
#define IMAGE(sizes, data)                                                                         \
    "<Image><Pixels DimensionOrder='XYZCT' SizeX='37' SizeY='29' " sizes ">" data                  \
    "</Pixels></Image>"
#define SECOND "c2 &amp; z2.tif"
/* The first channel is pages 0 and 1 of one file, and the second pages 2 and 1 of the other. */
#define SET(second)                                                                                \
    IMAGE("SizeZ='2' SizeC='2'",                                                                   \
          DATA("", "c1 &amp; z1.tif", "urn:1") DATA("FirstC='1' IFD='2'", second, "urn:2")         \
              DATA("FirstC='1' FirstZ='1' IFD='1'", second, "urn:2"))

static const char *const paths[] = {"in/c1 & z1.tif", "in/c2 & z2.tif"};

/* The second file is compressed, so that the two are read in different ways. */
static void make_member(int which, const char *uuid, const char *content)
{
    char xml[2048];
    snprintf(xml, sizeof xml, "<OME UUID='%s'>%s</OME>", uuid, content);
    mkdir("in", 0700);
    make_tiff(paths[which],
              &(tiff_spec){.pages = 2 + which,
                           .description = xml,
                           .compression = which ? COMPRESSION_LZW : COMPRESSION_NONE});
}

static uint64_t set_bits(const void *row, const int64_t at[4], int component)
{
    (void)row;
    return pattern(at[0], at[1], component ? 2 - at[2] : at[2], 0, 8);
}

static const char *const sets[][2] = {
    {SET(SECOND), SET(SECOND)},
    {SET(SECOND), "<BinaryOnly MetadataFile='c1 &amp; z1.tif' UUID='urn:1'/>"},
    {"<BinaryOnly MetadataFile='a.companion.ome' UUID='urn:0'/>",
     "<BinaryOnly MetadataFile='a.companion.ome'/>"},
};

START_TEST(reads_the_whole_from_any_file)
{
    make_member(0, "urn:1", sets[_i][0]);
    make_member(1, "urn:2", sets[_i][1]);
    save_text("in/a.companion.ome", "<?xml version='1.0'?><OME UUID='urn:0'>" SET(SECOND) "</OME>");
    const vp_region regions[] = {{{0}, {37, 29, 2, 1}}, {{3, 9, 1}, {5, 11, 1, 1}}};
    const char *const names[] = {paths[0], paths[1], "in", "in/*.tif"};
    int descriptors = count_entries("/proc/self/fd");
    for (int i = 0; i < 2 * ROWS(names); i++) {
        vp_image *image = read_image(names[i / 2], &regions[i % 2]);
        assert_shape(vp_image_info(image), VP_U8, 2, regions[i % 2].size);
        assert_pixels(image, regions[i % 2].index, set_bits, NULL);
        vp_image_release(image);
    }
    ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
    assert_warned(NULL);
}
END_TEST

static const struct {
    const char *first, *second_uuid;
    vp_status status;
    const char *cause;
} refusals[] = {
    {SET("lost.tif"), "urn:2", VP_ERR_IO, "needs \"lost.tif\": No such file"},
    {SET("../in/" SECOND), "urn:2", VP_ERR_UNSUPPORTED, "same folder"},
    {SET(SECOND), "urn:9", VP_ERR_FORMAT, "another UUID"},
    {IMAGE("SizeZ='2'", DATA("IFD='0'", "", "urn:1") DATA("FirstZ='1' IFD='3'", SECOND, "urn:2")),
     "urn:2", VP_ERR_FORMAT, "does not have"},
    {IMAGE("", DATA("", SECOND, "urn:2")), "urn:2", VP_ERR_FORMAT, "into other files"},
    {"<BinaryOnly MetadataFile='" SECOND "' UUID='urn:9'/>", "urn:2", VP_ERR_FORMAT,
     "another UUID"},
};

START_TEST(refuses_a_broken_set)
{
    make_member(0, "urn:1", refusals[_i].first);
    make_member(1, refusals[_i].second_uuid, SET(SECOND));
    assert_unreadable(paths[0], refusals[_i].status, refusals[_i].cause);
}
END_TEST

START_TEST(refuses_to_stack_a_set_with_other_files)
{
    make_member(0, "urn:1", SET(SECOND));
    make_member(1, "urn:2", SET(SECOND));
    make_tiff(_i ? "in/c0 & z0.tif" : "in/c3 & z3.tif", &(tiff_spec){.pages = 2, .samples = 2});
    assert_unreadable("in", VP_ERR_ARGUMENT, "name one file");
}
END_TEST

START_TEST(reads_the_image_that_lies_in_the_file)
{
    make_member(1, "urn:2",
                IMAGE("SizeZ='2'", DATA("", "absent.tif", "urn:1"))
                    IMAGE("SizeT='3'", DATA("", SECOND, "urn:2")));
    vp_image *image = read_image(paths[1], NULL);
    assert_shape(vp_image_info(image), VP_U8, 1, (int64_t[]){37, 29, 1, 3});
    assert_warned("several images");
    vp_image_release(image);
}
END_TEST

START_TEST(notices_a_change_in_another_file)
{
    make_member(0, "urn:1", SET(SECOND));
    make_member(1, "urn:2", SET(SECOND));
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, paths[0]);
    assert_ok(vp_update(read));
    ck_assert(unlink(paths[1]) == 0);
    ck_assert_int_eq(vp_update(read), VP_ERR_IO);
    vp_pipeline_free(pipeline);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_the_whole_from_any_file, 0, ROWS(sets));
    tcase_add_loop_test(tests, refuses_a_broken_set, 0, ROWS(refusals));
    tcase_add_loop_test(tests, refuses_to_stack_a_set_with_other_files, 0, 2);
    tcase_add_test(tests, reads_the_image_that_lies_in_the_file);
    tcase_add_test(tests, notices_a_change_in_another_file);
}
