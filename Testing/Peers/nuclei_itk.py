"""The workflow of Documentation/nuclei.md in SimpleITK, for nuclei_speed.py to time as a process.

nuclei_itk.py STACK SPACING_UM TOPHAT_UM CSV        a TOPHAT_UM of 0 leaves that step out
"""

import csv
import sys
from typing import Any

import SimpleITK

itk: Any = SimpleITK


def in_pixels(length: float, image: Any) -> list[int]:
    return [round(length / step) for step in image.GetSpacing()]


def smooth(image: Any) -> Any:
    return itk.SmoothingRecursiveGaussian(image, image.GetSpacing())


def segment(raw: Any, background: float) -> Any:
    """Each image is let go as soon as it has served."""
    mask = smooth(raw)
    if background:
        mask = itk.WhiteTopHat(mask, in_pixels(background, raw), itk.sitkBall)
    mask = itk.OtsuThreshold(mask, 0, 1, 256)
    mask = itk.BinaryFillhole(mask)
    depth = itk.SignedMaurerDistanceMap(mask == 0, squaredDistance=False, useImageSpacing=True)
    depth = itk.Mask(depth, mask)
    depth = smooth(depth)
    labels = (depth == itk.GrayscaleDilate(depth, in_pixels(4, raw), itk.sitkBox)) & mask
    labels = itk.ConnectedComponent(labels, True)
    depth *= -1
    labels = itk.MorphologicalWatershedFromMarkers(depth, labels, markWatershedLine=False)
    del depth
    labels = itk.Mask(labels, mask)
    return itk.RelabelComponent(labels, 50)


def main(stack: str, spacing: str, background: str, table: str) -> None:
    raw = itk.ReadImage(stack)
    raw.SetSpacing([float(step) for step in spacing.split(",")])
    found = itk.LabelIntensityStatisticsImageFilter()
    found.ComputePerimeterOff()
    found.Execute(segment(raw, float(background)), raw)
    with open(table, "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["label", "volume", "centroid_x", "centroid_y", "centroid_z", "mean"])
        for i in found.GetLabels():
            rows.writerow([i, found.GetPhysicalSize(i), *found.GetCentroid(i), found.GetMean(i)])


if __name__ == "__main__":
    main(*sys.argv[1:])
