"""Grey-scale morphology."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Check, Sample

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
