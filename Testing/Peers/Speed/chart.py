"""The manual's chart, in SVG: a panel for each peer, with a bar for each filter."""

import math
from collections.abc import Iterator

from Speed.summary import Summary, figure, mean_ratio

PANEL, NAMES, BARS, TOP, ROW = 310, 128, 146, 72, 12  # in pixels
WIN, LOSS, INK, GRID = "#7fb2dc", "#f0a35e", "#222", "#ddd"


def text(x: float, y: float, words: str, anchor: str = "end", more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{words}</text>'


def panel(summary: Summary, left: int) -> Iterator[str]:
    filters, contest = summary.by_filter(), summary.contest
    powers = [math.log10(row.ratio) for rows in filters.values() for row in rows]
    low, high = min(0, *powers) - 0.05, max(0, *powers) + 0.05

    def place(ratio: float) -> float:
        return left + NAMES + BARS * (math.log10(ratio) - low) / (high - low)

    middle, bottom = left + PANEL / 2, TOP + ROW * len(filters)
    title = f"{contest.devices.upper()}: {figure(summary.mean())}&#215; {contest.peer}"
    yield text(middle, 24, title, "middle", ' font-size="15" font-weight="bold"')
    sizes = ", ".join(map(summary.size, contest.sides))
    yield text(middle, 42, f"{len(filters)} filters at {sizes}", "middle", ' font-size="11"')
    for power in range(math.ceil(low), math.floor(high) + 1):
        x, colour = place(10**power), GRID if power else INK
        yield f'<path d="M{x:.1f} {TOP - 4}V{bottom + 2}" stroke="{colour}"/>'
        yield from (text(x, y, f"{10**power:g}", "middle") for y in (TOP - 8, bottom + 14))
    for index, (name, rows) in enumerate(filters.items()):
        y, mean = TOP + ROW * (index + 0.5), mean_ratio(rows)
        first, last = (place(end(row.ratio for row in rows)) for end in (min, max))
        bar = f'stroke="{WIN if mean >= 1 else LOSS}" stroke-width="9"'
        yield (
            text(left + NAMES - 4, y + 3.4, name)
            + f'<path d="M{place(1):.1f} {y:g}H{place(mean):.1f}" {bar}/>'
            + f'<path d="M{first:.1f} {y:g}H{last:.1f}" stroke="{INK}" stroke-width="0.7"/>'
            + text(left + NAMES + BARS + 26, y + 3.4, figure(mean))
        )


def chart(summaries: list[Summary]) -> str:
    width = PANEL * len(summaries)
    height = TOP + ROW * max(len(summary.by_filter()) for summary in summaries) + 24
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="10" fill="{INK}">',
        "<title>How many times as fast as its peers each filter is</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        *(line for i, summary in enumerate(summaries) for line in panel(summary, PANEL * i)),
        "</svg>\n",
    ]
    return "\n".join(lines)
