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
    yield Check(
        "anisotropic_diffusion iterations=4 conductance=1.5 method=curvature",
        lambda: sitk.CurvatureAnisotropicDiffusion(sample.itk(), step, 1.5, 1, 4),
        1e-4,
    )
    flow_step = sample.spacing.min() ** 2 / 8
    yield Check(
        f"curvature_flow iterations=4 time_step={flow_step}",
        lambda: sitk.CurvatureFlow(sample.itk(), flow_step, 4),
        1e-4,
    )
    sigma, range_sigma = 0.7 * sample.spacing.min(), sample.array.std() / 2
    yield Check(
        f"bilateral sigma={sigma} range_sigma={range_sigma}",
        lambda: sitk.Bilateral(sample.itk(), sigma, range_sigma),
        1e-2,
    )


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(volume)
    diffusion = {"SimpleITK": lambda: sitk.GradientAnisotropicDiffusion(image, 0.0625, 3, 1, 5)}
    yield Case("anisotropic_diffusion, 5 iterations", "anisotropic_diffusion", diffusion, 15, 1e-4)
    curvature = {"SimpleITK": lambda: sitk.CurvatureAnisotropicDiffusion(image, 0.0625, 3, 1, 2)}
    steps = "anisotropic_diffusion iterations=2 method=curvature"
    yield Case("anisotropic_diffusion by curvature, 2 iterations", steps, curvature, 3, 1e-4)
    flow = {"SimpleITK": lambda: sitk.CurvatureFlow(image, 0.05, 5)}
    yield Case("curvature_flow, 5 iterations", "curvature_flow", flow, 3, 1e-4)

    part = volume[::2, ::2, ::2].copy()
    small = sitk.GetImageFromArray(part)
    yield Case(
        f"bilateral, sigma 1, on {len(part)}^3",
        "bilateral sigma=1px range_sigma=20",
        {"SimpleITK": lambda: sitk.Bilateral(small, 1.0, 20.0)},
        3,
        1e-2,
        source=part,
    )
