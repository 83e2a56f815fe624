"""Reads CSV and TSV as spreadsheets and people save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, islice, tee, zip_longest
from typing import NamedTuple

from memgrpc.errors import quoted
from memgrpc.importers.json_values import Value
from memgrpc.importers.reading import Problem, Reading, folded

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 30
_MOST_COLUMNS = 2000  # every row costs the header's width, however short the row is


class _Row(NamedTuple):
    line: int
    cells: list[str]  # with no blank ones at the end
    width: int = 0  # with them
    problem: str = ""


class NoHeader(ValueError):
    pass


def read_table(
    text: Iterable[str], wanted: Sequence[str], reading: Reading
) -> Iterator[Value | Problem]:
    """The rows as dicts. The header is the row that has one of the wanted names."""
    csv.field_size_limit(2**31 - 1)
    delimiters, lines = _DELIMITERS, iter(text)
    first = next(lines, "")
    if declared := re.match(r'"?sep=(.)"?[,;\t]*$', first, re.IGNORECASE):
        delimiters, first = declared[1], "\n"
    (lines,) = tee(chain([first], lines), 1)  # so that a copy can read ahead
    delimiter, header = _layout(lines, delimiters, wanted)
    names, first_short = _names(header.cells), ""
    if len(names) > _MOST_COLUMNS:
        counts = f"has {len(names):,} columns; the limit is {_MOST_COLUMNS:,}"
        raise ValueError(f"line {header.line}: the header {counts}")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"line {header.line}: the column {quoted(twice[0])} is there twice")
    for line, cells, width, problem in _rows(lines, delimiter):
        place = f"line {line}"
        if line < header.line:
            reading.notes[f"{place}, above the header, was left out: {quoted(cells)}"] += 1
        elif problem:
            yield Problem(place, problem)
        elif len(cells) > len(names):
            counts = f"has {len(cells)} cells and the header {len(names)}"
            yield Problem(place, f"{counts}; put text that holds {delimiter!r} in double quotes")
        elif len(cells) < len(names) or _names(cells) != names:  # joined files repeat the header
            if width < len(names):  # typed by hand, or else a footer
                first_short = first_short or place
                reading.notes[f"a row has fewer cells than the header, first on {first_short}"] += 1
            pairs = enumerate(zip_longest(names, cells, fillvalue=""), 1)
            yield Value(place, {name or f"column_{n}": cell for n, (name, cell) in pairs})


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.lstrip("\ufeff").lower().split()) for cell in cells]


def _layout(lines: Iterator[str], delimiters: str, wanted: Sequence[str]) -> tuple[str, _Row]:
    known, choices = set(map(folded, wanted)), []
    for delimiter in delimiters:
        rows = list(islice(_rows(copy(lines), delimiter), _SAMPLE_ROWS))
        for at, row in enumerate(rows):
            if known.intersection(map(folded, row.cells)) and not _is_data(row, rows[:at]):
                width, below = len(row.cells), rows[at + 1 :]
                # One word, such as "Notes", may be a title: a header that heads columns beats it.
                heads_columns = width > 1 and (
                    at == 0 or 2 * sum(len(other.cells) > 1 for other in below) > len(below)
                )
                misfits = sum(len(other.cells) > width for other in below)
                choices.append((not heads_columns, row.line, -width, misfits, delimiter, row))
    if not choices:
        raise NoHeader(f"no header names a column of text; call it one of {', '.join(wanted)}")
    return min(choices)[-2:]


def _is_data(row: _Row, above: list[_Row]) -> bool:
    """A cell such as "note" makes no header of a row that follows one as full as itself."""
    return len(row.cells) > 1 and any(
        other.line == row.line - 1
        and sum(map(bool, other.cells)) >= sum(map(bool, row.cells))
        and not other.cells[0].startswith("#")
        for other in above
    )


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            reach = f", and runs to line {reader.line_num}" if reader.line_num > line else ""
            yield _Row(line, [], 0, f"has a quote that is neither closed nor doubled{reach}")
            continue
        width = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield _Row(line, cells, width)
