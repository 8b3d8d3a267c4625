/* Prints Documentation/filters.md, the reference page, from the filters' descriptors. */
#include "Command/wording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_COLUMNS = 100 };

static const char INTRODUCTION[] =
    "# Filters\n\n"
    "<!-- Made from the descriptors by: cmake --build build --target filters_page -->\n\n"
    "`voxpipe help FILTER` prints the same facts, and [the command's page](command.md) explains "
    "how\n"
    "steps are written. In C, filter `x` is `vp_x()` or `vp_filter_new(pipeline, \"x\")`, and "
    "`vp_set()`\n"
    "sets any parameter from the same text. A filter gives the same bits on every device unless "
    "its\n"
    "section states a tolerance.\n";

static void print_paragraph(const char *text)
{
    int column = 0;
    putchar('\n');
    while (*(text += strspn(text, " "))) {
        if (*text == '\n') {
            putchar(*text++);
            column = 0;
            continue;
        }
        int length = (int)strcspn(text, " \n");
        if (column > 0) {
            bool fits = column + 1 + length <= LINE_COLUMNS;
            putchar(fits ? ' ' : '\n');
            column = fits ? column + 1 : 0;
        }
        column += printf("%.*s", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_cell(const char *text)
{
    putchar(' ');
    for (; text && *text; text++) {
        if (*text == '|') putchar('\\');
        putchar(*text);
    }
    fputs(" |", stdout);
}

/* The rows of vp_filter_class_parameter() from `first` up to `end`, or up to the last. */
static void print_parameters(const vp_filter_class *filter, size_t first, size_t end)
{
    if (first == end) return;
    puts("\n| Parameter | Default | Meaning | Takes |\n|---|---|---|---|");
    const vp_parameter *parameter;
    for (size_t i = first; i < end && (parameter = vp_filter_class_parameter(filter, i)); i++) {
        printf("| `%s` |", parameter->name);
        if (parameter->initial)
            printf(" `%s` |", parameter->initial);
        else
            fputs(parameter->flags & VP_PARAMETER_REQUIRED ? " required |" : " |", stdout);
        print_cell(parameter->help);
        print_cell(wording_accepts(parameter).text);
        putchar('\n');
    }
}

static void print_filter(const vp_filter_class *filter)
{
    printf("\n## %s\n\n%s.\n", filter->name, filter->summary);
    if (filter->help) print_paragraph(filter->help);
    printf("\nThe result is %s.\n", wording_result(filter));
    if (filter->tolerance > 0) printf("Devices may differ by %g of its peak.\n", filter->tolerance);
    if (filter->example) printf("For example: `%s %s`\n", filter->name, filter->example);
    print_parameters(filter, 0, own_parameter_count(filter));
}

int main(void)
{
    const vp_filter_class *filter;
    puts(INTRODUCTION);
    puts("| Filter | Summary | In ITK |\n|---|---|---|");
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++) {
        printf("| [`%s`](#%s) |", filter->name, filter->name);
        print_cell(filter->summary);
        print_cell(filter->itk_name);
        putchar('\n');
    }

    puts("\n## Differences from ITK\n\n| Filter | Difference |\n|---|---|");
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++) {
        if (!filter->itk_difference) continue;
        printf("| `%s` |", filter->name);
        print_cell(filter->itk_difference);
        putchar('\n');
    }

    puts("\n## Parameters of every step\n\nMeasuring steps make no image, so they have no `type`.");
    const vp_filter_class *plain = vp_context_find_filter(NULL, "copy");
    print_parameters(plain, own_parameter_count(plain), SIZE_MAX);

    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++) print_filter(filter);
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
