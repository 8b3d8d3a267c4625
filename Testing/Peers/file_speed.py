"""Times reading and writing files beside `cat`, SimpleITK and tifffile, and checks the pixels.

    file_speed.py [--volume FILE] [--repeats N]

All but `cat` are called within this process, on files in the page cache, and read into fresh
memory: voxpipe gets a new context each time. The contenders take turns. Times are in milliseconds,
as min / median / max, and ratios are of the medians. The last column is the least processor time,
over all threads, which other load on the machine disturbs less.
"""

import argparse
import ctypes
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
import tifffile
from command import Array, Voxpipe

BUILD = Path(__file__).resolve().parents[2] / "build"
LEAST_VOLUME_BYTES = 60e6


class Library:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))

    def call(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        function = getattr(self.library, f"vp_{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    def update(self, step: ctypes.c_void_p) -> None:
        if self.library.vp_update(step) != 0:
            raise RuntimeError(ctypes.string_at(self.call("last_error")).decode())

    @contextmanager
    def reading(self, path: Path, threads: int = 0) -> Iterator[ctypes.c_void_p]:
        context = self.call("context_new")
        if threads:
            self.call("context_set", context, b"threads", b"%d" % threads)
        pipeline = self.call("pipeline_new", context)
        try:
            step = self.call("read", pipeline, bytes(path))
            self.update(step)
            yield step
        finally:
            self.call("pipeline_free", pipeline)
            self.call("context_free", context)

    def read(self, path: Path, threads: int = 0) -> None:
        with self.reading(path, threads):
            pass

    def check(self, path: Path, due: Array) -> None:
        with self.reading(path) as step:
            image = self.call("output", step)
            found = ctypes.string_at(self.call("image_map", image, None, 1, None), due.nbytes)
            self.call("image_unmap", image)
        if found != due.tobytes():
            raise RuntimeError(f"{path.name} is read wrongly")


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def race(name: str, contenders: dict[str, Callable[[], Any]], repeats: int) -> None:
    times: dict[str, list[float]] = {who: [] for who in contenders}
    costs: dict[str, list[float]] = {who: [] for who in contenders}
    for _ in range(repeats + 1):
        for who, work in contenders.items():
            spent, start = processor_seconds(), time.perf_counter()
            work()
            times[who].append(1000 * (time.perf_counter() - start))
            costs[who].append(1000 * (processor_seconds() - spent))
    print(name)
    ours = statistics.median(times["voxpipe"][1:])
    for who, (_, *taken) in times.items():
        middle = statistics.median(taken)
        spread = f"{min(taken):.0f} / {middle:.0f} / {max(taken):.0f}"
        print(f"  {who:<20} {spread:<22} {middle / ours:<6.2f} {min(costs[who]):.0f}", flush=True)


def cat(path: Path) -> None:
    subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)


def time_plain(ours: Library, folder: Path, volume: Array, repeats: int) -> None:
    for extension in (".nii", ".nrrd", ".mha", ".tif"):
        path = folder / f"plain{extension}"
        peers: dict[str, Callable[[], Any]] = {"SimpleITK": partial(sitk.ReadImage, path)}
        if extension == ".tif":
            tifffile.imwrite(path, volume, imagej=True, metadata={"axes": "ZYX"})
            peers["tifffile"] = partial(tifffile.imread, path)
        else:
            sitk.WriteImage(sitk.GetImageFromArray(volume), path)
        os.sync()
        ours.check(path, volume)
        name = f"Read {extension}, {volume.nbytes >> 20} MiB"
        race(
            name, {"voxpipe": partial(ours.read, path), "cat": partial(cat, path), **peers}, repeats
        )
        path.unlink()


def time_compressed(ours: Library, folder: Path, volume: Array, repeats: int) -> None:
    image, size = sitk.GetImageFromArray(volume), f"{volume.nbytes >> 20} MiB"
    theirs, own, stack = folder / "theirs.nii.gz", folder / "own.nii.gz", folder / "stack.tif"
    sitk.WriteImage(image, theirs)
    ours.check(theirs, volume)
    readers = {"voxpipe": partial(ours.read, theirs), "SimpleITK": partial(sitk.ReadImage, theirs)}
    race(f"Read SimpleITK's .nii.gz, {size}", dict(readers), repeats)

    with ours.reading(theirs) as source:
        writers: dict[str, Callable[[], Any]] = {
            "voxpipe": lambda: ours.update(ours.call("write", source, bytes(own))),
            "SimpleITK": partial(sitk.WriteImage, image, theirs),
        }
        race(f"Write .nii.gz, {size}", writers, min(repeats, 3))
    print(f"  our file is {own.stat().st_size / theirs.stat().st_size:.3f} times the size")
    if not np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage(own)), volume):
        raise RuntimeError(f"{own.name} is written wrongly")

    tifffile.imwrite(stack, volume, photometric="minisblack", compression="zlib")
    ours.check(stack, volume)
    contenders: dict[str, Callable[[], Any]] = {
        "voxpipe": partial(ours.read, stack),
        "voxpipe, one thread": partial(ours.read, stack, 1),
        "SimpleITK": partial(sitk.ReadImage, stack),
        "tifffile": partial(tifffile.imread, stack, maxworkers=len(os.sched_getaffinity(0))),
    }
    race(f"Read deflated .tif, {size}", contenders, repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--volume", help="a scan to compress, in the place of a noisy phantom")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--build", type=Path, default=BUILD)
    options = parser.parse_args()
    ours = Library(options.build / "lib/libvoxpipe.so")
    print(f"SimpleITK {sitk.Version.VersionString()}, tifffile {tifffile.__version__}")
    print(f"{len(os.sched_getaffinity(0))} processors, load {os.getloadavg()[0]:.2f}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.volume:
            volume = sitk.GetArrayFromImage(sitk.ReadImage(options.volume))
            volume = np.tile(volume, (int(LEAST_VOLUME_BYTES // volume.nbytes) + 1, 1, 1))
        else:
            phantom = "phantom size=512,512,128 ! multiply value=1000 ! noise sigma=10 type=i16"
            volume = Voxpipe(options.build / "bin/voxpipe", folder).run(phantom.split()).image
            time_plain(ours, folder, np.tile(volume.view("u2"), (8, 1, 1)), options.repeats)
        time_compressed(ours, folder, volume, options.repeats)


if __name__ == "__main__":
    main()
