"""What a turn gives for the next prompt."""

import asyncio

import memgrpc
from tests.support import app_of
from tests.support.providers import ANTHROPIC, assistant, calling, result, user

FERRY = "The ferry to Hydra leaves at 09:40 from gate E8."


def test_a_turn_recalls_what_is_outside_its_window_and_puts_it_last(ana):
    pinned = ana.remember("Answer in British English", pinned=True)
    (told,) = ana.turn("monday", [user(FERRY)]).stored_ids
    before, asked = [user("Good morning"), assistant("Morning!")], user("When is the Hydra ferry?")
    turn = ana.turn("friday", [*before, asked])
    assert "British English" in turn.standing and "09:40" in turn.recalled
    assert turn.ids == [pinned.id, told]
    system = {"role": "system", "content": f"Be brief.\n\n{turn.standing}"}
    assert turn.messages(system="Be brief.") == [system, *before, user(turn.recalled), asked]
    running = ana.turn("friday", [calling("a"), result("a")])
    assert running.messages("Be brief.") == [*turn.messages("Be brief."), calling("a"), result("a")]
    assert told not in ana.turn("monday", [asked]).ids


def test_small_talk_recalls_nothing_unless_asked_to(ana):
    ana.remember(FERRY)
    assert ana.turn("a", [user("thanks!")]).messages() == [user("thanks!")]
    assert "Hydra" in ana.turn("a", only_relevant=False).recalled


def test_standing_is_the_same_bytes_until_it_changes(bo):
    bo.turn("a", [user("I live in Porto. My name is Bo.")])
    bo.turn("a", [user("I work at Acme.")], profile=False)
    bo.flush()
    texts = {bo.turn("b", [user(text)]).standing for text in ("Porto?", "My name?", "Hello")}
    (standing,) = texts
    assert "Porto" in standing and "Acme" not in standing
    pinned = bo.remember("Answer in Welsh", pinned=True)
    assert "Welsh" in bo.turn("b").standing
    bo.forget(pinned.id)
    assert bo.turn("b").standing == standing


def test_the_budget_holds_and_pinned_memories_come_first(bo):
    rules = [bo.remember(f"Rule {n}: the ferry waits for nobody", pinned=True) for n in range(6)]
    bo.remember_many({"content": f"Ferry {n} goes to Hydra"} for n in range(30))
    for budget in (1, 40, 120, 200, 400):
        turn = bo.turn("a", [user("ferry Hydra")], max_tokens=budget, only_relevant=False)
        assert turn.token_count <= budget
        assert {rule.id for rule in rules} <= {*turn.ids, *turn.omitted_pinned_ids}
        assert bool(turn.omitted_pinned_ids) == (budget < 200)
    assert "Hydra" in turn.recalled


def test_a_follow_up_finds_its_subject_in_the_conversation(ana):
    wanted = ana.remember("The Hydra ferry costs 38 euros")
    ana.remember("The opera costs 90 euros")
    ana.turn("a", [user("I am taking the ferry to Hydra"), assistant("Enjoy the ferry!")])
    assert ana.turn("a", [user("and how much does it cost?")]).ids[0] == wanted.id


def test_anthropic_gets_its_system_apart_and_results_straight_after_calls(bo):
    bo.remember("Answer in Welsh", pinned=True)
    bo.remember("Try again with the other card")
    turn = bo.turn("a", ANTHROPIC[:5], only_relevant=False)
    assert "other card" in turn.recalled
    assert turn.for_anthropic("Be brief.") == {
        "system": [{"type": "text", "text": f"Be brief.\n\n{turn.standing}"}],
        "messages": [user(turn.recalled), *ANTHROPIC[:5]],
    }


def test_messages_with_no_text_are_never_recalled(ana):
    ana.add_messages("a", [user(FERRY), calling("a"), result("a", ""), assistant("")])
    assert len(ana.turn("b", [user("Which ferry?")], only_relevant=False).ids) == 1


def test_one_run_of_the_model_serves_the_write_and_the_search(local, monkeypatch):
    ana = local.scope("one run", "assistant")
    ana.turn("a", [user(FERRY), assistant("Noted.")])
    embedder, texts = app_of(local).embedding.embedder, []
    ask = embedder._ask
    monkeypatch.setattr(embedder, "_ask", lambda *a, **k: texts.extend(a[1]) or ask(*a, **k))
    ana.turn("a", [user("Which gate was that?")])
    assert texts == ["Which gate was that?"]


def test_the_async_client_takes_turns(server):
    async def chat():
        async with memgrpc.connect_async(server.address) as client:
            return await client.scope("async turn", "assistant").turn("a", [user("Hello")])

    assert asyncio.run(chat()).window == [user("Hello")]
