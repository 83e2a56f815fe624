"""Times one turn of one message beside one hybrid search of the same scope, over loopback."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import arguments, report, workplace
from bench.latency.corpus import add_messages
from bench.latency.timing import in_turns
from bench.quality import datasets
from tests.support.server import Server

MESSAGES, WARM_UP = 6000, 25
PINNED = ["Answer in British English", "Never book anything without asking first"]
PROFILE = {"name": "Ana", "city": "Porto", "employer": "A shipyard", "diet": "Vegetarian"}


def measure(data: Path, folder: Path, count: int) -> dict[str, Any]:
    questions = datasets.questions(data)
    if len(questions) < 5 * (count + WARM_UP):
        raise SystemExit(f"{len(questions)} questions are too few for --count {count}")
    with Server(folder / "latency-turn") as server:
        scope = server.client.scope("chats", "bench")
        if not server.client.health().record_counts["message"]:
            add_messages(scope, data, MESSAGES)
            scope.remember_many({"content": text, "pinned": True} for text in PINNED)
            for name, value in PROFILE.items():
                scope.add_entry("basic_info", name, value)
        talk = [{"role": m.role, "content": m.content} for m in scope.messages(last=100)]
        for name in ("full", "by hand"):  # so that their windows are full from the first turn
            scope.add_messages(name, talk)
        short = (f"short {n // 10}" for n in range(1 << 30))
        recalled: list[int] = []

        def turn(conversation_id: str, text: str) -> object:
            taken = scope.turn(conversation_id, [{"role": "user", "content": text}])
            recalled.append(bool(taken.recalled))
            return taken.messages()

        def by_hand(text: str) -> object:
            said = [{"role": "user", "content": text}]
            window = [message.content for message in scope.messages("by hand", last=60)]
            context = scope.context(text, history=window[-6:], only_relevant=True)
            return scope.add_messages("by hand", said), scope.observe(said), context.text

        subjects: dict[str, Callable[[str], object]] = {
            "search": lambda text: [hit.content for hit in scope.search_messages(text)],
            "turn, short chats": lambda text: turn(next(short), text),
            "turn, full window": partial(turn, "full"),
            "four separate calls": by_hand,
            "add_message": partial(scope.add_message, "added", "user"),
        }
        # No two calls get the same text, or the second would find its vector in the cache.
        texts = iter(questions)
        timed = {name: partial(_with_next, call, texts) for name, call in subjects.items()}
        ms = in_turns(timed, range(count + WARM_UP), WARM_UP)
        for conversation in list(scope.conversations()):
            if conversation.id.startswith(("short ", "full", "by hand", "added")):
                scope.delete_conversation(conversation.id)
    ratios = {f"{name} / search": ms[name]["p50"] / ms["search"]["p50"] for name in [*ms][1:]}
    return {**ms, **ratios, "turns that recall": sum(recalled) / len(recalled)}


def _with_next(call: Callable[[str], object], texts: Iterator[str], _: int) -> object:
    return call(next(texts))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=200, help="the calls of each sort")
    given = parser.parse_args()
    with workplace(given.keep) as kept:
        report("turn", measure(given.data, kept, given.count))
