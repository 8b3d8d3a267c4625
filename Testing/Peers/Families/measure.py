"""Measurements."""

from collections.abc import Callable, Iterator

import numpy as np
from command import Array, Outcome
from peer import Check, Conformance, Sample

Picker = Callable[[Outcome], Array]


def numbers(*names: str) -> Picker:
    return lambda outcome: np.array([outcome.measurements[0][name] for name in names], float)


def column(table: str, name: str) -> Picker:
    return lambda outcome: np.array(outcome.measurements[0][table][name])


def conformance(sample: Sample) -> Iterator[Check]:
    a = sample.array
    other = (a + np.random.default_rng(3).integers(-1, 2, a.shape)).astype("f4")
    inside = (other > np.median(a)).astype("u1")
    counts, percents = column("bins", "count"), [0, 0.1, 25, 50, 62.7, 99.99, 100]
    yield Check("histogram 77", lambda: np.histogram(a, 77)[0], 0, ours=counts)
    yield Check("histogram 77", lambda: np.histogram(a, 77)[1][1:], 0, ours=column("bins", "upper"))
    yield Check(
        "histogram 70 lower=20 upper=90 mask=@m",
        lambda: np.histogram(a[inside != 0], 70, (20, 90))[0],
        0,
        {"m": inside},
        ours=counts,
    )
    yield Check(
        f"histogram percentiles={','.join(map(str, percents))}",
        lambda: np.percentile(a, percents),
        0,
        ours=column("percentiles", "value"),
    )
    gaps = np.abs(a - other)
    yield Check(
        "compare with=@b",
        lambda: np.array([gaps.max(), np.sqrt(np.mean(gaps**2)), np.count_nonzero(gaps)]),
        1e-13,
        {"b": other},
        ours=numbers("max_abs", "rmse", "differing"),
    )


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
