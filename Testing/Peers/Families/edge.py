"""Derivatives and edges."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Check, Conformance, Sample, as_array


def second_derivative(image: Array, sigma: Array, axis: int) -> Array:
    """SciPy's, less what it wrongly gives on a flat image."""
    from scipy import ndimage

    smooth = partial(ndimage.gaussian_filter, sigma=sigma, mode="nearest")
    order = [2 * (other == axis) for other in range(image.ndim)]
    flat = smooth(np.ones([1] * image.ndim), order=order)
    return np.asarray(smooth(image, order=order) - flat * smooth(image))


def gaussian_laplace(image: Array, sigma: Array, spacing: Array) -> Any:
    return sum(second_derivative(image, sigma, i) / spacing[i] ** 2 for i in range(image.ndim))


def as_channels(vectors: Any) -> Array:
    """In a TIFF file's order, where each slice has a plane for each component."""
    return np.moveaxis(as_array(vectors), -1, -3)


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk
    from scipy import ndimage

    a, s = sample.array, sample.spacing[::-1]
    peak = float(np.abs(a).max())
    smooth = partial(ndimage.gaussian_filter, a, mode="nearest")
    yield Check("gradient", lambda: as_channels(sitk.Gradient(sample.itk(), True, True)))
    yield Check("gradient_magnitude", lambda: sitk.GradientMagnitude(sample.itk()))
    yield Check("laplacian", lambda: sitk.Laplacian(sample.itk()))
    yield Check("sobel", lambda: sitk.SobelEdgeDetection(sample.itk()))
    yield Check("unsharp sigma=2 amount=1.5", lambda: a + 1.5 * (a - smooth(2 / s)))
    yield Check("dog sigma=1px sigma2=1.6px", lambda: smooth(1) - smooth(1.6), peak=peak)
    yield Check("gaussian_laplace sigma=1.5px", lambda: gaussian_laplace(a, 1.5 + 0 * s, s))

    sigma = 1.5 * s.min()
    lower, upper = (share * a.std() for share in (0.06, 0.15))
    yield Check(
        f"canny sigma={sigma} lower={lower} upper={upper}",
        lambda: as_array(sitk.CannyEdgeDetection(sample.itk(), lower, upper, [sigma**2] * 3)) > 0,
        # Edges are over 1% of each sample, so this is a Dice of 0.99 or more.
        2e-4,
    )


class Geometry(Conformance):
    def test_gradient_applies_the_direction(self) -> None:
        import SimpleITK as sitk

        image = sitk.GetImageFromArray(np.random.default_rng(3).normal(0, 9, (5, 6, 7)))
        image.SetSpacing((0.5, 1.25, 2))
        image.SetDirection(sitk.Euler3DTransform((0, 0, 0), 0.3, -0.7, 1.1).GetMatrix())
        path = str(self.voxpipe.folder / "turned.nrrd")
        sitk.WriteImage(image, path)
        ours = self.gradient_of(path)
        np.testing.assert_allclose(ours, as_array(sitk.Gradient(image, True, True)), atol=1e-4)

    def test_gradient_of_a_coronal_slice_points_left_and_up(self) -> None:
        import SimpleITK as sitk

        rows, columns = np.mgrid[:5, :6]
        image = sitk.GetImageFromArray((3.0 * columns + 7 * rows)[None])
        image.SetDirection((1, 0, 0, 0, 0, 1, 0, -1, 0))
        path = str(self.voxpipe.folder / "coronal.nrrd")
        sitk.WriteImage(image, path)
        np.testing.assert_array_equal(self.gradient_of(path).squeeze()[2, 2], (3, -7))

    def gradient_of(self, path: str) -> Array:
        import SimpleITK as sitk

        result = str(self.voxpipe.folder / "gradient.nrrd")
        self.voxpipe.call("run", "read", path, "!", "gradient", "!", "write", result)
        return as_array(sitk.ReadImage(result))
