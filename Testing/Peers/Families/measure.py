"""Measurements."""

import numpy as np
from peer import Conformance


class Measurements(Conformance):
    def test_totals(self) -> None:
        array = np.random.default_rng(2).normal(50, 40, (19, 37, 45)).astype("f4").astype(float)
        read = ["read", str(self.voxpipe.save("input", array.astype("f4")))]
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
