"""Looks for cliffs: each filter's cost for a sample on awkward images, over that on a friendly one.

    cliffs.py build/bin/voxpipe [--device gpu] [--side 112] [--only TEXT] [--images odd,rgb]
    cliffs.py build/bin/voxpipe --cores 16

All the images have about as many samples as a cube of that side. It fails if a ratio is above 2.
With --cores it gives instead how many times as fast that many threads are as one.
"""

import argparse
import math
import re
import sys
import time
from pathlib import Path

from library import Library, Pipeline

LIMIT = 2
LEAST_RUNS, MOST_RUNS, ENOUGH_SECONDS = 4, 9, 0.003
DENORMAL = 1e-39

# Each is made in the image's size, and `a` is the input unless a case names another.
INPUTS = {
    "a": "constant size=SIZE value=0 ! expr 0.5+0.3*sin(x/7)*cos(y/9+z/5) ! noise sigma=0.05",
    "b": "@a ! noise sigma=0.05 seed=1",
    "bytes": "@a ! multiply 200 type=u8",
    "shorts": "@a ! multiply 4000 type=u16",
    "blobs": "@a ! gaussian sigma=1px ! threshold lower=0.6",
    "labels": "@blobs ! label",
    "seeds": "@blobs ! expr (x+7*y+41*z)%997==0 type=u8",
    "psf": "constant size=5,5,5 value=1 ! noise sigma=0.1",
    "large": "constant size=15,15,15 value=1 ! noise sigma=0.1",
}

CASES = """
copy; cast type=u16; add with=@b; multiply 3; divide 3; maximum with=@b; clamp lower=0.3
threshold lower=0.5; @bytes ! threshold lower=100; mask with=@blobs; rescale; normalize
expr a*b+x b=@b; noise sigma=0.1; minus_log; compose with=@b; statistics; histogram; otsu
compare with=@b; inner_product with=@b
gaussian sigma=2px; gaussian sigma=6px; gaussian sigma=30px; mean; mean radius=8; mean radius=25
@bytes ! mean radius=3; sharpen; unsharp sigma=2px; median; @shorts ! median radius=2
@bytes ! median radius=5; rank percentile=25; dilate; @bytes ! dilate radius=6
erode radius=12 shape=box; gradient; gradient_magnitude; laplacian; sobel; dog sigma=1px sigma2=2px
canny sigma=1px lower=0.05 upper=0.1; bilateral sigma=0.8px range_sigma=0.1
anisotropic_diffusion iterations=1; curvature_flow iterations=1; convolve kernel=@psf
convolve kernel=@large; fft; crop index=1,0,0; pad before=1; flip axes=x; permute order=y,x
bin factor=2; collapse axis=x; collapse axis=y; resample spacing=0.8px; prefix_sum axis=x
prefix_sum axis=y; @blobs ! label; @blobs ! fill_holes; @blobs ! distance; maxima radius=3
watershed markers=@seeds marker_kind=mask; @labels ! relabel; @labels ! measure
"""


def sizes(side: int) -> dict[str, tuple[int, int, int]]:
    pixels, power = side**3, 2 ** round(math.log2(side))

    def rest(given: int, axes: int) -> int:
        return max(2, round((pixels / given) ** (1 / axes)))

    def across(thin: int) -> int:
        return round(rest(thin, 2) / 16) * 16

    def thin_along(axis: int, thin: int) -> tuple[int, int, int]:
        x, y, z = (thin if each == axis else across(thin) for each in range(3))
        return x, y, z

    return {
        "friendly": (side, side, side),
        "odd": (side + 1, side - 1, side - 1),
        "2^n": (power, power, rest(power**2, 1)),
        "wide": (8 * power, power // 4, rest(2 * power**2, 1)),
        "x=4": thin_along(0, 4),
        "x=16": thin_along(0, 16),
        "y=4": thin_along(1, 4),
        "z=4": thin_along(2, 4),
        "2D": thin_along(2, 1),
        "rgb": (side, side, side // 3),
        "denormal": (side, side, side),
    }


class Survey:
    def __init__(self, options: argparse.Namespace) -> None:
        self.library = Library(options.program)
        self.library.set("threads", options.threads)
        self.options = options
        self.sizes = sizes(options.side)
        self.made: dict[tuple[str, str], int] = {}

    def image(self, kind: str, name: str) -> int:
        if (kind, name) not in self.made:
            text = INPUTS[name].replace("SIZE", ",".join(map(str, self.sizes[kind])))
            if kind == "2D" and name in ("psf", "large"):
                text = re.sub(r",\d+ ", " ", text, count=1)
            if kind == "rgb" and name == "a":
                text += " name=grey ! compose with=@grey,@grey"
            if kind == "denormal" and name in ("a", "b"):
                text += f" ! multiply {DENORMAL}"
            # Only the values are special, so that everything is made from the friendly image.
            with self.pipeline(text, "friendly" if kind == "denormal" else kind, "cpu") as making:
                self.made[kind, name] = making.result()
        return self.made[kind, name]

    def pipeline(self, text: str, kind: str, device: str) -> Pipeline:
        names = [name for name in dict.fromkeys(re.findall(r"@(\w+)", text)) if name in INPUTS]
        images = {name: self.image(kind, name) for name in names}
        self.library.set("devices", device)
        return Pipeline(self.library, text, images)

    def seconds(self, pipeline: Pipeline) -> float:
        """Rewiring makes the step run again, and leaves its inputs where they are."""
        call, step = self.library.call, pipeline.last
        call("set", step, "input", None)
        call("set_input", step, "input", call("pipeline_filter", pipeline.handle, 0))
        start = time.perf_counter()
        pipeline.update()
        return time.perf_counter() - start

    def cost(self, case: str, kind: str) -> float:
        """Nanoseconds for a sample, or NaN if the filter does not take such an image."""
        text = case if case.startswith("@") else f"@a ! {case}"
        times: list[float] = []
        try:
            with self.pipeline(text, kind, self.options.device) as pipeline:
                while len(times) < LEAST_RUNS or (
                    len(times) < MOST_RUNS and sum(times[1:]) < ENOUGH_SECONDS
                ):
                    times.append(self.seconds(pipeline))
        except RuntimeError:
            if kind != "rgb":
                raise
            return math.nan
        return 1e9 * min(times) / math.prod(self.sizes[kind]) / (3 if kind == "rgb" else 1)


def cases(pattern: str) -> list[str]:
    every = (case.strip() for case in re.split(r"[;\n]", CASES.strip()))
    return [case for case in every if re.search(pattern, case)]


def compare_cores(survey: Survey, cores: str) -> None:
    print(f"{'':36} ns a sample {cores:>3} threads")
    for case in cases(survey.options.only):
        costs = []
        for threads in (cores, "1"):
            survey.library.set("threads", threads)
            costs.append(survey.cost(case, "friendly"))
        print(f"{case[:38]:38} {costs[1]:9.4f} {costs[1] / costs[0]:10.1f}x", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads")
    parser.add_argument("--side", type=int, default=112, help="of the friendly cube")
    parser.add_argument("--only", default="", help="a pattern that the cases must contain")
    parser.add_argument("--images", help="those to try beside the friendly one")
    parser.add_argument("--cores")
    options = parser.parse_args()
    survey = Survey(options)
    if options.cores:
        compare_cores(survey, options.cores)
        return 0
    kinds = options.images.split(",") if options.images else list(survey.sizes)[1:]
    print(f"{'':36} ns a sample" + "".join(f"{kind:>9}" for kind in kinds))
    ratios = []
    for case in cases(options.only):
        friendly = survey.cost(case, "friendly")
        row = [survey.cost(case, kind) / friendly for kind in kinds]
        cells = ("        -" if math.isnan(r) else f"{r:8.1f}{' !'[r > LIMIT]}" for r in row)
        print(f"{case[:38]:38} {friendly:9.4f}" + "".join(cells), flush=True)
        ratios += [ratio for ratio in row if not math.isnan(ratio)]
    cliffs = sum(ratio > LIMIT for ratio in ratios)
    print(f"{cliffs} of {len(ratios)} cost more than {LIMIT} times as much as on a friendly image")
    return 1 if cliffs else 0


if __name__ == "__main__":
    sys.exit(main())
