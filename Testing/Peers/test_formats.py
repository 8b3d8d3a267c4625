"""Files both ways between voxpipe and SimpleITK, nibabel, tifffile and pydicom.

voxpipe's side of each exchange is a raw file and its `info`, or a MetaImage header that is typed
here, so that a mistake which its reader and writer share cannot cancel out.
"""

import io
import itertools
import json
import os
import struct
import sys
import tempfile
import unittest
from dataclasses import dataclass, replace
from pathlib import Path

import nibabel
import numpy as np
import PIL.Image
import pydicom
import SimpleITK as sitk
import tifffile
from command import Voxpipe
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

TYPES = {
    "u8": "UCHAR",
    "i8": "CHAR",
    "u16": "USHORT",
    "i16": "SHORT",
    "u32": "UINT",
    "i32": "INT",
    "u64": "ULONG_LONG",
    "i64": "LONG_LONG",
    "f32": "FLOAT",
    "f64": "DOUBLE",
}
CONTAINERS = [".nii", ".nii.gz", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd"]
RAS = np.diag([-1.0, -1, 1])
HAS_DICOM = os.environ.get("VOXPIPE_HAS_DICOM") == "1"


def dtype(name):
    return np.dtype(f"<{name[0]}{int(name[1:]) // 8}")


@dataclass
class Volume:
    """The pixels are indexed t, z, y, x, component. The geometry has as many axes as the image."""

    type: str
    pixels: np.ndarray
    spacing: np.ndarray
    origin: np.ndarray
    direction: np.ndarray

    @property
    def axes(self):
        return len(self.spacing)

    @property
    def components(self):
        return self.pixels.shape[-1]

    def array(self):
        """Without the axes that the image does not have."""
        pixels = self.pixels.reshape(self.pixels.shape[4 - self.axes :])
        return pixels if self.components > 1 else pixels[..., 0]

    def affine(self):
        """NIfTI's, which is in RAS."""
        direction, spacing, origin = self.spatial()
        return nibabel.affines.from_matvec(RAS @ direction * spacing, RAS @ origin)

    def spatial(self):
        direction, spacing, origin, n = np.eye(3), np.ones(3), np.zeros(3), min(3, self.axes)
        direction[:n, :n], spacing[:n] = self.direction[:n, :n], self.spacing[:n]
        origin[:n] = self.origin[:n]
        return direction, spacing, origin


def make_volume(name, axes, components, seed):
    random = np.random.default_rng(seed)
    shape = (*[1] * (4 - axes), *[2, 6, 7, 9][4 - axes :], components)
    if name[0] == "f":
        pixels = random.normal(0, 1000, shape).astype(dtype(name))
    else:
        limits = np.iinfo(dtype(name))
        pixels = random.integers(limits.min, limits.max, shape, dtype(name), endpoint=True)
    direction, n = np.eye(axes), min(3, axes)
    turn = random.normal(0, 1.5, 3) * ([0, 0, 1] if axes == 2 else 1)
    direction[:n, :n] = Rotation.from_rotvec(turn).as_matrix()[:n, :n]
    direction[:, 0] *= random.choice([-1, 1])
    origin = random.uniform(-100, 100, axes) * [1, 1, 1, 0][:axes]
    return Volume(name, pixels, random.uniform(0.2, 3, axes), origin, direction)


def volumes():
    """Each type as a volume of one component, and once more in another shape."""
    shapes = itertools.cycle([(2, 1), (3, 3), (4, 1), (2, 2), (3, 5), (4, 2), (2, 4)])
    for seed, name in enumerate(TYPES):
        yield make_volume(name, 3, 1, seed)
        yield make_volume(name, *next(shapes), 100 + seed)


def to_itk(volume):
    image = sitk.GetImageFromArray(volume.array(), isVector=volume.components > 1)
    image.SetSpacing(volume.spacing)
    image.SetOrigin(volume.origin)
    image.SetDirection(volume.direction.ravel())
    return image


class Exchange(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.voxpipe = Voxpipe(Path(os.environ["VOXPIPE"]), self.folder)

    def path(self, extension):
        """A new name, since ITK would read a.nii in the place of a.nii.gz."""
        return str(self.folder / f"scan \u00e9 {len(list(self.folder.iterdir()))}{extension}")

    def read(self, path):
        info = json.loads(self.voxpipe.call("info", "--json", path))
        raw = self.folder / "read.raw"
        self.voxpipe.call("run", "read", path, "!", "write", str(raw))
        shape = (*[*info["size"], 1][3::-1], info["components"])
        return info, np.fromfile(raw, dtype(info["type"])).reshape(shape)

    def write(self, volume, extension, *settings):
        def numbers(values):
            return " ".join(repr(float(value)) for value in values)

        source, path = self.folder / "source", self.path(extension)
        size = volume.pixels.shape[3::-1][: volume.axes]
        header = (
            f"NDims = {volume.axes}\nDimSize = {numbers(size)}\n"
            f"ElementSpacing = {numbers(volume.spacing)}\nOffset = {numbers(volume.origin)}\n"
            f"TransformMatrix = {numbers(volume.direction.T.ravel())}\nDistanceUnits = mm\n"
            f"ElementNumberOfChannels = {volume.components}\n"
            f"ElementType = MET_{TYPES[volume.type]}\nElementDataFile = LOCAL\n"
        )
        source.write_bytes(header.encode() + volume.pixels.tobytes())
        self.voxpipe.call("run", "read", str(source), "!", "write", path, *settings)
        return path

    def assert_we_read(self, path, volume, tolerance=1e-5):
        info, pixels = self.read(path)
        assert_array_equal(pixels, volume.pixels, strict=True)
        direction, spacing, origin = volume.spatial()
        assert_allclose(info["spacing"], spacing, rtol=tolerance)
        assert_allclose(info["origin"], origin, rtol=tolerance)
        assert_allclose(info["direction"], direction.ravel(), atol=tolerance)
        if volume.axes == 4:
            assert_allclose(info["time_step"], volume.spacing[3], rtol=tolerance)
        return info

    def assert_itk_reads(self, path, volume):
        image = sitk.ReadImage(path)
        assert_array_equal(sitk.GetArrayFromImage(image), volume.array(), strict=True)
        assert_allclose(image.GetSpacing(), volume.spacing, rtol=1e-5)
        assert_allclose(image.GetOrigin(), volume.origin, rtol=1e-5)
        assert_allclose(image.GetDirection(), volume.direction.ravel(), atol=1e-5)


class WithSimpleITK(Exchange):
    def cases(self):
        for (i, volume), extension in itertools.product(enumerate(volumes()), CONTAINERS):
            yield volume, extension, extension[1] in "mn" and "nii" not in extension and i % 3 == 0

    def test_we_read_its_files(self):
        for volume, extension, compress in self.cases():
            with self.subTest(extension, type=volume.type, shape=volume.pixels.shape):
                path = self.path(extension)
                sitk.WriteImage(to_itk(volume), path, compress)
                self.assert_we_read(path, volume)

    def test_it_reads_ours(self):
        for volume, extension, compress in self.cases():
            with self.subTest(extension, type=volume.type, shape=volume.pixels.shape):
                settings = ["compression=deflate"] if compress else []
                self.assert_itk_reads(self.write(volume, extension, *settings), volume)

    def test_many_compressed_blocks(self):
        volume = make_volume("i16", 3, 2, 0)
        volume.pixels = np.tile(volume.pixels, (1, 8, 30, 20, 1))
        volume.pixels[0, ::3] += np.random.default_rng(0).integers(
            0, 99, volume.pixels.shape[2:], "i2"
        )
        for extension in (".nii.gz", ".nrrd", ".mha"):
            with self.subTest(extension):
                self.assert_itk_reads(self.write(volume, extension, "compression=deflate"), volume)

    def test_a_shear_is_kept(self):
        shear = np.array([[1, 0, 0], [0, 0.8, 0], [0, -0.6, 1]])
        volume = replace(make_volume("i16", 3, 1, 0), direction=shear)
        for extension in (".nrrd", ".mha"):
            self.assert_itk_reads(self.write(volume, extension), volume)
        assert_allclose(nibabel.load(self.write(volume, ".nii")).affine, volume.affine(), atol=1e-5)

    def test_it_takes_channels_for_slices(self):
        volume = make_volume("f32", 2, 3, 0)
        image = sitk.ReadImage(self.write(volume, ".tif"))
        assert_array_equal(sitk.GetArrayFromImage(image), np.moveaxis(volume.array(), 2, 0))
        assert_allclose(image.GetSpacing()[:2], volume.spacing[:2], rtol=1e-5)

    def test_pictures_and_their_series(self):
        kinds = [(".png", "u8", 3), (".png", "u16", 1), (".tif", "i16", 1), (".tif", "f32", 1)]
        for extension, name, components in kinds:
            with self.subTest(extension, type=name):
                volume = make_volume(name, 3, components, 0)
                pattern = self.write(volume, f" %02d{extension}")
                slices = [pattern % z for z in range(volume.pixels.shape[1])]
                stack = sitk.ReadImage(slices)
                assert_array_equal(sitk.GetArrayFromImage(stack), volume.array(), strict=True)
                assert_allclose(stack.GetSpacing()[:2], volume.spacing[:2], rtol=1e-5)

                sitk.WriteImage(to_itk(volume), slices)
                info, pixels = self.read(pattern.replace("%02d", "*"))
                assert_array_equal(pixels, volume.pixels, strict=True)
                # ITK writes five digits into a PNG.
                assert_allclose(info["spacing"][:2], volume.spacing[:2], rtol=1e-4)


class WithNibabel(Exchange):
    @staticmethod
    def array(volume):
        """Indexed x, y, z, t, component."""
        pixels = volume.pixels.transpose(3, 2, 1, 0, 4)
        return pixels if volume.components > 1 else pixels.reshape(pixels.shape[: volume.axes])

    def test_we_read_its_files(self):
        kinds = [
            (nibabel.Nifti1Image, ".nii"),
            (nibabel.Nifti2Image, ".nii.gz"),
            (nibabel.Nifti1Pair, ".img"),
            (nibabel.Nifti2Pair, ".hdr.gz"),
        ]
        for (i, volume), (kind, extension) in itertools.product(enumerate(volumes()), kinds):
            with self.subTest(extension, type=volume.type, shape=volume.pixels.shape):
                header = kind.header_class(endianness="<>"[i // 2 % 2])
                image = kind(self.array(volume), None, header, dtype=volume.pixels.dtype)
                image.header.set_qform(volume.affine(), code=i % 3 != 1)
                image.header.set_sform(volume.affine(), code=i % 3 != 2)
                image.header.set_xyzt_units("micron", "msec")
                image.header["pixdim"][4] = 1000 * volume.spacing[-1]
                path = self.path(extension)
                image.to_filename(path)
                self.assertEqual(self.assert_we_read(path, volume, 1e-4)["unit"], "um")

    def test_we_scale_as_it_does(self):
        image = nibabel.Nifti1Image(self.array(make_volume("f32", 3, 1, 0)), np.eye(4), dtype="i2")
        image.to_filename(path := self.path(".nii"))
        assert_allclose(self.read(path)[1][0, ..., 0].T, nibabel.load(path).get_fdata(), rtol=1e-7)

    def test_it_reads_ours(self):
        wide = make_volume("u8", 3, 1, 0)
        wide.pixels = np.tile(wide.pixels, (1, 1, 1, 4000, 1))
        for volume, extension in itertools.product([*volumes(), wide], CONTAINERS[:3]):
            with self.subTest(extension, type=volume.type, shape=volume.pixels.shape):
                image = nibabel.load(self.write(volume, extension))
                assert_array_equal(np.asarray(image.dataobj), self.array(volume), strict=True)
                assert_allclose(image.get_sform(), volume.affine(), atol=1e-5)
                assert_allclose(image.get_qform(), volume.affine(), atol=1e-4)
                assert_allclose(image.header.get_zooms()[: volume.axes], volume.spacing, rtol=1e-6)
                self.assertEqual(image.header.get_xyzt_units(), ("mm", "sec"))


class WithTifffile(Exchange):
    def test_we_read_its_files(self):
        options = [
            {},
            {"byteorder": ">", "compression": "zlib"},
            {"bigtiff": True, "tile": (16, 16)},
        ]
        for (i, volume), ome in itertools.product(enumerate(volumes()), (True, False)):
            if volume.type not in (
                set(TYPES) - {"u64", "i64"} if ome else {"u8", "u16", "i16", "f32"}
            ):
                continue
            with self.subTest(ome=ome, type=volume.type, shape=volume.pixels.shape):
                x, y, z = spacing = volume.spatial()[1]
                sizes = {"PhysicalSizeX": x, "PhysicalSizeY": y, "PhysicalSizeZ": z}
                tifffile.imwrite(
                    path := self.path(".tif"),
                    np.moveaxis(volume.pixels, 4, 2),
                    ome=ome,
                    imagej=not ome,
                    photometric="minisblack",
                    resolution=None if ome else (1 / x, 1 / y),
                    metadata={"axes": "TZCYX", **(sizes if ome else {"spacing": z, "unit": "um"})},
                    **options[i % (3 if ome else 2)],
                )
                info, pixels = self.read(path)
                assert_array_equal(pixels, volume.pixels, strict=True)
                assert_allclose(info["spacing"], spacing, rtol=1e-5)
                self.assertEqual(info["unit"], "um")

    def test_we_read_its_complex_numbers(self):
        pairs = make_volume("f32", 3, 2, 0).pixels
        tifffile.imwrite(path := self.path(".tif"), pairs.view("c8")[0, ..., 0], byteorder=">")
        assert_array_equal(self.read(path)[1], pairs, strict=True)

    def test_it_reads_ours(self):
        for i, volume in enumerate(volumes()):
            with self.subTest(type=volume.type, shape=volume.pixels.shape):
                path = self.write(volume, ".tif", "compression=" + ("none", "deflate")[i % 3 == 0])
                with tifffile.TiffFile(path) as file:
                    series, notes, page = file.series[0], file.imagej_metadata, file.pages[0]
                    pixels = series.asarray()
                    if "C" in series.axes:
                        pixels = np.moveaxis(pixels, series.axes.index("C"), -1)
                    assert_array_equal(pixels, volume.array(), strict=True)
                    mm = {"mm": 1, "cm": 10}[notes["unit"]]
                    spacing = [mm / density for density in page.resolution]
                    spacing += [notes[key] for key in ("spacing", "finterval") if key in notes]
                    assert_allclose(spacing, volume.spacing, rtol=1e-5)

    def test_it_reads_our_ome(self):
        for i, volume in enumerate([*volumes(), make_volume("u8", 3, 3, 0)]):
            if volume.type in ("u64", "i64"):
                continue
            with self.subTest(type=volume.type, shape=volume.pixels.shape):
                setting = "compression=" + ("none", "deflate")[i % 3 == 0]
                path = self.write(volume, " <&'\">.ome.tif", setting)
                with tifffile.TiffFile(path) as file:
                    self.assertEqual(file.series[0].kind, "ome")
                    pixels = file.series[0].asarray(squeeze=False)  # t, z, c, y, x, sample
                    notes = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
                pixels = np.moveaxis(pixels, 2, 4).reshape(volume.pixels.shape)
                assert_array_equal(pixels, volume.pixels, strict=True)
                keys = ["PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ", "TimeIncrement"]
                assert_array_equal([notes[key] for key in keys[: volume.axes]], volume.spacing)
                self.assertEqual({notes[key + "Unit"] for key in keys[:3]}, {"mm"})
                if volume.type != "f64":  # ITK reads no TIFF of 64 bits
                    assert_allclose(sitk.ReadImage(path).GetSpacing()[:2], volume.spacing[:2], 1e-5)

    def test_old_style_jpeg(self):
        """No library writes it any more, but its commonest form is a JPEG file and a directory."""
        ramps = (np.indices((32, 48, 3)) * np.array([2, 2, 30])[:, None, None, None]).sum(0)
        picture = io.BytesIO()
        PIL.Image.fromarray(ramps.astype("u1")).save(picture, "JPEG", quality=95)
        stream = picture.getvalue() + b"\0\0"
        tags = {
            256: 48,
            257: 32,
            258: 8,
            259: 6,
            262: 6,
            273: 8,
            277: 3,
            279: len(stream),
            513: 8,
            514: len(stream),
        }
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        directory = struct.pack("<H", len(tags)) + entries + bytes(4)
        Path(path := self.path(".tif")).write_bytes(
            b"II*\0" + struct.pack("<I", 8 + len(stream)) + stream + directory
        )
        assert_allclose(self.read(path)[1][0, 0].astype(int), ramps, atol=6)


@unittest.skipUnless(HAS_DICOM, "this build has no GDCM")
class WithDicomWriters(Exchange):
    def write_slices(self, volume, compressor):
        folder = Path(self.path(""))
        folder.mkdir()
        image, writer = to_itk(volume), sitk.ImageFileWriter()
        writer.KeepOriginalImageUIDOn()
        writer.SetUseCompression(bool(compressor))
        writer.SetCompressor(compressor)
        for z, number in enumerate(np.random.default_rng(0).permutation(image.GetDepth())):
            part = image[:, :, z : z + 1]
            for tag, value in [
                ("0008|0060", "CT"),
                ("0020|000e", "2.25.1"),
                ("0020|0013", str(number)),
            ]:
                part.SetMetaData(tag, value)
            writer.SetFileName(str(folder / f"{number}.dcm"))
            writer.Execute(part)
        return folder

    def test_series_from_itk(self):
        for name, compressor in itertools.product(("u8", "u16", "i16"), ("", "JPEG", "JPEG2000")):
            with self.subTest(compressor, type=name):
                volume = make_volume(name, 3, 1, 1)
                volume.pixels = np.tile(volume.pixels, (1, 1, 8, 8, 1))
                volume.direction[:, 0] *= np.sign(np.linalg.det(volume.direction))
                folder = self.write_slices(volume, compressor)
                syntax = pydicom.dcmread(folder / "0.dcm").file_meta.TransferSyntaxUID
                self.assertEqual(syntax.is_compressed, bool(compressor))
                self.assert_we_read(str(folder), volume)

    def test_a_jpeg_that_stops_early_is_refused(self):
        volume = make_volume("u16", 3, 1, 1)
        volume.pixels = np.tile(volume.pixels, (1, 1, 8, 8, 1))
        path = self.write_slices(volume, "JPEG") / "0.dcm"
        stored = path.read_bytes()
        path.write_bytes(stored[:-2000] + b"\xff\xd9" + stored[-1998:])
        one_line = r"statistics: voxpipe: .*0\.dcm\": .*damaged.*\n\Z"
        with self.assertRaisesRegex(RuntimeError, one_line):
            self.voxpipe.call("run", "read", str(path), "!", "statistics")

    @staticmethod
    def data_set(pixels, colours):
        data = pydicom.Dataset()
        data.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
        data.set_pixel_data(pixels, colours, 8 * pixels.itemsize)
        return data

    def assert_reads_as(self, data, due, tolerance=0):
        pydicom.dcmwrite(path := self.path(".dcm"), data, enforce_file_format=True)
        assert_allclose(self.read(path)[1].squeeze().astype(float), due, rtol=0, atol=tolerance)

    def test_transfer_syntaxes(self):
        for components, name in [(1, "i16"), (3, "u8")]:
            pixels = make_volume(name, 3, components, 0).array()
            data = self.data_set(pixels, "RGB" if components > 1 else "MONOCHROME2")
            for syntax in (
                "DeflatedExplicitVRLittleEndian",
                "ImplicitVRLittleEndian",
                "ExplicitVRLittleEndian",
            ):
                data.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
                self.assert_reads_as(data, pixels)
            data.compress(pydicom.uid.RLELossless)
            self.assert_reads_as(data, pixels)

    def test_big_endian_planes(self):
        for name in ("u8", "u16"):
            pixels = make_volume(name, 3, 3, 0).array()
            data = self.data_set(pixels, "RGB")
            data.PlanarConfiguration = 1
            data.PixelData = np.moveaxis(pixels, 3, 1).byteswap().tobytes()
            data.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRBigEndian
            self.assert_reads_as(data, pixels)

    def test_colours(self):
        pixels = make_volume("u8", 3, 3, 0).array()
        rgb = pydicom.pixels.convert_color_space(pixels, "YBR_FULL", "RGB")
        self.assert_reads_as(self.data_set(pixels, "YBR_FULL"), rgb, tolerance=1)

        data = self.data_set(pixels[..., 0], "PALETTE COLOR")
        table = np.random.default_rng(0).integers(0, 256, (256, 3), "u2")
        for i, colour in enumerate(("Red", "Green", "Blue")):
            data.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
            setattr(data, f"{colour}PaletteColorLookupTableData", (table[:, i] * 257).tobytes())
        self.assert_reads_as(data, table[pixels[..., 0]])

    def test_bits_and_floats(self):
        values = make_volume("f32", 3, 1, 0).array()
        data = self.data_set((values > 0).astype("u1"), "MONOCHROME2")
        data.BitsAllocated, data.BitsStored, data.HighBit = 1, 1, 0
        data.PixelData = pydicom.pixels.pack_bits((values > 0).astype("u1"))
        self.assert_reads_as(data, values > 0)

        del data.PixelData, data.BitsStored, data.HighBit, data.PixelRepresentation
        data.BitsAllocated, data.FloatPixelData = 32, values.tobytes()
        self.assert_reads_as(data, values)


if __name__ == "__main__":
    if not HAS_DICOM:
        print("SKIPPED: the exchange of DICOM files, since this build has no GDCM", file=sys.stderr)
    unittest.main()
