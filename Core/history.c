/* Weighs the CPU against a GPU, and learns from each update.
 *
 * A GPU has tolls to pay once: its start, in each process, and compiling, on each machine. Each is
 * paid when the GPU would have saved that much, in the updates that are past or are announced. No
 * rule can do better without knowing the future: at worst, the toll is lost once more.
 *
 * Only the side that runs is timed. So the other gets a turn whenever the loss is a small share of
 * the time since its last. A side's first updates meet sleeping threads and cold caches, so with
 * short work a turn lasts for several.
 *
 * Where the two sides may give other bits, no clock has a say, so that a run repeats itself. */
#include "Core/history.h"

#include "Core/cache.h"
#include "Core/checked.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Until they have been seen. */
static const double START_SECONDS = 0.4, COMPILE_SECONDS = 0.25;
static const vp_card ASSUMED_CARD = {80, 80 << 10};
/* The driver's work at the process's exit cannot be timed. This is its share of the start. */
static const double EXIT_SHARE = 0.3;
/* A driver takes some hundreds of MiB for itself, which would dwarf a smaller budget. */
static const size_t LEAST_MEMORY_TO_START = 1 << 30;
/* The share of the time that may go on trying the other side, or on looking for a GPU again. */
static const double TRIAL_SHARE = 0.05;
/* A GPU that has never been timed gets no turn if it is thought to be this much slower. */
static const double CLOSE_IF_ESTIMATED = 2.5;
/* Less work than this does not touch the disk, and its times are taken with caution. */
static const double LONG_SECONDS = 0.04;

/* Changing sides is taken to lose at least this share of an update. */
static const double LEAST_LOSS = 0.25;
enum { SHORT_STINT = 5 }; /* updates */

enum { LESSONS = 16, OCTAVES = 40, FIRST_OCTAVE = 12, NEAR_OCTAVES = 3, STARTS = 5 };
enum { AT_FIRST, AGAIN, TURNS };

/* These three are kept on disk. */

typedef struct machine {
    double starts[STARTS]; /* the latest first; 0 for none */
    double vain_seconds;   /* if the latest survey found no GPU, what it took */
    vp_card card;
} machine;

typedef struct programs {
    double forgone; /* for want of them */
    int64_t are_compiled;
} programs;

/* For the work of one shape, and a size within a factor of two. */
typedef struct octave {
    float ratios[VP_SIDES][TURNS]; /* of the time to its estimate; 0 if it has not been seen */
    float spent;                   /* seconds, since the side last changed */
    int16_t side, updates;         /* those since then, up to SHORT_STINT */
} octave;

typedef struct lesson {
    uint64_t shape, kinds, kept_version;
    int threads;
    vp_simd simd;
    bool is_loaded;
    double cpu_forgone;         /* what the CPU would have saved, had its memory been ready */
    double unsaved;             /* seconds of work */
    uint64_t has_run[VP_SIDES]; /* in this process; a bit for each octave */
    programs programs;
    octave octaves[OCTAVES];
} lesson;

struct vp_history {
    machine machine;
    bool is_loaded, is_open, has_no_gpu;
    double survey_seconds, unsaved_start;
    double forgone;           /* since a toll was last paid */
    double forgone_by_counts; /* the same by the bare estimates, of work that has a tolerance */
    double penalty;           /* on the start, for each time that it has failed */
    _Atomic vp_card card;
    unsigned oldest;
    lesson lessons[LESSONS];
};

vp_history *vp_history_new(void)
{
    vp_history *history = calloc(1, sizeof *history);
    if (!history) return NULL;
    history->machine.starts[0] = START_SECONDS;
    history->card = ASSUMED_CARD;
    return history;
}

typedef struct key {
    char text[128];
} key;

/* A cache may be shared by several machines. Their memory tells their speeds apart well enough. */
static key key_of(const vp_context *context, const char *kind, uint64_t shape, int variant)
{
    key made;
    snprintf(made.text, sizeof made.text, "%s 1; %s; %" PRIu64 " GiB; %" PRIx64 "; %d", kind,
             vp_version(), context->cpu_info.memory_bytes >> 30, shape, variant);
    return made;
}

/* A login node without a GPU may be just like the nodes that have one. */
static key machine_key(const vp_context *context)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return key_of(context, "machine", vp_hash(VP_HASH_START, host, strlen(host)), 0);
}

static key octaves_key(const vp_context *context, const lesson *own)
{
    return key_of(context, "octaves", own->shape, 4 * own->threads + (int)own->simd);
}

static bool load(key name, void *record, size_t bytes)
{
    size_t found = 0;
    unsigned char *stored = vp_cache_load(VP_SHELF_TIMES, name.text, &found);
    const bool fits = stored && found == bytes;
    if (fits) memcpy(record, stored, bytes);
    free(stored);
    return fits;
}

static void store(key name, const void *record, size_t bytes)
{
    vp_cache_store(VP_SHELF_TIMES, name.text, record, bytes);
}

static void load_machine(const vp_context *context)
{
    vp_history *history = context->history;
    if (history->is_loaded) return;
    history->is_loaded = true;
    load(machine_key(context), &history->machine, sizeof history->machine);
    if (history->machine.card.units > 0 && !history->is_open) history->card = history->machine.card;
}

static void store_machine(const vp_context *context)
{
    store(machine_key(context), &context->history->machine, sizeof(machine));
}

/* What this process has seen for itself stays. */
static void load_lesson(const vp_context *context, lesson *own)
{
    if (own->is_loaded) return;
    own->is_loaded = true;
    load_machine(context);
    load(key_of(context, "programs", own->kinds, 0), &own->programs, sizeof own->programs);
    octave stored[OCTAVES];
    if (!load(octaves_key(context, own), stored, sizeof stored)) return;
    for (int i = 0; i < OCTAVES; i++) {
        for (int turn = 0; turn < TURNS; turn++)
            if (own->octaves[i].ratios[VP_ON_CPU][turn] > 0)
                stored[i].ratios[VP_ON_CPU][turn] = own->octaves[i].ratios[VP_ON_CPU][turn];
        own->octaves[i] = stored[i];
        own->octaves[i].updates = SHORT_STINT; /* a turn ends with its process */
    }
}

static lesson *lesson_for(const vp_context *context, const vp_estimate *estimate)
{
    const uint64_t shape = estimate->shape;
    vp_history *history = context->history;
    for (lesson *own = history->lessons; own < history->lessons + LESSONS; own++)
        if (own->shape == shape && own->threads == context->threads && own->simd == context->simd)
            return own;
    lesson *own = &history->lessons[history->oldest++ % LESSONS];
    *own = (lesson){shape, estimate->kinds, .threads = context->threads, .simd = context->simd};
    return own;
}

void vp_history_note_survey(vp_context *context, int64_t nanoseconds)
{
    context->history->survey_seconds = (double)nanoseconds / 1e9;
}

void vp_history_note_opening(vp_context *context, const vp_device_info *device, int64_t nanoseconds)
{
    vp_history *history = context->history;
    if (history->is_open || !vp_suits_auto(device)) return;
    history->is_open = true;
    history->card = vp_card_of(device);
    history->unsaved_start = history->survey_seconds + (double)nanoseconds / 1e9;
}

void vp_history_note_no_gpu(vp_context *context)
{
    vp_history *history = context->history;
    pthread_mutex_lock(&context->lock);
    load_machine(context);
    history->has_no_gpu = true;
    history->machine.vain_seconds = history->survey_seconds;
    store_machine(context);
    pthread_mutex_unlock(&context->lock);
}

void vp_history_note_failure(vp_context *context)
{
    vp_history *history = context->history;
    pthread_mutex_lock(&context->lock);
    history->forgone = history->forgone_by_counts = 0;
    history->penalty = fmax(START_SECONDS, 4 * history->penalty);
    pthread_mutex_unlock(&context->lock);
}

static void save_start(const vp_context *context)
{
    vp_history *history = context->history;
    machine *own = &history->machine;
    memmove(own->starts + 1, own->starts, (STARTS - 1) * sizeof *own->starts);
    own->starts[0] = history->unsaved_start;
    own->card = history->card;
    own->vain_seconds = history->unsaved_start = 0;
    store_machine(context);
}

/* The lower median: some starts take many times as long, as a driver's very first does. */
static double usual_start(const machine *own)
{
    int count = 0;
    while (count < STARTS && own->starts[count] > 0) count++;
    double usual = INFINITY;
    for (int i = 0; i < count; i++) {
        int as_quick = 0;
        for (int k = 0; k < count; k++) as_quick += own->starts[k] <= own->starts[i];
        if (2 * as_quick >= count) usual = fmin(usual, own->starts[i]);
    }
    return usual;
}

static double start_toll(const vp_context *context)
{
    const vp_history *history = context->history;
    if (history->is_open) return 0;
    const double start = usual_start(&history->machine) + history->penalty;
    if (context->survey) return fmax(0, start - history->survey_seconds) + EXIT_SHARE * start;
    return fmax((1 + EXIT_SHARE) * start, history->machine.vain_seconds / TRIAL_SHARE);
}

static int octave_of(const vp_estimate *estimate)
{
    return (int)vp_most(0, vp_least(OCTAVES - 1, ilogb(estimate->operations) - FIRST_OCTAVE));
}

static int turn_of(const lesson *own, int place, vp_side side)
{
    return own->has_run[side] >> place & 1 ? AGAIN : AT_FIRST;
}

static double estimated(const vp_estimate *estimate, vp_side side, int turn)
{
    return estimate->seconds[side] + (turn == AT_FIRST ? estimate->at_first[side] : 0);
}

/* From the nearest size that has been seen. A GPU's first time says little of its later ones. */
static double ratio_near(const lesson *own, int place, vp_side side, int turn)
{
    for (int off = 0; off <= NEAR_OCTAVES; off++)
        for (int at = place + off; at >= place - off; at -= off ? 2 * off : 1) {
            if (at < 0 || at >= OCTAVES) continue;
            const float *ratios = own->octaves[at].ratios[side];
            if (ratios[turn] > 0) return ratios[turn];
            if (side == VP_ON_CPU && ratios[!turn] > 0) return ratios[!turn];
        }
    return 1;
}

/* Seconds, without the start and compiling. */
typedef struct forecast {
    double now[VP_SIDES], later[VP_SIDES];
    bool is_timed[VP_SIDES];
} forecast;

static forecast forecast_of(const vp_plan *plan, const lesson *own, const vp_estimate *estimate)
{
    const int place = octave_of(estimate);
    forecast made;
    for (vp_side side = VP_ON_CPU; side < VP_SIDES; side++) {
        const int turn = turn_of(own, place, side);
        const double after = side == VP_ON_GPU ? estimate->fetching : 0;
        double steady = estimate->seconds[side];
        /* Inputs that do not change would stay on the device. */
        if (side == VP_ON_GPU && estimate->kept_version == own->kept_version &&
            plan->sinks != VP_SINKS_REHEARSE)
            steady -= estimate->sending;
        made.now[side] =
            after + estimated(estimate, side, turn) * ratio_near(own, place, side, turn);
        made.later[side] =
            fmin(made.now[side], after + steady * ratio_near(own, place, side, AGAIN));
        made.is_timed[side] = own->octaves[place].ratios[side][turn] > 0;
    }
    return made;
}

static double updates_to_come(const vp_context *context)
{
    return fmax(1, (double)context->expected_updates);
}

/* Over the updates that are announced. */
static double total_of(const vp_context *context, const forecast *times, vp_side side)
{
    return times->now[side] + (updates_to_come(context) - 1) * times->later[side] +
           (side == VP_ON_GPU ? start_toll(context) : 0);
}

/* Without this cache, most drivers have one of their own. */
static double compile_toll(const lesson *own, const vp_estimate *estimate)
{
    if (own->programs.are_compiled || vp_cache_is_off()) return 0;
    return fmax(0, COMPILE_SECONDS * estimate->programs - own->programs.forgone);
}

/* For the side that is thought to be the slower. */
static bool is_due_a_turn(const octave *size, const forecast *times, const double totals[],
                          vp_side other, double tolls)
{
    const vp_side best = other == VP_ON_GPU ? VP_ON_CPU : VP_ON_GPU;
    const int stint = times->now[other] < LONG_SECONDS ? SHORT_STINT : 1;
    const double behind = totals[other] / totals[best];
    if (size->spent <= 0) return false;
    if (size->side == (int)other) return size->updates < stint && behind < CLOSE_IF_ESTIMATED;
    const double loss =
        fmax(times->now[other] + tolls - times->now[best], LEAST_LOSS * times->now[best]);
    /* One timing may have been disturbed, and some filters' integer rows are ten times as fast as
     * their count of operations says. */
    const bool may_be_close =
        times->is_timed[other] || other == VP_ON_CPU || behind < CLOSE_IF_ESTIMATED;
    return may_be_close && stint * loss < TRIAL_SHARE * size->spent;
}

static double weigh(const vp_plan *plan, const lesson *own, const vp_estimate *estimate)
{
    const vp_context *context = plan->pipeline->context;
    const forecast times = forecast_of(plan, own, estimate);
    const double totals[] = {total_of(context, &times, VP_ON_CPU),
                             total_of(context, &times, VP_ON_GPU) + compile_toll(own, estimate)};
    const double saving = times.later[VP_ON_CPU] - times.later[VP_ON_GPU];
    const double credit = saving > 0 ? context->history->forgone : -own->cpu_forgone;
    vp_side side = totals[VP_ON_GPU] < totals[VP_ON_CPU] + credit ? VP_ON_GPU : VP_ON_CPU;
    const vp_side other = side == VP_ON_GPU ? VP_ON_CPU : VP_ON_GPU;
    const double tolls = other == VP_ON_GPU ? start_toll(context) + compile_toll(own, estimate) : 0;
    if (is_due_a_turn(&own->octaves[octave_of(estimate)], &times, totals, other, tolls))
        side = other;
    return side == VP_ON_GPU ? fmax(saving, TRIAL_SHARE * times.now[VP_ON_CPU]) : 0;
}

static bool can_use_gpu(vp_context *context)
{
    return context->history->is_open ||
           (!context->history->has_no_gpu &&
            vp_pool_limit(&context->cpu.pool) >= LEAST_MEMORY_TO_START);
}

static bool has_weighed(const vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (plan->order[i]->is_weighed) return true;
    return false;
}

static bool has_tolerance(const vp_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (plan->order[i]->is_weighed &&
            (plan->order[i]->filter->descriptor->tolerance > 0 ||
             vp_filter_outermost(plan->order[i]->filter)->descriptor->tolerance > 0))
            return true;
    return false;
}

static double saving_by_counts(const vp_plan *plan)
{
    const vp_estimate bare = vp_plan_estimate(plan, ASSUMED_CARD);
    return fmax(0, bare.seconds[VP_ON_CPU] - bare.seconds[VP_ON_GPU] - bare.fetching);
}

static vp_leaning consult_counts(const vp_plan *plan)
{
    vp_context *context = plan->pipeline->context;
    const vp_history *history = context->history;
    const double saving = saving_by_counts(plan);
    pthread_mutex_lock(&context->lock);
    const double toll =
        history->is_open ? 0 : (1 + EXIT_SHARE) * (START_SECONDS + history->penalty);
    const bool pays = can_use_gpu(context) &&
                      saving * updates_to_come(context) + history->forgone_by_counts > toll;
    pthread_mutex_unlock(&context->lock);
    return (vp_leaning){pays ? saving : 0, ASSUMED_CARD.units};
}

vp_leaning vp_history_consult(const vp_plan *plan)
{
    vp_context *context = plan->pipeline->context;
    vp_history *history = context->history;
    const vp_card assumed = history->card;
    vp_leaning leaning = {0, assumed.units};
    if (!has_weighed(plan)) return leaning;
    if (has_tolerance(plan)) return consult_counts(plan);
    vp_estimate estimate = vp_plan_estimate(plan, assumed);
    pthread_mutex_lock(&context->lock);
    if (can_use_gpu(context)) {
        lesson *own = lesson_for(context, &estimate);
        const forecast times = forecast_of(plan, own, &estimate);
        /* The estimate may be several times too low, which the disk would know. */
        if (history->is_open ||
            4 * total_of(context, &times, VP_ON_CPU) + history->forgone > LONG_SECONDS)
            load_lesson(context, own);
        const vp_card known = history->card;
        if (known.units != assumed.units || known.memory_mib != assumed.memory_mib) {
            leaning.units = known.units;
            estimate = vp_plan_estimate(plan, known);
            load_lesson(context, own = lesson_for(context, &estimate));
        }
        if (own->is_loaded) leaning.margin = weigh(plan, own, &estimate);
    }
    pthread_mutex_unlock(&context->lock);
    return leaning;
}

/* The one device of the steps that `auto` has placed, or else of those that name a GPU. NULL if
 * other steps run anywhere but on the host. */
static const vp_device *weighed_device(vp_plan *plan)
{
    const bool is_automatic = has_weighed(plan);
    const vp_team *team = NULL;
    for (size_t i = 0; i < plan->count; i++) {
        vp_step *step = plan->order[i];
        if (!step->runs) continue;
        const bool on_host = step->team->count == 1 && vp_device_is_host(step->team->devices[0]);
        if (!is_automatic) step->is_weighed = !on_host;
        if (step->is_weighed ? team && team != step->team : !on_host) return NULL;
        if (step->is_weighed) team = step->team;
    }
    return team && team->count == 1 ? team->devices[0] : NULL;
}

/* A clock that stands still for compiling, and for the steps that run on the host either way. */
static int64_t weighed_ns(const vp_plan *plan)
{
    int64_t now = vp_nanoseconds() - plan->pipeline->context->counters.compile_ns;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->order[i]->runs && !plan->order[i]->is_weighed)
            now -= plan->order[i]->filter->nanoseconds;
    return now;
}

vp_timing vp_history_begin(vp_plan *plan)
{
    vp_context *context = plan->pipeline->context;
    if (!plan->pipeline->outer && has_weighed(plan) && context->expected_updates > 0)
        context->expected_updates--;
    const vp_device *device =
        plan->pipeline->outer || plan->pipeline->company ? NULL : weighed_device(plan);
    if (!device || context->watch || !(vp_device_is_host(device) || vp_suits_auto(device->info)))
        return (vp_timing){0};
    return (vp_timing){vp_plan_estimate(plan, context->history->card),
                       vp_device_is_host(device) ? VP_ON_CPU : VP_ON_GPU, weighed_ns(plan),
                       vp_threads_sharers(context->thread_pool)};
}

/* Noise only ever adds time, so a longer time is believed less than a shorter one. */
static void correct(lesson *own, const vp_timing *timing, int turn, double seconds)
{
    const int place = octave_of(&timing->estimate);
    float *ratio = &own->octaves[place].ratios[timing->side][turn];
    const double seen = seconds / estimated(&timing->estimate, timing->side, turn);
    const double old = ratio_near(own, place, timing->side, turn);
    if (*ratio == 0 && (seen < old || seconds > LONG_SECONDS))
        *ratio = (float)seen;
    else
        *ratio = (float)(seen < old ? (old + 3 * seen) / 4 : fmin((3 * old + seen) / 4, 1.5 * old));
}

/* Returns whether the lesson's `programs` have changed. */
static bool count_tolls(const vp_plan *plan, lesson *own, const vp_timing *timing)
{
    const vp_context *context = plan->pipeline->context;
    vp_history *history = context->history;
    const forecast times = forecast_of(plan, own, &timing->estimate);
    if (timing->side == VP_ON_GPU) {
        if (times.now[VP_ON_GPU] > times.later[VP_ON_GPU]) history->forgone = 0;
        own->cpu_forgone += fmax(0, times.later[VP_ON_GPU] - times.later[VP_ON_CPU]);
        const bool is_new = !own->programs.are_compiled;
        own->programs.are_compiled = true;
        return is_new;
    }
    own->cpu_forgone = 0;
    history->forgone += fmax(0, times.later[VP_ON_CPU] - times.later[VP_ON_GPU]);
    /* What the whole process could have saved, which a later one can save by compiling. */
    const double missed =
        total_of(context, &times, VP_ON_CPU) - total_of(context, &times, VP_ON_GPU);
    if (own->programs.are_compiled || missed <= 0 || history->is_open) return false;
    own->programs.forgone += missed / updates_to_come(context);
    return true;
}

static void learn(const vp_plan *plan, const vp_timing *timing, double seconds, bool is_alone)
{
    const vp_context *context = plan->pipeline->context;
    vp_history *history = context->history;
    lesson *own = lesson_for(context, &timing->estimate);
    own->unsaved += seconds;
    if (timing->side == VP_ON_GPU || own->unsaved > LONG_SECONDS) load_lesson(context, own);
    const int place = octave_of(&timing->estimate), turn = turn_of(own, place, timing->side);
    /* A tiled update's reading and writing overlap the rest, and cannot be taken off. */
    if (!plan->tiled && (is_alone || turn == AGAIN)) correct(own, timing, turn, seconds);
    const bool has_news = count_tolls(plan, own, timing);
    octave *size = &own->octaves[place];
    if (size->side != (int)timing->side) size->spent = 0, size->updates = 0;
    size->side = (int16_t)timing->side;
    if (size->updates < SHORT_STINT) size->updates++;
    size->spent += (float)(seconds + history->unsaved_start);
    own->has_run[timing->side] |= (uint64_t)1 << place;
    own->kept_version = timing->estimate.kept_version;

    const bool is_due = own->unsaved + history->unsaved_start >
                        (turn == AT_FIRST ? LONG_SECONDS : LONG_SECONDS / TRIAL_SHARE);
    if (timing->side == VP_ON_GPU && history->unsaved_start > 0) save_start(context);
    if (has_news && (is_due || timing->side == VP_ON_GPU))
        store(key_of(context, "programs", own->kinds, 0), &own->programs, sizeof own->programs);
    /* The times of updates that run side by side say little of one by itself. */
    if (!is_due || !own->is_loaded || !is_alone) return;
    store(octaves_key(context, own), own->octaves, sizeof own->octaves);
    own->unsaved = 0;
}

void vp_history_learn(const vp_plan *plan, const vp_timing *timing)
{
    if (timing->estimate.operations <= 0) return;
    vp_context *context = plan->pipeline->context;
    /* Updates that run side by side share the machine, and so the time. */
    const double sharers = (timing->sharers + vp_threads_sharers(context->thread_pool)) / 2.0;
    const double seconds = (double)(weighed_ns(plan) - timing->start_ns) / 1e9 / sharers;
    const double missed =
        timing->side == VP_ON_CPU && has_tolerance(plan) ? saving_by_counts(plan) : 0;
    pthread_mutex_lock(&context->lock);
    context->history->forgone_by_counts += missed;
    if (seconds > 0 && can_use_gpu(context)) learn(plan, timing, seconds, sharers == 1);
    pthread_mutex_unlock(&context->lock);
}
