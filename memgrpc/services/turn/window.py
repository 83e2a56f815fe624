"""Chooses the latest messages that fit in a budget, and that a provider will accept together."""

from typing import NamedTuple

from memgrpc.errors import quoted
from memgrpc.models.token_counting import Counter
from memgrpc.services.turn.said import INSTRUCTING_ROLES, Said


class Window(NamedTuple):
    messages: list[Said]
    tokens: int
    overflow: list[Said]  # the latest question and its replies, as far as they do not fit
    is_full: bool  # so no earlier message could be added
    warnings: list[str]


def window_of(messages: list[Said], budget: int, counter: Counter) -> Window:
    messages, warnings = _paired(messages)
    start, used, total = len(messages), 0, 0
    awaited: set[str] = set()  # the calls whose results have been passed
    for at in reversed(range(len(messages))):
        total += messages[at].tokens(counter, budget)
        if total > budget:
            break
        chat = messages[at].chat
        if chat.results or chat.calls:
            awaited.update(chat.results)
            awaited.difference_update(chat.calls)
        if not awaited:
            start, used = at, total
    overflow = messages[_exchange_start(messages) : start]
    if overflow:
        warnings.append(f"the latest exchange does not fit in a window of {budget:,} tokens")
    return Window(messages[start:], used, overflow, total > budget, warnings)


def _paired(messages: list[Said]) -> tuple[list[Said], list[str]]:
    """Without results that lack their call, and calls that were left without their results."""
    waiting: dict[str, int] = {}  # where each call that is yet to be answered was made
    makers: dict[int, set[int]] = {}  # for each message with results, where their calls were made
    unsound: set[int] = set()
    warnings = []
    for at, said in enumerate(messages):
        chat = said.chat
        if chat.results:
            makers[at] = {waiting.pop(call_id, at) for call_id in chat.results}
            if at in makers[at]:
                unsound.add(at)
                if at == len(messages) - 1:
                    problem = f"the result of {quoted(chat.results[0])} follows no such tool call"
                    warnings.append(f"{problem}, so the window leaves it out")
        elif waiting and chat.role == "assistant" and not chat.calls:
            unsound.update(waiting.values())
            waiting.clear()
        for call_id in chat.calls:
            if call_id in waiting:
                unsound.add(waiting[call_id])
            waiting[call_id] = at
    # Calls at the very end are still being run.
    spoken = next((n for n in reversed(range(len(messages))) if n not in makers), 0)
    unsound.update(at for at in waiting.values() if at < spoken)
    while unsound:
        tied = {n for at, own in makers.items() if unsound & {at, *own} for n in (at, *own)}
        if tied <= unsound:
            return [said for at, said in enumerate(messages) if at not in unsound], warnings
        unsound |= tied
    return messages, warnings


def _exchange_start(messages: list[Said]) -> int:
    """Where the latest question is, or the earliest call that is answered after it."""
    awaited: set[str] = set()
    is_asked = False
    for at in reversed(range(len(messages))):
        chat = messages[at].chat
        awaited.update(chat.results)
        awaited.difference_update(chat.calls)
        is_asked |= not messages[at].is_reply and chat.role not in INSTRUCTING_ROLES
        if is_asked and not awaited:
            return at
    return len(messages)
