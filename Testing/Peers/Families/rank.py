"""Rank filters."""

from collections.abc import Iterator

from command import Array
from peer import Case, Check, Sample, finished


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk

    yield Check("median", lambda: sitk.Median(sample.itk()), 0)
    yield Check("median radius=2,1,0", lambda: sitk.Median(sample.itk(), [2, 1, 0]), 0)


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(volume)
    yield Case("median 3x3x3", "median", {"SimpleITK": lambda: sitk.Median(image)}, 40, 0)


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    image = cp.asarray(volume)
    median = {"CuPy": finished(lambda: ndimage.median_filter(image, 3, mode="nearest"))}
    yield Case("median 3x3x3", "median", median, 3, 0)
