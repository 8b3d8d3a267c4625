"""Point filters."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from command import Array, Outcome
from peer import Case, Check, Sample, finished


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


def cpu(volume: Array) -> Iterator[Case]:
    import SimpleITK as sitk
    from skimage.filters import threshold_otsu

    other, inside = np.abs(volume[::-1]) + 1, (volume > 20).astype("u1")
    a, b, m = (sitk.GetImageFromArray(array) for array in (volume, other, inside))

    def case(name: str, steps: str, work: Callable[[], Any], **more: Any) -> Case:
        inputs = {key: array for key, array in (("b", other), ("m", inside)) if f"@{key}" in steps}
        return Case(name, steps, {"SimpleITK": work}, 3, inputs=inputs, **more)

    for name in ("add", "subtract", "multiply", "divide", "minimum", "maximum"):
        yield case(name, f"{name} with=@b", partial(getattr(sitk, name.title()), a, b))
    yield case(
        "cast to i16", "cast i16", lambda: sitk.Cast(a, sitk.sitkInt16), expected=volume.round
    )
    yield case("clamp", "clamp lower=5 upper=50", lambda: sitk.Clamp(a, sitk.sitkFloat32, 5, 50))
    yield case("rescale", "rescale", lambda: sitk.RescaleIntensity(a))
    yield case(
        "rescale, a window", "rescale lower=5 upper=50", lambda: sitk.IntensityWindowing(a, 5, 50)
    )
    yield case("normalize", "normalize", lambda: sitk.Normalize(a))
    yield case("threshold", "threshold lower=5 upper=50", lambda: sitk.BinaryThreshold(a, 5, 50))
    yield case(
        "otsu",
        "otsu",
        lambda: sitk.OtsuThreshold(a, 0, 1, 256),
        expected=lambda: volume > threshold_otsu(volume.astype(float)),
    )
    yield case("mask", "mask with=@m", lambda: sitk.Mask(a, m))
    yield case(
        "compose", "compose with=@b,@input", lambda: sitk.Compose([a, b, a]), ours=interleaved
    )
    triples = np.stack([other, volume, other], -1)
    vectors = sitk.GetImageFromArray(triples, isVector=True)
    yield case(
        "channel", "channel 1", lambda: sitk.VectorIndexSelectionCast(vectors, 1), source=triples
    )


def gpu(volume: Array) -> Iterator[Case]:
    import cupy as cp

    image = cp.asarray(volume)
    spare = cp.empty_like(image)
    copy = {"copy": finished(lambda: cp.copyto(spare, image))}
    point_filters: list[tuple[str, str, int, Callable[[], Any]]] = [
        ("add, two images", "add with=@b", 12, lambda: volume + volume),
        ("add, a number", "add value=3", 8, lambda: volume + 3),
        ("cast to i16", "cast i16", 6, lambda: np.rint(volume).astype(np.int16)),
        ("cast to u8", "cast u8", 5, lambda: np.rint(volume).clip(0, 255).astype(np.uint8)),
        ("threshold", "threshold lower=50", 5, lambda: (volume >= 50).astype(np.uint8)),
        ("clamp", "clamp lower=5 upper=50", 8, lambda: volume.clip(5, 50)),
        ("mask", "mask with=@b", 12, lambda: volume),
        ("compose", "compose with=@b,@b", 24, lambda: np.stack([volume] * 3, 1)),
    ]
    for name, steps, traffic, expected in point_filters:
        yield Case(
            name,
            steps,
            copy,
            0.85,
            0,
            traffic=traffic,
            expected=expected,
            inputs={"b": volume} if "@b" in steps else {},
        )
