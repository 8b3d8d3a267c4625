"""Times forward_project and an iteration of cgls and sirt, and on the CPU scikit-image's radon and
iradon_sart beside them.

An update is one voxel in one view. An iteration has two for each, and SIRT's weights cost one more
iteration. Times are the steps' own in the command's report.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from command import Voxpipe


def seconds(voxpipe: Voxpipe, options: list[str], steps: str) -> dict[str, float]:
    """Each step's computing time, by its filter."""
    report = voxpipe.folder / "report.json"
    voxpipe.call("run", "--report", str(report), *options, *steps.split())
    return {step["filter"]: step["ms"] / 1e3 for step in json.loads(report.read_text())["filters"]}


def best_of(work: Callable[[], Any]) -> float:
    times = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def show(scan: str, step: str, took: float, updates: float) -> None:
    print(f"| {scan} | {step} | {took * 1e3:.1f} | {updates / took / 1e9:.3g} |", flush=True)


def time_peers(voxpipe: Voxpipe, size: int, views: int) -> None:
    from skimage.transform import iradon_sart, radon

    image = voxpipe.run(["phantom", f"{size},{size}"]).image.astype(np.float32)
    angles = np.arange(views) * 180 / views
    sinogram = radon(image, angles)
    updates = size * size * views
    show("slice", "scikit-image radon", best_of(lambda: radon(image, angles)), updates)
    took = best_of(lambda: iradon_sart(sinogram, angles))
    show("slice", "scikit-image iradon_sart, an iteration", took, 2 * updates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voxpipe", type=Path)
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--threads", default="1")
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--views", type=int, default=180)
    parser.add_argument("--iterations", type=int, default=2)
    parser.add_argument("--scans", default="parallel,cone,tilted,slice")
    parser.add_argument("--methods", default="cgls,sirt")
    parser.add_argument("--peers", action="store_true", help="time scikit-image on the slice")
    given = parser.parse_args()
    size, views, wide = given.size, given.views, 4 * given.size
    cone = f"geometry=cone sod={3 * size} sdd={6 * size}"
    scans = {
        "parallel": ([size] * 3, ""),
        "cone": ([size] * 3, cone),
        "tilted": ([size] * 3, f"{cone} tilt=1"),
        "slice": ([wide, wide, 1], ""),
    }
    options = ["--devices", given.devices, "--threads", given.threads]
    print("| Scan | Step | ms | 1e9 updates/s |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        voxpipe = Voxpipe(given.voxpipe, Path(folder))
        for name in given.scans.split(","):
            shape, scan = scans[name]
            grid, updates = "size=" + ",".join(map(str, shape)), float(np.prod(shape)) * views
            steps = f"phantom {grid} ! forward_project views={views} {scan} name=b"
            for method in given.methods.split(","):
                steps += f" ! @b ! {method} {given.iterations} {grid} {scan} ! statistics"
            took = seconds(voxpipe, options, steps)
            show(name, "forward_project", took["forward_project"], updates)
            for method in given.methods.split(","):
                rounds = given.iterations + (method == "sirt")
                show(name, f"{method}, an iteration", took[method] / rounds, 2 * updates)
        if given.peers:
            time_peers(voxpipe, wide, views)


if __name__ == "__main__":
    main()
