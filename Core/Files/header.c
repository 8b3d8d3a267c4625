/* Text headers as people edit them. */
#include "Core/Files/header.h"

#include "Core/checked.h"
#include "Core/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"

enum { FIRST_PIECE_BYTES = 256, LONGEST_LINE_BYTES = 16 << 20 };

size_t vp_mark_bytes(const void *head, size_t bytes)
{
    return bytes >= 3 && memcmp(head, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

char *vp_trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1])) length--;
    text[length] = '\0';
    return text + strspn(text, BLANKS);
}

/* Where the line ends within `bytes` that are followed by a zero; `bytes` if it may go on. */
static size_t find_end(vp_lines *lines, size_t bytes)
{
    if (!lines->ending) {
        size_t end = strcspn(lines->line, "\r\n");
        size_t returns = strspn(lines->line + end, "\r");
        if (end + returns == bytes) return bytes;
        lines->ending = returns && lines->line[end + returns] != '\n' ? '\r' : '\n';
    }
    const char *end = memchr(lines->line, lines->ending, bytes);
    return end ? (size_t)(end - lines->line) : bytes;
}

vp_status vp_lines_next(vp_lines *lines, char **line)
{
    *line = NULL;
    uint64_t left = lines->file->bytes - lines->offset;
    if (left == 0) return VP_OK;
    for (size_t wanted = FIRST_PIECE_BYTES; wanted <= LONGEST_LINE_BYTES; wanted *= 4) {
        size_t bytes = left < wanted ? (size_t)left : wanted;
        if (bytes >= lines->capacity) {
            free(lines->line);
            lines->line = malloc(bytes + 1);
            lines->capacity = lines->line ? bytes + 1 : 0;
        }
        if (!lines->line) return vp_fail_memory();
        vp_status status = vp_file_read(lines->file, lines->offset, lines->line, bytes);
        if (status != VP_OK) return status;
        lines->line[bytes] = '\0';
        size_t end = find_end(lines, bytes);
        if (end == bytes && bytes < left) continue;
        lines->line[end] = '\0';
        if (strlen(lines->line) < end)
            return vp_fail(VP_ERR_FORMAT,
                           "the header is damaged: it runs into binary data at offset %" PRIu64,
                           lines->offset);
        *line = vp_trim(lines->line + (lines->offset ? 0 : vp_mark_bytes(lines->line, end)));
        lines->offset += end + (end < bytes);
        return VP_OK;
    }
    return vp_fail(VP_ERR_FORMAT, "the header is damaged: a line is longer than 16 MiB");
}

bool vp_same_words(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " \t-_"), b += strspn(b, " \t-_");
        if (strncasecmp(a, b, 1) != 0) return false;
        if (!*a) return true;
    }
}

vp_status vp_field_set(vp_field *field, const char *value)
{
    if (field->value && strcmp(field->value, value) != 0)
        return vp_fail(VP_ERR_FORMAT, "the header gives '%s' twice, as \"%.200s\" and \"%.200s\"",
                       field->name, field->value, value);
    if (!field->value) field->value = strdup(value);
    return field->value ? VP_OK : vp_fail_memory();
}

vp_status vp_field_fail(const vp_field *field, const char *expected)
{
    if (field->value)
        vp_fail(VP_ERR_FORMAT, "the header's '%s' is \"%.200s\", but must be %s", field->name,
                field->value, expected);
    else
        vp_fail(VP_ERR_FORMAT, "the header is incomplete: it has no '%s'", field->name);
    return VP_ERR_FORMAT;
}

static bool next_number(const char **at, double *number)
{
    const char *begin = *at;
    *number = vp_text_to_number(begin, at);
    return *at != begin && (!**at || strchr(BLANKS, **at));
}

/* A comment may follow the last number. */
static bool is_spent(const char *at)
{
    at += strspn(at, BLANKS);
    return !*at || *at == '#';
}

vp_status vp_field_numbers(const vp_field *field, double *numbers, int count)
{
    const char *at = field->value;
    if (!at) return VP_OK;
    int done = 0;
    while (done < count && next_number(&at, &numbers[done])) done++;
    if (done == count && is_spent(at)) return VP_OK;
    char expected[80];
    snprintf(expected, sizeof expected, "%d number%s", count,
             count > 1 ? "s between spaces, such as 0.5" : ", such as 0.5");
    return vp_field_fail(field, expected);
}

vp_status vp_field_integers(const vp_field *field, int64_t *integers, int count, int64_t least)
{
    const char *at = field->value;
    if (!at) return VP_OK;
    int done = 0;
    for (double number = 0; done < count && next_number(&at, &number); done++) {
        if (!(number >= (double)least && number < 0x1p53) || number != floor(number)) break;
        integers[done] = (int64_t)number;
    }
    if (done == count && is_spent(at)) return VP_OK;
    char expected[80];
    snprintf(expected, sizeof expected, "%d whole number%s from %" PRId64 " up", count,
             count > 1 ? "s" : "", least);
    return vp_field_fail(field, expected);
}

void vp_header_add_numbers(vp_string *header, const double *numbers, int count, char separator)
{
    for (int i = 0; i < count; i++) {
        if (i) vp_string_add(header, "%c", separator);
        vp_string_add(header, "%s", vp_number_text(numbers[i] + 0.0).text); /* never -0 */
    }
}
