"""Reads an ONNX file's tensors and nodes. The numbers are those of onnx.proto's fields."""

import struct
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_TYPES = {1: "<f4", 2: "u1", 3: "i1", 7: "<i8"}
_VARINT, _SIZED = 0, 2  # wire types
_FIXED_BYTES = {1: 8, 5: 4}


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    attributes: dict[str, Any]


class OnnxFile:
    """Raises ValueError for a damaged file. Tensors are views, which keep all of it in memory."""

    def __init__(self, path: Path) -> None:
        self._model = _fields(memoryview(path.read_bytes()))
        self._graph = _fields(_only(self._model[7]))

    @property
    def opset(self) -> int:
        """The version of the standard operators."""
        imported = map(_fields, self._model[8])
        return int(_only([_only(each[2]) for each in imported if not _text(each[1])]))

    @property
    def outputs(self) -> list[str]:
        return [_text(_fields(output)[1]) for output in self._graph[12]]

    @cached_property
    def tensors(self) -> dict[str, NDArray[Any]]:
        """Without those of other types, or whose values lie in another file."""
        found = {_text(each[8]): _tensor(each) for each in map(_fields, self._graph[5])}
        return {name: tensor for name, tensor in found.items() if tensor is not None}

    @cached_property
    def makers(self) -> dict[str, tuple[Node, int]]:
        """For each value, the node that makes it, and which of that node's outputs it is."""
        makers: dict[str, tuple[Node, int]] = {}
        for each in map(_fields, self._graph[1]):
            inputs = [_text([name]) for name in each[1]]
            node = Node(_text(each[7]) + _text(each[4]), inputs, dict(map(_attribute, each[5])))
            makers |= {_text([name]): (node, place) for place, name in enumerate(each[2])}
        return makers

    def input_table(self, size: int) -> NDArray[Any] | None:
        """A copy of the matrix that has a row for each of so many tokens."""
        tables = (each for each in self.tensors.values() if each.ndim == 2 and len(each) == size)
        return next((table.copy() for table in tables), None)


def _tensor(fields: dict[int, list[Any]]) -> NDArray[Any] | None:
    kind = _TYPES.get(_only(fields[2]))
    if kind and (data := fields[9] or fields[4]):
        whole = b"".join(data) if data[1:] else data[0]
        return np.frombuffer(whole, kind).reshape(_ints(fields[1]))
    if kind and (numbers := _ints(fields[5] or fields[7])):
        return np.array(numbers).astype(kind).reshape(_ints(fields[1]))
    return None


def _attribute(message: memoryview) -> tuple[str, Any]:
    fields, value = _fields(message), None
    if fields[2]:
        value = struct.unpack("<f", fields[2][0])[0]
    elif fields[3]:
        value = fields[3][0]
    elif fields[5]:
        value = _tensor(_fields(fields[5][0]))
    elif fields[8]:
        value = _ints(fields[8])
    return _text(fields[1]), value


def _fields(message: memoryview) -> dict[int, list[Any]]:
    """The protobuf library would copy the weights at each level, and keep much of that memory."""
    if not isinstance(message, memoryview):
        raise ValueError("a number stands where a message should")
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        if key & 7 == _VARINT:
            number, at = _varint(message, at)
            fields[key >> 3].append(number)
            continue
        size = _FIXED_BYTES.get(key & 7, -1)
        if key & 7 == _SIZED:
            size, at = _varint(message, at)
        if not 0 <= size <= len(message) - at:
            raise ValueError("a field is cut short")
        fields[key >> 3].append(message[at : at + size])
        at += size
    return fields


def _varint(data: memoryview, start: int) -> tuple[int, int]:
    """A signed 64-bit number, and where it ends."""
    number = 0
    for place, byte in enumerate(data[start : start + 10]):
        number |= (byte & 127) << 7 * place
        if byte < 128:
            return number - (number >> 63 << 64), start + place + 1
    raise ValueError("a number is cut short")


def _ints(values: list[Any]) -> list[int]:
    """A repeated field, packed or not."""
    numbers = []
    for value in values:
        if isinstance(value, int):
            numbers.append(value)
            continue
        at = 0
        while at < len(value):
            number, at = _varint(value, at)
            numbers.append(number)
    return numbers


def _text(values: list[Any]) -> str:
    return str(values[-1], "utf-8") if values else ""


def _only(values: list[Any]) -> Any:
    (value,) = values
    return value
