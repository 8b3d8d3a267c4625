/* Finds the connected sets of a whole image of words on an OpenCL device, for floods and for
 * labels. unite.cl describes the tables. */
#ifndef VP_FILTERS_FLOOD_DEVICE_RUNS_H
#define VP_FILTERS_FLOOD_DEVICE_RUNS_H

#include <voxpipe/opencl.h>

/* The tables are the job's scratch memory. */
typedef struct vp_device_runs {
    vp_job *job;
    const char *text; /* of a program that has unite.cl */
    uint32_t shape[4];
    size_t groups;
    uint32_t count; /* of runs */
    vp_scratch *words, *sums, *parents;
    vp_status status; /* after a failure, the calls below do nothing */
} vp_device_runs;

#define VP_BIND_SHAPE(runs) VP_BIND_DATA("shape", (runs)->shape, sizeof(runs)->shape)
#define VP_BIND_RUNS(runs)                                                                         \
    VP_BIND_SCRATCH("words", (runs)->words), VP_BIND_SCRATCH("parents", (runs)->parents),          \
        VP_BIND_SHAPE(runs)

/* Whether one OpenCL device has all the words that are the part's input, and they are few enough
 * for any runs to be numbered in 31 bits. If not, the host unites them (runs.h). */
bool vp_unites_on_device(const vp_filter *part);

/* Makes a set of each run of the job's input. It waits for the device, to learn their number. */
vp_device_runs vp_device_runs_plant(vp_job *job, const vp_info *words, const char *text);
void vp_device_runs_unite(vp_device_runs *runs, bool full, bool per_slice);

/* Runs a kernel of the text; `launch` need not have its size or source. */
void vp_device_runs_run(vp_device_runs *runs, vp_opencl_launch launch);
/* The same, with a work-item for each word. */
void vp_device_runs_launch(vp_device_runs *runs, const char *kernel, const vp_argument *arguments);

/* Room for `count` of uint32_t. */
vp_scratch *vp_device_runs_table(vp_device_runs *runs, size_t count);
/* Runs the kernel `add_up` on the sums. */
void vp_device_runs_add_up(vp_device_runs *runs);
/* Waits for the two numbers that follow the sums. */
void vp_device_runs_totals(vp_device_runs *runs, uint32_t totals[2]);

#endif
