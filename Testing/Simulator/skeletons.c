/* Each skeleton, beside steps that give the same pixels. */
#include "Testing/Simulator/pipelines.h"

#include <voxpipe/skeleton.h>

#define INPUT(size) "constant " size " value=1 device=cpu ! noise 0.2 device=cpu name=a ! "

static const char ADD[] = "float f(float a, float b) { return a + b; }";
static const char MULTIPLY[] = "float f(float a, float b) { return a * b; }";

static vp_filter *zip(vp_filter *input)
{
    return vp_zip(input, input, MULTIPLY);
}

static vp_filter *reduce(vp_filter *input)
{
    return vp_reduce(input, ADD);
}

static vp_filter *scan(vp_filter *input)
{
    return vp_scan(input, ADD);
}

static vp_filter *stencil(vp_filter *input)
{
    const char *const stages[] = {
        "float f(vp_site at) { float most = vp_in(at, 0); VP_EACH_NEIGHBOUR(o, at) most = "
        "max(most, vp_neighbour_at(at, o)); return most; }",
        NULL};
    return vp_stencil_sequence(input, 1, 2, stages, "bool f(float a, float b) { return a == b; }");
}

static vp_filter *allpairs(vp_filter *input)
{
    return vp_allpairs(input, input,
                       "float f(vp_line row, vp_line column) { float sum = 0; for (int k = 0; k < "
                       "vp_length(row); k++) sum += vp_element(row, k) + vp_element(column, k); "
                       "return sum; }");
}

static vp_filter *allpairs_zip_reduce(vp_filter *input)
{
    return vp_allpairs_zip_reduce(input, input, ADD, ADD);
}

static vp_filter *map_into(vp_filter *input)
{
    return vp_map_into(input, vp_reduce(input, "float f(float a, float b) { return 0; }"),
                       "void f(float a, __global float *sum) { vp_atomic_add(sum, a); }", ADD);
}

/* A pixel gets the total of its row and that of its column. */
#define TOTALS(size, radius)                                                                       \
    INPUT(#size "," #size ",1")                                                                    \
    "mean " #radius ",0 border=wrap name=rows ! @a ! mean 0," #radius                              \
    " border=wrap ! add with=@rows ! multiply " #size

const simulated skeletons[] = {
    {INPUT("1100,1,1") "multiply with=@a", .skeleton = zip},
    {INPUT("4500,1,1") "collapse x op=sum", .skeleton = reduce},
    {INPUT("4500,1,1") "prefix_sum x", .skeleton = scan},
    {INPUT("300,1,1") "prefix_sum x", .skeleton = scan, .is_split = true},
    {INPUT("7,6,1") "dilate 2 shape=box", .skeleton = stencil},
    {TOTALS(5, 2), .skeleton = allpairs},
    {TOTALS(19, 9), .skeleton = allpairs_zip_reduce},
    {INPUT("40,1,1") "collapse x op=sum", .skeleton = map_into},
};

const int skeleton_count = sizeof skeletons / sizeof *skeletons;
