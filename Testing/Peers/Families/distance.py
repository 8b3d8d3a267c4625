"""Distances and arrival times."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Case, Check, Sample, as_array, finished


def maurer(mask: Any) -> Any:
    import SimpleITK as sitk

    return sitk.SignedMaurerDistanceMap(
        mask, insideIsPositive=False, squaredDistance=False, useImageSpacing=True
    )


def marched(speed: Any, seeds: list[list[int]], stop: float = 1e30) -> Array:
    """ITK's times, with the stop for all that are later."""
    import SimpleITK as sitk

    seeds = [seed[: speed.GetDimension()] for seed in seeds]
    return np.minimum(as_array(sitk.FastMarching(speed, seeds, 1, stop)), stop)


def conformance(sample: Sample) -> Iterator[Check]:
    from scipy import ndimage

    for share in (2, 60) if sample.array.size < 500_000 else (80,):
        lower = float(np.percentile(sample.array, share, method="lower")) + 0.5
        mask, steps = sample.array >= lower, f"threshold lower={lower!r} ! distance"
        yield Check(
            steps, partial(ndimage.distance_transform_edt, mask, sample.spacing[::-1]), 3e-7
        )
        yield Check(f"{steps} signed=true", partial(maurer, sample.itk() >= lower))

    middle = [size // 2 for size in (1, *sample.array.shape)[:-4:-1]]
    seeds = f"seeds=1,2,0,{','.join(map(str, middle))}"
    # Those at or below 20 are walls. ITK takes seconds for all of a real volume.
    speed = Sample(np.maximum(sample.array - 20, 0) / sample.array.std(), sample.spacing)
    for pixels in (8, 1000) if sample.array.size < 500_000 else (8,):
        stop = float(pixels * sample.spacing.max())
        yield Check(
            f"@speed ! fast_marching {seeds} stop={stop} ! minimum value={stop}",
            partial(marched, speed.itk(), [[1, 2, 0], middle], stop),
            inputs={"speed": speed.array},
        )


def masks(side: int) -> dict[str, Array]:
    """Distances of a pixel or two, of a few, of half the image with a tie in the middle, and of all
    of it."""
    z, y, x = np.ogrid[:side, :side, :side]
    ball = ((x - side // 2) ** 2 + (y - side // 2) ** 2 + (z - side // 2) ** 2) < (0.48 * side) ** 2
    blobs = np.zeros_like(ball)
    random = np.random.default_rng(1)
    squares = ((np.indices((21, 21, 21)) - 10) ** 2).sum(axis=0)
    for k, j, i in random.integers(0, side - 20, (side**3 // 6000, 3)):
        blobs[k : k + 21, j : j + 21, i : i + 21] |= squares < random.uniform(4, 10) ** 2
    lone = np.ones_like(ball)
    lone[side // 5, side // 3, side // 7] = False
    noise = random.random(ball.shape, dtype=np.float32) < 0.31
    named = {
        "31% noise": noise,
        "small blobs": blobs,
        "one large ball": ball,
        "one background pixel": lone,
    }
    return {name: mask.astype(np.uint8) for name, mask in named.items()}


def speeds(volume: Array) -> dict[str, Array]:
    return {"one speed": np.ones_like(volume), "noisy speeds": np.abs(volume) + 0.1}


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk

    for name, mask in masks(len(volume)).items():
        peers = {"SimpleITK": partial(maurer, sitk.GetImageFromArray(mask))}
        yield Case(f"signed distance, {name}", "distance signed=true", dict(peers), 6, source=mask)
    middle = [len(volume) // 2] * 3
    for name, speed in speeds(volume).items():
        yield Case(
            f"fast marching, {name}",
            f"fast_marching seeds={','.join(map(str, middle))}",
            {"SimpleITK": partial(marched, sitk.GetImageFromArray(speed), [middle])},
            3,
            source=speed,
        )


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    for name, mask in masks(len(volume)).items():
        work = partial(ndimage.distance_transform_edt, cp.asarray(mask), float64_distances=False)
        yield Case(f"distance, {name}", "distance", {"CuPy": finished(work)}, 1, source=mask)
