"""This tree beside an earlier commit: two servers with the same records, called in turns."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from bench.harness import arguments, report, workplace
from bench.latency.corpus import add_messages
from bench.latency.timing import in_turns
from bench.quality import datasets
from tests.support.server import Server

ROOT = Path(__file__).parents[2]
CALLS = {
    "10,000 memories": lambda scope, text: [hit.content for hit in scope.search(text)],
    "semantic_weight=0": lambda scope, text: scope.search(text, semantic_weight=0),
    "6,000 messages": lambda scope, text: scope.search_messages(f"{text} "),  # so, not cached
    "one write": lambda scope, text: scope.remember(text),  # whose embedding is cached by now
}


def built(commit: str, folder: Path) -> dict[str, str]:
    """The environment in which Python finds that commit's memgrpc."""
    if not folder.exists():
        install = ["install", "--quiet", "--no-deps", "--target", folder]
        source = f"git+file://localhost{ROOT}@{commit}"
        subprocess.run([sys.executable, "-m", "pip", *install, source], check=True)
    return os.environ | {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}


def fill(data: Path, folder: Path, release: dict[str, str]) -> None:
    with Server(folder, release) as server:
        scope = server.client.scope("ana", "bench")
        scope.remember_many({"content": text} for text in datasets.sentences(data, 10_000))
        add_messages(scope, data)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--commit", default="718a953")
    options = parser.parse_args()
    questions, figures = datasets.questions(options.data)[:850], {}
    with workplace(options.keep) as kept, workplace(None) as copies:
        release = built(options.commit, kept / options.commit)
        if not (kept / "release-data").exists():
            fill(options.data, kept / "release-data", release)
        for name in ("then", "now"):
            shutil.copytree(kept / "release-data", copies / name, ignore=lambda *_: ["run"])
        with Server(copies / "then", release) as then, Server(copies / "now") as now:
            servers = {options.commit: then, "this tree": now}
            for name, call in CALLS.items():
                subjects = {
                    label: partial(call, server.client.scope("ana", "bench"))
                    for label, server in servers.items()
                }
                ms = in_turns(subjects, questions)
                figures[name] = ms | {"ratio": ms["this tree"]["p50"] / ms[options.commit]["p50"]}
    report("against_release", figures)


if __name__ == "__main__":
    main()
