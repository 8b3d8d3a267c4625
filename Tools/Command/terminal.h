/* Fits text to the terminal. */
#ifndef VP_COMMAND_TERMINAL_H
#define VP_COMMAND_TERMINAL_H

#include <stdio.h>
#include <voxpipe/filter.h>

/* The terminal's columns; if the stream is not a terminal, $COLUMNS or else 80. */
int terminal_width(FILE *stream);

/* Prints `label`, then a paragraph whose lines all start at column `indent`. */
void print_wrapped(FILE *stream, const char *label, int indent, const char *format, ...)
    VP_PRINTF(4, 5);

#endif
