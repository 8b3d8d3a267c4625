/* Real TIFF and PNG files, against the answers in the expected.json beside them. That has one line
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
        const char *dot = sscanf(line, " \"%255[^\"]", name) == 1 ? strrchr(name, '.') : NULL;
        if (!dot || (strncmp(dot, ".tif", 4) != 0 && strcmp(dot, ".png") != 0)) continue;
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

/* Compares a number or a list, if the key is there, and returns how many numbers it has. */
static int check_numbers(int file, const char *key, const double *found, int most, double relative)
{
    const char *at = answer(file, key);
    if (!at) return 0;
    bool is_list = *at == '[';
    int count = 0;
    for (char *end = NULL; count < most && (count == 0 || (is_list && *at == ',')); count++) {
        double due = strtod(at + is_list, &end);
        ck_assert_msg(fabs(found[count] - due) <= relative * fabs(due),
                      "%s: %s is %.10g, not %.10g", files[file].path, key, found[count], due);
        at = end;
    }
    return count;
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
    check_word(file, "type", vp_type_name(info->type));
    check_word(file, "unit", vp_unit_name(info->unit));
    check_values(file, image);
}

START_TEST(reads_and_copies_as_expected)
{
    ck_assert_msg(_i < file_count, "expected.json lists no TIFF or PNG file");
    vp_image *image = read_image(files[_i].path, NULL);
    check_image(_i, image);
    assert_ok(write_image(image, "copy.tif", NULL));
    vp_image_release(image);

    vp_image *copy = read_image("copy.tif", NULL);
    check_image(_i, copy);
    vp_image_release(copy);
    assert_warned(NULL);
}
END_TEST

void add_tests(TCase *tests)
{
    /* The tests run in another folder. */
    char *folder = realpath(images_folder(), NULL);
    list_files(folder, "");
    list_files(folder, "cases/");
    free(folder);
    tcase_add_loop_test(tests, reads_and_copies_as_expected, 0, file_count ? file_count : 1);
}
