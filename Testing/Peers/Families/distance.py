"""Distances and arrival times."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Check, Sample, as_array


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
