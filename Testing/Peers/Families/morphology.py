"""Grey-scale morphology."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Case, Check, Sample, finished

ITK_NAMES = {
    "dilate": "GrayscaleDilate",
    "erode": "GrayscaleErode",
    "opening": "GrayscaleMorphologicalOpening",
    "closing": "GrayscaleMorphologicalClosing",
    "tophat": "WhiteTopHat",
}


def by_itk(name: str, image: Any, radius: tuple[int, int, int], shape: str) -> Any:
    import SimpleITK as sitk

    return getattr(sitk, ITK_NAMES[name])(image, radius, getattr(sitk, f"sitk{shape.title()}"))


def steps(name: str, radius: tuple[int, int, int], shape: str) -> str:
    return f"{name} radius={','.join(map(str, radius))} shape={shape}"


def ball(radius: int, dimensions: int) -> Array:
    offsets = np.indices((2 * radius + 1,) * dimensions) - radius
    return np.asarray((offsets**2).sum(axis=0) <= (radius + 0.5) ** 2)


def conformance(sample: Sample) -> Iterator[Check]:
    rows = [("dilate", (1, 1, 1), "ball"), ("erode", (5, 6, 2), "box")]
    # ITK takes seconds for the others on a real volume.
    if sample.array.size < 500_000:
        rows += [
            ("dilate", (7, 4, 2), "ball"),
            ("erode", (3, 2, 4), "cross"),
            ("opening", (3, 2, 1), "ball"),
            ("opening", (2, 3, 2), "cross"),
            ("closing", (5, 2, 3), "box"),
            ("tophat", (4, 4, 1), "ball"),
        ]
    for name, radius, shape in rows:
        expected = partial(by_itk, name, sample.itk(), radius, shape)
        # The difference is rounded to the input's type.
        yield Check(steps(name, radius, shape), expected, 1e-7 if name == "tophat" else 0)
    if sample.array.size < 500_000:
        from scipy import ndimage

        by_scipy = partial(ndimage.white_tophat, sample.array, footprint=ball(2, sample.array.ndim))
        yield Check("tophat radius=2 safe_border=false", by_scipy, 1e-7)


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    sources = {
        "f32": volume,
        "u16": (volume * 10 + 1000).astype(np.uint16),
        "u8 mask": (volume > 30).astype(np.uint8),
    }
    for name, radius, shape, kind in (
        *((name, (1, 1, 1), "ball", "f32") for name in ITK_NAMES),
        ("dilate", (5, 5, 5), "box", "f32"),
        ("dilate", (3, 3, 3), "ball", "u8 mask"),
        ("tophat", (8, 8, 2), "ball", "u16"),
    ):
        work = partial(by_itk, name, sitk.GetImageFromArray(sources[kind]), radius, shape)
        title = f"{name}, {shape} of radius {'x'.join(map(str, radius))}, {kind}"
        yield Case(
            title, steps(name, radius, shape), {"SimpleITK": work}, 3, 0, source=sources[kind]
        )


def planar(image: Array) -> Iterator[Case]:
    import cv2

    for kind, source in (("u8", image.clip(0, 255).astype(np.uint8)), ("f32", image)):
        for shape, radius in (("box", 1), ("box", 2), ("box", 15), ("ball", 7)):
            side = 2 * radius + 1
            element = ball(radius, 2) if shape == "ball" else np.ones((side, side))
            yield Case(
                f"dilate, {side}x{side} {shape}, {kind}",
                f"dilate radius={radius} shape={shape}",
                {"OpenCV": partial(cv2.dilate, source, element.astype(np.uint8))},
                0.8,
                0,
                source=source,
            )


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    image = cp.asarray(volume)

    def with_safe_border(work: Any, radius: int, outside: float) -> Any:
        padded = cp.pad(image, radius, constant_values=outside)
        return work(padded, mode="constant", cval=outside)[(slice(radius, -radius),) * 3]

    for name, function, shape, radius in (
        ("dilate", "grey_dilation", "ball", 1),
        ("dilate", "grey_dilation", "ball", 3),
        ("dilate", "maximum_filter", "box", 1),
        ("dilate", "maximum_filter", "box", 7),
        ("erode", "grey_erosion", "ball", 2),
        ("opening", "grey_opening", "ball", 2),
        ("closing", "grey_closing", "box", 3),
        ("tophat", "white_tophat", "ball", 3),
    ):
        element = (
            {"size": 2 * radius + 1}
            if shape == "box"
            else {"footprint": cp.asarray(ball(radius, 3))}
        )
        work = partial(getattr(ndimage, function), **element)
        outside = {"opening": 1e30, "tophat": 1e30, "closing": -1e30}.get(name)
        yield Case(
            f"{function}, {shape} of radius {radius}",
            f"{name} radius={radius} shape={shape}",
            {"CuPy": finished(partial(work, image, mode="nearest"))},
            1,
            0,
            expected=partial(with_safe_border, work, radius, outside) if outside else None,
        )
