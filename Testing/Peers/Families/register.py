"""register's transforms in SimpleITK, and SimpleITK's in register. ../registration.py has more."""

import json
from typing import Any

import numpy as np
from command import relative_error
from peer import Conformance
from scipy import ndimage


def blobs(shape: tuple[int, ...]) -> Any:
    """A smooth texture that fades to 0, on an oblique grid away from the origin."""
    import SimpleITK as sitk

    random, n = np.random.default_rng(1), len(shape)
    texture = ndimage.gaussian_filter(random.normal(size=shape), 3)
    radius = np.linalg.norm(
        np.meshgrid(*(np.linspace(-1, 1, k) for k in shape), indexing="ij"), 2, 0
    )
    values = (1 + np.tanh(texture / texture.std())) * np.clip(6 - 8 * radius, 0, 1)
    image = sitk.GetImageFromArray(100 * values.astype("f4"))
    image.SetSpacing(random.uniform(0.9, 1.3, n))
    image.SetDirection(np.linalg.qr(random.normal(size=(n, n)))[0].ravel())
    image.SetOrigin(random.normal(0, 100, n))
    return image


class Transforms(Conformance):
    def test_rigid_then_affine_then_labels(self) -> None:
        import SimpleITK as sitk
        from registration import ENOUGH, make_trials, reading

        folder = self.voxpipe.folder
        for shape in ((120, 140), (48, 56, 64)):
            trial = next(make_trials(blobs(shape), "affine", 1, 0.02))
            labels = sitk.Cast(trial.moving / 40 + 1, sitk.sitkUInt16)
            sitk.WriteImage(labels, str(folder / "labels.nrrd"))
            steps = (
                "register fixed=@fixed model=rigid name=r ! @moving "
                "! register fixed=@fixed model=affine initial=@r name=a save={0}/a.tfm "
                "! write {0}/image.nrrd ! read {0}/labels.nrrd "
                "! resample like=@fixed transform=@a interpolation=nearest ! write {0}/moved.nrrd"
            )
            words = [word.format(folder) for word in steps.split()]
            printed = self.voxpipe.call("run", *reading(self.voxpipe, trial), *words)
            lines = [json.loads(line) for line in printed.splitlines()]
            self.assertEqual([(at["name"], at["converged"]) for at in lines], [("r", 1), ("a", 1)])
            self.assertGreater(lines[1]["metric"], lines[0]["metric"])

            found = sitk.ReadTransform(str(folder / "a.tfm"))
            self.assertLess(trial.error(found), ENOUGH)
            image, moved, itk_image, itk_moved = map(
                sitk.GetArrayFromImage,
                (
                    sitk.ReadImage(str(folder / "image.nrrd")),
                    sitk.ReadImage(str(folder / "moved.nrrd")),
                    sitk.Resample(trial.moving, trial.fixed, found),
                    sitk.Resample(labels, trial.fixed, found, sitk.sitkNearestNeighbor),
                ),
            )
            self.assertLess(relative_error(image, itk_image), 1e-5)
            np.testing.assert_array_equal(moved, itk_moved, strict=True)

    def test_it_goes_on_from_simpleitks_transform(self) -> None:
        """A half turn is beyond the search, so the start is what decides."""
        import SimpleITK as sitk
        from registration import ENOUGH, make_trials, register

        for shape, half_turn in (
            ((120, 140), sitk.Euler2DTransform((0, 0), np.pi)),
            ((48, 56, 64), sitk.Euler3DTransform((0, 0, 0), 0.3, np.pi, 0)),
        ):
            trial, path = next(make_trials(blobs(shape), "rigid", 1)), self.voxpipe.folder / "s.tfm"
            turn = np.reshape(half_turn.GetMatrix(), (len(shape), -1))
            direction = np.reshape(trial.moving.GetDirection(), turn.shape)
            trial.moving.SetDirection((turn @ direction).ravel())
            trial.moving.SetOrigin(half_turn.TransformPoint(trial.moving.GetOrigin()))
            trial.truth = sitk.CompositeTransform([half_turn, trial.truth])
            start = sitk.CompositeTransform(trial.truth)
            start.AddTransform(sitk.TranslationTransform(len(shape), [3] * len(shape)))
            start.WriteTransform(str(path))
            found, _ = register(self.voxpipe, trial, f"initial={path}")
            self.assertLess(trial.error(found), ENOUGH)

    def test_a_real_head(self) -> None:
        import SimpleITK as sitk
        from registration import ENOUGH, make_trials, register

        image = sitk.ReadImage(str(self.real_images() / "real" / "mr_head.nii.gz"))
        for model in ("rigid", "affine"):
            for trial in make_trials(image, model, 2):
                found, _ = register(self.voxpipe, trial, f"model={model}")
                self.assertLess(trial.error(found), ENOUGH)
