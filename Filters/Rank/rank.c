/* The median and other percentiles over a box, and the choice of a method for them. */
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/job.h"
#include "Filters/window.h"
#include "keys.h"
#include "median.kernels.h"
#include "ranking.h"
#include "selection.h"

#include <stdlib.h>
#include <voxpipe/opencl.h>

/* On the CPU a sorted tile takes about as long for a sample as this many vector operations of a
 * network. `auto` counts the operations of a vector's lanes. */
enum { SORTED_VECTORS = 64, SORTED_COST = 1800 };
enum { COUNTED_VECTORS = 40 }; /* the same for sliding histograms, if the window is flat */
/* On a device each network is a program to compile, which a small image does not repay. */
enum { DEVICE_WINDOW = 81, DEVICE_PIXELS = 1 << 16 };

/* Beyond these, the histograms of a tile's columns take too much memory, or too long to start. */
enum { COUNTED_COMPONENTS = 4, COUNTED_RADIUS = 127, COUNTED_LEAST_WIDTH = 32 };

/* A network's instructions hold offsets of 32 bits. */
enum { MOST_COMPONENTS = 1 << 16 };

typedef struct state {
    vp_selection selection, host_selection;
    vp_info host_info;              /* turned if `host_selection` is */
    const vp_engine_kernel *kernel; /* for the stencil engine */
    vp_network on_host, on_device;
    double network_bytes; /* what the operations of `on_host` make for a sample */
    char *text;           /* NULL unless a device uses its network */
} state;

/* Shares a number of results among the axes along which windows overlap. */
static vp_status make_network(const vp_selection *selection, const vp_info *info, int results,
                              vp_network *network)
{
    const int *radius = selection->radius;
    int tile[3] = {1, 1, 1};
    for (int turn = 0; turn < 8; turn++) {
        int axis = 1 + turn % 2;
        if (radius[axis] && 2 * tile[1] * tile[2] <= results &&
            tile[axis] < vp_least(8, info->size[axis]))
            tile[axis] *= 2;
    }
    return vp_network_make(radius, selection->rank, tile, network);
}

static vp_status choose_methods(state *own, vp_outline *outline)
{
    const vp_info *info = outline->info;
    const int *radius = outline->radius;
    double window = vp_window_pixels(radius), bytes = (double)vp_type_size(info->type);
    own->network_bytes = INFINITY;
    if (window == 1) return VP_OK;
    outline->cost = SORTED_COST + window / (2.0 * fmax(radius[1], radius[2]) + 1);
    if (window > VP_NETWORK_WINDOW || info->components > MOST_COMPONENTS) return VP_OK;
    bool is_median = own->selection.rank == (int)window / 2;
    if (is_median && radius[0] == 1 && radius[1] == 1 && radius[2] <= 1)
        own->kernel = radius[2] ? &vp_kernel_median_27 : &vp_kernel_median_9;
    if (own->kernel) outline->cost = radius[2] ? 250 : 40;
    if (own->kernel && radius[2]) return VP_OK;

    vp_status status =
        make_network(&own->host_selection, &own->host_info, VP_NETWORK_RESULTS, &own->on_host);
    if (status != VP_OK) return status;
    /* Rows are worked on in whole strips. */
    double strips = (double)own->host_info.size[0] * info->components * bytes / VP_STRIP_BYTES;
    own->network_bytes = own->on_host.cost * bytes * ceil(strips) / strips;
    if (own->kernel) return VP_OK;
    outline->cost = fmin(outline->cost, own->network_bytes / 2);

    double pixels = (double)info->size[0] * (double)info->size[1] * (double)info->size[2];
    if (window > DEVICE_WINDOW || pixels * (double)info->size[3] < DEVICE_PIXELS) return VP_OK;
    status = make_network(&own->selection, info, 4, &own->on_device);
    if (status != VP_OK) return status;
    own->text = vp_network_text(&own->selection, &own->on_device);
    return own->text ? VP_OK : vp_fail_memory();
}

static vp_status inform_percentile(vp_filter *filter, vp_outline *outline, double percentile)
{
    vp_status status = vp_window_from_radius(filter, outline);
    if (status == VP_OK) status = vp_window_check(outline->radius);
    if (status != VP_OK) return status;
    state *own = vp_filter_state(filter);
    const int *radius = outline->radius;
    double window = vp_window_pixels(radius);
    own->selection =
        (vp_selection){{radius[0], radius[1], radius[2]},
                       (int)fmin(window * percentile / 100, window - 1),
                       (vp_border)vp_get_number(filter, "border"),
                       vp_key_of(outline->info->type, vp_get_number(filter, "border_value"))};
    own->host_selection = own->selection;
    own->host_info = *outline->info;
    own->host_selection.is_turned = vp_keys_should_turn(outline->info);
    for (int axis = 0; axis < 2 && own->host_selection.is_turned; axis++) {
        own->host_selection.radius[axis] = radius[1 - axis];
        own->host_info.size[axis] = outline->info->size[1 - axis];
    }
    return choose_methods(own, outline);
}

static vp_status inform_median(vp_filter *filter, vp_outline *outline)
{
    return inform_percentile(filter, outline, 50);
}

static vp_status inform_rank(vp_filter *filter, vp_outline *outline)
{
    double percentile = vp_get_number(filter, "percentile");
    return inform_percentile(filter, outline, percentile < 0 ? percentile + 100 : percentile);
}

static bool can_count(const vp_selection *selection, const vp_info *info)
{
    return vp_type_size(info->type) == 1 && info->components <= COUNTED_COMPONENTS &&
           info->size[0] >= COUNTED_LEAST_WIDTH && selection->radius[0] <= COUNTED_RADIUS &&
           vp_window_pixels(selection->radius) <= UINT16_MAX;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const state *own = vp_filter_state(filter);
    const bool on_device = vp_job_is_opencl(job);
    const vp_selection *selection = on_device ? &own->selection : &own->host_selection;
    if (vp_window_pixels(selection->radius) == 1) return vp_run_point(job, NULL);
    bool counts = can_count(selection, &own->host_info);
    int rival = counts && selection->radius[2] == 0 ? COUNTED_VECTORS : SORTED_VECTORS;
    bool network_pays = own->network_bytes <= rival * vp_job_vector_bytes(job);
    /* Only the engine can convert the result, or pass it on, without storing it first. */
    bool is_stored = !vp_job_fused(job) && filter->own_type == filter->info.type;
    if (own->kernel && (on_device || !network_pays || !is_stored))
        return vp_run_stencil(
            job, &(vp_launch){.struct_size = sizeof(vp_launch), .kernel = own->kernel});
    if (on_device)
        return own->text ? vp_network_on_device(job, selection, &own->on_device, own->text)
                         : vp_sorted_on_device(job, selection);
    if (network_pays) return vp_network_on_host(job, selection, &own->on_host);
    return (counts ? vp_counting_on_host : vp_sorted_on_host)(job, selection);
}

static void clear(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    free(own->on_host.comparisons);
    free(own->on_device.comparisons);
    free(own->text);
}

#define ON_VALUES                                                                                  \
    "The result is always one of the window's values. NaN counts as greater than any number."

static const vp_parameter median_parameters[] = {VP_RADIUS_PARAMETER, VP_BORDER_PARAMETERS, {0}};

const vp_filter_class vp_median_class = {
    VP_FILTER_CLASS,
    .name = "median",
    .summary = "The median over a box",
    .help = ON_VALUES,
    .itk_name = "Median",
    .parameters = median_parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .state_size = sizeof(state),
    .inform = inform_median,
    .generate = generate,
    .clear = clear,
};

vp_filter *vp_median(vp_filter *input, int radius)
{
    return vp_window_filter(input, "median", "radius", radius);
}

static const vp_parameter rank_parameters[] = {
    VP_RADIUS_PARAMETER,
    {"percentile", VP_PARAMETER_NUMBER, NULL,
     "0 is the least value and 100 the greatest; a negative one counts from the top",
     VP_PARAMETER_REQUIRED, -100, 100},
    VP_BORDER_PARAMETERS,
    {0},
};

const vp_filter_class vp_rank_class = {
    VP_FILTER_CLASS,
    .name = "rank",
    .summary = "A percentile over a box",
    .help = "Of a window's n values in order, it takes number n * percentile / 100, rounded down "
            "and counted from 0. " ON_VALUES,
    .itk_name = "Rank",
    .itk_difference = "It follows SciPy's percentile_filter: the window is filled by the border "
                      "rule where ITK crops it, and ITK scales its rank, from 0 to 1, by n - 1.",
    .example = "percentile=25",
    .parameters = rank_parameters,
    .output = VP_OUTPUT_SAME_TYPE,
    .state_size = sizeof(state),
    .inform = inform_rank,
    .generate = generate,
    .clear = clear,
};

vp_filter *vp_rank(vp_filter *input, int radius, double percentile)
{
    vp_filter *filter = vp_builtin_after(input, "rank");
    vp_set_number(filter, "radius", radius);
    vp_set_number(filter, "percentile", percentile);
    return vp_filter_checked(filter);
}
