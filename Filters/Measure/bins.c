/* A histogram's edges, and the sort keys at which its bins start. */
#include "Filters/Measure/census.h"

#include "Core/Cpu/rows.h"

void vp_bins_place(const vp_census_question *question, double least, double most, double *edges)
{
    double lower = question->lower, upper = question->upper, bins = (double)question->bins;
    /* fmin() and fmax() pass over the NaN of an empty range. */
    if (isinf(lower)) lower = fmin(least, upper);
    if (isinf(upper)) upper = fmax(most, lower);
    if (isinf(lower)) lower = 0, upper = 1;
    if (lower == upper) lower -= 0.5, upper += 0.5;
    /* Halved, a width that would overflow does not. */
    double factor = isinf(upper - lower) ? 2 : 1;
    double width = upper / factor - lower / factor, step = width / bins;
    for (size_t i = 0; i < question->bins; i++) {
        double offset = step == 0 ? (double)i / bins * width : (double)i * step;
        edges[i] = fmin(upper, (offset + lower / factor) * factor);
    }
    edges[question->bins] = upper;
}

static uint64_t nearest_key(vp_type type, double value)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } sample = {.u64 = 0}, key = {.u64 = 0};
    vp_rows_baseline.convert[type][VP_F64](&sample, &value, 1);
    vp_rows_baseline.to_key[type](&key, &sample, 1);
    const int bits = vp_key_bits(type);
    return bits == 8 ? key.u8 : bits == 16 ? key.u16 : bits == 32 ? key.u32 : key.u64;
}

/* The first key from `from` on whose value is at least `edge`, as the last number's must be. */
static uint64_t first_key_from(vp_type type, uint64_t from, double edge)
{
    uint64_t to = vp_key_last_number(type), likely = nearest_key(type, edge);
    for (int tries = 0; from < to; tries++) {
        /* Two tries are enough, unless several keys have one value. */
        uint64_t middle =
            tries < 2 && likely >= from && likely < to ? likely : from + (to - from) / 2;
        if (vp_key_value(type, middle) >= edge)
            to = middle, likely = middle - 1;
        else
            from = likely = middle + 1;
    }
    return from;
}

static uint32_t guess(const vp_tally_rule *rule, uint64_t key)
{
    double value = vp_key_value(rule->type, key), last = rule->start_count - 1;
    if (rule->type != VP_F32)
        return (uint32_t)vp_tally_guess_f64(value, rule->origin, rule->scale, last);
    return (uint32_t)vp_tally_guess_f32((float)value, (float)rule->origin, (float)rule->scale,
                                        (float)last);
}

/* A guess never falls as the key rises, so each counter's first and last key speak for all. */
static bool guesses_well(const vp_tally_rule *rule)
{
    bool representable = rule->type == VP_F32
                             ? isfinite((float)rule->origin) && isnormal((float)rule->scale)
                             : isnormal(rule->scale);
    if (vp_key_bits(rule->type) < 32 || !representable) return false;
    for (uint32_t c = 0; c < rule->start_count; c++) {
        bool is_last = c + 1 == rule->start_count;
        if (!is_last && rule->starts[c + 1] == rule->starts[c]) continue;
        if (guess(rule, rule->starts[c]) < c ||
            (!is_last && guess(rule, rule->starts[c + 1] - 1) > c + 1))
            return false;
    }
    return true;
}

void vp_bins_rule(size_t bins, const double *edges, uint64_t *starts, vp_tally_rule *rule)
{
    const vp_type type = rule->type;
    const uint64_t last = vp_key_last_number(type);
    uint32_t count = 1;
    starts[0] = 0;
    for (size_t i = 0; i <= bins; i++, count++) {
        /* The last bin includes its upper edge. */
        double edge = i < bins ? edges[i] : nextafter(edges[i], INFINITY);
        if (vp_key_value(type, last) < edge) break;
        starts[count] = first_key_from(type, starts[count - 1], edge);
    }
    if (last < vp_key_top(type)) starts[count++] = last + 1;

    rule->starts = starts;
    rule->start_count = count;
    rule->counters = (uint32_t)bins + 3;
    rule->origin = edges[0];
    rule->scale = (double)bins / (edges[bins] - edges[0]);

    rule->mode = guesses_well(rule) ? VP_TALLY_GUESS : VP_TALLY_SEARCH;
}
