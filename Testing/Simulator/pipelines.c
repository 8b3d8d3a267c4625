/* What the simulator runs beside each filter's example. */
#include "Testing/Simulator/pipelines.h"

#include <string.h>

#define ON_CPU(size) "phantom " size " device=cpu ! noise 0.05 device=cpu"
#define VOLUME ON_CPU("11,9,6") " ! "
#define PICTURE ON_CPU("19,14,1") " ! "
#define SCAN "phantom_projections 6 detector=12,5 geometry=cone sod=60 sdd=90 ! "

const simulated pipelines[] = {
    {PICTURE "gaussian 1 ! gradient_magnitude ! add 1"},
    {PICTURE "multiply 100 type=u8 name=a ! inner_product with=@a"},
    {VOLUME "threshold lower=0.1 device=cpu ! label"},

    {VOLUME "gaussian 1 ! laplacian ! add 1 ! statistics", .is_split = true},
    {ON_CPU("16,16,24") " ! gaussian 1px ! laplacian ! add 1", .device_memory = "48K"},
    {"phantom 11,9,6 ! noise 0.05"},
    {"constant 5,4,3 value=2"},
    {VOLUME "gaussian 1 type=f64"},
    {PICTURE "multiply 100 type=u8 name=a ! add 1 type=u8 ! compare with=@a"},
    {PICTURE "canny sigma=1 lower=0.01 upper=0.05"},
    {PICTURE "sobel"},
    {PICTURE "curvature_flow 2"},
    {PICTURE "anisotropic_diffusion 2"},
    {PICTURE "anisotropic_diffusion 2 method=curvature"},
    {VOLUME "anisotropic_diffusion 2 method=curvature"},
    {PICTURE "median 1"},
    {PICTURE "median 4"},
    {ON_CPU("730,91,1") " ! median 1,0"},
    {ON_CPU("70,66,1") " ! mean 20"},
    {ON_CPU("70,66,1") " ! dilate 20 shape=box"},
    {ON_CPU("11,9,6") " name=a ! constant 3,3,3 value=1 ! noise 0.1 name=k ! @a ! convolve @k "
                      "method=fft"},
    {VOLUME "permute 2,1,0"},
    {VOLUME "collapse x"},
    {VOLUME "collapse x op=sum"},
    {VOLUME "collapse z op=sum"},
    {VOLUME "collapse z op=median"},
    {VOLUME "resample spacing=0.7 interpolation=nearest"},
    {VOLUME "resample spacing=0.7 interpolation=cubic"},
    {VOLUME "prefix_sum x"},
    {VOLUME "prefix_sum z"},
    {VOLUME "threshold lower=0.1 ! distance signed=true"},
    {VOLUME "maxima 1 height=0.05"},
    {ON_CPU("9,9,5") " name=f ! subtract 0.1 device=cpu ! level_set feature=@f iterations=2"},
    {PICTURE "copy name=f ! subtract 0.1 ! level_set feature=@f method=chan_vese iterations=2"},
    {ON_CPU("20,18,1") " name=f ! register fixed=@f levels=2 iterations=1"},
    {ON_CPU("20,18,1") " name=f ! flip x ! demons fixed=@f levels=2 iterations=2,2"},
    {SCAN "fbp geometry=cone sod=60 sdd=90"},
    {SCAN "fbp geometry=cone sod=60 sdd=90 precision=half interpolation=hardware"},
    {SCAN "cgls iterations=1 geometry=cone sod=60 sdd=90 size=6,6,3"},
    {SCAN "sirt iterations=1 geometry=cone sod=60 sdd=90 size=6,6,3"},
    {"osem events.bin subsets=2 iterations=1 size=8,8,4 spacing=4",
     "phantom 8,8,4 spacing=4mm ! maximum value=0 ! simulate_events events.bin decays=300"},
};

const int pipeline_count = sizeof pipelines / sizeof *pipelines;

bool has_shorter_pipeline(const char *filter)
{
    static const char *const slow[] = {"level_set", "register", "demons", "cgls", "sirt"};
    for (size_t i = 0; i < sizeof slow / sizeof *slow; i++)
        if (strcmp(filter, slow[i]) == 0) return true;
    return false;
}
