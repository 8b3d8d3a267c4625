/* Simulates an ideal cylindrical PET scanner. Each decay has random numbers of its own, and events
 * are written in the order of their decays, so the file does not depend on the threads. */
#include "Core/Files/file.h"
#include "Core/Output/claims.h"
#include "Core/Output/outputs.h"
#include "Core/Output/replace.h"
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/geometry.h"
#include "Core/parameter.h"
#include "Core/pipeline.h"
#include "Filters/Tomography/scan.h"
#include "osem.h"

#include <voxpipe/kernel/random.h>

#include <float.h>
#include <inttypes.h>

enum { DECAYS_AN_ITEM = 4096, MOST_ITEMS = 256, DRAWS_A_DECAY = 3 };

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL, "the list-mode file", VP_PARAMETER_REQUIRED},
    {"decays", VP_PARAMETER_INTEGER, NULL, "how many there are; only some are detected",
     VP_PARAMETER_REQUIRED, 1, 1e15},
    {"radius", VP_PARAMETER_LENGTH, "400", "the scanner's, in mm unless suffixed",
     VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX},
    {"length", VP_PARAMETER_LENGTH, "250", "the scanner's along z, in mm unless suffixed",
     VP_PARAMETER_ABOVE_MIN | VP_PARAMETER_IN_MM, 0, DBL_MAX},
    {"seed", VP_PARAMETER_INTEGER, "0", "chooses the random numbers", 0, 0, 0x1p53 - 1},
    {0},
};

typedef struct state {
    vp_outputs outputs; /* first, for the vp_writer_ hooks */
    vp_list_header header;
} state;

typedef struct simulation {
    const vp_info *info;
    const vp_list_header *scanner;
    double mm;      /* in the image's unit */
    double *totals; /* of the activity up to and including each voxel */
    int64_t voxels, decays;
    uint64_t seed;
    /* The items that are under way, and what each has detected. */
    int64_t first_decay, counts[MOST_ITEMS];
    pet_event *events;
} simulation;

static vp_status add_up(simulation *all, const vp_view *activity)
{
    const int64_t *size = all->info->size;
    double total = 0, *next = all->totals;
    for (int64_t row = 0; row < size[1] * size[2]; row++) {
        const float *values = vp_view_at(activity, 0, row % size[1], row / size[1], 0);
        for (int64_t x = 0; x < size[0]; x++) *next++ = total += values[x] > 0 ? values[x] : 0;
    }
    if (total > 0 && total < INFINITY) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "the activity %s",
                   total > 0 ? "has an infinite value" : "has no value above 0");
}

/* Above 0 and below 1, from `count` of the bits. */
static double uniform(uint64_t bits, int first, int count)
{
    uint64_t values = (uint64_t)1 << count;
    return ((double)(bits >> first & (values - 1)) + 0.5) / (double)values;
}

static int64_t choose_voxel(const simulation *all, uint64_t bits)
{
    double wanted = uniform(bits, 0, 52) * all->totals[all->voxels - 1];
    int64_t first = 0;
    for (int64_t count = all->voxels; count > 1; count -= count / 2)
        first += all->totals[first + count / 2 - 1] < wanted ? count / 2 : 0;
    return first;
}

static void choose_place(const simulation *all, uint64_t counter, double place[3])
{
    const vp_info *info = all->info;
    int64_t rest = choose_voxel(all, vp_random_bits(all->seed, counter));
    uint64_t within = vp_random_bits(all->seed, counter + 1);
    for (int i = 0; i < 3; i++) place[i] = info->origin[i] * all->mm;
    for (int axis = 0; axis < 3; rest /= info->size[axis++]) {
        double index = (double)(rest % info->size[axis]) + uniform(within, 21 * axis, 21) - 0.5;
        for (int i = 0; i < 3; i++)
            place[i] += info->direction[3 * i + axis] * info->spacing[axis] * index * all->mm;
    }
}

static bool detect(const simulation *all, int64_t decay, pet_event *event)
{
    uint64_t counter = (uint64_t)decay * DRAWS_A_DECAY,
             bits = vp_random_bits(all->seed, counter + 2);
    double place[3], azimuth = 2 * M_PI * uniform(bits, 0, 32), rise = uniform(bits, 32, 32);
    choose_place(all, counter, place);
    /* A step of 1 across the scanner. */
    const double along[3] = {cos(azimuth), sin(azimuth), rise / sqrt(1 - rise * rise)};
    double radius = all->scanner->radius_mm, end = all->scanner->length_mm / 2;
    double room = radius * radius - place[0] * place[0] - place[1] * place[1];
    if (!(room > 0)) return false;
    double shift = place[0] * along[0] + place[1] * along[1], chord = sqrt(room + shift * shift);
    double ahead = chord - shift, behind = chord + shift;
    if (place[2] + ahead * along[2] > end || place[2] - behind * along[2] < -end) return false;
    for (int i = 0; i < 3; i++) {
        event->a[i] = (float)(place[i] + ahead * along[i]);
        event->b[i] = (float)(place[i] - behind * along[i]);
    }
    return true;
}

static vp_status simulate_item(void *user, size_t item, int worker)
{
    (void)worker;
    simulation *all = user;
    int64_t first = all->first_decay + (int64_t)item * DECAYS_AN_ITEM, count = 0;
    for (int64_t decay = first; decay < vp_least(all->decays, first + DECAYS_AN_ITEM); decay++)
        count += detect(all, decay, all->events + item * DECAYS_AN_ITEM + count);
    all->counts[item] = count;
    return VP_OK;
}

static vp_status name_the_file(vp_status status, const vp_filter *filter)
{
    return vp_blame_file(status, "cannot write", vp_get_text(filter, "path"));
}

static vp_status write_events(vp_job *job, simulation *all, size_t items, const char *path,
                              state *own)
{
    vp_file file;
    vp_status status = vp_outputs_add(&own->outputs, path, &file);
    for (; all->first_decay < all->decays && status == VP_OK;
         all->first_decay += (int64_t)items * DECAYS_AN_ITEM) {
        status = vp_job_progress(job, (double)all->first_decay / (double)all->decays);
        if (status == VP_OK) status = vp_job_parallel(job, items, simulate_item, all);
        for (size_t item = 0; item < items && status == VP_OK; item++) {
            status = vp_list_write(&file, own->header.events, all->counts[item],
                                   all->events + item * DECAYS_AN_ITEM);
            own->header.events += all->counts[item];
        }
    }
    if (status == VP_OK) status = vp_list_write_header(&file, &own->header);
    return status == VP_OK ? vp_outputs_close(&own->outputs) : status;
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    state *own = vp_filter_state(filter);
    own->header.events = 0;
    const vp_info *info = vp_filter_input_info(filter, 0);
    simulation all = {info,
                      &own->header,
                      vp_unit_factor(info->unit, VP_UNIT_MM),
                      .voxels = vp_region_pixels(region),
                      .decays = (int64_t)vp_get_number(filter, "decays"),
                      .seed = (uint64_t)vp_get_number(filter, "seed")};
    size_t items = (size_t)vp_least(MOST_ITEMS, 8 * (int64_t)vp_job_workers(job));
    void *totals = NULL, *events = NULL;
    vp_view activity;
    vp_status status = vp_job_input(job, 0, VP_F32, &activity);
    if (status == VP_OK) status = vp_job_memory(job, (size_t)all.voxels * sizeof(double), &totals);
    if (status == VP_OK)
        status = vp_job_memory(job, items * DECAYS_AN_ITEM * VP_EVENT_BYTES, &events);
    all.totals = totals;
    all.events = events;
    if (status == VP_OK) status = add_up(&all, &activity);
    if (status != VP_OK) return status;
    status =
        name_the_file(write_events(job, &all, items, vp_get_text(filter, "path"), own), filter);
    if (status != VP_OK || own->header.events > 0) return status;
    return vp_fail(VP_ERR_ARGUMENT,
                   "none of the %" PRId64 " decays is detected by a scanner of radius=%g and "
                   "length=%g around the origin; the activity is %s",
                   all.decays, own->header.radius_mm, own->header.length_mm,
                   vp_grid_text(info).text);
}

static vp_status read_length(const vp_filter *filter, const char *parameter, int axis, double *mm)
{
    const vp_info *info = vp_filter_input_info(filter, 0);
    *mm = info->spacing[axis] * vp_unit_factor(info->unit, VP_UNIT_MM);
    const vp_status status = vp_ct_get_mm(filter, parameter, 1, mm);
    if (status != VP_OK || vp_list_holds_length(*mm)) return status;
    return vp_fail(VP_ERR_ARGUMENT, "%s is %g mm, but must be from 1e-6 to 1e9 mm", parameter, *mm);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *info = outline->info;
    if (info->components != 1 || info->size[3] != 1)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the activity must have one component and one time point, but it is %s "
                       "with %d",
                       vp_size_text(info->size).text, info->components);
    if (vp_has(filter, "type"))
        return vp_fail(VP_ERR_ARGUMENT, "events are always f32, so leave out type");
    vp_list_header *scanner = &((state *)vp_filter_state(filter))->header;
    vp_status status = read_length(filter, "radius", 0, &scanner->radius_mm);
    if (status == VP_OK) status = read_length(filter, "length", 2, &scanner->length_mm);
    if (status != VP_OK) return status;
    outline->cost = 4000 * vp_get_number(filter, "decays") /
                    ((double)info->size[0] * (double)info->size[1] * (double)info->size[2]);
    filter->claim = vp_claim_path;
    status = vp_replacement_check(vp_get_text(filter, "path"));
    return status == VP_OK ? vp_claims_check(filter) : name_the_file(status, filter);
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    state *own = vp_filter_state(filter);
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    if (pass == 0) {
        vp_outputs_free(&own->outputs);
        return vp_claims_check(filter);
    }
    vp_status status = vp_filter_set_result(filter, "events", (double)own->header.events);
    return status == VP_OK ? name_the_file(vp_outputs_commit(&own->outputs), filter) : status;
}

const vp_filter_class vp_simulate_events_class = {
    VP_FILTER_CLASS,
    .name = "simulate_events",
    .summary = "Writes a list-mode file of PET events from an activity, and passes the image on",
    .example = "scan.events decays=1e6",
    .help = "The scanner is a perfect cylinder around the z axis, centred on the origin, and there "
            "is no attenuation, scatter or blur. An image without a unit is in mm. Negative values "
            "and NaN count as 0. It measures events, the number that were detected.",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .flags = VP_FILTER_WRITER | VP_FILTER_HOST | VP_FILTER_GLOBAL,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = vp_writer_finish,
    .changed = vp_writer_changed,
    .clear = vp_writer_clear,
};

vp_filter *vp_simulate_events(vp_filter *activity, const char *path, int64_t decays)
{
    vp_filter *filter = vp_builtin_after(activity, "simulate_events");
    vp_set(filter, "path", path);
    vp_set_number(filter, "decays", (double)decays);
    return vp_filter_checked(filter);
}
