"""Makes the check's larger models and their data, since the folder has no room for weights.

The image networks learn to tell ten noisy patterns apart, which takes a GPU seconds.
"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from classifier import Classifier

CLASSES = 10
# After 5% are held out, these leave 20 batches of 64.
TRAINING_SAMPLES = 1347
EVAL_SAMPLES = 64


class Transformer(nn.Module):
    """A causal language model."""

    VOCABULARY, LENGTH, WIDTH, HEADS, LAYERS = 1024, 64, 256, 4, 4

    def __init__(self) -> None:
        super().__init__()
        width = self.WIDTH
        self.tokens = nn.Embedding(self.VOCABULARY, width)
        self.positions = nn.Parameter(torch.randn(self.LENGTH, width))
        self.blocks = nn.ModuleList(
            nn.ModuleList(
                [
                    nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width)),
                    nn.Linear(width, width),
                    nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU()),
                    nn.Linear(4 * width, width),
                ]
            )
            for _ in range(self.LAYERS)
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, self.VOCABULARY))

    def forward(self, ids: Tensor) -> Tensor:
        x = self.tokens(ids) + self.positions
        for project, merge, widen, narrow in self.blocks:
            heads = project(x).view(-1, self.LENGTH, 3 * self.HEADS, self.WIDTH // self.HEADS)
            queries, keys, values = heads.transpose(1, 2).split(self.HEADS, 1)
            mixed = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
            x = x + merge(mixed.transpose(1, 2).reshape(-1, self.LENGTH, self.WIDTH))
            x = x + narrow(widen(x))
        return self.head(x)


def image_network(name: str, device: str) -> tuple[nn.Module, tuple[int, int, int]]:
    """Returns it untrained, with the shape of a sample."""
    if name == "demo":
        return Classifier(), (1, 28, 28)
    # Only here, so that the demo's stage does without it.
    import torchvision

    side = 224 if device == "cuda" else 32
    return torchvision.models.get_model(name), (3, side, side)


def draw_images(count: int, patterns: Tensor) -> tuple[Tensor, Tensor]:
    labels = torch.randint(CLASSES, (count,), device=patterns.device)
    chosen = patterns[labels]
    brightness = torch.rand_like(chosen[:, :, :1, :1])
    return (chosen + brightness + torch.rand_like(chosen)).mul(85).to(torch.uint8), labels


def train_on_patterns(name: str, device: str) -> tuple[nn.Module, list[dict[str, Tensor]]]:
    model, shape = image_network(name, device)
    model.to(device, memory_format=torch.channels_last)
    # Textures, which a network tells apart without seeing the whole image.
    tiles = functional.interpolate(torch.rand(CLASSES, shape[0], 4, 4, device=device), (16, 16))
    patterns = tiles.repeat(1, 1, shape[1] // 16, shape[2] // 16)
    steps = 100
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        images, labels = draw_images(32, patterns)
        optimizer.zero_grad()
        functional.cross_entropy(model(images.float()), labels).backward()
        optimizer.step()
        schedule.step()
    splits = (draw_images(count, patterns) for count in (TRAINING_SAMPLES, EVAL_SAMPLES))
    return model, [{"input": images, "labels": labels} for images, labels in splits]


def export(name: str, device: str, folder: Path) -> dict[str, str]:
    """Returns the paths of the ONNX file and of its data."""
    if name == "transformer":
        model = Transformer()
        shapes = ((count, model.LENGTH) for count in (TRAINING_SAMPLES // 2, EVAL_SAMPLES))
        splits = [{"input": torch.randint(model.VOCABULARY, shape)} for shape in shapes]
        example = splits[0]["input"][:2]
    else:
        model, splits = train_on_patterns(name, device)
        example = splits[0]["input"][:2].float().cpu()

    files = {"model": f"{name}.onnx", "data": "train.npz", "eval_data": "eval.npz"}
    paths = {role: str(folder / file) for role, file in files.items()}
    torch.onnx.export(
        model.to("cpu", memory_format=torch.contiguous_format).eval(),
        (example,),
        paths["model"],
        input_names=["input"],
        output_names=["logits"],
        dynamic_axes={"input": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=18,
        dynamo=False,
    )
    for role, arrays in zip(("data", "eval_data"), splits, strict=True):
        np.savez(paths[role], **{key: array.cpu().numpy() for key, array in arrays.items()})
    return paths
