"""Times demons on a cube, and on the CPU beside SimpleITK's diffeomorphic demons.

The volume is resampled to the cube and bent by smooth waves. Both copies get noise, and voxpipe's
moving one has its contrast inverted. An error is the mean distance from the true vectors, in
voxels, where the volume is bright.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from command import Voxpipe


def run(voxpipe: Voxpipe, steps: str, *options: str) -> list[dict[str, float]]:
    """In `steps`, ./ is the folder for files."""
    words = [word.replace("./", f"{voxpipe.folder}/") for word in steps.split()]
    return [json.loads(line) for line in voxpipe.call("run", *options, *words).splitlines()]


def make_pair(voxpipe: Voxpipe, volume: Path, size: int) -> float:
    """Returns the mean spacing."""
    cube = str(voxpipe.folder / "cube.mha")
    steps = f"! resample size={size} ! rescale out_min=0 out_max=1 type=f32 ! write"
    voxpipe.call("run", "--devices", "cpu", "read", str(volume), *steps.split(), cube)
    voxel = float(np.prod(json.loads(voxpipe.call("info", "--json", cube))["spacing"]) ** (1 / 3))
    waves = " ".join(
        f"! @c ! expr {0.025 * size * voxel}*sin((6*{one}+3*{other})/{size}+{phase}) name={name}"
        for phase, (name, one, other) in enumerate(zip("uvw", "yzx", "xyz", strict=True))
    )
    run(
        voxpipe,
        f"read ./cube.mha name=c {waves} ! @u ! compose with=@v,@w name=truth ! write ./truth.mha "
        "! @c ! resample field=@truth name=bent ! noise 0.02 seed=1 ! write ./fixed.mha "
        "! @bent ! otsu ! write ./inside.mha "
        "! @c ! noise 0.02 seed=2 ! write ./moving.mha ! expr 1-a ! write ./inverted.mha",
        *("--devices", "cpu"),
    )
    return voxel


def field_error(voxpipe: Voxpipe) -> float:
    inside, gaps = run(
        voxpipe,
        "read ./inside.mha name=inside ! statistics ! read ./truth.mha name=truth "
        "! read ./field.mha ! subtract with=@truth name=gap ! channel 0 name=u "
        "! @gap ! channel 1 name=v ! @gap ! channel 2 "
        "! expr d>0?sqrt(a*a+b*b+c*c):0 b=@u c=@v d=@inside ! statistics",
        *("--devices", "cpu"),
    )[-2:]
    return gaps["sum"] / inside["sum"]


def time_ours(voxpipe: Voxpipe, settings: str, devices: str, repeats: int) -> tuple[float, float]:
    """The median of seconds from host to host, and the iterations."""
    report = voxpipe.folder / "report.json"
    lines = run(
        voxpipe,
        f"read ./fixed.mha name=f ! read ./inverted.mha ! demons fixed=@f {settings} "
        "! write ./field.mha",
        *("--devices", devices, "--repeat", str(repeats), "--report", str(report)),
    )
    seconds = float(np.median(json.loads(report.read_text())["host_to_host_ms"])) / 1e3
    return seconds, lines[0]["iterations"]


def time_peer(folder: Path, iterations: list[int]) -> float:
    """It does not smooth its update, which saves it time."""
    import SimpleITK as sitk
    from demons import itk_demons

    fixed, moving = (sitk.ReadImage(str(folder / f"{name}.mha")) for name in ("fixed", "moving"))
    start = time.perf_counter()
    field = itk_demons(fixed, moving, (1.5, 0), iterations)
    seconds = time.perf_counter() - start
    sitk.WriteImage(sitk.Cast(field, sitk.sitkVectorFloat32), str(folder / "field.mha"))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voxpipe", type=Path)
    parser.add_argument("volume", type=Path)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--iterations", default="40,20,10,5", help="for both, coarsest first")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        voxpipe = Voxpipe(given.voxpipe, Path(folder))
        voxel = make_pair(voxpipe, given.volume, given.size)

        def show(name: str, seconds: float, iterations: float) -> None:
            error = field_error(voxpipe) / voxel
            print(f"| {name} | {seconds:.3f} | {iterations} | {error:.3f} |", flush=True)

        print(f"| {given.size}^3 | Seconds | Iterations | Error |\n|---|---|---|---|")
        for settings in ("", f"iterations={given.iterations} tolerance=0"):
            figures = time_ours(voxpipe, settings, given.devices, given.repeats)
            show(f"voxpipe, {settings or 'defaults'}", *figures)
        if given.devices == "cpu":
            counts = [int(count) for count in given.iterations.split(",")]
            show(f"SimpleITK, {given.iterations}", time_peer(Path(folder), counts), sum(counts))


if __name__ == "__main__":
    main()
