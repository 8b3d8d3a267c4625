"""What the commands of cases.py print and write, as a line of JSON for each."""

import json
import math
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cases
import numpy as np
from interface import output_of

# Of the greatest number in a list: a release may round in another order.
TOLERANCE = 1e-5
NRRD_TYPES = {"float": "f4", "double": "f8"}


def words_of(text: str) -> list[str | float]:
    def value(word: str) -> str | float:
        return float(word) if re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?", word) else word

    return [value(word) for word in re.findall(r"[^\s,()]+", text)]


def fields_of(text: str) -> dict[str, list[str | float]]:
    return {key: words_of(value) for key, value in re.findall(r"(?m)^(\w[\w ]*?) ?[:=](.*)", text)}


def digest_of(pixels: Any) -> list[float]:
    """The extremes, and sums in which every sample and its place count."""
    values = np.nan_to_num(pixels.astype(float), nan=-1, posinf=-2, neginf=-3)
    waves = np.cos(np.outer((0, 1, 2.4), np.arange(values.size)))
    digest = values.min(), values.max(), *(waves * values).sum(1) / math.sqrt(values.size)
    return [float(f"{number:.8g}") for number in digest]


def content_of(path: Path) -> Any:
    if path.suffix == ".nrrd":
        header, data = path.read_bytes().split(b"\n\n", 1)
        fields = fields_of(header.decode())
        kind = str(fields["type"][0])
        return {**fields, "pixels": digest_of(np.frombuffer(data, NRRD_TYPES.get(kind, kind)))}
    if path.suffix in (".nhdr", ".mhd", ".tfm"):
        return fields_of(path.read_text())
    if path.suffix == ".csv":
        columns = zip(*map(words_of, path.read_text().splitlines()), strict=True)
        return {name: values for name, *values in columns}
    if path.suffix == ".json":
        return shape_of(json.loads(path.read_text()))
    if path.suffix == ".raw":
        return digest_of(np.frombuffer(path.read_bytes(), "u1"))
    return "is there"


def shape_of(value: Any) -> Any:
    """The keys and kinds of what depends on the machine, or on the list of filters."""
    if isinstance(value, dict):
        return {key: shape_of(each) for key, each in value.items()}
    if isinstance(value, list):
        if value and all(isinstance(each, dict) for each in value):
            value = [{k: v for each in reversed(value) for k, v in each.items() if v is not None}]
        return [shape_of(each) for each in value[:1]]
    return "number" if type(value) in (int, float) else type(value).__name__


def run(voxpipe: Path, folder: Path, line: str, text: str = "") -> tuple[int, str, str]:
    words = shlex.split(line)
    # Filters with a tolerance round differently at each vector level.
    environment = {**os.environ, "VOXPIPE_DEVICES": "cpu", "VOXPIPE_SIMD": "baseline"}
    while words[0].startswith("VOXPIPE_"):
        name, value = words.pop(0).split("=")
        environment[name] = value
    end = subprocess.run(
        [voxpipe, *words],
        cwd=folder,
        env=environment,
        input=text,
        capture_output=True,
        text=True,
        check=False,
    )
    return end.returncode, end.stdout, end.stderr


def outcome_of(voxpipe: Path, folder: Path, line: str, text: str = "", due: int = 0) -> Any:
    before = set(folder.iterdir())
    status, printed, complaint = run(voxpipe, folder, line, text)
    if status != due:
        return {"failure": f"status {status}, not {due}: {complaint}"}
    lines = [json.loads(each) for each in printed.splitlines() if each.startswith(("{", "["))]
    written = {path.name: content_of(path) for path in sorted(set(folder.iterdir()) - before)}
    (folder / "out.nrrd").unlink(missing_ok=True)
    return {"printed": shape_of(lines) if line in cases.SHAPES else lines, "written": written}


def store_files(voxpipe: Path, files: Path) -> None:
    """Makes this version's folder of stored files. One that exists is never changed."""
    folder = files / output_of(voxpipe, "--version").split()[1]
    if folder.exists():
        return
    folder.mkdir(parents=True)
    for steps in cases.STORED:
        status, _, complaint = run(voxpipe, folder, f"run {steps}")
        if status:
            raise RuntimeError(f"{steps}: {complaint}")


def describe(voxpipe: Path, files: Path) -> str:
    steps = list(cases.STEPS)
    for path in sorted(files.glob("*/*")):
        if reader := cases.READERS.get(path.suffix, "read {}"):
            steps.append(reader.format(path.relative_to(files)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for release in files.iterdir():
            (folder / release.name).symlink_to(release)
        for file, text in cases.TEXTS.items():
            (folder / file).write_text(text)
        found = {}
        for case in steps:
            inputs = [text for key, text in cases.INPUTS.items() if re.search(rf"@{key}\b", case)]
            text = " ! ".join([*inputs, case, "write out.nrrd"])
            found[case] = outcome_of(voxpipe, folder, "run -f -", text)
        for status, line in [*((0, line) for line in cases.SHAPES), *cases.COMMANDS]:
            found[f"voxpipe {line}"] = outcome_of(voxpipe, folder, line, due=status)
    if failed := [
        f"{case}: {each['failure']}" for case, each in found.items() if "failure" in each
    ]:
        raise RuntimeError("\n".join(failed))
    return "".join(json.dumps({"case": case, **each}) + "\n" for case, each in found.items())


def changes(old: Any, new: Any, where: str, peak: float = 0) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from changes(old[key], new.get(key, "missing"), f"{where}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        peak = max((abs(each) for each in old if type(each) in (int, float)), default=0)
        for i, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(pair[0], pair[1], f"{where}/{i}", peak)
    elif {type(old), type(new)} <= {int, float}:
        if not abs(new - old) <= TOLERANCE * max(peak, abs(old)):
            yield f"{where} is {new}, and was {old}\n"
    elif type(old) is not type(new) or old != new:
        yield f"{where} is {new}, and was {old}\n"


def breaks(old: str, new: str) -> str:
    was, now = (
        {each["case"]: each for each in map(json.loads, t.splitlines())} for t in (old, new)
    )
    return "".join(line for case in was for line in changes(was[case], now.get(case), f"{case}: "))
