"""Whether ten times the input costs about ten times the time, up to the limits.

    growth.py build/bin/voxpipe [--only TEXT]

Each case is parsed, updated and freed at two sizes, on one thread, and timed by the CPU's clock.
"""

import argparse
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

from library import Library, Pipeline

MOST_RATIO = 25  # the larger case often leaves a cache; a square would give 100
SMALL = "constant size=8,8,8 value=1"
LARGE = "constant size=64,64,64 value=1"


def chain(step: str, source: str = SMALL) -> Callable[[int], str]:
    """In the step, {i} is its number and {j} the next one."""
    return lambda n: (
        f"{source} name=s0" + "".join(" ! " + step.format(i=i, j=i + 1) for i in range(n - 1))
    )


def fan(n: int) -> str:
    branches = "".join(f" ! @s0 ! add {i} name=s{i}" for i in range(1, n))
    return f"{SMALL} name=s0{branches} ! compose with=" + ",".join(f"@s{i}" for i in range(n))


def sized(size: str, step: str) -> Callable[[int], str]:
    return lambda n: f"constant size={size} ! noise sigma=9 ! {step}".format(n=n)


def components(step: str) -> Callable[[int], str]:
    return lambda n: (
        f"constant size=12,12,4 ! noise sigma=9 name=a ! compose with={','.join(['@a'] * (n - 1))}"
        f" ! {step}"
    )


# The name, the larger size, the pipeline, and the memory budget.
CASES: list[tuple[str, int, Callable[[int], str], str | None]] = [
    ("steps: add", 100_000, chain("add 1"), None),
    ("steps: named", 100_000, chain("add with=@s{i} name=s{j}"), None),
    ("steps: with parts", 100_000, chain("dilate"), None),
    ("steps: measuring", 100_000, chain("statistics"), None),
    ("steps: side by side", 60_000, fan, None),
    ("steps: add, tiled", 3000, chain("add 1", LARGE), "1M"),
    ("steps: measuring, tiled", 1000, chain("statistics", LARGE), "1M"),
    ("steps: iterating, tiled", 300, chain("curvature_flow iterations=2", LARGE), "1M"),
    ("expression: terms", 500, lambda n: f"{LARGE} ! expr {'+'.join(['a'] * n)}", None),
    ("expression: depth", 60, lambda n: f"{LARGE} ! expr {'a*(' * n}a{')' * n}", None),
    ("text: spaces in expr", 60 << 20, lambda n: f"{SMALL} ! expr 'a{' ' * n}+1'", None),
    ("text: comments", 10 << 20, lambda n: "# c\n" * n + SMALL, None),
    ("text: a list", 1_000_000, lambda n: f"{SMALL} ! region_grow seeds=1,1,1{',1,1,1' * n}", None),
]
for step in ("mean", "median", "dilate", "erode shape=box", "maxima"):
    CASES.append((f"radius: {step}", 1000, sized("4000,200", step + " radius={n},0"), None))
for step in ("gaussian", "recursive_gaussian", "discrete_gaussian", "bilateral range_sigma=9"):
    CASES.append((f"radius: {step}", 200, sized("4000,50", step + " sigma={n},0.1px"), None))
for step in ("mean", "dilate shape=box"):
    CASES.append((f"radius: far {step}", 1_000_000, sized("64,64,64", step + " radius={n}"), None))
for step in ("add 1", "gaussian sigma=1px", "mean radius=5", "median", "dilate", "statistics",
             "histogram", "resample spacing=0.9", "permute order=zyx", "prefix_sum"):  # fmt: skip
    CASES.append((f"components: {step}", 60_000, components(step), None))
for step in ("gaussian sigma=1px", "median", "statistics", "fft", "collapse op=median",
             "resample spacing=0.9 interpolation=cubic", "prefix_sum axis=z", "maxima",
             "canny sigma=1px lower=0.1 upper=1", "threshold lower=5 ! label ! measure",
             "threshold lower=0 ! fill_holes per_slice=true", "threshold lower=30 ! distance",
             "threshold lower=30 name=m ! watershed markers=@m",
             "expr 1+abs(a) ! fast_marching seeds=0,0,0"):  # fmt: skip
    CASES.append((f"slices: {step}", 70_000, sized("8,8,{n}", step), None))
CASES.append(("slices: tiled", 70_000, sized("16,16,{n}", "gaussian sigma=1px ! statistics"), "1M"))
CASES.append(("time points", 70_000, sized("8,8,1,{n}", "gaussian sigma=1px ! normalize"), None))


def seconds(library: Library, text: str) -> float:
    """The best of as many runs as fit in a fifth of a second."""
    times: list[float] = []
    while sum(times) < 0.2 and len(times) < 5:
        start = time.process_time()
        with Pipeline(library, text) as pipeline:
            pipeline.update()
        times.append(time.process_time() - start)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--only", default="", help="a pattern that the cases must contain")
    parser.add_argument("--shrink", type=int, default=1, help="divides every size")
    parser.add_argument("--shard", default="0/1", help="such as 3/8")
    options = parser.parse_args()
    shard, shards = map(int, options.shard.split("/"))
    library = Library(options.program)
    library.set("threads", "1")
    library.set("devices", "cpu")
    failed = False
    for name, size, make, memory in CASES[shard::shards]:
        if not re.search(options.only, name):
            continue
        library.set("memory", memory)
        n = max(20, size // options.shrink)
        try:
            small, large = seconds(library, make(n // 10)), seconds(library, make(n))
        except RuntimeError as error:
            print(f"{name}: {str(error)[:200]}", flush=True)
            failed = True
            continue
        failed |= large > MOST_RATIO * small
        mark = "  TOO STEEP" if large > MOST_RATIO * small else ""
        print(f"{large / small:6.1f}x {large:7.3f} s at {n:<9} {name}{mark}", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
