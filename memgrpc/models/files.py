"""Finds a model's files, in a folder or on Hugging Face."""

import hashlib
import json
import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from memgrpc.settings import DEFAULT_EMBEDDER

log = logging.getLogger(__name__)

# The default model's ONNX export, at a fixed commit so that every install has the same vectors.
_PINNED = {
    DEFAULT_EMBEDDER: ("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
}


class ModelError(Exception):
    """A model cannot be loaded or run. The message says why."""


class ModelFiles:
    def __init__(self, name: str) -> None:
        self.name = name
        self._folder = Path(name).expanduser()
        self._local = self._folder.is_dir()
        if not self._local and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
            raise ModelError(f"{name} is neither a folder nor the name of a model on Hugging Face")
        self._repository, self._revision = _PINNED.get(name, (name, "main"))

    def find(self, *choices: str) -> Path | None:
        """The first of these files that the model has."""
        for choice in choices:
            path = self._folder / choice if self._local else self._download(choice)
            if path and path.is_file():
                return path
        return None

    def require(self, *choices: str) -> Path:
        path = self.find(*choices)
        if path is None:
            raise ModelError(f"{self.name} has no {' or '.join(choices)}")
        return path

    def config(self, file: str) -> dict[str, Any]:
        """A JSON file's content; empty if the model has none."""
        path = None if self.name in _PINNED else self.find(file)
        return dict(json.loads(path.read_bytes())) if path else {}

    def _download(self, file: str) -> Path | None:
        import huggingface_hub as hub  # slow to import, and of no use for a folder
        from huggingface_hub import errors

        # The cache comes first, so that a model fetched once needs no network again.
        cached = hub.try_to_load_from_cache(self._repository, file, revision=self._revision)
        if cached is not None and not isinstance(cached, str):
            return None  # known not to exist
        if cached and _is_intact(Path(cached)):
            return Path(cached)
        failure = f"cannot fetch {self.name} from Hugging Face"
        log.info("fetching %s of %s from Hugging Face", file, self._repository)
        try:
            # One plain request first: a download would retry for half a minute with no network,
            # and writes wait for the outcome.
            with suppress(errors.HfHubHTTPError):
                url = hub.hf_hub_url(self._repository, file, revision=self._revision)
                hub.get_hf_file_metadata(url, timeout=10)
        except Exception as error:
            raise ModelError(f"{failure}: it cannot be reached ({error})") from error
        try:
            return Path(
                hub.hf_hub_download(
                    self._repository, file, revision=self._revision, force_download=bool(cached)
                )
            )
        except Exception as error:
            unreachable = isinstance(error, errors.LocalEntryNotFoundError)
            if isinstance(error, errors.EntryNotFoundError) and not unreachable:
                return None
            raise ModelError(f"{failure}: {' '.join(str(error).split())[:300]}") from error


def _is_intact(path: Path) -> bool:
    """The hub's cache names a large file by its SHA-256, which tells if it has been damaged."""
    name = path.resolve().name
    if not re.fullmatch(r"[0-9a-f]{64}", name):
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == name
