"""Networks that find things in pictures: classifiers, detectors, landmarks and segmenters."""

from collections.abc import Callable
from functools import partial

import timm
import torch
import torchvision
from torch import Tensor, nn

from tools.bench.models.blocks import Wired, branches, conv, repeated, residual, unit


def from_timm(name: str) -> nn.Module:
    return timm.create_model(name)


def from_torchvision(name: str) -> nn.Module:
    return torchvision.models.get_model(name)


def swin() -> nn.Module:
    return timm.models.SwinTransformer(embed_dim=48, depths=(2, 2, 2, 2), num_heads=(2, 4, 8, 16))


def _silu(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    return unit(conv(inputs, outputs, size, stride), nn.SiLU)


def _c2f(inputs: int, outputs: int, depth: int = 1) -> nn.Module:
    def wiring(x: Tensor, first: nn.Module, last: nn.Module, *blocks: nn.Module) -> Tensor:
        pieces = list(first(x).chunk(2, 1))
        for block in blocks:
            pieces.append(block(pieces[-1]))
        return last(torch.cat(pieces, 1))

    half = outputs // 2
    blocks = (residual(_silu(half, half, 3), _silu(half, half, 3)) for _ in range(depth))
    return Wired(wiring, _silu(inputs, outputs), _silu((2 + depth) * half, outputs), *blocks)


def _csp(inputs: int, outputs: int, depth: int = 1) -> nn.Module:
    half = outputs // 2
    blocks = repeated(depth, lambda: residual(_silu(half, half), _silu(half, half, 3)))
    paths = branches(nn.Sequential(_silu(inputs, half), blocks), _silu(inputs, half))
    return nn.Sequential(paths, _silu(outputs, outputs))


class _Yolo(nn.Module):
    """A backbone, a path down and up its last three scales, and a head at each of them."""

    def __init__(
        self, stem: nn.Module, block: Callable[..., nn.Module], heads: list[nn.Module]
    ) -> None:
        super().__init__()
        stages = [
            nn.Sequential(_silu(width // 2, width, 3, 2), block(width, width, depth))
            for width, depth in ((32, 1), (64, 2), (128, 2), (256, 1))
        ]
        pools = branches(nn.Identity(), *(nn.MaxPool2d(n, 1, n // 2) for n in (5, 9, 13)))
        self.fine, self.middle = nn.Sequential(stem, *stages[:2]), stages[2]
        self.coarse = nn.Sequential(stages[3], _silu(256, 128), pools, _silu(512, 256))
        widths = (384, 128), (192, 64), (192, 128), (384, 256)
        self.merges = nn.ModuleList(block(*each) for each in widths)
        self.up = nn.Upsample(scale_factor=2)
        self.downs = nn.ModuleList(_silu(width, width, 3, 2) for width in (64, 128))
        self.heads = nn.ModuleList(heads)

    def forward(self, x: Tensor) -> Tensor:
        fine = self.fine(x)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.merges[0](torch.cat([self.up(coarse), middle], 1))
        fine = self.merges[1](torch.cat([self.up(middle), fine], 1))
        middle = self.merges[2](torch.cat([self.downs[0](fine), middle], 1))
        coarse = self.merges[3](torch.cat([self.downs[1](middle), coarse], 1))
        scales = zip(self.heads, (fine, middle, coarse), strict=True)
        return torch.cat([head(y).flatten(2) for head, y in scales], 2)


def yolo_v8() -> nn.Module:
    def tower(inputs: int, width: int) -> nn.Module:
        return nn.Sequential(_silu(inputs, width, 3), _silu(width, width, 3), conv(width, width, 1))

    def decode(y: Tensor, expectation: nn.Module) -> Tensor:
        bins, classes = y.split([64, 80], 1)
        sides = expectation(bins.reshape(1, 4, 16, -1).transpose(1, 2).softmax(1))
        near, far = sides.reshape(1, 4, -1).chunk(2, 1)
        return torch.cat([(far - near) / 2, near + far, classes.sigmoid()], 1)

    heads = [branches(tower(width, 64), tower(width, 80)) for width in (64, 128, 256)]
    return nn.Sequential(_Yolo(_silu(3, 16, 3, 2), _c2f, heads), Wired(decode, conv(16, 1, 1)))


def yolo_v5() -> nn.Module:
    focus = Wired(lambda x: torch.cat([x[..., i::2, j::2] for i in (0, 1) for j in (0, 1)], 1))
    heads = [conv(width, 255, 1) for width in (64, 128, 256)]
    decode = Wired(lambda y: y.reshape(1, 3, 85, -1).transpose(2, 3).sigmoid())
    return nn.Sequential(_Yolo(nn.Sequential(focus, _silu(12, 16, 3)), _csp, heads), decode)


def ssdlite() -> nn.Module:
    def wiring(x: Tensor, backbone: nn.Module, head: nn.Module) -> Tensor:
        y = head(list(backbone(x).values()))
        return torch.cat([y["bbox_regression"], y["cls_logits"].softmax(2)], 2)

    net = torchvision.models.get_model("ssdlite320_mobilenet_v3_large", weights_backbone=None)
    return Wired(wiring, net.backbone, net.head)


def simple_pose() -> nn.Module:
    backbone = list(torchvision.models.resnet18().children())[:-2]
    ups = (unit(nn.ConvTranspose2d(width, 128, 4, 2, 1)) for width in (512, 128, 128))
    return nn.Sequential(*backbone, *ups, conv(128, 17, 1))


def _torchvision_segmenter(name: str) -> nn.Module:
    network = torchvision.models.get_model(name, weights_backbone=None)
    return Wired(lambda x, net: net(x)["out"], network)


lraspp = partial(_torchvision_segmenter, "lraspp_mobilenet_v3_large")
deeplab_v3 = partial(_torchvision_segmenter, "deeplabv3_mobilenet_v3_large")


def unet() -> nn.Module:
    def twice(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(unit(conv(inputs, outputs)), unit(conv(outputs, outputs)))

    inner = twice(128, 256)
    for inputs, width in ((64, 128), (32, 64), (16, 32), (3, 16)):
        below = nn.Sequential(nn.MaxPool2d(2), inner, nn.ConvTranspose2d(2 * width, width, 2, 2))
        skip = branches(nn.Identity(), below)
        inner = nn.Sequential(twice(inputs, width), skip, twice(2 * width, width))
    return nn.Sequential(inner, conv(16, 2, 1))


def erfnet() -> nn.Module:
    def down(inputs: int, outputs: int) -> nn.Module:
        paths = branches(conv(inputs, outputs - inputs, 3, 2), nn.MaxPool2d(2))
        return nn.Sequential(paths, nn.BatchNorm2d(outputs), nn.ReLU())

    def factored(width: int, gap: int) -> list[nn.Module]:
        tall = nn.Conv2d(width, width, (3, 1), 1, (gap, 0), (gap, 1))
        return [tall, nn.ReLU(), nn.Conv2d(width, width, (1, 3), 1, (0, gap), (1, gap))]

    def block(width: int, gap: int = 1) -> nn.Module:
        body = residual(*factored(width, 1), nn.ReLU(), *factored(width, gap))
        return nn.Sequential(body, nn.ReLU())

    def up(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(unit(nn.ConvTranspose2d(inputs, outputs, 3, 2, 1, 1)), block(outputs))

    encoder = [down(3, 16), down(16, 64), block(64), block(64), down(64, 128)]
    encoder += [block(128, gap) for gap in (2, 4, 8)]
    return nn.Sequential(*encoder, up(128, 64), up(64, 16), nn.ConvTranspose2d(16, 20, 2, 2))


def segformer() -> nn.Module:
    from transformers import SegformerConfig, SegformerForSemanticSegmentation

    network = SegformerForSemanticSegmentation(SegformerConfig(num_labels=19))
    return Wired(lambda x, net: net(x).logits, network)
