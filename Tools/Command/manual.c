/* Prints the man page, in roff. */
#include "manual.h"

#include "command.h"
#include "wording.h"

#include <stdio.h>

static const char DESCRIPTION[] =
    ".SH DESCRIPTION\n"
    "A pipeline is a series of steps with a lone \\fB!\\fR between them.\n"
    "A step is a filter and its settings, as \\fIparameter\\fB=\\fIvalue\\fR;\n"
    "the first parameter's name may be left out.\n"
    "Each step takes the one before it as its input.\n"
    "After \\fBname=a\\fR on a step, \\fB@a\\fR stands for its result.\n"
    "Lists are separated by commas, in x,y,z order.\n"
    "Lengths are in the image's own unit, unless they have a suffix such as \\fB2px\\fR.\n"
    ".PP\n.EX\n"
    "voxpipe run read head.tif ! gaussian sigma=2px ! write smooth.tif\n"
    "voxpipe run phantom 64 name=a ! median ! subtract with=@a ! statistics\n"
    ".EE\n"
    ".PP\nUnder \\fBmpirun\\fR or \\fBsrun\\fR, \\fBvoxpipe run\\fR divides the image among the "
    "ranks.\n";

static const char ENDING[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B VOXPIPE_DEVICES\nThe default device list.\n"
    ".TP\n.B VOXPIPE_ALONE\nWith 1, processes that a launcher has started each run by themselves.\n"
    ".TP\n.B VOXPIPE_SIMD\nA cap on the vector level: baseline, avx2 or avx512.\n"
    ".TP\n.B VOXPIPE_CACHE\nThe folder for compiled OpenCL programs, or off.\n"
    "By default voxpipe in $XDG_CACHE_HOME or \\(ti/.cache.\n"
    ".TP\n.B TMPDIR\nThe folder for images that do not fit in memory. By default /var/tmp.\n"
    ".SH EXIT STATUS\n0 for success, 1 for failure, and 2 for wrong usage.\n"
    ".SH SEE ALSO\nThe manual, which is installed in share/doc/voxpipe.\n";

/* A word at the start of a line, too, is never taken for a request. */
static void print_text(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text; text++) {
        if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else
            putchar(*text == '\n' ? ' ' : *text);
    }
    fputs(after, stdout);
}

static void print_usage(const command *each)
{
    print_text("\\fBvoxpipe ", each->name, each->options[0].name ? "\\fR [OPTION ...]" : "\\fR");
    print_text(each->operands ? " " : "", each->operands ? each->operands : "", "\n.br\n");
}

static void print_command(const command *each)
{
    print_text(".SS ", each->name, "\n");
    print_text("", each->summary, ".\n");
    for (const option *known = each->options; known->name; known++) {
        print_text(".TP\n\\fB", known->name, "\\fR");
        print_text(known->value ? " \\fI" : "", known->value ? known->value : "", "\\fR\n");
        print_text("", known->help, "\n");
    }
}

void manual_print(void)
{
    printf(".TH VOXPIPE 1 \"\" \"voxpipe %s\"\n.SH NAME\n"
           "voxpipe \\- run image filter pipelines on CPUs and GPUs\n.SH SYNOPSIS\n",
           vp_version());
    for (const command *const *each = commands; *each; each++) print_usage(*each);
    printf("\\fBvoxpipe \\-\\-version\\fR\n%s.SH COMMANDS\n", DESCRIPTION);
    for (const command *const *each = commands; *each; each++) print_command(*each);
    puts(".SH FILTERS\nEach is shown with its required parameters;\n"
         "\\fBvoxpipe help\\fR \\fIFILTER\\fR describes all of them.");
    const vp_filter_class *filter;
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++) {
        print_text(".TP\n\\fB", wording_step(filter).text, "\\fR\n");
        print_text("", filter->summary, ".\n");
    }
    fputs(ENDING, stdout);
}
