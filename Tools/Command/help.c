/* `voxpipe help` and --help, made from the descriptors of commands and filters. */
#include "help.h"

#include "manual.h"
#include "spelling.h"
#include "terminal.h"
#include "wording.h"

#include <string.h>

enum { MAN, PLUGIN };
enum { COMMAND_INDENT = 11, OPTION_INDENT = 24, PARAMETER_INDENT = 16 };

bool help_is_asked(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static phrase item_label(const char *name, const char *value)
{
    phrase label;
    snprintf(label.text, sizeof label.text, "  %s%s%s", name, value ? " " : "", value ? value : "");
    return label;
}

static void explain_steps(FILE *stream)
{
    fputc('\n', stream);
    print_wrapped(stream, "", 0,
                  "A step is a filter and its settings, as parameter=value; the first parameter's "
                  "name may be left out. A lone ! separates steps, and each takes the one before "
                  "it as its input. After name=a on a step, @a stands for its result.");
    fputs("\n  voxpipe run read head.tif ! gaussian sigma=2px ! write smooth.tif\n"
          "  voxpipe run phantom 64 name=a ! median ! subtract with=@a ! statistics\n\n",
          stream);
    print_wrapped(stream, "", 0,
                  "'voxpipe filters' lists the filters, and 'voxpipe help NAME' "
                  "describes a filter or a command.");
}

void help_overview(FILE *stream)
{
    print_wrapped(stream, "", 0, "voxpipe runs image filter pipelines on CPUs and GPUs.");
    fputs("\nUsage: voxpipe COMMAND [OPTION ...]\n       voxpipe --version\n\n", stream);
    for (const command *const *known = commands; *known; known++)
        print_wrapped(stream, item_label((*known)->name, NULL).text, COMMAND_INDENT, "%s",
                      (*known)->summary);
    explain_steps(stream);
}

void help_for_command(const command *topic)
{
    print_wrapped(stdout, "", 0, "%s.", topic->summary);
    printf("\nUsage: voxpipe %s%s%s%s\n", topic->name,
           topic->options[0].name ? " [OPTION ...]" : "", topic->operands ? " " : "",
           topic->operands ? topic->operands : "");
    if (topic->options[0].name) putchar('\n');
    for (const option *known = topic->options; known->name; known++)
        print_wrapped(stdout, item_label(known->name, known->value).text, OPTION_INDENT, "%s",
                      known->help);
    if (topic == &run_command) explain_steps(stdout);
}

static void describe_parameter(const vp_parameter *parameter)
{
    bool required = parameter->flags & VP_PARAMETER_REQUIRED;
    const char *initial = parameter->initial;
    print_wrapped(stdout, item_label(parameter->name, NULL).text, PARAMETER_INDENT, "%s%s%s%s%s",
                  parameter->help ? parameter->help : "", required ? " (required)" : "",
                  initial ? " (default: " : "", initial ? initial : "", initial ? ")" : "");
    if (parameter->kind != VP_PARAMETER_TEXT)
        print_wrapped(stdout, "", PARAMETER_INDENT, "Takes %s.", wording_accepts(parameter).text);
}

static void describe_filter(const vp_filter_class *filter)
{
    print_wrapped(stdout, "", 0, "%s.", filter->summary);
    printf("\nUsage: %s%s\n\n", filter->flags & VP_FILTER_SOURCE ? "" : "... ! ",
           wording_step(filter).text);
    if (filter->help) print_wrapped(stdout, "", 0, "%s", filter->help);
    print_wrapped(stdout, "", 0, "The result is %s.", wording_result(filter));
    if (filter->tolerance > 0)
        print_wrapped(stdout, "", 0, "Devices may differ by %g of the result's peak.",
                      filter->tolerance);
    if (filter->itk_name) print_wrapped(stdout, "", 0, "In ITK: %s.", filter->itk_name);
    if (filter->itk_difference) print_wrapped(stdout, "", 0, "%s", filter->itk_difference);
    if (filter->example) printf("For example: %s %s\n", filter->name, filter->example);

    const vp_parameter *parameter;
    size_t own = own_parameter_count(filter);
    for (size_t i = 0; (parameter = vp_filter_class_parameter(filter, i)); i++) {
        if (i == 0 || i == own) puts(i == own ? "\nAs for other steps:" : "\nParameters:");
        describe_parameter(parameter);
    }
}

/* The library's message has the nearest filter, but it knows nothing of commands. */
static outcome refuse_topic(const char *name)
{
    spelling guess = {.word = name};
    const vp_filter_class *filter;
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++)
        spelling_offer(&guess, filter->name);
    for (const command *const *known = commands; *known; known++)
        spelling_offer(&guess, (*known)->name);
    if (spelling_is_close(&guess) && command_find(guess.nearest))
        return complain(WRONG_USAGE, "there is no command '%s'; did you mean '%s'?", name,
                        guess.nearest);
    return complain(WRONG_USAGE, "%s", vp_last_error());
}

static outcome execute(const arguments *given)
{
    if (given->values[MAN] && given->count > 0)
        return complain(WRONG_USAGE, "--man prints the whole page, and takes no name");
    if (given->values[MAN]) {
        manual_print();
        return SUCCESS;
    }
    if (given->count == 0) {
        help_overview(stdout);
        return SUCCESS;
    }
    const char *name = given->words[0];
    const command *topic = command_find(name);
    if (topic) {
        help_for_command(topic);
        return SUCCESS;
    }
    const vp_filter_class *filter = vp_context_find_filter(NULL, name);
    if (!filter) return refuse_topic(name);
    describe_filter(filter);
    return SUCCESS;
}

const command help_command = {
    .name = "help",
    .operands = "[FILTER | COMMAND]",
    .most_words = 1,
    .summary = "Describes a filter with its parameters, or a command with its options",
    .options =
        {[MAN] = {"--man", NULL, "print the man page, for man -l -"}, [PLUGIN] = PLUGIN_OPTION},
    .execute = execute,
};
