/* Text helpers: numbers that ignore the locale, a growing string, and spelling suggestions. */
#ifndef VP_CORE_TEXT_H
#define VP_CORE_TEXT_H

#include <stdarg.h>
#include <voxpipe/filter.h>

/* snprintf() and vsnprintf() with a decimal point in any locale. */
int vp_snprintf(char *text, size_t capacity, const char *format, ...) VP_PRINTF(3, 4);
int vp_vsnprintf(char *text, size_t capacity, const char *format, va_list arguments)
    VP_PRINTF(3, 0);

/* strtod() with a decimal point in any locale. */
double vp_text_to_number(const char *text, const char **end);

/* The shortest decimal text that reads back as `value`: vp_number_text(x).text */
typedef struct vp_short_text {
    char text[32];
} vp_short_text;
vp_short_text vp_number_text(double value);
/* A size for a message, such as "1.5 GiB". */
vp_short_text vp_bytes_text(double bytes);

/* Reads "512M", "1.5G", "4GiB" or a number of bytes. The multiples are powers of 1024. */
bool vp_text_to_bytes(const char *text, size_t *bytes);

/* A string that grows. Start from {0} and free() `text`. If memory runs out, `failed` is set and
 * later additions do nothing, so one check at the end is enough. */
typedef struct vp_string {
    char *text;
    size_t length, capacity;
    bool failed;
} vp_string;
void vp_string_add(vp_string *string, const char *format, ...) VP_PRINTF(2, 3);

/* Finds the candidate nearest to a misspelt word. Start from {.word = ...}. */
typedef struct vp_spelling {
    const char *word;
    const char *nearest; /* NULL until a candidate has been offered */
    size_t distance;     /* 2 for each edit */
} vp_spelling;
void vp_spelling_offer(vp_spelling *spelling, const char *candidate);
/* Whether the nearest is near enough to have been meant. */
bool vp_spelling_is_near(const vp_spelling *spelling);

#endif
