"""Times maxima and watershed on a GPU beside the CPU, which no peer does, on easy and hard terrain.

Times are medians of `compute_ms`. The exit status is 1 if the devices' results differ.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from command import Voxpipe
from Families.watershed import TERRAINS
from peer import read_steps

FLOOD = "watershed markers=@s"
WORK = [
    ("nuclei", "maxima radius=4 mask=@m"),
    ("nuclei", f"{FLOOD} mask=@m invert=true"),
    ("noisy gradient", "maxima height=5"),
    ("noisy gradient", FLOOD),
    ("noisy gradient", f"{FLOOD} connectivity=full"),
    ("one plateau", FLOOD),
    ("corridor", f"{FLOOD} mask=@m"),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[2] / "build/bin/voxpipe"
    parser.add_argument("--voxpipe", type=Path, default=built, help="the command to time")
    parser.add_argument("--size", type=int, default=256, help="the volume's side")
    parser.add_argument("--repeat", default="3")
    parser.add_argument("--devices", default="gpu", help="in place of the GPU")
    asked = parser.parse_args()
    print("| Terrain | Work | CPU | GPU | Results |\n" + "|---" * 5 + "|")
    all_agree, loaded = True, ""
    with tempfile.TemporaryDirectory() as folder:
        voxpipe = Voxpipe(asked.voxpipe, Path(folder))
        for name, steps in WORK:
            if name != loaded:
                loaded, read = name, read_steps(voxpipe, TERRAINS[name](asked.size))
            cpu, gpu = (
                voxpipe.run(
                    [*read, "@t", "!", *steps.split()],
                    ["--repeat", asked.repeat, "--devices", device],
                )
                for device in ("cpu", asked.devices)
            )
            times = (f"{statistics.median(run.report['compute_ms']):.3g}" for run in (cpu, gpu))
            same = bool(cpu.image.any()) and cpu.image.tobytes() == gpu.image.tobytes()
            all_agree &= same
            verdict = "the same" if same else "DIFFER, or are empty"
            print(f"| {name} | `{steps}` | {' | '.join(times)} | {verdict} |", flush=True)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
