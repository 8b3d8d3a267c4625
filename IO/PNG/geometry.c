/* The text chunk that holds the geometry for which PNG has no chunks of its own.
 *
 * It is a list of numbers: the width, the height, and the spacing (4), origin (4) and direction
 * (9). The first four repeat other chunks, to show whether another program has changed those. */
#include "Core/geometry.h"
#include "Core/text.h"
#include "IO/PNG/codec.h"

#include <stdio.h>
#include <string.h>

enum {
    WIDTH,
    HEIGHT,
    SPACING,
    ORIGIN = SPACING + 4,
    DIRECTION = ORIGIN + 4,
    NUMBERS = DIRECTION + 9
};
enum { REPEATED = SPACING + 2 };

static void list_numbers(const vp_info *info, double numbers[NUMBERS])
{
    numbers[WIDTH] = (double)info->size[0];
    numbers[HEIGHT] = (double)info->size[1];
    memcpy(numbers + SPACING, info->spacing, sizeof info->spacing);
    memcpy(numbers + ORIGIN, info->origin, sizeof info->origin);
    memcpy(numbers + DIRECTION, info->direction, sizeof info->direction);
}

static bool agree(const double numbers[NUMBERS], const vp_info *info, int first, int end)
{
    double own[NUMBERS];
    list_numbers(info, own);
    for (int i = first; i < end; i++)
        if (numbers[i] != own[i]) return false;
    return true;
}

void vp_png_set_geometry(const vp_png_session *session, const vp_info *info)
{
    const vp_info plain = vp_info_make(info->type, 1, 1, 1);
    double numbers[NUMBERS];
    list_numbers(info, numbers);
    if (agree(numbers, &plain, REPEATED, NUMBERS)) return;
    char list[NUMBERS * sizeof(vp_short_text)];
    size_t used = 0;
    for (int i = 0; i < NUMBERS; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i ? "," : "",
                                 vp_number_text(numbers[i]).text);
    png_text text = {PNG_TEXT_COMPRESSION_NONE, VP_PNG_GEOMETRY_KEYWORD, list};
    png_set_text(session->png, session->chunks, &text, 1);
}

static bool parse_numbers(const char *list, double numbers[NUMBERS])
{
    for (int i = 0; i < NUMBERS; i++) {
        const char *end = NULL;
        numbers[i] = vp_text_to_number(list, &end);
        if (end == list || *end != (i + 1 < NUMBERS ? ',' : '\0')) return false;
        list = end + 1;
    }
    return true;
}

void vp_png_get_geometry(const vp_png_session *session, vp_info *info)
{
    const char *list = vp_png_find_text(session, VP_PNG_GEOMETRY_KEYWORD);
    double numbers[NUMBERS];
    if (!list || !parse_numbers(list, numbers) || !agree(numbers, info, 0, REPEATED)) return;
    vp_info exact = *info;
    memcpy(exact.spacing, numbers + SPACING, sizeof exact.spacing);
    memcpy(exact.origin, numbers + ORIGIN, sizeof exact.origin);
    memcpy(exact.direction, numbers + DIRECTION, sizeof exact.direction);
    if (vp_info_check(&exact) == VP_OK) *info = exact;
}
