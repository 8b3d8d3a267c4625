/* The private interface of the formats: writing in pieces, and the choice of BigTIFF. */
#include "Core/Output/outputs.h"
#include "Core/geometry.h"
#include "IO/TIFF/writer.h"
#include "Testing/IO/files.h"

#include <stdlib.h>

static const struct {
    const char *path, *compression;
    int components;
    int64_t size[4];
    int64_t piece_rows;
} pieces[] = {
    {"a.tif", "none", 1, {600, 500, 2, 1}, 1},  {"a.tif", "deflate", 1, {600, 500, 2, 1}, 333},
    {"a.tif", "none", 2, {600, 300, 2, 1}, 77}, {"a.tif", "deflate", 3, {9, 7, 5, 2}, 15},
    {"a.tif", "none", 5, {9, 7, 2, 3}, 28},     {"a.png", "deflate", 3, {9, 7, 1, 1}, 2},
    {"a.png", "deflate", 1, {1, 7, 5, 1}, 3},
};

/* Each piece is a copy that is freed at once, so a writer cannot go back to it. */
static vp_status write_in_pieces(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    int row = (int)vp_get_number(filter, "row");
    bool deflate = strcmp(pieces[row].compression, "deflate") == 0;
    vp_write_plan plan = {pieces[row].path, *vp_filter_input_info(filter, 0),
                          deflate ? VP_COMPRESSION_DEFLATE : VP_COMPRESSION_NONE};
    const vp_format *format = vp_format_of_extension(plan.path);
    vp_view whole;
    vp_outputs outputs = {0};
    vp_file file;
    void *writer = NULL;
    assert_ok(vp_job_input(job, 0, VP_TYPE_NONE, &whole));
    assert_ok(vp_outputs_add(&outputs, plan.path, &file));
    assert_ok(format->begin(&plan, &file, &writer));

    int64_t shape[4];
    vp_region_run_shape(region, pieces[row].piece_rows * region->size[0], shape);
    ck_assert_uint_gt(vp_region_tile_count(region, shape), 1);
    for (size_t i = 0; i < vp_region_tile_count(region, shape); i++) {
        vp_region part = vp_region_tile(region, shape, i);
        void *copy = malloc((size_t)vp_region_pixels(&part) * vp_info_pixel_bytes(&plan.info));
        vp_view piece = vp_view_packed(copy, &part, whole.type, whole.components);
        vp_view_copy(&piece, &whole, &part);
        assert_ok(format->write(writer, job, &piece));
        free(copy);
    }
    assert_ok(format->end(writer));
    assert_ok(vp_outputs_commit(&outputs));
    format->free_writer(writer);
    vp_outputs_free(&outputs);
    return VP_OK;
}

START_TEST(pieces_give_the_same_file)
{
    static const vp_parameter parameters[] = {{"row", VP_PARAMETER_INTEGER, "0", "the case"}, {0}};
    static const vp_filter_class piecewise = {VP_FILTER_CLASS,
                                              .name = "piecewise",
                                              .summary = "Writes in pieces",
                                              .parameters = parameters,
                                              .output = VP_OUTPUT_INPUT,
                                              .flags = VP_FILTER_HOST | VP_FILTER_GLOBAL,
                                              .generate = write_in_pieces};
    assert_ok(vp_context_add_filter(NULL, &piecewise));
    vp_info info = vp_info_make(VP_U16, 1, 1, 1);
    info.components = pieces[_i].components;
    memcpy(info.size, pieces[_i].size, sizeof info.size);
    vp_image *image = patterned_image(&info);
    size_t due_bytes = 0, found_bytes = 0;
    assert_ok(write_image(image, pieces[_i].path, pieces[_i].compression));
    unsigned char *due = load_file(pieces[_i].path, &due_bytes);
    ck_assert(remove(pieces[_i].path) == 0);

    vp_pipeline *pipeline = new_pipeline();
    vp_filter *filter = vp_filter_after(vp_input(pipeline, image), "piecewise");
    vp_set_number(filter, "row", _i);
    assert_ok(vp_update(filter));
    unsigned char *found = load_file(pieces[_i].path, &found_bytes);
    ck_assert(found_bytes == due_bytes && memcmp(found, due, due_bytes) == 0);
    free(due);
    free(found);
    vp_pipeline_free(pipeline);
    vp_image_release(image);
}
END_TEST

static const struct {
    int64_t size[3];
    vp_type type;
    bool big;
} volumes[] = {
    {{1024, 1024, 1000}, VP_F32, false},
    {{1024, 1024, 1024}, VP_F32, true},
    {{65536, 65536, 1}, VP_U8, true},
    {{4, 4, 40000000}, VP_U8, true}, /* its directories take the room */
};

START_TEST(chooses_bigtiff_when_offsets_could_overflow)
{
    const int64_t *size = volumes[_i].size;
    vp_info info = vp_info_make(volumes[_i].type, size[0], size[1], size[2]);
    ck_assert_int_eq(vp_tiff_needs_big(&info), volumes[_i].big);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, pieces_give_the_same_file, 0, ROWS(pieces));
    tcase_add_loop_test(tests, chooses_bigtiff_when_offsets_could_overflow, 0, ROWS(volumes));
}
