"""Times the workflow of Documentation/first_pipeline.md from file to file, beside SimpleITK.

Each is a process of its own, on the CPU. The exit status is 1 if the two sets of edges overlap by a
Dice of under 0.9: ITK's Canny has another Gaussian.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from command import Voxpipe, timed_process

STEPS = (
    "median ! anisotropic_diffusion iterations=5 conductance=2 ! canny sigma=1px lower=2 upper=5"
)
# Each image is let go as soon as it has served.
SCRIPT = """
import sys
import SimpleITK as itk
image = itk.Median(itk.ReadImage(sys.argv[1]), [1] * 3)
image = itk.Cast(image, itk.sitkFloat32)
image = itk.GradientAnisotropicDiffusion(image, 0.0625, 2, 1, 5)
image = itk.CannyEdgeDetection(image, 2, 5, [1.0] * 3)
itk.WriteImage(itk.Cast(image, itk.sitkUInt8), sys.argv[2])
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[2] / "build/bin/voxpipe"
    parser.add_argument("--voxpipe", type=Path, default=built, help="the command to time")
    parser.add_argument("--size", type=int, default=256, help="the volume's side")
    parser.add_argument("--memory", help="a budget for voxpipe")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (Path(folder) / f"{name}.nii" for name in ("in", "ours", "theirs"))
        noisy = f"phantom {asked.size} ! multiply 200 ! add 50 ! noise 10 type=u16 ! write"
        Voxpipe(asked.voxpipe, Path(folder)).call("run", *noisy.split(), str(source))
        command = [asked.voxpipe, "run", "--devices", "cpu", "read", source, "!", *STEPS.split()]
        command += ["--memory", asked.memory] if asked.memory else []
        costs = [
            sorted(timed_process([*command, "!", "write", ours]) for _ in range(3))[1],
            timed_process([sys.executable, "-c", SCRIPT, source, theirs]),
        ]
        a, b = (np.fromfile(path, np.uint8)[-(asked.size**3) :] > 0 for path in (ours, theirs))
    print(f"| {asked.size}^3 | ms | Peak MiB |\n|---|---|---|")
    for name, (ms, peak) in zip(("voxpipe", "SimpleITK"), costs, strict=True):
        print(f"| {name} | {ms:.0f} | {peak:.0f} |")
    dice = 2 * np.sum(a & b) / (a.sum() + b.sum())
    print(f"\nThe edges overlap by a Dice of {dice:.3f}.")
    return 0 if dice >= 0.9 else 1


if __name__ == "__main__":
    sys.exit(main())
