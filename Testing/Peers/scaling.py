"""Times voxpipe against itself: under budgets, fused, and on several devices.

    scaling.py stream    a TIFF from file to file with --memory 256M, and without
    scaling.py cpu       five point filters against one
    scaling.py pocl      two single-threaded PoCL devices, and one beside a native thread
    scaling.py gpu       five point filters; an eighth of the volume; the CPU beside the GPU

Times are medians, in milliseconds. The exit status is 1 if results that must be equal differ.
"""

import argparse
import filecmp
import os
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from command import Voxpipe, timed_process

VOLUME = "phantom size={size} ! multiply value=200 ! noise sigma=10"
PIPELINE = "gaussian sigma=2px ! gradient_magnitude ! threshold lower=5"
FIVE = "add 1 ! multiply 2 ! add 3 ! multiply 0.5 ! subtract 1"


def show(name: str, ms: float, base_name: str, base_ms: float) -> None:
    print(f"| {name} | {ms:.4g} | {base_name} | {base_ms:.4g} | {ms / base_ms:.2f} |", flush=True)


def whole_process(voxpipe: Voxpipe, words: list[str]) -> tuple[float, float]:
    """The median time of three runs, and their peak resident memory in MiB."""
    times, peak = [], 0.0
    for _ in range(3):
        Path(words[-1]).unlink(missing_ok=True)
        ms, resident = timed_process([voxpipe.program, "run", *words])
        times.append(ms)
        peak = max(peak, resident)
    return statistics.median(times), peak


def stream(voxpipe: Voxpipe) -> bool:
    source, tiled, whole = (str(voxpipe.folder / f"{name}.tif") for name in ("in", "a", "b"))
    same = True
    for gib in (1, 2, 4):
        make = VOLUME.format(size=f"1024,1024,{256 * gib}").split()
        voxpipe.call("run", "--devices", "cpu", "--memory", "256M", *make, "!", "write", source)
        steps = ["--devices", "cpu", "read", source, "!", *PIPELINE.split(), "!", "write"]
        ms, peak = whole_process(voxpipe, ["--memory", "256M", *steps, tiled])
        base_ms, base_peak = whole_process(voxpipe, [*steps, whole])
        show(f"{gib} GiB, peak {peak:.0f} MiB", ms, f"unlimited, {base_peak:.0f} MiB", base_ms)
        same &= filecmp.cmp(tiled, whole, shallow=False)
    return same


class Trial:
    """Repeated runs on one volume."""

    def __init__(self, voxpipe: Voxpipe, size: int) -> None:
        self.voxpipe = voxpipe
        self.source = str(voxpipe.folder / "in.tif")
        voxpipe.call("run", *VOLUME.format(size=size).split(), "!", "write", self.source)
        self.same = True

    def pair(self, clock: str, run: tuple[str, str], base: tuple[str, str]) -> None:
        """Each run is its options and its steps."""
        outcomes = [
            self.voxpipe.run(
                ["read", self.source, "!", *steps.split()], ["--repeat", "11", *options.split()]
            )
            for options, steps in (run, base)
        ]
        if run[1] == base[1]:
            self.same &= bool(np.array_equal(outcomes[0].image, outcomes[1].image))
        ms, base_ms = (statistics.median(outcome.report[clock]) for outcome in outcomes)
        show(" ".join(run), ms, base[0] if run[1] == base[1] else base[1], base_ms)


def compare(voxpipe: Voxpipe, where: str) -> bool:
    if where == "pocl":
        os.environ["POCL_DEVICES"] = "basic basic"
        trial, work = Trial(voxpipe, 160), "anisotropic_diffusion 4"
        one = ("--threads 1 --devices opencl:0", work)
        trial.pair("host_to_host_ms", ("--threads 1 --devices opencl:0,opencl:1", work), one)
        native = ("--threads 1 --devices cpu", work)
        trial.pair("host_to_host_ms", ("--threads 1 --devices cpu,opencl:0", work), native)
        return trial.same
    trial, device = Trial(voxpipe, 512 if where == "gpu" else 256), f"--devices {where}"
    trial.pair("compute_ms", (device, FIVE), (device, "add 1"))
    if where == "gpu":
        for options in (f"{device} --device-memory 64M", "--devices cpu,gpu"):
            trial.pair("host_to_host_ms", (options, PIPELINE), (device, PIPELINE))
    return trial.same


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("where", choices=["stream", "cpu", "pocl", "gpu"])
    built = Path(__file__).resolve().parents[2] / "build/bin/voxpipe"
    parser.add_argument("--voxpipe", type=Path, default=built, help="the command to time")
    asked = parser.parse_args()
    print("| Run | ms | Against | ms | Ratio |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        voxpipe = Voxpipe(asked.voxpipe, Path(folder))
        same = stream(voxpipe) if asked.where == "stream" else compare(voxpipe, asked.where)
    print("The results are equal." if same else "THE RESULTS DIFFER.")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
