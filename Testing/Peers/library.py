"""The few calls of libvoxpipe that the benchmark and the surveys need, through ctypes."""

import ctypes
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np
from command import Array

OK, CANCELLED = 0, 7
READ = 1
# In the order of vp_type, with NumPy's codes.
TYPES = {"": "V", "u8": "u1", "i8": "i1", "u16": "u2", "i16": "i2", "u32": "u4", "i32": "i4"}
TYPES |= {"u64": "u8", "i64": "i8", "f16": "f2", "f32": "f4", "f64": "f8"}


class Info(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("type", c_int),
        ("components", c_int),
        ("size", c_int64 * 4),
        ("spacing", c_double * 4),
        ("origin", c_double * 4),
        ("direction", c_double * 9),
        ("unit", c_int),
    )


class DeviceInfo(ctypes.Structure):
    _fields_ = tuple((name, c_char_p) for name in ("id", "kind", "name", "driver"))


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
    "filter_devices": (c_char_p, c_void_p),
    "image_retain": (c_void_p, c_void_p),
    "image_map": (c_void_p, c_void_p, c_void_p, c_int, c_void_p),
    "image_unmap": (c_int, c_void_p),
    "version": (c_char_p,),
    "context_device": (ctypes.POINTER(DeviceInfo), c_void_p, c_size_t),
    "pipeline_filter": (c_void_p, c_void_p, c_size_t),
    "set_input": (c_int, c_void_p, c_char_p, c_void_p),
    "output_into": (c_int, c_void_p, c_void_p),
    "result_number": (c_double, c_void_p, c_char_p),
    "result_table": (c_void_p, c_void_p, c_char_p),
    "data_table_rows": (c_size_t, c_void_p),
    "data_table_number": (c_double, c_void_p, c_char_p, c_size_t),
    "filter_counter": (c_int64, c_void_p, c_char_p),
    "update_info": (c_int, c_void_p, c_void_p),
    "image_wrap": (c_void_p, c_void_p, c_void_p, c_void_p, c_void_p, c_void_p),
    "image_info": (ctypes.POINTER(Info), c_void_p),
    "image_modified": (c_int, c_void_p),
    "image_release": (None, c_void_p),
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

    def wrap(self, array: Array, dimensions: int) -> int:
        """An image over a packed array, with a spacing of 1. A further axis holds components."""
        kind = list(TYPES.values()).index(array.dtype.str[1:])
        size = (*array.shape[:dimensions][::-1], 1, 1)[:4]
        components = array.shape[-1] if array.ndim > dimensions else 1
        grid = (1,) * 4, (0,) * 4, (1, 0, 0, 0, 1, 0, 0, 0, 1)
        info = Info(ctypes.sizeof(Info), kind, components, size, *grid)
        pixels = array.ctypes.data
        image: int = self.call("image_wrap", ctypes.addressof(info), pixels, None, None, None)
        self.require(bool(image))
        return image

    def view(self, image: int) -> Array:
        """Its pixels, without axes of size 1. They last until the image is changed or released."""
        info = self.call("image_info", image).contents
        shape = (*info.size[::-1], info.components)
        kind = np.dtype(list(TYPES.values())[info.type])
        pixels = self.call("image_map", image, None, READ, None)
        self.require(bool(pixels))
        self.call("image_unmap", image)
        memory = (ctypes.c_char * (int(np.prod(shape)) * kind.itemsize)).from_address(pixels)
        return np.frombuffer(memory, kind).reshape(shape).squeeze()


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

    def result_type(self) -> str:
        info = Info(ctypes.sizeof(Info))
        status = self.library.call("update_info", self.last, ctypes.addressof(info))
        self.library.require(status == OK)
        return str(list(TYPES)[info.type])

    def number(self, name: str) -> float:
        return float(self.library.call("result_number", self.last, name))

    def column(self, name: str) -> list[float]:
        """Of the last step's first table."""
        call = self.library.call
        table = call("result_table", self.last, None)
        rows = range(call("data_table_rows", table))
        return [call("data_table_number", table, name, row) for row in rows]

    def result(self) -> int:
        """The last step's image, which lasts until it is released."""
        self.update()
        image: int = self.library.call("image_retain", self.library.call("output", self.last))
        return image
