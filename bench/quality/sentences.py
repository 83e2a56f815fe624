"""Whether one personal fact, planted in a long text on another subject, is found by meaning.

The texts are embedded by passage alone, as early releases did, and searched. Then the store is
brought up to date in the background, and searched again. The facts and their questions are
model-labelled, and the thresholds were not chosen on them.
"""

import random
import re
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality import datasets
from memgrpc.maintenance.sentences import mark_sentences_due
from memgrpc.models import embedder
from memgrpc.models.onnx_encoder import OnnxEncoder
from tests.support import app_of, eventually

FACTS = {
    "My daughter is allergic to peanuts.": "Which food is dangerous for my child?",
    "I have played the cello since I was nine.": "What musical instrument do I know?",
    "Our beagle had surgery on his hip last week.": "How is my dog's health?",
    "I gave up eating meat three years ago.": "Am I a vegetarian?",
    "My brother works as a firefighter in Leeds.": "What is my sibling's job?",
    "I drive an old green Volvo estate.": "What car do I own?",
    "We got married on a beach in Crete.": "Where was our wedding?",
    "I am terrified of spiders and always have been.": "Do I have a phobia?",
    "I take insulin before every meal.": "Am I diabetic?",
    "My landlord is raising the rent in March.": "Will my flat cost more?",
    "I ran the Berlin marathon in four hours.": "Have I done any long races?",
    "My grandmother taught me to knit scarves.": "Which handicraft did I learn?",
    "I cannot sleep without earplugs at night.": "Does noise bother me in bed?",
    "We keep six hens behind the garage.": "Do we have chickens?",
    "I speak fluent Portuguese with my in-laws.": "Which foreign languages do I know?",
    "My wife is expecting twins in the autumn.": "Is a baby on the way?",
    "I quit smoking on my fortieth birthday.": "Do I still use cigarettes?",
    "I have supported Arsenal all my life.": "Which football club is my favourite?",
    "My passport expires at the end of June.": "When must I renew my travel documents?",
    "I broke my wrist skiing in Austria.": "What winter sports injury did I have?",
    "I drink two espressos before breakfast.": "How much coffee do I have?",
    "My father served in the navy for twenty years.": "Was my dad in the military?",
    "I sing tenor in the church choir.": "Am I in a vocal group?",
    "Someone stole my bicycle outside the station.": "Have I been a victim of theft?",
    "I grow tomatoes and basil on the balcony.": "What is in my garden?",
    "I am still paying off my student loan.": "Do I have any debts?",
    "My cat sleeps on top of the fridge.": "Where does my pet like to nap?",
    "I wear contact lenses because I am short-sighted.": "How is my vision?",
    "We are flying to Tokyo for Christmas.": "When is our trip to Japan?",
    "I collect stamps from former colonies.": "What is my hobby with postage?",
    "My dentist says that I need a root canal.": "What is wrong with my teeth?",
    "I fast every day during Ramadan.": "Am I a Muslim?",
    "Our boiler broke down again on Sunday.": "Is the heating at home working?",
    "I volunteer at a homeless shelter on Fridays.": "What charity work do I do?",
    "My son just started at kindergarten.": "Does my boy go to school yet?",
    "I never touch wine or beer.": "Do I drink alcohol?",
    "I play chess online most evenings.": "Which board game do I like?",
    "My parents divorced when I was twelve.": "Are my mum and dad still together?",
    "I get seasick even on short ferry rides.": "Do boats make me ill?",
    "I have a tattoo of a swallow on my shoulder.": "Do I have any body art?",
}


def long_texts(data: Path, count: int) -> list[str]:
    """Users' turns, assistants' turns, abstracts and reference passages, in equal shares."""
    turns = [m for chat in datasets.beam(data) for turns in chat.sessions.values() for m in turns]
    sources = [
        *([m["content"] for m in turns if m["role"] == role] for role in ("user", "assistant")),
        list(datasets.scifact_corpus(data).values()),
        [context["text"] for task in datasets.mtrag(data) for context in task["contexts"]],
    ]
    chance = random.Random(1)
    fitting = [sorted({text for text in own if 500 < len(text) < 2500}) for own in sources]
    texts = [text for own in fitting for text in chance.sample(own, count // len(sources))]
    chance.shuffle(texts)
    return texts


def planted(text: str, fact: str, chance: random.Random) -> str:
    at = chance.choice([0, *(end.end() for end in re.finditer(r"[.!?]\s+", text))])
    return f"{text[:at]}{fact} {text[at:]}"


def recall(scope: Any) -> dict[str, float]:
    figures = dict.fromkeys(["recall@1", "recall@5", "first, with the fact in its snippet"], 0.0)
    for number, (fact, question) in enumerate(FACTS.items()):
        hits = scope.search(question, 5, mode="semantic")
        ids = [int(hit.id) for hit in hits]
        results = ids[0] == number, number in ids, fact in hits[0].snippet.replace("**", "")
        for name, result in zip(figures, results, strict=True):
            figures[name] += result / len(FACTS)
    return figures


def measure(folder: Path, texts: list[str]) -> dict[str, Any]:
    encoded: list[str] = []
    encode = OnnxEncoder._encode

    def noting(encoder: OnnxEncoder, text: str, *rest: Any) -> Any:
        encoded.append(text)
        return encode(encoder, text, *rest)

    with memgrpc.open(folder) as client, patch.object(OnnxEncoder, "_encode", noting):
        app, scope = app_of(client), client.scope("sentences", "bench")
        encoder = app.embedding.encoder(app.tasks.call)

        def cost(work: Any) -> dict[str, float]:
            encoded.clear()
            began, cpu = time.perf_counter(), time.process_time()
            work()
            return {
                "seconds": time.perf_counter() - began,
                "cpu seconds": time.process_time() - cpu,
                "texts embedded": len(encoded),
                "tokens": sum(map(encoder.count_tokens, encoded)),
            }

        def update() -> None:
            (entry,) = app.catalogue.entries()
            app.backfill._writer.apply(entry.partition, "bench", mark_sentences_due)
            eventually(app.backfill.is_up_to_date, 3600)

        records = [{"id": str(number), "content": text} for number, text in enumerate(texts)]
        with patch.object(embedder, "stray_sentences", lambda *_: []):
            passages = cost(lambda: scope.remember_many(records))
            eventually(app.backfill.is_up_to_date)
        before = recall(scope)
        added = cost(update)
        return {"passages": passages, "sentences": added, "before": before, "after": recall(scope)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--texts", type=int, default=1000)
    parser.add_argument("--no-table", action="store_true", help="as with a remote embedder")
    options = parser.parse_args()
    texts, chance = long_texts(options.data, max(options.texts, len(FACTS))), random.Random(2)
    for number, fact in enumerate(FACTS):
        texts[number] = planted(texts[number], fact, chance)
    topics = (lambda *_: None) if options.no_table else OnnxEncoder.topics
    with workplace(None) as folder, patch.object(OnnxEncoder, "topics", topics):
        report("sentences", {"texts": len(texts)} | measure(folder, texts))


if __name__ == "__main__":
    main()
