"""The images and settings of the benchmark's cases, for one size and pixel type."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from command import Array
from library import Library, Pipeline

# Each is made on the CPU when it is first needed. Integer arithmetic on `a` and `small` stays in
# range, as some peers wrap round.
NOISY = "phantom size={size} ! expr 150*a+40 ! noise 8 seed=%d ! expr clamp(a,4,250)*{scale}"
BALLS = "pow(x%20-10,2)+pow(y%20-10,2)+pow(z%20-10,2)<50+(x+y)%40"
CELL = "(floor(x/20)+{cells}*(floor(y/20)+{cells}*floor(z/20)))"
WAVE = "@a ! expr 2*sin({wave}*%s)*sin({wave}*%s)"
RECIPES = {
    "a": NOISY % 1 + " type={type}",
    "twin": NOISY % 2 + " type={type}",
    "small": "@a ! expr a<120*{scale}?1+(x+y)%2:1 type={type}",
    "inside": "@a ! threshold lower={low}",
    "colours": "@a ! compose with=@twin,@small",
    "white": "constant size={size} ! noise 1",
    "hills": "@white ! gaussian 3px ! rescale out_min=4 out_max={brightest} type={type}",
    # Blobs fill about a third of the image. Specks begin to cross a volume at this share, 31%.
    "blobs": "@white ! gaussian 3px ! normalize ! threshold lower=0.45 type={type}",
    "specks": "@white ! threshold lower=0.496 type={type}",
    "objects": f"@a ! expr {BALLS}?1+{CELL}:0 type=u32",
    "labels": f"@a ! expr {BALLS}?1+{CELL}%({{top}}-1):0 type={{type}}",
    "markers": f"@a ! expr x%20==7&&y%20==7&&z%20==7?1+{CELL}:0 type=u32",
    "spectrum": "@a ! fft",
    "along_x": WAVE % ("x", "y"),
    "along_y": WAVE % ("y", "x"),
    "along_z": WAVE % ("z", "x"),
    "field": "@along_x ! compose with={other_axes}",
    "bent": "@hills ! resample field=@field type={type}",
    "moved": "@a ! resample transform={nudge} outside={ground} type={type}",
    "ball": "@a ! expr sqrt(pow(x-{side}/2,2)+pow(y-{side}/2,2)+pow(z-{side}*0.6,2))-{side}/5",
    "speed": "@a ! gaussian 1.5px ! gradient_magnitude ! expr 1/(1+a*a/9)",
    "flats": "@white ! crop size={side},{side},4 ! expr (240+a)*{scale} type={type}",
}


def images_in(steps: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"@(\w+)", steps)))


class Scene:
    def __init__(self, library: Library, folder: Path, shape: tuple[int, ...], kind: str) -> None:
        self.library, self.shape, self.kind = library, shape, kind
        self.arrays: dict[str, Array] = {}
        self.images: dict[str, int] = {}
        self.owners: list[int] = []
        side, flat = shape[0], len(shape) == 2
        scale = 16 if kind == "u16" else 1  # 12 bits
        levels = {"faint": 2, "slope": 5, "noise": 8, "ground": 40, "low": 55, "high": 120}
        self.settings: dict[str, Any] = {
            **{name: level * scale for name, level in levels.items()},
            "brightest": 250 * scale,
            "top": 256 * scale,
            "scale": scale,
            "type": kind,
            "other_type": "u8" if kind == "f32" else "f32",
            "side": side,
            "size": ",".join(map(str, shape)),
            "cropped": side - 16,
            "enlarged": side * 5 // 4,
            "cells": side // 20 + 1,
            "wave": 4 * np.pi / (side - 1),
            "wide": 25 if flat else 8,
            "backwards": "y,x" if flat else "z,y,x",
            "last_axis": "y" if flat else "z",
            "other_axes": "@along_y" if flat else "@along_y,@along_z",
            # It magnifies too, so it samples nothing outside, where the peers have other rules.
            "turn": self.transform_file(folder / f"turn{side}.tfm", *self.turn(0.3, 0.7)),
            "nudge": self.transform_file(folder / f"nudge{side}.tfm", *self.turn(0.1, 1)),
        }

    def turn(self, angle: float, scale: float) -> tuple[Array, Array]:
        """The matrix and the offset, x first, of a turn about the middle."""
        n = len(self.shape)
        axis = np.cross(np.eye(3), np.array([1, 2, 3]) / np.sqrt(14) if n == 3 else [0, 0, 1])
        rotation = np.eye(3) + np.sin(angle) * axis + (1 - np.cos(angle)) * axis @ axis
        matrix, middle = scale * rotation[:n, :n], (np.array(self.shape) - 1) / 2
        return matrix, middle - matrix @ middle

    @staticmethod
    def transform_file(path: Path, matrix: Array, offset: Array) -> str:
        n, numbers = len(offset), " ".join(f"{each:.17g}" for each in (*matrix.flat, *offset))
        path.write_text(
            f"#Insight Transform File V1.0\nTransform: AffineTransform_double_{n}_{n}\n"
            f"Parameters: {numbers}\nFixedParameters:{' 0' * n}\n"
        )
        return str(path)

    def kernel(self, width: int) -> Array:
        """Positive, with a sum of 1, and not separable."""
        values = np.random.default_rng(1).uniform(0.1, 1, (width,) * len(self.shape))
        return np.asarray(values / values.sum(), np.float32)

    def array(self, name: str) -> Array:
        widths = {"kernel3": 3, "kernel7": 7, "wide_kernel": 31 if len(self.shape) == 2 else 15}
        if name in widths:
            return self.arrays.setdefault(name, self.kernel(widths[name]))
        if name not in self.arrays:
            with self.pipeline(RECIPES[name], "cpu") as recipe:
                self.owners.append(recipe.result())
            self.arrays[name] = self.library.view(self.owners[-1])
        return self.arrays[name]

    def image(self, name: str) -> int:
        """It has the plain geometry that the peers give to an array."""
        if name not in self.images:
            self.images[name] = self.library.wrap(self.array(name), len(self.shape))
        return self.images[name]

    def pipeline(self, steps: str, devices: str) -> Pipeline:
        text = steps.format(**self.settings)
        images = {name: self.image(name) for name in images_in(text)}
        self.library.set("devices", devices)
        return Pipeline(self.library, text, images)

    def close(self) -> None:
        for image in (*self.images.values(), *self.owners):
            self.library.call("image_release", image)
