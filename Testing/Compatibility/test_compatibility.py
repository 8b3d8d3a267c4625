"""Compares the build with Baseline/. With --record, it replaces the baseline instead."""

import os
import platform
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import catalogue
import interface

HERE = Path(__file__).parent
INCLUDE = HERE.parent.parent / "include"
INTERFACE, CATALOGUE = HERE / "Baseline/interface.abi", HERE / "Baseline/catalogue.txt"
VOXPIPE = Path(os.environ["VOXPIPE"])
SYMBOLS = interface.exported(Path(os.environ["VOXPIPE_LIBRARY"]))

# A header, a text in it, what replaces that, and a word of the complaint, if there should be one.
EDITS = [
    ("voxpipe", "typedef struct vp_span {", "static inline void vp_a(void) {}\n&", None),
    ("voxpipe", "} vp_span;", "double more; &", None),
    ("voxpipe", "VP_OVERWRITE = 3", "&, VP_MORE = 4", None),
    ("voxpipe", "} vp_info;", "double more; &", "vp_info"),
    ("voxpipe", "bool is_transfer;", "double more; &", "vp_span"),
    ("voxpipe", "VP_OVERWRITE = 3", "VP_OVERWRITE = 4", "VP_OVERWRITE"),
    ("voxpipe", "vp_keep(vp_filter *filter", "&, int more", "vp_keep"),
    ("voxpipe", "vp_info_make(vp_type type,", "vp_info_make(double type,", "vp_info_make"),
    ("filter", "VP_FILTER_HOST = 1 << 1", "VP_FILTER_HOST = 1 << 20", "VP_FILTER_HOST"),
    ("filter", "#define VP_LAUNCH_SOURCE", "#define VP_LAUNCH_TEXT", "VP_LAUNCH_SOURCE"),
]


class Baseline(unittest.TestCase):
    def test_the_interface_is_kept(self):
        found = interface.breaks(INTERFACE.read_text(), interface.describe(INCLUDE, SYMBOLS))
        self.assertFalse(found, found)

    def test_the_filters_and_options_are_kept(self):
        found = catalogue.breaks(CATALOGUE.read_text(), catalogue.describe(VOXPIPE))
        self.assertFalse(found, found)

    def test_no_struct_that_may_grow_ends_in_padding(self):
        self.assertEqual(interface.padded_at_the_end(INCLUDE), set())

    def test_the_library_asks_for_its_own_filters_as_built_in_ones(self):
        root = INCLUDE.parent
        folders = ("Core", "Filters", "GPU", "IO")
        sources = [path for folder in folders for path in (root / folder).rglob("*.[ch]")]
        public = re.compile(r"vp_filter_(new|after)\([^)]")
        callers = [path for path in sources if public.search(path.read_text())]
        self.assertEqual(callers, [root / "Core/pipeline.c"], "see Core/builtin.h")


class Guard(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.now = interface.describe(INCLUDE, SYMBOLS)

    def test_additions_pass_and_changes_fail(self):
        for header, text, edit, complaint in EDITS:
            with self.subTest(edit), tempfile.TemporaryDirectory() as folder:
                include = shutil.copytree(INCLUDE, Path(folder, "include"))
                path = include / f"voxpipe/{header}.h"
                self.assertIn(text, path.read_text())
                path.write_text(path.read_text().replace(text, edit.replace("&", text), 1))
                found = interface.breaks(self.now, interface.describe(include, SYMBOLS))
                self.assertTrue(complaint in found if complaint else not found, found)

    def test_padding_at_the_end_is_seen(self):
        with tempfile.TemporaryDirectory() as folder:
            include = shutil.copytree(INCLUDE, Path(folder, "include"))
            path = include / "voxpipe/solve.h"
            path.write_text(path.read_text().replace("} vp_solver;", "bool more;\n} vp_solver;"))
            self.assertEqual(interface.padded_at_the_end(include), {"vp_solver"})

    def test_every_exported_symbol_is_seen(self):
        self.assertEqual([name for name in SYMBOLS if f"'has_{name}'" not in self.now], [])

    def test_a_symbol_that_is_no_longer_exported_fails(self):
        fewer = interface.describe(INCLUDE, [name for name in SYMBOLS if name != "vp_keep"])
        self.assertIn("vp_keep", interface.breaks(self.now, fewer))

    def test_a_changed_parameter_fails(self):
        now = catalogue.describe(VOXPIPE)
        for fact in ("mean: radius radius = 1", "mean: border=wrap", "voxpipe run --memory"):
            self.assertIn(fact, catalogue.breaks(now, now.replace(f"{fact}\n", "")))
            self.assertFalse(catalogue.breaks(now.replace(f"{fact}\n", ""), now))

    def test_a_range_may_widen_but_not_narrow(self):
        now, fact = catalogue.describe(VOXPIPE), "mean: radius from 0 to 1000000\n"
        self.assertIn(fact, now)
        for narrower in ("from 1 to 1000000", "above 0 to 1000000", "from 0 to 999"):
            other = now.replace(fact, f"mean: radius {narrower}\n")
            self.assertIn(fact, catalogue.breaks(now, other))
            self.assertFalse(catalogue.breaks(other, now))


if __name__ == "__main__":
    if platform.machine() != "x86_64" or not all(map(shutil.which, ("abidiff", "gcc"))):
        print("SKIPPED: the baseline needs x86-64, gcc and abigail-tools")
        sys.exit(77)
    if "--record" in sys.argv:
        INTERFACE.write_text(interface.describe(INCLUDE, SYMBOLS))
        CATALOGUE.write_text(catalogue.describe(VOXPIPE))
    else:
        unittest.main()
