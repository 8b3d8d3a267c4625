/* Takes numbered tiles through three stages that run side by side. */
#include "Core/relay.h"

#include "Core/error.h"
#include "Core/threads.h"

#include <stdio.h>

typedef struct race {
    const vp_relay *relay;
    pthread_mutex_t lock; /* guards the rest */
    vp_signal moved;
    size_t done[3];
    vp_status status;
    char message[VP_MESSAGE_BYTES];
} race;

static bool can_start(const race *all, vp_stage stage, size_t tile)
{
    const size_t *done = all->done;
    if (stage == VP_STAGE_AHEAD)
        return done[VP_STAGE_COMPUTE] + 1 >= tile && done[VP_STAGE_BEHIND] + 2 >= tile;
    if (stage == VP_STAGE_COMPUTE)
        return done[VP_STAGE_AHEAD] > tile && done[VP_STAGE_BEHIND] + 1 >= tile;
    return done[VP_STAGE_COMPUTE] > tile;
}

/* False once any stage has failed. */
static bool take_turn(race *all, vp_stage stage, size_t tile)
{
    vp_lock(&all->lock);
    while (all->status == VP_OK && !can_start(all, stage, tile))
        vp_signal_wait(&all->moved, &all->lock);
    bool goes_on = all->status == VP_OK;
    pthread_mutex_unlock(&all->lock);
    if (!goes_on) return false;

    vp_status status = all->relay->stages[stage](all->relay->user, tile);
    vp_lock(&all->lock);
    if (status != VP_OK && all->status == VP_OK) {
        all->status = status;
        snprintf(all->message, sizeof all->message, "%s", vp_last_error());
    }
    all->done[stage]++;
    vp_signal_send(&all->moved, VP_MAX_THREADS);
    pthread_mutex_unlock(&all->lock);
    return status == VP_OK;
}

typedef struct runner {
    race *all;
    vp_stage stage;
    bool started;
    pthread_t thread;
} runner;

static void *run_apart(void *argument)
{
    const runner *own = argument;
    size_t tile = 0;
    while (tile < own->all->relay->tiles && take_turn(own->all, own->stage, tile)) tile++;
    return NULL;
}

vp_status vp_relay_run(const vp_relay *relay)
{
    race all = {relay, PTHREAD_MUTEX_INITIALIZER, VP_SIGNAL_INITIALIZER};
    all.moved.eager = relay->eager;
    runner runners[] = {{&all, VP_STAGE_AHEAD}, {&all, VP_STAGE_COMPUTE}, {&all, VP_STAGE_BEHIND}};
    for (int i = 0; i < 3; i += 2)
        runners[i].started = relay->apart[runners[i].stage] &&
                             vp_thread_start(&runners[i].thread, run_apart, &runners[i]);
    bool goes_on = true;
    for (size_t tile = 0; tile < relay->tiles && goes_on; tile++)
        for (int i = 0; i < 3 && goes_on; i++)
            goes_on = runners[i].started || take_turn(&all, runners[i].stage, tile);
    for (int i = 0; i < 3; i++)
        if (runners[i].started) pthread_join(runners[i].thread, NULL);
    pthread_cond_destroy(&all.moved.condition);
    pthread_mutex_destroy(&all.lock);
    return all.status == VP_OK ? VP_OK : vp_fail(all.status, "%s", all.message);
}
