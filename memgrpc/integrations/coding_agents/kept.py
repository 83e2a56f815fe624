"""Events that wait in the data folder for a server: a file each, named so as to sort by time."""

import os
import subprocess
import sys
from pathlib import Path

from memgrpc.integrations.coding_agents.events import Event, read_event
from memgrpc.integrations.coding_agents.hook import Envelope
from memgrpc.run_folder import is_held, make_data_folder


class KeptEvents:
    def __init__(self, data: Path) -> None:
        self.folder = data / "run" / "events"

    def add(self, event: Event) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        draft = self.folder / f"{event.microseconds:020}-{os.getpid()}.draft"
        draft.touch(0o600)
        with draft.open("w") as file:
            file.write(event.to_json())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(draft.with_suffix(".json"))

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def refuse(self, file: Path) -> None:
        """Sets aside one that can never be stored, so that it holds up no other."""
        file.replace(file.with_suffix(".refused"))

    def refused(self) -> list[Path]:
        return sorted(self.folder.glob("*.refused"))


def keep_for_later(envelope: Envelope, folder: str, config: str | None) -> str:
    """What the hook does when no server answers. Returns what it should print."""
    if not (event := read_event(envelope)):
        return ""
    make_data_folder(data := Path(folder))
    KeptEvents(data).add(event)
    if not is_held(data):
        # Any command starts the server and waits for it, which the hook itself must not do.
        command = [sys.executable, "-P", "-m", "memgrpc", "health", f"--data={data}"]
        command += [f"--config={config}"] if config else []
        quiet = subprocess.DEVNULL
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    return event.output()
