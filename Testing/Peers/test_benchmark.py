"""The benchmark covers every filter, checks agreement, and is what the manual shows."""

import importlib
import json
import os
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import performance_page
from command import Voxpipe
from library import Library
from Speed.cases import CASES, WITHOUT_PEER, filter_of
from Speed.results import CONTESTS, Results, Row
from Speed.rival import Inputs, Rival
from Speed.scene import Scene
from Speed.summary import Summary
from Speed.trial import DisagreementError, Theirs, measure

PROGRAM = Path(os.environ["VOXPIPE"])
for name in ("cupy", "cupyx", "cupyx.scipy"):
    sys.modules[name] = mock.MagicMock(__version__="")
MODULES = {where: importlib.import_module(f"Speed.{at.module}") for where, at in CONTESTS.items()}


class Coverage(unittest.TestCase):
    def test_each_filter_has_a_case_or_a_reason(self):
        listed = json.loads(Voxpipe(PROGRAM, Path()).call("filters", "--json"))
        timed = {filter_of(case) for case in CASES} - {"pipeline"}
        excused = [name for names in WITHOUT_PEER.values() for name in names]
        self.assertCountEqual([*timed, *excused], [each["name"] for each in listed])

    def test_each_case_has_a_peer(self):
        self.assertEqual({case for each in MODULES.values() for case in each.RIVALS}, set(CASES))

    def test_the_manual_is_what_the_data_give(self):
        for path, text in performance_page.pages().items():
            self.assertTrue(path.read_text() == text, f"{path} is stale: run performance_page.py")


class Method(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        scene = Scene(Library(PROGRAM), self.folder, (32, 32), "u8")
        self.inputs = Inputs(scene, MODULES["planar"].PEER)

    def measure(self, way, row=None):
        row = row or Row("add", "u8", 32)
        return measure(row, self.inputs, "cpu", Theirs(Rival(way), compiles=False))

    def test_a_peer_that_disagrees_is_not_timed(self):
        with self.assertRaises(DisagreementError):
            self.measure(lambda s: s.a // s.small)

    def test_a_time_is_kept_only_for_the_same_result(self):
        row = self.measure(lambda s: s.a + s.small)
        self.assertEqual((row.result_type, row.traffic, row.error), ("u8", 3, 0))
        row.peer_ms = 1e6
        self.assertEqual(self.measure(lambda s: self.fail(), row).peer_ms, 1e6)
        row.checksum = "another"
        self.assertLess(self.measure(lambda s: s.a + s.small, row).peer_ms, 1e6)

    def test_each_filter_counts_once(self):
        results = Results({"hardware": "a: b"})
        for case, peer_ms in (("mean", 4), ("mean wide", 256), ("add", 4), ("pipeline", 999)):
            results.add(Row(case, "u8", 48, 2, peer_ms))
        results.add(Row("add", "u8", 96, 2))
        results.write(self.folder / "data.csv")
        self.assertEqual(Results.read(self.folder / "data.csv"), results)
        self.assertAlmostEqual(Summary(CONTESTS["cpu"], results).mean(), (16 * 2) ** 0.5)


if __name__ == "__main__":
    unittest.main(verbosity=2)
