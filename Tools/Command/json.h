/* Writes JSON, one document a line. The caller checks the stream for errors. */
#ifndef VP_COMMAND_JSON_H
#define VP_COMMAND_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start with only `stream` set. */
typedef struct json {
    FILE *stream;
    int depth;
    bool needs_comma;
} json;

/* Each of these adds a value: under `key` in an object, and with a NULL `key` elsewhere. */
void json_begin_object(json *out, const char *key);
void json_begin_list(json *out, const char *key);
/* NULL gives null. A byte that is not part of valid UTF-8 gives U+FFFD. */
void json_text(json *out, const char *key, const char *text);
/* What is not finite gives null. */
void json_number(json *out, const char *key, double number);
void json_numbers(json *out, const char *key, const double *numbers, size_t count);
void json_integer(json *out, const char *key, int64_t integer);
void json_unsigned(json *out, const char *key, uint64_t integer);
void json_boolean(json *out, const char *key, bool truth);
/* A list of the parts of `text` between separators; empty if the text is. */
void json_split(json *out, const char *key, const char *text, char separator);

void json_end_object(json *out);
void json_end_list(json *out);

typedef struct digits {
    char text[32];
} digits;

/* Short text that reads back as exactly `number`. */
digits exact_digits(double number);

#endif
