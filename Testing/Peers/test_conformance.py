"""Each filter beside the peer that defines it, computing in double, on random and real images.

VOXPIPE_TEST_FAMILY=edge,rank confines it to those modules of Families/.
"""

import json
import os
import unittest

import numpy as np
import peer
import SimpleITK as sitk
import tifffile

FAMILIES = list(peer.families(os.environ.get("VOXPIPE_TEST_FAMILY", "")))
if not FAMILIES:
    raise SystemExit("VOXPIPE_TEST_FAMILY names no module of Families/")


class Filters(peer.Conformance):
    def check(self, read, array, spacing):
        sample = peer.Sample(array.astype(float), np.array(spacing, float))
        for family in FAMILIES:
            for check in getattr(family, "conformance", lambda _: ())(sample):
                with self.subTest(steps=check.steps, image=read):
                    others = peer.read_steps(self.voxpipe, check.inputs, sample)
                    words = [*others, *read, "name=input", "!"]
                    ours = check.ours(self.voxpipe.run([*words, *check.steps.split()]))
                    error = peer.disagreement(ours, peer.as_array(check.expected()), check.peak)
                    self.assertLessEqual(error, check.tolerance)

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
        folder = self.real_images()
        facts = json.loads((folder / "expected.json").read_text())
        for name in ("real/nuclei.tif", "real/ct_slice.png"):
            path = str(folder / name)
            array = (
                tifffile.imread(path)
                if name.endswith("tif")
                else sitk.GetArrayFromImage(sitk.ReadImage(path))
            )
            self.check(["read", path], array, facts[name].get("spacing", (1, 1)))


def load_tests(loader, tests, _pattern):
    for family in FAMILIES:
        tests.addTests(loader.loadTestsFromModule(family))
    return tests


if __name__ == "__main__":
    unittest.main(verbosity=2)
