"""Fills the data folder's disk under a running server, then frees it. Needs root, for a tmpfs."""

import subprocess
import tempfile
from pathlib import Path

from bench.harness import report
from tests.support.full_disk import run

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:

        def mount(options: str) -> None:
            subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)

        mount("size=4m")
        try:
            figures = run(Path(folder), lambda _: None, lambda _: mount("remount,size=64m"))
        finally:
            subprocess.run(["umount", folder], check=True)
    report("full_disk", figures)
