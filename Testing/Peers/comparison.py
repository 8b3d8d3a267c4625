"""Times every filter beside a peer, at three sizes and in three types, once their results agree.

    benchmark.py cpu       beside SimpleITK
    benchmark.py planar    beside OpenCV, in 2D
    benchmark.py gpu       beside CuPy

The cases are in Speed/. Each line has voxpipe's milliseconds and the ratio, from the smallest size
up. The exit status is 1 if a case failed or disagreed, and 3 if --seconds ran out.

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
from dataclasses import replace
from pathlib import Path

from library import Library
from Speed.cases import CASES, TYPES, filter_of
from Speed.results import CONTESTS, Results, Row
from Speed.rival import Inputs, Rival
from Speed.scene import Scene
from Speed.trial import Theirs, measure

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
    name: str, rival: Rival, sizes: list[Inputs], results: Results, asked: argparse.Namespace
) -> None:
    contest = CONTESTS[asked.where]
    theirs = Theirs(rival, compiles=asked.where == "gpu")
    rows: list[Row] = []
    for inputs in sizes:
        kind, side = inputs.scene.kind, inputs.scene.shape[0]
        row = results.rows.get((name, kind, side), Row(name, kind, side, 0, 0, 0, "", 0, ""))
        growth = (side / rows[-1].side) ** contest.dimensions if rows else 0
        in_time = not rows or 0 < rows[-1].peer_ms * growth < contest.longest_ms
        if not row.ms:
            devices = asked.devices or contest.devices
            row = measure(row, inputs, devices, theirs if in_time or row.peer_ms else None)
            results.add(row)
        rows.append(row)
    cells = (
        f"{row.ms:10.3f} " + (f"{row.ratio:7.2f}x" if row.peer_ms else " " * 8) for row in rows
    )
    print(f"{name:22} {rows[0].type:3}", *cells, flush=True)


def run(library: Library, folder: Path, results: Results, asked: argparse.Namespace) -> int:
    contest, end, status = CONTESTS[asked.where], time.monotonic() + asked.seconds, 0
    module = importlib.import_module(f"Speed.{contest.module}")
    module.PEER.set_threads(asked.threads)
    library.set("threads", str(asked.threads))
    facts = facts_of(library, asked.devices or contest.devices, module.PEER.versions, asked.threads)
    if results.rows and results.facts["hardware"] != facts["hardware"]:
        raise SystemExit(f"{asked.data} is from {results.facts['hardware']}; give another file")
    results.facts |= facts
    sides = [int(side) for side in asked.sizes.split(",")] if asked.sizes else contest.sides
    only = set(asked.only.split(",")) if asked.only else set(CASES)
    chosen = [name for name in CASES if name in module.RIVALS and {name, filter_of(name)} & only]
    if not chosen:
        raise SystemExit(f"{contest.peer} has no case of {asked.only}")
    print(*facts.values(), f"sides of {', '.join(map(str, sides))}", sep="; ")
    for kind in asked.types.split(","):
        scenes = [Scene(library, folder, (side,) * contest.dimensions, kind) for side in sides]
        sizes = [Inputs(scene, module.PEER) for scene in scenes]
        for name in chosen:
            rival, keys = module.RIVALS[name], [(name, kind, side) for side in sides]
            old = [results.rows[key] for key in keys if key in results.rows]
            if kind not in CASES[name].types or kind not in rival.types:
                continue
            if len(old) == len(keys) and not asked.again:
                continue
            if time.monotonic() > end:
                return status or UNFINISHED
            for row in old if asked.again else ():
                results.add(replace(row, ms=0))
            try:
                run_case(name, rival, sizes, results, asked)
            except Exception as error:
                print(f"{name:22} {kind:3} FAILED: {error!r}", flush=True)
                status = FAILED
                for key in keys:
                    results.rows.pop(key, None)
            if asked.data:
                results.write(asked.data)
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
    parser.add_argument("--data", type=Path, help="the file of results to add to")
    parser.add_argument("--seconds", type=float, default=1e9, help="start no case after this long")
    parser.add_argument(
        "--again",
        action="store_true",
        help="time voxpipe afresh in the rows of --data, and a peer only if the result has changed",
    )
    asked = parser.parse_args()
    results = Results.read(asked.data) if asked.data and asked.data.exists() else Results()
    with tempfile.TemporaryDirectory() as folder:
        return run(Library(asked.voxpipe), Path(folder), results, asked)


if __name__ == "__main__":
    sys.exit(main())
