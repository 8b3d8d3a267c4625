"""What pipeline text and scripts rely on, as a set of facts: one to a line."""

import json
import re
from pathlib import Path

from interface import output_of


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


def breaks(old: str, new: str) -> str:
    lost = sorted(set(old.splitlines()) - set(new.splitlines()))
    return "".join(f"no longer true: {fact}\n" for fact in lost)
