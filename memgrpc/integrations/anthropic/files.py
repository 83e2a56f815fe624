"""Files under /memories, each kept as a memory. A directory is nothing but the files in it."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from anthropic.lib.tools import ToolError

from memgrpc.client.operations import ScopeOperations
from memgrpc.client.results import Memory
from memgrpc.client.steps import Steps
from memgrpc.errors import NotFound
from memgrpc.integrations.plain_values import digest

ROOT = PurePosixPath("/memories")
_BANK = "anthropic"
_LONGEST_PATH, _DEEPEST = 1024, 32


class File(NamedTuple):
    path: PurePosixPath
    text: str
    etag: str


def checked_path(given: str) -> PurePosixPath:
    """No path reaches a disk here, but one that is exported later must be safe as well."""
    if len(given) > _LONGEST_PATH or given.count("/") > _DEEPEST:
        limits = f"{_LONGEST_PATH:,} characters and {_DEEPEST} levels"
        raise ToolError(f"Error: A path may have at most {limits}")
    path, decoded = PurePosixPath(given), unquote(given).replace("\\", "/")
    if not path.is_relative_to(ROOT) or ".." in decoded.split("/"):
        raise ToolError(f"Error: The path {given} must be within {ROOT}, with no `..` in it")
    if any(character < " " for character in given):
        raise ToolError(f"Error: The path {given!r} has a control character in it")
    return path


class Files:
    def __init__(self, scope: ScopeOperations) -> None:
        self._scope = scope

    def get(self, path: PurePosixPath) -> Steps[File | None]:
        try:
            return _file((yield from ScopeOperations.get.steps(self._scope, _id(path))))
        except NotFound:
            return None

    def at(self, path: PurePosixPath) -> Steps[list[File]]:
        """The file with this path, or all those under it."""
        return self._listed(tags=_id(path))

    def above(self, path: PurePosixPath) -> Steps[list[File]]:
        """Files whose paths this one would need as directories."""
        return self._listed(where={"path": {"in": list(map(str, path.parents))}})

    def create(self, texts: Mapping[PurePosixPath, str]) -> Steps[None]:
        """Raises AlreadyExists if one of them does."""
        writes = (
            {"id": _id(path), "bank": _BANK, "tags": list(map(_id, [path, *path.parents[:-1]]))}
            | _fields(path, text)
            for path, text in texts.items()
        )
        yield from ScopeOperations.remember_many.steps(self._scope, writes)

    def rewrite(self, file: File, text: str) -> Steps[None]:
        """Raises Aborted if the file has changed since it was read."""
        fields = _fields(file.path, text)
        yield from ScopeOperations.update.steps(
            self._scope, _id(file.path), etag=file.etag, **fields
        )

    def move(self, files: list[File], old: PurePosixPath, new: PurePosixPath) -> Steps[None]:
        """It copies first, so that a failure or a write in between loses nothing."""
        yield from self.create({new / file.path.relative_to(old): file.text for file in files})
        for file in files:
            yield from ScopeOperations.forget.steps(self._scope, _id(file.path), etag=file.etag)

    def delete(self, path: PurePosixPath) -> Steps[int]:
        return ScopeOperations.forget_where.steps(self._scope, bank=_BANK, tags=_id(path))

    def _listed(self, **filters: Any) -> Steps[list[File]]:
        pages = ScopeOperations.memories.steps(self._scope, bank=_BANK, **filters)
        return list(map(_file, (yield from pages.all())))


def _id(path: PurePosixPath) -> str:
    return digest(_BANK, str(path))


def _fields(path: PurePosixPath, text: str) -> dict[str, Any]:
    if text.strip():
        return {"content": text, "metadata": {"path": str(path)}}
    # A memory may not be blank, but a file may.
    return {"content": "(an empty file)", "metadata": {"path": str(path), "blank": text}}


def _file(memory: Memory) -> File:
    metadata = memory.metadata
    return File(PurePosixPath(metadata["path"]), metadata.get("blank", memory.content), memory.etag)
