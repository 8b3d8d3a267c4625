/* Text helpers: numbers that ignore the locale, a growing string, and spelling suggestions. */
#include "Core/text.h"

#include "Core/checked.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static locale_t c_locale;

static void make_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Returns the locale to restore. It affects only the calling thread. */
static locale_t use_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return uselocale(c_locale);
}

int vp_vsnprintf(char *text, size_t capacity, const char *format, va_list arguments)
{
    locale_t previous = use_c_locale();
    int length = vsnprintf(text, capacity, format, arguments);
    uselocale(previous);
    return length;
}

int vp_snprintf(char *text, size_t capacity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vp_vsnprintf(text, capacity, format, arguments);
    va_end(arguments);
    return length;
}

double vp_text_to_number(const char *text, const char **end)
{
    locale_t previous = use_c_locale();
    char *stop = NULL;
    double value = strtod(text, &stop);
    uselocale(previous);
    if (end) *end = stop;
    return value;
}

vp_short_text vp_number_text(double value)
{
    vp_short_text out;
    locale_t previous = use_c_locale();
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, NULL) == value) break;
    }
    uselocale(previous);
    return out;
}

vp_short_text vp_bytes_text(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < VP_COUNT(units); unit++) bytes /= 1024;
    vp_short_text out;
    vp_snprintf(out.text, sizeof out.text, "%.4g %s", bytes,
                unit == 0 && bytes == 1 ? "byte" : units[unit]);
    return out;
}

bool vp_text_to_bytes(const char *text, size_t *bytes)
{
    static const char multiples[] = "KMGT";
    const char *end = NULL;
    double value = vp_text_to_number(text, &end);
    if (end == text) return false;
    const char *multiple = *end ? strchr(multiples, toupper((unsigned char)*end)) : NULL;
    if (multiple) {
        value = ldexp(value, 10 * (int)(multiple - multiples + 1));
        end += strcasecmp(end + 1, "iB") == 0 ? 2 : 1;
    }
    if (*end && strcasecmp(end, "B") != 0) return false;
    if (!(value >= 1 && value < (double)PTRDIFF_MAX)) return false;
    *bytes = (size_t)value;
    return true;
}

void vp_string_add(vp_string *string, const char *format, ...)
{
    if (string->failed) return;
    size_t room = string->capacity - string->length;
    va_list arguments;
    va_start(arguments, format);
    int added = vp_vsnprintf(room ? string->text + string->length : NULL, room, format, arguments);
    va_end(arguments);
    if (added >= 0 && (size_t)added < room) {
        string->length += (size_t)added;
        return;
    }
    size_t capacity = 2 * (string->length + (size_t)added + 1);
    char *grown = added < 0 ? NULL : realloc(string->text, capacity);
    if (!grown) {
        if (room) string->text[string->length] = '\0';
        string->failed = true;
        return;
    }
    string->text = grown;
    string->capacity = capacity;
    va_start(arguments, format);
    vp_vsnprintf(string->text + string->length, (size_t)added + 1, format, arguments);
    va_end(arguments);
    string->length += (size_t)added;
}

enum { LONGEST_WORD = 48 };

/* Edits that turn one word into the other, ignoring case; swapping two letters is one edit. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t n = strnlen(a, LONGEST_WORD), m = strnlen(b, LONGEST_WORD);
    int64_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= n; i++) {
        for (size_t j = 0; j <= m; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (int64_t)(i + j);
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int64_t best = vp_least(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = vp_least(best, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = vp_least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return (size_t)cost[n][m];
}

void vp_spelling_offer(vp_spelling *spelling, const char *candidate)
{
    size_t distance = 2 * edit_distance(spelling->word, candidate);
    /* A part of a long name, such as "diffusion", is nearly as good as one slip. */
    if (distance > 3 && strlen(spelling->word) >= 3 && strstr(candidate, spelling->word))
        distance = 3;
    if (spelling->nearest && distance >= spelling->distance) return;
    spelling->nearest = candidate;
    spelling->distance = distance;
}

bool vp_spelling_is_near(const vp_spelling *spelling)
{
    return spelling->nearest &&
           spelling->distance <= (size_t)vp_most(4, (int64_t)strlen(spelling->word) * 2 / 3 + 1);
}
