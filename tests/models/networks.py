"""Pretrained PyTorch networks beyond image classifiers, wrapped to take and give tensors."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.fx.experimental._config
import transformers
from transformers.cache_utils import DynamicCache, EncoderDecoderCache

LAYERS = 6  # of distilgpt2 and of t5-small's decoder


class Wrapped(torch.nn.Module):
    def __init__(self, network: torch.nn.Module, call: Callable[..., object]) -> None:
        super().__init__()
        self.network = network.eval()
        self.call = call

    def forward(self, *inputs: torch.Tensor) -> object:
        return self.call(self.network, *inputs)


@dataclass
class Network:
    module: Wrapped
    inputs: dict[str, tuple[torch.Tensor, dict[int, str]]]  # an example, and its free axes
    outputs: list[str]


def _ids(*shape: int) -> torch.Tensor:
    return torch.ones(shape, dtype=torch.int64)


def _causal_mask(positions: torch.Tensor, length: int) -> torch.Tensor:
    """The library's own way to build it cannot be traced with free sizes."""
    return torch.where(torch.arange(length) <= positions[:, None], 0.0, -1e9)[None, None]


def _cache_names(prefix: str) -> list[str]:
    return [f"{prefix}.{layer}.{part}" for layer in range(LAYERS) for part in ("key", "value")]


def _cache_inputs(heads: int) -> dict[str, tuple[torch.Tensor, dict[int, str]]]:
    return {name: (torch.zeros(1, heads, 3, 64), {2: "past"}) for name in _cache_names("past")}


def _as_cache(tensors: tuple[torch.Tensor, ...]) -> DynamicCache:
    cache = DynamicCache()
    for layer in range(LAYERS):
        cache.update(tensors[2 * layer], tensors[2 * layer + 1], layer)
    return cache


def _flattened(cache: DynamicCache) -> list[torch.Tensor]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def distilbert() -> Network:
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    network = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    free = {0: "batch", 1: "tokens"}
    return Network(
        Wrapped(network, lambda net, ids, mask: net(ids, mask).logits),
        {"input_ids": (_ids(2, 5), free), "attention_mask": (_ids(2, 5).tril(), free)},
        ["logits"],
    )


def distilgpt2() -> Network:
    def step(net: torch.nn.Module, ids: torch.Tensor, *past: torch.Tensor) -> object:
        before, count = past[0].shape[2], ids.shape[1]
        positions = torch.arange(count) + before
        mask = _causal_mask(positions, before + count)
        result = net(ids, _as_cache(past), positions, mask)
        return result.logits, *_flattened(result.past_key_values)

    network = transformers.AutoModelForCausalLM.from_pretrained(
        "distilbert/distilgpt2", attn_implementation="eager"
    )
    inputs = {"input_ids": (_ids(1, 2), {1: "tokens"})} | _cache_inputs(12)
    return Network(Wrapped(network, step), inputs, ["logits", *_cache_names("present")])


def t5_encoder() -> Network:
    network = transformers.T5EncoderModel.from_pretrained("google-t5/t5-small")
    return Network(
        Wrapped(network, lambda net, ids: net(ids).last_hidden_state),
        {"input_ids": (_ids(1, 5), {1: "tokens"})},
        ["encoded"],
    )


def t5_decoder() -> Network:
    def step(
        net: torch.nn.Module, ids: torch.Tensor, encoded: torch.Tensor, *past: torch.Tensor
    ) -> object:
        cache = EncoderDecoderCache(_as_cache(past), DynamicCache())
        result = net(
            decoder_input_ids=ids, encoder_outputs=(encoded,), past_key_values=cache, use_cache=True
        )
        return result.logits, *_flattened(result.past_key_values.self_attention_cache)

    network = transformers.T5ForConditionalGeneration.from_pretrained("google-t5/t5-small")
    inputs = {"input_ids": (_ids(1, 1), {}), "encoded": (torch.zeros(1, 5, 512), {1: "source"})}
    return Network(
        Wrapped(network, step), inputs | _cache_inputs(8), ["logits", *_cache_names("present")]
    )


def whisper() -> Network:
    def transcribe(net: torch.nn.Module, features: torch.Tensor, ids: torch.Tensor) -> object:
        mask = _causal_mask(torch.arange(ids.shape[1]), ids.shape[1])
        return net(features, None, ids, mask, use_cache=False).logits

    network = transformers.WhisperForConditionalGeneration.from_pretrained(
        "openai/whisper-tiny", attn_implementation="eager"
    )
    inputs = {"features": (torch.zeros(1, 80, 3000), {}), "input_ids": (_ids(1, 4), {1: "tokens"})}
    return Network(Wrapped(network, transcribe), inputs, ["logits"])


def dinov2() -> Network:
    network = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    return Network(
        Wrapped(network, lambda net, pixels: net(pixels).last_hidden_state),
        {"pixels": (torch.zeros(2, 3, 224, 224), {0: "batch"})},
        ["features"],
    )


def detr() -> Network:
    network = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", use_pretrained_backbone=False
    )
    return Network(
        Wrapped(network, lambda net, pixels: net(pixels, return_dict=False)[:2]),
        {"pixels": (torch.zeros(1, 3, 320, 416), {})},
        ["logits", "boxes"],
    )


def wav2vec2() -> Network:
    network = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    return Network(
        Wrapped(network, lambda net, samples: net(samples).logits),
        {"samples": (torch.zeros(1, 16000), {1: "samples"})},
        ["logits"],
    )


def export(network: Network, path: str, dynamo: bool) -> None:
    examples = tuple(example for example, _ in network.inputs.values())
    free = {name: axes for name, (_, axes) in network.inputs.items()}
    names = {"input_names": list(free), "output_names": network.outputs, "verbose": False}
    module = network.module.eval()
    if not dynamo:
        torch.onnx.export(
            module, examples, path, dynamic_axes=free, opset_version=17, dynamo=False, **names
        )
        return
    dynamic = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free.values())
    with torch.fx.experimental._config.patch(backed_size_oblivious=True):
        program = torch.export.export(module, examples, dynamic_shapes=(dynamic,))
    program._guards_code = []  # PyTorch 2.9 cannot evaluate guards on a variable argument list
    torch.onnx.export(
        program, examples, path, dynamic_shapes=tuple(free.values()), dynamo=True, **names
    )
