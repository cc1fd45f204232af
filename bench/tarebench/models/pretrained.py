"""Pretrained transformers from Hugging Face."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import transformers as hf

from tarebench.files import kept
from tarebench.models import transformers
from tarebench.models.export import Exportable, export

SOURCES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "distilgpt2": "distilbert/distilgpt2",
    "vit": "google/vit-base-patch16-224",
}
_KINDS: dict[str, tuple[Any, Callable[[Any], Exportable]]] = {
    "minilm": (hf.AutoModel, transformers.sentence_embedder),
    "distilbert": (hf.AutoModelForSequenceClassification, transformers.text_classifier),
    "distilgpt2": (hf.AutoModelForCausalLM, transformers.decoder),
    "vit": (hf.AutoModelForImageClassification, transformers.image_classifier),
}


def load(name: str) -> Exportable:
    kind, wrap = _KINDS[name]
    return wrap(kind.from_pretrained(SOURCES[name]))


def tokenize(name: str, texts: list[str], length: int) -> dict[str, Any]:
    """Pads or cuts each text to `length` tokens."""
    tokens = hf.AutoTokenizer.from_pretrained(SOURCES[name])(
        texts, padding="max_length", max_length=length, truncation=True, return_tensors="np"
    )
    return {key: tokens[key] for key in ("input_ids", "attention_mask")}


def onnx_file(name: str, work: Path) -> Path:
    return kept(work / f"{name}.onnx", lambda path: export(load(name), "torchscript", path))
