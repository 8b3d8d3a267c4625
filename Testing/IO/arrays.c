/* What NIfTI, NRRD, MetaImage and raw files share: writing, streaming, damage and detached data. */
#include "Testing/IO/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *path, *compression, *data;
    bool checked; /* it has a checksum */
} targets[] = {
    {"a.nii"},
    {"a.nii.gz", .checked = true},
    {"a.hdr", NULL, "a.img"},
    {"A.HDR", NULL, "A.IMG"},
    {"a.nrrd"},
    {"a.nrrd", "deflate", .checked = true},
    {"LIST \u00e9.nhdr", NULL, "LIST \u00e9.raw"},
    {"a.b.nhdr", "deflate", "a.b.raw.gz", true},
    {"a.MHA"},
    {"a.mha", "deflate", .checked = true},
    {" a.mhd", NULL, " a.raw"},
    {"a.mhd", "deflate", "a.zraw", true},
};

static vp_info make_info(vp_type type, int components, const int64_t size[4])
{
    vp_info info = vp_info_make(type, 1, 1, 1);
    info.components = components;
    memcpy(info.size, size, sizeof info.size);
    return info;
}

static void write_target(int target, const vp_info *info)
{
    vp_image *image = patterned_image(info);
    assert_ok(write_image(image, targets[target].path, targets[target].compression));
    vp_image_release(image);
}

static const char *data_of(int target)
{
    return targets[target].data ? targets[target].data : targets[target].path;
}

static double file_bytes(const char *path)
{
    struct stat found;
    ck_assert(stat(path, &found) == 0);
    return (double)found.st_size;
}

static const struct {
    int components;
    int64_t size[4];
    geometry geometry;
} shapes[] = {
    {1, {9, 7, 1, 1}, {{0.5, 2, 1, 1}, {3, -4}, {0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1}, VP_UNIT_UM}},
    {3, {9, 7, 1, 1}, {{0.5, 2, 3, 1}, {3, -4, 5}, {1, 0, 0, 0, 0, 1, 0, 1, 0}, VP_UNIT_MM}},
    {2, {5, 4, 3, 2}, {{1, 2, 3, 0.25}, {3, -4, 5, 6}, {0, 0.6, -0.8, 0, 0.8, 0.6, 1, 0, 0}}},
    {1, {40000, 2, 1, 1}, {{1, 1, 1, 1}, {0}, {1, 0, 0, 0, 1, 0, 0, 0, 1}}},
    {1, {1, 1, 1, 1}, {{1e-3, 1e-3, 1, 1}, {123456.7891}, {1, 0, 0, 0, 1, 0, 0, 0, 1}, VP_UNIT_M}},
};

START_TEST(gives_back_what_was_written)
{
    for (int i = 0; i < 2 * ROWS(shapes); i++) {
        static const vp_type types[] = {VP_U8,  VP_I8,  VP_U16, VP_I16, VP_U32,
                                        VP_I32, VP_U64, VP_I64, VP_F32, VP_F64};
        const geometry *due = &shapes[i / 2].geometry;
        vp_info info = make_info(types[i], shapes[i / 2].components, shapes[i / 2].size);
        memcpy(info.spacing, due->spacing, sizeof info.spacing);
        memcpy(info.origin, due->origin, sizeof info.origin);
        memcpy(info.direction, due->direction, sizeof info.direction);
        info.unit = due->unit;
        write_target(_i, &info);
        vp_image *image = read_image(targets[_i].path, NULL);
        assert_patterned(image, &info);
        assert_geometry(vp_image_info(image), due, 1e-7);
        ck_assert_double_eq_tol(vp_image_info(image)->origin[0], due->origin[0], 1e-5);
        vp_image_release(image);
        ck_assert_int_eq(count_entries("."), targets[_i].data ? 2 : 1);
        ck_assert(access(data_of(_i), F_OK) == 0);
    }
    assert_warned(NULL);
}
END_TEST

/* Under a small budget and on other threads, over its own input. */
START_TEST(streams_to_the_same_bytes)
{
    vp_info info = make_info(VP_U16, 3, (int64_t[]){200, 150, 15, 2});
    write_target(_i, &info);
    size_t due_bytes = 0, bytes = 0;
    unsigned char *due = load_file(data_of(_i), &due_bytes);
    assert_ok(vp_context_set(NULL, "memory", "1M"));
    assert_ok(vp_context_set(NULL, "threads", "3"));
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, targets[_i].path),
              *write = vp_write(read, targets[_i].path);
    vp_set(write, "compression", targets[_i].compression);
    assert_ok(vp_pipeline_run(pipeline));
    ck_assert_int_gt(vp_filter_counter(read, "tiles"), 5);
    unsigned char *found = load_file(data_of(_i), &bytes);
    ck_assert(bytes == due_bytes && memcmp(found, due, bytes) == 0);
    free(found);
    free(due);
    vp_pipeline_free(pipeline);
}
END_TEST

enum { SLICES = 40 };

/* Starting afresh for each of the slabs would read the file 20 times. */
static const struct {
    int components, halo;
    bool backwards;
    double most_readings;
} sweeps[] = {{1, 0, false, 2.2}, {3, 0, false, 3.5}, {1, 2, false, 4.5}, {1, 0, true, 6}};

START_TEST(goes_on_from_slab_to_slab)
{
    vp_info info = make_info(VP_U32, sweeps[_i].components, (int64_t[]){256, 256, SLICES, 1});
    write_target(1, &info);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, targets[1].path);
    double before = (double)bytes_read();
    for (int64_t slab = 0; slab + sweeps[_i].halo < SLICES; slab++) {
        vp_region region = {{0, 0, sweeps[_i].backwards ? SLICES - 1 - slab : slab},
                            {256, 256, 1 + sweeps[_i].halo, 1}};
        assert_ok(vp_update_region(read, &region));
        assert_patterned_region(vp_output(read), &info, &region);
    }
    ck_assert_double_le(((double)bytes_read() - before) / file_bytes(targets[1].path),
                        sweeps[_i].most_readings);
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(refuses_every_truncation)
{
    vp_info info = make_info(VP_U16, 1, (int64_t[]){5, 4, 2, 1});
    write_target(_i, &info);
    for (off_t length = (off_t)file_bytes(data_of(_i)) - 1; length >= 0; length--) {
        ck_assert(truncate(data_of(_i), length) == 0);
        size_t bytes = 0;
        char *left = (char *)load_file(data_of(_i), &bytes);
        /* A part of "LOCAL" is the name of a file that is not there. */
        bool renamed = strstr(left, "File = L") && !strstr(left, "LOCAL");
        assert_unreadable(targets[_i].path, renamed ? VP_ERR_IO : VP_ERR_FORMAT, data_of(_i));
        free(left);
    }
}
END_TEST

START_TEST(finds_damage_beyond_the_region)
{
    vp_info info = make_info(VP_U16, 1, (int64_t[]){300, 300, 3, 1});
    write_target(_i, &info);
    size_t bytes = 0;
    unsigned char *file = load_file(data_of(_i), &bytes);
    file[bytes - 100] ^= 1;
    save_file(data_of(_i), file, bytes);
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, targets[_i].path);
    for (int attempt = 0; attempt < 2; attempt++)
        ck_assert_int_eq(vp_update_region(read, &(vp_region){{0}, {5, 5, 1, 1}}),
                         targets[_i].checked ? VP_ERR_FORMAT : VP_OK);
    vp_pipeline_free(pipeline);
    free(file);
}
END_TEST

START_TEST(follows_a_data_file)
{
    save_text("a.mhd",
              "NDims = 1\nDimSize = 1\nElementType = MET_UCHAR\nElementDataFile = a.raw\n");
    vp_pipeline *pipeline = new_pipeline();
    vp_filter *read = vp_read(pipeline, "a.mhd"), *write = vp_write(read, "b.mhd");
    for (int round = 0; round < 2; round++) {
        save_text("next", round ? "B" : "A");
        ck_assert(rename("next", "a.raw") == 0);
        assert_ok(vp_update(write));
        ck_assert(unlink("b.raw") == 0);
        assert_ok(vp_update(write));
        size_t bytes = 0;
        char *copy = (char *)load_file("b.raw", &bytes);
        ck_assert_str_eq(copy, round ? "B" : "A");
        free(copy);
    }
    ck_assert_int_eq(vp_filter_counter(read, "executions"), 2);
    vp_pipeline_free(pipeline);
}
END_TEST

START_TEST(spares_a_data_file_that_is_not_its_own)
{
    save_text("a.raw", "scan");
    for (int round = 0; round < 2; round++)
        vp_image_release(
            read_step("read a.raw size=2,2 raw_type=u8 ! add 1 type=u8 ! write a.mhd"));
    vp_image_release(read_step("read a.mhd ! write b.raw"));
    static const char *const due[][2] = {{"a.raw", "scan"}, {"b.raw", "tdbo"}};
    for (int i = 0; i < ROWS(due); i++) {
        size_t bytes = 0;
        char *found = (char *)load_file(due[i][0], &bytes);
        ck_assert_str_eq(found, due[i][1]);
        free(found);
    }
}
END_TEST

START_TEST(reads_and_writes_raw_data)
{
    vp_info info = make_info(VP_I16, 2, (int64_t[]){5, 4, 3, 2});
    size_t bytes = 0, found_bytes = 0;
    unsigned char *big = patterned_bytes(&info, "cxyzt", true, &bytes);
    save_text("a", "II*");
    append_file("a", big, bytes, PLAIN);
    vp_image *image =
        read_step("read a size=5,4,3,2 raw_type=i16 components=2 offset=3 endian=big");
    assert_patterned(image, &info);
    assert_ok(write_image(image, "b.raw", NULL));
    unsigned char *little = patterned_bytes(&info, "cxyzt", false, &bytes);
    unsigned char *found = load_file("b.raw", &found_bytes);
    ck_assert(found_bytes == bytes && memcmp(found, little, bytes) == 0);
    assert_warned(NULL);
    vp_image_release(image);
    free(big), free(little), free(found);
}
END_TEST

/* The file "a" has 64 bytes. */
static const struct {
    const char *steps;
    vp_status status;
    const char *cause;
} mistakes[] = {
    {"read a", VP_ERR_FORMAT, "for raw data, give size and raw_type"},
    {"read a size=8,8", VP_ERR_ARGUMENT, "both size and raw_type"},
    {"read a endian=big", VP_ERR_ARGUMENT, "endian is for raw data"},
    {"read a size=8,8 raw_type=u16", VP_ERR_FORMAT,
     "has 64 bytes, but 8x8 pixels of u16 from offset 0 need 128"},
    {"read a size=4 raw_type=u8 offset=1", VP_ERR_FORMAT, "need 65"},
    {"read a size=6,8 raw_type=u8", VP_ERR_FORMAT, "add offset=16"},
    {"read a size=1e15,1e15 raw_type=u8", VP_ERR_FORMAT, "too large"},
    {"read a size=4 raw_type=u8 series=1", VP_ERR_ARGUMENT, "for DICOM"},
    {"constant 4 ! write b.nii type=f16", VP_ERR_UNSUPPORTED, "add type=f32"},
    {"constant 4 ! write b.nrrd type=f16", VP_ERR_UNSUPPORTED, "add type=f32"},
    {"constant 4 ! write b.mhd type=f16", VP_ERR_UNSUPPORTED, "add type=f32"},
    {"constant 4 ! write b.nii compression=deflate", VP_ERR_UNSUPPORTED, ".nii.gz"},
    {"constant 4 ! write b.nii.gz compression=none", VP_ERR_UNSUPPORTED, ".nii file"},
    {"constant 4 ! write b.raw compression=deflate", VP_ERR_UNSUPPORTED, "never compressed"},
    {"constant 4 ! write 'b\nHeaderSize = 1.mhd'", VP_ERR_UNSUPPORTED, "write a .mha file"},
    {"constant 4 ! write 50%.nhdr", VP_ERR_UNSUPPORTED, "write a .nrrd file"},
    {"constant 4 ! write folder.hdr", VP_ERR_IO, "\"folder.img\": it is a folder"},
};

START_TEST(names_a_mistake_and_its_fix)
{
    save_file("a", (char[64]){0}, 64);
    ck_assert(mkdir("folder.img", 0700) == 0);
    assert_step_fails(mistakes[_i].steps, mistakes[_i].status, mistakes[_i].cause);
    ck_assert_int_eq(count_entries("."), 2);
}
END_TEST

START_TEST(warns_of_geometry_that_others_lose)
{
    vp_info info = vp_info_make(VP_U8, 3, 3, 3);
    memcpy(info.direction, (double[]){1, 0, 0, 0, 0.8, 0, 0, -0.6, 1}, sizeof info.direction);
    info.unit = VP_UNIT_NM;
    vp_image *image = patterned_image(&info);
    assert_ok(write_image(image, "a.raw", NULL));
    assert_warned("keeps no spacing");
    assert_ok(write_image(image, "a.nii", NULL));
    assert_warned("sheared");
    vp_image_release(image);
    image = read_image("a.nii", NULL);
    assert_geometry(
        vp_image_info(image),
        &(geometry){{1e-3, 1e-3, 1e-3}, {0}, {1, 0, 0, 0, 0.8, 0, 0, -0.6, 1}, VP_UNIT_UM}, 1e-6);
    ck_assert_str_eq(metadata_of("a.nii", "qform_code"), "(none)");
    vp_image_release(image);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gives_back_what_was_written, 0, ROWS(targets));
    tcase_add_loop_test(tests, streams_to_the_same_bytes, 0, ROWS(targets));
    tcase_add_loop_test(tests, goes_on_from_slab_to_slab, 0, ROWS(sweeps));
    tcase_add_loop_test(tests, refuses_every_truncation, 0, ROWS(targets));
    tcase_add_loop_test(tests, finds_damage_beyond_the_region, 0, ROWS(targets));
    tcase_add_test(tests, follows_a_data_file);
    tcase_add_test(tests, spares_a_data_file_that_is_not_its_own);
    tcase_add_test(tests, reads_and_writes_raw_data);
    tcase_add_loop_test(tests, names_a_mistake_and_its_fix, 0, ROWS(mistakes));
    tcase_add_test(tests, warns_of_geometry_that_others_lose);
}
