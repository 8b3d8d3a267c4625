"""Connected objects, holes and grown regions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Check, Sample

CONNECTIVITIES = ("face", "full")


def structure(dimensions: int, connectivity: str) -> Array:
    moves = (np.indices((3,) * dimensions) != 1).sum(axis=0)
    return np.asarray(moves <= (dimensions if connectivity == "full" else 1))


def grown(image: Any, seeds: Array, lower: float, upper: float, connectivity: str = "face") -> Any:
    import SimpleITK as sitk

    kind = CONNECTIVITIES.index(connectivity)
    return sitk.ConnectedThreshold(image, seeds.tolist(), lower, upper, 1, kind)


def seeds_text(seeds: Array) -> str:
    triples = np.pad(seeds, ((0, 0), (0, 3 - seeds.shape[1])))
    return "seeds=" + ",".join(map(str, triples.flat))


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk
    from scipy import ndimage

    array = sample.array
    low, high = (float(np.round(bound)) for bound in np.percentile(array, (35, 80)))
    sparse, dense = sitk.GetImageFromArray((array >= high).astype(np.uint8)), array >= low
    places = np.argwhere(array >= high)[:, ::-1]
    seeds = np.vstack([places[:: len(places) // 5], [[0] * array.ndim]])
    # The peers take seconds on a real volume.
    for kind in CONNECTIVITIES if array.size < 500_000 else ("full",):
        labels = partial(sitk.ConnectedComponent, sparse, kind == "full")
        yield Check(f"threshold lower={high} ! label connectivity={kind}", labels, 0)
        steps = f"region_grow {seeds_text(seeds)} lower={high} connectivity={kind}"
        yield Check(steps, partial(grown, sample.itk(), seeds, high, 1e300, kind), 0)
        if array.size < 500_000:
            filled = partial(ndimage.binary_fill_holes, dense, structure(array.ndim, kind))
            yield Check(f"threshold lower={low} ! fill_holes connectivity={kind}", filled, 0)
    if array.size < 500_000 and array.ndim == 3:
        filled = partial(np.array, [ndimage.binary_fill_holes(plane) for plane in dense])
        yield Check(f"threshold lower={low} ! fill_holes per_slice=true", filled, 0)
