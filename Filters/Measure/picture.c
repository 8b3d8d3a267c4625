/* Draws slices side by side, in square pixels of 8 bits. */
#include "Filters/Measure/picture.h"

#include "Core/Cpu/rows.h"
#include "Core/checked.h"
#include "Core/error.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PANELS = 3, GAP = 4, GAP_GREY = 64, MOST_SORTED = 1 << 17 };
/* The share of the samples that lies beyond each end of the window. */
static const double TAIL = 0.005;

typedef struct panel {
    int axes[2];     /* of the slice, across and down the picture */
    int64_t size[2]; /* in the picture's pixels */
    int64_t left, top;
    bool upturned;
} panel;

typedef struct layout {
    panel panels[MOST_PANELS];
    int count, channels;
    vp_picture_style style;
} layout;

typedef struct window {
    double lower, upper;
} window;

static vp_status choose_style(const vp_filter *whole, const vp_info *slice, layout *own)
{
    bool has_colours = slice->components == 3 || slice->components == 4;
    bool has_labels = slice->components == 1 && (slice->type == VP_U32 || slice->type == VP_U64);
    own->style = (vp_picture_style)vp_get_number(whole, "style");
    if (own->style == VP_PICTURE_AUTO)
        own->style = has_colours  ? VP_PICTURE_RGB
                     : has_labels ? VP_PICTURE_LABELS
                                  : VP_PICTURE_GREY;
    own->channels = own->style == VP_PICTURE_GREY ? 1 : 3;
    if (own->style == VP_PICTURE_RGB ? has_colours
                                     : own->style == VP_PICTURE_GREY || slice->components == 1)
        return VP_OK;
    return vp_fail(
        VP_ERR_ARGUMENT, "style=%s needs %s, but the image has %d", vp_get_text(whole, "style"),
        own->style == VP_PICTURE_RGB ? "3 or 4 components" : "one component", slice->components);
}

static panel panel_for(const vp_info *slice, bool of_volume)
{
    const int64_t *size = slice->size;
    panel made = {{size[0] == 1 && size[1] > 1 && size[2] > 1, size[2] > 1 ? 2 : 1}};
    /* A slice of a volume is seen with the patient's head, or the stack's top, upwards. */
    made.upturned = of_volume && made.axes[1] == 2 && slice->direction[8] >= 0;
    return made;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    layout *own = vp_filter_state(filter);
    const vp_filter *whole = vp_filter_whole(filter);
    const vp_info *image = vp_filter_input_info(whole, 0);
    double finest = INFINITY, longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (image->size[axis] == 1) continue;
        finest = fmin(finest, image->spacing[axis]);
        longest = fmax(longest, image->spacing[axis] * (double)image->size[axis]);
    }
    double pixel = fmax(finest, longest / vp_get_number(whole, "max_size"));

    int64_t width = -GAP, height = 0;
    const vp_info *slice;
    for (; (slice = vp_filter_input_info(filter, own->count)); own->count++) {
        panel *next = &own->panels[own->count];
        *next = panel_for(slice, vp_has(filter, "with"));
        for (int side = 0; side < 2; side++) {
            int64_t size = slice->size[next->axes[side]];
            double length = (double)size * slice->spacing[next->axes[side]];
            next->size[side] = size == 1 ? 1 : vp_most(1, llround(length / pixel));
        }
        next->left = width + GAP;
        width = next->left + next->size[0];
        height = vp_most(height, next->size[1]);
    }
    for (int i = 0; i < own->count; i++) own->panels[i].top = (height - own->panels[i].size[1]) / 2;
    vp_status status = choose_style(whole, image, own);
    *outline->info = vp_info_make(VP_U8, width, height, 1);
    outline->info->components = own->channels;
    return status;
}

/* What a pixel of the panel shows: three values for RGB, and otherwise one. */
static void look(const layout *own, const panel *shown, const vp_view *slice, int64_t x, int64_t y,
                 double values[3])
{
    const int64_t place[2] = {x, shown->upturned ? shown->size[1] - 1 - y : y};
    int64_t at[3] = {0};
    for (int side = 0; side < 2; side++)
        at[shown->axes[side]] =
            (int64_t)(((double)place[side] + 0.5) * (double)slice->region.size[shown->axes[side]] /
                      (double)shown->size[side]);
    const char *pixel = vp_view_at(slice, at[0], at[1], at[2], 0);
    vp_convert_function *load = vp_rows_baseline.convert[VP_F64][slice->type];
    load(values, pixel, own->style == VP_PICTURE_RGB ? 3 : 1);
    for (int c = 1; c < slice->components && own->style == VP_PICTURE_GREY; c++) {
        load(&values[1], pixel + (size_t)c * vp_type_size(slice->type), 1);
        values[0] = hypot(values[0], values[1]);
    }
}

static int compare_values(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* From an even sample of what is shown, or its whole range if that sample is nearly flat. */
static vp_status find_window(const vp_job *job, const layout *own, const vp_view slices[],
                             window *found)
{
    int64_t total = 0, seen = 0;
    for (int i = 0; i < own->count; i++)
        total += own->panels[i].size[0] * own->panels[i].size[1] * own->channels;
    /* Odd and no multiple of 3, it keeps to no column or colour. */
    const int64_t stride = total <= MOST_SORTED ? 1 : 6 * vp_divide_up(total / 6, MOST_SORTED) + 1;
    double *sorted = malloc((size_t)(total / stride + 1) * sizeof *sorted);
    if (!sorted) return vp_fail_memory();
    size_t count = 0;
    *found = (window){NAN, NAN};
    for (int i = 0; i < own->count; i++) {
        const panel *shown = &own->panels[i];
        for (int64_t pixel = 0; pixel < shown->size[0] * shown->size[1]; pixel++) {
            if (pixel % MOST_SORTED == 0 && vp_job_cancelled(job))
                break; /* the first row reports it */
            double values[3];
            look(own, shown, &slices[i], pixel % shown->size[0], pixel / shown->size[0], values);
            for (int c = 0; c < own->channels; c++) {
                if (!isfinite(values[c])) continue;
                *found = (window){fmin(found->lower, values[c]), fmax(found->upper, values[c])};
                if (seen++ % stride == 0) sorted[count++] = values[c];
            }
        }
    }
    qsort(sorted, count, sizeof *sorted, compare_values);
    size_t tail = (size_t)(TAIL * (double)count);
    if (count > 0 && sorted[tail] < sorted[count - 1 - tail])
        *found = (window){sorted[tail], sorted[count - 1 - tail]};
    free(sorted);
    return VP_OK;
}

static vp_status choose_window(const vp_job *job, const vp_filter *filter, const vp_view slices[],
                               window *chosen)
{
    const layout *own = vp_filter_state(filter);
    double lower = vp_get_number(vp_filter_whole(filter), "lower");
    double upper = vp_get_number(vp_filter_whole(filter), "upper");
    *chosen = (window){0, UINT8_MAX};
    bool as_it_is =
        own->style == VP_PICTURE_LABELS || (own->style == VP_PICTURE_RGB && slices->type == VP_U8);
    vp_status status = as_it_is || (isfinite(lower) && isfinite(upper))
                           ? VP_OK
                           : find_window(job, own, slices, chosen);
    /* A flat image is white, unless it is 0 or less. */
    if (!(chosen->lower < chosen->upper)) chosen->lower = fmin(0, chosen->lower);
    if (isfinite(lower)) chosen->lower = lower;
    if (isfinite(upper)) chosen->upper = upper;
    return status;
}

static uint8_t shade(double value, window ends)
{
    if (!(value > ends.lower)) return 0;
    if (!(value < ends.upper)) return UINT8_MAX;
    return (uint8_t)lrint(UINT8_MAX *
                          ((value / 2 - ends.lower / 2) / (ends.upper / 2 - ends.lower / 2)));
}

/* Steps of the golden ratio round the hues keep neighbouring labels far apart. */
static void colour(double label, uint8_t rgb[3])
{
    uint32_t number = isfinite(label) ? (uint32_t)fmod(fabs(label), 0x1p32) : 0;
    double hue = (uint32_t)(number * 0x9e3779b9U) * 0x1p-32;
    double strength = number % 3 == 0 ? 0.55 : 0.9, light = number % 5 == 0 ? 190 : 255;
    for (int c = 0; c < 3; c++) {
        double away = fabs(fmod(hue + (3 - c) / 3.0, 1) - 0.5);
        double share = fmin(1, fmax(0, 6 * away - 1));
        rgb[c] = number == 0 ? 0 : (uint8_t)lrint(light * (1 - strength * (1 - share)));
    }
}

static void draw_row(const layout *own, const panel *shown, const vp_view *slice, window ends,
                     int64_t y, uint8_t *out)
{
    for (int64_t x = 0; x < shown->size[0]; x++, out += own->channels) {
        double values[3];
        look(own, shown, slice, x, y, values);
        if (own->style == VP_PICTURE_LABELS)
            colour(values[0], out);
        else
            for (int c = 0; c < own->channels; c++) out[c] = shade(values[c], ends);
    }
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const layout *own = vp_filter_state(filter);
    vp_view out, slices[MOST_PANELS] = {0};
    window ends;
    vp_status status = vp_job_output(job, &out);
    for (int i = 0; i < own->count && status == VP_OK; i++)
        status = vp_job_input(job, i, VP_TYPE_NONE, &slices[i]);
    if (status == VP_OK) status = choose_window(job, filter, slices, &ends);
    for (int64_t y = 0; y < region->size[1] && status == VP_OK; y++) {
        memset(vp_view_at(&out, 0, y, 0, 0), GAP_GREY, (size_t)(region->size[0] * own->channels));
        for (int i = 0; i < own->count; i++) {
            const panel *shown = &own->panels[i];
            if (y >= shown->top && y < shown->top + shown->size[1])
                draw_row(own, shown, &slices[i], ends, y - shown->top,
                         vp_view_at(&out, shown->left, y, 0, 0));
        }
        status = vp_job_progress(job, (double)y / (double)region->size[1]);
    }
    return status;
}

static const vp_parameter parameters[] = {
    {"with", VP_PARAMETER_INPUT, .flags = VP_PARAMETER_OWN_GRID | VP_PARAMETER_LIST},
    {0},
};

const vp_filter_class vp_picture_class = {
    VP_FILTER_CLASS,
    .name = "picture",
    .summary = "Draws slices side by side",
    .parameters = parameters,
    .flags = VP_FILTER_HOST | VP_FILTER_GLOBAL,
    .state_size = sizeof(layout),
    .inform = inform,
    .generate = generate,
};
