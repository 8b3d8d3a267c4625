/* Real files and folders, against the answers in the expected.json beside them. That has one line
 * for each file: "name": {"key": value, ...} */
#include "Testing/IO/files.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_FILES = 256 };

static struct {
    char path[1024];
    char answers[2048];
} files[MOST_FILES];
static int file_count;

static void list_files(const char *folder, const char *subfolder)
{
    char path[1024], line[sizeof files->answers], name[256];
    snprintf(path, sizeof path, "%s/%sexpected.json", folder, subfolder);
    FILE *list = fopen(path, "r");
    if (!list) skip_suite("the real images have no expected.json");
    while (file_count < MOST_FILES && fgets(line, sizeof line, list)) {
        if (sscanf(line, " \"%255[^\"]", name) != 1) continue;
        if (!HAVE_DICOM && strncmp(name, "dicom", 5) == 0) {
            printf("SKIPPED: %s, since this build has no DICOM\n", name);
            continue;
        }
        snprintf(files[file_count].path, sizeof files->path, "%s/%s%s", folder, subfolder, name);
        memcpy(files[file_count++].answers, line, sizeof line);
    }
    fclose(list);
}

static const char *answer(int file, const char *key)
{
    char quoted[32];
    snprintf(quoted, sizeof quoted, "\"%s\": ", key);
    const char *found = strstr(files[file].answers, quoted);
    return found ? found + strlen(quoted) : NULL;
}

/* Reads a number or a list, and returns how many numbers it has; 0 if the key is not there. */
static int get_numbers(int file, const char *key, double due[16])
{
    const char *at = answer(file, key);
    if (!at) return 0;
    bool is_list = *at == '[';
    int count = 0;
    for (char *end = NULL; count < 16 && (count == 0 || (is_list && *at == ',')); at = end)
        due[count++] = strtod(at + is_list, &end);
    return count;
}

static void check_number(int file, const char *key, double found, double due, double tolerance)
{
    ck_assert_msg(fabs(found - due) <= tolerance, "%s: %s has %.10g, not %.10g", files[file].path,
                  key, found, due);
}

static int check_numbers(int file, const char *key, const double *found, int most, double relative)
{
    double due[16];
    int count = get_numbers(file, key, due);
    ck_assert_int_le(count, most);
    for (int i = 0; i < count; i++)
        check_number(file, key, found[i], due[i], relative * (fabs(due[i]) + 1e-6));
    return count;
}

/* The matrix may be given for two, three or four axes. */
static void check_direction(int file, const double *found)
{
    double due[16], tolerance = strstr(files[file].answers, "compare it to 1e-3") ? 1e-3 : 1e-5;
    int side = (int)sqrt(get_numbers(file, "direction", due));
    for (int row = 0; row < side && row < 3; row++)
        for (int axis = 0; axis < side && axis < 3; axis++)
            check_number(file, "direction", found[3 * row + axis], due[side * row + axis],
                         tolerance);
}

static void check_word(int file, const char *key, const char *found)
{
    const char *due = answer(file, key);
    size_t length = strlen(found);
    ck_assert_msg(!due || (strncmp(due + 1, found, length) == 0 && due[1 + length] == '"'),
                  "%s: %s is %s", files[file].path, key, found);
}

static void check_values(int file, vp_image *image)
{
    const vp_info *info = vp_image_info(image);
    const int64_t *size = info->size;
    double least = INFINITY, most = -INFINITY, sum = 0, weighted = 0;
    for (int64_t i = 0; i < info->components * size[0] * size[1] * size[2] * size[3]; i++) {
        int64_t pixel = i / info->components, row = pixel / size[0], slice = row / size[1];
        double value = NAN;
        vp_image_get_pixel(image, pixel % size[0], row % size[1], slice % size[2], slice / size[2],
                           (int)(i % info->components), &value);
        least = fmin(least, value);
        most = fmax(most, value);
        sum += value;
        weighted += value * (double)(i % 251 + 1);
    }
    check_numbers(file, "min", &least, 1, 1e-6);
    check_numbers(file, "max", &most, 1, 1e-6);
    check_numbers(file, "sum", &sum, 1, 1e-6);
    check_numbers(file, "wsum", &weighted, 1, 1e-6);
}

static void check_image(int file, vp_image *image)
{
    const vp_info *info = vp_image_info(image);
    double size[4], components = info->components;
    for (int axis = 0; axis < 4; axis++) size[axis] = (double)info->size[axis];
    for (int axis = check_numbers(file, "size", size, 4, 0); axis < 4; axis++)
        ck_assert_int_eq(info->size[axis], 1);
    check_numbers(file, "components", &components, 1, 0);
    check_numbers(file, "spacing", info->spacing, 4, 1e-5);
    check_numbers(file, "origin", info->origin, 4, 1e-5);
    check_direction(file, info->direction);
    check_word(file, "type", vp_type_name(info->type));
    check_word(file, "unit", vp_unit_name(info->unit));
    check_values(file, image);
}

/* The answers say in prose what a refusal must name. */
static void check_refusal(int file)
{
    static const struct {
        const char *name;
        vp_status status;
        const char *causes[3];
    } refusals[] = {
        {"nifti_cut_short", VP_ERR_FORMAT, {"ends early"}},
        {"dicom_missing_slice", VP_ERR_FORMAT, {"missing at (", ", 17.5)"}},
        {"dicom_two_series", VP_ERR_ARGUMENT, {"series=3", "series=7"}},
    };
    for (int i = 0; i < ROWS(refusals); i++) {
        if (!strstr(files[file].path, refusals[i].name)) continue;
        for (const char *const *cause = refusals[i].causes; *cause; cause++)
            assert_unreadable(files[file].path, refusals[i].status, *cause);
        return;
    }
    ck_abort_msg("%s is to be refused, but this test does not know how", files[file].path);
}

START_TEST(reads_and_copies_as_expected)
{
    static const char *const copies[] = {"copy.tif", "copy.nrrd", "copy.mha", "copy.nii.gz"};
    ck_assert_msg(_i < file_count, "expected.json lists no file");
    if (answer(_i, "refuse")) {
        check_refusal(_i);
        return;
    }
    vp_image *image = read_image(files[_i].path, NULL);
    check_image(_i, image);
    bool lacks_spacing =
        strstr(files[_i].path, "ExplVR_BigEnd.dcm") || strstr(files[_i].path, "image_dfl.dcm");
    assert_warned(strstr(files[_i].answers, "neither qform nor sform") ? "neither"
                  : lacks_spacing                                      ? "PixelSpacing"
                                                                       : NULL);
    for (int i = 0; i < (vp_image_info(image)->type == VP_F16 ? 1 : ROWS(copies)); i++) {
        assert_ok(write_image(image, copies[i], NULL));
        vp_image *copy = read_image(copies[i], NULL);
        check_image(_i, copy);
        vp_image_release(copy);
    }
    vp_image_release(image);
}
END_TEST

void add_tests(TCase *tests)
{
    /* The tests run in another folder. */
    char *folder = realpath(images_folder(), NULL);
    list_files(folder, "");
    list_files(folder, "cases/");
    free(folder);
    fflush(stdout);
    tcase_add_loop_test(tests, reads_and_copies_as_expected, 0, file_count ? file_count : 1);
}
