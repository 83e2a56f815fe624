"""A real server in its own process."""

import re
import signal
import subprocess
import sys
import tempfile
import time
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
