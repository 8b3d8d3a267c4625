"""Derivatives and edges."""

from collections.abc import Iterator

from command import Array
from peer import Case, Check, Sample


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk

    yield Check("gradient_magnitude", lambda: sitk.GradientMagnitude(sample.itk()))
    yield Check("laplacian", lambda: sitk.Laplacian(sample.itk()))


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(volume)
    gradient = {"SimpleITK": lambda: sitk.GradientMagnitude(image)}
    yield Case("gradient_magnitude", "gradient_magnitude", gradient, 20)
