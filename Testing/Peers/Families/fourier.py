"""Convolution and the Fourier transform."""

from collections.abc import Iterator

import numpy as np
from peer import Check, Sample


def conformance(sample: Sample) -> Iterator[Check]:
    from scipy import ndimage

    kernel = np.random.default_rng(1).normal(size=(3, 4, 5)[-sample.array.ndim :])
    yield Check(
        "convolve kernel=@k border=reflect",
        lambda: ndimage.convolve(sample.array, kernel),
        inputs={"k": kernel},
    )
