/* Text headers as people edit them: any line ending, a byte-order mark, blanks anywhere. */
#ifndef VP_CORE_FILES_HEADER_H
#define VP_CORE_FILES_HEADER_H

#include "Core/Files/file.h"
#include "Core/text.h"

/* Start from {.file = ...}, and free() `line`. */
typedef struct vp_lines {
    const vp_file *file;
    uint64_t offset; /* of the next line */
    char *line;
    size_t capacity;
    char ending; /* '\n', or '\r' if the first line ends in that alone */
} vp_lines;

/* Gives the next line without the blanks around it, or NULL at the end of the file. The caller may
 * change it until the next call. */
vp_status vp_lines_next(vp_lines *lines, char **line);

/* The length of the UTF-8 byte-order mark at the start of `head`, or 0. */
size_t vp_mark_bytes(const void *head, size_t bytes);
/* Cuts off the blanks at the end, and returns what follows those at the start. */
char *vp_trim(char *text);
/* Whether the two are equal but for letter case, blanks, hyphens and underscores. */
bool vp_same_words(const char *a, const char *b);

/* A header's field. `value` is NULL if the header lacks it. */
typedef struct vp_field {
    const char *name;
    char *value;
} vp_field;

/* Keeps a copy. A field may be repeated only with the same value. */
vp_status vp_field_set(vp_field *field, const char *value);
/* Fails with the field's name and value, and what was `expected`. */
vp_status vp_field_fail(const vp_field *field, const char *expected);
/* Exactly `count` numbers between blanks. Those of an absent field are left alone. */
vp_status vp_field_numbers(const vp_field *field, double *numbers, int count);
/* The same for whole numbers from `least` on. */
vp_status vp_field_integers(const vp_field *field, int64_t *integers, int count, int64_t least);

/* Adds numbers that read back exactly, with `separator` between them. */
void vp_header_add_numbers(vp_string *header, const double *numbers, int count, char separator);

#endif
