"""Point filters."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from command import Array, Outcome
from peer import Check, Sample


def threshold_of(outcome: Outcome) -> Array:
    return np.array([outcome.measurements[0]["threshold"]])


def interleaved(outcome: Outcome) -> Array:
    """A TIFF file has a plane for each component."""
    return np.moveaxis(outcome.image, -3, -1)


def arithmetic(sample: Sample, other: Array) -> Iterator[Check]:
    for name in ("add", "subtract", "multiply", "divide"):
        work = partial(getattr(np, name), sample.array)
        yield Check(f"{name} with=@b", partial(work, other.astype(float)), inputs={"b": other})
        yield Check(f"{name} value=0.3", partial(work, 0.3))


def intensities(sample: Sample, inside: Array) -> Iterator[Check]:
    import SimpleITK as sitk
    from skimage.filters import threshold_otsu

    a, image = sample.array, sample.itk()
    yield Check("rescale -1 out_max=7", lambda: sitk.RescaleIntensity(image, -1, 7))
    yield Check("rescale lower=20.1 upper=90", lambda: sitk.IntensityWindowing(image, 20.1, 90))
    yield Check(
        "rescale percentiles=2,99.5",
        lambda: sitk.IntensityWindowing(image, *np.percentile(a, [2, 99.5])),
    )
    yield Check("normalize", lambda: sitk.Normalize(image))
    chosen = a[inside != 0]
    yield Check(
        "normalize mask=@m", lambda: (a - chosen.mean()) / chosen.std(ddof=1), inputs={"m": inside}
    )
    yield Check("otsu", lambda: a > threshold_otsu(a), 0)
    yield Check("otsu 100", lambda: np.array([threshold_otsu(a, 100)]), 0, ours=threshold_of)


def conformance(sample: Sample) -> Iterator[Check]:
    import SimpleITK as sitk

    a = sample.array
    other = np.random.default_rng(3).uniform(1, 99, a.shape).astype("f4")
    inside = (other > 30).astype("u1") * 5
    yield from arithmetic(sample, other)
    yield from intensities(sample, inside)
    yield Check("copy", lambda: a, 0)
    yield Check("cast i8", lambda: np.rint(a).clip(-128, 127), 0)
    yield Check("clamp lower=20 upper=90", lambda: a.clip(20, 90), 0)
    yield Check(
        "mask with=@m outside=9",
        lambda: sitk.Mask(sitk.GetImageFromArray(a), sitk.GetImageFromArray(inside), 9),
        0,
        {"m": inside},
    )
    images = {"b": other, "m": inside}
    yield Check(
        "compose with=@b,@m type=f32",
        lambda: np.stack([a, other, inside], -1),
        0,
        images,
        ours=interleaved,
    )
    yield Check("compose with=@m,@m,@input,@b,@m type=f32 ! channel 4", lambda: other, 0, images)
    yield Check("minimum value=60", lambda: np.minimum(a, 60), 0)
    yield Check("maximum value=60", lambda: np.maximum(a, 60), 0)
    y, x = np.indices(a.shape)[-2:]
    yield Check(
        "expr a>50?log(a)*sin(x/4):pow(y,1.5)/70-a%9",
        lambda: np.where(
            a > 50, np.log(np.maximum(a, 1)) * np.sin(x / 4), y**1.5 / 70 - np.fmod(a, 9)
        ),
    )
    yield Check(
        "threshold lower=20.1 upper=90", lambda: sitk.BinaryThreshold(sample.itk(), 20.1, 90), 0
    )
