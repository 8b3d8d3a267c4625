/* Reading NIfTI, from headers that are put together here by the standard's offsets. */
#include "Testing/IO/files.h"

#include <stdio.h>
#include <stdlib.h>

enum { U8 = 2, I16 = 4, I32 = 8, F32 = 16, COMPLEX64 = 32, RGB24 = 128, FLOAT128 = 1536 };

typedef struct nifti_spec {
    int datatype, bitpix;
    int64_t dim[8];
    double pixdim[8], slope, intercept, toffset;
    int units, intent, qform_code, sform_code, extension_bytes;
    double quatern[6], srow[12];
    bool second, big, pair, analyze;
    packing packing;
} nifti_spec;

typedef struct header {
    unsigned char bytes[1024];
    bool big;
} header;

static void put_integer(header *to, size_t offset, size_t bytes, int64_t value)
{
    for (size_t rank = 0; rank < bytes; rank++)
        to->bytes[offset + (to->big ? bytes - 1 - rank : rank)] =
            (unsigned char)((uint64_t)value >> 8 * rank);
}

static void put_reals(header *to, size_t offset, size_t bytes, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        float narrow = (float)values[i];
        uint64_t bits = load_bits(bytes == 4 ? (const void *)&narrow : &values[i], bytes);
        put_integer(to, offset + i * bytes, bytes, (int64_t)bits);
    }
}

static size_t make_header(const nifti_spec *spec, header *out)
{
    bool two = spec->second;
    size_t real = two ? 8 : 4, whole = two ? 4 : 2, length = two ? 540 : 348;
    size_t offset = spec->pair ? 0 : length + 4 + (size_t)spec->extension_bytes;
    *out = (header){.big = spec->big};
    put_integer(out, 0, 4, (int64_t)length);
    for (size_t i = 0; i < 8; i++)
        put_integer(out, two ? 16 + 8 * i : 40 + 2 * i, two ? 8 : 2, spec->dim[i]);
    put_integer(out, two ? 12 : 70, 2, spec->datatype);
    put_integer(out, two ? 14 : 72, 2, spec->bitpix);
    put_reals(out, two ? 104 : 76, real, spec->pixdim, 8);
    if (two)
        put_integer(out, 168, 8, (int64_t)offset);
    else
        put_reals(out, 108, 4, &(double){(double)offset}, 1);
    put_reals(out, two ? 176 : 112, real, (double[]){spec->slope, spec->intercept}, 2);
    put_reals(out, two ? 216 : 136, real, &spec->toffset, 1);
    put_integer(out, two ? 500 : 123, two ? 4 : 1, spec->units);
    put_integer(out, two ? 504 : 68, whole, spec->intent);
    put_integer(out, two ? 344 : 252, whole, spec->qform_code);
    put_integer(out, two ? 348 : 254, whole, spec->sform_code);
    put_reals(out, two ? 352 : 256, real, spec->quatern, 6);
    put_reals(out, two ? 400 : 280, real, spec->srow, 12);
    memcpy(out->bytes + (two ? 240 : 148), "caf\xe9 scan", 10);
    const char magic[] = {'n', spec->pair ? 'i' : '+', two ? '2' : '1', 0};
    if (!spec->analyze) memcpy(out->bytes + (two ? 4 : 344), magic, 4);
    return spec->pair ? length : offset;
}

/* Gives the name to read. A compressed file gets two gzip members. */
static const char *make_nifti(const nifti_spec *spec, const vp_info *stored, const char *order)
{
    header head;
    size_t bytes = 0, head_bytes = make_header(spec, &head);
    unsigned char *pixels = patterned_bytes(stored, order, spec->big, &bytes);
    append_file(spec->pair ? "a.hdr" : "a", head.bytes, head_bytes,
                spec->pair ? PLAIN : spec->packing);
    append_file(!spec->pair     ? "a"
                : spec->packing ? "a.img.gz"
                                : "a.img",
                pixels, bytes, spec->packing);
    free(pixels);
    return spec->pair ? "a.hdr" : "a";
}

static vp_info shape_of(vp_type type, int components, const int64_t dim[8])
{
    vp_info info = vp_info_make(type, 1, 1, 1);
    for (int axis = 0; axis < 4 && axis < dim[0]; axis++) info.size[axis] = dim[axis + 1];
    info.components = components;
    return info;
}

#define VOLUME                                                                                     \
    I16, 16,                                                                                       \
    {                                                                                              \
        3, 7, 5, 4                                                                                 \
    }
#define UPRIGHT .sform_code = 1, .srow = {-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0}

static const struct {
    nifti_spec spec;
    vp_type type;
    int components;
    const char *order;
} storages[] = {
    {{VOLUME, UPRIGHT}, VP_I16, 1, "xyz"},
    {{VOLUME, UPRIGHT, .big = true, .extension_bytes = 32, .packing = GZIP}, VP_I16, 1, "xyz"},
    {{VOLUME, UPRIGHT, .second = true, .big = true}, VP_I16, 1, "xyz"},
    {{VOLUME, UPRIGHT, .second = true, .pair = true}, VP_I16, 1, "xyz"},
    {{VOLUME, UPRIGHT, .pair = true, .packing = GZIP}, VP_I16, 1, "xyz"},
    {{VOLUME, UPRIGHT, .slope = 0, .intercept = 7}, VP_I16, 1, "xyz"},
    {{VOLUME, UPRIGHT, .slope = NAN, .intercept = NAN}, VP_I16, 1, "xyz"},
    {{U8, 8, {2, 40000, 3}, UPRIGHT, .second = true}, VP_U8, 1, "xy"},
    {{RGB24, 24, {3, 7, 5, 4}, UPRIGHT, .slope = 2}, VP_U8, 3, "cxyz"},
    {{COMPLEX64, 64, {3, 7, 5, 4}, UPRIGHT, .big = true}, VP_F32, 2, "cxyz"},
    {{I32, 32, {5, 7, 5, 4, 2, 3}, UPRIGHT, .intent = 1007}, VP_I32, 3, "xyztc"},
    {{I32, 32, {6, 7, 5, 4, 1, 3, 2}, UPRIGHT, .big = true, .packing = GZIP}, VP_I32, 6, "xyzc"},
};

START_TEST(reads_each_storage)
{
    vp_info info = shape_of(storages[_i].type, storages[_i].components, storages[_i].spec.dim);
    const char *path = make_nifti(&storages[_i].spec, &info, storages[_i].order);
    vp_image *image = read_image(path, NULL);
    assert_patterned(image, &info);
    assert_geometry(vp_image_info(image), &(geometry){0}, 0);
    vp_image_release(image);
    const vp_region region = {{2, 1, info.size[2] / 2, info.size[3] - 1}, {4, 2, 1, 1}};
    image = read_image(path, &region);
    assert_patterned_region(image, &info, &region);
    vp_image_release(image);
    ck_assert_str_eq(metadata_of(path, "descrip"), "caf\u00e9 scan");
    if (storages[_i].spec.pair)
        ck_assert_str_eq(metadata_of(storages[_i].spec.packing ? "a.img.gz" : "a.img", "format"),
                         "NIfTI");
    assert_warned(NULL);
}
END_TEST

#define SPACED .pixdim = {1, 2, 3, 4}
#define HALF_ROOT 0.70710678118654752

static const struct {
    nifti_spec spec;
    geometry due;
    const char *warning;
} geometries[] = {
    /* A quarter turn about z: x runs to the front, which is -y in LPS. */
    {{VOLUME, SPACED, .units = 2, .qform_code = 1, .quatern = {0, 0, HALF_ROOT, 10, 20, 30}},
     {{2, 3, 4}, {-10, -20, 30}, {0, 1, 0, -1, 0, 0, 0, 0, 1}, VP_UNIT_MM}},
    {{VOLUME, .pixdim = {-1, 2, 3, 4}, .units = 3, .qform_code = 2, .quatern = {0, 1.0000001, 0}},
     {{2, 3, 4}, {0}, {1, 0, 0, 0, -1, 0, 0, 0, 1}, VP_UNIT_UM}},
    /* The sform's own lengths count, and a shear is kept. */
    {{VOLUME, SPACED, .units = 1, .sform_code = 2, .srow = {5, 0, 0, 1, 0, 5, 3, 2, 0, 0, 4, 3}},
     {{5, 5, 5}, {-1, -2, 3}, {-1, 0, 0, 0, -1, -0.6, 0, 0, 0.8}, VP_UNIT_M}},
    {{VOLUME, .sform_code = 1, .srow = {-1, 3e-4, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0}},
     {.direction = {1, -3e-4, 0, 0, 1, 0, 0, 0, 1}}},
    {{VOLUME, SPACED, UPRIGHT, .qform_code = 1}, {{1, 1, 1}}, "sform and qform differ"},
    {{VOLUME, SPACED}, {{2, 3, 4}}, "left and right"},
    {{VOLUME, SPACED, UPRIGHT, .units = 2, .analyze = true, .pair = true},
     {{2, 3, 4}},
     "left and right"},
    {{VOLUME, .pixdim = {1, 2, 0, 4}, .qform_code = 1, .quatern = {0, 0, 1}},
     {{2, 1, 4}},
     "no spacing along y"},
    {{I16, 16, {4, 7, 5, 4, 2}, .pixdim = {[4] = 2500}, .toffset = 500, .units = 2 + 16, UPRIGHT},
     {{1, 1, 1, 2.5}, {[3] = 0.5}, .unit = VP_UNIT_MM}},
    {{I16, 16, {2, 7, 5}, .sform_code = 1, .srow = {-2, 0, 0, 0, 0, -3}}, {{2, 3, 1}}},
};

START_TEST(finds_the_geometry)
{
    vp_info info = shape_of(VP_I16, 1, geometries[_i].spec.dim);
    vp_image *image = read_image(make_nifti(&geometries[_i].spec, &info, "xyzt"), NULL);
    assert_geometry(vp_image_info(image), &geometries[_i].due, 1e-6);
    assert_warned(geometries[_i].warning);
    vp_image_release(image);
}
END_TEST

static const struct {
    nifti_spec spec;
    vp_type stored, type;
    double signs[3];
} scalings[] = {
    {{VOLUME, UPRIGHT, .slope = 0.5, .intercept = -3, .big = true}, VP_I16, VP_F32, {1}},
    {{I32, 32, {3, 7, 5, 4}, UPRIGHT, .slope = 1, .intercept = 0.25}, VP_I32, VP_F64, {1}},
    {{I16, 16, {5, 7, 5, 4, 1, 3}, UPRIGHT, .slope = 2, .intent = 1006, .packing = GZIP},
     VP_I16,
     VP_F32,
     {-1, -1, 1}},
};

START_TEST(scales_values_and_turns_displacements_to_lps)
{
    const nifti_spec *spec = &scalings[_i].spec;
    vp_info info = shape_of(scalings[_i].stored, spec->dim[0] == 5 ? 3 : 1, spec->dim);
    vp_image *image = read_image(make_nifti(spec, &info, "xyzc"), NULL),
             *stored = patterned_image(&info);
    assert_shape(vp_image_info(image), scalings[_i].type, info.components, info.size);
    for (int i = 0; i < 7 * 5 * 4 * info.components; i++) {
        double found = 0, value = 0;
        vp_image_get_pixel(image, i % 7, i / 7 % 5, i / 35 % 4, 0, i / 140, &found);
        vp_image_get_pixel(stored, i % 7, i / 7 % 5, i / 35 % 4, 0, i / 140, &value);
        ck_assert_double_eq(found,
                            scalings[_i].signs[i / 140] * (spec->slope * value + spec->intercept));
    }
    vp_image_release(stored);
    vp_image_release(image);
}
END_TEST

/* Each has the pixels of VOLUME. */
static const struct {
    nifti_spec spec;
    vp_status status;
    const char *cause;
} refusals[] = {
    {{I16, 16, {3, 30000, 30000, 30000}}, VP_ERR_FORMAT, "ends early"},
    {{I16, 16, {3, 30000, 30000, 30000}, .packing = GZIP}, VP_ERR_FORMAT, "cannot hold"},
    {{I16, 16, {3, 7, 5, 5}, .packing = GZIP}, VP_ERR_FORMAT, "ends early"},
    {{I16, 16, {3, 1LL << 40, 1LL << 40, 9}, .second = true}, VP_ERR_FORMAT, "too large"},
    {{I16, 16, {3, 7, -5, 4}}, VP_ERR_FORMAT, "axis 2"},
    {{I16, 16, {9, 7, 5, 4}}, VP_ERR_FORMAT, "9 axes"},
    {{U8, 16, {3, 7, 5, 4}}, VP_ERR_FORMAT, "bitpix"},
    {{FLOAT128, 128, {1, 7}}, VP_ERR_UNSUPPORTED, "1536"},
    {{VOLUME, .sform_code = 1}, VP_ERR_FORMAT, "step along x"},
    {{VOLUME, .sform_code = 1, .srow = {1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1}},
     VP_ERR_FORMAT,
     "singular"},
    {{VOLUME, .qform_code = 1, .quatern = {NAN}}, VP_ERR_FORMAT, "not finite"},
};

START_TEST(refuses_a_bad_header)
{
    vp_info info = vp_info_make(VP_I16, 7, 5, 4);
    assert_unreadable(make_nifti(&refusals[_i].spec, &info, "xyz"), refusals[_i].status,
                      refusals[_i].cause);
}
END_TEST

START_TEST(reads_the_named_file_and_not_its_twin)
{
    vp_info info = vp_info_make(VP_I16, 7, 5, 4);
    ck_assert(rename(make_nifti(&(nifti_spec){VOLUME, UPRIGHT, .packing = GZIP}, &info, "xyz"),
                     "b.nii.gz") == 0);
    ck_assert(rename(make_nifti(&(nifti_spec){VOLUME, UPRIGHT}, &info, "zyx"), "b.nii") == 0);
    make_nifti(&(nifti_spec){VOLUME, UPRIGHT, .pair = true}, &info, "xyz");
    ck_assert(rename("a.hdr", "a.HDR") == 0 && rename("a.img", "a.IMG") == 0);
    make_nifti(&(nifti_spec){VOLUME, UPRIGHT, .pair = true}, &info, "zyx");
    vp_image *image = read_image(_i ? "a.HDR" : "b.nii.gz", NULL);
    assert_patterned(image, &info);
    vp_image_release(image);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_each_storage, 0, ROWS(storages));
    tcase_add_loop_test(tests, finds_the_geometry, 0, ROWS(geometries));
    tcase_add_loop_test(tests, scales_values_and_turns_displacements_to_lps, 0, ROWS(scalings));
    tcase_add_loop_test(tests, refuses_a_bad_header, 0, ROWS(refusals));
    tcase_add_loop_test(tests, reads_the_named_file_and_not_its_twin, 0, 2);
}
