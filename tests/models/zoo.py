"""The real models that the tests and benchmarks run, fetched or exported once into a cache."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

Feeds = dict[str, np.ndarray]

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("INGOT_CACHE", Path.home() / ".cache" / "ingot")) / "models"
CORPUS = Path(os.environ.get("INGOT_CORPUS", ROOT.parent / "shared" / "corpus"))


def _timm(name: str) -> object:
    import timm

    return timm.create_model(name, pretrained=True)


def _vit() -> object:
    from transformers import ViTForImageClassification

    return ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")


def _mobilenet_v2() -> object:
    """Random weights. Batch statistics are measured, or the signal would vanish on the way."""
    import torch
    import torchvision

    torch.manual_seed(0)
    network = torchvision.models.mobilenet_v2()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network.train()(torch.randn(8, 3, 224, 224))
    return network


IMAGE_NETWORKS: dict[str, Callable[[], object]] = {
    "resnet18": lambda: _timm("resnet18.a1_in1k"),
    "resnet50": lambda: _timm("resnet50.a1_in1k"),
    "mobilenet_v2": _mobilenet_v2,
    "vit_base": _vit,
}


def _export(name: str, exporter: str, path: Path) -> None:
    import torch

    from tests.models import networks

    if name in IMAGE_NETWORKS:
        module = networks.Wrapped(IMAGE_NETWORKS[name](), lambda net, pixels: net(pixels))
        example = torch.zeros(2, 3, 224, 224), {0: "N"}
        network = networks.Network(module, {"pixels": example}, ["logits"])
    else:
        network = getattr(networks, name)()
    networks.export(network, str(path), exporter == "dynamo")


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder of that name, which is filled once, and appears whole or not at all."""
    folder = CACHE / name
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(dir=CACHE))
        try:
            fill(staging)
            staging.rename(folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return folder


def exported(name: str, exporter: str = "script") -> Path:
    """One of IMAGE_NETWORKS or of networks.py, from PyTorch's "script" or "dynamo" exporter."""
    file = "model.onnx"
    return cached(f"{name}-{exporter}", lambda to: _export(name, exporter, to / file)) / file


def downloaded(name: str) -> Path:
    """A model's folder, without the weights in formats that no test reads."""
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "model.safetensors"]
    if name.startswith("Xenova/"):
        wanted += ["onnx/model.onnx", "onnx/model_quantized.onnx"]
    return Path(snapshot_download(name, allow_patterns=wanted))


def static_embedder() -> Path:
    """MiniLM, distilled by model2vec to a table of the size and type of potion-base-8M's."""

    def fill(folder: Path) -> None:
        from model2vec.distill import distill

        source = str(downloaded("sentence-transformers/all-MiniLM-L6-v2"))
        model = distill(source, pca_dims=256, quantize_to="float32")
        model.tokenizer.no_padding()  # MiniLM's, which model2vec would average in
        model.save_pretrained(folder)

    return cached("static-minilm", fill)


def table_for(tokenizer: Path, folder: Path) -> Path:
    """Makes `folder` a static model around any tokenizer.json."""
    from tokenizers import Tokenizer

    folder.mkdir(exist_ok=True)
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    ids = Tokenizer.from_file(str(tokenizer)).get_vocab().values()
    np.save(folder / "table.npy", np.ones((max(ids) + 1, 1), np.int8))
    return folder


def piper() -> Path:
    from huggingface_hub import hf_hub_download

    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return Path(hf_hub_download("rhasspy/piper-voices", voice))


def minilm(quantized: bool = False) -> Path:
    from huggingface_hub import hf_hub_download

    file = "onnx/model_quantized.onnx" if quantized else "onnx/model.onnx"
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", file))


def image_feeds(batch: int) -> Feeds:
    random = np.random.default_rng(batch)
    return {"pixels": random.standard_normal((batch, 3, 224, 224), dtype=np.float32)}


def token_feeds(batch: int, length: int) -> Feeds:
    """Random tokens. The first row is full, and the others are padded from a random place on."""
    random = np.random.default_rng(1000 * batch + length)
    lengths = random.integers(1, length + 1, batch)
    lengths[0] = length
    mask = (np.arange(length) < lengths[:, None]).astype(np.int64)
    return {
        "input_ids": random.integers(1000, 30000, (batch, length)) * mask,
        "attention_mask": mask,
        "token_type_ids": random.integers(0, 2, (batch, length)) * mask,
    }
