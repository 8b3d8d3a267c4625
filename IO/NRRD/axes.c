/* Which of a NRRD file's axes are space, time and components, and where they lie. */
#include "Core/checked.h"
#include "Core/geometry.h"
#include "IO/NRRD/header.h"
#include "IO/space.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

enum { MOST_AXES = VP_NRRD_MOST_AXES, UNUSED = -1 };

typedef struct vector {
    bool given;
    double at[4];
} vector;

typedef struct description {
    int coordinates;  /* of the space, time included; 0 without one */
    bool mirrored[3]; /* those that run against LPS */
    vector directions[MOST_AXES], origin;
    double spacings[MOST_AXES], mins[MOST_AXES], maxs[MOST_AXES]; /* NaN if unknown */
    vp_short_text kinds[MOST_AXES], centers[MOST_AXES], units[MOST_AXES], space_units[4];
    int roles[MOST_AXES]; /* an axis of vp_layout, or UNUSED */
    int spatial;          /* how many are x, y and z */
} description;

/* ---- Values ---- */

static vp_status take_words(const vp_field *field, vp_short_text *words, int count)
{
    const char *at = field->value;
    if (!at) return VP_OK;
    int done = 0;
    for (; done < count && *at; done++) {
        bool quoted = *at == '"';
        size_t length = strcspn(at + quoted, quoted ? "\"" : BLANKS);
        snprintf(words[done].text, sizeof words->text, "%.*s",
                 (int)vp_least((int64_t)length, sizeof words->text - 1), at + quoted);
        at += quoted + length;
        at += *at == '"';
        at += strspn(at, BLANKS);
    }
    if (done == count && (!*at || *at == '#')) return VP_OK;
    char expected[32];
    snprintf(expected, sizeof expected, "%d words", count);
    return vp_field_fail(field, expected);
}

/* Reads "none" or "(1,0,0)". A vector's length must be `*coordinates`, or sets it if that is 0. */
static bool next_vector(const char **text, int *coordinates, vector *found)
{
    const char *at = *text;
    if (strncasecmp(at, "none", 4) == 0) {
        *text = at + 4;
        return true;
    }
    int count = 0, unknown = 0;
    for (; count < 4 && *at == (count ? ',' : '('); count++) {
        const char *begin = at + 1;
        found->at[count] = vp_text_to_number(begin, &at);
        if (at == begin) return false;
        unknown += isnan(found->at[count]) != 0;
        at += strspn(at, BLANKS);
    }
    if (*coordinates == 0) *coordinates = count;
    found->given = unknown < count;
    *text = at + (*at == ')');
    return count > 0 && *at == ')' && count == *coordinates;
}

static vp_status take_vectors(const vp_field *field, int *coordinates, vector *vectors, int count)
{
    const char *at = field->value;
    if (!at) return VP_OK;
    int done = 0;
    for (; done < count && next_vector(&at, coordinates, &vectors[done]); done++)
        at += strspn(at, BLANKS);
    if (done == count && (!*at || *at == '#')) return VP_OK;
    char expected[100];
    snprintf(expected, sizeof expected, "%d of none or (0.5,0,...), with %d numbers in each", count,
             *coordinates ? *coordinates : 3);
    return vp_field_fail(field, expected);
}

static vp_status take_space(const vp_field *fields, description *self)
{
    /* The last two of those in three dimensions have no anatomical meaning, and are left alone. */
    static const struct {
        const char *names[4]; /* the last two with time */
        int coordinates;
        bool mirrored[3];
    } spaces[] = {
        {{"left-posterior-superior", "LPS", "left-posterior-superior-time", "LPST"}, 3},
        {{"right-anterior-superior", "RAS", "right-anterior-superior-time", "RAST"},
         3,
         {true, true}},
        {{"left-anterior-superior", "LAS", "left-anterior-superior-time", "LAST"},
         3,
         {false, true}},
        {{"scanner-xyz", NULL, "scanner-xyz-time", "scanner-xyzt"}, 3},
        {{"3D-right-handed", NULL, "3D-right-handed-time"}, 3},
        {{"3D-left-handed", NULL, "3D-left-handed-time"}, 3},
        {{"right-up", "right-down"}, 2},
    };
    const vp_field *space = &fields[VP_NRRD_SPACE], *dimension = &fields[VP_NRRD_SPACE_DIMENSION];
    for (size_t i = 0; space->value && i < 4 * VP_COUNT(spaces); i++) {
        const char *name = spaces[i / 4].names[i % 4];
        if (!name || !vp_same_words(space->value, name)) continue;
        self->coordinates = spaces[i / 4].coordinates + (i % 4 >= 2);
        memcpy(self->mirrored, spaces[i / 4].mirrored, sizeof self->mirrored);
        return VP_OK;
    }
    if (space->value) return vp_field_fail(space, "a named space, such as left-posterior-superior");
    int64_t coordinates = 0;
    if (vp_field_integers(dimension, &coordinates, 1, 1) != VP_OK || coordinates > 4)
        return vp_field_fail(dimension, "a whole number from 1 to 4");
    self->coordinates = (int)coordinates;
    return VP_OK;
}

static vp_status describe(const vp_nrrd_header *header, description *self)
{
    const vp_field *fields = header->fields;
    int axes = header->axes, *coordinates = &self->coordinates;
    for (int i = 0; i < axes; i++) self->spacings[i] = self->mins[i] = self->maxs[i] = NAN;
    vp_status status = take_space(fields, self);
    if (status == VP_OK)
        status =
            take_vectors(&fields[VP_NRRD_SPACE_DIRECTIONS], coordinates, self->directions, axes);
    if (status == VP_OK)
        status = take_vectors(&fields[VP_NRRD_SPACE_ORIGIN], coordinates, &self->origin, 1);
    if (status == VP_OK)
        status = take_words(&fields[VP_NRRD_SPACE_UNITS], self->space_units,
                            *coordinates ? *coordinates : (int)vp_least(axes, 3));
    if (status == VP_OK) status = vp_field_numbers(&fields[VP_NRRD_SPACINGS], self->spacings, axes);
    if (status == VP_OK) status = vp_field_numbers(&fields[VP_NRRD_AXIS_MINS], self->mins, axes);
    if (status == VP_OK) status = vp_field_numbers(&fields[VP_NRRD_AXIS_MAXS], self->maxs, axes);
    if (status == VP_OK) status = take_words(&fields[VP_NRRD_KINDS], self->kinds, axes);
    if (status == VP_OK) status = take_words(&fields[VP_NRRD_CENTERS], self->centers, axes);
    if (status == VP_OK) status = take_words(&fields[VP_NRRD_UNITS], self->units, axes);
    return status;
}

/* ---- Roles ---- */

/* Gives 0 for any axis in space. */
static int role_of(const description *self, int axes, int axis)
{
    const vector *direction = &self->directions[axis];
    const char *kind = self->kinds[axis].text;
    bool directed = false, spaced = false;
    for (int i = 0; i < axes; i++) {
        directed |= self->directions[i].given;
        spaced |= !isnan(self->spacings[i]);
    }
    if (direction->given)
        return direction->at[3] != 0 && vp_dot(direction->at, direction->at) == 0 ? VP_AXIS_T : 0;
    if (vp_same_words(kind, "time")) return VP_AXIS_T;
    if (vp_same_words(kind, "domain") || vp_same_words(kind, "space"))
        return directed ? VP_AXIS_T : 0;
    if (kind[0] && strcmp(kind, "???") != 0 && !vp_same_words(kind, "none")) return VP_AXIS_C;
    return directed || (spaced && axis == 0 && isnan(self->spacings[0])) ? VP_AXIS_C : 0;
}

/* A fourth axis in space is time, and so is a second one of components. */
static vp_status assign_roles(const vp_nrrd_header *header, description *self, vp_info *info,
                              int order[VP_ARRAY_AXES])
{
    bool taken[VP_ARRAY_AXES] = {false};
    int placed = 0;
    for (int axis = 0; axis < header->axes; axis++) {
        int64_t size = header->sizes[axis];
        int role = role_of(self, header->axes, axis);
        self->roles[axis] = UNUSED;
        if (role == VP_AXIS_C && size == 1) continue;
        if (role == 0) role = self->spatial < 3 ? self->spatial++ : VP_AXIS_T;
        if (role == VP_AXIS_C && taken[role]) role = VP_AXIS_T;
        if (taken[role] && size == 1) continue;
        if (taken[role])
            return vp_fail(
                VP_ERR_UNSUPPORTED,
                "its %d axes do not fit x, y, z, time and one of components; see 'kinds'",
                header->axes);
        if (role == VP_AXIS_C && size > VP_MAX_COMPONENTS)
            return vp_fail(VP_ERR_UNSUPPORTED, "it has %.0f components, and the limit is %d",
                           (double)size, VP_MAX_COMPONENTS);
        if (role == VP_AXIS_C)
            info->components = (int)size;
        else
            info->size[role] = size;
        taken[role] = true;
        order[placed++] = self->roles[axis] = role;
    }
    for (int role = 0; role < VP_ARRAY_AXES; role++)
        if (!taken[role]) order[placed++] = role;
    return VP_OK;
}

/* ---- Geometry ---- */

/* The first known unit of length becomes the image's. Gives the factor that converts to it. */
static double length_factor(const char *name, vp_info *info, const char **unknown)
{
    vp_unit unit = VP_UNIT_NONE;
    if (!vp_unit_from_name(name, &unit) && !vp_means_no_unit(name)) *unknown = name;
    if (info->unit == VP_UNIT_NONE) info->unit = unit;
    return vp_unit_factor(unit, info->unit);
}

static double time_factor(const char *name, const char **unknown)
{
    double seconds = vp_seconds_in(name);
    if (seconds > 0) return seconds;
    *unknown = name;
    return 1;
}

/* An axis without a direction has a spacing, or a range that runs over whole cells. */
static void place_plain_axis(const description *self, int axis, double size, double factor,
                             vp_info *info)
{
    int role = self->roles[axis];
    bool nodes = vp_same_words(self->centers[axis].text, "node");
    double spacing = self->spacings[axis];
    if (isnan(spacing)) spacing = (self->maxs[axis] - self->mins[axis]) / (size - nodes);
    if (!isnan(spacing) && (size > 1 || isnormal(spacing))) info->spacing[role] = spacing * factor;
    if (!isnan(self->mins[axis]) && !self->origin.given)
        info->origin[role] = self->mins[axis] * factor + (nodes ? 0 : info->spacing[role] / 2);
}

static vp_status place_axes(const vp_nrrd_header *header, const description *self, vp_info *info,
                            const char **unknown, const char **unknown_time)
{
    double factors[4] = {[3] = time_factor(self->space_units[3].text, unknown_time)};
    for (int i = 0; i < 3; i++)
        factors[i] = length_factor(self->space_units[i].text, info, unknown);
    for (int i = 0; i < 4 && self->origin.given; i++)
        info->origin[i] = self->origin.at[i] * factors[i];
    int directed = 0;
    for (int axis = 0; axis < header->axes; axis++) {
        int role = self->roles[axis];
        if (role == UNUSED || role == VP_AXIS_C) continue;
        const double *at = self->directions[axis].at;
        const char *unit = self->units[axis].text;
        if (!self->directions[axis].given) {
            double factor = role == VP_AXIS_T ? time_factor(unit, unknown_time)
                                              : length_factor(unit, info, unknown);
            place_plain_axis(self, axis, (double)header->sizes[axis], factor, info);
        } else if (role == VP_AXIS_T) {
            info->spacing[3] = at[3] * factors[3];
        } else {
            const double step[] = {at[0] * factors[0], at[1] * factors[1], at[2] * factors[2]};
            vp_status status = vp_set_axis(info, role, step);
            if (status != VP_OK) return status;
            directed++;
        }
    }
    /* An image in a plane keeps z as it is, even if it is mirrored, as in ITK. */
    if (directed > 0 && directed < 3 && (self->coordinates > 2 || directed == 1))
        vp_complete_axes(info, directed);
    vp_absorb_signs(info);
    return VP_OK;
}

vp_status vp_nrrd_take_axes(const vp_nrrd_header *header, const vp_file *file, vp_inspection *found,
                            vp_layout *layout)
{
    description self = {0};
    const char *unknown = NULL, *unknown_time = NULL;
    vp_status status = describe(header, &self);
    if (status == VP_OK) status = assign_roles(header, &self, &found->info, layout->order);
    if (status == VP_OK) status = place_axes(header, &self, &found->info, &unknown, &unknown_time);
    if (status != VP_OK) return status;
    for (int coordinate = 0; coordinate < 3; coordinate++)
        if (self.mirrored[coordinate]) vp_mirror_space(&found->info, coordinate);
    if (unknown_time)
        vp_warn_once(found->warned,
                     "\"%s\": the unit of time \"%s\" is not known, so it is taken for seconds",
                     file->path, unknown_time);
    if (unknown) vp_drop_unknown_unit(found->warned, file, unknown, &found->info);
    return VP_OK;
}
