"""A small U-Net that enlarges in both usual ways."""

from itertools import pairwise

import torch
from torch import Tensor, nn

_WIDTHS = (16, 32, 64, 128, 256)


def _two_convolutions(inputs: int, outputs: int) -> nn.Sequential:
    layers = nn.Sequential()
    for width in (inputs, outputs):
        layers.append(nn.Conv2d(width, outputs, 3, padding=1, bias=False))
        layers.extend([nn.BatchNorm2d(outputs), nn.ReLU()])
    return layers


def _bilinear(inputs: int, outputs: int, align_corners: bool) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 1),
        nn.Upsample(scale_factor=2, mode="bilinear", align_corners=align_corners),
    )


class UNet(nn.Module):
    """Maps RGB images, with sides that are multiples of 16, to logits for each pixel."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.stem = _two_convolutions(3, _WIDTHS[0])
        self.encoders = nn.ModuleList(
            nn.Sequential(nn.MaxPool2d(2), _two_convolutions(*pair)) for pair in pairwise(_WIDTHS)
        )
        steps = list(pairwise(reversed(_WIDTHS)))
        self.enlargers = nn.ModuleList(
            [
                nn.ConvTranspose2d(*steps[0], kernel_size=2, stride=2),
                _bilinear(*steps[1], align_corners=True),
                _bilinear(*steps[2], align_corners=False),
                nn.ConvTranspose2d(*steps[3], kernel_size=2, stride=2),
            ]
        )
        self.decoders = nn.ModuleList(_two_convolutions(*step) for step in steps)
        self.head = nn.Conv2d(_WIDTHS[0], classes, 1)

    def forward(self, image: Tensor) -> Tensor:
        features = self.stem(image)
        skips = []
        for encoder in self.encoders:
            skips.append(features)
            features = encoder(features)
        for enlarger, decoder in zip(self.enlargers, self.decoders, strict=True):
            features = decoder(torch.cat([skips.pop(), enlarger(features)], dim=1))
        return self.head(features)
