/* File names. */
#include "Core/Files/path.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

const char *vp_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *vp_path_beside(const char *path, const char *name)
{
    return name[0] == '/' ? strdup(name)
                          : vp_path_with_ending(path, strlen(vp_path_name(path)), name);
}

bool vp_path_ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path), tail = strlen(ending);
    return length >= tail && strcasecmp(path + length - tail, ending) == 0;
}

char *vp_path_with_ending(const char *path, size_t old_bytes, const char *ending)
{
    char *joined = NULL;
    int kept = (int)(strlen(path) - old_bytes);
    return asprintf(&joined, "%.*s%s", kept, path, ending) < 0 ? NULL : joined;
}

bool vp_pattern_parse(const char *text, vp_pattern *pattern)
{
    int found = 0;
    for (const char *at = strchr(vp_path_name(text), '%'); at; at = strchr(at + 1, '%')) {
        size_t digits = strspn(at + 1, DIGITS), begin = (size_t)(at - text);
        if (digits > 3 || at[1 + digits] != 'd') continue;
        long width = strtol(at + 1, NULL, 10);
        /* The "%20d" of "raw%20data.tif" is a space from a web address. */
        if (width >= 20) continue;
        /* And the "%d" of "50%done.tif" is part of a word. */
        int next = at[2 + digits] | 0x20;
        if (digits == 0 && next >= 'a' && next <= 'z') continue;
        *pattern =
            (vp_pattern){text, begin, begin + digits + 2, (int)width, at[1] == '0' ? '0' : ' '};
        found++;
    }
    return found == 1;
}

char *vp_pattern_path(const vp_pattern *pattern, int64_t number)
{
    char digits[32], *path = NULL;
    snprintf(digits, sizeof digits, pattern->filler == '0' ? "%0*" PRId64 : "%*" PRId64,
             pattern->width, number);
    int length = asprintf(&path, "%.*s%s%s", (int)pattern->begin, pattern->text, digits,
                          pattern->text + pattern->end);
    return length < 0 ? NULL : path;
}

/* Of ASCII only, whatever the locale. */
static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

static int compare(const char *a, const char *b)
{
    while (*a || *b) {
        if (!strspn(a, DIGITS) || !strspn(b, DIGITS)) {
            if (lower(*a) != lower(*b)) return lower(*a) - lower(*b);
            a++, b++;
            continue;
        }
        a += strspn(a, "0"), b += strspn(b, "0");
        size_t in_a = strspn(a, DIGITS), in_b = strspn(b, DIGITS);
        int order = in_a == in_b ? strncmp(a, b, in_a) : in_a < in_b ? -1 : 1;
        if (order) return order;
        a += in_a, b += in_b;
    }
    return 0;
}

int vp_compare_naturally(const char *a, const char *b)
{
    int order = compare(a, b);
    return order ? order : strcmp(a, b);
}

size_t vp_number_length(const char *text)
{
    size_t sign = *text == '-' || *text == '+', end = sign + strspn(text + sign, DIGITS);
    if (end == sign) return 0;
    size_t fraction = text[end] == '.' ? strspn(text + end + 1, DIGITS) : 0;
    return fraction ? end + 1 + fraction : end;
}

int vp_compare_without_numbers(const char *a, const char *b)
{
    while (*a || *b) {
        size_t in_a = vp_number_length(a), in_b = vp_number_length(b);
        int order = (in_a ? '0' : lower(*a)) - (in_b ? '0' : lower(*b));
        if (order) return order;
        a += in_a ? in_a : 1, b += in_b ? in_b : 1;
    }
    return 0;
}
