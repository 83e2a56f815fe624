"""Finds a model's files, in a folder or on Hugging Face."""

import hashlib
import json
import logging
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs

from memgrpc.settings import DEFAULT_EMBEDDER

log = logging.getLogger(__name__)

# The default model's ONNX export, at a fixed commit so that every install has the same vectors.
_PINNED = {
    DEFAULT_EMBEDDER: ("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
}


class ModelError(Exception):
    """A model cannot be loaded or run. The message says why."""


class TextRefused(ModelError):
    """The model works, but will not take one of these texts."""


class PromptTooLong(TextRefused):
    """The LLM cannot read so much at once."""


class ModelFiles:
    def __init__(self, name: str) -> None:
        self.name = name
        self._folder = Path(name).expanduser()
        self._local, self._found_any = self._folder.is_dir(), False
        if not self._local and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
            raise ModelError(f"{name} is neither a folder nor the name of a model on Hugging Face")
        self._repository, self._revision = _PINNED.get(name, (name, "main"))

    def find(self, *choices: str) -> Path | None:
        """The first of these files that the model has."""
        for choice in choices:
            path = self._folder / choice if self._local else self._download(choice)
            if path and path.is_file():
                if choice.endswith(".onnx") and not self._local and self.name not in _PINNED:
                    self._download_weights(choice)
                return path
        return None

    def require(self, *choices: str) -> Path:
        path = self.find(*choices)
        if path is None:
            raise ModelError(f"{self.name} has no {' or '.join(choices)}")
        return path

    def config(self, file: str) -> Any:
        """A JSON file's content; empty if the model has none."""
        path = None if self.name in _PINNED else self.find(file)
        return json.loads(path.read_bytes()) if path else {}

    def _at_pinned_commit(self, file: str) -> Path | None:
        """Where the hub's cache has it. Asking the hub would keep 11 MB of its modules loaded."""
        from huggingface_hub.constants import HF_HUB_CACHE

        repository = f"models--{self._repository.replace('/', '--')}"
        path = Path(HF_HUB_CACHE, repository, "snapshots", self._revision, file)
        return path if path.is_file() and _is_intact(path) else None

    def _download_weights(self, graph: str) -> None:
        """A large graph keeps them beside it: in model.onnx_data, model.onnx_data_1 and so on."""
        for file in self._listing:
            if file.startswith((f"{graph}_data", f"{graph}.data")):
                self._download(file)

    def _download(self, file: str) -> Path | None:
        if self.name in _PINNED and (path := self._at_pinned_commit(file)):
            return path
        import huggingface_hub as hub  # slow to import, and of no use for a folder

        # The cache comes first, so that a model fetched once needs no network again.
        cached = hub.try_to_load_from_cache(self._repository, file, revision=self._revision)
        if isinstance(cached, str) and _is_intact(Path(cached)):
            self._found_any = True
            return Path(cached)
        try:
            if self.name not in _PINNED and file not in self._listing:
                return None
            log.info("fetching %s of %s from Hugging Face", file, self._repository)
            # One plain request first: a download would retry for half a minute with no network,
            # and writes wait for the outcome.
            url = hub.hf_hub_url(self._repository, file, revision=self._revision)
            hub.get_hf_file_metadata(url, timeout=10)
            damaged = isinstance(cached, str)
            return Path(
                hub.hf_hub_download(
                    self._repository, file, revision=self._revision, force_download=damaged
                )
            )
        except Exception as error:
            answered = isinstance(error, hub.errors.HfHubHTTPError)
            cause = "it refused" if answered else "it cannot be reached"
            detail = " ".join(str(error).split())[:200]
            raise ModelError(
                f"cannot fetch {self.name} from Hugging Face: {cause} ({detail})"
            ) from error

    @cached_property
    def _listing(self) -> list[str]:
        """The names of the model's files. Kept, so that one it lacks is known offline."""
        import huggingface_hub as hub

        saved = cache_file(f"{self._repository.replace('/', '--')}.files")
        if saved.exists():
            return saved.read_text("utf-8").splitlines()
        try:
            names = [
                file.rfilename
                for file in hub.model_info(self._repository, timeout=10).siblings or ()
            ]
        except Exception:
            if self._found_any:  # another program filled the hub's cache; make do with that
                return []
            raise
        draft = saved.with_suffix(f".{os.getpid()}")
        draft.write_text("\n".join(names), "utf-8")
        draft.replace(saved)
        return names


def cache_file(name: str) -> Path:
    """For what memgrpc makes of models. Safe to delete.

    The machine's cache, which a container image fills, is read but never written.
    """
    shared = platformdirs.site_cache_path("memgrpc") / name
    if os.access(shared, os.R_OK):
        return shared
    return platformdirs.user_cache_path("memgrpc", ensure_exists=True) / name


def _is_intact(path: Path) -> bool:
    """The hub's cache names a large file by its SHA-256, which tells if it has been damaged."""
    name = path.resolve().name
    if not re.fullmatch(r"[0-9a-f]{64}", name):
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == name
