"""Checks one case against a peer at one size and type, and times both."""

import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from command import Array
from library import OK, TYPES, Pipeline

from Speed.cases import CASES, PIPELINE
from Speed.results import Row
from Speed.rival import Inputs, Rival
from Speed.scene import Scene, images_in

MOST_RUNS, ENOUGH_MS, ONCE_MS = 20, 40, 200
# A peer with integer results may truncate after each axis, where we round once.
TRUNCATION = 3.5


class DisagreementError(Exception):
    pass


def fastest(run: Callable[[], float]) -> float:
    times = [run()]
    while len(times) < MOST_RUNS and sum(times) < (ENOUGH_MS if len(times) > 1 else ONCE_MS):
        times.append(run())
    return min(times)


class Ours:
    """voxpipe's side. Its inputs and its result stay on the device, but for the PIPELINE."""

    def __init__(self, name: str, scene: Scene, pipeline: Pipeline) -> None:
        self.case, self.scene, self.pipeline = CASES[name], scene, pipeline
        self.call, self.names = scene.library.call, images_in(self.case.steps)
        self.target = np.ones(scene.shape, "u1") if name == PIPELINE else None

    def outdate(self) -> None:
        """Changes a setting and changes it back."""
        step = partial(self.call, "pipeline_filter", self.pipeline.handle)
        first = step(len(self.names))
        if self.names:
            self.call("set", first, "input", None)
            self.call("set_input", first, "input", step(0))
        else:
            self.call("set", first, "type", "f64")
            self.call("set", first, "type", self.scene.kind)

    def run(self) -> float:
        library, last = self.scene.library, self.pipeline.last
        self.outdate()
        if self.target is None:
            update = partial(library.handle.vp_update, last)
        else:
            self.call("image_modified", self.scene.image("a"))
            into = library.wrap(self.target, self.target.ndim)
            update = partial(library.handle.vp_output_into, last, into)
        before = self.call("filter_counter", last, "executions")
        start = time.perf_counter()
        status = update()
        ms = 1000 * (time.perf_counter() - start)
        if self.target is not None:
            self.call("image_release", into)
        library.require(status == OK)
        if self.call("filter_counter", last, "executions") == before:
            raise RuntimeError("the update had nothing to do")
        return ms

    def result(self) -> Array:
        """It lasts until the next run."""
        self.run()
        if self.case.numbers or self.case.column:
            numbers = [self.pipeline.number(name) for name in self.case.numbers]
            return np.array(numbers or self.pipeline.column(self.case.column))
        if self.target is not None:
            return self.target
        return self.scene.library.view(self.call("output", self.pipeline.last))

    def give(self, kind: str) -> None:
        if kind:
            self.call("set", self.pipeline.last, "type", kind)

    def traffic(self, result: Array) -> float:
        read = sum(self.scene.array(name).nbytes for name in self.names)
        return float((read + result.nbytes) / np.prod(self.scene.shape))


class Theirs:
    """A peer's side, from the smallest size up. It drops the ways that prove much slower."""

    def __init__(self, rival: Rival, compiles: bool) -> None:
        self.rival, self.ways, self.compiles = rival, list(rival.ways), compiles
        self.result: Any = None

    def run(self, way: Callable[[Any], Any], inputs: Inputs) -> float:
        self.result, before = None, inputs.uncounted_seconds
        start = time.perf_counter()
        self.result = way(inputs)
        inputs.peer.wait()
        return 1000 * (time.perf_counter() - start - (inputs.uncounted_seconds - before))

    def check(self, ours: Ours, inputs: Inputs, row: Row) -> None:
        """Also has voxpipe give the input's integer type, if the peer does."""
        theirs = inputs.peer.array(self.result).squeeze()
        keeps_type = row.type != "f32" and theirs.dtype == TYPES[row.type]
        row.result_type = row.type if keeps_type and ours.pipeline.result_type() == "f32" else ""
        ours.give(row.result_type)
        result = ours.result()
        row.traffic, row.checksum = ours.traffic(result), "" if self.compiles else checksum(result)
        row.error = self.rival.judge(inputs.peer.array(result).squeeze(), theirs)
        slack = TRUNCATION / float(theirs.max()) if row.result_type and self.rival.within else 0
        if not row.error <= self.rival.within + slack:
            raise DisagreementError(f"the results differ by {row.error:.3g}")

    def time(self, inputs: Inputs, blank: Row, pipeline: Callable[[], Pipeline]) -> Row:
        """The row of the fastest way. Each is checked before it counts."""
        rows = {way: replace(blank) for way in self.ways}
        for way, row in rows.items():
            row.peer_ms = self.run(way, inputs)
            with pipeline() as steps:
                self.check(Ours(row.case, inputs.scene, steps), inputs, row)
            if self.compiles or row.peer_ms < ONCE_MS:
                row.peer_ms = min(row.peer_ms, fastest(partial(self.run, way, inputs)))
        best = min(rows.values(), key=lambda row: row.peer_ms)
        self.ways = [way for way, row in rows.items() if row.peer_ms < 4 * best.peer_ms]
        self.result = None
        inputs.peer.tidy()
        return best


def checksum(result: Array) -> str:
    return f"{zlib.crc32(result.data):08x}"


def measure(row: Row, inputs: Inputs, devices: str, theirs: Theirs | None) -> Row:
    """A peer's time that `row` has already is kept, if voxpipe's result is still the same."""
    pipeline = partial(inputs.scene.pipeline, CASES[row.case].steps, devices)
    if theirs and not row.checksum:
        row, theirs = theirs.time(inputs, row, pipeline), None
    with pipeline() as steps:
        ours = Ours(row.case, inputs.scene, steps)
        ours.give(row.result_type)
        if not theirs:
            ours.run()
        elif checksum(ours.result()) != row.checksum:
            return measure(replace(row, checksum=""), inputs, devices, theirs)
        return replace(row, ms=fastest(ours.run))
