"""Linear smoothing."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from command import Array
from peer import Case, Check, Sample, finished


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk
    from scipy import ndimage

    a, s = sample.array, sample.spacing
    yield Check("gaussian sigma=3", lambda: ndimage.gaussian_filter(a, 3 / s[::-1], mode="nearest"))
    along_x = [0] * (a.ndim - 1) + [1]
    yield Check(
        "gaussian sigma=1.5px order=1,0,0 truncate=3",
        lambda: ndimage.gaussian_filter(a, 1.5, along_x, mode="nearest", truncate=3) / s[0],
    )
    for mode in ("constant", "reflect", "mirror", "wrap"):
        yield Check(
            f"gaussian sigma=9px border={mode} border_value=7",
            partial(ndimage.gaussian_filter, a, 9, mode=mode, cval=7),
        )
    yield Check("gaussian sigma=50px", lambda: ndimage.gaussian_filter(a, 50, mode="nearest"))
    yield Check("discrete_gaussian sigma=2", lambda: sitk.DiscreteGaussian(sample.itk(), 4.0, 999))
    for sigma in (1.5, 12):
        yield Check(
            f"recursive_gaussian sigma={sigma}",
            partial(sitk.SmoothingRecursiveGaussian, sample.itk(), sigma),
            1e-4,
            peak=np.abs(a).max(),
        )
    yield Check(
        "mean radius=20,17,2",
        lambda: ndimage.uniform_filter(a, (5, 35, 41)[-a.ndim :], mode="nearest"),
    )
    yield Check("mean radius=2", lambda: sitk.Mean(sample.itk(), [2] * 3))
    yield Check("blur width=5 border=mirror", lambda: ndimage.uniform_filter(a, 5, mode="mirror"))
    yield Check("sharpen", lambda: 2 * a - ndimage.uniform_filter(a, 3, mode="nearest"))


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(volume)
    recursive = {"SimpleITK": lambda: sitk.SmoothingRecursiveGaussian(image, 2.0)}
    discrete = {"SimpleITK": lambda: sitk.DiscreteGaussian(image, 4.0)}
    wide = {"SimpleITK": lambda: sitk.SmoothingRecursiveGaussian(image, 50.0)}
    # Both of ITK's Gaussians only approximate the sampled one, and differ from each other as much.
    either = {"recursive": recursive["SimpleITK"], "discrete": discrete["SimpleITK"]}
    yield Case("gaussian, sigma 2", "gaussian sigma=2px", either, 12, 3e-2)
    yield Case("gaussian, sigma 50", "gaussian sigma=50px", wide, 3, 3e-2)
    yield Case("discrete_gaussian, sigma 2", "discrete_gaussian sigma=2px", discrete, 3)
    yield Case("recursive_gaussian, sigma 2", "recursive_gaussian sigma=2px", recursive, 3, 1e-4)
    yield Case("recursive_gaussian, sigma 50", "recursive_gaussian sigma=50px", wide, 3, 1e-4)
    means = {"Mean": lambda: sitk.Mean(image), "BoxMean": lambda: sitk.BoxMean(image)}
    yield Case("mean, radius 1", "mean", means, 3, expected=means["Mean"])

    def box() -> Array:
        from scipy import ndimage

        return np.asarray(ndimage.uniform_filter(volume, 41, mode="nearest"))

    # BoxMean leaves out what lies beyond the image, and Mean would take hours.
    wide_box = {"BoxMean": lambda: sitk.BoxMean(image, [20] * 3)}
    yield Case("mean, radius 20", "mean radius=20", wide_box, 3, expected=box)


def planar(image: Array) -> Iterator[Case]:
    import cv2

    edge = cv2.BORDER_REPLICATE
    for source in (image, np.rint(image).clip(0, 255).astype(np.uint8)):
        kind = "u8" if source.dtype == np.uint8 else "f32"
        out = np.empty_like(source)
        # OpenCV has fixed-point weights for 8 bits.
        slack = 1e-2 if kind == "u8" else 1e-5
        for sigma in (2, 20):
            size = (8 * sigma + 1,) * 2
            blur = partial(cv2.GaussianBlur, source, size, sigma, out, borderType=edge)
            steps = f"gaussian sigma={sigma}px type={kind}"
            yield Case(
                f"gaussian, sigma {sigma}, {kind}",
                steps,
                {"OpenCV": blur},
                0.8,
                3 * slack,
                source=source,
            )
        for radius in (2, 25):
            box = partial(cv2.blur, source, (2 * radius + 1,) * 2, out, borderType=edge)
            steps = f"mean radius={radius} type={kind}"
            yield Case(
                f"mean, radius {radius}, {kind}", steps, {"OpenCV": box}, 0.8, slack, source=source
            )


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    image = cp.asarray(volume)
    for sigma in (2, 50):
        gaussian = finished(partial(ndimage.gaussian_filter, image, sigma, mode="nearest"))
        yield Case(
            f"gaussian, sigma {sigma}",
            f"gaussian sigma={sigma}px",
            {"CuPy": gaussian},
            3 if sigma == 2 else 1,
        )
    for radius in (1, 20):
        mean = finished(partial(ndimage.uniform_filter, image, 2 * radius + 1, mode="nearest"))
        yield Case(f"mean, radius {radius}", f"mean radius={radius}", {"CuPy": mean}, 1)
