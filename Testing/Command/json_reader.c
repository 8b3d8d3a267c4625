/* A strict JSON reader that flattens its text into paths and values. */
#include "Testing/Command/json_reader.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { PATH_BYTES = 256 };

typedef struct reader {
    const char *at;
    FILE *flat; /* receives "\nPATH=VALUE" for each value */
    bool allows_any;
} reader;

static void require(const reader *in, bool truth)
{
    if (!truth) ck_abort_msg("not JSON at: %.60s", in->at);
}

static bool take(reader *in, const char *word)
{
    bool found = strncmp(in->at, word, strlen(word)) == 0;
    if (found) in->at += strlen(word);
    return found;
}

static bool take_mark(reader *in, const char *mark)
{
    in->at += strspn(in->at, " ");
    return take(in, mark);
}

static void skip_digits(reader *in)
{
    require(in, isdigit((unsigned char)*in->at));
    in->at += strspn(in->at, "0123456789");
}

static void skip_number(reader *in)
{
    take(in, "-");
    if (!take(in, "0")) skip_digits(in);
    if (take(in, ".")) skip_digits(in);
    if (!take(in, "e") && !take(in, "E")) return;
    if (!take(in, "+")) take(in, "-");
    skip_digits(in);
}

/* Starts after the opening quote. */
static void skip_string(reader *in)
{
    for (; !take(in, "\""); in->at++) {
        require(in, (unsigned char)*in->at >= ' ');
        if (!take(in, "\\")) continue;
        require(in, *in->at == 'u' ? strspn(in->at + 1, "0123456789abcdefABCDEF") >= 4
                                   : *in->at && strchr("\"\\/bfnrt", *in->at));
    }
}

static void read_value(reader *in, const char *path);

static void read_object(reader *in, const char *path)
{
    if (take_mark(in, "}")) return;
    do {
        require(in, take_mark(in, "\""));
        const char *key = in->at;
        skip_string(in);
        char inner[PATH_BYTES];
        snprintf(inner, sizeof inner, "%s.%.*s", path, (int)(in->at - key - 1), key);
        require(in, take_mark(in, ":"));
        read_value(in, inner);
    } while (take_mark(in, ","));
    require(in, take_mark(in, "}"));
}

static void read_list(reader *in, const char *path)
{
    int count = 0;
    while (!take_mark(in, "]")) {
        require(in, count == 0 || take(in, ","));
        char inner[PATH_BYTES];
        snprintf(inner, sizeof inner, "%s.%d", path, count++);
        read_value(in, inner);
    }
    fprintf(in->flat, "\n%s.#=%d", path, count);
}

static void read_value(reader *in, const char *path)
{
    if (take_mark(in, "{")) {
        read_object(in, path);
    } else if (take(in, "[")) {
        read_list(in, path);
    } else {
        const char *start = in->at;
        if (take(in, "\""))
            skip_string(in);
        else if (!take(in, "true") && !take(in, "false") && !take(in, "null") &&
                 !(in->allows_any && take(in, "?")))
            skip_number(in);
        fprintf(in->flat, "\n%s=%.*s", path, (int)(in->at - start), start);
    }
}

/* The caller frees the result. */
static char *flatten(const char *text, bool is_pattern)
{
    char *flat = NULL;
    size_t size;
    reader in = {text, open_memstream(&flat, &size), is_pattern};
    ck_assert_ptr_nonnull(in.flat);
    int count = 0;
    while (*in.at) {
        char path[PATH_BYTES];
        snprintf(path, sizeof path, "%d", count++);
        read_value(&in, path);
        require(&in, take(&in, "\n") || (is_pattern && !*in.at));
    }
    fprintf(in.flat, "\n#=%d\n", count);
    fclose(in.flat);
    return flat;
}

static const char *find(const char *flat, const char *path)
{
    char start[PATH_BYTES];
    int length = snprintf(start, sizeof start, "\n%s=", path);
    const char *found = strstr(flat, start);
    return found ? found + length : NULL;
}

static bool is_number(const char *value)
{
    return *value == '-' || isdigit((unsigned char)*value);
}

static bool matches(const char *value, const char *expected)
{
    if (*expected == '?') return is_number(value) && *value != '-';
    if (is_number(expected))
        return is_number(value) && strtod(value, NULL) == strtod(expected, NULL);
    return strncmp(value, expected, strlen(expected)) == 0 && value[strlen(expected)] == '\n';
}

void assert_json(const char *text, const char *expected)
{
    char *quoted = strdup(expected), *rest = NULL;
    ck_assert_ptr_nonnull(quoted);
    for (char *quote = quoted; (quote = strchr(quote, '\'')); quote++) *quote = '"';
    char *flat = flatten(text, false), *wanted = flatten(quoted, true);
    for (char *path = strtok_r(wanted, "\n", &rest); path; path = strtok_r(NULL, "\n", &rest)) {
        char *wanted_value = path + strcspn(path, "=");
        *wanted_value++ = '\0';
        const char *value = find(flat, path);
        ck_assert_msg(value && matches(value, wanted_value), "%s is not %s in %.1500s", path,
                      wanted_value, text);
    }
    free(quoted);
    free(flat);
    free(wanted);
}

bool json_has(const char *text, const char *path)
{
    char *flat = flatten(text, false);
    bool found = find(flat, path);
    free(flat);
    return found;
}

double json_number_at(const char *text, const char *path)
{
    char *flat = flatten(text, false);
    const char *value = find(flat, path);
    double number = value && is_number(value) ? strtod(value, NULL) : NAN;
    free(flat);
    ck_assert_msg(!isnan(number), "%s is no number in %.1500s", path, text);
    return number;
}
