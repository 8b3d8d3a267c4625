/* Help, made from the descriptors of commands and filters. */
#ifndef VP_COMMAND_HELP_H
#define VP_COMMAND_HELP_H

#include "command.h"

#include <stdio.h>

/* Whether the word is --help or -h. */
bool help_is_asked(const char *word);
void help_overview(FILE *stream);
void help_for_command(const command *topic);

#endif
