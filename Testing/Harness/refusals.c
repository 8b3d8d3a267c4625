/* Bad values and inputs are refused before any pixel is made, with the step and the cause named. */
#include "Testing/Harness/suite.h"

#include <stdio.h>

static const struct {
    const char *name;
    int64_t size[4];
    int components;
    double spacing, origin;
} inputs[] = {
    {"volume", {8, 7, 6, 1}, 1, 1}, {"plane", {8, 7, 1, 1}, 1, 1},
    {"fine", {8, 7, 6, 1}, 1, 0.5}, {"shifted", {8, 7, 6, 1}, 1, 1, 0.25},
    {"pairs", {8, 7, 6, 1}, 2, 1},  {"triples", {8, 7, 6, 1}, 3, 1},
    {"series", {8, 7, 6, 2}, 1, 1},
};

static const struct {
    const char *input, *filter, *settings;
    const char *causes[2]; /* what the message must contain */
} refusals[] = {
    {NULL, "phantom", "", {"size", "missing"}},
    {NULL, "phantom", "size=0", {"size=0", "from 1"}},
    {NULL, "phantom", "size=8 spacing=0", {"spacing=0", "above 0"}},
    {NULL, "constant", "size=4.5", {"size=4.5", "whole"}},
    {NULL, "constant", "size=2000000000", {"2000000000"}},
    {NULL, "constant", "size=4 value=much", {"value=much", "number"}},
    {NULL, "gaussian", "sigma=1", {"no input"}},
    {"volume", "noise", "", {"sigma", "missing"}},
    {"volume", "noise", "sigma=-1", {"sigma=-1", "at least 0"}},
    {"volume", "noise", "sigma=1 seed=-1", {"seed=-1", "from 0"}},
    {"volume", "statistics", "mask=@plane", {"mask", "different grids"}},
    {"volume", "statistics", "mask=@pairs", {"mask", "2 components"}},
    {"volume", "histogram", "bins=0", {"bins=0", "from 1"}},
    {"volume", "histogram", "lower=2 upper=1", {"lower=2", "upper=1"}},
    {"volume", "histogram", "lower=inf", {"lower=inf", "no finite"}},
    {"volume", "histogram", "percentiles=5,101", {"percentiles=5,101", "0 to 100"}},
    {"volume", "histogram", "mask=@fine", {"different grids", "resample like="}},
    {"volume", "preview", "", {"path", "missing"}},
    {"volume", "preview", "a.tif", {"a.tif", ".png"}},
    {"volume", "subtract", "with=@plane", {"different grids", "pad after=0,0,5,0"}},
    {"series", "subtract", "with=@volume", {"different grids", "pad after=0,0,0,1"}},
    {"volume", "preview", "a.png style=rgb", {"style=rgb", "has 1"}},
    {"pairs", "preview", "a.png style=labels", {"style=labels", "has 2"}},
    {"volume", "clamp", "lower=2 upper=1", {"lower=2", "upper=1"}},
    {"volume", "rescale", "lower=2 upper=1", {"lower=2", "upper=1"}},
    {"volume", "rescale", "percentiles=5", {"percentiles=5", "give two"}},
    {"volume", "rescale", "percentiles=9,5", {"percentiles=9,5", "lesser first"}},
    {"volume", "rescale", "percentiles=5,9 upper=3", {"either percentiles"}},
    {"volume", "normalize", "mask=@plane", {"different grids"}},
    {"volume", "otsu", "bins=1", {"bins=1", "from 2"}},
    {"volume", "mask", "", {"with", "missing"}},
    {"volume", "mask", "with=@pairs", {"2 components"}},
    {"pairs", "channel", "index=0,2", {"no component 2", "has 2"}},
    {"pairs", "channel", "index=-3", {"no component -3"}},
    {"volume", "compose", "", {"with", "missing"}},
    {"volume", "compose", "with=@pairs,@shifted", {"different grids", "0.25"}},
    {"volume", "compare", "", {"with", "missing"}},
    {"volume", "compare", "with=@shifted", {"different grids", "0.25"}},
    {"volume", "inner_product", "", {"with", "missing"}},
    {"volume", "inner_product", "with=@plane", {"different grids"}},
    {"volume", "cast", "", {"type", "missing"}},
    {"volume", "cast", "type=u7", {"u7", "f32"}},
    {"volume", "add", "", {"with", "value"}},
    {"volume", "add", "with=@volume value=1", {"exactly one"}},
    {"volume", "add", "with=3", {"with=3", "value="}},
    {"volume", "subtract", "with=@fine", {"different grids", "0.5"}},
    {"volume", "subtract", "with=@series", {"different grids"}},
    {"triples", "multiply", "with=@pairs", {"2 components", "3"}},
    {"volume", "divide", "value=nan", {"value=nan"}},
    {"volume", "divide", "with=@nothing", {"nothing"}},
    {"volume", "minimum", "", {"with", "value"}},
    {"volume", "maximum", "with=@volume value=1", {"exactly one"}},
    {"volume", "maximum", "value=nan", {"value=nan"}},
    {"volume", "expr", "", {"expression", "missing"}},
    {"volume", "expr", "a+b", {"character 3", "b=@name"}},
    {"volume", "expr", "a+d d=@plane", {"'d'", "different grids"}},
    {"volume", "threshold", "lower=5 upper=4", {"lower=5", "upper=4"}},
    {"volume", "threshold", "lower=nan", {"lower=nan"}},
    {"volume", "threshold", "inside=256", {"inside=256", "type"}},
    {"volume", "threshold", "outside=0.5", {"outside=0.5", "type"}},
    {"volume ! cast u64",
     "threshold",
     "upper=9007199254740992 outside=-1 type=i8",
     {"2^53", "u64"}},
    {"volume", "gaussian", "", {"sigma", "missing"}},
    {"volume", "gaussian", "sigma=-1", {"sigma=-1", "at least 0"}},
    {"volume", "gaussian", "sigma=inf", {"sigma=inf"}},
    {"volume", "gaussian", "sigma=1e9", {"sigma=1e9", "spacing"}},
    {"volume", "gaussian", "sigma=2um", {"sigma=2um", "no unit"}},
    {"volume", "gaussian", "sigma=2parsecs", {"sigma=2parsecs"}},
    {"volume", "gaussian", "sigma=1,2", {"sigma=1,2", "2 values"}},
    {"volume", "gaussian", "sigma=1 order=4", {"order=4", "0 to 3"}},
    {"volume", "gaussian", "sigma=0.1px order=1", {"0.1", "derivative"}},
    {"volume", "gaussian", "sigma=1 truncate=0", {"truncate=0", "above 0"}},
    {"volume", "gaussian", "sigma=1 border=edge", {"border=edge", "nearest"}},
    {"volume", "gaussian", "sigma=1 trunkate=3", {"trunkate", "truncate"}},
    {"volume", "crop", "index=0,7,0", {"pixel 7 along y", "last is 6"}},
    {"plane", "crop", "index=2,2,0 size=7,1,1", {"pixel 8 along x", "last is 7"}},
    {"series", "crop", "size=1,1,1,3", {"pixel 2 along t"}},
    {"volume", "crop", "size=0", {"size=0", "from 1"}},
    {"volume", "mean", "radius=-1", {"radius=-1", "from 0"}},
    {"volume", "mean", "radius=1.5", {"radius=1.5", "whole"}},
    {"volume", "median", "radius=1000", {"2001x2001x2001", "limit"}},
    {"volume", "rank", "", {"percentile", "missing"}},
    {"volume", "rank", "percentile=101", {"percentile=101", "100"}},
    {"volume", "dilate", "radius=1001", {"1001 pixels along x", "shape=box"}},
    {"volume", "tophat", "shape=disc", {"shape=disc", "cross"}},
    {"volume", "convolve", "", {"kernel", "missing"}},
    {"volume", "convolve", "kernel=@pairs", {"kernel", "one component"}},
    {"volume", "convolve", "kernel=@series", {"kernel", "one time point"}},
    {"volume", "convolve", "kernel=@plane method=fast", {"method=fast", "direct"}},
    {"volume", "richardson_lucy", "kernel=@plane", {"iterations", "missing"}},
    {"volume", "richardson_lucy", "kernel=@plane iterations=0", {"iterations=0", "from 1"}},
    {"volume", "richardson_lucy", "kernel=@pairs iterations=1", {"kernel", "one component"}},
    {"triples", "fft", "", {"imaginary", "3 components"}},
    {"triples", "ifft", "", {"imaginary", "3 components"}},
    {"volume", "blur", "width=4", {"width=4", "odd"}},
    {"volume", "blur", "margin=skip", {"margin=skip", "zero"}},
    {"volume", "sharpen", "width=0", {"width=0", "from 1"}},
    {"volume", "sharpen", "width=3,2,3", {"width=3,2,3", "odd"}},
    {"volume", "gradient_magnitude", "sigma=1", {"sigma"}},
    {"volume", "anisotropic_diffusion", "iterations=-1", {"iterations=-1", "from 0"}},
    {"volume", "anisotropic_diffusion", "conductance=0", {"conductance=0", "above 0"}},
    {"volume", "anisotropic_diffusion", "time_step=0.063", {"time_step=0.063", "0.0625"}},
    {"plane", "anisotropic_diffusion", "time_step=0.126", {"time_step=0.126", "0.125"}},
    {"fine", "anisotropic_diffusion", "time_step=0.0625", {"unstable", "0.03125"}},
    {"volume", "anisotropic_diffusion", "method=mean", {"method=mean", "curvature"}},
    {"volume", "curvature_flow", "time_step=0", {"time_step=0", "above 0"}},
    {"volume", "bilateral", "sigma=1", {"range_sigma", "missing"}},
    {"volume", "bilateral", "sigma=1 range_sigma=0", {"range_sigma=0", "above 0"}},
    {"volume", "bilateral", "sigma=100px range_sigma=1", {"501x501x501", "limit"}},
    {"volume", "bilateral", "sigma=1e12 range_sigma=1", {"sigma=1e12", "at most"}},
    {"volume", "laplacian", "sigma=1", {"sigma"}},
    {"volume", "unsharp", "sigma=1 amount=inf", {"amount=inf"}},
    {"volume", "gaussian_laplace", "sigma=0", {"sigma=0", "use laplacian"}},
    {"volume", "gaussian_laplace", "sigma=0.1px", {"0.1", "derivative"}},
    {"volume", "dog", "sigma=1", {"sigma2", "missing"}},
    {"volume", "dog", "sigma=1 sigma2=2um", {"sigma2=2um", "no unit"}},
    {"volume", "canny", "sigma=1 lower=5 upper=4", {"lower=5", "upper=4"}},
    {"volume", "canny", "sigma=1 lower=-1 upper=4", {"lower=-1", "at least 0"}},
    {"volume", "prefix_sum", "axis=0", {"axis=0", "x|y|z|t"}},
    {"volume", "poisson", "", {"weight", "missing"}},
    {"volume", "poisson", "weight=-1", {"weight=-1", "at least 0"}},
    {"volume", "poisson", "weight=1e30", {"weight=1e+30", "condition"}},
    {"volume", "poisson", "weight=1 tolerance=2", {"tolerance=2", "0.5"}},
    {"volume", "poisson", "weight=1 iterations=0", {"iterations=0", "from 1"}},
};

static void add_inputs(vp_pipeline *pipeline)
{
    for (int i = 0; i < ROWS(inputs); i++) {
        vp_info info = vp_info_make(VP_F32, 1, 1, 1);
        memcpy(info.size, inputs[i].size, sizeof info.size);
        info.components = inputs[i].components;
        info.spacing[1] = inputs[i].spacing;
        info.origin[0] = inputs[i].origin;
        vp_image *image = vp_image_new(&info);
        assert_ok(vp_set(vp_input(pipeline, image), "name", inputs[i].name));
        vp_image_release(image);
    }
}

START_TEST(refusal)
{
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    add_inputs(pipeline);
    char start[32] = "", text[160];
    if (refusals[_i].input) snprintf(start, sizeof start, "@%s ! ", refusals[_i].input);
    snprintf(text, sizeof text, "%s%s %s", start, refusals[_i].filter, refusals[_i].settings);
    vp_status status = vp_update_info(vp_parse(pipeline, text), NULL);
    ck_assert_msg(status == VP_ERR_ARGUMENT, "'%s' gives status %d", text, status);

    const char *message = vp_pipeline_error(pipeline);
    assert_contains(message, refusals[_i].filter);
    for (int i = 0; i < ROWS(refusals->causes) && refusals[_i].causes[i]; i++)
        assert_contains(message, refusals[_i].causes[i]);
    vp_pipeline_free(pipeline);
}
END_TEST

void add_refusals(TCase *tests)
{
    for (int i = 0; i < ROWS(refusals); i++) add_row(tests, refusal, i, refusals[i].filter);
}
