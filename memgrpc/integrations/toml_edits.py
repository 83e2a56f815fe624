"""Edits TOML text in place, so that what did not change keeps its layout and its comments.

Whole tables are added and removed as text. tomlkit would put a new one among its kin, where it can
capture the keys that follow, and would delete the comments after one along with it.
"""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

Keys = tuple[str, ...]
# From the blank line before a table's header to its last value.
_TABLE = re.compile(
    r"(?:\r?\n){0,2}^[ \t]*\[([^\[\]\n]+)\][^\r\n]*"
    r"(?:(?:\s|#[^\r\n]*+)*\n[ \t]*[^\s#\[][^\r\n]*)*",
    re.MULTILINE,
)


def edit_toml(text: str, change: Callable[[Any], None]) -> str:
    old = tomlkit.parse(text).unwrap()
    change(new := deepcopy(old))
    for keys, value in _differences((), old, new):
        text = _without(text, keys) if value is None else _with(text, keys, value)
    if tomlkit.parse(text).unwrap() != new:
        raise ValueError("its layout does not let one entry be changed alone")
    return text


def _differences(keys: Keys, old: Any, new: Any) -> Iterator[tuple[Keys, Any]]:
    """TOML has no null, so None stands for a value that is removed."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences((*keys, key), old.get(key), new.get(key))
    elif old != new:
        yield keys, new


def _with(text: str, keys: Keys, value: Any) -> str:
    document = tomlkit.parse(text)
    parents = [_at(document, keys[:depth]) for depth in range(len(keys))]
    if not isinstance(value, dict) or any(isinstance(each, InlineTable) for each in parents):
        parents[-1][keys[-1]] = value
        return document.as_string()
    newline, body = "\r\n" if "\r\n" in text else "\n", text.rstrip("\r\n")
    nested = reduce(lambda inner, key: {key: inner}, reversed(keys), value)
    table = tomlkit.dumps(nested).strip().replace("\n", newline)
    return body + newline * 2 + table + text[len(body) :] if body else table + newline


def _without(text: str, keys: Keys) -> str:
    def is_under(table: re.Match[str]) -> bool:
        return tuple(key.strip(" \t\"'") for key in table[1].split("."))[: len(keys)] == keys

    document = tomlkit.parse(_TABLE.sub(lambda table: "" if is_under(table) else table[0], text))
    if keys[-1] in (parent := _at(document, keys[:-1])):  # it has no header of its own
        del parent[keys[-1]]
    return document.as_string()


def _at(document: Any, keys: Keys) -> Any:
    try:
        return reduce(getitem, keys, document)
    except KeyError:  # a table that only its children implied has gone with them
        return {}
