/* Parameter values: reading them from text and checking them against a descriptor's table. */
#include "Core/parameter.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_per_axis(const vp_parameter *parameter)
{
    return parameter->kind == VP_PARAMETER_LENGTH || parameter->kind == VP_PARAMETER_RADIUS ||
           parameter->flags & VP_PARAMETER_PER_AXIS;
}

static bool has_range(const vp_parameter *parameter)
{
    return parameter->min != 0 || parameter->max != 0;
}

static void describe_range(const vp_parameter *parameter, vp_string *words)
{
    bool above = parameter->flags & VP_PARAMETER_ABOVE_MIN;
    vp_short_text min = vp_number_text(parameter->min), max = vp_number_text(parameter->max);
    if (isnan(parameter->min)) vp_string_add(words, ", or nan");
    if (!has_range(parameter) || !isfinite(parameter->min)) return;
    if (parameter->max > 1e300)
        vp_string_add(words, above ? " above %s" : " of at least %s", min.text);
    else
        vp_string_add(words, above ? " above %s, up to %s" : " from %s to %s", min.text, max.text);
}

void vp_parameter_describe(const vp_parameter *parameter, char *text, size_t capacity)
{
    static const char *const kinds[] = {
        [VP_PARAMETER_NUMBER] = "a number",
        [VP_PARAMETER_INTEGER] = "a whole number",
        [VP_PARAMETER_BOOLEAN] = "true or false",
        [VP_PARAMETER_CHOICE] = "one of ",
        [VP_PARAMETER_TEXT] = "text",
        [VP_PARAMETER_LENGTH] = "a length",
        [VP_PARAMETER_RADIUS] = "a radius",
        [VP_PARAMETER_INPUT] = "an earlier step, as @name",
        [VP_PARAMETER_TRANSFORM] = "a .tfm file, or an earlier step's as @name.transform",
    };
    if (!text || capacity == 0) return;
    vp_string words = {0};
    if (parameter) {
        vp_string_add(&words, "%s%s", kinds[parameter->kind],
                      parameter->kind == VP_PARAMETER_CHOICE ? parameter->choices : "");
        describe_range(parameter, &words);
        const bool is_in_mm = parameter->flags & VP_PARAMETER_IN_MM;
        if (parameter->kind == VP_PARAMETER_LENGTH)
            vp_string_add(&words, is_in_mm ? " (in mm, or such as 0.5um)"
                                           : " (in the image's unit, or such as 2px or 0.5um)");
        if (parameter->kind == VP_PARAMETER_RADIUS)
            vp_string_add(&words, " (in whole pixels, or such as 0.5um)");
        if (parameter->flags & VP_PARAMETER_LIST)
            vp_string_add(&words, ", or several with commas between them");
        else if (is_per_axis(parameter) && !is_in_mm)
            vp_string_add(&words, ", or one for each axis as x,y,z");
    }
    snprintf(text, capacity, "%s", words.text ? words.text : "");
    free(words.text);
}

static bool read_choice(const char *choices, const char *text, vp_number *number)
{
    for (int place = 0; *choices; place++) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(text, choices, length) == 0) {
            number->value = place;
            return true;
        }
        choices += length + (choices[length] == '|');
    }
    return false;
}

/* Reads one item of a list, and moves *text to the comma or the end. */
static bool read_number(const vp_parameter *parameter, const char **text, vp_number *number)
{
    const char *end = NULL;
    number->value = vp_text_to_number(*text, &end);
    if (end == *text) return false;
    end += strspn(end, " ");
    char suffix[16];
    size_t length = strcspn(end, ",");
    *text = end + length;
    if (length == 0) return true;
    if (parameter->kind != VP_PARAMETER_LENGTH && parameter->kind != VP_PARAMETER_RADIUS)
        return false;
    snprintf(suffix, sizeof suffix, "%.*s", (int)vp_least((int64_t)length, sizeof suffix - 1), end);
    number->pixels = strcasecmp(suffix, "px") == 0;
    return number->pixels || vp_unit_from_name(suffix, &number->unit);
}

static bool in_range(const vp_parameter *parameter, const vp_number *number)
{
    double value = number->value;
    bool whole = parameter->kind == VP_PARAMETER_INTEGER ||
                 (parameter->kind == VP_PARAMETER_RADIUS && number->unit == VP_UNIT_NONE);
    if (whole && value != floor(value)) return false;
    if (!has_range(parameter)) return isfinite(value);
    if (isnan(parameter->min)) return true;
    if (parameter->flags & VP_PARAMETER_ABOVE_MIN && value == parameter->min) return false;
    return value >= parameter->min && value <= parameter->max;
}

static bool read_numbers(const vp_parameter *parameter, const char *text, vp_value *value)
{
    if (!(parameter->flags & VP_PARAMETER_LIST) && value->count > (is_per_axis(parameter) ? 4 : 1))
        return false;
    size_t suffixes = 0;
    for (size_t i = 0; i < value->count; i++, text++) {
        if (!read_number(parameter, &text, &value->numbers[i])) return false;
        suffixes += value->numbers[i].pixels || value->numbers[i].unit;
    }
    /* In "1,1,4um" the suffix is meant for all three. */
    vp_number last = value->numbers[value->count - 1];
    for (size_t i = 0; i < value->count; i++) {
        vp_number *number = &value->numbers[i];
        if (suffixes == 1 && (last.pixels || last.unit))
            *number = (vp_number){number->value, last.unit, last.pixels};
        if (!in_range(parameter, number)) return false;
    }
    return true;
}

static bool read_value(const vp_parameter *parameter, vp_value *value)
{
    switch (parameter->kind) {
    case VP_PARAMETER_TRANSFORM:
    case VP_PARAMETER_TEXT: value->count = 0; return true;
    case VP_PARAMETER_CHOICE: return read_choice(parameter->choices, value->text, value->numbers);
    case VP_PARAMETER_BOOLEAN:
        return read_choice("false|true", value->text, value->numbers) ||
               read_choice("0|1", value->text, value->numbers) ||
               read_choice("no|yes", value->text, value->numbers);
    default: return read_numbers(parameter, value->text, value);
    }
}

vp_status vp_value_parse(const vp_parameter *parameter, const char *text, vp_value *value)
{
    vp_value parsed = {0};
    if (!text) text = parameter->initial;
    if (text) {
        parsed.count = 1;
        for (const char *comma = text; (comma = strchr(comma, ',')); comma++) parsed.count++;
        parsed.text = strdup(text);
        parsed.numbers = calloc(parsed.count, sizeof *parsed.numbers);
        bool allocated = parsed.text && parsed.numbers;
        if (!allocated || !read_value(parameter, &parsed)) {
            vp_value_clear(&parsed);
            if (!allocated) return vp_fail_memory();
            char allowed[256];
            vp_parameter_describe(parameter, allowed, sizeof allowed);
            return vp_fail(VP_ERR_ARGUMENT, "%s=%s is not allowed: give %s", parameter->name, text,
                           allowed);
        }
    }
    *value = parsed;
    return VP_OK;
}

void vp_value_clear(vp_value *value)
{
    free(value->text);
    free(value->numbers);
    *value = (vp_value){0};
}

bool vp_value_equal(const vp_value *a, const vp_value *b)
{
    if (!a->text || !b->text) return a->text == b->text;
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++) {
        const vp_number *x = &a->numbers[i], *y = &b->numbers[i];
        const bool is_same = x->value == y->value || (isnan(x->value) && isnan(y->value));
        if (!is_same || signbit(x->value) != signbit(y->value) || x->unit != y->unit ||
            x->pixels != y->pixels)
            return false;
    }
    return a->count > 0 || strcmp(a->text, b->text) == 0;
}
