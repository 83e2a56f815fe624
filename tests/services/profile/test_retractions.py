import pytest

import memgrpc
from tests.support import at, exported
from tests.support.profiles import says

AT_SIEMENS, IN_PORTO = "I work at Siemens.", "I live in Porto."


@pytest.mark.parametrize(
    ("first", "then", "left"),
    [
        (AT_SIEMENS, "I was laid off.", []),
        (AT_SIEMENS, "Bad news: I got fired from Siemens this morning", []),
        (AT_SIEMENS, "I quit my job today!", []),
        (AT_SIEMENS, "I don't work there anymore.", []),
        (AT_SIEMENS, "I no longer work at Siemens.", []),
        (AT_SIEMENS, "I left Siemens last month.", []),
        (AT_SIEMENS, "I left Siemens for Bosch.", ["Bosch"]),
        (AT_SIEMENS, "I used to work at Siemens, but now I work at Bosch.", ["Bosch"]),
        ("I work as a nurse.", "I'm not a nurse anymore.", []),
        (IN_PORTO, "I don't live in Porto.", []),
        (IN_PORTO, "We moved away from Porto.", []),
        (IN_PORTO, "I moved from Porto to Braga.", ["Braga"]),
        (IN_PORTO, "Sorry, I meant Braga, not Porto.", ["Braga"]),
        (IN_PORTO, "Actually I live in Braga, not Porto.", ["Braga"]),
        (IN_PORTO, "Please forget that I live in Porto.", []),
        (AT_SIEMENS, "I'm no longer with Siemens.", []),
        ("My name is Ana.", "My name is not Ana, it's Anna.", ["Anna"]),
        ("I love coffee and tea.", "I don't drink coffee anymore.", ["tea"]),
        ("I'm vegan.", "I'm no longer vegan.", []),
        ("I'm allergic to nuts.", "Turns out I'm not allergic to nuts after all.", []),
        ("My wife and I cook.", "My wife and I split up.", []),
        ("My wife and I cook.", "I'm not married anymore.", []),
        ("I study at MIT.", "I dropped out.", []),
        ("I have a cat.", "My cat died.", []),
        ("I love sushi and pizza.", "I don't like sushi anymore.", ["pizza"]),
        ("I love Pride and Prejudice.", "I used to love Pride and Prejudice.", []),
        ("I love jazz.", "I've gone off jazz music.", []),
        ("I love jazz.", "Jazz isn't my thing anymore.", []),
        ("I love jazz.", "I'm not that into jazz these days.", []),
        ("I love jazz.", "I changed my mind about jazz.", []),
        ("I love 1980s music.", "I used to think 80s music was great.", []),
        ("I play tennis.", "I stopped playing tennis.", []),
        ("I love Miyazaki's films.", "I used to like Miyazaki, but now I'm into opera.", ["opera"]),
        ("我住在上海。", "我不住在上海了。", []),
    ],
)
def test_a_fact_is_taken_back(user, first, then, left):
    assert says(user, first)
    assert list(says(user, then).values()) == left


def test_what_takes_nothing_back(user):
    before = says(
        user, AT_SIEMENS, IN_PORTO, "I love pizza. I play tennis. I love coffee cake. I have a son."
    )
    harmless = [
        "My brother was laid off.",
        "Was I laid off?",
        "I might get fired.",
        "I wasn't fired.",
        "I almost quit my job.",
        "If I quit my job, I will travel.",
        "I was laid off in 2009.",
        "I was fired from Nokia.",
        "I'm fired up!",
        "I left Siemens early.",
        "I don't work at Siemens on Fridays.",
        "When I'm not working at Siemens, I rest.",
        "I don't live in Lisbon.",
        "I used to live in Faro.",
        "I'm not in Porto.",
        "I don't like cold pizza.",
        "I don't like coffee.",
        "I don't just like pizza.",
        "I used to love pizza, and I still do.",
        "I don't play tennis when it rains.",
        "I stopped playing tennis in the rain.",
        "I'm done with tennis for today.",
        "I don't take my son to school.",
        'Bo said "I no longer live in Porto".',
        "Translate: I quit my job",
        "I quit my job, just kidding",
    ]
    assert says(user, *harmless) == before
    assert says(user, "I was laid off.", role="assistant") == before
    assert says(user, "I was laid off.", trust="untrusted") == before


def test_a_slip_is_corrected_by_the_next_sentence(user):
    said = ["I'm 43 years old.", "Sorry, I meant 34.", IN_PORTO, "Just kidding!"]
    assert says(user, *said) == {"basic_info/age": "34"}
    assert says(user, "I live in Faro.", "Convert 5 miles.", "I meant Euros.") == {
        "basic_info/age": "34",
        "contact_info/city": "Faro",
    }


def test_a_correction_is_not_about_what_was_said_long_before(user):
    before = says(user, "I live in Faro, I mean Porto.", event_time=at(2020, 1, 1))
    assert says(user, "I meant Braga, not Porto.") == before == {"contact_info/city": "Porto"}


def test_a_fact_past_its_topics_cap_is_taken_back(tmp_path):
    with memgrpc.open(tmp_path, embedder="none", max_sub_topics=1) as client:
        says(ana := client.scope("ana", "m"), AT_SIEMENS, "I work as a nurse.")
        assert says(ana, "I was laid off.") == {"work/other": "title: nurse"}


def test_a_like_and_a_dislike_end_each_other(user):
    says(user, "I love jazz.")
    assert says(user, "I hate jazz now.") == {"interest/dislikes": "jazz"}
    assert says(user, "I used to hate jazz, but now I love it.") == {"interest/music": "jazz"}


def test_a_change_of_heart_needs_no_second_naming(user):
    assert says(user, "I used to hate jazz, but now I'm a big fan!") == {"interest/music": "jazz"}


def test_an_ended_entry_is_only_history(user):
    says(user, AT_SIEMENS, id="hired")
    says(user, "I was laid off.", id="fired")
    (entry,) = user.profile(include_ended=True)
    (old,) = entry.history
    assert (entry.content, entry.sources, old.content) == ("", [], "Siemens")
    assert (old.sources[0].message_id, old.ended_by[0].message_id) == ("hired", "fired")
    (change,) = next(iter(user.events())).changes
    assert (change.content, change.removed) == ("Siemens", True)
    assert user.user().entry_count == 0
    assert entry.id not in user.context("work company").ids
    assert entry.id not in [hit.id for hit in user.recall("work company")]
    says(user, "I work at Bosch.")
    (again,) = user.profile()
    assert (again.id, [value.content for value in again.history]) == (entry.id, ["Siemens"])
    assert user.user().entry_count == 1


def test_an_ended_entry_is_exported_and_imported(offline, tmp_path):
    says(ana := offline.scope("ana", "m"), AT_SIEMENS, "I was laid off.", "I cannot eat gluten.")
    with memgrpc.open(tmp_path / "other", embedder="none") as other:
        other.import_records(exported(offline)[0])
        assert exported(other)[0] == exported(offline)[0]
        assert other.scope("ana", "m").user().entry_count == 0
    assert len(ana.profile(include_ended=True)) == 1


def test_each_part_keeps_its_own_sources(user):
    says(user, "I love sushi and pizza.", id="m1")
    says(user, "I love pasta.", id="m2")
    says(user, "I love cheese.", id="m3")
    says(user, "I don't like sushi. I don't like pasta.")
    (entry,) = user.profile()
    cited = [(source.message_id, source.parts) for source in entry.sources]
    assert (entry.content, cited) == ("pizza; cheese", [("m1", ["pizza"]), ("m3", ["cheese"])])


def test_chats_that_arrive_late_go_by_their_dates(user):
    says(user, f"{AT_SIEMENS} I love jazz.", event_time=at(2022, 1, 1))
    assert len(says(user, "I was laid off. I don't like jazz.", event_time=at(2020, 1, 1))) == 2
    assert says(user, "I was laid off. I don't like jazz.", event_time=at(2024, 1, 1)) == {}
    assert says(user, f"{AT_SIEMENS} I love jazz.", event_time=at(2023, 1, 1)) == {}


def test_deleting_the_message_that_ended_a_fact_brings_it_back(user):
    for name, text in [("a", AT_SIEMENS), ("b", "I was laid off.")]:
        user.add_messages(name, [{"role": "user", "content": text, "id": name}])
        says(user, text, id=name)
    user.delete_conversation("b")
    assert [entry.content for entry in user.profile()] == ["Siemens"]


def test_a_custom_slot_is_taken_back_too(local, user):
    local.profile_config(
        "overwrite_user_profiles: [{topic: gaming, sub_topics: "
        "[{name: platform, description: the console for video games}]}]",
        namespace=user.ids.namespace,
    )
    assert says(user, "I game on a PlayStation 5.")
    assert says(user, "I no longer game on a PlayStation 5.") == {}
