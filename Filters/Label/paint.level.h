/* Paints labels from the tables of Flood/runs.h. */
#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "host.h"

#include <string.h>

enum { LANES = VP_VECTOR_BYTES / 4, VECTORS = VP_WORD_PIXELS / LANES, WORDS_AT_ONCE = 32 };
typedef uint32_t lanes __attribute__((vector_size(VP_VECTOR_BYTES)));

static inline void paint_word(lanes *out, vp_word word, const uint32_t *pieces,
                              const uint64_t *labels)
{
    lanes pixels[VECTORS] = {0}, bits;
    for (int i = 0; i < LANES; i++) bits[i] = 1U << i;
    uint32_t run = vp_word_first_run(word);
    for (uint32_t rest = word.mask, later; rest; rest = later) {
        later = vp_later_runs(rest);
        uint32_t label = (uint32_t)labels[pieces[run++]];
        for (int i = 0; i < VECTORS; i++)
            pixels[i] |= (lanes)(((rest ^ later) & bits << i * LANES) != 0) & label;
    }
    for (int i = 0; i < VECTORS; i++) out[i] = pixels[i];
}

static void paint_row(const vp_runs *runs, int64_t volume, int64_t row, vp_range range,
                      uint32_t *out, bool streams)
{
    const ptrdiff_t step = runs->words.components;
    const vp_slab *slab = runs->slabs + volume * runs->volume_slabs + row / runs->slab_rows;
    const uint32_t *pieces = runs->run_pieces + slab->runs;
    const uint64_t *labels = runs->parents + slab->pieces,
                   *words = vp_runs_words(runs, volume, row);
    int64_t next = range.from / VP_WORD_PIXELS;
    vp_word word = {0, 0, runs->rows[volume * runs->volume_rows + row].first};
    word = vp_word_skip(word, words, next, step);
    for (int64_t x = range.from, count; x < range.to; x += count, out += count * step) {
        lanes buffer[WORDS_AT_ONCE][VECTORS];
        const int64_t skipped = x % VP_WORD_PIXELS;
        count = vp_least(range.to - x, (int64_t)WORDS_AT_ONCE * VP_WORD_PIXELS - skipped);
        for (int64_t i = 0; i * VP_WORD_PIXELS < skipped + count; i++) {
            word = vp_word_after(word, (uint32_t)words[next++ * step]);
            paint_word(buffer[i], word, pieces, labels);
        }
        const uint32_t *painted = (const uint32_t *)buffer + skipped;
        if (step > 1)
            for (int64_t i = 0; i < count; i++) memcpy(out + i * step, painted + i, sizeof *out);
        else if (streams)
            VP_LEVEL_NAME(vp_rows).stream(out, painted, (size_t)count * sizeof *out);
        else
            memcpy(out, painted, (size_t)count * sizeof *out);
    }
}

static void paint(const vp_runs *runs, const vp_view *labels, const vp_region *part, bool streams)
{
    const int64_t *first = part->index, *size = part->size, height = runs->words.region.size[1];
    const vp_range range = vp_range_of(part, 0);
    for (int64_t t = first[3]; t < first[3] + size[3]; t++)
        for (int64_t z = first[2]; z < first[2] + size[2]; z++)
            for (int64_t y = first[1]; y < first[1] + size[1]; y++)
                for (int c = 0; c < labels->components; c++)
                    paint_row(runs, t * labels->components + c, z * height + y, range,
                              (uint32_t *)vp_view_at(labels, first[0], y, z, t) + c, streams);
    if (streams) vp_rows_settle();
}

const vp_paint_loops VP_LEVEL_NAME(vp_paint_loops) = {paint};
