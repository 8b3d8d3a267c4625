"""Local maxima and the watershed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array
from peer import Check, Conformance, Sample, read_steps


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


# ---- Terrains: a cube `t`, its markers `s`, and perhaps a mask `m` ----


def nuclei(side: int) -> dict[str, Array]:
    """The depth within balls that fill a third of the volume, many of which touch."""
    generator, reach = np.random.default_rng(5), 12
    depth = np.zeros((side + 2 * reach,) * 3, np.float32)
    markers = np.zeros((side,) * 3, np.uint32)
    distance = np.sqrt(np.square(np.indices((2 * reach + 1,) * 3) - reach).sum(0))
    for label, centre in enumerate(generator.integers(side, size=(side**3 // 10000, 3)), 1):
        box = depth[tuple(slice(at, at + 2 * reach + 1) for at in centre)]
        np.maximum(box, generator.uniform(7, reach) - distance, out=box)
        markers[tuple(centre)] = label
    inner = depth[reach:-reach, reach:-reach, reach:-reach].copy()
    return {"t": inner, "s": markers, "m": (inner > 0).astype(np.uint8)}


def noisy_gradient(side: int) -> dict[str, Array]:
    """The edges of those balls under noise, which is full of pits."""
    clean = nuclei(side)
    noise = np.random.default_rng(6).standard_normal(clean["m"].shape, dtype=np.float32)
    slopes = np.gradient(10 * noise + 100 * clean["m"])
    return {"t": np.sqrt(sum(slope**2 for slope in slopes)), "s": clean["s"]}


def one_plateau(side: int) -> dict[str, Array]:
    return {"t": np.zeros((side,) * 3, np.uint8), "s": scattered((side,) * 3, 1000)}


def corridor(side: int) -> dict[str, Array]:
    """One plateau, a pixel wide, that winds through a quarter of the volume between two markers."""
    way, markers = np.zeros((side,) * 3, np.uint8), np.zeros((side,) * 3, np.uint32)
    last = (side - 1) // 4 * 4
    way[: last + 1 : 2, : last + 1 : 2] = 1
    way[: last + 1 : 2, 1:last:4, -1] = way[: last + 1 : 2, 3:last:4, 0] = 1
    way[1:last:4, last, -1] = way[3:last:4, 0, 0] = 1
    markers[0, 0, 0], markers[last, last, -1] = 1, 2
    return {"t": way, "s": markers, "m": way}


TERRAINS = {
    "nuclei": nuclei,
    "noisy gradient": noisy_gradient,
    "one plateau": one_plateau,
    "corridor": corridor,
}


# ---- Beside the peers ----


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


class Ties(Conformance):
    def test_whole_depths_differ_from_scikit_image_only_at_the_seams(self) -> None:
        from scipy import ndimage
        from skimage.segmentation import watershed

        flood: Any = watershed
        balls = nuclei(56)
        balls["t"] = np.ceil(balls["t"])
        steps = ["@t", "!", "watershed", "markers=@s", "mask=@m", "invert=true"]
        ours = self.voxpipe.run([*read_steps(self.voxpipe, balls), *steps]).image
        theirs = flood(-balls["t"], balls["s"], mask=balls["m"])
        np.testing.assert_array_equal(ours > 0, theirs > 0)
        differ = ours != theirs
        self.assertLess(differ.sum(), 0.02 * balls["m"].sum())
        for label in np.unique(ours[differ]):
            near = ndimage.binary_dilation(theirs == label, iterations=3)
            self.assertTrue(near[ours == label].all())
