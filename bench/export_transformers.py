"""Exports four pretrained transformers to ONNX, and tokenizes a text for them.

The text is the Jargon File, which is in the public domain: jargon.txt.gz, in Debian's package
jargon-text. Its first four fifths serve for calibration and training, and the rest for scoring.
Files that exist are kept.
"""

import argparse
import gzip
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image

import imagenet
import transformer_models as models

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DISTILGPT2 = "distilbert/distilgpt2"
VIT = "google/vit-base-patch16-224"

SENTENCE_TOKENS = 32
WINDOW_TOKENS = 128
_SCORED_SENTENCES = 1000
_SCORED_WINDOWS = 64
_CALIBRATION_IMAGES = 32
_SCORED_IMAGES = 200

_EXPORTS: dict[str, tuple[Any, str, Callable[[Any], models.Exportable]]] = {
    "minilm_pooled": (transformers.AutoModel, MINILM, models.sentence_embedder),
    "distilbert": (
        transformers.AutoModelForSequenceClassification,
        DISTILBERT,
        models.text_classifier,
    ),
    "distilgpt2": (transformers.AutoModelForCausalLM, DISTILGPT2, models.decoder),
    "distilgpt2_cached": (transformers.AutoModelForCausalLM, DISTILGPT2, models.cached_decoder),
    "vit": (transformers.AutoModelForImageClassification, VIT, models.image_classifier),
}


def read_parts(jargon: Path) -> dict[str, list[str]]:
    """The paragraphs of prose, without the braces of cross-references."""
    with gzip.open(jargon, "rt", encoding="utf-8") as file:
        blocks = re.split(r"\n\s*\n", re.sub("[{}]", "", file.read()))
    paragraphs = [" ".join(block.split()) for block in blocks]
    prose = [each for each in paragraphs if len(each) > 200 and not re.search(r"[|+_]{2}", each)]
    cut = len(prose) * 4 // 5
    return {"train": prose[:cut], "test": prose[cut:]}


def sentences_of(paragraphs: list[str]) -> list[str]:
    found = (each for text in paragraphs for each in re.split(r"(?<=[.!?]) (?=[A-Z])", text))
    return [sentence for sentence in found if 40 <= len(sentence) <= 160][:_SCORED_SENTENCES]


def _tokenize(parts: dict[str, list[str]], work: Path) -> None:
    for part, paragraphs in parts.items():
        # The two encoders share their vocabulary.
        arrays = transformers.AutoTokenizer.from_pretrained(MINILM)(
            sentences_of(paragraphs),
            padding="max_length",
            max_length=SENTENCE_TOKENS,
            truncation=True,
            return_token_type_ids=True,
            return_tensors="np",
        )
        np.savez(work / f"sentences.{part}.npz", **arrays)

        tokenizer = transformers.AutoTokenizer.from_pretrained(DISTILGPT2)
        ids = np.array(tokenizer("\n".join(paragraphs), verbose=False).input_ids)
        windows = ids[: len(ids) - len(ids) % WINDOW_TOKENS].reshape(-1, WINDOW_TOKENS)
        if part == "test":
            windows = windows[:: len(windows) // _SCORED_WINDOWS][:_SCORED_WINDOWS]
        np.savez(
            work / f"windows.{part}.npz",
            input_ids=windows,
            attention_mask=np.ones_like(windows),
            labels=windows,
        )


def _preprocess(images: list[Path], work: Path) -> None:
    processor = transformers.AutoImageProcessor.from_pretrained(VIT)
    calibration, scored = imagenet.split(images, _CALIBRATION_IMAGES, seed=0)
    for part, paths in {"train": calibration, "test": scored[:_SCORED_IMAGES]}.items():
        pictures = [Image.open(path).convert("RGB") for path in paths]
        pixels = processor(pictures, return_tensors="pt")["pixel_values"].numpy()
        np.savez(work / f"images.{part}.npz", pixel_values=pixels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds imagenet500/")
    parser.add_argument("text", type=Path, help="jargon.txt.gz")
    parser.add_argument("work", type=Path, help="the folder to write to")
    parser.add_argument("--exporter", choices=("dynamo", "torchscript"), default="torchscript")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    _tokenize(read_parts(args.text), args.work)
    _preprocess(imagenet.list_images(args.data / "imagenet500"), args.work)
    hub_file = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    shutil.copyfile(hub_file, args.work / "minilm.onnx")
    for name, (kind, source, wrap) in _EXPORTS.items():
        file = args.work / f"{name}.onnx"
        if not file.is_file():
            partial = file.with_suffix(".partial")
            models.export(wrap(kind.from_pretrained(source)), args.exporter, partial)
            partial.replace(file)
        print(file, flush=True)


if __name__ == "__main__":
    main()
