/* Pipeline text: splitting it into words as a shell does, and making steps of the words. */
#include "Core/pipeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT_MIB = 64 };

/* Copies what stands before the word's "=" into `name`; false if the word is not NAME=VALUE. */
static bool split_setting(const char *word, char name[64])
{
    size_t length = vp_name_length(word);
    if (length == 0 || length >= 64 || word[length] != '=') return false;
    if (word[length + 1] == '=') return false; /* an expression's a==1 */
    snprintf(name, 64, "%.*s", (int)length, word);
    return true;
}

static bool is_setting(const vp_filter *filter, const char *word, char name[64])
{
    return split_setting(word, name) && vp_filter_class_find(filter->descriptor, name) >= 0;
}

/* Explains words that are not settings and cannot be the first parameter either. */
static vp_status fail_stray(vp_filter *filter, size_t count, const char *const *words,
                            const char *stray)
{
    char name[64];
    for (size_t i = 0; i < count; i++) {
        if (strchr(words[i], '!'))
            return vp_fail(VP_ERR_ARGUMENT, "the ! in '%s' needs an ordinary space on each side",
                           words[i]);
        /* Curly quotes, which word processors put in. */
        if (strstr(words[i], "\u201c") || strstr(words[i], "\u2018"))
            return vp_fail(VP_ERR_ARGUMENT, "%s has a curly quote; only ' and \" join words",
                           words[i]);
        const vp_filter_class *known;
        for (size_t k = 0; (known = vp_context_filter(filter->pipeline->context, k)); k++)
            if (strcmp(words[i], known->name) == 0)
                return vp_fail(VP_ERR_ARGUMENT, "'%s' is a filter; is a ! missing before it?",
                               words[i]);
    }
    /* From the last, since an earlier one may be a path with "=" in it. */
    for (size_t i = count; i-- > 0;)
        if (split_setting(words[i], name) && !is_setting(filter, words[i], name))
            return vp_fail_unknown_parameter(filter->descriptor, name);
    if (strcmp(vp_filter_kind(filter), "read") == 0)
        return vp_fail(
            VP_ERR_ARGUMENT,
            "'%s' is one word too many: for a series give its folder, or a pattern in quotes",
            stray);
    return vp_fail(VP_ERR_ARGUMENT,
                   "'%s' is one word too many: write parameter=value with no "
                   "spaces, and a lone ! between steps",
                   stray);
}

/* A path may have "=" in it, but "pth=a.tif" is a slip. */
static bool is_misspelt_setting(const vp_filter *filter, const vp_parameter *first,
                                const char *word)
{
    char name[64];
    return split_setting(word, name) &&
           ((first->kind != VP_PARAMETER_TEXT && first->kind != VP_PARAMETER_TRANSFORM) ||
            vp_filter_class_spelling(filter->descriptor, name).distance <= 2);
}

static vp_status set_words(vp_filter *filter, size_t count, const char *const *words)
{
    const vp_parameter *first = filter->descriptor->parameters;
    if (first && !first->name) first = NULL;
    const char *bare = NULL;
    bool first_named = false;
    char name[64], earlier[64];
    for (size_t i = 0; i < count; i++) {
        if (is_setting(filter, words[i], name)) {
            first_named |= first && strcmp(name, first->name) == 0;
            for (size_t k = 0; k < i; k++)
                if (split_setting(words[k], earlier) && strcmp(earlier, name) == 0)
                    return vp_filter_blame(filter,
                                           vp_fail(VP_ERR_ARGUMENT, "%s= is given twice", name));
            continue;
        }
        if (bare || !first || is_misspelt_setting(filter, first, words[i]))
            return vp_filter_blame(filter, fail_stray(filter, count, words, words[i]));
        bare = words[i];
    }
    if (bare && first_named) return vp_filter_blame(filter, fail_stray(filter, count, words, bare));

    /* In "add 5" the operand is a number, which has a parameter of its own. */
    bool is_value = bare && first->kind == VP_PARAMETER_INPUT && *bare != '@' &&
                    vp_filter_class_find(filter->descriptor, "value") >= 0;
    vp_status status = bare ? vp_set(filter, is_value ? "value" : first->name, bare) : VP_OK;
    for (size_t i = 0; i < count && status == VP_OK; i++)
        if (is_setting(filter, words[i], name))
            status = vp_set(filter, name, words[i] + strlen(name) + 1);
    return status;
}

static vp_status add_step(vp_pipeline *pipeline, size_t count, const char *const *words,
                          vp_filter **last)
{
    if (count == 0)
        return vp_fail(VP_ERR_ARGUMENT, "a step is empty: each ! needs a step on both sides");
    if (words[0][0] == '@') {
        if (count > 1)
            return vp_fail(VP_ERR_ARGUMENT, "%s is a step by itself; put a ! after it", words[0]);
        *last = vp_find(pipeline, words[0] + 1);
        return *last ? VP_OK : VP_ERR_ARGUMENT;
    }
    if (strchr(words[0], ' '))
        return vp_fail(VP_ERR_ARGUMENT, "'%s' is one word; do not put quotes around whole steps",
                       words[0]);
    const vp_filter_class *descriptor = vp_context_find_filter(pipeline->context, words[0]);
    vp_filter *filter = descriptor ? vp_pipeline_add(pipeline, descriptor) : NULL;
    if (!filter) return vp_last_status();
    vp_status status = set_words(filter, count - 1, words + 1);
    if (status == VP_OK && *last && !vp_filter_is_source(filter))
        status = vp_set_input(filter, "input", *last);
    *last = filter;
    return status == VP_OK ? vp_filter_check_settings(filter) : status;
}

/* `lines` has each word's line, or is NULL. */
static vp_filter *add_steps(vp_pipeline *pipeline, size_t count, const char *const *words,
                            const size_t *lines)
{
    size_t before = pipeline->count;
    vp_filter *last = NULL;
    vp_status status = count > 0 ? VP_OK : vp_fail(VP_ERR_ARGUMENT, "the pipeline has no steps");
    for (size_t start = 0, end = 0; status == VP_OK && end <= count; end++) {
        if (end < count && strcmp(words[end], "!") != 0) continue;
        const size_t line =
            lines && lines[count - 1] > 1 ? lines[start < count ? start : count - 1] : 0;
        const size_t place = pipeline->count;
        status = add_step(pipeline, end - start, words + start, &last);
        if (status != VP_OK && line) vp_fail(status, "line %zu: %s", line, vp_last_error());
        if (status == VP_OK && last && pipeline->count > place) last->line = line;
        start = end + 1;
    }
    if (status == VP_OK) return last;
    vp_pipeline_lack_step(pipeline, status);
    vp_pipeline_truncate(pipeline, before);
    return NULL;
}

vp_filter *vp_parse_words(vp_pipeline *pipeline, size_t count, const char *const *words)
{
    if (!pipeline) return NULL;
    for (size_t i = 0; i < count; i++) {
        if (words && words[i]) continue;
        vp_pipeline_lack_step(pipeline, vp_fail(VP_ERR_ARGUMENT, "word %zu is NULL", i));
        return NULL;
    }
    return add_steps(pipeline, count, words, NULL);
}

static const char SPACE[] = " \t\r\n\v\f";

/* The length of a backslash and line end at `text`, which joins two lines; or 0. */
static size_t continuation(const char *text)
{
    return strncmp(text, "\\\n", 2) == 0 ? 2 : strncmp(text, "\\\r\n", 3) == 0 ? 3 : 0;
}

/* Copies the word at *text to *out without its quoting, and moves both past it. */
static vp_status copy_word(const char **text, char **out)
{
    const char *in = *text;
    char quote = 0;
    while (*in && (quote || !strchr(SPACE, *in))) {
        if (quote != '\'' && continuation(in)) {
            in += continuation(in);
        } else if (*in == '\\' && in[1] && (!quote || (quote == '"' && strchr("\"\\$`", in[1])))) {
            *(*out)++ = in[1];
            in += 2;
        } else if (quote ? *in == quote : *in == '\'' || *in == '"') {
            quote = (char)(quote ? 0 : *in);
            in++;
        } else {
            *(*out)++ = *in++;
        }
    }
    if (quote) return vp_fail(VP_ERR_ARGUMENT, "a %c is not closed in: %.40s", quote, *text);
    *(*out)++ = '\0';
    *text = in;
    return VP_OK;
}

vp_filter *vp_parse(vp_pipeline *pipeline, const char *text)
{
    if (!pipeline) return NULL;
    if (!text) text = "";
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3; /* a byte-order mark */
    size_t length = strnlen(text, (LONGEST_TEXT_MIB << 20) + 1), count = 0;
    if (length > LONGEST_TEXT_MIB << 20) {
        vp_pipeline_lack_step(
            pipeline, vp_fail(VP_ERR_ARGUMENT, "the text is longer than %d MiB", LONGEST_TEXT_MIB));
        return NULL;
    }
    char *letters = malloc(length + 1), *out = letters;
    const char **words = malloc((length / 2 + 1) * sizeof(char *));
    size_t *lines = malloc((length / 2 + 1) * sizeof *lines), line = 1;
    const char *counted = text;
    vp_status status = letters && words && lines ? VP_OK : vp_fail_memory();
    while (status == VP_OK && *(text += strspn(text, SPACE))) {
        if (*text == '#') {
            text += strcspn(text, "\r\n");
        } else if (continuation(text)) {
            text += continuation(text);
        } else {
            for (; counted < text; counted++) line += *counted == '\n';
            lines[count] = line;
            words[count++] = out;
            status = copy_word(&text, &out);
        }
    }
    vp_filter *last = NULL;
    if (status == VP_OK)
        last = add_steps(pipeline, count, words, lines);
    else
        vp_pipeline_lack_step(pipeline, status);
    free(letters);
    free(words);
    free(lines);
    return last;
}
