/* What the shells' scripts in Tools/Completion/ ask for. */
#ifndef VP_COMMAND_COMPLETE_H
#define VP_COMMAND_COMPLETE_H

#include <stddef.h>

/* `words` follow the program's name, and the last is unfinished. Prints a line for each word that
 * it may become; none means a file's name. */
void complete_words(size_t count, const char *const *words);

#endif
