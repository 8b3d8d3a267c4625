"""Runs the voxpipe command on NumPy arrays, for the conformance test and the benchmark."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import tifffile

Array = npt.NDArray[Any]
PIECE = 1 << 18  # samples that are compared at once


@dataclass
class Outcome:
    image: Array
    measurements: list[dict[str, Any]]
    report: dict[str, Any]


@dataclass
class Voxpipe:
    """The command, and a folder for the files that pass to and from it."""

    program: Path
    folder: Path

    def call(self, *words: str) -> str:
        done = subprocess.run([self.program, *words], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"voxpipe {' '.join(words)}: {done.stderr}")
        return done.stdout

    def save(self, name: str, image: Array) -> Path:
        """Writes an array of y,x or z,y,x, or of z,y,x and three components."""
        path = self.folder / f"{name}.tif"
        colours = "rgb" if image.ndim == 4 else "minisblack"
        tifffile.imwrite(path, image, photometric=colours, metadata=None)
        return path

    def run(self, steps: Sequence[str], options: Sequence[str] = ()) -> Outcome:
        """Runs the steps and fetches the last one's image."""
        result, report = self.folder / "result.tif", self.folder / "report.json"
        printed = self.call(
            "run", "--report", str(report), *options, *steps, "!", "write", str(result)
        )
        return Outcome(
            np.asarray(tifffile.imread(result)),
            [json.loads(line) for line in printed.splitlines()],
            json.loads(report.read_text()),
        )


def timed_process(command: Sequence[str | Path]) -> tuple[float, float]:
    """Its milliseconds, and its peak resident MiB, which is never below the caller's own."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed")
    return 1000 * (time.perf_counter() - start), usage.ru_maxrss / 1024


def relative_error(ours: Array, theirs: Array, peak: float = 0) -> float:
    """The largest difference, as a share of the peer's peak or of `peak` if that is larger."""
    if ours.shape != theirs.shape:
        return float("inf")

    def extremes(start: int) -> tuple[float, float]:
        a, b = (image.reshape(-1)[start : start + PIECE].astype(float) for image in (ours, theirs))
        return float(np.abs(a - b).max()), float(np.abs(b).max())

    ours, theirs = np.ascontiguousarray(ours), np.ascontiguousarray(theirs)
    with ThreadPoolExecutor() as pool:
        gap, scale = np.max(list(pool.map(extremes, range(0, ours.size, PIECE))), 0)
    return float(gap) / max(peak, float(scale), 1e-300)
