"""Shows how well and how fast `register` recovers known transforms of real images.

A trial moves an image by a random transform of up to 20 degrees and 15% of the field of view, with
up to 10% of stretch and 5% of shear for the affine model. It inverts the copy's contrast and adds
noise to both. The error is the greatest distance, in voxels of the fixed image, between where the
true and the found transform put the corners of the box around the object.
"""

import argparse
import itertools
import json
import tempfile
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
        for trial in make_trials(image, model, given.trials, given.noise):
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voxpipe", type=Path)
    parser.add_argument("images", type=Path, help="the folder that has real/")
    parser.add_argument("--names", default=",".join(VOLUMES + SLICES))
    parser.add_argument("--models", default="rigid,affine")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--noise", type=float, default=0.05)
    parser.add_argument("--devices", default="cpu")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        raise SystemExit(not show_accuracy(Voxpipe(given.voxpipe, Path(folder)), given))


if __name__ == "__main__":
    main()
