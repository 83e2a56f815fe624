"""LoCoMo and REALTALK: the share of a question's evidence turns among the first 10 hits."""

from statistics import mean
from typing import Any

import memgrpc
from bench import datasets
from bench.harness import Server, arguments, report, workplace

METHODS: dict[str, dict[str, Any]] = {
    "keyword": {"mode": "keyword"},
    "semantic": {"mode": "semantic"},
    "hybrid": {},
}


def load(client: memgrpc.Client, chat: datasets.Chat) -> memgrpc.Scope:
    scope = client.scope(chat.name, "bench")
    loaded = {conversation.id for conversation in scope.conversations()}
    for name, turns in chat.sessions.items():
        if name not in loaded:
            scope.add_messages(name, turns)
    return scope


def turn_recall(question: datasets.Question, hits: list[Any]) -> float:
    return len(question.evidence & {hit.metadata["turn"] for hit in hits}) / len(question.evidence)


def main() -> None:
    options = arguments(__doc__).parse_args()
    figures = {}
    with workplace(options.keep) as folder, Server(folder / "conversations") as server:
        for read in (datasets.locomo, datasets.realtalk):
            chats = [(chat, load(server.client, chat)) for chat in read(options.data)]
            asked = [(question, scope) for chat, scope in chats for question in chat.questions]
            figures[read.__name__] = {"questions": len(asked)} | {
                name: mean(turn_recall(q, s.search_messages(q.text, **method)) for q, s in asked)
                for name, method in METHODS.items()
            }
    report("conversations", figures)


if __name__ == "__main__":
    main()
