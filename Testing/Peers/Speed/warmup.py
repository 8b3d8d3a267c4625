"""Fills voxpipe's and the peer's caches of compiled kernels, in many processes, before any timing.

One process would spend far longer on compiling than on the trials.
"""

import importlib
import multiprocessing
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

from library import Library

from Speed.cases import CASES
from Speed.results import Row
from Speed.rival import Inputs
from Speed.scene import Scene
from Speed.trial import Theirs, measure


class Warmup:
    """Its processes are forks, so it must run before this one has used a device."""

    def __init__(self, program: Path, module: str, devices: str, dimensions: int) -> None:
        self.program, self.module, self.devices = program, module, devices
        self.dimensions = dimensions

    def work(self, trials: list[Row], taken: Any, folder: Path) -> None:
        module, library = importlib.import_module(self.module), Library(self.program)
        library.set("threads", "2")
        smallest = min(row.side for row in trials)

        @cache
        def inputs(kind: str, side: int) -> Inputs:
            return Inputs(Scene(library, folder, (side,) * self.dimensions, kind), module.PEER)

        while True:
            with taken.get_lock():
                place, taken.value = taken.value, taken.value + 1
            if place >= len(trials):
                return
            row = trials[place]
            rival = module.RIVALS.get(row.case)
            if row.type not in (rival.types if rival else CASES[row.case].types[-1:]):
                continue
            theirs = Theirs(rival, compiles=True) if rival and row.side == smallest else None
            try:
                measure(row, inputs(row.type, row.side), self.devices, theirs)
            except Exception as error:
                print(f"warming up {row.case}, {row.type}, {row.side}: {error!r}", flush=True)

    def run(self, trials: list[Row], processes: int, seconds: float) -> None:
        """Whatever is not done in time, or fails, is left to the trials themselves."""
        start, forks = time.monotonic(), multiprocessing.get_context("fork")
        taken = forks.Value("i", 0)
        with tempfile.TemporaryDirectory() as top:
            workers = [
                forks.Process(
                    target=self.work, args=(trials, taken, Path(tempfile.mkdtemp(dir=top)))
                )
                for _ in range(processes)
            ]
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join(min(max(start + seconds - time.monotonic(), 0), 3600))
                worker.kill()
            for worker in workers:
                worker.join()
        begun = min(taken.get_obj().value, len(trials))
        print(f"{begun} of {len(trials)} warm-ups in {time.monotonic() - start:.0f} s", flush=True)


def warmups(names: list[str], kinds: list[str], sides: list[int]) -> list[Row]:
    """The slowest come first. Neighbouring cases share kernels, so types come between them."""
    larger = [(name, side) for side in sides[:0:-1] for name in names if CASES[name].sized]
    return [Row(name, "f32", side) for name, side in larger] + [
        Row(name, kind, sides[0])
        for name in reversed(names)
        for kind in kinds
        if kind in CASES[name].types
    ]
