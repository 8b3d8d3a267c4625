"""Displacement fields that pass between voxpipe and SimpleITK, and their Jacobians."""

import itertools
from typing import Any

import numpy as np
from command import relative_error
from peer import Conformance, as_array

from Families.geometry import oblique

SHAPES = ((41, 47), (21, 23, 25))
FORMATS = ("nii.gz", "nrrd", "mha")


def smooth_pair(shape: tuple[int, ...]) -> tuple[Any, Any]:
    """A smooth pattern on an oblique grid, and a shifted copy on another."""
    import SimpleITK as sitk

    moving = sitk.SmoothingRecursiveGaussian(oblique(tuple(2 * n for n in shape), 1), 2.5)
    shift = sitk.TranslationTransform(len(shape), (1.5, -1, 0.8)[: len(shape)])
    return sitk.Resample(moving, oblique(shape, 2), shift), moving


class Fields(Conformance):
    def path(self, name: str, image: Any = None) -> str:
        import SimpleITK as sitk

        path = str(self.voxpipe.folder / name)
        if image is not None:
            sitk.WriteImage(image, path)
        return path

    def assert_warps_alike(self, moving: Any, field: str, ours: str) -> None:
        import SimpleITK as sitk

        vectors = sitk.ReadImage(field, sitk.sitkVectorFloat64)
        warp = sitk.DisplacementFieldTransform(sitk.Image(vectors))
        theirs = sitk.Resample(moving, vectors, warp)
        self.assertLess(relative_error(as_array(sitk.ReadImage(ours)), as_array(theirs)), 1e-4)
        unmoved = sitk.Resample(moving, vectors)
        self.assertGreater(relative_error(as_array(unmoved), as_array(theirs)), 0.1)

    def test_simpleitk_applies_our_fields(self) -> None:
        import SimpleITK as sitk

        for shape, ending in itertools.product(SHAPES, FORMATS):
            fixed, moving = smooth_pair(shape)
            start = self.path("start.tfm")
            sitk.ScaleTransform(len(shape), [1.03] * len(shape)).WriteTransform(start)
            field, ours = self.path(f"field.{ending}"), self.path("ours.mha")
            with self.subTest(shape=shape, ending=ending):
                self.voxpipe.call(
                    *("run", "read", self.path("fixed.mha", fixed), "name=f", "!"),
                    *("read", self.path("moving.mha", moving), "name=m", "!"),
                    *("demons", "fixed=@f", f"initial={start}", "name=d", "!", "write", field),
                    *("!", "@m", "!", "resample", "field=@d", "!", "write", ours),
                )
                self.assert_warps_alike(moving, field, ours)
                gaps = as_array(sitk.ReadImage(ours)) - as_array(fixed)
                self.assertLess(gaps.std(), 0.1 * as_array(fixed).std())

    def test_we_apply_the_fields_of_simpleitk(self) -> None:
        import SimpleITK as sitk

        for shape in SHAPES:
            fixed, moving = smooth_pair(shape)
            demons = sitk.DiffeomorphicDemonsRegistrationFilter()
            found = demons.Execute(fixed, sitk.Resample(moving, fixed))
            for ending in FORMATS:
                field, ours = self.path(f"field.{ending}", found), self.path("ours.mha")
                with self.subTest(shape=shape, ending=ending):
                    self.voxpipe.call(
                        *("run", "read", field, "name=d", "!"),
                        *("read", self.path("moving.mha", moving), "!"),
                        *("resample", "field=@d", "!", "write", ours),
                    )
                    self.assert_warps_alike(moving, field, ours)

    def test_jacobian(self) -> None:
        import SimpleITK as sitk

        for shape in SHAPES:
            n = len(shape)
            field = oblique(shape, 3, n)
            # ITK ignores the direction, so it gets the vectors along the grid's own axes.
            along_axes = as_array(field) @ np.reshape(field.GetDirection(), (n, n))
            upright = sitk.GetImageFromArray(along_axes, isVector=True)
            upright.SetSpacing(field.GetSpacing())
            theirs = sitk.DisplacementFieldJacobianDeterminant(upright)
            ours = self.voxpipe.run(["read", self.path("field.mha", field), "!", "jacobian"])
            self.assertLess(relative_error(ours.image, as_array(theirs)), 1e-6)

    def test_a_real_slice_is_recovered_as_well_as_by_simpleitk(self) -> None:
        import demons
        import SimpleITK as sitk

        trial = demons.make_trial(sitk.ReadImage(str(self.real_images() / "real/mr_slice.png")), 0)
        ours = demons.our_demons(self.voxpipe, trial)
        self.assertLessEqual(trial.error(ours.field), demons.best_of_itk(trial)[0])
        self.assertGreater(ours.least_jacobian, 0)

    def test_part_of_a_real_volume_stays_where_it_is(self) -> None:
        head = str(self.real_images() / "real/ct_head_phantom.nii.gz")
        for part in ("0,0,20 size=85,85,30", "10,10,10 size=60,60,45"):
            steps = f"! bin 2 name=m ! crop {part} name=f ! @m ! demons fixed=@f"
            with self.subTest(part=part):
                field = self.voxpipe.run(["read", head, *steps.split()]).image
                self.assertLess(np.abs(field).max(), 0.01)
