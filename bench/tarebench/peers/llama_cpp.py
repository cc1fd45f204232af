"""llama.cpp, built for this CPU from the source in llama-cpp-python's package."""

import json
import os
import shutil
import statistics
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

    def _quantized(self, kind: str) -> Path:
        """`kind` is such as Q4_0."""
        return kept(
            self._float.with_stem(f"{self._float.stem}-{kind}"),
            lambda file: quietly(self._programs / "llama-quantize", self._float, file, kind),
        )

    def prompt_rate(self, kind: str, tokens: int, threads: int) -> float:
        return self._rate(kind, threads, "-p", str(tokens), "-n", "0", "-r", "1", "--no-warmup")

    def decoding_rate(self, kind: str, context: int, threads: int) -> float:
        return self._rate(kind, threads, "-p", "0", "-n", "16", "-d", str(context), "-r", "3")

    def _rate(self, kind: str, threads: int, *flags: str) -> float:
        """In tokens per second, with flash attention or without, whichever is faster."""
        command = (self._programs / "llama-bench", "-m", self._quantized(kind), "-t", str(threads))
        report = json.loads(quietly(*command, "-o", "json", "-fa", "0,1", *flags))
        return max(float(statistics.median(each["samples_ts"])) for each in report)
