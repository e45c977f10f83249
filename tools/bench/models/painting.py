"""Networks that make pictures: super-resolution, style transfer, denoising and diffusion."""

import torch
from torch import Tensor, nn

from tools.bench.models.blocks import (
    Attention,
    Wired,
    branches,
    conv,
    feed_forward,
    gated,
    repeated,
    residual,
    unit,
)


def espcn() -> nn.Module:
    layers = conv(1, 64, 5), nn.Tanh(), conv(64, 32), nn.Tanh(), conv(32, 9)
    return nn.Sequential(*layers, nn.PixelShuffle(3))


def compact_esrgan() -> nn.Module:
    body = repeated(8, lambda: nn.Sequential(conv(64, 64), nn.PReLU(64)))
    detail = nn.Sequential(conv(3, 64), nn.PReLU(64), body, conv(64, 48), nn.PixelShuffle(4))
    return Wired(lambda x, net, up: net(x) + up(x), detail, nn.Upsample(scale_factor=4))


def imdn() -> nn.Module:
    def distil(x: Tensor, *steps: nn.Module) -> Tensor:
        kept = []
        for step in steps[:-1]:
            part, x = nn.functional.leaky_relu(step(x), 0.05).split([16, 48], 1)
            kept.append(part)
        return torch.cat([*kept, steps[-1](x)], 1)

    def contrast(x: Tensor) -> Tensor:
        mean = x.mean((2, 3), keepdim=True)
        return mean + (x - mean).pow(2).mean((2, 3), keepdim=True).sqrt()

    def block() -> nn.Module:
        steps = Wired(distil, conv(64, 64), conv(48, 64), conv(48, 64), conv(48, 16))
        gate = gated(Wired(contrast), conv(64, 4, 1), nn.ReLU(), conv(4, 64, 1), nn.Sigmoid())
        return residual(steps, gate, conv(64, 64, 1))

    return nn.Sequential(
        conv(3, 64), residual(repeated(3, block)), conv(64, 12), nn.PixelShuffle(2)
    )


def _mirrored(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, groups=groups)
    return nn.Sequential(nn.ReflectionPad2d(size // 2), layer) if size > 1 else layer


def fast_style() -> nn.Module:
    def step(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
        norm = nn.InstanceNorm2d(outputs, affine=True)
        return nn.Sequential(_mirrored(inputs, outputs, size, stride), norm, nn.ReLU())

    down = step(3, 16, 9), step(16, 32, 3, 2), step(32, 64, 3, 2)
    middle = repeated(5, lambda: residual(step(64, 64), step(64, 64)[:2]))
    up = nn.Upsample(scale_factor=2), step(64, 32), nn.Upsample(scale_factor=2), step(32, 16)
    return nn.Sequential(*down, middle, *up, _mirrored(16, 3, 9))


def anime_gan() -> nn.Module:
    def step(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Module:
        layer = _mirrored(inputs, outputs, size, stride, groups)
        return nn.Sequential(layer, nn.GroupNorm(1, outputs), nn.LeakyReLU(0.2))

    def block() -> nn.Module:
        return residual(step(64, 128, 1), step(128, 128, 3, 1, 128), step(128, 64, 1)[:2])

    up = nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True)
    encoder = step(3, 16, 7), step(16, 32, 3, 2), step(32, 64, 3, 2), repeated(4, block)
    return nn.Sequential(
        *encoder, up, step(64, 32, 3), up, step(32, 16, 3), conv(16, 3, 1), nn.Tanh()
    )


def pix2pix() -> nn.Module:
    inner = nn.Identity()
    for outer, width, returned in ((128, 128, 128), (64, 128, 256), (32, 64, 128)):
        down = nn.LeakyReLU(0.2), conv(outer, width, 4, 2), nn.InstanceNorm2d(width)
        up = nn.ReLU(), nn.ConvTranspose2d(returned, outer, 4, 2, 1), nn.InstanceNorm2d(outer)
        inner = branches(nn.Identity(), nn.Sequential(*down, inner, *up))
    last = nn.ConvTranspose2d(64, 3, 4, 2, 1)
    return nn.Sequential(conv(3, 32, 4, 2), inner, nn.ReLU(), last, nn.Tanh())


def dncnn() -> nn.Module:
    return residual(conv(1, 64), nn.ReLU(), repeated(8, lambda: unit(conv(64, 64))), conv(64, 1))


def nafnet() -> nn.Module:
    def norm(width: int) -> nn.Module:
        return Wired(lambda x, n: n(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2), nn.LayerNorm(width))

    def block(width: int) -> nn.Module:
        wide, halves = 2 * width, Wired(lambda x: torch.mul(*x.chunk(2, 1)))
        gate = gated(nn.AdaptiveAvgPool2d(1), conv(width, width, 1))
        spatial = conv(width, wide, 1), conv(wide, wide, 3, 1, wide), halves, gate
        return nn.Sequential(
            residual(norm(width), *spatial, conv(width, width, 1)),
            residual(norm(width), conv(width, wide, 1), halves, conv(width, width, 1)),
        )

    inner = block(128)
    for width in (64, 32, 16):
        up = conv(2 * width, 4 * width, 1), nn.PixelShuffle(2)
        below = residual(conv(width, 2 * width, 2, 2), inner, *up)
        inner = nn.Sequential(block(width), below, block(width))
    return residual(conv(3, 16), inner, conv(16, 3))


def _normed_conv(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.GroupNorm(min(32, inputs // 2), inputs), nn.SiLU(), conv(inputs, outputs)
    )


def _as_tokens(x: Tensor) -> Tensor:
    return x.flatten(2).transpose(1, 2)


class _DiffusionBlock(nn.Module):
    """A stage of a latent U-Net: a residual block, then attention to itself and to a prompt."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _normed_conv(width, width), _normed_conv(width, width)
        self.time = nn.Sequential(nn.SiLU(), nn.Linear(512, width))
        self.enter = nn.Sequential(nn.GroupNorm(32, width), conv(width, width, 1))
        self.own = residual(nn.LayerNorm(width), Attention(width, 4))
        self.norm, self.cross = nn.LayerNorm(width), Attention(width, 4, 512)
        geglu = Wired(lambda x: x[..., : 4 * width] * nn.functional.gelu(x[..., 4 * width :]))
        expand, project = nn.Linear(width, 8 * width), nn.Linear(4 * width, width)
        self.mix = residual(nn.LayerNorm(width), expand, geglu, project)
        self.leave = conv(width, width, 1)

    def forward(self, x: Tensor, time: Tensor, prompt: Tensor) -> Tensor:
        x = x + self.second(self.first(x) + self.time(time)[:, :, None, None])
        tokens = self.own(_as_tokens(self.enter(x)))
        tokens = self.mix(tokens + self.cross(self.norm(tokens), prompt))
        return x + self.leave(tokens.transpose(1, 2).reshape(x.shape))


def diffusion_unet() -> nn.Module:
    return _DiffusionBlock(160)


def vae_decoder() -> nn.Module:
    def block(width: int) -> nn.Module:
        return residual(_normed_conv(width, width), _normed_conv(width, width))

    def attend(x: Tensor, norm: nn.Module, attention: nn.Module) -> Tensor:
        return x + attention(_as_tokens(norm(x))).transpose(1, 2).reshape(x.shape)

    layers = [conv(4, 128), block(128), Wired(attend, nn.GroupNorm(32, 128), Attention(128, 1))]
    for width in (64, 32):
        layers += [nn.Upsample(scale_factor=2), conv(2 * width, width), block(width)]
    return nn.Sequential(*layers, _normed_conv(32, 3))


def diffusion_transformer() -> nn.Module:
    def block(x: Tensor, time: Tensor, modulation: nn.Module, *mixers: nn.Module) -> Tensor:
        terms = modulation(nn.functional.silu(time))[:, None].chunk(6, 2)
        for mixer, (shift, scale, gate) in zip(mixers, (terms[:3], terms[3:]), strict=True):
            x = x + gate * mixer(nn.functional.layer_norm(x, (384,)) * (1 + scale) + shift)
        return x

    def wiring(latents: Tensor, time: Tensor, patches: nn.Module, *blocks: nn.Module) -> Tensor:
        x = _as_tokens(patches(latents))
        for each in blocks:
            x = each(x, time)
        return x

    def parts() -> tuple[nn.Module, ...]:
        mix = feed_forward(384, 1536, lambda: nn.GELU("tanh"))
        return nn.Linear(384, 6 * 384), Attention(384, 6), mix

    return Wired(wiring, conv(4, 384, 2, 2), Wired(block, *parts()), Wired(block, *parts()))
