"""How long each filter takes to stop: cancels it at several moments, and keeps the worst wait.

    cancel.py build/bin/voxpipe [--device gpu] [--size 512] [--last 4] [--only TEXT]

It fails if any wait is over a second, or a filter has no case. A trial in which an OpenCL program
was built is repeated, because no driver lets a build be interrupted, nor its own start.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from library import Library, Pipeline

LIMIT_SECONDS = 1
FIRST_MOMENT, SECOND_MOMENT = 0.05, 0.5  # the later ones double

# N is the side of the volume, M its middle, and P the side of a picture with half as many pixels.
INPUTS = {
    "noisy": "phantom size=N,N,N ! multiply 100 ! noise sigma=10",
    "short": "@noisy ! cast type=i16",
    "picture": "phantom size=P,P ! multiply 100 ! noise sigma=10",
    "specks": "@noisy ! gaussian sigma=1px ! threshold lower=1",
    "labels": "@noisy ! threshold lower=12 ! label",
    "peaks": "@noisy ! threshold lower=130",
    "speed": "@noisy ! expr 1+abs(a)/20",
    "ball": "@noisy ! expr 'hypot(hypot(x-M,y-M),z-M)<M/2' type=u8",
    "start": "@noisy ! expr hypot(hypot(x-M,y-M),z-M)-M/2",
    "moved": "@noisy ! crop index=3,2,1",
    "field": "@noisy ! gradient",
    "psf": "phantom size=31,31,31 ! add 1",
    "views": "@noisy ! expr 0.5+a/1000",
    "flat": "constant size=N,N,8 value=1",
    "spectrum": "@noisy ! fft",
    "activity": "phantom size=64,64,64 spacing=4 ! clamp lower=0",
}
CONE = "geometry=cone sod=4000 sdd=6000"
FILES = {
    "events.lm": "@activity ! simulate_events events.lm decays=10000000",
    "in.nii.gz": "@short ! write in.nii.gz",
    "in.tif": "@short ! write in.tif compression=deflate",
    "in.png": "@picture ! write in.png type=u16",
}
KERNEL = """VP_PIXEL_KERNEL(box, at) {
    vp_real sum = 0;
    for (int z = -8; z <= 8; z++)
        for (int y = -8; y <= 8; y++)
            for (int x = -8; x <= 8; x++) sum += vp_neighbour(at, x, y, z);
    return sum;
}"""

# The volume `noisy` is the input unless a case names another. The settings are costly ones.
CASES = f"""
read in.nii.gz; read in.tif; read in.png
write out.nii.gz; write out.tif compression=deflate; write out.nrrd; @picture ! write o.png type=u16
phantom size=N,N,N; constant size=N,N,N; noise sigma=1; statistics; compare with=@speed
histogram bins=1000000 percentiles=1,50,99; inner_product with=@speed; preview out.png
@picture ! preview out.png max_size=8192; cast type=f64; copy; add 1; subtract 1; multiply 2
divide 3; minimum 1; maximum 1; expr {"+".join(["pow(sin(a),1.5)"] * 100)}; clamp lower=0
rescale percentiles=1,99; normalize; threshold lower=1; otsu; mask with=@ball
@spectrum ! channel 1; compose with=@speed
gaussian sigma=5px; gaussian sigma=100px; gaussian sigma=50px order=2
@picture ! gaussian sigma=999px
discrete_gaussian sigma=20px; recursive_gaussian sigma=50px; mean radius=100; blur width=101
sharpen width=101; median radius=2; median radius=15; @picture ! median radius=200
@short ! rank radius=30 percentile=20; dilate radius=50; erode radius=200 shape=box
@specks ! opening radius=50; closing radius=10; @picture ! tophat radius=500; unsharp sigma=20px
gradient; gradient_magnitude; laplacian; sobel; gaussian_laplace sigma=20px
dog sigma=10px sigma2=20px; canny sigma=1px lower=0.1 upper=5; bilateral sigma=8px range_sigma=20
@picture ! bilateral sigma=50px range_sigma=20; anisotropic_diffusion iterations=10000
anisotropic_diffusion iterations=10000 method=curvature; curvature_flow iterations=10000
convolve kernel=@psf method=direct; convolve kernel=@psf; convolve kernel=@speed
richardson_lucy kernel=@psf iterations=1000; fft; @moved ! fft; @picture ! fft; @spectrum ! ifft
crop index=1,1,1; pad after=50,50,50 border=wrap; flip axes=x; permute order=zyx; reorient to=SAR
bin factor=3; collapse op=median; resample spacing=0.8 interpolation=cubic; prefix_sum axis=z
poisson weight=1000; @specks ! label connectivity=full; @specks ! fill_holes
region_grow seeds=M,M,M lower=-5; @specks ! distance signed=true; @ball ! distance
@speed ! fast_marching seeds=M,M,M; maxima radius=20; maxima height=10
watershed markers=@peaks; @specks ! watershed markers=@peaks; @labels ! relabel
@labels ! measure intensity=@noisy path=out.csv
demons fixed=@speed iterations=1000; @field ! jacobian
@start ! level_set feature=@noisy method=threshold lower=-50 upper=90 iterations=100000
@moved ! register fixed=@noisy model=affine iterations=1000 samples=1000000
@views ! flat_field flat=@flat; remove_outliers radius=3 difference=5; @views ! minus_log
@views ! paganin energy=20 distance=100 pixel=0.001; remove_stripes width=101
phantom_projections views=3000 detector=N,N {CONE}; @views ! find_center; ramp_filter
backproject; backproject {CONE}; fbp; fbp {CONE}; forward_project views=1000
forward_project views=1000 {CONE}; cgls iterations=100; sirt iterations=100 {CONE}
@activity ! simulate_events out.lm decays=1000000000
osem events=events.lm size=256,256,256 spacing=1 iterations=100; kernel box.cl radius=8
"""
SOURCES = ("read", "phantom", "constant", "osem", "@")


class Survey:
    def __init__(self, options: argparse.Namespace) -> None:
        self.library = Library(options.program)
        self.library.set("threads", options.threads)
        self.options = options
        self.images: dict[str, int] = {}
        self.clock: Callable[[], float] = time.process_time if options.busy else time.perf_counter

    def pipeline(self, text: str, device: str) -> Pipeline:
        """Makes the images and files that the text names first."""
        size = self.options.size
        for letter, value in (("N", size), ("M", size // 2), ("P", int((size**3 / 2) ** 0.5))):
            text = re.sub(rf"\b{letter}\b", str(value), text)
        for name in re.findall(r"@(\w+)", text):
            if name not in self.images:
                with self.pipeline(INPUTS[name], "cpu") as making:
                    self.images[name] = making.result()
        for name, steps in FILES.items():
            if re.search(rf"(read |events=){name}", text) and not Path(name).exists():
                with self.pipeline(steps, "cpu") as making:
                    making.update()
        self.library.set("devices", device)
        return Pipeline(self.library, text, self.images)

    def trial(self, text: str, moment: float) -> float | None:
        """The wait after a cancel at that moment, or None if the update had ended by then."""
        asked: list[float] = []
        ended = threading.Event()
        with self.pipeline(text, self.options.device) as pipeline:
            built = self.library.call("context_counter", None, "compilations")
            start = self.clock()

            def cancel() -> None:
                while not ended.wait(0.01):
                    if self.clock() - start >= moment:
                        asked.append(self.clock())
                        pipeline.cancel()
                        return

            canceller = threading.Thread(target=cancel)
            canceller.start()
            try:
                pipeline.update()
                end = self.clock()
            finally:
                ended.set()
                canceller.join()
        if asked and self.library.call("context_counter", None, "compilations") > built:
            return self.trial(text, moment)
        return max(0, end - asked[0]) if asked else None

    def worst(self, text: str) -> tuple[float, float]:
        """The longest wait, and its moment."""
        worst, moment = (0.0, 0.0), FIRST_MOMENT
        while moment <= self.options.last and worst[0] <= LIMIT_SECONDS:
            wait = self.trial(text, moment)
            if wait is None:
                break
            worst = max(worst, (wait, moment))
            moment = max(SECOND_MOMENT, 2 * moment)
        return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads")
    parser.add_argument("--size", type=int, default=512)
    parser.add_argument("--last", type=float, default=4, help="the latest moment, in seconds")
    parser.add_argument("--only", default="", help="a pattern that the cases must contain")
    parser.add_argument("--shard", default="0/1", help="such as 3/8")
    parser.add_argument("--busy", action="store_true", help="count CPU time; use with --threads 1")
    options = parser.parse_args()
    survey = Survey(options)
    cases = [case.strip() for case in re.split(r"[;\n]", CASES.strip())]
    listed = json.loads(subprocess.check_output([options.program, "filters", "--json"]))
    covered = {case.split("! ")[-1].split()[0] for case in cases}
    faults = [f"{each['name']} has no case" for each in listed if each["name"] not in covered]
    if options.device != "cpu":
        with survey.pipeline("constant size=1", options.device) as start:
            start.update()
    shard, shards = map(int, options.shard.split("/"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("box.cl").write_text(KERNEL)
        for case in [case for case in cases if re.search(options.only, case)][shard::shards]:
            if case.startswith("kernel") and options.device == "cpu":
                continue
            try:
                wait, moment = survey.worst(
                    case if case.startswith(SOURCES) else f"@noisy ! {case}"
                )
            except RuntimeError as error:
                faults.append(f"{case[:70]}: {error}")
                print(faults[-1], flush=True)
                continue
            print(f"{wait:6.2f} s at {moment:5.2f} s  {case[:70]}", flush=True)
            if wait > LIMIT_SECONDS:
                faults.append(f"{case[:70]} took {wait:.1f} s to stop")
    for fault in faults:
        print(f"FAILED: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
