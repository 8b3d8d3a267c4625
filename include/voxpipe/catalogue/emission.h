/* Emission tomography. Include voxpipe.h, not this. */
#ifndef VOXPIPE_CATALOGUE_EMISSION_H
#define VOXPIPE_CATALOGUE_EMISSION_H

/* `events` and `path` name list-mode files; Documentation/pet.md has their format. */
VP_API vp_filter *vp_osem(vp_pipeline *pipeline, const char *events);
VP_API vp_filter *vp_simulate_events(vp_filter *activity, const char *path, int64_t decays);

#endif
