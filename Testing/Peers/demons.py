"""How well demons recovers a known deformation, beside SimpleITK's demons.

The fixed image is a real volume under a smooth random field. Both images get noise, and the moving
one's contrast is inverted. voxpipe runs with its defaults. SimpleITK gets its best chance: the
contrast put right exactly, a pyramid, and whichever of several smoothings comes nearest the truth.
An error is the mean distance from the true vectors inside the object, in voxels.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from command import Array, Voxpipe
from scipy import ndimage

VOLUMES = ("mr_head.nii.gz", "nuclei.tif", "ct_head_phantom.nii.gz")
# SimpleITK's sigmas for the field and for the update, in pixels.
SMOOTHINGS = ((1.0, 0.0), (1.5, 0.0), (2.0, 0.0), (0.7, 2.0), (1.0, 2.0))


@dataclass
class Trial:
    fixed: Any
    moving: Any  # with the fixed image's contrast
    inverted: Any
    truth: Array
    inside: Array

    def error(self, field: Any) -> float:
        voxel = np.prod(self.fixed.GetSpacing()) ** (1 / self.fixed.GetDimension())
        gaps = (sitk.GetArrayViewFromImage(field) - self.truth)[self.inside]
        return float(np.linalg.norm(gaps, axis=-1).mean() / voxel)


def like(model: Any, array: Array) -> Any:
    image = sitk.GetImageFromArray(array, isVector=array.ndim > model.GetDimension())
    image.CopyInformation(model)
    return image


def warped(image: Any, field: Any, interpolator: int = sitk.sitkLinear, outside: float = 0) -> Any:
    transform = sitk.DisplacementFieldTransform(sitk.Cast(field, sitk.sitkVectorFloat64))
    return sitk.Resample(image, field, transform, interpolator, outside, sitk.sitkFloat32)


def make_trial(
    image: Any, seed: int, knots: int = 5, size: float = 0.04, noise: float = 0.05
) -> Trial:
    """The field is a cubic spline through `knots` random vectors along each axis. Its longest
    vector is `size` of the mean extent, and the noise's sigma is `noise` of the values' range."""
    random = np.random.default_rng(seed)
    image = sitk.Cast(image, sitk.sitkFloat32)
    values = sitk.GetArrayFromImage(image)
    truth = random.normal(size=(knots,) * values.ndim + (values.ndim,))
    for axis, length in enumerate(values.shape):
        spline = ndimage.zoom(np.eye(knots), (length / knots, 1), order=3, mode="mirror")
        truth = np.moveaxis(np.tensordot(spline, truth, (1, axis)), 0, axis)
    extent = np.mean(np.multiply(image.GetSize(), image.GetSpacing()))
    truth *= size * extent / np.linalg.norm(truth, axis=-1).max()

    low, high = np.percentile(values, (1, 99))
    field = like(image, truth)
    bent = sitk.GetArrayFromImage(warped(image, field, sitk.sitkBSpline, float(low)))
    seen = sitk.GetArrayFromImage(warped(image * 0 + 1, field, sitk.sitkNearestNeighbor)) > 0
    inside = np.asarray(ndimage.binary_fill_holes(bent > low + 0.15 * (high - low))) & seen
    # A scanner would have seen more than the volume holds; its nearest pixels stand in for that.
    beyond = sitk.Resample(
        image,
        sitk.DisplacementFieldTransform(sitk.Image(field)),
        sitk.sitkLinear,
        useNearestNeighborExtrapolator=True,
    )
    bent = np.where(seen, bent, sitk.GetArrayViewFromImage(beyond))
    fixed, moving = (
        (clean + random.normal(0, noise * (high - low), clean.shape)).astype(np.float32)
        for clean in (bent, values)
    )
    inverted = np.float32(high) - moving
    return Trial(like(image, fixed), like(image, moving), like(image, inverted), truth, inside)


def itk_demons(
    whole_fixed: Any,
    whole_moving: Any,
    smoothing: tuple[float, float],
    iterations: Sequence[int] = (100, 50, 25),
) -> Any:
    demons = sitk.DiffeomorphicDemonsRegistrationFilter()
    demons.SetStandardDeviations(smoothing[0])
    demons.SetSmoothUpdateField(smoothing[1] > 0)
    demons.SetUpdateFieldStandardDeviations(smoothing[1] or 1)
    demons.SetMaximumRMSError(0)
    field = None
    for level, count in zip(reversed(range(len(iterations))), iterations, strict=True):
        fixed, moving = whole_fixed, whole_moving
        if level > 0:
            sigmas = [2**level * spacing / 3 for spacing in fixed.GetSpacing()]
            factors = [2**level] * fixed.GetDimension()
            fixed, moving = (
                sitk.BinShrink(sitk.SmoothingRecursiveGaussian(image, sigmas), factors)
                for image in (fixed, moving)
            )
        demons.SetNumberOfIterations(count)
        if field is None:
            field = demons.Execute(fixed, moving)
        else:
            start = sitk.Resample(field, fixed, useNearestNeighborExtrapolator=True)
            field = demons.Execute(fixed, moving, start)
    return field


def best_of_itk(trial: Trial) -> tuple[float, tuple[float, float]]:
    """The least error, and the sigmas that give it."""
    return min(
        (trial.error(itk_demons(trial.fixed, trial.moving, pair)), pair) for pair in SMOOTHINGS
    )


@dataclass
class Result:
    field: Any
    numbers: dict[str, Any]
    least_jacobian: float


def our_demons(voxpipe: Voxpipe, trial: Trial, devices: str = "cpu") -> Result:
    fixed, moving, field = (str(voxpipe.folder / f"{name}.mha") for name in ("f", "m", "field"))
    sitk.WriteImage(trial.fixed, fixed)
    sitk.WriteImage(trial.inverted, moving)
    printed = voxpipe.call(
        *("run", "--devices", devices, "read", fixed, "name=f", "!", "read", moving, "!"),
        *("demons", "fixed=@f", "!", "write", field, "!", "jacobian", "!", "statistics"),
    )
    lines = {line["filter"]: line for line in map(json.loads, printed.splitlines())}
    return Result(sitk.ReadImage(field), lines["demons"], lines["statistics"]["min"])


def show_accuracy(voxpipe: Voxpipe, volumes: Sequence[Path], seeds: int, devices: str) -> bool:
    print("| Volume | Seed | Before | voxpipe | Least Jacobian | SimpleITK | Its sigmas |")
    print("|---|---|---|---|---|---|---|")
    passed = True
    for path in volumes:
        for seed in range(seeds):
            trial = make_trial(sitk.ReadImage(str(path)), seed)
            ours = our_demons(voxpipe, trial, devices=devices)
            before, error = trial.error(ours.field - ours.field), trial.error(ours.field)
            best, sigmas = best_of_itk(trial)
            passed &= error <= best and ours.least_jacobian > 0
            print(
                f"| {path.name} | {seed} | {before:.2f} | {error:.3f} | {ours.least_jacobian:.2f} "
                f"| {best:.3f} | {sigmas[0]}, {sigmas[1]} |",
                flush=True,
            )
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voxpipe", type=Path)
    parser.add_argument("--images", type=Path, default=os.environ.get("VOXPIPE_IMAGES"))
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--volumes", default=",".join(VOLUMES))
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    if not given.images:
        parser.error("name the folder of real images with --images or VOXPIPE_IMAGES")
    volumes = [given.images / "real" / name for name in given.volumes.split(",")]
    with tempfile.TemporaryDirectory() as folder:
        voxpipe = Voxpipe(given.voxpipe, Path(folder))
        if not show_accuracy(voxpipe, volumes, given.seeds, given.devices):
            raise SystemExit("SimpleITK did better, or a field folds")


if __name__ == "__main__":
    main()
