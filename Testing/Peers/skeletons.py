"""Times the skeletons on a GPU beside hand-written OpenCL kernels and CuPy, on 2^27 floats.

Times are medians, in milliseconds. The exit status is 1 if the sums of two results differ.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

POWER = 27


class Timing(NamedTuple):
    wall: float
    kernels: float
    total: float


def time_voxpipe(program: Path) -> dict[str, Timing]:
    output = subprocess.run(
        [program, "gpu", str(POWER)], check=True, text=True, stdout=subprocess.PIPE
    ).stdout
    return {name: Timing(*map(float, rest)) for name, *rest in map(str.split, output.splitlines())}


def time_cupy() -> dict[str, Timing]:
    cupy = import_module("cupy")

    def measure(work: Callable[[], Any]) -> Timing:
        times = []
        for _ in range(15):
            start = time.perf_counter()
            result = work()
            cupy.cuda.Device().synchronize()
            times.append(1000 * (time.perf_counter() - start))
        return Timing(statistics.median(times), float("nan"), float(result.sum(dtype="f8")))

    a = (cupy.arange(2**POWER) % 7 / 8).astype("f4")
    b, side = a.copy(), 2 ** (POWER // 2 - 1)
    matrix = a[: side * side].reshape(side, side)
    return {
        "cupy.sum": measure(lambda: a.sum().get()),
        "cupy.cumsum": measure(a.cumsum),
        "cupy.dot": measure(lambda: a.dot(b).get()),
        "cupy.copy": measure(a.copy),
        "cuBLAS": measure(lambda: matrix @ matrix),
    }


PAIRS = [
    *((name, f"{name}_by_hand") for name in ("map", "zip", "reduce", "stencil")),
    ("reduce", "cupy.sum"),
    ("scan", "cupy.cumsum"),
    ("prefix_sum", "cupy.cumsum"),
    ("dot", "cupy.dot"),
    ("zip_reduce", "allpairs"),
    ("zip_reduce", "cuBLAS"),
    ("box", "cupy.copy"),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[2] / "build/bin/skeleton_speed"
    parser.add_argument("--program", type=Path, default=built, help="the built skeleton_speed.c")
    timings = time_voxpipe(parser.parse_args().program) | time_cupy()
    print("| Work | Update | Kernels | Against | Update | Kernels | Ratio |\n" + "|---" * 7 + "|")
    agree = True
    for name, other in PAIRS:
        own, peer = timings[name], timings[other]
        same = abs(own.total / (27 if name == "box" else 1) / peer.total - 1) < 1e-3
        agree &= same
        print(
            f"| {name} | {own.wall:.3g} | {own.kernels:.3g} | {other} | {peer.wall:.3g} | "
            f"{peer.kernels:.3g} | {own.wall / peer.wall:.2f} |{'' if same else ' DIFFERS'}"
        )
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
