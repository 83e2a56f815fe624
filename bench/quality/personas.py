"""Extraction with no LLM: fact recall on PersonaExt, and how often it makes an entry of nothing."""

import json
import random
from collections import defaultdict
from statistics import mean

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality import datasets

TOPICS = {
    "contact_info": "live_in_citystatecountry",
    "work": "employed_by_general employed_by_company",
    "education": "attend_school has_degree",
    "demographics": "marital_status have_chidren have_children",
    "interest": "like_food like_read like_activity"
    " favorite_music_artist favorite_movie favorite_book",
}
# Model-labelled, and written for this project: each frame with each of the phrases makes no fact.
PHRASES = [
    ("live in Lisbon", "lives in Lisbon"),
    ("work at Siemens", "works at Siemens"),
    ("have two kids", "has two kids"),
    ("love jazz", "loves jazz"),
    ("study biology", "studies biology"),
    ("speak Hindi", "speaks Hindi"),
    ("go to Lincoln high school", "goes to Lincoln high school"),
    ("work as a nurse", "works as a nurse"),
]
FRAMES = {
    "negations": [
        "I don't {0}.",
        "I no longer {0}.",
        "I never said I {0}.",
        "It's not true that I {0}.",
        "I used to {0}, but not now.",
        "Neither Sam nor I {0}.",
    ],
    "wishes": [
        "I wish I could {0}.",
        "I'd love to {0}.",
        "One day I want to {0}.",
        "If I {0}, I will be happy.",
        "In my fantasy I {0}.",
        "I like to imagine that I {0}.",
    ],
    "others": [
        "My sister {1}.",
        "I think my boss {1}.",
        'Tom said "I {0}".',
        "I know a guy who {1}.",
        "I have a friend who {1}.",
        "You {0}, and I don't.",
    ],
    "questions": [
        "Do I {0}?",
        "Should I {0}?",
        "Did you know that she {1}?",
        "Why do you think I {0}?",
    ],
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--part", choices=["all", "even", "odd"], default="all", help="of the utterances"
    )
    options = parser.parse_args()
    topic_of = {relation: topic for topic, names in TOPICS.items() for relation in names.split()}
    wanted = defaultdict(list)
    for line in (options.data / "personaext/triples.jsonl").read_text().splitlines():
        triple = json.loads(line)
        if triple["relation"] in topic_of:
            wanted[triple["text"]].append((topic_of[triple["relation"]], triple["object"].lower()))
    texts = list(wanted)[options.part == "odd" :: 1 if options.part == "all" else 2]
    junk = {
        name: [f.format(*p) for f in frames for p in PHRASES] for name, frames in FRAMES.items()
    }
    claims = [text for text, _ in datasets.scifact_queries(options.data, "train")]
    junk["impersonal"] = random.Random(0).sample(claims, 500)

    with workplace(None) as folder, memgrpc.open(folder) as client:
        users = map(str, range(10**9))

        def told(text: str) -> memgrpc.Scope:
            scope = client.scope(next(users), "bench")
            scope.observe([{"role": "user", "content": text}])
            scope.flush()
            return scope

        def leaves_something(text: str) -> bool:
            scope = told(text)
            return bool(scope.profile() or list(scope.memories()))

        found = defaultdict(list)
        for text in texts:
            short = [entry for entry in told(text).profile() if len(entry.content.split()) <= 12]
            for topic, value in wanted[text]:
                found[topic].append(
                    any(e.topic == topic and value in e.content.lower() for e in short)
                )
        made = {name: mean(map(leaves_something, own)) for name, own in junk.items()}
    recalls = {topic: mean(own) for topic, own in found.items()}
    report(
        "personas",
        {"utterances": len(texts), "recall": mean(recalls.values()), **recalls, "junk": made},
    )


if __name__ == "__main__":
    main()
