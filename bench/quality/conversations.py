"""LoCoMo and REALTALK: the share of a question's evidence turns among the first 10 hits."""

from collections import defaultdict
from statistics import mean
from typing import Any

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality import datasets
from memgrpc.search import WEIGHTS
from tests.support.server import Server

PLAIN_RRF = {"rrf_k": 60, "keyword_weight": 1, "semantic_weight": 1, "disabled_signals": "all"}
METHODS: dict[str, dict[str, Any]] = {
    "keyword": {"mode": "keyword"},
    "semantic": {"mode": "semantic"},
    "plain RRF": PLAIN_RRF,
    **{f"without {name}": {"disabled_signals": name} for name in ["all", *WEIGHTS]},
    "default": {},
}

Asked = list[tuple[datasets.Question, memgrpc.Scope]]


def load(client: memgrpc.Client, chat: datasets.Chat) -> Asked:
    scope = client.scope(chat.name, "bench")
    loaded = {conversation.id for conversation in scope.conversations()}
    for name, turns in chat.sessions.items():
        if name not in loaded:
            scope.add_messages(name, turns)
    return [(question, scope) for question in chat.questions]


def share(evidence: set[str], found: Any) -> float:
    return len(evidence & set(found)) / len(evidence)


def turn_recall(question: datasets.Question, scope: memgrpc.Scope, **options: Any) -> float:
    hits = scope.search_messages(question.text, **options)
    return share(question.evidence, (hit.metadata["turn"] for hit in hits))


def details(asked: Asked) -> dict[str, Any]:
    """With default settings: by category, by whole conversation, and inside a context."""
    figures = defaultdict(list)
    turns = {m.id: m.metadata["turn"] for scope in {s for _, s in asked} for m in scope.messages()}
    for question, scope in asked:
        figures[f"category {question.category}"].append(turn_recall(question, scope))
        found = [hit.metadata["turn"] for hit in scope.search_messages(question.text, 100)]
        sessions = list(dict.fromkeys(turn.partition(":")[0] for turn in found))
        wanted = {turn.partition(":")[0] for turn in question.evidence}
        for count in (5, 10):
            figures[f"conversation recall@{count}"].append(share(wanted, sessions[:count]))
        whole = (i.id for i in scope.context(question.text, 1000).items if not i.shortened)
        figures["in 1,000 tokens"].append(share(question.evidence, map(turns.get, whole)))
    return {name: mean(values) for name, values in sorted(figures.items())}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rerank", action="store_true", help="measure that too; it takes minutes")
    options = parser.parse_args()
    methods = METHODS | ({"rerank": {"rerank": True}} if options.rerank else {})
    figures = {}
    with workplace(options.keep) as folder, Server(folder / "conversations") as server:
        for read in (datasets.locomo, datasets.realtalk):
            asked = [pair for chat in read(options.data) for pair in load(server.client, chat)]
            recalls = {
                name: mean(turn_recall(*pair, **method) for pair in asked)
                for name, method in methods.items()
            }
            figures[read.__name__] = {"questions": len(asked)} | recalls | details(asked)
    report("conversations", figures)


if __name__ == "__main__":
    main()
