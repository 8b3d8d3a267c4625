/* Completes commands, options, filters, parameters, choices and the names of steps. */
#include "complete.h"

#include "command.h"

#include <stdio.h>
#include <string.h>

typedef struct line {
    const char *const *words;
    size_t last;
    size_t kept; /* how much of the last word is settled, such as "border=" */
} line;

static void offer_part(const line *typed, const char *before, const char *word, size_t length,
                       const char *after)
{
    const char *begun = typed->words[typed->last];
    char whole[512];
    snprintf(whole, sizeof whole, "%.*s%s%.*s%s", (int)typed->kept, begun, before, (int)length,
             word, after);
    if (strncmp(whole, begun, strlen(begun)) == 0) puts(whole);
}

static void offer(const line *typed, const char *word)
{
    offer_part(typed, "", word, strlen(word), "");
}

static void offer_choices(const line *typed, const char *choices)
{
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        offer_part(typed, "", choices, length, "");
    }
}

static void offer_commands(const line *typed)
{
    for (const command *const *known = commands; *known; known++) offer(typed, (*known)->name);
}

static void offer_filters(const line *typed, unsigned flags)
{
    const vp_filter_class *filter;
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++)
        if ((filter->flags & flags) == flags) offer(typed, filter->name);
}

static void offer_names(const line *typed)
{
    for (size_t i = 0; i < typed->last; i++) {
        const char *word = typed->words[i];
        if (strncmp(word, "name=", 5) == 0) offer_part(typed, "@", word + 5, strlen(word + 5), "");
    }
}

static void offer_settings(line *typed, const vp_filter_class *filter, bool is_first)
{
    const char *begun = typed->words[typed->last], *equals = strchr(begun, '=');
    const vp_parameter *each;
    for (size_t i = 0; (each = vp_filter_class_parameter(filter, i)); i++) {
        const size_t length = strlen(each->name);
        if (!equals && is_first && i == 0 && each->kind == VP_PARAMETER_TEXT) return;
        if (!equals) offer_part(typed, "", each->name, length, "=");
        if (equals != begun + length || strncmp(begun, each->name, length) != 0) continue;
        typed->kept = length + 1;
        if (each->kind == VP_PARAMETER_INPUT) offer_names(typed);
        if (each->kind == VP_PARAMETER_BOOLEAN) offer_choices(typed, "true|false");
        if (each->choices) offer_choices(typed, each->choices);
    }
}

/* The option that `word` is, if the next word is its value. */
static const option *awaiting_value(const command *chosen, const char *word)
{
    for (const option *known = chosen->options; known->name; known++)
        if (known->value && strcmp(known->name, word) == 0) return known;
    return NULL;
}

static void offer_in_steps(line *typed)
{
    const char *name = NULL;
    size_t settings = 0;
    bool has_steps = false;
    for (size_t i = 1; i < typed->last; i++) {
        const char *word = typed->words[i];
        if (awaiting_value(&run_command, word)) {
            i++;
        } else if (strcmp(word, "!") == 0) {
            name = NULL;
            has_steps = true;
        } else if (strncmp(word, "--", 2) != 0) {
            settings = name ? settings + 1 : 0;
            if (!name) name = word;
        }
    }
    const vp_filter_class *filter = name ? vp_context_find_filter(NULL, name) : NULL;
    if (filter) offer_settings(typed, filter, settings == 0);
    if (!name) offer_filters(typed, has_steps ? 0 : VP_FILTER_SOURCE);
    if (!name) offer_names(typed);
}

void complete_words(size_t count, const char *const *words)
{
    if (count == 0) return;
    line typed = {words, count - 1};
    if (count == 1) {
        offer_commands(&typed);
        if (words[0][0] == '-') offer_choices(&typed, "--help|--version");
        return;
    }
    const command *chosen = command_find(words[0]);
    if (!chosen) return;
    const option *open = awaiting_value(chosen, words[count - 2]);
    if (strncmp(words[count - 1], "--devices=", strlen("--devices=")) == 0) {
        open = awaiting_value(chosen, "--devices");
        typed.kept = strlen("--devices=");
    }
    if (open) {
        if (strcmp(open->name, "--devices") == 0) offer_choices(&typed, "auto|cpu|gpu|opencl");
    } else if (words[count - 1][0] == '-') {
        for (const option *known = chosen->options; known->name; known++)
            offer(&typed, known->name);
        offer(&typed, "--help");
    } else if (chosen == &run_command) {
        offer_in_steps(&typed);
    } else if (chosen == &help_command || chosen == &bench_command) {
        if (chosen == &help_command) offer_commands(&typed);
        offer_filters(&typed, 0);
    }
}
