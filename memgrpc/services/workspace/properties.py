"""What a note says of itself: in front matter, in Logseq's or Notion's lines, and in its name."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from itertools import dropwhile, takewhile
from pathlib import PurePosixPath
from typing import Any

from memgrpc import times
from memgrpc.errors import quoted
from memgrpc.services.workspace import file_names
from memgrpc.services.workspace.front_matter import FrontMatter, read_front_matter, typed
from memgrpc.text import dates
from memgrpc.text_files import cut

_WHEN_WRITTEN = (
    *("date", "published", "created"),
    *("created time", "created at", "created-at", "date created"),
)
_WHEN_CHANGED = ("updated", "last edited time", "last edited", "updated-at")
_METADATA_BYTES, _MOST_NAMES, _NAME_BYTES = 4096, 64, 128
_MOST_LINES, _LONGEST_LINE = 200, 4000  # of properties outside front matter

_LOGSEQ_LINE = re.compile(r"(?:- |[ \t]{0,8}+)([^\s:]{1,200}+)::(?: (.*))?")
_NOTION_LINE = re.compile(r"([^\s:#>*|!\[-][^:]{0,100}+): (.*)")
_LOGSEQ_ITEM = re.compile(r"#?\[\[([^\[\]]++)\]\]|#([^\s,#\[]++)|([^\s,，#\[][^,，\[]*+)")
_CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?: ?(?P<half>[AP])M)?"
    r"(?P<utc> \((?:GMT|UTC)(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::(?P<minutes>\d\d))?)?\))?"
)


@dataclass
class Properties:
    line_count: int = 0  # of the front matter
    is_broken: bool = False
    title: str = ""
    description: str = ""
    aliases: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    time: int | None = None
    metadata_json: str = ""
    warning: str = ""


def read_properties(path: str, lines: list[str], zone: tzinfo) -> Properties:
    """With no lines, as for a file that is not markdown, only the name is read."""
    front = read_front_matter(lines) if lines else FrontMatter()
    found = Properties(front.line_count, front.is_broken, warning=front.warning)
    # Only the front matter's: the other lines are searched as they stand.
    about = (_by_name(front.values).get(key) for key in ("description", "summary", "desc"))
    found.description = next((text.strip()[:1000] for text in about if isinstance(text, str)), "")

    top = _from_text(lines[front.line_count : front.line_count + _MOST_LINES])
    is_notions = file_names.notion_id(PurePosixPath(path).stem)
    values = (_notion_values(top) if is_notions else _logseq_values(top)) | front.values
    named = _by_name(values)
    if not isinstance(title := named.get("title", ""), list):
        found.title = " ".join(str(title).split())
    tags = named.get("tags", named.get("tag", []))
    if not isinstance(tags, list):
        tags = re.split(r"[,;]" if re.search(r"[,;]", str(tags)) else r"\s", str(tags))
    found.tags = names_in([str(tag).strip().removeprefix("#") for tag in tags if tag is not None])
    aliases = named.get("aliases", named.get("alias", []))
    found.aliases = names_in(aliases if isinstance(aliases, list) else str(aliases).split(","))
    _set_time(found, path, named, zone)
    kept, room = {}, _METADATA_BYTES
    for key, value in values.items():
        if (size := len(json.dumps({key: value}))) <= room:
            kept[key], room = value, room - size
    found.metadata_json = json.dumps(kept, ensure_ascii=False) if kept else ""
    return found


def names_in(items: list[Any]) -> list[str]:
    """Tags or aliases as they are stored: short, few, and each once."""
    cleaned = (cut(str(item), _NAME_BYTES) for item in items if item is not None)
    return list(dict.fromkeys(filter(None, cleaned)))[:_MOST_NAMES]


def _by_name(values: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in values.items() if value not in ("", None)}


def _from_text(lines: list[str]) -> list[str]:
    """From the first line that is not blank, and with plain spaces."""
    plain = (line[:_LONGEST_LINE].replace("\xa0", " ").rstrip() for line in lines)
    return list(dropwhile(lambda line: not line, plain))


def _logseq_values(lines: list[str]) -> dict[str, Any]:
    """A page's properties are its first block, of `key:: value` lines."""
    values: dict[str, Any] = {}
    for at, line in enumerate(lines):
        found = _LOGSEQ_LINE.fullmatch(line)
        if not found or (at and line.startswith("- ")):
            break
        key, value = found[1].lower(), (found[2] or "").strip()
        if key in ("tags", "alias"):
            values[key] = ["".join(item).strip() for item in _LOGSEQ_ITEM.findall(value)]
        elif value:
            values[key] = typed(value)
    return values


def _notion_values(lines: list[str]) -> dict[str, Any]:
    """A database's page has its row under its title, as a paragraph of `Key: value` lines."""
    if not lines or not lines[0].startswith("# "):
        return {}
    row = map(_NOTION_LINE.fullmatch, takewhile(bool, _from_text(lines[1:])))
    values: dict[str, Any] = {}
    for at, found in enumerate(row):
        if found:
            key, value = found[1].strip(), found[2].strip()
            is_list = key.lower() in ("tags", "tag")
            values[key] = [tag.strip() for tag in value.split(",")] if is_list else typed(value)
        elif not at:  # later, it is the rest of a value of several lines
            break
    # The page's title is its heading. A column of this name is something else, such as a job's.
    return {key: value for key, value in values.items() if key.lower() != "title"}


def _set_time(found: Properties, path: str, named: dict[str, Any], zone: tzinfo) -> None:
    def stated(keys: tuple[str, ...]) -> int | None:
        for key in (key for key in keys if key in named and not isinstance(named[key], bool)):
            if (moment := _time_in(named[key], zone)) is not None:
                return moment
            found.warning = (
                f"its {key} {quoted(named[key])} is not one clear date; write YYYY-MM-DD"
            )
        return None

    found.time = stated(_WHEN_WRITTEN)
    days = file_names.days_named(path) if found.time is None else []
    if len(days) == 1:
        found.time = times.from_datetime(datetime.combine(days[0], time(), zone))
    elif found.time is None:
        found.time = stated(_WHEN_CHANGED)
    if days and found.time is None and not found.warning:
        found.warning = f"its name may mean {days[0]} or {days[1]}; write YYYY-MM-DD"


def _time_in(value: Any, zone: tzinfo) -> int | None:
    """Also reads Notion's "May 3, 2024 2:49 PM (GMT+2)". Of a range, it takes the start."""
    if not isinstance(value, str):
        return dates.stated_time(value, zone)
    text = value.partition("→")[0].strip()
    with suppress(ValueError):
        datetime.fromisoformat(text)
        return dates.stated_time(text, zone)
    clock = _CLOCK.search(text)
    moment = dates.stated_time(text[: clock.start()].strip() if clock else text, zone)
    if moment is None or not clock:
        return dates.stated_time(text, zone)
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "P")
    shift = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    try:
        day = times.to_datetime(moment).astimezone(zone).date()
        if clock["utc"]:
            zone = timezone(-shift if clock["sign"] == "-" else shift) if shift else UTC
        return times.from_datetime(datetime.combine(day, time(hour, int(clock["minute"])), zone))
    except (ValueError, OverflowError):
        return moment
