"""Rank filters."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from command import Array
from peer import Case, Check, Sample, finished


def as_u16(image: Array) -> Array:
    return np.asarray(image * 10 + 1000, np.uint16)


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk
    from scipy import ndimage

    yield Check("median", lambda: sitk.Median(sample.itk()), 0)
    yield Check("median radius=2,1,0", lambda: sitk.Median(sample.itk(), [2, 1, 0]), 0)
    a = sample.array
    # The peers take seconds for the others on a real volume.
    if a.size > 500_000:
        return
    yield Check("median radius=6,5,1", lambda: sitk.Median(sample.itk(), [6, 5, 1]), 0)
    for radius, percentile, mode in ((1, 100, "constant"), (2, -20, "mirror"), (3, 33.3, "wrap")):
        yield Check(
            f"rank radius={radius} percentile={percentile} border={mode} border_value=7",
            partial(ndimage.percentile_filter, a, percentile, 2 * radius + 1, mode=mode, cval=7),
            0,
        )


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(volume)
    yield Case("median 3x3x3", "median", {"SimpleITK": lambda: sitk.Median(image)}, 40, 0)
    for kind, source in (("u16", as_u16(volume)), ("f32", volume)):
        for radius in (2, 3, 4):
            work = partial(sitk.Median, sitk.GetImageFromArray(source), [radius] * 3)
            title = f"median, window of {2 * radius + 1}, {kind}"
            yield Case(title, f"median radius={radius}", {"SimpleITK": work}, 8, 0, source=source)

    def percentile() -> Array:
        from scipy import ndimage

        return np.asarray(ndimage.percentile_filter(volume, 25, 3, mode="nearest"))

    # ITK's differs at the edges, where it crops the window.
    rank = {"SimpleITK": lambda: sitk.Rank(image, 0.25, [1] * 3)}
    yield Case("rank 3x3x3", "rank percentile=25", rank, 3, 0, expected=percentile)


def planar(image: Array) -> Iterator[Case]:
    import cv2

    sources = {"u8": image.clip(0, 255).astype(np.uint8), "u16": as_u16(image), "f32": image}
    for kind, source in sources.items():
        # OpenCV has larger windows only for bytes.
        for side in (3, 5, 9, 51) if kind == "u8" else (3, 5):
            yield Case(
                f"median {side}x{side}, {kind}",
                f"median radius={side // 2}",
                {"OpenCV": partial(cv2.medianBlur, source, side)},
                0.8 if side <= 5 else 0,
                0,
                source=source,
            )


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    image = cp.asarray(volume)
    median = {"CuPy": finished(lambda: ndimage.median_filter(image, 3, mode="nearest"))}
    yield Case("median 3x3x3", "median", median, 3, 0)
    quartile = {"CuPy": finished(lambda: ndimage.percentile_filter(image, 25, 3, mode="nearest"))}
    yield Case("percentile_filter 3x3x3", "rank percentile=25", quartile, 1, 0)
    half = np.ascontiguousarray(volume[::2, ::2, ::2])
    for side in (5, 7, 9):
        work = finished(partial(ndimage.median_filter, cp.asarray(half), side, mode="nearest"))
        title = f"median, window of {side}, {len(half)}^3"
        yield Case(title, f"median radius={side // 2}", {"CuPy": work}, 5, 0, source=half)
