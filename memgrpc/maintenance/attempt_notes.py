"""A small file for each attempt under way, so that the next start knows what a death cut short.

A note is never synced. The kernel keeps it when the process is killed, and a loss of power is no
input's fault. It holds positions and digests, and no text.
"""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from google.protobuf.message import DecodeError

from memgrpc.pacing import on_waiting_outside
from memgrpc.store.v1.format_pb2 import AttemptNote


class AttemptNotes:
    def __init__(self, data: Path) -> None:
        self._folder = data / "attempts"
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)

    def left(self) -> list[AttemptNote]:
        """What the processes before this one left. Ask before any attempt begins."""
        notes = []
        for path in self._folder.glob("*"):
            note = AttemptNote()
            with suppress(OSError, DecodeError):
                note.ParseFromString(path.read_bytes())
            if note.id == path.name:  # the last field, so the note is whole
                notes.append(note)
            else:
                self.remove(path.name)
        return notes

    def remove(self, note_id: str) -> None:
        with suppress(OSError):
            (self._folder / note_id).unlink()

    @contextmanager
    def kept(self, note: AttemptNote) -> Iterator[None]:
        """It is taken away during a wait for an endpoint, since waiting kills no process."""
        note.id = uuid.uuid4().hex
        lock, waits = threading.Lock(), 0

        def count_wait(step: int) -> None:
            nonlocal waits
            with lock:
                waits += step
                if waits:
                    self.remove(note.id)
                else:
                    with suppress(OSError):  # a full disk must not stop the work that frees it
                        (self._folder / note.id).write_bytes(note.SerializeToString())

        count_wait(0)
        try:
            with on_waiting_outside(count_wait):
                yield
        finally:
            count_wait(1)  # for good, even if a wait on another thread ends later
