"""Times single-threaded ranks under mpirun against one single-threaded process, from file to file.

    cluster.py build/bin/voxpipe                  2 ranks
    cluster.py build/bin/voxpipe --ranks 2,4,8,16

"Update" is the report's total_ms, which has reading, writing and all waits for other ranks. "Job"
is the whole command, with the start of MPI. Each is the best of the runs. The exit status is 1 if
the ranks' file differs from the single process's.
"""

import argparse
import filecmp
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LAUNCH = "mpirun --oversubscribe --allow-run-as-root --bind-to none --mca pml ob1"
ON_ONE_NODE = "--mca btl self,vader --mca oob_tcp_if_include lo"
VOLUME = "phantom size={side},{side},{slices} ! multiply 200 ! noise 10"
STACK = "phantom_projections views={side} size={side},{side},{slices}"
# Each has its input, and the steps between reading and writing.
CASES = {
    "median": (VOLUME, "median radius=2"),
    "diffusion": (VOLUME, "anisotropic_diffusion iterations=5"),
    "fbp": (STACK, "fbp"),
    "label": (VOLUME, "gaussian sigma=2px ! otsu ! label"),
    "statistics": (VOLUME, "gaussian sigma=2px ! statistics ! histogram"),
}


def best_of(runs: int, start: list[str], steps: str, output: Path) -> tuple[float, float]:
    """The milliseconds of the update and of the job."""
    options = ["run", "--devices", "cpu", "--threads", "1", "--report", "-"]
    command = [*start, *options, *steps.split(), "!", "write", str(output)]
    updates, jobs = [], []
    for _ in range(runs):
        output.unlink(missing_ok=True)
        began = time.perf_counter()
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        jobs.append(1e3 * (time.perf_counter() - began))
        updates.append(float(json.loads(printed.splitlines()[-1])["total_ms"]))
    return min(updates), min(jobs)


def measure(given: argparse.Namespace, case: str, folder: Path) -> bool:
    make, middle = CASES[case]
    source = folder / ("volume.tif" if make == VOLUME else "stack.tif")
    if not source.exists():
        words = make.format(side=given.side, slices=given.slices).split()
        subprocess.run(
            [given.program, "run", "--devices", "cpu", *words, "!", "write", source], check=True
        )
    steps = f"read {source} ! {middle}"
    alone, shared = folder / "alone.tif", folder / "shared.tif"
    base_update, base_job = best_of(given.runs, [given.program], steps, alone)
    print(f"| {case} | 1 | {base_update:.0f} | | {base_job:.0f} | |", flush=True)
    same = True
    for count in given.ranks.split(","):
        start = [*LAUNCH.split(), *ON_ONE_NODE.split(), "-n", count, given.program]
        update, job = best_of(given.runs, start, steps, shared)
        equal = filecmp.cmp(alone, shared, shallow=False)
        print(
            f"| {case} | {count} | {update:.0f} | {base_update / update:.2f} | {job:.0f} "
            f"| {base_job / job:.2f} |{'' if equal else ' THE FILES DIFFER'}",
            flush=True,
        )
        same &= equal
    return same


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program")
    parser.add_argument("--ranks", default="2")
    parser.add_argument("--cases", default=",".join(CASES))
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--slices", type=int, default=128)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    print(
        "| Case | Ranks | Update, ms | Speed-up | Job, ms | Speed-up |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        same = [measure(given, case, Path(folder)) for case in given.cases.split(",")]
    return 0 if all(same) else 1


if __name__ == "__main__":
    sys.exit(main())
