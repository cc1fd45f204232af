"""Hugging Face's transformers as modules of plain tensors, ready to export."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import DynamicCache

from tarebench.models.export import Axes, Exportable

TOKENS: Axes = {0: "batch", 1: "sequence"}


class _Logits(nn.Module):
    def __init__(self, model: Any, names: list[str], **fixed: Any) -> None:
        super().__init__()
        self.model, self.names, self.fixed = model, names, fixed

    def forward(self, *inputs: Tensor) -> Tensor:
        logits: Tensor = self.model(**dict(zip(self.names, inputs, strict=True)), **self.fixed)[0]
        return logits


class _SentenceEmbedding(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        input_ids, attention_mask = inputs
        tokens = self.model(input_ids=input_ids, attention_mask=attention_mask)[0]
        mask = attention_mask.unsqueeze(-1).expand(tokens.size()).to(tokens.dtype)
        mean = (tokens * mask).sum(1) / mask.sum(1).clamp(min=1e-9)
        return nn.functional.normalize(mean, dim=1)


class _CachedDecoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        input_ids, attention_mask, position_ids, *past = inputs
        cache = DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = self.model(
            input_ids=input_ids,
            attention_mask=attention_mask,
            position_ids=position_ids,
            past_key_values=cache,
        ).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


class _CrossDecoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        input_ids, encoded, mask = inputs
        logits: Tensor = self.model(
            decoder_input_ids=input_ids,
            encoder_outputs=(encoded,),
            attention_mask=mask,
            use_cache=False,
        ).logits
        return logits


def _tokens(length: int = 5, axes: Axes = TOKENS) -> tuple[Tensor, Axes]:
    return torch.ones(2, length, dtype=torch.int64), axes


def sentence_embedder(model: Any) -> Exportable:
    """An encoder, with the mean pooling and the L2 norm of sentence-transformers."""
    inputs = {"input_ids": _tokens(), "attention_mask": _tokens()}
    return Exportable(_SentenceEmbedding(model), inputs, ["sentence_embedding"])


def text_classifier(model: Any) -> Exportable:
    inputs = {"input_ids": _tokens(), "attention_mask": _tokens()}
    return Exportable(_Logits(model, list(inputs)), inputs, ["logits"])


def image_classifier(model: Any) -> Exportable:
    size = model.config.image_size
    inputs = {"pixel_values": (torch.zeros(2, 3, size, size), {0: "batch"})}
    return Exportable(_Logits(model, list(inputs)), inputs, ["logits"])


def decoder(model: Any) -> Exportable:
    inputs = {"input_ids": _tokens(), "attention_mask": _tokens()}
    return Exportable(_Logits(model, list(inputs), use_cache=False), inputs, ["logits"])


def cross_decoder(model: Any) -> Exportable:
    """The second half of a model that translates one sequence into another."""
    source: Axes = {0: "batch", 1: "source"}
    inputs = {
        "input_ids": _tokens(),
        "encoder_hidden_states": (torch.zeros(2, 3, model.config.hidden_size), source),
        "encoder_attention_mask": _tokens(3, source),
    }
    return Exportable(_CrossDecoder(model), inputs, ["logits"])


def cached_decoder(model: Any) -> Exportable:
    """With the names that Hugging Face's own exports have."""
    config = model.config
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    shape = (2, heads, 3, config.hidden_size // config.num_attention_heads)
    parts = [f"{i}.{part}" for i in range(config.num_hidden_layers) for part in ("key", "value")]
    inputs = {
        "input_ids": _tokens(),
        "attention_mask": _tokens(5 + 3, {0: "batch", 1: "total"}),
        "position_ids": _tokens(),
    }
    for part in parts:
        inputs[f"past_key_values.{part}"] = torch.zeros(shape), {0: "batch", 2: "past"}
    outputs = ["logits", *(f"present.{part}" for part in parts)]
    return Exportable(_CachedDecoder(model), inputs, outputs)
