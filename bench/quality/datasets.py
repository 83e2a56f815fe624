"""Reads the public data sets in their upstream formats. docs/benchmarks.md has the sources."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any


@dataclass
class Question:
    text: str
    category: int | str
    evidence: set[str]  # ids of turns


@dataclass
class Chat:
    name: str
    sessions: dict[str, list[dict[str, Any]]]  # as add_messages takes them
    questions: list[Question]
    facts: list[dict[str, Any]] = field(default_factory=list)  # as remember_many takes them


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _lines(path: Path) -> list[Any]:
    return list(map(json.loads, path.read_bytes().splitlines()))


def _sessions(chat: dict[str, Any]) -> list[str]:
    return [name for name in chat if re.fullmatch(r"session_\d+", name)]


def _turn(turn: dict[str, Any], text: str, when: str, form: str) -> dict[str, Any]:
    return {
        "role": "user",
        "speaker": turn["speaker"],
        # A turn that is only a picture still holds its place, and can be evidence.
        "content": text if text.strip() else "[image]",
        "event_time": datetime.strptime(when, form).replace(tzinfo=UTC),
        "metadata": {"turn": turn["dia_id"]},
    }


def _chat(name: str, sessions: dict[str, list[dict[str, Any]]], qa: list[dict[str, Any]]) -> Chat:
    turns = {turn["metadata"]["turn"] for turns in sessions.values() for turn in turns}
    questions = [
        Question(item["question"], item["category"], evidence)
        for item in qa
        if item["category"] != 5
        if (evidence := turns & set(re.findall(r"D\d+:\d+", str(item["evidence"]))))
    ]
    return Chat(name, sessions, questions)


def locomo(data: Path) -> Iterator[Chat]:
    for sample in _json(next((data / "locomo").glob("locomo*.json"))):
        chat, sessions = sample["conversation"], defaultdict(list)
        for name in _sessions(chat):
            for turn in chat[name]:
                caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                when = chat[f"{name}_date_time"]
                sessions[name].append(
                    _turn(turn, turn["text"] + caption, when, "%I:%M %p on %d %B, %Y")
                )
        found = _chat(sample["sample_id"], sessions, sample["qa"])
        for name, turns in sessions.items():
            for facts in sample["observation"].get(f"{name}_observation", {}).values():
                found.facts += (
                    {
                        "content": text,
                        "event_time": turns[0]["event_time"],
                        "metadata": {"turns": re.findall(r"D\d+:\d+", str(cited))},
                    }
                    for text, cited in facts
                )
        yield found


def realtalk(data: Path) -> Iterator[Chat]:
    for path in sorted((data / "realtalk").glob("*.json")):
        chat = _json(path)
        sessions = {
            name: [
                _turn(t, t["clean_text"], t["date_time"], "%d.%m.%Y, %H:%M:%S") for t in chat[name]
            ]
            for name in _sessions(chat)
        }
        yield _chat(path.stem, sessions, chat["qa"])


def beam(data: Path) -> Iterator[Chat]:
    for path in sorted((data / "beam/chats/100K").iterdir(), key=lambda path: int(path.name)):
        sessions = {}
        for batch in _json(path / "chat.json"):
            messages = [message for turn in batch["turns"] for message in turn]
            anchor = next(m["time_anchor"] for m in [batch, *messages] if m.get("time_anchor"))
            sessions[f"batch {batch['batch_number']}"] = [
                {
                    "role": message["role"],
                    "content": message["content"].partition("->->")[0].rstrip(),  # then a label
                    "event_time": datetime.strptime(anchor, "%B-%d-%Y").replace(tzinfo=UTC),
                    "metadata": {"turn": str(message["id"])},
                }
                for message in messages
            ]
        questions = [
            Question(item["question"], category, evidence)
            for category, items in _json(path / "probing_questions/probing_questions.json").items()
            for item in items
            if (evidence := set(_numbers_in(item.get("source_chat_ids"))))
        ]
        yield Chat(f"beam {path.name}", sessions, questions)


def _numbers_in(value: Any) -> Iterator[str]:
    if isinstance(value, int):
        yield str(value)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers_in(item)


def realmem(data: Path) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each user with their sessions, in order."""
    for path in sorted((data / "realmem/dataset").glob("*.json")):
        yield path.stem.partition("_dialogues")[0], _json(path)["dialogues"]


def memora(data: Path) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each user with the sessions of their week, in order."""
    for path in sorted((data / "memora/data/weekly").iterdir()):
        yield path.name, list(map(_json, sorted(path.glob("conversations/*.json"))))


def mtrag(data: Path) -> list[dict[str, Any]]:
    """The tasks that have passages to find."""
    return [task for task in _lines(data / "mtrag-un/reference.jsonl") if task["contexts"]]


def scifact_corpus(data: Path) -> dict[str, str]:
    documents = _lines(data / "scifact/corpus.jsonl")
    return {item["_id"]: f"{item['title']} {item['text']}" for item in documents}


def scifact_queries(data: Path, split: str) -> list[tuple[str, set[str]]]:
    texts = {item["_id"]: item["text"] for item in _lines(data / "scifact/queries.jsonl")}
    relevant = defaultdict(set)
    for line in (data / f"scifact/qrels/{split}.tsv").read_text().splitlines()[1:]:
        query, document, _ = line.split("\t")
        relevant[query].add(document)
    return [(texts[query], documents) for query, documents in relevant.items()]


def xquad(data: Path) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each language with its paragraphs."""
    for path in sorted((data / "xquad").glob("xquad.*.json")):
        articles = _json(path)["data"]
        yield path.suffixes[0][1:], [p for article in articles for p in article["paragraphs"]]


def tau_runs(data: Path) -> list[list[dict[str, Any]]]:
    return [run["traj"] for run in _json(data / "tau-bench/gpt-4o-airline.json")]


def sentences(data: Path, count: int) -> list[str]:
    """Distinct real sentences from all the sets, in a fixed random order."""
    chats = [*locomo(data), *realtalk(data)]
    texts = [
        *scifact_corpus(data).values(),
        *(turn["content"] for chat in chats for turns in chat.sessions.values() for turn in turns),
        *(item["text"] for item in _lines(data / "personaext/triples.jsonl")),
        *(path.read_text() for path in sorted((data / "dendron").rglob("*.md"))),
        *(m["content"] or "" for run in tau_runs(data) for m in run if m["role"] != "tool"),
        *(p["context"] for language, ps in xquad(data) if language == "en" for p in ps),
    ]
    pieces = (piece.strip() for text in texts for piece in re.split(r"(?<=[.!?])\s+|\n", text))
    found = list(dict.fromkeys(p for p in pieces if len(p.split()) >= 4 and len(p) <= 500))
    if len(found) < count:
        raise SystemExit(f"the data sets hold only {len(found):,} distinct sentences")
    random.Random(0).shuffle(found)
    return found[:count]


def questions(data: Path) -> list[str]:
    """Distinct real questions and claims, in a fixed random order."""
    found = [
        *(q.text for chat in [*locomo(data), *realtalk(data)] for q in chat.questions),
        *(item["text"] for item in _lines(data / "scifact/queries.jsonl")),
        *(q["question"] for lang, ps in xquad(data) if lang == "en" for p in ps for q in p["qas"]),
    ]
    found = list(dict.fromkeys(found))
    random.Random(0).shuffle(found)
    return found
