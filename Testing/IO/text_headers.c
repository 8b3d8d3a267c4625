/* Reading NRRD and MetaImage, from headers as programs write them and as people edit them. */
#include "Testing/IO/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The samples are u16. Members left 0 take the value in brackets. */
typedef struct data_spec {
    int64_t size[4];      /* [4, 3, 2, 1] */
    int components;       /* [1] */
    const char *order;    /* ["cxyzt"] */
    const char *files[5]; /* that share the samples [the header's own] */
    const char *before;   /* in each of them */
    bool big, ascii, hex;
    packing packing;
} data_spec;

static void append_text(const char *path, const unsigned char *data, size_t bytes, bool hex)
{
    FILE *file = fopen(path, "a");
    ck_assert_ptr_nonnull(file);
    for (size_t i = 0; i < bytes; i += 2) {
        if (hex)
            fprintf(file, "%02x%02X\n", data[i], data[i + 1]);
        else
            fprintf(file, "%d%s", data[i] | data[i + 1] << 8, i % 6 ? " \t" : "\r\n");
    }
    ck_assert(fclose(file) == 0);
}

static vp_info make_files(const char *header, const data_spec *spec)
{
    vp_info info = vp_info_make(VP_U16, 4, 3, 2);
    for (int axis = 0; axis < 4 && spec->size[0]; axis++)
        info.size[axis] = spec->size[axis] ? spec->size[axis] : 1;
    if (spec->components) info.components = spec->components;
    ck_assert(mkdir("in", 0700) == 0);
    save_text("in/a", header);
    size_t bytes = 0, parts = 1;
    unsigned char *data =
        patterned_bytes(&info, spec->order ? spec->order : "cxyzt", spec->big, &bytes);
    while (spec->files[parts]) parts++;
    for (size_t i = 0; i < parts; i++) {
        char path[64];
        snprintf(path, sizeof path, "in/%s", spec->files[0] ? spec->files[i] : "a");
        if (spec->before) append_file(path, spec->before, strlen(spec->before), PLAIN);
        if (spec->ascii || spec->hex)
            append_text(path, data + i * (bytes / parts), bytes / parts, spec->hex);
        else
            append_file(path, data + i * (bytes / parts), bytes / parts, spec->packing);
    }
    free(data);
    return info;
}

#define NRRD "NRRD0004\ntype: unsigned short\nendian: little\n"
#define NRRD_3D NRRD "dimension: 3\nsizes: 4 3 2\n"
#define NRRD_RAW NRRD_3D "encoding: raw\n"
#define NRRD_AXES(count, sizes) NRRD "encoding: raw\ndimension: " #count "\nsizes: " sizes "\n"
#define TURNED "space directions: (0,2,0) (-3,0,0) (0,0,4)\nspace origin: (10,20,30)\n\n"
#define META "NDims = 3\nDimSize = 4 3 2\nElementType = MET_USHORT\n"
#define LOCAL "ElementDataFile = LOCAL\n"

static const struct {
    const char *header;
    data_spec data;
    geometry due;
    const char *warning;
} files[] = {
    /* NRRD: where the data is, and how it is stored. */
    {NRRD_RAW "\n"},
    {NRRD_3D "encoding: gz\n\n", {.packing = GZIP}},
    {NRRD_3D "encoding: gzip\nline skip: 2\n\n", {.before = "one\ntwo\n", .packing = GZIP}},
    {NRRD_3D "encoding: ascii\n\n", {.ascii = true}},
    {NRRD_3D "encoding: hex\n\n", {.hex = true}},
    {NRRD_RAW "data file: b \u00e9.raw", {.files = {"b \u00e9.raw"}}},
    {NRRD_RAW "datafile: ./%s%n.raw\nbyteskip: 3\n", {.files = {"%s%n.raw"}, .before = "abc"}},
    {NRRD_RAW "data file: b\nbyte skip: -1\n\n", {.files = {"b"}, .before = "a header"}},
    {NRRD_RAW "data file: LIST\nz\nb c\n\n", {.files = {"z", "b c"}}},
    {NRRD_3D "encoding: gzip\ndata file: s%s%02d.gz 10 8 -2\n",
     {.files = {"s%s10.gz", "s%s08.gz"}, .packing = GZIP}},
    {NRRD_AXES(3, "4 3 4") "data file: s%d 1 2 1 3\n", {{4, 3, 4}, .files = {"s1", "s2"}}},
    {NRRD_AXES(3, "4 2 2") "data file: LIST 1\np\nq\nr\ns\n",
     {{4, 2, 2}, .files = {"p", "q", "r", "s"}}},
    /* As people edit it. */
    {"\xef\xbb\xbfnrrd0005\r\n# note\r\n\r\n  Type :  UInt16 \r\nDIMENSION:3\r\nsizes:\t4  3 2 # x "
     "y z\r\n"
     "Endian: Big\r\nEncoding: RAW\r\nsizes:=not a field\r\n\r\n",
     {.big = true}},
    {"NRRD0004\rtype: uint16\rendian: little\rdimension: 3\rsizes: 4 3 2\rencoding: raw\r\r"},
    /* Spaces. */
    {NRRD_RAW "space: left-posterior-superior\n" TURNED,
     .due = {{2, 3, 4}, {10, 20, 30}, {0, -1, 0, 1, 0, 0, 0, 0, 1}}},
    {NRRD_RAW "space: RAS\n" TURNED,
     .due = {{2, 3, 4}, {-10, -20, 30}, {0, 1, 0, -1, 0, 0, 0, 0, 1}}},
    {NRRD_RAW "space: Left Anterior Superior\n" TURNED,
     .due = {{2, 3, 4}, {10, -20, 30}, {0, -1, 0, -1, 0, 0, 0, 0, 1}}},
    {NRRD_RAW "space: scanner-xyz\n" TURNED,
     .due = {{2, 3, 4}, {10, 20, 30}, {0, -1, 0, 1, 0, 0, 0, 0, 1}}},
    {NRRD_RAW "space: 3D-left-handed\n" TURNED,
     .due = {{2, 3, 4}, {10, 20, 30}, {0, -1, 0, 1, 0, 0, 0, 0, 1}}},
    {NRRD_RAW "space dimension: 3\nspace units: \"microns\" \"um\" \"mm\"\n"
              "space directions: ( 2 , 0 , 0 ) (0,3,0) (0,0,4)\n\n",
     .due = {{2, 3, 4000}, .unit = VP_UNIT_UM}},
    {NRRD_AXES(4, "4 3 2 2") "space: right-anterior-superior-time\nspace units: \"mm\" \"mm\" "
                             "\"mm\" \"ms\"\n"
                             "space directions: (-2,0,0,0) (0,-3,0,0) (0,0,4,0) (0,0,0,500)\nspace "
                             "origin: (1,2,3,250)\n\n",
     {{4, 3, 2, 2}},
     {{2, 3, 4, 0.5}, {-1, -2, 3, 0.25}, .unit = VP_UNIT_MM}},
    {NRRD_AXES(2, "4 3") "space: LPS\nspace directions: (2,0,0) (0,0,3)\nspace origin: (1,2,3)\n\n",
     {{4, 3}},
     {{2, 3, 1}, {1, 2, 3}, {1, 0, 0, 0, 0, -1, 0, 1, 0}}},
    {NRRD_RAW "spacings: 2 -3 NaN\nunits: \"nm\" \"nm\" \"\"\n\n",
     .due = {{2, 3, 1}, {0}, {1, 0, 0, 0, -1, 0, 0, 0, 1}, VP_UNIT_NM}},
    {NRRD_RAW "axis mins: 0 10 5\naxis maxs: 8 16 6\ncenterings: cell node ???\n\n",
     .due = {{2, 3, 0.5}, {1, 10, 5.25}}},
    {NRRD_RAW "spacings: 2 2 2\nunits: \"ell\" \"ell\" \"ell\"\n\n", .due = {{2, 2, 2}},
     .warning = "\"ell\""},
    /* Components and time in each position. */
    {NRRD_AXES(4, "5 4 3 2") "kinds: vector domain domain domain\n\n", {.components = 5}},
    {NRRD_AXES(4, "4 5 3 2") "kinds: space list space space\n\n",
     {.components = 5, .order = "xcyz"}},
    {NRRD_AXES(4, "4 3 5 2") "space directions: (1,0,0) (0,1,0) none (0,0,1)\n\n",
     {.components = 5, .order = "xycz"}},
    {NRRD_AXES(4, "4 3 2 3") "kinds: domain domain domain RGB-color\ndata file: LIST\nr\ng\nb\n",
     {.components = 3, .order = "xyzc", .files = {"r", "g", "b"}}},
    {NRRD_AXES(4, "5 4 3 2") "spacings: nan 2 3 4\n\n", {.components = 5}, {{2, 3, 4}}},
    {NRRD_AXES(5, "6 4 3 2 5") "kinds: time space space space vector\nspacings: 7 1 1 1 nan\n\n",
     {{4, 3, 2, 6}, 5, "txyzc"},
     {{1, 1, 1, 7}}},
    {NRRD_AXES(6, "1 5 4 3 2 6") "kinds: stub vector space space space list\n\n",
     {{4, 3, 2, 6}, 5}},
    /* MetaImage. */
    {META LOCAL},
    {META "CompressedData = True\n" LOCAL, {.packing = ZLIB}},
    {META "CompressedData = True\nElementDataFile = b.gz\n", {.files = {"b.gz"}, .packing = GZIP}},
    {META "BinaryData = False\nElementByteOrderMSB = True\n" LOCAL, {.ascii = true}},
    {META "ElementByteOrderMSB = True\nHeaderSize = 3\nElementDataFile = b c.raw",
     {.files = {"b c.raw"}, .before = "abc", .big = true}},
    {META "HeaderSize = -1\nElementDataFile = b\nElementSpacing = 2 3 4\n",
     {.files = {"b"}, .before = "abcdefg"},
     {{2, 3, 4}}},
    {META "BinaryDataByteOrderMSB = True\nElementDataFile = LIST 2D\nz\r\nb\r\n",
     {.files = {"z", "b"}, .big = true}},
    {META "ElementDataFile = my slice.%03d 5 7 2\n", {.files = {"my slice.005", "my slice.007"}}},
    {META "ElementNumberOfChannels = 3\n" LOCAL, {.components = 3}},
    {"\xef\xbb\xbf# note\r\n\r\nobjecttype=image\r\n NDIMS\t= 3\r\ndimsize = 4 3 2 \r\n"
     "ElementType = met_ushort_array\r\nElementDataFile = Local\r\n"},
    {META "Position = 10 20 30\nElementSize = 2 3 4\nOrientation = 0 1 0 -1 0 0 0 0 "
          "1\nDistanceUnits = um\n" LOCAL,
     .due = {{2, 3, 4}, {10, 20, 30}, {0, -1, 0, 1, 0, 0, 0, 0, 1}, VP_UNIT_UM}},
    {META "ElementSpacing = 2 3 -4\nElementSize = 9 9 9\n" LOCAL,
     .due = {{2, 3, 4}, {0}, {1, 0, 0, 0, 1, 0, 0, 0, -1}}},
    {META "ElementSpacng = 2 3 4\n" LOCAL, .warning = "is it 'ElementSpacing'"},
    {"NDims = 4\nDimSize = 4 3 2 5\nElementType = MET_USHORT\nOffset = 1 2 3 4\nElementSpacing = 1 "
     "1 1 9\n" LOCAL,
     {{4, 3, 2, 5}},
     {{1, 1, 1, 9}, {1, 2, 3, 4}}},
};

START_TEST(reads_each_header)
{
    vp_info info = make_files(files[_i].header, &files[_i].data);
    vp_image *image = read_image("in/a", NULL);
    assert_patterned(image, &info);
    assert_geometry(vp_image_info(image), &files[_i].due, 1e-12);
    assert_warned(files[_i].warning);
    vp_image_release(image);

    const vp_region region = {{1, 1, 0, info.size[3] / 2}, {2, 1, info.size[2], 1}};
    image = read_image("in/a", &region);
    assert_patterned_region(image, &info, &region);
    vp_image_release(image);
}
END_TEST

static const struct {
    const char *header;
    const char *cause;
    data_spec data;
    vp_status status; /* [VP_ERR_FORMAT] */
} refusals[] = {
    {NRRD_AXES(3, "4 3 3") "\n", "ends early"},
    {NRRD_AXES(3, "4 3") "\n", "'sizes' is \"4 3\""},
    {NRRD_AXES(3, "4 3 2.5") "\n", "whole numbers"},
    {NRRD_AXES(3, "4 3 0") "\n", "from 1 up"},
    {NRRD_AXES(3, "4000000000 4000000000 4000000000") "\n", "too large"},
    {NRRD_AXES(5, "2 2 2 3 2") "\n", "do not fit", .status = VP_ERR_UNSUPPORTED},
    {NRRD "dimension: 1\nsizes: 99999999\nencoding: gzip\n\n", "cannot hold", {.packing = GZIP}},
    {NRRD "dimension: 1\nsizes: 99999999\nencoding: text\n\n", "cannot hold", {.ascii = true}},
    {NRRD "dimension: 1\nsizes: 25\nencoding: text\n\n", "ends early", {.ascii = true}},
    {NRRD "dimension: 1\nsizes: 23\nencoding: text\n\n", "there is more", {.ascii = true}},
    {NRRD_3D "encoding: text\n\n", "\"70000\"", {.before = "70000 ", .ascii = true}},
    {NRRD_3D "encoding: text\n\n", "\"1.5\"", {.before = "1.5 ", .ascii = true}},
    {NRRD_3D "encoding: gzip\n\n", "compressed data is damaged"},
    {NRRD_3D "encoding: bzip2\n\n", "raw, gzip", .status = VP_ERR_UNSUPPORTED},
    {"NRRD0004\ntype: short\ndimension: 3\nsizes: 4 3 2\nencoding: raw\n\n", "no 'endian'"},
    {NRRD_RAW "spacing: 1 2 3\n\n", "is it 'spacings'"},
    {NRRD_RAW "spacings: 0,5 0,5 2\n\n", "such as 0.5"},
    {NRRD_RAW "spacings: 1 0 1\n\n", "spacing along y"},
    {NRRD_RAW "sizes: 2 3 4\n\n", "twice"},
    {NRRD_RAW "space: upside-down\n\n", "named space"},
    {NRRD_RAW "space: LPS\nspace directions: (0,5,0,0) (0,0,5,0) (0,0,2)\n\n", "3 numbers in each"},
    {NRRD_RAW "space directions: (1,0,0) (1,0,0) (0,0,1)\n\n", "singular"},
    {NRRD_RAW "data file: lost\n", "\"in/lost\": No such file", {.files = {"b"}}, VP_ERR_IO},
    {NRRD_RAW "data file: ../in\n", "folder", {.files = {"b"}}, VP_ERR_IO},
    {NRRD_RAW "data file: /dev/zero\n", "not a regular file", {.files = {"b"}}, VP_ERR_IO},
    {NRRD_RAW "data file: LIST\nb\n", "names 1 data files, but needs 2", {.files = {"b"}}},
    {NRRD_RAW "data file: s%d 1 2 0\n", "steps of 0", {.files = {"b"}}},
    {META, "header"},
    {"NDims = 3\nDimSize = 4 3 2\n" LOCAL, "no 'ElementType'"},
    {"NDims = 3\nDimSize = 4 3 2\nElementType = MET_UINT\n" LOCAL, "ends early"},
    {"ObjectType = Tube\n" META LOCAL, "must be Image"},
    {META "ElementSpacing = 0,5 0,5 2\n" LOCAL, "such as 0.5"},
    {META "TransformMatrix = 1 0 0 1\n" LOCAL, "9 numbers"},
    {META "ElementByteOrderMSB = yes\n" LOCAL, "True or False"},
    {META "ElementDataFile = LIST\nb\nc\n",
     "\"in/c\": the file is truncated",
     {
         {4, 3, 1},
         .files = {"c", "d"},
     }},
};

START_TEST(refuses_a_bad_header)
{
    make_files(refusals[_i].header, &refusals[_i].data);
    append_file("in/b", (char[24]){0}, 24, PLAIN);
    assert_unreadable("in/a", refusals[_i].status ? refusals[_i].status : VP_ERR_FORMAT,
                      refusals[_i].cause);
}
END_TEST

START_TEST(warns_of_data_left_over)
{
    make_files(_i ? "NRRD0004\ntype: uchar\ndimension: 1\nsizes: 24\nencoding: gzip\n\n"
                  : "NDims = 3\nDimSize = 4 3 2\nElementType = MET_UCHAR\n" LOCAL,
               &(data_spec){.packing = _i ? GZIP : PLAIN});
    vp_image_release(read_image("in/a", NULL));
    assert_warned("24 bytes more");
}
END_TEST

START_TEST(reads_long_integers_exactly)
{
    save_text("a", "NRRD0001\ntype: int64\ndimension: 1\nsizes: 2\nencoding: ascii\n\n"
                   "9007199254740993, -9223372036854775807");
    vp_image *image = read_image("a", NULL);
    const int64_t *values = vp_image_map(image, NULL, VP_READ, NULL);
    ck_assert(values[0] == INT64_C(9007199254740993) && values[1] == -INT64_MAX);
    assert_ok(vp_image_unmap(image));
    vp_image_release(image);
}
END_TEST

static const char *const notes[][3] = {
    {NRRD_RAW "my key:= two\\nlines: \"here\"\n\n", "my key", "two\nlines: \"here\""},
    {NRRD_RAW "content: a := b\n\n", "content", "a := b"},
    {META "Modality = MET_MOD_CT\n" LOCAL, "Modality", "MET_MOD_CT"},
    {META "format = mine\n" LOCAL, "format", "MetaImage"},
};

START_TEST(keeps_other_fields_as_metadata)
{
    make_files(notes[_i][0], &(data_spec){0});
    ck_assert_str_eq(metadata_of("in/a", notes[_i][1]), notes[_i][2]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_each_header, 0, ROWS(files));
    tcase_add_loop_test(tests, refuses_a_bad_header, 0, ROWS(refusals));
    tcase_add_loop_test(tests, warns_of_data_left_over, 0, 2);
    tcase_add_test(tests, reads_long_integers_exactly);
    tcase_add_loop_test(tests, keeps_other_fields_as_metadata, 0, ROWS(notes));
}
