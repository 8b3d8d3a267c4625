"""The C interface as abidiff sees it.

A release build has no debugging information, so the types come from a small library that is made
from the public headers. It has a pointer for each function that the real library exports.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

HEADERS = [
    "voxpipe",
    "filter",
    "opencl",
    "ranks",
    "skeleton",
    "solve",
    "table",
    "test",
    "kernel/row",
]
INCLUDES = "".join(f"#include <voxpipe/{name}.h>\n" for name in HEADERS)
# Their headers allow for more members at the end.
GROWING = {
    *("vp_device_info", "vp_filter_class", "vp_launch", "vp_opencl_handles", "vp_opencl_launch"),
    *("vp_outline", "vp_parameter", "vp_ranks", "vp_solver", "vp_span"),
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def exported(library: Path) -> list[str]:
    symbols = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    return [name for name in symbols.split() if name.startswith("vp_")]


def stand_in(include: Path, symbols: list[str]) -> str:
    command = ["gcc", "-E", "-P", "-dD", f"-I{include}", "-"]
    text = subprocess.run(
        command, input=INCLUDES, check=True, capture_output=True, text=True
    ).stdout
    code = re.sub(r"(?m)^#.*", "", text)
    inline = re.findall(r"static inline [^(]*\b(vp_\w+)\(", code)
    declared = [name for name in symbols if re.search(rf"\b{name}\b", code)]
    types = re.findall(r"} (vp_\w+);", code)
    macros = set(re.findall(r"#define (VP_\w+)", text))
    # abidiff passes over an enum without a name.
    constants = re.findall(r"(VP_\w+) =", "".join(re.findall(r"enum {[^}]*}", code)))
    lines = [f"__typeof__({name}) *has_{name};" for name in declared + inline + types]
    lines += [f"char has_{name};" for name in macros]
    lines += [f"enum of_{name} {{ is_{name} = {name} }} has_{name};" for name in constants]
    return INCLUDES + "\n".join(sorted(lines)) + "\n"


def describe(include: Path, symbols: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source = stand_in(include.resolve(), symbols)
        command = ["gcc", "-g", "-shared", "-fPIC", f"-I{include.resolve()}", "-xc", "-"]
        subprocess.run([*command, "-o", "a.so"], input=source, text=True, check=True, cwd=folder)
        bare = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-elf-needed"]
        return output_of("abidw", *bare, "--type-id-style", "hash", Path(folder, "a.so"))


def padded_at_the_end(include: Path) -> set[str]:
    """The structs that may grow, but in which a new member might not change the size."""
    command = ["gcc", "-fsyntax-only", "-Wpadded", f"-I{include}", "-xc", "-"]
    text = subprocess.run(
        command, input=INCLUDES, check=True, capture_output=True, text=True
    ).stderr
    return GROWING & set(re.findall(r"\| } (vp_\w+);", text))


def without_growth(old: str, new: str) -> str:
    """`new`, but for new constants, and new members at the end of a struct that may grow."""
    earlier, root = ElementTree.fromstring(old), ElementTree.fromstring(new)
    known = {constant.get("name") for constant in earlier.iter("enumerator")}
    for enum in root.iter("enum-decl"):
        enum[:] = [part for part in enum if part.tag != "enumerator" or part.get("name") in known]
    before = {struct.get("name"): struct for struct in earlier.iter("class-decl")}
    for struct in root.iter("class-decl"):
        was = before.get(struct.get("name"))
        if struct.get("name") in GROWING and was is not None and len(struct) > len(was):
            del struct[len(was) :]
            struct.set("size-in-bits", was.attrib["size-in-bits"])
    return ElementTree.tostring(root, encoding="unicode")


def breaks(old: str, new: str) -> str:
    """What a program that was built against `old` would miss in `new`; empty if nothing."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_text(old)
        Path(folder, "new").write_text(without_growth(old, new))
        # What is harmless to a binary, such as a member's new name or a lost const, breaks sources.
        strict = ["--harmless", "--no-default-suppression"]
        command = ["abidiff", *strict, "--no-added-syms", "old", "new"]
        result = subprocess.run(command, check=False, capture_output=True, text=True, cwd=folder)
        return f"abidiff: {result.stdout}{result.stderr}" if result.returncode else ""
