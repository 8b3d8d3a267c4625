"""The README and the manual: their snippets run, and their links and generated parts are right."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import api_reference
import interface
from pages import blocks_of, broken_links, links_of
from reader import ROOT, Failure, Note, Reader, check_quotation
from snippets import NOTES, same_picture

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("Documentation/*.md"))]
CHECK_TESTS = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("Testing/*/*.c"))
DEVICES = subprocess.check_output([os.environ["VOXPIPE"], "devices", "--json"], text=True)


def follow_block(reader, block, notes):
    note, *others = [note for note in notes if note.mark in block.text] or [Note("")]
    if others:
        raise Failure("it has several notes")
    if note.test:
        if f"START_TEST({note.test})" not in CHECK_TESTS:
            raise Failure(f"there is no test {note.test}")
    elif note.quotes:
        check_quotation(block, ROOT / note.quotes)
    elif note.opencl and '"opencl:0"' not in DEVICES:
        print(f"SKIPPED: the manual's block with {note.mark}, as there is no OpenCL device")
    elif not note.excuse:
        reader.follow(block, note)


def follow_page(page, notes):
    blocks = blocks_of(page)
    for note in notes:
        if not any(note.mark in block.text for block in blocks):
            raise Failure(f"{page}: no block has '{note.mark}', which snippets.py expects")
    with tempfile.TemporaryDirectory() as folder:
        reader = Reader(Path(folder))
        for block in blocks:
            try:
                follow_block(reader, block, notes)
            except Failure as failure:
                advice = "Mend it, or give it a note in Testing/Manual/snippets.py."
                raise Failure(f"{page}:{block.line}: {failure}\n{advice}") from None
        if reader.unbuilt:
            raise Failure(f"{page}: no block builds {reader.unbuilt}")


class Manual(unittest.TestCase):
    def test_the_snippets_run(self):
        self.assertLessEqual(set(NOTES), {page.name for page in PAGES})
        for page in PAGES:
            with self.subTest(page.name):
                follow_page(page, NOTES.get(page.name, []))

    def test_the_links_lead_somewhere(self):
        for page in PAGES:
            with self.subTest(page.name):
                self.assertEqual(broken_links(page), [])

    def test_the_readme_links_to_every_page(self):
        self.assertLessEqual(set(PAGES[1:]), {ROOT / link for link in links_of(README)})

    def test_the_readmes_picture_is_what_its_pipeline_makes(self):
        with tempfile.TemporaryDirectory() as folder:
            compare = same_picture("picture.png", "picture.png")
            Reader(Path(folder)).run(f'voxpipe run -f "$MANUAL/picture.pipeline"\n{compare}')

    def test_the_api_page_is_current(self):
        current = api_reference.PAGE.read_text(encoding="utf-8") == api_reference.page()
        self.assertTrue(current, "build the target api_page")

    def test_the_api_page_declares_every_exported_function(self):
        code = "".join(block.text for block in blocks_of(api_reference.PAGE))
        declared = set(re.findall(r"(?m)^\w[\w ]* \**(vp_\w+)\(", code))
        exported = set(interface.exported(Path(os.environ["VOXPIPE_LIBRARY"])))
        self.assertIn("vp_update", exported)
        self.assertEqual(exported - declared, set())


# A page, its notes, and a part of the complaint.
FLAWS = [
    ("```sh\nvoxpipe run read absent.tif ! statistics\ntrue\n```\n", [], "absent.tif"),
    ("```sh\nvoxpipe run constant 2 ! statistics ! copy\n```\n", [], "warning"),
    ("Run:\n\n    voxpipe run gausian\n", [], "gausian"),
    ("```\n$ echo 12\n1...3\n```\n", [], "which printed"),
    ("```c\nvp_updte(NULL);\n```\n", [], "vp_updte"),
    ('```c\nvp_parse(p, "gausian");\n```\n', [], "gausian"),
    ("```c\n/* a.c */\n```\n", [], "no block builds"),
    ("```cmake\nproject(a)\n```\n", [], "needs a note"),
    ("```sh\ntrue\n```\n", [Note("false", excuse="it fails")], "no block has"),
    ("```sh\ntrue\n```\n", [Note("true", test="absent")], "no test"),
    ("```\nread a ! otsu\n```\n", [Note("", quotes="Examples/nuclei.pipeline")], "not the steps"),
]


class Guard(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.page = Path(folder.name, "a.md")

    def test_a_flawed_snippet_is_found(self):
        for text, notes, complaint in FLAWS:
            self.page.write_text(text)
            with self.subTest(text), self.assertRaisesRegex(Failure, complaint):
                follow_page(self.page, notes)

    def test_a_broken_link_is_found(self):
        self.page.write_text("# A's `b`\n[a](#as-b) [b](a.md#as-b) [c](a.md#c) ![d](d.png)\n")
        self.assertEqual(broken_links(self.page), ["a.md#c", "d.png"])


if __name__ == "__main__":
    unittest.main()
