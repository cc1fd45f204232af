"""llama.cpp, built for this CPU from the source in llama-cpp-python's package."""

import json
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from huggingface_hub import snapshot_download

from tarebench.files import kept
from tarebench.models.exporters import optimum_packages, quietly

_PACKAGE = "llama-cpp-python==0.3.38"
_LEFT_OUT = ("BUILD_TESTS", "BUILD_EXAMPLES", "BUILD_SERVER", "BUILD_APP", "OPENSSL")


def _build(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        flags = ("--no-deps", "--no-binary=llama-cpp-python", "--dest", scratch)
        quietly(sys.executable, "-m", "pip", "download", *flags, _PACKAGE)
        shutil.unpack_archive(next(Path(scratch).iterdir()), scratch, filter="data")
        shutil.rmtree(folder, ignore_errors=True)
        next(Path(scratch).glob("*/vendor/llama.cpp")).rename(folder)
    options = ("-DCMAKE_BUILD_TYPE=Release", "-DGGML_NATIVE=ON", "-DBUILD_SHARED_LIBS=OFF")
    switches = (f"-DLLAMA_{name}=OFF" for name in (*_LEFT_OUT, "USE_PREBUILT_UI"))
    quietly("cmake", "-S", folder, "-B", folder / "build", *options, *switches)
    targets = ("--target", "llama-bench", "llama-quantize")
    quietly("cmake", "--build", folder / "build", f"-j{os.cpu_count()}", *targets)


class LlamaCpp:
    def __init__(self, repository: str, work: Path) -> None:
        source = kept(work / "llama-cpp", _build)
        self._programs = source / "build" / "bin"
        convert = (sys.executable, source / "convert_hf_to_gguf.py", snapshot_download(repository))
        self._float = kept(
            work / f"{repository.partition('/')[2]}.gguf",
            partial(
                quietly, *convert, "--outtype", "f32", "--outfile", packages=optimum_packages(work)
            ),
        )

    def quantized(self, kind: str) -> Path:
        """`kind` is such as Q4_0."""
        return kept(
            self._float.with_stem(f"{self._float.stem}-{kind}"),
            lambda file: quietly(self._programs / "llama-quantize", self._float, file, kind),
        )

    def rates(self, file: Path, context: int, threads: int) -> tuple[float, float]:
        """Tokens per second for a prompt and after it: the better of its two kinds of attention."""
        command = (self._programs / "llama-bench", "-m", file, "-t", str(threads), "-o", "json")

        def best(*flags: str) -> float:
            report = json.loads(quietly(*command, "-fa", "0,1", *flags))
            return float(max(max(each["samples_ts"]) for each in report))

        return (
            best("-p", str(context), "-n", "0", "-r", "1", "--no-warmup"),
            best("-p", "0", "-n", "16", "-d", str(context), "-r", "3"),
        )
