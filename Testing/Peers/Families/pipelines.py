"""Several filters together."""

from collections.abc import Callable, Iterator
from typing import Any

from command import Array
from peer import Case

PIPELINE = "gaussian sigma=2px ! gradient_magnitude ! threshold lower=5"


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(volume)

    def edges(smooth: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: sitk.BinaryThreshold(sitk.GradientMagnitude(smooth()), 5, 3e38)

    pipelines = {
        "recursive": edges(lambda: sitk.SmoothingRecursiveGaussian(image, 2.0)),
        "discrete": edges(lambda: sitk.DiscreteGaussian(image, 4.0)),
    }
    yield Case("three-filter pipeline", PIPELINE, pipelines, 15, 1e-2, "host_to_host_ms")


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    is_edge = cp.ElementwiseKernel(
        "float32 x, float32 y, float32 z", "uint8 edge", "edge = sqrtf(x * x + y * y + z * z) >= 5"
    )
    central = cp.asarray([-0.5, 0, 0.5], dtype=cp.float32)

    def edges() -> Any:
        smoothed = ndimage.gaussian_filter(cp.asarray(volume), 2.0, mode="nearest")
        slopes = [ndimage.correlate1d(smoothed, central, axis, mode="nearest") for axis in range(3)]
        return is_edge(*slopes).get()

    yield Case("pipeline, host to host", PIPELINE, {"CuPy": edges}, 4, 1e-5, "host_to_host_ms")
