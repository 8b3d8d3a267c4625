"""The few calls of libvoxpipe that the surveys need, through ctypes."""

import ctypes
from ctypes import c_char_p, c_int, c_int64, c_void_p
from pathlib import Path
from types import TracebackType
from typing import Any

OK, CANCELLED = 0, 7

SIGNATURES: dict[str, tuple[Any, ...]] = {
    "context_set": (c_int, c_void_p, c_char_p, c_char_p),
    "context_counter": (c_int64, c_void_p, c_char_p),
    "last_error": (c_char_p,),
    "pipeline_new": (c_void_p, c_void_p),
    "pipeline_free": (None, c_void_p),
    "pipeline_cancel": (None, c_void_p),
    "input": (c_void_p, c_void_p, c_void_p),
    "set": (c_int, c_void_p, c_char_p, c_char_p),
    "parse": (c_void_p, c_void_p, c_char_p),
    "update": (c_int, c_void_p),
    "output": (c_void_p, c_void_p),
    "image_retain": (c_void_p, c_void_p),
    "image_map": (c_void_p, c_void_p, c_void_p, c_int, c_void_p),
    "image_unmap": (c_int, c_void_p),
}


class Library:
    """The library that belongs to the command `program`, with its default context."""

    def __init__(self, program: Path) -> None:
        self.handle = ctypes.CDLL(str(program.resolve().parent.parent / "lib/libvoxpipe.so"))
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(self.handle, f"vp_{name}")
            function.restype, function.argtypes = result, arguments

    def call(self, name: str, *arguments: int | str | None) -> Any:
        given = (each.encode() if isinstance(each, str) else each for each in arguments)
        return getattr(self.handle, f"vp_{name}")(*given)

    def require(self, succeeded: bool) -> None:
        if not succeeded:
            raise RuntimeError(self.call("last_error").decode())

    def set(self, option: str, value: str | None) -> None:
        self.require(self.call("context_set", None, option, value) == OK)


class Pipeline:
    """Steps in text, which may name the given images."""

    def __init__(self, library: Library, text: str, images: dict[str, int] | None = None) -> None:
        self.library = library
        self.handle = library.call("pipeline_new", None)
        for name, image in (images or {}).items():
            library.call("set", library.call("input", self.handle, image), "name", name)
        self.last = library.call("parse", self.handle, text)

    def __enter__(self) -> "Pipeline":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.library.call("pipeline_free", self.handle)

    def update(self) -> bool:
        """False if it was cancelled."""
        status: int = self.library.call("update", self.last)
        self.library.require(status in (OK, CANCELLED))
        return status == OK

    def cancel(self) -> None:
        self.library.call("pipeline_cancel", self.handle)

    def result(self) -> int:
        """The last step's image, which lasts as long as the process."""
        self.update()
        image: int = self.library.call("image_retain", self.library.call("output", self.last))
        return image
