"""Smoothing that keeps edges."""

from collections.abc import Iterator

from peer import Check, Sample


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
