"""What each chat has been given, and is still owed. It outlasts a server that exits when idle."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from memgrpc.integrations.coding_agents.events import Event

_MOST_KNOWN = 1000  # as many as a request may name
_KEPT_SECONDS = 30 * 86_400


@dataclass
class Chat:
    """It holds ids and no text, so nothing that is deleted lives on in it."""

    known: list[dict[str, str]] = field(default_factory=list)  # the records in the model's context
    failures: list[str] = field(default_factory=list)  # those whose fix it has been told
    owed_opening: str = ""  # the moment, "start" or "compaction", that has had no answer yet
    owed_prompt: str = ""  # the id of a prompt that has had none

    def note(self, kind: str, id: str, etag: str = "") -> None:
        others = [record for record in self.known if record["id"] != id]
        self.known = [*others, {"kind": kind, "id": id, "etag": etag}][-_MOST_KNOWN:]


class Chats:
    def __init__(self, data: Path) -> None:
        self._folder = data / "run" / "chats"
        self._locks = [threading.Lock() for _ in range(64)]

    @contextmanager
    def opened(self, event: Event) -> Iterator[Chat]:
        """One thread at a time has a chat. Its changes are saved unless the block fails."""
        key = json.dumps([event.namespace, event.user, event.project, event.chat])
        file = self._folder / hashlib.sha256(key.encode()).hexdigest()[:32]
        with self._locks[hash(key) % len(self._locks)]:
            try:
                chat = Chat(**json.loads(saved := file.read_text()))
            except (FileNotFoundError, ValueError):  # new, or cut short by a crash
                chat, saved = Chat(), ""
            yield chat
            if (changed := json.dumps(vars(chat))) != saved:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                file.touch(0o600)
                file.write_text(changed)

    def forget_old(self) -> None:
        for file in self._folder.glob("*"):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()
