"""Times voxpipe beside its peers, on the same data and threads, and checks that they agree.

    benchmark.py cpu        SimpleITK, 256^3
    benchmark.py planar     OpenCV, 4096^2, on the CPU
    benchmark.py gpu        CuPy, 512^3
    benchmark.py devices    the GPU beside our own CPU code, 256^3, transfers included
    benchmark.py command    the whole process, on a 512^2 PNG

The cases are in Families/. Times are in milliseconds, with the data in memory and after a first run
that is not counted, unless that took a peer several seconds. The ratio is of the medians. The exit
status is 1 if any results disagree.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from command import Array, Voxpipe
from peer import Case, as_array, disagreement, families, read_steps

VOLUME = "phantom size={size} ! multiply value=200 ! noise sigma=10"
SECONDS_FOR_A_PEER = 3


def measure(
    work: Callable[[], Any], repeats: int, compiles: bool = False
) -> tuple[list[float], Any]:
    times: list[float] = []
    result = None
    while len(times) <= repeats and (
        len(times) <= compiles or sum(times[compiles:]) < 1000 * SECONDS_FOR_A_PEER
    ):
        del result
        start = time.perf_counter()
        result = work()
        times.append(1000 * (time.perf_counter() - start))
    return times[1:] or times, result


def spread(times: list[float]) -> str:
    return f"{min(times):.4g} / {statistics.median(times):.4g} / {max(times):.4g}"


def run_case(
    voxpipe: Voxpipe, case: Case, volume: Path, asked: argparse.Namespace
) -> tuple[float, bool]:
    timed = {
        name: measure(work, asked.repeat, asked.where == "gpu") for name, work in case.peers.items()
    }
    peer = min(timed, key=lambda name: statistics.median(timed[name][0]))
    theirs, expected = timed[peer]
    source = volume if case.source is None else voxpipe.save("source", case.source)
    steps = [*read_steps(voxpipe, case.inputs), "read", str(source), "name=input", "!"]
    device = asked.devices or ("gpu" if asked.where == "gpu" else "cpu")
    options = f"--devices {device} --threads {asked.threads} --repeat {asked.repeat}".split()
    outcome = voxpipe.run([*steps, *case.steps.split()], options)
    ours = outcome.report[case.clock]
    error = disagreement(
        case.ours(outcome), as_array(case.expected() if case.expected else expected)
    )
    ratio = statistics.median(theirs) / statistics.median(ours) * ((case.traffic or 8) / 8)
    agrees = error <= case.tolerance
    print(
        f"| {case.name} | {spread(ours)} | {peer} | {spread(theirs)} | {ratio:.3g} "
        f"| {case.target:g}{'' if ratio >= case.target else ', MISSED'} "
        f"| {error:.2g}{'' if agrees else ', DISAGREES'} |",
        flush=True,
    )
    return ratio, agrees


def start_peer(where: str, threads: int) -> str:
    if where == "gpu":
        import cupy as cp

        return f"CuPy {cp.__version__}"
    if where == "planar":
        import cv2

        cv2.setNumThreads(threads)
        return f"OpenCV {cv2.__version__}, {threads} threads each"
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    return f"SimpleITK {sitk.Version.VersionString()}, {threads} threads each"


def run_filters(voxpipe: Voxpipe, asked: argparse.Namespace) -> bool:
    side = asked.size or {"cpu": 256, "planar": 4096, "gpu": 512}[asked.where]
    size = ",".join([str(side)] * (2 if asked.where == "planar" else 3))
    volume = voxpipe.run(VOLUME.format(size=size).split()).image
    source = voxpipe.save("input", volume)
    print(voxpipe.call("devices") + start_peer(asked.where, asked.threads))
    spread = "min / median / max"
    print(f"\n| {size} | {spread} | Peer | {spread} | Ratio | Target | Error |")
    print("|---" * 7 + "|")
    ratios, all_agree = [], True
    for family in families(asked.family):
        for case in getattr(family, asked.where, lambda _: ())(volume):
            if not any(part in case.name for part in asked.only.split("|")):
                continue
            ratio, agrees = run_case(voxpipe, case, source, asked)
            all_agree &= agrees
            if not case.traffic:
                ratios.append(ratio)
    if ratios:
        print(f"\nGeometric mean of {len(ratios)} ratios: {statistics.geometric_mean(ratios):.3g}")
    return all_agree


def device_cases(volume: Array, only: str) -> Iterator[Case]:
    for steps in [
        *(f"anisotropic_diffusion iterations={count}" for count in (2, 4, 8, 16) if not only),
        *(f"median radius={radius}" for radius in (1, 2, 3, 4) if not only),
    ]:
        yield Case(f"`{steps}`", steps, {}, 1)
    for family in families(only):
        yield from getattr(family, "devices", lambda _: ())(volume)


def run_devices(voxpipe: Voxpipe, asked: argparse.Namespace) -> bool:
    volume = voxpipe.run(VOLUME.format(size=asked.size or 256).split()).image
    print(f"| Work | CPU, {asked.threads} threads | GPU | Ratio | Bits |\n" + "|---" * 5 + "|")
    all_agree = True
    for case in device_cases(volume, asked.family):
        source = voxpipe.save("input", volume if case.source is None else case.source)
        read = [*read_steps(voxpipe, case.inputs), "read", str(source), "name=input", "!"]
        options = f"--threads {asked.threads} --repeat {asked.repeat} --devices".split()
        cpu, gpu = (
            voxpipe.run([*read, *case.steps.split()], [*options, device])
            for device in ("cpu", asked.devices or "gpu")
        )
        slow, quick = (statistics.median(run.report["host_to_host_ms"]) for run in (cpu, gpu))
        same = cpu.image.tobytes() == gpu.image.tobytes()
        all_agree &= same
        bits = "the same" if same else "DIFFER"
        print(
            f"| {case.name} | {slow:.3g} | {quick:.3g} | {slow / quick:.3g} | {bits} |", flush=True
        )
    return all_agree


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
    parser.add_argument("where", choices=["cpu", "planar", "gpu", "devices", "command"])
    built = Path(__file__).resolve().parents[2] / "build/bin/voxpipe"
    parser.add_argument("--voxpipe", type=Path, default=built, help="the command to time")
    parser.add_argument("--size", type=int, help="the volume's side")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeat", type=int, default=15, help="a slow peer gets fewer")
    parser.add_argument("--only", default="", help="only the cases with this in their name; a|b")
    parser.add_argument("--family", default="", help="only these modules of Families/; a,b")
    parser.add_argument("--devices", help="for voxpipe, in place of cpu or gpu")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = {"command": run_command, "devices": run_devices}.get(asked.where, run_filters)
        return 0 if run(Voxpipe(asked.voxpipe, Path(folder)), asked) else 1


if __name__ == "__main__":
    sys.exit(main())
