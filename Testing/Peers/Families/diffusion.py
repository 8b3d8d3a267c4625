"""Smoothing that keeps edges."""

from collections.abc import Iterator

from command import Array
from peer import Case, Check, Sample


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk

    step = sample.spacing.min() / 2 ** (sample.array.ndim + 1)
    yield Check(
        "anisotropic_diffusion iterations=4 conductance=1.5",
        lambda: sitk.GradientAnisotropicDiffusion(sample.itk(), step, 1.5, 1, 4),
        1e-4,
    )


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(volume)
    diffusion = {"SimpleITK": lambda: sitk.GradientAnisotropicDiffusion(image, 0.0625, 3, 1, 5)}
    yield Case("anisotropic_diffusion, 5 iterations", "anisotropic_diffusion", diffusion, 15, 1e-4)
