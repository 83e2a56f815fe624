"""Time and memory to import a ChatGPT export, until all of it is found by keyword.

    python -m bench.latency.importing --megabytes 100 1000

The export is generated: chats of short questions and long answers, with the fields of a real one.
The server has its default embedder, which is at work throughout. The times end long before it does.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import accumulate
from pathlib import Path
from typing import Any

from bench.harness import report
from tests.support.server import Server

_LAST_WORD = "zymurgy"  # only the last chat has it
_VOCABULARY, _SENTENCES, _EXCHANGES = 50_000, 20_000, 6


class _Chats:
    """Words follow Zipf's law. Texts are drawn from a stock of sentences, which is quick."""

    def __init__(self) -> None:
        self._random = rng = random.Random(0)
        syllables = [start + end for start in "bdfgklmnprstv" for end in "aeiou"]
        words = [
            "".join(rng.choices(syllables, k=1 + len(str(n)) // 2)) for n in range(_VOCABULARY)
        ]
        weights = list(accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))
        drawn = (rng.choices(words, cum_weights=weights, k=18) for _ in range(_SENTENCES))
        self._sentences = [" ".join(each).capitalize() + "." for each in drawn]

    def chat(self, number: int, more: str = "") -> dict[str, Any]:
        rng, start = self._random, 1_700_000_000 + 600 * number
        ids = [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(2 * _EXCHANGES + 2)]
        mapping = {ids[0]: {"id": ids[0], "message": None, "parent": None, "children": ids[1:2]}}
        for at in range(1, len(ids) - 1):
            count = rng.randint(1, 5) if at % 2 else rng.randint(8, 40)
            text = " ".join(rng.choices(self._sentences, k=count)) + more
            message = _message(ids[at], "user" if at % 2 else "assistant", text, start + at + 0.25)
            links = {"parent": ids[at - 1], "children": ids[at + 1 : -1][:1]}
            mapping[ids[at]] = {"id": ids[at], "message": message, **links}
        chat = {"title": f"Chat {number}", "create_time": start, "mapping": mapping}
        return chat | {"current_node": ids[-2], "conversation_id": ids[-1], "id": ids[-1]}


def _message(id: str, role: str, text: str, moment: float) -> dict[str, Any]:
    details = {"request_id": id[:20], "message_type": None, "timestamp_": "absolute"}
    if role == "assistant":
        details |= {"model_slug": "gpt-4o", "default_model_slug": "gpt-4o", "parent_id": id}
        details |= {"finish_details": {"type": "stop", "stop_tokens": [200002]}}
        details |= {"is_complete": True, "citations": [], "content_references": []}
    return {
        "id": id,
        "author": {"role": role, "name": None, "metadata": {}},
        "create_time": moment,
        "update_time": None,
        "content": {"content_type": "text", "parts": [text]},
        "status": "finished_successfully",
        "end_turn": role == "assistant",
        "weight": 1.0,
        "metadata": details,
        "recipient": "all",
        "channel": None,
    }


def write_export(path: Path, size: float) -> int:
    """A zip whose conversations.json has so many bytes. Returns how many messages it has."""
    chats, written, count = _Chats(), 0, 0
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        file.write(b"[")
        while written < size:
            written += file.write(json.dumps(chats.chat(count)).encode() + b", ")
            count += 1
        file.write(json.dumps(chats.chat(count, f" {_LAST_WORD}")).encode() + b"]")
    return (count + 1) * 2 * _EXCHANGES


def measure(megabytes: float, folder: Path) -> dict[str, Any]:
    export = folder / "export.zip"
    messages = write_export(export, megabytes * 1e6)
    with Server(folder / "data") as server, tempfile.TemporaryFile() as printed:
        server.client.scope("warm", "up").remember("This waits for the embedder")
        idle = importing = server.memory()
        command = [sys.executable, "-m", "memgrpc", "import", str(export), "--json"]
        start = time.perf_counter()
        process = subprocess.Popen([*command, "--address", server.address], stdout=printed)
        own = 0.0
        while process.poll() is None:
            own, importing = max(own, _peak(process.pid)), max(importing, server.memory())
            time.sleep(0.05)
        stored = time.perf_counter() - start
        printed.seek(0)
        if process.returncode or json.load(printed)["added"] != messages:
            raise RuntimeError("the import did not store every message")
        scope, searching = server.client.scope("default", "default"), server.memory()
        with ThreadPoolExecutor(1) as pool:
            hits = pool.submit(scope.search_messages, _LAST_WORD, 1, mode="keyword")
            while wait([hits], 0.05).not_done:
                searching = max(searching, server.memory())
        found = time.perf_counter() - start
        if _LAST_WORD not in hits.result()[0].content:
            raise RuntimeError("the last chat was not found")
        return {
            "messages": messages,
            "seconds until stored": stored,
            "seconds until found by keyword": found,
            "waiting to be embedded then": server.client.health().embedder.pending_count,
            "importing process, peak resident MB": own,
            # Without the store's mapped pages, which the kernel can take back.
            "server MB, idle": idle,
            "server MB, peak during the import": importing,
            "server MB, peak during the first search": max(searching, server.memory()),
        }


def _peak(pid: int) -> float:
    """In MB, or zero once the process has ended."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[100, 1000])
    for megabytes in parser.parse_args().megabytes:
        with tempfile.TemporaryDirectory() as folder:
            report(f"import-{megabytes:g}-mb", measure(megabytes, Path(folder)))


if __name__ == "__main__":
    main()
