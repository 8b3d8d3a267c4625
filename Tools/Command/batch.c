/* Runs a pipeline for many files. Each thread has a lane: a pipeline of its own, which takes the
 * next file whenever it is free. So one file is read while another is computed and a third is
 * written. The lanes share the context, and with it the devices and their programs. */
#include "batch.h"

#include "progress.h"
#include "report.h"
#include "signals.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* How far the lanes may get ahead of a slow file, behind which their lines wait. */
enum { MOST_AHEAD = 1024 };
/* A file's work is taken to need this many times its largest image, as floats. */
static const double IMAGES_A_FILE = 8;

/* What a file has to say, kept until the files before it have had their turn. */
typedef struct verdict {
    bool is_ready;
    vp_status status;
    char *lines, *messages;
    char *cause; /* of a failure, or NULL */
} verdict;

typedef struct voice {
    const char *file;
    FILE *stream;
    char *text;
    size_t length;
} voice;

typedef struct batch {
    file_list files;
    forms settings;
    vp_pipeline **pipelines;
    size_t lanes;
    locale_t locale;
    double room; /* for the files that run at once, in bytes */

    pthread_mutex_t lock; /* guards the rest, and the output */
    pthread_cond_t changed;
    size_t manned, taken, finished, printed, succeeded, failed;
    size_t queued, admitted, running; /* files are let into the room in the order of their asking */
    double used;
    verdict verdicts[MOST_AHEAD];
    /* While every file has failed from one cause, the messages of all but the first are withheld:
     * if that lasts to the end, no single file is to blame. */
    char *common_cause;
    voice withheld;
} batch;

static void note_warning(void *user, const char *message)
{
    voice *own = user;
    /* An update that is tried again repeats its warnings. */
    if (fflush(own->stream) == 0 && strstr(own->text, message)) return;
    fprintf(own->stream, "voxpipe: %s: warning: %s\n", own->file, message);
}

static double bytes_needed(vp_pipeline *pipeline)
{
    double largest = 0;
    vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(pipeline, i)); i++) {
        vp_info info = vp_info_make(VP_F32, 1, 1, 1);
        if (vp_update_info(filter, &info) != VP_OK) continue;
        double bytes = fmax(4, (double)vp_type_size(info.type)) * info.components;
        for (int axis = 0; axis < 4; axis++) bytes *= (double)info.size[axis];
        largest = fmax(largest, bytes);
    }
    return IMAGES_A_FILE * largest;
}

/* A file that needs the whole room, or more, runs alone. */
static vp_status run_in_room(batch *all, vp_pipeline *pipeline, double bytes)
{
    pthread_mutex_lock(&all->lock);
    const size_t ticket = all->queued++;
    while (all->admitted != ticket || (all->running > 0 && all->used + bytes > all->room))
        pthread_cond_wait(&all->changed, &all->lock);
    all->admitted++, all->running++;
    all->used += bytes;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);

    const vp_status status = signals_caught() ? VP_ERR_CANCELLED : vp_pipeline_run(pipeline);

    pthread_mutex_lock(&all->lock);
    all->used = --all->running > 0 ? all->used - bytes : 0;
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
    return status;
}

/* The reason without what it quotes, such as the file's path. The caller frees it. */
static char *cause_of(const char *reason)
{
    char *cause = calloc(strlen(reason) + 1, 1), *end = cause;
    for (bool is_quoted = false; cause && *reason; reason++) {
        is_quoted ^= *reason == '"';
        if (!is_quoted) *end++ = *reason;
    }
    return cause;
}

static vp_status run_file(batch *all, vp_pipeline *pipeline, FILE *lines, voice *messages,
                          char **cause)
{
    const char *fault = blanks_set(&all->settings, messages->file, pipeline);
    vp_status status = fault ? VP_ERR_ARGUMENT : VP_OK;
    vp_pipeline_on_warning(pipeline, note_warning, messages);
    if (!fault) status = run_in_room(all, pipeline, all->lanes > 1 ? bytes_needed(pipeline) : 0);
    if (status == VP_ERR_MEMORY && all->lanes > 1)
        status = run_in_room(all, pipeline, 2 * all->room);
    vp_pipeline_on_warning(pipeline, NULL, NULL);
    if (status == VP_OK) {
        report_measurements(pipeline, lines, messages->file, note_warning, messages);
    } else if (status != VP_ERR_CANCELLED) {
        const char *reason = fault ? fault : vp_pipeline_error(pipeline);
        fprintf(messages->stream, "voxpipe: %s: %s\n", messages->file, reason);
        *cause = cause_of(reason);
    }
    return status;
}

static bool close_text(FILE *stream)
{
    if (!stream) return false;
    const bool is_whole = !ferror(stream);
    return fclose(stream) == 0 && is_whole;
}

static verdict judge(batch *all, vp_pipeline *pipeline, const char *file)
{
    voice lines = {file}, messages = {file};
    char *cause = NULL;
    lines.stream = open_memstream(&lines.text, &lines.length);
    messages.stream = open_memstream(&messages.text, &messages.length);
    const vp_status status = lines.stream && messages.stream
                                 ? run_file(all, pipeline, lines.stream, &messages, &cause)
                                 : VP_ERR_MEMORY;
    const bool has_lines = close_text(lines.stream), has_messages = close_text(messages.stream);
    if (has_lines && has_messages) return (verdict){true, status, lines.text, messages.text, cause};
    free(lines.text);
    free(messages.text);
    free(cause);
    return (verdict){true, VP_ERR_MEMORY};
}

static void stop_withholding(batch *all, bool prints)
{
    if (!all->common_cause) return;
    fclose(all->withheld.stream);
    progress_erase();
    if (prints && all->withheld.text) fputs(all->withheld.text, stderr);
    free(all->withheld.text);
    free(all->common_cause);
    all->common_cause = NULL;
}

static void print_verdict(batch *all, verdict *next)
{
    voice *withheld = &all->withheld;
    if (all->common_cause && next->cause && strcmp(next->cause, all->common_cause) == 0 &&
        fputs(next->messages, withheld->stream) >= 0)
        return;
    stop_withholding(all, true);
    if (!next->lines) {
        complain(FAILURE, "%s: out of memory", all->files.paths[all->printed]);
    } else if (*next->messages || *next->lines) {
        progress_erase();
        fputs(next->messages, stderr);
        fputs(next->lines, stdout);
        fflush(stdout);
    }
    if (all->printed > 0 || !next->cause) return;
    withheld->stream = open_memstream(&withheld->text, &withheld->length);
    if (withheld->stream) all->common_cause = next->cause, next->cause = NULL;
}

static void print_ready(batch *all)
{
    for (verdict *next; (next = &all->verdicts[all->printed % MOST_AHEAD])->is_ready;
         all->printed++) {
        print_verdict(all, next);
        all->succeeded += next->status == VP_OK;
        all->failed += next->status != VP_OK && next->status != VP_ERR_CANCELLED;
        free(next->lines);
        free(next->messages);
        free(next->cause);
        *next = (verdict){0};
    }
    char label[64];
    snprintf(label, sizeof label, "%zu of %zu files", all->finished, all->files.count);
    progress_show(label, (double)all->finished / (double)all->files.count);
}

static void *man_lane(void *user)
{
    batch *all = user;
    uselocale(all->locale);
    pthread_mutex_lock(&all->lock);
    vp_pipeline *pipeline = all->pipelines[all->manned++];
    while (all->taken < all->files.count && !signals_caught()) {
        if (all->taken - all->printed == MOST_AHEAD) {
            pthread_cond_wait(&all->changed, &all->lock);
            continue;
        }
        const size_t own = all->taken++;
        pthread_mutex_unlock(&all->lock);
        const verdict reached = judge(all, pipeline, all->files.paths[own]);
        pthread_mutex_lock(&all->lock);
        all->verdicts[own % MOST_AHEAD] = reached;
        all->finished++;
        print_ready(all);
        pthread_cond_broadcast(&all->changed);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

/* If the system refuses a thread, the other lanes do its work. */
static outcome run_lanes(batch *all)
{
    pthread_t *threads = calloc(all->lanes, sizeof *threads);
    size_t started = 0;
    signals_cancel(all->pipelines, all->lanes);
    progress_start();
    while (threads && started + 1 < all->lanes &&
           pthread_create(&threads[started], NULL, man_lane, all) == 0)
        started++;
    man_lane(all);
    while (started > 0) pthread_join(threads[--started], NULL);
    free(threads);
    signals_cancel(NULL, 0);
    progress_erase();
    const size_t count = all->files.count;
    const bool fail_alike = all->common_cause && all->failed == count && count > 1;
    stop_withholding(all, !fail_alike);
    if (fail_alike) return complain(FAILURE, "all %zu files failed in this way", count);
    if (all->succeeded + all->failed < count)
        return complain(FAILURE, "cancelled, with %zu of %zu files done", all->succeeded, count);
    return all->failed ? complain(FAILURE, "%zu of %zu files failed", all->failed, count) : SUCCESS;
}

static outcome add_lane(batch *all, const steps *loaded)
{
    vp_pipeline *pipeline = all->pipelines[all->lanes++] = vp_pipeline_new(NULL);
    return pipeline ? steps_add(loaded, pipeline) : complain(FAILURE, "%s", vp_last_error());
}

/* A fault that no file is to blame for is told once. */
static outcome check_pipeline(vp_pipeline *pipeline, forms *settings)
{
    if (!steps_have_sink(pipeline) && vp_pipeline_run(pipeline) != VP_OK)
        return complain(WRONG_USAGE, "%s", vp_pipeline_error(pipeline));
    return blanks_find(pipeline, settings);
}

static outcome run_order(batch *all, const batch_order *order, size_t most_lanes)
{
    outcome result = add_lane(all, order->steps);
    if (result == SUCCESS) result = check_pipeline(all->pipelines[0], &all->settings);
    if (result == SUCCESS) result = file_list_make(order->files, &all->files);
    if (result == SUCCESS)
        result = batch_refuse_clashes(&all->settings, &all->files, order->text_path);
    if (result != SUCCESS) return result;
    command_expect_updates(all->files.count);
    if (order->instead) {
        const char *file = all->files.paths[0];
        const char *fault = blanks_set(&all->settings, file, all->pipelines[0]);
        return fault ? complain(FAILURE, "%s: %s", file, fault) : order->instead(all->pipelines[0]);
    }
    while (result == SUCCESS && all->lanes < most_lanes && all->lanes < all->files.count)
        result = add_lane(all, order->steps);
    return result == SUCCESS ? run_lanes(all) : result;
}

outcome batch_run(const batch_order *order)
{
    const vp_device_info *cpu = vp_context_device(NULL, 0);
    if (!cpu) return complain(FAILURE, "%s", vp_last_error());
    /* Each pipeline would plan its tiles for the whole of a budget. */
    const size_t most_lanes = order->has_budget ? 1 : (size_t)cpu->compute_units;
    batch all = {.pipelines = calloc(most_lanes, sizeof(vp_pipeline *)),
                 .locale = uselocale((locale_t)0),
                 .room = (double)cpu->memory_bytes / 2,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER};
    if (!all.pipelines) return complain(FAILURE, "out of memory");
    const outcome result = run_order(&all, order, most_lanes);
    for (size_t i = 0; i < all.lanes; i++) vp_pipeline_free(all.pipelines[i]);
    free(all.pipelines);
    blanks_free(&all.settings);
    file_list_free(&all.files);
    return result;
}
