"""Rank filters."""

from collections.abc import Iterator
from functools import partial

from peer import Check, Sample


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk
    from scipy import ndimage

    yield Check("median", lambda: sitk.Median(sample.itk()), 0)
    yield Check("median radius=2,1,0", lambda: sitk.Median(sample.itk(), [2, 1, 0]), 0)
    a = sample.array
    # The peers take seconds for the others on a real volume.
    if a.size > 500_000:
        return
    yield Check("median radius=6,5,1", lambda: sitk.Median(sample.itk(), [6, 5, 1]), 0)
    for radius, percentile, mode in ((1, 100, "constant"), (2, -20, "mirror"), (3, 33.3, "wrap")):
        yield Check(
            f"rank radius={radius} percentile={percentile} border={mode} border_value=7",
            partial(ndimage.percentile_filter, a, percentile, 2 * radius + 1, mode=mode, cval=7),
            0,
        )
