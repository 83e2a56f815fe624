"""Kills the server at random moments under mixed load, and checks what each restart holds."""

import argparse
import tempfile
from pathlib import Path

from bench.harness import report
from tests.support.crashes import run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    with tempfile.TemporaryDirectory() as folder:
        report("crashes", run(Path(folder), parser.parse_args().kills, with_model_every=10))
