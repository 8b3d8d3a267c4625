/* Checks JSON by value. The text is one document a line, and anything that is not JSON fails the
 * test. A path starts with the line's number: "0.filters.2.name". "0.filters.#" is that list's
 * length, and "#" the number of lines. */
#ifndef VP_TESTING_COMMAND_JSON_READER_H
#define VP_TESTING_COMMAND_JSON_READER_H

#include "Testing/support.h"

/* Asserts that each value of `expected`, which has ' for ", is in `text`. Objects may have further
 * keys, but lists no further items. A ? stands for any number that is not negative. */
void assert_json(const char *text, const char *expected);

bool json_has(const char *text, const char *path);
double json_number_at(const char *text, const char *path);

#endif
