"""The three methods of level_set beside ITK's filters, by the Dice overlap of their masks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from command import Array
from peer import Conformance, Sample, as_array, read_steps

LEAST_DICE = 0.97


@dataclass
class Problem:
    start: Array
    feature: Array
    spacing: tuple[float, ...]  # x first
    method: str
    settings: dict[str, float]

    def steps(self) -> str:
        """Like ITK's run, it takes all its iterations."""
        settings = " ".join(f"{name}={value}" for name, value in self.settings.items())
        return f"level_set feature=@f method={self.method} tolerance=0 {settings}"

    def by_itk(self) -> Callable[[], Any]:
        import SimpleITK as sitk

        start, feature = (
            Sample(image.astype(np.float32), np.array(self.spacing)).itk()
            for image in (self.start, self.feature)
        )
        get = self.settings.get
        common = {"maximumRMSError": 0, "numberOfIterations": int(self.settings["iterations"])}
        if self.method == "chan_vese":
            return partial(
                sitk.ScalarChanAndVeseDenseLevelSet,
                start,
                feature,
                lambda1=get("inside_weight", 1),
                lambda2=get("outside_weight", 1),
                curvatureWeight=get("curvature", 1),
                **common,
            )
        fronts = {
            "propagationScaling": get("propagation", 1),
            "curvatureScaling": get("curvature", 1),
            **common,
        }
        if self.method == "threshold":
            bounds = get("lower"), get("upper")
            return partial(sitk.ThresholdSegmentationLevelSet, start, feature, *bounds, **fronts)
        pull = get("advection", 1)
        return partial(
            sitk.GeodesicActiveContourLevelSet, start, feature, advectionScaling=pull, **fronts
        )

    def overlap(self, ours: Array, theirs: Any) -> float:
        """ITK's Chan-Vese gives a mask without the object's outline, so ours loses it too."""
        from scipy import ndimage

        if self.method != "chan_vese":
            return dice(ours <= 0, as_array(theirs) <= 0)
        return dice(ndimage.minimum_filter(ours <= 0, 3), as_array(theirs) > 0)


def dice(a: Array, b: Array) -> float:
    return float(2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b)))


def places(shape: tuple[int, ...], spacing: tuple[float, ...]) -> list[Array]:
    """From the middle, x first."""
    lines = [(np.arange(n) - n / 2) * step for n, step in zip(shape, spacing[::-1], strict=True)]
    return list(np.meshgrid(*lines, indexing="ij", sparse=True))[::-1]


def ball(at: list[Array], radius: float, *centre: float) -> Array:
    squares = sum((along - middle) ** 2 for along, middle in zip(at, centre, strict=False))
    return np.asarray(np.sqrt(squares) - radius, np.float32)


def edge_speed(image: Array, spacing: tuple[float, ...], sigma: float, edge: float) -> Array:
    """A half where the gradient's length is `edge`."""
    from scipy import ndimage

    steps = spacing[::-1]
    slopes = np.gradient(ndimage.gaussian_filter(image, [sigma / s for s in steps]), *steps)
    return np.asarray(1 / (1 + sum(slope**2 for slope in slopes) / edge**2), np.float32)


class LevelSets(Conformance):
    def check(self, problem: Problem) -> None:
        with self.subTest(steps=problem.steps(), spacing=problem.spacing):
            inputs = {"f": problem.feature.astype(np.float32), "s": problem.start}
            reads = read_steps(
                self.voxpipe, inputs, Sample(problem.start, np.array(problem.spacing))
            )
            ours = self.voxpipe.run([*reads, *problem.steps().split()]).image
            overlap = problem.overlap(ours, problem.by_itk()())
            self.assertGreaterEqual(overlap, LEAST_DICE)
            self.assertLess(dice(ours <= 0, problem.start <= 0), 0.85, "it has hardly moved")

    def test_a_noisy_object_of_three_lobes(self) -> None:
        """The fronts are compared on their way, and at rest.

        With a spacing that binary cannot hold, rounding puts some of ITK's outline into its mask.
        """
        for shape, spacing in (
            ((60, 72), (1.0, 1.0)),
            ((48, 110), (0.625, 1.25)),
            ((36, 44, 52), (1.0, 1.0, 1.0)),
            ((20, 44, 60), (0.75, 1.0, 2.0)),
        ):
            at = places(shape, spacing)
            lobes = ball(at, 13, -5, 0, 0), ball(at, 9, 10, 7, 3), ball(at, 8, 8, -9, -4)
            noise = np.random.default_rng(5).normal(0, 8, shape)
            image = 20 + 100 * (np.minimum.reduce(lobes) < 0) + noise
            speed, start = edge_speed(image, spacing, 1, 8), ball(at, 7, -2.2, 0.3, 0.4)
            fronts: list[tuple[str, Array, dict[str, float]]] = [
                ("geodesic", speed, {"curvature": 0.5, "advection": 4}),
                ("threshold", image, {"lower": 70, "upper": 170, "curvature": 20}),
            ]
            for (method, feature, weights), count in product(fronts, (30, 200)):
                self.check(
                    Problem(start, feature, spacing, method, weights | {"iterations": count})
                )
            self.check(Problem(start, image, spacing, "chan_vese", {"iterations": 40}))

    def test_a_real_scan(self) -> None:
        """A ball grows in the brain."""
        import SimpleITK as sitk

        scan = sitk.ReadImage(str(self.real_images() / "real/mr_head.nii.gz"), sitk.sitkFloat32)
        image, spacing = as_array(scan)[16:48, 36:92, 36:92], scan.GetSpacing()
        start = ball(places(image.shape, spacing), 15.3, 20, 0, 0)
        speed = edge_speed(image, spacing, 2, 4)
        self.check(Problem(start, speed, spacing, "geodesic", {"iterations": 100}))
        bounds = {"lower": 75.0, "upper": 130, "curvature": 20}
        self.check(Problem(start, image, spacing, "threshold", bounds | {"iterations": 100}))
