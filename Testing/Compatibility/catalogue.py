"""What pipeline text and scripts rely on, as a set of facts: one to a line."""

import json
import math
import re
from pathlib import Path
from typing import Any

from interface import output_of

NUMERIC = ("number", "integer", "length", "radius")
RANGE = re.compile(r"(?m)^(\w+: \w+) (from|above) (\S+) to (\S+)$")


def range_of(row: dict[str, Any]) -> str:
    start = "above" if "above" in row else "from"
    least, most = row.get("above", row.get("min")), row.get("max")
    return (
        f"{start} {-math.inf if least is None else least} to {math.inf if most is None else most}"
    )


def filter_facts(voxpipe: Path) -> set[str]:
    facts = set()
    for entry in json.loads(output_of(voxpipe, "filters", "--json")):
        name, parameters = entry["name"], entry["parameters"]
        required = ",".join(row["name"] for row in parameters if row["required"])
        # A value without a name goes to the first parameter.
        facts.add(f"{name}: requires {required or 'nothing'}")
        if parameters[0]["name"] not in ("type", "name"):
            facts.add(f"{name}: starts with {parameters[0]['name']}")
        for row in parameters:
            if row["name"] in ("name", "device", "keep") and name != "add":
                continue
            default = f" = {row['default']}" if row["default"] else ""
            facts.add(f"{name}: {row['kind']} {row['name']}{default}")
            if row["kind"] in NUMERIC:
                facts.add(f"{name}: {row['name']} {range_of(row)}")
            if row["name"] != "type" or name == "add":
                facts |= {f"{name}: {row['name']}={choice}" for choice in row.get("choices", [])}
    return facts


def command_facts(voxpipe: Path) -> set[str]:
    facts = set()
    for command in re.findall(r"(?m)^  ([a-z]+)  ", output_of(voxpipe, "--help")):
        options = re.findall(r"(?m)^  (?:-\w, )?(--[a-z-]+)", output_of(voxpipe, command, "--help"))
        facts |= {f"voxpipe {command} {option}".strip() for option in ["", *options]}
    return facts


def describe(voxpipe: Path) -> str:
    return "".join(f"{fact}\n" for fact in sorted(filter_facts(voxpipe) | command_facts(voxpipe)))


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
