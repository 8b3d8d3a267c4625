"""Connected objects, holes and grown regions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Case, Check, Sample, finished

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


def masks(xp: Any, ndimage: Any, shape: tuple[int, ...]) -> dict[str, Any]:
    """Blobs fill about a third of the image, and 50% noise has the most runs. Objects begin to
    cross the image at 31% through faces, and at 10% through corners."""
    random = xp.random.default_rng(1)
    named = {
        "blobs": ndimage.gaussian_filter(random.standard_normal(shape, dtype=np.float32), 3) > 0.015
    }
    noise = random.random(shape, dtype=np.float32)
    named |= {f"{share}% noise": noise < share / 100 for share in (10, 31, 50)}
    return {name: mask.astype(np.uint8) for name, mask in named.items()}


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk
    from scipy import ndimage

    for name, mask in masks(np, ndimage, volume.shape).items():
        image = sitk.GetImageFromArray(mask)
        seeds = np.argwhere(mask[len(mask) // 2 :][:1])[::2000, ::-1] + (0, 0, len(mask) // 2)
        for title, steps, work in (
            ("label, face", "label", partial(sitk.ConnectedComponent, image)),
            (
                "label, full",
                "label connectivity=full",
                partial(sitk.ConnectedComponent, image, True),
            ),
            ("fill_holes", "fill_holes", partial(sitk.BinaryFillhole, image)),
            (
                "region_grow",
                f"region_grow {seeds_text(seeds)} lower=1",
                partial(grown, image, seeds, 1, 1),
            ),
        ):
            yield Case(f"{title}, {name}", steps, {"SimpleITK": work}, 3, 0, source=mask)


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    def labels(mask: Any, kind: str) -> Any:
        return ndimage.label(mask, structure(3, kind))[0]

    for name, mask in masks(cp, ndimage, volume.shape).items():
        for kind in CONNECTIVITIES:
            peers = {"CuPy": finished(partial(labels, mask, kind))}
            steps = f"label connectivity={kind}"
            yield Case(f"label, {kind}, {name}", steps, peers, 1, 0, source=mask.get())
        peers = {"CuPy": finished(partial(ndimage.binary_fill_holes, mask))}
        yield Case(f"fill_holes, {name}", "fill_holes", peers, 1, 0, source=mask.get())
