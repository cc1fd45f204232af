"""Writes testdata/ with NumPy and Pillow, so that the readers meet other writers' bytes."""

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


if __name__ == "__main__":
    write_arrays()
    write_images()
