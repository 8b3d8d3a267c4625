/* Sorts a subcommand's arguments into options and words, as its descriptor says. */
#include "command.h"

#include "cluster.h"
#include "help.h"
#include "progress.h"
#include "spelling.h"

#include <stdarg.h>
#include <string.h>

outcome complain(outcome result, const char *format, ...)
{
    progress_erase();
    va_list values;
    va_start(values, format);
    if (cluster_is_joined()) {
        char *line;
        if (vasprintf(&line, format, values) >= 0) cluster_say(line);
    } else {
        fputs("voxpipe: ", stderr);
        vfprintf(stderr, format, values);
        fputc('\n', stderr);
    }
    va_end(values);
    return result;
}

void command_expect_updates(size_t count)
{
    char text[32];
    snprintf(text, sizeof text, "%zu", count);
    vp_context_set(NULL, "expected_updates", text);
}

const command *command_find(const char *name)
{
    const command *const *known = commands;
    while (*known && strcmp((*known)->name, name) != 0) known++;
    return *known;
}

static const option *find_option(const command *chosen, const char *word)
{
    size_t length = strcspn(word, "=");
    for (const option *known = chosen->options; known->name; known++)
        if (strlen(known->name) == length && strncmp(known->name, word, length) == 0) return known;
    return NULL;
}

/* The filter whose settings the words so far end among, or NULL. */
static const vp_filter_class *open_step(const command *chosen, const arguments *given)
{
    if (chosen == &info_command) return vp_context_find_filter(NULL, "read");
    size_t start = given->count;
    while (start > 0 && strcmp(given->words[start - 1], "!") != 0) start--;
    return chosen == &run_command && start < given->count
               ? vp_context_find_filter(NULL, given->words[start])
               : NULL;
}

/* The parameter that an option such as --range-sigma is meant to be, or NULL. */
static const char *parameter_meant(const vp_filter_class *filter, const char *option_name)
{
    char name[SPELLING_LONGEST + 1];
    snprintf(name, sizeof name, "%s", option_name + strspn(option_name, "-"));
    for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
    const vp_parameter *parameter;
    for (size_t i = 0; filter && (parameter = vp_filter_class_parameter(filter, i)); i++)
        if (strcmp(parameter->name, name) == 0) return parameter->name;
    return NULL;
}

/* `next` is the word after it, or NULL. */
static outcome refuse_option(const command *chosen, const arguments *given, const char *word,
                             const char *next)
{
    char name[SPELLING_LONGEST + 1];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    spelling guess = {.word = name};
    for (const option *known = chosen->options; known->name; known++)
        spelling_offer(&guess, known->name);
    spelling_offer(&guess, "--help");
    const vp_filter_class *step = open_step(chosen, given);
    const char *parameter = parameter_meant(step, name), *equals = strchr(word, '=');
    /* --device is more likely to be --devices than a step's device=. */
    if (parameter && guess.edits > 1) {
        const bool has_value = next && strcmp(next, "!") != 0 && strncmp(next, "--", 2) != 0;
        return complain(WRONG_USAGE, "%s has no option %s; for the parameter of %s, write %s=%s",
                        chosen->name, name, step->name, parameter,
                        equals      ? equals + 1
                        : has_value ? next
                                    : "VALUE");
    }
    if (!spelling_is_close(&guess))
        return complain(WRONG_USAGE, "%s has no option %s; see 'voxpipe help %s'", chosen->name,
                        name, chosen->name);
    return complain(WRONG_USAGE, "%s has no option %s; did you mean %s?", chosen->name, name,
                    guess.nearest);
}

/* Whether `word`, which follows an option, begins a step that would be broken without it. `next`
 * is the word after it, or NULL. A file that merely has a filter's name does not count. */
static bool begins_step(const arguments *given, const char *word, const char *next)
{
    bool first = given->count == 0;
    if (!first && strcmp(given->words[given->count - 1], "!") != 0) return false;
    const vp_filter_class *filter = vp_context_find_filter(NULL, word);
    if (!filter || (first && !(filter->flags & VP_FILTER_SOURCE))) return false;
    if (!next) return !first;
    return next[0] != '-' && next[0] != '@' && !vp_context_find_filter(NULL, next);
}

/* Takes the option at words[*at], and moves *at to its value if that is the next word. */
static outcome take_option(const command *chosen, size_t count, const char *const *words,
                           size_t *at, arguments *given)
{
    const option *known = find_option(chosen, words[*at]);
    if (!known)
        return refuse_option(chosen, given, words[*at], *at + 1 < count ? words[*at + 1] : NULL);
    const char *equals = strchr(words[*at], '='), *value = equals ? equals + 1 : "";
    if (!known->value && equals) return complain(WRONG_USAGE, "%s takes no value", known->name);
    if (known->value && !equals && *at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0) {
        value = words[++*at];
        const char *next = *at + 1 < count ? words[*at + 1] : NULL;
        if (chosen == &run_command && begins_step(given, value, next))
            return complain(WRONG_USAGE, "%s needs a value, and took the step '%s' for it: %s %s",
                            known->name, value, known->name, known->value);
    }
    if (known->value && !*value)
        return complain(WRONG_USAGE, "%s needs a value: %s %s", known->name, known->name,
                        known->value);
    if (known->context && vp_context_set(NULL, known->context, value) != VP_OK)
        return complain(WRONG_USAGE, "%s: %s", known->name, vp_last_error());
    if (strcmp(known->name, (option)PLUGIN_OPTION.name) == 0 &&
        vp_context_load_plugin(NULL, value) != VP_OK)
        return complain(FAILURE, "%s", vp_last_error());
    if (known->once && given->values[known - chosen->options])
        return complain(WRONG_USAGE, "%s is given twice; %s", known->name, known->once);
    given->values[known - chosen->options] = value;
    return SUCCESS;
}

/* Among the steps, a word with a single dash may be a negative number. */
static bool is_option(const command *chosen, const char *word, bool among_words)
{
    if (word[0] != '-' || word[1] == '\0') return false;
    return word[1] == '-' || !among_words || find_option(chosen, word);
}

outcome command_execute(const command *chosen, size_t count, const char **words)
{
    arguments given = {.words = words};
    while (vp_context_filter(NULL, given.built_in_filters)) given.built_in_filters++;
    bool options_ended = false;
    for (size_t at = 0; at < count; at++) {
        if (options_ended || !is_option(chosen, words[at], given.count > 0)) {
            words[given.count++] = words[at];
        } else if (strcmp(words[at], "--") == 0) {
            options_ended = true;
        } else if (help_is_asked(words[at])) {
            help_for_command(chosen);
            return SUCCESS;
        } else {
            outcome result = take_option(chosen, count, words, &at, &given);
            if (result != SUCCESS) return result;
        }
    }
    if (given.count < chosen->least_words)
        return complain(WRONG_USAGE, "%s needs a %s", chosen->name, chosen->operands);
    if (given.count > chosen->most_words)
        return complain(WRONG_USAGE, "'%s' is one word too many; see 'voxpipe help %s'",
                        words[chosen->most_words], chosen->name);
    return chosen->execute(&given);
}
