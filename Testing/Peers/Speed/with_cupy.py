"""The cases in CuPy: its library's calls, with the arithmetic between them fused into kernels."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import cupy as cp
import cupyx
import numpy as np
from command import Array
from cupyx.scipy import fft, ndimage
from Families.morphology import ball

from Speed.rival import Peer, Rival, among, differing, each_number, inside, spread

STAGE_BYTES, COPIERS = 128 << 20, 8


@cache
def stage() -> tuple[Array, ThreadPoolExecutor]:
    return cupyx.empty_pinned((STAGE_BYTES,), "u1"), ThreadPoolExecutor(COPIERS)


def hold(array: Array, _dimensions: int = 3) -> Any:
    """A large array goes through pinned memory, or the checks would outlast the timings."""
    held = cp.empty(array.shape, array.dtype)
    if array.nbytes < STAGE_BYTES:
        held.set(array)
        return held
    pinned, copiers = stage()
    source, target = array.reshape(-1).view("u1"), held.reshape(-1).view("u1")
    for start in range(0, len(source), STAGE_BYTES):
        piece = source[start : start + STAGE_BYTES]
        staged = pinned[: len(piece)]
        list(copiers.map(np.copyto, *(np.array_split(each, COPIERS) for each in (staged, piece))))
        target[start : start + STAGE_BYTES].set(staged)
        cp.cuda.runtime.deviceSynchronize()
    return held


def as_array(result: Any) -> Any:
    array = result if isinstance(result, cp.ndarray) else hold(np.ascontiguousarray(result))
    return cp.ascontiguousarray(array)[..., None].view("f4") if array.dtype == "c8" else array


def tidy() -> None:
    """Leaves room for voxpipe."""
    pool = cp.get_default_memory_pool()
    if pool.free_bytes() > cp.cuda.Device().mem_info[1] // 8:
        pool.free_all_blocks()


PEER = Peer(
    f"CuPy {cp.__version__}",
    hold,
    as_array,
    wait=cp.cuda.runtime.deviceSynchronize,
    tidy=tidy,
    spare_memory=lambda: f"{cp.cuda.Device().mem_info[1] >> 21}M",
)


def out(s: Any, kind: str = "", key: str = "") -> Any:
    """Of the input's shape and, by default, type."""
    return s.once(f"out {kind}{key}", lambda: cp.empty(s.a.shape, kind or s.a.dtype))


@cache
def fused(inputs: str, result: str, formula: str) -> Any:
    return cp.ElementwiseKernel(inputs, f"{result} r", f"r = {formula}")


def constant(s: Any) -> Any:
    out(s).fill(7)
    return out(s)


def noise(s: Any) -> Any:
    normal = s.once("random", lambda: cp.random.RandomState(1)).standard_normal(s.a.shape, "f4")
    return fused("T a, float32 e, float32 k", "float32", "a + k * e")(s.a, normal, s.noise, normal)


def moments(s: Any) -> tuple[Any, Any]:
    """The mean and the standard deviation."""
    values = s.a.astype("f4", copy=False).ravel()
    mean = values.sum() / values.size
    return mean, cp.sqrt(values.dot(values) / values.size - mean * mean)


def statistics(s: Any) -> Any:
    return cp.stack([s.a.min().astype("f4"), s.a.max().astype("f4"), *moments(s)]).get()


def histogram(s: Any) -> Any:
    return cp.histogram(s.a, 256, (0, s.top))[0].get()


def bincount(s: Any) -> Any:
    bins = s.a if s.type == "u8" else fused("T a, float32 k", "uint8", "a * k")(s.a, 1 / s.scale)
    return cp.bincount(bins.ravel(), minlength=256).get()


def compare(s: Any) -> list[float]:
    gap = fused("T a, T b", "float32", "fabsf((float)a - (float)b)")
    gaps = gap(s.a, s.twin, out(s, "f4")).ravel()
    rmse = np.sqrt(float(gaps.dot(gaps)) / gaps.size)
    return [float(gaps.max()), rmse, float((gaps != 0).sum())]


def rescale(s: Any) -> Any:
    line = fused("T a, T low, T high", "T", "(a - low) * (255.0f / (high - low))")
    return line(s.a, s.a.min(), s.a.max(), out(s))


def normalize(s: Any) -> Any:
    line = fused("T a, float32 m, float32 d", "float32", "(a - m) / d")
    return line(s.a, *(each.astype("f4") for each in moments(s)), out(s, "f4"))


def otsu(s: Any) -> Any:
    bounds = float(s.a.min()), float(s.a.max())
    counts, limits = (each.get() for each in cp.histogram(s.a, 256, bounds))
    centres = (limits[1:] + limits[:-1]) / 2
    below, sums = np.cumsum(counts, dtype=float), np.cumsum(counts * centres)
    between = (sums[-1] * below - sums * below[-1])[:-1] ** 2 / (below * (below[-1] - below))[:-1]
    above = fused("T a, float32 t", "uint8", "a > t")
    return above(s.a, float(centres[between.argmax()]), out(s, "u1"))


def compose(s: Any) -> Any:
    result = cp.empty((*s.a.shape, 3), s.a.dtype)
    kernel = s.once(
        "compose",
        lambda: cp.ElementwiseKernel(
            "T a, T b, T c", "raw T r", "r[3 * i] = a; r[3 * i + 1] = b; r[3 * i + 2] = c"
        ),
    )
    kernel(s.a, s.twin, s.small, result)
    return result


def weights(s: Any, sigma: int, second: bool = False) -> Any:
    """A Gaussian or its second derivative, in the floats that make ndimage fastest."""

    def make() -> Any:
        x = np.arange(-4 * sigma, 4 * sigma + 1)
        bell = np.exp(-0.5 * (x / sigma) ** 2)
        bell /= bell.sum()
        bend = bell * (x**2 - sigma**2) / sigma**4
        return cp.asarray(bend - bell * bend.sum() if second else bell, "f4")

    return s.once(f"weights {sigma} {second}", make)


def separable(s: Any, lines: list[Any], key: str = "") -> Any:
    image = s.a
    for axis, line in enumerate(lines):
        into = out(s, "f4", "between" if axis == 1 else key)
        ndimage.correlate1d(image, line, axis, into, "nearest")
        image = into
    return image


def gaussian(s: Any, sigma: int, key: str = "") -> Any:
    return separable(s, [weights(s, sigma)] * 3, key)


def smoothing(sigma: Any, within: float = 1e-5) -> Rival:
    return Rival(
        lambda s: gaussian(s, sigma(s)),
        lambda s: ndimage.gaussian_filter(s.a, sigma(s), output=out(s), mode="nearest"),
        within=within,
    )


def gaussian_laplace(s: Any) -> Any:
    terms = (separable(s, [weights(s, 2, i == k) for i in range(3)], str(k)) for k in range(3))
    return fused("T x, T y, T z", "T", "x + y + z")(*terms, out(s, "f4"))


def correlate(s: Any, name: str, make: Any) -> Any:
    kernel = s.once(f"{name} weights", lambda: cp.asarray(make(), "f4"))
    return ndimage.correlate(s.a, kernel, out(s, "f4"), "nearest")


def box(s: Any, width: int) -> Any:
    return ndimage.uniform_filter(s.a, width, out(s), "nearest")


def centre(weight: float) -> Array:
    return np.pad(np.full((1, 1, 1), weight), 1)


def neighbours(image: Any) -> list[Any]:
    """Views of the pixels before and after, along x, y and z."""
    padded, rest = cp.pad(image, 1, "edge"), [slice(1, -1)] * 2
    sides = slice(0, -2), slice(2, None)
    return [padded[(*rest[:axis], side, *rest[axis:])] for axis in (2, 1, 0) for side in sides]


SIX = "T x0, T x1, T y0, T y1, T z0, T z1"
LENGTH = "0.5f * norm3df((float)x1 - x0, (float)y1 - y0, (float)z1 - z0)"


def gradient(s: Any) -> Any:
    result = cp.empty((*s.a.shape, 3), "f4")
    formula = "; ".join(
        f"r[3 * i + {k}] = 0.5f * ((float){n}1 - {n}0)" for k, n in enumerate("xyz")
    )
    kernel = s.once("gradient", lambda: cp.ElementwiseKernel(SIX, "raw float32 r", formula))
    kernel(*neighbours(s.a), result)
    return result


def sobel(s: Any) -> Any:
    across = np.array([[1, 3, 1], [3, 6, 3], [1, 3, 1]])
    slopes = (
        ndimage.correlate(
            s.a,
            s.once(
                f"sobel {k}",
                lambda k=k: cp.asarray(np.stack([-across, 0 * across, across], k), "f4"),
            ),
            out(s, "f4", str(k)),
            "nearest",
        )
        for k in range(3)
    )
    return fused("T x, T y, T z", "T", "sqrtf(x * x + y * y + z * z)")(*slopes, out(s, "f4"))


def edges(s: Any) -> Any:
    s.a.set(s.scene.array("a"))
    is_edge = fused(f"{SIX}, float32 least", "uint8", f"{LENGTH} >= least")
    marks = is_edge(*neighbours(gaussian(s, 2)), s.slope, out(s, "u1"))
    return marks.get(out=s.once("host", lambda: np.ones(marks.shape, "u1")))


def morphology(s: Any, work: Any, radius: int) -> Any:
    footprint = s.once(f"ball {radius}", lambda: cp.asarray(ball(radius, 3)))
    return work(s.a, footprint=footprint, output=out(s), mode="nearest")


def spectrum_of(s: Any, name: str, shape: tuple[int, ...]) -> Any:
    """Of a kernel with its centre at the first pixel."""
    kernel = getattr(s, name)
    padded = cp.pad(kernel, [(0, side - len(kernel)) for side in shape])
    return fft.rfftn(cp.roll(padded, -(len(kernel) // 2), (0, 1, 2)))


def padded_for(s: Any, name: str) -> tuple[Any, Any, tuple[slice, ...]]:
    """The input at a size that suits the FFT, the kernel's spectrum, and the box to keep."""
    reach = len(getattr(s, name)) // 2
    side = fft.next_fast_len(s.side + 2 * reach)
    padded = cp.pad(s.a.astype("f4", copy=False), (reach, side - s.side - reach), "edge")
    gain = s.once(f"{name} spectrum", lambda: spectrum_of(s, name, padded.shape))
    return padded, gain, (slice(reach, reach + s.side),) * 3


def cyclic(image: Any, gain: Any) -> Any:
    spectrum = fft.rfftn(image)
    spectrum *= gain
    return fft.irfftn(spectrum, image.shape, overwrite_x=True)


def by_fft(s: Any, name: str) -> Any:
    padded, gain, kept = padded_for(s, name)
    return cyclic(padded, gain)[kept]


def directly(s: Any, name: str) -> Any:
    return ndimage.convolve(s.a, getattr(s, name), out(s, "f4"), "nearest")


def richardson_lucy(s: Any) -> Any:
    counts, gain, kept = padded_for(s, "kernel7")
    estimate, back = counts.copy(), s.once("flipped spectrum", gain.conj)
    for _ in range(3):
        estimate *= cyclic(counts / cyclic(estimate, gain), back)
    return estimate[kept]


def binned(s: Any) -> Any:
    corners = [s.a[z::2, y::2, x::2] for z, y, x in np.ndindex(2, 2, 2)]
    names = [f"a{k}" for k in range(8)]
    mean = fused(", ".join(f"T {name}" for name in names), "T", f"({' + '.join(names)}) * 0.125f")
    return mean(*corners)


def turned(s: Any) -> Any:
    def backwards() -> Any:
        matrix, offset = s.scene.turn(0.3, 0.7)
        return cp.asarray(np.column_stack([matrix[::-1, ::-1], offset[::-1]]), "f4")

    matrix = s.once("turn", backwards)
    return ndimage.affine_transform(s.a, matrix, output=out(s), order=1, mode="nearest")


def warped(s: Any) -> Any:
    places = s.once(
        "places", lambda: cp.indices(s.a.shape, "f4") + cp.moveaxis(s.field, 3, 0)[::-1]
    )
    return ndimage.map_coordinates(s.a, places, out(s), 1, "nearest")


def poisson(s: Any) -> Any:
    """The cosine transform makes the Laplacian diagonal."""

    def gain() -> Any:
        bend = cp.asarray(2 - 2 * np.cos(np.pi * np.arange(s.side) / s.side), "f4")
        return 1 / (1 + bend[:, None, None] + bend[:, None] + bend)

    return fft.idctn(fft.dctn(s.a.astype("f4", copy=False)) * s.once("poisson", gain))


def region_grow(s: Any) -> Any:
    labels = ndimage.label(s.a <= s.high)[0]
    return labels == labels[0, 0, 0]


def relabel(s: Any) -> Any:
    order = cp.argsort(-cp.bincount(s.labels.ravel())[1:], kind="stable")
    numbers = cp.zeros(len(order) + 1, s.labels.dtype)
    numbers[order + 1] = cp.arange(1, len(order) + 1)
    return fused("T a, raw T numbers", "T", "numbers[a]")(s.labels, numbers, out(s))


def means(s: Any) -> Any:
    """Without the background, whose one counter would be fought over."""
    chosen = s.objects != 0
    labels = s.objects[chosen]
    counts, sums = cp.bincount(labels).get(), cp.bincount(labels, s.a[chosen]).get()
    return sums[counts > 0] / counts[counts > 0]


def remove_outliers(s: Any) -> Any:
    median = ndimage.median_filter(s.a, (1, 3, 3), output=out(s, key="median"))
    choose = fused("T a, T m, float32 most", "T", "fabsf((float)a - m) > most ? m : a")
    return choose(s.a, median, s.noise, out(s))


def remove_stripes(s: Any) -> Any:
    order = cp.argsort(s.a, 0, kind="stable")
    medians = ndimage.median_filter(cp.take_along_axis(s.a, order, 0), (1, 1, 21))
    across = cp.arange(s.side)
    out(s)[order, across[:, None], across] = medians
    return out(s)


def paganin(s: Any) -> Any:
    side = s.side + 64

    def gain() -> Any:
        squares = np.fft.fftfreq(side, 4e-3)[:, None] ** 2 + np.fft.rfftfreq(side, 4e-3) ** 2
        return cp.asarray(1 / (1 + np.pi * 1.239841984e-6 / 20 * 100 * 300 * squares), "f4")

    spectrum = fft.rfft2(cp.pad(s.a.astype("f4", copy=False), ((0, 0), (32, 32), (32, 32)), "edge"))
    spectrum *= s.once("paganin", gain)
    return fft.irfft2(spectrum, (side, side), overwrite_x=True)[:, 32:-32, 32:-32]


def ramp_filter(s: Any) -> Any:
    def gain() -> Any:
        apart = np.minimum(np.arange(2 * s.side), np.arange(2 * s.side, 0, -1))
        ramp = np.where(apart, -(apart % 2) / (np.pi * np.maximum(apart, 1)) ** 2, 0.25)
        return cp.asarray(np.fft.rfft(ramp).real * np.pi / s.side, "f4")

    spectrum = fft.rfft(s.a.astype("f4", copy=False), 2 * s.side)
    spectrum *= s.once("ramp", gain)
    return fft.irfft(spectrum, overwrite_x=True)[..., : s.side]


def exact(*ways: Any) -> Rival:
    return Rival(*ways, within=0)


def copied(view: Any) -> Rival:
    return exact(lambda s: view(s).copy())


RIVALS = {
    "pipeline": Rival(edges, within=1e-3, judge=differing),
    "copy": copied(lambda s: s.a),
    "constant": exact(constant),
    "noise": Rival(noise, within=1e-2, judge=spread),
    # It adds in single precision, where we add in double.
    "statistics": Rival(statistics, within=1e-3, judge=each_number),
    "histogram": Rival(histogram, bincount),
    "compare": Rival(compare, within=1e-3, judge=each_number),
    "inner_product": Rival(
        lambda s: [float(cp.vdot(s.a.astype("f4", copy=False), s.twin.astype("f4", copy=False)))],
        within=1e-3,
    ),
    "cast": Rival(lambda s: s.a.astype("u1" if s.type == "f32" else "f4"), within=5e-3),
    "add": Rival(lambda s: cp.add(s.a, s.small, out(s))),
    "subtract": Rival(lambda s: cp.subtract(s.a, s.small, out(s))),
    "multiply": Rival(lambda s: cp.multiply(s.a, s.small, out(s))),
    "divide": Rival(lambda s: fused("T a, T b", "T", "(float)a / b")(s.a, s.small, out(s))),
    "minimum": exact(lambda s: cp.minimum(s.a, s.twin, out(s))),
    "maximum": exact(lambda s: cp.maximum(s.a, s.twin, out(s))),
    "expr": Rival(
        lambda s: fused("T a, T b", "float32", "sqrtf((float)a * a + (float)b * b)")(
            s.a, s.twin, out(s, "f4")
        )
    ),
    "clamp": exact(lambda s: cp.clip(s.a, s.low, s.high, out(s))),
    "rescale": Rival(rescale),
    "normalize": Rival(normalize, within=1e-3),
    "threshold": exact(
        lambda s: fused(
            "T a, float32 low, float32 high", "uint8", "a >= low && a <= high ? 255 : 0"
        )(s.a, s.low, s.high, out(s, "u1"))
    ),
    "otsu": Rival(otsu, within=0.05, judge=differing),
    "mask": exact(lambda s: fused("T a, uint8 m", "T", "m ? a : 0")(s.a, s.inside, out(s))),
    "channel": copied(lambda s: s.colours[..., 1]),
    "compose": exact(compose),
    "gaussian": smoothing(lambda _: 2),
    "gaussian wide": smoothing(lambda s: s.wide),
    # It has only the sampled Gaussian, which these two approximate.
    "discrete_gaussian": smoothing(lambda _: 2, 3e-2),
    "recursive_gaussian": smoothing(lambda _: 2, 3e-2),
    "mean": Rival(
        lambda s: box(s, 3), lambda s: correlate(s, "mean", lambda: np.full((3, 3, 3), 1 / 27))
    ),
    "mean wide": Rival(lambda s: box(s, 2 * s.wide + 1)),
    "blur": Rival(lambda s: box(s, 5)),
    "sharpen": Rival(lambda s: correlate(s, "sharpen", lambda: centre(2) - 1 / 27)),
    "median": exact(lambda s: ndimage.median_filter(s.a, 3, output=out(s), mode="nearest")),
    "median 5": exact(lambda s: ndimage.median_filter(s.a, 5, output=out(s), mode="nearest")),
    "rank": exact(lambda s: ndimage.percentile_filter(s.a, 25, 3, output=out(s), mode="nearest")),
    "dilate": exact(lambda s: morphology(s, ndimage.grey_dilation, 1)),
    "dilate wide": exact(lambda s: ndimage.maximum_filter(s.a, 2 * s.wide + 1, output=out(s))),
    "erode": exact(lambda s: morphology(s, ndimage.grey_erosion, 2)),
    "opening": Rival(lambda s: morphology(s, ndimage.grey_opening, 1), within=0, judge=inside(2)),
    "closing": Rival(
        lambda s: ndimage.grey_closing(s.a, 5, output=out(s)), within=0, judge=inside(4)
    ),
    "tophat": Rival(lambda s: morphology(s, ndimage.white_tophat, 3), within=0, judge=inside(6)),
    "unsharp": Rival(
        lambda s: fused("T a, float32 g", "float32", "1.5f * a - 0.5f * g")(
            s.a, gaussian(s, 2), out(s, "f4")
        )
    ),
    "gradient": Rival(gradient),
    "gradient_magnitude": Rival(
        lambda s: fused(SIX, "float32", LENGTH)(*neighbours(s.a), out(s, "f4"))
    ),
    "laplacian": Rival(
        lambda s: correlate(
            s, "laplacian", lambda: (abs(np.indices((3,) * 3) - 1).sum(0) == 1) - centre(6)
        ),
        lambda s: fused(f"T a, {SIX}", "float32", "x0 + x1 + y0 + y1 + z0 + z1 - 6.0f * a")(
            s.a, *neighbours(s.a), out(s, "f4")
        ),
    ),
    "sobel": Rival(sobel),
    "gaussian_laplace": Rival(gaussian_laplace, within=1e-3),
    "dog": Rival(
        lambda s: cp.subtract(gaussian(s, 2), gaussian(s, 3, "0"), out(s, "f4")), within=1e-4
    ),
    "convolve": Rival(lambda s: directly(s, "kernel3")),
    "convolve 7": Rival(
        lambda s: directly(s, "kernel7"), lambda s: by_fft(s, "kernel7"), within=1e-4
    ),
    "convolve wide": Rival(lambda s: by_fft(s, "wide_kernel"), within=1e-4),
    "richardson_lucy": Rival(richardson_lucy, within=1e-3, judge=inside(18)),
    "fft": Rival(lambda s: fft.fftn(s.a.astype("c8"), overwrite_x=True)),
    "ifft": Rival(lambda s: fft.ifftn(s.spectrum.view("c8")[..., 0])),
    "crop": copied(lambda s: s.a[8:-8, 8:-8, 8:-8]),
    "pad": exact(lambda s: cp.pad(s.a, 8)),
    "flip": copied(lambda s: s.a[..., ::-1]),
    "permute": copied(lambda s: s.a.T),
    "reorient": copied(lambda s: s.a.transpose(2, 0, 1)[::-1, ::-1]),
    "bin": Rival(binned),
    "collapse": exact(lambda s: s.a.max(0)),
    "collapse x": exact(lambda s: s.a.max(2)),
    "collapse median": Rival(lambda s: cp.median(s.a, 0)),
    # Its coordinates are floats.
    "resample": Rival(turned, within=1e-3),
    "resample cubic": Rival(
        lambda s: ndimage.zoom(s.a, s.enlarged / s.side, "f4", mode="mirror", grid_mode=True),
        within=1e-3,
    ),
    "resample field": Rival(warped, within=1e-3),
    "prefix_sum": Rival(lambda s: cp.cumsum(s.a, 2, "f4")),
    "poisson": Rival(poisson, within=1e-4),
    "label": exact(lambda s: ndimage.label(s.blobs)[0]),
    "label noise": exact(lambda s: ndimage.label(s.specks)[0]),
    "fill_holes": exact(lambda s: ndimage.binary_fill_holes(s.blobs)),
    "region_grow": exact(region_grow),
    "distance": Rival(lambda s: ndimage.distance_transform_edt(s.blobs, float64_distances=False)),
    "maxima": Rival(
        lambda s: s.a == ndimage.maximum_filter(s.a, 9, output=out(s)), within=0.5, judge=among
    ),
    "relabel": exact(relabel),
    # The means alone, where we measure shapes too.
    "measure": Rival(means, judge=each_number),
    "flat_field": Rival(
        lambda s: fused("T a, float32 f", "float32", "a / f")(
            s.a, s.flats.mean(0, "f4"), out(s, "f4")
        )
    ),
    "minus_log": Rival(
        lambda s: fused("T a", "float32", "-logf(fmaxf(a, 1e-6f))")(s.a, out(s, "f4"))
    ),
    "remove_outliers": exact(remove_outliers),
    "remove_stripes": exact(remove_stripes),
    "paganin": Rival(paganin, within=1e-4),
    "ramp_filter": Rival(ramp_filter, within=1e-4),
}
