/* The `kernel` step: a user's per-pixel kernel, from a file. */
#include "Core/Files/file.h"
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/pipeline.h"
#include "Core/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20, PREFACE_BYTES = 256 };

typedef struct kernel_state {
    char *text;
    struct stat stamp;
    vp_launch launch;
    bool is_stencil;
} kernel_state;

static const vp_parameter parameters[] = {
    {"path", VP_PARAMETER_TEXT, NULL, "a file with a VP_PIXEL_KERNEL; the last one runs",
     VP_PARAMETER_REQUIRED},
    {"radius", VP_PARAMETER_RADIUS, NULL,
     "how far it reads; 1 by default if it names neighbours, such as vp_left()", 0, 0,
     VP_MAX_RADIUS},
    {"args", VP_PARAMETER_NUMBER, NULL, "what vp_arg() and vp_integer() give", VP_PARAMETER_LIST,
     NAN, NAN},
    {"with", VP_PARAMETER_INPUT, NULL, "a second input, for vp_in(at, 1)"},
    VP_BORDER_PARAMETERS,
    {0},
};

/* A line that makes the compiler's messages name the file, without what could pass for code. */
static int write_preface(const char *path, char *text)
{
    char name[200];
    snprintf(name, sizeof name, "%.199s", strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    for (char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || strchr("\"\\?(){}#", *at)) *at = '_';
    return snprintf(text, PREFACE_BYTES, "#line 1 \"%s\"\n", name);
}

static vp_status read_text(const vp_file *file, kernel_state *state)
{
    if (file->bytes > MOST_BYTES)
        return vp_fail(VP_ERR_FORMAT, "it is not a text file of up to 1 MiB");
    const size_t size = (size_t)file->bytes;
    state->text = calloc(PREFACE_BYTES + size + 1, 1);
    if (!state->text) return vp_fail_memory();
    char *body = state->text + write_preface(file->path, state->text);
    const vp_status status = vp_file_read(file, 0, body, size);
    if (status != VP_OK) return status;
    if (strlen(body) != size) return vp_fail(VP_ERR_FORMAT, "it is not text in UTF-8");
    if (strncmp(body, "\xef\xbb\xbf", 3) == 0) memset(body, ' ', 3); /* a byte-order mark */
    return VP_OK;
}

static vp_status load(const char *path, kernel_state *state)
{
    vp_file file;
    vp_status status = vp_file_open(path, &file, &state->stamp);
    if (status != VP_OK) return status;
    status = read_text(&file, state);
    vp_file_close(&file);
    return status;
}

/* strstr() for what is not in a comment. */
static const char *find_in_code(const char *text, const char *wanted)
{
    for (; *text; text++) {
        if (strncmp(text, wanted, strlen(wanted)) == 0) return text;
        if (text[0] != '/' || (text[1] != '/' && text[1] != '*')) continue;
        const bool is_block = text[1] == '*';
        if (!(text = strstr(text + 2, is_block ? "*/" : "\n"))) break;
        text += is_block;
    }
    return NULL;
}

/* The greatest plain number that the code gives to `call` after the site, or -1. */
static long greatest_index(const char *text, const char *call)
{
    long greatest = -1;
    for (; (text = find_in_code(text, call)); text++) {
        const char *comma = text + strcspn(text, ",)");
        char *end = NULL;
        long index = *comma == ',' ? strtol(comma + 1, &end, 10) : -1;
        if (end && end != comma + 1 && index > greatest) greatest = index;
    }
    return greatest;
}

static vp_status read_args(const vp_filter *filter, kernel_state *state)
{
    double *args = state->launch.args;
    const long count = (long)vp_get_numbers(filter, "args", args, VP_MAX_ARGS);
    if (count > VP_MAX_ARGS)
        return vp_fail(VP_ERR_ARGUMENT, "args has %ld numbers, but may have at most %d", count,
                       VP_MAX_ARGS);
    for (int i = 0; i < VP_MAX_INTEGERS; i++)
        if (fabs(args[i]) < 0x1p62) state->launch.integers[i] = llround(args[i]);
    const long last =
        vp_most(greatest_index(state->text, "vp_arg("), greatest_index(state->text, "vp_integer("));
    if (last < count) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT, "the kernel reads argument %ld, so args= needs %lu, not %ld",
                   last, last + 1UL, count);
}

/* What the last kernel may use. A macro could hide a call of any function. */
static unsigned uses_of(const vp_source *source)
{
    unsigned last = 0, any = source->macro_uses;
    for (size_t i = 0; i < source->function_count; i++) {
        any |= source->functions[i].uses;
        if (source->functions[i].code.source) last = source->functions[i].uses;
    }
    return source->macros.text || source->macro_uses ? any : last;
}

static vp_status find_radius(const vp_filter *filter, const char *text, vp_outline *outline)
{
    const vp_source *source = NULL;
    vp_status status = vp_context_source(filter->pipeline->context, text, &source);
    if (status != VP_OK) return status;
    unsigned uses = uses_of(source);
    double radius[3] = {0};
    if (vp_has(filter, "radius"))
        status = vp_get_axes(filter, "radius", radius);
    else if (uses & VP_USES_OFFSETS)
        status =
            vp_fail(VP_ERR_ARGUMENT, "the kernel reads neighbours, so radius= must say how far");
    for (int axis = 0; axis < 3; axis++) {
        if (!vp_has(filter, "radius"))
            radius[axis] = uses & VP_USES_NEIGHBOURS && outline->info->size[axis] > 1;
        outline->radius[axis] = (int)fmin(radius[axis], VP_MAX_RADIUS + 1);
        outline->cost *= 2 * radius[axis] + 1;
    }
    return status;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    kernel_state *state = vp_filter_state(filter);
    const char *path = vp_get_text(filter, "path");
    vp_status status = load(path, state);
    if (status != VP_OK) return vp_blame_file(status, "cannot read", path);
    state->launch = (vp_launch){VP_LAUNCH_SOURCE(state->text)};
    long input = greatest_index(state->text, "vp_in(");
    if (input > vp_has(filter, "with"))
        return vp_fail(VP_ERR_ARGUMENT, "the kernel reads vp_in(at, %ld), but %s", input,
                       input == 1 ? "with= is missing" : "there are only inputs 0 and 1");
    status = find_radius(filter, state->text, outline);
    filter->checks_reach = state->is_stencil = vp_has(filter, "radius") || outline->cost > 1;
    return status != VP_OK ? status : read_args(filter, state);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)region;
    const kernel_state *state = vp_filter_state(filter);
    return (state->is_stencil ? vp_run_stencil : vp_run_point)(job, &state->launch);
}

static bool changed(const vp_filter *filter)
{
    const kernel_state *state = vp_filter_state(filter);
    return !vp_path_is_unchanged(vp_get_text(filter, "path"), &state->stamp);
}

static void clear(vp_filter *filter)
{
    free(((kernel_state *)vp_filter_state(filter))->text);
}

const vp_filter_class vp_custom_kernel_class = {
    VP_FILTER_CLASS,
    .name = "kernel",
    .summary = "Runs your own per-pixel OpenCL kernel from a file",
    .help = "The file holds, for example, `VP_PIXEL_KERNEL(edge, at) { return vp_arg(at, 0) * "
            "(vp_right(at) - "
            "vp_left(at)); }`. It serves every pixel type, and each component on its own. It needs "
            "OpenCL: without a GPU, `auto` takes PoCL.",
    .parameters = parameters,
    .flags = VP_FILTER_OPENCL,
    .state_size = sizeof(kernel_state),
    .inform = inform,
    .generate = generate,
    .changed = changed,
    .clear = clear,
};

vp_filter *vp_kernel(vp_filter *input, const char *path)
{
    vp_filter *filter = vp_builtin_after(input, "kernel");
    vp_set(filter, "path", path);
    return vp_filter_checked(filter);
}
