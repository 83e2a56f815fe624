import random

from tests.support import app_of


def test_messages_linked_as_they_come_rank_as_if_linked_together(offline):
    chance, ana, indexes = random.Random(2), offline.scope("ana", "m"), app_of(offline).indexes

    def found():
        hits = ana.search_messages("ferry gate", 100, around=2, reference_time="2999-01-01")
        return [(h.id, round(h.score, 4), h.before, h.after) for h in hits]

    for step in range(120):
        text = f"{chance.choice(['ferry', 'gate', 'tea'])} {step}{chance.choice('.?')}"
        early = {"event_time": "2020-01-01"} if chance.random() < 0.05 else {}
        ana.add_message(chance.choice("ab"), chance.choice(["user", "assistant"]), text, **early)
        caught_up = found() if step % 3 else None
        if step % 20 == 19 and caught_up:
            for partition in indexes.partitions():
                indexes.forget(partition)
            assert found() == caught_up
