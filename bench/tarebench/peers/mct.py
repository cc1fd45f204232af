"""Sony's Model Compression Toolkit, as a quantizer to compare with."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout

import model_compression_toolkit as mct
import numpy as np
import torch
from model_compression_toolkit.core.common.network_editors import NodeNameScopeFilter

from tarebench.arrays import Floats

_BATCH = 16


def _config(model: torch.nn.Module, weight_bits: int) -> mct.core.CoreConfig:
    """The first and the last layer stay at 8 bits, as in Tare."""
    kinds = (torch.nn.Conv2d, torch.nn.Linear)
    names = [name for name, layer in model.named_modules() if isinstance(layer, kinds)]
    widths = mct.core.BitWidthConfig()
    for name in names[1:-1]:
        # A folded batch norm adds to the name, so the filter matches a part.
        node = name.replace(".", "_")
        node = f"_{node}" if node[0].isdigit() else node
        widths.set_manual_weights_bit_width(NodeNameScopeFilter(node), weight_bits, "weight")
    return mct.core.CoreConfig(bit_width_config=widths)


def logits(
    model: torch.nn.Module,
    samples: Floats,
    inputs: Floats,
    weight_bits: int,
    epochs: int,
    hessian: bool,
) -> Floats:
    """Quantizes on `samples`, with 8-bit activations. With `epochs`, it learns to round.

    With `hessian`, that weighs each layer by an estimate of its Hessian.
    """

    def batches() -> Iterator[list[Floats]]:
        return ([samples[i : i + _BATCH]] for i in range(0, len(samples), _BATCH))

    config = _config(model, weight_bits)
    with redirect_stdout(sys.stderr):
        if epochs == 0:
            quantized, _ = mct.ptq.pytorch_post_training_quantization(
                model, batches, core_config=config
            )
        else:
            learning = mct.gptq.get_pytorch_gptq_config(
                epochs, use_hessian_based_weights=hessian, use_hessian_sample_attention=False
            )
            quantized, _ = mct.gptq.pytorch_gradient_post_training_quantization(
                model, batches, core_config=config, gptq_config=learning
            )
    with torch.no_grad():
        parts = [quantized(part).numpy() for part in torch.from_numpy(inputs).split(_BATCH)]
    return np.concatenate(parts)
