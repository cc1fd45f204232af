"""Hugging Face's models as Optimum and ONNX Runtime GenAI export them, with key-value caches."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from tarebench.files import kept

# It needs an older Transformers than the other suites have, and so gets a folder of its own.
_OPTIMUM = (
    "optimum-onnx==0.1.0",
    "optimum==2.1.0",
    "transformers==4.57.6",
    "huggingface_hub==0.36.2",
    "tokenizers==0.22.2",
    "sentencepiece==0.2.3",
    "requests==2.34.2",
    "urllib3==2.8.1",
    "charset_normalizer==3.5.3",
)
_GENAI = ("onnxruntime-genai==0.18.0",)


def quietly(*command: str | Path, packages: Path | None = None) -> str:
    """Returns what it printed, and shows its messages only if it fails."""
    environment = os.environ | ({"PYTHONPATH": str(packages)} if packages else {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def _installed(requirements: tuple[str, ...], folder: Path) -> Path:
    install = (sys.executable, "-m", "pip", "install", "--no-deps", *requirements, "--target")
    return kept(folder, partial(quietly, *install))


def optimum_packages(work: Path) -> Path:
    return _installed(_OPTIMUM, work / "optimum")


def by_optimum(repository: str, task: str, work: Path) -> Path:
    """Returns the folder of the files."""
    export = (sys.executable, "-m", "optimum.exporters.onnx", "-m", repository, "--task", task)
    folder = work / f"{repository.partition('/')[2]}-optimum"
    return kept(folder, partial(quietly, *export, packages=optimum_packages(work)))


def by_genai(repository: str, work: Path) -> Path:
    """Returns a float model whose attention is ONNX Runtime's GroupQueryAttention."""
    packages = _installed(_GENAI, work / "genai")
    export = (
        *(sys.executable, "-m", "onnxruntime_genai.models.builder", "-m", repository),
        *("-p", "fp32", "-e", "cpu", "-c", str(work / "genai-cache")),
        *("--extra_options", "hf_token=false", "-o"),
    )
    folder = work / f"{repository.partition('/')[2]}-genai"
    return kept(folder, partial(quietly, *export, packages=packages)) / "model.onnx"
