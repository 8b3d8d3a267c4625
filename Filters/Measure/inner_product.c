/* The sum of the products of two images' samples. */
#include "inner_product.kernels.h"

#include "Core/builtin.h"

static const vp_parameter parameters[] = {
    {"with", VP_PARAMETER_INPUT, NULL, "the other image, on the input's grid",
     VP_PARAMETER_REQUIRED},
    {0},
};

static vp_status inform(vp_filter *filter, vp_outline *outline)
{
    (void)filter;
    outline->cost = 8;
    return VP_OK;
}

static vp_status next_pass(vp_filter *filter, int pass, const vp_totals *totals, vp_pass_kind *kind)
{
    *kind = pass == 0 ? VP_PASS_MEASURE : VP_PASS_DONE;
    if (pass == 0) return VP_OK;
    return vp_filter_set_result(filter, "value", vp_total(totals, 0, VP_ALL, VP_ALL));
}

static vp_status generate(vp_job *job, const vp_filter *filter, const vp_region *region)
{
    (void)filter, (void)region;
    return vp_run_reduce(job, &(vp_launch){VP_LAUNCH(inner_product)}, 1, 0);
}

const vp_filter_class vp_inner_product_class = {
    VP_FILTER_CLASS,
    .name = "inner_product",
    .summary = "Measures value, the sum of the products with another image",
    .example = "with=@b",
    .help = "It multiplies and adds in double, over all components and time points. NaNs and "
            "infinities follow IEEE 754. The input is passed on.",
    .parameters = parameters,
    .output = VP_OUTPUT_INPUT,
    .inform = inform,
    .generate = generate,
    .next_pass = next_pass,
};

vp_filter *vp_inner_product(vp_filter *input, vp_filter *with)
{
    vp_filter *filter = vp_builtin_after(input, "inner_product");
    vp_set_input(filter, "with", with);
    return vp_filter_checked(filter);
}
