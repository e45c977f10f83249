"""Builds small TFLite files.

    model = Model()
    x = model.input((1, 4), "int8", scale=0.1, zero=3)
    y = model.tensor((1, 4), "int8", scale=1 / 256, zero=-128)
    model.operator("SOFTMAX", [x], [y], options("Softmax", beta=1.0))
    model.output(y)
    data = model.pack()

A tensor is its index in its subgraph. Types are NumPy's, or the schema's names, such as "int4".
"""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

ABSENT = -1
LAST_SHORT_CODE = 127  # the old field for an operator's code is one signed byte

Activation = schema.ActivationFunctionType
Padding = schema.Padding


def type_code(dtype) -> int:
    name = dtype if isinstance(dtype, str) else np.dtype(dtype).name
    return getattr(schema.TensorType, name.upper())


def options(kind: str, **fields):
    """The table `{kind}Options`, with its fields as the schema spells them: `stride_w=2`."""
    table = getattr(schema, f"{kind}OptionsT")()
    for name, value in fields.items():
        first, *rest = name.split("_")
        member = first + "".join(word.capitalize() for word in rest)
        assert hasattr(table, member), f"{kind}Options has no {name}"
        setattr(table, member, value)
    return table


def _quantization(scale, zero, axis):
    """Where there are many scales, a single zero point stands for one each."""
    table = schema.QuantizationParametersT()
    table.scale = np.atleast_1d(np.asarray(scale, np.float32))
    table.zeroPoint = np.asarray(zero if np.ndim(zero) else [zero] * len(table.scale), np.int64)
    table.quantizedDimension = axis
    return table


def _pack_nibbles(array: np.ndarray) -> bytes:
    nibbles = np.pad(array.astype(np.uint8).ravel() & 15, (0, array.size % 2))
    return (nibbles[::2] | nibbles[1::2] << 4).tobytes()


class Subgraph:
    def __init__(self, file: schema.ModelT) -> None:
        self.file = file
        self.index = len(file.subgraphs)
        self.table = schema.SubGraphT()
        self.table.tensors, self.table.operators = [], []
        self.table.inputs, self.table.outputs = [], []
        file.subgraphs.append(self.table)

    def __getitem__(self, tensor: int) -> schema.TensorT:
        return self.table.tensors[tensor]

    def tensor(
        self, shape, dtype="float32", *, scale=None, zero=0, axis=0, name=None, variable=False
    ) -> int:
        """A size of None is 1 in the shape, and free in the shape's signature."""
        table = schema.TensorT()
        table.name = name or f"t{len(self.table.tensors)}"
        table.shape = [1 if size is None else size for size in shape]
        if None in shape:
            table.shapeSignature = [-1 if size is None else size for size in shape]
        table.type = type_code(dtype)
        table.hasRank = True
        table.isVariable = variable
        if scale is not None:
            table.quantization = _quantization(scale, zero, axis)
        self.table.tensors.append(table)
        return len(self.table.tensors) - 1

    def input(self, shape, dtype="float32", **details) -> int:
        self.table.inputs.append(self.tensor(shape, dtype, **details))
        return self.table.inputs[-1]

    def output(self, *tensors: int) -> None:
        self.table.outputs += tensors

    def constant(self, values, dtype=None, **details) -> int:
        """Python's own integers are int32, and its floats float32."""
        packed = isinstance(dtype, str) and dtype == "int4"
        array = np.asarray(values, None if packed else dtype)
        if dtype is None and not isinstance(values, np.ndarray | np.generic):
            array = array.astype({"i": np.int32, "f": np.float32, "b": bool}[array.dtype.kind])
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(_pack_nibbles(array) if packed else array.tobytes(), np.uint8)
        tensor = self.tensor(array.shape, dtype if packed else array.dtype, **details)
        self[tensor].buffer = len(self.file.buffers)
        self.file.buffers.append(buffer)
        return tensor

    def operator(self, name, inputs, outputs, options=None, *, version=1, intermediates=None):
        """An input of None is absent. Returns the operator's table."""
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(code.builtinCode, LAST_SHORT_CODE)
        code.version = version
        table = schema.OperatorT()
        table.opcodeIndex = len(self.file.operatorCodes)
        table.inputs = [ABSENT if tensor is None else tensor for tensor in inputs]
        table.outputs = list(outputs)
        table.intermediates = intermediates
        kind = type(options).__name__.removesuffix("T")
        if hasattr(schema.BuiltinOptions, kind):
            table.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            table.builtinOptions = options
        elif options is not None:
            table.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
            table.builtinOptions2 = options
        self.file.operatorCodes.append(code)
        self.table.operators.append(table)
        return table

    def custom(self, name: str, inputs, outputs, data: bytes = b""):
        table = self.operator("CUSTOM", inputs, outputs)
        table.customOptions = np.frombuffer(bytes(data), np.uint8)
        self.file.operatorCodes[table.opcodeIndex].customCode = name
        return table


class Model(Subgraph):
    """A file, and its first subgraph."""

    def __init__(self) -> None:
        file = schema.ModelT()
        file.version = 3
        file.subgraphs, file.operatorCodes, file.buffers = [], [], [schema.BufferT()]
        super().__init__(file)

    def subgraph(self) -> Subgraph:
        return Subgraph(self.file)

    def pack(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.file.Pack(builder), b"TFL3")
        return bytes(builder.Output())
