"""PyTorch networks, and their Core ML and ONNX forms."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers
from torch import nn

from tests.models import zoo
from tests.models.coreml.harness import ct
from tests.models.networks import Wrapped

FORMS = {
    "network": {"convert_to": "neuralnetwork"},
    "program": {
        "compute_precision": ct.precision.FLOAT32,
        "minimum_deployment_target": ct.target.iOS15,
    },
    "program18": {
        "compute_precision": ct.precision.FLOAT32,
        "minimum_deployment_target": ct.target.iOS18,
    },
    "float16": {
        "compute_precision": ct.precision.FLOAT16,
        "minimum_deployment_target": ct.target.iOS17,
    },
}


@dataclass
class Architecture:
    module: nn.Module
    feeds: zoo.Feeds

    @property
    def example(self) -> tuple[torch.Tensor, ...]:
        return tuple(torch.from_numpy(x) for x in self.feeds.values())

    def feeds_for(self, form: str) -> zoo.Feeds:
        """coremltools gives a NeuralNetwork only inputs of floats."""
        return {
            name: x.astype(np.float32) if form == "network" else x for name, x in self.feeds.items()
        }

    def expected(self) -> list[np.ndarray]:
        with torch.no_grad():
            return [self.module(*self.example).numpy()]

    def core_ml(self, form: str) -> ct.models.MLModel:
        return ct.convert(
            torch.jit.trace(self.module.eval(), self.example, check_trace=False),
            inputs=[ct.TensorType(name, x.shape, x.dtype.type) for name, x in self.feeds.items()],
            outputs=[ct.TensorType(dtype=np.float32)] if form == "float16" else None,
            skip_model_load=True,
            **FORMS[form],
        )

    def onnx(self, path: Path) -> Path:
        torch.onnx.export(
            self.module, self.example, path, input_names=list(self.feeds), dynamo=False
        )
        return path


def _floats(*shape: int) -> zoo.Feeds:
    return {"x": np.random.default_rng(0).standard_normal(shape, np.float32)}


def _settled(module: nn.Module, size: int = 224) -> Architecture:
    """Random weights. Batch statistics are measured, or the signal would vanish on the way; and
    biases are positive, or the network would be chaotic, as no trained one is."""
    for part in module.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1.0
            nn.init.uniform_(part.bias, 0, 1)
    with torch.no_grad():
        module.train()(torch.randn(4, 3, size, size))
    return Architecture(module.eval(), _floats(1, 3, size, size))


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()

        def block(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()
            )

        self.down = nn.ModuleList([block(3, 16), block(16, 32), block(32, 64)])
        self.widen = nn.ModuleList(
            [nn.ConvTranspose2d(64, 64, 2, 2), nn.Upsample(scale_factor=2, mode="bilinear")]
        )
        self.up = nn.ModuleList([block(96, 32), block(48, 16)])
        self.head = nn.Conv2d(16, 2, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = [self.down[0](x)]
        for block in self.down[1:]:
            skips.append(block(nn.functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for widen, block in zip(self.widen, self.up, strict=True):
            x = block(torch.cat([widen(x), skips.pop()], 1))
        return self.head(x)


def _recurrent(kind: type[nn.Module], **more: object) -> Architecture:
    layers = kind(24, 40, num_layers=2, batch_first=True, **more)
    return Architecture(Wrapped(layers, lambda net, x: net(x)[0]).eval(), _floats(2, 12, 24))


def _minilm() -> Architecture:
    folder = zoo.downloaded("sentence-transformers/all-MiniLM-L6-v2")
    network = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager")
    feeds = {name: x.astype(np.int32) for name, x in zoo.token_feeds(2, 64).items()}
    return Architecture(Wrapped(network, lambda net, *x: net(*x).last_hidden_state).eval(), feeds)


def _vit() -> Architecture:
    sizes = {"hidden_size": 192, "intermediate_size": 768, "num_attention_heads": 3}
    network = transformers.ViTForImageClassification(
        transformers.ViTConfig(**sizes, num_hidden_layers=4, num_labels=100)
    )
    return Architecture(
        Wrapped(network, lambda net, x: net(x).logits).eval(), _floats(1, 3, 224, 224)
    )


ARCHITECTURES: dict[str, Callable[[], Architecture]] = {
    "unet": lambda: _settled(UNet(), 128),
    "lstm": lambda: _recurrent(nn.LSTM, bidirectional=True),
    "gru": lambda: _recurrent(nn.GRU),
    "vit": _vit,
    "minilm": _minilm,
    "resnet18": lambda: _settled(torchvision.models.resnet18()),
    "mobilenet_v2": lambda: _settled(torchvision.models.mobilenet_v2()),
    "mobilenet_v3": lambda: _settled(torchvision.models.mobilenet_v3_small()),
    "efficientnet": lambda: _settled(torchvision.models.efficientnet_b0()),
    "squeezenet": lambda: _settled(torchvision.models.squeezenet1_1()),
    "shufflenet": lambda: _settled(torchvision.models.shufflenet_v2_x0_5()),
    "convnext": lambda: _settled(torchvision.models.convnext_tiny()),
}


def architecture(name: str) -> Architecture:
    torch.manual_seed(0)
    return ARCHITECTURES[name]()
