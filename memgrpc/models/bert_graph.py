"""Recognises the graph of a BERT with int8 weights, and takes out what the native encoder needs.

It walks back from the output, and every node on the way must be the expected one, with the expected
attributes. So a graph that computes anything else is refused, whatever its tensors are called.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.onnx_file import OnnxFile

Tensors: TypeAlias = list[NDArray[Any]]

_OPSETS = (11, 12)  # later ones spell some of these operators differently
_FLOAT = 1


class Bert(NamedTuple):
    tensors: Tensors  # in the order that csrc/encoder/encoder.h gives
    heads: int
    inner: int
    layers: int
    epsilon: float
    token_scale: float
    token_zero: float


def read_bert(file: OnnxFile) -> Bert:
    """Raises ValueError, with the first difference, for any other graph."""
    _expect(file.opset in _OPSETS and bool(file.outputs), f"operator set {_OPSETS[0]}")
    return _Walk(file).model(file.outputs[0])


def _expect(is_so: bool, what: str) -> None:
    if not is_so:
        raise ValueError(f"expected {what}")


class _Walk:
    """Each method takes the name of a value, and checks how it is made."""

    def __init__(self, file: OnnxFile) -> None:
        self._makers, self._tensors = file.makers, file.tensors
        self._sizes: dict[str, Any] = {}  # that all layers must share

    def model(self, value: str) -> Bert:
        layers: list[Tensors] = []
        value, norm = self._norm(value)
        while not self._is(self._inputs(value, "Add")[1], "DequantizeLinear"):
            _expect(len(layers) < len(self._makers), "no cycle")
            value, feed = self._feed_forward(value)
            value, middle_norm = self._norm(value)
            value, attention = self._attention(value)
            layers.insert(0, [*attention, *middle_norm, *feed, *norm])
            value, norm = self._norm(value)
        _expect(bool(layers), "a layer")

        words, places = self._inputs(value, "Add")
        words, segments = self._inputs(words, "Add")
        tokens, scale, zero, ids = self._table(words)
        _expect(ids == "input_ids" and tokens.dtype == np.uint8, "a uint8 table of tokens")
        segment_rows, ids = self._rows(segments)
        _expect(ids == "token_type_ids", "a table of segments")
        positions, ids = self._rows(places)
        self._count_up(ids, len(positions))
        sizes = self._sizes
        _expect(sizes["heads"] * sizes["head"] == tokens.shape[1], "heads that fill the width")
        tensors = [tokens, positions + segment_rows[0], *norm]
        tensors += [tensor for layer in layers for tensor in layer]
        return Bert(
            tensors, sizes["heads"], sizes["inner"], len(layers), sizes["epsilon"], scale, zero
        )

    def _feed_forward(self, value: str) -> tuple[str, Tensors]:
        value, residual = self._inputs(value, "Add")
        value, down = self._dense(value)
        value, gate = self._inputs(self._with(value, "Mul", 0.5), "Mul")
        (scaled,) = self._inputs(self._with(gate, "Add", 1), "Erf")
        _expect(self._with(scaled, "Div", math.sqrt(2)) == value, "GELU")
        source, up = self._dense(value)
        _expect(source == residual, "a residual around the feed-forward network")
        self._same("inner", up[0].shape[1])
        return source, [*up, *down]

    def _attention(self, value: str) -> tuple[str, Tensors]:
        value, residual = self._inputs(value, "Add")
        value, output = self._dense(value)
        value, (width,) = self._reshaped(value)
        (value,) = self._inputs(value, "Transpose", perm=[0, 2, 1, 3])
        weights, values = self._inputs(value, "MatMul")
        (scores,) = self._inputs(weights, "Softmax", axis=3)
        scores, mask = self._inputs(scores, "Add")
        self._mask(mask)
        value_tensors = self._heads(values, residual, [0, 2, 1, 3])
        _expect(width == self._sizes["heads"] * self._sizes["head"], "the heads joined again")
        scores = self._with(scores, "Div", math.sqrt(self._sizes["head"]))
        queries, keys = self._inputs(scores, "MatMul")
        return residual, [
            *self._heads(queries, residual, [0, 2, 1, 3]),
            *self._heads(keys, residual, [0, 2, 3, 1]),
            *value_tensors,
            *output,
        ]

    def _heads(self, value: str, source: str, order: list[int]) -> Tensors:
        (value,) = self._inputs(value, "Transpose", perm=order)
        value, (heads, head) = self._reshaped(value)
        self._same("heads", heads)
        self._same("head", head)
        found, tensors = self._dense(value)
        _expect(found == source, "self-attention with a residual around it")
        return tensors

    def _mask(self, value: str) -> None:
        """It must add nothing to a text that has no padding."""
        value, factor = self._inputs(value, "Mul")
        one, value = self._inputs(value, "Sub")
        (value,) = self._inputs(value, "Cast", to=_FLOAT)
        (value,) = self._inputs(value, "Unsqueeze", axes=[2])
        is_mask = self._inputs(value, "Unsqueeze", axes=[1]) == ["attention_mask"]
        adds_nothing = self._number(one) == 1 and math.isfinite(self._number(factor))
        _expect(is_mask and adds_nothing, "a mask")

    def _dense(self, value: str) -> tuple[str, Tensors]:
        bias, value = self._inputs(value, "Add")
        value, scale = self._inputs(value, "Mul")
        input_scale, scale = self._inputs(scale, "Mul")
        (value,) = self._inputs(value, "Cast", to=_FLOAT)
        quantised, matrix, input_zero, zero = self._inputs(value, "MatMulInteger")
        (source,) = self._inputs(quantised, "DynamicQuantizeLinear")
        for place, other in enumerate([input_scale, input_zero], 1):
            _expect(self._inputs(other, "DynamicQuantizeLinear", place) == [source], "one input")
        weights = self._constant(matrix)
        is_int8 = weights.dtype == np.int8 and weights.ndim == 2
        _expect(is_int8 and not self._constant(zero).any(), "int8 weights around zero")
        scales = np.broadcast_to(self._floats(scale), weights.shape[1]).copy()
        return source, [weights, scales, self._floats(bias)]

    def _norm(self, value: str) -> tuple[str, Tensors]:
        value, shifts = self._inputs(value, "Add")
        value, gains = self._inputs(value, "Mul")
        centred, deviation = self._inputs(value, "Div")
        (value,) = self._inputs(deviation, "Sqrt")
        value, epsilon = self._inputs(value, "Add")
        self._same("epsilon", self._number(epsilon))
        (squares,) = self._inputs(value, "ReduceMean", axes=[-1])
        source, mean = self._inputs(centred, "Sub")
        is_centred = self._inputs(mean, "ReduceMean", axes=[-1]) == [source]
        _expect(is_centred and self._with(squares, "Pow", 2) == centred, "a layer norm")
        return source, [self._floats(gains), self._floats(shifts)]

    def _table(self, value: str) -> tuple[NDArray[Any], float, float, str]:
        """A quantised table, its scale and zero, and what it is looked up by."""
        value, scale, zero = self._inputs(value, "DequantizeLinear")
        table, ids = self._inputs(value, "Gather")
        _expect(self._constant(table).ndim == 2 and self._constant(table).size > 0, "a table")
        return self._constant(table), self._number(scale), self._number(zero), ids

    def _rows(self, value: str) -> tuple[NDArray[np.float32], str]:
        table, scale, zero, ids = self._table(value)
        return (table.astype(np.float32) - np.float32(zero)) * np.float32(scale), ids

    def _count_up(self, value: str, most: int) -> None:
        numbers, start, end, axis, step = self._inputs(value, "Slice")
        is_range = self._constant(numbers).tolist() == [list(range(most))]
        is_start = [self._number(each) for each in (start, axis, step)] == [0, 1, 1]
        _expect(is_range and is_start and self._size_of(end, 1) == "input_ids", "positions from 0")

    def _reshaped(self, value: str) -> tuple[str, list[int]]:
        """It keeps the batch and the tokens. Returns the sizes that follow them."""
        source, shape = self._inputs(value, "Reshape")
        batch, tokens, *rest = self._inputs(shape, "Concat", axis=0)
        _expect(self._size_of(batch, 0) == self._size_of(tokens, 1) == source, "the same tokens")
        return source, [int(self._number(size)) for size in rest]

    def _size_of(self, value: str, axis: int) -> str:
        (value,) = self._inputs(value, "Unsqueeze", axes=[0])
        (source,) = self._inputs(self._with(value, "Gather", axis, axis=0), "Shape")
        return source

    def _with(self, value: str, operator: str, number: float, **attributes: Any) -> str:
        """The first input of a node whose second is this number."""
        source, other = self._inputs(value, operator, **attributes)
        _expect(math.isclose(self._number(other), number, rel_tol=1e-6), f"{number} in {value}")
        return source

    def _is(self, value: str, operator: str) -> bool:
        return value in self._makers and self._makers[value][0].operator == operator

    def _inputs(self, value: str, operator: str, place: int = 0, **attributes: Any) -> list[str]:
        _expect(self._is(value, operator), f"{operator} to make {value}")
        node, found = self._makers[value]
        _expect((found, node.attributes) == (place, attributes), f"{attributes} for {value}")
        return node.inputs

    def _constant(self, value: str) -> NDArray[Any]:
        found = self._tensors.get(value)
        if self._is(value, "Constant"):
            found = self._makers[value][0].attributes.get("value")
        if not isinstance(found, np.ndarray):
            raise ValueError(f"expected {value} to be a constant")
        return found

    def _floats(self, value: str) -> NDArray[np.float32]:
        found = self._constant(value)
        _expect(found.dtype == np.float32 and found.ndim <= 1, f"a row of floats in {value}")
        return found.copy()  # which aligns it

    def _number(self, value: str) -> float:
        return float(self._constant(value).item())

    def _same(self, name: str, size: float) -> None:
        _expect(self._sizes.setdefault(name, size) == size, f"the same {name} in every layer")
