"""Does what a page's blocks say, as its reader would, in a folder of its own."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pages import Block

ROOT = Path(__file__).resolve().parent.parent.parent
PROGRAM = """#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <voxpipe/opencl.h>
#include <voxpipe/skeleton.h>
#include <voxpipe/solve.h>
#include <voxpipe/test.h>
#define CHECK(what) if (!(what)) exit(fprintf(stderr, "not %%s; %%s", #what, vp_last_error()) > 0)
static double measure(vp_filter *filter, const char *name)
{
    vp_filter *statistics = vp_statistics(filter);
    vp_set_device(statistics, "cpu");
    CHECK(vp_update(statistics) == VP_OK);
    return vp_result_number(statistics, name);
}
%s
int main(void)
{
    vp_pipeline *const p = vp_pipeline_new(NULL);
    {
        %s
    }
    CHECK(!*vp_last_error());
    vp_pipeline_free(p);
}
"""


@dataclass(frozen=True)
class Note:
    """What the blocks that contain `mark` need. One without a note runs as it is printed."""

    mark: str
    excuse: str = ""  # why it cannot run
    test: str = ""  # the Check test that does the same
    quotes: str = ""  # a tested file, which has the same steps
    inputs: str = ""  # shell commands that come first
    edits: tuple[tuple[str, str], ...] = ()  # replacements, which make the work small
    frame: str = "BLOCK"  # what surrounds a fragment; in C, the body of main()
    outside: str = ""  # C before main(), which may also hold BLOCK
    opencl: bool = False


class Failure(AssertionError):
    pass


def matches(shown: str, text: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, shown.split("..."))), text))


def steps_of(text: str) -> str:
    return " ".join(shlex.split(text.replace("\\\n", ""), comments=True))


def check_quotation(block: Block, source: Path) -> None:
    quoted = steps_of(block.text).split("voxpipe run ")[-1]
    if not matches(f"...{quoted}...", steps_of(source.read_text(encoding="utf-8"))):
        raise Failure(f"these are not the steps of {source}")


class Reader:
    def __init__(self, folder: Path) -> None:
        """The folder gets what the pages use of a built repository."""
        self.folder = folder
        self.unbuilt: set[str] = set()
        (folder / "build").mkdir()
        (folder / "include").symlink_to(ROOT / "include")
        (folder / "build/lib").symlink_to(Path(os.environ["VOXPIPE_LIBRARY"]).parent)
        programs = Path(os.environ["VOXPIPE"]).parent
        self.environment = {
            **os.environ,
            "PATH": f"{programs}:{os.environ['PATH']}",
            "SOURCE": str(folder),
            "MANUAL": str(ROOT / "Documentation"),
            "VOXPIPE_DEVICES": "cpu",
        }

    def shell(self, commands: str) -> tuple[int, str, str]:
        self.unbuilt -= set(commands.split())
        script = f'cc() {{ command ${{CC:-cc}} -Wall -Werror "$@"; }}\n{commands}'
        end = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        return end.returncode, end.stdout, end.stderr

    def run(self, commands: str) -> str:
        status, out, err = self.shell(commands)
        if status or err:
            raise Failure(f"status {status} from\n{commands}\n{out}{err}")
        return out

    def console(self, text: str) -> None:
        for command, shown in re.findall(r"(?m)^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", text):
            status, out, err = self.shell(command)
            if not matches(shown, err + out) or (status and not err):
                raise Failure(f"status {status} from\n{command}which printed\n{err}{out}")

    def c(self, text: str, note: Note) -> None:
        if name := re.match(r"/\* (\w+\.c) \*/\n", text):
            (self.folder / name[1]).write_text(text, encoding="utf-8")
            self.unbuilt.add(name[1])
            return
        if "int main(" not in text:
            text = (PROGRAM % (note.outside, note.frame)).replace("BLOCK", f"\n{text}")
        (self.folder / "snippet.c").write_text(text, encoding="utf-8")
        self.run(
            'cc -Wno-unused snippet.c -Iinclude -Lbuild/lib -Wl,-rpath,"$PWD/build/lib" -lvoxpipe'
            f" -lm && {'VOXPIPE_DEVICES=opencl' if note.opencl else ''} ./a.out"
        )

    def follow(self, block: Block, note: Note) -> None:
        if note.inputs:
            self.run(note.inputs)
        text = block.text
        for old, new in note.edits:
            if old not in text:
                raise Failure(f"its note replaces '{old}', which it does not have")
            text = text.replace(old, new)
        framed = note.frame.replace("BLOCK", text)
        if block.language == "c":
            self.c(text, note)
        elif block.language == "sh":
            self.run(framed)
        elif block.language == "console":
            self.console(text)
        elif block.language == "pipeline":
            self.run(f"voxpipe run -f - <<'END'\n{framed}END")
        elif block.language == "python":
            self.run(shlex.join([sys.executable, "-c", framed]))
        else:
            raise Failure(f"a block of {block.language} needs a note in snippets.py")
