"""Finds patterns in a history of tool calls, and puts them into sentences."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from memgrpc import times
from memgrpc.engine.kinds import TOOL_CALL
from memgrpc.pacing import checkpoint
from memgrpc.v1 import tool_log_pb2 as pb

_LOOP_LENGTH = 3
_ERROR_CHARACTERS = 200
_VARYING = re.compile(r"\b[^\W\d]*+\d\w*")  # ids, amounts and dates


class _Step(NamedTuple):
    """What is kept of a call, whose arguments and result may be large."""

    tool: str
    error: str | None
    fingerprint: int
    time: int


def tool_stats(
    nanoseconds: Mapping[str, ArrayLike], errors: Mapping[str, int]
) -> list[pb.ToolStats]:
    """From each tool's durations, which are negative where unknown. The most used comes first."""
    found = []
    for name, given in nanoseconds.items():
        own, failures = np.sort(given), errors.get(name, 0)
        stats = pb.ToolStats(
            tool_name=name,
            call_count=len(own),
            error_count=failures,
            error_rate=failures / len(own),
        )
        timed = own[own >= 0] / 1e6
        for percent in (50, 95, 99) if len(timed) else ():
            setattr(stats, f"p{percent}_ms", timed[math.ceil(percent * len(timed) / 100) - 1])
        found.append(stats)
    return sorted(found, key=lambda stats: (-stats.call_count, stats.tool_name))


def reflect(
    calls: Iterable[pb.ToolCall], total: int, limit: int, slow_ms: float
) -> pb.ReflectResponse:
    """The calls come newest first, and are the latest of total."""
    steps, durations = [], defaultdict(list)
    for call in calls:
        checkpoint()
        error = " ".join(call.error[:_ERROR_CHARACTERS].split()) if call.HasField("error") else None
        fingerprint = hash((call.tool_name, call.arguments_json, call.result_json))
        step = _Step(call.tool_name, error, fingerprint, times.micros(call.event_time))
        steps.append((call.conversation_id, step))
        durations[call.tool_name].append(TOOL_CALL.numbers["nanoseconds"](call))
    conversations, errors = defaultdict(list), defaultdict(list)
    for conversation_id, step in reversed(steps):
        conversations[conversation_id].append(step)
        if step.error is not None:
            errors[step.tool].append(step.error)

    stats = tool_stats(durations, {name: len(own) for name, own in errors.items()})
    loops = [loop for item in conversations.items() for loop in _retry_loops(*item)]
    failing = [_failure(tool, errors[tool.tool_name]) for tool in stats if tool.error_count > 1]
    slow = [tool for tool in stats if tool.HasField("p95_ms") and tool.p95_ms >= slow_ms]
    reply = pb.ReflectResponse(
        call_count=sum(tool.call_count for tool in stats),
        sequences=_sequences(conversations.values())[:limit],
        repeated_failures=sorted(failing, key=lambda failure: -failure.count)[:limit],
        retry_loops=sorted(loops, key=lambda loop: -loop.attempt_count)[:limit],
        slow_tools=sorted(slow, key=lambda tool: -tool.p95_ms)[:limit],
    )
    reply.text = "\n".join(_sentences(reply, stats, total))
    return reply


def _sequences(conversations: Iterable[list[_Step]]) -> list[pb.ToolSequence]:
    counts: Counter[tuple[str, ...]] = Counter()
    for steps in conversations:
        names = [step.tool for step in steps]
        for length in (2, 3):
            runs = zip(*(names[at:] for at in range(length)), strict=False)
            counts.update(run for run in runs if len(set(run)) == length)
    ranked = sorted(counts.items(), key=lambda item: (-item[1], -len(item[0]), item[0]))
    return [pb.ToolSequence(tool_names=run, count=count) for run, count in ranked if count > 1]


def _failure(tool: pb.ToolStats, errors: list[str]) -> pb.RepeatedFailure:
    kinds = defaultdict(list)
    for error in errors:
        kinds[_VARYING.sub("#", error)].append(error)
    commonest = max(kinds.values(), key=len)
    return pb.RepeatedFailure(
        tool_name=tool.tool_name,
        count=tool.error_count,
        call_count=tool.call_count,
        common_error=commonest[-1],
        common_error_count=len(commonest),
    )


def _retry_loops(conversation_id: str, steps: list[_Step]) -> Iterator[pb.RetryLoop]:
    chains: list[list[_Step]] = []
    latest: dict[str, list[_Step]] = {}
    for at, step in enumerate(steps):
        chain = latest.get(step.tool)
        repeats = at > 0 and steps[at - 1].fingerprint == step.fingerprint
        # A loop is failures up to the first success, or one success over and over.
        idles = chain and repeats and step.error is None and chain[0].error is None
        if chain and (chain[-1].error is not None or idles):
            chain.append(step)
        else:
            chains.append([step])
            latest[step.tool] = chains[-1]
    for chain in chains:
        if len(chain) >= _LOOP_LENGTH:
            failed = [step.error is not None for step in chain]
            loop = pb.RetryLoop(
                tool_name=chain[0].tool,
                conversation_id=conversation_id,
                attempt_count=len(chain),
                recovered=any(failed) and not failed[-1],
            )
            times.set_time(loop.start_time, chain[0].time)
            yield loop


def _sentences(found: pb.ReflectResponse, stats: list[pb.ToolStats], total: int) -> Iterator[str]:
    if not stats:
        yield "No tool calls match."
        return
    errors = sum(tool.error_count for tool in stats)
    yield (
        f"{_counted(found.call_count, 'call')} of {_counted(len(stats), 'tool')}"
        + (f", the latest of {total:,}" if total > found.call_count else "")
        + f"; {errors:,} failed ({errors / found.call_count:.0%})."
    )
    top = stats[0]
    yield f"The most used tool is {top.tool_name}, with {_counted(top.call_count, 'call')}."
    for sequence in found.sequences:
        first, *rest = sequence.tool_names
        yield f"{first} was followed by {', then '.join(rest)} {sequence.count:,} times."
    for failure in found.repeated_failures:
        yield (
            f"{failure.tool_name} failed in {failure.count:,} of {failure.call_count:,} calls, "
            f"{_counted(failure.common_error_count, 'time')} with an error like "
            f"{failure.common_error!r}."
        )
    for loop in found.retry_loops:
        where = f" in conversation {loop.conversation_id!r}" if loop.conversation_id else ""
        ending = "before it worked" if loop.recovered else "without progress"
        yield f"{loop.tool_name} was tried {loop.attempt_count:,} times{where} {ending}."
    for tool in found.slow_tools:
        yield (
            f"{tool.tool_name} is slow: {tool.p50_ms:,.0f} ms at the median and "
            f"{tool.p95_ms:,.0f} ms at the 95th percentile."
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
