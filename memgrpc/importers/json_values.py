"""Reads JSON and JSON Lines into values whose objects know their line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from memgrpc.importers.reading import Problem

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\n]')
_START = re.compile(r"[^\s\ufeff]")  # files that were joined keep their byte-order marks


class Object(dict[str, Any]):
    line = 0
    repeated: str | None = None  # a key that it had twice


class Value(NamedTuple):
    place: str
    value: Any

    def within(self, items: list[Any]) -> Iterator["Value"]:
        for number, item in enumerate(items, 1):
            line = f"line {item.line}" if isinstance(item, Object) else None
            apart = line and line != self.place.partition(",")[0]
            yield Value(line if line and apart else f"{self.place}, item {number}", item)


def read_json(text: str) -> list[Value | Problem]:
    """The values at the top. In JSON Lines, a broken line spoils no other."""
    whole = _documents(text, 1)
    if not whole or isinstance(whole[-1], Value):
        return whole
    lines = text.split("\n")
    if text.lstrip().partition("\n")[0].rstrip().endswith(("[", "{")) or not any(
        line.startswith(("{", "[")) and line.rstrip().endswith(("}", "]")) for line in lines
    ):
        return whole
    return [item for number, line in enumerate(lines, 1) for item in _documents(line, number)]


def _documents(text: str, first_line: int) -> list[Value | Problem]:
    """Stops at the first that is broken."""
    lines = _lines_of_objects(text, first_line)

    def make_object(pairs: list[tuple[str, Any]]) -> Object:
        made = Object(pairs)
        made.line = next(lines)
        if len(made) < len(pairs):
            made.repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        return made

    decoder = json.JSONDecoder(object_pairs_hook=make_object)
    found: list[Value | Problem] = []
    line, counted, at = first_line, 0, 0
    while start := _START.search(text, at):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            cause = f"is not JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
            return [*found, Problem(f"line {first_line + error.lineno - 1}", cause)]
        except (ValueError, RecursionError):
            cause = "is nested too deeply, or has a number that is too long"
            return [*found, Problem(f"line {line}", cause)]
        found.append(Value(f"line {line}", value))
    return found


def _lines_of_objects(text: str, line: int) -> Iterator[int]:
    """Where each object opens, in the order in which they close: that in which json makes them."""
    opened = []
    for token in _TOKEN.finditer(text):
        match text[token.start()]:
            case "\n":
                line += 1
            case "{":
                opened.append(line)
            case "}":
                yield opened.pop()
