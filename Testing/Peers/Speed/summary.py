"""The figures that are drawn from one contest's results."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from Speed.cases import CASES, PIPELINE, filter_of
from Speed.results import Contest, Results, Row


def figure(number: float) -> str:
    """Two digits, or all of those before the point."""
    return f"{number:.0f}" if number >= 9.95 else f"{number:#.2g}"


def mean_ratio(rows: Iterable[Row]) -> float:
    return geometric_mean(row.ratio for row in rows)


def least(rows: Iterable[Row]) -> Row:
    return min(rows, key=lambda row: row.ratio)


@dataclass
class Summary:
    contest: Contest
    results: Results

    def size(self, side: int) -> str:
        return f"{side}{'²³'[self.contest.dimensions - 2]}"

    def compared(self, case: str) -> list[Row]:
        return [row for row in self.results.rows.values() if row.case == case and row.peer_ms]

    def by_filter(self) -> dict[str, list[Row]]:
        """The fastest, by its mean, first."""
        filters: dict[str, list[Row]] = {}
        for row in self.results.rows.values():
            if row.peer_ms and row.case != PIPELINE:
                filters.setdefault(filter_of(row.case), []).append(row)
        return dict(sorted(filters.items(), key=lambda item: -mean_ratio(item[1])))

    def mean(self, without_group: str | None = None) -> float:
        """Each filter counts once."""
        filters = self.by_filter().items()
        return geometric_mean(
            mean_ratio(rows) for name, rows in filters if CASES[name].group != without_group
        )

    def largest(self, case: str, kind: str = "f32") -> Row | None:
        return self.results.rows.get((case, kind, self.contest.sides[-1]))

    def copy_shares(self, group: str, kind: str) -> dict[str, float]:
        """At the largest size, of the faster copy in that type: ours or the peer's."""
        copy = self.largest("copy", kind)
        rows = (self.largest(name, kind) for name, case in CASES.items() if case.group == group)
        return {
            row.case: row.traffic / row.ms / (copy.traffic / min(copy.ms, copy.peer_ms))
            for row in rows
            if row and copy
        }
