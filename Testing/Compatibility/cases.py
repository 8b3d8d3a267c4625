"""The commands whose outcomes are recorded. One that has been released never changes."""

# These write a release's folder in Baseline/Files/, which every later release must read.
STORED = [
    "phantom 12,10,6 spacing=0.7,1.3,2.5mm ! multiply 100 ! noise 4 ! write volume.nrrd"
    " ! threshold lower=24 ! label ! write labels.nrrd compression=deflate",
    "read volume.nrrd ! crop index=3,2,1 size=5,4,3 ! reorient PIR ! write a.tif ! write a.ome.tif"
    " ! write a.nii ! write a.nii.gz ! write a.hdr ! write a.mha ! write a.mhd ! write b.nhdr"
    " ! write deflated.tif compression=deflate ! write deflated.mhd compression=deflate",
    "read volume.nrrd spacing=0.3,0.4,5um ! crop index=3,2,1 size=5,4,1 ! cast u16 name=a"
    " ! write a.png ! write plane.tif ! compose with=@a,@a ! write rgb.png type=u8"
    " ! write rgb.tif type=u8",
    "phantom 4,3,2,2 spacing=1,2,3um ! expr 'x + 4 * y - z * t' type=i16 name=a ! add 1 type=i16"
    " ! compose with=@a ! write time.tif ! write time.ome.tif ! write time.nii ! write time.nrrd"
    " ! write time.mha",
    "phantom 8 spacing=4 ! simulate_events a.events decays=300 radius=30 length=60",
    "phantom 24,24 ! gaussian 1px name=f ! crop index=2,1,0 ! register fixed=@f save=a.tfm",
]
# How a stored file is read, if not by `read`. An empty text is for what its header names.
READERS = {
    ".events": "osem {} size=8 spacing=4 subsets=1",
    ".tfm": "@a ! resample transform={}",
    ".img": "",
    ".raw": "",
    ".zraw": "",
}

TEXTS = {
    "angles.txt": "# degrees\n0\n25\n50.5\n90\n120\n160\n",
    "vectors.txt": "0 1 0 0 0 0 1 0 0 0 0 1\n-1 0 0 0 0 0 0 1 0 0 0 1\n",
    "steps.pipeline": "# A comment\nconstant 2 \\\n value='3' ! statistics name=\"a\"\n",
}

# What the cases may name. Each is put before those that do.
INPUTS = {
    "a": "read 1.0.0/volume.nrrd name=a",
    "b": "read 1.0.0/volume.nrrd ! expr 'a / 2 + x + 30' name=b",
    "labels": "read 1.0.0/labels.nrrd name=labels",
    "kernel": "constant 3,2,1 ! expr '(1 + x + y) / 15' name=kernel",
    "scan": "phantom_projections 24 detector=16,4 name=scan",
    "fixed": "phantom 32,32 ! gaussian 1px name=fixed",
    "moving": "phantom 32,32 spacing=1.05,0.97,1 ! gaussian 1px name=moving",
}

# Each filter with no more settings than it needs, and so with its defaults, also those that it
# works out. The last step's image is recorded, with all that is printed and written.
STEPS = [
    *(
        f"@a ! {step.strip()}"
        for step in """
        noise 2; statistics; histogram; compare @b; inner_product @b; preview preview.png; cast u8
        copy; add 3; subtract @b; multiply @b; divide @b; minimum 20; maximum @b; clamp lower=10
        rescale; normalize; threshold 20; otsu; mask @labels; compose @b; compose @b,@a ! channel
        gaussian 2; discrete_gaussian 2; recursive_gaussian 3; mean; blur; sharpen; median
        rank percentile=25; dilate; erode; opening; closing; tophat; unsharp 2; gradient
        gradient_magnitude; laplacian; sobel; gaussian_laplace 2; dog 1 sigma2=2
        canny 1 lower=2 upper=8; bilateral 1 range_sigma=20; anisotropic_diffusion; curvature_flow
        convolve @kernel; richardson_lucy @kernel iterations=2; fft; ifft; crop 1; pad 1; flip x
        permute z,x,y; reorient; bin 2; collapse; resample 2; prefix_sum; poisson 1
        region_grow 5,5,3 upper=15; fast_marching 5,5,3; maxima; watershed @labels
        change_geometry origin=1,2,3 spacing=2; change_geometry @b direction=0,1,0,1,0,0,0,0,1
        gradient ! jacobian; flat_field @b; remove_outliers; minus_log; remove_stripes
        paganin 20 distance=100; forward_project 3
        clamp 0 ! simulate_events b.events decays=200; histogram 4 percentiles=5,50
        write w.mhd ! write v.nhdr ! write w.hdr ! write w.tif ! write w.nii.gz ! write s%d.tif
        """.replace("\n", ";").split(";")
        if step.strip()
    ),
    *(f"@labels ! {step}" for step in ("label", "fill_holes", "distance", "relabel")),
    "@labels ! measure @a",
    "@labels ! measure path=objects.csv",
    "phantom 9,8,7",
    "constant 3",
    "phantom_projections 3",
    "phantom_projections 6 detector=8,3 angles=angles.txt",
    "phantom_projections 2 detector=8,3 vectors=vectors.txt",
    "phantom_projections 9 detector=8,3 geometry=cone sod=30 sdd=60",
    *(f"@scan ! {step}" for step in ("find_center", "ramp_filter", "backproject", "fbp")),
    "@scan ! cgls 2",
    "@scan ! sirt 2",
    "@moving ! register @fixed save=found.tfm",
    "@moving ! register @fixed name=r ! @fixed ! resample transform=@r.transform",
    "@moving ! register @fixed name=r ! @fixed ! resample transform=@r invert=true",
    "@moving ! demons @fixed",
    "@fixed ! expr 1/(1+99*a) name=f ! expr 'hypot(x-16,y-16)-4' ! level_set @f iterations=9",
    "osem 1.0.0/a.events size=6 spacing=5",
    # What earlier cases have written.
    "read preview.png",
    "read s%d.tif",
    "read 's*.tif' spacing=1,2,3 unit=nm",
    "read w.raw size=12,10,6 raw_type=f32",
    # The spellings of values.
    "@a ! gaussian 1,2,0px ! gaussian sigma=900um,1e-1cm,1PX border=Mirror keep=yes device=cpu",
    "@a ! mean 2mm ! mean '0.001 m' keep=1 ! flip xz ! permute 1,2,0 ! resample spacing=2px",
    "@a ! threshold lower=-inf upper=+.2e2 type=i64 ! distance signed=true type=f64",
    # The operators of expressions, by precedence, and their functions.
    "@a ! expr 'a > 20 && x <= 5 || !(y != 2) ? -a + b * 2 / 3 % 7 : z >= 3 == y < 4 + t' b=@b",
    "@a ! expr 'abs(a) + fabs(c) + sign(a) + copysign(1, a) + clamp(a, 1, 9) + min(a, d)"
    " + max(a, 3) + fmin(a, nan) + fmax(a, -inf) + floor(a) + ceil(a) + trunc(a)"
    " + round(a) + rint(a) + fmod(a, pi) + isnan(a) + isinf(a) + isfinite(a) + sqrt(x)"
    " + cbrt(a) + hypot(x, y) + pow(x, 1.5) + exp(z) + exp2(z) + expm1(z) + log(c) + log2(c)"
    " + log10(c) + log1p(c) + sin(a) + cos(a) + tan(x) + asin(z / 5) + acos(z / 6) + atan(a)"
    " + atan2(x, a) + sinh(z) + cosh(z) + tanh(a)' c=@b d=@b",
]

# Commands of whose JSON only the keys and kinds are kept.
SHAPES = [
    "devices --json",
    "filters --json",
    "bench --json --devices cpu --threads 1 --size 8 --type u8 copy",
    "run --report - --repeat 1 constant 2 ! add 1 ! write c.tif",
]

# An exit status, and a command.
COMMANDS = [
    (0, "--version"),
    (0, "info --json 1.0.0/a.nii"),
    (0, "info --json 1.0.0/time.ome.tif unit=mm"),
    (0, "run -f steps.pipeline --threads=2 --memory 1G --device-memory 512M"),
    (0, "run --report report.json --trace trace.json -- constant 2 ! statistics"),
    (0, "run --each '1.0.0/a.ni*' read {} ! statistics ! write {parent}-{stem}-{name}.tif"),
    (0, "VOXPIPE_DEVICES=opencl:999 run --devices cpu constant 2 ! statistics"),
    (1, "VOXPIPE_SIMD=absent run constant 2 ! statistics"),
    (1, "VOXPIPE_DEVICES=opencl:999 run constant 2 ! add 1 ! statistics"),
    (1, "run read absent.tif ! statistics"),
    (1, "run constant 2 ! crop 5 ! statistics"),
    (2, "run constant 2 ! absent"),
    (2, "run constant 2"),
    (2, "run --absent"),
]
