"""A real server in its own process, and what every benchmark's command line shares."""

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import memgrpc


class Server:
    """`memgrpc serve` on a free loopback port. Keywords are settings; None is a bare flag."""

    def __init__(self, data: Path, env: dict[str, str] | None = None, **settings: Any) -> None:
        settings = {"data": data, "listen": "127.0.0.1:0"} | settings
        flags = [
            f"--{name.replace('_', '-')}{'' if value is None else f'={value}'}"
            for name, value in settings.items()
        ]
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-m", "memgrpc", "serve", *flags], stderr=self._log, env=env
        )
        deadline = time.monotonic() + 120
        while not (found := re.search(r"listening on (.+?), with", self.log)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"the server did not start: {self.log}")
            time.sleep(0.01)
        self.address = found[1]
        self.client = memgrpc.connect(self.address, timeout=600)

    @property
    def http_url(self) -> str:
        return re.findall(r"API is at ([^\s\"]+)", self.log)[0]

    @property
    def metrics_url(self) -> str:
        return re.findall(r"metrics are at (\S+)/metrics", self.log)[0]

    @property
    def log(self) -> str:
        return Path(self._log.name).read_text()

    def memory(self, field: str = "RssAnon") -> float:
        """In MB. The default leaves out mapped files, whose pages the kernel can take back."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) * 1024 / 1e6

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        status = self.process.wait(60)
        self.client.close()
        return status

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--keep", type=Path, help="keep what is loaded here, and reuse it")
    return parser


@contextmanager
def workplace(keep: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
        yield keep or Path(scratch)


def report(name: str, figures: dict[str, Any], show: str = "") -> None:
    """Prints the figures, or one part of them, and saves them in bench/out."""
    text = json.dumps(_rounded(figures), indent=1)
    print(json.dumps(_rounded({show: figures[show]})) if show else text, flush=True)
    out = Path(__file__).parent / "out"
    out.mkdir(exist_ok=True)
    (out / f"{name}.json").write_text(text + "\n")


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return round(value, 4) if isinstance(value, float) else value
