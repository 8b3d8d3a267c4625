"""Measuring and renumbering objects, and the workflow that counts nuclei."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array, Outcome
from peer import Check, Conformance, Sample

NUCLEI = (
    "gaussian sigma=1px ! tophat radius=8um ! otsu ! fill_holes name=m ! distance "
    "! gaussian sigma=1px name=d ! maxima radius=4um mask=@m name=s "
    "! @d ! watershed invert=true markers=@s mask=@m ! relabel min_size=50"
)
NUCLEI_SPACING = (0.5, 0.5, 1.0)  # of nuclei_stack(), in um


def columns(outcome: Outcome, *names: str) -> Array:
    table = outcome.measurements[-1]["objects"]
    return np.array([table[name] for name in names], float).T


def along(name: str, dimensions: int = 3) -> list[str]:
    return [f"{name}_{axis}" for axis in "xyz"[:dimensions]]


def each_label(found: Any, *getters: str) -> Array:
    return np.array(
        [
            np.hstack([getattr(found, f"Get{name}")(i) for name in getters])
            for i in found.GetLabels()
        ]
    )


def itk_shapes(labels: Any) -> Any:
    import SimpleITK as sitk

    itk: Any = sitk
    found = itk.LabelShapeStatisticsImageFilter()
    found.ComputePerimeterOff()
    found.Execute(labels)
    return found


def itk_intensities(labels: Any, image: Any, kind: str = "LabelIntensityStatistics") -> Any:
    import SimpleITK as sitk

    found = getattr(sitk, f"{kind}ImageFilter")()
    if kind == "LabelStatistics":
        found.UseHistogramsOff()
        found.Execute(image, labels)
    else:
        found.ComputePerimeterOff()
        found.Execute(labels, image)
    return found


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk

    if sample.array.size > 100_000:
        return
    mask = sitk.GetImageFromArray((sample.array > 80).astype(np.uint8))
    labels = sitk.ConnectedComponent(mask)
    expected = partial(sitk.RelabelComponent, labels, 3)
    yield Check("@l ! relabel min_size=3", expected, 0, {"l": sitk.GetArrayFromImage(labels)})


class Measure(Conformance):
    def test_oblique_images(self) -> None:
        import SimpleITK as sitk
        from scipy import ndimage

        itk: Any = sitk
        random = np.random.default_rng(5)
        turned = itk.VersorTransform((0.2, -0.5, 0.4), 0.9).GetMatrix()
        for shape, direction in (((24, 40, 50), turned), ((90, 120), (0.6, -0.8, 0.8, 0.6))):
            n = len(shape)
            blobs = ndimage.gaussian_filter(random.normal(size=shape), 1.5)
            labels = ndimage.label(blobs > blobs.std())[0].astype(np.uint32) * 1001
            images = []
            for name, array in (("l", labels), ("v", random.normal(500, 9, shape).astype("f4"))):
                image = itk.GetImageFromArray(array)
                image.SetSpacing((0.7, 1.1, 2.5)[:n])
                image.SetOrigin((-30, 12.5, 7)[:n])
                image.SetDirection(direction)
                itk.WriteImage(image, str(self.voxpipe.folder / f"{name}.mha"))
                images.append(image)
            first, second = (str(self.voxpipe.folder / f"{name}.mha") for name in "lv")
            ours = self.voxpipe.run(
                ["read", second, "name=v", "!", "read", first, "!", "measure", "intensity=@v"]
            )
            shapes, values = itk_shapes(images[0]), itk_intensities(*images)
            same = partial(np.testing.assert_allclose, rtol=1e-9, atol=1e-9)
            self.assertGreater(shapes.GetNumberOfLabels(), 30)
            same(columns(ours, "label")[:, 0], shapes.GetLabels())
            same(
                columns(ours, "count", "volume", *along("centroid", n)),
                each_label(shapes, "NumberOfPixels", "PhysicalSize", "Centroid"),
            )
            same(
                columns(ours, *along("box_index", n), *along("box_size", n)),
                each_label(shapes, "BoundingBox"),
            )
            same(
                columns(ours, "mean", "std", "min", "max", "sum"),
                each_label(values, "Mean", "StandardDeviation", "Minimum", "Maximum", "Sum"),
            )
            lengths = ["minor_length", *["middle_length"] * (n - 2), "major_length"]
            moments = each_label(shapes, "PrincipalMoments")
            same(columns(ours, *lengths) ** 2 / (4 * n + 8), moments)
            # Axes of equal length have no direction of their own.
            apart = np.diff(moments).min(axis=1) > 1e-3
            axes = each_label(shapes, "PrincipalAxes").reshape(-1, n, n)
            for name, theirs in (("minor", axes[:, 0]), ("major", axes[:, -1])):
                same(np.abs((columns(ours, *along(name, n)) * theirs).sum(axis=1))[apart], 1)


def ball_extreme(image: Array, radii: Array, lowest: bool) -> Array:
    """ndimage's erosion or dilation by ITK's ball, taken a row of the ball at a time, as it needs
    minutes for a large footprint."""
    from scipy import ndimage

    offsets = np.ogrid[tuple(slice(-r, r + 1) for r in radii)]
    ball = sum((o / (r + 0.5)) ** 2 for o, r in zip(offsets, radii, strict=True)) <= 1
    widths, outside = np.sum(ball, axis=2), np.inf if lowest else -np.inf
    line = ndimage.minimum_filter1d if lowest else ndimage.maximum_filter1d
    padded = np.pad(image, [(radii[0],) * 2, (radii[1],) * 2, (0, 0)], constant_values=outside)
    result = np.full_like(image, outside)
    for width in np.unique(widths[widths > 0]):
        rows = line(padded, width, mode="nearest")
        for z, y in np.argwhere(widths == width):
            shifted = rows[z : z + image.shape[0], y : y + image.shape[1]]
            (np.minimum if lowest else np.maximum)(result, shifted, out=result)
    return result


def count_nuclei(raw: Array, spacing: Array) -> Array:
    """NUCLEI in SciPy and scikit-image, but for the order of the labels. `spacing` is z first."""
    from scipy import ndimage
    from skimage import filters, segmentation

    ski: Any = (filters, segmentation)
    smooth = ndimage.gaussian_filter(raw.astype("f4"), 1, mode="nearest")
    radii = np.rint(8 / spacing).astype(int)
    padded = np.pad(smooth, [(r, r) for r in radii], constant_values=np.inf)  # the safe border
    opened = ball_extreme(ball_extreme(padded, radii, True), radii, False)
    flat = smooth - opened[tuple(slice(r, -r) for r in radii)]
    mask = ndimage.binary_fill_holes(flat > ski[0].threshold_otsu(flat.astype(float)))
    depth = ndimage.distance_transform_edt(mask, spacing).astype("f4")
    depth = ndimage.gaussian_filter(depth, 1, mode="nearest")
    box = 2 * np.rint(4 / spacing).astype(int) + 1
    peaks = mask & (depth == ndimage.maximum_filter(np.where(mask, depth, 0), box))
    labels = ski[1].watershed(-depth, ndimage.label(peaks, np.ones((3, 3, 3)))[0], mask=mask)
    return np.where(np.bincount(labels.ravel())[labels] >= 50, labels, 0)


def nuclei_stack(side: int) -> Array:
    """A cube of u16 with NUCLEI_SPACING. Balls of 8 to 11 um are scattered about a grid, so that
    many touch, on a sloping background with noise."""
    random = np.random.default_rng(8)
    spacing = np.array(NUCLEI_SPACING[::-1])
    light = np.zeros((side,) * 3, "f4")
    for cell in np.ndindex(*(side * spacing // 13).astype(int)):
        centre, radius = (
            13 * (np.array(cell) + 0.5) + random.uniform(-2, 2, 3),
            random.uniform(4, 5.5),
        )
        low = np.maximum(0, (centre - radius) // spacing).astype(int)
        high = np.minimum(side, (centre + radius) // spacing + 2).astype(int)
        box = tuple(map(slice, low, high))
        squares = sum(
            (i * s - c) ** 2 for i, s, c in zip(np.ogrid[box], spacing, centre, strict=True)
        )
        light[box] = np.maximum(light[box], (squares <= radius**2) * random.uniform(800, 1000))
    light += np.linspace(300, 900, side, dtype="f4") + 60 * random.standard_normal(
        light.shape, "f4"
    )
    return light.clip(0).astype(np.uint16)


class Nuclei(Conformance):
    def test_real_stack(self) -> None:
        import tifffile
        from scipy import ndimage

        path = self.real_images() / "real/nuclei.tif"
        table = self.voxpipe.folder / "nuclei.csv"
        steps = ["read", str(path), "name=raw", "!", *NUCLEI.split(), "!", "measure"]
        ours = self.voxpipe.run([*steps, "intensity=@raw", f"path={table}"]).image
        rows = np.genfromtxt(table, delimiter=",", names=True)
        raw, spacing = np.asarray(tifffile.imread(path)), np.array([4, 0.828643213, 0.828643213])
        theirs = count_nuclei(raw, spacing)

        # Each of our objects is matched with the one of theirs that it overlaps most.
        overlaps = np.zeros((ours.max() + 1, theirs.max() + 1), int)
        np.add.at(overlaps, (ours[ours > 0], theirs[ours > 0]), 1)
        twins = overlaps.argmax(axis=1)[1:]
        self.assertGreater(len(rows), 10)
        self.assertEqual(sorted(twins), list(np.unique(theirs)[1:]))
        self.assertLess(np.mean(np.append(0, twins)[ours] != theirs), 1e-4)
        volumes = np.bincount(theirs.ravel())[twins] * spacing.prod()
        centres = np.array(ndimage.center_of_mass(theirs > 0, theirs, twins)) * spacing
        np.testing.assert_allclose(rows["volume"], volumes, rtol=0.01)
        np.testing.assert_allclose(rows["mean"], ndimage.mean(raw, theirs, twins), rtol=0.01)
        for name, expected in zip(along("centroid"), centres.T[::-1], strict=True):
            np.testing.assert_allclose(rows[name], expected, atol=0.1)
