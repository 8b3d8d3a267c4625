"""Times backprojection and filtered backprojection, and checks what they give.

    tomography.py cpu [--size N] [--repeats N] [--only speed|shapes|iradon|rtk]
    tomography.py gpu [--size N] [--repeats N] [--devices LIST]
    tomography.py files [--size N] [--geometry parallel|cone] [--devices LIST] [--memory SIZE]

A volume of N^3 voxels has N parallel views, or 720 for each 512 from a source that is 2N voxels
from the axis. An update is one view added to one voxel. Times are medians, and voxpipe's are
`compute_ms`; they include one pass of `statistics` over the volume.

`cpu` runs on one core. Its peers, scikit-image and RTK (`pip install itk-rtk`), get the same exact
projections of the phantom. `files` times the command from a folder of 16-bit TIFF files, which are
in the page cache, to one file.
"""

import argparse
import ctypes
import importlib.util
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
BUILD = Path(__file__).resolve().parents[2] / "build"
GEOMETRIES = ("parallel", "cone")


@dataclass
class Scan:
    """Of `size` voxels of 1 mm across, and `slices` high."""

    geometry: str
    size: int
    slices: int
    extra: str = ""

    @property
    def views(self) -> int:
        return self.size * 720 // 512 if self.geometry == "cone" else self.size

    @property
    def settings(self) -> str:
        cone = f"geometry=cone sod={2 * self.size} sdd={4 * self.size} pixel=2"
        return f"{cone if self.geometry == 'cone' else 'pixel=1'} {self.extra}"

    @property
    def source(self) -> str:
        detector = f"views={self.views} detector={self.size},{self.slices}"
        return f"phantom_projections {detector} {self.settings}"

    def __str__(self) -> str:
        return f"{self.geometry} {self.size}x{self.size}x{self.slices}, {self.views} views"


class Library:
    """One context, so that devices start and programs are built only once."""

    def __init__(self, path: Path, **options: str) -> None:
        self.library = ctypes.CDLL(str(path))
        self.context = self.call("context_new")
        for name, value in options.items():
            self.do("context_set", self.context, name.encode(), value.encode())

    def call(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        function = getattr(self.library, f"vp_{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    def do(self, name: str, *arguments: Any) -> None:
        if getattr(self.library, f"vp_{name}")(*arguments) != 0:
            raise RuntimeError(ctypes.string_at(self.call("last_error")).decode())

    @contextmanager
    def pipeline(self, steps: str) -> Iterator[ctypes.c_void_p]:
        pipeline = self.call("pipeline_new", self.context)
        try:
            self.call("parse", pipeline, steps.encode())
            yield pipeline
        finally:
            self.call("pipeline_free", pipeline)

    def find(self, pipeline: ctypes.c_void_p, name: str) -> ctypes.c_void_p:
        return self.call("find", pipeline, name.encode())

    def number(self, pipeline: ctypes.c_void_p, name: str, result: str) -> float:
        self.library.vp_result_number.restype = ctypes.c_double
        return float(self.library.vp_result_number(self.find(pipeline, name), result.encode()))

    def milliseconds(self, pipeline: ctypes.c_void_p, repeats: int) -> float:
        whole, compute, times = ctypes.c_double(), ctypes.c_double(), []
        for _ in range(repeats):
            self.do("pipeline_time", pipeline, ctypes.byref(whole), ctypes.byref(compute))
            times.append(compute.value)
        return statistics.median(times)

    def array(self, steps: str, shape: tuple[int, ...]) -> Array:
        """The f32 result of the last step, as z,y,x."""
        with self.pipeline(f"{steps} name=last") as pipeline:
            self.do("update", self.find(pipeline, "last"))
            image = self.call("output", self.find(pipeline, "last"))
            pixels = self.call("image_map", image, None, 1, None)
            data = ctypes.string_at(pixels, 4 * int(np.prod(shape)))
            self.call("image_unmap", image)
        return np.frombuffer(data, np.float32).reshape(shape).copy()


def time_steps(ours: Library, scan: Scan, step: str, variants: list[str], repeats: int) -> None:
    """Each variant is a precision and an interpolation. All must agree on the volume's spread."""
    # Sums of projections that are not filtered would overflow half.
    steps = f"{scan.source} ! multiply 0.01 ! {step} {scan.settings} name=step"
    steps += " ! statistics name=sums"
    spreads = []
    with ours.pipeline(steps) as pipeline:
        for variant in variants:
            for name, value in zip(("precision", "interpolation"), variant.split(), strict=True):
                ours.do("set", ours.find(pipeline, "step"), name.encode(), value.encode())
            ms = ours.milliseconds(pipeline, repeats)
            rate = scan.size**2 * scan.slices * scan.views / ms / 1e6
            label = f"{step} {variant} {scan.extra}"
            print(f"{scan!s:<34}{label:<36}{ms:9.2f} ms{rate:8.1f}e9 updates/s", flush=True)
            spreads.append(ours.number(pipeline, "sums", "std"))
    if not (spreads[0] > 0 and np.allclose(spreads, spreads[0], rtol=1e-3, atol=0)):
        raise RuntimeError(f"the volumes differ: their standard deviations are {spreads}")


def race(ours: Library, scan: Scan, peer: str, work: Callable[[Array], Array], runs: int) -> None:
    """The two take turns. Errors are within the circle that every view sees."""
    shape = (scan.slices, scan.size, scan.size)
    stack = ours.array(scan.source, (scan.views, scan.slices, scan.size))
    steps = f"{scan.source} ! fbp {scan.settings}"
    own_times, peer_times = [], []
    with ours.pipeline(f"{steps} ! statistics") as pipeline:
        for _ in range(runs):
            own_times.append(ours.milliseconds(pipeline, 1))
            start = time.perf_counter()
            theirs = work(stack)
            peer_times.append(1000 * (time.perf_counter() - start))
    volume = ours.array(steps, shape)
    truth = ours.array(f"phantom size={scan.size},{scan.size},{scan.slices}", shape)
    z, y, x = (np.linspace(-1, 1, n) if n > 1 else np.zeros(1) for n in shape)
    inside = (np.hypot(y[:, None], x) < 0.95) & (np.abs(z) < 0.7)[:, None, None]

    def rms(a: Array, b: Array) -> float:
        return float(np.sqrt(np.mean((a - b)[inside] ** 2)))

    own, other = statistics.median(own_times), statistics.median(peer_times)
    print(f"{scan}: fbp {own:.1f} ms, {peer} {other:.0f} ms, {other / own:.1f} times")
    print(
        f"  RMS between them {rms(volume, theirs):.1e}; from the phantom {rms(volume, truth):.4f}"
        f" and {rms(theirs, truth):.4f}",
        flush=True,
    )
    if not rms(volume, theirs) < 2e-3:
        raise RuntimeError(f"fbp and {peer} disagree")


def race_iradon(ours: Library, size: int, runs: int) -> None:
    from skimage.transform import iradon

    # It puts the axis on a pixel, so the size is odd. Its y runs upwards.
    scan = Scan("parallel", size | 1, 1)
    angles = np.arange(scan.views) * 180 / scan.views

    def work(stack: Array) -> Array:
        return np.asarray(iradon(stack[:, 0].T, angles, filter_name="ramp"))[None, ::-1]

    race(ours, scan, "iradon", work, runs)


def race_rtk(ours: Library, size: int, runs: int) -> None:
    if not importlib.util.find_spec("itk"):
        print("RTK is not installed")
        return
    import itk
    from itk import RTK

    itk.MultiThreaderBase.SetGlobalDefaultNumberOfThreads(1)
    scan, image = Scan("cone", size, size), itk.Image[itk.F, 3]
    orbit = RTK.ThreeDCircularProjectionGeometry.New()
    for view in range(scan.views):
        orbit.AddProjection(2 * size, 4 * size, 360 * view / scan.views)
    make_blank, make_fdk = (
        RTK.ConstantImageSource[image].New,
        RTK.FDKConeBeamReconstructionFilter[image].New,
    )

    # Its x, y and z are our x, z and -y.
    def work(stack: Array) -> Array:
        projections = itk.image_view_from_array(stack)
        projections.SetSpacing([2, 2, 1])
        projections.SetOrigin([1 - size, 1 - size, 0])
        blank, fdk = make_blank(Origin=[(1 - size) / 2] * 3, Size=[size] * 3), make_fdk()
        fdk.SetInput(0, blank.GetOutput())
        fdk.SetInput(1, projections)
        fdk.SetGeometry(orbit)
        fdk.Update()
        return np.asarray(itk.array_from_image(fdk.GetOutput()))[::-1].transpose(1, 0, 2)

    itk.array_from_image(itk.image_view_from_array(np.zeros((2, 2, 2), np.float32)))  # loads them
    race(ours, scan, "RTK's FDK", work, runs)


def time_cpu(options: argparse.Namespace) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    ours = Library(options.build / "lib/libvoxpipe.so", devices="cpu", threads="1")
    size, repeats = options.size or 256, options.repeats
    for geometry in GEOMETRIES if options.only in (None, "speed") else ():
        scan = Scan(geometry, size, size)
        time_steps(ours, scan, "backproject", ["float exact", "half exact"], repeats)
    for geometry in GEOMETRIES if options.only in (None, "shapes") else ():
        for scan in (Scan(geometry, size, size, "tilt=1"), Scan(geometry, 4 * size, 1)):
            time_steps(ours, scan, "backproject", ["float exact"], repeats)
    if options.only in (None, "iradon"):
        race_iradon(ours, 2 * size, repeats)
    if options.only in (None, "rtk"):
        race_rtk(ours, size // 2, repeats)


def time_gpu(options: argparse.Namespace) -> None:
    ours = Library(options.build / "lib/libvoxpipe.so", devices=options.devices)
    variants = [f"{a} {b}" for b in ("hardware", "exact") for a in ("float", "half")]
    size = options.size or 512
    for step, chosen in (("backproject", variants), ("fbp", variants[:1])):
        for geometry in GEOMETRIES:
            time_steps(ours, Scan(geometry, size, size), step, chosen, options.repeats)


def time_files(options: argparse.Namespace) -> None:
    size = options.size or 1024
    scan = Scan(options.geometry, size, size)
    with tempfile.TemporaryDirectory() as folder:

        def run(steps: str) -> tuple[float, int]:
            """The wall time in seconds, and the peak of resident memory in MiB."""
            words = ["run", "--devices", options.devices, *steps.split()]
            start = time.perf_counter()
            child = subprocess.Popen([options.build / "bin/voxpipe", *words], cwd=folder)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            if child.returncode != 0:
                raise RuntimeError(f"voxpipe {' '.join(words)} has failed")
            return time.perf_counter() - start, usage.ru_maxrss >> 10

        Path(folder, "views").mkdir()
        frame = f"constant size={size},{size},1 type=u16"
        run(
            f"{scan.source} ! expr 100+5e4*exp(-a*{4 / size}) type=u16 ! write views/%04d.tif"
            f" ! {frame} value=50100 ! write flat.tif ! {frame} value=100 ! write dark.tif"
        )
        seconds, peak = run(
            f"--report report.json {f'--memory {options.memory}' if options.memory else ''}"
            " read dark.tif name=d ! read flat.tif name=f ! read views"
            " ! flat_field flat=@f dark=@d ! minus_log ! remove_stripes"
            f" ! fbp {scan.settings} interpolation=hardware ! write volume.nrrd"
        )
        report = json.loads(Path(folder, "report.json").read_text())
        print(
            f"{scan}: {seconds:.2f} s from file to file, {peak} MiB resident at most; images took"
            f" {report['peak_host_bytes'] >> 20} MiB on the host"
            f" and {report['peak_device_bytes'] >> 20} on a device"
        )
        print(" ", ", ".join(f"{step['filter']} {step['ms']:.0f} ms" for step in report["filters"]))
        path = Path(folder, "volume.nrrd")
        volume = np.memmap(path, np.float32, "r", path.stat().st_size - 4 * size**3, (size,) * 3)
        # The phantom is 0.2 here. remove_stripes leaves a smooth object nearly as it is.
        middle, half = size // 2, max(1, size // 64)
        x, y = middle + size // 6, middle - size // 4
        found = float(volume[middle, y - half : y + half, x - half : x + half].mean()) * size / 4
        print(f"  a region of 0.2 has {found:.4f}")
        if not abs(found - 0.2) < 0.02:
            raise RuntimeError("the volume is wrong")


def main() -> None:
    modes = {"cpu": time_cpu, "gpu": time_gpu, "files": time_files}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--size", type=int, help="by default 256, 512 and 1024 for the three modes")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=("speed", "shapes", "iradon", "rtk"))
    parser.add_argument("--geometry", choices=GEOMETRIES, default="cone")
    parser.add_argument("--devices", default="gpu")
    parser.add_argument("--memory")
    parser.add_argument("--build", type=Path, default=BUILD)
    options = parser.parse_args()
    options.build = options.build.resolve()
    modes[options.mode](options)


if __name__ == "__main__":
    main()
