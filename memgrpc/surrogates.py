"""Mends text that was cut in the middle of an emoji, as JavaScript and JSON allow."""

from typing import Any, TypeVar

T = TypeVar("T")


def well_formed(value: T) -> T:
    """With U+FFFD for each half of a surrogate pair, which UTF-8 cannot hold.

    Takes text, or dicts, lists and tuples that hold it. Anything else is returned as it is.
    """
    mended: Any = value
    if isinstance(value, str):
        if not value.isascii():
            mended = value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    elif isinstance(value, dict):
        mended = {well_formed(key): well_formed(item) for key, item in value.items()}
    elif isinstance(value, list):
        mended = list(map(well_formed, value))
    elif type(value) is tuple:
        mended = tuple(map(well_formed, mended))
    return mended  # type: ignore[no-any-return]
