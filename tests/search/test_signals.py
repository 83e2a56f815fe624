from datetime import timedelta, timezone

import pytest

import memgrpc
from memgrpc.errors import InvalidArgument
from tests.support import at, contents

FILLER = [
    "The printer on the second floor keeps jamming",
    "I have been reading a lot of science fiction",
    "Our team shipped the release on time",
    "The garden needs more compost this spring",
    "My favourite pets are those in films",
]


def chat(scope, name, *turns, **fields):
    pairs = [turn.split(": ", 1) for turn in turns]
    scope.add_messages(
        name, [{"role": "user", "speaker": s, "content": c, **fields} for s, c in pairs]
    )


def place(hits, text):
    return contents(hits).index(text)


def test_an_answer_rises_with_the_question_that_matches(ana):
    for number, text in enumerate(FILLER):
        chat(ana, f"other {number}", f"Bo: {text}")
    answer = "Biscuit, after what he stole on the very first day that he was with us"
    chat(
        ana, "pets", "Bo: What did you name your new puppy?", "Al: Ha", "Al: Well", f"Al: {answer}"
    )
    query = "name of the puppy"
    hits = ana.search_messages(query)
    assert hits[0].content.startswith("What did") and place(hits, answer) == 1
    assert hits[1].keyword_rank is None
    without = ana.search_messages(query, disabled_signals="bursts")
    assert without[place(without, answer)].score < hits[1].score


@pytest.mark.parametrize("signal", ["neighbours", "conversation"])
def test_a_turn_beats_its_twin_that_is_far_from_any_match(ana, signal):
    chat(ana, "near", "Bo: The kiln cracked", "Al: That cost me a fortune")
    chat(ana, "far", "Bo: The bus came", "Al: That cost me a fortune")  # newer, so it wins ties
    others = {"neighbours", "conversation", "recency"} - {signal}

    def first_twin(disabled):
        hits = ana.search_messages("kiln", disabled_signals=disabled)
        return next(hit.conversation_id for hit in hits if hit.speaker == "Al")

    assert (first_twin(others), first_twin({*others, signal})) == ("near", "far")


def test_the_best_match_is_not_passed_by_long_neighbours(ana):
    long = "Certainly, here is a thorough overview of the steps for resetting the router. " * 4
    chat(ana, "c", "Al: We fly to Rome", f"Bot: {long}", "Al: Thanks", f"Bot: {long}!")
    assert ana.search_messages("the trip to Italy")[0].content == "We fly to Rome"


def test_the_speaker_that_is_named_comes_first(ana):
    chat(ana, "c", "Maria Lopez: I took up pottery", "John: Maria, pottery is what I took up too")
    assert ana.search_messages("What hobby did Maria take up?")[0].speaker == "Maria Lopez"
    assert ana.search_messages("What is John's hobby?")[0].speaker == "John"


def test_a_hit_brings_its_turns_from_its_own_conversation(ana):
    chat(ana, "c", "A: one", "B: two", event_time=at(2020, 1, 1))
    chat(ana, "other", "A: elsewhere", event_time=at(2020, 1, 2))
    chat(ana, "c", "A: late", event_time=at(2020, 1, 5))
    chat(ana, "c", "B: doubtful", event_time=at(2020, 1, 4), trust="untrusted")
    chat(ana, "c", "A: kiln", event_time=at(2020, 1, 3))
    (hit,) = ana.search_messages("kiln", 1, around=3, speaker="A")
    assert (contents(hit.before), contents(hit.after)) == (["one", "two"], ["doubtful", "late"])
    assert contents(ana.search_messages("kiln", 1, around=2, min_trust="user")[0].after) == ["late"]
    assert "doubtful" not in contents(ana.search_messages("kiln", min_trust="user"))


def test_records_from_the_time_asked_about_come_first(ana):
    days = {"sushi": at(2023, 5, 9), "pasta": at(2023, 8, 8), "curry": at(2023, 8, 15, 23, 30)}
    ana.remember_many(
        {"content": f"Dinner was {food}", "event_time": t} for food, t in days.items()
    )

    def first(query, **options):
        return ana.search(query, **{"reference_time": at(2023, 8, 16, 12)} | options)[0].content[
            11:
        ]

    assert [first(f"dinner {when}") for when in ("in May 2023", "last week", "yesterday")] == [
        *days
    ]
    assert first("dinner in May", reference_time=None) == "sushi"
    ana.remember("Dinner was stew", event_time=at(2023, 8, 14, 20))
    assert (
        first("dinner yesterday", time_zone="Pacific/Auckland", reference_time=at(2023, 8, 16))
        == "stew"
    )
    tokyo = at(2023, 8, 16).astimezone(timezone(timedelta(hours=9)))
    assert first("dinner yesterday", reference_time=tokyo) == "stew"
    with pytest.raises(InvalidArgument, match="time_zone"):
        first("dinner", time_zone="../Mars")


def test_a_query_that_is_only_a_date_finds_what_no_ranker_would(offline):
    ana = offline.scope("ana", "m")
    ana.remember_many([{"content": "Kiln", "event_time": at(2023, 8, 15)}, {"content": "Other"}])
    assert contents(ana.search("what happened yesterday", reference_time="2023-08-16")) == ["Kiln"]


def test_a_relative_date_counts_from_its_own_message(ana):
    chat(ana, "a", "Al: I adopted a ferret last month", event_time=at(2021, 8, 20))
    chat(ana, "b", "Al: I adopted a parrot last month", event_time=at(2021, 5, 20))
    chat(ana, "c", "Al: I adopted a pet", event_time=at(2021, 10, 1))
    for month, pet in (("July", "ferret"), ("April", "parrot")):
        assert pet in ana.search_messages(f"Which pet was adopted in {month} 2021?")[0].content


def test_the_newer_of_two_facts_is_first_unless_the_past_is_asked_about(ana):
    lisbon = ana.remember("I live in Lisbon")
    ana.remember_many({"content": text} for text in FILLER)
    ana.remember("I moved to Porto")

    def first(query, **options):
        return ana.search(query, 1, **options)[0].content.split()[-1]

    assert first("Where do I live now?") == first("where do I live") == "Porto"
    assert first("Where did I live before?") == first("Lisbon") == first(lisbon.content) == "Lisbon"
    assert first("Where do I live now?", as_of=lisbon.event_time) == "Lisbon"
    assert first("Where do I live now?", disabled_signals="recency") == "Lisbon"


@pytest.mark.parametrize(
    ("query", "older", "newer"),
    [
        ("48206", "The roof repair cost 48,206 kronor", "The roof repair cost 73,950 kronor"),
        ("Ruby 3.1", "The shop runs on Ruby 3.1.4", "The shop runs on Ruby 3.2.1"),
        ("failed", "deploy \x1b[31mfailed\x1b[0m again", "deploy passed again"),
    ],
)
def test_a_newer_look_alike_does_not_pass_the_one_that_the_query_names(ana, query, older, newer):
    ana.remember_many({"content": text} for text in [older, newer, *FILLER])
    assert ana.search(query)[0].content == older


def test_the_newer_number_is_first_if_the_query_names_neither(ana):
    facts = [f"Flat 12 costs {rent} euros a month" for rent in (900, 950)]
    ana.remember_many({"content": text} for text in [*facts, *FILLER])
    assert contents(ana.search("What does flat 12 cost?", 2)) == facts[::-1]


def test_an_untrusted_claim_does_not_pass_a_fact_by_being_newer(ana):
    ana.remember("I live in Lisbon")
    ana.remember("I moved to Porto", trust="untrusted")
    assert ana.search("where do I live")[0].content == "I live in Lisbon"


def test_text_that_the_embedder_cannot_read_is_searched_by_keyword(ana):
    ana.remember_many([{"content": "วันเสาร์ไปห้องสมุด"}, {"content": "แมว"}])
    hits = ana.search("ห้องสมุด")
    assert contents(hits) == ["วันเสาร์ไปห้องสมุด"] and hits.keyword_only


def test_the_server_can_switch_signals_off(tmp_path):
    with pytest.raises(InvalidArgument, match="choose from"):
        memgrpc.open(tmp_path, disabled_signals="time, tiem")
    with memgrpc.open(tmp_path, embedder="none", disabled_signals="all") as client:
        chat(client.scope("ana", "m"), "c", "A: kiln", "B: reply")
        (hit,) = client.scope("ana", "m").search_messages("kiln")
        assert hit.score == pytest.approx(1.5 / 11)


def test_rerank_puts_the_answer_before_the_look_alike(ana):
    answer = "About 3.7 million people live in the German capital, Berlin."
    ana.remember_many({"content": t} for t in [answer, "How many people? Berlin, Berlin!", *FILLER])
    hits = ana.search("How many people are there in Berlin?", 3, rerank=True)
    assert len(hits) == 3 and hits[0].content == answer
    assert hits[0].rerank_score > hits[1].rerank_score > hits[2].rerank_score
    assert ana.search("Berlin")[0].rerank_score is None


def test_an_identifier_finds_its_exact_self_first(ana):
    ana.remember_many({"content": text} for text in ("pod api-gateway", "the gateway api"))
    assert ana.search("api-gateway")[0].content == "pod api-gateway"


def test_before_something_else_is_not_a_question_about_the_past(ana):
    ana.remember_many({"content": f"Drinks {d} in the morning"} for d in ("coffee", "tea"))
    assert "tea" in ana.search("what does she drink before work")[0].content
