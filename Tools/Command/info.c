/* `voxpipe info`: an image file's size, type and geometry, without reading its pixels. */
#include "command.h"
#include "json.h"
#include "warnings.h"

enum { JSON };

static void print_numbers(const char *label, const double *numbers, size_t count)
{
    printf("%-11s", label);
    for (size_t i = 0; i < count; i++) printf("%c%s", i ? ',' : ' ', exact_digits(numbers[i]).text);
    putchar('\n');
}

static void print_text(const vp_info *info, const double *size, size_t axes)
{
    print_numbers("size", size, axes);
    printf("%-11s %d\n", "components", info->components);
    printf("%-11s %s\n", "type", vp_type_name(info->type));
    print_numbers("spacing", info->spacing, 3);
    print_numbers("origin", info->origin, 3);
    print_numbers("direction", info->direction, 9);
    printf("%-11s %s\n", "unit", info->unit == VP_UNIT_NONE ? "none" : vp_unit_name(info->unit));
    if (axes == 4) print_numbers("time_step", &info->spacing[3], 1);
}

static void print_json(const vp_info *info, const double *size, size_t axes)
{
    json out = {stdout};
    json_begin_object(&out, NULL);
    json_numbers(&out, "size", size, axes);
    json_integer(&out, "components", info->components);
    json_text(&out, "type", vp_type_name(info->type));
    json_numbers(&out, "spacing", info->spacing, 3);
    json_numbers(&out, "origin", info->origin, 3);
    json_numbers(&out, "direction", info->direction, 9);
    json_text(&out, "unit", vp_unit_name(info->unit));
    if (axes == 4) json_number(&out, "time_step", info->spacing[3]);
    json_end_object(&out);
}

static outcome execute(const arguments *given)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    warnings_print(pipeline);
    vp_info info = vp_info_make(VP_TYPE_NONE, 1, 1, 1);
    outcome result = SUCCESS;
    if (vp_update_info(vp_read(pipeline, given->words[0]), &info) != VP_OK)
        result = complain(FAILURE, "%s", vp_pipeline_error(pipeline));
    vp_pipeline_free(pipeline);
    if (result != SUCCESS) return result;

    double size[4];
    for (int axis = 0; axis < 4; axis++) size[axis] = (double)info.size[axis];
    size_t axes = info.size[3] > 1 ? 4 : 3;
    if (given->values[JSON])
        print_json(&info, size, axes);
    else
        print_text(&info, size, axes);
    return SUCCESS;
}

const command info_command = {
    .name = "info",
    .operands = "FILE",
    .least_words = 1,
    .most_words = 1,
    .summary = "Prints an image file's size, pixel type and geometry",
    .options = {[JSON] = {"--json", NULL, "print JSON"}},
    .execute = execute,
};
