"""Sources, and noise."""

from collections.abc import Iterator

import numpy as np
from peer import Check, Sample


def conformance(sample: Sample) -> Iterator[Check]:
    """No peer has the same numbers, so the noise's quantiles are held to the normal curve's."""
    from scipy import stats

    a, shares = sample.array, np.linspace(0.02, 0.98, 25)
    yield Check(
        "noise sigma=4",
        lambda: stats.norm.ppf(shares, scale=4),
        6 / np.sqrt(a.size),
        ours=lambda outcome: np.quantile(outcome.image - a, shares),
    )
