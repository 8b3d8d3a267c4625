/* The voxpipe command: chooses a subcommand, and makes sure that its output has arrived. */
#include "cluster.h"
#include "command.h"
#include "complete.h"
#include "help.h"
#include "signals.h"
#include "spelling.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

const command *const commands[] = {
    &run_command,   &info_command, &devices_command, &filters_command, &help_command,
    &bench_command, NULL,
};

static outcome refuse_command(const char *word)
{
    if (vp_context_find_filter(NULL, word))
        return complain(WRONG_USAGE,
                        "'%s' is a filter; put 'run' before the steps, or see 'voxpipe help %s'",
                        word, word);
    spelling guess = {.word = word};
    for (const command *const *known = commands; *known; known++)
        spelling_offer(&guess, (*known)->name);
    spelling_offer(&guess, "--help");
    spelling_offer(&guess, "--version");
    if (word[0] == '-' && !spelling_is_close(&guess))
        return complain(WRONG_USAGE, "a command such as 'run' must come before %s", word);
    return complain(WRONG_USAGE, "there is no command '%s'; did you mean '%s'?", word,
                    guess.nearest);
}

static outcome dispatch(size_t count, const char **words)
{
    if (count == 0) {
        help_overview(stderr);
        return WRONG_USAGE;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("voxpipe %s\n", vp_version());
        return SUCCESS;
    }
    if (strcmp(words[0], "__complete") == 0) {
        complete_words(count - 1, words + 1);
        return SUCCESS;
    }
    const command *chosen = help_is_asked(words[0]) ? &help_command : command_find(words[0]);
    if (chosen == &run_command && cluster_join() != SUCCESS) return FAILURE;
    return chosen ? command_execute(chosen, count - 1, words + 1) : refuse_command(words[0]);
}

int main(int argc, char **argv)
{
    /* JSON needs a decimal point, even if a plugin or a driver sets the process's locale. */
    uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    /* Passing a file size limit is then an error that a writer reports and cleans up after. */
    signal(SIGXFSZ, SIG_IGN);
    outcome result = dispatch(argc > 0 ? (size_t)argc - 1 : 0, (const char **)argv + 1);
    if (fflush(stdout) != 0)
        result = complain(FAILURE, "cannot write to standard output: %s", strerror(errno));
    else if (ferror(stdout))
        result = complain(FAILURE, "cannot write to standard output");
    result = cluster_leave(result);
    signals_pass_on();
    return (int)result;
}
