"""Feeds our parsers mutated text, and reports any that crashes or whose work grows too fast."""

import argparse
import random
import time
import traceback
from collections import Counter
from contextlib import suppress
from functools import partial

from bench.harness import report
from tests.support.long_runs import PARSERS, RUNS, grows_too_fast

_WORDS = """
    null true 1e999 NaN -0 0x1F 1:30.5 9999-12-31 0001-01-01 2024-02-30 23:59:60 +24:00 12pm ² ٣ İ ß
    !!int !!float !!bool !!set !!timestamp !!binary !!omap &a *a <<: ? | > --- +++ ``` <!-- --> &#0;
    \\ud800 \\u0000 [[a]] ** [!a-] [z-a] ] } ) ' = : ; / yesterday between since last week ago
    "role": "content": "messages": "tool_calls": "function": "name": "timestamp": "parts": "tool"
    {"role":"tool","content":[{"type":1}]} [{"function":{"name":"f","arguments":"{"}}] {} [] ""
    title: date: tags: topic: sub_topics: language: additional_user_profiles: sep= importance winter
""".split()  # noqa: SIM905
_PARTS = [*RUNS, *_WORDS, "I am a ", "my name is ", "I live in ", "\n===\n", "\n  ", "9" * 30]


def _mutated(rng: random.Random, template: str) -> str:
    text = template.replace("@", rng.choice(["", *_PARTS]))
    for _ in range(rng.randint(1, 6)):
        at = rng.choice([rng.randint(0, len(text)), min(template.index("@"), len(text))])
        part = rng.choice(_PARTS) + rng.choice(["", " "])
        text = text[:at] + part + text[at + rng.choice([0, 0, 0, 1, 5]) :]
    return text


def _attempt(name: str, text: str) -> None:
    parse, refusals, _ = PARSERS[name]
    with suppress(refusals):
        parse(text)


def fuzz(seconds: float, seed: int) -> tuple[Counter[str], dict[str, str]]:
    """How many texts each parser had, and an example of each fault."""
    rng, end = random.Random(seed), time.monotonic() + seconds
    tried: Counter[str] = Counter()
    faults: dict[str, str] = {}
    while time.monotonic() < end:
        name = rng.choice(list(PARSERS))
        text, run = _mutated(rng, PARSERS[name][2]), ""
        tried[name] += 1
        try:
            _attempt(name, text)
            if rng.random() < 0.02:
                at, run = rng.randint(0, len(text)), "".join(rng.sample(_PARTS, rng.randint(1, 2)))
                text = f"{text[:at]}@{text[at:]}"
                if grows_too_fast(partial(_attempt, name), text, run, 15_000):
                    faults[f"{name}: slow on a run of {run!a}"] = ascii(text)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{name}: {type(error).__name__} in {place.name}, line {place.lineno}"
            faults.setdefault(fault, ascii(text) + f" with a run of {run!a}" * bool(run))
    return tried, faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    tried, faults = fuzz(60 * given.minutes, given.seed)
    report("fuzz", {"parsers": len(tried), "texts": tried.total(), "faults": faults})
    raise SystemExit(bool(faults))
