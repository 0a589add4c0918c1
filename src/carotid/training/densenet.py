"""A fully convolutional DenseNet-121."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

_GROWTH = 32
_BLOCKS = (6, 12, 24, 16)


def _named(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


class _DenseBlock(nn.ModuleDict):
    def __init__(self, inputs: int, layers: int) -> None:
        super().__init__()
        for at in range(layers):
            width = inputs + at * _GROWTH
            self[f"denselayer{at + 1}"] = _named(
                norm1=nn.BatchNorm2d(width), relu1=nn.ReLU(True), conv1=nn.Conv2d(width, 128, 1, bias=False),
                norm2=nn.BatchNorm2d(128), relu2=nn.ReLU(True), conv2=nn.Conv2d(128, _GROWTH, 3, padding=1, bias=False),
            )  # fmt: skip

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.values():
            x = torch.cat([x, layer(x)], dim=1)
        return x


class DenseNet121(nn.Module):
    """Gives the maps at 1/2 to 1/32 of the size. Its weights have the names of the ImageNet ones."""

    imagenet = "timm/densenet121.tv_in1k"

    def __init__(self) -> None:
        super().__init__()
        self.features = _named(
            conv0=nn.Conv2d(3, 64, 7, 2, 3, bias=False), norm0=nn.BatchNorm2d(64), relu0=nn.ReLU(),
            pool0=nn.MaxPool2d(3, 2, 1),
        )  # fmt: skip
        self.widths = [width := 64]
        for at, layers in enumerate(_BLOCKS, 1):
            self.features.add_module(f"denseblock{at}", _DenseBlock(width, layers))
            self.widths.append(width := width + layers * _GROWTH)
            if at < len(_BLOCKS):
                transition = _named(
                    norm=nn.BatchNorm2d(width), relu=nn.ReLU(True), conv=nn.Conv2d(width, width // 2, 1, bias=False),
                    pool=nn.AvgPool2d(2),
                )  # fmt: skip
                self.features.add_module(f"transition{at}", transition)
                width //= 2

    def forward(self, grey: Tensor) -> list[Tensor]:
        x, maps = grey.expand(-1, 3, -1, -1), []
        for name, layer in self.features.named_children():
            x = layer(x)
            if name == "relu0" or name.startswith("denseblock"):
                maps.append(x)
        return maps


class DenseSegmenter(nn.Module):
    """Logits of outside and inside, for a picture whose sides are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = DenseNet121()
        self.skips = nn.ModuleList(nn.Conv2d(width, 32, 1) for width in self.encoder.widths[::-1])
        self.blends = nn.ModuleList(
            nn.Sequential(nn.BatchNorm2d(32), nn.ReLU(), nn.Conv2d(32, 32 if at < 4 else 2, 3, padding=1))
            for at in range(5)
        )

    def forward(self, grey: Tensor) -> Tensor:
        x = torch.zeros(())
        for features, skip, blend in zip(self.encoder(grey)[::-1], self.skips, self.blends, strict=True):
            x = functional.interpolate(blend(x + skip(features)), scale_factor=2.0, mode="bilinear")
        return x
