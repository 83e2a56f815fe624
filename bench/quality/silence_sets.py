"""Turns that a scope has something to say to, and turns that it has not."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import memgrpc
from bench.quality import datasets, facts
from bench.quality.sets import holding, realmem, with_sessions

# Model-labelled: what a user might say that a PersonaExt utterance of each relation bears on.
ASKED = {
    "live_in_citystatecountry": ["Where do I live?", "Which city am I based in?"],
    "employed_by_general": ["What do I do for a living?", "What is the user's job?"],
    "have_pet": ["Do I have any pets?", "I need someone to look after my animals next week"],
    "like_food": ["What food do I like?", "Suggest something for dinner tonight"],
    "like_read": ["What do I like to read?", "Recommend a book for my holiday"],
    "favorite_music_artist": ["What kind of music am I into?", "Put together a playlist for me"],
    "have_vehicle": ["What car do I drive?", "Which tyres should I buy for my car?"],
    "marital_status": ["Am I married?", "relationship status"],
    "have_sibling": ["Do I have brothers or sisters?", "Tell me about my siblings"],
    "attend_school": ["Where do I study?", "Which school does the user go to?"],
    "favorite_color": ["What's my favourite colour?", "Pick a colour for my new jacket"],
    "favorite_sport": [
        "Which sports do I enjoy?",
        "Any games on this weekend that I'd want to see?",
    ],
    "have_chidren": ["Do I have children?", "Ideas for a day out with the kids"],
    "like_drink": ["What do I like to drink?", "Order me something to drink"],
}

# Model-labelled: short turns on other subjects, of which the data sets have few.
SHORT = """What is 17 times 23? | Tell me a joke | capital of Mongolia | Define entropy | volcanoes
| Who wrote Hamlet? | Write a haiku | Explain photosynthesis | How tall is Everest? | Flip a coin
| What is a prime number? | Translate hello into Finnish | speed of light | Who was Napoleon?
| How do magnets work? | Convert 5 miles to km | What causes tides? | Reverse a linked list
| How do I boil an egg? | What is inflation? | Spell necessary | Is Pluto a planet? | Zanzibar
| When did Rome fall? | How do I tie a bowline? | Pythagoras | What's a quasar? | tungsten
| Why is the sky blue? | Where is Timbuktu? | Who invented the telephone? | Count to ten
| What is the boiling point of water? | My printer is jammed | synonyms for large | Tell me a riddle
| What do penguins eat? | How big is Jupiter? | Where did I park? | What is my locker code?
| When did the Titanic sink? | Who was the first pharaoh? | Sing something | Kilimanjaro"""

# Model-labelled: ways to ramble, so that the length of a turn says less about its answer.
RAMBLES = [
    "It has been a hectic stretch and my head is all over the place, so bear with me here. {}",
    "{} I honestly can't recall, and somebody is waiting for a reply, so keep it brief.",
    "Before I forget, and sorry for jumping between subjects like this, one more question: {}",
    "{} No rush, I only want to get this sorted before things get complicated again.",
]


@dataclass
class Turn:
    source: str
    scope: memgrpc.Scope
    text: str
    evidence: set[str] = field(default_factory=set)  # none, if the context should be empty


def chatter(data: Path, is_for_fitting: bool) -> tuple[list[str], list[str]]:
    """From Memora's sessions that hold nothing to remember: the user's first and last turns, and
    the questions in between. Two of its users are for fitting, and no text is on both sides."""
    sides: dict[bool, tuple[set[str], set[str]]] = {True: (set(), set()), False: (set(), set())}
    for number, user in enumerate(sorted((data / "memora/data/weekly").iterdir())):
        ends, questions = sides[number < 2]
        for path in (user / "conversations").glob("*.json"):
            session = json.loads(path.read_bytes())
            said = [t["message"] for t in session["conversation"] if t["speaker"] == "user_agent"]
            if session["session_type"] == "no_memory" and said:
                ends.update([said[0], said[-1]])
                questions.update(text for text in said[1:-1] if text.endswith("?"))
    seen = set() if is_for_fitting else set().union(*sides[True])
    ends, questions = sides[is_for_fitting]
    return sorted(ends - seen), sorted(questions - seen)


def for_fitting(client: memgrpc.Client, data: Path) -> Iterator[Turn]:
    """Nothing here is from LoCoMo or XQuAD."""
    chance = random.Random(2)
    for turn in _plain_turns(client, data):
        yield turn
        if turn.source in ("facts", "many facts", "persona") and chance.random() < 0.35:
            yield replace(turn, text=chance.choice(RAMBLES).format(turn.text))


def _plain_turns(client: memgrpc.Client, data: Path) -> Iterator[Turn]:
    chance, short_chance = random.Random(0), random.Random(1)
    ends, questions = chatter(data, is_for_fitting=True)
    others = [
        *chance.sample(questions, 150),
        *chance.sample(sorted({task["input"][0]["text"] for task in datasets.mtrag(data)}), 200),
        *chance.sample([run[1]["content"] for run in datasets.tau_runs(data)], 40),
    ]

    def unrelated(source: str, scope: memgrpc.Scope, count: int) -> Iterator[Turn]:
        for text in chance.sample(ends, count // 3) + chance.sample(others, count - count // 3):
            yield Turn(source, scope, text)
        for text in short_chance.sample(SHORT.split("|"), min(count // 2, 30)):
            yield Turn(source, scope, text.strip())

    for source, read, count in (("realtalk", datasets.realtalk, 120), ("beam", datasets.beam, 24)):
        for chat in read(data):
            scope = with_sessions(client, chat.name, chat.sessions)
            yield from (Turn(source, scope, q.text, q.evidence) for q in chat.questions)
            yield from unrelated(source, scope, count)
            yield from _look_ups(chat, scope, chance)
            for name in _speakers(chat):  # a name alone must not be enough
                for text in chance.sample(others, 6):
                    yield Turn(source, scope, f"{name} asks: {text}")
            for name, turns in list(chat.sessions.items())[:8] if source == "realtalk" else ():
                own = {turn["metadata"]["turn"] for turn in turns}
                part = _one_session(client, chat.name, name)
                for asked in chat.questions:
                    if asked.evidence <= own:
                        yield Turn("one session", part, asked.text, asked.evidence)
                yield from unrelated("one session", part, 9)

    told = defaultdict(list)
    for line in (data / "personaext/triples.jsonl").read_bytes().splitlines():
        told[json.loads(line)["relation"]].append(json.loads(line)["text"])
    for number in range(40):
        known = chance.sample([*ASKED], (1, 2, 4, 7, 10)[number % 5])
        said = [{"content": chance.choice(told[n]), "metadata": {"turn": n}} for n in known]
        scope = holding(client, f"personas {number}", said)
        for name in known:
            yield from (Turn("persona", scope, text, {name}) for text in ASKED[name])
        for name in chance.sample([name for name in ASKED if name not in known], 3):
            yield Turn("persona", scope, chance.choice(ASKED[name]))
        yield from unrelated("persona", scope, 9)

    rest = sorted({text for name in told.keys() - ASKED.keys() for text in told[name]})
    for number in range(2):
        known = [*ASKED][number::2]
        said = [
            *((text, "") for text in chance.sample(rest, 600)),
            *((text, name) for name in known for text in chance.sample(told[name], 2)),
            *((fact, fact) for fact in dict.fromkeys(fact for fact, _, _ in facts.UNCHANGED)),
        ]
        memories = [{"content": text, "metadata": {"turn": label}} for text, label in said]
        scope = holding(client, f"many facts {number}", memories)
        yield from (Turn("many facts", scope, text, {n}) for n in known for text in ASKED[n])
        yield from (Turn("many facts", scope, ask, {fact}) for fact, _, ask in facts.UNCHANGED)
        yield from unrelated("many facts", scope, 90)

    for case in islice(realmem(client, data), 0, None, 2):
        scope = client.scope(f"{case.chat} replayed", "bench")
        yield Turn("realmem", scope, case.text, case.evidence)
        yield from unrelated("realmem", scope, 1)

    for size in (1, 4, 24):
        for start in range(0, len(facts.UNCHANGED), size):
            cases = facts.UNCHANGED[start : start + size]
            said = [{"content": fact, "metadata": {"turn": fact}} for fact, _, _ in cases]
            scope = holding(client, f"facts {size} {start}", said)
            yield from (Turn("facts", scope, asked, {fact}) for fact, _, asked in cases)
            yield from unrelated("facts", scope, 3 * size)


def _speakers(chat: datasets.Chat) -> list[str]:
    turns = (turn for turns in chat.sessions.values() for turn in turns)
    return sorted({turn["speaker"] for turn in turns if "speaker" in turn})


def _look_ups(chat: datasets.Chat, scope: memgrpc.Scope, chance: random.Random) -> Iterator[Turn]:
    """A name that the chat uses once, as the whole query."""
    turns = [turn for turns in chat.sessions.values() for turn in turns]
    uses = Counter(word for turn in turns for word in re.findall(r"\w+", turn["content"].lower()))
    names = [
        (name, turn["metadata"]["turn"])
        for turn in turns
        for name in re.findall(r"(?<=[a-z] )[A-Z][a-z]{3,}\b", turn["content"])
        if uses[name.lower()] == 1
    ]
    for name, turn in chance.sample(names, min(len(names), 8)):
        yield Turn("look-ups", scope, name, {turn})


def _one_session(client: memgrpc.Client, user: str, session: str) -> memgrpc.Scope:
    """It is copied with its vectors, so that nothing is embedded twice."""
    scope = client.scope(f"{user} {session}", "bench")
    if not list(scope.conversations()):
        for page in client.export_records(user_id=user):
            records = [one for one in page.records if one.message.conversation_id == session]
            for record in records:
                record.scope.CopyFrom(scope.ids)
            if records:
                client.import_records(records, embedder=page.embedder)
    return scope
