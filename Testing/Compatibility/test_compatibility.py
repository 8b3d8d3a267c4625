"""Compares the build with Baseline/. With --record, it adds what is new to the baseline instead."""

import json
import os
import platform
import re
import shutil
import sys
import tempfile
import unittest
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cases
import catalogue
import interface
import outcomes

HERE = Path(__file__).resolve().parent
ROOT, BASELINE = HERE.parent.parent, HERE / "Baseline"
INCLUDE = ROOT / "include"
VOXPIPE = Path(os.environ["VOXPIPE"]).resolve()
SYMBOLS = interface.exported(Path(os.environ["VOXPIPE_LIBRARY"]))
# Each file of the baseline, how to describe the build in its form, and how to compare two of them.
RECORDS = {
    "interface.abi": (lambda: interface.describe(INCLUDE, SYMBOLS), interface.breaks),
    "catalogue.txt": (lambda: catalogue.describe(VOXPIPE, ROOT), catalogue.breaks),
    "outcomes.jsonl": (lambda: outcomes.describe(VOXPIPE, BASELINE / "Files"), outcomes.breaks),
}

# A header, a text in it, and what replaces that, with & for the text.
ADDITIONS = [
    ("voxpipe", "typedef struct vp_span {", "static inline void vp_a(void) {}\n&"),
    ("voxpipe", "} vp_span;", "double more; &"),
    ("voxpipe", "VP_OVERWRITE = 3", "&, VP_MORE = 4"),
]
# The same, and a word of the complaint that no other row causes.
BREAKS = [
    ("voxpipe", "} vp_region;", "double after_all; &", "after_all"),
    ("voxpipe", "bool has_f64;", "double between; &", "between"),
    ("voxpipe", "bool is_transfer;", "bool renamed;", "renamed"),
    ("voxpipe", "vp_find(vp_pipeline *pipeline, const", "vp_find(vp_pipeline *p,", "has_vp_find'"),
    ("voxpipe", "VP_OVERWRITE = 3", "VP_OVERWRITE = 4", "VP_OVERWRITE"),
    ("voxpipe", "vp_keep(vp_filter *filter", "&, int more", "has_vp_keep'"),
    ("voxpipe", "vp_info_make(vp_type type,", "vp_info_make(double type,", "has_vp_info_make'"),
    ("filter", "VP_FILTER_HOST = 1 << 1", "VP_FILTER_HOST = 1 << 20", "VP_FILTER_HOST"),
    ("filter", "#define VP_LAUNCH_SOURCE", "#define VP_LAUNCH_TEXT", "VP_LAUNCH_SOURCE"),
]

# A fact of the catalogue, and what would break a program that relies on it.
CHANGES = [
    ("mean: radius radius = 1", "mean: radius radius = 2"),
    ("mean: border=wrap at 4", "mean: border=wrap at 5"),
    ("mean: radius from 0 to 1000000", "mean: radius from 1 to 1000000"),
    ("mean: radius from 0 to 1000000", "mean: radius above 0 to 1000000"),
    ("mean: radius from 0 to 1000000", "mean: radius from 0 to 999"),
    ("threshold: lower from -inf to inf", f"threshold: lower from {-sys.float_info.max} to inf"),
    ("histogram: percentiles takes a list", ""),
    (
        "gaussian: devices_agree_within from 0 to inf",
        "gaussian: devices_agree_within from 1 to inf",
    ),
    ("cast: starts with type", ""),
    ("statistics: is a sink", "statistics: is a plain step"),
    ("voxpipe run -f VALUE", "voxpipe run -f"),
    ("C: VP_BIND_OUTPUT(_)", "C: VP_BIND_OUTPUT(_, _)"),
    ("kernels: vp_real vp_in(vp_site, int)", "kernels: vp_real vp_in(int, vp_site)"),
]

# An outcome, a later one, and whether that keeps it.
OUTCOMES = [
    ({"a": 1}, {"a": 1, "b": 2}, True),
    ({"a": [1000, 0]}, {"a": [1000, 0.001]}, True),
    ({"a": [1000, 0]}, {"a": [1000, 0.1]}, False),
    ({"a": 1}, {"b": 1}, False),
    ({"a": 1}, {"a": None}, False),
    ({"a": 1}, {"a": True}, False),
    ({"a": [1]}, {"a": [1, 1]}, False),
    ({"a": [{"b": "u8"}]}, {"a": [{"b": "u16"}]}, False),
]


@cache
def now(record):
    return RECORDS[record][0]()


def breaks(record):
    return RECORDS[record][1]((BASELINE / record).read_text(), now(record))


class Baseline(unittest.TestCase):
    def test_all_that_is_recorded_is_kept(self):
        for record in RECORDS:
            with self.subTest(record):
                if found := breaks(record):
                    self.fail(found)

    def test_every_filter_has_a_case(self):
        names = set(re.findall(r"(?m)^(\w+): requires", now("catalogue.txt")))
        used = set(re.findall(r"(?m)(?:^|! )(\w+)", "\n".join(cases.STEPS)))
        self.assertEqual(names - used, {"kernel"})  # which needs OpenCL

    def test_every_constructor_is_called(self):
        headers = "".join(path.read_text() for path in INCLUDE.glob("voxpipe/catalogue/*.h"))
        headers += (INCLUDE / "voxpipe/catalogue.h").read_text()
        called = set(re.findall(r"vp_\w+", (HERE / "names.c").read_text()))
        self.assertEqual(set(re.findall(r"vp_filter \*(vp_\w+)\(", headers)) - called, set())

    def test_no_struct_that_may_grow_ends_in_padding(self):
        self.assertEqual(interface.padded_at_the_end(INCLUDE), set())

    def test_the_library_asks_for_its_own_filters_as_built_in_ones(self):
        folders = ("Core", "Filters", "GPU", "IO")
        sources = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")]
        public = re.compile(r"vp_filter_(new|after)\([^)]")
        callers = [path for path in sources if public.search(path.read_text())]
        self.assertEqual(callers, [ROOT / "Core/pipeline.c"], "see Core/builtin.h")


@contextmanager
def edited(edits):
    """A copy of the headers."""
    with tempfile.TemporaryDirectory() as folder:
        include = shutil.copytree(INCLUDE, Path(folder, "include"))
        for header, text, edit, *_ in edits:
            path = include / f"voxpipe/{header}.h"
            assert text in path.read_text(), text
            path.write_text(path.read_text().replace(text, edit.replace("&", text), 1))
        yield include


class Guard(unittest.TestCase):
    def test_additions_pass(self):
        with edited(ADDITIONS) as include:
            found = interface.breaks(now("interface.abi"), interface.describe(include, SYMBOLS))
        self.assertFalse(found, found)

    def test_changes_and_a_lost_symbol_fail(self):
        with edited(BREAKS) as include:
            changed = interface.describe(include, [each for each in SYMBOLS if each != "vp_parse"])
        found = interface.breaks(now("interface.abi"), changed)
        for word in ("has_vp_parse'", *(row[3] for row in BREAKS)):
            self.assertIn(word, found)

    def test_padding_at_the_end_is_seen(self):
        with edited([("solve", "} vp_solver;", "bool more;\n&")]) as include:
            self.assertEqual(interface.padded_at_the_end(include), {"vp_solver"})

    def test_every_exported_symbol_is_seen(self):
        described = now("interface.abi")
        self.assertEqual([name for name in SYMBOLS if f"'has_{name}'" not in described], [])

    def test_a_changed_fact_fails_and_a_new_or_wider_one_passes(self):
        facts = now("catalogue.txt")
        for fact, change in CHANGES:
            with self.subTest(fact):
                changed = facts.replace(f"{fact}\n", change and f"{change}\n")
                self.assertIn(fact, catalogue.breaks(facts, changed))
                if not change or " from " in fact:
                    self.assertFalse(catalogue.breaks(changed, facts))

    def test_a_changed_outcome_fails(self):
        for old, new, is_kept in OUTCOMES:
            lines = (json.dumps({"case": "", **outcome}) for outcome in (old, new))
            self.assertEqual(not outcomes.breaks(*lines), is_kept, new)


def record():
    outcomes.store_files(VOXPIPE, BASELINE / "Files")
    if found := "".join(breaks(name) for name in RECORDS if (BASELINE / name).exists()):
        sys.exit(f"{found}Nothing is recorded. Delete from Baseline/ what may change.")
    for name in RECORDS:
        (BASELINE / name).write_text(now(name))


if __name__ == "__main__":
    if platform.machine() != "x86_64" or not all(map(shutil.which, ("abidiff", "gcc"))):
        print("SKIPPED: the baseline needs x86-64, gcc and abigail-tools")
        sys.exit(77)
    if "--record" in sys.argv:
        record()
    else:
        unittest.main()
