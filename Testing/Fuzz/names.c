/* The target for patterns, the natural order and the choice of slices. Each line of the input is a
 * file's name; those with a tilde are no images. */
#include "Testing/Fuzz/fuzz.h"

#include "Core/Files/path.h"
#include "IO/Series/series.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAMES = 12 };

static void check_order(char *const *names, size_t count,
                        int (*compare)(const char *, const char *))
{
    for (size_t i = 0; i < count * count * count; i++) {
        const char *a = names[i % count], *b = names[i / count % count],
                   *c = names[i / count / count];
        require((compare(a, b) < 0) == (compare(b, a) > 0), "the order is antisymmetric");
        require(compare(a, b) > 0 || compare(b, c) > 0 || compare(a, c) <= 0,
                "the order is transitive");
    }
}

static void check_pattern(const char *name)
{
    vp_pattern pattern;
    if (!vp_pattern_parse(name, &pattern)) return;
    char *first = vp_pattern_path(&pattern, 9), *second = vp_pattern_path(&pattern, INT64_MAX);
    require(first && second && strcmp(first, second) != 0, "each number has its own name");
    free(first);
    free(second);
}

static void choose(char **names, size_t count)
{
    vp_inputs inputs = {0};
    const vp_inspection found = {.inputs = &inputs};
    vp_source files[MOST_NAMES];
    for (size_t i = 0; i < count; i++) {
        vp_source_open(&files[i], &found, names[i]);
        files[i].format = strchr(names[i], '~') ? NULL : &vp_format_png;
    }
    size_t chosen = 0;
    const vp_listing listing = {names, count, count, .is_folder = count % 2};
    if (vp_series_choose(&listing, &found, files, &chosen) == VP_OK &&
        vp_series_order(&found, files, chosen) == VP_OK)
        for (size_t i = 0; i < chosen; i++) require(files[i].format, "only images are chosen");
    vp_inputs_free(&inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = strndup((const char *)data, bytes), *names[MOST_NAMES], *rest = NULL;
    require(text, "there is memory");
    size_t count = 0;
    for (char *name; count < MOST_NAMES && (name = strtok_r(count ? NULL : text, "\n/", &rest));) {
        check_pattern(name);
        names[count++] = name;
    }
    check_order(names, count, vp_compare_naturally);
    check_order(names, count, vp_compare_without_numbers);
    choose(names, count);
    free(text);
    return 0;
}
