"""Writes an ONNX graph whose weights go to disk one by one, so that no model need fit in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import gcd
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from streamasr.units import Floats

MICROSOFT = "com.microsoft"
PAGE_BYTES = 4096
ROTATION_SIZE = 32


def hadamard(size: int) -> Floats:
    index = np.arange(size)
    return ((-1.0) ** np.bitwise_count(index[:, None] & index) / size**0.5).astype(np.float32)


def quantise(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Return int8 values and per-column scales for an (inputs, outputs) matrix.

    x86 processors without VNNI add each pair of neighbouring u8 x s8 products in 16 bits, which
    saturates unless the pair's weights sum to 128 or less. Scaling each column by its largest pair
    costs under half a bit, and makes the fast instruction exact on every processor.
    """
    pairs = np.add.reduceat(weight, np.arange(0, len(weight), 2))
    peak = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0))
    scale = np.where(peak > 0, peak / 127, 1).astype(np.float32)
    return np.rint(weight / scale).astype(np.int8), scale


class GraphBuilder:
    """Values are named by strings. Wherever one is expected, an array or a list stands for a constant."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def input(self, name: str, shape: list[int | str], kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, value: str, kind: int = TensorProto.FLOAT) -> None:
        self._outputs.append(helper.make_tensor_value_info(value, kind, None))

    def multi(self, kind: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        """Add an operator with `count` results."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        results = [f"{kind}_{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, names, results, **attributes))
        return results

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.multi(kind, 1, *inputs, **attributes)[0]

    def constant(self, value: Any) -> str:
        array = np.asarray(value, order="C")
        name = f"constant_{len(self._constants)}"
        if array.nbytes < PAGE_BYTES:
            tensor = numpy_helper.from_array(array, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location="EXTERNAL")
            offset = self._weights.seek(-self._weights.tell() % PAGE_BYTES, 1)
            place = {"location": Path(self._weights.name).name, "offset": offset, "length": array.nbytes}
            for key, entry in place.items():
                tensor.external_data.add(key=key, value=str(entry))
            self._weights.write(array.data)
        self._constants.append(tensor)
        return name

    def linear(self, rows: str, weight: Floats, bias: Floats) -> str:
        """rows @ weight.T + bias, in 8 bits.

        A few huge activations would use up the 8-bit range. Rotating both factors by the same orthogonal
        matrix leaves the product alone and spreads each outlier over its neighbours.
        """
        inputs = weight.shape[1]
        rotation = hadamard(gcd(inputs, ROTATION_SIZE))
        groups = self.op("MatMul", self.op("Reshape", rows, [-1, len(rotation)]), rotation)
        rotated = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
        rows = self.op("Reshape", groups, [-1, inputs])
        return self.op("DynamicQuantizeMatMul", rows, *quantise(rotated.T), "", bias, domain=MICROSOFT)

    def save(self, path: Path) -> None:
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(MICROSOFT, 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())


@contextmanager
def building(path: Path) -> Iterator[GraphBuilder]:
    """Save the graph built in the block as `path`, with its weights beside it."""
    with path.with_suffix(".weights").open("wb") as weights:
        builder = GraphBuilder(weights)
        yield builder
        builder.save(path)
