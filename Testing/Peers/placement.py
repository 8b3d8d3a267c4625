"""Times the device `auto` beside `cpu` and `gpu`, over pipelines, sizes and thread counts.

    placement.py process    whole processes, from file to file
    placement.py updates    repeated updates in one process, from host memory to host memory

A case is WORK:SIZE:THREADS, such as median:256,256,256:2; without any, the whole grid runs. All
share the program cache and what `auto` has learnt there, so set VOXPIPE_CACHE to an empty folder
to see it start from nothing. The exit status is 1 if `auto` settles over 20% behind the better of
the others.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from command import Voxpipe
from Families.objects import NUCLEI
from library import READ, Library, Pipeline

HEAD = "phantom {size} ! multiply 200 ! noise 10"
# For each work: what makes its input, and its steps.
WORKS = {
    "point": (HEAD, "multiply 2"),
    "edges": (HEAD, "gaussian sigma=2px ! gradient_magnitude ! threshold lower=5"),
    "median": (HEAD, "median 2"),
    "diffusion": (HEAD, "anisotropic_diffusion 10"),
    "nuclei": (
        "constant {size} spacing=0.5,0.5,1um ! noise 1 ! gaussian 2.5um ! normalize "
        "! expr 'a > 1 ? 600 : 200' ! noise 30 type=u16",
        NUCLEI,
    ),
    "register": (HEAD, "copy name=f ! @in ! flip x ! register fixed=@f model=affine"),
    "fbp": ("phantom_projections {side} size={size}", "fbp"),
}
SIZES = ["64,64", "512,512", "4096,4096", *(f"{n},{n},{n}" for n in (64, 128, 256, 512, 1024))]
DEVICES = ("cpu", "gpu", "auto")
ALLOWED = 1.2


@dataclass
class Case:
    work: str
    size: str
    threads: str

    def source(self) -> str:
        return WORKS[self.work][0].format(size=self.size, side=self.size.split(",")[0])

    def steps(self) -> str:
        return WORKS[self.work][1]


@dataclass
class Timing:
    first: float
    settled: float
    device: str


def time_processes(voxpipe: Voxpipe, case: Case, asked: argparse.Namespace) -> Iterator[Timing]:
    source, result, text = (voxpipe.folder / name for name in ("in.nrrd", "out.nrrd", "steps"))
    text.write_text(f"{case.source()} ! write {source}")
    voxpipe.call("run", "--devices", "cpu", "-f", str(text))
    text.write_text(f"read {source} name=in ! {case.steps()} ! write {result}")
    for device in DEVICES:
        times = []
        for _ in range(asked.repeat):
            result.unlink(missing_ok=True)
            options = ["--devices", device, "--threads", case.threads, "--report", "-"]
            start = time.perf_counter()
            printed = voxpipe.call("run", *options, "-f", str(text))
            times.append(time.perf_counter() - start)
        used = json.loads(printed.splitlines()[-1])["filters"][-2]["devices"]
        yield Timing(times[0], min(times[1:] or times), ",".join(used))


def time_updates(library: Library, case: Case, asked: argparse.Namespace) -> Iterator[Timing]:
    """The input changes before each update. The GPU is started already, as it would be in time."""
    call = library.call
    library.set("devices", "cpu")
    library.set("threads", None)
    with Pipeline(library, case.source()) as maker:
        image = maker.result()
    library.set("threads", case.threads)
    for device in ("gpu", "auto", "cpu"):
        library.set("devices", device)
        times: list[float] = []
        with Pipeline(library, f"@in ! {case.steps()}", {"in": image}) as pipeline:
            while len(times) < asked.repeat or sum(times[1:]) < asked.seconds:
                call("image_modified", image)
                start = time.perf_counter()
                pipeline.update()
                result = call("output", pipeline.last)
                call("image_map", result, None, READ, None)
                times.append(time.perf_counter() - start)
                call("image_unmap", result)
            used = call("filter_devices", pipeline.last).decode()
        yield Timing(times[0], statistics.median(times[len(times) // 2 :]), used)
    call("image_release", image)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["process", "updates"])
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--voxpipe", type=Path, default=Path("build/bin/voxpipe"))
    parser.add_argument("--repeat", type=int, default=3, help="the least number of runs")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each series of updates")
    asked = parser.parse_intermixed_args()
    cases = [Case(*text.split(":")) for text in asked.cases] or [
        Case(work, size, threads) for work in WORKS for size in SIZES for threads in ("2", "16")
    ]
    library = Library(asked.voxpipe)
    print("| Work | Size | Threads | `cpu`, ms | `gpu` | `auto` at first | `auto` | On | Ratio |")
    print("|---" * 9 + "|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            if asked.mode == "process":
                cpu, gpu, auto = time_processes(Voxpipe(asked.voxpipe, Path(folder)), case, asked)
            else:
                gpu, auto, cpu = time_updates(library, case, asked)
            ratio = auto.settled / min(cpu.settled, gpu.settled)
            worst = max(worst, ratio)
            times = (cpu.settled, gpu.settled, auto.first, auto.settled)
            cells = [case.work, case.size, case.threads, *(f"{1000 * t:.4g}" for t in times)]
            print(f"| {' | '.join(cells)} | {auto.device} | {ratio:.2f} |", flush=True)
    print(f"\nThe worst ratio is {worst:.2f}.")
    return int(worst > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
