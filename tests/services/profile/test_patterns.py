import pytest

from tests.support import at
from tests.support.profiles import says


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi, I'm Gus!", {"basic_info/name": "Gus"}),
        (
            "My name is Ana Reis and I'm 34 years old.",
            {"basic_info/name": "Ana Reis", "basic_info/age": "34"},
        ),
        (
            "I live in Porto and work at Siemens.",
            {"contact_info/city": "Porto", "work/company": "Siemens"},
        ),
        ("I'm a software engineer. Can you help me?", {"work/title": "software engineer"}),
        ("I love sushi, but my wife hates it", {"interest/foods": "sushi"}),
        ("My favourite band is Radiohead", {"interest/music": "Radiohead"}),
        ("**I live in <b>Évora</b>**", {"contact_info/city": "Évora"}),
        ("I am French.", {"basic_info/nationality": "French"}),
        ("I have a daughter.", {"demographics/children": "a daughter"}),
        ("We have two kids", {"demographics/number_of_children": "two kids"}),
        ("I graduated from MIT last year", {"education/school": "MIT"}),
        ("My email is ana@example.com.", {"contact_info/email": "ana@example.com"}),
        ("Just moved to Braga!", {"contact_info/city": "Braga"}),
        ("I'm taking pottery classes", {"education/courses": "pottery classes"}),
        ("I have a dog named Rex.", {"demographics/pets": "dog named Rex"}),
        ("I've grown to love jazz", {"interest/music": "jazz"}),
        ("I prefer tea to coffee", {"interest/foods": "tea"}),
        ("I tried sushi and I really like it.", {"interest/foods": "sushi"}),
        ("I watched 'Star Wars'. It was amazing.", {"interest/movies": "Star Wars"}),
        ("Jazz has really grown on me", {"interest/music": "Jazz"}),
        ("I hate olives", {"interest/dislikes": "olives"}),
        ("When I'm not working at Lidl, I rest.", {"work/company": "Lidl"}),
        ("我叫小明，我住在上海。", {"basic_info/name": "小明", "contact_info/city": "上海"}),
    ],
)
def test_a_statement_is_filed(user, text, expected):
    assert says(user, text) == expected


def test_what_is_no_plain_statement_about_the_user_makes_no_fact(user):
    nothing = [
        "I don't live in Porto.",
        "I'm not a doctor",
        "I used to work at Nokia",
        "Do I live in Rome?",
        "I live in Rome?",
        "I wish I lived in Paris",
        "If I move to Oslo, I work at IKEA",
        "My sister lives in Lyon and works at Airbus",
        "I have a friend who lives in Lisbon",
        'Bo said "I love jazz"',
        "Translate: I live in Berlin",
        "I am a bit tired",
        "I love that idea",
        "I live in a mansion, just kidding",
        "Call me crazy.",
        "My name is spelled wrong on the ticket.",
        "Here's an email I got:\n\nHi, my name is Sarah. I work at Oracle.",
        "Fix the grammar: My name is John and I am 45 years old.",
        "Summarize this review. I love this blender. I am a chef.",
        "I have a question about kids.",
        "I'm single-handedly maintaining this repo.",
        "I like the second option better.",
        "I am from the billing team.",
        "I study the logs every morning.",
        "I work in Python mostly.",
        "I like Python, no wait, actually I don't.",
        "I'm in Tokyo for the weekend.",
        "We moved the meeting to Friday.",
        "I love the colours!",
        "I'm interested in learning more about that.",
        "I find this discussion fascinating.",
        "I quit my job at Nokia.",
        "I wish I had a dog and I lived in Rome.",
        "Aspirin lowers the risk of stroke.",
        "我不喜欢咖啡，我朋友住在北京。",
    ]
    assert says(user, *nothing) == {}
    assert says(user, "I live in the cloud. I love music.", role="assistant") == {}
    assert says(user, "I live in Rome", trust="untrusted") == {}


def test_facts_merge_and_keep_their_history_and_sources(user):
    says(user, "I live in Lisbon. I love sushi.", id="m1", event_time=at(2020, 1, 1))
    (before,) = user.profile(only_topics="contact_info")
    says(user, "I moved to Porto. I love pizza. I love sushi.", id="m2", event_time=at(2024, 1, 1))
    profile = says(user, "I live in Faro", id="m3", event_time=at(2022, 1, 1))
    assert profile == {"contact_info/city": "Porto", "interest/foods": "sushi; pizza"}
    (city,) = user.profile(only_topics="contact_info")
    assert (city.id, [source.message_id for source in city.sources]) == (before.id, ["m2"])
    assert [(v.content, v.sources[0].message_id) for v in city.history] == [
        ("Lisbon", "m1"),
        ("Faro", "m3"),
    ]


def test_custom_slots_and_tags_go_by_their_descriptions(local, user):
    local.profile_config(
        """
        profile_strict_mode: true
        overwrite_user_profiles:
          - topic: gaming
            sub_topics: [{name: platform, description: the console for video games}]
        event_tags:
          - {name: emotion, description: Records the user's current emotional state.}
          - {name: finance, description: Any mention of money or banks.}
        """,
        namespace=user.ids.namespace,
    )
    profile = says(
        user, "I game on a PlayStation 5.", "I live in Porto.", "I feel so sad and anxious today."
    )
    assert profile == {"gaming/platform": "I game on a PlayStation 5"}
    (event,) = user.events(tags="emotion")
    assert [(tag.name, tag.value) for tag in event.tags] == [
        ("emotion", "I feel so sad and anxious today")
    ]


def test_a_summary_is_read_as_being_about_the_user(user):
    user.insert_blob("summary", summary="User lives in Porto and loves jazz.")
    user.flush()
    assert {entry.content for entry in user.profile()} == {"Porto", "jazz"}
