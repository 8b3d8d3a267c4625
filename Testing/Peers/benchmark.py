"""Times voxpipe beside its peers, on the same data and threads, and checks that they agree.

    benchmark.py cpu        SimpleITK, 256^3 f32
    benchmark.py gpu        CuPy, 512^3 f32
    benchmark.py command    the whole process, on a 512^2 PNG

Times are in milliseconds, with the data in memory and after a first run that is not counted.
The ratio is of the medians. The exit status is 1 if any results disagree.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from command import Array, Voxpipe, relative_error

PIPELINE = "gaussian sigma=2px ! gradient_magnitude ! threshold lower=5"
VOLUME = "phantom size={size} ! multiply value=200 ! noise sigma=10"
SECONDS_FOR_A_PEER = 6


@dataclass
class Case:
    name: str
    steps: str
    peers: dict[str, Callable[[], Any]]  # the fastest of them counts
    target: float
    # The largest error as a share of the peak or, for a mask, the share of pixels that differ.
    tolerance: float = 1e-5
    clock: str = "compute_ms"
    # Bytes read and written for a pixel. If given, the peer is a copy, which moves 8, and
    # `expected` gives the result.
    traffic: int = 0
    expected: Callable[[], Any] | None = None


def measure(work: Callable[[], Any], repeats: int) -> tuple[list[float], Any]:
    result = work()
    times: list[float] = []
    while len(times) < 3 or (len(times) < repeats and sum(times) < 1000 * SECONDS_FOR_A_PEER):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return times, result


def spread(times: list[float]) -> str:
    return f"{min(times):.4g} / {statistics.median(times):.4g} / {max(times):.4g}"


def cpu_cases(volume: Array, threads: int) -> Iterator[Case]:
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    print(f"SimpleITK {sitk.Version.VersionString()}, {threads} threads each")
    image = sitk.GetImageFromArray(volume)
    gaussians = {
        "recursive": lambda: sitk.SmoothingRecursiveGaussian(image, 2.0),
        "discrete": lambda: sitk.DiscreteGaussian(image, 4.0),
    }

    def edges(smooth: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: sitk.BinaryThreshold(sitk.GradientMagnitude(smooth()), 5, 3e38)

    # Both of ITK's Gaussians only approximate the sampled one, and differ from each other as much.
    yield Case("Gaussian, sigma 2", "gaussian sigma=2px", gaussians, 12, 3e-2)
    gradient = {"SimpleITK": lambda: sitk.GradientMagnitude(image)}
    yield Case("gradient magnitude", "gradient_magnitude", gradient, 20)
    yield Case("median 3x3x3", "median", {"SimpleITK": lambda: sitk.Median(image)}, 40, 0)
    diffusion = {"SimpleITK": lambda: sitk.GradientAnisotropicDiffusion(image, 0.0625, 3, 1, 5)}
    yield Case("diffusion, 5 iterations", "anisotropic_diffusion", diffusion, 15, 1e-4)
    pipelines = {name: edges(smooth) for name, smooth in gaussians.items()}
    yield Case("three-filter pipeline", PIPELINE, pipelines, 15, 1e-2, "host_to_host_ms")


def gpu_cases(volume: Array, _threads: int) -> Iterator[Case]:
    import cupy as cp
    from cupyx.scipy import ndimage

    print(f"CuPy {cp.__version__}")
    image = cp.asarray(volume)
    spare = cp.empty_like(image)

    def finished(work: Callable[[], Any]) -> Callable[[], Any]:
        def run() -> Any:
            result = work()
            cp.cuda.Device().synchronize()
            return result

        return run

    def smooth(source: Any) -> Any:
        return ndimage.gaussian_filter(source, 2.0, mode="nearest")

    is_edge = cp.ElementwiseKernel(
        "float32 x, float32 y, float32 z", "uint8 edge", "edge = sqrtf(x * x + y * y + z * z) >= 5"
    )
    central = cp.asarray([-0.5, 0, 0.5], dtype=cp.float32)

    def edges() -> Any:
        smoothed = smooth(cp.asarray(volume))
        slopes = [ndimage.correlate1d(smoothed, central, axis, mode="nearest") for axis in range(3)]
        return is_edge(*slopes).get()

    copy = {"copy": finished(lambda: cp.copyto(spare, image))}
    point_filters: list[tuple[str, str, int, Callable[[], Any]]] = [
        ("add, two images", "read {input} ! add with=@input", 12, lambda: volume + volume),
        ("add, a number", "add value=3", 8, lambda: volume + 3),
        ("cast to i16", "cast i16", 6, lambda: np.rint(volume).astype(np.int16)),
        ("cast to u8", "cast u8", 5, lambda: np.rint(volume).clip(0, 255).astype(np.uint8)),
        ("threshold", "threshold lower=50", 5, lambda: (volume >= 50).astype(np.uint8)),
    ]
    for name, steps, traffic, expected in point_filters:
        yield Case(name, steps, copy, 0.85, 0, traffic=traffic, expected=expected)
    gaussian = {"CuPy": finished(lambda: smooth(image))}
    yield Case("Gaussian, sigma 2", "gaussian sigma=2px", gaussian, 3)
    median = {"CuPy": finished(lambda: ndimage.median_filter(image, 3, mode="nearest"))}
    yield Case("median 3x3x3", "median", median, 3, 0)
    yield Case("pipeline, host to host", PIPELINE, {"CuPy": edges}, 4, 1e-5, "host_to_host_ms")


def as_array(result: Any) -> Array:
    if hasattr(result, "GetSpacing"):
        import SimpleITK as sitk

        result = sitk.GetArrayFromImage(result)
    return np.asarray(result.get() if hasattr(result, "get") else result)


def run_case(voxpipe: Voxpipe, case: Case, source: Path, options: list[str], repeats: int) -> bool:
    timed = {name: measure(work, repeats) for name, work in case.peers.items()}
    peer = min(timed, key=lambda name: statistics.median(timed[name][0]))
    theirs, expected = timed[peer]
    expected = as_array(case.expected() if case.expected else expected)
    steps = [word.format(input=source) for word in case.steps.split()]
    outcome = voxpipe.run(["read", str(source), "name=input", "!", *steps], options)
    ours = outcome.report[case.clock]
    is_mask = expected.dtype == np.uint8 and outcome.image.shape == expected.shape
    error = (
        float(np.mean(outcome.image != expected))
        if is_mask
        else relative_error(outcome.image, expected)
    )
    ratio = statistics.median(theirs) / statistics.median(ours) * ((case.traffic or 8) / 8)
    agrees = error <= case.tolerance
    print(
        f"| {case.name} | {spread(ours)} | {peer} | {spread(theirs)} | {ratio:.3g} "
        f"| {case.target:g}{'' if ratio >= case.target else ', MISSED'} "
        f"| {error:.2g}{'' if agrees else ', DISAGREES'} |",
        flush=True,
    )
    return agrees


def run_filters(voxpipe: Voxpipe, asked: argparse.Namespace) -> bool:
    size = asked.size or (256 if asked.where == "cpu" else 512)
    make = VOLUME.format(size=size)
    volume = voxpipe.run(make.split()).image
    source = voxpipe.save("input", volume)
    print(voxpipe.call("devices"), end="")
    cases = list((cpu_cases if asked.where == "cpu" else gpu_cases)(volume, asked.threads))
    spread = "min / median / max"
    print(f"\n| {size}^3 f32 | {spread} | Peer | {spread} | Ratio | Target | Error |")
    print("|---" * 7 + "|")
    options = f"--devices {asked.where} --threads {asked.threads} --repeat {asked.repeat}".split()
    chosen = [case for case in cases if asked.only in case.name]
    agreements = [run_case(voxpipe, case, source, options, asked.repeat) for case in chosen]
    return all(agreements)


def run_command(voxpipe: Voxpipe, asked: argparse.Namespace) -> bool:
    source, result = str(voxpipe.folder / "in.png"), str(voxpipe.folder / "out.png")
    for kind, peak in (("u8", 200), ("u16", 2000)):
        make = f"phantom size=512,512 ! multiply value={peak} ! noise sigma={peak / 20} type={kind}"
        voxpipe.call("run", *make.split(), "!", "write", source)
        blur = ["run", "read", source, "!", "gaussian", "2px", f"type={kind}", "!", "write", result]
        times, _ = measure(lambda blur=blur: voxpipe.call(*blur), asked.repeat)  # type: ignore[misc]
        print(f"Blurring a noisy 512^2 {kind} PNG, whole process: {spread(times)} ms; target 50")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("where", choices=["cpu", "gpu", "command"])
    built = Path(__file__).resolve().parents[2] / "build/bin/voxpipe"
    parser.add_argument("--voxpipe", type=Path, default=built, help="the command to time")
    parser.add_argument("--size", type=int, help="the volume's side")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeat", type=int, default=15, help="a slow peer gets fewer, at least 3")
    parser.add_argument("--only", default="", help="only the cases with this in their name")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = run_command if asked.where == "command" else run_filters
        return 0 if run(Voxpipe(asked.voxpipe, Path(folder)), asked) else 1


if __name__ == "__main__":
    sys.exit(main())
