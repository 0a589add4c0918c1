"""The papers' network: VGG-16's 13 convolutions, then three upsampling layers with two skips."""

import torch
from torch import Tensor, nn

_STAGES = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
_SCORE_CHANNELS = 16


class Vgg16(nn.Module):
    """Gives the maps after the third, fourth and fifth pooling. Its weights have the names of the ImageNet ones."""

    imagenet = "timm/vgg16.tv_in1k"

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = 3
        for stage in _STAGES:
            for width in stage:
                convolution = nn.Conv2d(inputs, width, 3, padding=1)
                nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
                layers += [convolution, nn.ReLU(inplace=True)]
                inputs = width
            layers.append(nn.MaxPool2d(2))
        self.features = nn.Sequential(*layers)

    def forward(self, grey: Tensor) -> list[Tensor]:
        x, pooled = grey.expand(-1, 3, -1, -1), []
        for layer in self.features:
            x = layer(x)
            if isinstance(layer, nn.MaxPool2d):
                pooled.append(x)
        return pooled[2:]


class Fcn(nn.Module):
    """Logits of outside and inside, for a picture whose sides are multiples of 32.

    The papers do not say how wide the decoder is. It has 16 channels, since two cannot place an edge within a cell.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Vgg16()
        self.scores = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, _SCORE_CHANNELS, 1), nn.BatchNorm2d(_SCORE_CHANNELS))
            for width in (512, 512, 256)
        )
        self.up = nn.ModuleList([_upsampling(_SCORE_CHANNELS, 2), _upsampling(_SCORE_CHANNELS, 2), _upsampling(2, 8)])

    def forward(self, grey: Tensor) -> Tensor:
        x = torch.zeros(())
        for features, score, up in zip(self.encoder(grey)[::-1], self.scores, self.up, strict=True):
            x = up(x + score(features))
        return x


def _upsampling(outputs: int, factor: int) -> nn.ConvTranspose2d:
    """A learned upsampling that starts as bilinear."""
    layer = nn.ConvTranspose2d(_SCORE_CHANNELS, outputs, 2 * factor, factor, factor // 2)
    ramp = 1 - (torch.arange(2 * factor) - factor + 0.5).abs() / factor
    mixing = torch.eye(outputs) if outputs == _SCORE_CHANNELS else 0.2 * torch.randn(_SCORE_CHANNELS, outputs)
    with torch.no_grad():
        layer.weight.copy_(mixing[:, :, None, None] * ramp[:, None] * ramp)
    return layer
