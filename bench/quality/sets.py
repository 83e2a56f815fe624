"""Every data set in one form: searches of a loaded scope, each with what it should find."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import memgrpc
from bench.quality import datasets

Cases = Callable[[memgrpc.Client, Path], Iterator["Case"]]
Gains = Callable[[Any], set[str]]  # the pieces of evidence that a hit is


@dataclass
class Case:
    chat: str  # cases that share this are left out of a fit together
    search: Callable[..., Any]
    text: str
    evidence: set[str]
    gains: Gains
    options: dict[str, Any] = field(default_factory=dict)
    depth: int = 10  # how many hits, or distinct conversations, are scored
    measure: str = "recall"  # or "ndcg", or "conversations"
    category: int | str = ""

    def score(self, found: list[set[str]]) -> float:
        """Given the gains of each hit, best first."""
        if self.measure == "conversations":
            found = [
                {name} for name in dict.fromkeys(name for each in found[:100] for name in each)
            ]
        found = found[: self.depth]
        if self.measure == "ndcg":
            gain = sum(1 / math.log2(at + 2) for at, own in enumerate(found) if own & self.evidence)
            return gain / sum(1 / math.log2(at + 2) for at in range(min(10, len(self.evidence))))
        return len(self.evidence & set().union(*found)) / len(self.evidence)

    def run(self, **options: Any) -> float:
        limit = 100 if self.measure == "conversations" else self.depth
        given = {k: v for k, v in (self.options | options).items() if v is not None}
        return self.score(list(map(self.gains, self.search(self.text, limit, **given))))


def _turn(hit: Any) -> set[str]:
    return {hit.metadata["turn"]}


def _id(hit: Any) -> set[str]:
    return {hit.id}


def holding(client: memgrpc.Client, name: str, memories: list[dict[str, Any]]) -> memgrpc.Scope:
    scope = client.scope(name, "bench")
    scope.remember_many(memories[scope.stats().count :])
    return scope


def with_sessions(client: memgrpc.Client, name: str, sessions: dict[str, list]) -> memgrpc.Scope:
    scope = client.scope(name, "bench")
    loaded = {conversation.id for conversation in scope.conversations()}
    for session, turns in sessions.items():
        if session not in loaded:
            scope.add_messages(session, turns)
    return scope


def _chats(read: Callable[[Path], Iterator[datasets.Chat]]) -> Cases:
    def cases(client: memgrpc.Client, data: Path) -> Iterator[Case]:
        for chat in read(data):
            search = with_sessions(client, chat.name, chat.sessions).search_messages
            for asked in chat.questions:
                yield Case(
                    chat.name, search, asked.text, asked.evidence, _turn, category=asked.category
                )

    return cases


def locomo_facts(client: memgrpc.Client, data: Path) -> Iterator[Case]:
    """LoCoMo's observations as short, dated memories. It is a home-made use of them."""
    for chat in datasets.locomo(data):
        search = holding(client, f"{chat.name} facts", chat.facts).search
        cited = {turn for fact in chat.facts for turn in fact["metadata"]["turns"]}
        for asked in chat.questions:
            if evidence := asked.evidence & cited:
                yield Case(
                    chat.name,
                    search,
                    asked.text,
                    evidence,
                    lambda hit: {*hit.metadata["turns"]},
                    depth=5,
                )


def realmem(client: memgrpc.Client, data: Path) -> Iterator[Case]:
    """A replay, so each case must be run before the next is taken. Turns are embedded only once."""
    for user, sessions in datasets.realmem(data):
        turns = {
            session["session_uuid"]: [
                {
                    "role": turn["speaker"].lower(),
                    "content": turn["content"],
                    "event_time": _day(session),
                }
                for turn in session["dialogue_turns"]
                if turn["content"].strip()
            ]
            for session in sessions
        }
        with_sessions(client, user, turns)
        client.erase_user(f"{user} replayed")
        scope, records = client.scope(f"{user} replayed", "bench"), defaultdict(list)
        for page in client.export_records(user_id=user):
            for record in page.records:
                record.scope.CopyFrom(scope.ids)
                records[record.message.conversation_id].append(record)
        for session in sessions:
            said, own = session["dialogue_turns"], session["session_uuid"]
            for at, turn in enumerate(said[:-1]):
                evidence = set(said[at + 1].get("memory_session_uuids") or ()) - {own}
                if turn.get("is_query") and evidence:
                    history = [
                        {"role": before["speaker"].lower(), "content": before["content"]}
                        for before in said[max(0, at - 2) : at]
                    ]
                    options = {"history": history, "reference_time": _day(session)}
                    yield Case(
                        user, scope.search_messages, turn["content"], evidence,
                        lambda hit: {hit.conversation_id}, options, 5, "conversations",
                    )  # fmt: skip
            client.import_records(records[own], embedder=page.embedder)


def _day(session: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(session["current_time"][:10]).replace(tzinfo=UTC)


def mtrag(client: memgrpc.Client, data: Path) -> Iterator[Case]:
    tasks = datasets.mtrag(data)
    texts = {passage["document_id"]: passage["text"] for t in tasks for passage in t["contexts"]}
    search = holding(client, "mtrag", [{"id": i, "content": t} for i, t in texts.items()]).search
    for task in tasks:
        *before, last = (turn["text"] for turn in task["input"])
        evidence = {passage["document_id"] for passage in task["contexts"]}
        kind = task["Multi-Turn"][0]
        yield Case(
            task["Collection"], search, last, evidence, _id, {"history": before}, 5, category=kind
        )


def _scifact(split: str) -> Cases:
    def cases(client: memgrpc.Client, data: Path) -> Iterator[Case]:
        corpus = [{"id": i, "content": t} for i, t in datasets.scifact_corpus(data).items()]
        search = holding(client, "scifact", corpus).search
        for at, (text, relevant) in enumerate(datasets.scifact_queries(data, split)):
            yield Case(f"{split} {at % 5}", search, text, relevant, _id, measure="ndcg")

    return cases


def _xquad(wanted: str) -> Cases:
    def cases(client: memgrpc.Client, data: Path) -> Iterator[Case]:
        paragraphs = dict(datasets.xquad(data))[wanted]
        texts = [{"id": str(n), "content": p["context"]} for n, p in enumerate(paragraphs)]
        search = holding(client, f"xquad {wanted}", texts).search
        for n, paragraph in enumerate(paragraphs):
            for asked in paragraph["qas"]:
                yield Case(wanted, search, asked["question"], {str(n)}, _id, depth=5)

    return cases


def _switched(cases: Cases, every: int, wanted: str = "") -> Cases:
    """Whole questions that come after talk on another subject: that of MTRAG-UN's chats."""

    def switched(client: memgrpc.Client, data: Path) -> Iterator[Case]:
        talks = [task for task in datasets.mtrag(data) if len(task["input"]) > 2]
        whole = [case for case in cases(client, data) if wanted in ("", case.category)]
        for at, case in enumerate(whole[::every]):
            others = [task for task in talks if task["Collection"] != case.chat]
            history = [turn["text"] for turn in others[at % len(others)]["input"][:-1]]
            yield replace(case, options={"history": history})

    return switched


SETS: dict[str, Cases] = {
    "locomo": _chats(datasets.locomo),
    "realtalk": _chats(datasets.realtalk),
    "beam": _chats(datasets.beam),
    "realmem": realmem,
    "mtrag": mtrag,
    "mtrag-switched": _switched(mtrag, 1, "N/A"),
    "locomo-switched": _switched(_chats(datasets.locomo), 5),
    "locomo-facts": locomo_facts,
    "scifact-train": _scifact("train"),
    "scifact": _scifact("test"),
    **{f"xquad-{language}": _xquad(language) for language in ("en", "de", "ru", "zh")},
}
