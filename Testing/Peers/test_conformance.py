"""Each filter beside the peer that defines it, computing in double, on random and real images."""

import json
import os
import tempfile
import unittest
from pathlib import Path

import numpy as np
import SimpleITK as sitk
import tifffile
from command import Voxpipe, relative_error
from scipy import fft, ndimage

KERNEL = np.random.default_rng(1).normal(size=(3, 4, 5))


def itk(function):
    def run(array, spacing):
        image = sitk.GetImageFromArray(array)
        image.SetSpacing([float(step) for step in spacing])
        return sitk.GetArrayFromImage(function(image))

    return run


def diffuse(image):
    step = min(image.GetSpacing()) / 2 ** (image.GetDimension() + 1)
    return sitk.GradientAnisotropicDiffusion(image, step, 1.5, 1, 4)


def along_x(array, value):
    return [0] * (array.ndim - 1) + [value]


def kernel_for(array):
    return KERNEL if array.ndim == 3 else KERNEL[0]


def screened_poisson(array, spacing, weight):
    """The direct solution: the cosine transform makes the Laplacian diagonal."""
    bends = [
        (2 - 2 * np.cos(np.pi * np.arange(size) / size)) / step**2
        for size, step in zip(array.shape, spacing[::-1], strict=True)
    ]
    return fft.idctn(fft.dctn(array) / (1 + weight * sum(np.ix_(*bends))))


# The steps, the peer as a function of the array and its x,y,z spacing, and the tolerance.
CASES = [
    (
        "gaussian sigma=3",
        lambda a, s: ndimage.gaussian_filter(a, 3 / s[::-1], mode="nearest"),
        1e-5,
    ),
    (
        "gaussian sigma=1.5px order=1,0,0 truncate=3",
        lambda a, s: (
            ndimage.gaussian_filter(a, 1.5, along_x(a, 1), mode="nearest", truncate=3) / s[0]
        ),
        1e-5,
    ),
    *[
        (
            f"gaussian sigma=9px border={mode} border_value=7",
            lambda a, s, mode=mode: ndimage.gaussian_filter(a, 9, mode=mode, cval=7),
            1e-5,
        )
        for mode in ("constant", "reflect", "mirror", "wrap")
    ],
    ("mean radius=2", itk(lambda i: sitk.Mean(i, [2] * 3)), 1e-5),
    ("median", itk(sitk.Median), 0),
    ("median radius=2,1,0", itk(lambda i: sitk.Median(i, [2, 1, 0])), 0),
    ("blur width=5 border=mirror", lambda a, s: ndimage.uniform_filter(a, 5, mode="mirror"), 1e-5),
    ("sharpen", lambda a, s: 2 * a - ndimage.uniform_filter(a, 3, mode="nearest"), 1e-5),
    ("convolve kernel=@k border=reflect", lambda a, s: ndimage.convolve(a, kernel_for(a)), 1e-5),
    ("gradient_magnitude", itk(sitk.GradientMagnitude), 1e-5),
    ("laplacian", itk(sitk.Laplacian), 1e-5),
    ("poisson weight=3", lambda a, s: screened_poisson(a, s, 3), 1e-5),
    ("minimum value=60", lambda a, s: np.minimum(a, 60), 0),
    ("maximum value=60", lambda a, s: np.maximum(a, 60), 0),
    (
        "expr a>50?log(a)*sin(x/4):pow(y,1.5)/70-a%9",
        lambda a, s: np.where(
            a > 50,
            np.log(np.maximum(a, 1)) * np.sin(np.indices(a.shape)[-1] / 4),
            np.indices(a.shape)[-2] ** 1.5 / 70 - np.fmod(a, 9),
        ),
        1e-5,
    ),
    ("prefix_sum axis=x", lambda a, s: np.cumsum(a, -1), 1e-7),
    ("prefix_sum axis=y", lambda a, s: np.cumsum(a, -2), 1e-7),
    ("anisotropic_diffusion iterations=4 conductance=1.5", itk(diffuse), 1e-4),
    ("threshold lower=20.1 upper=90", itk(lambda i: sitk.BinaryThreshold(i, 20.1, 90)), 0),
]


class Conformance(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.voxpipe = Voxpipe(Path(os.environ["VOXPIPE"]), Path(folder.name))

    def check(self, read, array, spacing):
        array = array.astype(float)
        kernel = ["read", str(self.voxpipe.save("kernel", kernel_for(array))), "name=k", "!"]
        for steps, peer, tolerance in CASES:
            with self.subTest(steps=steps, image=read):
                words = [*(kernel if "@k" in steps else []), *read, "!", *steps.split()]
                ours = self.voxpipe.run(words).image
                self.assertLessEqual(
                    relative_error(ours, peer(array, np.array(spacing))), tolerance
                )
        measured = self.voxpipe.run([*read, "!", "statistics"]).measurements[0]
        expected = {
            "count": array.size,
            "min": array.min(),
            "max": array.max(),
            "sum": array.sum(),
            "mean": array.mean(),
            "std": array.std(ddof=1),
        }
        for name, value in expected.items():
            self.assertAlmostEqual(measured[name], value, delta=1e-11 * abs(value), msg=name)
        steps = [*read, "name=a", "!", "minimum", "value=60", "!", "inner_product", "with=@a"]
        product = np.vdot(np.minimum(array, 60), array)
        self.assertAlmostEqual(
            self.voxpipe.run(steps).measurements[0]["value"], product, delta=1e-11 * product
        )

    def test_random_images(self):
        random = np.random.default_rng(2)
        for shape, kind, spacing in (
            ((19, 37, 45), "f4", (0.7, 1.1, 2.5)),
            ((61, 83), "i2", (2, 0.5)),
        ):
            array = random.normal(50, 40, shape).astype(kind)
            path = self.voxpipe.save("input", array)
            self.check(
                ["read", str(path), f"spacing={','.join(map(str, spacing))}"], array, spacing
            )

    def test_real_images(self):
        folder = Path(os.environ.get("VOXPIPE_IMAGES", "absent"))
        if not folder.is_dir():
            self.skipTest("the folder of real images (VOXPIPE_IMAGES) is absent")
        facts = json.loads((folder / "expected.json").read_text())
        for name in ("real/nuclei.tif", "real/ct_slice.png"):
            path = str(folder / name)
            array = (
                tifffile.imread(path)
                if name.endswith("tif")
                else sitk.GetArrayFromImage(sitk.ReadImage(path))
            )
            self.check(["read", path], array, facts[name].get("spacing", (1, 1)))


if __name__ == "__main__":
    unittest.main(verbosity=2)
