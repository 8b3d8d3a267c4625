/* Reads ITK's text transform files. */
#include "affine.h"

#include "Core/Files/file.h"
#include "Core/Files/header.h"
#include "Core/checked.h"
#include "Filters/hypot.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_NUMBERS = 15, NONE = -1 };

typedef enum form { PLAIN, MATRIX, EULER, VERSOR, COMPOSITE } form;

/* Where each part begins among the parameters. A matrix, angles or a versor come first, but for
 * Similarity2D's angle. */
typedef struct kind {
    const char *name;
    int dimensions, count;
    form form;
    int rotation, translation, scale, scales, skew;
    bool has_centre;
} kind;

/* clang-format off */
static const kind kinds[] = {
    {"CompositeTransform",         2,  0, COMPOSITE},
    {"CompositeTransform",         3,  0, COMPOSITE},
    {"IdentityTransform",          2,  0, PLAIN,  0, NONE},
    {"IdentityTransform",          3,  0, PLAIN,  0, NONE},
    {"TranslationTransform",       2,  2, PLAIN,  0, 0},
    {"TranslationTransform",       3,  3, PLAIN,  0, 0},
    {"ScaleTransform",             2,  2, PLAIN,  0, NONE, 0, 2, 0, true},
    {"ScaleTransform",             3,  3, PLAIN,  0, NONE, 0, 3, 0, true},
    {"Euler2DTransform",           2,  3, EULER,  0, 1,    0, 0, 0, true},
    {"Rigid2DTransform",           2,  3, EULER,  0, 1,    0, 0, 0, true},
    {"Similarity2DTransform",      2,  4, EULER,  1, 2,    0, 1, 0, true},
    {"Euler3DTransform",           3,  6, EULER,  0, 3,    0, 0, 0, true},
    {"VersorTransform",            3,  3, VERSOR, 0, NONE, 0, 0, 0, true},
    {"VersorRigid3DTransform",     3,  6, VERSOR, 0, 3,    0, 0, 0, true},
    {"Similarity3DTransform",      3,  7, VERSOR, 0, 3,    6, 1, 0, true},
    {"ScaleVersor3DTransform",     3,  9, VERSOR, 0, 3,    6, 3, 0, true},
    {"ScaleSkewVersor3DTransform", 3, 15, VERSOR, 0, 3,    6, 3, 9, true},
    {"Rigid3DTransform",           3, 12, MATRIX, 0, 9,    0, 0, 0, true},
    {"AffineTransform",            2,  6, MATRIX, 0, 4,    0, 0, 0, true},
    {"AffineTransform",            3, 12, MATRIX, 0, 9,    0, 0, 0, true},
    {"MatrixOffsetTransformBase",  2,  6, MATRIX, 0, 4,    0, 0, 0, true},
    {"MatrixOffsetTransformBase",  3, 12, MATRIX, 0, 9,    0, 0, 0, true},
};
/* clang-format on */

typedef struct numbers {
    bool given;
    int count;
    double values[MOST_NUMBERS];
} numbers;

typedef struct reader {
    vp_affine whole;
    bool is_composite;
    const kind *kind; /* of the transform that is being read */
    numbers parameters, fixed;
} reader;

static vp_affine from_versor(const double *versor)
{
    double length = fmax(1, vp_hypot(vp_hypot(versor[0], versor[1]), versor[2]));
    double x = versor[0] / length, y = versor[1] / length, z = versor[2] / length;
    double w = sqrt(fmax(0, 1 - x * x - y * y - z * z));
    return (vp_affine){{{1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)},
                        {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)},
                        {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)}}};
}

static vp_affine from_angles(const double *angles, bool x_first)
{
    vp_affine x = vp_affine_rotation(0, angles[0]), y = vp_affine_rotation(1, angles[1]);
    return vp_affine_after(vp_affine_rotation(2, angles[2]),
                           x_first ? vp_affine_after(y, x) : vp_affine_after(x, y));
}

static vp_affine linear_part(const kind *own, const double *parameters, const double *fixed)
{
    const int n = own->dimensions;
    const double *first = parameters + own->rotation, *scales = parameters + own->scale,
                 *skew = parameters + own->skew;
    vp_affine map = VP_AFFINE_IDENTITY;
    if (own->form == VERSOR) map = from_versor(first);
    if (own->form == EULER)
        map = n == 2 ? vp_affine_rotation(2, *first) : from_angles(first, fixed[3] != 0);
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++) {
            double *entry = &map.matrix[row][column];
            if (own->form == MATRIX) *entry = first[n * row + column];
            if (own->scales == 1) *entry *= *scales;
            /* ITK adds unequal scales and skews to the rotation, and does not multiply by them. */
            if (own->scales > 1 && row == column) *entry = (*entry - 1) + scales[row];
            if (own->skew && row != column) *entry += *skew++;
        }
    }
    return map;
}

static vp_status fail_count(const kind *own, const char *name, const numbers *list, int expected)
{
    if (!list->given) return vp_fail(VP_ERR_FORMAT, "the %s has no line \"%s:\"", own->name, name);
    return vp_fail(VP_ERR_FORMAT, "the %dD %s has %d %s, but needs %d", own->dimensions, own->name,
                   list->count, name, expected);
}

/* Adds the transform that has been read. A composite applies its last one first. */
static vp_status finish_transform(reader *all)
{
    const kind *own = all->kind;
    if (!own || own->form == COMPOSITE) return VP_OK;
    const double *parameters = all->parameters.values, *centre = all->fixed.values;
    if (all->parameters.count != own->count)
        return fail_count(own, "Parameters", &all->parameters, own->count);
    int fixed = own->has_centre ? own->dimensions : 0;
    /* Euler3D has gained a fourth, for the order of its rotations; a scale once had no centre. */
    bool other = (own->form == EULER && fixed == 3 && all->fixed.count == 4) ||
                 (own->form == PLAIN && all->fixed.given && all->fixed.count == 0);
    if (all->fixed.count != fixed && !other)
        return fail_count(own, "FixedParameters", &all->fixed, fixed);

    vp_affine map = linear_part(own, parameters, centre);
    for (int row = 0; row < own->dimensions; row++) {
        map.offset[row] =
            centre[row] + (own->translation == NONE ? 0 : parameters[own->translation + row]);
        for (int column = 0; column < own->dimensions; column++)
            map.offset[row] -= map.matrix[row][column] * centre[column];
    }
    all->whole = vp_affine_after(all->whole, map);
    for (int i = 0; i < 9; i++)
        if (!isfinite(all->whole.matrix[i / 3][i % 3]) || !isfinite(all->whole.offset[i % 3]))
            return vp_fail(VP_ERR_FORMAT, "the numbers of the %s are so large that they overflow",
                           own->name);
    return VP_OK;
}

/* `type` is such as "AffineTransform_double_3_3". */
static const kind *find_kind(const char *type)
{
    size_t length = strcspn(type, "_");
    const char *rest = type + length;
    rest += strncasecmp(rest, "_double", 7) == 0 ? 7 : strncasecmp(rest, "_float", 6) == 0 ? 6 : 0;
    for (const kind *own = kinds; own < kinds + VP_COUNT(kinds); own++)
        if (strlen(own->name) == length && strncasecmp(own->name, type, length) == 0 &&
            (strcmp(rest, own->dimensions == 2 ? "_2_2" : "_3_3") == 0 ||
             strcmp(rest, own->dimensions == 2 ? "_2" : "_3") == 0))
            return own;
    return NULL;
}

static vp_status start_transform(reader *all, const char *type)
{
    const kind *own = find_kind(type);
    if (!own)
        return vp_fail(VP_ERR_UNSUPPORTED,
                       "%.80s is not supported: give a 2D or 3D translation, scale, Euler, versor, "
                       "similarity or affine "
                       "transform, or a composite of them; for any other, give its displacements "
                       "as field=@name",
                       type);
    if (all->kind && !all->is_composite)
        return vp_fail(VP_ERR_FORMAT, "there is a second transform, but no CompositeTransform "
                                      "before the first to say that they are chained");
    all->is_composite |= own->form == COMPOSITE;
    all->kind = own;
    all->parameters = all->fixed = (numbers){0};
    return VP_OK;
}

static vp_status read_numbers(const char *name, const char *text, numbers *list)
{
    if (list->given) return vp_fail(VP_ERR_FORMAT, "the transform has a second line \"%s:\"", name);
    list->given = true;
    while (*(text += strspn(text, " \t"))) {
        const char *end = text;
        double value = vp_text_to_number(text, &end);
        int length = (int)strcspn(text, " \t");
        if (end != text + length || !isfinite(value))
            return vp_fail(
                VP_ERR_FORMAT,
                "\"%.*s\" is not a finite number: write them as 0.5, with spaces between",
                length < 40 ? length : 40, text);
        if (list->count < MOST_NUMBERS) list->values[list->count] = value;
        list->count++;
        text = end;
    }
    return VP_OK;
}

static vp_status read_line(reader *all, char *line)
{
    line[strcspn(line, "#")] = '\0';
    char *colon = strchr(line, ':');
    if (colon) *colon = '\0';
    const char *name = vp_trim(line);
    if (!*name && !colon) return VP_OK;
    if (colon && vp_same_words(name, "Transform")) {
        vp_status status = finish_transform(all);
        return status != VP_OK ? status : start_transform(all, vp_trim(colon + 1));
    }
    bool is_fixed = vp_same_words(name, "FixedParameters");
    if (colon && all->kind && (is_fixed || vp_same_words(name, "Parameters")))
        return read_numbers(name, colon + 1, is_fixed ? &all->fixed : &all->parameters);
    return vp_fail(VP_ERR_FORMAT,
                   "\"%.40s\" stands where an ITK transform file has \"Transform:\"%s", name,
                   all->kind ? ", \"Parameters:\" or \"FixedParameters:\"" : "");
}

static vp_status check_is_text(const vp_file *file)
{
    unsigned char head[16] = {0};
    size_t bytes = file->bytes < sizeof head ? (size_t)file->bytes : sizeof head;
    vp_status status = vp_file_read(file, 0, head, bytes);
    if (status != VP_OK || !memchr(head, 0, bytes)) return status;
    if (head[0] >= 0xfe || head[0] == '#' || head[1] == '#')
        return vp_fail(VP_ERR_FORMAT, "it is in UTF-16; save it as UTF-8");
    return vp_fail(VP_ERR_UNSUPPORTED,
                   "it is not text; have ITK write a .mat or .h5 transform again as .tfm, or, if "
                   "it is a displacement field, read it and give field=@name");
}

vp_status vp_affine_read(const char *path, vp_affine *map, struct stat *stamp)
{
    vp_file file;
    vp_lines lines = {.file = &file};
    reader all = {VP_AFFINE_IDENTITY};
    vp_status status = vp_file_open(path, &file, stamp);
    if (status == VP_OK) status = check_is_text(&file);
    for (size_t number = 1; status == VP_OK; number++) {
        char *line = NULL;
        status = vp_lines_next(&lines, &line);
        if (!line) break;
        status = read_line(&all, line);
        if (status != VP_OK) vp_fail(status, "at line %zu, %s", number, vp_last_error());
    }
    if (status == VP_OK)
        status = all.kind ? finish_transform(&all)
                          : vp_fail(VP_ERR_FORMAT, "it has no line \"Transform:\"");
    free(lines.line);
    vp_file_close(&file);
    if (status == VP_OK) *map = all.whole;
    return vp_blame_file(status, "cannot read the transform", path);
}
