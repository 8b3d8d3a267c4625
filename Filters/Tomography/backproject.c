/* The `backproject` filter: smears each projection back along its rays. */
#include "backproject.h"

#include "Core/builtin.h"
#include "Core/checked.h"
#include "Core/geometry.h"

#include <inttypes.h>
#include <voxpipe/opencl.h>

enum { AXIS_INPUT = 1 };
/* Single precision places a voxel to a thirtieth of a pixel on a detector of this side. */
enum { MOST_PIXELS = 1 << 18 };
static const double NEAREST = 0.01, FARTHEST_PIXEL = 1e12;

typedef struct state {
    vp_ct_scan scan; /* first, for the shared hooks */
    vp_info volume;
    atomic_bool has_warned; /* in this execution */
} state;

vp_ct_form vp_backprojection_matrix(const vp_backprojection *what, int64_t view,
                                    double matrix[3][4])
{
    vp_ct_matrix(what->scan, view, what->volume, matrix);
    const double pixels = (double)vp_most(what->scan->columns, what->scan->rows);
    for (int axis = 0; axis < 3; axis++) {
        const double middle = (double)(what->volume->size[axis] - 1) / 2;
        for (int k = 0; k < 3; k++) {
            matrix[k][3] += matrix[k][axis] * middle;
            if (fabs(matrix[k][axis]) * middle * (k == 2 ? pixels : 1) < VP_CT_NEGLIGIBLE)
                matrix[k][axis] = 0;
        }
    }
    if (matrix[2][2] != 0) return VP_CT_OBLIQUE;
    if (matrix[0][2] != 0) return VP_CT_TILTED;
    return what->scan->is_cone || matrix[1][0] != 0 || matrix[1][1] != 0 ? VP_CT_UPRIGHT
                                                                         : VP_CT_FLAT;
}

static vp_status check_view(const state *self, int64_t view)
{
    double matrix[3][4];
    vp_ct_matrix(&self->scan, view, &self->volume, matrix);
    const int64_t *size = self->volume.size;
    for (int k = 0; k < 3; k++) {
        double least = matrix[k][3], most = matrix[k][3];
        for (int axis = 0; axis < 3; axis++) {
            const double step = matrix[k][axis] * (double)(size[axis] - 1);
            *(step < 0 ? &least : &most) += step;
        }
        if (k == 2 && !(least >= NEAREST))
            return vp_fail(VP_ERR_ARGUMENT,
                           "the volume, of %g x %g x %g mm, reaches the source in view %" PRId64
                           ": give a smaller size or spacing, or check the units of the scan",
                           (double)size[0] * self->volume.spacing[0],
                           (double)size[1] * self->volume.spacing[1],
                           (double)size[2] * self->volume.spacing[2], view);
        if (!(least > -FARTHEST_PIXEL && most < FARTHEST_PIXEL))
            return vp_fail(VP_ERR_ARGUMENT,
                           "in view %" PRId64 " the volume lands over %g pixels from the detector: "
                           "check the units of the scan and the spacing",
                           view, FARTHEST_PIXEL);
    }
    return VP_OK;
}

static vp_status inform_part(vp_filter *filter, vp_outline *outline)
{
    state *self = vp_filter_state(filter);
    const vp_info *stack = vp_filter_input_info(filter, 0);
    if (stack->size[0] > MOST_PIXELS || stack->size[1] > MOST_PIXELS)
        return vp_fail(VP_ERR_ARGUMENT,
                       "the detector has %" PRId64 " x %" PRId64
                       " pixels, but may have at most %d on a side",
                       stack->size[0], stack->size[1], MOST_PIXELS);
    vp_status status = vp_ct_scan_read(filter, stack, &self->scan);
    if (status == VP_OK) status = vp_ct_volume(filter, &self->scan, outline->info);
    if (status != VP_OK) return status;
    if (self->scan.center_is_auto && !vp_filter_input_info(filter, AXIS_INPUT))
        return vp_fail(VP_ERR_ARGUMENT,
                       "center=auto needs projections that are not filtered: use fbp, or give the "
                       "column that find_center reports");
    outline->info->type = vp_get_number(filter, "precision") == 1 ? VP_F16 : VP_F32;
    outline->cost = (self->scan.is_cone ? 16 : 4) * (double)self->scan.count;
    self->volume = *outline->info;
    for (int64_t view = 0; view < self->scan.count && status == VP_OK; view++)
        status = check_view(self, view);
    return status;
}

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    const vp_type usual = outline->info->type;
    vp_ct_warn_of_sinogram(filter);
    const vp_status status = inform_part(filter, outline);
    if (outline->info->type != VP_F16) outline->info->type = usual;
    return status;
}

/* The sums are in float, so only a part can give them as f64. */
static vp_filter *expand(vp_filter *filter, const vp_outline *outline)
{
    if (outline->info->type != VP_F64) return filter;
    return vp_part_inherit(
        vp_part_new(filter, &vp_backproject_part_class, vp_filter_input(filter, 0)),
        VP_CT_SCAN_NAMES " " VP_CT_VOLUME_NAMES " " VP_BACKPROJECT_NAMES);
}

static void request(const vp_filter *filter, int input, const vp_region *region, vp_region *needed)
{
    const state *self = vp_filter_state(filter);
    if (input == 0) *needed = vp_ct_shadow(&self->scan, &self->volume, region);
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    state *self = vp_filter_state(filter);
    atomic_bool overflows = false;
    vp_backprojection what = {&self->scan, &self->volume, self->volume.type == VP_F16,
                              vp_get_number(filter, "interpolation") == 1, &overflows};
    vp_ct_scan centered = {0};
    vp_status status = VP_OK;
    if (self->scan.center_is_auto) {
        double center = 0;
        what.scan = &centered;
        status = vp_ct_read_axis(job, AXIS_INPUT, &center);
        if (status == VP_OK) status = vp_ct_scan_centered(&self->scan, center, &centered);
    }
    if (status == VP_OK)
        status = vp_job_is_opencl(job) ? vp_backproject_on_device(job, &what, region)
                                       : vp_backproject_on_host(job, &what, region);
    vp_ct_scan_clear(&centered);
    if (overflows && !atomic_exchange(&self->has_warned, true))
        vp_warn(filter, "some voxels are infinite, as precision=half holds only up to 65504: use "
                        "precision=float, or scale the projections down");
    return status;
}

static void finish(vp_filter *filter)
{
    ((state *)vp_filter_state(filter))->has_warned = false;
}

static const vp_parameter parameters[] = {
    VP_CT_SCAN_PARAMETERS, VP_CT_VOLUME_PARAMETERS, VP_BACKPROJECT_PARAMETERS, {0}};

static const vp_parameter part_parameters[] = {VP_CT_SCAN_PARAMETERS,
                                               VP_CT_VOLUME_PARAMETERS,
                                               VP_BACKPROJECT_PARAMETERS,
                                               VP_CT_AXIS_PARAMETER,
                                               {0}};

/* The tolerance is that of a texture unit's weights. */
#define BACKPROJECT_CLASS                                                                          \
    VP_FILTER_CLASS, .name = "backproject",                                                        \
                     .summary = "Smears projections back along their rays into a volume",          \
                     .tolerance = 1e-2, .state_size = sizeof(state), .request = request,           \
                     .generate = generate, .changed = vp_ct_file_changed, .finish = finish,        \
                     .clear = vp_ct_clear_state

const vp_filter_class vp_backproject_class = {
    BACKPROJECT_CLASS,
    .help =
        "Each voxel is the sum over the views of the value where it lands, interpolated "
        "linearly and zero outside the detector. For a cone that is weighted by the square of "
        "the axis's distance from the source over the voxel's; all other weights are those of "
        "ramp_filter. Sums are in f32. precision=half stores them as f16, which holds up to 65504 "
        "(more is infinite, with a warning) and loses digits under 6e-5. A pixel that is NaN "
        "or infinite spoils the voxels that "
        "land within a pixel of it. A volume that reaches the source is refused. "
        "The tolerance is that of interpolation=hardware, where in each view a GPU may be off "
        "by 1/256 of the step between neighbouring pixels. Otherwise devices differ only by "
        "rounding: on noise, by up to 3e-4 of the peak for 1000 columns, and 2e-3 with half. "
        "The CPU, and a device without suitable images, always interpolate exactly.",
    .result = "an f32 image, or f64 if the input is, or f16 with precision=half",
    .parameters = parameters,
    .inform = inform,
    .expand = expand,
};

const vp_filter_class vp_backproject_part_class = {BACKPROJECT_CLASS, .parameters = part_parameters,
                                                   .inform = inform_part};

vp_filter *vp_backproject(vp_filter *input)
{
    return vp_filter_checked(vp_builtin_after(input, "backproject"));
}
