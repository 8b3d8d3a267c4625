/* File names. What returns a `char *` leaves it to the caller to free; NULL if memory ran out. */
#ifndef VP_CORE_FILES_PATH_H
#define VP_CORE_FILES_PATH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What follows the last slash. */
const char *vp_path_name(const char *path);
/* `name` in the folder of `path`, unless it is absolute. */
char *vp_path_beside(const char *path, const char *name);
/* In any letter case. */
bool vp_path_ends_with(const char *path, const char *ending);
/* Puts `ending` in the place of the last `old_bytes`. */
char *vp_path_with_ending(const char *path, size_t old_bytes, const char *ending);

/* A name with one number in it, such as "slice%04d.tif". It is never used as a format string. */
typedef struct vp_pattern {
    const char *text;  /* borrowed */
    size_t begin, end; /* of the "%04d" */
    int width;
    char filler;
} vp_pattern;

/* False unless the last name of `text` has exactly one %d, %Nd or %0Nd. */
bool vp_pattern_parse(const char *text, vp_pattern *pattern);
char *vp_pattern_path(const vp_pattern *pattern, int64_t number);

/* Like strcmp(), but runs of digits compare as numbers, and letter case only breaks ties. */
int vp_compare_naturally(const char *a, const char *b);
/* The bytes of the number that `text` begins with, such as "7", "-2" or "+0.25"; 0 if none. */
size_t vp_number_length(const char *text);
/* Compares with all such numbers counting as equal: 0 for the names of one series. */
int vp_compare_without_numbers(const char *a, const char *b);

#endif
