"""The memory tool's commands. Their results and errors are those that Claude is told to expect."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from anthropic.lib.tools import ToolError

from memgrpc.client.operations import ScopeOperations
from memgrpc.client.steps import Steps
from memgrpc.errors import Aborted, AlreadyExists
from memgrpc.integrations.anthropic.files import ROOT, File, Files, checked_path

_MOST_LINES = 999_999
_LISTED_LEVELS, _SNIPPET_LINES = 2, 2
_ARGUMENTS: dict[str, dict[str, type]] = {
    "view": {"path": str},
    "create": {"path": str, "file_text": str},
    "str_replace": {"path": str, "old_str": str, "new_str": str},
    "insert": {"path": str, "insert_line": int, "insert_text": str},
    "delete": {"path": str},
    "rename": {"old_path": str, "new_path": str},
}


class Commands:
    def __init__(self, scope: ScopeOperations) -> None:
        self._files = Files(scope)

    def execute(self, command: Any) -> Steps[str]:
        """The SDK does not check what the model wrote."""
        name = getattr(command, "command", None)
        if not isinstance(name, str) or name not in _ARGUMENTS:
            raise ToolError(f"Error: `command` must be one of {', '.join(_ARGUMENTS)}")
        for argument, wanted in _ARGUMENTS[name].items():
            if not isinstance(getattr(command, argument, None), wanted):
                form = "a string" if wanted is str else "an integer"
                raise ToolError(f"Error: {name} needs `{argument}`, as {form}")
        result: str = yield from getattr(self, f"_{name}")(command)
        return result

    def clear(self) -> Steps[str]:
        yield from self._files.delete(ROOT)
        return "All memory cleared"

    def _view(self, command: Any) -> Steps[str]:
        path = checked_path(command.path)
        files = yield from self._files.at(path)
        if not files and path != ROOT:
            raise ToolError(f"The path {path} does not exist. Please provide a valid path.")
        if not files or files[0].path != path:
            return _listing(path, files)
        lines = files[0].text.split("\n")
        if len(lines) > _MOST_LINES:
            raise ToolError(f"File {path} exceeds maximum line limit of {_MOST_LINES:,} lines.")
        match getattr(command, "view_range", None) or [1, -1]:
            case [int(first), int(last)] if first <= len(lines) and (last == -1 or last >= first):
                shown = _numbered(lines, first, len(lines) if last == -1 else last)
                return f"Here's the content of {path} with line numbers:\n{shown}"
        raise ToolError(
            f"Error: Invalid `view_range` parameter: {command.view_range}. "
            f"It should be a first and a last line within [1, {len(lines)}]"
        )

    def _create(self, command: Any) -> Steps[str]:
        path = checked_path(command.path)
        if (yield from self._is_free(path)):
            with suppress(AlreadyExists):
                yield from self._files.create({path: command.file_text})
                return f"File created successfully at: {path}"
        raise ToolError(f"Error: File {path} already exists")

    def _str_replace(self, command: Any) -> Steps[str]:
        path, old = checked_path(command.path), command.old_str

        def replaced(text: str) -> str:
            lines = _lines_with(old, text)
            if not lines:
                problem = f"old_str `{old}` did not appear verbatim in {path}."
                raise ToolError(f"No replacement was performed, {problem}")
            if len(lines) > 1:
                places = ", ".join(map(str, dict.fromkeys(lines)))
                raise ToolError(
                    f"No replacement was performed. Multiple occurrences of old_str `{old}` "
                    f"in lines: {places}. Please ensure it is unique"
                )
            return text.replace(old, command.new_str)

        before, after = yield from self._edit(path, replaced, ". Please provide a valid path.")
        (line,) = _lines_with(old, before)
        snippet = _numbered(after.split("\n"), line - _SNIPPET_LINES, line + _SNIPPET_LINES)
        heading = "Here is the snippet showing the change (with line numbers):"
        return f"The memory file has been edited. {heading}\n{snippet}"

    def _insert(self, command: Any) -> Steps[str]:
        path, after = checked_path(command.path), command.insert_line

        def inserted(text: str) -> str:
            lines = text.removesuffix("\n").split("\n") if text else []
            if not 0 <= after <= len(lines):
                raise ToolError(
                    f"Error: Invalid `insert_line` parameter: {after}. "
                    f"It should be within the range of lines of the file: [0, {len(lines)}]"
                )
            lines.insert(after, command.insert_text.removesuffix("\n"))
            return "\n".join(lines) + "\n"

        yield from self._edit(path, inserted)
        return f"The file {path} has been edited."

    def _delete(self, command: Any) -> Steps[str]:
        if (path := checked_path(command.path)) == ROOT:
            raise ToolError(f"Error: The directory {ROOT} itself cannot be deleted")
        if not (yield from self._files.delete(path)):
            raise ToolError(f"Error: The path {path} does not exist")
        return f"Successfully deleted {path}"

    def _rename(self, command: Any) -> Steps[str]:
        old, new = checked_path(command.old_path), checked_path(command.new_path)
        if old in new.parents:
            raise ToolError(f"Error: {old} cannot be moved into itself")
        if not (files := (yield from self._files.at(old))):
            raise ToolError(f"Error: The path {old} does not exist")
        if (yield from self._is_free(new)):
            with suppress(AlreadyExists):
                yield from self._files.move(files, old, new)
                return f"Successfully renamed {old} to {new}"
        raise ToolError(f"Error: The destination {new} already exists")

    def _is_free(self, path: PurePosixPath) -> Steps[bool]:
        for file in (yield from self._files.above(path)):
            raise ToolError(f"Error: {file.path} is a file, not a directory")
        return path != ROOT and not (yield from self._files.at(path))

    def _edit(
        self, path: PurePosixPath, edit: Callable[[str], str], advice: str = ""
    ) -> Steps[tuple[str, str]]:
        """Returns the text before and after. If another write comes first, it edits that text."""
        while file := (yield from self._files.get(path)):
            with suppress(Aborted):
                text = edit(file.text)
                yield from self._files.rewrite(file, text)
                return file.text, text
        raise ToolError(f"Error: The path {path} does not exist{advice}")


def _lines_with(wanted: str, text: str) -> list[int]:
    """The line on which each occurrence starts."""
    lines, line, passed = [], 1, 0
    for found in re.finditer(re.escape(wanted), text):
        line += text.count("\n", passed, found.start())
        passed = found.start()
        lines.append(line)
    return lines


def _numbered(lines: list[str], first: int, last: int) -> str:
    numbers = range(max(first, 1), min(last, len(lines)) + 1)
    return "\n".join(f"{number:6}\t{lines[number - 1]}" for number in numbers)


def _listing(folder: PurePosixPath, files: list[File]) -> str:
    sizes = Counter({str(folder): 0})
    for file in files:
        parts, size = file.path.relative_to(folder).parts, len(file.text.encode())
        sizes[str(folder)] += size
        for depth, name in enumerate(parts[:_LISTED_LEVELS], 1):
            if name.startswith(".") or name == "node_modules":
                break
            sizes[f"{folder.joinpath(*parts[:depth])}{'/' * (depth < len(parts))}"] += size
    heading = (
        f"Here're the files and directories up to {_LISTED_LEVELS} levels deep in {folder}, "
        "excluding hidden items and node_modules:"
    )
    return "\n".join([heading, *(f"{_size(sizes[path])}\t{path}" for path in sorted(sizes))])


def _size(count: int) -> str:
    if count < 1 << 10:
        return f"{count}B"
    return f"{count / (1 << 10):.1f}K" if count < 1 << 20 else f"{count / (1 << 20):.1f}M"
