/* A team: the devices of one list, and how they share out a region. Any thread. */
#ifndef VP_CORE_TEAM_H
#define VP_CORE_TEAM_H

#include "Core/context.h"

typedef struct vp_team {
    struct vp_team *next; /* in the context's list */
    int count;
    vp_device *devices[VP_MAX_DEVICES];
    double shares[VP_MAX_DEVICES]; /* they add up to 1; under the context's lock */
    /* Likewise: the shares that recent passes call for, and the seconds of work behind them. */
    double called_for[VP_MAX_DEVICES], evidence;
    char label[VP_MAX_DEVICES * 12]; /* as a device list */
} vp_team;

/* The team for an expanded list, whose devices are opened if need be. It lasts as long as the
 * context, and so does what it learns of their speeds. */
vp_status vp_context_team(vp_context *context, const vp_device_list *list, vp_team **team);
void vp_teams_free(vp_team *teams);

/* Gives each device a piece of `region`, along the slowest axis or, if asked, along y. A piece may
 * have no pixels. The cuts fall between a reduction's cells, and if they can, not across the axes
 * that `lines` marks. That may be NULL. */
void vp_team_divide(vp_team *team, const vp_region *region, bool along_y, const bool lines[4],
                    vp_region pieces[]);
/* The CPU's share, if the team has a GPU; otherwise 0. */
double vp_team_share_beside_gpu(const vp_team *team);
/* Whether all its devices are of one model, and so keep equal shares. */
bool vp_team_is_even(const vp_team *team);
/* Moves the shares towards the speeds at which the devices have just made their pieces. */
void vp_team_learn(vp_team *team, const vp_region pieces[], const double seconds[]);
/* Waits for every device, and reports a failure of any. */
vp_status vp_team_finish(const vp_team *team);

#endif
