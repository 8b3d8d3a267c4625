"""The names that pipeline text, scripts and kernels rely on, as facts: one to a line."""

import json
import math
import re
import sys
from pathlib import Path
from typing import Any

from interface import output_of

NUMERIC = ("number", "integer", "length", "radius")
FORMS = {"or nan": "nan", "or several": "a list", "for each axis": "a value for each axis"}
RANGE = re.compile(r"(?m)^(\w+: \w+) (from|above) (\S+) to (\S+)$")


def range_of(row: dict[str, Any]) -> str:
    if "max" not in row:
        return f"from {-sys.float_info.max} to {sys.float_info.max}"
    start = "above" if "above" in row else "from"
    least, most = row.get("above", row.get("min")), row.get("max")
    return (
        f"{start} {-math.inf if least is None else least} to {math.inf if most is None else most}"
    )


def parameter_facts(row: dict[str, Any]) -> set[str]:
    name, default = row["name"], f" = {row['default']}" if row["default"] else ""
    facts = {f"{row['kind']} {name}{default}"}
    if row["kind"] in NUMERIC:
        facts.add(f"{name} {range_of(row)}")
    facts |= {f"{name} takes {form}" for words, form in FORMS.items() if words in row["accepts"]}
    # vp_get_number() gives a choice's place.
    return facts | {f"{name}={choice} at {i}" for i, choice in enumerate(row.get("choices", []))}


def filter_facts(entry: dict[str, Any]) -> set[str]:
    rows = entry["parameters"]
    required = ",".join(sorted(row["name"] for row in rows if row["required"]))
    roles = " and ".join(role for role in ("source", "sink") if entry[role])
    facts = {f"requires {required or 'nothing'}", f"is a {roles or 'plain step'}"}
    # As a range, a tolerance may shrink but not grow.
    facts.add(f"devices_agree_within from {entry['tolerance']} to inf")
    # A value without a name goes to the first of the filter's own parameters.
    if rows[0]["name"] not in ("type", "name") or rows[0]["required"]:
        facts.add(f"starts with {rows[0]['name']}")
    for row in rows:
        # The rows that all steps share are recorded in full only once.
        if entry["name"] in ("add", "cast") or row["name"] not in (
            "type",
            "name",
            "device",
            "keep",
        ):
            facts |= parameter_facts(row)
        elif row["name"] == "type":
            facts.add("choice type")
    return {f"{entry['name']}: {fact}" for fact in facts}


def command_facts(voxpipe: Path) -> set[str]:
    facts = set()
    for command in re.findall(r"(?m)^  ([a-z]+)  ", output_of(voxpipe, "--help")):
        text = output_of(voxpipe, command, "--help")
        for option, value in [("", ""), *re.findall(r"(?m)^  (-[a-z-]+)( [A-Z])?", text)]:
            facts.add(f"voxpipe {command} {option}{' VALUE' if value else ''}".strip())
    return facts


def definitions(text: str) -> set[tuple[str, str]]:
    """The names of the macros and inline functions, each with the form of a call."""
    found = set()
    for name, parameters in re.findall(r"(?m)^#define (\w+)\(([^)]*)\)", text):
        blanks = re.sub(r"\w+", "_", parameters)
        found.add((name, f"{name}({blanks})"))
    for result, name, parameters in re.findall(r"(?m)^VP_INLINE (\w+) (\w+)\(([^)]*)\)", text):
        types = re.sub(r" ?\w+(,|$)", r"\1", " ".join(parameters.split()))
        found.add((name, f"{result} {name}({types})"))
    return found


def source_facts(root: Path) -> set[str]:
    """What abidiff cannot see: the macros' parameters, and what the manual promises to kernels."""
    include = root / "include/voxpipe"
    prelude = [include / "kernel.h", *include.glob("kernel/*.h"), root / "GPU/Raw/prelude.cl"]
    pages = (root / f"Documentation/{name}.md" for name in ("authoring", "opencl", "skeletons"))
    promised = set(re.findall(r"\w+", "".join(page.read_text() for page in pages)))
    facts = set()
    for path in {*include.glob("*.h"), *prelude, *root.glob("GPU/Skeletons/*.cl")}:
        is_public = path.parent == include and path not in prelude
        found = definitions(path.read_text())
        facts |= {
            f"{'C' if is_public else 'kernels'}: {form}"
            for name, form in found
            if is_public or name in promised
        }
    return facts


def describe(voxpipe: Path, root: Path) -> str:
    filters = json.loads(output_of(voxpipe, "filters", "--json"))
    facts = command_facts(voxpipe).union(source_facts(root), *map(filter_facts, filters))
    return "".join(f"{fact}\n" for fact in sorted(facts))


def is_within(fact: str, ranges: dict[str, re.Match[str]]) -> bool:
    """Whether the fact is a range, all of which is still accepted."""
    was = RANGE.match(fact)
    if not was or not (now := ranges.get(was[1])):
        return False
    starts = [(float(each[3]), each[2] == "above") for each in (now, was)]
    return starts[0] <= starts[1] and float(now[4]) >= float(was[4])


def breaks(old: str, new: str) -> str:
    ranges = {each[1]: each for each in RANGE.finditer(new)}
    changed = sorted(set(old.splitlines()) - set(new.splitlines()))
    lost = [fact for fact in changed if not is_within(fact, ranges)]
    return "".join(f"no longer true: {fact}\n" for fact in lost)
