/* The subcommands: their descriptors, their parsed arguments, and how they report failure. */
#ifndef VP_COMMAND_COMMAND_H
#define VP_COMMAND_COMMAND_H

#include <voxpipe/filter.h>

#define COUNT(table) (sizeof(table) / sizeof *(table))

typedef enum outcome { SUCCESS = 0, FAILURE = 1, WRONG_USAGE = 2 } outcome;

typedef struct option {
    const char *name;    /* with its dashes */
    const char *value;   /* what help calls its value; NULL for a flag */
    const char *help;    /* a phrase, without a full stop */
    const char *context; /* the option of vp_context_set() that it sets, or NULL */
    const char *once;    /* if it may not be repeated, what to do instead */
} option;

/* It takes effect where it stands, and may be repeated. */
#define PLUGIN_OPTION                                                                              \
    {                                                                                              \
        "--plugin", "FILE", "add the filters of a shared library; may be repeated"                 \
    }

enum { MAX_OPTIONS = 12 };

typedef struct arguments {
    const char *values[MAX_OPTIONS]; /* by the option's place; NULL if it was not given */
    const char *const *words;        /* everything but the options */
    size_t count;
    size_t built_in_filters; /* vp_context_filter() gives those of plugins from here on */
} arguments;

typedef struct command {
    const char *name;
    const char *operands; /* what help calls the words */
    size_t least_words, most_words;
    const char *summary;
    option options[MAX_OPTIONS + 1];
    outcome (*execute)(const arguments *given);
} command;

extern const command run_command, info_command, devices_command, filters_command, help_command,
    bench_command;
/* All of those, then NULL. */
extern const command *const commands[];

/* NULL if there is no command of that name. */
const command *command_find(const char *name);

/* Parses the arguments after the command's name, and executes it. `words` is overwritten. */
outcome command_execute(const command *chosen, size_t count, const char **words);

/* Tells `auto` how many updates are to come. */
void command_expect_updates(size_t count);

/* Prints a line on stderr, after the program's name, and returns `result`. */
outcome complain(outcome result, const char *format, ...) VP_PRINTF(2, 3);

#endif
