"""Times the workflow of Documentation/nuclei.md, on a generated stack.

    nuclei_speed.py steps      step by step, in memory
    nuclei_speed.py process    from file to file, beside a SimpleITK script: time and peak memory

The exit status is 1 if a device's table is not the CPU's, or if SimpleITK's count or total volume
is over 3% from ours. Its Gaussian and its Otsu's threshold differ a little.
"""

import argparse
import json
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from command import Voxpipe, timed_process
from Families.objects import NUCLEI, NUCLEI_SPACING, nuclei_stack

SPACING = ",".join(map(str, NUCLEI_SPACING))


def save_stack(voxpipe: Voxpipe, side: int) -> Path:
    return voxpipe.save("raw", nuclei_stack(side))


def workflow(stack: Path, table: Path, asked: argparse.Namespace) -> list[str]:
    steps = (NUCLEI.replace("tophat radius=8um !", "") if asked.no_tophat else NUCLEI).split()
    read = ["read", str(stack), f"spacing={SPACING}um", "name=raw"]
    return [*read, "!", *steps, "!", "measure", "intensity=@raw", f"path={table}"]


def volumes(table: Path) -> Any:
    return np.genfromtxt(table, delimiter=",", names=True)["volume"]


def by_steps(voxpipe: Voxpipe, stack: Path, asked: argparse.Namespace) -> bool:
    ours, theirs = voxpipe.folder / "ours.csv", voxpipe.folder / "cpu.csv"

    def report(table: Path, *options: str) -> Any:
        printed = voxpipe.call("run", "--report", "-", *options, *workflow(stack, table, asked))
        return json.loads(printed.splitlines()[-1])

    report(theirs, "--devices", "cpu")
    # A report has totals. The shorter run's hold what is paid only at first, such as fresh memory.
    few, many = (
        report(ours, "--devices", asked.devices, "--repeat", str(repeat))
        for repeat in (1, 1 + asked.repeat)
    )
    print(f"| {asked.size}^3 on {asked.devices}, {len(volumes(ours))} nuclei | ms |\n|---|---|")
    for first, step in zip(few["filters"][1:], many["filters"][1:], strict=True):
        print(f"| `{step['filter']}`, mean | {(step['ms'] - first['ms']) / asked.repeat:.3g} |")
    print(f"| All, with transfers, median | {statistics.median(many['host_to_host_ms']):.4g} |")
    same = ours.read_bytes() == theirs.read_bytes()
    device_mib = many["peak_device_bytes"] / 2**20
    print(f"\n{device_mib:.0f} MiB on the device; the table {'is' if same else 'IS NOT'} the CPU's")
    return same


def as_processes(voxpipe: Voxpipe, stack: Path, asked: argparse.Namespace) -> bool:
    tables = [voxpipe.folder / f"{name}.csv" for name in ("ours", "theirs")]
    ours: list[str | Path] = [
        voxpipe.program,
        "run",
        "--devices",
        asked.devices,
        *workflow(stack, tables[0], asked),
    ]
    script = Path(__file__).with_name("nuclei_itk.py")
    theirs: list[str | Path] = [
        sys.executable,
        script,
        stack,
        SPACING,
        "0" if asked.no_tophat else "8",
        tables[1],
    ]
    costs = [
        sorted(timed_process(ours) for _ in range(3))[1],
        timed_process(theirs),
    ]
    rows = np.array(
        [(*cost, len(v), v.sum()) for cost, v in zip(costs, map(volumes, tables), strict=True)]
    )
    print(f"| {asked.size}^3 | ms | Peak MiB | Nuclei | Their volume |\n" + "|---" * 5 + "|")
    for name, row in zip(("voxpipe", "SimpleITK"), rows, strict=True):
        print(f"| {name} | " + " | ".join(f"{value:.0f}" for value in row) + " |")
    ratios = rows[1] / rows[0]
    print("| Ratio | " + " | ".join(f"{ratio:.3g}" for ratio in ratios) + " |")
    return bool(np.abs(ratios[2:] - 1).max() <= 0.03)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["steps", "process"])
    built = Path(__file__).resolve().parents[2] / "build/bin/voxpipe"
    parser.add_argument("--voxpipe", type=Path, default=built, help="the command to time")
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--size", type=int, default=256, help="the stack's side")
    parser.add_argument("--repeat", type=int, default=9, help="for steps")
    parser.add_argument(
        "--no-tophat", action="store_true", help="leaves it out, as SimpleITK's takes minutes"
    )
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        voxpipe = Voxpipe(asked.voxpipe, Path(folder))
        # Made in another process, or its memory would count towards the timed ones' peaks.
        with ProcessPoolExecutor(1) as pool:
            stack = pool.submit(save_stack, voxpipe, asked.size).result()
        run = by_steps if asked.mode == "steps" else as_processes
        return 0 if run(voxpipe, stack, asked) else 1


if __name__ == "__main__":
    sys.exit(main())
