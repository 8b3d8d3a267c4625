/* The series of tallies that makes a census. A percentile lies between two samples of known rank.
 * Each scan counts the next digit of the keys that begin as theirs do, until the keys are whole. */
#include "Filters/Measure/census.h"

#include "Core/checked.h"
#include "Core/error.h"

#include <stdlib.h>
#include <string.h>

/* In order. OCCURRENCES counts every key of a narrow type. */
enum { OCCURRENCES, RANGE, BINS, RANKS, DONE };
enum { DIGIT_BITS = 16, LEAST_DIGIT_BITS = 4, MOST_DIGIT_COUNTERS = 1 << 18 };

/* A sample that is sought: what is known of its key, and its rank among those that begin so. */
typedef struct vp_census_target {
    uint64_t key, rank;
} target;

static bool has_stage(const vp_census_question *question, int stage)
{
    switch (stage) {
    case OCCURRENCES:
        return vp_key_bits(question->type) <= DIGIT_BITS &&
               (question->bins > 0 || question->percent_count > 0);
    case RANGE:
        return question->needs_range ||
               (question->bins > 0 && (isinf(question->lower) || isinf(question->upper)));
    case BINS: return question->bins > 0;
    case RANKS: return question->percent_count > 0;
    default: return true;
    }
}

int vp_census_scans(const vp_census_question *question)
{
    if (has_stage(question, OCCURRENCES)) return 1;
    return has_stage(question, RANGE) + has_stage(question, BINS) +
           has_stage(question, RANKS) * vp_key_bits(question->type) / DIGIT_BITS;
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void plan_digits(vp_census *census, vp_tally_rule *rule)
{
    size_t targets = 2 * census->question.percent_count;
    uint64_t *starts = census->starts;
    for (size_t i = 0; i < targets; i++) starts[i] = census->targets[i].key;
    qsort(starts, targets, sizeof *starts, compare_keys);
    for (size_t i = 1; i < targets; i++)
        if (starts[i] != starts[rule->start_count - 1]) starts[rule->start_count++] = starts[i];
    /* A replay costs little, and many counters cost more. */
    int bits = has_stage(&census->question, OCCURRENCES) ? DIGIT_BITS / 2 : DIGIT_BITS;
    while (bits > LEAST_DIGIT_BITS && (size_t)rule->start_count << bits > MOST_DIGIT_COUNTERS)
        bits--;
    /* No wider than the scans that remain need them. */
    rule->bits = (int)vp_divide_up(census->open_bits, vp_divide_up(census->open_bits, bits));
    rule->shift = census->open_bits - rule->bits;
    rule->counters = rule->start_count << rule->bits;
}

static vp_tally_rule plan_tally(vp_census *census)
{
    const vp_census_question *question = &census->question;
    const vp_type type = question->type;
    vp_tally_rule rule = {VP_TALLY_DIGITS,  type,           question->mask,  0,
                          vp_key_top(type), census->starts, .start_count = 1};
    census->starts[0] = 0;
    if (census->stage == RANGE || census->stage == RANKS) rule.most = vp_key_last_number(type);
    if (rule.most < vp_key_top(type) && (census->stage == RANGE || question->ranks_finite))
        rule.least++, rule.most--;
    switch (census->stage) {
    case OCCURRENCES:
        rule.bits = vp_key_bits(type);
        rule.counters = 1U << rule.bits;
        break;
    case RANGE: rule.mode = VP_TALLY_RANGE; break;
    case BINS:
        vp_bins_place(question, census->least, census->most, census->edges);
        vp_bins_rule(question->bins, census->edges, census->starts, &rule);
        break;
    default: plan_digits(census, &rule);
    }
    return rule;
}

/* NumPy's arithmetic, but an infinity on one side wins, and nothing overflows. */
static double interpolate(double a, double b, double share)
{
    if (share == 0 || a == b) return a;
    double gap = b - a;
    if (!isfinite(gap)) return a * (1 - share) + b * share;
    return share < 0.5 ? a + gap * share : b - gap * (1 - share);
}

/* Until the keys are known, `percentiles` holds how far each lies from one to the other. */
static void set_ranks(vp_census *census, uint64_t total)
{
    for (size_t i = 0; i < census->question.percent_count; i++) {
        double place = (double)(total - 1) * (census->question.percents[i] / 100);
        uint64_t rank = (uint64_t)vp_least((int64_t)place, (int64_t)total - 1);
        census->targets[2 * i].rank = rank;
        census->targets[2 * i + 1].rank = rank + (rank + 1 < total && place > (double)rank);
        census->percentiles[i] = place - floor(place);
    }
}

/* `before` has, for each counter, the sum of those before it. */
static void add_digit(const vp_tally_rule *rule, const uint64_t *before, target *sought)
{
    const uint64_t *start =
        bsearch(&sought->key, rule->starts, rule->start_count, sizeof *start, compare_keys);
    before += (size_t)(start - rule->starts) << rule->bits;
    uint64_t rank = before[0] + sought->rank, digit = 0;
    for (int bit = rule->bits; bit-- > 0;)
        if (before[digit | 1U << bit] <= rank) digit |= 1U << bit;
    *sought = (target){sought->key | digit << rule->shift, rank - before[digit]};
}

/* Returns whether the percentiles are now known. */
static bool take_digits(vp_census *census)
{
    const vp_tally_rule *rule = &census->tally.rule;
    const size_t count = census->question.percent_count;
    uint64_t *counts = census->tally.counts, total = 0;
    for (uint32_t i = 0; i < rule->counters; i++) {
        uint64_t own = counts[i];
        counts[i] = total;
        total += own;
    }
    if (total == 0) {
        for (size_t i = 0; i < count; i++) census->percentiles[i] = NAN;
        return true;
    }
    if (census->open_bits == vp_key_bits(rule->type)) set_ranks(census, total);
    for (size_t i = 0; i < 2 * count; i++) add_digit(rule, counts, &census->targets[i]);
    census->open_bits = rule->shift;
    for (size_t i = 0; i < count && census->open_bits == 0; i++)
        census->percentiles[i] = interpolate(
            vp_key_value(rule->type, census->targets[2 * i].key),
            vp_key_value(rule->type, census->targets[2 * i + 1].key), census->percentiles[i]);
    return census->open_bits == 0;
}

static void take_tally(vp_census *census)
{
    vp_tally *tally = &census->tally;
    vp_tally_end(tally);
    if (census->stage == RANKS && !take_digits(census)) return;
    if (census->stage == RANGE && tally->lowest <= tally->highest) {
        census->least = vp_key_value(tally->rule.type, tally->lowest);
        census->most = vp_key_value(tally->rule.type, tally->highest);
    }
    if (census->stage == BINS)
        memcpy(census->counts, tally->counts, tally->rule.counters * sizeof *tally->counts);
    for (size_t key = tally->from; census->stage == OCCURRENCES && key < tally->to; key++)
        if (tally->counts[key] > 0)
            census->occurrences[census->occurrence_count++] =
                (vp_occurrence){key, tally->counts[key]};
    census->stage++;
}

static vp_status start(vp_census *census)
{
    vp_census_free(census);
    const vp_census_question *question = &census->question;
    size_t bins = question->bins, targets = 2 * question->percent_count;
    bool narrow = has_stage(question, OCCURRENCES);
    census->least = census->most = NAN;
    census->open_bits = vp_key_bits(question->type);
    census->edges = calloc(bins + 1, sizeof *census->edges);
    census->counts = calloc(bins + 3, sizeof *census->counts);
    census->percentiles = calloc(question->percent_count + 1, sizeof *census->percentiles);
    census->occurrences =
        malloc((narrow ? vp_key_top(question->type) + 1 : 1) * sizeof *census->occurrences);
    census->starts = calloc(bins + 3 + targets, sizeof *census->starts);
    census->targets = calloc(targets + 1, sizeof *census->targets);
    return census->edges && census->counts && census->percentiles && census->occurrences &&
                   census->starts && census->targets
               ? VP_OK
               : vp_fail_memory();
}

vp_status vp_census_next(const vp_filter *filter, vp_census *census, int pass,
                         vp_pass_kind afterwards, vp_pass_kind *kind)
{
    vp_status status = pass == 0 ? start(census) : vp_tally_merge(&census->tally, filter);
    if (pass > 0 && status == VP_OK) take_tally(census);
    while (status == VP_OK) {
        while (!has_stage(&census->question, census->stage)) census->stage++;
        *kind = census->stage == DONE ? afterwards : VP_PASS_MEASURE;
        if (census->stage == DONE) break;
        vp_tally_rule rule = plan_tally(census);
        status = vp_tally_start(&census->tally, &rule);
        if (status != VP_OK || census->stage == OCCURRENCES ||
            !has_stage(&census->question, OCCURRENCES))
            break;
        vp_tally_replay(&census->tally, census->occurrences, census->occurrence_count);
        take_tally(census);
    }
    return status;
}

vp_status vp_census_scan(vp_job *job, vp_census *census, const vp_region *region)
{
    return vp_tally_scan(job, &census->tally, region);
}

void vp_census_free(vp_census *census)
{
    vp_tally_free(&census->tally);
    free(census->edges);
    free(census->counts);
    free(census->percentiles);
    free(census->occurrences);
    free(census->starts);
    free(census->targets);
    *census = (vp_census){census->question};
}
