"""Gives a PyTorch network seeded random weights that keep its signal alive, and exports it."""

import warnings
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from tests.models import zoo

LAYERS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.ConvTranspose1d, nn.ConvTranspose2d)


def vary_constants(network: nn.Module) -> None:
    """Biases of 0 and scales of 1 would let a runtime skip work that a trained network needs."""
    for name, values in network.named_parameters():
        if values.min() == values.max():
            values.uniform_(*((-0.1, 0.1) if name.endswith("bias") else (0.25, 0.75)))


def level_layers(network: nn.Module, inputs: tuple[Tensor, ...]) -> None:
    """Scales each layer so that its output's root mean square is 1, however deep it lies."""

    def level(layer: nn.Module, _: object, output: Tensor) -> Tensor:
        size = output.square().mean().sqrt()
        for values in layer.parameters():
            values /= size
        return output / size

    layers = [each for each in network.modules() if isinstance(each, LAYERS)]
    hooks = [layer.register_forward_hook(level) for layer in layers]
    network(*inputs)
    for hook in hooks:
        hook.remove()


def export(build: Callable[[], nn.Module], feeds: zoo.Feeds, path: Path) -> None:
    """With the feeds' shapes fixed, as a deployed model has them."""
    torch.manual_seed(0)
    inputs = tuple(map(torch.from_numpy, feeds.values()))
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        network = build().eval()
        vary_constants(network)
        level_layers(network, inputs)
        torch.onnx.export(
            network, inputs, path, input_names=list(feeds), opset_version=17, dynamo=False
        )
