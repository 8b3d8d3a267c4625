/* Writes JSON. The command's own threads keep the C locale, so numbers have a decimal point. */
#include "json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

digits exact_digits(double number)
{
    digits result;
    int precision = 15;
    do snprintf(result.text, sizeof result.text, "%.*g", precision, number);
    while (strtod(result.text, NULL) != number && ++precision <= 17);
    return result;
}

/* The bytes in the character at `text`, or 0 for a broken, overlong or forbidden sequence. */
static size_t character_length(const unsigned char *text, size_t available)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80) return 1;
    size_t length = 0;
    while (text[0] & (0x80U >> length)) length++;
    if (length < 2 || length > 4 || length > available) return 0;
    uint32_t code = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

static void put_string(FILE *stream, const char *text, size_t size)
{
    const unsigned char *at = (const unsigned char *)text, *end = at + size;
    fputc('"', stream);
    while (at < end) {
        size_t length = character_length(at, (size_t)(end - at));
        if (length == 0)
            fputs("\\ufffd", stream);
        else if (*at == '"' || *at == '\\')
            fprintf(stream, "\\%c", *at);
        else if (*at == '\n')
            fputs("\\n", stream);
        else if (*at < ' ')
            fprintf(stream, "\\u%04x", *at);
        else
            fwrite(at, 1, length, stream);
        at += length ? length : 1;
    }
    fputc('"', stream);
}

static void begin_value(json *out, const char *key)
{
    if (out->needs_comma) fputs(", ", out->stream);
    out->needs_comma = true;
    if (!key) return;
    put_string(out->stream, key, strlen(key));
    fputs(": ", out->stream);
}

static void begin_group(json *out, const char *key, char bracket)
{
    begin_value(out, key);
    fputc(bracket, out->stream);
    out->depth++;
    out->needs_comma = false;
}

static void end_group(json *out, char bracket)
{
    fputc(bracket, out->stream);
    out->needs_comma = --out->depth > 0;
    if (out->depth == 0) fputc('\n', out->stream);
}

void json_begin_object(json *out, const char *key)
{
    begin_group(out, key, '{');
}

void json_begin_list(json *out, const char *key)
{
    begin_group(out, key, '[');
}

void json_end_object(json *out)
{
    end_group(out, '}');
}

void json_end_list(json *out)
{
    end_group(out, ']');
}

void json_text(json *out, const char *key, const char *text)
{
    begin_value(out, key);
    if (text)
        put_string(out->stream, text, strlen(text));
    else
        fputs("null", out->stream);
}

void json_number(json *out, const char *key, double number)
{
    begin_value(out, key);
    if (!isfinite(number))
        fputs("null", out->stream);
    else if (number == 0 && signbit(number))
        fputs("-0.0", out->stream); /* many readers take "-0" for the integer 0 */
    else
        fputs(exact_digits(number).text, out->stream);
}

void json_numbers(json *out, const char *key, const double *numbers, size_t count)
{
    json_begin_list(out, key);
    for (size_t i = 0; i < count; i++) json_number(out, NULL, numbers[i]);
    json_end_list(out);
}

void json_integer(json *out, const char *key, int64_t integer)
{
    begin_value(out, key);
    fprintf(out->stream, "%" PRId64, integer);
}

void json_unsigned(json *out, const char *key, uint64_t integer)
{
    begin_value(out, key);
    fprintf(out->stream, "%" PRIu64, integer);
}

void json_boolean(json *out, const char *key, bool truth)
{
    begin_value(out, key);
    fputs(truth ? "true" : "false", out->stream);
}

void json_split(json *out, const char *key, const char *text, char separator)
{
    json_begin_list(out, key);
    while (*text) {
        size_t length = strcspn(text, (char[]){separator, '\0'});
        begin_value(out, NULL);
        put_string(out->stream, text, length);
        text += length + (text[length] == separator);
    }
    json_end_list(out);
}
