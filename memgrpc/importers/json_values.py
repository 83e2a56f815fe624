"""Reads JSON and JSON Lines piece by piece, into values that know their line.

The standard decoder is given one value at a time. The streaming parsers on PyPI are of no use
here: they name no lines, and ijson garbles the text after half a surrogate pair.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TextIO

from memgrpc.importers.reading import Problem

MOST_CHARACTERS = 1 << 29  # of one value, other than an array at the top
_BLOCK = 1 << 18
_LONGEST_TOKEN = 32  # so near the end of what was read, a number or an escape may be cut in two
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\n]')
_START = re.compile(r"[^\s\ufeff]")  # files that were joined keep their byte-order marks
_WHOLE_LINE = re.compile(r"^[{[].*[]}][ \t]*$", re.MULTILINE)
_PLAIN = json.JSONDecoder()


class Object(dict[str, Any]):
    line = 0
    repeated: str | None = None  # a key that it had twice


class Value(NamedTuple):
    place: str
    value: Any

    @property
    def is_array(self) -> bool:
        return isinstance(self.value, list | Iterator)

    def within(self, items: Iterable[Any]) -> Iterator["Value | Problem"]:
        """The members of an array, which is this value or a part of it."""
        for number, item in enumerate(items, 1):
            if isinstance(item, Problem):
                yield item
                continue
            line = f"line {item.line}" if isinstance(item, Object) else None
            apart = line and line != self.place.partition(",")[0]
            yield Value(line if line and apart else f"{self.place}, item {number}", item)


def read_json(text: TextIO, by_hand: bool = True) -> Iterator[Value | Problem]:
    """The values at the top. In JSON Lines, a broken line spoils no other.

    A long array is an iterator, to be used before the next value is taken. Only if the text may
    have been written `by_hand` are its objects `Object`s, which take several times as long.
    """
    return _Reader(text, by_hand).values()


def flattened(values: Iterable[Value | Problem]) -> Iterator[Value | Problem]:
    """With the members of each array in its place."""
    for item in values:
        if isinstance(item, Value) and item.is_array:
            yield from item.within(item.value)
        else:
            yield item


class _Broken(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.problem = Problem(f"line {line}", cause)


class _TooLong(Exception):
    pass


class _Reader:
    def __init__(self, stream: TextIO, by_hand: bool) -> None:
        self._stream, self._by_hand = stream, by_hand
        self._text, self._at, self._is_all = "", 0, False
        self._line, self._column = 1, 0  # of `_at`

    def values(self) -> Iterator[Value | Problem]:
        self._next_character()
        start = self._text[self._at :]
        is_spread = start.partition("\n")[0].rstrip().endswith(("[", "{"))
        is_lines = not is_spread and (not self._is_all or bool(_WHOLE_LINE.search(start)))
        while first := self._next_character():
            place = f"line {self._line}"
            try:
                yield Value(place, self._value(may_read_on=first != "["))
            except _TooLong:
                members = self._members()
                yield Value(place, members)
                for _ in members:  # those that were not taken
                    pass
            except _Broken as broken:
                if not is_lines:
                    yield broken.problem
                    return
                yield self._skip_line() or broken.problem

    def _members(self) -> Iterator[Any]:
        self._advance(self._at + 1)
        try:
            while self._next_character() != "]":
                yield self._value()
                if (mark := self._next_character()) == ",":
                    self._advance(self._at + 1)
                elif mark != "]":
                    cause = f"Expecting ',' delimiter at column {self._column + 1}"
                    raise _Broken(self._line, f"is not JSON: {cause}")
            self._advance(self._at + 1)
        except _Broken as broken:
            self._text, self._at, self._is_all = "", 0, True
            yield broken.problem._replace(problem=f"{broken.problem.problem}; no more was read")

    def _value(self, may_read_on: bool = True) -> Any:
        if len(self._text) - self._at < _BLOCK // 2:
            self._read(_BLOCK)
        while True:
            text, at = self._text, self._at
            is_whole = self._is_all
            try:
                value, end = self._decoder().raw_decode(text, at)
                if is_whole or end < len(text) - _LONGEST_TOKEN:
                    self._advance(end)
                    return value
            except json.JSONDecodeError as error:
                is_cut = error.pos >= len(text) - _LONGEST_TOKEN or "Unterminated" in error.msg
                if is_whole or not is_cut:
                    raise self._broken(error, at) from None
            except (ValueError, RecursionError):
                cause = "is nested too deeply, or has a number that is too long"
                raise _Broken(self._line, cause) from None
            if not may_read_on:
                raise _TooLong
            if len(text) - at >= MOST_CHARACTERS:
                raise ValueError(
                    f"line {self._line}: one value has over {MOST_CHARACTERS:,} characters; "
                    "save its records as an array or as JSON Lines"
                )
            self._read(min(len(text) - at, MOST_CHARACTERS - len(text) + at))

    def _broken(self, error: json.JSONDecodeError, start: int) -> _Broken:
        lines = error.doc.count("\n", start, error.pos)
        column = error.colno if lines else self._column + error.pos - start + 1
        cause = f"is not JSON: {error.msg.removesuffix(' at')} at column {column}"
        return _Broken(self._line + lines, cause)

    def _skip_line(self) -> Problem | None:
        """Returns what is wrong with the rest of this line, taken alone."""
        problem, end = None, self._text.find("\n", self._at)
        if end >= 0:
            try:
                _PLAIN.raw_decode(self._text[self._at : end])
            except json.JSONDecodeError as error:
                problem = self._broken(error, 0).problem
            except (ValueError, RecursionError):
                pass
        while end < 0 and not self._is_all:
            self._advance(len(self._text))
            self._read(_BLOCK)
            end = self._text.find("\n")
        self._advance(len(self._text) if end < 0 else end)
        return problem

    def _decoder(self) -> json.JSONDecoder:
        if not self._by_hand:
            return _PLAIN
        lines = _lines_of_objects(self._text, self._at, self._line)

        def make_object(pairs: list[tuple[str, Any]]) -> Object:
            made = Object(pairs)
            made.line = next(lines)
            if len(made) < len(pairs):
                made.repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
            return made

        return json.JSONDecoder(object_pairs_hook=make_object)

    def _next_character(self) -> str:
        """Goes past blanks. It is empty at the end."""
        while not (found := _START.search(self._text, self._at)):
            if self._is_all:
                return ""
            self._advance(len(self._text))
            self._read(_BLOCK)
        self._advance(found.start())
        return found[0]

    def _advance(self, to: int) -> None:
        last_break = self._text.rfind("\n", self._at, to)
        if last_break < 0:
            self._column += to - self._at
        else:
            self._line += self._text.count("\n", self._at, to)
            self._column = to - last_break - 1
        self._at = to

    def _read(self, count: int) -> None:
        if not self._is_all:
            more = self._stream.read(count)
            self._text, self._at, self._is_all = self._text[self._at :] + more, 0, len(more) < count


def _lines_of_objects(text: str, start: int, line: int) -> Iterator[int]:
    """Where each object opens, in the order in which they close: that in which json makes them."""
    opened = []
    for token in _TOKEN.finditer(text, start):
        match text[token.start()]:
            case "\n":
                line += 1
            case "{":
                opened.append(line)
            case "}":
                yield opened.pop()
