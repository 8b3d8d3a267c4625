"""The cases in SimpleITK. Where it takes only floats or only masks, the conversion is timed too."""

from typing import Any

import numpy as np
import SimpleITK as sitk
from command import Array
from demons import itk_demons
from Families.level_set import dice
from registration import itk_stage

from Speed.rival import Peer, Rival, among, differing, each_number, inside, spread

itk: Any = sitk
BALL, BOX = itk.sitkBall, itk.sitkBox


def hold(array: Array, dimensions: int) -> Any:
    if array.shape[dimensions:] == (2,):
        return itk.GetImageFromArray(array.view("c8")[..., 0])
    return itk.GetImageFromArray(array, isVector=array.ndim > dimensions)


def as_array(result: Any) -> Array:
    if hasattr(result, "GetLabels"):
        result = [result.GetMean(label) for label in sorted(result.GetLabels()) if label]
    array = itk.GetArrayViewFromImage(result) if hasattr(result, "GetSpacing") else result
    return np.asarray(array[..., None].view("f4") if np.iscomplexobj(array) else array)


PEER = Peer(
    f"SimpleITK {itk.Version.VersionString()}",
    hold,
    as_array,
    itk.ProcessObject.SetGlobalDefaultNumberOfThreads,
)


def real(image: Any) -> Any:
    return image if image.GetPixelID() == itk.sitkFloat32 else itk.Cast(image, itk.sitkFloat32)


def whole(mask: Any) -> Any:
    return itk.Cast(mask, itk.sitkUInt8) if mask.GetPixelID() == itk.sitkFloat32 else mask


def copy(s: Any) -> Any:
    image = itk.Image(s.a)
    image.MakeUnique()
    return image


def executed(name: str, *images: Any) -> Any:
    found = getattr(itk, f"{name}ImageFilter")()
    if name == "LabelStatistics":
        found.UseHistogramsOff()
    found.Execute(*images)
    return found


def statistics(s: Any) -> list[float]:
    found = executed("Statistics", s.a)
    return [found.GetMinimum(), found.GetMaximum(), found.GetMean(), found.GetSigma()]


def recursive(s: Any, sigma: float) -> Any:
    return itk.SmoothingRecursiveGaussian(s.a, sigma)


def discrete(image: Any, sigma: float) -> Any:
    return itk.DiscreteGaussian(image, sigma**2, 999)


def edges(s: Any, smooth: Any) -> Any:
    return itk.BinaryThreshold(itk.GradientMagnitude(smooth), s.slope, 3e38)


def mean(radius: int) -> Rival:
    return Rival(
        lambda s: itk.BoxMean(s.a, [radius] * 3),
        lambda s: itk.Mean(s.a, [radius] * 3),
        judge=inside(radius),
    )


def median(radius: int) -> Rival:
    """Rank keeps a histogram, which is faster for bytes."""
    return Rival(
        lambda s: itk.Median(s.a, [radius] * 3),
        lambda s: itk.Rank(s.a, 0.5, [radius] * 3),
        within=0,
        judge=inside(radius),
    )


def enlarged(s: Any) -> Any:
    ratio = s.side / s.enlarged
    grid = [(ratio - 1) / 2] * 3, [ratio] * 3
    return itk.Resample(s.a, [s.enlarged] * 3, itk.Transform(), itk.sitkBSpline, *grid)


def warp(s: Any) -> Any:
    return itk.DisplacementFieldTransform(itk.Cast(s.field, itk.sitkVectorFloat64))


def register(s: Any) -> Any:
    """Tuned for speed, with binned copies and few samples."""
    pyramid = [[real(s.a), real(s.moved)]]
    while pyramid[-1][0].GetWidth() >= 48:
        pyramid.append([itk.BinShrink(image, [2] * 3) for image in pyramid[-1]])
    found = itk.Euler3DTransform([(s.side - 1) / 2] * 3)
    for level, (fixed, moving) in reversed(list(enumerate(pyramid))):
        share = 65536 / 2**level / fixed.GetNumberOfPixels()
        step = 2 if level == len(pyramid) - 1 else 0.25
        itk_stage(fixed, moving, found, share, step).Execute(fixed, moving)
    return itk.Resample(s.moved, s.a, found)


def rms(ours: Array, theirs: Array) -> float:
    """Of the difference, as a share of the peer's standard deviation."""
    return float(np.sqrt(np.mean((ours.astype("f4") - theirs) ** 2)) / theirs.std())


def exact(*ways: Any) -> Rival:
    return Rival(*ways, within=0)


RIVALS = {
    # Both of ITK's Gaussians only approximate the sampled one, and differ from each other as much.
    "pipeline": Rival(
        lambda s: edges(s, recursive(s, 2)),
        lambda s: edges(s, discrete(real(s.a), 2)),
        within=0.1,
        judge=differing,
    ),
    "copy": exact(copy),
    "noise": Rival(
        lambda s: itk.AdditiveGaussianNoise(s.a, s.noise, 0, 1), within=1e-2, judge=spread
    ),
    "statistics": Rival(statistics, judge=each_number),
    "compare masks": Rival(
        lambda s: [executed("SimilarityIndex", s.blobs, s.inside).GetSimilarityIndex()]
    ),
    "cast": Rival(
        lambda s: itk.Cast(s.a, itk.sitkUInt8 if s.type == "f32" else itk.sitkFloat32), within=5e-3
    ),
    "add": Rival(lambda s: itk.Add(s.a, s.small)),
    "subtract": Rival(lambda s: itk.Subtract(s.a, s.small)),
    "multiply": Rival(lambda s: itk.Multiply(s.a, s.small)),
    "divide": Rival(lambda s: itk.Divide(s.a, s.small)),
    "minimum": exact(lambda s: itk.Minimum(s.a, s.twin)),
    "maximum": exact(lambda s: itk.Maximum(s.a, s.twin)),
    "clamp": exact(lambda s: itk.Clamp(s.a, s.a.GetPixelID(), s.low, s.high)),
    "rescale": Rival(lambda s: itk.RescaleIntensity(s.a)),
    "normalize": Rival(lambda s: itk.Normalize(s.a)),
    "threshold": exact(lambda s: itk.BinaryThreshold(s.a, s.low, s.high, 255)),
    "otsu": Rival(lambda s: itk.OtsuThreshold(s.a, 0, 1, 256), within=0.05, judge=differing),
    "mask": exact(lambda s: itk.Mask(s.a, s.inside)),
    "channel": exact(lambda s: itk.VectorIndexSelectionCast(s.colours, 1)),
    "compose": exact(lambda s: itk.Compose([s.a, s.twin, s.small])),
    "gaussian": Rival(lambda s: recursive(s, 2), lambda s: discrete(s.a, 2), within=3e-2),
    "gaussian wide": Rival(lambda s: recursive(s, s.wide), within=3e-2),
    "discrete_gaussian": Rival(lambda s: discrete(s.a, 2)),
    "recursive_gaussian": Rival(lambda s: recursive(s, 2), within=1e-4),
    "mean": mean(1),
    "mean wide": Rival(lambda s: itk.BoxMean(s.a, [s.wide] * 3), judge=inside(8)),
    "blur": mean(2),
    "median": median(1),
    "median 5": median(2),
    "median wide": Rival(lambda s: itk.Rank(s.a, 0.5, [s.wide] * 3), within=0, judge=inside(8)),
    "rank": Rival(lambda s: itk.Rank(s.a, 0.25, [1] * 3), within=0, judge=inside(1)),
    "dilate": exact(lambda s: itk.GrayscaleDilate(s.a, [1] * 3, BALL)),
    # With a box, ITK leaves a few floats four units in the last place from SciPy's and ours.
    "dilate wide": Rival(lambda s: itk.GrayscaleDilate(s.a, [s.wide] * 3, BOX), within=1e-6),
    "erode": exact(lambda s: itk.GrayscaleErode(s.a, [2] * 3, BALL)),
    "opening": exact(lambda s: itk.GrayscaleMorphologicalOpening(s.a, [1] * 3, BALL)),
    # As for "dilate wide".
    "closing": Rival(lambda s: itk.GrayscaleMorphologicalClosing(s.a, [2] * 3, BOX), within=1e-6),
    "tophat": exact(lambda s: itk.WhiteTopHat(s.a, [3] * 3, BALL)),
    "unsharp": Rival(lambda s: itk.UnsharpMask(real(s.a), [2.0] * 3, 0.5), within=1e-2),
    "gradient": Rival(lambda s: itk.Gradient(s.a)),
    "gradient_magnitude": Rival(lambda s: itk.GradientMagnitude(s.a)),
    "laplacian": Rival(lambda s: itk.Laplacian(real(s.a))),
    "sobel": Rival(lambda s: itk.SobelEdgeDetection(real(s.a))),
    "gaussian_laplace": Rival(lambda s: itk.LaplacianRecursiveGaussian(s.a, 2.0), within=5e-2),
    "dog": Rival(
        lambda s: recursive(s, 2) - recursive(s, 3),
        lambda s: discrete(real(s.a), 2) - discrete(real(s.a), 3),
        within=0.15,
    ),
    "canny": Rival(
        lambda s: itk.CannyEdgeDetection(real(s.a), s.faint, s.slope, [1.0] * 3),
        within=0.02,
        judge=differing,
    ),
    "bilateral": Rival(lambda s: itk.Bilateral(s.a, 0.8, s.noise), within=1e-2),
    "anisotropic_diffusion": Rival(
        lambda s: itk.GradientAnisotropicDiffusion(real(s.a), 0.0625, 3, 1, 3), within=1e-4
    ),
    "curvature_flow": Rival(lambda s: itk.CurvatureFlow(s.a, 0.05, 3), within=1e-4),
    "convolve": Rival(
        lambda s: itk.Convolution(real(s.a), s.kernel3),
        lambda s: itk.FFTConvolution(real(s.a), s.kernel3),
    ),
    "convolve 7": Rival(lambda s: itk.FFTConvolution(real(s.a), s.kernel7), within=1e-4),
    "convolve wide": Rival(lambda s: itk.FFTConvolution(real(s.a), s.wide_kernel), within=1e-4),
    "richardson_lucy": Rival(
        lambda s: itk.RichardsonLucyDeconvolution(real(s.a), s.kernel7, 3), within=1e-3
    ),
    "fft": Rival(lambda s: itk.ForwardFFT(real(s.a))),
    "ifft": Rival(lambda s: itk.InverseFFT(s.spectrum), judge=lambda a, b: rms(a[..., 0], b)),
    "crop": exact(lambda s: itk.RegionOfInterest(s.a, [s.cropped] * 3, [8] * 3)),
    "pad": exact(lambda s: itk.ConstantPad(s.a, [8] * 3, [8] * 3)),
    "flip": exact(lambda s: itk.Flip(s.a, (True, False, False))),
    "permute": exact(lambda s: itk.PermuteAxes(s.a, (2, 1, 0))),
    "reorient": exact(lambda s: itk.DICOMOrient(s.a, "PIR")),
    "bin": Rival(lambda s: itk.BinShrink(s.a, [2] * 3)),
    "collapse": exact(lambda s: itk.MaximumProjection(s.a, 2)),
    "collapse x": exact(lambda s: itk.MaximumProjection(s.a, 0)),
    # Of two middle values, ITK takes the upper.
    "collapse median": Rival(lambda s: itk.MedianProjection(s.a, 2), within=0.1, judge=rms),
    "resample": Rival(
        lambda s: itk.Resample(s.a, s.once("turn", lambda: itk.ReadTransform(s.turn)))
    ),
    "resample cubic": Rival(enlarged, within=1e-4),
    "resample field": Rival(lambda s: itk.Resample(s.a, s.once("warp", lambda: warp(s)))),
    "label": exact(lambda s: itk.ConnectedComponent(whole(s.blobs))),
    "label noise": exact(lambda s: itk.ConnectedComponent(whole(s.specks))),
    "fill_holes": exact(lambda s: itk.BinaryFillhole(whole(s.blobs))),
    "region_grow": exact(lambda s: itk.ConnectedThreshold(s.a, [(0, 0, 0)], 0, s.high)),
    "distance signed": Rival(
        lambda s: itk.SignedMaurerDistanceMap(whole(s.blobs), False, False, True)
    ),
    "fast_marching": Rival(lambda s: itk.FastMarching(real(s.a), [(0, 0, 0)]), within=1e-3),
    "maxima": Rival(
        lambda s: itk.Equal(s.a, itk.GrayscaleDilate(s.a, [4] * 3, BOX)), within=0.5, judge=among
    ),
    # ITK breaks ties otherwise.
    "watershed": Rival(
        lambda s: itk.MorphologicalWatershedFromMarkers(s.hills, s.markers, False),
        within=0.05,
        judge=differing,
    ),
    "relabel": exact(lambda s: itk.RelabelComponent(s.labels)),
    # This is its faster way, which measures no shapes.
    "measure": Rival(lambda s: executed("LabelStatistics", s.a, s.objects), judge=each_number),
    "level_set": Rival(
        lambda s: itk.GeodesicActiveContourLevelSet(s.ball, s.speed, 0, 1, 1, 4, 50),
        within=0.03,
        judge=lambda ours, theirs: 1 - dice(ours <= 0, theirs <= 0),
    ),
    "register": Rival(register, within=0.1, judge=inside(8, rms)),
    "demons": Rival(
        lambda s: itk_demons(real(s.bent), real(s.hills), (1.5, 0), (20, 10)),
        within=0.3,
        judge=inside(4, rms),
    ),
    "jacobian": Rival(lambda s: itk.DisplacementFieldJacobianDeterminant(s.field)),
}
