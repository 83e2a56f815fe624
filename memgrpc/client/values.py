"""Turns Python values into those of the API, refusing any that would not come back the same."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time
from functools import cache
from typing import Any, TypeAlias, TypeVar

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.timestamp_pb2 import Timestamp

from memgrpc import times
from memgrpc.api import enum_word
from memgrpc.errors import invalid, quoted
from memgrpc.surrogates import well_formed

M = TypeVar("M")
Time: TypeAlias = datetime | date | str  # with a time zone; a date alone is midnight in UTC
Names: TypeAlias = str | Iterable[str]

_WRONG_VALUE = (TypeError, ValueError, OverflowError, AttributeError)
# Mending one of these could make two names into one, and so give one user another's records.
_IDENTIFYING = ("id", "ids", "namespace", "key", "keys", "supersedes", "folder")


def build(message: type[M], /, **fields: Any) -> M:
    """A message from the fields that are not None. Half a surrogate pair in text is mended."""
    try:
        return message(**fields)
    except _WRONG_VALUE:
        for name, value in fields.items():
            try:
                message(**{name: value})
            except UnicodeError:
                fields[name] = well_formed(value)
                if fields[name] is value or name.rpartition("_")[2] in _IDENTIFYING:
                    raise invalid(name, "is not valid Unicode text") from None
            except _WRONG_VALUE as error:
                cause = "it must be text" if "bad argument type" in str(error) else error
                raise invalid(name, f"cannot be {quoted(value)}: {cause}") from None
        return message(**fields)


def timestamp(field: str, value: Time | None) -> Timestamp | None:
    if value is None:
        return None
    if isinstance(value, str):
        try:
            value = (date if len(value) <= 10 else datetime).fromisoformat(value)
        except ValueError:
            raise invalid(field, f"is {quoted(value)}, not an ISO 8601 date or time") from None
    if not isinstance(value, date):
        raise invalid(field, f"must be a datetime, a date or ISO 8601 text, not {quoted(value)}")
    if not isinstance(value, datetime):
        value = datetime.combine(value, time(), UTC)
    if value.utcoffset() is None:
        raise invalid(field, f"is {value}, with no time zone: give it one, such as UTC")
    stamp = Timestamp()
    times.set_time(stamp, times.from_datetime(value))
    return stamp


def to_json(field: str, value: Any, default: Callable[[Any], Any] | None = None) -> str:
    try:
        text = json.dumps(
            value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=default
        )
        _check_keys(value)
    except (TypeError, ValueError) as error:
        raise invalid(field, f"is not JSON: {error}") from None
    except RecursionError:
        raise invalid(field, "is nested past max_json_depth", reason="LIMIT_EXCEEDED") from None
    return text


def optional_json(field: str, value: Any) -> str | None:
    return None if value is None else to_json(field, value)


def _check_keys(value: Any) -> None:
    """json.dumps would turn the key 1 into "1" without a word."""
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str):
                raise TypeError(f"the key {quoted(key)} is not text")
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            _check_keys(item)


def listed(field: str, value: Names | None) -> list[str] | None:
    """One name or several, as a list."""
    if value is None:
        return None
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict | bytes) or not isinstance(value, Iterable):
        raise invalid(field, f"must be text or a list of it, not {quoted(value)}")
    return list(value)


def choice(field: str, enum: EnumTypeWrapper, word: str | None) -> int | None:
    if word is None:
        return None
    numbers = _numbers(enum)
    if not isinstance(word, str) or word not in numbers:
        raise invalid(field, f"is {quoted(word)}; choose from {', '.join(numbers)}")
    return numbers[word]


@cache
def _numbers(enum: EnumTypeWrapper) -> dict[str, int]:
    return {enum_word(enum.DESCRIPTOR.name, name): n for name, n in enum.items() if n}


def choices(field: str, enum: EnumTypeWrapper, words: Names | None) -> list[int | None]:
    return [choice(field, enum, word) for word in listed(field, words) or ()]


def positive(field: str, value: int | None) -> int | None:
    """For counts, where the API would read zero as a wish for the default."""
    if value is not None and (not isinstance(value, int) or value < 1):
        raise invalid(field, f"must be a whole number of at least 1, not {quoted(value)}")
    return value
