"""What the benchmark times: voxpipe's side of each case, and the filters that have no peer."""

from dataclasses import dataclass

TYPES = ("u8", "u16", "f32")
POINT, STENCIL = "point", "stencil"


@dataclass(frozen=True)
class Case:
    """Its name begins with its filter's. The @images and {settings} are those of scene.py."""

    steps: str
    group: str = ""  # POINT, or STENCIL for a linear one of radius 1
    types: tuple[str, ...] = TYPES
    numbers: tuple[str, ...] = ()  # the results to compare, in place of the image
    column: str = ""  # the same, from its table
    sized: bool = False  # on a device, each size has programs of its own


# It is timed from host memory to host memory, and is in no mean.
PIPELINE = "pipeline"
EDGES = "gaussian sigma=2px ! gradient_magnitude ! threshold lower={slope}"

CASES = {
    PIPELINE: Case(f"@a ! {EDGES}"),
    "copy": Case("@a ! copy", POINT),
    "constant": Case("constant size={size} value=7 type={type}"),
    "noise": Case("@a ! noise sigma={noise}"),
    "statistics": Case("@a ! statistics", numbers=("min", "max", "mean", "std")),
    "histogram": Case("@a ! histogram bins=256 lower=0 upper={top}", column="count"),
    "compare": Case("@a ! compare with=@twin", numbers=("max_abs", "rmse", "differing")),
    "compare masks": Case("@blobs ! compare with=@inside", types=("u8",), numbers=("dice",)),
    "inner_product": Case("@a ! inner_product with=@twin", numbers=("value",)),
    "cast": Case("@a ! cast type={other_type}", POINT),
    "add": Case("@a ! add with=@small", POINT),
    "subtract": Case("@a ! subtract with=@small", POINT),
    "multiply": Case("@a ! multiply with=@small", POINT),
    "divide": Case("@a ! divide with=@small", POINT),
    "minimum": Case("@a ! minimum with=@twin", POINT),
    "maximum": Case("@a ! maximum with=@twin", POINT),
    "expr": Case("@a ! expr sqrt(a*a+b*b) b=@twin", POINT),
    "clamp": Case("@a ! clamp lower={low} upper={high}", POINT),
    "rescale": Case("@a ! rescale"),
    "normalize": Case("@a ! normalize"),
    "threshold": Case("@a ! threshold lower={low} upper={high} inside=255", POINT),
    "otsu": Case("@a ! otsu"),
    "mask": Case("@a ! mask with=@inside", POINT),
    "channel": Case("@colours ! channel 1", POINT),
    "compose": Case("@a ! compose with=@twin,@small", POINT),
    "gaussian": Case("@a ! gaussian sigma=2px"),
    "gaussian wide": Case("@a ! gaussian sigma={wide}px"),
    "discrete_gaussian": Case("@a ! discrete_gaussian sigma=2px"),
    "recursive_gaussian": Case("@a ! recursive_gaussian sigma=2px"),
    "mean": Case("@a ! mean radius=1", STENCIL),
    "mean wide": Case("@a ! mean radius={wide}"),
    "blur": Case("@a ! blur width=5"),
    "sharpen": Case("@a ! sharpen", STENCIL),
    "median": Case("@a ! median radius=1"),
    "median 5": Case("@a ! median radius=2"),
    "median wide": Case("@a ! median radius={wide}", types=("u8",)),
    "rank": Case("@a ! rank percentile=25"),
    "dilate": Case("@a ! dilate radius=1"),
    "dilate wide": Case("@a ! dilate radius={wide} shape=box"),
    "erode": Case("@a ! erode radius=2"),
    "opening": Case("@a ! opening radius=1"),
    "closing": Case("@a ! closing radius=2 shape=box"),
    "tophat": Case("@a ! tophat radius=3"),
    "unsharp": Case("@a ! unsharp sigma=2px"),
    "gradient": Case("@a ! gradient", STENCIL),
    "gradient_magnitude": Case("@a ! gradient_magnitude"),
    "laplacian": Case("@a ! laplacian", STENCIL),
    "sobel": Case("@a ! sobel"),
    "gaussian_laplace": Case("@a ! gaussian_laplace sigma=2px"),
    "dog": Case("@a ! dog sigma=2px sigma2=3px"),
    "canny": Case("@a ! canny sigma=1px lower={faint} upper={slope}"),
    "bilateral": Case("@a ! bilateral sigma=0.8px range_sigma={noise}"),
    "anisotropic_diffusion": Case("@a ! anisotropic_diffusion iterations=3"),
    "curvature_flow": Case("@a ! curvature_flow iterations=3"),
    "convolve": Case("@a ! convolve kernel=@kernel3", STENCIL),
    "convolve 7": Case("@a ! convolve kernel=@kernel7", sized=True),
    "convolve wide": Case("@a ! convolve kernel=@wide_kernel", sized=True),
    "richardson_lucy": Case("@a ! richardson_lucy kernel=@kernel7 iterations=3", sized=True),
    "fft": Case("@a ! fft", sized=True),
    "ifft": Case("@spectrum ! ifft", types=("f32",), sized=True),
    "crop": Case("@a ! crop index=8 size={cropped}"),
    "pad": Case("@a ! pad before=8 after=8 border=constant"),
    "flip": Case("@a ! flip axes=x"),
    "permute": Case("@a ! permute order={backwards}"),
    "reorient": Case("@a ! reorient to=PIR"),
    "bin": Case("@a ! bin factor=2"),
    "collapse": Case("@a ! collapse axis={last_axis}"),
    "collapse x": Case("@a ! collapse axis=x"),
    "collapse median": Case("@a ! collapse op=median"),
    "resample": Case("@a ! resample transform={turn}"),
    "resample cubic": Case("@a ! resample size={enlarged} interpolation=cubic"),
    "resample field": Case("@a ! resample field=@field"),
    "prefix_sum": Case("@a ! prefix_sum axis=x"),
    "poisson": Case("@a ! poisson weight=1"),
    "label": Case("@blobs ! label"),
    "label noise": Case("@specks ! label"),
    "fill_holes": Case("@blobs ! fill_holes"),
    "region_grow": Case("@a ! region_grow seeds=0,0,0 upper={high}"),
    "distance": Case("@blobs ! distance"),
    "distance signed": Case("@blobs ! distance signed=true"),
    "fast_marching": Case("@a ! fast_marching seeds=0,0,0"),
    "maxima": Case("@a ! maxima radius=4"),
    "watershed": Case("@hills ! watershed markers=@markers"),
    "relabel": Case("@labels ! relabel", types=("u8", "u16")),
    "measure": Case("@objects ! measure intensity=@a", column="mean"),
    "level_set": Case(
        "@ball ! level_set feature=@speed advection=4 iterations=50 tolerance=0", types=("f32",)
    ),
    "register": Case("@moved ! register fixed=@a"),
    "demons": Case(
        "@hills ! demons fixed=@bent iterations=20,10 tolerance=0 "
        "sigma=1.5px update_sigma=0 contrast=same"
    ),
    "jacobian": Case("@field ! jacobian", types=("f32",)),
    "flat_field": Case("@a ! flat_field flat=@flats"),
    "minus_log": Case("@a ! minus_log", POINT),
    "remove_outliers": Case("@a ! remove_outliers difference={noise}"),
    "remove_stripes": Case("@a ! remove_stripes width=21"),
    "paganin": Case("@a ! paganin energy=20 distance=100 delta_beta=300 pixel=4um", sized=True),
    "ramp_filter": Case("@a ! ramp_filter", sized=True),
}

# The filters that SimpleITK, OpenCV and CuPy all lack, by where else they are timed.
WITHOUT_PEER = {
    "they work on files; `file_speed.py` times the first two": ("read", "write", "preview"),
    "no peer has a projector; `tomography.py` and `iterative_speed.py` time them": (
        "backproject",
        "fbp",
        "forward_project",
        "cgls",
        "sirt",
    ),
    "no peer reconstructs from events; `osem_speed` times it": ("osem",),
    "no peer finds a scan's axis": ("find_center",),
    "no peer makes these test data": ("phantom", "phantom_projections", "simulate_events"),
    "its work is that of `copy`": ("change_geometry",),
    "it runs the user's own OpenCL": ("kernel",),
}


def filter_of(case: str) -> str:
    return case.split()[0]
