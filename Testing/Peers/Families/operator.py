"""Whole-image operators."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from command import Array
from peer import Check, Sample


def screened_poisson(array: Array, spacing: Array, weight: float) -> Any:
    from scipy import fft

    # The cosine transform makes the Laplacian diagonal.
    bends = [
        (2 - 2 * np.cos(np.pi * np.arange(size) / size)) / step**2
        for size, step in zip(array.shape, spacing[::-1], strict=True)
    ]
    return fft.idctn(fft.dctn(array) / (1 + weight * sum(np.ix_(*bends))))


def conformance(sample: Sample) -> Iterator[Check]:
    a = sample.array
    yield Check("poisson weight=3", lambda: screened_poisson(a, sample.spacing, 3))
    yield Check("prefix_sum axis=x", lambda: np.cumsum(a, -1), 1e-7)
    yield Check("prefix_sum axis=y", lambda: np.cumsum(a, -2), 1e-7)
