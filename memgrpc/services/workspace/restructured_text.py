"""Finds the headings of reStructuredText."""

from collections.abc import Iterator
from string import punctuation

from memgrpc.pacing import checkpoint


def headings_in(lines: list[str]) -> Iterator[tuple[int, int, int, str]]:
    """Each one's first line, the line after it, its level and its text.

    A style of underline, with or without a line above, gets its level where it is first used.
    """
    levels: dict[tuple[str, bool], int] = {}
    free = 0  # the first line that is no part of an earlier heading
    for at in range(1, len(lines)):
        rule = lines[at].rstrip()
        if at <= free or not _is_rule(rule):
            continue
        checkpoint()
        title = lines[at - 1].rstrip()
        has_overline = at - 2 >= free and lines[at - 2].rstrip() == rule
        start = at - 1 - has_overline
        is_apart = start == free or not lines[start - 1].strip()
        is_inset = title[:1].isspace() and not has_overline
        # As in docutils, a rule that is too short still counts if it is too long for an accident.
        if title and is_apart and not is_inset and len(rule) >= min(len(title), 4):
            level = levels.setdefault((rule[0], has_overline), len(levels) + 1)
            yield start, at + 1, level, title.strip()
            free = at + 1


def _is_rule(line: str) -> bool:
    return bool(line) and line[0] in punctuation and not line.strip(line[0])
