"""What the suite's own PyTorch networks are built from."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Activation = Callable[[], nn.Module]


class Wired(nn.Module):
    """Some parts, and a function that gets the inputs and then those parts."""

    def __init__(self, wiring: Callable[..., object], *parts: nn.Module) -> None:
        super().__init__()
        self.wiring = wiring
        self.parts = nn.ModuleList(parts)

    def forward(self, *inputs: Tensor) -> object:
        return self.wiring(*inputs, *self.parts)


def residual(*layers: nn.Module) -> nn.Module:
    return Wired(lambda x, body: x + body(x), nn.Sequential(*layers))


def gated(*layers: nn.Module) -> nn.Module:
    return Wired(lambda x, gate: x * gate(x), nn.Sequential(*layers))


def branches(*parts: nn.Module) -> nn.Module:
    """Each gets the input, and their channels are concatenated."""
    return Wired(lambda x, *each: torch.cat([part(x) for part in each], 1), *parts)


def repeated(count: int, make: Callable[[], nn.Module]) -> nn.Module:
    return nn.Sequential(*(make() for _ in range(count)))


def swapped() -> nn.Module:
    """Between [batch, channels, time] and [batch, time, channels]."""
    return Wired(lambda x: x.transpose(1, 2))


def states(recurrent: nn.Module) -> nn.Module:
    """A recurrent layer's output at each step, without its last state."""
    return Wired(lambda x, layer: layer(x)[0], recurrent)


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, groups=groups)


def conv1d(inputs: int, outputs: int, size: int, dilation: int = 1, groups: int = 1) -> nn.Module:
    return nn.Conv1d(inputs, outputs, size, 1, dilation * (size // 2), dilation, groups)


def unit(layer: nn.Module, activation: Activation = nn.ReLU) -> nn.Module:
    """A convolution with its batch norm and activation."""
    norm = nn.BatchNorm2d if layer.weight.ndim == 4 else nn.BatchNorm1d
    return nn.Sequential(layer, norm(layer.out_channels), activation())


def feed_forward(width: int, hidden: int, activation: Activation = nn.GELU) -> nn.Module:
    return nn.Sequential(nn.Linear(width, hidden), activation(), nn.Linear(hidden, width))


class Attention(nn.Module):
    """Over [batch, tokens, width], and to a context if it is given one."""

    def __init__(self, width: int, heads: int, context_width: int = 0) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.key, self.value = (nn.Linear(context_width or width, width) for _ in range(2))

    def forward(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        context = x if context is None else context
        parts = self.query(x), self.key(context), self.value(context)
        heads = (part.reshape(1, part.shape[1], self.heads, -1).transpose(1, 2) for part in parts)
        mixed = nn.functional.scaled_dot_product_attention(*heads)
        return self.out(mixed.transpose(1, 2).flatten(2))
