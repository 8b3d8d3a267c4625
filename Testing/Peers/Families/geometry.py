"""Filters that move pixels or change the grid."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from command import Array, relative_error
from peer import Check, Conformance, Sample

# NumPy's names for ndimage's borders.
PAD_MODES = {"nearest": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}
METHODS = ("nearest", "linear", "cubic")
TOLERANCES = {"nearest": 0, "linear": 1e-5, "cubic": 1e-4}


def interpolator(method: str) -> Any:
    import SimpleITK as sitk

    return (sitk.sitkNearestNeighbor, sitk.sitkLinear, sitk.sitkBSpline)[METHODS.index(method)]


def itk_scaled(image: Any, size: Any, method: str) -> Any:
    """The same extent in `size` pixels."""
    import SimpleITK as sitk

    ratio = np.array(image.GetSize()) / size
    origin = image.TransformContinuousIndexToPhysicalPoint((ratio - 1) / 2)
    same = sitk.Transform(image.GetDimension(), sitk.sitkIdentity)
    grid = origin, ratio * image.GetSpacing(), image.GetDirection()
    return sitk.Resample(image, [int(n) for n in size], same, interpolator(method), *grid)


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk

    a = sample.array
    pad: Callable[..., Array] = np.pad
    for border, mode in PAD_MODES.items():
        yield Check(f"pad before=3 after=70 border={border}", partial(pad, a, (3, 70), mode), 0)
    yield Check("flip axes=x,y", lambda: a[..., ::-1, ::-1], 0)
    yield Check("bin factor=3", lambda: sitk.BinShrink(sample.itk(), [3] * a.ndim))
    for op, axis in zip(("max", "min", "sum", "mean", "median", "median"), "xyxyxy", strict=True):
        expected = getattr(np, op)(a, -1 - "xy".index(axis), keepdims=True)
        # A TIFF does not keep axes of size 1 in their places.
        steps = f"collapse axis={axis} op={op} ! pad after={'1,0' if axis == 'x' else '0,1'}"
        doubled = partial(np.repeat, expected, 2, -1 - "xy".index(axis))
        yield Check(steps, doubled, 0 if op in ("max", "min") else 1e-5)
    size = [int(1.3 * n) | 1 for n in a.shape[::-1]]
    for method in ("linear", "cubic"):
        steps = f"resample size={','.join(map(str, size))} interpolation={method}"
        yield Check(steps, partial(itk_scaled, sample.itk(), size, method), TOLERANCES[method])


def oblique(shape: tuple[int, ...], seed: int, components: int = 0) -> Any:
    """Noise on a grid that is turned any way, around the origin."""
    import SimpleITK as sitk

    random, n = np.random.default_rng(seed), len(shape)
    array = random.normal(0, 1, (*shape, components) if components else shape)
    image = sitk.GetImageFromArray(array, isVector=components > 0)
    image.SetSpacing(random.uniform(0.7, 1.6, n))
    image.SetDirection(np.linalg.qr(random.normal(size=(n, n)))[0].ravel())
    centre = image.TransformContinuousIndexToPhysicalPoint(np.array(image.GetSize()) / 2)
    image.SetOrigin(random.normal(size=n) - centre)
    return image


def transforms(n: int) -> Iterator[Any]:
    """One of each kind, a little way from the identity."""
    import SimpleITK as sitk

    random = np.random.default_rng(n)
    kinds = [sitk.TranslationTransform(n), sitk.ScaleTransform(n), sitk.AffineTransform(n)]
    if n == 2:
        kinds += [sitk.Euler2DTransform(), sitk.Similarity2DTransform()]
    else:
        kinds += [sitk.Euler3DTransform(), sitk.Euler3DTransform(), sitk.VersorTransform()]
        kinds[3].SetComputeZYX(True)
        kinds += [sitk.VersorRigid3DTransform(), sitk.Similarity3DTransform()]
        kinds += [sitk.ScaleVersor3DTransform(), sitk.ScaleSkewVersor3DTransform()]
    for kind in kinds:
        if hasattr(kind, "SetCenter"):
            kind.SetCenter(random.normal(0, 3, n))
        kind.SetParameters(random.normal(kind.GetParameters(), 0.15))
    yield from kinds
    yield sitk.CompositeTransform(kinds[:4])
    yield sitk.Transform(n, sitk.sitkIdentity)


class Grids(Conformance):
    """Pixels, origin, spacing and direction, on oblique grids."""

    def check(self, steps: str, expected: Any, tolerance: float = 0, **images: Any) -> None:
        import SimpleITK as sitk

        words, result = [], str(self.voxpipe.folder / "result.mha")
        for name, image in images.items():
            path = str(self.voxpipe.folder / f"{name}.mha")
            sitk.WriteImage(image, path)
            words += ["read", path, f"name={name}", "!"]
        with self.subTest(steps=steps, size=expected.GetSize()):
            self.voxpipe.call("run", *words, "@image", "!", *steps.split(), "!", "write", result)
            ours = sitk.ReadImage(result)
            for fact in ("GetSize", "GetOrigin", "GetSpacing", "GetDirection"):
                mine, theirs = getattr(ours, fact)(), getattr(expected, fact)()
                np.testing.assert_allclose(mine, theirs, atol=1e-9, err_msg=fact)
            a, b = sitk.GetArrayFromImage(ours), sitk.GetArrayFromImage(expected)
            self.assertGreater(np.mean(b != 0), 0.2, "the case shows too little")
            if tolerance == 0:
                np.testing.assert_array_equal(a, b, strict=True)
            self.assertLessEqual(relative_error(a, b), tolerance)

    def saved(self, transform: Any) -> Path:
        path = self.voxpipe.folder / f"{transform.GetName()}.tfm"
        transform.WriteTransform(str(path))
        return path

    def test_moves(self) -> None:
        import SimpleITK as sitk

        image = oblique((9, 14, 19), 1)
        check = partial(self.check, image=image)
        check("crop index=3,2,1 size=5,6,7", sitk.RegionOfInterest(image, (5, 6, 7), (3, 2, 1)))
        pad, margins = "pad before=1,0,4 after=2,3,0 border=", ((1, 0, 4), (2, 3, 0))
        check(pad + "nearest", sitk.ZeroFluxNeumannPad(image, *margins))
        check(pad + "constant border_value=7", sitk.ConstantPad(image, *margins, 7))
        check(pad + "reflect", sitk.MirrorPad(image, *margins))
        check(pad + "wrap", sitk.WrapPad(image, *margins))
        check("bin factor=4,3,2", sitk.BinShrink(image, (4, 3, 2)), 1e-12)
        flipped = sitk.Flip(image, (True, False, True))
        flipped.CopyInformation(image)
        check("flip axes=x,z", flipped)
        moved = sitk.Image(image)
        moved.SetOrigin((1, -2, 3))
        moved.SetDirection((0, 1, 0, 0, 0, 1, 1, 0, 0))
        check("change_geometry origin=1,-2,3 direction=0,1,0,0,0,1,1,0,0", moved)
        for order in itertools.permutations(range(3)):
            check(f"permute {','.join(map(str, order))}", sitk.PermuteAxes(image, order))
        for seed, to in enumerate(("LPS", "RAS", "PIR", "SAL", "ILA", "ASR", "RIP", "LPS")):
            image = oblique((5, 6, 7), seed)
            self.check(f"reorient to={to}", sitk.DICOMOrient(image, to), image=image)

    def test_collapse_along_z(self) -> None:
        stack = np.random.default_rng(1).normal(0, 999, (70, 9, 11)).astype("i2")
        read = ["read", str(self.voxpipe.save("stack", stack)), "!", "collapse"]
        for op in ("max", "min", "sum", "mean", "median"):
            ours = self.voxpipe.run([*read, f"op={op}"]).image
            np.testing.assert_allclose(ours, getattr(np, op)(stack, 0), 1e-7, err_msg=op)

    def test_transforms(self) -> None:
        import SimpleITK as sitk

        for shape in ((31, 37), (17, 19, 23)):
            image, like = oblique(shape, 2), oblique(shape[::-1], 3)
            for transform in transforms(len(shape)):
                steps = f"resample like=@like transform={self.saved(transform)}"
                self.check(
                    steps, sitk.Resample(image, like, transform), 1e-7, image=image, like=like
                )
                if transform.GetName() in ("AffineTransform", "CompositeTransform"):
                    expected = sitk.Resample(image, like, transform.GetInverse())
                    self.check(f"{steps} invert=true", expected, 1e-7, image=image, like=like)

    def test_interpolators(self) -> None:
        import SimpleITK as sitk

        for shape, method in itertools.product(((31, 37), (17, 19, 23)), METHODS):
            image, like = oblique(shape, 4), oblique(shape, 5)
            expected = sitk.Resample(image, like, sitk.Transform(), interpolator(method), -2)
            steps = f"resample like=@like interpolation={method} outside=-2"
            single = sitk.Cast(image, sitk.sitkFloat32)
            self.check(steps, expected, TOLERANCES[method] and 1e-7, image=image, like=like)
            self.check(steps, expected, 1e-5, image=single, like=like)
            expected = itk_scaled(image, 2 * np.array(shape[::-1]), method)
            steps = f"resample spacing=0.5px interpolation={method}"
            self.check(steps, expected, TOLERANCES[method] and 1e-7, image=image)

    def test_fields(self) -> None:
        import SimpleITK as sitk

        for shape in ((31, 37), (17, 19, 23)):
            n = len(shape)
            image, field, like = oblique(shape, 6), oblique(shape, 7, n), oblique(shape, 8)
            affine = list(transforms(n))[2]
            both = sitk.CompositeTransform(
                [affine, sitk.DisplacementFieldTransform(sitk.Image(field))]
            )
            steps = f"resample field=@field transform={self.saved(affine)}"
            images = {"image": image, "field": field, "like": like}
            self.check(steps, sitk.Resample(image, field, both), 1e-7, **images)
            self.check(f"{steps} like=@like", sitk.Resample(image, like, both), 1e-7, **images)
