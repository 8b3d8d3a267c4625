/* A census: the scans that find the range, the histogram and the percentiles of a filter's first
 * input, all exactly. For types of up to 16 bits, one scan answers everything. */
#ifndef VP_FILTERS_MEASURE_CENSUS_H
#define VP_FILTERS_MEASURE_CENSUS_H

#include "Filters/Measure/tally.h"

enum { VP_MOST_BINS = 1 << 20 };

typedef struct vp_census_question {
    vp_type type;
    int mask; /* the number of an input whose zeros are left out, or 0 */
    bool needs_range;
    size_t bins;
    double lower, upper;    /* the ends of the bins; where infinite, the range's */
    const double *percents; /* the caller keeps them until the census is freed */
    size_t percent_count;
    bool ranks_finite; /* the percentiles leave out infinities, as well as NaNs */
} vp_census_question;

typedef struct vp_census {
    vp_census_question question;
    /* The answers, until it is freed. */
    double least, most;  /* of the finite samples; NaN if there are none */
    double *edges;       /* one more than the bins */
    uint64_t *counts;    /* what is below the bins, each bin, what is above them, and the NaNs */
    double *percentiles; /* NaN if there are no samples */

    /* Private to census.c. */
    int stage;
    vp_tally tally;
    vp_occurrence *occurrences;
    size_t occurrence_count;
    uint64_t *starts;
    struct vp_census_target *targets;
    int open_bits; /* of the targets' keys */
} vp_census;

/* About how many scans it takes, for the outline. */
int vp_census_scans(const vp_census_question *question);
/* For `next_pass`, on a census that has its question. It sets *kind to VP_PASS_MEASURE, or to
 * `afterwards` once the answers are there. */
vp_status vp_census_next(const vp_filter *filter, vp_census *census, int pass,
                         vp_pass_kind afterwards, vp_pass_kind *kind);
/* For `generate`. */
vp_status vp_census_scan(vp_job *job, vp_census *census, const vp_region *region);
/* Keeps only the question. */
void vp_census_free(vp_census *census);

/* bins.c: NumPy's edges for the range, and the rule that counts between them. The rule's starts go
 * into `starts`, which has room for bins + 3. */
void vp_bins_place(const vp_census_question *question, double least, double most, double *edges);
void vp_bins_rule(size_t bins, const double *edges, uint64_t *starts, vp_tally_rule *rule);

#endif
