"""Convolution and the Fourier transform."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from command import Array
from peer import Check, Sample, as_array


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
