"""The networks that speed is measured against, with random weights, since cost does not depend on them."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from carotid.training.fcn import Vgg16

_WIDTHS = (32, 32, 32, 64, 128)
_POOLS = ((2, 1), (2, 1), (2, 2), (2, 2), (2, 2))


class Encoder(Vgg16):
    def forward(self, grey: Tensor) -> Tensor:
        return super().forward(grey)[-1]


def _unit(inputs: int, outputs: int, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation), nn.ReLU(), nn.BatchNorm2d(outputs)
    )


class CaroSegDeepStandIn(nn.Module):
    """A dilated U-Net with the layers of caroSegDeep's, for one patch of 512 by 128."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(nn.Sequential(_unit(a, b), _unit(b, b)) for a, b in pairwise((1, *_WIDTHS)))
        self.middle = nn.ModuleList(_unit(256 if rate > 1 else 128, 256, rate) for rate in range(1, 7))
        steps = list(pairwise((256, *_WIDTHS[::-1])))
        self.narrow = nn.ModuleList(nn.Sequential(nn.Conv2d(a, b, 3, padding=1), nn.ReLU()) for a, b in steps)
        self.up = nn.ModuleList(nn.Sequential(nn.BatchNorm2d(2 * b), _unit(2 * b, b), _unit(b, b)) for _, b in steps)
        self.head = nn.Conv2d(32, 1, 1)
        assert sum(each.numel() for each in self.parameters()) == 4_617_825

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for stage, pool in zip(self.down, _POOLS, strict=True):
            skips.append(stage(x))
            x = functional.max_pool2d(skips[-1], pool)
        total = 0
        for layer in self.middle:
            x = layer(x)
            total = total + x
        x = total
        for narrow, up, pool in zip(self.narrow, self.up, _POOLS[::-1], strict=True):
            x = up(torch.cat([narrow(functional.interpolate(x, scale_factor=pool)), skips.pop()], dim=1))
        return torch.sigmoid(self.head(x))
