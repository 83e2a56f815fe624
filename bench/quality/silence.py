"""What `only_relevant` keeps of a plain context's evidence, and how often it stays silent.

Nothing here was used to fit it: see fit_silence.py.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import Any

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality import datasets
from bench.quality.sets import holding, mtrag, with_sessions
from bench.quality.silence_sets import chatter
from memgrpc.settings import DEFAULT_EMBEDDER

ASKED_OF_EACH = 40  # unrelated turns of each sort, in each scope
FEW = 10  # memories, in the smallest scopes

Scopes = Iterator[tuple[datasets.Chat, memgrpc.Scope, dict[str, list[str]]]]


def _messages(client: memgrpc.Client, data: Path) -> Scopes:
    """Each scope comes with the turns that each of its records is evidence for."""
    for chat in datasets.locomo(data):
        scope = with_sessions(client, chat.name, chat.sessions)
        yield chat, scope, {one.id: [one.metadata["turn"]] for one in scope.messages()}


def _memories(client: memgrpc.Client, data: Path, count: int | None = None) -> Scopes:
    for chat in datasets.locomo(data):
        scope = holding(client, f"{chat.name} facts{count or ''}", chat.facts[:count])
        yield chat, scope, {one.id: one.metadata["turns"] for one in scope.memories()}


SCOPES = {
    "messages": _messages,
    "memories": _memories,
    "few-memories": lambda client, data: _memories(client, data, FEW),
}


def measure(scopes: Scopes, data: Path) -> dict[str, Any]:
    ends, questions = chatter(data, is_for_fitting=False)
    paragraphs = dict(datasets.xquad(data))["en"]
    unrelated = {
        "small talk": ends,
        "Memora's questions": questions,
        "XQuAD's questions": [asked["question"] for one in paragraphs for asked in one["qas"]],
    }
    chance, held, kept = random.Random(0), 0, 0
    tokens, silent, after_history = defaultdict(list), defaultdict(list), []
    for chat, scope, turns_of in scopes:
        stored = set().union(*turns_of.values())
        for asked in (asked for asked in chat.questions if asked.evidence & stored):
            found = {}
            for name in ("plain", "only_relevant"):
                context = scope.context(asked.text, only_relevant=name != "plain")
                found[name] = asked.evidence & {t for one in context.ids for t in turns_of[one]}
                tokens[name].append(context.token_count)
            held += len(found["plain"])
            kept += len(found["plain"] & found["only_relevant"])
        for sort, texts in unrelated.items():
            for text in chance.sample(texts, ASKED_OF_EACH):
                silent[sort].append(not scope.context(text, only_relevant=True).ids)
                history = [chance.choice(chat.questions).text]
                context = scope.context(text, only_relevant=True, history=history)
                after_history.append(not context.ids)
    return {
        "evidence held": held,
        "evidence kept": kept / held,
        "tokens": {name: float(mean(own)) for name, own in tokens.items()},
        "empty": float(mean(chain(*silent.values()))),
        "empty, by sort": {sort: float(mean(own)) for sort, own in silent.items()},
        "empty, after a question about the scope": float(mean(after_history)),
    }


def follow_ups(client: memgrpc.Client, data: Path) -> dict[str, float]:
    """The share of evidence kept for MTRAG-UN's questions that come after other turns."""
    scope, held, kept = client.scope("mtrag", "bench"), 0, 0
    for case in (case for case in mtrag(client, data) if case.options["history"]):
        plain = case.evidence & {*scope.context(case.text, **case.options).ids}
        held += len(plain)
        kept += len(plain & {*scope.context(case.text, only_relevant=True, **case.options).ids})
    return {"evidence held": held, "evidence kept": kept / held}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--scopes", nargs="*", choices=SCOPES, default=[*SCOPES])
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER)
    parser.add_argument("--follow-ups", action="store_true", help="also measure MTRAG-UN")
    options = parser.parse_args()
    store = "sets" if options.embedder == DEFAULT_EMBEDDER else options.embedder.rpartition("/")[2]
    with (
        workplace(options.keep) as folder,
        memgrpc.open(folder / store, embedder=options.embedder) as client,
    ):
        client.timeout = None
        figures = {
            name: measure(SCOPES[name](client, options.data), options.data)
            for name in options.scopes
        }
        if options.follow_ups:
            figures["follow-ups"] = follow_ups(client, options.data)
    report("silence", figures)


if __name__ == "__main__":
    main()
