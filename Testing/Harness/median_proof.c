/* Every window of zeros and ones through the 3x3 and 3x3x3 medians. A network of minima and maxima
 * that is right for all of those is right for any values.
 *
 * The image is three rows by one or three slices, and long in x. A letter is the bits of one x.
 * In a de Bruijn sequence of letters every run of three occurs once, so the windows along the
 * middle row are all different and none is left out. */
#include "Testing/Harness/run.h"
#include "Testing/Harness/suite.h"

#include <stdlib.h>

enum { CHUNK = 1 << 20 };

/* The Lyndon words of one and three letters, in order, and then the first two letters again. */
static uint16_t *de_bruijn(int letters, size_t windows)
{
    uint16_t *sequence = allocate(windows + 2, sizeof *sequence), *next = sequence;
    for (int a = 0; a < letters; a++) {
        *next++ = (uint16_t)a;
        for (int b = a; b < letters; b++) {
            for (int c = a + 1; c < letters; c++) {
                *next++ = (uint16_t)a;
                *next++ = (uint16_t)b;
                *next++ = (uint16_t)c;
            }
        }
    }
    ck_assert_uint_eq((size_t)(next - sequence), windows);
    return sequence;
}

static void check_windows(const scene *stage, const uint16_t *letters, const uint8_t *majority)
{
    const int64_t *size = stage->grid.size;
    vp_region middle = {{1, 1, size[2] / 2, 0}, {size[0] - 2, 1, 1, 1}};
    for (const way *how = ways; how < ways + way_count; how++) {
        /* The ways share one network, so by default the large proof takes only the first. */
        if ((size[2] > 1 && how != ways && !testing_all()) || !takes_way(&stage->recipe, how))
            continue;
        const request asked = {how, &middle};
        outcome got = run(stage, &asked);
        const uint8_t *medians = got.image.samples;
        for (size_t x = 0; x < got.image.count; x++)
            if (medians[x] != majority[x])
                fail_case(stage, &asked, "the window with the bits %o, %o, %o (octal) gives %d",
                          letters[x], letters[x + 1], letters[x + 2], medians[x]);
        picture_free(&got.image);
    }
}

START_TEST(every_window_of_zeros_and_ones)
{
    int slices = _i, bits = 3 * slices;
    size_t windows = (size_t)1 << 3 * bits, chunk = windows < CHUNK ? windows : CHUNK;
    size_t width = chunk + 2;
    uint16_t *sequence = de_bruijn(1 << bits, windows);
    uint8_t *majority = allocate(chunk, 1), *ones = allocate(width, 1);
    scene stage = scene_new(&(test_case){"median", "", {VP_U8}, {(int)width, 3, slices}});
    for (const uint16_t *letters = sequence; letters < sequence + windows; letters += chunk) {
        memset(ones, 0, width);
        for (int bit = 0; bit < bits; bit++) {
            uint8_t *row = (uint8_t *)stage.input.samples + (size_t)bit * width;
            for (size_t x = 0; x < width; x++) ones[x] += row[x] = letters[x] >> bit & 1;
        }
        for (size_t x = 0; x < chunk; x++)
            majority[x] = 2 * (ones[x] + ones[x + 1] + ones[x + 2]) > 3 * bits;
        check_windows(&stage, letters, majority);
    }
    scene_free(&stage);
    free(ones);
    free(majority);
    free(sequence);
}
END_TEST

void add_median_proofs(TCase *tests)
{
    add_row(tests, every_window_of_zeros_and_ones, 1, "median");
    add_row(tests, every_window_of_zeros_and_ones, 3, "median");
}
