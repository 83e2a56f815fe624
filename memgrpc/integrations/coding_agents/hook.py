"""`memgrpc hook`: hands an event to the data folder's server, and prints the answer.

The agent waits for this process on every prompt, and an import can take longer than the search. So
while a server answers, nothing here loads more than `socket`: not even `json` or `pathlib`.

A request is the fields of an Envelope and then the event's own bytes, with NULs between. A reply is
ANSWER or REFUSAL and then text. With no reply, the event is kept for later.
"""
# ruff: noqa: PTH100, PTH111, PTH118

import os
import socket
import sys
import time

PROGRAM_NAMES = ("claude-code", "codex", "cursor")
OPTIONS = ("data", "config", "user", "model", "namespace", "timeout")
DEFAULT_TIMEOUT = 2.0
SOCKET_NAME = "hooks"
ANSWER, REFUSAL = b"+", b"!"
MOST_BYTES = 16 << 20


class Envelope:
    """An event as the program wrote it, with what only the hook's process knows."""

    def __init__(self, *fields: str, event: bytes) -> None:
        self.fields, self.event = fields, event
        self.program, self.nanoseconds, self.start_folder = fields[:3]
        self.user, self.model, self.namespace = fields[3:]

    def encoded(self) -> bytes:
        return b"\0".join([*map(os.fsencode, self.fields), self.event])

    @staticmethod
    def decoded(request: bytes) -> "Envelope":
        *fields, event = request.split(b"\0", 6)
        return Envelope(*map(os.fsdecode, fields), event=event)


def plain_options(words: list[str]) -> dict[str, str] | None:
    """The words after `hook`, or None if they ask for help or are wrong, which click explains."""
    options, rest = {}, iter(words)
    for word in rest:
        flag, has_value, value = word.partition("=")
        if word in PROGRAM_NAMES and "program" not in options:
            options["program"] = word
        elif flag[:2] == "--" and flag[2:] in OPTIONS:
            options[flag[2:]] = value if has_value else next(rest, "")
        else:
            return None
    return options if "program" in options and all(options.values()) else None


def run(options: dict[str, str]) -> None:
    """Never raises, since the agent must go on whatever is wrong with its memory."""
    try:
        sys.stdout.write(_answer(options))
        sys.stdout.flush()
    except Exception as error:
        print(f"memgrpc: the hook failed: {error}", file=sys.stderr, flush=True)


def _answer(options: dict[str, str]) -> str:
    event = sys.stdin.buffer.read(MOST_BYTES + 1)
    if len(event) > MOST_BYTES:
        raise ValueError(f"the event has more than {MOST_BYTES:,} bytes")
    envelope = Envelope(
        options["program"],
        str(time.time_ns()),
        os.environ.get("CLAUDE_PROJECT_DIR", "") if options["program"] == "claude-code" else "",
        *(_given(options, name) for name in ("user", "model", "namespace")),
        event=event,
    )
    data, config = _data_folder(options), options.get("config")
    reply = _exchange(data, envelope.encoded(), float(options.get("timeout", DEFAULT_TIMEOUT)))
    if reply.startswith(REFUSAL):
        raise ValueError(reply[1:].decode())
    if reply.startswith(ANSWER):
        return reply[1:].decode()
    from memgrpc.integrations.coding_agents.kept import keep_for_later

    return keep_for_later(envelope, data, config)


def _given(options: dict[str, str], name: str) -> str:
    return options.get(name) or os.environ.get(f"MEMGRPC_{name.upper()}", "")


def _data_folder(options: dict[str, str]) -> str:
    if data := _given(options, "data"):  # as in every hook that `setup` writes
        return os.path.abspath(os.path.expanduser(data))
    from memgrpc.settings import load_settings

    return str(load_settings(options.get("config")).data)


def _exchange(data: str, request: bytes, seconds: float) -> bytes:
    """The server's reply, or nothing if it is down, loading or too slow."""
    deadline = time.monotonic() + seconds
    try:
        with socket.socket(socket.AF_UNIX) as server:
            server.settimeout(seconds)
            _connect(server, os.path.join(data, "run"))
            server.sendall(request)
            server.shutdown(socket.SHUT_WR)
            server.settimeout(max(deadline - time.monotonic(), 0.001))
            return b"".join(iter(lambda: server.recv(1 << 16), b""))
    except OSError:
        return b""


def _connect(server: socket.socket, folder: str) -> None:
    """From inside the folder, because a socket's whole path may have only about 100 bytes."""
    before = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        server.connect(SOCKET_NAME)
    finally:
        os.fchdir(before)
        os.close(before)
