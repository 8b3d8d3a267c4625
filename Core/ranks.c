/* What ranks do together: they combine numbers, and agree on whether the update has failed. */
#include "Core/ranks.h"

#include "Core/checked.h"
#include "Core/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS_AT_ONCE = 2048 };

vp_status vp_pipeline_set_ranks(vp_pipeline *pipeline, const vp_ranks *ranks)
{
    if (!pipeline) return vp_fail_null();
    vp_status status = VP_OK;
    if (!ranks || ranks->struct_size != sizeof *ranks || !ranks->exchange)
        status = vp_fail(VP_ERR_ARGUMENT, "the vp_ranks needs its struct_size and its exchange");
    else if (ranks->rank < 0 || ranks->rank >= ranks->count)
        status =
            vp_fail(VP_ERR_ARGUMENT, "there is no rank %d among %d", ranks->rank, ranks->count);
    else if (pipeline->count > 0 || pipeline->company)
        status = vp_fail(VP_ERR_ARGUMENT, "a pipeline takes its ranks once, before any step");
    else if ((pipeline->company = calloc(1, sizeof *pipeline->company)))
        pipeline->company->ranks = *ranks;
    else
        status = vp_fail_memory();
    /* Otherwise a caller who checks only the update would do all the work on each rank. */
    if (status != VP_OK) vp_pipeline_lack_step(pipeline, status);
    return vp_pipeline_note(pipeline, status);
}

static vp_status give_verdict(vp_company *company, vp_status status)
{
    snprintf(company->reason, sizeof company->reason, "%s", vp_last_error());
    return company->verdict = status;
}

vp_status vp_ranks_exchange(const vp_pipeline *pipeline, int to, const void *sent,
                            size_t sent_bytes, int from, void *received, size_t received_bytes)
{
    const vp_ranks *ranks = &pipeline->company->ranks;
    for (size_t at = 0; at < sent_bytes || at < received_bytes; at += VP_MOST_MESSAGE_BYTES) {
        const int64_t out = vp_least((int64_t)sent_bytes - (int64_t)at, VP_MOST_MESSAGE_BYTES),
                      in = vp_least((int64_t)received_bytes - (int64_t)at, VP_MOST_MESSAGE_BYTES);
        if (ranks->exchange(ranks->user, to, out > 0 ? (const char *)sent + at : NULL,
                            (size_t)vp_most(out, 0), from, in > 0 ? (char *)received + at : NULL,
                            (size_t)vp_most(in, 0)))
            continue;
        return give_verdict(
            pipeline->company,
            vp_pipeline_cancelled(pipeline)
                ? vp_fail_cancelled()
                : vp_fail(VP_ERR_IO, "rank %d has lost touch with the others", ranks->rank));
    }
    return VP_OK;
}

/* Up a binomial tree to rank 0, and down again. */
static vp_status combine_some(const vp_pipeline *pipeline, uint64_t *own, size_t count, bool adds)
{
    const int rank = pipeline->company->ranks.rank, ranks = pipeline->company->ranks.count;
    const size_t bytes = count * sizeof *own;
    uint64_t theirs[WORDS_AT_ONCE];
    vp_status status = VP_OK;
    int gap = 1;
    for (; gap < ranks && !(rank & gap); gap *= 2) {
        if (rank + gap >= ranks) continue;
        memset(theirs, 0, bytes);
        status = vp_ranks_exchange(pipeline, 0, NULL, 0, rank + gap, theirs, bytes);
        if (status != VP_OK) return status;
        for (size_t i = 0; i < count; i++)
            own[i] = adds ? own[i] + theirs[i] : own[i] > theirs[i] ? own[i] : theirs[i];
    }
    if (rank > 0) status = vp_ranks_exchange(pipeline, rank - gap, own, bytes, 0, NULL, 0);
    if (rank > 0 && status == VP_OK)
        status = vp_ranks_exchange(pipeline, 0, NULL, 0, rank - gap, own, bytes);
    while ((gap /= 2) > 0 && status == VP_OK)
        if (rank + gap < ranks)
            status = vp_ranks_exchange(pipeline, rank + gap, own, bytes, 0, NULL, 0);
    return status;
}

static vp_status combine(const vp_pipeline *pipeline, void *words, size_t count, bool adds)
{
    vp_status status = VP_OK;
    for (size_t at = 0; at < count && status == VP_OK; at += WORDS_AT_ONCE) {
        uint64_t own[WORDS_AT_ONCE];
        const size_t some = (size_t)vp_least((int64_t)(count - at), WORDS_AT_ONCE);
        char *place = (char *)words + at * sizeof *own;
        memcpy(own, place, some * sizeof *own);
        status = combine_some(pipeline, own, some, adds);
        memcpy(place, own, some * sizeof *own);
    }
    return status;
}

/* A cancellation may be the echo of another's failure, and memory is worth another try. */
static uint64_t gravity_of(vp_status status)
{
    return status == VP_OK ? 0 : status == VP_ERR_CANCELLED ? 1 : status == VP_ERR_MEMORY ? 2 : 3;
}

/* Hands one rank's failure to all. It names that rank, unless all have fared as badly. */
static vp_status take_failure(const vp_pipeline *pipeline, vp_status own, int culprit, bool names)
{
    struct {
        uint64_t status;
        char reason[VP_MESSAGE_BYTES];
    } failure = {0};
    if (pipeline->company->ranks.rank == culprit) {
        failure.status = (uint64_t)own;
        snprintf(failure.reason, sizeof failure.reason, "%s", vp_last_error());
    }
    vp_status status = combine(pipeline, &failure, sizeof failure / sizeof(uint64_t), false);
    if (status != VP_OK) return status;
    status = (vp_status)failure.status;
    return give_verdict(pipeline->company,
                        names && status != VP_ERR_CANCELLED
                            ? vp_fail(status, "rank %d: %s", culprit, failure.reason)
                            : vp_fail(status, "%s", failure.reason));
}

vp_status vp_ranks_agree(const vp_pipeline *pipeline, vp_status status)
{
    vp_company *company = pipeline->company;
    if (!company) return status;
    vp_plan *plan = pipeline->plan;
    const vp_ranks *ranks = &company->ranks;
    if (company->verdict != VP_OK) {
        plan->hopeless |= company->verdict != VP_ERR_MEMORY;
        return vp_fail(company->verdict, "%s", company->reason);
    }
    const bool is_hopeless = plan->hopeless || !plan->automatic;
    if (ranks->alert && status != VP_OK && (status != VP_ERR_MEMORY || is_hopeless))
        ranks->alert(ranks->user);

    /* The greatest of a complement is the complement of the least. */
    enum { WORST, BEST, PRINT, LEAST_PRINT, HOPELESS, AT_SMALLEST, WORDS };
    uint64_t all[WORDS] = {[WORST] = gravity_of(status) << 32 | (uint32_t)~ranks->rank,
                           [BEST] = ~gravity_of(status),
                           [PRINT] = company->fingerprint,
                           [LEAST_PRINT] = ~company->fingerprint,
                           [HOPELESS] = is_hopeless,
                           [AT_SMALLEST] = plan->at_smallest};
    vp_status agreed = combine(pipeline, all, WORDS, false);
    const uint64_t worst = all[WORST] >> 32;
    if (agreed == VP_OK && worst > 0)
        agreed = take_failure(pipeline, status, (int)~(uint32_t)all[WORST], ~all[BEST] < worst);
    if (agreed == VP_OK && all[PRINT] != ~all[LEAST_PRINT])
        agreed = give_verdict(company, vp_fail(VP_ERR_ARGUMENT,
                                               "the ranks' steps, settings or images differ, but "
                                               "together they must run one pipeline"));
    if (agreed == VP_OK) return VP_OK;
    /* All try again, or none does. */
    plan->hopeless = all[HOPELESS] || agreed != VP_ERR_MEMORY;
    plan->at_smallest = all[AT_SMALLEST];
    return agreed;
}

vp_status vp_ranks_add(const vp_pipeline *pipeline, void *words, size_t count)
{
    vp_status status = vp_ranks_agree(pipeline, VP_OK);
    return status == VP_OK ? combine(pipeline, words, count, true) : status;
}

vp_status vp_ranks_most(const vp_pipeline *pipeline, void *words, size_t count)
{
    vp_status status = vp_ranks_agree(pipeline, VP_OK);
    return status == VP_OK ? combine(pipeline, words, count, false) : status;
}
