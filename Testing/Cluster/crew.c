/* Ranks as threads, and the exchange between them. */
#include "crew.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <voxpipe/ranks.h>

typedef struct offer {
    const void *data;
    size_t bytes; /* 0 once it has been taken */
    int to;
} offer;

typedef struct crew {
    member *members;
    int count, runs;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    offer offers[MOST_RANKS];
} crew;

typedef struct seat {
    crew *all;
    int rank;
    pthread_t thread;
} seat;

static bool exchange(void *user, int to, const void *sent, size_t sent_bytes, int from,
                     void *received, size_t received_bytes)
{
    const seat *own = user;
    crew *all = own->all;
    bool fits = sent_bytes <= 1 << 20;
    pthread_mutex_lock(&all->lock);
    all->offers[own->rank] = (offer){sent, sent_bytes, to};
    pthread_cond_broadcast(&all->changed);
    if (received_bytes > 0) {
        offer *theirs = &all->offers[from];
        while (theirs->bytes == 0 || theirs->to != own->rank)
            pthread_cond_wait(&all->changed, &all->lock);
        fits &= theirs->bytes == received_bytes;
        if (fits) memcpy(received, theirs->data, received_bytes);
        all->members[own->rank].received_bytes += received_bytes;
        theirs->bytes = 0;
        pthread_cond_broadcast(&all->changed);
    }
    while (all->offers[own->rank].bytes > 0) pthread_cond_wait(&all->changed, &all->lock);
    pthread_mutex_unlock(&all->lock);
    return fits;
}

static void alert(void *user)
{
    const seat *own = user;
    own->all->members[own->rank].alerts++;
}

static void cancel(void *user, const vp_filter *running, double fraction)
{
    (void)running, (void)fraction;
    vp_pipeline_cancel(user);
}

static void print_measurements(vp_filter *filter, FILE *out)
{
    const char *name, *column;
    for (size_t i = 0; (name = vp_result_name(filter, i)); i++)
        fprintf(out, "%s=%a ", name, vp_result_number(filter, name));
    for (size_t i = 0; (name = vp_result_table_name(filter, i)); i++) {
        const vp_data_table *table = vp_result_table(filter, name);
        for (size_t k = 0; (column = vp_data_table_column(table, k)); k++) {
            const uint64_t *bits =
                vp_data_table_values(table, column, vp_data_table_type(table, column));
            for (size_t row = 0; row < vp_data_table_rows(table); row++)
                fprintf(out, "%" PRIx64 " ", bits[row]);
        }
    }
}

static void *work(void *user)
{
    seat *own = user;
    const crew *all = own->all;
    const member *first = all->members;
    member *self = &all->members[own->rank];
    const char *devices = self->devices ? self->devices : first->devices;
    vp_context *context = vp_context_new();
    vp_context_set(context, "threads", own->rank == 1 ? "2" : "1");
    vp_context_set(context, "devices", devices ? devices : "cpu");
    vp_context_set(context, "memory", self->memory ? self->memory : first->memory);
    vp_pipeline *pipeline = vp_pipeline_new(context);
    if (all->count > 0)
        vp_pipeline_set_ranks(
            pipeline, &(vp_ranks){sizeof(vp_ranks), own->rank, all->count, exchange, alert, own});
    if (self->cancels) vp_pipeline_on_progress(pipeline, cancel, pipeline);
    vp_parse(pipeline, self->steps ? self->steps : first->steps);
    for (int run = 0; run < all->runs; run++) self->status = vp_pipeline_run(pipeline);

    FILE *out = fmemopen(self->said, sizeof self->said, "w");
    if (self->status != VP_OK) fputs(vp_pipeline_error(pipeline), out);
    vp_filter *filter;
    for (size_t i = 0; self->status == VP_OK && (filter = vp_pipeline_filter(pipeline, i)); i++)
        print_measurements(filter, out);
    fclose(out);
    self->peak_bytes = vp_context_counter(context, "peak_host_bytes");
    self->executions = vp_filter_counter(vp_pipeline_filter(pipeline, 0), "executions");
    self->tiles = vp_filter_counter(vp_pipeline_filter(pipeline, 0), "tiles");
    vp_pipeline_free(pipeline);
    vp_context_free(context);
    return NULL;
}

void crew_run(member *members, int count, int runs)
{
    crew all = {members, count, runs, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    seat seats[MOST_RANKS] = {{&all}};
    for (int rank = 1; rank < count; rank++) {
        seats[rank] = (seat){&all, rank};
        ck_assert_int_eq(pthread_create(&seats[rank].thread, NULL, work, &seats[rank]), 0);
    }
    work(seats);
    for (int rank = 1; rank < count; rank++) pthread_join(seats[rank].thread, NULL);
}
