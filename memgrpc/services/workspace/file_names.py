"""What a note's file name says: its syntax, its title and its date."""

import re
from contextlib import suppress
from datetime import date, timedelta
from enum import StrEnum
from pathlib import PurePosixPath
from urllib.parse import unquote

from memgrpc.text import dates

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx")
TEXT_SUFFIXES = (".txt", ".text")

_NOTION_ID = re.compile(r"(?:^|[ /-])([0-9a-f]{32})$")
# As in 2024-03-15, Logseq's 2024_03_15, and 20240315, which a time may follow.
_YEAR_FIRST = re.compile(
    r"(?<![^\W_])((?:19|20)\d\d)"
    r"(?:([-_./ ])(\d\d?)\2(\d\d?)(?!\d)|(\d\d)(\d\d)(?:T?\d{4}(?:\d\d)?)?(?![^\W_]))",
    re.ASCII,
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONGEST_DATE = 40  # characters
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}+,? ", re.IGNORECASE)


class Syntax(StrEnum):
    MARKDOWN = "markdown"
    RESTRUCTURED_TEXT = "rst"
    PLAIN = "plain"


def syntax_of(path: str, is_pushed: bool) -> Syntax:
    """A pushed file's path need not be a real one, so there only a known suffix counts."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in (".rst", ".rest"):
        return Syntax.RESTRUCTURED_TEXT
    if suffix in MARKDOWN_SUFFIXES or (is_pushed and suffix not in TEXT_SUFFIXES):
        return Syntax.MARKDOWN
    return Syntax.PLAIN


def notion_id(name: str) -> str:
    """The id that Notion puts at the end of a page's name or address, if there is one."""
    found = _NOTION_ID.search(name[-33:])
    return found[1] if found else ""


def page_name(path: str) -> str:
    """The file's name as the app that wrote it shows it."""
    file = PurePosixPath(path)
    if file.parent.name == "pages" and file.suffix == ".md":  # Logseq's escapes
        return unquote(file.stem.replace("___", "/"))
    if own_id := notion_id(file.stem):
        return file.stem.removesuffix(own_id)[:-1].strip() or file.stem
    return file.stem


def days_named(path: str) -> list[date]:
    """The day in a file's name, or in its folders as in 2024/03/15.md. 01-02-2024 gives two."""
    name = page_name(path)
    if days := _first_day(name)[0]:
        return days
    days, is_whole = _first_day("/".join([*PurePosixPath(path).parts[-3:-1], name]))
    return days if is_whole else []


def day_meant(name: str) -> date | None:
    """The day, if a name is nothing but a date: that of a journal's page, in any format."""
    if len(name) > _LONGEST_DATE:
        return None
    days, is_whole = _first_day(_WEEKDAY.sub("", name))
    # A longer run of digits is a note's own number, such as a day and a time.
    is_numbered = name.replace("T", "").replace("t", "").isdigit() and len(name) > 8
    return days[0] if is_whole and len(days) == 1 and not is_numbered else None


def _first_day(text: str) -> tuple[list[date], bool]:
    """Its readings, and whether it is all of the text."""
    if not _YEAR.search(text):
        return [], False
    for found in _YEAR_FIRST.finditer(text):
        with suppress(ValueError):
            day = date(int(found[1]), int(found[3] or found[5]), int(found[4] or found[6]))
            return [day], found[0] == text
    text = text.replace("_", "-" if text[:1].isdigit() else " ")
    for mention in dates.mentions(text, date(2000, 1, 1)):
        written = text[mention.start : mention.end]
        days = [start for start, end in mention.readings if end - start == timedelta(1)]
        if days and _YEAR.search(written) and not mention.is_relative:
            return list(dict.fromkeys(days)), written == text
    return [], False
