"""Shows how well and how fast `register` recovers known transforms of real images.

A trial moves an image by a random transform of up to 20 degrees and 15% of the field of view, with
up to 10% of stretch and 5% of shear for the affine model. It inverts the copy's contrast and adds
noise to both. The error is the greatest distance, in voxels of the fixed image, between where the
true and the found transform put the corners of the box around the object.

With --speed it times such trials at 256^3 beside SimpleITK, from images in memory to the resampled
result. SimpleITK runs twice: in the usual way, with its own pyramid, and tuned for speed, on binned
copies with few samples. For the affine model, all go on from their own rigid result.
"""

import argparse
import itertools
import json
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from command import Array, Voxpipe
from scipy.spatial.transform import Rotation

VOLUMES = ("mr_head.nii.gz", "ct_head_phantom.nii.gz", "nuclei.tif")
SLICES = ("mr_slice.png", "ct_slice.png")
ENOUGH = 0.2  # voxels


@dataclass
class Trial:
    fixed: Any
    moving: Any
    truth: Any
    corners: list[tuple[float, ...]]

    def error(self, found: Any) -> float:
        inverse = self.truth.GetInverse()
        index = self.fixed.TransformPhysicalPointToContinuousIndex
        return max(
            float(np.linalg.norm(np.subtract(index(inverse.TransformPoint(moved)), index(corner))))
            for corner in self.corners
            for moved in [found.TransformPoint(corner)]
        )


def random_transform(image: Any, model: str, random: np.random.Generator) -> Any:
    """The angle and the shift are from half their limits to the limits, in any direction."""
    n, size = image.GetDimension(), np.array(image.GetSize())
    axis, heading = random.normal(size=3) * [n == 3, n == 3, 1], random.normal(size=n)
    angle = np.radians(random.uniform(10, 20)) * (model != "translation")
    matrix = Rotation.from_rotvec(angle * axis / np.linalg.norm(axis)).as_matrix()[:n, :n]
    if model == "affine":
        shear = np.triu(random.uniform(-0.05, 0.05, (n, n)), 1)
        matrix = matrix @ (np.diag(random.uniform(0.9, 1.1, n)) + shear)
    shift = random.uniform(0.075, 0.15) * heading / np.linalg.norm(heading) * size
    place = image.TransformContinuousIndexToPhysicalPoint
    centre = place(((size - 1) / 2).tolist())
    translation = np.subtract(place(((size - 1) / 2 + shift).tolist()), centre)
    return sitk.AffineTransform(matrix.ravel().tolist(), translation.tolist(), centre)


def with_values(image: Any, values: Array) -> Any:
    result = sitk.GetImageFromArray(values.astype(np.float32))
    result.CopyInformation(image)
    return result


def make_trials(
    image: Any, model: str, count: int, noise: float = 0.05, first: int = 0
) -> Iterator[Trial]:
    """`noise` is the standard deviation, as a share of the range of the values."""
    values = sitk.GetArrayFromImage(image).astype(np.float32)
    low, high = (float(value) for value in np.percentile(values, [1, 99.9]))
    inside = np.nonzero(values > low + 0.2 * (high - low))[::-1]
    corners = [
        image.TransformIndexToPhysicalPoint(corner)
        for corner in itertools.product(*((int(at.min()), int(at.max())) for at in inside))
    ]
    for seed in range(first, first + count):
        random = np.random.default_rng(seed)
        truth = random_transform(image, model, random)
        moved = sitk.Resample(with_values(image, values), truth.GetInverse(), sitk.sitkLinear, low)
        fixed, moving = (
            with_values(image, own + noise * (high - low) * random.standard_normal(own.shape, "f"))
            for own in (values, low + high - sitk.GetArrayViewFromImage(moved))
        )
        yield Trial(fixed, moving, truth, corners)


def reading(voxpipe: Voxpipe, trial: Trial) -> list[str]:
    """Steps that read the pair, after which `fixed=@fixed` may be given."""
    paths = [str(voxpipe.folder / name) for name in ("fixed.nrrd", "moving.nrrd")]
    for image, path in zip((trial.fixed, trial.moving), paths, strict=True):
        sitk.WriteImage(image, path)
    return ["read", paths[0], "name=fixed", "!", "read", paths[1], "name=moving", "!"]


def register(
    voxpipe: Voxpipe, trial: Trial, settings: str, devices: str = "cpu"
) -> tuple[Any, dict[str, Any]]:
    """The saved transform as SimpleITK reads it, and the measurements."""
    path = voxpipe.folder / "found.tfm"
    steps = [*reading(voxpipe, trial), "register", "fixed=@fixed", f"save={path}"]
    printed = voxpipe.call("run", "--devices", devices, *steps, *settings.split())
    return sitk.ReadTransform(str(path)), json.loads(printed)


def show_accuracy(voxpipe: Voxpipe, given: argparse.Namespace) -> bool:
    print(f"| Image | Model | Within {ENOUGH} voxel | Converged | Median error | Worst |")
    print("|---|---|---|---|---|---|")
    passes = True
    for name, model in itertools.product(given.names.split(","), given.models.split(",")):
        image, errors, converged = sitk.ReadImage(str(given.images / "real" / name)), [], 0
        for trial in make_trials(image, model, given.trials, given.noise, given.seed):
            found, numbers = register(voxpipe, trial, f"model={model}", given.devices)
            errors.append(trial.error(found))
            converged += numbers["converged"]
        good = sum(error < ENOUGH for error in errors)
        passes &= good >= 0.95 * len(errors)
        print(
            f"| {name} | {model} | {good} of {len(errors)} | {converged} |",
            f"{np.median(errors):.3f} | {max(errors):.3f} |",
            flush=True,
        )
    return passes


def itk_stage(fixed: Any, moving: Any, transform: Any, share: float, step: float) -> Any:
    """A method that is ready to improve `transform` in place. `step` is in voxels."""
    method, voxel = sitk.ImageRegistrationMethod(), min(fixed.GetSpacing())
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(min(share, 1), seed=1)
    method.MetricUseFixedImageGradientFilterOff()
    method.MetricUseMovingImageGradientFilterOff()
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(step * voxel, 0.01 * voxel, 200, 0.6, 1e-12)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetInitialTransform(transform, inPlace=True)
    return method


def itk_register(trial: Trial, model: str, tuned: bool) -> Any:
    pair = [trial.fixed, trial.moving]
    pyramid = [pair]
    while tuned and len(pyramid) < 4:
        pyramid.append([sitk.BinShrink(image, [2, 2, 2]) for image in pyramid[-1]])

    def improve(transform: Any, coarsest: int) -> None:
        if not tuned:
            method = itk_stage(trial.fixed, trial.moving, transform, 0.01, 8)
            method.SetShrinkFactorsPerLevel([8, 4, 2, 1][-1 - coarsest :])
            method.SetSmoothingSigmasPerLevel([4, 2, 1, 0][-1 - coarsest :])
            method.SmoothingSigmasAreSpecifiedInPhysicalUnitsOff()
            method.Execute(*pair)
            return
        for level in range(coarsest, -1, -1):
            fixed, moving = pyramid[level]
            share = 65536 / 2**level / fixed.GetNumberOfPixels()
            step = 2 if level == coarsest else 0.25
            itk_stage(fixed, moving, transform, share, step).Execute(fixed, moving)

    # ITK's centre of mass is of the values, so the inverted contrast would mislead it.
    by_geometry = sitk.CenteredTransformInitializerFilter.GEOMETRY
    found = sitk.Euler3DTransform(
        sitk.CenteredTransformInitializer(*pair, sitk.Euler3DTransform(), by_geometry)
    )
    improve(found, 3)
    if model == "affine":
        found = sitk.AffineTransform(found.GetMatrix(), found.GetTranslation(), found.GetCenter())
        improve(found, 2)
    sitk.Resample(trial.moving, trial.fixed, found)
    return found


def time_ours(voxpipe: Voxpipe, trial: Trial, model: str, devices: str) -> tuple[float, Any]:
    """The median of three runs. `statistics` makes each of them resample."""
    path, report = voxpipe.folder / "found.tfm", voxpipe.folder / "report.json"
    steps = "register fixed=@fixed"
    if model == "affine":
        steps += (
            " name=rigid ! @moving ! register fixed=@fixed model=affine initial=@rigid.transform"
        )
    options = ["--devices", devices, "--repeat", "3", "--report", str(report)]
    words = [*reading(voxpipe, trial), *steps.split(), f"save={path}", "!", "statistics"]
    voxpipe.call("run", *options, *words)
    took = float(np.median(json.loads(report.read_text())["host_to_host_ms"])) / 1e3
    return took, sitk.ReadTransform(str(path))


def show_speed(voxpipe: Voxpipe, given: argparse.Namespace) -> None:
    print("| Image | Model | Program | Seconds | Error |\n|---|---|---|---|---|")
    for name, model in itertools.product(given.names.split(","), given.models.split(",")):
        image = sitk.ReadImage(str(given.images / "real" / name), sitk.sitkFloat32)
        spacing = np.multiply(image.GetSpacing(), np.subtract(image.GetSize(), 1) / 255)
        grid = image.GetOrigin(), spacing.tolist(), image.GetDirection()
        image = sitk.Resample(image, [256] * 3, sitk.Transform(), sitk.sitkLinear, *grid)
        for trial in make_trials(image, model, given.trials, given.noise, given.seed):
            rows = {"voxpipe": time_ours(voxpipe, trial, model, given.devices)}
            for setup in given.peers.split(","):
                start = time.perf_counter()
                found = itk_register(trial, model, setup == "tuned")
                rows[f"SimpleITK, {setup}"] = time.perf_counter() - start, found
            for program, (took, found) in rows.items():
                error = trial.error(found)
                print(f"| {name} | {model} | {program} | {took:.3f} | {error:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voxpipe", type=Path)
    parser.add_argument("images", type=Path, help="the folder that has real/")
    parser.add_argument("--names", help="files in real/; with --speed, only volumes")
    parser.add_argument("--models", default="rigid,affine")
    parser.add_argument("--trials", type=int, help="20, or 3 with --speed")
    parser.add_argument("--seed", type=int, default=0, help="the first trial's")
    parser.add_argument("--noise", type=float, default=0.05)
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--peers", default="tuned,usual")
    given = parser.parse_args()
    if not (given.images / "real").is_dir():
        print(f"SKIPPED: {given.images / 'real'} is absent")
        raise SystemExit(77)
    given.names = given.names or ",".join(VOLUMES[:1] if given.speed else VOLUMES + SLICES)
    given.trials = given.trials or (3 if given.speed else 20)
    with tempfile.TemporaryDirectory() as folder:
        voxpipe = Voxpipe(given.voxpipe, Path(folder))
        if given.speed:
            show_speed(voxpipe, given)
        elif not show_accuracy(voxpipe, given):
            raise SystemExit("too few trials were accurate")


if __name__ == "__main__":
    main()
