/* Finds the command or option that a misspelt word was most likely meant to be. */
#include "spelling.h"

#include <ctype.h>
#include <string.h>

/* Levenshtein's distance, ignoring case. row[j] is the cost of reaching the first j of `to`. */
static size_t count_edits(const char *from, const char *to)
{
    size_t length = strnlen(to, SPELLING_LONGEST), row[SPELLING_LONGEST + 1];
    for (size_t j = 0; j <= length; j++) row[j] = j;
    for (size_t i = 0; i < SPELLING_LONGEST && from[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool differ = tolower((unsigned char)from[i]) != tolower((unsigned char)to[j - 1]);
            size_t replace = diagonal + differ;
            size_t add_or_drop = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < add_or_drop ? replace : add_or_drop;
        }
    }
    return row[length];
}

void spelling_offer(spelling *guess, const char *candidate)
{
    size_t edits = count_edits(guess->word, candidate);
    if (!guess->nearest || edits < guess->edits) *guess = (spelling){guess->word, candidate, edits};
}

bool spelling_is_close(const spelling *guess)
{
    return guess->nearest && 5 * guess->edits <= 2 * strlen(guess->nearest);
}
