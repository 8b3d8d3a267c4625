/* Numbers objects by their size, and drops unwanted ones: an inventory, and then a lookup. */
#include "Core/builtin.h"
#include "Filters/Objects/lookup.h"
#include "Filters/Objects/runs.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "Core/geometry.h"
#include "Core/job.h"
#include "Filters/labels.h"
#include "Filters/origin.h"
#include "relabel_text.h"

#include <stdlib.h>
#include <string.h>

/* relabel.cl has the first too. */
enum { ROWS = 8, ITEM_PIXELS = 1 << 16 };

static const vp_parameter parameters[] = {
    {"min_size", VP_PARAMETER_INTEGER, "0", "drop objects of fewer pixels than this", 0, 0, 0x1p53},
    {"max_size", VP_PARAMETER_INTEGER, NULL, "drop objects of more pixels than this", 0, 1, 0x1p53},
    {"drop_border", VP_PARAMETER_BOOLEAN, "false", "drop objects that touch the image's border"},
    {0},
};

typedef struct state {
    vp_inventory inventory;
    vp_lookup numbers;
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const double least = vp_get_number(filter, "min_size"),
                 most = vp_get_number(filter, "max_size");
    if (least > most)
        return vp_fail(VP_ERR_ARGUMENT, "min_size, %.0f, is above max_size, %.0f", least, most);
    const vp_filter *origin = vp_origin(filter, 0);
    if (origin && origin->descriptor->output == VP_OUTPUT_MASK)
        vp_warn(filter,
                "the result of %s is a mask, so all of it is one object; put 'label' after "
                "it to number its pieces",
                origin->descriptor->name);
    /* The labels are known to fit, and are stored as they are. */
    const vp_type cast = vp_filter_cast_type(filter);
    if (cast == VP_U8 || cast == VP_U16) outline->info->type = cast;
    outline->passes = 2;
    outline->cost = 20;
    return vp_inventory_check(filter, VP_DETAIL_BOX);
}

static bool touches_border(const vp_object *object, const int64_t size[4])
{
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] > 1 && (object->low[axis] == 0 || object->high[axis] == size[axis] - 1))
            return true;
    return false;
}

/* Lists the objects that stay, with keys that put the largest first. Returns how many they are. */
static size_t choose(const vp_filter *filter, const vp_inventory *inventory, vp_listed *kept)
{
    const double least = vp_get_number(filter, "min_size"),
                 most = vp_get_number(filter, "max_size");
    const bool drops_border = vp_get_number(filter, "drop_border") != 0;
    const int64_t *size = vp_filter_input_info(filter, 0)->size;
    size_t count = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        vp_object *object = inventory->list[i].object;
        if ((double)object->count < least || (double)object->count > most) continue;
        if (drops_border && touches_border(object, size)) continue;
        kept[count++] = (vp_listed){~object->count, object};
    }
    return count;
}

static vp_status give_numbers(const vp_filter *filter, const vp_listed *sorted, size_t count)
{
    uint64_t number = 0, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        number = i > 0 && sorted[i].object->time == sorted[i - 1].object->time ? number + 1 : 1;
        sorted[i].object->value = (uint32_t)number;
        if (number > greatest) greatest = number;
    }
    const vp_type type = vp_filter_cast_type(filter) ? vp_filter_cast_type(filter) : VP_U32;
    if (greatest <= vp_greatest_label(type)) return VP_OK;
    return vp_fail(VP_ERR_ARGUMENT,
                   "there are %llu objects, but labels of type %s end at %llu; choose a wider type "
                   "or drop more objects",
                   (unsigned long long)greatest, vp_type_name(type),
                   (unsigned long long)vp_greatest_label(type));
}

static vp_status renumber(vp_filter *filter, state *own)
{
    vp_listed *kept = malloc((own->inventory.count + 1) * sizeof *kept);
    if (!kept) return vp_fail_memory();
    const size_t count = choose(filter, &own->inventory, kept);
    vp_status status = vp_sort_objects(filter, kept, count);
    if (status == VP_OK) status = give_numbers(filter, kept, count);
    free(kept);
    if (status == VP_OK) status = vp_lookup_make(&own->numbers, &own->inventory);
    if (status == VP_OK) status = vp_filter_set_result(filter, "count", (double)count);
    if (status != VP_OK) return status;
    return vp_filter_set_result(filter, "dropped", (double)(own->inventory.count - count));
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    state *own = vp_filter_state(filter);
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_LAST;
    if (pass == 0) return vp_inventory_start(&own->inventory, VP_DETAIL_BOX, &own->numbers);
    vp_status status = vp_inventory_end(filter, &own->inventory);
    if (status == VP_OK) status = renumber(filter, own);
    vp_inventory_free(&own->inventory);
    return status;
}

typedef struct painting {
    const vp_lookup *numbers;
    const vp_run_loops *loops;
    vp_view in, out;
    int64_t shape[4];
} painting;

static vp_status paint_row(const painting *all, const int64_t at[4], int width)
{
    vp_label_run runs[VP_LONGEST_ROW];
    const int count = all->loops->find[all->in.type](
        vp_view_at(&all->in, at[0], at[1], at[2], at[3]), width, runs);
    if (count < 0) return vp_fail_label((int64_t[]){at[0] - 1 - count, at[1], at[2], at[3]});
    const vp_label_map *map = vp_lookup_at(all->numbers, at[3]);
    void *out = vp_view_at(&all->out, at[0], at[1], at[2], at[3]);
    const vp_type type = all->out.type;
    memset(out, 0, (size_t)(width * all->out.stride_bytes[0]));
    for (const vp_label_run *run = runs; run < runs + count; run++) {
        const uint32_t number = vp_look_up(map, run->label);
        const int start = run->start, end = start + run->length;
        if (type == VP_U8)
            memset((uint8_t *)out + start, (int)number, (size_t)run->length);
        else if (type == VP_U16)
            for (int x = start; x < end; x++) ((uint16_t *)out)[x] = (uint16_t)number;
        else
            for (int x = start; x < end; x++) ((uint32_t *)out)[x] = number;
    }
    return VP_OK;
}

static vp_status paint_tile(void *user, size_t item, int worker)
{
    (void)worker;
    const painting *all = user;
    const vp_region tile = vp_region_tile(&all->out.region, all->shape, item);
    const int64_t *first = tile.index, *size = tile.size;
    vp_status status = VP_OK;
    for (int64_t t = first[3]; t < first[3] + size[3]; t++)
        for (int64_t z = first[2]; z < first[2] + size[2]; z++)
            for (int64_t y = first[1]; y < first[1] + size[1]; y++)
                for (int64_t x = 0; x < size[0] && status == VP_OK; x += VP_LONGEST_ROW)
                    status = paint_row(all, (int64_t[]){first[0] + x, y, z, t},
                                       (int)vp_least(VP_LONGEST_ROW, size[0] - x));
    return status;
}

static vp_status paint_on_host(vp_job *job, const vp_lookup *numbers, const vp_region *region)
{
    painting all = {numbers, VP_FOR_JOB(vp_run_loops, job)};
    vp_status status = vp_job_input(job, 0, VP_TYPE_NONE, &all.in);
    if (status == VP_OK) status = vp_job_output(job, &all.out);
    if (status != VP_OK) return status;
    vp_region_run_shape(region, ITEM_PIXELS, all.shape);
    return vp_job_parallel(job, vp_region_tile_count(region, all.shape), paint_tile, &all);
}

static vp_status paint_slice(void *job, const vp_region *frame, const vp_device_lookup *held)
{
    const vp_argument arguments[] = {VP_BIND_INPUT("in", 0),
                                     VP_BIND_OUTPUT("out"),
                                     VP_BIND_SCRATCH("offsets", held->offsets),
                                     VP_BIND_SCRATCH("values", held->values),
                                     VP_BIND_DATA("slice", &held->slice, sizeof held->slice),
                                     VP_BIND_INTEGER("time", frame->index[3]),
                                     {0}};
    const int64_t *size = frame->size;
    return vp_run_opencl(
        job, &(vp_opencl_launch){
                 VP_OPENCL_LAUNCH(vp_relabel_text), .arguments = arguments,
                 .items = {(size_t)size[0], (size_t)vp_divide_up(size[1], ROWS), (size_t)size[2]}});
}

static vp_status paint_on_device(vp_job *job, const vp_lookup *numbers, const vp_region *region)
{
    /* The images take their memory first, and the lookup makes do with what is left. */
    vp_status status = vp_job_gather(job);
    if (status == VP_OK) status = vp_job_own_output(job, job->device, &(vp_view){0});
    return status != VP_OK ? status : vp_lookup_each_slice(job, numbers, region, paint_slice, job);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    state *own = vp_filter_state(filter);
    if (vp_job_pass(job) == 0) return vp_inventory_scan(job, &own->inventory, region);
    return (vp_job_is_opencl(job) ? paint_on_device : paint_on_host)(job, &own->numbers, region);
}

static void finish(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    vp_inventory_free(&own->inventory);
    vp_lookup_free(&own->numbers);
}

const vp_filter_class vp_relabel_class = {
    VP_FILTER_CLASS,
    .name = "relabel",
    .summary = "Numbers objects from 1, the largest first, and drops unwanted ones",
    .help = "An object is all the pixels of one label, whether or not they touch; labels are as "
            "for `measure`. Of two objects of one size, that with the lower label comes first. "
            "Dropped objects become 0. An axis of size 1 has no border. Each time point is "
            "numbered on its own. It measures count and dropped: how many objects stay and how "
            "many do not, over all time points. A `type` that cannot hold every new label is an "
            "error. Beyond the memory budget, it takes about 120 bytes for each object.",
    .itk_name = "RelabelComponent",
    .itk_difference = "It also has max_size and drop_border, and the result is u32 whatever the "
                      "input's type.",
    .parameters = parameters,
    .output = VP_OUTPUT_LABELS,
    .state_size = sizeof(state),
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
};

vp_filter *vp_relabel(vp_filter *labels)
{
    return vp_builtin_after(labels, "relabel");
}
