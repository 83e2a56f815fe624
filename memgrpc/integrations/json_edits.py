"""Edits JSON text in place, so that what did not change keeps its layout and its comments."""

import json
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

# A string or a comment that is never closed is kept whole, for the JSON parser to refuse.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENTS = re.compile(rf"({_STRING}|/\*(?!.*?\*/).*)|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMAS = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_BETWEEN = re.compile(r"[\s:]*")
_REMOVED, _SHADOWED = object(), object()
_read = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    """Where a member of an object or array is in the text."""

    key: str | None
    lead: int  # just after the comma or bracket before it
    start: int
    value: int
    end: int


def edit_json(text: str, change: Callable[[Any], None]) -> str:
    """Editors allow comments and trailing commas, so this does too."""
    if not _blanked(_COMMENTS, text).strip():
        change(content := dict[str, Any]())
        return text + ("\n" * bool(text) + _dumped(content, "  ") + "\n" if content else "")
    source = _Source(text)
    content = json.loads(source.bare)
    if not isinstance(content, dict):
        raise ValueError("it is not a JSON object")
    change(content)
    start, end = source.skip(0), len(source.bare.rstrip())
    return text[:start] + source.rewritten(start, content) + text[end:]


class _Source:
    def __init__(self, text: str) -> None:
        self.text, self.uncommented = text, _blanked(_COMMENTS, text)
        self.bare = _blanked(_LAST_COMMAS, self.uncommented)  # plain JSON, at the same offsets
        self.newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^[ \t]+(?=")', self.bare, re.MULTILINE)
        self.step = indented[0] if indented else "  "

    def skip(self, position: int) -> int:
        between = _BETWEEN.match(self.bare, position)
        return between.end() if between else position

    def rewritten(self, start: int, new: Any) -> str:
        """The text of `new`, in place of the value that begins at `start`."""
        old, end = _read(self.bare, start)
        if _dumped(old) == _dumped(new):
            return self.text[start:end]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self._fresh(new, self._margin(start))
        members = list(self._members(start))
        tail = self.text[members[-1].end if members else start + 1 : end - 1]
        last_comma = self.uncommented[end - 1 - len(tail) : end].find(",")
        if last_comma >= 0:
            tail = tail[:last_comma] + tail[last_comma + 1 :]
        margin = self._margin(members[0].start) if members else self._margin(start) + self.step
        if not members and not tail.endswith(("\n", " ", "\t")):
            tail += self.newline + self._margin(start)

        pieces, comments = [], ""  # comments outlive the member that they stood before
        for place, key, value in _paired(members, old, new):
            if place is None:
                if tail.strip():  # it is about the member before this one
                    comments, tail = comments + tail.rstrip(), tail[len(tail.rstrip()) :]
                name = "" if key is None else f"{_dumped(key)}: "
                piece = self.newline + margin + name + self._fresh(value, margin)
            else:
                member = members[place]
                if value is _REMOVED:
                    comments = self._joined(
                        comments, self.text[member.lead : member.start].rstrip()
                    )
                    continue
                comma = members[place + 1].lead - 1 if place + 1 < len(members) else member.end
                piece = self.text[member.lead : comma]
                if value is not _SHADOWED:
                    piece = self.text[member.lead : member.value]
                    piece += self.rewritten(member.value, value) + self.text[member.end : comma]
            pieces.append(self._joined(comments, piece))
            comments = ""
        inside = ",".join(pieces) + "," * (last_comma >= 0 and bool(pieces))
        inside += self._joined(comments, tail + self.text[end - 1])
        return self.text[start] + (inside if inside[:-1].strip() else inside[-1])

    def _members(self, start: int) -> Iterator[_Member]:
        lead = start + 1
        while self.bare[first := self.skip(lead)] not in "]}":
            key, after = _read(self.bare, first) if self.bare[start] == "{" else (None, first)
            value = self.skip(after)
            end = _read(self.bare, value)[1]
            yield _Member(key, lead, first, value, end)
            lead = self.skip(end)
            lead += self.bare[lead] == ","

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _fresh(self, value: Any, margin: str) -> str:
        return _dumped(value, self.step).replace("\n", self.newline + margin)

    def _joined(self, comments: str, rest: str) -> str:
        """A comment may run to the end of its line, so what follows must start another."""
        needs_line = comments and rest and not rest.startswith(self.newline)
        return comments + self.newline * bool(needs_line) + rest


def _paired(
    members: list[_Member], old: Any, new: Any
) -> Iterator[tuple[int | None, str | None, Any]]:
    """Each member's old place, if it has one, with its key and new value, in the order to write."""
    if isinstance(new, dict):
        last = {member.key: member for member in members}  # of a key that is there twice, it counts
        for place, member in enumerate(members):
            is_shadowed = member.key in new and member is not last[member.key]
            yield place, member.key, _SHADOWED if is_shadowed else new.get(member.key, _REMOVED)
        yield from ((None, key, value) for key, value in new.items() if key not in old)
        return
    matcher = SequenceMatcher(None, list(map(_dumped, old)), list(map(_dumped, new)), False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        values = iter(new[new_start:new_end])
        yield from ((place, None, next(values, _REMOVED)) for place in range(old_start, old_end))
        yield from ((None, None, value) for value in values)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _dumped(value: Any, indent: str | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)
