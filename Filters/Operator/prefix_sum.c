/* Running sums along an axis. If lines have several blocks, a first pass makes an image of the
 * blocks' totals, and a nested prefix_sum of that gives their carries. So a piece or a tile needs
 * its input only from the start of a block. */
#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/job.h"
#include "Core/nested.h"
#include "scan.h"

#include <voxpipe/opencl.h>

/* A tile may need this many slices, and the totals take a double for that many samples. */
enum { SHORT_BLOCK = 32, LONGEST_WHOLE_LINE = 4096 };

static const char *const axes[] = {"x", "y", "z", "t"};

static const vp_parameter parameters[] = {
    {"axis", VP_PARAMETER_CHOICE, "x", "the axis to sum along", .choices = "x|y|z|t"},
    {0},
};

typedef struct state {
    vp_scan shape;   /* only what is the same for all jobs */
    int64_t carries; /* of a line */
    vp_image *table;
} state;

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    state *own = vp_filter_state(filter);
    const int64_t *size = outline->info->size;
    int axis = (int)vp_get_number(filter, "axis");
    bool consecutive = true, slowest = true;
    for (int other = 0; other < 4; other++) {
        consecutive &= other >= axis || size[other] == 1;
        slowest &= other <= axis || size[other] == 1;
    }
    /* Tiles and pieces are cut along the slowest axis, and seldom through other lines. */
    int64_t block = slowest || size[axis] > LONGEST_WHOLE_LINE ? SHORT_BLOCK : size[axis];
    own->shape = (vp_scan){axis, consecutive, consecutive ? VP_SCAN_BLOCK : block};
    own->carries = (size[axis] - 1) / own->shape.block;
    /* A sum that is asked for as f64 or i64 must not pass through f32. */
    if (vp_filter_cast_type(filter)) outline->info->type = vp_filter_cast_type(filter);
    outline->passes = own->carries > 0 ? 2 : 1;
    outline->cost = 20.0 * outline->passes;
    return VP_OK;
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    (void)input;
    const vp_scan *shape = &((const state *)vp_filter_state(filter))->shape;
    int64_t before = region->index[shape->axis] % shape->block;
    needed->index[shape->axis] -= before;
    needed->size[shape->axis] += before;
}

static vp_status make_table(const vp_filter *filter, state *own)
{
    vp_info info = filter->info;
    info.type = VP_F64;
    info.size[own->shape.axis] = own->carries;
    own->table = vp_image_make(filter->pipeline->context, &info);
    return own->table ? vp_nested_set_aside(filter, own->table, VP_OVERWRITE) : VP_ERR_MEMORY;
}

static vp_status sum_table(vp_filter *filter, state *own)
{
    vp_pipeline *nested = vp_nested_new(filter);
    vp_filter *sums = vp_prefix_sum(vp_input(nested, own->table), axes[own->shape.axis]);
    vp_nested_place(filter, nested);
    vp_status status = vp_update(sums);
    vp_image_release(own->table);
    own->table = vp_image_retain(vp_output(sums));
    vp_nested_free(filter, nested);
    return status == VP_OK ? vp_nested_set_aside(filter, own->table, VP_READ) : status;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    (void)totals;
    state *own = vp_filter_state(filter);
    *kind = pass == 0 && own->carries > 0 ? VP_PASS_MEASURE : VP_PASS_LAST;
    if (own->carries == 0) return VP_OK;
    return pass == 0 ? make_table(filter, own) : sum_table(filter, own);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    const state *own = vp_filter_state(filter);
    vp_scan scan = own->shape;
    scan.totals_only = job->kind == VP_PASS_MEASURE;
    scan.from = region->index[scan.axis];
    scan.to = scan.from + region->size[scan.axis];
    /* A block's total falls to the job that has its last sample. */
    vp_range blocks = {scan.from / scan.block, scan.totals_only
                                                   ? vp_least(scan.to / scan.block, own->carries)
                                                   : vp_divide_up(scan.to, scan.block)};
    if (blocks.to <= blocks.from) return VP_OK;
    scan.blocks = vp_region_along(region, scan.axis, blocks);

    if (!scan.totals_only) blocks = (vp_range){vp_most(0, blocks.from - 1), blocks.to - 1};
    vp_status status = VP_OK;
    if (blocks.to > blocks.from) {
        vp_image_page_out(own->table);
        vp_region entries = vp_region_along(region, scan.axis, blocks);
        status = vp_job_borrow(job, &(vp_piece){own->table, vp_info_region(&own->table->info)},
                               job->device, &entries, scan.totals_only ? VP_OVERWRITE : VP_READ,
                               &scan.table);
    }
    if (status != VP_OK) return status;
    return vp_job_is_opencl(job) ? vp_scan_on_device(job, &scan) : vp_scan_on_host(job, &scan);
}

static void finish(vp_filter *filter)
{
    state *own = vp_filter_state(filter);
    vp_image_release(own->table);
    own->table = NULL;
}

const vp_filter_class vp_prefix_sum_class = {
    VP_FILTER_CLASS,
    .name = "prefix_sum",
    .summary = "The running sum along an axis, up to and including each pixel",
    .help = "It adds in double and rounds each sum once. With type=f64 or type=i64, sums of whole "
            "numbers are exact up to 2^53.",
    .parameters = parameters,
    .state_size = sizeof(state),
    .inform = inform,
    .request = request,
    .generate = generate,
    .next_pass = next_pass,
    .finish = finish,
};

vp_filter *vp_prefix_sum(vp_filter *input, const char *axis)
{
    vp_filter *filter = vp_builtin_after(input, "prefix_sum");
    vp_set(filter, "axis", axis);
    return vp_filter_checked(filter);
}
