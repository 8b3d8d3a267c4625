/* The loops of runs.h. */
#include "Core/checked.h"
#include "runs.h"

/* A slab's rows, by their numbers within its volume. */
typedef struct span {
    int64_t volume, from, to;
} span;

static span span_of(const vp_runs *runs, int64_t slab)
{
    int64_t from = slab % runs->volume_slabs * runs->slab_rows;
    return (span){slab / runs->volume_slabs, from,
                  vp_least(from + runs->slab_rows, runs->volume_rows)};
}

static void count_runs(const vp_runs *runs, int64_t slab)
{
    const span own = span_of(runs, slab);
    const ptrdiff_t width = runs->words.region.size[0], step = runs->words.components;
    const uint64_t *words = vp_runs_words(runs, own.volume, own.from);
    vp_row_runs *rows = runs->rows + own.volume * runs->volume_rows;
    uint32_t total = 0;
    for (int64_t row = own.from; row < own.to; row++, words += width * step) {
        uint32_t count = vp_word_after(vp_word_skip((vp_word){0}, words, width, step), 0).before;
        rows[row] = (vp_row_runs){total, count};
        total += count;
    }
    runs->slabs[slab].runs = total;
}

/* ---- Uniting ---- */

/* Rem's method: both paths are climbed together, and spliced on the way. */
static inline void join_runs(uint32_t *parents, uint32_t a, uint32_t b)
{
    uint32_t above_a = parents[a], above_b = parents[b];
    while (above_a != above_b) {
        if (above_a > above_b) {
            parents[a] = above_b;
            if (a == above_a) return;
            a = above_a;
            above_a = parents[a];
        } else {
            parents[b] = above_a;
            if (b == above_b) return;
            b = above_b;
            above_b = parents[b];
        }
    }
}

/* Threads race on the pieces' parents, as work-items do in forest.cl. */
/* NOLINTNEXTLINE(readability-non-const-parameter): it stores through a built-in */
static inline uint64_t root_piece(uint64_t *parents, uint64_t piece)
{
    for (uint64_t parent = __atomic_load_n(parents + piece, __ATOMIC_RELAXED); parent != piece;) {
        uint64_t next = __atomic_load_n(parents + parent, __ATOMIC_RELAXED);
        if (next != parent) __atomic_store_n(parents + piece, next, __ATOMIC_RELAXED);
        piece = parent;
        parent = next;
    }
    return piece;
}

static void join_two_pieces(uint64_t *parents, uint64_t a, uint64_t b)
{
    while ((a = root_piece(parents, a)) != (b = root_piece(parents, b))) {
        uint64_t high = a > b ? a : b, low = a > b ? b : a;
        if (__atomic_compare_exchange_n(parents + high, &high, low, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return;
    }
}

/* What makes a join needless, of the two rows that touch.h names. */
typedef enum implied_by { NOTHING, BOTH, EITHER } implied_by;

/* A slab at work, on either its own runs or its seam with earlier slabs. */
typedef struct walk {
    const vp_runs *runs;
    span own;
    const vp_slab *slab;
    const uint64_t *words; /* these two are the volume's */
    const vp_row_runs *rows;
} walk;

VP_INLINE void join_rows(const walk *all, bool at_seam, bool full, int64_t row, int64_t other,
                         implied_by rule, int64_t first_between, int64_t second_between)
{
    if ((other < all->own.from) != at_seam || all->rows[other].count == 0) return;
    const vp_runs *runs = all->runs;
    const ptrdiff_t step = runs->words.components, length = runs->words.region.size[0] * step;
    const uint64_t *ours = all->words + row * length, *theirs = all->words + other * length;
    const uint64_t *first = all->words + first_between * length,
                   *second = all->words + second_between * length;
    const vp_slab *slab = all->slab,
                  *earlier =
                      at_seam ? slab - (all->own.from - other - 1) / runs->slab_rows - 1 : slab;
    uint32_t *table = runs->run_pieces + slab->runs;
    vp_word a = {0, 0, all->rows[row].first}, b = {0, 0, all->rows[other].first};
    for (ptrdiff_t i = 0; i < length; i += step) {
        a = vp_word_after(a, (uint32_t)ours[i]);
        b = vp_word_after(b, (uint32_t)theirs[i]);
        uint32_t rest = vp_word_contacts(a, b, full);
        if (rule != NOTHING)
            rest &= ~(uint32_t)(rule == BOTH ? first[i] & second[i] : first[i] | second[i]);
        for (; rest; rest &= rest - 1) {
            uint32_t our_run = vp_word_run(a, rest), their_run = vp_word_run(b, rest);
            if (at_seam)
                join_two_pieces(runs->parents, slab->pieces + table[our_run],
                                earlier->pieces + runs->run_pieces[earlier->runs + their_run]);
            else
                join_runs(table, our_run, their_run);
        }
    }
}

VP_INLINE void join_slab(const vp_runs *runs, int64_t slab, bool at_seam, bool full)
{
    const span own = span_of(runs, slab);
    const walk all = {runs, own, runs->slabs + slab, vp_runs_words(runs, own.volume, 0),
                      runs->rows + own.volume * runs->volume_rows};
    const int64_t height = runs->words.region.size[1];
    const int64_t end = at_seam ? vp_least(own.to, own.from + height + 1) : own.to;
    uint32_t *parents = runs->run_pieces + all.slab->runs;
    for (int64_t row = own.from, y = row % height; row < end;
         row++, y = y + 1 < height ? y + 1 : 0) {
        const vp_row_runs its = all.rows[row];
        const int64_t behind = row - height;
        if (its.count == 0) continue;
        for (uint32_t i = 0; i < its.count && !at_seam; i++) parents[its.first + i] = its.first + i;
        if (y > 0) join_rows(&all, at_seam, full, row, row - 1, NOTHING, row, row);
        if (behind < 0 || runs->per_slice) continue;
        if (y > 0)
            join_rows(&all, at_seam, full, row, behind, BOTH, row - 1, behind - 1);
        else
            join_rows(&all, at_seam, full, row, behind, NOTHING, row, row);
        if (full && y > 0) join_rows(&all, at_seam, full, row, behind - 1, EITHER, row - 1, behind);
        if (full && y + 1 < height)
            join_rows(&all, at_seam, full, row, behind + 1, EITHER, row + 1, behind);
    }
}

static void find_pieces(const vp_runs *runs, int64_t slab)
{
    if (runs->full)
        join_slab(runs, slab, false, true);
    else
        join_slab(runs, slab, false, false);
    uint32_t *table = runs->run_pieces + runs->slabs[slab].runs, pieces = 0;
    const uint32_t count = (uint32_t)(runs->slabs[slab + 1].runs - runs->slabs[slab].runs);
    for (uint32_t run = 0; run < count; run++) {
        uint32_t parent = table[run], inherited = table[parent];
        table[run] = parent == run ? pieces : inherited;
        pieces += parent == run;
    }
    runs->slabs[slab].pieces = pieces;
}

static void join_pieces(const vp_runs *runs, int64_t slab)
{
    join_slab(runs, slab, true, runs->full);
}

/* ---- Flooding ---- */

static void join_seeds(const vp_runs *runs, int64_t slab)
{
    const span own = span_of(runs, slab);
    const ptrdiff_t width = runs->words.region.size[0], step = runs->words.components;
    const uint64_t *words = vp_runs_words(runs, own.volume, own.from);
    const uint32_t *pieces = runs->run_pieces + runs->slabs[slab].runs;
    vp_word word = {0};
    for (int64_t row = own.from; row < own.to; row++, word = vp_word_after(word, 0)) {
        for (ptrdiff_t x = 0; x < width; x++, words += step) {
            word = vp_word_after(word, (uint32_t)*words);
            for (uint32_t rest = (uint32_t)(*words >> VP_WORD_PIXELS); rest;
                 rest = vp_later_runs(rest))
                join_two_pieces(runs->parents, 0,
                                runs->slabs[slab].pieces + pieces[vp_word_run(word, rest)]);
        }
    }
}

static void harvest(const vp_runs *runs, int64_t slab)
{
    const span own = span_of(runs, slab);
    const ptrdiff_t width = runs->words.region.size[0], step = runs->words.components;
    uint64_t *words = vp_runs_words(runs, own.volume, own.from), *parents = runs->parents;
    const uint32_t *pieces = runs->run_pieces + runs->slabs[slab].runs;
    const uint64_t first = runs->slabs[slab].pieces, end = runs->slabs[slab + 1].pieces;
    /* Only its own slab's thread changes a piece's parent now, so that stays its root. */
    bool any = false;
    for (uint64_t piece = first; piece < end; piece++) {
        uint64_t root = piece;
        for (uint64_t next; (next = __atomic_load_n(parents + root, __ATOMIC_RELAXED)) != root;)
            root = next;
        __atomic_store_n(parents + piece, root, __ATOMIC_RELAXED);
        any |= root == 0;
    }
    if (!any) return;
    vp_word word = {0};
    for (int64_t row = own.from; row < own.to; row++, word = vp_word_after(word, 0)) {
        for (ptrdiff_t x = 0; x < width; x++, words += step) {
            word = vp_word_after(word, (uint32_t)*words);
            uint32_t run = vp_word_first_run(word), reached = 0;
            for (uint32_t rest = word.mask; rest; rest = vp_later_runs(rest))
                reached |=
                    (rest ^ vp_later_runs(rest)) & -(uint32_t)(parents[first + pieces[run++]] == 0);
            *words |= (uint64_t)reached << VP_WORD_PIXELS;
        }
    }
}

const vp_unite_loops VP_LEVEL_NAME(vp_unite_loops) = {count_runs, find_pieces, join_pieces,
                                                      join_seeds, harvest};
