/* The order of a series by the numbers in its names, and warnings where that is in doubt. */
#include "Core/Files/path.h"
#include "Core/error.h"
#include "IO/Series/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* ---- Counters ---- */

/* Finds the runs of digits in which two names of one stem differ. Gives how many, and the last
 * pair. */
static int differing_numbers(const char *a, const char *b, double numbers[2])
{
    int count = 0;
    for (;;) {
        a += strcspn(a, DIGITS), b += strcspn(b, DIGITS);
        if (!*a || !*b) return count;
        double in_a = 0, in_b = 0;
        for (; *a && strchr(DIGITS, *a); a++) in_a = 10 * in_a + (*a - '0');
        for (; *b && strchr(DIGITS, *b); b++) in_b = 10 * in_b + (*b - '0');
        if (in_a == in_b) continue;
        numbers[0] = in_a, numbers[1] = in_b;
        count++;
    }
}

static void warn_of_gaps(const vp_inspection *found, const vp_source *files, size_t count)
{
    size_t first = 0, breaks = 0;
    const char *kind = NULL;
    for (size_t i = 1; i < count; i++) {
        const char *before = vp_source_path(&files[i - 1]), *after = vp_source_path(&files[i]);
        double numbers[2] = {0};
        int differing = differing_numbers(before, after, numbers);
        if ((differing == 1 && numbers[1] == numbers[0] + 1) || breaks++ > 0) continue;
        first = i;
        kind = differing == 0   ? "a number is repeated"
               : differing == 1 ? "there is a gap in the numbers"
                                : "more than one number changes, as if there were several series,";
    }
    if (breaks)
        vp_warn_once(found->warned,
                     "%s between \"%s\" and \"%s\"%s; the files are stacked as they come", kind,
                     vp_source_path(&files[first - 1]), vp_source_path(&files[first]),
                     breaks > 1 ? ", and the count breaks again later" : "");
}

/* ---- Signs and decimal points ---- */

typedef struct slice {
    vp_source file;
    size_t place;       /* in natural order */
    const char *number; /* within its path */
    double value, fraction_as_count;
    size_t decimals;
} slice;

/* Points each slice at the number that changes. False unless exactly one does. */
static bool find_changing_number(slice *slices, size_t count)
{
    size_t changing = SIZE_MAX;
    const char *first = vp_source_path(&slices[0].file);
    for (size_t i = 1; i < count; i++) {
        for (const char *a = first, *b = vp_source_path(&slices[i].file); *a;) {
            size_t in_a = vp_number_length(a), in_b = vp_number_length(b);
            if (in_a != in_b || strncmp(a, b, in_a) != 0) {
                if (changing != SIZE_MAX && changing != (size_t)(a - first)) return false;
                changing = (size_t)(a - first);
            }
            a += in_a ? in_a : 1, b += in_b ? in_b : 1;
        }
    }
    if (changing == SIZE_MAX) return false;
    for (size_t i = 0; i < count; i++)
        slices[i].number = vp_source_path(&slices[i].file) + changing;
    return true;
}

/* A dash that every name has is a separator, unless it begins the name or follows another. */
static bool has_signs(const slice *slices, size_t count)
{
    size_t dashes = 0;
    for (size_t i = 0; i < count; i++) dashes += slices[i].number[0] == '-';
    if (dashes < count) return dashes > 0;
    return slices[0].number == vp_source_path(&slices[0].file) ||
           strchr("/_=-", slices[0].number[-1]);
}

/* Gives whether the number ends in a zero that a decimal would not need. strtod() would follow the
 * locale, and take the "e5" of a name for an exponent. */
static bool take_value(slice *own, bool with_sign)
{
    const char *at = own->number, *end = at + vp_number_length(at);
    for (at += *at == '-' || *at == '+'; at < end && *at != '.'; at++)
        own->value = 10 * own->value + (*at - '0');
    for (at += at < end; at < end; at++, own->decimals++)
        own->fraction_as_count = 10 * own->fraction_as_count + (*at - '0');
    own->value += own->fraction_as_count / pow(10, (double)own->decimals);
    if (with_sign && own->number[0] == '-') own->value = -own->value;
    return own->decimals > 1 && end[-1] == '0';
}

static int by_value(const void *first, const void *second)
{
    const slice *a = first, *b = second;
    if (a->value != b->value) return a->value < b->value ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* Whole numbers should count by 1, and others by equal steps, but for their rounding. */
static void warn_of_steps(const vp_inspection *found, const slice *slices, size_t count,
                          size_t decimals)
{
    double due = decimals ? slices[1].value - slices[0].value : 1;
    double slack = decimals ? fmin(1.5 * pow(10, -(double)decimals), due / 3) : 0;
    for (size_t i = 1; i < count; i++) {
        const slice *a = &slices[i - 1], *b = &slices[i];
        double step = b->value - a->value;
        bool in_doubt = count == 2 && a->value >= 0 && floor(a->value) == floor(b->value) &&
                        a->fraction_as_count > b->fraction_as_count;
        const char *kind = step == 0                  ? "a number is repeated"
                           : fabs(step - due) > slack ? decimals ? "the step of the numbers changes"
                                                                 : "there is a gap in the numbers"
                           : in_doubt                 ? "the point could also part two counters"
                                                      : NULL;
        if (!kind) continue;
        vp_warn_once(found->warned,
                     "%s between \"%s\" and \"%s\"; the files are stacked by value, as %g and %g",
                     kind, vp_source_path(&a->file), vp_source_path(&b->file), a->value, b->value);
        return;
    }
}

/* False, with the order unchanged, if the numbers are plain counters. */
static bool order_by_value(const vp_inspection *found, slice *slices, size_t count)
{
    if (!find_changing_number(slices, count)) return false;
    bool with_signs = has_signs(slices, count), padded = false, ragged = false, plus = false;
    size_t decimals = 0;
    for (size_t i = 0; i < count; i++) {
        padded |= take_value(&slices[i], with_signs);
        plus |= slices[i].number[0] == '+';
        size_t own = slices[i].decimals;
        ragged |= own && decimals && own != decimals;
        if (own > decimals) decimals = own;
    }
    /* In "1.9" and "1.10", the point parts two counters. */
    if (!with_signs && (decimals ? padded && ragged : !plus)) return false;
    qsort(slices, count, sizeof *slices, by_value);
    warn_of_steps(found, slices, count, decimals);
    return true;
}

/* For names that differ only in their numbers. */
static vp_status order_alike(const vp_inspection *found, vp_source *files, size_t count)
{
    slice *slices = calloc(count, sizeof *slices);
    if (!slices) return vp_fail_memory();
    for (size_t i = 0; i < count; i++) slices[i] = (slice){files[i], i};
    if (!order_by_value(found, slices, count)) warn_of_gaps(found, files, count);
    for (size_t i = 0; i < count; i++) files[i] = slices[i].file;
    free(slices);
    return VP_OK;
}

vp_status vp_series_order(const vp_inspection *found, vp_source *files, size_t count)
{
    vp_status status = VP_OK;
    for (size_t begin = 0, end = 1; end <= count && status == VP_OK; end++) {
        if (end < count && vp_compare_without_numbers(vp_source_path(&files[begin]),
                                                      vp_source_path(&files[end])) == 0)
            continue;
        if (end - begin > 1) status = order_alike(found, files + begin, end - begin);
        begin = end;
    }
    return status;
}
