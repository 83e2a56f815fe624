"""Makes any Python value fit for a record, which holds JSON and names of a limited size."""

import dataclasses
import hashlib
import json
import math
from collections.abc import Mapping
from typing import Any

from memgrpc.surrogates import well_formed

_DEEPEST, _LONGEST = 12, 200_000  # characters: within the default limit in any script


def loggable(value: Any) -> Any:
    plain = _plain(value, ())
    text = json.dumps(plain, ensure_ascii=False)
    return plain if len(text) <= _LONGEST else shortened(text)


def shortened(text: str) -> str:
    cut = f"… (cut from {len(text):,} characters)" if len(text) > _LONGEST else ""
    return well_formed(text[:_LONGEST]) + cut


def _plain(value: Any, parents: tuple[int, ...]) -> Any:
    if isinstance(value, str):
        return well_formed(value)
    if value is None or (isinstance(value, int | float) and abs(value) < math.inf):
        return value
    if id(value) in parents or len(parents) > _DEEPEST:
        return "…"
    parents = (*parents, id(value))
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            shown = (field.name for field in dataclasses.fields(value) if field.repr)
            value = {name: getattr(value, name) for name in shown}
        elif hasattr(type(value), "model_dump"):
            value = value.model_dump()
    if isinstance(value, Mapping):
        return {_plain(str(key), ()): _plain(item, parents) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item, parents) for item in value]
    return _plain(value.isoformat() if hasattr(type(value), "isoformat") else repr(value), ())


def digest(*labels: str) -> str:
    """An id or a tag that stands for these labels, however long they are."""
    return hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:32]


def check_type(name: str, value: Any, wanted: Any, described: str) -> None:
    if not isinstance(value, wanted):
        raise TypeError(f"{name} must be {described}, not {type(value).__name__}")
