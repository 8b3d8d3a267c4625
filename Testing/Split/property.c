/* However a random graph is fused, split and tiled, and whatever is edited between its updates, it
 * gives the bits of a fresh pipeline that keeps every step and runs on one thread.
 * VOXPIPE_TEST_ALL=1 takes ten times the seeds, and VOXPIPE_TEST_SEED=N only that one. */
#include "Testing/Core/fixture.h"
#include "Testing/Split/graph.h"

#include <stdarg.h>
#include <stdlib.h>

typedef struct campaign {
    const char *devices, *threads;
    const char *step_devices[3]; /* what an edit may give to one step */
    int seeds, updates;
} campaign;

static const campaign campaigns[] = {
#ifdef ON_OPENCL
    {"opencl:0,opencl:0", "2", {"cpu", "opencl:0", "cpu,opencl:0"}, 1, 12},
    {"cpu,opencl:0,opencl:0", "1", {"cpu,cpu", "opencl:0,opencl:0", "opencl:0"}, 1, 12},
    {"opencl:0", "2", {"cpu", "opencl:0,opencl:0,opencl:0", "opencl:0,cpu"}, 1, 12},
#else
    {"cpu", "1", {"cpu", "cpu,cpu", "cpu,cpu,cpu"}, 60, 10},
    {"cpu", "3", {"cpu", "cpu,cpu", "cpu,cpu,cpu,cpu,cpu"}, 60, 10},
    {"cpu,cpu", "2", {"cpu", "cpu,cpu", "cpu,cpu,cpu"}, 60, 10},
    {"cpu,cpu,cpu,cpu", "1", {"cpu", "cpu,cpu", "cpu,cpu,cpu"}, 60, 10},
#endif
};

/* What a host budget has beyond its share of the image, for the rows of a worker or a file. */
enum { HOST_SCRATCH_BYTES = 64 << 10 };

/* One seed's life: a pipeline that is edited and updated in turn. */
typedef struct trial {
    const campaign *rules;
    uint64_t seed;
    graph model;
    vp_context *context, *plain_context;
    instance live;
    bool limited; /* a budget is set */
    FILE *diary;  /* what has been done, for the message of a failure */
    char *diary_text;
    size_t diary_bytes;
} trial;

/* The updates of a test that ran under a budget, and those of them that it was too small for. */
static int limited_updates, refused_updates;

static void fail_trial(trial *run, const char *format, ...) VP_PRINTF(2, 3);
static void fail_trial(trial *run, const char *format, ...)
{
    char fault[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(fault, sizeof fault, format, values);
    va_end(values);
    fflush(run->diary);
    fprintf(stderr, "%sThe graph is now:\n", run->diary_text);
    graph_print(&run->model, stderr);
    ck_abort_msg("seed %lu on %s: %s", (unsigned long)run->seed, run->rules->devices, fault);
}

/* ---- Edits ---- */

static void set_budget(trial *run, const char *option, size_t bytes)
{
    char text[32];
    snprintf(text, sizeof text, "%zu", bytes);
    fprintf(run->diary, "%s=%s\n", option, bytes ? text : "default");
    assert_ok(vp_context_set(run->context, option, bytes ? text : NULL));
}

static void lift_budgets(trial *run)
{
    set_budget(run, "memory", 0);
    set_budget(run, "device_memory", 0);
    run->limited = false;
}

static void edit_budget(trial *run)
{
    graph *model = &run->model;
    if (run->limited && graph_draw(model, 2)) {
        lift_budgets(run);
        return;
    }
    /* From half an image of floats to four of them. */
    size_t bytes = model->sources->count * 2 << graph_draw(model, 4);
    if (model->few_programs && graph_draw(model, 3))
        set_budget(run, "device_memory", bytes);
    else
        set_budget(run, "memory", HOST_SCRATCH_BYTES + bytes);
    run->limited = true;
}

static void edit_pixel(trial *run)
{
    graph *model = &run->model;
    int which = graph_draw(model, IMAGES), value = graph_draw(model, 128);
    picture *image = &model->sources[which];
    size_t index = (size_t)graph_draw(model, (int64_t)image->count);
    int64_t at[4];
    int component = sample_place(&image->info, index, at);
    store_sample(image->info.type, image->samples, index, value);
    assert_ok(vp_image_set_pixel(run->live.images[which].image, at[0], at[1], at[2], at[3],
                                 component, value));
    fprintf(run->diary, "set sample %zu of %d to %d\n", index, which, value);
}

static void edit_node(trial *run)
{
    enum { VALUE, TYPE, BORDER, INPUTS, KEEP, DEVICES, EDITS };
    static const char *const names[EDITS] = {"value", "type", "border", "inputs", "keep", "device"};
    graph *model = &run->model;
    int index = SOURCES + graph_draw(model, model->count - SOURCES);
    int edit = graph_draw(model, EDITS), list = graph_draw(model, 4);
    node *step = &model->nodes[index];
    switch (edit) {
    case VALUE: graph_draw_value(model, index); break;
    case TYPE: graph_draw_type(model, index); break;
    case BORDER: graph_draw_border(model, index); break;
    case INPUTS: graph_draw_inputs(model, index); break;
    case KEEP: step->keep = !step->keep; break;
    default: step->devices = list ? run->rules->step_devices[list - 1] : NULL;
    }
    instance_follow(&run->live, model, index);
    fprintf(run->diary, "edit the %s of %d\n", names[edit], index);
}

static void edit(trial *run)
{
    switch (graph_draw(&run->model, 6)) {
    case 0: edit_budget(run); break;
    case 1: edit_pixel(run); break;
    default: edit_node(run);
    }
}

/* ---- Updates ---- */

typedef struct request {
    enum { WHOLE, REGION, INTO, ALL_SINKS, MANNERS } manner;
    int target;
    vp_region region;
} request;

static request draw_request(trial *run)
{
    static const char *const names[MANNERS] = {"update", "update a region of", "output", "run"};
    graph *model = &run->model;
    request asked = {graph_draw(model, MANNERS), model->count - 1, graph_draw_region(model)};
    if (graph_draw(model, 3) == 0) asked.target = graph_draw(model, model->count);
    bool has_sink = false;
    for (int i = SOURCES; i < model->count; i++) has_sink |= model->nodes[i].is->role == SINK;
    if (asked.manner == ALL_SINKS && !has_sink) asked.manner = WHOLE;
    fprintf(run->diary, "%s %d", names[asked.manner], asked.target);
    for (int axis = 0; axis < 4 && asked.manner == REGION; axis++)
        fprintf(run->diary, " %ld+%ld", (long)asked.region.index[axis],
                (long)asked.region.size[axis]);
    fputc('\n', run->diary);
    return asked;
}

/* Sets *image if the update leaves one. */
static vp_status serve(const instance *built, const request *asked, picture *image)
{
    if (asked->manner == ALL_SINKS) return vp_pipeline_run(built->pipeline);
    vp_filter *filter = built->filters[asked->target];
    if (asked->manner != INTO) {
        vp_status status =
            vp_update_region(filter, asked->manner == REGION ? &asked->region : NULL);
        if (status == VP_OK && vp_output(filter)) *image = picture_of(vp_output(filter));
        return status;
    }
    vp_info info = vp_info_make(VP_U8, 1, 1, 1);
    assert_ok(vp_update_info(filter, &info));
    vp_image *target = vp_image_new(&info);
    vp_status status = vp_output_into(filter, target);
    if (status == VP_OK) *image = picture_of(target);
    vp_image_release(target);
    return status;
}

static picture update_live(trial *run, const request *asked)
{
    picture image = {0};
    vp_status status = serve(&run->live, asked, &image);
    limited_updates += run->limited;
    if (status == VP_ERR_MEMORY && run->limited) {
        refused_updates++;
        fprintf(run->diary, "refused: %s\n", vp_pipeline_error(run->live.pipeline));
        lift_budgets(run);
        status = serve(&run->live, asked, &image);
    }
    if (status != VP_OK) fail_trial(run, "%s", vp_last_error());
    return image;
}

/* Frees both pictures. */
static void check_pictures(trial *run, const char *what, int index, picture got, picture wanted)
{
    if (got.info.type != wanted.info.type || got.count != wanted.count ||
        memcmp(got.info.size, wanted.info.size, sizeof got.info.size) != 0)
        fail_trial(run, "the %s of %d has the wrong type or size", what, index);
    for (size_t i = 0; i < got.count; i++)
        if (!same_value(picture_at(&got, i), picture_at(&wanted, i)))
            fail_trial(run, "sample %zu of the %s of %d is %.20Lg, not %.20Lg", i, what, index,
                       picture_at(&got, i), picture_at(&wanted, i));
    picture_free(&got);
    picture_free(&wanted);
}

static void check_sink(trial *run, const instance *plain, int index)
{
    if (strcmp(run->model.nodes[index].is->filter, "write") == 0)
        check_pictures(run, "file", index, instance_file(&run->live, index, run->plain_context),
                       instance_file(plain, index, run->plain_context));
    const char *name;
    for (size_t i = 0; (name = vp_result_name(plain->filters[index], i)); i++) {
        double got = vp_result_number(run->live.filters[index], name);
        double wanted = vp_result_number(plain->filters[index], name);
        if (!same_value(got, wanted))
            fail_trial(run, "the %s of %d is %.17g, not %.17g", name, index, got, wanted);
    }
}

static void check_update(trial *run)
{
    request asked = draw_request(run), plainly = asked;
    if (asked.manner != ALL_SINKS) plainly.manner = WHOLE;
    instance plain = instance_new(&run->model, run->plain_context, "plain", true);
    picture wanted = {0};
    if (serve(&plain, &plainly, &wanted) != VP_OK)
        fail_trial(run, "the plain pipeline failed: %s", vp_pipeline_error(plain.pipeline));
    if (asked.manner == REGION) {
        picture whole = wanted;
        wanted = picture_crop(&whole, &asked.region);
        picture_free(&whole);
    }
    picture got = update_live(run, &asked);
    /* A sink keeps the image that it passes on only if there is room. */
    const kind *target = run->model.nodes[asked.target].is;
    if (!got.samples && run->limited && asked.manner == WHOLE && target && target->role == SINK)
        picture_free(&wanted);
    else
        check_pictures(run, "image", asked.target, got, wanted);
    for (int i = SOURCES; i < run->model.count; i++)
        if (run->model.nodes[i].is->role == SINK &&
            vp_filter_counter(plain.filters[i], "executions") > 0)
            check_sink(run, &plain, i);
    instance_free(&plain, &run->model);
}

static vp_context *new_context(const char *devices, const char *threads)
{
    vp_context *made = vp_context_new();
    assert_ok(vp_context_set(made, "devices", devices));
    assert_ok(vp_context_set(made, "threads", threads));
    return made;
}

static void run_trial(const campaign *rules, uint64_t seed)
{
    trial run = {rules, seed, graph_new(seed, strstr(rules->devices, "opencl") != NULL),
                 new_context(rules->devices, rules->threads), new_context("cpu", "1")};
    run.diary = open_memstream(&run.diary_text, &run.diary_bytes);
    ck_assert_ptr_nonnull(run.diary);
    graph_print(&run.model, run.diary);
    run.live = instance_new(&run.model, run.context, "live", false);
    for (int update = 0; update < rules->updates; update++) {
        for (int edits = graph_draw(&run.model, 4); edits > 0; edits--) edit(&run);
        check_update(&run);
    }
    instance_free(&run.live, &run.model);
    graph_free(&run.model);
    vp_context_free(run.context);
    vp_context_free(run.plain_context);
    fclose(run.diary);
    free(run.diary_text);
}

START_TEST(random_graphs_and_edits_give_the_plain_result)
{
    limited_updates = refused_updates = 0;
    const campaign *rules = &campaigns[_i];
    const char *only = getenv("VOXPIPE_TEST_SEED");
    int seeds = rules->seeds * (testing_all() ? 10 : 1);
    if (only) {
        uint64_t seed = strtoull(only, NULL, 10);
        if (seed % ROWS(campaigns) == (uint64_t)_i) run_trial(rules, seed);
        return;
    }
    for (int i = 0; i < seeds; i++) run_trial(rules, (uint64_t)i * ROWS(campaigns) + (uint64_t)_i);
    ck_assert_msg(2 * refused_updates <= limited_updates, "%d of %d budgets were too small",
                  refused_updates, limited_updates);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, strstr(campaigns->devices, "opencl") ? "opencl" : "cpu");
    tcase_add_loop_test(tests, random_graphs_and_edits_give_the_plain_result, 0, ROWS(campaigns));
}
