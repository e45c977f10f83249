"""Evaluates a NeuralNetwork in PyTorch, in float64. It knows what the published models use."""

import numpy as np
import torch
import torch.nn.functional as F

from tests.models.coreml.harness import ct

BGR = ct.proto.FeatureTypes_pb2.ImageFeatureType.BGR


def _weights(params, *shape):
    """Floats, or bytes that are scaled along the first axis."""
    if not params.rawValue:
        return torch.tensor(params.floatValue, dtype=torch.float64).reshape(shape)
    assert params.quantization.numberOfBits == 8
    linear = params.quantization.linearQuantization
    codes = np.frombuffer(params.rawValue, np.uint8).reshape(len(linear.scale), -1)
    return torch.tensor(codes * np.c_[list(linear.scale)] + np.c_[list(linear.bias)]).reshape(shape)


def _amounts(p, x, strides):
    """Left, right, top, bottom."""
    if not p.HasField("same"):
        edges = p.valid.paddingAmounts.borderAmounts
        return [n for edge in edges[::-1] for n in (edge.startEdgeSize, edge.endEdgeSize)] or [
            0
        ] * 4
    assert p.same.asymmetryMode == p.same.BOTTOM_RIGHT_HEAVY
    axes = zip(x.shape[2:], p.kernelSize, strides, strict=True)
    totals = [max((size - 1) // step * step + kernel - size, 0) for size, kernel, step in axes]
    return [n for total in totals[::-1] for n in (total // 2, total - total // 2)]


def _convolution(p, x):
    assert set(p.dilationFactor) <= {1}
    strides = list(p.stride) or [1, 1]
    amounts = _amounts(p, x, strides)
    bias = _weights(p.bias, -1) if p.hasBias else None
    if p.isDeconvolution:
        w = _weights(p.weights, p.kernelChannels, -1, *p.kernelSize)
        return F.pad(F.conv_transpose2d(x, w, bias, strides), [-n for n in amounts])
    w = _weights(p.weights, p.outputChannels, -1, *p.kernelSize)
    return F.conv2d(F.pad(x, amounts), w, bias, strides, groups=p.nGroups)


def _pooling(p, x):
    assert p.type == (p.AVERAGE if p.globalPooling else p.MAX)
    if p.globalPooling:
        return x.mean((2, 3), keepdim=True)
    x = F.pad(x, _amounts(p, x, p.stride), value=-np.inf)
    padding = list(p.includeLastPixel.paddingAmounts) or 0
    rounds_up = p.HasField("includeLastPixel")
    return F.max_pool2d(x, list(p.kernelSize), list(p.stride), padding, ceil_mode=rounds_up)


def _activation(p, x):
    return {
        "ReLU": torch.relu,
        "leakyReLU": lambda x: F.leaky_relu(x, p.leakyReLU.alpha),
        "sigmoid": torch.sigmoid,
        "tanh": torch.tanh,
    }[p.WhichOneof("NonlinearityType")](x)


def _batchnorm(p, x):
    assert p.computeMeanVar and p.instanceNormalization
    return F.instance_norm(
        x, weight=_weights(p.gamma, -1), bias=_weights(p.beta, -1), eps=p.epsilon
    )


def _flatten(p, x):
    return (x.movedim(1, -1) if p.mode == p.CHANNEL_LAST else x).flatten(1)


def _inner_product(p, x):
    return F.linear(x, _weights(p.weights, p.outputChannels, -1), _weights(p.bias, -1))


def _constant_pad(p, x, amounts):
    return F.pad(x, amounts.reshape(-1, 2).flip(0).flatten().long().tolist(), value=p.value)


def _slice(p, x):
    axes = zip(p.beginIds, p.beginMasks, p.endIds, p.endMasks, p.strides, strict=True)
    return x[tuple(slice(None if a else i, None if b else j, step) for i, a, j, b, step in axes)]


def _upsample(p, x):
    assert p.mode == p.NN
    return F.interpolate(x, scale_factor=list(p.scalingFactor))


_LAYERS = {
    "activation": _activation,
    "add": lambda p, a, b: a + b,
    "addBroadcastable": lambda p, a, b: a + b,
    "batchnorm": _batchnorm,
    "concat": lambda p, *parts: torch.cat(parts, -3),
    "concatND": lambda p, *parts: torch.cat(parts, p.axis),
    "constantPad": _constant_pad,
    "convolution": _convolution,
    "flatten": _flatten,
    "innerProduct": _inner_product,
    "loadConstantND": lambda p: _weights(p.data, *p.shape),
    "maxBroadcastable": lambda p, a, b: torch.maximum(a, b),
    "minBroadcastable": lambda p, a, b: torch.minimum(a, b),
    "multiply": lambda p, x: x * p.alpha,
    "pooling": _pooling,
    "reshapeStatic": lambda p, x: x.reshape(*p.targetShape),
    "scale": lambda p, x: x * _weights(p.scale, -1, 1, 1) + _weights(p.bias, -1, 1, 1),
    "sliceStatic": _slice,
    "softmax": lambda p, x: x.softmax(1),
    "squeeze": lambda p, x: x.squeeze(tuple(p.axes)),
    "transpose": lambda p, x: x.permute(*p.axes),
    "upsample": _upsample,
}


def _planes(feature, scaler, picture):
    biases = [scaler.redBias, scaler.greenBias, scaler.blueBias]
    biases = biases if picture.shape[2] == 3 else [scaler.grayBias]
    planes = (picture * scaler.channelScale + np.array(biases)).transpose(2, 0, 1)
    return planes[::-1].copy() if feature.type.imageType.colorSpace == BGR else planes


def evaluate(spec, x: np.ndarray) -> dict[str, np.ndarray]:
    """Every blob, in order, for one array [C, H, W] or one RGB picture [H, W, C]."""
    body = getattr(spec, spec.WhichOneof("Type"))
    (feature,) = spec.description.input
    if feature.type.HasField("imageType"):
        x = _planes(feature, body.preprocessing[0].scaler, x)
    blobs = {feature.name: torch.tensor(x, dtype=torch.float64)[None]}
    for layer in body.layers:
        kind = layer.WhichOneof("layer")
        inputs = [blobs[name] for name in layer.input]
        blobs[layer.output[0]] = _LAYERS[kind](getattr(layer, kind), *inputs)
    return {name: blob.numpy() for name, blob in blobs.items()}
