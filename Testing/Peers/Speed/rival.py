"""What a peer's module is made of, and the measures of agreement.

Each such module has RIVALS, by the names of cases.py, and PEER.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from command import Array

from Speed.cases import TYPES
from Speed.scene import Scene

# These get arrays of NumPy or of CuPy, ours first, and give 0 for equal ones.
Judge = Callable[[Any, Any], float]


def largest(ours: Any, theirs: Any) -> float:
    """The largest difference, as a share of the peak."""
    ours, theirs = (each.astype("f4", copy=False) for each in (ours, theirs))
    return float(abs(ours - theirs).max()) / float(abs(theirs).max())


def each_number(ours: Any, theirs: Any) -> float:
    return float(abs(ours / theirs - 1).max())


def differing(ours: Any, theirs: Any) -> float:
    """As a share of the pixels that are not 0."""
    return int((ours != theirs).sum()) / int((theirs != 0).sum())


def spread(ours: Any, theirs: Any) -> float:
    """For random numbers: the standard deviations of the steps from one row to the next."""
    steps = [each[1:].astype("f4") - each[:-1].astype("f4") for each in (ours, theirs)]
    return abs(float(steps[0].std()) / float(steps[1].std()) - 1)


def among(ours: Any, theirs: Any) -> float:
    """For maxima, where a peer marks all of a tie: the share of its marks that we leave out."""
    ours, theirs = ours != 0, theirs != 0
    return float("inf") if (ours & ~theirs).any() else differing(ours, theirs)


def inside(margin: int, judge: Judge = largest) -> Judge:
    """For a peer with another rule at the edges."""

    def within(ours: Any, theirs: Any) -> float:
        box = tuple(slice(margin, -margin) if n > 3 else slice(None) for n in ours.shape)
        return judge(ours[box], theirs[box])

    return within


class Rival:
    """A peer's ways to one case's result, of which the fastest counts."""

    def __init__(
        self,
        *ways: Callable[[Any], Any],  # each gets the Inputs
        within: float = 1e-5,
        judge: Judge = largest,
        types: tuple[str, ...] = TYPES,  # those that the peer takes
    ) -> None:
        self.ways, self.within, self.judge, self.types = ways, within, judge, types


@dataclass
class Peer:
    versions: str
    hold: Callable[[Array, int], Any]  # an image of so many dimensions, in the peer's form
    array: Callable[[Any], Any]  # the peer's result, or one of ours, as a judge takes it
    set_threads: Callable[[int], Any] = lambda _: None
    wait: Callable[[], Any] = lambda: None
    tidy: Callable[[], Any] = lambda: None  # between cases
    spare_memory: Callable[[], str | None] = lambda: None  # voxpipe's share of the device's


class Inputs:
    """A scene's settings, and its images in a peer's form, as attributes."""

    def __init__(self, scene: Scene, peer: Peer) -> None:
        self.__dict__.update(scene.settings)
        self.scene, self.peer = scene, peer
        self.kept: dict[str, Any] = {}
        self.uncounted_seconds = 0.0

    def once(self, key: str, make: Callable[[], Any]) -> Any:
        """What a program would prepare beforehand, and so is not timed."""
        if key not in self.kept:
            before, start = self.uncounted_seconds, time.perf_counter()
            self.kept[key] = make()
            self.uncounted_seconds = before + time.perf_counter() - start
        return self.kept[key]

    def __getattr__(self, name: str) -> Any:
        scene = self.scene
        held = self.once(name, lambda: self.peer.hold(scene.array(name), len(scene.shape)))
        setattr(self, name, held)
        return held
