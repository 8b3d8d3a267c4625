/* Draws random graphs of filters, and builds pipelines from them. */
#include "Testing/Split/graph.h"

#include "Testing/Harness/content.h"
#include "Testing/support.h"

#define DRAW(model, table) ((table)[graph_draw(model, ROWS(table))])

static const char SOURCE_FILE[] = "source.tif";

static const kind kinds[] = {
    {"add", "value", {"0.5", "-3", "100", "0.1"}},
    {"multiply", "value", {"0.37", "-1", "3", "1.5"}},
    {"divide", "value", {"3", "-7", "0.9", "2"}},
    {"threshold", "lower", {"0.5", "20", "-4", "100"}},
    {"noise", "sigma", {"1", "25", "0", "4"}},
    {"cast"},
    {"copy"},
    {"add", .second = "with"},
    {"subtract", .second = "with"},
    {"multiply", .second = "with"},
    {"divide", .second = "with"},
    {"gaussian", "sigma", {"1px", "0.6,0,2px", "3px", "0,1.5,0px"}, .role = STENCIL},
    {"mean", "radius", {"1", "2,0,1", "0,5,0", "0,0,4"}, .role = STENCIL},
    {"median", "radius", {"1", "1,1,0", "0,0,2", "0"}, .role = STENCIL},
    {"sharpen", "width", {"3", "5", "1,1,7", "1"}, .role = STENCIL},
    {"gradient_magnitude", .role = STENCIL},
    {"anisotropic_diffusion", "iterations", {"1", "2", "3", "0"}, .role = STENCIL},
    {"statistics", .role = SINK},
    {"statistics", .second = "mask", .role = SINK},
    {"compare", .second = "with", .role = SINK},
    {"write", .role = SINK},
    {"write", .role = SINK},
};

/* Devices divide time, slices, bands of 16 rows or 1024 columns, whichever comes first. */
static const int64_t sizes[][4] = {
    {23, 19, 17, 1},
    {40, 35, 9, 1},
    {9, 7, 61, 1},
    {70, 131, 1, 1},
    {31, 50, 2, 1},
    {13, 18, 5, 3},
    {17, 9, 2, 5},
    {2100, 3, 1, 1},
    {1, 37, 11, 1},
    {5, 3, 2, 1},
    /* Long enough for windows to slide. */
    {12, 35, 150, 1},
    {37, 900, 1, 1},
    {11, 9, 4, 70},
};

int graph_draw(graph *model, int64_t count)
{
    return (int)(random_bits(&model->state) % (uint64_t)count);
}

vp_region graph_draw_region(graph *model)
{
    const int64_t *size = model->sources->info.size;
    vp_region region;
    for (int axis = 0; axis < 4; axis++) {
        region.size[axis] = 1 + graph_draw(model, size[axis]);
        region.index[axis] = graph_draw(model, size[axis] - region.size[axis] + 1);
    }
    return region;
}

static vp_type draw_type(graph *model)
{
    if (model->few_programs) return graph_draw(model, 3) ? VP_F32 : VP_I16;
    return graph_draw(model, 4) ? (vp_type)(1 + graph_draw(model, TYPE_COUNT)) : VP_F32;
}

void graph_draw_value(graph *model, int index)
{
    node *step = &model->nodes[index];
    step->value = DRAW(model, step->is->values);
}

void graph_draw_type(graph *model, int index)
{
    node *step = &model->nodes[index];
    bool casts = strcmp(step->is->filter, "cast") == 0 ||
                 (step->is->role != SINK && graph_draw(model, 3) == 0);
    step->type = casts ? vp_type_name(draw_type(model)) : NULL;
}

static bool has_border(const kind *is)
{
    const vp_filter_class *filter = vp_context_find_filter(NULL, is->filter);
    const vp_parameter *parameter;
    for (size_t i = 0; (parameter = vp_filter_class_parameter(filter, i)); i++)
        if (strcmp(parameter->name, "border") == 0) return true;
    return false;
}

void graph_draw_border(graph *model, int index)
{
    static const char *const borders[] = {"nearest", "constant", "reflect", "mirror", "wrap"};
    node *step = &model->nodes[index];
    if (!model->few_programs && has_border(step->is)) step->border = DRAW(model, borders);
}

/* Mostly the node before, which makes the chains that can be fused. */
void graph_draw_inputs(graph *model, int index)
{
    node *step = &model->nodes[index];
    step->input = graph_draw(model, 4) ? index - 1 : graph_draw(model, index);
    step->second = graph_draw(model, index);
    if (step->is->second && graph_draw(model, 3) == 0) {
        int first = step->input;
        step->input = step->second;
        step->second = first;
    }
}

static void write_source(const picture *image)
{
    loan lent = loan_new(image, LAYOUT_PACKED);
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    assert_ok(vp_update(vp_write(vp_input(pipeline, lent.image), SOURCE_FILE)));
    vp_pipeline_free(pipeline);
    loan_end(&lent, NULL);
}

graph graph_new(uint64_t seed, bool few_programs)
{
    static const int components[] = {1, 1, 1, 2, 3};
    static const content contents[] = {CONTENT_NOISE, CONTENT_NOISE, CONTENT_EDGES,
                                       CONTENT_SPECIAL};
    graph model = {seed, few_programs};
    vp_info info = vp_info_make(VP_F32, 1, 1, 1);
    memcpy(info.size, DRAW(&model, sizes), sizeof info.size);
    info.components = DRAW(&model, components);
    for (int i = 0; i < SOURCES; i++) {
        info.type = draw_type(&model);
        model.sources[i] = picture_new(&info);
        fill(&model.sources[i], DRAW(&model, contents), seed * SOURCES + (uint64_t)i);
    }
    write_source(&model.sources[IMAGES]);

    model.count = SOURCES + (few_programs ? 6 : 3 + graph_draw(&model, MAX_NODES - SOURCES - 2));
    /* Some graphs are nearly all point filters, so that chains outgrow what one pass can hold. */
    int redraws = graph_draw(&model, 3) ? 0 : 2;
    for (int i = SOURCES; i < model.count; i++) {
        const kind *is = &DRAW(&model, kinds);
        for (int turn = 0; turn < redraws && is->role != POINT; turn++) is = &DRAW(&model, kinds);
        model.nodes[i].is = is;
        graph_draw_value(&model, i);
        graph_draw_type(&model, i);
        graph_draw_border(&model, i);
        graph_draw_inputs(&model, i);
    }
    model.nodes[SOURCES].input = graph_draw(&model, SOURCES);
    return model;
}

void graph_free(graph *model)
{
    for (int i = 0; i < SOURCES; i++) picture_free(&model->sources[i]);
}

static void print_setting(FILE *stream, const char *name, const char *value)
{
    if (value) fprintf(stream, " %s=%s", name, value);
}

void graph_print(const graph *model, FILE *stream)
{
    for (int i = 0; i < SOURCES; i++) {
        const vp_info *info = &model->sources[i].info;
        fprintf(stream, "  %d: %s of %ldx%ldx%ldx%ld, %d %s\n", i, i < IMAGES ? "image" : "file",
                (long)info->size[0], (long)info->size[1], (long)info->size[2], (long)info->size[3],
                info->components, vp_type_name(info->type));
    }
    for (int i = SOURCES; i < model->count; i++) {
        const node *step = &model->nodes[i];
        fprintf(stream, "  %d: @%d ! %s", i, step->input, step->is->filter);
        if (step->is->second) fprintf(stream, " %s=@%d", step->is->second, step->second);
        print_setting(stream, step->is->parameter, step->value);
        print_setting(stream, "type", step->type);
        print_setting(stream, "border", step->border);
        print_setting(stream, "device", step->devices);
        print_setting(stream, "keep", step->keep ? "true" : NULL);
        fputc('\n', stream);
    }
}

typedef struct path {
    char text[64];
} path;

static path path_of(const instance *built, int index)
{
    path file;
    snprintf(file.text, sizeof file.text, "%s%d.tif", built->name, index);
    return file;
}

void instance_follow(const instance *built, const graph *model, int index)
{
    const node *step = &model->nodes[index];
    vp_filter *filter = built->filters[index];
    assert_ok(vp_set_input(filter, "input", built->filters[step->input]));
    if (step->is->second)
        assert_ok(vp_set_input(filter, step->is->second, built->filters[step->second]));
    if (step->value) assert_ok(vp_set(filter, step->is->parameter, step->value));
    if (step->border) assert_ok(vp_set(filter, "border", step->border));
    if (step->is->role != SINK) assert_ok(vp_set(filter, "type", step->type));
    assert_ok(vp_set(filter, "keep", step->keep || built->plain ? "true" : "false"));
    if (!built->plain) assert_ok(vp_set(filter, "device", step->devices));
}

instance instance_new(const graph *model, vp_context *context, const char *name, bool plain)
{
    instance built = {name, plain, vp_pipeline_new(context)};
    for (int i = 0; i < IMAGES; i++) {
        built.images[i] = loan_new(&model->sources[i], i && !plain ? LAYOUT_PADDED : LAYOUT_OWNED);
        built.filters[i] = vp_input(built.pipeline, built.images[i].image);
    }
    built.filters[IMAGES] = vp_read(built.pipeline, SOURCE_FILE);
    for (int i = SOURCES; i < model->count; i++) {
        const char *filter = model->nodes[i].is->filter;
        built.filters[i] = vp_filter_new(built.pipeline, filter);
        if (strcmp(filter, "write") == 0)
            assert_ok(vp_set(built.filters[i], "path", path_of(&built, i).text));
        instance_follow(&built, model, i);
    }
    return built;
}

picture instance_file(const instance *built, int index, vp_context *reader)
{
    vp_pipeline *pipeline = vp_pipeline_new(reader);
    vp_filter *read = vp_read(pipeline, path_of(built, index).text);
    assert_ok(vp_update(read));
    picture image = picture_of(vp_output(read));
    vp_pipeline_free(pipeline);
    return image;
}

void instance_free(instance *built, const graph *model)
{
    vp_pipeline_free(built->pipeline);
    for (int i = 0; i < IMAGES; i++)
        ck_assert_msg(loan_end(&built->images[i], &model->sources[i]), "source %d was changed", i);
}
