/* The loops of distance.level.h for one work type. It is included once for each, and undefines the
 * macros that name the type. Places are held in that type too, which is exact for any line. */
#define TYPED(name) VP_JOIN(name##_, SUFFIX)
#define WIDTH ((int)(VP_VECTOR_BYTES / sizeof(REAL)))
#define ALL(value) ((REAL)(value) - (REALS){0})
#define SIGNS ((BITS)ALL(-0.0))

VP_INLINE REALS TYPED(magnitude)(REALS values)
{
    return (REALS)((BITS)values & ~SIGNS);
}

VP_INLINE REALS TYPED(root)(REALS values)
{
    REAL lanes[WIDTH];
    memcpy(lanes, &values, sizeof lanes);
    _Pragma("GCC unroll 1") for (int i = 0; i < WIDTH; i++) lanes[i] =
                _Generic(lanes[i], float : sqrtf, default : sqrt)(lanes[i]);
    memcpy(&values, lanes, sizeof lanes);
    return values;
}

/* The least of the lanes. */
VP_INLINE REAL TYPED(lowest)(REALS values)
{
#if VP_VECTOR_BYTES == 64
    return _Generic(values[0], float
                    : _mm512_reduce_min_ps((__m512)values), default
                    : _mm512_reduce_min_pd((__m512d)values));
#else
    REAL even = values[0], odd = values[1];
    for (int i = 2; i < WIDTH; i += 2) {
        even = values[i] < even ? values[i] : even;
        odd = values[i + 1] < odd ? values[i + 1] : odd;
    }
    return even < odd ? even : odd;
#endif
}

/* ---- Along x ---- */

/* Measures the pixels at `from` up to `to`, in the gap between sites that lasts from `start` up to
 * `end`. Up to a vector more are written, which are 0 beyond the gap. */
VP_INLINE void TYPED(fill_gap)(const vp_distance_pass *pass, REAL *out, int64_t from, int64_t to,
                               int64_t start, int64_t end, bool negative)
{
    const REAL left = start > 0 ? (REAL)(start - 1) : -INFINITY;
    const REAL right = end < pass->length ? (REAL)end : INFINITY;
    const REAL weight = (REAL)pass->weight, unit = (REAL)pass->unit;
    REALS x;
    for (int i = 0; i < WIDTH; i++) x[i] = (REAL)i;
    x += (REAL)from;
    for (int64_t i = 0; i < to - from; i += WIDTH, x += (REAL)WIDTH) {
        const REALS steps = MOST(LEAST(x - left, right - x), ALL(0));
        REALS value = steps * steps * weight;
        if (unit > 0) value = TYPED(root)(value) * unit;
        if (negative) value = 0 - value;
        memcpy(out + i, &value, sizeof value);
    }
}

static void TYPED(row)(const vp_distance_pass *pass, const vp_distance_row *row)
{
    REAL piece[PIECE_PIXELS + WIDTH];
    int64_t start = 0, end = 0; /* of the latest gap */
    for (int64_t from = row->from; from < row->to; from += PIECE_PIXELS) {
        const int64_t to = vp_least(from + PIECE_PIXELS, row->to);
        memset(piece, 0, (size_t)(to - from) * sizeof *piece);
        while (start < to) {
            const int64_t first = vp_most(start, from);
            /* The outline lies between the two sides, so a gap is all on one. */
            if (first < end) TYPED(fill_gap)
            (pass, piece + (first - from), first, vp_least(end, to), start, end,
             pass->is_signed && row->mask[start * row->step]);
            if (end > to) break;
            start = next_bit(row->sites, end, pass->length, UINT64_MAX);
            end = next_bit(row->sites, start, pass->length, 0);
        }
        REAL *out = (REAL *)row->out + (from - row->from) * row->step;
        if (row->step == 1)
            row->copy(out, piece, (size_t)(to - from) * sizeof *piece);
        else
            for (int64_t i = 0; i < to - from; i++) out[i * row->step] = piece[i];
    }
}

/* ---- Along y or z: each lane is a line, with its own range of candidates ---- */

VP_INLINE REALS TYPED(load)(const vp_distance_lines *strip, int64_t place)
{
    const REAL *in = (const void *)(strip->in + place * strip->in_pitch);
    REALS values;
    if (__builtin_expect(strip->count == WIDTH, 1)) {
        memcpy(&values, in, sizeof values);
        return values;
    }
    values = ALL(0);
    for (int i = 0; i < WIDTH; i++)
        if (i < strip->count) values[i] = in[i];
    return values;
}

/* The first candidate of any lane from `place` on, or else `end`. The lanes are tried together,
 * but where their ranges lie far apart, what is between them is skipped. */
VP_INLINE int64_t TYPED(next_candidate)(REALS first, REALS last, int64_t place, int64_t end)
{
    if (place >= end) return end;
    const REALS here = ALL(place);
    return (int64_t)TYPED(lowest)(CHOOSE(last, here, ALL(end), MOST(first, here)));
}

/* Narrows each range to the best candidates for `place`, or to none in a line without sites. */
VP_INLINE void TYPED(probe)(const vp_distance_pass *pass, const vp_distance_lines *strip,
                            int64_t place, REALS *first, REALS *last)
{
    const REAL weight = (REAL)pass->weight, tie = (REAL)pass->tie;
    /* The place is a candidate itself, and those much further off than its own cost cannot tie. */
    const REALS reach =
        TYPED(root)(TYPED(magnitude)(TYPED(load)(strip, place)) * (tie * tie / weight));
    const REALS from = MOST(*first, (REAL)place - reach), to = LEAST(*last, (REAL)place + reach);
    const int64_t end = 1 - (int64_t)TYPED(lowest)(-to);
    REALS best = ALL(INFINITY), low = ALL(pass->length), high = ALL(-1);
    for (int64_t j = 0; (j = TYPED(next_candidate)(from, to, j, end)) < end;) {
        REALS candidate = ALL(j);
        for (const int64_t stop = vp_least(end, j + 2L * BATCH); j < stop; j++, candidate += 1) {
            const REALS steps = candidate - (REAL)place;
            const REALS cost = TYPED(magnitude)(TYPED(load)(strip, j)) + steps * steps * weight;
            low = CHOOSE(cost * tie, best, candidate, low);
            high = CHOOSE(best * tie, cost, high, candidate);
            best = LEAST(best, cost);
        }
    }
    *first = MOST(*first, low);
    *last = LEAST(*last, CHOOSE(best, ALL(INFINITY), high, ALL(-1)));
}

/* Makes the block at `from`, of `count` places. */
static void TYPED(finish)(const vp_distance_pass *pass, const vp_distance_lines *strip,
                          int64_t from, int count, REALS first, REALS last)
{
    const REAL weight = (REAL)pass->weight, unit = (REAL)pass->unit;
    REALS own[BLOCK], best[BLOCK], worst = ALL(0);
    VP_UNROLL for (int i = 0; i < BLOCK; i++)
    {
        own[i] = TYPED(load)(strip, from + vp_least(i, count - 1));
        best[i] = TYPED(magnitude)(own[i]);
        worst = MOST(worst, best[i]);
    }
    /* Sites need no candidates. */
    const int64_t end = 1 - (int64_t)TYPED(lowest)(CHOOSE(ALL(0), worst, -last, ALL(1)));
    for (int64_t j = 0; (j = TYPED(next_candidate)(first, last, j, end)) < end;) {
        REAL terms[BATCH + BLOCK];
        for (int i = 0; i < BATCH + BLOCK; i++) {
            const REAL steps = (REAL)(from - j - BATCH) + (REAL)i;
            terms[i] = steps * steps * weight;
        }
        for (const REAL *term = terms + BATCH; term > terms && j < end; term--, j++) {
            /* Or gcc hands the terms on from register to register, which is slower than loading. */
            __asm__("" : "+r"(term));
            const REALS value = TYPED(magnitude)(TYPED(load)(strip, j));
            VP_UNROLL for (int i = 0; i < BLOCK; i++) best[i] = LEAST(best[i], value + term[i]);
        }
    }
    REALS made[BLOCK];
    VP_UNROLL for (int i = 0; i < BLOCK; i++) made[i] = best[i];
    char *out = strip->out + (from - strip->from) * strip->out_pitch;
    for (int i = 0; i < count; i++, out += strip->out_pitch) {
        if (unit > 0 && end > 0) made[i] = TYPED(root)(made[i]) * unit;
        made[i] = (REALS)((BITS)made[i] | ((BITS)own[i] & SIGNS));
        if (strip->count == WIDTH)
            memcpy(out, &made[i], sizeof *made);
        else
            memcpy(out, &made[i], (size_t)strip->count * sizeof(REAL));
    }
}

static void TYPED(divide)(const vp_distance_pass *pass, const vp_distance_lines *strip,
                          int64_t from, int64_t to, REALS first, REALS last)
{
    while (to - from > BLOCK) {
        const int64_t middle = from + vp_round_up((to - from) / 2, BLOCK);
        REALS low = first, high = last;
        TYPED(probe)(pass, strip, middle, &low, &high);
        TYPED(divide)(pass, strip, from, middle, first, high);
        from = middle;
        first = low;
    }
    TYPED(finish)(pass, strip, from, (int)(to - from), first, last);
}

static void TYPED(lines)(const vp_distance_pass *pass, const vp_distance_lines *lines)
{
    for (int64_t lane = 0; lane < lines->count; lane += WIDTH) {
        vp_distance_lines strip = *lines;
        strip.in += lane * (int64_t)sizeof(REAL);
        strip.out += lane * (int64_t)sizeof(REAL);
        strip.count = vp_least(WIDTH, lines->count - lane);
        TYPED(divide)(pass, &strip, strip.from, strip.to, ALL(0), ALL(pass->length - 1));
    }
}

#undef TYPED
#undef WIDTH
#undef ALL
#undef SIGNS
#undef REAL
#undef REALS
#undef BITS
#undef SUFFIX
#undef CHOOSE
#undef LEAST
#undef MOST
