"""What every benchmark's command line shares."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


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
