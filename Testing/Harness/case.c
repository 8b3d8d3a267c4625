/* Makes a case's inputs and the text of its step, and reads settings back from that text. */
#include "Testing/Harness/case.h"

#include "Testing/Harness/families.h"
#include "Testing/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void VP_PRINTF(3, 4) append(char *text, size_t capacity, const char *format, ...)
{
    size_t used = strlen(text);
    va_list values;
    va_start(values, format);
    int length = vsnprintf(text + used, capacity - used, format, values);
    va_end(values);
    if (length < 0 || (size_t)length >= capacity - used) ck_abort_msg("too long: %s", text);
}

static vp_info grid_of(const test_case *recipe, bool is_source)
{
    static const double spacing[] = {0.7, 1.3, 2.5}, origin[] = {-3, 10.5, 4, 2};
    static const double direction[] = {0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1};
    vp_info grid = vp_info_make(recipe->types.input, 1, 1, 1);
    grid.unit = VP_UNIT_MM;
    for (int axis = 0; axis < 4; axis++)
        if (recipe->size[axis]) grid.size[axis] = recipe->size[axis];
    if (recipe->skewed) memcpy(grid.spacing, spacing, sizeof spacing);
    if (is_source) return grid;
    if (recipe->components) grid.components = recipe->components;
    if (recipe->skewed) {
        memcpy(grid.origin, origin, sizeof origin);
        memcpy(grid.direction, direction, sizeof direction);
    }
    return grid;
}

static picture second_input(const scene *stage)
{
    const test_case *recipe = &stage->recipe;
    second_role role = stage->family->role;
    vp_info info = stage->grid;
    if (role == ROLE_KERNEL)
        info = vp_info_make(VP_F32, recipe->kernel[0], recipe->kernel[1], recipe->kernel[2]);
    if (recipe->scalar_second) info.components = 1;
    info.type = recipe->types.second;

    picture second = picture_new(&info);
    uint64_t state = ~recipe->seed;
    if (role == ROLE_LIKENESS && random_bits(&state) % 2)
        fill_alike(&second, &stage->input, random_bits(&state));
    else
        fill(&second, role == ROLE_KERNEL ? CONTENT_NOISE : recipe->content, random_bits(&state));
    if (role == ROLE_MASK || (role == ROLE_KERNEL && second.count > 2))
        punch_holes(&second, random_bits(&state));
    return second;
}

static void write_step(scene *stage, bool is_source)
{
    const test_case *recipe = &stage->recipe;
    const int64_t *size = stage->grid.size;
    const double *spacing = stage->grid.spacing;
    char *step = stage->step;
    const size_t room = sizeof stage->step;
    append(step, room, "%s", recipe->filter);
    if (is_source)
        append(step, room, " size=%ld,%ld,%ld,%ld spacing=%g,%g,%gmm", (long)size[0], (long)size[1],
               (long)size[2], (long)size[3], spacing[0], spacing[1], spacing[2]);
    if (recipe->settings && *recipe->settings) append(step, room, " %s", recipe->settings);
    if (recipe->border) append(step, room, " %s", recipe->border);
    if (recipe->types.cast) append(step, room, " type=%s", vp_type_name(recipe->types.cast));
    if (recipe->types.second) append(step, room, " %s=@second", stage->family->second);
}

static void describe(scene *stage, const char *role, const vp_info *info)
{
    const int64_t *size = info->size;
    append(stage->title, sizeof stage->title, "; %s %ldx%ldx%ldx%ld of %d %s", role, (long)size[0],
           (long)size[1], (long)size[2], (long)size[3], info->components, vp_type_name(info->type));
}

scene scene_new(const test_case *recipe)
{
    bool is_source = !recipe->types.input;
    scene stage = {*recipe, family_of(recipe->filter), grid_of(recipe, is_source)};
    ck_assert_msg(stage.family, "%s has no row in Families/", recipe->filter);
    write_step(&stage, is_source);
    append(stage.title, sizeof stage.title, "%s", stage.step);
    if (is_source) return stage;

    stage.input = picture_new(&stage.grid);
    fill(&stage.input, recipe->content, recipe->seed);
    describe(&stage, "input", &stage.input.info);
    if (recipe->types.second) stage.second = second_input(&stage);
    if (stage.family->prepare) stage.family->prepare(&stage);
    if (recipe->types.second) describe(&stage, "second", &stage.second.info);
    append(stage.title, sizeof stage.title, "; %s content, %s layout, %sseed %llu",
           content_names[recipe->content], layout_names[recipe->layout],
           recipe->skewed ? "skewed, " : "", (unsigned long long)recipe->seed);
    return stage;
}

void scene_free(scene *stage)
{
    picture_free(&stage->input);
    picture_free(&stage->second);
}

/* What follows "name=" in the step, or NULL. */
static const char *setting(const scene *stage, const char *name)
{
    char key[32];
    snprintf(key, sizeof key, " %s=", name);
    const char *found = strstr(stage->step, key);
    return found ? found + strlen(key) : NULL;
}

bool setting_is(const scene *stage, const char *name, const char *value)
{
    const char *text = setting(stage, name);
    return text && strcspn(text, " ") == strlen(value) && strncmp(text, value, strlen(value)) == 0;
}

double setting_number(const scene *stage, const char *name, int axis, double absent)
{
    const char *text = setting(stage, name);
    if (!text) return absent;
    char *end;
    double value = strtod(text, &end);
    while (axis-- > 0 && *end == ',') value = strtod(end + 1, &end);
    return value;
}

double setting_pixels(const scene *stage, const char *name, int axis, bool is_radius)
{
    if (stage->grid.size[axis] == 1) return 0;
    const char *text = setting(stage, name);
    const char *suffix = text ? text + strspn(text, "0123456789.,") : "";
    double length = setting_number(stage, name, axis, 1);
    if (strncmp(suffix, "um", 2) == 0) length /= 1000;
    bool physical = strncmp(suffix, "um", 2) == 0 || strncmp(suffix, "mm", 2) == 0 ||
                    (!is_radius && strncmp(suffix, "px", 2) != 0);
    if (physical) length /= stage->grid.spacing[axis];
    return is_radius ? round(length) : length;
}
