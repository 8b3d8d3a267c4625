"""Convolution and the Fourier transform."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from command import Array
from peer import Case, Check, Sample, as_array, finished


def weights(*shape: int) -> Array:
    """Positive, with a sum of 1, and not separable."""
    values = np.random.default_rng(1).uniform(0.1, 1, shape)
    return np.asarray(values / values.sum(), np.float32)


def separable(*shape: int) -> Array:
    return np.asarray(reduce(np.multiply.outer, [weights(size) for size in shape]))


def pairs(numbers: Any) -> Array:
    """Complex numbers as two channels, in the order of a TIFF file."""
    array = as_array(numbers)
    return np.stack([array.real, array.imag], -3)


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk
    from scipy import ndimage

    a = sample.array
    signed = np.random.default_rng(1).normal(size=(3, 4, 5)[-a.ndim :])
    for kernel, method, mode in (
        (signed, "direct", "reflect"),
        (signed, "fft", "wrap"),
        (separable(*(4, 7, 6)[-a.ndim :]), "auto", "constant"),
        (weights(*(1, 17, 18)[-a.ndim :]), "auto", "mirror"),
    ):
        yield Check(
            f"convolve kernel=@k method={method} border={mode} border_value=7",
            partial(ndimage.convolve, a, kernel.astype(float), mode=mode, cval=7),
            inputs={"k": kernel},
        )
    yield Check("fft", lambda: pairs(np.fft.fftn(a)))
    yield Check("ifft", lambda: pairs(np.fft.ifftn(a)))
    yield Check("fft ! ifft", lambda: pairs(a))

    counts, blur = np.abs(a[-20:, -90:]), weights(*(3, 4, 7)[-a.ndim :])
    images = [sitk.GetImageFromArray(array.astype(float)) for array in (counts, blur)]
    deconvolved = sitk.RichardsonLucyDeconvolution(*images, 4)
    for method in ("direct", "fft"):
        yield Check(
            f"@counts ! richardson_lucy kernel=@k iterations=4 method={method}",
            lambda: deconvolved,
            1e-3,
            {"counts": counts.astype(np.float32), "k": blur},
        )


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(volume)
    transform = partial(sitk.ForwardFFT, image)
    yield Case("fft", "fft", {"ForwardFFT": transform}, 3, expected=lambda: pairs(transform()))
    for width in (3, 5, 15):
        kernel = weights(width, width, width)
        both = image, sitk.GetImageFromArray(kernel)
        peers = {"FFTConvolution": partial(sitk.FFTConvolution, *both)}
        if width < 15:
            peers["Convolution"] = partial(sitk.Convolution, *both)
        yield Case(f"convolve, {width}^3", "convolve kernel=@k", {**peers}, 3, inputs={"k": kernel})
    counts, blur = np.abs(volume), weights(15, 15, 15)
    both = sitk.GetImageFromArray(counts), sitk.GetImageFromArray(blur)
    yield Case(
        "richardson_lucy, 15^3, 5 iterations",
        "richardson_lucy kernel=@k iterations=5",
        {"RichardsonLucyDeconvolution": partial(sitk.RichardsonLucyDeconvolution, *both, 5)},
        3,
        1e-3,
        source=counts,
        inputs={"k": blur},
    )


def planar(image: Array) -> Iterator[Case]:
    import cv2

    for width in (5, 31):
        kernel = weights(width, width)
        flipped = kernel[::-1, ::-1].copy()
        peer = partial(cv2.filter2D, image, -1, flipped, borderType=cv2.BORDER_REPLICATE)
        yield Case(
            f"convolve, {width}x{width}",
            "convolve kernel=@k",
            {"filter2D": peer},
            0.8,
            inputs={"k": kernel},
        )


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    image = cp.asarray(volume)
    kernels = {f"{width}^3": weights(width, width, width) for width in (3, 5, 7, 11)}
    for name, kernel in {**kernels, "7^3, separable": separable(7, 7, 7)}.items():
        peer = finished(partial(ndimage.convolve, image, cp.asarray(kernel), mode="nearest"))
        yield Case(
            f"convolve, {name}", "convolve kernel=@k", {"CuPy": peer}, 1, inputs={"k": kernel}
        )
    transform = finished(lambda: cp.fft.fftn(image))
    yield Case("fft", "fft", {"cuFFT": transform}, 0, expected=lambda: pairs(transform()))
