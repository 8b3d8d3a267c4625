"""Times every filter beside a peer, at three sizes and in three types, once their results agree.

    benchmark.py cpu       beside SimpleITK
    benchmark.py planar    beside OpenCV, in 2D
    benchmark.py gpu       beside CuPy

The cases are in Speed/. Each line has voxpipe's milliseconds and the ratio, from the smallest size
up. The exit status is 1 if a case failed or disagreed, and 3 if --seconds ran out. On a GPU most of
the time goes on compiling, unless --compilers shares that among the cores.

With --data, the rows are merged into a file, and those that it has already are skipped, so a run
can be made in parts. performance_page.py makes the manual's page from Speed/Results/.
"""

import argparse
import importlib
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from library import Library
from Speed.cases import CASES, TYPES, filter_of
from Speed.results import CONTESTS, Results, Row
from Speed.rival import Inputs, Rival
from Speed.scene import Scene
from Speed.trial import Theirs, measure
from Speed.warmup import Warmup, warmups

FAILED, UNFINISHED = 1, 3


def facts_of(library: Library, devices: str, versions: str, threads: int) -> dict[str, str]:
    cpu = library.call("context_device", None, 0).contents
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = f"{threads} threads of {model[1] if model else 'a CPU'} ({cpu.driver.decode()})"
    if devices != "cpu":
        device = library.call("context_device", None, 1).contents
        hardware = f"{device.name.decode()} ({device.driver.decode()}), with {hardware}"
    ours = library.call("version").decode()
    return {"hardware": hardware, "versions": f"voxpipe {ours}, {versions}"}


def run_case(
    name: str, rival: Rival | None, sizes: list[Inputs], results: Results, asked: argparse.Namespace
) -> bool:
    """False if a size failed, which then has no row."""
    contest, kind = CONTESTS[asked.where], sizes[0].scene.kind
    theirs = Theirs(rival, compiles=asked.where == "gpu") if rival else None
    cells, failures, last = [], [], None
    for inputs in sizes:
        key = name, kind, inputs.scene.shape[0]
        row = results.rows.pop(key, Row(*key))
        growth = (row.side / last.side) ** contest.dimensions if last else 0
        in_time = not last or 0 < last.peer_ms * growth < contest.longest_ms
        compares = row.peer_ms if row.ms else in_time
        try:
            if asked.again or not row.ms:
                row = measure(row, inputs, asked.devices, theirs if compares else None)
        except Exception as error:
            cells.append(f"{'FAILED':>10} {'':8}")
            failures.append(f"at {row.side}: {error!r}")
            continue
        results.add(last := row)
        cells.append(f"{row.ms:10.3f} " + (f"{row.ratio:7.2f}x" if row.peer_ms else " " * 8))
    print(f"{name:22} {kind:3}", *cells, *failures, flush=True)
    return not failures


def named(only: str) -> list[str]:
    names = set(only.split(",") if only else CASES)
    if unknown := names - set(CASES):
        raise SystemExit(f"there is no case of {', '.join(unknown)}")
    return [name for name in CASES if {name, filter_of(name)} & names]


def chosen(rivals: dict[str, Rival], kind: str, asked: argparse.Namespace) -> list[str]:
    """In 3D, a case that the peer lacks is timed alone, in its last type."""
    times_alone = CONTESTS[asked.where].dimensions == 3
    return [
        name
        for name in named(asked.only)
        if kind in CASES[name].types
        if (
            kind in rivals[name].types
            if name in rivals
            else times_alone and kind == CASES[name].types[-1]
        )
    ]


def run(library: Library, folder: Path, results: Results, asked: argparse.Namespace) -> int:
    contest, end, status = CONTESTS[asked.where], time.monotonic() + asked.seconds, 0
    sides = [int(side) for side in asked.sizes.split(",")] if asked.sizes else list(contest.sides)
    kinds, peer = asked.types.split(","), f"Speed.{contest.module}"
    if asked.compilers:
        warmup = Warmup(asked.voxpipe, peer, asked.devices, contest.dimensions)
        warmup.run(warmups(named(asked.only), kinds, sides), asked.compilers, asked.seconds / 3)
    module = importlib.import_module(peer)
    module.PEER.set_threads(asked.threads)
    library.set("threads", str(asked.threads))
    library.set("device_memory", module.PEER.spare_memory())
    facts = facts_of(library, asked.devices, module.PEER.versions, asked.threads)
    if results.rows and results.facts["hardware"] != facts["hardware"]:
        raise SystemExit(f"{asked.data} is from {results.facts['hardware']}; give another file")
    results.facts |= facts
    print(*facts.values(), f"sides of {', '.join(map(str, sides))}", sep="; ", flush=True)
    for kind in kinds:
        scenes = [Scene(library, folder, (side,) * contest.dimensions, kind) for side in sides]
        every_size = [Inputs(scene, module.PEER) for scene in scenes]
        for name in chosen(module.RIVALS, kind, asked):
            rival = module.RIVALS.get(name)
            sizes = every_size if rival else every_size[-1:]
            keys = [(name, kind, inputs.scene.shape[0]) for inputs in sizes]
            if all(key in results.rows for key in keys) and not asked.again:
                continue
            if time.monotonic() > end:
                return status or UNFINISHED
            if not run_case(name, rival, sizes, results, asked):
                status = FAILED
            if asked.data:
                results.write(asked.data)
            module.PEER.wait()  # raises if a failure has left its device unusable
        for scene in scenes:
            scene.close()
    return status


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("where", choices=list(CONTESTS))
    built = Path(__file__).resolve().parents[2] / "build/bin/voxpipe"
    parser.add_argument("--voxpipe", type=Path, default=built, help="the command, for its library")
    parser.add_argument("--only", default="", help="filters or cases, with commas")
    parser.add_argument("--sizes", help="sides, rising, with commas")
    parser.add_argument("--types", default=",".join(TYPES))
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--devices", help="for voxpipe, in place of cpu or gpu")
    parser.add_argument(
        "--compilers", type=int, default=0, help="processes that first fill the caches of kernels"
    )
    parser.add_argument("--data", type=Path, help="the file of results to add to")
    parser.add_argument("--seconds", type=float, default=1e9, help="start no case after this long")
    parser.add_argument(
        "--again",
        action="store_true",
        help="time voxpipe afresh in the rows of --data, and a peer only if the result has changed",
    )
    asked = parser.parse_args()
    asked.devices = asked.devices or CONTESTS[asked.where].devices
    results = Results.read(asked.data) if asked.data and asked.data.exists() else Results()
    with tempfile.TemporaryDirectory() as folder:
        return run(Library(asked.voxpipe), Path(folder), results, asked)


if __name__ == "__main__":
    sys.exit(main())
