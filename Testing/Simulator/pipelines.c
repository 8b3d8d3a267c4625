/* What the simulator runs beside each filter's example. */
#include "Testing/Simulator/pipelines.h"

#include <string.h>

#define ON_CPU(size) "phantom " size " device=cpu ! noise 0.05 device=cpu"
#define VOLUME ON_CPU("9,5,4") " ! "
#define PICTURE ON_CPU("19,14,1") " ! "
/* For the simulator's 4 MiB, 512 samples are enough for vp_device_specialises(). */
#define LARGE ON_CPU("11,7,7") " ! "
#define WEIGHTS "constant 3,3,3 device=cpu ! noise 1 device=cpu"
#define MASK(size) ON_CPU(size) " ! threshold lower=0.02 device=cpu ! "
#define CONE " geometry=cone sod=60 sdd=90"
#define SCAN "phantom_projections 4 detector=8,3" CONE " device=cpu ! "
#define PAIR ON_CPU("20,18,1") " name=f ! add 0.01 device=cpu ! "

const simulated pipelines[] = {
    {PICTURE "gaussian 1 ! gradient_magnitude ! add 1"},
    {PICTURE "multiply 100 type=u8 name=a ! inner_product with=@a"},
    {MASK("40,5,4") "label connectivity=full", .needs_no_doubles = true},
    {LARGE "mean 1"},
    {ON_CPU("12,7,7") " ! sharpen ! laplacian"},

    {ON_CPU("35,15,1") " ! gaussian 0.5px border=mirror"},
    {ON_CPU("5,5,21") " ! gaussian 0.5,0.5,1.5px border=constant"},
    {ON_CPU("300,2,1") " ! statistics"},
    {ON_CPU("2,18,515") " ! statistics"},
    {LARGE "copy name=a device=cpu ! compose with=@a,@a ! mask with=@a"},
    {LARGE "copy name=a device=cpu ! " WEIGHTS " name=k ! @a ! convolve @k"},
    {LARGE "copy name=a device=cpu ! " WEIGHTS
           " ! maximum value=0 name=k device=cpu ! @a ! convolve @k"},
    {ON_CPU("6,4,6") " ! gaussian 0.5px ! laplacian ! add 1 ! statistics", .is_split = true},
    {ON_CPU("16,8,16") " ! laplacian ! add 1", .device_memory = "14K"},
    {"phantom 7,5,4 ! noise 0.05"},
    {"constant 5,4,3 value=2"},
    {PICTURE "gaussian 0.5px type=f64"},
    {PICTURE "multiply 100 type=u8 name=a ! add 1 type=u8 ! compare with=@a"},
    {PICTURE "canny sigma=1 lower=0.01 upper=0.05"},
    {PICTURE "sobel"},
    {PICTURE "curvature_flow 2"},
    {PICTURE "anisotropic_diffusion 2"},
    {PICTURE "anisotropic_diffusion 2 method=curvature"},
    {VOLUME "anisotropic_diffusion 1 method=curvature"},
    {PICTURE "median 4"},
    {ON_CPU("256,256,1") " ! median 0,1"},
    {ON_CPU("70,66,1") " ! sharpen 41"},
    {ON_CPU("9,8,1") " ! blur margin=zero"},
    {ON_CPU("44,45,1") " ! dilate 20 shape=box"},
    {ON_CPU("5,4,1") " name=a ! constant 3,3,1 value=1 ! noise 0.1 name=k ! @a ! convolve @k "
                     "method=fft"},
    {ON_CPU("128,128,128") " ! dilate 1 ! crop size=9,5,2"},
    {ON_CPU("4,5,4") " ! fft"},
    {ON_CPU("4,1,1") " name=a ! compose with=@a ! ifft"},
    {MASK("40,14,1") "maxima 2"},
    {PICTURE "multiply 1e9 type=u64 device=cpu ! maxima 1"},
    {PICTURE "cast type=f64 device=cpu ! permute y,x"},
    {ON_CPU("70,3,1") " ! cast type=f64 device=cpu ! mean 20,0 ! prefix_sum x"},
    {VOLUME "collapse x"},
    {VOLUME "collapse x op=sum"},
    {VOLUME "collapse z op=sum"},
    {VOLUME "collapse z op=median"},
    {VOLUME "resample spacing=0.7 interpolation=nearest"},
    {PICTURE "resample size=5,4,1 interpolation=cubic"},
    {ON_CPU("2100,1,1") " ! prefix_sum x"},
    {ON_CPU("3,2,40") " ! prefix_sum z"},
    {PICTURE "copy name=a ! compose with=@a ! poisson weight=1 iterations=1"},
    {ON_CPU("6,5,1") " ! poisson weight=0.01 tolerance=1e-4"},
    {ON_CPU("5,4,2") " name=f ! multiply 0.1 device=cpu name=d ! " ON_CPU(
        "5,4,9") " ! flat_field @f dark=@d"},
    {MASK("32,20,2") "distance signed=true"},
    {MASK("40,9,1") "fill_holes"},
    {ON_CPU("36,4,1") " ! add 0.5 device=cpu ! fast_marching seeds=0,0,0"},
    {VOLUME "histogram percentiles=10,50"},
    {PICTURE "multiply 10 type=u8 ! maxima 1 height=1"},
    {ON_CPU(
        "40,36,1") " name=a ! threshold lower=1.05 name=b ! @a ! multiply 5 type=u8 ! watershed "
                   "markers=@b marker_kind=mask"},
    {MASK("19,14,1") "label ! relabel ! measure", .needs_no_doubles = true},
    {ON_CPU("6,6,3") " name=f ! subtract 0.1 device=cpu ! level_set feature=@f iterations=1"},
    {PICTURE
     "copy name=f ! subtract 0.1 ! level_set feature=@f method=chan_vese iterations=2 tolerance=1"},
    {PAIR "register fixed=@f levels=2 iterations=1 samples=2048 initial=start.tfm",
     PAIR "register fixed=@f levels=1 iterations=1 save=start.tfm"},
    {PAIR "flip x ! crop 1,0 size=19,18 ! demons fixed=@f levels=2 iterations=1,1"},
    {"phantom_projections 4 detector=8,3" CONE},
    {SCAN "cast type=f64 device=cpu ! ramp_filter" CONE},
    {ON_CPU("70,2,3") " ! ramp_filter"},
    {SCAN "ramp_filter arc=250" CONE},
    {SCAN "fbp tilt=2" CONE},
    {SCAN "backproject precision=half interpolation=hardware" CONE},
    {SCAN "cgls iterations=1 size=4,4,2" CONE},
    {SCAN "sirt iterations=1 size=4,4,2" CONE},
    {"osem events.bin subsets=2 iterations=1 size=6,6,2 spacing=4",
     "phantom 6,6,2 spacing=4mm ! maximum value=0 ! simulate_events events.bin decays=300"},
};

const int pipeline_count = sizeof pipelines / sizeof *pipelines;

bool has_shorter_pipeline(const char *filter)
{
    static const char *const slow[] = {"level_set", "register", "demons", "cgls", "sirt"};
    for (size_t i = 0; i < sizeof slow / sizeof *slow; i++)
        if (strcmp(filter, slow[i]) == 0) return true;
    return false;
}
