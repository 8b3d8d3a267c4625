"""Point filters."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from command import Array
from peer import Case, Check, Sample, finished


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk

    a = sample.array
    yield Check("minimum value=60", lambda: np.minimum(a, 60), 0)
    yield Check("maximum value=60", lambda: np.maximum(a, 60), 0)
    y, x = np.indices(a.shape)[-2:]
    yield Check(
        "expr a>50?log(a)*sin(x/4):pow(y,1.5)/70-a%9",
        lambda: np.where(
            a > 50, np.log(np.maximum(a, 1)) * np.sin(x / 4), y**1.5 / 70 - np.fmod(a, 9)
        ),
    )
    yield Check(
        "threshold lower=20.1 upper=90", lambda: sitk.BinaryThreshold(sample.itk(), 20.1, 90), 0
    )


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp

    image = cp.asarray(volume)
    spare = cp.empty_like(image)
    copy = {"copy": finished(lambda: cp.copyto(spare, image))}
    point_filters: list[tuple[str, str, int, Callable[[], Any]]] = [
        ("add, two images", "add with=@b", 12, lambda: volume + volume),
        ("add, a number", "add value=3", 8, lambda: volume + 3),
        ("cast to i16", "cast i16", 6, lambda: np.rint(volume).astype(np.int16)),
        ("cast to u8", "cast u8", 5, lambda: np.rint(volume).clip(0, 255).astype(np.uint8)),
        ("threshold", "threshold lower=50", 5, lambda: (volume >= 50).astype(np.uint8)),
    ]
    for name, steps, traffic, expected in point_filters:
        yield Case(
            name,
            steps,
            copy,
            0.85,
            0,
            traffic=traffic,
            expected=expected,
            inputs={"b": volume} if "@b" in steps else {},
        )
