"""The blocks of code and the links in a page of Markdown."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
INDENTED = re.compile(r"(?<=\n\n)(?: {4}.*\n)+")
NOT_CODE = {"json", "text"}


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    text: str


def guess_language(text: str) -> str:
    if text.startswith("$ "):
        return "console"
    if re.match(r"(\w+=\S* )*(voxpipe|mpirun|cmake|cc) ", text):
        return "sh"
    return "pipeline" if re.search(r"\s! ", text) else "text"


def prose_of(page: Path) -> str:
    """The page with the lines of its fenced blocks left empty."""
    return FENCED.sub(lambda found: "\n" * found[0].count("\n"), page.read_text(encoding="utf-8"))


def blocks_of(page: Path) -> list[Block]:
    def block(found: re.Match[str], language: str, text: str) -> Block:
        text = textwrap.dedent(text)
        line = found.string.count("\n", 0, found.start()) + 1
        return Block(line, language or guess_language(text), text)

    blocks = [block(m, m[1], m[2]) for m in FENCED.finditer(page.read_text(encoding="utf-8"))]
    blocks += [block(m, "", m[0]) for m in INDENTED.finditer(prose_of(page))]
    return sorted((b for b in blocks if b.language not in NOT_CODE), key=lambda b: b.line)


def anchors_of(page: Path) -> set[str]:
    """As GitHub names the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    names = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{name}-{i}" if i else name for name, count in names.items() for i in range(count)}


def links_of(page: Path) -> list[str]:
    """Those within the repository."""
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [link for link in links if "://" not in link]


def broken_links(page: Path) -> list[str]:
    def leads_somewhere(link: str) -> bool:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    return sorted(link for link in set(links_of(page)) if not leads_somewhere(link))
