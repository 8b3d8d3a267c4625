"""Linear smoothing."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from peer import Check, Sample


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
