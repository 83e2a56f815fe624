"""A chat of several days, in which each turn is one call to memgrpc.

    python examples/chat/several_days.py                 # prints what a model would be given
    python examples/chat/several_days.py --model NAME    # has that model reply, by OpenAI's SDK

It keeps its data in a temporary folder, and needs no server.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import memgrpc
from memgrpc.client.turn import Turn

SYSTEM = "You are a travel assistant."
DAYS = {
    "monday": [
        "Hello! My name is Ana and I live in Porto.",
        "I am allergic to walnuts.",
        "I booked the ferry to Hydra for Friday at 09:40, from gate E8.",
    ],
    "tuesday": ["My sister Rita lent me her blue suitcase.", "Thanks!"],
    "thursday": ["Which gate does the Hydra ferry leave from?", "Who lent me the suitcase?"],
}
Model = Callable[[list[Any]], Any]


def chat(ana: memgrpc.Scope, model: Model) -> Iterator[tuple[str, str, Turn]]:
    """Each day is a conversation of its own, so only memory carries anything over."""
    ana.remember("Answer in British English", pinned=True)
    today = datetime.now(UTC).replace(hour=9)
    monday = today - timedelta(days=today.weekday() + 7)
    for (day, sayings), offset in zip(DAYS.items(), (0, 1, 3), strict=True):
        for minute, text in enumerate(sayings):
            # A live chat leaves out event_time. This one is replayed from last week.
            when = {"event_time": monday + timedelta(days=offset, minutes=minute)}
            turn = ana.turn(day, [{"role": "user", "content": text, **when}])
            reply = {"role": "assistant", "content": model(turn.messages(system=SYSTEM)), **when}
            ana.turn(day, [reply], store_only=True)
            yield day, text, turn
        ana.flush()  # which a live server does by itself once the chat has paused


def model_named(name: str | None) -> Model:
    if name is None:
        return lambda messages: "Noted."
    import openai

    create = openai.OpenAI().chat.completions.create
    return lambda messages: create(model=name, messages=messages).choices[0].message.content


def main() -> None:
    parser = argparse.ArgumentParser(description="A chat of several days.")
    parser.add_argument("--model", help="a model of the endpoint that OpenAI's SDK is set up for")
    model, standing = model_named(parser.parse_args().model), ""
    with tempfile.TemporaryDirectory() as folder, memgrpc.open(folder) as memory:
        ana = memory.scope("ana", "travel")
        for day, text, turn in chat(ana, model):
            print(f"\n{day}, Ana: {text}")
            if turn.standing != standing:
                standing = turn.standing
                print(f"standing is now:\n{standing}")
            print(f"recalled:\n{turn.recalled}" if turn.recalled else "nothing is recalled")
            print(f"assistant: {next(ana.messages(day, last=1)).content}")


if __name__ == "__main__":
    main()
