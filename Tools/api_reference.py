"""Writes Documentation/api.md: the public headers' comments as prose, around their declarations."""

import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE, PAGE = ROOT / "include/voxpipe", ROOT / "Documentation/api.md"
HEADERS = [
    "voxpipe",
    "catalogue",
    "solve",
    "skeleton",
    "filter",
    "table",
    "opencl",
    "ranks",
    "test",
]
OPENING = """# The API

<!-- Made from the headers by: cmake --build build --target api_page -->

[The library](library.md) explains how these calls fit together, and [Filters](filters.md) has each
filter's parameters. What a kernel may call is in [the prelude](authoring.md#the-prelude).
Each paragraph describes the declarations below it.
"""
# Guards, includes and attributes, which tell a reader nothing.
PLUMBING = re.compile(
    r"^#ifdef __cplusplus\n.*\n#endif\n|^#(ifndef|define) VOXPIPE_\w+_H\n|^#endif\n\Z"
    r"|^#include .*\n|^#define VP_(API|PRINTF)\b.*\n|^/\* NOLINT[^*]*\*/\n| VP_PRINTF\(\d, \d\)",
    re.MULTILINE,
)
# Comments within or after a declaration do not start a line, and stay with the code.
COMMENT = re.compile(r"^/\* (.*?)\s\*/\n", re.MULTILINE | re.DOTALL)


def prose(comment: str) -> Iterator[str]:
    """A paragraph that is laid out in columns keeps its layout."""
    if heading := re.fullmatch(r"---- (.*) ----", comment):
        yield f"### {heading[1]}"
        return
    for paragraph in re.sub(r"(?m)^ \* ?", "", comment).split("\n\n"):
        if "  " in paragraph:
            yield f"```text\n{paragraph}\n```"
        else:
            yield re.sub(r"(`[^`]*`)|[*<]", lambda found: found[1] or "\\" + found[0], paragraph)


def code(text: str) -> Iterator[str]:
    def without_attribute(declaration: re.Match[str]) -> str:
        return declaration[1].replace("\n" + " " * len("VP_API "), "\n")

    text = re.sub(r"VP_API ([^;]*;)", without_attribute, text)
    for group in re.split(r"\n\n+(?=\S)", text.strip()):
        if group:
            yield f"```c\n{group}\n```"


def paragraphs(header: Path) -> Iterator[str]:
    text = PLUMBING.sub("", header.read_text(encoding="utf-8"))
    for place, part in enumerate(COMMENT.split(text)):
        yield from prose(part) if place % 2 else code(part)


def family(header: Path) -> Iterator[str]:
    """A family of constructors, whose first sentence is its title."""
    opening, *rest = paragraphs(header)
    title, _, more = re.sub(r"\s+Include\s+voxpipe.h,\s+not\s+this.", "", opening).partition(".")
    yield from filter(None, [f"### {title}", more.strip(), *rest])


def page() -> str:
    links = " · ".join(f"[{name}.h](#{name}h)" for name in HEADERS)
    parts = [OPENING + "\n" + links]
    for name in HEADERS:
        parts += [f"## {name}.h", *paragraphs(INCLUDE / f"{name}.h")]
        for header in sorted(INCLUDE.glob(f"{name}/*.h")):
            parts += family(header)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
