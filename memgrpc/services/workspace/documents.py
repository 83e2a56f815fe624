"""Splits a note into passages at its headings."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import cmarkgfm
from cmarkgfm.cmark import Options

from memgrpc.pacing import checkpoint
from memgrpc.services.workspace import inline, restructured_text
from memgrpc.services.workspace.file_names import Syntax, page_name, syntax_of
from memgrpc.services.workspace.properties import Properties, names_in, read_properties
from memgrpc.store.v1.format_pb2 import StoredLink
from memgrpc.text.scanning import PIECE, pieces

_PASSAGE = 1000  # characters: about what the model reads at once
_LONGEST_HEADING = 300
# A line, a mark and above all a heading cost far more than a letter does. A note that has more of
# them than this is cut by size alone.
_MOST_LINES, _MOST_MARKS, _MOST_HEADINGS = 500_000, 500_000, 20_000
_FREE_HEADINGS, _CHARACTERS_PER_HEADING = 1000, 50
_MARKS = ">*_[]`<&\\-+.)!"  # each may make cmark build a node
_FRONT_LINES = 16_000

_BLOCK_TAGS = re.compile(
    r'<(?P<tag>\w++)[^<>]* data-sourcepos="(?P<start>\d+):\d+-(?P<end>\d+):\d+"[^<>]*>'
    r"|(?P<closing></(?:blockquote|ul|ol)>)"
)
_TAGS = re.compile(r"<[^<>]*>")
_OUTLINE_ITEM = re.compile(r"\t{1,50}+- (?!```|~~~)")
_VISIBLE = re.compile(r"\S")


class Section(NamedTuple):
    headings: list[str]
    start_line: int  # from 1
    end_line: int
    text: str


@dataclass
class Document:
    title: str
    front: Properties
    passages: list[Section]  # at least one, so that even an empty file is found by its name
    links: list[StoredLink] = field(default_factory=list)


@dataclass
class _Outline:
    """Lines count from 0. A heading is its first line, the line after it, its level and text."""

    headings: list[tuple[int, int, int, str]] = field(default_factory=list)  # the top-level ones
    blocks: list[int] = field(default_factory=list)  # the lines at which they begin
    heading_lines: set[int] = field(default_factory=set)  # also of those within lists
    code: list[range] = field(default_factory=list)


class _TooIntricateError(Exception):
    """Says what a note has too many of."""


def parse_document(path: str, text: str, zone: tzinfo, is_pushed: bool = True) -> Document:
    syntax, text = syntax_of(path, is_pushed), inline.without_embedded_files(text)
    try:
        return _by_structure(path, syntax, text, zone)
    except _TooIntricateError as error:
        top = text.split("\n", _FRONT_LINES)[:_FRONT_LINES] if syntax is Syntax.MARKDOWN else []
        front = read_properties(path, top, zone)
        front.warning = f"it has more than {error}, and was cut into passages by size alone"
        passages = list(_by_size(text)) or [Section([], 1, 1, "")]
        return Document((front.title or page_name(path))[:_LONGEST_HEADING], front, passages)


def _by_size(text: str) -> Iterator[Section]:
    line, counted, stop = 1, 0, 0
    while stop < len(text):
        checkpoint()
        visible = _VISIBLE.search(text, stop, stop + PIECE)
        start = visible.start() if visible else stop + PIECE
        line, counted, stop = line + text.count("\n", counted, start), start, start
        if not visible:
            continue
        middle, stop = start + _PASSAGE // 2, start + _PASSAGE
        if stop < len(text):
            stop = text.rfind("\n", middle, stop) + 1 or text.rfind(" ", middle, stop) + 1 or stop
        piece = text[start:stop].rstrip()
        yield Section([], line, line + piece.count("\n"), piece)


def _by_structure(path: str, syntax: Syntax, text: str, zone: tzinfo) -> Document:
    if sum(piece.count("\n") for piece in pieces(text)) > _MOST_LINES:
        raise _TooIntricateError(f"{_MOST_LINES:,} lines")
    lines = text.split("\n")
    front = read_properties(path, lines if syntax is Syntax.MARKDOWN else [], zone)
    if syntax is Syntax.MARKDOWN:
        outline = _of_markdown("\n" * front.line_count + "\n".join(lines[front.line_count :]))
        links = _read_inline(lines, outline, front)
    else:
        outline, links = _of_text(lines, syntax, _most_headings(text)), []
    headings = outline.headings
    title = front.title or next((name for _, _, level, name in headings if level == 1 and name), "")

    passages: list[Section] = []
    trail: list[tuple[int, str]] = []
    first = 0 if front.is_broken else front.line_count
    marks = [(first, first, 0, ""), *headings, (len(lines), 0, 0, "")]
    cuts = set(outline.blocks)
    for (start, body_start, level, heading), (end, _, next_level, _) in pairwise(marks):
        if level:
            trail = [*(outer for outer in trail if outer[0] < level), (level, heading)]
        # A heading with nothing under it but deeper ones lives on in their trails.
        lives_on = not level or (next_level > level and len(heading) < _LONGEST_HEADING)
        if any(line.strip() for line in lines[body_start:end]) or not lives_on:
            names = [name for _, name in trail if name]
            passages += _pieces(lines, start, end, cuts, names)
    if front.description:
        passages.insert(0, Section([], 1, front.line_count, front.description))
    title = (title or page_name(path))[:_LONGEST_HEADING]
    return Document(title, front, passages or [Section([], 1, 1, "")], links)


def _read_inline(lines: list[str], outline: _Outline, front: Properties) -> list[StoredLink]:
    """Returns the links, those in the front matter too, and adds the #tags to the properties."""
    prose = lines.copy()
    for block in outline.code:
        # To CommonMark, the list that Logseq indents under a page's first heading is code.
        if not _OUTLINE_ITEM.match(lines[block.start]):
            prose[block.start : block.stop] = [""] * len(prose[block.start : block.stop])
    found = inline.read_inline("\n".join(prose), {*range(front.line_count), *outline.heading_lines})
    front.tags = names_in([*front.tags, *found.tags])
    if found.is_cut:
        front.warning = f"only its first {inline.MOST_FINDS:,} links and tags were read"
    return found.links


def _most_headings(text: str) -> int:
    return min(_FREE_HEADINGS + len(text) // _CHARACTERS_PER_HEADING, _MOST_HEADINGS)


def _of_text(lines: list[str], syntax: Syntax, most: int) -> _Outline:
    outline = _Outline(blocks=[at for at in range(1, len(lines)) if not lines[at - 1].strip()])
    if syntax is Syntax.RESTRUCTURED_TEXT:
        for start, end, level, text in islice(restructured_text.headings_in(lines), most + 1):
            outline.headings.append((start, end, level, text[:_LONGEST_HEADING]))
        if len(outline.headings) > most:
            raise _TooIntricateError(f"{most:,} headings")
    return outline


def _of_markdown(markdown: str) -> _Outline:
    """cmark gives blocks only as HTML, in which every tag is its own: the note's are left out."""
    if len(markdown) > _MOST_MARKS and sum(map(markdown.count, _MARKS)) > _MOST_MARKS:
        raise _TooIntricateError(f"{_MOST_MARKS:,} marks of Markdown")
    markdown = markdown.replace("#\xa0", "# ")  # as typed where # needs the Option key
    rendered = cmarkgfm.markdown_to_html(markdown, Options.CMARK_OPT_SOURCEPOS)
    outline, most, depth = _Outline(), _most_headings(markdown), 0
    headings = outline.headings
    for found in _BLOCK_TAGS.finditer(rendered):
        checkpoint()
        if found["closing"]:
            depth -= 1
            continue
        tag, start = found["tag"], int(found["start"]) - 1
        if not depth or tag == "li":
            outline.blocks.append(start)
        if tag == "pre":
            outline.code.append(range(start, int(found["end"])))
        elif tag[1:].isdigit():
            outline.heading_lines.add(start)
        if not depth and tag[1:].isdigit():
            if len(headings) == most:
                raise _TooIntricateError(f"{most:,} headings")
            inside = rendered[found.end() : rendered.index(f"</{tag}>", found.end())]
            text = " ".join(html.unescape(_TAGS.sub("", inside)).split())[:_LONGEST_HEADING]
            # cmark's end of an underlined heading can be a line late, so count its lines instead.
            is_underlined = found["end"] != found["start"]
            headings.append(
                (start, start + 1 + is_underlined + inside.count("\n"), int(tag[1]), text)
            )
        depth += tag in ("blockquote", "ul", "ol")
    return outline


def _pieces(
    lines: list[str], start: int, end: int, blocks: set[int], headings: list[str]
) -> Iterator[Section]:
    """Cuts a long section between blocks if it can, else between lines, else within one."""
    offsets = [0, *accumulate(len(line) + 1 for line in lines[start:end])]
    first = start
    while first < end:
        if not lines[first].strip():
            first += 1
            continue
        checkpoint()
        last = first + 1
        while last < end and offsets[last + 1 - start] - offsets[first - start] <= _PASSAGE:
            last += 1
        # Not in the first third, which would part a heading from its text.
        cuts = (c for c in range(last, first, -1) if c in blocks or c == end)
        cut = next(cuts, last)
        if cut < end and offsets[cut - start] - offsets[first - start] < _PASSAGE // 3:
            cut = last + (offsets[last - start] - offsets[first - start] < _PASSAGE // 3)
        text = "\n".join(lines[first:cut]).rstrip()
        at = 0
        while at < len(text):
            stop = len(text) if len(text) - at <= 2 * _PASSAGE else at + _PASSAGE
            if stop < len(text):
                stop = text.rfind(" ", at + _PASSAGE // 2, stop) + 1 or stop
            top = first + 1 + text.count("\n", 0, min(at, _PASSAGE))
            yield Section(headings, top, top + text.count("\n", at, stop), text[at:stop])
            at = stop
        first = cut
