"""The filters that prepare CT projections, beside their NumPy and SciPy forms."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Check, Sample

PAGANIN = "paganin energy=20 distance=100 delta_beta=300 pixel=4um"


def frames(like: Array, count: int, level: float) -> Array:
    shape = (count, *like.shape[-2:])
    return np.asarray(np.random.default_rng(count).uniform(0.9, 1.1, shape) * level, np.float32)


def flat_field(counts: Any, flats: Any, darks: Any) -> Any:
    dark = darks.mean(0)
    return (counts - dark) / (flats.mean(0) - dark)


def minus_log(xp: Any, transmission: Any) -> Any:
    return -xp.log(xp.maximum(transmission, 1e-6))


def remove_outliers(xp: Any, ndimage: Any, stack: Any, radius: int, difference: float) -> Any:
    median = ndimage.median_filter(stack, (1, 2 * radius + 1, 2 * radius + 1)[-stack.ndim :])
    return xp.where(abs(stack - median) > difference, median, stack)


def remove_stripes(xp: Any, ndimage: Any, stack: Any, width: int) -> Any:
    # CuPy's sort is always stable.
    order = np.argsort(stack, 0, kind="stable") if xp is np else xp.argsort(stack, 0)
    medians = ndimage.median_filter(xp.take_along_axis(stack, order, 0), (1, 1, width))
    result = xp.empty_like(stack)
    result[order, xp.arange(stack.shape[1])[:, None], xp.arange(stack.shape[2])] = medians
    return result


def paganin(xp: Any, fft: Any, stack: Any, margin: int, **options: int) -> Any:
    """PAGANIN, whose response falls by e in 3 pixels."""
    padded = xp.pad(stack, ((0, 0), (margin, margin), (margin, margin))[-stack.ndim :], "edge")
    shape = padded.shape[-2:]
    squares = xp.fft.fftfreq(shape[0], 4e-3)[:, None] ** 2 + xp.fft.rfftfreq(shape[1], 4e-3) ** 2
    gain = (1 / (1 + np.pi * 1.239841984e-6 / 20 * 100 * 300 * squares)).astype(stack.dtype)
    result = fft.irfft2(fft.rfft2(padded, **options) * gain, shape, **options)
    return result[..., margin:-margin, margin:-margin]


def conformance(sample: Sample) -> Iterator[Check]:
    from scipy import fft, ndimage

    a = sample.array[-20:, -90:, ...]
    part = {"part": a.astype(np.float32)}
    flats, darks = frames(a, 5, 200), frames(a, 3, 10)
    yield Check(
        "@part ! flat_field flat=@f dark=@d",
        partial(flat_field, a, flats.astype(float), darks.astype(float)),
        inputs={**part, "f": flats, "d": darks},
    )
    yield Check("minus_log", partial(minus_log, np, sample.array))
    yield Check(
        "@part ! remove_outliers radius=2 difference=30",
        partial(remove_outliers, np, ndimage, a, 2, 30),
        0,
        part,
    )
    # The margins differ, and with them the far tails of the response.
    yield Check(f"@part ! {PAGANIN}", partial(paganin, np, fft, a, 60), 1e-4, part)
    for width in (6, 11) if a.ndim == 3 else ():
        yield Check(
            f"@part ! remove_stripes width={width}",
            partial(remove_stripes, np, ndimage, a, width),
            0,
            part,
        )
