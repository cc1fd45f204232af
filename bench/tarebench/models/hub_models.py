"""Pretrained networks from Hugging Face, ready for PyTorch's exporters."""

from collections.abc import Callable
from typing import Any

import timm
import torch
import transformers
from torch import Tensor, nn

from tarebench.models.export import Exportable, image_model

TEXT = {0: "batch", 1: "length"}
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


class _Call(nn.Module):
    """Picks tensors out of a model's result."""

    def __init__(self, model: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs: Tensor) -> Any:
        return self.call(self.model, *inputs)


def _timm(name: str) -> Exportable:
    return image_model(timm.create_model(name, pretrained=True), (3, 224, 224))


def _ids() -> dict[str, tuple[Tensor, dict[int, str]]]:
    return {"ids": (torch.arange(16).view(2, 8), TEXT)}


def mobilenet_v3_small() -> Exportable:
    return _timm("mobilenetv3_small_100.lamb_in1k")


def mobilenet_v4() -> Exportable:
    return _timm("mobilenetv4_conv_small.e2400_r224_in1k")


def convnext() -> Exportable:
    return _timm("convnext_atto.d2_in1k")


def dinov2() -> Exportable:
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    return image_model(_Call(model, lambda net, image: net(image).pooler_output), (3, 224, 224))


def detr() -> Exportable:
    model = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    call = _Call(model, lambda net, image: net(image).to_tuple()[:2])
    return Exportable(call, {"image": (torch.zeros(1, 3, 256, 320), {})}, ["logits", "boxes"])


def wav2vec2() -> Exportable:
    model = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    inputs = {"audio": (torch.zeros(2, 16000), {0: "batch", 1: "samples"})}
    return Exportable(_Call(model, lambda net, audio: net(audio).logits), inputs, ["logits"])


def _whisper() -> Any:
    return transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")


def whisper_encoder() -> Exportable:
    call = _Call(_whisper().model.encoder, lambda net, mel: net(mel).last_hidden_state)
    return Exportable(call, {"mel": (torch.zeros(2, 80, 3000), {0: "batch"})}, ["encoded"])


def whisper_decoder() -> Exportable:
    def decode(net: Any, ids: Tensor, encoded: Tensor) -> Any:
        hidden = net.model.decoder(ids, encoder_hidden_states=encoded, use_cache=False)
        return net.proj_out(hidden.last_hidden_state)

    inputs = _ids() | {"encoded": (torch.zeros(2, 1500, 384), {0: "batch"})}
    return Exportable(_Call(_whisper(), decode), inputs, ["logits"])


def t5_encoder() -> Exportable:
    model = transformers.T5EncoderModel.from_pretrained("google-t5/t5-small")
    return Exportable(
        _Call(model, lambda net, ids: net(ids).last_hidden_state), _ids(), ["encoded"]
    )


def smollm2() -> Exportable:
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
    call = _Call(model, lambda net, ids: net(ids, use_cache=False).logits)
    return Exportable(call, _ids(), ["logits"])
