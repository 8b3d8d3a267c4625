"""Writes the chart, and the tables in the manual and the README, from Speed/Results/."""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

from Speed.cases import CASES, PIPELINE, POINT, STENCIL, TYPES, WITHOUT_PEER
from Speed.chart import chart
from Speed.results import CONTESTS, FOLDER, Results, Row
from Speed.summary import Summary, figure, least, mean_ratio

ROOT = Path(__file__).resolve().parents[2]
TIMES, NONE = "\N{MULTIPLICATION SIGN}", "\N{EN DASH}"
# The geometric mean, the worst filter and the pipeline.
TARGETS = {"cpu": (20, 3, 0), "planar": (1.1, 0, 0), "gpu": (4, 1, 6)}
COPY_TARGETS = (
    ("CPU, point filters", "planar", POINT, 80),
    ("GPU, point filters", "gpu", POINT, 90),
    ("GPU, linear stencils of radius 1", "gpu", STENCIL, 60),
)
CLEAR_LOSS = 0.8

Summaries = dict[str, Summary]


def table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    heads, *body = (list(cells) for cells in (heads, *rows))
    lines = [f"| {' | '.join(cells)} |" for cells in (heads, *body)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def title(case: str) -> str:
    name, *variant = case.split()
    return "The pipeline" if case == PIPELINE else " ".join([f"`{name}`", *variant])


def against(ratio: float, target: float) -> str:
    verdict = f" ({'meets' if ratio >= target else '**misses**'} {target:g})" if target else ""
    return figure(ratio) + verdict


def trial(summary: Summary, row: Row) -> str:
    return f"`{row.type}`, {summary.size(row.side)}"


def overall(summaries: Summaries) -> Iterator[str]:
    def row(where: str, summary: Summary) -> list[str]:
        filters, (for_mean, for_worst, for_pipeline) = summary.by_filter(), TARGETS[where]
        worst, pipeline = list(filters)[-1], summary.largest(PIPELINE)
        lowest = least(row for rows in filters.values() for row in rows)
        return [
            f"{summary.contest.peer}, {len(filters)} filters",
            against(summary.mean(), for_mean),
            figure(summary.mean(without_group=POINT)),
            f"`{worst}`: {against(mean_ratio(filters[worst]), for_worst)}",
            f"{title(lowest.case)}, {trial(summary, lowest)}: {figure(lowest.ratio)}",
            against(pipeline.ratio, for_pipeline) if pipeline else NONE,
        ]

    def shares(summary: Summary, group: str, kind: str) -> str:
        found = summary.copy_shares(group, kind)
        worst = min(found, key=found.__getitem__)
        return f"{median(found.values()):.0%} (`{worst}` {found[worst]:.0%})"

    heads = "Geometric mean", "Without point filters", "Worst filter", "Worst trial", "The pipeline"
    yield table(["Against", *heads], (row(*each) for each in summaries.items()))
    yield table(
        [
            "Median share of a copy's bandwidth (and the least)",
            "Target",
            *(f"`{kind}`" for kind in TYPES),
        ],
        (
            [name, f"{target}%", *(shares(summaries[where], group, kind) for kind in TYPES)]
            for name, where, group, target in COPY_TARGETS
            if where in summaries
        ),
    )
    yield table(
        ["Command", "Hardware", "Versions"],
        (
            [f"`benchmark.py {where}`", *(each.results.facts[k] for k in ("hardware", "versions"))]
            for where, each in summaries.items()
        ),
    )


def losses(summaries: Summaries) -> Iterator[str]:
    def rows(summary: Summary) -> Iterator[list[str]]:
        for side in summary.contest.sides:
            trials = {
                case: [row for row in summary.compared(case) if row.side == side] for case in CASES
            }
            worst = {case: least(found).ratio for case, found in trials.items() if found}
            lost = sorted((case for case in worst if worst[case] < 1), key=worst.__getitem__)
            ratios = [row.ratio for found in trials.values() for row in found]
            if lost:
                yield [
                    f"{summary.contest.peer}, {summary.size(side)}",
                    f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)}",
                    ", ".join(
                        f"{title(case)} {figure(worst[case])}"
                        for case in lost
                        if worst[case] < CLEAR_LOSS
                    ),
                    ", ".join(title(case) for case in lost if worst[case] >= CLEAR_LOSS),
                ]

    heads = "Against", "Trials lost", f"Cases below {CLEAR_LOSS} in their worst type", "Below 1"
    yield table(heads, (row for summary in summaries.values() for row in rows(summary)))


def cases(summaries: Summaries) -> Iterator[str]:
    def ratio(summary: Summary, case: str, side: int) -> str:
        rows = [
            row for row in summary.results.rows.values() if (row.case, row.side) == (case, side)
        ]
        compared = [row for row in rows if row.peer_ms]
        return figure(mean_ratio(compared)) + "†" * (compared != rows) if compared else NONE

    def cells(summary: Summary, case: str) -> list[str]:
        timed = next(filter(None, (summary.largest(case, kind) for kind in TYPES[::-1])), None)
        ratios = ", ".join(ratio(summary, case, side) for side in summary.contest.sides)
        return [ratios * bool(summary.compared(case)), figure(timed.ms)] if timed else ["", ""]

    heads = (
        (f"{each.contest.peer}: {', '.join(map(each.size, each.contest.sides))}", "ms")
        for each in summaries.values()
    )
    yield table(
        ["Case", *(head for pair in heads for head in pair)],
        (
            [title(case), *(cell for each in summaries.values() for cell in cells(each, case))]
            for case in CASES
        ),
    )
    yield table(
        ["Without a peer", "Because"],
        ([", ".join(map(title, names)), reason] for reason, names in WITHOUT_PEER.items()),
    )


def headline(summaries: Summaries) -> Iterator[str]:
    def row(summary: Summary) -> list[str]:
        shown = (summary.compared(case) for case in ("gaussian", "median", PIPELINE))
        ratios = [summary.mean(), *map(mean_ratio, shown)]
        contest = summary.contest
        where = f"{contest.peer}, {contest.dimensions}D, on the {contest.devices.upper()}"
        return [where, str(len(summary.by_filter())), *(figure(each) + TIMES for each in ratios)]

    heads = (
        "Against",
        "Shared filters",
        "Geometric mean",
        "Gaussian",
        "Median",
        "The pipeline above",
    )
    yield table(heads, map(row, summaries.values()))


def pages() -> dict[Path, str]:
    """What each file should hold."""
    paths = {where: FOLDER / f"{where}.csv" for where in CONTESTS}
    summaries = {
        where: Summary(CONTESTS[where], Results.read(path))
        for where, path in paths.items()
        if path.exists()
    }
    made = {ROOT / "Documentation/performance.svg": chart(list(summaries.values()))}
    for name, parts in (
        ("Documentation/performance.md", (overall, losses, cases)),
        ("README.md", (headline,)),
    ):
        text = (ROOT / name).read_text()
        for part in parts:
            start, end = f"<!-- performance_page.py: {part.__name__} -->", "<!-- end -->"
            before, after = re.split(f"{start}.*?{end}", text, flags=re.DOTALL)
            text = before + "\n\n".join([start, *part(summaries), end]) + after
        made[ROOT / name] = text
    return made


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    for path, text in pages().items():
        path.write_text(text)
