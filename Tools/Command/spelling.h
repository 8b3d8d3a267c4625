/* Finds the command or option that a misspelt word was most likely meant to be. */
#ifndef VP_COMMAND_SPELLING_H
#define VP_COMMAND_SPELLING_H

#include <stdbool.h>
#include <stddef.h>

/* Letters past this many are ignored. */
enum { SPELLING_LONGEST = 40 };

/* Start with only `word` set. */
typedef struct spelling {
    const char *word, *nearest;
    size_t edits;
} spelling;

/* Makes `candidate` the nearest if it beats all that were offered before it. */
void spelling_offer(spelling *guess, const char *candidate);
/* Whether the nearest is like enough to the word for a slip to explain the difference. */
bool spelling_is_close(const spelling *guess);

#endif
