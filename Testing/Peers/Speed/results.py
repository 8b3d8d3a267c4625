"""The benchmark's data files: lines of `# fact: value`, and then CSV with a row for each trial."""

import csv
import io
from dataclasses import astuple, dataclass, field, fields
from pathlib import Path

from Speed.cases import CASES, TYPES

FOLDER = Path(__file__).parent / "Results"


@dataclass(frozen=True)
class Contest:
    module: str
    peer: str
    devices: str
    dimensions: int
    sides: tuple[int, ...]
    longest_ms: float  # a peer is left out at a size where it would take longer


CONTESTS = {
    "cpu": Contest("with_simpleitk", "SimpleITK", "cpu", 3, (48, 96, 192), 2000),
    "planar": Contest("with_opencv", "OpenCV", "cpu", 2, (256, 1024, 4096), 2000),
    "gpu": Contest("with_cupy", "CuPy", "gpu", 3, (128, 256, 512), 1000),
}


@dataclass
class Row:
    case: str
    type: str
    side: int
    ms: float = 0
    peer_ms: float = 0  # 0 if the peer was left out
    traffic: float = 0  # the bytes of the inputs and the result, for each pixel
    result_type: str = ""  # if voxpipe was asked for the peer's, in place of its own
    error: float = 0  # by the rival's judge
    checksum: str = ""  # of the result that agreed with the peer's

    @property
    def ratio(self) -> float:
        return self.peer_ms / self.ms


@dataclass
class Results:
    facts: dict[str, str] = field(default_factory=dict)
    rows: dict[tuple[str, str, int], Row] = field(default_factory=dict)

    @staticmethod
    def read(path: Path) -> "Results":
        results, lines = Results(), path.read_text().splitlines()
        for line in lines:
            if line.startswith("# "):
                name, value = line[2:].split(": ", 1)
                results.facts[name] = value
        for cells in csv.DictReader(line for line in lines if not line.startswith("#")):
            results.add(Row(*(each.type(cells[each.name]) for each in fields(Row))))  # type: ignore[operator]
        return results

    def add(self, row: Row) -> None:
        self.rows[row.case, row.type, row.side] = row

    def write(self, path: Path) -> None:
        text, order = io.StringIO(), list(CASES)
        text.writelines(f"# {name}: {value}\n" for name, value in self.facts.items())
        table = csv.writer(text, lineterminator="\n")
        table.writerow(each.name for each in fields(Row))
        known = (key for key in self.rows if key[0] in CASES)
        for key in sorted(
            known, key=lambda key: (order.index(key[0]), TYPES.index(key[1]), key[2])
        ):
            cells = astuple(self.rows[key])
            table.writerow(f"{cell:.4g}" if isinstance(cell, float) else cell for cell in cells)
        path.write_text(text.getvalue())
