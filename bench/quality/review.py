"""What review() groups, and how its time grows with the size of a scope."""

import json
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

import memgrpc
from bench.harness import arguments, report, workplace
from bench.latency.corpus import REAL, embedded
from bench.quality import datasets
from bench.quality.facts import CHANGED, UNCHANGED
from memgrpc.search.neighbours import close_pairs

SIZES = (5000, 12_500, 25_000, 50_000)


def pairs(client: memgrpc.Client) -> dict[str, Any]:
    changed = {(old, new) for old, new, _ in CHANGED}
    unrelated = {(old, new) for old, new, _ in UNCHANGED} - changed
    figures = {}
    for name, cases in (("changed", changed), ("both true", unrelated)):
        kinds: Counter[str] = Counter()
        for number, texts in enumerate(sorted(cases)):
            scope = client.scope(f"{name} {number}", "bench")
            if not scope.stats().count:
                scope.remember_many({"content": text} for text in texts)
            kinds[next((group.kind for group in scope.review()), "apart")] += 1
        figures[name] = dict(kinds)
    return figures


def observations(client: memgrpc.Client, data: Path) -> dict[str, Any]:
    """LoCoMo's facts about its speakers. They have no labels, but hardly any conflict."""
    figures: Counter[str] = Counter()
    for number, chat in enumerate(json.loads((data / "locomo/locomo.json").read_text())):
        sessions = chat["observation"].values()
        facts = [fact for session in sessions for own in session.values() for fact, *_ in own]
        scope = client.scope(f"observations {number}", "bench")
        if not scope.stats().count:
            scope.remember_many({"content": fact} for fact in facts)
        figures["memories"] += len(facts)
        figures.update(group.kind for group in scope.review(1000))
    return dict(figures)


def growth(client: memgrpc.Client, data: Path, folder: Path) -> dict[str, Any]:
    texts = datasets.sentences(data, REAL)
    vectors = embedded(texts, folder / f"sentences-{REAL}.npy")
    scope = client.scope("sentences", "bench")
    numbers = range(scope.stats().count, SIZES[-1])
    scope.remember_many(
        {"content": texts[n], "vector": vectors[n], "metadata": {"n": n}} for n in numbers
    )
    scope.review(where={"n": 0})  # builds the index
    figures = {}
    for size in SIZES:
        began = time.perf_counter()
        scope.review(where={"n": {"lt": size}})
        figures[str(size)] = {"seconds": time.perf_counter() - began}
        figures[str(size)] |= _nearest_found(vectors[:size])
    return figures


def _nearest_found(vectors: np.ndarray) -> dict[str, float]:
    """For 2,000 of the vectors, how often the exact nearest is among the pairs."""
    cosines = vectors[:2000] @ vectors.T
    np.fill_diagonal(cosines, 0)
    nearest, best = cosines.argmax(axis=1).tolist(), cosines.max(axis=1)
    found = set(zip(*close_pairs(vectors, 0.55)[0].tolist(), strict=True))
    is_found = np.array([(min(pair), max(pair)) in found for pair in enumerate(nearest)])
    return {f"found at {least}": float(is_found[best >= least].mean()) for least in (0.55, 0.8)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=["groups", "growth"])
    given, figures = parser.parse_args(), {}
    with workplace(given.keep) as folder, memgrpc.open(folder / "review") as client:
        if given.only != "growth":
            figures |= pairs(client) | {"observations": observations(client, given.data)}
        if given.only != "groups":
            figures |= growth(client, given.data, folder)
    report("review", figures)


if __name__ == "__main__":
    main()
