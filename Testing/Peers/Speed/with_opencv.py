"""The cases in OpenCV, on pictures. Its results go into arrays that are there already."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from Families.morphology import ball

from Speed.rival import Peer, Rival, among, differing, each_number, inside

cv: Any = cv2
EDGE, REAL = cv.BORDER_REPLICATE, cv.CV_32F
DEPTHS = {"u8": cv.CV_8U, "u16": cv.CV_16U, "f32": REAL}

PEER = Peer(f"OpenCV {cv.__version__}", lambda array, _: array, np.asarray, cv.setNumThreads)


def out(s: Any, kind: Any = None, shape: tuple[int, ...] = (), key: str = "") -> Any:
    """By default of the input's type and shape."""
    return s.once(f"{kind}{shape}{key}", lambda: np.ones(shape or s.a.shape, kind or s.a.dtype))


def as_type(s: Any, image: Any, kind: str) -> Any:
    if image.dtype == kind:
        return image
    if kind == "u1":
        return cv.convertScaleAbs(image, out(s, kind, key="cast"))
    np.copyto(out(s, kind, key="cast"), image)
    return out(s, kind, key="cast")


def statistics(s: Any) -> list[float]:
    mean, deviation = (number.item() for number in cv.meanStdDev(s.a))
    return [*cv.minMaxLoc(s.a)[:2], mean, deviation / np.sqrt(1 - 1 / s.a.size)]


def compare(s: Any) -> list[float]:
    gaps = cv.absdiff(s.a, s.twin, out(s))
    return [cv.norm(gaps, cv.NORM_INF), cv.norm(gaps) / s.side, cv.countNonZero(gaps)]


def normalize(s: Any) -> Any:
    mean, deviation = (number.item() for number in cv.meanStdDev(s.a))
    return cv.addWeighted(s.a, 1 / deviation, s.a, 0, -mean / deviation, out(s, "f4"), REAL)


def mask(s: Any) -> Any:
    out(s).fill(0)
    return cv.copyTo(s.a, s.inside, out(s))


def gaussian(image: Any, sigma: int, into: Any) -> Any:
    if into.dtype == image.dtype:
        return cv.GaussianBlur(image, (8 * sigma + 1,) * 2, sigma, into, borderType=EDGE)
    weights = cv.getGaussianKernel(8 * sigma + 1, sigma, REAL)
    return cv.sepFilter2D(image, REAL, weights, weights, into, borderType=EDGE)


def unsharp(s: Any, image: Any) -> Any:
    into = out(s, image.dtype)
    return cv.addWeighted(image, 1.5, gaussian(image, 2, into), -0.5, 0, into)


def dog(s: Any, image: Any) -> Any:
    narrow, wide = (gaussian(image, sigma, out(s, "f4", key=str(sigma))) for sigma in (2, 3))
    return cv.subtract(narrow, wide, narrow)


def box(s: Any, radius: int) -> Any:
    return cv.blur(s.a, (2 * radius + 1,) * 2, out(s), borderType=EDGE)


def morphology(s: Any, operation: int, radius: int, shape: str = "ball") -> Any:
    def element() -> Any:
        return (ball(radius, 2) | (shape == "box")).astype("u1")

    return cv.morphologyEx(s.a, operation, s.once(f"{shape}{radius}", element), out(s))


def sobel(s: Any, image: Any) -> Any:
    x, y = (
        cv.Sobel(image, REAL, *order, out(s, "f4", key=str(order)), borderType=EDGE)
        for order in ((1, 0), (0, 1))
    )
    return cv.magnitude(x, y, x)


def central_slope(s: Any, image: Any) -> Any:
    half = s.once("half", lambda: np.array([[-0.5, 0, 0.5]], "f4"))
    x, y = (
        cv.filter2D(image, REAL, weights, out(s, "f4", key=key), borderType=EDGE)
        for key, weights in (("x", half), ("y", half.T))
    )
    return cv.magnitude(x, y, x)


def edges(s: Any, image: Any) -> Any:
    length = central_slope(s, gaussian(image, 2, out(s, "f4")))
    return cv.compare(length, float(s.slope), cv.CMP_GE, out(s, "u1"))


def either_type(work: Callable[[Any, Any], Any], **checks: Any) -> Rival:
    """Some of its filters are faster on floats, even with the conversion."""
    return Rival(lambda s: work(s, s.a), lambda s: work(s, as_type(s, s.a, "f4")), **checks)


def filtered(name: str, weights: Callable[[Any], Any]) -> Rival:
    def work(s: Any, image: Any) -> Any:
        flipped = s.once(f"flipped {name}", lambda: weights(s)[::-1, ::-1].astype("f4"))
        return cv.filter2D(image, -1, flipped, out(s, image.dtype), borderType=EDGE)

    return either_type(work, within=1e-4)


def turned(s: Any) -> Any:
    matrix = s.once("turn", lambda: np.column_stack(s.scene.turn(0.3, 0.7)))
    return cv.warpAffine(s.a, matrix, s.a.shape, out(s), cv.INTER_LINEAR | cv.WARP_INVERSE_MAP)


def warped(s: Any) -> Any:
    places = s.once("places", lambda: s.field + np.indices(s.a.shape, "f4").T)
    return cv.remap(s.a, places, None, cv.INTER_LINEAR, out(s), EDGE)


def label(s: Any, image: Any) -> Any:
    return cv.connectedComponents(as_type(s, image, "u1"), out(s, "i4"), 4)[1]


def exact(*ways: Any) -> Rival:
    return Rival(*ways, within=0)


def smoothing(sigma: Callable[[Any], int]) -> Rival:
    def line(s: Any) -> Any:
        return cv.getGaussianKernel(8 * sigma(s) + 1, sigma(s), REAL)

    def square(s: Any) -> Any:
        return s.once(f"square {sigma(s)}", lambda: line(s) * line(s).T)

    return Rival(
        *either_type(lambda s, image: gaussian(image, sigma(s), out(s, image.dtype))).ways,
        lambda s: cv.sepFilter2D(s.a, -1, line(s), line(s), out(s), borderType=EDGE),
        lambda s: cv.filter2D(s.a, -1, square(s), out(s), borderType=EDGE),  # by FFT, if wide
        within=1e-4,
    )


RIVALS = {
    "pipeline": either_type(
        edges, within=1e-3, judge=lambda ours, theirs: differing(ours, theirs != 0)
    ),
    "copy": exact(lambda s: cv.copyTo(s.a, None, out(s))),
    "statistics": Rival(statistics, judge=each_number),
    "histogram": Rival(lambda s: cv.calcHist([s.a], [0], None, [256], [0, s.top])),
    "compare": Rival(compare, judge=each_number),
    "cast": exact(lambda s: as_type(s, s.a, "u1" if s.type == "f32" else "f4")),
    "add": Rival(lambda s: cv.add(s.a, s.small, out(s))),
    "subtract": Rival(lambda s: cv.subtract(s.a, s.small, out(s))),
    "multiply": Rival(lambda s: cv.multiply(s.a, s.small, out(s))),
    "divide": Rival(lambda s: cv.divide(s.a, s.small, out(s))),
    "minimum": exact(lambda s: cv.min(s.a, s.twin, out(s))),
    "maximum": exact(lambda s: cv.max(s.a, s.twin, out(s))),
    "clamp": exact(lambda s: cv.min(cv.max(s.a, s.low, out(s)), s.high, out(s))),
    "rescale": Rival(lambda s: cv.normalize(s.a, out(s), 0, 255, cv.NORM_MINMAX)),
    "normalize": Rival(normalize, within=1e-4),
    "threshold": exact(lambda s: cv.inRange(s.a, s.low, s.high, out(s, "u1"))),
    "otsu": Rival(
        lambda s: cv.threshold(s.a, 0, 1, cv.THRESH_OTSU, out(s))[1],
        within=0.05,
        judge=differing,
        types=("u8", "u16"),
    ),
    "mask": exact(mask, lambda s: cv.multiply(s.a, s.inside, out(s), 1, DEPTHS[s.type])),
    "channel": exact(lambda s: cv.extractChannel(s.colours, 1, out(s))),
    "compose": exact(lambda s: cv.merge([s.a, s.twin, s.small], out(s, None, (*s.a.shape, 3)))),
    "gaussian": smoothing(lambda _: 2),
    "gaussian wide": smoothing(lambda s: s.wide),
    "mean": Rival(lambda s: box(s, 1)),
    "mean wide": Rival(lambda s: box(s, s.wide)),
    "blur": Rival(lambda s: box(s, 2)),
    "sharpen": filtered("sharp", lambda _: np.pad([[2]], 1) - 1 / 9),
    "median": exact(lambda s: cv.medianBlur(s.a, 3, out(s))),
    "median 5": exact(lambda s: cv.medianBlur(s.a, 5, out(s))),
    "median wide": exact(lambda s: cv.medianBlur(s.a, 2 * s.wide + 1, out(s))),
    "dilate": exact(lambda s: morphology(s, cv.MORPH_DILATE, 1)),
    "dilate wide": exact(lambda s: morphology(s, cv.MORPH_DILATE, s.wide, "box")),
    "erode": exact(lambda s: morphology(s, cv.MORPH_ERODE, 2)),
    "opening": Rival(lambda s: morphology(s, cv.MORPH_OPEN, 1), within=0, judge=inside(2)),
    "closing": Rival(lambda s: morphology(s, cv.MORPH_CLOSE, 2, "box"), within=0, judge=inside(4)),
    "tophat": Rival(lambda s: morphology(s, cv.MORPH_TOPHAT, 3), within=0, judge=inside(6)),
    "unsharp": either_type(unsharp),
    "gradient_magnitude": either_type(central_slope),
    "laplacian": either_type(
        lambda s, image: cv.Laplacian(image, REAL, out(s, "f4"), borderType=EDGE)
    ),
    "sobel": either_type(lambda s, image: sobel(s, image)),
    "dog": either_type(dog, within=1e-4),
    # Its window is round, with 13 of our 25 pixels.
    "bilateral": Rival(
        lambda s: cv.bilateralFilter(s.a, 5, s.noise, 0.8, out(s), EDGE),
        within=3e-2,
        types=("u8", "f32"),
    ),
    "convolve": filtered("kernel3", lambda s: s.kernel3),
    "convolve 7": filtered("kernel7", lambda s: s.kernel7),
    "convolve wide": filtered("wide_kernel", lambda s: s.wide_kernel),
    "fft": Rival(
        lambda s: cv.dft(
            as_type(s, s.a, "f4"), out(s, "f4", (*s.a.shape, 2)), cv.DFT_COMPLEX_OUTPUT
        )
    ),
    "ifft": Rival(lambda s: cv.idft(s.spectrum, out(s, "f4", (*s.a.shape, 2)), cv.DFT_SCALE)),
    "crop": exact(lambda s: cv.copyTo(s.a[8:-8, 8:-8], None, out(s, None, (s.cropped,) * 2))),
    "pad": exact(
        lambda s: cv.copyMakeBorder(
            s.a, 8, 8, 8, 8, cv.BORDER_CONSTANT, out(s, None, (s.side + 16,) * 2)
        )
    ),
    "flip": exact(lambda s: cv.flip(s.a, 1, out(s))),
    "permute": exact(lambda s: cv.transpose(s.a, out(s))),
    "bin": Rival(
        lambda s: cv.resize(s.a, None, out(s, None, (s.side // 2,) * 2), 0.5, 0.5, cv.INTER_AREA)
    ),
    "collapse": exact(lambda s: cv.reduce(s.a, 0, cv.REDUCE_MAX)),
    "collapse x": exact(lambda s: cv.reduce(s.a, 1, cv.REDUCE_MAX)),
    "resample": Rival(turned, within=2e-2),
    "resample field": Rival(warped, within=2e-2),
    "label": exact(lambda s: label(s, s.blobs)),
    "label noise": exact(lambda s: label(s, s.specks)),
    "distance": Rival(
        lambda s: cv.distanceTransform(
            as_type(s, s.blobs, "u1"), cv.DIST_L2, cv.DIST_MASK_PRECISE, out(s, "f4")
        )
    ),
    "maxima": Rival(
        lambda s: cv.compare(
            s.a, morphology(s, cv.MORPH_DILATE, 4, "box"), cv.CMP_EQ, out(s, "u1", key="marks")
        ),
        within=0.5,
        judge=among,
    ),
}
