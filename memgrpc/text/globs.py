"""Matches paths against globs that are written as in a .gitignore."""

import re
from collections.abc import Callable
from functools import lru_cache

from pathspec import GitIgnoreSpec

from memgrpc.text.memos import memo_of

_LONGEST_PATH = 1024
# An escaped character, a set of characters, or any other one.
_GLOB_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+[^\]]{0,200}+\]|.", re.DOTALL)


def glob_test(lines: tuple[str, ...]) -> Callable[[str], bool]:
    """For the globs of the settings. Raises ValueError if a line cannot be read."""
    return memo_of(_matcher(lines), _LONGEST_PATH).__getitem__


@lru_cache(256)
def _matcher(lines: tuple[str, ...]) -> Callable[[str], bool]:
    return GitIgnoreSpec.from_lines(lines).match_file


def glob_pattern(glob: str) -> re.Pattern[str]:
    """For a glob from anywhere. It fully matches a path that has a "/" added at the end.

    pathspec's patterns take exponential time on a glob such as *a*a*a*a*b. Here, what lies between
    two wildcards is matched at the first place where it fits, and no other place is tried.
    Raises re.error if the glob cannot be read.
    """
    steps = glob.removeprefix("/").split("/") if "/" in glob else ["**", glob]
    if steps[-1] == "**":  # everything inside a folder, but not the folder
        steps.append("*")
    parts = [None if step == "**" else _name_pattern(step) + "/" for step in steps]
    return re.compile(_joined(parts, "(?:[^/]*+/)"))


def _name_pattern(glob: str) -> str:
    parts: list[str | None] = []
    for token in _GLOB_TOKEN.findall(glob):
        if token in ("\\", "["):
            raise re.error(f"{token} is left open")
        if token in ("*", "?"):
            parts.append(None if token == "*" else "[^/]")
        elif token[0] == "[":
            negated = token[1] in "!^"
            members = re.escape(token[1 + negated : -1]).replace("\\-", "-")
            parts.append(f"(?!/)[{'^' * negated}{re.sub('--+', '-', members)}]")
        else:
            parts.append(re.escape(token[-1]))
    return _joined(parts, "[^/]")


def _joined(parts: list[str | None], unit: str) -> str:
    """None stands for any number of units."""
    runs: list[list[str]] = [[]]
    for part in parts:
        if part is None:
            runs.append([])
        else:
            runs[-1].append(part)
    first, *rest = map("".join, runs)
    middle = "".join(f"(?>{unit}*?{run})" for run in rest[:-1] if run)
    return f"{first}{middle}{unit}*{rest[-1]}" if rest else first
