"""Packs the GPU check into a folder that can be copied to another machine."""

import argparse
import gzip
import math
import os
import re
import shutil
import struct
import sys
import tempfile
from pathlib import Path

from bundle import LIBTORCH, bundle, locate_libraries, needed_by
from report import BadSetupError

SAMPLES = {"train": 6144, "t10k": 2000}

# Among Bazel's runfiles.
TARE = Path("calib/cli/tare")
KERNEL_CHECK = Path("calib/sim/gpu/cuda/kernel_check")
OPERATOR_CHECK = Path("tests/conformance/operator_check")
DEMO = Path("examples/fashion_mnist")
DATA = Path("../fashion_mnist")


def libtorch_version(program: Path) -> str:
    libtorch = locate_libraries(program)["libc10.so"].parent.parent
    header = (libtorch / "include/torch/headeronly/version.h").read_text()
    return ".".join(re.findall(r"#define TORCH_VERSION_(?:MAJOR|MINOR) (\d+)", header))


def copy_first_samples(source: Path, target: Path, count: int) -> None:
    with gzip.open(source) as idx:
        magic = idx.read(4)
        sizes = struct.Struct(f">{magic[3]}I")
        _, *sample = sizes.unpack(idx.read(sizes.size))
        values = idx.read(count * math.prod(sample))
    target.write_bytes(gzip.compress(magic + sizes.pack(count, *sample) + values, 6, mtime=0))


def fill(folder: Path, samples: dict[str, int]) -> None:
    for name in ("bin", "lib", "data"):
        (folder / name).mkdir(parents=True)
    # The tool first, since its libstdc++ is the newer one, and serves all.
    for program in (TARE, KERNEL_CHECK, OPERATOR_CHECK):
        # The other machine has LibTorch, in PyTorch's wheel.
        bundle(program, folder / "bin" / program.name, leave_out=LIBTORCH)
    (folder / "libtorch_version").write_text(libtorch_version(TARE))
    scripts = [
        script
        for script in Path("tools/gpu_check").glob("*.py")
        if script.name not in ("pack.py", "check_test.py")
    ]
    for file in (*scripts, DEMO / "classifier.py", DEMO / "model.onnx"):
        shutil.copyfile(file, folder / file.name)
    shutil.copyfile("THIRD_PARTY_NOTICES.md", folder / "THIRD_PARTY_NOTICES.md")
    for split, count in samples.items():
        for name in (f"{split}-images-idx3-ubyte.gz", f"{split}-labels-idx1-ubyte.gz"):
            copy_first_samples(DATA / name, folder / "data" / name, count)


def pack(folder: Path, samples: dict[str, int]) -> int:
    """Returns the folder's size. It appears whole or not at all."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadSetupError(f"{folder} is in the way; remove it, or name a new or empty folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".gpu_check.") as scratch:
        draft = Path(scratch) / "draft"
        fill(draft, samples)
        draft.rename(folder)
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def require_cuda_build(program: Path) -> None:
    if "libtorch_cuda.so" not in needed_by(program):
        raise BadSetupError(
            "this build's LibTorch has no CUDA; "
            "run: TARE_LIBTORCH=cuda ./bazelw run //tools/gpu_check:pack -- FOLDER"
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="pack", description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    folder = os.environ.get("BUILD_WORKING_DIRECTORY", ".") / parser.parse_args().folder
    try:
        require_cuda_build(TARE)
        size = pack(folder, SAMPLES)
    except (BadSetupError, OSError) as error:
        print(f"pack: {error}", file=sys.stderr)
        return 2
    print(f"Packed {size / 1e6:.1f} MB. Copy it, then run: python3 {folder}/check.py")
    return 0


if __name__ == "__main__":
    sys.exit(main())
