/* Fits text to the terminal. */
#include "terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

/* Longer lines are hard to read, however wide the window. */
enum { LONGEST_LINE = 110 };

int terminal_width(FILE *stream)
{
    struct winsize window;
    if (ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col > 0) return window.ws_col;
    const char *variable = getenv("COLUMNS");
    long columns = variable ? strtol(variable, NULL, 10) : 0;
    return columns > 0 && columns < 10000 ? (int)columns : 80;
}

void print_wrapped(FILE *stream, const char *label, int indent, const char *format, ...)
{
    char text[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);

    int width = terminal_width(stream), column = (int)strlen(label);
    if (width > LONGEST_LINE) width = LONGEST_LINE;
    fputs(label, stream);
    bool first = true, must_break = column > 0 && column + 2 > indent;
    for (const char *word = text; *(word += strspn(word, " ")); first = false) {
        int length = (int)strcspn(word, " \n");
        if (must_break || (!first && column + 1 + length > width)) {
            fputc('\n', stream);
            column = 0;
        }
        int gap = column == 0 || first ? indent - column : 1;
        fprintf(stream, "%*s%.*s", gap, "", length, word);
        column += gap + length;
        must_break = word[length] == '\n';
        word += length + must_break;
    }
    fputc('\n', stream);
}
