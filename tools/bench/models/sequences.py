"""Networks over time or tokens: vocoders, sound denoisers, encoders and recurrent nets."""

import torch
import transformers
from torch import Tensor, nn

from tools.bench.models.blocks import (
    Attention,
    Wired,
    conv,
    conv1d,
    feed_forward,
    gated,
    repeated,
    residual,
    states,
    swapped,
    unit,
)

VOCABULARY = 4096


def _upsampling(inputs: int, factor: int) -> nn.Module:
    layer = nn.ConvTranspose1d(inputs, inputs // 2, 2 * factor, factor, factor // 2)
    return nn.Sequential(nn.LeakyReLU(0.1), layer)


def hifigan() -> nn.Module:
    def stack(width: int, size: int) -> nn.Module:
        leaky = nn.LeakyReLU(0.1)
        pairs = ((conv1d(width, width, size, gap), conv1d(width, width, size)) for gap in (1, 3, 5))
        return nn.Sequential(*(residual(leaky, first, leaky, second) for first, second in pairs))

    layers = [conv1d(80, 128, 7)]
    for width, factor in ((64, 8), (32, 8), (16, 2), (8, 2)):
        stacks = (stack(width, size) for size in (3, 7, 11))
        mean = Wired(lambda x, a, b, c: (a(x) + b(x) + c(x)) / 3, *stacks)
        layers += [_upsampling(2 * width, factor), mean]
    return nn.Sequential(*layers, nn.LeakyReLU(), conv1d(8, 1, 7), nn.Tanh())


def melgan() -> nn.Module:
    def block(width: int, gap: int) -> nn.Module:
        dilated = nn.ReflectionPad1d(gap), nn.Conv1d(width, width, 3, dilation=gap)
        body = nn.Sequential(
            nn.LeakyReLU(0.2), *dilated, nn.LeakyReLU(0.2), conv1d(width, width, 1)
        )
        return Wired(lambda x, a, b: a(x) + b(x), body, conv1d(width, width, 1))

    layers = [nn.ReflectionPad1d(3), nn.Conv1d(80, 256, 7)]
    for width, factor in ((128, 8), (64, 8), (32, 2), (16, 2)):
        layers += [_upsampling(2 * width, factor), *(block(width, gap) for gap in (1, 3, 9))]
    return nn.Sequential(*layers, nn.LeakyReLU(0.2), conv1d(16, 1, 7), nn.Tanh())


def vocos() -> nn.Module:
    def block() -> nn.Module:
        mix = nn.LayerNorm(384), feed_forward(384, 1152)
        return residual(conv1d(384, 384, 7, 1, 384), swapped(), *mix, swapped())

    def spectrum(x: Tensor) -> Tensor:
        magnitude, phase = x.transpose(1, 2).chunk(2, 1)
        magnitude = magnitude.exp().clamp(max=100)
        return torch.stack([magnitude * phase.cos(), magnitude * phase.sin()], 3)

    head = swapped(), nn.LayerNorm(384), nn.Linear(384, 1026), Wired(spectrum)
    return nn.Sequential(conv1d(80, 384, 7), repeated(6, block), *head)


def demucs() -> nn.Module:
    inner = nn.Sequential(swapped(), states(nn.LSTM(192, 192, 2, batch_first=True)), swapped())
    for outer, width in ((96, 192), (48, 96), (24, 48), (1, 24)):
        down = nn.Conv1d(outer, width, 8, 4, 2), nn.ReLU(), conv1d(width, 2 * width, 1), nn.GLU(1)
        up = conv1d(width, 2 * width, 1), nn.GLU(1), nn.ConvTranspose1d(width, outer, 8, 4, 2)
        inner = nn.Sequential(
            *down, residual(inner), *up, nn.ReLU() if outer > 1 else nn.Identity()
        )
    return inner


def conv_tasnet() -> nn.Module:
    def block(gap: int) -> nn.Module:
        expand = conv1d(64, 256, 1), nn.PReLU(), nn.GroupNorm(1, 256)
        depthwise = conv1d(256, 256, 3, gap, 256), nn.PReLU(), nn.GroupNorm(1, 256)
        return residual(*expand, *depthwise, conv1d(256, 64, 1))

    blocks = (block(2**i) for i in range(8))
    masked = gated(conv1d(256, 64, 1), *blocks, conv1d(64, 256, 1), nn.Sigmoid())
    return nn.Sequential(nn.Conv1d(1, 256, 32, 16), masked, nn.ConvTranspose1d(256, 1, 32, 16))


def _hidden_states(network: nn.Module) -> nn.Module:
    return Wired(lambda x, net: net(x).last_hidden_state, network)


def whisper_encoder() -> nn.Module:
    from transformers.models.whisper.modeling_whisper import WhisperEncoder

    config = transformers.WhisperConfig(max_source_positions=250, attn_implementation="eager")
    return _hidden_states(WhisperEncoder(config))


def _sizes(width: int = 256, heads: int = 4) -> dict[str, object]:
    return {
        "vocab_size": VOCABULARY,
        "hidden_size": width,
        "intermediate_size": 4 * width,
        "num_attention_heads": heads,
        "num_hidden_layers": 4,
        "attn_implementation": "eager",
    }


def wav2vec2() -> nn.Module:
    config = transformers.Wav2Vec2Config(conv_dim=(128,) * 7, **_sizes())
    network = transformers.Wav2Vec2Model(config)
    nn.utils.parametrize.remove_parametrizations(network.encoder.pos_conv_embed.conv, "weight")
    return _hidden_states(network)


def conformer() -> nn.Module:
    def half_step() -> nn.Module:
        halve = Wired(lambda x: x / 2)
        return residual(nn.LayerNorm(144), feed_forward(144, 576, nn.SiLU), halve)

    def block() -> nn.Module:
        depthwise = unit(conv1d(144, 144, 31, 1, 144), nn.SiLU)
        local = conv1d(144, 288, 1), nn.GLU(1), depthwise, conv1d(144, 144, 1)
        return nn.Sequential(
            half_step(),
            residual(nn.LayerNorm(144), Attention(144, 4)),
            residual(nn.LayerNorm(144), swapped(), *local, swapped()),
            half_step(),
            nn.LayerNorm(144),
        )

    subsampling = conv(1, 144, 3, 2), nn.ReLU(), conv(144, 144, 3, 2), nn.ReLU()
    frames = Wired(lambda x: x.transpose(1, 2).flatten(2)), nn.Linear(144 * 20, 144)
    return nn.Sequential(*subsampling, *frames, repeated(4, block))


def quartznet() -> nn.Module:
    def separable(size: int) -> nn.Module:
        return nn.Sequential(conv1d(256, 256, size, 1, 256), unit(conv1d(256, 256, 1)))

    blocks = (residual(*map(separable, [size] * 3)) for size in (33, 39, 51, 63))
    head = conv1d(256, 29, 1), swapped(), nn.LogSoftmax(2)
    return nn.Sequential(unit(nn.Conv1d(80, 256, 11, 2, 5)), *blocks, *head)


def electra() -> nn.Module:
    return _hidden_states(transformers.ElectraModel(transformers.ElectraConfig(**_sizes())))


def deberta() -> nn.Module:
    config = transformers.DebertaV2Config(
        relative_attention=True, pos_att_type=["p2c", "c2p"], position_buckets=64, **_sizes()
    )
    return _hidden_states(transformers.DebertaV2Model(config))


def t5_encoder() -> nn.Module:
    config = transformers.T5Config(
        VOCABULARY, d_model=256, d_kv=32, d_ff=1024, num_layers=4, feed_forward_proj="gated-gelu"
    )
    return _hidden_states(transformers.T5EncoderModel(config))


def mobilebert() -> nn.Module:
    config = transformers.MobileBertConfig(VOCABULARY, num_hidden_layers=4)
    return _hidden_states(transformers.MobileBertModel(config))


def roformer() -> nn.Module:
    return _hidden_states(transformers.RoFormerModel(transformers.RoFormerConfig(**_sizes(128))))


def byte_cnn() -> nn.Module:
    one_hot = Wired(lambda ids: (ids[..., None] % 256 == torch.arange(256)).float())
    features = nn.Linear(256, 64), nn.GELU(), nn.LayerNorm(64), swapped(), conv1d(64, 256, 5)
    return nn.Sequential(
        one_hot, *features, nn.GELU(), Wired(lambda x: x.amax(2)), nn.Linear(256, 200)
    )


def lstm_tagger() -> nn.Module:
    lstm = nn.LSTM(128, 128, 2, batch_first=True, bidirectional=True)
    return nn.Sequential(nn.Embedding(VOCABULARY, 128), states(lstm), nn.Linear(256, 17))


def gru_keywords() -> nn.Module:
    gru = nn.GRU(40, 96, 2, batch_first=True)
    return nn.Sequential(states(gru), Wired(lambda x: x[:, -1]), nn.Linear(96, 12))


def streaming_gru() -> nn.Module:
    def wiring(
        x: Tensor, state: Tensor, enter: nn.Module, gru: nn.Module, leave: nn.Module
    ) -> tuple[Tensor, Tensor]:
        y, state = gru(enter(x).tanh(), state)
        return leave(y).sigmoid(), state

    return Wired(wiring, nn.Linear(42, 96), nn.GRU(96, 96, 3), nn.Linear(96, 22))


def crnn() -> nn.Module:
    layers = []
    for inputs, outputs, stride in ((1, 32, 2), (32, 64, 2), (64, 128, 1), (128, 128, 1)):
        layers += [unit(conv(inputs, outputs)), nn.MaxPool2d((2, stride))]
    columns = Wired(lambda x: x.flatten(1, 2).permute(2, 0, 1))
    lstm = nn.LSTM(256, 128, 2, bidirectional=True)
    return nn.Sequential(*layers, columns, states(lstm), nn.Linear(256, 97))
