"""Sentences and windows of tokens from the Jargon File, which is in the public domain.

Its first four fifths are the part "train", and the rest is the part "test".
"""

import gzip
import re
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

from tarebench.arrays import Arrays
from tarebench.files import existing
from tarebench.models import pretrained

_SENTENCES, _SENTENCE_TOKENS = 1000, 32
_TEST_WINDOWS, _WINDOW_TOKENS = 64, 128


def _paragraphs(data: Path, part: str) -> list[str]:
    """Only prose, and without the braces of cross-references."""
    with gzip.open(existing(data / "jargon.txt.gz"), "rt", encoding="utf-8") as file:
        blocks = re.split(r"\n\s*\n", re.sub("[{}]", "", file.read()))
    paragraphs = [" ".join(block.split()) for block in blocks]
    prose = [each for each in paragraphs if len(each) > 200 and not re.search(r"[|+_]{2}", each)]
    cut = len(prose) * 4 // 5
    return prose[:cut] if part == "train" else prose[cut:]


def sentences(data: Path, part: str, model: str) -> Arrays:
    paragraphs = _paragraphs(data, part)
    found = (each for text in paragraphs for each in re.split(r"(?<=[.!?]) (?=[A-Z])", text))
    chosen = [sentence for sentence in found if 40 <= len(sentence) <= 160][:_SENTENCES]
    return pretrained.tokenize(model, chosen, _SENTENCE_TOKENS)


def windows(data: Path, part: str, model: str) -> Arrays:
    """`model` is one of the pretrained transformers, or a name at Hugging Face."""
    tokenizer = AutoTokenizer.from_pretrained(pretrained.SOURCES.get(model, model))
    ids = np.array(tokenizer("\n".join(_paragraphs(data, part)), verbose=False).input_ids)
    rows = ids[: len(ids) - len(ids) % _WINDOW_TOKENS].reshape(-1, _WINDOW_TOKENS)
    if part == "test":
        rows = rows[:: len(rows) // _TEST_WINDOWS][:_TEST_WINDOWS]
    return {"input_ids": rows, "attention_mask": np.ones_like(rows), "labels": rows}
