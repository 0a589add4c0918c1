"""GoogLeNet, the 22-layer classifier, with batch normalisation and without its auxiliary heads."""

import torch
from torch import Tensor, nn

# For each inception module, the widths of: 1x1; 3x3 and its reduction; 5x5 and its reduction; the pooled branch.
_STAGES = (
    ((64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)),
    (
        (192, 96, 208, 16, 48, 64), (160, 112, 224, 24, 64, 64), (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64), (256, 160, 320, 32, 128, 128),
    ),
    ((256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)),
)  # fmt: skip


def _unit(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(True))


class _Inception(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self], dim=1)


def googlenet() -> nn.Sequential:
    """Logits of not wall and wall."""
    layers: list[nn.Module] = [_unit(1, 64, 7, 2), nn.MaxPool2d(3, 2, 1), _unit(64, 64, 1), _unit(64, 192, 3)]
    width = 192
    for stage in _STAGES:
        layers.append(nn.MaxPool2d(3, 2, 1))
        for one, to_three, three, to_five, five, pooled in stage:
            branches = [
                _unit(width, one, 1),
                nn.Sequential(_unit(width, to_three, 1), _unit(to_three, three, 3)),
                nn.Sequential(_unit(width, to_five, 1), _unit(to_five, five, 5)),
                nn.Sequential(nn.MaxPool2d(3, 1, 1), _unit(width, pooled, 1)),
            ]
            layers.append(_Inception(branches))
            width = one + three + five + pooled
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 2))
