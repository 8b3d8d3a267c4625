/* A table of each object's size, place, shape and intensity, and a CSV file of it. */
#include "Core/Files/file.h"
#include "Core/Files/path.h"
#include "Core/Output/claims.h"
#include "Core/Output/outputs.h"
#include "Core/Output/replace.h"
#include "Core/builtin.h"
#include "Core/chain.h"
#include "Filters/Measure/keys.h"
#include "Filters/Objects/columns.h"
#include "Filters/Objects/csv.h"
#include "Filters/Objects/lookup.h"
#include "Filters/origin.h"

/* In a second scan, an object's greatest magnitude is scaled to just below 2 to this power. */
enum { PEAK_BITS = 62 };

static const vp_parameter parameters[] = {
    {"intensity", VP_PARAMETER_INPUT, NULL, "an image whose values are measured in each object",
     VP_PARAMETER_OWN_COMPONENTS},
    {"path", VP_PARAMETER_TEXT, NULL, "a .csv file for the table"},
    {0},
};

typedef struct state {
    vp_outputs outputs; /* first, for the vp_writer_ hooks */
    bool is_written;    /* and waits to be committed */
    vp_inventory inventory;
    vp_lookup shifts;
} state;

static vp_status name_the_file(vp_status status, const vp_filter *filter)
{
    return vp_blame_file(status, "cannot write", vp_get_text(filter, "path"));
}

static int detail_of(const vp_filter *filter)
{
    return vp_has(filter, "intensity") ? VP_DETAIL_LEVELS : VP_DETAIL_MOMENTS;
}

static bool gives(const vp_filter *step, vp_output_rule kind)
{
    return step && step->descriptor->output == kind;
}

static void check_origins(const vp_filter *filter)
{
    const vp_filter *labels = vp_origin(filter, 0), *intensity = vp_origin(filter, 1);
    vp_warn_of_level_set(filter);
    if (gives(intensity, VP_OUTPUT_LABELS) && !gives(labels, VP_OUTPUT_LABELS) &&
        !gives(labels, VP_OUTPUT_MASK))
        vp_warn(filter,
                "'intensity' is the labels of %s, and each value of the input is taken as "
                "an object; are the two swapped?",
                intensity->descriptor->name);
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_info *intensity = vp_filter_input_info(filter, 1);
    if (intensity && intensity->components != 1)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the intensity must have one component, but it has %d; pick one with "
                       "channel, and measure each in a step of its own",
                       intensity->components);
    check_origins(filter);
    outline->cost = intensity ? 30 : 10;
    const vp_status status = vp_inventory_check(filter, detail_of(filter));
    const char *path = vp_get_text(filter, "path");
    if (status != VP_OK || !path) return status;
    if (!vp_path_ends_with(path, ".csv"))
        return vp_fail(VP_ERR_ARGUMENT, "the table is a CSV, so \"%s\" must end in .csv", path);
    filter->claim = vp_claim_path;
    return vp_replacement_check(path) == VP_OK ? vp_claims_check(filter)
                                               : name_the_file(vp_last_status(), filter);
}

/* Gives each object whose levels were not exact the shift that suits it. False if there is none. */
static bool choose_shifts(const vp_filter *filter, const vp_inventory *inventory)
{
    const vp_info *intensity = vp_filter_input_info(filter, 1);
    bool any = false;
    for (size_t i = 0; intensity && intensity->type >= VP_F16 && i < inventory->count; i++) {
        vp_measured *each = (vp_measured *)inventory->list[i].object;
        if (!each->levels.lost) continue;
        const double peak = fmax(fabs(vp_key_value(intensity->type, each->levels.least)),
                                 fabs(vp_key_value(intensity->type, each->levels.most)));
        if (!isfinite(peak)) continue;
        const int shift = PEAK_BITS - 1 - ilogb(peak);
        each->object.value = (uint32_t)(shift + VP_SHIFT_BIAS);
        any = true;
    }
    return any;
}

static vp_status write_table(vp_filter *filter, state *own, const vp_data_table *table)
{
    const char *path = vp_get_text(filter, "path");
    vp_outputs_free(&own->outputs);
    if (!path || vp_chain_rehearses(filter)) return VP_OK;
    vp_file file;
    vp_status status = vp_outputs_add(&own->outputs, path, &file);
    if (status == VP_OK) status = vp_csv_write(filter, table, &file);
    if (status == VP_OK) status = vp_outputs_close(&own->outputs);
    own->is_written = status == VP_OK;
    if (own->is_written) vp_chain_finish_last(filter);
    return name_the_file(status, filter);
}

static vp_status publish(vp_filter *filter, state *own)
{
    vp_data_table *table = NULL;
    vp_status status = vp_filter_set_result(filter, "count", (double)own->inventory.count);
    if (status == VP_OK) status = vp_tabulate(filter, &own->inventory, &table);
    vp_inventory_free(&own->inventory);
    if (status == VP_OK) status = write_table(filter, own, table);
    if (status == VP_OK) return vp_filter_set_table(filter, "objects", table);
    vp_data_table_release(table);
    return status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    state *own = vp_filter_state(filter);
    const char *path = vp_get_text(filter, "path");
    *kind = VP_PASS_DONE;
    if (own->is_written) return name_the_file(vp_outputs_commit(&own->outputs), filter);
    vp_status status = pass > 0 ? vp_inventory_end(filter, &own->inventory)
                       : path   ? vp_claims_check(filter)
                                : VP_OK;
    if (status != VP_OK) return status;
    if (pass > 1 || (pass == 1 && !choose_shifts(filter, &own->inventory)))
        return publish(filter, own);
    *kind = VP_PASS_MEASURE;
    if (pass == 1) status = vp_lookup_make(&own->shifts, &own->inventory);
    if (status != VP_OK) return status;
    return vp_inventory_start(&own->inventory, detail_of(filter), &own->shifts);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    return vp_inventory_scan(job, &((state *)vp_filter_state(filter))->inventory, region);
}

static void finish(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    vp_inventory_free(&own->inventory);
    vp_lookup_free(&own->shifts);
    own->is_written = false;
    vp_writer_finish(filter);
}

/* The file is also due if the step has only been timed since. */
static bool changed(const vp_filter *filter)
{
    const vp_outputs *outputs = &((const state *)vp_filter_state(filter))->outputs;
    return vp_has(filter, "path") && (!outputs->committed || vp_writer_changed(filter));
}

const vp_filter_class vp_measure_class = {
    VP_FILTER_CLASS,
    .name = "measure",
    .summary = "Measures each labelled object: its size, place, shape and intensity",
    .example = "intensity=@b",
    .help =
        "An object is all the pixels of one label at one time point, and 0 is the background. "
        "Labels have one component and may be negative, huge or sparse. Floating-point ones must "
        "be whole numbers, or NaN for the background. The number count says how many objects there "
        "are, and the table objects has a row for each, by time point and then by label. Its "
        "columns are label; count, in pixels; volume; centroid_x, _y and _z; box_index_x, _y and "
        "_z and box_size_x, _y and _z, in pixels, as `crop` takes them; major_length, "
        "middle_length and minor_length, the diameters of the ellipsoid that has the second "
        "moments of the pixels' centres; and major_x, _y and _z and minor_x, _y and _z, those "
        "axes' directions, each with its largest component positive. All but the count and the "
        "box are physical: in the image's unit, with its origin and direction applied. An image "
        "with an axis of size 1 is a plane, where volume is the area and there is no "
        "middle_length. With intensity there follow mean, std, min, max, sum and nan_count. NaNs "
        "are left out of the others, and an infinity makes std NaN. std divides by count - 1, and "
        "is 0 for one sample. Several time points add time_point, from 0. Sums are exact, except "
        "that floating-point samples which are not all multiples of 2^-40 below 2^23 take a second "
        "scan, and are cut to 2^-61 of their object's greatest magnitude. The CSV has a line of "
        "names, then numbers that read back exactly; it appears only when the whole update has "
        "succeeded. Beyond the memory budget, it takes about 500 bytes for each object.",
    .itk_name = "LabelShapeStatistics, LabelIntensityStatistics",
    .itk_difference =
        "A length is the root of 20 times ITK's principal moment, or of 16 times in a plane, as in "
        "scikit-image. The volume allows for a sheared direction, as of a tilted gantry. There are "
        "no perimeters, medians or higher moments.",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
    .changed = changed,
    .clear = vp_writer_clear,
};

vp_filter *vp_measure(vp_filter *labels)
{
    return vp_builtin_after(labels, "measure");
}
