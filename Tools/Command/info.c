/* `voxpipe info`: an image file's size, type, geometry and metadata, without reading its pixels. */
#include "command.h"
#include "json.h"
#include "warnings.h"

#include <string.h>

enum { JSON };

static void print_numbers(const char *label, const double *numbers, size_t count)
{
    printf("%-11s", label);
    for (size_t i = 0; i < count; i++) printf("%c%s", i ? ',' : ' ', exact_digits(numbers[i]).text);
    putchar('\n');
}

/* A value stays on its line, is cut where it would flood the terminal, and cannot steer that. */
static void print_safely(const char *text)
{
    enum { MOST_BYTES = 400 };
    const unsigned char *at = (const unsigned char *)text;
    for (size_t bytes = 0; *at && (bytes < MOST_BYTES || (*at & 0xc0) == 0x80); at++, bytes++) {
        if (*at == '\n')
            fputs("\\n", stdout);
        else if (*at == 0xc2 && at[1] < 0xa0)
            printf("\\x%02x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            printf("\\x%02x", *at);
        else
            putchar(*at);
    }
    if (*at) fputs("... (--json has all of it)", stdout);
}

static void print_metadata(const vp_filter *read)
{
    const char *key, *value;
    puts("metadata");
    for (size_t i = 0; (key = vp_read_metadata(read, i, &value)); i++) {
        fputs("  ", stdout);
        print_safely(key);
        fputs(": ", stdout);
        print_safely(value);
        putchar('\n');
    }
}

static void print_text(const vp_filter *read, const vp_info *info, const double *size, size_t axes)
{
    print_numbers("size", size, axes);
    printf("%-11s %d\n", "components", info->components);
    printf("%-11s %s\n", "type", vp_type_name(info->type));
    print_numbers("spacing", info->spacing, 3);
    print_numbers("origin", info->origin, 3);
    print_numbers("direction", info->direction, 9);
    printf("%-11s %s\n", "unit", info->unit == VP_UNIT_NONE ? "none" : vp_unit_name(info->unit));
    if (axes == 4) print_numbers("time_step", &info->spacing[3], 1);
    print_metadata(read);
}

static void print_json(const vp_filter *read, const vp_info *info, const double *size, size_t axes)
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
    json_begin_object(&out, "metadata");
    const char *key, *value;
    for (size_t i = 0; (key = vp_read_metadata(read, i, &value)); i++) json_text(&out, key, value);
    json_end_object(&out);
    json_end_object(&out);
}

/* The words after the file are settings of `read`. */
static outcome apply_settings(vp_filter *read, const arguments *given)
{
    for (size_t i = 1; i < given->count; i++) {
        const char *word = given->words[i], *equals = strchr(word, '=');
        if (!equals)
            return complain(WRONG_USAGE,
                            "info takes one file and then settings such as series=2, not \"%s\"; "
                            "put a glob in quotes",
                            word);
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)(equals - word), word);
        if (vp_set(read, name, equals + 1) != VP_OK)
            return complain(WRONG_USAGE, "%s", vp_last_error());
    }
    return SUCCESS;
}

static outcome execute(const arguments *given)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    warnings_print(pipeline);
    vp_filter *read = vp_read(pipeline, given->words[0]);
    vp_info info = vp_info_make(VP_TYPE_NONE, 1, 1, 1);
    outcome result = apply_settings(read, given);
    if (result == SUCCESS && vp_update_info(read, &info) != VP_OK)
        result = complain(FAILURE, "%s", vp_pipeline_error(pipeline));

    double size[4];
    for (int axis = 0; axis < 4; axis++) size[axis] = (double)info.size[axis];
    if (result == SUCCESS)
        (given->values[JSON] ? print_json : print_text)(read, &info, size,
                                                        info.size[3] > 1 ? 4 : 3);
    vp_pipeline_free(pipeline);
    return result;
}

const command info_command = {
    .name = "info",
    .operands = "FILE [SETTING ...]",
    .least_words = 1,
    .most_words = SIZE_MAX,
    .summary = "Prints an image file's size, pixel type, geometry and metadata",
    .options = {[JSON] = {"--json", NULL, "print JSON"}},
    .execute = execute,
};
