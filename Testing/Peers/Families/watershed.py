"""Local maxima and the watershed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array, Outcome
from peer import Case, Check, Sample, finished


def without_ties(array: Array) -> Array:
    """Each pixel's rank, with equal ones in a random order."""
    shuffle = np.random.default_rng(3).permutation(array.size)
    ranks = np.empty(array.size, np.float32)
    ranks[shuffle[np.argsort(array.flat[shuffle], kind="stable")]] = np.arange(array.size)
    return ranks.reshape(array.shape)


def scattered(shape: tuple[int, ...], count: int) -> Array:
    """Markers in random places, so few are at minima and most basins have none."""
    markers = np.zeros(shape, np.uint32)
    places = np.random.default_rng(4).choice(markers.size, count, replace=False)
    markers.flat[places] = np.arange(1, count + 1)
    return markers


def box_maxima(ndimage: Any, image: Any, radius: int) -> Any:
    return image == ndimage.maximum_filter(image, 2 * radius + 1, mode="nearest")


def conformance(sample: Sample) -> Iterator[Check]:
    from scipy import ndimage
    from skimage.morphology import h_maxima
    from skimage.segmentation import watershed

    # The peers take seconds on a whole real image.
    part = sample.array[
        tuple(
            slice(n // 3, n // 3 + 40 * (5 - sample.array.ndim) ** 2 // 4)
            for n in sample.array.shape
        )
    ]
    ranks = without_ties(part)
    markers, mask = scattered(ranks.shape, 25), (ranks > ranks.size / 4).astype(np.uint8)
    height = ranks.size // 20
    flood: Any = watershed
    prominent: Any = h_maxima
    for steps, expected in (
        ("watershed markers=@s", partial(flood, ranks, markers)),
        (
            "watershed markers=@s mask=@m invert=true connectivity=full",
            partial(flood, -ranks, markers, ranks.ndim, mask=mask),
        ),
        ("maxima radius=3", partial(box_maxima, ndimage, ranks, 3)),
        (f"maxima height={height}", partial(prominent, ranks.astype(np.int32), height)),
    ):
        yield Check(f"@r ! {steps}", expected, 0, {"r": ranks, "s": markers, "m": mask})


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk
    from scipy import ndimage

    noise = np.random.default_rng(1).standard_normal(volume.shape, dtype=np.float32)
    smooth = without_ties(ndimage.gaussian_filter(noise, 3))
    markers = scattered(volume.shape, 1000)

    def by_itk(source: Array) -> Any:
        image, labels = sitk.GetImageFromArray(source), sitk.GetImageFromArray(markers)
        return partial(sitk.MorphologicalWatershedFromMarkers, image, labels, False)

    def reached(outcome: Outcome) -> Array:
        return np.asarray(outcome.image > 0, np.uint8)

    # ITK floods from all markers at once below their levels, and breaks ties otherwise. So these
    # rows check only that all is flooded; `conformance` checks the labels.
    for name, source in (
        ("smooth f32", smooth),
        ("smooth u8", (smooth * (255 / smooth.size)).astype(np.uint8)),
        ("noise u8", (noise * 30 + 128).clip(0, 255).astype(np.uint8)),
        ("one plateau", np.zeros(volume.shape, np.uint8)),
    ):
        yield Case(
            f"watershed, {name}",
            "watershed markers=@s",
            {"SimpleITK": by_itk(source)},
            3,
            0,
            expected=partial(np.ones, volume.shape, np.uint8),
            source=source,
            ours=reached,
            inputs={"s": markers},
        )
    peers = {"SciPy": partial(box_maxima, ndimage, smooth, 4)}
    yield Case("maxima, radius 4", "maxima radius=4", peers, 3, 0, source=smooth)


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    noise = cp.random.default_rng(1).standard_normal(volume.shape, dtype=np.float32)
    smooth = ndimage.gaussian_filter(noise, 3)
    peers = {"CuPy": finished(partial(box_maxima, ndimage, smooth, 4))}
    # CuPy marks both of two equal pixels.
    yield Case("maxima, radius 4", "maxima radius=4", peers, 1, 1e-6, source=smooth.get())
