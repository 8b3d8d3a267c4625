"""What a module of Families/ offers to test_conformance.py.

def conformance(sample: Sample) -> Iterator[Check]      on each random and real image

Each imports its peers itself, as no machine need have them all. A family's further tests are
unittest classes in its module, based on `Conformance`.
"""

import importlib
import os
import tempfile
import unittest
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from command import Array, Outcome, Voxpipe, relative_error


@dataclass
class Sample:
    array: Array  # as doubles
    spacing: Array  # x first

    def itk(self) -> Any:
        import SimpleITK as sitk

        image = sitk.GetImageFromArray(self.array)
        image.SetSpacing([float(step) for step in self.spacing])
        return image


def image_of(outcome: Outcome) -> Array:
    return outcome.image


@dataclass
class Check:
    steps: str  # they follow the sample, which is @input
    expected: Callable[[], Any]  # an array or a SimpleITK image
    tolerance: float = 1e-5  # as in `disagreement`
    inputs: dict[str, Array] = field(default_factory=dict)  # further images, by name
    peak: float = 0  # the least peak to measure errors against
    ours: Callable[[Outcome], Array] = image_of  # what to compare, such as a measurement


class Conformance(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.voxpipe = Voxpipe(Path(os.environ["VOXPIPE"]), Path(folder.name))

    def real_images(self) -> Path:
        folder = Path(os.environ.get("VOXPIPE_IMAGES", "absent"))
        if not folder.is_dir():
            self.skipTest("the folder of real images (VOXPIPE_IMAGES) is absent")
        return folder


def families(only: str = "") -> Iterator[ModuleType]:
    """The modules of Families/, or those that `only` lists with commas."""
    for path in sorted((Path(__file__).parent / "Families").glob("[a-z]*.py")):
        if not only or path.stem in only.split(","):
            yield importlib.import_module(f"Families.{path.stem}")


def as_array(result: Any) -> Array:
    if hasattr(result, "GetSpacing"):
        import SimpleITK as sitk

        result = sitk.GetArrayFromImage(result)
    return np.asarray(result.get() if hasattr(result, "get") else result)


def disagreement(ours: Array, theirs: Array, peak: float = 0) -> float:
    """The largest error as a share of the peak or, for a mask, the share of pixels that differ."""
    if ours.shape != theirs.shape:
        return float("inf")
    if theirs.dtype in (np.uint8, np.bool_) and theirs.max() <= 1:
        return float(np.mean(ours != theirs))
    return relative_error(ours, theirs, peak)


def read_steps(voxpipe: Voxpipe, inputs: dict[str, Array], like: Sample | None = None) -> list[str]:
    """Images of the sample's shape get its spacing, so that they share its grid."""
    words = []
    for name, image in inputs.items():
        words += ["read", str(voxpipe.save(name, image)), f"name={name}"]
        if like and image.shape == like.array.shape:
            words.append(f"spacing={','.join(map(str, like.spacing))}")
        words.append("!")
    return words
