"""A detector with the shape of YOLOv8, at any width."""

import torch
from torch import Tensor, nn

STRIDES = (8, 16, 32)
# A box's side lies 0 to 15 strides from its anchor, as a distribution over these bins.
BINS = 16
# About 1% after the sigmoid, since few anchors hold an object.
_PRIOR_LOGIT = -4.6


def conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.SiLU(),
    )


class C2f(nn.Module):
    """Passes half the channels through a chain of blocks, and mixes every stage of it."""

    def __init__(self, inputs: int, outputs: int, depth: int, residual: bool) -> None:
        super().__init__()
        half = outputs // 2
        self.residual = residual
        self.enter = conv(inputs, outputs, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(half, half, 3), conv(half, half, 3)) for _ in range(depth)
        )
        self.mix = conv((2 + depth) * half, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        bypass, chain = self.enter(features).chunk(2, dim=1)
        stages = [bypass, chain]
        for block in self.blocks:
            chain = chain + block(chain) if self.residual else block(chain)
            stages.append(chain)
        return self.mix(torch.cat(stages, dim=1))


class Sppf(nn.Module):
    """Mixes the maxima over windows of 1, 5, 9 and 13."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.enter = conv(width, width // 2, 1)
        self.pool = nn.MaxPool2d(5, stride=1, padding=2)
        self.mix = conv(2 * width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        stages = [self.enter(features)]
        while len(stages) < 4:
            stages.append(self.pool(stages[-1]))
        return self.mix(torch.cat(stages, dim=1))


class Neck(nn.Module):
    """Joins three levels from the coarsest down, then from the finest up."""

    def __init__(self, fine: int, middle: int, coarse: int) -> None:
        super().__init__()
        self.enlarge = nn.Upsample(scale_factor=2, mode="nearest")
        self.middle_down = C2f(coarse + middle, middle, 1, residual=False)
        self.fine_down = C2f(middle + fine, fine, 1, residual=False)
        self.shrink_fine = conv(fine, fine, 3, stride=2)
        self.middle_up = C2f(fine + middle, middle, 1, residual=False)
        self.shrink_middle = conv(middle, middle, 3, stride=2)
        self.coarse_up = C2f(middle + coarse, coarse, 1, residual=False)

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> list[Tensor]:
        middle = self.middle_down(torch.cat([self.enlarge(coarse), middle], dim=1))
        fine = self.fine_down(torch.cat([self.enlarge(middle), fine], dim=1))
        middle = self.middle_up(torch.cat([self.shrink_fine(fine), middle], dim=1))
        coarse = self.coarse_up(torch.cat([self.shrink_middle(middle), coarse], dim=1))
        return [fine, middle, coarse]


def _stage(inputs: int, depth: int) -> nn.Sequential:
    width = 2 * inputs
    return nn.Sequential(conv(inputs, width, 3, stride=2), C2f(width, width, depth, residual=True))


def _branch(inputs: int, hidden: int, outputs: int, bias: float) -> nn.Sequential:
    last = nn.Conv2d(hidden, outputs, 1)
    nn.init.constant_(last.bias, bias)
    return nn.Sequential(conv(inputs, hidden, 3), conv(hidden, hidden, 3), last)


def _anchors(size: int) -> Tensor:
    """Returns rows of x, y and stride, with the cells' centres in units of their stride."""
    cells = [
        (x + 0.5, y + 0.5, stride)
        for stride in STRIDES
        for y in range(size // stride)
        for x in range(size // stride)
    ]
    return torch.tensor(cells).T.contiguous()


class Detector(nn.Module):
    """Maps square images to [N, 4 + classes, anchors]: x, y, width, height in pixels, and scores.

    `width` is the first layer's; 16 gives the nano model.
    """

    def __init__(self, channels: int, size: int, classes: int, width: int) -> None:
        super().__init__()
        self.classes = classes
        levels = (4 * width, 8 * width, 16 * width)
        self.to_fine = nn.Sequential(
            conv(channels, width, 3, stride=2), _stage(width, 1), _stage(2 * width, 2)
        )
        self.to_middle = _stage(levels[0], 2)
        self.to_coarse = nn.Sequential(_stage(levels[1], 1), Sppf(levels[2]))
        self.neck = Neck(*levels)
        self.box_branches = nn.ModuleList(_branch(n, levels[0], 4 * BINS, 0) for n in levels)
        self.class_branches = nn.ModuleList(
            _branch(n, max(levels[0], classes), classes, _PRIOR_LOGIT) for n in levels
        )
        self.expectation = nn.Conv2d(BINS, 1, 1, bias=False).requires_grad_(False)
        self.expectation.weight.copy_(torch.arange(BINS).view(1, BINS, 1, 1))
        centres, strides = _anchors(size).split([2, 1])
        self.register_buffer("centres", centres.clone())
        self.register_buffer("strides", strides.clone())

    def logits(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Returns those of the sides, [N, 4 * BINS, anchors], and those of the classes."""
        fine = self.to_fine(image)
        middle = self.to_middle(fine)
        levels = self.neck(fine, middle, self.to_coarse(middle))
        parts = (4 * BINS, self.classes)
        maps = [
            torch.cat([box(level), score(level)], dim=1).reshape(image.shape[0], sum(parts), -1)
            for level, box, score in zip(
                levels, self.box_branches, self.class_branches, strict=True
            )
        ]
        sides, classes = torch.cat(maps, dim=2).split(parts, dim=1)
        return sides, classes

    def corners(self, sides: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the top left and the bottom right, each [N, 2, anchors], in strides."""
        batch, _, anchors = sides.shape
        shares = sides.reshape(batch, 4, BINS, anchors).transpose(1, 2).softmax(dim=1)
        before, after = self.expectation(shares).reshape(batch, 4, anchors).chunk(2, dim=1)
        return self.centres - before, self.centres + after

    def forward(self, image: Tensor) -> Tensor:
        sides, classes = self.logits(image)
        first, last = self.corners(sides)
        boxes = torch.cat([(first + last) / 2, last - first], dim=1) * self.strides
        return torch.cat([boxes, classes.sigmoid()], dim=1)
