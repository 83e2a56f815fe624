"""What it costs to turn 900 LoCoMo turns into a profile, with an LLM and without."""

import json
import time
from itertools import islice
from pathlib import Path
from typing import Any

from bench.harness import arguments, report, workplace
from bench.latency.floor import bare_embedding
from bench.quality import datasets
from memgrpc.models.files import ModelFiles
from memgrpc.models.tokenizer import Tokenizer
from memgrpc.services.profile.config import DEFAULT_SLOTS
from tests.support.scripted_llm import ScriptedLlm
from tests.support.server import Server

TURNS = 900


def feed(folder: Path, turns: list[dict[str, Any]], filling: list[str], **settings: Any) -> dict:
    """One exchange at a time, as an application would, and then a last flush."""
    with Server(folder, **settings) as server:
        scope = server.client.scope("locomo", "bench")
        scope.search("waits for the embedder")
        for slot, text in zip(DEFAULT_SLOTS, filling, strict=False):
            scope.add_entry(*slot, text)
        began = time.perf_counter()
        for at in range(0, len(turns), 2):
            scope.observe(turns[at : at + 2])
        scope.flush()
        seconds, jobs = time.perf_counter() - began, scope.buffer().jobs
        assert {job.state for job in jobs} == {"succeeded"}
        totals = {
            name: sum(getattr(job, name) for job in jobs) for name in ("llm_calls", "input_tokens")
        }
        learned = {"entries": len(scope.profile()), "memories": len(list(scope.memories()))}
        return {"seconds": seconds, "flushes": len(jobs)} | learned | totals


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--llm-url", help="a real endpoint, in place of the scripted one")
    options = parser.parse_args()
    every = (
        {**turn, "role": "user" if turn["speaker"] == first else "assistant"}
        for chat in datasets.locomo(options.data)
        for first in [next(iter(chat.sessions.values()))[0]["speaker"]]
        for session in chat.sessions.values()
        for turn in session
    )
    turns = list(islice(every, TURNS))
    tokenizer = Tokenizer(ModelFiles("openai-community/gpt2").require("tokenizer.json"))

    def count(text: str) -> int:
        return len(tokenizer.ids(text))

    embed, began = bare_embedding(), time.perf_counter()
    for turn in turns:
        embed(turn["content"])
    once, chat_tokens = time.perf_counter() - began, sum(count(turn["content"]) for turn in turns)
    filling = [turn["content"] for turn in turns if len(turn["content"]) > 150]
    reply = json.dumps({"facts": [], "summary": ["They talked."], "tags": []})
    with workplace(None) as folder, ScriptedLlm(reply, count) as llm:
        local = feed(folder / "local", turns, [])
        remote = feed(folder / "llm", turns, filling, llm_url=options.llm_url or llm.url)
    report(
        "profile_cost",
        {
            "chat tokens": chat_tokens,
            "embedding them once, s": once,
            "no LLM": local | {"ratio": local["seconds"] / once},
            "LLM": remote | {"prompt tokens per chat token": remote["input_tokens"] / chat_tokens},
        },
    )


if __name__ == "__main__":
    main()
