"""Changes memgrpc's own entries in another program's configuration file, and nothing else."""

import os
import shutil
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from memgrpc.errors import FailedPrecondition
from memgrpc.integrations.json_edits import edit_json

_BYTE_ORDER_MARK = "\ufeff"


class Changed(NamedTuple):
    """The file's text before and after, which are equal if there was nothing to do."""

    before: str
    after: str
    backup: Path | None = None


def change_config(file: Path, change: Callable[[Any], None], *, write: bool = True) -> Changed:
    """Calls `change` with the file's top object, to alter in place, and saves the difference.

    The file is JSON, or TOML if it is named so, and need not exist. What `change` does not touch
    keeps its bytes, comments included. `change` raises ValueError for a shape that it cannot use.
    """
    edit = edit_json
    if file.suffix == ".toml":
        from memgrpc.integrations.toml_edits import edit_toml  # tomlkit is slow to import

        edit = edit_toml
    target = Path(os.path.realpath(file))  # a linked file stays linked
    try:
        before = target.read_bytes().decode() if target.exists() else ""
        mark = _BYTE_ORDER_MARK * before.startswith(_BYTE_ORDER_MARK)
        after = mark + edit(before.removeprefix(mark), change)
    except UnicodeDecodeError as error:
        problem = f"it must be UTF-8, and byte {error.start:,} is not"
        raise FailedPrecondition(f"{file} was left alone: {problem}") from None
    except (ValueError, RecursionError) as error:
        raise FailedPrecondition(f"{file} was left alone, as it cannot be read: {error}") from None
    return Changed(before, after, _save(target, after) if write and after != before else None)


def object_in(parent: Any, *keys: str) -> Any:
    """The object under those keys, which is made if it is missing."""
    for key in keys:
        if parent.get(key) is None:
            parent[key] = {}
        parent = parent[key]
        if not isinstance(parent, dict):
            raise ValueError(f'"{key}" is not an object')
    return parent


def _save(file: Path, text: str) -> Path | None:
    file.parent.mkdir(parents=True, exist_ok=True)
    backup = None
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as opened:
            opened.write(text.encode())
            opened.flush()
            os.fsync(descriptor)
        if file.exists():
            names = (file.with_name(f"{file.name}.bak{number or ''}") for number in count())
            backup = next(name for name in names if not os.path.lexists(name))
            backup.touch(0o600)  # it may hold keys
            shutil.copy2(file, backup)
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    return backup
