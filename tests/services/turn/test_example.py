from examples.chat.several_days import DAYS, chat


def test_the_chat_of_several_days_carries_over_what_matters(local):
    ana, prompts = local.scope("several days", "travel"), []
    turns = {text: turn for _, text, turn in chat(ana, lambda m: prompts.append(m) or "Noted.")}
    gate, suitcase = (turns[text] for text in DAYS["thursday"])
    assert "E8" in gate.recalled and "Rita" not in gate.recalled
    assert "Rita" in suitcase.recalled and len(suitcase.window) == 3
    assert turns["Thanks!"].recalled == ""
    assert all(fact in gate.standing for fact in ("British English", "Porto", "walnuts"))
    assert prompts[-1][0] == prompts[-2][0]
    assert [c.message_count for c in ana.conversations()] == [4, 4, 6]
