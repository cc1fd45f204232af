"""Writes testdata/ with NumPy and Pillow, so that the readers meet other writers' bytes."""

import struct
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

FOLDER = Path(__file__).parent / "testdata"


def write_arrays() -> None:
    counting = np.arange(24).reshape(2, 3, 4)
    arrays = {"bool": counting % 3 == 0, "fortran": np.asfortranarray(counting, "<i2")}
    for code in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]:
        values = counting if code[0] == "u" else counting - 12
        arrays[f"little_{code}"] = values.astype(f"<{code}")
        arrays[f"big_{code}"] = values.astype(f">{code}")
    arrays["half_limits"] = np.array([[2**-24, -65504, 1 / 3], [np.inf, 0, 0]], "f2")
    arrays["objects"] = np.array([[1], [2, 3]], object)
    arrays["text"] = np.array(["a", "b"])
    arrays["complex"] = np.zeros(2, "c8")
    arrays["records"] = np.zeros(2, [("shape", "f4")])
    members = [(name, array, (1, 0)) for name, array in arrays.items()]
    members += [(f"version{major}", counting, (major, 0)) for major in (2, 3)]
    with zipfile.ZipFile(FOLDER / "arrays.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, array, version in members:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version)


def write_bitmaps(rgba: np.typing.NDArray[np.uint8]) -> None:
    """Pillow reads these kinds, but does not write them."""
    height, width, _ = rgba.shape

    def form(size: int, rows: int, bits: int) -> bytes:
        masks = struct.pack("<4I", 0xFF, 0xFF00, 0xFF0000, 0xFF000000) * (bits == 32)
        start = struct.pack("<IiiHHI20x", size, width, rows, 1, bits, 3 * (bits == 32))
        return (start + masks).ljust(size, b"\0")

    bgr = rgba[::-1, :, 2::-1]
    colours, indices = np.unique(bgr.reshape(-1, 3), axis=0, return_inverse=True)
    for name, header, pixels in [
        ("top_down", form(40, -height, 24), bgr[::-1]),
        ("gap", form(40, height, 24) + bytes(8), bgr),
        (
            "os2",
            struct.pack("<I4H", 12, width, height, 1, 8) + colours.tobytes().rjust(768, b"\0"),
            (indices + 250).astype("u1"),
        ),
        ("v3_masks", form(56, height, 32), rgba[::-1]),
        ("v4", form(108, height, 24), bgr),
        ("v5_masks", form(124, height, 32), rgba[::-1]),
    ]:
        start = 14 + len(header)
        path = FOLDER / f"colour_{name}.bmp"
        path.write_bytes(
            b"BM" + struct.pack("<I4xI", start + pixels.size, start) + header + pixels.tobytes()
        )
        assert np.array_equal(Image.open(path).convert("RGB"), rgba[..., :3])


def write_images() -> None:
    # Six flat blocks of 8x8 pixels, which JPEG keeps nearly unchanged.
    levels = np.array([[20, 60, 100], [140, 180, 220]], "u1").repeat(8, 0).repeat(8, 1)
    colour = Image.fromarray(np.stack([levels, 255 - levels, levels // 2], -1))
    jpeg = {"quality": 100, "subsampling": 0, "optimize": True}
    colour.save(FOLDER / "colour.bmp")
    colour.save(FOLDER / "colour_progressive.jpg", progressive=True, **jpeg)
    colour.convert("CMYK").save(FOLDER / "colour_cmyk.jpg", **jpeg)
    colour.quantize(6).save(FOLDER / "colour_palette.png", transparency=0)
    Image.fromarray(levels).save(FOLDER / "grey.jpg", **jpeg)
    Image.fromarray(levels.astype("u2") * 257).save(FOLDER / "grey_16.png")

    see_through = colour.copy()
    see_through.putalpha(100)
    see_through.save(FOLDER / "colour_alpha.tiff", compression="tiff_lzw")
    see_through.save(FOLDER / "colour_alpha.webp", lossless=True)
    Image.fromarray(levels.astype("u2") * 257).save(FOLDER / "grey_16.tif", compression="tiff_lzw")
    Image.fromarray(levels > 120).save(FOLDER / "binary.bmp")
    write_bitmaps(np.asarray(see_through))

    turn = Image.Transpose
    undone_by = [turn.FLIP_LEFT_RIGHT, turn.ROTATE_180, turn.FLIP_TOP_BOTTOM, turn.TRANSPOSE]
    undone_by += [turn.ROTATE_90, turn.TRANSVERSE, turn.ROTATE_270]
    for orientation, method in enumerate(undone_by, 2):
        exif = Image.Exif()
        exif.endian = "<" if orientation % 2 else ">"
        exif[0x112] = orientation
        suffix = "jpg" if orientation == 6 else "png"
        path = FOLDER / f"colour_exif{orientation}.{suffix}"
        colour.transpose(method).save(path, exif=exif, **jpeg)
        if orientation == 7:
            colour.transpose(method).save(path.with_suffix(".webp"), exif=exif, lossless=True)
        if orientation in (3, 6):
            colour.transpose(method).save(path.with_suffix(".tif"), exif=exif)


if __name__ == "__main__":
    write_arrays()
    write_images()
